"""FinQA: questions about pages of annual reports, answered with programs that are run here."""

from __future__ import annotations

import re
from functools import partial

from extraction_bench.fields.field import Claim
from extraction_bench.fields.types import field_from_spec
from extraction_bench.net.downloads import Pin
from extraction_bench.suites.finqa.audit import audits
from extraction_bench.suites.finqa.predictions import read_programs
from extraction_bench.suites.finqa.records import read_records
from extraction_bench.suites.finqa.scorer import FIELD, FinqaScorer
from extraction_bench.suites.suite import Suite, SuiteOptions, chosen_split
from extraction_bench.tasks.document import Document, TextSpool
from extraction_bench.tasks.task import Task

NAME = "finqa"
SPLITS = ("test", "dev", "train")
READS_LOCAL_COPY = True

_REPOSITORY = "czyssrs/FinQA"
_COMMIT = "0f16e2867befa6840783e58be38c9efb9229d742"
_GIT_BLOBS = {
    "test": "59958c7c3bb3b21f4dff6bc912a0fe0ae710aee0",
    "dev": "970f239f591c782b17df420c0d343b780737f3da",
    "train": "a6c2c5a60f9abe3fba5a793cc4d9e1dee2e09209",
}
_CREDIT = "FinQA, by Zhiyu Chen et al., EMNLP 2021 (MIT). The filings belong to their owners."
_DESCRIPTION = "The steps that compute the answer, separated by commas."
_INSTRUCTIONS = """\
The document is a page of an annual report, with a table, followed by a question. Do not work out \
the answer. Write a program that computes it; the program will be run.

A program is a list of steps separated by commas. Each step is operation(first, second). Steps do \
not nest: #0 stands for the first step's result, #1 for the second's, and so on. The last step's \
result is the answer.

- add, subtract, multiply, divide and exp (first to the power of second) take two numbers.
- greater(first, second) gives yes if the first is larger, otherwise no. Use it for a yes/no \
question.
- table_sum, table_average, table_max and table_min take a row's label, exactly as the table has \
it, and the word none. They work on every cell of that row. They cannot take a label that has \
parentheses; write out that row's numbers instead.

Write numbers as the page gives them, without currency signs, units or thousands separators. A \
cell such as -141 ( 141 ) is -141, and 7.5% means 0.075. Write a number that is not on the page \
as const_2, const_100 or const_1000, and -1 as const_m1. Leave a percentage or a rate of change \
as a fraction: do not multiply it by 100.

Examples:
subtract(460, 400), divide(#0, 400)
table_average(net sales, none)
divide(82, 610), greater(#0, 12%)"""


def pins(options: SuiteOptions) -> list[Pin]:
    if options.data:
        return []
    split = _split(options)
    path = f"dataset/{split}.json"
    url = f"https://raw.githubusercontent.com/{_REPOSITORY}/{_COMMIT}/{path}"
    return [Pin(path, url, git_blob=_GIT_BLOBS[split])]


def _split(options: SuiteOptions) -> str:
    """The split asked for, else the one that a local copy is named after, else the default."""
    words = re.split(r"[^a-z]+", options.data.name.lower()) if options.data else []
    named = next((word for word in words if word in SPLITS), None)
    return chosen_split(options.split or named, NAME, SPLITS)


def load(options: SuiteOptions) -> Suite:
    split = _split(options)
    records, sha256 = read_records(options.data or options.store.ensure(pins(options))[0])
    notice = (
        f"Using the local copy {options.data} ({len(records):,} questions) in place of the pinned "
        f"{split} file."
    )
    spool = TextSpool()
    task = Task(
        name=NAME,
        fields={FIELD: field_from_spec(FIELD, {"type": "text", "description": _DESCRIPTION})},
        documents=[Document(record.id, spool.add(record.text)) for record in records],
        labels={record.id: {FIELD: (Claim(record.program),)} for record in records},
        split=split,
        splits=SPLITS,
        instructions=_INSTRUCTIONS,
        references={
            id: {"table": table, "question": question, "program": program, "answer": answer}
            for id, _, table, question, program, answer in records
        },
        credit=_CREDIT,
        pins=f"local copy, sha256 {sha256}" if options.data else f"{_REPOSITORY}@{_COMMIT}",
        notices=(notice,) if options.data else (),
    )
    # A local copy may hold only a part of the split that the predictions were made for.
    reader = partial(read_programs, skippable=lambda id: bool(options.data) or id in task.labels)
    return Suite(
        task, FinqaScorer(), reader, audits=audits(options.flags.get("filing_only", False))
    )
