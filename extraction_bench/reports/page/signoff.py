"""A comparison of two preparers as a sign-off. The verdict is `compare`'s, with no policy."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import permutations

from extraction_bench.analysis.gates.comparison import compare_runs
from extraction_bench.analysis.gates.verdict import NoVerdictError, Spot, Verdict
from extraction_bench.analysis.results import Results
from extraction_bench.analysis.run_result import RunResult
from extraction_bench.reports.page.figures import AGREED, EXCEPTION
from extraction_bench.reports.page.markup import Content, Html, data_block, note, table, tag
from extraction_bench.reports.page.parts import Section, caption, needs_script
from extraction_bench.reports.results_columns import title

MOST_PAIRS = 42
MOST_CELLS = 500_000  # compared, over all pairs
_SPOTS_SHOWN = 8
_CHANGES = {"value": "figure", "grounding": "source", "check": "total", "score": "score"}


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
        "right stays right and keeps its source, and every total that added up still does."
    )
    body = needs_script("sign-offs", sheets), data_block("sign-off-data", data)
    return Section("sign-off", "Sign-off", about, body)


def _sheet(results: Results, old: RunResult, new: RunResult) -> Content:
    try:
        verdict = compare_runs(results.board, old.run, new.run)
    except NoVerdictError as error:
        return tag("p", tag("b", "No sign-off", class_="stamp"), str(error))
    word, outcome = ("Approved", AGREED) if verdict.accepted else ("Refused", EXCEPTION)
    may = "may" if verdict.accepted else "may not"
    stamp = tag("b", word, class_=f"stamp outcome-{outcome}")
    return [
        tag("p", stamp, f" {new.label} {may} replace {old.label}."),
        tag("ul", (tag("li", reason) for reason in _reasons(verdict))),
        _spots("Made worse", verdict.regressed) or _spots("Put right", verdict.fixed),
    ]


def _reasons(verdict: Verdict) -> list[str]:
    reasons = [caption(ruling.reason) for ruling in verdict.refusals]
    gains = [
        f"{count:,} {noun}{'s' * (count != 1)}"
        for aspect, noun in _CHANGES.items()
        if (count := sum(spot.aspect == aspect for spot in verdict.fixed))
    ]
    return [
        *(reasons or [f"Nothing got worse in any of the {verdict.documents:,} documents."]),
        f"Put right: {', '.join(gains) or 'nothing'}.",
    ]


def _spots(heading: str, spots: Sequence[Spot]) -> list[Html]:
    rows = [
        [
            [caption(spot.path), " ", tag("small", spot.document)],
            *(text or "–" for text in (spot.expected, spot.baseline, spot.candidate)),
        ]
        for spot in spots[:_SPOTS_SHOWN]
    ]
    found = [table(heading, [heading, "Expected", "In use", "Proposed"], rows)] if rows else []
    if len(spots) > _SPOTS_SHOWN:
        found.append(note(f"And {len(spots) - _SPOTS_SHOWN:,} more; compare lists them all."))
    return found
