"""How many of the truth's table cells come out as cells of a table, in their rows."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from extraction_bench.suites.agentdocbench.normalise import squeezed
from extraction_bench.suites.conversion import f1

Rows = list[list[str]]

_PIPE = re.compile(r"(?<!\\)\|")
_RULE_CELL = re.compile(r"\s*:?-+:?\s*")
_TABLE_TAG = re.compile(r"<(/?)(table|tr|td|th)(?![\w-])[^<>]*>", re.IGNORECASE)
_NUMBER = re.compile(r"-?\d+(?:\.(\d+))?")
_ROW_NUMBER = re.compile(r"\d{1,3}\.?")
_MARKERS = re.compile(r"[0-9a-z*†‡§]*")
_MARKERS_OF_A_NUMBER = re.compile(r"[a-z*†‡§]*")


def table_score(markdown: str, truth: Sequence[Mapping[str, Any]]) -> float | None:
    """Cell F1, or recall where no truth table is complete. None if the truth has no cell."""
    expected = [_cleaned(table["rows"]) for table in truth]
    expected_cells = [cell for rows in expected for row in rows for cell in row]
    if not expected_cells:
        return None
    output = _Output([*_pipe_tables(markdown), *_html_tables(markdown)], set(expected_cells))
    found = credited = offered = 0
    for table, rows in zip(truth, expected):
        credit: dict[tuple[int, int], int] = {}
        for row in rows:
            matched, place = output.best_row(row)
            found += matched
            if table.get("complete") and 2 * matched >= len(row):
                credit[place] = max(matched, credit.get(place, 0))
        credited += sum(credit.values())
        offered += sum(map(output.size, {table_number for table_number, _ in credit}))
    recall = found / len(expected_cells)
    if not any(table.get("complete") for table in truth):
        return recall
    return f1(credited / offered, recall) if offered else 0.0


class _Output:
    """The output's tables, with each cell replaced by the truth cells that it matches."""

    def __init__(self, tables: Sequence[Rows], truth_cells: Collection[str]) -> None:
        numbers = defaultdict(set)
        for cell in truth_cells:
            if number := _NUMBER.fullmatch(cell):
                numbers[len(number[1] or ""), float(cell)].add(cell)
        self._tables = [
            [[_matches(cell, truth_cells, numbers) for cell in row] for row in _cleaned(rows)]
            for rows in tables
        ]
        self._places = defaultdict(set)
        for table_number, table in enumerate(self._tables):
            for row_number, row in enumerate(table):
                for cell in set().union(*row):
                    self._places[cell].add((table_number, row_number))

    def size(self, table_number: int) -> int:
        return sum(map(len, self._tables[table_number]))

    def best_row(self, truth_row: Sequence[str]) -> tuple[int, tuple[int, int]]:
        """The most cells that one row matches in order, and the first row that does."""
        most, best = 0, (0, 0)
        for place in sorted({place for cell in truth_row for place in self._places[cell]}):
            matched = _longest_common(truth_row, self._tables[place[0]][place[1]])
            if matched > most:
                most, best = matched, place
            if most == len(truth_row):
                break
        return most, best


def _longest_common(truth_row: Sequence[str], output_row: Sequence[set[str]]) -> int:
    above = [0] * (len(truth_row) + 1)
    for matches in filter(None, output_row):
        lengths = [0]
        for index, cell in enumerate(truth_row):
            skipped = max(above[index + 1], lengths[index])
            lengths.append(above[index] + 1 if cell in matches else skipped)
        above = lengths
    return above[-1]


def _matches(
    cell: str, truth_cells: Collection[str], numbers: Mapping[tuple[int, float], set[str]]
) -> set[str]:
    """The truth cells that this one equals, rounds to, or shows with a row number or markers."""
    matches = set()
    if number := _NUMBER.fullmatch(cell):
        for places in range(len(number[1] or "")):
            matches |= numbers.get((places, round(float(cell), places)), set())
    starts = [0, *(end for end in range(1, 5) if _ROW_NUMBER.fullmatch(cell[:end]))]
    for start in starts:
        for end in range(max(start + 1, len(cell) - 2), len(cell) + 1):
            core = cell[start:end]
            if core in truth_cells:
                worded = any(map(str.isalpha, core))
                markers = _MARKERS if worded else _MARKERS_OF_A_NUMBER
                if (worded or not start) and markers.fullmatch(cell, end):
                    matches.add(core)
    return matches


def _cleaned(rows: Rows) -> Rows:
    cells = ([squeezed(cell).lower() for cell in row] for row in rows)
    return [kept for row in cells if (kept := list(filter(None, row)))]


def _pipe_tables(markdown: str) -> Iterator[Rows]:
    lines = map(str.strip, markdown.splitlines())
    for is_table, run in groupby(lines, lambda line: line[:1] == "|" and line.count("|") > 1):
        if is_table:
            rows = (list(filter(None, _PIPE.split(line))) for line in run)
            yield [row for row in rows if not all(map(_RULE_CELL.fullmatch, row))]


def _html_tables(markdown: str) -> Iterator[Rows]:
    """Outermost tables only: an inner table is the text of the cell that holds it."""
    rows: Rows = []
    depth, cell_start = 0, None
    for tag in _TABLE_TAG.finditer(markdown):
        closing, name = bool(tag[1]), tag[2].lower()
        if name == "table" and not closing:
            depth += 1
            continue
        if depth == 1:
            if cell_start is not None:
                rows[-1].append(markdown[cell_start : tag.start()])
            cell_start = tag.end() if name in ("td", "th") and not closing else None
            if name == "tr" or not rows:
                rows.append([])
        if name == "table" and depth:
            depth -= 1
            if not depth:
                yield rows
                rows = []
