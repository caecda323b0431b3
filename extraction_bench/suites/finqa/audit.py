"""Checks FinQA's gold programs against their answers and their pages.

A literal is sought by its digits among all the numbers of the page, inside cells too, whatever
their sign or percent mark. Reading a cell as one number instead would miss every `-141 ( 141 )`.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from extraction_bench.suites.findings import (
    Audit,
    AuditResult,
    Finding,
    LoadSplit,
    absent_split,
    not_applicable,
)
from extraction_bench.suites.finqa import programs
from extraction_bench.suites.finqa.programs import ProgramError, Step, Table, Value
from extraction_bench.suites.finqa.records import page_of
from extraction_bench.tasks.task import Task

_CHECK = "gold-programs"
# The point in "dec.31" ends a word, and begins no number.
_NUMBER = re.compile(r"(\d+(?:,\d{3}(?!\d))*(?:\.\d+)?|(?<![^\W\d])\.\d+)( ?%)?")
_DUPLICATE = "duplicate-document"
_AMBIGUOUS_ROW = "ambiguous-row-label"
_FAULTS = ("mismatch", "unparsed", "unsourceable", _AMBIGUOUS_ROW)
_FIGURES = (
    "reproduced",
    *_FAULTS,
    "repeated_row_label",
    "percent_convention",
    "yes_no_convention",
    "answer_on_page",
)


def audits(filing_only: bool) -> list[Audit]:
    return [
        Audit(_CHECK, partial(_audit_splits, filing_only)),
        Audit(_DUPLICATE, _repeated_questions),
        not_applicable("label-not-in-document", "a program is not in its page; its numbers are"),
        not_applicable("near-duplicate-document", "many questions are about the same page"),
    ]


def _repeated_questions(task: Task, load_split: LoadSplit) -> AuditResult:
    """Several questions were written for each page, and some came out alike. That is a fault only
    where their answers differ, since no model can then be right on both.
    """
    first_by_digest: dict[str, str] = {}
    findings, repeats = [], {}
    for document in task.documents:
        first = first_by_digest.setdefault(document.content.digest, document.id)
        if first != document.id:
            repeats[document.id] = first
            if task.references[first]["answer"] != task.references[document.id]["answer"]:
                detail = f"the same page and question as {first!r}, with another answer"
                findings.append(Finding(document.id, _DUPLICATE, detail))
    return AuditResult(findings, {"repeated_questions": repeats})


def _audit_splits(filing_only: bool, task: Task, load_split: LoadSplit) -> AuditResult:
    """Findings for the task's own split, and figures for every available split."""
    findings, own_figures = _audit_split(task, filing_only)
    figures, not_run = {task.split: own_figures}, []
    for split in task.splits:
        if split == task.split:
            continue
        if other := load_split(split):
            _, figures[split] = _audit_split(other, filing_only)
        else:
            not_run.append(absent_split(_CHECK, split))
    return AuditResult(findings, {"splits": figures}, not_run)


def _audit_split(task: Task, filing_only: bool) -> tuple[list[Finding], dict[str, float]]:
    findings = []
    counts: Counter[str] = Counter()
    for document in task.documents:
        reference = task.references[document.id]
        page = page_of(document.text, reference["question"])
        observed = dict(_observe(reference, page, filing_only))
        counts.update(observed.keys())
        findings += [Finding(document.id, k, observed[k]) for k in _FAULTS if k in observed]
    questions = len(task.documents)
    return findings, {
        "questions": questions,
        **{name.replace("-", "_"): counts[name] for name in _FIGURES},
        "answer_on_page_share": counts["answer_on_page"] / max(questions, 1),
    }


def _observe(
    reference: Mapping[str, Any], page: str, filing_only: bool
) -> Iterator[tuple[str, str]]:
    """Each figure that this question counts towards, with the detail if it is a fault."""
    table, answer = reference["table"], reference["answer"]
    printed = _numbers_in(page)
    if answer in ("yes", "no"):
        yield "yes_no_convention", ""
    elif _is_printed(answer, printed):
        yield "answer_on_page", ""
    try:
        steps = programs.parse_program(reference["program"])
        if not filing_only:
            printed += _numbers_in(reference["question"])
        if missing := _missing_literals(steps, {number for number, _ in printed}):
            where = "not on the page" if filing_only else "on neither the page nor the question"
            yield "unsourceable", f"{reference['program']} uses {', '.join(missing)}, {where}"
        yield from _repeated_rows(steps, table)
        result = programs.execute(steps, table)
    except ProgramError as error:
        yield "unparsed", str(error)
        return
    if result == answer:
        yield "reproduced", ""
    else:
        shown = programs.show_value(result)
        yield "mismatch", f"{reference['program']} gives {shown}, and the answer is {answer!r}"
    if _without_percent_marks(steps, table) != result:
        yield "percent_convention", ""


def _numbers_in(text: str) -> list[tuple[float, bool]]:
    """Each number without its sign, and whether a percent mark follows it."""
    return [(float(digits.replace(",", "")), bool(mark)) for digits, mark in _NUMBER.findall(text)]


def _is_printed(answer: Value, printed: Sequence[tuple[float, bool]]) -> bool:
    return not isinstance(answer, str) and any(
        abs(answer) == number
        or (is_percent and abs(answer) == round(number / 100, programs.PLACES))
        for number, is_percent in printed
    )


def _missing_literals(steps: Sequence[Step], printed: set[float]) -> list[str]:
    literals = dict.fromkeys(literal for step in steps for literal in step.literals)
    return [
        literal
        for literal in literals
        if (number := programs.read_number(literal.replace("%", ""))) is not None
        and abs(number) not in printed
    ]


def _repeated_rows(steps: Sequence[Step], table: Table) -> Iterator[tuple[str, str]]:
    for label in (step.row_label for step in steps):
        rows = [tuple(row) for row in table if row and row[0] == label]
        if len(rows) > 1:
            yield "repeated_row_label", ""
        if len(set(rows)) > 1:
            yield (
                _AMBIGUOUS_ROW,
                f"{len(rows)} rows are labelled {label!r} and differ; the last is used",
            )


def _without_percent_marks(steps: Sequence[Step], table: Table) -> Value | None:
    """The result if 5% were read as 5, or None if there would be none."""
    bare_steps = [Step(*(part.replace("%", "") for part in step)) for step in steps]
    bare_table = [[cell.replace("%", "") for cell in row] for row in table]
    try:
        return programs.execute(bare_steps, bare_table)
    except ProgramError:
        return None
