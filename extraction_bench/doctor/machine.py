"""The checks that send nothing."""

from __future__ import annotations

import datetime
import importlib.util
import os
import platform
import ssl
from collections.abc import Iterator, Mapping

from extraction_bench.doctor.findings import Diagnosis
from extraction_bench.errors import option
from extraction_bench.net.proxies import RouteError, proxy_for
from extraction_bench.providers.prices import PriceList
from extraction_bench.text import plural

_EXTRAS = {
    "pdf": ("pypdfium2", "PDF files"),
    "xlsx": ("openpyxl", "Excel files"),
    "dask": ("distributed", "a Dask cluster"),
}
_PRICES_FRESH_DAYS = 90


def machine_checks(environ: Mapping[str, str], prices: PriceList) -> Iterator[Diagnosis]:
    system = f"{platform.system()} {platform.machine()}"
    yield Diagnosis("Python", "ok", f"{platform.python_version()} on {system}")
    for extra, (module, purpose) in _EXTRAS.items():
        if importlib.util.find_spec(module):
            yield Diagnosis(f"[{extra}]", "ok", "installed")
        else:
            fix = f'For {purpose}, run: pip install ".[{extra}]"'
            yield Diagnosis(f"[{extra}]", "note", "not installed", fix)
    yield _proxy(environ)
    yield _certificates(environ)
    yield _prices(prices)


def _proxy(environ: Mapping[str, str]) -> Diagnosis:
    try:
        proxy = proxy_for("https", "provider.invalid", 443, environ)
    except RouteError as error:
        return Diagnosis("proxy", "failed", str(error), "Correct it, or unset it.")
    return Diagnosis("proxy", "ok", "HTTPS goes through one" if proxy else "none")


def _certificates(environ: Mapping[str, str]) -> Diagnosis:
    fix = "Point SSL_CERT_FILE at a PEM file that holds the authorities to trust."
    try:
        context = ssl.create_default_context(cafile=environ.get("SSL_CERT_FILE") or None)
    except OSError as error:
        why = "holds no certificate" if isinstance(error, ssl.SSLError) else "cannot be read"
        return Diagnosis("certificates", "failed", f"the file in SSL_CERT_FILE {why}", fix)
    folder = ssl.get_default_verify_paths().capath  # read on demand, and so not counted
    if context.cert_store_stats()["x509"] or (folder and os.listdir(folder)):
        return Diagnosis("certificates", "ok", ssl.OPENSSL_VERSION)
    return Diagnosis("certificates", "failed", "no authority is trusted", fix)


def _prices(prices: PriceList) -> Diagnosis:
    days = max((datetime.date.today() - datetime.date.fromisoformat(prices.date)).days, 0)
    detail = f"of {prices.date}, {plural(days, 'day')} old"
    if days <= _PRICES_FRESH_DAYS:
        return Diagnosis("prices", "ok", detail)
    fix = f"The cap is only as right as they are: upgrade, or correct them in {option('prices')}."
    return Diagnosis("prices", "note", detail, fix)
