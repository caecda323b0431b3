"""Pinned downloads: a file is used only after its checksum has been seen to match."""

from __future__ import annotations

import contextlib
import os
import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote, urljoin

from extraction_bench.errors import SetupError
from extraction_bench.files import cache_folder, cannot_write, file_hash
from extraction_bench.text import plural

if TYPE_CHECKING:
    from extraction_bench.net.http import Client

DATA_VARIABLE = "EXTRACTION_BENCH_DATA"
_PARALLEL_DOWNLOADS = 8
_TRIES_WITHOUT_PROGRESS = 3
_MOST_REQUESTS = 50
_TIMEOUT_S = 600.0
_LARGEST_FILE = 2**30
_REDIRECTS = (301, 302, 303, 307, 308)
_ADVICE = (
    "Check the network and the proxy variables, or copy the files from another machine and run "
    "`fetch --from FOLDER_OR_URL`."
)


class Pin(NamedTuple):
    path: str  # under the task's folder, as upstream names it
    url: str
    sha256: str | None = None
    git_blob: str | None = None  # where upstream's tree is the only published checksum

    def matches(self, file: Path) -> bool:
        try:
            if self.sha256:
                return file_hash(file) == self.sha256
            return file_hash(file, "sha1", b"blob %d\0" % file.stat().st_size) == self.git_blob
        except OSError:
            return False


@dataclass(frozen=True)
class DataStore:
    """One task's folder of benchmark data."""

    task: str
    source: str | None = None  # a folder or mirror to take files from
    offline: bool = False  # use only what is already here
    notify: Callable[[str], None] = lambda message: None

    @property
    def folder(self) -> Path:
        return Path(os.environ.get(DATA_VARIABLE) or cache_folder()).expanduser() / self.task

    def has(self, pins: Iterable[Pin]) -> bool:
        return all(pin.matches(self.folder / pin.path) for pin in pins)

    def ensure(self, pins: Iterable[Pin]) -> list[Path]:
        """The verified files, in order, fetching those that are absent or damaged."""
        pins = list(pins)
        needed = [pin for pin in pins if not pin.matches(self.folder / pin.path)]
        if needed and self.offline:
            raise SetupError(
                f"{self.folder / needed[0].path} is absent or does not match its checksum. "
                f"Get it with `fetch --task {self.task}`."
            )
        if needed:
            self._fetch_all(needed)
        return [self.folder / pin.path for pin in pins]

    def _fetch_all(self, pins: list[Pin]) -> None:
        from concurrent.futures import ThreadPoolExecutor

        self.notify(f"Fetching {plural(len(pins), 'file')} of {self.task} into {self.folder}")
        self._fetch(pins[0])  # alone, so that a dead network fails only once
        pool = ThreadPoolExecutor(_PARALLEL_DOWNLOADS)
        try:
            list(pool.map(self._fetch, pins[1:]))
        finally:
            pool.shutdown(cancel_futures=True)

    def _fetch(self, pin: Pin) -> None:
        target = self.folder / pin.path
        partial = target.with_name(target.name + ".part")
        if target.exists():
            self.notify(f"{target} does not match its checksum; fetching it again.")
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            resumed = partial.exists()
            origin = self._transfer(pin, partial)
            if resumed and not pin.matches(partial):
                partial.unlink()  # the part kept from before may be what is wrong
                self._transfer(pin, partial)
            if not pin.matches(partial):
                partial.unlink()
                raise SetupError(
                    f"{origin} does not match the pinned checksum {pin.sha256 or pin.git_blob}, "
                    "so it was not used. Try again, or give a true copy with `fetch --from`."
                )
            os.replace(partial, target)
        except OSError as error:
            problem = cannot_write(target, error)
            raise SetupError(f"{problem} {DATA_VARIABLE} sets the data folder.") from error

    def _transfer(self, pin: Pin, partial: Path) -> str:
        if self.source and not self.source.lower().startswith(("http://", "https://")):
            copy = self._local_copy(Path(self.source).expanduser(), pin)
            shutil.copyfile(copy, partial)
            return str(copy)
        url = f"{self.source.rstrip('/')}/{quote(pin.path)}" if self.source else pin.url
        _download(url, partial)
        return url

    def _local_copy(self, folder: Path, pin: Pin) -> Path:
        for copy in (folder / pin.path, folder / self.task / pin.path):
            if copy.is_file():
                return copy
        raise SetupError(
            f"--from {folder}: there is no {pin.path} in it. Name the folder that holds "
            f"{self.task}'s files under their upstream paths."
        )


def _download(url: str, partial: Path) -> None:
    """Fill `partial`. Redirects are followed, since no key is sent and the caller checks a pin."""
    from extraction_bench.net.http import Client, NetworkError  # slow to import

    location, stalled, problem = url, 0, "too many redirects or breaks"
    with contextlib.closing(Client()) as client:
        for _ in range(_MOST_REQUESTS):
            before = _size(partial)
            try:
                moved_to = _append(client, location, partial)
            except NetworkError as error:
                stalled += _size(partial) <= before
                if stalled == _TRIES_WITHOUT_PROGRESS:
                    problem = str(error)
                    break
            else:
                if moved_to is None:
                    return
                location = urljoin(location, moved_to)
    raise SetupError(f"Cannot download {url}: {problem}. {_ADVICE}")


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _append(client: Client, url: str, partial: Path) -> str | None:
    from extraction_bench.net.http import NetworkError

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
            raise SetupError(f"Cannot download {url}: HTTP {reply.status}. {_ADVICE}")
        with partial.open("ab" if reply.status == 206 else "wb") as file:
            for block in reply.blocks:
                file.write(block)
                if file.tell() > _LARGEST_FILE:
                    raise SetupError(f"Cannot download {url}: it is over 1 GB. {_ADVICE}")
    return None
