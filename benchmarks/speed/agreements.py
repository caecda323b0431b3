"""Generated agreements the size of Kleister's (18 KB), and a simulated model that reads them."""

from __future__ import annotations

import json
import random
import zlib
from pathlib import Path
from typing import Any

from extraction_bench.demo.simulator.actions import Answer
from extraction_bench.demo.simulator.call import Call
from extraction_bench.files import write_json

_CHARACTERS = 18_000
_SENTENCE = (
    "the party shall not disclose any “confidential” information of the other to a third person "
    "without prior written consent except as required by law or under this agreement"
)
_STATES = ("Delaware", "New York", "Oregon", "Texas")
_FIELDS = {
    "party": {"type": "name", "many": True},
    "effective_date": {"type": "date"},
    "jurisdiction": {"type": "text"},
    "term": {"type": "duration"},
}
_WRONG_ONE_IN = 5


def _label(number: int) -> dict[str, Any]:
    return {
        "party": [f"Buyer {number} Inc.", f"Seller {number} LLC"],
        "effective_date": f"{2000 + number % 25}-{1 + number % 12:02}-{1 + number % 28:02}",
        "jurisdiction": _STATES[number % len(_STATES)],
        "term": f"{2 + number % 5} years",
    }


def write_task(folder: Path, documents: int) -> Path:
    """A task whose labels file, with the text inside it, is what the peers read too."""
    chance = random.Random(0)
    lines = [" ".join(chance.choices(_SENTENCE.split(), k=14)) for _ in range(2000)]
    write_json(folder / "task.json", {"name": "ndas", "labels": "docs.jsonl", "fields": _FIELDS})
    with (folder / "docs.jsonl").open("w", encoding="utf-8") as file:
        for number in range(documents):
            label, start = _label(number), chance.randrange(1700)
            body = "\n".join(lines[start : start + 300])
            text = f"Agreement {number} between {' and '.join(label['party'])}\n{body}"
            row = {"id": f"d{number}", "text": text[:_CHARACTERS], **label}
            file.write(json.dumps(row, ensure_ascii=False) + "\n")
    return folder


def respond(call: Call) -> Answer:
    number = int(call.document.split(maxsplit=2)[1])
    answer = _label(number)
    if zlib.crc32(f"{call.model} {number}".encode()) % _WRONG_ONE_IN == 0:
        answer["jurisdiction"] = "Ohio"
    return Answer({**answer, "term": {"number": int(answer["term"][0]), "unit": "years"}})
