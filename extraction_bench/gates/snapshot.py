"""The snapshot file: a run's answers, labels and matching rules, without the documents.

It holds no time, path, cost or latency, so the same answers always give the same bytes. Each cell
has a line of its own, so that a diff shows which cells changed. To detect edits, reading
scores and writes the run again, and the result must equal the file, but for what a corrected
matching rule explains.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from extraction_bench import exact_json
from extraction_bench.errors import InputError, NoTextError
from extraction_bench.fields.checks import parse_check
from extraction_bench.fields.evidence import Citation, Grounding, Source, map_leaves, too_wide
from extraction_bench.fields.field import Claim, Claims, Field, UnreadableError
from extraction_bench.fields.types import field_from_spec
from extraction_bench.files import FORMAT, require_known_format
from extraction_bench.formats.json_files import read_json
from extraction_bench.gates.comparability import (
    OLD_SNAPSHOT,
    GatedRun,
    content_hash,
    normalised,
    recount,
)
from extraction_bench.gates.rescoring import as_saved
from extraction_bench.gates.scopes import scored_fields
from extraction_bench.gates.verdict import NoVerdictError
from extraction_bench.judge.verdicts import saved_verdicts, with_saved_verdicts
from extraction_bench.runs.identity import Identity
from extraction_bench.scoring.fields import FieldScorer
from extraction_bench.scoring.operations import Operations
from extraction_bench.scoring.scoreboard import DocumentState, Scoreboard, ScoredRun, Unread
from extraction_bench.scoring.tally import Cell, Scorer, Tally
from extraction_bench.tasks.document import Document
from extraction_bench.tasks.task import Cells, Task

KIND = "snapshot"
# How many levels of each part are spread over lines.
_SPREAD = {"fields": 1, "verdicts": 1, "unreadable": 1, "scores": 1, "hashes": 1, "documents": 3}
# Digits in a quote would change how a scaled value is read.
_DIGITS_AS_LETTERS = str.maketrans("0123456789", "ghijklmnop")


def snapshot_document(side: GatedRun) -> dict[str, Any]:
    task, scorer, run = side.board.task, side.board.scorer, side.run
    parts: dict[str, Any] = {
        "task": {
            "name": task.name,
            "split": task.split,
            "split_documents": task.split_documents,
            "evidence": task.evidence,
            "allowed_drop": side.allowed_drop,
        },
        "run": {
            "name": run.name,
            **{k: getattr(run.identity, k) for k in ("kind", "model", "prompt")},
        },
        "scorer": {"name": scorer.name, "headline": scorer.headline, "metrics": scorer.metrics},
        "fields": {name: field.spec() for name, field in task.fields.items()},
        "checks": [check.spec() for check in task.checks],
    }
    if verdicts := saved_verdicts(task, run):
        parts["verdicts"] = verdicts
    if scorer.by_cells and all(state.unread is not None for state in run.states):
        parts["unreadable"] = {
            id: sorted(one[:3] for one in unread)
            for id, unread in sorted((d.id, s.unread) for d, s in zip(task.documents, run.states))
            if unread
        }
    documents = {d.id: _entry(side, d, tally) for d, tally in zip(task.documents, run.tallies)}
    documents = dict(sorted(documents.items()))
    scores = {metric: run.score(metric) for metric in scorer.metrics}
    return {
        "format": FORMAT,
        "kind": KIND,
        **parts,
        "scores": {metric: score and round(score, 9) for metric, score in scores.items()},
        "hashes": {
            name: content_hash(part) for name, part in {**parts, "documents": documents}.items()
        },
        "documents": documents,
    }


def snapshot_text(document: Mapping[str, Any]) -> str:
    members = [_member(key, part, _SPREAD.get(key, 0), 1) for key, part in document.items()]
    return "{\n" + ",\n".join(members) + "\n}\n"


def _member(key: str, value: Any, spread: int, depth: int) -> str:
    indent = "  " * depth
    text = ""
    if spread and isinstance(value, Mapping) and value:
        members = [_member(name, item, spread - 1, depth + 1) for name, item in value.items()]
        text = "{\n" + ",\n".join(members) + f"\n{indent}}}"
    return f"{indent}{exact_json.dumps(key)}: {text or exact_json.dumps(value)}"


def _entry(side: GatedRun, document: Document, tally: Tally) -> dict[str, Any]:
    entry: dict[str, Any] = {
        "sha256": document.content.digest,
        "labels_sha256": side.label_hash(document.id),
    }
    if document.groups:
        entry["groups"] = dict(document.groups)
    if cluster := side.board.task.clusters.get(document.id):
        entry["cluster"] = cluster
    if document.requested is not None:
        entry["requested"] = sorted(document.requested)
    fields = scored_fields(side.board)
    if not fields:
        return {**entry, "ratios": tally.ratios}
    label = side.board.task.labels[document.id]
    entry["cells"] = {
        name: _cell(field, label.get(name, ()), tally.cells[name]) for name, field in fields.items()
    }
    if tally.checks:
        entry["checks_hold"] = [result.holds for result in tally.checks]
    return entry


def _cell(field: Field, label: Claims, cell: Cell) -> dict[str, Any]:
    statuses = (citation.status for citation in cell.citations)
    answer = map_leaves(field, cell.answer, lambda c: _without_wide_quote(c, next(statuses, None)))
    stored = {
        "label": field.restate(label),
        "answer": field.restate(answer),
        "right": cell.counts.exact,
    }
    if cell.citations:
        stored["citations"] = list(map(_span, sorted(cell.citations, key=lambda c: c.path)))
    return stored


def _span(citation: Citation) -> dict[str, Any]:
    if citation.status is Grounding.TOO_WIDE:
        citation = citation._replace(text=None)
    parts = {**citation._asdict(), "status": citation.status.value}
    return {key: part for key, part in parts.items() if part is not None}


def _without_wide_quote(claim: Claim, status: Grounding | None) -> Claim:
    """A quote that is too wide may be the whole document, so a hash stands in for it."""
    fits_its_field = status in (Grounding.GROUNDED, Grounding.VALUE_NOT_IN_QUOTE)
    if not claim.quote or fits_its_field or not too_wide(claim.quote):
        return claim
    letters = exact_json.digest(claim.quote)[:16].translate(_DIGITS_AS_LETTERS)
    return claim._replace(quote=f"too wide: {letters}")


_DAMAGE = (
    InputError,
    UnreadableError,
    LookupError,
    TypeError,
    ValueError,
    AttributeError,
    ArithmeticError,
)
_DISAGREEMENTS_SHOWN = 8
_REMEDY = "Restore the file, or save it again with `snapshot`."


class _HashOnly(NamedTuple):
    """A document's content, as far as a snapshot knows it."""

    digest: str
    media_type: str = "application/octet-stream"
    path: Path | None = None

    def text(self) -> str:
        raise NoTextError("a snapshot holds no documents")

    def characters(self) -> int:
        return len(self.text())

    def data(self) -> bytes:
        return self.text().encode()


@dataclass(frozen=True)
class _StoredRatios:
    """Stands in for a suite's own scorer, which needs files that a snapshot does not hold."""

    name: str
    headline: str
    metrics: Sequence[str]
    entries: Mapping[str, Any]

    by_cells = False

    def tally(self, task: Task, document: Document, answer: Cells) -> Tally:
        stored = self.entries[document.id]["ratios"]
        ratios = {metric: (float(top), float(bottom)) for metric, (top, bottom) in stored.items()}
        if not all(0 <= top <= bottom < 1e12 for top, bottom in ratios.values()):
            raise ValueError(f"a ratio of {document.id} is not between 0 and 1")
        return Tally(ratios, {})


def is_snapshot(stored: Any) -> bool:
    return isinstance(stored, Mapping) and stored.get("kind") == KIND


def read_snapshot(path: Path) -> GatedRun:
    return run_from_snapshot(read_json(path), str(path))


def run_from_snapshot(stored: Any, where: str) -> GatedRun:
    if not is_snapshot(stored):
        raise InputError(f"{where}: is not a snapshot. `snapshot RUN FILE` saves one.")
    require_known_format(stored, where)
    try:
        side = _gated_run(stored)
        today = snapshot_document(side)
        again = normalised(as_saved(today, stored, side) if scored_fields(side.board) else today)
        found = list(islice(_disagreements(normalised(stored), again, ""), _DISAGREEMENTS_SHOWN))
    except _DAMAGE as error:
        fault = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        hint = f"\n{OLD_SNAPSHOT}" if "span of" in fault and "unreadable" not in stored else ""
        message = f"{where}: this snapshot is damaged: {fault}. {_REMEDY}{hint}"
        raise NoVerdictError(message) from error
    if found:
        raise NoVerdictError(
            f"{where}: this snapshot was edited, and disagrees with itself:\n"
            + "".join(f"  - {line}\n" for line in found)
            + _REMEDY
        )
    moves = [
        f"{metric} {stored['scores'][metric]:.4f} is {score:.4f}"
        for metric, score in today["scores"].items()
        if normalised(score) != again["scores"][metric]
    ]
    notice = (
        f"{where} was saved under earlier matching rules. Under today's, its {', '.join(moves)}, "
        "and the gate uses today's. `snapshot` saves it afresh."
    )
    return side._replace(notices=[notice]) if moves else side


def _disagreements(stored: Any, again: Any, path: str) -> Iterator[str]:
    if isinstance(stored, dict) and isinstance(again, dict):
        # The hashes of whole parts say least about what was changed.
        for key in sorted({**again, **stored}, key=lambda key: key == "hashes"):
            inner = f"{path}.{key}" if path else key
            if key in stored and key in again:
                yield from _disagreements(stored[key], again[key], inner)
            else:
                yield f"{inner} {'does not belong here' if key in stored else 'is missing'}"
    elif stored != again and (path.startswith("hashes.") or path.endswith(".labels_sha256")):
        yield f"{path} is not the hash of what is stored"
    elif stored != again:
        was, now = (exact_json.dumps(value)[:80] for value in (stored, again))
        yield f"{path} is stored as {was}, but works out as {now}"


def _gated_run(stored: Mapping[str, Any]) -> GatedRun:
    entries, scored_by, about_run = stored["documents"], stored["scorer"], stored["run"]
    has_cells = all("cells" in entry for entry in entries.values())
    task = _task(stored, has_cells)
    scorer: Scorer = FieldScorer(task.evidence)
    if has_cells:
        if scored_by["name"] != scorer.name:
            raise NoVerdictError(f"its scorer is {scored_by['name']}, and today's is {scorer.name}")
        tallies, hashes = [_tally(task, id, entries[id]["cells"]) for id in entries], None
    else:
        scorer = _StoredRatios(
            scored_by["name"], scored_by["headline"], scored_by["metrics"], entries
        )
        tallies = [scorer.tally(task, document, {}) for document in task.documents]
        hashes = {id: entry["labels_sha256"] for id, entry in entries.items()}
    identity = Identity.of(task, about_run["kind"], about_run["model"])
    states = [DocumentState("ok", {}, unread=_unread(stored, id)) for id in entries]
    run = ScoredRun(about_run["name"], identity, {}, "", tallies, states, Operations())
    drop = stored["task"]["allowed_drop"]
    return GatedRun(
        Scoreboard(task, scorer, [run]), run, None if drop is None else float(drop), hashes
    )


def _unread(stored: Mapping[str, Any], id: str) -> list[Unread] | None:
    if "unreadable" not in stored:  # as release 0.1.0 saved it
        return None
    return [Unread(*map(str, one)) for one in stored["unreadable"].get(id, ())]


def _task(stored: Mapping[str, Any], has_cells: bool) -> Task:
    about, entries = stored["task"], stored["documents"]
    fields = {name: field_from_spec(name, spec) for name, spec in stored["fields"].items()}
    fields = with_saved_verdicts(fields, stored.get("verdicts", {}))
    documents = [
        Document(
            id,
            _HashOnly(entry["sha256"]),
            requested=frozenset(entry["requested"]) if "requested" in entry else None,
            groups=entry.get("groups", {}),
        )
        for id, entry in entries.items()
    ]
    labels = {id: _read(fields, entries[id]["cells"], "label") for id in entries if has_cells}
    return Task(
        about["name"],
        fields,
        documents,
        labels,
        split=about["split"],
        prompt=stored["run"]["prompt"],
        evidence=about["evidence"],
        checks=[parse_check(spec) for spec in stored["checks"]],
        clusters={id: entry["cluster"] for id, entry in entries.items() if "cluster" in entry},
        split_size=int(about["split_documents"]),
    )


def _read(fields: Mapping[str, Field], cells: Mapping[str, Any], part: str) -> Cells:
    return {name: field.read_answer(cells[name][part]) for name, field in fields.items()}


def _tally(task: Task, id: str, cells: Mapping[str, Any]) -> Tally:
    answer = _read(task.fields, cells, "answer")
    citations = {
        name: [
            Citation(**{**span, "status": Grounding(span["status"])})
            for span in cells[name].get("citations", ())
        ]
        for name in task.fields
    }
    tally = recount(task, id, answer, citations)
    for name, cell in tally.cells.items():
        for (path, leaf, claim), cited in zip(
            task.fields[name].leaves(cell.answer), cell.citations
        ):
            if not _status_agrees(leaf, claim, cited):
                raise ValueError(
                    f"the span of {path} in {id} does not support {cited.status.value}"
                )
    return tally


def _status_agrees(field: Field, claim: Claim, citation: Citation) -> bool:
    status, start, end, text = citation.status, citation.start, citation.end, citation.text
    if not field.evidence:
        return status is Grounding.NOT_REQUIRED
    if not claim.quote and claim.line is None:
        return status is Grounding.UNCITED
    if start is None or end is None:
        return status is Grounding.NOT_IN_DOCUMENT
    if text is None:
        return status is Grounding.TOO_WIDE
    if len(text) != end - start or (claim.quote and not Source(text).occurrences(claim.quote)):
        return False
    # A span that shows the value may still have cut it out of a longer one.
    return status is Grounding.VALUE_NOT_IN_QUOTE or (
        status is Grounding.GROUNDED and field.could_state(claim, text)
    )
