"""Makes one answer of the answers to a document's chunks.

- A list keeps its order and its repeats. An item is left out only if an earlier chunk gave it and
  this chunk took it from the text that the two share, or from no text at all.
- A list of names or choices holds each once: a party that is named on every page is one party.
- A single value is the one that most chunks gave, and among equals the earliest.
- A map holds each key once, and its value is merged like a field of its own.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from extraction_bench.errors import some_of
from extraction_bench.extractors.answers import LOST_CHUNK, Reading, read_given
from extraction_bench.fields.field import Claim, Claims, Field, field_paths, item_step
from extraction_bench.tasks.chunks import Chunk

Disagreements = dict[str, list[dict[str, Any]]]  # by path, each value with its chunks, winner first
_Value = tuple[int, str]  # which field, and the value's key


class _Passage:
    def __init__(self, text: str) -> None:
        self.text = text
        self._counts: dict[_Value, int] = {}

    def counts(self, field: Field, claim: Claim) -> dict[_Value, int]:
        """How often it prints each of an item's values, but for those that are judgements."""
        counts = {}
        for _, leaf, inner in field.leaves((claim,)):
            if field.fields and leaf.judgement:
                continue
            key = (id(leaf), leaf.value_key(inner.value))
            if key not in self._counts:
                # A number's digits are found even where its sign or scale is printed apart.
                searches = (leaf.find, leaf.find_digits)
                self._counts[key] = max(len({*find(inner.value, self.text)}) for find in searches)
            counts[key] = self._counts[key]
        return counts


class _Passages(NamedTuple):
    own: _Passage
    heading: _Passage
    overlap: _Passage


class _Answer(NamedTuple):
    number: int
    chunk: _Passages
    claims: Claims


def merge(
    fields: Mapping[str, Field], readings: Sequence[tuple[Chunk, Reading]]
) -> tuple[Reading, Disagreements]:
    given, absent, lost = {}, {}, {}
    disagreements: Disagreements = {}
    numbered = list(enumerate(((_Passages(*map(_Passage, c)), one) for c, one in readings), 1))
    for name, field in fields.items():
        answers = [_Answer(n, chunk, one.cells.get(name, ())) for n, (chunk, one) in numbered]
        claims = _merged(field, answers, name, disagreements)
        # A path inside the field counts from the start of its chunk, so it goes in the reason.
        reasons = [
            f"chunk {n}: {why}" if path == name else f"chunk {n}: {path}: {why}"
            for n, (_, one) in numbered
            for path, why in one.dropped.items()
            if path == name or (path not in fields and path.startswith((f"{name}[", f"{name}.")))
        ]
        if claims or not reasons:
            given[name] = field.restate(claims)
        else:
            absent[name] = reasons[0]
            # Kept as it was given, so that gates see it and another `date_order` can read it.
            unread = [one.given[name] for _, one in readings if name in one.unread(field)]
            given.update((name, raw) for raw in unread[:1])
        if reasons and claims and (field.many or field.fields):
            lost[name + LOST_CHUNK] = some_of(reasons, 3)
    reading = read_given(fields, given, absent)
    return reading._replace(dropped={**reading.dropped, **absent, **lost}), disagreements


def _merged(field: Field, answers: Sequence[_Answer], path: str, noted: Disagreements) -> Claims:
    if field.keyed:
        return _by_key(field, answers, path, noted)
    if field.many:
        return _listed(field, answers)
    answers = [answer for answer in answers if answer.claims]
    if not answers:
        return ()
    if field.fields:
        return (Claim(_merged_members(field, answers, path, noted)),)
    votes: dict[Any, list[_Answer]] = {}
    for answer in answers:
        votes.setdefault(field.key(answer.claims), []).append(answer)
    ranked = sorted(votes.values(), key=len, reverse=True)
    if len(ranked) > 1:
        noted[path] = [
            {"value": field.canonical(same[0].claims), "chunks": [one.number for one in same]}
            for same in ranked
        ]
    return ranked[0][0].claims


def _merged_members(
    field: Field, answers: Sequence[_Answer], path: str, noted: Disagreements
) -> dict[str, Claims]:
    cells = {}
    for name, inner in field.fields.items():
        inside = [one._replace(claims=one.claims[0].value[name]) for one in answers]
        cells[name] = _merged(inner, inside, f"{path}.{name}", noted)
    return cells


def _by_key(field: Field, answers: Sequence[_Answer], path: str, noted: Disagreements) -> Claims:
    entries: dict[int | str, tuple[str, list[_Answer]]] = {}
    for answer in answers:
        for place, claim in zip(field.places(answer.claims), answer.claims):
            _, given = entries.setdefault(field.place_key(place), (path + item_step(place), []))
            given.append(answer._replace(claims=(claim,)))
    return tuple(Claim(_merged_members(field, given, at, noted)) for at, given in entries.values())


def _listed(field: Field, answers: Sequence[_Answer]) -> Claims:
    kinds = [leaf for _, leaf in field_paths({"": field}) if leaf.scored and not leaf.fields]
    naming = [bool(leaf.is_name or leaf.values) for leaf in kinds]
    once = any(naming) and all(named or leaf.prose for named, leaf in zip(naming, kinds))
    once = once and not field.ordered
    items: list[Claim] = []
    seen: set[str] = set()
    before: _Answer | None = None
    for answer in answers:
        chunk = answer.chunk
        fresh = _after_heading(
            field, answer.claims, answers[0].claims if before else (), chunk.heading
        )
        if before and before.claims and fresh:
            fresh = _continued(field, items, fresh, before, answer)
        for claim in fresh:
            known = field.value_key(claim.value) in seen
            if not known or (not once and any(chunk.own.counts(field, claim).values())):
                items.append(claim)
        seen.update(field.value_key(claim.value) for claim in answer.claims)
        before = answer
    return tuple(items)


def _after_heading(field: Field, claims: Claims, opening: Claims, heading: _Passage) -> Claims:
    """The claims without the leading ones that only repeat the document's heading."""
    taken: Counter[str] = Counter()
    for index, (claim, first) in enumerate(zip(claims, opening)):
        key = field.value_key(claim.value)
        taken[key] += 1
        if (
            not _agree(field, claim, first)
            or min(heading.counts(field, claim).values(), default=0) < taken[key]
        ):
            return claims[index:]
    return claims[len(opening) :]


def _continued(
    field: Field, items: list[Claim], fresh: Claims, before: _Answer, answer: _Answer
) -> Claims:
    """The new items of `fresh`. The others are merged into the last `items`, in place."""
    if items and (joined := _one_group(field, items[-1], fresh[0], before, answer)):
        items[-1] = joined
        return fresh[1:]
    # The longest run that ends one list and starts the other, and that the overlap really holds.
    # A row that was cut in two may follow the run in the first list, or precede it in the second.
    most = len(re.findall(r"\w+", answer.chunk.overlap.text))
    for size in range(min(len(items), len(fresh), most), 0, -1):
        for after, skipped in ((0, 0), (0, 1), (1, 0), (1, 1)):
            start = len(items) - after - size
            old, new = items[max(0, start) :][:size], fresh[skipped:][:size]
            if start < 0 or len(new) < size or not all(map(partial(_agree, field), old, new)):
                continue
            if _in_overlap(field, old, new, answer.chunk):
                items[start : start + size] = map(partial(_fuller, field), old, new)
                return fresh[:skipped] + fresh[skipped + size :]
    return fresh


def _one_group(field: Field, a: Claim, b: Claim, before: _Answer, answer: _Answer) -> Claim | None:
    """An item with rows of its own, such as an account, that goes on in the next chunk."""
    rows = {name for name, inner in field.fields.items() if inner.many and inner.fields}
    if not rows or field.of or not _agree(field, a, b, ignoring=rows):
        return None
    halves = [before._replace(claims=(a,)), answer._replace(claims=(b,))]
    return Claim(_merged_members(field, halves, field.name, {}))


def _agree(field: Field, a: Claim, b: Claim, ignoring: Container[str] = ()) -> bool:
    """Whether two items are the same, but for members that one of them lacks."""
    if not field.fields:
        return field.value_key(a.value) == field.value_key(b.value)
    return all(
        inner.key(a.value[name]) == inner.key(b.value[name])
        for name, inner in field.fields.items()
        if a.value[name] and b.value[name] and name not in ignoring
    )


def _fuller(field: Field, a: Claim, b: Claim) -> Claim:
    if not field.fields:
        return a
    return a._replace(value={name: a.value[name] or b.value[name] for name in field.fields})


def _in_overlap(field: Field, old: Sequence[Claim], new: Claims, chunk: _Passages) -> bool:
    """Whether the overlap prints the values that both chunks gave, as often as they gave them."""
    taken: Counter[str] = Counter()
    spare: dict[_Value, int] = {}
    for a, b in zip(old, new):
        both = b
        if field.fields:
            both = Claim({name: a.value[name] and b.value[name] for name in field.fields})
        key = field.value_key(both.value)
        taken[key] += 1
        # A value that is printed nowhere here was inferred, and shows nothing.
        shared, own = chunk.overlap.counts(field, both), chunk.own.counts(field, both)
        printed = {value: count for value, count in shared.items() if count or own[value]}
        if min(printed.values(), default=0) < taken[key]:
            return False
        spare.update({value: spare.get(value, count) - 1 for value, count in printed.items()})
    # Rows may share a date that is printed once, but some column is printed for each of them.
    return bool({column for column, _ in spare} - {c for (c, _), n in spare.items() if n < 0})
