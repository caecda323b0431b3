"""Generated invoices of any size, and a simulated model that quotes them."""

from __future__ import annotations

import json
import random
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from extraction_bench.demo.simulator.actions import Answer
from extraction_bench.demo.simulator.call import Call
from extraction_bench.files import write_file, write_json

_WORDS = "the buyer’s order of 12 “standard” parts at 1,250.00 is due within 30 days as agreed"
_ITEM = {"part": {"type": "text"}, "count": {"type": "number"}, "amount": {"type": "money"}}
_LINE_CHARACTERS = 70
_MISQUOTED_ONE_IN = 20  # documents with a quote that is not in them
_WRONG_ONE_IN = 50  # cells that hold another document's value


def _ten_rows(number: int) -> dict[str, tuple[str, Any, str]]:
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


def _item(number: int, place: int) -> tuple[dict[str, Any], str]:
    """A line item, and the line that states it."""
    part, count, amount = f"Part {number}x{place}", 1 + place % 9, 10.25 + 3 * place
    return {"part": part, "count": count, "amount": amount}, f"{part} | {count} | {amount:,.2f}"


class Invoices(NamedTuple):
    documents: int
    fields: int = 10  # a multiple of ten
    items: int = 0  # in one more field, a table
    characters: int = 5000
    evidence: bool = True
    prompts: int = 1
    chunk_tokens: int | None = None
    mistakes: int | None = None  # picks the wrong cells; with None there are none

    def write_task(self, folder: Path, match: str | None = None) -> Path:
        """`match` is the rule of the fields that hold words."""
        fields: dict[str, Any] = {name: {"type": row[0]} for name, row in self._rows(0).items()}
        if self.items:
            fields["lines"] = {"type": "object", "many": True, "fields": _ITEM}
        for field in fields.values():
            if match and field["type"] in ("name", "text"):
                field["match"] = match
        task = {"labels": "labels.jsonl", "evidence": self.evidence, "fields": fields}
        if self.prompts > 1 or self.chunk_tokens:
            chunks = {"chunk_tokens": self.chunk_tokens} if self.chunk_tokens else {}
            task["prompts"] = {
                f"p{n}": {"instructions": f"Wording {n}.", **chunks} for n in range(self.prompts)
            }
        write_json(folder / "task.json", task)
        with (folder / "labels.jsonl").open("w", encoding="utf-8") as file:
            for number, text in self._texts(0):
                label = {name: row[1] for name, row in self._rows(number).items()}
                if self.items:
                    label["lines"] = [_item(number, place)[0] for place in range(self.items)]
                file.write(json.dumps({"id": f"d{number}", "text": text, **label}) + "\n")
        return folder

    def write_inbox(self, folder: Path) -> Path:
        """As many new documents, a file each."""
        for number, text in self._texts(self.documents):
            write_file(folder / f"d{number}.txt", text)
        return folder

    def respond(self, call: Call) -> Answer:
        """A chunk is answered with what it holds."""
        number = int(call.document[:40].split()[1])
        answer: dict[str, Any] = {}
        for name, (_, value, line) in self._rows(number).items():
            if self.chunk_tokens and line not in call.document:
                value = None
            elif self._errs(call, f"{number} {name}"):
                value = self._rows(number + 1)[name][1]
            line += "!" * (name == "subject" and number % _MISQUOTED_ONE_IN == 0)
            answer[name] = self._cited(value, line)
        if self.items:
            answer["lines"] = []
            for place in map(int, re.findall(r"(?m)^Part \d+x(\d+) \|", call.document)):
                item, line = _item(number, place)
                item["count"] += self._errs(call, line)
                answer["lines"].append({name: self._cited(item[name], line) for name in item})
        return Answer(answer)

    def _errs(self, call: Call, cell: str) -> bool:
        draw = zlib.crc32(f"{cell} {call.model} {self.mistakes}".encode())
        return self.mistakes is not None and draw % _WRONG_ONE_IN == 0

    def _cited(self, value: Any, line: str) -> Any:
        return {"value": value, "quote": line} if self.evidence and value is not None else value

    def _rows(self, number: int) -> dict[str, tuple[str, Any, str]]:
        """Each field's type, its value, and the line that states it."""
        return {
            f"{name}{ten or ''}": row
            for ten in range(self.fields // 10)
            for name, row in _ten_rows(number + 1009 * ten).items()
        }

    def _texts(self, first: int) -> Iterator[tuple[int, str]]:
        chance, words = random.Random(0), _WORDS.split()
        lines = self.characters // _LINE_CHARACTERS // self.fields
        filler = "".join(" ".join(chance.choices(words, k=14)) + "\n" for _ in range(lines))
        for number in range(first, first + self.documents):
            body = "".join(f"{row[2]}\n{filler}" for row in self._rows(number).values())
            body += "".join(f"{_item(number, place)[1]}\n" for place in range(self.items))
            yield number, f"Document {number} :\n{body}"
