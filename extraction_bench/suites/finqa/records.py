"""FinQA's records as files hold them, and a question as a model is shown it."""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from extraction_bench.errors import InputError, raise_problems
from extraction_bench.formats import limits
from extraction_bench.formats.decoding import cannot_read
from extraction_bench.suites.finqa.programs import Table, Value

_XZ = b"\xfd7zXZ\0"
_QUESTION = "\n\nQuestion: "
_SHAPE = (
    "A record has id, pre_text and post_text (lists of sentences), table (rows of strings) and qa "
    "with question, program and exe_ans"
)


class FinqaRecord(NamedTuple):
    id: str
    page: str  # the sentences, with the table among them
    table: Table
    question: str
    program: str
    answer: Value

    @property
    def text(self) -> str:
        """All that a model may see."""
        return self.page + _QUESTION + self.question


def page_of(text: str, question: str) -> str:
    """The page within a record's text."""
    return text[: -len(_QUESTION + question)]


def read_records(path: Path) -> tuple[list[FinqaRecord], str]:
    """The records of a .json or .json.xz file, and the file's SHA-256."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise cannot_read(path, error) from error
    try:
        items = json.loads(_unpacked(data, path) if data.startswith(_XZ) else data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: is not JSON ({error}). Give a .json or .json.xz file.") from None
    if not isinstance(items, list) or not items:
        raise InputError(f"{path}: should hold a JSON array of FinQA records. {_SHAPE}.")
    raise_problems(
        [
            f"{path}: record {number} lacks a usable {part}. {_SHAPE}."
            for number, item in enumerate(items, 1)
            if (part := _bad_part(item))
        ]
    )
    raise_problems(
        [
            f"{path}: {count} records have the id {id!r}. Keep one."
            for id, count in Counter(item["id"] for item in items).items()
            if count > 1
        ]
    )
    return [_record(item) for item in items], hashlib.sha256(data).hexdigest()


def _unpacked(data: bytes, path: Path) -> bytes:
    import lzma

    unpacker = lzma.LZMADecompressor()
    try:
        unpacked = unpacker.decompress(data, limits.JSON_BYTES)
    except lzma.LZMAError as error:
        raise InputError(f"{path}: is damaged ({error}). Copy it again.") from None
    if not unpacker.eof:
        raise InputError(
            f"{path}: is cut off, or unpacks to over {limits.megabytes(limits.JSON_BYTES)}. "
            "Copy it again."
        )
    return unpacked


def _bad_part(item: Any) -> str | None:
    if not isinstance(item, dict) or not isinstance(item.get("qa"), dict):
        return "qa"
    qa, table = item["qa"], item.get("table")
    sound = {
        "id": isinstance(item.get("id"), str) and item["id"],
        "pre_text": _are_strings(item.get("pre_text")),
        "post_text": _are_strings(item.get("post_text")),
        "table": isinstance(table, list) and all(map(_are_strings, table)),
        "qa.question": isinstance(qa.get("question"), str),
        "qa.program": isinstance(qa.get("program"), str),
        "qa.exe_ans": type(qa.get("exe_ans")) in (int, float, str),
    }
    return next((part for part, is_sound in sound.items() if not is_sound), None)


def _are_strings(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _record(item: dict[str, Any]) -> FinqaRecord:
    qa, table = item["qa"], item["table"]
    parts = item["pre_text"], ["Table:", *map(" | ".join, table)], item["post_text"]
    page = "\n\n".join(filter(None, map("\n".join, parts)))
    return FinqaRecord(item["id"], page, table, qa["question"], qa["program"], qa["exe_ans"])
