"""How a job ended, and why, in words for a person."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from extraction_bench.errors import option, some_of
from extraction_bench.runs.jobs import Job
from extraction_bench.runs.runner import Runner
from extraction_bench.runs.store import StoredRun
from extraction_bench.text import plural

_IDS_SHOWN = 5


class Outcome(NamedTuple):
    job: Job
    run: StoredRun
    worked_on: int
    unfinished: int
    why: str | None  # why the run is incomplete or was stopped
    setup: bool  # whether the user must fix the set-up
    capped: bool  # whether the cap refused a call
    losses: str | None  # about documents that ended with no usable answer
    stopped: bool = False  # it was halted, as opposed to having documents that failed

    @property
    def problem(self) -> str | None:
        """What kept the run from its end, for a person."""
        if self.why is None:
            return None
        total = len(self.job.task.documents)
        state = f"is incomplete ({self.unfinished:,} of {total:,} documents left)"
        return f"{self.run.name} {state if self.unfinished else 'was stopped'}: {self.why}"


def outcome_of(runner: Runner, cancelling: bool) -> Outcome:
    plan = runner.plan
    unfinished = len(plan.left) - len(runner.finished)
    # A provider's stop says nothing about a run that had already ended.
    stopped = runner.halt.reason if unfinished or runner.halt.own else None
    explain = _after_cancelling if cancelling else _why_unfinished
    why = stopped or (explain(runner) if unfinished else None)
    setup = stopped is not None and runner.halt.setup
    capped = bool(runner.caller and runner.caller.stops.refused_by_cap)
    return Outcome(
        plan.job,
        runner.run,
        len(plan.left),
        unfinished,
        why,
        setup,
        capped,
        _losses(runner),
        bool(stopped),
    )


def _after_cancelling(runner: Runner) -> str:
    if any(runner.run.ledger.in_batches()):
        return "its batch has not ended yet. The same command collects what it answered, later."
    return f"no batch is open. Run it without {option('cancel_batch')} to ask for the rest."


def _why_unfinished(runner: Runner) -> str:
    reasons = []
    pending = sum(1 for _ in runner.run.ledger.in_batches())
    if pending:
        reasons.append(
            f"A batch holds {plural(pending, 'request')}. The same command collects it later; "
            f"{option('wait')} polls until then."
        )
    if runner.plan.affordable not in (None, len(runner.plan.left)):
        reasons.append(f"the cap has no room for more. Raise {option('max_usd')} to go on.")
    elif runner.caller and runner.caller.stops.refused_by_cap:
        way_out = (
            "The rest goes once batches have ended."
            if pending
            else f"Raise {option('max_usd')} to go on; `estimate` names a cap that would do."
        )
        cap = runner.caller.sender.budget.cap_usd
        reasons.append(f"the cap of ${cap:g} has no room for another call's worst case. {way_out}")
    elif runner.failures:
        [(commonest, _)] = Counter(runner.failures.values()).most_common(1)
        ids = [name for name, error in runner.failures.items() if error == commonest]
        listed = ", ".join(ids[:_IDS_SHOWN]) + (", ..." if len(ids) > _IDS_SHOWN else "")
        again = " The same command tries them again." if runner.plan.job.resumes else ""
        reasons.append(f"{commonest.rstrip('.')} ({listed}).{again}")
    return " Also, ".join(reasons) or "they were not asked."


def _losses(runner: Runner) -> str | None:
    return " ".join(filter(None, (_unusable(runner), _cut_off(runner)))) or None


def _cut_off(runner: Runner) -> str | None:
    if not runner.cut_off:
        return None
    return (
        f"The answer was cut off at the output limit for {plural(len(runner.cut_off), 'document')} "
        f"({some_of(sorted(runner.cut_off), _IDS_SHOWN)}), which loses lists or pays twice. Split "
        f"long documents with {option('chunk_tokens')}, or raise {option('max_output_tokens')}."
    )


def _unusable(runner: Runner) -> str | None:
    if not runner.unusable_reasons:
        return None
    [(commonest, _)] = runner.unusable_reasons.most_common(1)
    unusable = sum(runner.unusable_reasons.values())
    message = (
        f"No usable answer for {plural(unusable, 'document')}, scored as empty. "
        f"The commonest reason: {commonest.rstrip('.')}."
    )
    if runner.caller and not runner.plan.obstacles:
        message += f" A new {option('tag')} would ask again."
    return message
