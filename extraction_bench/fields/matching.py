"""Which item of a label's list goes with which item of an answer's."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, Optional

from extraction_bench.fields.assignment import assign

if TYPE_CHECKING:
    from extraction_bench.fields.field import Claim, Field

Match = tuple[Optional[int], Optional[int]]


def match_items(field: Field, expected: Sequence[Claim], answered: Sequence[Claim]) -> list[Match]:
    """Positions on both sides, paired so that the most leaves agree, in the label's order.

    Items are first sorted by content, so the outcome never depends on the order they came in.
    """
    if not expected or not answered or len(expected) == 1 == len(answered):
        return list(zip_longest(range(len(expected)), range(len(answered))))
    if len(expected) <= len(answered):
        partner = _partners(field, expected, answered)
    else:
        partner = {i: j for j, i in _partners(field, answered, expected).items()}
    taken = set(partner.values())
    matches: list[Match] = [(i, partner.get(i)) for i in range(len(expected))]
    return matches + [(None, j) for j in range(len(answered)) if j not in taken]


def _partners(field: Field, short: Sequence[Claim], long: Sequence[Claim]) -> dict[int, int]:
    rows = sorted(range(len(short)), key=lambda i: field.fingerprint(short[i]))
    columns = sorted(range(len(long)), key=lambda j: field.fingerprint(long[j]))
    by_key: dict[str, list[int]] = {}
    for j in reversed(columns):
        by_key.setdefault(field.value_key(long[j].value), []).append(j)
    twins = {i: js.pop() for i in rows if (js := by_key.get(field.value_key(short[i].value)))}

    settled: dict[int, int] = {}
    seeds = []
    if field.keys_decide([*short, *long]):
        # Where agreement is transitive, some best pairing keeps every pair of twins.
        settled, taken = twins, set(twins.values())
        rows = [i for i in rows if i not in twins]
        columns = [j for j in columns if j not in taken]
        if not rows or not field.fields:
            return {**settled, **dict(zip(rows, columns))}
    else:
        place = {j: column for column, j in enumerate(columns)}
        for row, i in enumerate(rows):
            pairs = field.pair((short[i],), (long[twins[i]],)) if i in twins else []
            if pairs and all(pair.same for pair in pairs):
                seeds.append((row, place[twins[i]], len(pairs)))

    weigh = field.weigher([long[j] for j in columns])
    chosen = assign(len(rows), len(columns), lambda row: weigh(short[rows[row]]), seeds)
    return {**settled, **{i: columns[column] for i, column in zip(rows, chosen)}}
