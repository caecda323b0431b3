"""The files of a user's folder, and the documents among them."""

from __future__ import annotations

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from extraction_bench.errors import did_you_mean
from extraction_bench.formats.decoding import cannot_read
from extraction_bench.formats.documents import MEDIA_TYPES
from extraction_bench.tasks.cases import Case
from extraction_bench.tasks.contents import file_document
from extraction_bench.tasks.document import Document
from extraction_bench.tasks.task import TASK_FILE

_PRIVATE = re.compile(
    r"[.].*|~\$.*|.*(\.env|\.tmp|~)|thumbs\.db|desktop\.ini|__MACOSX|__pycache__", re.IGNORECASE
)
# What a task's own folder gathers beside its data: our output, and a project's usual files.
_WORKSPACE = re.compile(
    r"runs|errors|work|venv|node_modules|(task|prices)\.json|requirements\.txt|corrections.*\.csv"
    r"|(results|error-review)([-_.].*)?\.(md|html|json|svg|xml)|(readme|licen[cs]e)(\.md|\.txt)?",
    re.IGNORECASE,
)
MOST_HINTS = 20  # for one file, since each takes a search of all the ids
_MOST_IDS_FOR_HINT = 500
_DEEPEST = 32  # folders of an id that are compared


def list_files(folder: Path, is_workspace: bool = False) -> list[str]:
    """The user's own files at any depth, as relative paths in name order."""
    names = []
    pending = [("", str(folder))]
    seen = {os.path.realpath(folder)}
    while pending:
        prefix, directory = pending.pop()
        try:
            with os.scandir(directory) as listing:
                entries = [entry for entry in listing if not is_private(entry.name)]
            if (is_workspace and not prefix) or any(map(_marks_workspace, entries)):
                entries = [entry for entry in entries if not _is_workspace_entry(entry)]
            for entry in sorted(entries, key=lambda entry: entry.name):
                if entry.is_file():
                    names.append(prefix + entry.name)
                elif entry.is_dir() and (real := os.path.realpath(entry.path)) not in seen:
                    seen.add(real)
                    pending.append((f"{prefix}{entry.name}/", entry.path))
        except OSError as error:
            raise cannot_read(Path(directory), error) from error
    return sorted(names)


def _marks_workspace(entry: os.DirEntry[str]) -> bool:
    """A task file, or the runs that `--out` has put among the documents."""
    return entry.name == TASK_FILE or (entry.name == "runs" and any(Path(entry).glob("*/run.json")))


def _is_workspace_entry(entry: os.DirEntry[str]) -> bool:
    if entry.name == "selection":  # ours only if it holds the report of --limit or --only
        return os.path.exists(os.path.join(entry.path, "results.json"))
    return bool(_WORKSPACE.fullmatch(entry.name))


def is_private(name: str) -> bool:
    """Whether a name is that of a hidden file, a keys file or a program's leftover."""
    return bool(_PRIVATE.fullmatch(name))


class Listing(NamedTuple):
    documents: Sequence[Document]
    others: Sequence[Document] = ()  # files of other kinds, which count only if a label names them


def list_documents(folder: Path, names: Iterable[str]) -> Listing:
    """A document's id is its path without the extension, unless another would share that id."""
    split = [(name, *os.path.splitext(name)) for name in names]
    usual = {stem for _, stem, suffix in split if suffix.lower() in MEDIA_TYPES}
    split = [parts for parts in split if parts[2].lower() in MEDIA_TYPES or parts[1] not in usual]
    sharing = Counter(stem for _, stem, _ in split)
    root = os.path.join(folder, "")
    documents: list[Document] = []
    others: list[Document] = []
    for name, stem, _ in split:
        document = file_document(clean_id(stem if sharing[stem] == 1 else name), root + name)
        (documents if stem in usual else others).append(document)
    return Listing(documents, others) if documents else Listing(others)


def clean_id(text: str) -> str:
    """An id that any system can print and store. macOS keeps accents as separate characters."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", text.encode("utf-8", "backslashreplace").decode())


class DocumentIndex:
    """Finds the documents that an id may mean, with or without its extension and folders."""

    def __init__(self, documents: Iterable[Document]) -> None:
        self._by_id = {document.id: document for document in documents}
        self._suffixes = {*MEDIA_TYPES, *(d.suffix for d in self._by_id.values())}
        self._aliases: tuple[dict[str, list[Document]], ...] = ()

    def find(self, given: str) -> Sequence[Document]:
        """The files that it may mean, or else the subfolders, each as one case."""
        return self._files(given) or self._cases(given)

    def _cases(self, given: str) -> Sequence[Document]:
        name = given.replace("\\", "/").strip("/").casefold()
        folders = next(filter(None, map(self._folders.get, _tails(name))), {})
        exact = {id: files for id, files in folders.items() if id.casefold() == name}
        cases = (_case(id, files) for id, files in (exact or folders).items())
        return [case for case in cases if case]

    @cached_property
    def _folders(self) -> dict[str, dict[str, list[Document]]]:
        """The files of each subfolder, under its path and under each end of that."""
        folders: dict[str, dict[str, list[Document]]] = {}
        for document in self._by_id.values():
            parts = document.id.split("/") if document.content.path else []
            for id in ("/".join(parts[:depth]) for depth in range(1, len(parts))):
                for tail in _tails(id.casefold()):
                    folders.setdefault(tail, {}).setdefault(id, []).append(document)
        return folders

    def _files(self, given: str) -> Sequence[Document]:
        if given in self._by_id:
            return [self._by_id[given]]
        if not self._by_id:
            return ()
        exact = self._by_id.get(self._bare(given))
        if exact and given.lower().endswith(exact.suffix):
            return [exact]
        whole, partial = self._aliases = self._aliases or self._index_aliases()
        tails = list(_tails(given.casefold()))
        # Either side may name more folders than the other, but never different ones.
        attempts = [(whole, tails[0]), (partial, tails[0]), *((whole, tail) for tail in tails[1:])]
        for aliases, name in attempts:
            if found := aliases.get(name) or aliases.get(self._bare(name)):
                return found
        return ()

    def hint(self, given: str) -> str:
        """A sentence about what an unknown id may have meant, with a leading space, or nothing."""
        if given.isdigit():
            for width in range(len(given) + 1, 21):
                if (padded := given.zfill(width)) in self._by_id:
                    return (
                        f" Did a spreadsheet drop the zeros of {padded!r}? Format the column as "
                        "text and restore them."
                    )
        return did_you_mean(given, self._by_id) if len(self._by_id) <= _MOST_IDS_FOR_HINT else ""

    def _index_aliases(self) -> tuple[dict[str, list[Document]], ...]:
        whole: dict[str, list[Document]] = {}
        partial: dict[str, list[Document]] = {}
        for name, document in self._by_id.items():
            name = name.casefold()
            bare = name.removesuffix(document.suffix)
            for alias in {name, bare, self._bare(name), bare + document.suffix}:
                first, *tails = _tails(alias)
                whole.setdefault(first, []).append(document)
                for tail in tails:
                    partial.setdefault(tail, []).append(document)
        return whole, partial

    def _bare(self, name: str) -> str:
        stem, dot, extension = name.rpartition(".")
        return stem if stem and dot + extension.lower() in self._suffixes else name


def _case(id: str, files: Sequence[Document]) -> Document | None:
    """Only the usual kinds of document are sent: a JSON file among them may be the label."""
    named = {}
    for file in files:
        assert file.content.path is not None
        folder = file.content.path.parents[file.id.count("/") - id.count("/") - 1]
        name = clean_id(file.content.path.relative_to(folder).as_posix())
        named[name] = file._replace(id=name)
    sent = [named.pop(name) for name in sorted(named) if named[name].suffix in MEDIA_TYPES]
    return Document(id, Case(folder, sent, sorted(named))) if sent else None


def _tails(path: str) -> Iterator[str]:
    """a/b/c, then b/c, then c."""
    parts = path.replace("\\", "/").split("/")[-_DEEPEST:]
    return ("/".join(parts[start:]) for start in range(len(parts)))
