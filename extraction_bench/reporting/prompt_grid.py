"""Prompts times models: a grid of score and cost, and each model's prompts against its best."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from math import comb
from typing import Any, NamedTuple

from extraction_bench.reporting.columns import NONE, per_1000, span, words
from extraction_bench.reporting.results import Results, TextTable
from extraction_bench.reporting.run_summary import RunSummary
from extraction_bench.runs.identity import MODEL, Identity
from extraction_bench.stats.paired import Comparison, compare
from extraction_bench.text import count, score


class GridRow(NamedTuple):
    """One model with one set of options."""

    name: str
    runs: dict[str, RunSummary]  # by prompt, the best first
    behind: dict[str, Comparison]  # by prompt, the best minus each other one


def grid(results: Results) -> list[GridRow]:
    """Empty unless the complete runs have several prompts."""
    ranked = [row for row in results.ranked if row.run.identity.kind == MODEL]
    if len({row.run.identity.prompt for row in ranked}) < 2:
        return []
    groups: dict[Identity, dict[str, RunSummary]] = {}
    for row in ranked:
        groups.setdefault(_without_prompt(row.run.identity), {})
    for options, runs in groups.items():
        for row in ranked:
            identity = row.run.identity
            # Giving a prompt the temperature that it has anyway makes no new run.
            own = results.task.prompts[identity.prompt].sampling.get("temperature")
            if identity.temperature is None and options.temperature == own:
                identity = replace(identity, temperature=own)
            if _without_prompt(identity) == options:
                runs.setdefault(identity.prompt, row)
    rows = []
    for options, runs in groups.items():
        best, *others = runs.values()
        pairs = comb(len(runs), 2)
        behind = {r.run.identity.prompt: compare(best.estimate, r.estimate, pairs) for r in others}
        rows.append(GridRow(_name(options, list(groups)), runs, behind))
    return rows


def _without_prompt(identity: Identity) -> Identity:
    return replace(identity, prompt="", wording=None, request=None, inputs=None, repeat=1)


def _name(options: Identity, everyone: Sequence[Identity]) -> str:
    """The model, with the options that tell it from its other rows."""
    rivals = [vars(other) for other in everyone if other.model == options.model]
    differing = [
        f"{key.replace('_', ' ')} {value}"
        for key, value in vars(options).items()
        if value is not None and any(rival[key] != value for rival in rivals)
    ]
    return f"{options.model} ({', '.join(differing)})" if differing else options.model


def tables(results: Results) -> list[TextTable]:
    rows = grid(results)
    if not rows:
        return []
    prompts = [name for name in results.task.prompts if any(name in row.runs for row in rows)]
    cells = TextTable(
        f"{words(results.metric)} and cost per 1,000 documents, by model and prompt.",
        ["Model", *prompts],
        [[row.name, *(_cell(row.runs.get(name)) for name in prompts)] for row in rows],
    )
    verdicts = TextTable(
        "Each model's highest-scoring prompt against its others, on the same documents.",
        ["Model", "Prompts", "Ahead by", "95% interval", "Verdict"],
        [
            [
                row.name,
                f"{next(iter(row.runs))} vs {prompt}",
                score(found.difference),
                span(found.interval),
                _verdict(next(iter(row.runs)), found),
            ]
            for row in rows
            for prompt, found in row.behind.items()
        ],
    )
    return [cells, verdicts] if verdicts.lines else [cells]


def _cell(run: RunSummary | None) -> str:
    return NONE if run is None else f"{score(run.score)}, {per_1000(run)}"


def _verdict(best: str, found: Comparison) -> str:
    if found.verdict == "better":
        return f"{best} is better"
    needed = found.documents_to_settle
    return f"not shown (needs {count(needed)} documents)" if needed else "not shown"


def grid_json(results: Results) -> list[dict[str, Any]]:
    return [
        {
            "model": next(iter(row.runs.values())).run.model,
            "best": next(iter(row.runs)),
            "prompts": {
                prompt: {
                    "run": run.name,
                    "score": run.score,
                    "usd_per_1000": run.operations.usd_per_1000,
                    "behind_best": row.behind[prompt]._asdict() if prompt in row.behind else None,
                }
                for prompt, run in row.runs.items()
            },
        }
        for row in grid(results)
    ]
