"""A comparison of two preparers as a sign-off. The verdict is `compare`'s, with no policy."""

from __future__ import annotations

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import permutations

from extraction_bench.fields.field import field_paths, without_indexes
from extraction_bench.gates.comparison import compare_runs
from extraction_bench.gates.verdict import CellFinding, NoVerdictError, RuleResult, Verdict
from extraction_bench.reporting.columns import title
from extraction_bench.reporting.page.figures import AGREED, EXCEPTION, accounting
from extraction_bench.reporting.page.markup import (
    Content,
    Html,
    Section,
    caption,
    data_block,
    needs_script,
    note,
    table,
    tag,
)
from extraction_bench.reporting.page.totals import check_status
from extraction_bench.reporting.results import Results
from extraction_bench.reporting.run_summary import RunSummary
from extraction_bench.tasks.task import Task
from extraction_bench.text import percent, plural

MOST_PAIRS = 42
MOST_CELLS = 500_000  # compared, over all pairs
_FINDINGS_SHOWN = 6
_AMOUNT = re.compile(r"-?[0-9]+\.[0-9]+")
_GAINS = {"value": "figure", "grounding": "source", "check": "check"}
_LOSSES = {
    "critical_regressions": "Critical figures that got worse",
    "regressed_values": "Figures that were right and no longer are",
    "regressed_grounding": "Figures that lost their source",
    "max_broken_checks": "Checks that held and no longer do",
}
_SHARES = {
    "grounded_recall": "The share of expected figures agreed to source",
    "recall": "The share of expected figures that are right",
    "precision": "The share of reported figures that are right",
    "f1": "Overall accuracy (F1)",
    "exact_documents": "The share of documents with every figure right",
}


def sign_off(results: Results) -> Section | None:
    task, preparers = results.task, results.runs
    if len(preparers) < 2 or not task.labels:
        return None
    affordable = MOST_CELLS // max(1, len(task.documents) * len(task.fields))
    # The leading preparers come first, beginning with the best in place of the next best.
    pairs = sorted(permutations(range(len(preparers)), 2), key=lambda p: (min(p), max(p), p[1]))
    pairs = pairs[: max(1, min(MOST_PAIRS, affordable))]
    sheets = [
        tag(
            "div",
            _sheet(results, preparers[old], preparers[new]),
            class_="sign-off stack",
            data_pair=f"{old} {new}",
            hidden=None if (old, new) == pairs[0] else "",
        )
        for old, new in pairs
    ]
    data = {"preparers": [title(preparer) for preparer in preparers], "start": pairs[0]}
    about = (
        "May one preparer replace another? Only if nothing gets worse: every figure that was "
        "right stays right and keeps its source, and every check that held still does."
    )
    body = needs_script("sign-offs", sheets), data_block("sign-off-data", data)
    return Section("sign-off", "Sign-off", about, body)


def _sheet(results: Results, old: RunSummary, new: RunSummary) -> Content:
    try:
        verdict = compare_runs(results.board, old.run, new.run)
    except NoVerdictError as error:
        return _no_sign_off(str(error))
    if verdict.accepted and new.run.control:
        return _no_sign_off(
            f"{new.label} is a control: it copies the expected figures, so it can replace nothing."
        )
    word, outcome = ("Approved", AGREED) if verdict.accepted else ("Refused", EXCEPTION)
    may = "may" if verdict.accepted else "may not"
    stamp = tag("b", word, class_=f"stamp outcome-{outcome}")
    return [
        tag("p", stamp, f" {new.label} {may} replace {old.label}."),
        tag("ul", (tag("li", reason) for reason in _reasons(verdict))),
        _findings(results.task, (old, new), "Made worse", verdict.regressed)
        or _findings(results.task, (old, new), "Put right", verdict.fixed),
    ]


def _no_sign_off(reason: str) -> Html:
    return tag("p", tag("b", "No sign-off", class_="stamp"), f" {reason}")


def _reasons(verdict: Verdict) -> list[str]:
    refusals = [_reason(verdict, result) for result in verdict.refusals]
    gains = [
        plural(count, noun)
        for aspect, noun in _GAINS.items()
        if (count := sum(finding.aspect == aspect for finding in verdict.fixed))
    ]
    reasons = refusals or [f"Nothing got worse. Documents compared: {verdict.documents:,}."]
    reasons.append(f"Put right: {', '.join(gains) or 'nothing'}.")
    if (
        verdict.accepted and "grounded_recall" in verdict.metrics
    ):  # no worse is not the same as good
        agreed = percent(verdict.metrics["grounded_recall"].candidate)
        reasons.append(f"{_SHARES['grounded_recall']} is {agreed}.")
    return reasons


def _reason(verdict: Verdict, result: RuleResult) -> str:
    """The gate's reason in a reviewer's words, where there are any."""
    if result.rule in _LOSSES:
        return f"{_LOSSES[result.rule]}: {len(result.cells):,}."
    if result.subject in _SHARES:
        before, after = map(percent, verdict.metrics[result.subject])
        return f"{_SHARES[result.subject]} fell from {before} to {after}."
    return result.reason


def _figures(task: Task, preparers: Sequence[RunSummary], finding: CellFinding) -> list[str]:
    """What was expected, and what each preparer has, as the working paper writes them."""
    if finding.aspect == "check":
        at = next(n for n, document in enumerate(task.documents) if document.id == finding.document)
        number = [check.text for check in task.checks].index(finding.path)
        results = (one.run.tallies[at].checks[number] for one in preparers)
        return ["–", *(check_status(task.checks[number], result) for result in results)]
    texts = [text or "–" for text in (finding.expected, finding.baseline, finding.candidate)]
    monies = {without_indexes(path) for path, field in field_paths(task.fields) if field.is_money}
    if without_indexes(finding.path) not in monies:
        return texts
    return [_AMOUNT.sub(lambda found: accounting(Decimal(found[0]), 2), text) for text in texts]


def _findings(
    task: Task, preparers: Sequence[RunSummary], heading: str, findings: Sequence[CellFinding]
) -> list[Html]:
    rows: list[list[Content]] = [
        [
            [caption(finding.name or finding.path), " ", tag("small", finding.document)],
            *_figures(task, preparers, finding),
        ]
        for finding in findings[:_FINDINGS_SHOWN]
    ]
    found = [table(heading, [heading, "Expected", "In use", "Proposed"], rows)] if rows else []
    if len(findings) > _FINDINGS_SHOWN:
        found.append(note(f"And {len(findings) - _FINDINGS_SHOWN:,} more; compare lists them all."))
    return found
