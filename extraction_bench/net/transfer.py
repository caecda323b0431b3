"""Download one file, going on from the bytes that are already here."""

from __future__ import annotations

import contextlib
from pathlib import Path
from urllib.parse import urljoin

from extraction_bench.errors import SetupError
from extraction_bench.net.http import Client, NetworkError

_FRUITLESS_TRIES = 3
_MOST_REQUESTS = 50
_TIMEOUT_S = 600.0
_LARGEST_FILE = 2**30
_REDIRECTS = (301, 302, 303, 307, 308)
_WAY_OUT = (
    "Check the network and the proxy variables, or copy the files from another machine and run "
    "`fetch --from FOLDER_OR_URL`."
)


def download(url: str, partial: Path) -> None:
    """Fill `partial`. Redirects are followed, since no key is sent and the caller checks a pin."""
    location, fruitless, problem = url, 0, "too many redirects or breaks"
    with contextlib.closing(Client()) as client:
        for _ in range(_MOST_REQUESTS):
            before = _size(partial)
            try:
                moved_to = _append(client, location, partial)
            except NetworkError as error:
                fruitless += _size(partial) <= before
                if fruitless == _FRUITLESS_TRIES:
                    problem = str(error)
                    break
            else:
                if moved_to is None:
                    return
                location = urljoin(location, moved_to)
    raise SetupError(f"Cannot download {url}: {problem}. {_WAY_OUT}")


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _append(client: Client, url: str, partial: Path) -> str | None:
    have = _size(partial)
    headers = {"Range": f"bytes={have}-"} if have else {}
    with client.stream("GET", url, headers, None, _TIMEOUT_S) as reply:
        if reply.status in _REDIRECTS and "location" in reply.headers:
            return reply.headers["location"]
        if reply.status == 416 and have:
            return None  # nothing lies beyond what we have
        if reply.status >= 500 or reply.status == 429:
            raise NetworkError(f"the server answered HTTP {reply.status}", sent=True)
        if reply.status not in (200, 206):
            raise SetupError(f"Cannot download {url}: HTTP {reply.status}. {_WAY_OUT}")
        with partial.open("ab" if reply.status == 206 else "wb") as file:
            for block in reply.blocks:
                file.write(block)
                if file.tell() > _LARGEST_FILE:
                    raise SetupError(f"Cannot download {url}: it is over 1 GB. {_WAY_OUT}")
    return None
