"""Takes a row's fields out of what other tools wrap them in: {"id": 1, "output": {"total": 2}}."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from typing import Any

from extraction_bench.fields.raw import embedded
from extraction_bench.formats.tables import folded

BARE_LIST = "[...]"  # the key of a list that stands in place of a row
LIST_FIELD = "items"  # what `init` calls such a list

# The words are folded. Such a key is an envelope whenever it holds an object and is no field.
_OF_LABELS = re.compile(
    r"labels?|(expected|groundtruth|gold)(output|answer|json|labels?)?|gt(parse)?"
)
_OF_ANSWERS = re.compile(r"(actual|model|llm)?(output|prediction)s?|predicted|actual|pred")
_OF_EITHER = re.compile(r"answer|fields")
# These may well name a field, so they are envelopes only where the row has nothing else.
_WEAK_OF_LABELS = re.compile(r"target|reference|truth|ideal|annotations?|(correct|true).*")
_WEAK = re.compile(r"data|results?|response|values|json|parsed|extract(ed|ion)(data|fields)?")
# What evaluation tools keep beside an envelope.
BESIDE = re.compile(r"inputs?|prompt|context|meta(data)?|usage|annotator")
_FENCE = re.compile(r"\A\s*```\w*|```\s*\Z")
_DEEPEST = 6  # a batch's output: response, body, choices, message, content
_OTHER_SIDE = 3  # the rank of a label in a predictions file, and of an answer among labels


class Envelopes:
    def __init__(
        self,
        fields: Collection[str],
        reserved: Collection[str],
        only_list: str | None,
        predictions: bool,
    ) -> None:
        """`reserved` keys, such as the id's, are never envelopes. `init` may know no `fields`."""
        self._fields = set(map(folded, fields))
        self._reserved = self._fields.union(map(folded, reserved))
        self._only_list = only_list  # the field that a list without a name is for
        self._predictions = predictions
        self.opened: set[str] = set()  # the keys that were envelopes
        self._taken: dict[bool, str] = {}  # the first key read, by whether its rank is _OTHER_SIDE

    def unwrapped(self, cells: Mapping[str, Any], depth: int = 0) -> Mapping[str, Any]:
        lacks_fields = bool(self._fields) and not self.has_fields(cells)
        # Version 0.1.0 opened these even where the task ignores them.
        reserved = (
            self._reserved - {"fields", "label", "labels"} if lacks_fields else self._reserved
        )
        others = [key for key in cells if folded(key) not in reserved]
        candidates = [key for key in others if not BESIDE.fullmatch(folded(key))]
        found: dict[str, Mapping[str, Any]] = {}
        for key in candidates if depth < _DEEPEST else ():
            is_named = _is_named(key) or (
                len(candidates) == 1 and not self._fields and _is_weak(key)
            )
            if not (is_named or lacks_fields):
                if rest := self._other_fields(cells[key], cells):
                    found[key] = rest
                continue
            if lacks_fields and cells[key] in ("", None) and (is_named or _is_weak(key)):
                found[key] = {}
            elif (inner := self._object_in(cells[key], key, lacks_fields)) is not None:
                inner = self.unwrapped(inner, depth + 1)
                clashes = any(
                    inner[name] != cells[name] for name in inner if name in cells and name != key
                )
                if not clashes and (is_named or self.has_fields(inner)):
                    found[key] = inner
        # A row may hold both its label and an answer, and an answer that is not JSON is no reason
        # to score the label in its place.
        lowest = min(map(self._rank, found), default=None)
        best = [key for key in found if self._rank(key) == lowest]
        if len(best) != 1:
            return cells
        rivals = (key for key in others if _is_named(key) or _is_weak(key))
        if lowest == _OTHER_SIDE and (
            self.has_fields(cells) or min(map(self._rank, rivals), default=lowest) < lowest
        ):
            return cells
        if not depth:
            self._taken.setdefault(lowest == _OTHER_SIDE, best[0])
        self.opened.update(found)
        return {**{key: cell for key, cell in cells.items() if key not in found}, **found[best[0]]}

    def _other_fields(self, cell: Any, cells: Mapping[str, Any]) -> Mapping[str, Any] | None:
        """An object, or a list's one object, of nothing but several fields that the row lacks."""
        inner = cell[0] if isinstance(cell, list) and len(cell) == 1 else cell
        if not isinstance(inner, dict) or len(inner) < 2:
            return None
        missing = self._fields.difference(map(folded, cells))
        return inner if missing.issuperset(map(folded, inner)) else None

    def from_list(self, items: list[Any]) -> Mapping[str, Any] | None:
        """The row that a list stands for: its one object, or the task's one list."""
        only = items[0] if len(items) == 1 and isinstance(items[0], dict) else {}
        if self.has_fields(cells := self.unwrapped(only, 1)) or not items:
            return cells
        return {self._only_list: items} if self._only_list else None

    def _object_in(self, cell: Any, key: str, lacks_fields: bool) -> Mapping[str, Any] | None:
        if isinstance(cell, str):
            cell = embedded(_FENCE.sub("", cell) if "```" in cell[:20] else cell)
        if lacks_fields and key == "choices" and isinstance(cell, list) and len(cell) == 1:
            cell = cell[0]
        if isinstance(cell, list) and lacks_fields and (_is_named(key) or _is_weak(key)):
            return self.from_list(cell)
        return cell if isinstance(cell, dict) and all(isinstance(k, str) for k in cell) else None

    def mixed(self) -> list[str]:
        """Two keys, if some rows were read from a label and others from an answer."""
        return list(self._taken.values()) if len(self._taken) > 1 else []

    def has_fields(self, cells: Mapping[str, Any]) -> bool:
        names = (name for key in cells for name in (key, key.partition(".")[0]))
        return not self._fields.isdisjoint(map(folded, names))

    def _rank(self, key: str) -> int:
        """The lowest is the likeliest to hold what this file is read for."""
        name = folded(key)
        if _OF_LABELS.fullmatch(name) or _WEAK_OF_LABELS.fullmatch(name):
            return _OTHER_SIDE if self._predictions else 0
        if _OF_ANSWERS.fullmatch(name):
            return 0 if self._predictions else _OTHER_SIDE
        return 1 if _OF_EITHER.fullmatch(name) else 2


def _is_named(key: str) -> bool:
    return any(words.fullmatch(folded(key)) for words in (_OF_LABELS, _OF_ANSWERS, _OF_EITHER))


def _is_weak(key: str) -> bool:
    return any(words.fullmatch(folded(key)) for words in (_WEAK, _WEAK_OF_LABELS))
