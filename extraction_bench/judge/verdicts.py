"""Gives a task's fields the judge's stored verdicts. Reading them costs nothing."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial

from extraction_bench.fields.field import Claims, Field
from extraction_bench.fields.judged import judged_fields, with_verdicts
from extraction_bench.fields.types.text import JudgeVerdict, WordingField
from extraction_bench.judge.pairs import REPLY, judge_task, pairs_of, question_id
from extraction_bench.runs.store import StoredRun, Workspace
from extraction_bench.scoring.scoreboard import Scoreboard, ScoredRun
from extraction_bench.tasks.task import Task
from extraction_bench.text import plural

Fields = Mapping[str, Field]

VERDICT_COLUMNS = ("document", "field", "label", "answer", "verdict", "reason")
_OVERRULED = JudgeVerdict(False, "A person kept the label.")


def with_stored_verdicts(task: Task, workspace: Workspace, only: str | None = None) -> Task:
    """The task's own judge comes first, then the latest. With `only`, just that model's."""
    pairs, known = judge_task(task), dict[str, JudgeVerdict]()
    folder = workspace.folder / "runs"

    @lru_cache(maxsize=1)
    def judges(folders: frozenset[str]) -> list[StoredRun]:
        runs = [run for run in workspace.runs() if run.identity.belongs_to(pairs)]
        runs.sort(key=lambda run: (run.identity.model == task.judge, run.used), reverse=True)
        return [run for run in runs if only in (None, run.identity.model)]

    def lookup(field: WordingField, label: str, answer: str) -> JudgeVerdict | None:
        id = question_id(field, label, answer)
        if id not in known:
            # A judge may have started since the task was opened.
            runs = judges(frozenset(os.listdir(folder) if folder.is_dir() else ()))
            if found := next(_stored(runs, id), None):
                known[id] = found
        return known.get(id)

    return replace(task, fields=with_verdicts(task.fields, lambda _, f: partial(lookup, f)))


def _stored(runs: Sequence[StoredRun], id: str) -> Iterator[JudgeVerdict]:
    for run in runs:
        record = run.read_record(run.record_path(id))
        if record and isinstance(same := record.answer.get("same"), bool):
            reason = REPLY["reason"].show(record.reading(REPLY).cells.get("reason", ()))
            yield JudgeVerdict(same, reason, run.identity.model)


def saved_verdicts(task: Task, run: ScoredRun) -> dict[str, bool]:
    """What a snapshot needs to be scored again, by question."""
    pairs = (pair for _, pair in pairs_of(task, run))
    return dict(sorted((question_id(*p[1:]), p.verdict.same) for p in pairs if p.verdict))


def with_saved_verdicts(fields: Fields, saved: Mapping[str, bool]) -> dict[str, Field]:
    def lookup(field: WordingField, label: str, answer: str) -> JudgeVerdict | None:
        same = saved.get(question_id(field, label, answer))
        return None if same is None else JudgeVerdict(same is True)

    return with_verdicts(fields, lambda _, field: partial(lookup, field))


def with_both_verdicts(fields: Fields, earlier: Fields) -> Fields:
    """One verdict for each pair, so that a change of judge cannot pass for a regression."""
    before = judged_fields(earlier)
    return with_verdicts(
        fields, lambda path, f: lambda *pair: f.verdicts(*pair) or before[path].verdicts(*pair)
    )


def overruled(task: Task, kept: Iterable[tuple[Field, Claims, str]]) -> Task:
    """Keeping a label in review overrides the judge. `kept` has the answer, or "" for any."""
    refused: set[tuple[object, str, str | None]] = set()
    for field, label, answer in kept:
        if judged_fields({"": field}):
            given = field.read(answer)
            for _, leaf, claim in field.leaves(label):
                if isinstance(leaf, WordingField):
                    own = [one.value for _, its, one in field.leaves(given) if its is leaf]
                    refused.update(
                        (leaf.subject, claim.value, it) for it in (own if given else [None])
                    )

    def lookup(field: WordingField, label: str, answer: str) -> JudgeVerdict | None:
        if refused.isdisjoint((field.subject, label, it) for it in (answer, None)):
            return field.verdicts(label, answer)
        return _OVERRULED

    fields = with_verdicts(task.fields, lambda _, field: partial(lookup, field))
    return replace(task, fields=fields) if refused else task


def verdict_rows(task: Task, run: ScoredRun) -> Iterator[list[str]]:
    """Under VERDICT_COLUMNS, in plain text."""
    for id, pair in pairs_of(task, run):
        found = pair.verdict
        said = "unjudged" if found is None else "same" if found.same else "different"
        yield [id, pair.path, pair.label, pair.answer, said, found.reason if found else ""]


def judge_notes(board: Scoreboard) -> Iterator[str]:
    """The report's notes on missing verdicts and on who judged."""
    pairs = (pair for run in board.runs for _, pair in pairs_of(board.task, run))
    verdicts = list({question_id(*pair[1:]): pair.verdict for pair in pairs}.values())
    if waiting := verdicts.count(None):
        yield (
            f"The judge has no verdict on {plural(waiting, 'pair')} of label and answer, which "
            "count as different. `judge` asks for them."
        )
    judges = {verdict.judge for verdict in verdicts if verdict and verdict.judge}
    if judges:
        yield f"Prose was judged by {' and '.join(sorted(judges))}. Read some of its reasons."
    for model in sorted(judges & {run.model for run in board.runs}):
        yield f"{model} is both the judge and a contestant, and may favour its own wording."
