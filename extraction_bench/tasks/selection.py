"""Which documents of a split a command works on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from extraction_bench.errors import InputError, did_you_mean, option, raise_problems


@dataclass(frozen=True)
class Selection:
    only: tuple[str, ...] = ()
    limit: int | None = None
    shard: tuple[int, int] | None = None  # (I, N), with I from 1

    def __post_init__(self) -> None:
        if self.limit is not None and self.limit < 1:
            raise InputError(f"{option('limit', self.limit)}: give a number from 1 up.")
        if self.shard and not 1 <= self.shard[0] <= self.shard[1]:
            raise InputError(f"{self}: give I/N with I from 1 to N, such as 1/4.")

    def pick(self, ids: Sequence[str]) -> Sequence[str]:
        """The selected ids in the split's order: `only`, then `limit`, then `shard`."""
        if self.only:
            known, wanted = set(ids), set(self.only)
            raise_problems(
                [
                    f"{option('only')}: this split has no document {name!r}."
                    f"{did_you_mean(name, ids[:2000])}"
                    for name in self.only
                    if name not in known
                ]
            )
            ids = [name for name in ids if name in wanted]
        ids = ids[: self.limit]
        return ids[self.shard[0] - 1 :: self.shard[1]] if self.shard else ids

    def __str__(self) -> str:
        only = ",".join(self.only[:5]) + (",..." if len(self.only) > 5 else "")
        flags = [
            f"--only {only}" if self.only else "",
            f"--limit {self.limit}" if self.limit else "",
            "--shard {}/{}".format(*self.shard) if self.shard else "",
        ]
        return " ".join(filter(None, flags))
