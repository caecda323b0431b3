"""The one-to-one pairing of rows and columns with the greatest total weight.

Shortest augmenting paths with potentials. Throughout, `row_share[i] + column_share[j]` is at least
the weight of (i, j) for every paired row i, with equality on the pairs themselves, and the share
of a free column is zero. So the pairing is always the best one for the rows that it holds.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cache


def assign(
    rows: int,
    columns: int,
    weights: Callable[[int], Sequence[int]],
    seeds: Iterable[tuple[int, int, int]] = (),
) -> list[int]:
    """The column of each row. There must be at least as many columns as rows.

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
