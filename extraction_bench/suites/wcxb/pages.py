"""WCXB's pinned pages, the splits made of them, and the readers of their files."""

from __future__ import annotations

import gzip
import hashlib
import json
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from extraction_bench.errors import NoTextError
from extraction_bench.formats.markup import html_text
from extraction_bench.net.downloads import DataStore, Pin
from extraction_bench.suites.conversion import pinned_bytes, pinned_rows

REPOSITORY = "Murrough-Foley/web-content-extraction-benchmark"
COMMIT = "c039d5ee9f5a3a984a0e167e63aacd04e76e78a9"

# everruns/markkit's seed, so that scores on `pr` can be compared with the ones it publishes.
_SEED = "markkit-public-pilot-v1:"
_PR_PAGES_PER_TYPE = 10


class Page(NamedTuple):
    folder: str  # upstream's split
    id: str
    type: str
    html_sha256: str  # of the packed file
    truth_sha256: str

    @property
    def html(self) -> Pin:
        return _pin(f"{self.folder}/html/{self.id}.html.gz", self.html_sha256)

    @property
    def truth(self) -> Pin:
        return _pin(f"{self.folder}/ground-truth/{self.id}.json", self.truth_sha256)


def _pin(path: str, sha256: str) -> Pin:
    return Pin(path, f"https://raw.githubusercontent.com/{REPOSITORY}/{COMMIT}/{path}", sha256)


@cache
def upstream_pages() -> list[Page]:
    return [Page(*row) for row in pinned_rows("extraction_bench.suites.wcxb")]


def shared_pages() -> list[tuple[Page, Page]]:
    """Each page of upstream's dev whose HTML is also in test, with its twin there."""
    in_test = {page.html_sha256: page for page in upstream_pages() if page.folder == "test"}
    return [
        (page, in_test[page.html_sha256])
        for page in upstream_pages()
        if page.folder == "dev" and page.html_sha256 in in_test
    ]


def pages_of(split: str) -> list[Page]:
    if split == "test":
        return [page for page in upstream_pages() if page.folder == "test"]
    shared = {page for page, _ in shared_pages()}
    dev = [page for page in upstream_pages() if page.folder == "dev" and page not in shared]
    if split == "dev":
        return dev
    drawn = sorted(dev, key=lambda page: hashlib.sha256((_SEED + page.id).encode()).digest())
    chosen = []
    for page_type in {page.type for page in dev}:
        chosen += [page for page in drawn if page.type == page_type][:_PR_PAGES_PER_TYPE]
    return sorted(chosen)


def read_reference(store: DataStore, page: Page) -> dict[str, Any]:
    truth = json.loads(pinned_bytes(store, page.truth)).get("ground_truth") or {}
    return {
        "main_content": truth.get("main_content") or "",
        "with": truth.get("with") or [],
        "without": truth.get("without") or [],
    }


@dataclass(frozen=True)
class PackedHtml:
    """A page's content. It is stored packed, and a converter is given it unpacked."""

    store: DataStore
    pin: Pin

    media_type = "text/html"
    path = None

    @property
    def digest(self) -> str:
        return str(self.pin.sha256)

    def data(self) -> bytes:
        return gzip.decompress(pinned_bytes(self.store, self.pin))

    def text(self) -> str:
        if text := html_text(self.data(), raw=True):
            return text
        raise NoTextError("its HTML shows no text")

    def characters(self) -> int:
        return len(self.text())
