"""Which item of a label's list goes with which item of an answer's."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, Optional

if TYPE_CHECKING:
    from extraction_bench.fields.field import Claim, Field

Match = tuple[Optional[int], Optional[int]]
Seed = tuple[int, int, int]  # a row, a column and their weight
_FEW_ROWS = 20  # so few that weighing each against every column is quicker
_TRIES = 3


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
    rows = sorted(range(len(short)), key=lambda i: field.sort_key(short[i]))
    columns = sorted(range(len(long)), key=lambda j: field.sort_key(long[j]))
    by_key: dict[str, list[int]] = {}
    for j in reversed(columns):
        by_key.setdefault(field.value_key(long[j].value), []).append(j)
    equal = {i: js.pop() for i in rows if (js := by_key.get(field.value_key(short[i].value)))}

    fixed: dict[int, int] = {}
    seeds = []
    if field.keys_decide([*short, *long]):
        # Where agreement is transitive, some best pairing keeps every pair of equal items.
        fixed, taken = equal, set(equal.values())
        rows = [i for i in rows if i not in equal]
        columns = [j for j in columns if j not in taken]
        if not rows or not field.fields:
            return {**fixed, **dict(zip(rows, columns))}
    else:
        place = {j: column for column, j in enumerate(columns)}
        for row, i in enumerate(rows):
            pairs = field.pair((short[i],), (long[equal[i]],)) if i in equal else []
            if pairs and all(pair.same for pair in pairs):
                seeds.append((row, place[equal[i]], len(pairs)))

    left, right = [short[i] for i in rows], [long[j] for j in columns]
    if field.fields and len(rows) - len(seeds) > _FEW_ROWS:
        seeds += _best_partners(field, left, right, seeds)
    weigher = cache(lambda: field.weigher(right))
    chosen = assign(len(rows), len(columns), lambda row: weigher()(left[row]), seeds)
    return {**fixed, **{i: columns[column] for i, column in zip(rows, chosen)}}


def _best_partners(
    field: Field, rows: Sequence[Claim], columns: Sequence[Claim], seeds: Sequence[Seed]
) -> list[Seed]:
    """More seeds, found without weighing every column. A set of columns is an integer's bits.

    A row shares with a column at most those of its leaves that have an equal anywhere in it. So a
    column that reaches the greatest of these bounds is a best partner.
    """
    values: dict[int, list[tuple[int, Any]]] = defaultdict(list)
    leaves = {}
    for column, item in enumerate(columns):
        for _, leaf, claim in field.leaves((item,)):
            leaves[id(leaf)] = leaf
            values[id(leaf)].append((column, claim.value))
    indexes = {key: leaf.index(values[key]) for key, leaf in leaves.items()}

    @cache
    def holding(leaf: int, value: Any) -> int:
        return sum([1 << column for column in set(indexes[leaf](value))]) if leaf in indexes else 0

    found, seeded = [], {row for row, _, _ in seeds}
    everything = (1 << len(columns)) - 1
    free = everything - sum(1 << column for _, column, _ in seeds)
    for row, item in enumerate(rows):
        if row in seeded:
            continue
        sets = [holding(id(leaf), claim.value) for _, leaf, claim in field.leaves((item,))]
        bound, best = _most_often(sets, everything)
        for _ in range(_TRIES):
            if not best & free:
                break
            column = (best & free).bit_length() - 1
            best ^= 1 << column
            if sum([pair.same for pair in field.pair((item,), (columns[column],))]) == bound:
                found.append((row, column, bound))
                free ^= 1 << column
                break
    return found


def _most_often(sets: Iterable[int], among: int) -> tuple[int, int]:
    """The most of these sets that any column is in, and the columns that are in so many."""
    digits: list[int] = []  # the nth holds each column's nth binary digit of its count
    for carry in sets:
        for n, digit in enumerate(digits):
            digits[n], carry = digit ^ carry, digit & carry
        if carry:
            digits.append(carry)
    most = 0
    for n in reversed(range(len(digits))):
        if among & digits[n]:
            most, among = most + (1 << n), among & digits[n]
    return most, among


def assign(
    rows: int,
    columns: int,
    weights: Callable[[int], Sequence[int]],
    seeds: Iterable[Seed] = (),
) -> list[int]:
    """The column of each row in the one-to-one pairing with the greatest total weight.

    There must be at least as many columns as rows.
    `weights(row)` is asked at most once, and only if needed. Each seed (row, column, weight) is a
    pair whose weight is the greatest in its row: it saves work, and is undone if that pays.
    """
    pairing = _Pairing(rows, columns, cache(weights))
    for row, column, weight in seeds:
        pairing.column_of[row], pairing.row_of[column] = column, row
        pairing.row_share[row] = weight
    for row in range(rows):
        if pairing.column_of[row] < 0:
            pairing.add(row)
    return pairing.column_of


class _Pairing:
    """The Hungarian method: shortest augmenting paths with potentials.

    `row_share[i] + column_share[j]` is at least the weight of (i, j) for every paired row i, with
    equality on the pairs themselves, and the share of a free column is zero. So the pairing is
    always the best one for the rows that it holds.
    """

    def __init__(self, rows: int, columns: int, weights: Callable[[int], Sequence[int]]) -> None:
        self.weights = weights
        self.column_of = [-1] * rows
        self.row_of = [-1] * columns
        self.row_share = [0] * rows
        self.column_share = [0] * columns

    def add(self, new_row: int) -> None:
        reached, came_from = self._shortest_path(new_row)
        column, length = reached.pop()
        self.row_share[new_row] -= length
        for passed, distance in reached:
            self.row_share[self.row_of[passed]] -= length - distance
            self.column_share[passed] += length - distance
        while column >= 0:
            row = self.row_of[column] = came_from[column]
            self.column_of[row], column = column, self.column_of[row]

    def _shortest_path(self, row: int) -> tuple[list[tuple[int, int]], list[int]]:
        """The columns reached with their distances, ending at a free one, and each one's row."""
        share, row_of = self.column_share, self.row_of
        # Free columns come first, so that a tie ends the search.
        waiting = sorted(range(len(share)), key=lambda column: row_of[column] >= 0)
        distance = [own - weight for own, weight in zip(share, self.weights(row))]
        came_from = [row] * len(share)
        reached = []
        while True:
            nearest = min(waiting, key=distance.__getitem__)
            reached.append((nearest, distance[nearest]))
            row = row_of[nearest]
            if row < 0:
                return reached, came_from
            waiting.remove(nearest)
            so_far, weights = distance[nearest] + self.row_share[row], self.weights(row)
            for column in waiting:
                through = so_far + share[column] - weights[column]
                if through < distance[column]:
                    distance[column], came_from[column] = through, row
