"""An existing Dask cluster as the place where a user's program runs."""

from __future__ import annotations

import contextlib
import pkgutil
from collections.abc import Iterator
from dataclasses import replace

from extraction_bench.errors import SetupError
from extraction_bench.workspace.extractor_choice import ExtractorChoice

_CONNECT_TIMEOUT_S = 10


@contextlib.contextmanager
def on_dask(chosen: ExtractorChoice, address: str) -> Iterator[ExtractorChoice]:
    try:
        from distributed import Client
    except ImportError:
        raise SetupError(
            '--dask needs the dask extra. In the clone, run: pip install ".[dask]" '
            "(or pip install distributed)."
        ) from None
    try:
        client = Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SetupError(f"--dask {address}: no scheduler answers there ({error}).") from error
    with client:
        threads = sum(client.nthreads().values())
        if not threads:
            raise SetupError(f"--dask {address}: it has no workers. Start one with `dask worker`.")
        if None in client.run(pkgutil.get_data, "extraction_bench", "py.typed").values():
            raise SetupError(
                f"--dask {address}: a worker lacks extraction-bench. Install it on every worker, "
                "or put bench.pyz on their PYTHONPATH."
            )
        # Twice the threads, so that each worker has its next document at hand.
        yield replace(chosen, executor=client.get_executor(pure=False), slots=2 * threads)
