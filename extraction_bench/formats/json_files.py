"""Users' JSON and JSON Lines files, with errors that give the line and the column."""

from __future__ import annotations

import itertools
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

from extraction_bench.errors import InputError, raise_problems
from extraction_bench.formats import limits
from extraction_bench.formats.decoding import lines_of, open_text

_MOST_ERRORS = 50
_SPACE = re.compile(r"[\s\ufeff]*")
_HINTS = (
    (re.compile(r",\s*[\]}]"), "JSON allows no comma after the last item: delete it."),
    (re.compile(r".?\s*(//|/\*|#)", re.DOTALL), "JSON has no comments: delete it."),
    (re.compile(r".?\s*['“”]", re.DOTALL), 'JSON needs straight double quotes (").'),
    (re.compile(r".?\s*```", re.DOTALL), "Delete the code fence."),
    (re.compile(r".?\\", re.DOTALL), "Write / or \\\\ for a backslash."),
)


class _RepeatedKeyError(Exception):
    pass


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise _RepeatedKeyError(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return members


_DECODER = json.JSONDecoder(parse_float=Decimal, parse_constant=Decimal, object_pairs_hook=_object)


def read_json(path: Path, most_bytes: int = limits.JSON_BYTES, encoding: str | None = None) -> Any:
    """The one value that a file holds, as exact JSON."""
    with open_text(path, encoding) as file:
        text = _joined(iter(lambda: file.read(2**16), ""), path, most_bytes)
    values = list(itertools.islice(values_in(text, path, 1), 2))
    if not values:
        raise InputError(f"{path}: is empty. It should hold a JSON object.")
    if len(values) > 1:
        raise InputError(f"{path}:{values[1][0]}: a second JSON value starts here. Keep one.")
    return values[0][1]


def json_values(path: Path, encoding: str | None = None) -> Iterator[tuple[int, Any]]:
    """Each top-level value with its line. JSON Lines is streamed; other layouts are read whole."""
    with open_text(path, encoding) as file:
        lines = lines_of(file, path, limits.JSON_BYTES)
        streaming = False
        problems = []
        for number, line in enumerate(lines, 1):
            try:
                values = list(values_in(line, path, number))
            except InputError as error:
                is_one_row = path.suffix.lower() != ".json" and line.rstrip().endswith("}")
                if not streaming and not is_one_row:
                    text = _joined(itertools.chain([line], lines), path, limits.JSON_BYTES)
                    yield from values_in(text, path, number)
                    return
                streaming = True
                problems.append(str(error))
                if len(problems) == _MOST_ERRORS:
                    break
            else:
                streaming = streaming or bool(values)
                yield from values
    raise_problems(problems)


def _joined(pieces: Iterable[str], path: Path, most: int) -> str:
    kept, size = [], 0
    for piece in pieces:
        size += len(piece)
        if size > most:
            raise InputError(
                f"{path}: is over the limit of {limits.megabytes(most)} for such a JSON file. "
                "Keep rows in JSON Lines or CSV, which may be of any size."
            )
        kept.append(piece)
    return "".join(kept).replace("\r\n", "\n").replace("\r", "\n")


def values_in(text: str, path: Path, first_line: int) -> Iterator[tuple[int, Any]]:
    """Each top-level value of a file's text, with its line."""
    line, counted, end = first_line, 0, 0
    while (start := _skip_space(text, end)) < len(text):
        line += text.count("\n", counted, start)
        counted = start
        try:
            value, end = _DECODER.raw_decode(text, start)
            _check_nesting(value)
        except json.JSONDecodeError as error:
            raise _syntax_error(error, path, first_line) from None
        except _RepeatedKeyError as error:
            raise InputError(
                f"{path}: the key {error.args[0]!r} stands twice in one object, in the value that "
                f"starts on line {line}. Delete one."
            ) from None
        except RecursionError:
            raise InputError(
                f"{path}:{line}: is nested deeper than the limit of {limits.NESTING} levels."
            ) from None
        except (ValueError, ArithmeticError):
            raise InputError(f"{path}:{line}: a number is too long. Put it in quotes.") from None
        yield line, value


def _skip_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _check_nesting(value: Any) -> None:
    level = [value]
    for _ in range(limits.NESTING + 1):
        level = [
            child
            for item in level
            if isinstance(item, (dict, list))
            for child in (item.values() if isinstance(item, dict) else item)
            if isinstance(child, (dict, list))
        ]
        if not level:
            return
    raise RecursionError


def _syntax_error(error: json.JSONDecodeError, path: Path, first_line: int) -> InputError:
    text = error.doc.rstrip()
    position = min(error.pos, len(text))
    # Pythons differ on whether they point at a stray comma or just after it.
    before = text[max(0, position - 200) : position].rstrip()[-1:]
    near = text[position : position + 200]
    hints = (
        hint for pattern, hint in _HINTS if pattern.match(before + near) or pattern.match(near)
    )
    line = first_line + text.count("\n", 0, position)
    column = position - text.rfind("\n", 0, position)
    hint = next(hints, "Correct it there." if near else "It ends too early: is it cut off?")
    return InputError(
        f"{path}:{line}: not valid JSON at line {line}, column {column} "
        f"({error.msg.removesuffix(' at').removesuffix(' starting')}). {hint}"
    )
