"""The dataset's own file forms: documents in `in.tsv`, and a line of `key=value` pairs for each."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from extraction_bench.errors import InputError, SetupError, did_you_mean, option, raise_problems
from extraction_bench.fields.field import Field, UnreadableError
from extraction_bench.formats.decoding import cannot_read, lines_of, open_text
from extraction_bench.tasks.document import Document, TextSpool
from extraction_bench.tasks.task import Cells, Predictions, Task
from extraction_bench.text import plural

TEXT_COLUMNS = ("text_djvu", "text_tesseract", "text_textract", "text_best")
_COLUMNS = ("filename", "keys", *TEXT_COLUMNS)

_PAIR = re.compile(r"\s*\w+=")
_PROBABILITY = re.compile(r":(0?\.\d+|0|1(?:\.0+)?|\d(?:\.\d+)?e-\d+)$")
_LEAST_PROBABILITY = 0.5  # under which GEval, the dataset's scorer, ignores a pair


def read_documents(path: Path, text_column: str) -> list[Document]:
    spool = TextSpool()
    documents: dict[str, Document] = {}
    for number, line in enumerate(_lines(path), 1):
        cells = line.rstrip(b"\r\n").split(b"\t")
        if len(cells) != len(_COLUMNS):
            raise InputError(
                f"{path}:{number}: has {plural(len(cells), 'column')}. Give the dataset's in.tsv, "
                "which has no header and these columns between tabs: "
                f"{', '.join(_COLUMNS)}."
            )
        filename, keys, text = (
            cells[_COLUMNS.index(column)].decode("utf-8-sig", "replace")
            for column in ("filename", "keys", text_column)
        )
        name = filename.removesuffix(".pdf")
        if name in documents:
            raise InputError(f"{path}:{number}: {filename!r} is listed twice. Delete one line.")
        documents[name] = Document(
            name, spool.add(_unescape(text)), requested=frozenset(keys.split())
        )
    if not documents:
        raise InputError(f"{path}: is empty. Give the dataset's in.tsv or in.tsv.xz.")
    return list(documents.values())


def _lines(path: Path) -> Iterator[bytes]:
    try:
        with path.open("rb") as file:
            yield from _unpacked_lines(file, path) if path.suffix.lower() == ".xz" else file
    except OSError as error:
        raise cannot_read(path, error) from error


def _unpacked_lines(packed: BinaryIO, path: Path) -> Iterator[bytes]:
    try:
        import lzma
    except ImportError as error:
        raise SetupError(
            f"{path}: this Python was built without lzma, so it cannot unpack the file. Use "
            "another Python (those from python.org have it), or unpack the file with "
            "`xz --decompress --keep` and name the resulting in.tsv with --data."
        ) from error
    try:
        with lzma.open(packed) as file:
            yield from file
    except (lzma.LZMAError, EOFError) as error:
        raise InputError(f"{path}: cannot unpack it ({error}). Get a whole copy.") from error


def _unescape(text: str) -> str:
    # Split at escaped backslashes first, so that an `n` after one stays a letter.
    return "\\".join(
        part.replace("\\n", "\n").replace("\\t", "\t").replace("\\f", "\f")
        for part in text.split("\\\\")
    )


def read_labels(
    path: Path, fields: Mapping[str, Field], documents: Sequence[Document]
) -> dict[str, Cells]:
    rows = _read_pairs(path, fields)
    if len(rows) != len(documents):
        raise InputError(
            f"{path}: has {plural(len(rows), 'line')} for {plural(len(documents), 'document')}. "
            "Give the expected.tsv of the same split."
        )
    labels: dict[str, Cells] = {}
    problems = []
    for number, (document, row) in enumerate(zip(documents, rows), 1):
        labels[document.id] = cells = {}
        for name, field in fields.items():
            try:
                cells[name] = field.read(row[name])
            except UnreadableError as error:
                problems.append(f"{path}:{number}: {name}: {error}. Correct the label.")
    raise_problems(problems)
    return labels


def read_predictions(path: Path, task: Task) -> Predictions:
    """Answers in the dataset's form, where line n is document n, or in any form that tasks take."""
    if not _holds_pairs(path):
        from extraction_bench.tasks.labels import predictions

        return predictions.read_predictions(path, task)
    rows, documents = _read_pairs(path, task.fields), task.documents
    lines, size = plural(len(rows), "line"), plural(len(documents), "document")
    sizes = f"{path}: has {lines}, and {task.split} has {size}."
    if len(rows) > len(documents):
        raise InputError(
            f"{sizes} Line n answers document n: check {option('split')}, or remove the rest."
        )
    notice = f"{sizes} The last ones have no answer; an empty line is an empty answer."
    answers = {document.id: row for document, row in zip(documents, rows)}
    return Predictions(answers, (notice,) if len(rows) < len(documents) else ())


def _holds_pairs(path: Path) -> bool:
    if path.suffix.lower() not in (".tsv", ".txt", "") or not path.is_file():
        return False
    with open_text(path) as file:
        first = next((line for line in lines_of(file, path) if line.strip()), None)
    return first is None or bool(_PAIR.match(first))


def _read_pairs(path: Path, fields: Mapping[str, Field]) -> list[dict[str, Any]]:
    """For each line, what `Field.read` takes for every field."""
    rows, problems = [], []
    with open_text(path) as file:
        for number, line in enumerate(lines_of(file, path), 1):
            values: dict[str, list[str]] = {name: [] for name in fields}
            for pair in _likely(line.split()):
                key, equals, value = pair.partition("=")
                if equals and key.lower() in fields:
                    # A form's blank, copied as `___`, is a wrong answer and not a missing one.
                    spaced = value.replace("_", " ")
                    values[key.lower()].append(value if spaced.isspace() else spaced)
                else:
                    problems.append(
                        f"{path}:{number}: {pair[:80]!r} is not key=value with one of the keys "
                        f"{', '.join(fields)}.{did_you_mean(key, fields)} A space in a value is _."
                    )
            rows.append({name: _cell(fields[name], found) for name, found in values.items()})
    raise_problems(problems)
    return rows


def _likely(pairs: Sequence[str]) -> Iterator[str]:
    for pair in pairs:
        suffix = _PROBABILITY.search(pair)
        if not suffix:
            yield pair
        elif float(suffix[1]) >= _LEAST_PROBABILITY:
            yield pair[: suffix.start()]


def _cell(field: Field, values: list[str]) -> Any:
    """Several values for a field of one stay a list, which is then refused or reported."""
    if field.many or len(values) > 1:
        return values
    return values[0] if values else None
