"""A task of numbered invoices, for tests that script what a model says about each."""

import json
import re

from support import FolderTest

FIELDS = {
    "vendor": {"type": "text"},
    "issued": {"type": "date"},
    "term": {"type": "duration"},
}


def right(number, **changes):
    term = {"number": number % 5 + 1, "unit": "years"}
    return {"vendor": f"Vendor {number}", "issued": "2024-03-18", "term": term, **changes}


def fenced(answer):
    return f"```json\n{json.dumps(answer)}\n```"


def number_of(call):
    return int(re.search(r"Invoice (\d+)\.", call.document)[1])


class ScriptedTest(FolderTest):
    def invoices(self, count):
        rows = [{"id": f"d{n}", "text": f"Invoice {n}.", **right(n)} for n in range(count)]
        self.write_lines("labels.jsonl", rows)
        self.write("task.json", {"name": "bills", "labels": "labels.jsonl", "fields": FIELDS})

    def records(self, run):
        paths = (self.folder / run["folder"] / "docs").glob("*.json")
        return {r["id"]: r for r in (json.loads(path.read_bytes()) for path in paths)}
