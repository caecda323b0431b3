"""AWS Signature Version 4, for a request without a query."""

from __future__ import annotations

import hashlib
import hmac
import time
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from extraction_bench.providers.exchange import ApiCall

_ALGORITHM = "AWS4-HMAC-SHA256"


class AccessKey(NamedTuple):
    id: str
    secret: str
    session_token: str = ""  # for temporary credentials


def signed(
    call: ApiCall, headers: Mapping[str, str], key: AccessKey, region: str, service: str, now: float
) -> dict[str, str]:
    """The headers with a signature. It leaves out those that a gateway may take off."""
    address, stamp = urlsplit(call.url), time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(now))
    host = address.netloc.lower().removesuffix(":443" if address.scheme == "https" else ":80")
    headers = {**headers, "Host": host, "X-Amz-Date": stamp}
    if key.session_token:
        headers["X-Amz-Security-Token"] = key.session_token
    covered = sorted(
        (name.lower(), " ".join(value.split()))
        for name, value in headers.items()
        if name.lower().startswith(("host", "content-type", "x-amz-"))
    )
    names = ";".join(name for name, _ in covered)
    lines = "".join(f"{name}:{value}\n" for name, value in covered)
    # The path is escaped a second time, as for every service but S3.
    request = [call.method, quote(address.path), "", lines, names, _hash(call.body or b"")]
    scope = f"{stamp[:8]}/{region}/{service}/aws4_request"
    text = "\n".join([_ALGORITHM, stamp, scope, _hash("\n".join(request).encode())])
    digest = f"AWS4{key.secret}".encode()
    for part in (*scope.split("/"), text):
        digest = hmac.digest(digest, part.encode(), "sha256")
    proof = f"Credential={key.id}/{scope}, SignedHeaders={names}, Signature={digest.hex()}"
    return {**headers, "Authorization": f"{_ALGORITHM} {proof}"}


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
