"""Score a plain function beside a baseline on the bundled invoices, and price two models.

In a clone: PYTHONPATH=. python3 examples/own_function.py
"""

import re
from typing import Optional

import extraction_bench as bench


def first_match(pattern: str, text: str) -> Optional[str]:
    found = re.search(pattern, text, re.IGNORECASE | re.MULTILINE)
    return found[1] if found else None


def three_patterns(document: bench.Document) -> dict[str, Optional[str]]:
    return {
        "invoice_id": first_match(r"invoice (?:no\.|number:?) *(\S+)", document.text),
        "supplier": first_match(r"\A\s*(.+)", document.text),
        "currency": first_match(r"\b(USD|EUR|GBP)\b", document.text),
    }


task = bench.load_task("invoices", out="work/example")

for row in bench.estimate(task, ["gpt-6-luna", "claude-haiku-4-5"]).models:
    print(f"{row.model} would cost ${row.usd_per_1000:.2f} per 1,000 documents")

bench.run(task, "rules")
[mine] = bench.run(task, function=three_patterns, usd_per_1000=0)
print(f"{mine.model}: {mine.metric} {mine.score:.3f} on {mine.done} documents")

print(bench.report(task).recommendation["reason"])
