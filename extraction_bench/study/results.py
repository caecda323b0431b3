"""Everything that the study's report shows, computed once from the local runs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from math import fsum
from typing import Any

from extraction_bench.extractors.model.replies import CLASSES
from extraction_bench.providers.exchange import MECHANISMS, REASONING_LEVELS
from extraction_bench.providers.settings import DEFAULT_MAX_OUTPUT_TOKENS
from extraction_bench.runs.identity import Identity
from extraction_bench.runs.options import POLICIES
from extraction_bench.runs.store import StoredRun
from extraction_bench.scoring.scoreboard import is_earlier
from extraction_bench.scoring.tally import Scorer
from extraction_bench.study import figures
from extraction_bench.study.advice import ChosenCell, choose, option
from extraction_bench.study.cells import StudyCell, read_cells
from extraction_bench.study.design import BURST, REPEAT, RefusedCombination
from extraction_bench.study.figures import (
    AnswerScorer,
    FirstAnswers,
    LoadFigures,
    RepeatAgreement,
    confirmed_usd,
)
from extraction_bench.study.trials import PolicyFigures, Trial, ok_answers, recovery, trials
from extraction_bench.tasks.task import Task


@dataclass(frozen=True)
class CellResults:
    label: str
    run: str
    mechanism: str | None
    reasoning: str | None
    default: bool
    complete: bool  # its first answers and its trials
    refusal: str | None
    first: FirstAnswers
    scores: Mapping[str, float | None]  # of all documents: "plain", then under each policy
    policies: Sequence[PolicyFigures]
    repeat: LoadFigures | None
    burst: LoadFigures | None
    agreement: RepeatAgreement | None


@dataclass(frozen=True)
class ModelResults:
    label: str
    model: str
    simulated: bool
    flags: Sequence[str]  # empty if no cell can be recommended
    choice: ChosenCell | None
    cells: Sequence[CellResults]
    never_sent: Sequence[Mapping[str, Any]]  # combinations known to be refused


@dataclass(frozen=True)
class StudyResults:
    task: str
    split: str
    documents: int
    split_size: int
    metric: str | None  # None without labels
    new_answers: int
    cost_usd: float | None
    unconfirmed_usd: float
    reused_answers: int  # from runs outside the study, each counted once
    reused_usd: float | None
    models: Sequence[ModelResults]
    policies: Sequence[PolicyFigures]
    classes: Mapping[str, Sequence[PolicyFigures]]  # by the class of the first answer

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def study_results(
    task: Task, suite_scorer: Scorer, runs: Sequence[StoredRun]
) -> StudyResults | None:
    """Over the documents that the study has asked about. None if there are none."""
    current = [run for run in runs if run.identity.study and not is_earlier(task, run, ())]
    begun = read_cells(task, current)
    asked = {name for cell in begun.values() for name in cell.first.records}
    if not asked:
        return None
    if len(asked) < len(task.documents):
        task = task.part([d for d in task.documents if d.id in asked])
        begun = read_cells(task, current)
    cells = sorted(begun.values(), key=_sort_key)
    scorer = AnswerScorer(task, suite_scorer)
    tried = {c.identity: {p: list(trials(c, p, scorer)) for p in POLICIES} for c in cells}
    by_model: dict[Identity, list[StudyCell]] = defaultdict(list)
    for cell in cells:
        by_model[replace(cell.identity, request=None, mechanism=None, reasoning=None)].append(cell)
    rest = [answer for cell in cells for answer in ok_answers(cell, scorer)]

    def pooled_recoveries(kinds: Sequence[str]) -> list[PolicyFigures]:
        found = {
            policy: [t for each in tried.values() for t in each[policy] if t.kind in kinds]
            for policy in POLICIES
        }
        return [recovery(policy, some, rest, scorer) for policy, some in found.items() if some]

    return StudyResults(
        task.name,
        task.split,
        len(task.documents),
        task.split_documents,
        scorer.metric if task.labels else None,
        *_bill(cells),
        [_model(_label(one, [*by_model]), own, tried, scorer) for one, own in by_model.items()],
        pooled_recoveries(CLASSES),
        {kind: found for kind in CLASSES if (found := pooled_recoveries([kind]))},
    )


def _sort_key(cell: StudyCell) -> tuple[str, int, int, str]:
    identity = cell.identity
    return (
        identity.model,
        (None, *REASONING_LEVELS).index(identity.reasoning),
        (None, *MECHANISMS).index(identity.mechanism),
        identity.digest,
    )


def _bill(cells: Sequence[StudyCell]) -> tuple[int, float | None, float, int, float | None]:
    records = (r for cell in cells for study_run in cell.runs for r in study_run.records.values())
    attempts = [attempt for record in records for attempt in record.attempts]
    paid = {attempt.call: attempt for attempt in attempts if not attempt.reused_from}
    reused = {attempt.call: attempt for attempt in attempts if attempt.call not in paid}
    return (
        sum(attempt.answered for attempt in paid.values()),
        confirmed_usd(paid.values()),
        round(fsum(attempt.unconfirmed_usd for attempt in paid.values()), 12),
        len(reused),
        confirmed_usd(reused.values()),
    )


def _label(model: Identity, models: Sequence[Identity]) -> str:
    """The model's name, and whatever differs from others of that name."""
    same_name = [other for other in models if other.model == model.model]
    marks = [
        f"{part.replace('_', ' ')} {'none' if value is None else value}"
        for part in ("host", "max_output_tokens", "input", "tag", "prompt", "temperature")
        if len({getattr(other, part) for other in same_name}) > 1
        for value in [getattr(model, part)]
    ]
    return model.model + (f" ({', '.join(marks)})" if marks else "")


def _model(
    label: str,
    cells: Sequence[StudyCell],
    tried: Mapping[Identity, Mapping[str, Sequence[Trial]]],
    scorer: AnswerScorer,
) -> ModelResults:
    shown = [_cell(cell, tried[cell.identity], scorer) for cell in cells]
    options = [
        option(found.label, cell, tried[cell.identity], found.first.usd_per_1000, scorer)
        for cell, found in zip(cells, shown)
        if found.complete and cell.first.answers
    ]
    usable = [each for each in options if each.complete]
    choice = choose(options, scorer) if usable else None
    details = [cell.first.run.details for cell in cells]
    refused = {RefusedCombination(**each): each for found in details for each in found["refused"]}
    identity = cells[0].identity
    return ModelResults(
        label,
        identity.model,
        bool(details[0].get("simulated")),
        _flags(identity, choice, scorer.task) if choice else [],
        choice,
        shown,
        list(refused.values()),
    )


def _flags(identity: Identity, choice: ChosenCell, task: Task) -> list[str]:
    limit = identity.max_output_tokens
    values = {
        "--model": identity.model,
        "--mechanism": choice.mechanism,
        "--reasoning": choice.reasoning,
        "--recovery": choice.recovery,
        "--max-output-tokens": None if limit == DEFAULT_MAX_OUTPUT_TOKENS else str(limit),
        "--input": identity.input,
        "--prompts": identity.prompt if task.prompts else None,
        "--temperature": None if identity.temperature is None else f"{identity.temperature:g}",
    }
    return [word for flag, value in values.items() if value for word in (flag, value)]


def _cell(
    cell: StudyCell, tried: Mapping[str, Sequence[Trial]], scorer: AnswerScorer
) -> CellResults:
    identity, answers = cell.identity, cell.first.answers
    plain = {
        d.id: scorer.ratio(d.id, answers[d.id].judgement.plain if d.id in answers else None)
        for d in scorer.task.documents
    }
    ratios = {"plain": plain}
    ratios.update({p: {**plain, **{t.document_id: t.ratio for t in tried[p]}} for p in POLICIES})
    rest = ok_answers(cell, scorer)
    repeat, burst = (cell.repeats.get(part) for part in (REPEAT, BURST))
    untried = any(cell.trial_documents(p) - {t.document_id for t in tried[p]} for p in POLICIES)
    return CellResults(
        f"{identity.mechanism}, reasoning {identity.reasoning or 'not set'}",
        cell.first.run.name,
        identity.mechanism,
        identity.reasoning,
        bool(cell.first.run.details.get("default")),
        cell.complete and not untried,
        cell.refusal,
        figures.first_answers(cell.first),
        {name: scorer.score(each.values() if answers else ()) for name, each in ratios.items()},
        [recovery(policy, some, rest, scorer) for policy, some in tried.items() if some],
        figures.load(repeat) if repeat and repeat.records else None,
        figures.load(burst) if burst and burst.records else None,
        figures.agreement(cell, scorer),
    )
