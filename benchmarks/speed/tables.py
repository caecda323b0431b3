"""Long tables: refusing too many rows, and auditing and scoring many line items."""

from __future__ import annotations

import json
import random
import string
import sys
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from benchmarks.speed.rig import Rig, Target
from extraction_bench.files import write_file, write_json
from extraction_bench.formats import limits

_COUNT_ROWS = "import csv; print(sum(1 for _ in csv.reader(open('labels.csv', newline=''))))"
_LINE = {"item": "text", "sku": "identifier", "day": "date", "qty": "number", "amount": "money"}
_IMPORT = ("run", "--predictions", "answers.jsonl", "--name", "answers")


def targets(rig: Rig) -> Iterator[Target]:
    yield from _refusal(rig)

    def cpu_s(name: str, task: Path, words: Sequence[str] = _IMPORT) -> float:
        return rig.take(name, lambda: rig.bench(task, *words)).cpu_s

    few, many = (
        cpu_s(f"audit, {n:,} items", _statements(rig.folder / f"audit {n}", n), ["audit"])
        for n in (100, 1000)
    )
    yield Target("CPU to audit 1,000 line items, over 100", many / few, 12)
    few, many = (
        cpu_s(f"score, {n} items with lists", _with_lists(rig.folder / f"lists {n}", n))
        for n in (60, 600)
    )
    yield Target("CPU to score 600 items with lists, over 60", many / few, 15)
    for name, items in (("1,000 line items", True), ("values of 5,000 characters", False)):
        exact, similar = (
            cpu_s(f"{match}, {name}", _with_typos(rig.folder / f"{match} {name}", match, items))
            for match in ("exact", "similar")
        )
        yield Target(f"CPU of similar over exact, {name}", similar / exact, 3)


def _refusal(rig: Rig) -> Iterator[Target]:
    task = rig.folder / "rows"
    write_json(task / "task.json", {"labels": "labels.csv", "fields": {"total": {"type": "money"}}})
    with (task / "labels.csv").open("w", encoding="utf-8") as file:
        file.write("id,text,total\n")
        file.writelines(f"{n},Total {n}.50,{n}.50\n" for n in range(limits.ROWS + 1))
    count = rig.take("count rows", lambda: rig.cost(task, [sys.executable, "-c", _COUNT_ROWS]))
    refuse = rig.take("refuse them", lambda: rig.bench(task, "estimate", status=2))
    yield Target("CPU to refuse too many rows, over counting them", refuse.cpu_s / count.cpu_s, 3)
    yield Target("peak MB to refuse too many rows", refuse.peak_mb, 100)


def _write_task(folder: Path, field: Any, documents: Sequence[tuple[str, Any, Any]]) -> Path:
    """A task of one field. Each document is its text, its label and its answer."""
    write_json(folder / "task.json", {"labels": "labels.jsonl", "fields": {"x": field}})
    labels = [{"id": n, "text": text, "x": label} for n, (text, label, _) in enumerate(documents)]
    answers = [{"id": n, "x": answer} for n, (_, _, answer) in enumerate(documents)]
    for name, rows in (("labels", labels), ("answers", answers)):
        write_file(folder / f"{name}.jsonl", "\n".join(map(json.dumps, rows)))
    return folder


def _table(**members: Any) -> dict[str, Any]:
    return {"type": "object", "many": True, "fields": members}


def _lines(chance: random.Random, items: int) -> list[dict[str, Any]]:
    return [
        {
            "item": f"Part {chance.randrange(10**6)} steel",
            "sku": f"K-{chance.randrange(10**6)}",
            "day": str(date(2020, 1, 1) + timedelta(chance.randrange(2000))),
            "qty": str(chance.randrange(1, 900)),
            "amount": f"{chance.randrange(10**7) / 100:,.2f}",
        }
        for _ in range(items)
    ]


def _statements(folder: Path, items: int) -> Path:
    """Five documents. Their labels are in another order, and a tenth are not in the text."""
    chance, documents = random.Random(0), []
    for _ in range(5):
        lines = _lines(chance, items)
        text = "\n".join("  ".join(line.values()) for line in lines[items // 10 :])
        documents.append((text, chance.sample(lines, items), None))
    return _write_task(folder, _table(**{n: {"type": t} for n, t in _LINE.items()}), documents)


def _with_lists(folder: Path, items: int) -> Path:
    """Five documents. Each line item holds a list, and every answered quantity is wrong."""
    chance, documents = random.Random(0), []
    for _ in range(5):
        lines = [
            {**line, "tags": [f"tag {n}" for n in chance.sample(range(20), 3)]}
            for line in _lines(chance, items)
        ]
        documents.append(("x", lines, [{**line, "qty": "0"} for line in lines]))
    members = {name: {"type": kind} for name, kind in _LINE.items()}
    return _write_task(folder, _table(**members, tags={"type": "text", "many": True}), documents)


def _with_typos(folder: Path, match: str, items: bool) -> Path:
    """A third of the texts have a typo in every 50 characters, and a tenth are wholly wrong."""
    chance = random.Random(0)
    words = ["".join(chance.choices(string.ascii_lowercase, k=6)) for _ in range(300)]

    def texts(length: int) -> tuple[str, str]:
        label, other = (" ".join(chance.choices(words, k=length // 7)) for _ in range(2))
        slipped = "".join("q" if n % 50 == 9 else letter for n, letter in enumerate(label))
        return label, chance.choices([label, slipped, other], [17, 10, 3])[0]

    def table() -> tuple[str, Any, Any]:
        rows = [(texts(35), chance.randrange(50)) for _ in range(1000)]
        label, answer = ([{"item": both[n], "qty": qty} for both, qty in rows] for n in (0, 1))
        return "x", label, answer

    text = {"type": "text", "match": match}
    if items:
        field = _table(item=text, qty={"type": "number"})
        return _write_task(folder, field, [table() for _ in range(5)])
    return _write_task(folder, text, [("x", *texts(5000)) for _ in range(100)])
