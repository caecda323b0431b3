"""What evidence costs: the same documents and answers, with quotes and without.

python3 -m benchmarks.evidence

The speed benchmark includes these ratios.
"""

from __future__ import annotations

import json
import random
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from benchmarks.harness import BENCH, environment, measure, show
from extraction_bench.demo.simulator.actions import Answer
from extraction_bench.demo.simulator.call import Call
from extraction_bench.demo.simulator.server import Simulator
from extraction_bench.files import write_json

_MODELS = ("gpt-6-luna", "gpt-6-sol")
_WORDS = "the buyer’s order of 12 “standard” parts at 1,250.00 is due within 30 days as agreed"
_MISQUOTED_ONE_IN = 20  # documents with a quote that is not in them


def _rows(number: int) -> dict[str, tuple[str, Any, str]]:
    """Each field's type, its value, and the line that states it."""
    day, net = 1 + number % 28, 1000 + number
    return {
        "invoice": ("identifier", f"INV-{number}", f"Invoice INV-{number}"),
        "seller": ("name", f"Seller {number} LLC", f"Sold by Seller {number} LLC"),
        "buyer": ("name", f"Buyer {number} Inc.", f"Billed to Buyer {number} Inc."),
        "issued": ("date", f"2024-03-{day:02}", f"Issued on {day} March 2024"),
        "due": ("date", f"2024-04-{day:02}", f"Due by April {day}, 2024"),
        "subject": ("text", f"Order {number} of parts", f"Subject: Order {number} of parts"),
        "quantity": ("number", 3 + number % 90, f"Quantity {3 + number % 90}"),
        "rate": ("percent", 20, "VAT rate 20%"),
        "net": ("money", net, f"Net amount ${net:,}"),
        "total": ("money", net + 200.5, f"Total ${net + 200.5:,.2f}"),
    }


def _write_task(folder: Path, documents: int, characters: int, evidence: bool) -> Path:
    chance = random.Random(0)
    lines = [" ".join(chance.choices(_WORDS.split(), k=14)) for _ in range(characters // 700)]
    filler = "\n".join(lines)
    fields = {name: {"type": row[0]} for name, row in _rows(0).items()}
    write_json(
        folder / "task.json", {"labels": "docs.jsonl", "evidence": evidence, "fields": fields}
    )
    with (folder / "docs.jsonl").open("w", encoding="utf-8") as file:
        for number in range(documents):
            rows = _rows(number)
            text = f"Document {number}\n" + "".join(f"{r[2]}\n{filler}\n" for r in rows.values())
            label = {name: row[1] for name, row in rows.items()}
            file.write(json.dumps({"id": f"d{number}", "text": text, **label}) + "\n")
    return folder


def _answer(call: Call, evidence: bool) -> Answer:
    number = int(call.document[:40].split()[1])
    answer = {}
    for name, (_, value, line) in _rows(number).items():
        misquoted = name == "subject" and number % _MISQUOTED_ONE_IN == 0
        answer[name] = {"value": value, "quote": line + "!" * misquoted} if evidence else value
    return Answer(answer)


def _cpu_s(folder: Path, documents: int, characters: int, evidence: bool) -> Mapping[str, float]:
    task = _write_task(folder / f"{documents}-{evidence}", documents, characters, evidence)
    with Simulator(lambda call: _answer(call, evidence), keep_calls=False) as simulator:
        env = {**environment(simulator), "XDG_CACHE_HOME": str(folder / "cache")}
        flags = ["--workers", "8", "--max-usd", "10000"]
        runs = [measure([*BENCH, "run", "--model", m, *flags], env, task) for m in _MODELS]
        assert simulator.statuses[200] == len(_MODELS) * documents
    compared = measure([*BENCH, "compare", *_MODELS], env, task)
    return {"run": min(run.cpu_s for run in runs), "compare": compared.cpu_s}


def ratios() -> list[tuple[str, float, float]]:
    """Each ratio's name, its measured value and its bound."""
    with tempfile.TemporaryDirectory() as folder:
        plain, cited = (_cpu_s(Path(folder), 2000, 5000, on) for on in (False, True))
        long_plain, long_cited = (_cpu_s(Path(folder), 20, 2_000_000, on) for on in (False, True))
    return [
        ("CPU to run 2,000 with evidence, over without", cited["run"] / plain["run"], 2),
        ("CPU to compare them, over without", cited["compare"] / plain["compare"], 3),
        ("CPU to run 20 of 2 MB, over without", long_cited["run"] / long_plain["run"], 5),
    ]


if __name__ == "__main__":
    show(["ratio", "measured", "at most"], [[n, f"{m:.2f}", f"{b:g}"] for n, m, b in ratios()])
