"""Sets each unreadable value beside the part of the label that it answers.

Such a value scores as empty, so its counts cannot tell it from one that was left out.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from extraction_bench.fields.field import Claims, Field, Pair, without_indexes
from extraction_bench.scoring.scoreboard import Unread


def with_unread(
    field: Field, label: Claims, answer: Claims, pairs: Sequence[Pair], unread: Sequence[Unread]
) -> Iterator[tuple[Pair, Unread | None]]:
    """Each pair with what was given for it, and a further pair where the label has nothing."""
    if not unread:
        yield from ((pair, None) for pair in pairs)
        return
    name = field.name
    ours, theirs = ([*map(field.item_path, field.places(side))] for side in (label, answer))
    matches = field.matches(label, answer) if field.many and field.fields else ()
    item_in_label = {theirs[j]: ours[i] for i, j in matches if i is not None and j is not None}
    answered = set(item_in_label.values())
    if field.ordered:
        item_in_label = {**{item: item for item in ours}, **item_in_label}
    missed = defaultdict(list)  # by item, the positions of the pairs that have no answer
    for at, pair in enumerate(pairs):
        if pair.answered is None:
            missed[_item(name, pair.path)].append(at)
    unanswered = [item for item in missed if item not in answered]
    placed: dict[int, Unread] = {}
    invented = []
    for one in unread:
        path, own = without_indexes(one.path), item_in_label.get(_item(name, one.path), "")
        found: list[int] = []
        for item in (own, *unanswered):
            free = {at: without_indexes(pairs[at].path) for at in missed[item] if at not in placed}
            found += [at for at in free if free[at].startswith(f"{path}.")]
            found += [at for at in free if free[at] == path][: None if one.path == name else 1]
            if found and one.path != name:
                break
        placed.update(dict.fromkeys(found, one))
        if not found:
            invented.append((Pair(one.path, field, None, None, False), one))
    yield from ((pair, placed.get(at)) for at, pair in enumerate(pairs))
    yield from invented


def _item(name: str, path: str) -> str:
    """`lines[2]` of `lines[2].amount`, or else the field's name."""
    return path[: path.find("]", len(name)) + 1] if path.startswith(f"{name}[") else name
