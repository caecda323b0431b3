"""Heat maps of scores by field and by slice, and of agreement. Every cell prints its figure."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Sequence

from extraction_bench.reporting.breakdowns import FieldResult
from extraction_bench.reporting.columns import words
from extraction_bench.reporting.page.markup import (
    Content,
    Html,
    Section,
    caption,
    note,
    run_name,
    table,
    tag,
)
from extraction_bench.reporting.page.overview import F1_MEANS
from extraction_bench.reporting.results import Results
from extraction_bench.text import score

MOST_SLICES = 60
# A shade for each step of the loss. They are finer near a perfect score, where choices are made.
_LOSSES = (0.005, 0.03, 0.1, 0.2, 0.4)
_SHADES = "The stronger the shade, the lower the score."


def by_field(results: Results) -> Section | None:
    rows = [row for row in results.current if row.fields]
    if not rows:
        return None
    f1 = [(path, [_field_score(row.paths[path], "f1") for row in rows]) for path in rows[0].paths]
    body = [_heat("F1 by field", "Field", map(run_name, rows), f1)]
    if results.task.evidence:
        traced = [
            (name, [_field_score(row.fields[name], "grounded_recall") for row in rows])
            for name in rows[0].fields
        ]
        title = "Grounded recall by field"
        body += [tag("h3", title), _heat(title, "Field", map(run_name, rows), traced)]
    about = (
        f"{F1_MEANS} It is twice the right values, over the values given plus those expected. "
        f"{_SHADES}"
    )
    return Section("fields", "Fields", about, body)


def _field_score(found: FieldResult, metric: str) -> float | None:
    return found.score(metric) if found.counts.expected or found.counts.answered else None


def by_slice(results: Results) -> Section | None:
    rows = [row for row in results.current if row.slices]
    if not rows:
        return None
    groups = {one.group for one in rows[0].slices}
    corner = min(groups) if len(groups) == 1 else None
    lines: list[tuple[Content, list[float | None]]] = []
    for alike in zip(*(row.slices for row in rows)):
        group, value, documents, _ = alike[0]
        name = [value if corner else f"{group}: {value}", " ", tag("small", f"({documents:,})")]
        lines.append((name, [one.score for one in alike]))
    heading = f"{caption(corner or 'slice')} (documents)"
    body = [_heat("Slices", heading, map(run_name, rows), lines[:MOST_SLICES])]
    if len(lines) > MOST_SLICES:
        body.append(note(f"The first {MOST_SLICES} of {len(lines):,}. results.json has them all."))
    about = f"{words(results.metric)} of each group of documents. Small groups are noisy."
    return Section("slices", "Slices", about, body)


def agreement(results: Results) -> Section | None:
    found = None if results.labelled or not results.rows else results.review.agreement
    if found is None:
        return None
    rates = {frozenset(pair): share.rate for pair, share in found.pairs.items()}
    models = sorted({model for pair in found.pairs for model in pair})
    pairs = [(a, [rates.get(frozenset((a, b))) for b in models]) for a in models]
    fields = [(name, [share.rate]) for name, share in found.fields.items()]
    body = [
        _heat("Agreement between models", "Model", models, pairs),
        _heat("Agreement by field", "Field", ["All models agree"], fields),
    ]
    about = "The share of cells given the same answer. Models that agree may all be wrong."
    return Section("agreement", "Agreement", about, tag("div", body, class_="pair"))


def _heat(
    name: str,
    corner: str,
    columns: Iterable[Content],
    rows: Iterable[tuple[Content, Sequence[float | None]]],
) -> Html:
    cells = [[heading, *map(_cell, values)] for heading, values in rows]
    return tag("div", table(name, [corner, *columns], cells), class_="heat")


def _cell(value: float | None) -> Html:
    shade = 0 if value is None else bisect_left(_LOSSES, round(1 - value, 9))
    return tag("span", score(value), class_=f"shade-{shade}")
