"""results.json. Its keys are a public contract: add to them, and rename none."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from extraction_bench.files import FORMAT
from extraction_bench.judge.pairs import unjudged
from extraction_bench.reporting.breakdowns import FieldResult
from extraction_bench.reporting.prompt_grid import grid_json
from extraction_bench.reporting.results import SMALL_GAP, Difference, Results
from extraction_bench.reporting.run_summary import RunSummary
from extraction_bench.stats import intervals

Json = dict[str, Any]

_FIELD_METRICS = ("precision", "recall", "f1")
_PROVENANCE = ("credit", "command", "executable_sha256", "platform", "provider", "data", "version")
# The last digits of an interval depend on the platform's mathematics library.
_PLACES = 10


def results_json(results: Results) -> Json:
    task = results.task
    document = {
        "format": FORMAT,
        "task": task.name,
        "split": task.split,
        "documents": len(task.documents),
        "metric": results.metric,
        "labelled": results.labelled,
        "clusters": len(set(task.document_clusters)) or None,
        "selection": None if task.whole else str(task.selection),
        "split_documents": task.split_documents,
        "notes": results.notes,
        "recommendation": _recommendation(results),
        "review_plan": results.review_plan and results.review_plan.to_json(),
        "unjudged": len(unjudged(results.task, results.board.runs)),
        "matching_hints": [hint.to_json() for hint in results.hints.each],
        "runs": [_run(results, run) for run in results.runs],
        "repeats": [_repeats(results, row) for row in results.rows if len(row.repeats) > 1],
        "differences": list(map(_difference, results.differences)),
        "prompt_grid": grid_json(results),
        **_review(results),
        "corrected": results.corrected and _corrected(results.corrected),
        "terms": results.terms._asdict(),
        "provenance": {
            "scorer": results.board.scorer.name,
            "prompt": task.prompt,
            "variant": task.variant,
            "data": task.pins,
            "credit": task.credit,
            "labels_drafted_by": task.drafted_by,
            "ci": results.bootstrap.method,
            "interval": intervals.METHOD,
        },
    }
    return {key: _plain(value) for key, value in document.items()}


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return round(value, _PLACES) + 0.0
    if isinstance(value, Mapping):
        return {key: _plain(member) for key, member in value.items()}
    return list(map(_plain, value)) if isinstance(value, (list, tuple)) else value


def _recommendation(results: Results) -> Json:
    advice = results.advice
    outcome, row = advice.outcome, advice.row
    found = {
        "run": row and row.name,
        "model": row and row.run.model,
        "prompt": row and row.run.identity.prompt,
        "reason": advice.reason,
        "lines": advice.lines,
    }
    choice = results.recommendation.choice
    if row is None or choice is None:
        return {**found, "outcome": outcome}
    names = {each.label: each.name for each in results.ranked}
    even, total = choice.break_even, choice.total
    return {
        **found,
        "outcome": outcome,
        "score": row.score,
        "usd_per_1000": row.operations.usd_per_1000,
        "p95_s": row.p95_s,
        "failure_rate": row.failure_rate,
        "best": names[choice.best.run.name],
        "could_be_worse_by": choice.shortfall,
        "documents_to_settle": choice.behind and choice.behind.documents_to_settle,
        "provisional": choice.provisional,
        "within_margin": choice.within_margin,
        "documents_to_settle_margin": choice.documents_for_margin,
        "min_score_shown": choice.min_score_shown,
        "monthly_usd": choice.monthly_usd,
        "margin": results.terms.margin_in_use,
        "exact_documents": choice.standing.exact.value,
        "break_even_usd": even and even.usd,
        "break_even_runs": even and {"dearer": names[even.dearer], "cheaper": names[even.cheaper]},
        "total_usd_per_1000": total and total.usd,
        "total_interval": total and total.interval,
        "worse_on_critical": [
            {"run": names[loss.run], "field": loss.field, "than": names[loss.other]}
            for loss in results.recommendation.critical_losses
        ],
        "set_aside": {
            names[each.run.name]: each.obstacles
            for each in results.recommendation.standings
            if each.obstacles
        },
    }


def _run(results: Results, result: RunSummary) -> Json:
    run, corrected = result.run, results.corrected
    successor = results.successor(result) if run.earlier else None
    revision = results.revisions.get(results.row_of(run.name))
    return {
        "name": run.name,
        "model": run.model,
        "prompt": run.identity.prompt,
        "done": run.done,
        "complete": run.complete,
        "dropped": result.dropped,
        "earlier": run.earlier,
        "successor": successor and successor.name,
        "successor_difference": revision and revision._asdict(),
        "control": run.control,
        "baseline": run.baseline,
        "imported": result.imported,
        "simulated": result.simulated,
        **_scores(results, result),
        "corrected": corrected and _scores(corrected, corrected.run_named(run.name)),
        "checks": {text: counts._asdict() for text, counts in result.checks.items()},
        "classes": {path: found.to_json() for path, found in result.confusions.items()},
        "repeated_quotes": result.repeated_quotes,
        **_operations(result),
        "identity": run.identity.to_json(),
        "provenance": {key: run.details[key] for key in _PROVENANCE if run.details.get(key)},
    }


def _scores(results: Results, result: RunSummary) -> Json:
    always = (*_FIELD_METRICS, "grounded_recall") if results.board.scorer.by_cells else ()
    evidence = results.task.evidence
    return {
        "score": result.score,
        "ci": results.ci(result),
        "interval": result.interval,
        "metrics": {**dict.fromkeys(always), **result.metrics},
        "fields": {name: _field(field, evidence) for name, field in result.fields.items()},
        "slices": [part._asdict() for part in result.slices],
    }


def _field(field: FieldResult, evidence: bool) -> Json:
    found = {
        **_values(field),
        "correct_blanks": field.correct_blanks,
        "blanks": field.blanks,
    }
    if evidence:
        found["grounded_recall"] = field.score("grounded_recall")
    if field.leaves:
        found["leaves"] = {path: _values(leaf) for path, leaf in field.leaves.items()}
    return found


def _values(field: FieldResult) -> Json:
    return {
        **{metric: field.score(metric) for metric in _FIELD_METRICS},
        "expected": field.counts.expected,
        "right": field.counts.right,
        "wrong": field.wrong,
        "missed": field.missed,
        "invented": field.invented,
    }


def _operations(result: RunSummary) -> Json:
    operations, statuses = result.operations, result.run.statuses
    return {
        "cost_usd": operations.cost_usd,
        "cache_saving_usd": operations.cache_saving_usd,
        "unconfirmed_usd": operations.unconfirmed_usd,
        "usd_per_1000": operations.usd_per_1000,
        "full_usd_per_1000": operations.full_usd_per_1000,
        "p50_s": result.p50_s,
        "p95_s": result.p95_s,
        "tokens": operations.usage._asdict(),
        "requests": operations.requests,
        "http_retries": operations.http_retries,
        "batched": operations.batched,
        "served_by": sorted(operations.served_by),
        "first_answers": dict(sorted(operations.first_answers.items())),
        "unusable_at_first": operations.unusable_at_first,
        "partial_at_first": operations.partial_at_first,
        "asked_again": operations.asked_again,
        **{status: statuses[status] for status in ("unusable", "partial", "failed")},
        "failure_rate": result.failure_rate,
        "unanswered_ids": result.unanswered,
        "unfinished_ids": result.unfinished,
    }


def _repeats(results: Results, row: RunSummary) -> Json:
    return {
        "name": row.name,
        "model": row.run.model,
        "runs": [run.name for run in row.repeats],
        "score": row.score,
        "ci": results.ci(row),
        "interval": row.interval,
        "deviation": None if row.score is None else row.estimate.repeats[0].deviation,
    }


def _difference(found: Difference) -> Json:
    return {
        "top": found.top.name,
        "other": found.other.name,
        "difference": found.comparison.difference,
        "ci": found.ci,
        "interval": found.comparison.interval,
        "verdict": found.comparison.verdict,
        "p_value": found.comparison.p_value,
        "documents_to_settle": found.comparison.documents_to_settle,
        "documents_to_detect": {f"{SMALL_GAP}": found.documents_for_small_gap},
    }


def _corrected(corrected: Results) -> Json:
    return {
        "recommendation": _recommendation(corrected),
        "differences": list(map(_difference, corrected.differences)),
    }


def _review(results: Results) -> Json:
    review = results.review
    return {
        "shared_errors": [error.to_json() for error in review.shared_errors],
        "model_errors": [model.to_json() for model in review.models] if results.labelled else [],
        "ceiling": review.ceiling,
        "agreement": review.agreement and review.agreement.to_json(),
    }
