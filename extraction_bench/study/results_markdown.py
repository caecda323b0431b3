"""Writes the study's report, `reliability-results.md`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from extraction_bench.extractors.model.replies import CLASSES
from extraction_bench.markdown import bullets, code, document, escape, table
from extraction_bench.runs.options import POLICIES
from extraction_bench.study import output
from extraction_bench.study.design import BURST, FIRST_ANSWERS, REPEAT
from extraction_bench.study.figures import DEADLINES_S, Percentiles
from extraction_bench.study.results import CellResults, StudyResults
from extraction_bench.study.trials import PolicyFigures
from extraction_bench.text import percent, score, seconds, usd


class _CellRow(NamedTuple):
    names: list[str]  # the model's and the cell's
    cell: CellResults


def study_markdown(found: StudyResults) -> str:
    lines = [
        _CellRow(
            [escape(output.model_name(model)), c.label + (" (default)" if c.default else "")], c
        )
        for model in found.models
        for c in model.cells
        if not c.refusal
    ]
    simulated = any(model.simulated for model in found.models)
    return document(
        [
            "# Reliability study",
            escape(output.scope(found)),
            "A simulated model's figures say nothing about any real model." if simulated else "",
            *_flags(found),
            *_first_answers(lines),
            *_refusals(found),
            *_recovery(found, lines),
            *_scores(found, lines),
            *_tokens(lines),
            *_load(lines),
            *_agreement(found, lines),
            *_slow(lines),
        ]
    )


def _section(
    title: str, about: str, header: Sequence[str], rows: Sequence[Sequence[str]]
) -> list[str]:
    return [title, about, table(["model", "cell", *header], rows, left=(0, 1))] if rows else []


def _percentiles(found: Percentiles, show: Callable[[float], str] = seconds) -> str:
    values = (found.p50, found.p95, found.max)
    return " / ".join(show(value) for value in values if value is not None) or "-"


def _flags(found: StudyResults) -> Iterator[str]:
    yield "## Flags to use"
    for model in found.models:
        yield f"### {escape(output.model_name(model))}"
        yield code(output.flags(model))
        yield bullets(map(escape, output.reasons(model, found)))
    yield "Keep any `--base-url`, `--price` and `--prices` that the study was given."


def _first_answers(lines: Sequence[_CellRow]) -> list[str]:
    kinds = [k for k in CLASSES if k == "ok" or any(k in c.first.classes for _, c in lines)]
    counts = [
        {**c.first.classes, "not sent": c.first.not_sent, "not asked": c.first.not_asked}
        for _, c in lines
    ]
    kinds += [kind for kind in ("not sent", "not asked") if any(each[kind] for each in counts)]
    return _section(
        "## First answers",
        "As a plain `json.loads` and the checks see them. A class that did not occur is left out.",
        [*map(code, kinds), "reused", "per 1,000"],
        [
            [
                *names,
                *(f"{each.get(kind, 0):,}" for kind in kinds),
                f"{cell.first.reused:,}",
                usd(cell.first.usd_per_1000),
            ]
            for (names, cell), each in zip(lines, counts)
        ],
    )


def _refusals(found: StudyResults) -> list[str]:
    items = []
    for model in found.models:
        name = escape(output.model_name(model))
        items += [
            f"{name}, {cell.label}: refused by the API. {code(cell.refusal)}"
            for cell in model.cells
            if cell.refusal
        ]
        items += [f"Never sent: {escape(refused['reason'])}" for refused in model.never_sent]
    return ["## Refused cells", bullets(items)] if items else []


def _recovery(found: StudyResults, lines: Sequence[_CellRow]) -> Iterator[str]:
    yield "## Recovery"
    if not found.policies:
        yield "No first answer needed recovery."
        return
    metric = escape(output.metric_name(found))
    yield (
        "Every policy met the same failures. `local` and `stack` are judged after repair, and the "
        "others without it, so a fence that comes back fenced is no recovery. `feedback` needs an "
        "answer to return, and `bigger` a cut-off. A partial answer has some usable fields. A "
        "request that two policies share is shown under both and was paid for once. The rest are "
        "the first answers that were `ok`."
    )
    header = ["policy", "tried", "complete", "partial", metric, "extra requests", "cost", "time"]
    header += [f"{metric} of the complete", "of the rest", "the complete are"]
    yield table(header, map(_recovery_row, found.policies), left=(0, 10))
    yield "### By first answer"
    rows = [[code(k), *_recovery_row(r)] for k, some in found.classes.items() for r in some]
    yield table(["first answer", *header], rows, left=(0, 1, 11))
    failing = [line for line in lines if line.cell.policies]
    yield from _section(
        "### By cell",
        "Complete answers of those tried, with partial ones in brackets.",
        POLICIES,
        [[*names, *_counts(cell.policies)] for names, cell in failing],
    )


def _recovery_row(found: PolicyFigures) -> list[str]:
    return [
        code(found.policy),
        *(f"{count:,}" for count in (found.tried, found.complete, found.partial)),
        score(found.score),
        f"{found.extra_requests:,}",
        usd(found.extra_usd),
        seconds(found.extra_seconds),
        score(found.recovered_score),
        score(found.rest_score),
        found.recovered_are or "-",
    ]


def _counts(recoveries: Sequence[PolicyFigures]) -> list[str]:
    shown = {
        r.policy: f"{r.complete:,} of {r.tried:,}" + (f" ({r.partial:,})" if r.partial else "")
        for r in recoveries
    }
    return [shown.get(policy, "-") for policy in POLICIES]


def _scores(found: StudyResults, lines: Sequence[_CellRow]) -> list[str]:
    names = ("plain", *POLICIES)
    return _section(
        f"## {escape(output.metric_name(found))} of each cell",
        "Over all documents: `plain` with no recovery, then under each policy as judged above.",
        names,
        [[*n, *(score(cell.scores[name]) for name in names)] for n, cell in lines if found.metric],
    )


def _tokens(lines: Sequence[_CellRow]) -> list[str]:
    limits = sorted({limit for _, cell in lines for limit in cell.first.cut_by_limit}, key=int)
    return _section(
        "## Output tokens",
        "Of first answers, reasoning included, and the share that each output limit would cut.",
        ["median / p95 / most", *(f"cut at {int(limit):,}" for limit in limits)],
        [
            [
                *names,
                _percentiles(cell.first.output_tokens, "{:,}".format),
                *(percent(cell.first.cut_by_limit.get(limit)) for limit in limits),
            ]
            for names, cell in lines
        ],
    )


def _load(lines: Sequence[_CellRow]) -> list[str]:
    header = ["run", "answered", "lost", "not asked", "requests", "429s", "with a wait hint"]
    return _section(
        "## Under load",
        "`repeat` is paced, 4 at a time. `burst` offers every document at once with pacing off, "
        "and a 429 uses up an attempt. The cap reserves each call's worst case, so a tight cap "
        "lowers how many are in flight. Times are median / p95 / longest.",
        [*header, "wait hints", "latency", "wall time", "most at once"],
        [
            [
                *names,
                part,
                *(f"{count:,}" for count in (load.answered, load.lost, load.not_asked)),
                *(
                    f"{count:,}"
                    for count in (load.requests, load.rate_limited, load.with_wait_hint)
                ),
                _percentiles(load.wait_hint_s),
                _percentiles(load.latency_s),
                seconds(load.wall_s),
                f"{load.most_at_once:,}",
            ]
            for names, cell in lines
            for part, load in ((REPEAT, cell.repeat), (BURST, cell.burst))
            if load
        ],
    )


def _agreement(found: StudyResults, lines: Sequence[_CellRow]) -> list[str]:
    parts = (FIRST_ANSWERS, REPEAT, BURST) if found.metric else ()
    return _section(
        "## From run to run",
        "The same requests, after local repair, on the documents that every run answered.",
        ["documents", "same values", *(f"{escape(output.metric_name(found))}, {p}" for p in parts)],
        [
            [
                *names,
                f"{runs.documents:,}",
                f"{runs.same:,} ({percent(runs.same / runs.documents)})" if runs.documents else "-",
                *(score(runs.scores.get(part)) for part in parts),
            ]
            for names, cell in lines
            if (runs := cell.agreement)
        ],
    )


def _slow(lines: Sequence[_CellRow]) -> list[str]:
    return _section(
        "## Slow answers",
        "The share of first answers, and of their cost, that each deadline would lose.",
        ["median / p95 / longest", *(f"over {deadline} s" for deadline in DEADLINES_S)],
        [
            [
                *names,
                _percentiles(cell.first.latency_s),
                *(f"{percent(s.answers)} / {percent(s.spend)}" for s in cell.first.slower_than),
            ]
            for names, cell in lines
        ],
    )
