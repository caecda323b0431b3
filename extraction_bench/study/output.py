"""The study's plan and advice as plain text, for the terminal and the report."""

from __future__ import annotations

import shlex
from pathlib import Path

from extraction_bench.study.advice import SAME_COST, ChosenCell
from extraction_bench.study.design import BURST
from extraction_bench.study.plan import StudyPlan
from extraction_bench.study.results import ModelResults, StudyResults
from extraction_bench.text import score, table, usd
from extraction_bench.workspace.estimating import cap_verdict

_TIE_BREAKS = {
    "default": "it is the default",
    "mechanism": "it has the default mechanism",
    "order": "none had more ok first answers",
}


def model_name(model: ModelResults) -> str:
    return model.label + (" (simulated)" if model.simulated else "")


def metric_name(found: StudyResults) -> str:
    return "F1" if found.metric in ("f1", None) else str(found.metric).replace("_", " ")


def _cost(amount: float | None) -> str:
    return "an unknown cost" if amount is None else usd(amount)


def scope(found: StudyResults) -> str:
    of = f" of the {found.split_size:,}" if found.documents < found.split_size else ""
    unconfirmed = f" and {usd(found.unconfirmed_usd)} unconfirmed" if found.unconfirmed_usd else ""
    text = (
        f"{found.task}, {found.split}: {found.documents:,}{of} documents. "
        f"{found.new_answers:,} new answers, for {_cost(found.cost_usd)}{unconfirmed}."
    )
    if found.reused_answers:
        text += (
            f" {found.reused_answers:,} more, worth {_cost(found.reused_usd)}, are from other runs."
        )
    if found.metric is None:
        text += " The task has no labels, so nothing here says whether an answer is right."
    return text


def flags(model: ModelResults) -> str:
    return shlex.join(model.flags)


def reasons(model: ModelResults, found: StudyResults) -> list[str]:
    lines = _why(model.choice, found) if model.choice else [_why_none(model)]
    if open_cells := [c.label for c in model.cells if not c.complete and not c.refusal]:
        lines.append(f"Unfinished, and not considered: {'; '.join(open_cells)}.")
    if any(load and load.not_asked for cell in model.cells for load in (cell.repeat, cell.burst)):
        lines.append("Its repeat or its burst is unfinished.")
    for cell in model.cells:
        if model.choice and cell.label == model.choice.cell and "truncated" in cell.first.classes:
            lines.append(
                f"The output limit cut off {cell.first.classes['truncated']:,} first answers; a "
                "higher --max-output-tokens may save asking for them twice."
            )
        if cell.burst and cell.burst.rate_limited:
            lines.append(
                f"With pacing off, a burst drew {cell.burst.rate_limited:,} 429s and lost "
                f"{cell.burst.lost:,} documents. Pace your requests, as ordinary runs do."
            )
    return lines


def _why_none(model: ModelResults) -> str:
    if all(cell.refusal for cell in model.cells):
        return "No flags to advise: the API refused every cell."
    return "No flags to advise: no finished cell gave a complete answer."


def _why(choice: ChosenCell, found: StudyResults) -> list[str]:
    metric = metric_name(found)
    right = "" if choice.score is None else f", {metric} {score(choice.score)}"
    lines = [
        f"{choice.complete:,} of {found.documents:,} answers complete ({choice.ok_at_first:,} ok "
        f"at first){right}, for {_cost(choice.usd_per_1000)} per 1,000 documents.",
        _why_policy(choice),
    ]
    rivals = {
        f"Shown to have lower {metric}": choice.less_right,
        "Fewer complete answers": choice.less_complete,
        f"As complete, but over {SAME_COST:.0%} more expensive than the cheapest": choice.dearer,
        "As complete and about as cheap, but shown to need repair more often": choice.less_clean,
    }
    lines += [f"{why}: {'; '.join(cells)}." for why, cells in rivals.items() if cells]
    if choice.tied:
        why = _TIE_BREAKS[str(choice.tie_broken_by)]
        lines.append(f"A tie with: {'; '.join(choice.tied)}. This cell is chosen because {why}.")
    undecided = (choice.less_complete, choice.dearer, choice.less_clean, choice.tied)
    if choice.score is not None and any(undecided):
        others = "the other cells" if choice.less_right else "the cells"
        lines.append(f"These documents are too few or too alike to rank {others} by {metric}.")
    return lines


def _why_policy(choice: ChosenCell) -> str:
    counts = choice.complete_by_policy
    if counts["local"] == choice.complete:
        return (
            "No second request did better than local repair here; stack sends one only when "
            "repair leaves a gap."
        )
    level = [p for p, count in counts.items() if count == choice.complete and p != choice.recovery]
    return (
        f"{choice.recovery} completed {choice.complete - counts['local']:,} more than local repair "
        "alone" + (f", and so did {' and '.join(level)} with repair." if level else ".")
    )


def results_text(found: StudyResults, path: Path) -> str:
    lines = [scope(found)]
    for model in found.models:
        lines += ["", f"{model_name(model)}: {flags(model)}".rstrip()]
        lines += [f"  {reason}" for reason in reasons(model, found)]
    return "\n".join([*lines, "", f"The report is {path}."])


def plan_text(plan: StudyPlan) -> str:
    rows = [
        [
            row.model + (" (simulated)" if row.simulated else ""),
            row.mechanism,
            row.reasoning or "not set",
            row.part + (" (refused by the API)" if row.refusal else ""),
            f"{row.left:,}",
            usd(row.expected_usd),
        ]
        for row in plan.cells
    ]
    sums = {"recovery trials": plan.trials_usd, "total": plan.expected_usd}
    rows += [[name, "", "", "", "", usd(amount)] for name, amount in sums.items()]
    header = ["model", "mechanism", "reasoning", "run", "left", "expected"]
    return "\n".join(
        [
            f"{plan.task}, {plan.split}: {plan.documents:,} documents",
            "",
            table(header, rows, left=(0, 1, 2, 3)),
            "",
            *(f"Never sent: {refused['reason']}" for refused in plan.never_sent),
            _cap_advice(plan),
        ]
    )


def _cap_advice(plan: StudyPlan) -> str:
    lead = f"With {usd(plan.spent_usd)} spent so far, the study" if plan.spent_usd else "The study"
    verdict = cap_verdict(lead, plan.expected_usd, plan.max_usd, plan.fits, plan.sufficient_max_usd)
    bursts = any(row.part == BURST and row.left for row in plan.cells)
    if not (bursts and plan.fits) or plan.max_usd is None or plan.expected_usd is None:
        return verdict
    if plan.full_burst_max_usd <= plan.max_usd:
        return verdict
    return (
        f"{verdict} The cap reserves each call's worst case, so it may hold a burst back;\n"
        f"--max-usd {plan.full_burst_max_usd:.2f} lets all of it out at once, at the same "
        "expected cost."
    )
