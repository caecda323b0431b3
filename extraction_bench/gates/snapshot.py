"""Writes a snapshot: a run's answers, labels and matching rules, without the documents.

It holds no time, path, cost or latency, so the same answers always give the same bytes. Each cell
has a line of its own, so that a diff shows which cells moved.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from extraction_bench import exact_json
from extraction_bench.fields.evidence import Citation, Grounding, map_leaves, too_wide
from extraction_bench.fields.field import Claim, Claims, Field
from extraction_bench.files import FORMAT
from extraction_bench.gates.comparability import Side, content_hash
from extraction_bench.gates.scopes import scored_fields
from extraction_bench.scoring.tally import Cell, Tally
from extraction_bench.tasks.document import Document

KIND = "snapshot"
# How many levels of each part are spread over lines.
_SPREAD = {"fields": 1, "scores": 1, "hashes": 1, "documents": 3}
# Digits in a quote would change how a scaled value is read.
_DIGITS_AS_LETTERS = str.maketrans("0123456789", "ghijklmnop")


def snapshot_document(side: Side) -> dict[str, Any]:
    task, scorer, run = side.board.task, side.board.scorer, side.run
    parts = {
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


def _entry(side: Side, document: Document, tally: Tally) -> dict[str, Any]:
    entry: dict[str, Any] = {
        "sha256": document.content.digest,
        "labels_sha256": side.label_hash(document.id),
    }
    if document.groups:
        entry["groups"] = dict(document.groups)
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
    stored = {
        "label": field.restate(label),
        "answer": field.restate(map_leaves(field, cell.answer, _without_wide_quote)),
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


def _without_wide_quote(claim: Claim) -> Claim:
    """A quote that is too wide may be the whole document, so a hash stands in for it."""
    if not claim.quote or not too_wide(claim.quote):
        return claim
    letters = exact_json.digest(claim.quote)[:16].translate(_DIGITS_AS_LETTERS)
    return claim._replace(quote=f"too wide: {letters}")
