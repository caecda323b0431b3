"""Which item of a label's list goes with which item of an answer's."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import accumulate, zip_longest
from typing import TYPE_CHECKING, Any, Optional

if TYPE_CHECKING:
    from extraction_bench.fields.field import Claim, Field

Match = tuple[Optional[int], Optional[int]]
Seed = tuple[int, int, int]  # a row, a column and their weight
_MOST_SHIFTS = 20_000  # items times the difference in length
_FEW_ROWS = 20  # so few that weighing each against every column is quicker


def match_items(field: Field, expected: Sequence[Claim], answered: Sequence[Claim]) -> list[Match]:
    """Positions on both sides, paired so that the most leaves agree, in the label's order.

    Items are first sorted by content, so the outcome never depends on the order they came in.
    """
    alike = [claim.value for claim in expected] == [claim.value for claim in answered]
    if alike or not expected or not answered or len(expected) == 1 == len(answered):
        return list(zip_longest(range(len(expected)), range(len(answered))))
    if len(expected) <= len(answered):
        partner = _partners(field, expected, answered)
    else:
        partner = {i: j for j, i in _partners(field, answered, expected).items()}
    taken = set(partner.values())
    matches: list[Match] = [(i, partner.get(i)) for i in range(len(expected))]
    return matches + [(None, j) for j in range(len(answered)) if j not in taken]


def match_in_order(
    field: Field, expected: Sequence[Claim], answered: Sequence[Claim]
) -> list[Match] | None:
    """For ordered lists of two lengths: the longer skips the items that let most leaves agree.

    So a missing or extra item costs itself, and not all that follow. None if the lengths are equal,
    or so far apart that the search would be slow.
    """
    sides = [
        [n for index, claim in enumerate(claims) for n in (*[None] * claim.gap, index)]
        for claims in (expected, answered)
    ]
    short, long = sorted(sides, key=len)
    spare = len(long) - len(short)
    if not 0 < len(short) * spare <= _MOST_SHIFTS:
        return None

    def match(one: int | None, other: int | None) -> Match:
        return (one, other) if short is sides[0] else (other, one)

    def weight(i: int | None, j: int | None) -> float:
        if i is None or j is None:
            return 0
        a, b = expected[i], answered[j]
        return _agreeing(field, a, b) or field.likeness(a.value, b.value) / len(long)

    # best[n][k]: the most leaves that agree in the first n pairs, with at most k items skipped.
    best = [[0.0] * (spare + 1)]
    for n, item in enumerate(short):
        totals = (most + weight(*match(item, long[n + k])) for k, most in enumerate(best[-1]))
        best.append(list(accumulate(totals, max)))
    partners: list[int | None] = [None] * len(long)
    for n in reversed(range(len(short))):
        spare = best[n + 1].index(best[n + 1][spare])
        partners[n + spare] = short[n]
    return [found for found in map(match, partners, long) if found != (None, None)]


def _agreeing(field: Field, one: Claim, other: Claim) -> int:
    """The leaves that agree without a judge's verdicts, which never change what is paired."""
    if not field.fields:
        return field.same(one.value, other.value)
    pairs = field.pair((one._replace(gap=0),), (other._replace(gap=0),))
    return sum([leaf.same(a.value, b.value) for _, leaf, a, b, same in pairs if same and a and b])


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

    weights = _Weights(field, [short[i] for i in rows], [long[j] for j in columns])
    if field.fields and len(rows) - len(seeds) > _FEW_ROWS:
        seeds += weights.seeds(seeds)
    exact = weights.exact if _holds_lists(field) else None
    chosen = assign(len(rows), len(columns), weights.bounds, seeds, exact)
    return {**fixed, **{i: columns[column] for i, column in zip(rows, chosen)}}


def _holds_lists(field: Field) -> bool:
    return any(inner.many or _holds_lists(inner) for inner in field.fields.values())


class _Weights:
    """How many leaves each row shares with each column.

    It is at most the number of the row's leaves that have an equal anywhere in the column, and is
    just that unless the items hold lists. Indexes give this bound without pairing the two.
    """

    def __init__(self, field: Field, rows: Sequence[Claim], columns: Sequence[Claim]) -> None:
        self._field, self._rows, self._columns = field, rows, columns
        self._found: dict[tuple[int, Any, int], tuple[list[int], int]] = {}

    @cached_property
    def _indexes(self) -> dict[int, tuple[Callable[[Any], Iterable[int]], Sequence[int]]]:
        """For each leaf field, an index of its values, and the column that holds each."""
        held: dict[int, tuple[Field, list[Any], list[int]]] = {}
        for column, item in enumerate(self._columns):
            for _, leaf, claim in self._field.leaves((item,)):
                _, values, owners = held.setdefault(id(leaf), (leaf, [], []))
                values.append(claim.value)
                owners.append(column)
        return {key: (f.index([*enumerate(own)]), owners) for key, (f, own, owners) in held.items()}

    def _holders(self, row: int) -> Iterator[tuple[list[int], int]]:
        """For each leaf of a row, the columns with an equal left for it: listed, and as bits."""
        seen: dict[tuple[int, Any], int] = {}
        for _, leaf, claim in self._field.leaves((self._rows[row],)):
            key = id(leaf), claim.value
            nth = seen[key] = seen.get(key, 0) + 1
            if (*key, nth) not in self._found:
                equals, owners = self._indexes.get(id(leaf), (None, ()))
                counts = Counter([owners[n] for n in equals(claim.value)] if equals else ())
                columns = [column for column, count in counts.items() if count >= nth]
                self._found[(*key, nth)] = columns, sum([1 << column for column in columns])
            yield self._found[(*key, nth)]

    def bounds(self, row: int) -> list[int]:
        weights = [0] * len(self._columns)
        for columns, _ in self._holders(row):
            for column in columns:
                weights[column] += 1
        return weights

    def exact(self, row: int, column: int) -> int:
        return _agreeing(self._field, self._rows[row], self._columns[column])

    def seeds(self, known: Sequence[Seed]) -> list[Seed]:
        """Free columns that reach a row's greatest bound, and so are its best partners."""
        found, seeded = [], {row for row, _, _ in known}
        everything, flat = (1 << len(self._columns)) - 1, not _holds_lists(self._field)
        free = everything - sum(1 << column for _, column, _ in known)
        for row in range(len(self._rows)):
            if row not in seeded:
                bound, best = _most_often([bits for _, bits in self._holders(row)], everything)
                column = (best & free).bit_length() - 1
                if column >= 0 and (flat or self.exact(row, column) == bound):
                    found.append((row, column, bound))
                    free ^= 1 << column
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
    exact: Callable[[int, int], int] | None = None,
) -> list[int]:
    """The column of each row in the one-to-one pairing with the greatest total weight.

    There must be at least as many columns as rows.
    `weights(row)` is asked at most once, and only if needed. Each seed (row, column, weight) is a
    pair whose weight is the greatest in its row: it saves work, and is undone if that pays.
    With `exact(row, column)`, `weights` are upper bounds, made exact only where they matter.
    """
    pairing = _Pairing(rows, columns, cache(lambda row: list(weights(row))), exact and cache(exact))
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

    def __init__(
        self,
        rows: int,
        columns: int,
        weights: Callable[[int], list[int]],
        exact: Callable[[int, int], int] | None,
    ) -> None:
        self.weights, self.exact = weights, exact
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
        reached, starts = [], [(0, row)]
        while True:
            nearest = min(waiting, key=distance.__getitem__)
            if self._lowered(came_from[nearest], nearest):
                distance[nearest], came_from[nearest] = min(
                    (so_far + share[nearest] - self.weights(i)[nearest], i) for so_far, i in starts
                )
                continue
            reached.append((nearest, distance[nearest]))
            row = row_of[nearest]
            if row < 0:
                return reached, came_from
            waiting.remove(nearest)
            so_far, weights = distance[nearest] + self.row_share[row], self.weights(row)
            starts.append((so_far, row))
            for column in waiting:
                through = so_far + share[column] - weights[column]
                if through < distance[column]:
                    distance[column], came_from[column] = through, row

    def _lowered(self, row: int, column: int) -> bool:
        """Makes a weight exact. That never raises it, so the shares still cover it."""
        if self.exact is None:
            return False
        bound = self.weights(row)[column]
        self.weights(row)[column] = min(bound, self.exact(row, column))
        return self.weights(row)[column] < bound
