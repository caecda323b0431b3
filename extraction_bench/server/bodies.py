"""The JSON bodies that describe a task, an answer and a run.

None of it holds a time or a path, so an offline extractor gives the same JSON every time.
"""

from __future__ import annotations

from collections.abc import Mapping
from decimal import Decimal
from functools import partial
from typing import Any

from extraction_bench.extractors.answers import Reading, cite_cells
from extraction_bench.fields.checks import CheckResult, amounts
from extraction_bench.fields.evidence import Citation
from extraction_bench.fields.field import Field
from extraction_bench.fields.spellings.numerals import plain
from extraction_bench.reporting.results import Results
from extraction_bench.reporting.results_json import results_json
from extraction_bench.tasks.contents import with_own_line_ends
from extraction_bench.tasks.document import Document
from extraction_bench.tasks.task import Task

Json = dict[str, Any]

_TASK_KEYS = ("task", "split", "documents", "metric", "notes")
_RUN_KEYS = ("score", "ci", "interval", "metrics", "fields", "slices", "checks", "unusable")
_COSTS = ("cost_usd", "unconfirmed_usd")


def fields_json(fields: Mapping[str, Field]) -> list[Json]:
    return [
        {
            "name": name,
            "type": field.type,
            "description": field.description,
            "many": field.many,
            "critical": field.critical,
            "fields": fields_json(field.fields),
        }
        for name, field in fields.items()
    ]


def answer_json(task: Task, document: Document, reading: Reading) -> Json:
    fields, cells = task.fields, reading.cells
    citations = cite_cells(fields, cells, with_own_line_ends(document))
    lookup = partial(amounts, fields, cells)
    return {
        "document_id": document.id,
        "status": reading.status,
        "answer": {
            name: field.canonical(cells[name]) if name in cells else None
            for name, field in fields.items()
        },
        "values": [
            {"field": name, "value": leaf.canonical_value(claim.value), **_evidence(citation)}
            for name, field in fields.items()
            if name in citations
            for (_, leaf, claim), citation in zip(field.leaves(cells[name]), citations[name])
        ],
        "dropped": dict(reading.dropped),
        "checks": [_check(check.evaluate(lookup)) for check in task.checks],
    }


def _evidence(citation: Citation) -> Json:
    return {
        "path": citation.path,
        "status": citation.status.value,
        "span": None if citation.start is None else [citation.start, citation.end],
        "line": citation.line,
        "page": citation.page,
        "quote": citation.text,
        "occurrences": citation.occurrences,
    }


def _check(result: CheckResult) -> Json:
    parts = result._asdict().items()
    return {key: plain(part) if isinstance(part, Decimal) else part for key, part in parts}


def score_json(results: Results) -> Json:
    """The figures of results.json for a board of one run."""
    whole = results_json(results)
    (run,) = whole["runs"]
    return {
        **{key: whole[key] for key in _TASK_KEYS},
        "run": run["name"],
        **{key: run[key] for key in (*_RUN_KEYS, *_COSTS, "control", "complete")},
    }
