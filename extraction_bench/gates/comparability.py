"""Checks that two runs have the same documents, labels, fields and scorer.

Instructions and field descriptions may differ: they are the prompt.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Context, Decimal
from typing import Any, NamedTuple

from extraction_bench import exact_json
from extraction_bench.errors import first_few
from extraction_bench.fields.evidence import Citation
from extraction_bench.fields.field import field_paths
from extraction_bench.fields.judged import judged_fields
from extraction_bench.gates.comparison import compare_runs
from extraction_bench.gates.floors import require_gateable
from extraction_bench.gates.policy import Policy, suite_policy
from extraction_bench.gates.scopes import scored_fields
from extraction_bench.gates.verdict import FullScore, NoVerdictError, Verdict
from extraction_bench.judge.verdicts import with_both_verdicts
from extraction_bench.scoring.fields import FieldScorer
from extraction_bench.scoring.scoreboard import Scoreboard, ScoredRun
from extraction_bench.scoring.tally import Cell, Tally
from extraction_bench.tasks.contents import with_other_line_ends
from extraction_bench.tasks.document import Document
from extraction_bench.tasks.task import Cells, Task

_ALL_DIGITS = Context(prec=1000)
OLD_SNAPSHOT = (
    "Release 0.1.0 saved this snapshot, and it read some dates and amounts another way, or not at "
    "all. If only extraction-bench has changed, save the baseline again with `snapshot`."
)


class GatedRun(NamedTuple):
    """A run with the task and scorer that it was scored by, from a workspace or a snapshot."""

    board: Scoreboard
    run: ScoredRun
    allowed_drop: float | None = None
    # By document id, from a snapshot that holds hashes in place of the labels.
    label_hashes: Mapping[str, str] | None = None
    # The ids of documents that the run answered, and that its split no longer has.
    removed: Sequence[str] = ()
    notices: Sequence[str] = ()

    @property
    def notes(self) -> list[str]:
        if not self.removed:
            return list(self.notices)
        removed = f"Not gated: {first_few(self.removed)}, answered but since removed from the task."
        return [*self.notices, removed]

    def label_hash(self, id: str) -> str:
        if self.label_hashes is not None:
            return self.label_hashes[id]
        task = self.board.task
        if not scored_fields(self.board):
            return content_hash(task.references[id])
        label = task.labels[id]
        return hash_of_labels(
            {name: f.restate(label.get(name, ())) for name, f in task.fields.items()}
        )


def normalised(value: Any) -> Any:
    """JSON with each number in one spelling, as a program that reformats a file may respell it."""
    if isinstance(value, Mapping):
        return {key: normalised(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [normalised(item) for item in value]
    if type(value) in (int, float, Decimal):
        return _ALL_DIGITS.normalize(_ALL_DIGITS.plus(Decimal(str(value))))
    return value


def content_hash(value: Any) -> str:
    return exact_json.digest(normalised(value))


def hash_of_labels(labels: Mapping[str, Any]) -> str:
    """Of one document's labels as JSON, whatever the order of their lists."""
    return content_hash(_unordered(labels))


def _unordered(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _unordered(item) for key, item in value.items()}
    return sorted(map(_unordered, value), key=content_hash) if isinstance(value, list) else value


def compare_sides(baseline: GatedRun, candidate: GatedRun, policy: Policy | None = None) -> Verdict:
    """Judge the candidate on the baseline's documents. NoVerdictError if not comparable."""
    for side in (baseline, candidate):
        require_gateable(side.board, side.run)
    old_snapshot = baseline.board.scorer.by_cells and baseline.run.states[0].unread is None
    if differences := [
        *_rule_differences(baseline, candidate),
        *_document_differences(baseline, candidate),
    ]:
        raise NoVerdictError(
            f"{baseline.run.name} and {candidate.run.name} cannot be compared:\n"
            + "".join(f"  - {part}\n" for part in differences)
            + "Undo the change; or, if it is meant, save a new baseline with `snapshot`."
            + (f"\n{OLD_SNAPSHOT}" if old_snapshot else "")
        )
    old, new = baseline.board.task, candidate.board.task
    clusters = new.clusters or old.clusters
    fields = with_both_verdicts(new.fields, old.fields)
    board = replace(
        baseline.board,
        task=replace(old, fields=fields, checks=new.checks, clusters=clusters),
        runs=(),
    )
    before, after = _reordered(baseline, board.task), _reordered(candidate, board.task)
    after = _dropped_alike(board.task, before, after)
    rules = suite_policy(candidate.allowed_drop, policy or Policy())
    verdict = compare_runs(board, before, after, rules)
    hint = [OLD_SNAPSHOT] if old_snapshot and not verdict.accepted else []
    verdict = replace(verdict, notes=[*verdict.notes, *baseline.notes, *candidate.notices, *hint])
    if len(new.documents) == len(old.documents):
        return verdict
    metric = board.scorer.headline
    full = FullScore(new.split, len(new.documents), metric, candidate.run.score(metric))
    return replace(verdict, full=full)


def recount(
    task: Task, id: str, answer: Cells, citations: Mapping[str, Sequence[Citation]]
) -> Tally:
    """A document's tally, from citations that may be in another order than the task's leaves."""
    ordered = {}
    for name in filter(citations.get, answer):
        by_path = defaultdict(list)
        for citation in reversed(citations[name]):
            by_path[citation.path].append(citation)
        leaves = task.fields[name].leaves(answer[name])
        ordered[name] = [by_path[path].pop() for path, _, _ in leaves]
    return FieldScorer(task.evidence).count(task, id, answer, ordered)


def _reordered(side: GatedRun, task: Task) -> ScoredRun:
    """The run over these documents, with documents, fields and checks in this task's order."""
    own, run = side.board.task, side.run
    positions = {document.id: n for n, document in enumerate(own.documents)}
    ids = [document.id for document in task.documents]
    tallies = [run.tallies[positions[id]] for id in ids]
    if scored_fields(side.board) and (_order(own) != _order(task) or judged_fields(task.fields)):
        tallies = [_recounted(task, id, tally.cells) for id, tally in zip(ids, tallies)]
    return replace(run, tallies=tallies, states=[run.states[positions[id]] for id in ids])


def _dropped_alike(task: Task, baseline: ScoredRun, candidate: ScoredRun) -> ScoredRun:
    """A snapshot of 0.1.0 holds nothing of a cell that had one unreadable value in it.

    Where it is empty, such a cell of the candidate is dropped too, or a run could fail itself.
    So is a wrong cell that was unreadable when the candidate stored it.
    """
    tallies = list(candidate.tallies)
    for at, (old, new) in enumerate(zip(baseline.states, candidate.states)):
        if old.unread is None and (new.unread or new.read_since):
            kept = {
                name: cell
                for name, cell in tallies[at].cells.items()
                if baseline.tallies[at].cells[name].answer
                or not (new.unread_in(name) or (name in new.read_since and not cell.counts.exact))
            }
            tallies[at] = _recounted(task, task.documents[at].id, kept)
    return replace(candidate, tallies=tallies)


def _recounted(task: Task, id: str, cells: Mapping[str, Cell]) -> Tally:
    answer = {name: cell.answer for name, cell in cells.items()}
    return recount(task, id, answer, {name: cell.citations for name, cell in cells.items()})


def _order(task: Task) -> object:
    return [path for path, _ in field_paths(task.fields)], list(task.checks)


def _rule_differences(baseline: GatedRun, candidate: GatedRun) -> Iterator[str]:
    old, new = baseline.board, candidate.board
    if old.scorer.name != new.scorer.name:
        yield f"The scorer differs: {old.scorer.name} became {new.scorer.name}."
    before, after = _matching_rules(old.task), _matching_rules(new.task)
    if before.keys() != after.keys():
        yield f"The fields differ: {_only_on_one_side(before, after)}."
    for path in filter(after.__contains__, before):
        for option in {**before[path], **after[path]}:
            was, now = before[path].get(option), after[path].get(option)
            if _option(option, was) != _option(option, now):
                was, now = ("unset" if x is None else exact_json.dumps(x) for x in (was, now))
                yield f'The fields differ: "{option}" of {path} was {was} and is {now}.'
    checks = [
        {f"{c.text} (within {c.tolerance.normalize():f})": c for c in board.task.checks}
        for board in (old, new)
    ]
    if checks[0].keys() != checks[1].keys():
        yield f"The checks differ: {_only_on_one_side(*checks)}."


def _matching_rules(task: Task) -> dict[str, dict[str, Any]]:
    return {
        path: {
            key: v for key, v in field.spec().items() if key not in ("description", "fields", "of")
        }
        for path, field in field_paths(task.fields)
    }


def _option(name: str, value: Any) -> Any:
    if name == "tolerance":
        return Decimal(value or 0)
    return set(value) if name in ("values", "units", "absent") and value else value


def _only_on_one_side(before: Mapping[str, object], after: Mapping[str, object]) -> str:
    sides = (("baseline", before, after), ("candidate", after, before))
    return "; ".join(
        f"only the {who} has {first_few(own)}"
        for who, mine, theirs in sides
        if (own := [name for name in mine if name not in theirs])
    )


def _same_content(first: Document, second: Document) -> bool:
    # Either may come from a snapshot, which holds a digest and no text.
    return first.content.digest == second.content.digest or any(
        twin.content.digest == other.content.digest
        for one, other in ((first, second), (second, first))
        for twin in with_other_line_ends(one)
    )


def _document_differences(baseline: GatedRun, candidate: GatedRun) -> Iterator[str]:
    old, new = baseline.board.task, candidate.board.task
    before, after = ({d.id: d for d in task.documents} for task in (old, new))
    within_another_split = old.name == new.name and old.split != new.split
    if before.keys() - after.keys() or (after.keys() - before.keys() and not within_another_split):
        selected = "" if new.whole else f" The candidate is a selection of its {new.split} split."
        yield f"The documents differ: {_only_on_one_side(before, after)}.{selected}"
    if unasked := sorted(set(baseline.removed).difference(candidate.removed, after)):
        yield (
            f"The documents differ: only the baseline answered {first_few(unasked)}, which its "
            "task no longer has."
        )
    shared = [id for id in before if id in after]
    for part, differs in (
        ("content", lambda id: not _same_content(before[id], after[id])),
        ("requested fields", lambda id: before[id].requested != after[id].requested),
        ("categories", lambda id: dict(before[id].groups) != dict(after[id].groups)),
    ):
        if changed := list(filter(differs, shared)):
            yield f"The documents differ in their {part}: {first_few(changed)}."
    if old is new or _matching_rules(old).keys() != _matching_rules(new).keys():
        return
    if changed := [id for id in shared if baseline.label_hash(id) != candidate.label_hash(id)]:
        yield f"The labels differ: {first_few(changed)}."
