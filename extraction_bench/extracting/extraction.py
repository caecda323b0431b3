"""`extract`: new documents through the chosen runs, into a file that says what to check."""

from __future__ import annotations

import hashlib
import heapq
import math
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from extraction_bench.calls.attempt import timestamp
from extraction_bench.errors import InputError, option
from extraction_bench.extracting.choice import ChosenExtractor, choose_extractors
from extraction_bench.extracting.decisions import decided_rows
from extraction_bench.extracting.documents import with_new_documents
from extraction_bench.extracting.output import output_files, require_writable, write_output
from extraction_bench.extracting.store import Row, extraction_for
from extraction_bench.files import FORMAT, write_file
from extraction_bench.reporting.report import plan_report
from extraction_bench.review_plan.flags import Flagger, flags_of
from extraction_bench.review_plan.planning import ReviewPlan, require_precision, share_text
from extraction_bench.review_plan.signs import RunAnswer
from extraction_bench.runs.options import Options
from extraction_bench.runs.outcome import Outcome
from extraction_bench.runs.plan import plan_jobs
from extraction_bench.scoring.fields import FieldScorer
from extraction_bench.scoring.scoreboard import score_document
from extraction_bench.tasks.selection import Selection
from extraction_bench.tasks.task import Task
from extraction_bench.text import percent, plural, usd
from extraction_bench.workspace.extractor_choice import ExtractorChoice
from extraction_bench.workspace.running import require_runnable, run_jobs
from extraction_bench.workspace.tasks import OpenTask

_SPOT_SHARE = 0.1
_MOST_SPOT_CHECKS = 100
_FAIR_SHARE = 0.2
_DRIFT_DEVIATIONS = 3


@dataclass(frozen=True)
class ExtractRequest:
    paths: Sequence[Path]
    to: Path
    first: ExtractorChoice | None = None  # None is the recommended run, or the plan's
    second: str | None = None
    precision: float | None = None
    spot_checks: int | None = None
    corrections: Path | None = None
    selection: Selection = Selection()


@dataclass(frozen=True)
class Extracted:
    """What `extract` wrote."""

    files: tuple[Path, ...]
    documents: int
    unfinished: int  # not answered yet; their rows are there, and flagged
    flagged_documents: int
    spot_checks: int
    runs: tuple[str, ...]
    cost_usd: float | None  # of these runs so far; None if unknown
    promised_precision: float | None  # None if no promise is made
    drifted: bool  # whether far more is flagged than on the labelled documents
    summary: str  # as the terminal shows it

    def to_json(self) -> dict[str, Any]:
        return {"format": FORMAT, **vars(self), "files": list(map(str, self.files))}


class _Flagging:
    """Makes the rows, and keeps what the summary needs of them."""

    def __init__(self, task: Task, flagger: Flagger) -> None:
        self._task, self._flagger = task, flagger
        self.shares: dict[str, float] = {}  # by finished document, of its values that are flagged

    def rows(self, chosen: Sequence[ChosenExtractor], outcomes: Sequence[Outcome]) -> Iterator[Row]:
        task, scorer = self._task, FieldScorer(self._task.evidence)
        for document in task.documents:
            first, *second = answers = [
                RunAnswer(
                    one.label, *score_document(task, scorer, document, it.run.record(document))
                )
                for one, it in zip(chosen, outcomes)
            ]
            reasons = self._flagger.reasons(document, first, *second)
            flags = flags_of(document, reasons)
            if all(answer.state.finished for answer in answers):
                self.shares[document.id] = len(flags) / max(1, len(reasons))
            cells = {name: cell.answer for name, cell in first.tally.cells.items()}
            yield Row.of(document, cells, flags)


def extract(
    opened: OpenTask, request: ExtractRequest, options: Options
) -> tuple[Extracted, list[Outcome]]:
    """`opened` is the labelled task, whole: the request's selection is of the new documents."""
    fields, to = opened.task.fields, request.to
    _check_request(opened, request, options)
    extraction = extraction_for(opened.workspace, opened.task, to)
    require_writable(to, fields, extraction.hashes)
    files = output_files(to, fields)
    new = with_new_documents(opened, request.paths, files, request.selection)
    results = plan_report(opened, corrections=request.corrections).results()
    results = results.corrected or results
    chosen, plan = choose_extractors(
        new, results, request.first, request.second, request.precision, options
    )
    write_file(probe := to.with_name(f".{to.name}.tmp"), b"")  # before anything is paid for
    probe.unlink()
    for one in chosen:
        _require_inputs(new.task, one)
        require_runnable(new, [one.job], options)
    for line in (*([plan.reason] if plan else []), _estimate(new, chosen, options)):
        opened.context.monitor.notice(line)
    outcomes = run_jobs(new, [one.job for one in chosen], options)

    flagger = Flagger(results.task, plan)
    flagging = _Flagging(new.task, flagger)
    extraction.write_rows(fields, flagging.rows(chosen, outcomes))
    extraction.written, extraction.runs = timestamp(), [one.run.name for one in outcomes]
    extraction.precision = plan.precision if plan and plan.rule is not None else None
    extraction.spot_checks = _spot_checks(flagging.shares, request.spot_checks)
    write_output(extraction, fields, decided_rows(opened, extraction))

    total, shares = len(new.task.documents), list(flagging.shares.values())
    flagged = total - shares.count(0)
    drift = _drift(_labelled_shares(results.task, flagger, chosen), shares, plan)
    spends = [outcome.run.ledger.spend() for outcome in outcomes]
    known = all(one.job.model and not spend.unpriced for one, spend in zip(chosen, spends))
    cost = round(sum(spend.cost_usd for spend in spends), 12) if known else None
    lines = [
        f"Wrote {plural(total, 'document')} to {', '.join(map(str, files))}"
        + ("." if cost is None else f". These runs have cost {usd(cost)} so far."),
        f"{flagged:,} {'needs' if flagged == 1 else 'need'} a look: `review` says which values, "
        "and why."
        if flagged
        else "No value is flagged.",
        total > len(shares)
        and f"Not answered yet: {total - len(shares):,} of those. The same command fills them in, "
        "as long as the file is not edited.",
        _promise(plan, len(chosen)),
        extraction.spot_checks
        and f"`spot_check` marks a sample of {len(extraction.spot_checks):,} to check whole. Mark "
        f"such rows under `checked`, and `extract --checked` measures the precision.",
        drift,
    ]
    result = Extracted(
        files=tuple(files),
        documents=total,
        unfinished=total - len(shares),
        flagged_documents=flagged,
        spot_checks=len(extraction.spot_checks),
        runs=tuple(extraction.runs),
        cost_usd=cost,
        promised_precision=extraction.precision,
        drifted=drift is not None,
        summary="\n".join(line for line in lines if line),
    )
    return result, outcomes


def _check_request(opened: OpenTask, request: ExtractRequest, options: Options) -> None:
    require_precision(request.precision)
    if not opened.suite.scorer.by_cells:
        raise InputError(f"{opened.task.name} is scored whole, and has no fields to extract.")
    if options.repeats > 1:
        raise InputError(f"{option('repeats')} does not apply: give {option('second_model')}.")
    if request.spot_checks is not None and request.spot_checks < 0:
        raise InputError(f"{option('spot_checks', request.spot_checks)}: give a number from 0 up.")


def _require_inputs(task: Task, chosen: ChosenExtractor) -> None:
    for name in (chosen.job.identity.inputs or "").splitlines():
        if not any(name in document.inputs for document in task.documents):
            raise InputError(
                f"The prompt of {chosen.label} shows {{{{{name}}}}}, which the new documents lack. "
                f"Name them in a table with the columns id, file and {name}, and extract that."
            )


def _estimate(new: OpenTask, chosen: Sequence[ChosenExtractor], options: Options) -> str:
    plans = plan_jobs(new.workspace, [one.job for one in chosen])
    costs = [plan.expected_usd(options.batch) for plan in plans if plan.job.model]
    said = (
        f"{plural(len(new.task.documents), 'document')} for "
        f"{', checked by '.join(one.label for one in chosen)}"
    )
    if not costs:
        return f"{said}."
    left = max(len(plan.to_ask) for plan in plans if plan.job.model)
    expected = None if None in costs else sum(filter(None, costs))
    cap = "no cap" if options.max_usd is None else f"a cap of {usd(options.max_usd)}"
    if options.max_usd is not None and (spent := sum(plan.spend.cost_usd for plan in plans)):
        cap += f", which also counts the {usd(spent)} that these runs have cost before"
    return f"{said}: {left:,} to ask. Expected cost: {usd(expected)}, with {cap}."


def _spot_checks(shares: dict[str, float], wanted: int | None) -> list[str]:
    """Drawn by a hash of the id, so that a grown folder keeps most of its sample."""
    accepted = [id for id, share in shares.items() if share == 0]
    # Where nearly every row has a flag, the few others say little of the accepted values.
    if len(accepted) < _FAIR_SHARE * sum(1 - share for share in shares.values()):
        accepted = [id for id, share in shares.items() if share < 1]
    if wanted is None:
        wanted = min(math.ceil(_SPOT_SHARE * len(accepted)), _MOST_SPOT_CHECKS)
    return heapq.nsmallest(
        wanted,
        accepted,
        key=lambda id: hashlib.sha256(b"spot " + id.encode("utf-8", "replace")).digest(),
    )


def _promise(plan: ReviewPlan | None, runs: int) -> str:
    if plan is None:
        hint = "" if runs > 1 else f" {option('second_model')} finds far more errors, and"
        return (
            "The flags follow plain signs, and nothing is promised of the other values."
            f"{hint} {option('precision', 0.95)} makes a tested promise."
        )
    if plan.rule is None:
        return f"Every value is flagged. {plan.reason}"
    return (
        f"If these documents are like the labelled ones, then with 95% confidence at least "
        f"{share_text(plan.precision)} of the values without a flag are right."
    )


def _labelled_shares(
    task: Task, flagger: Flagger, chosen: Sequence[ChosenExtractor]
) -> list[float]:
    runs = [one.benchmarked.repeats[0] for one in chosen if one.benchmarked]
    shares = []
    for at, document in enumerate(task.documents if len(runs) == len(chosen) else ()):
        if all(run.states[at].finished for run in runs):
            answers = [RunAnswer(run.model, run.tallies[at], run.states[at]) for run in runs]
            reasons = [reason for _, reason in flagger.reasons(document, *answers)]
            shares.append(sum(map(bool, reasons)) / max(1, len(reasons)))
    return shares


def _drift(old: Sequence[float], new: Sequence[float], plan: ReviewPlan | None) -> str | None:
    """A warning if the flagged share has grown by half, or the rest has shrunk by a quarter."""
    if not old or not new:
        return None
    before, now = statistics.fmean(old), statistics.fmean(new)
    noise = statistics.pstdev([*old, *new]) * math.sqrt(1 / len(old) + 1 / len(new))
    large = now > 1.5 * before or 1 - now < 0.75 * (1 - before)
    if not large or now - before <= _DRIFT_DEVIATIONS * noise:
        return None
    return (
        f"Warning: these documents look different from the labelled ones. {percent(now)} of their "
        f"values are flagged, against {percent(before)}, so "
        f"{'the promise' if plan else 'the measured accuracy'} may not hold. Check a sample."
    )
