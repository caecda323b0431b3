"""The review plan, with the share of values checked plotted against the errors caught."""

from __future__ import annotations

from extraction_bench.reporting.page.markup import Content, Section, note, tag
from extraction_bench.reporting.results import Results
from extraction_bench.text import percent

_LEFT, _TOP, _WIDTH, _HEIGHT = 64, 14, 296, 240


def review_plan(results: Results) -> Section | None:
    plan = results.review_plan
    if plan is None:
        return None
    if not plan.curve:
        return Section("review-plan", "Review plan", plan.reason, None)
    marks: list[Content] = []
    for share in (0, 0.25, 0.5, 0.75, 1):
        x, y = _place(share, share)
        marks += [
            tag("line", x1=_LEFT, x2=_LEFT + _WIDTH, y1=y, y2=y, class_="grid"),
            _text(percent(share, 0), _LEFT - 8, y + 4, "end"),
            _text(percent(share, 0), x, _TOP + _HEIGHT + 18, "middle"),
        ]
    marks += [
        _text("Values checked", _LEFT + _WIDTH / 2, _TOP + _HEIGHT + 38, "middle"),
        tag(
            "g", _text("Errors caught", -_TOP - _HEIGHT / 2, 16, "middle"), transform="rotate(-90)"
        ),
        tag("polyline", points=_points((0, 0), (1, 1)), class_="guide frontier"),
        tag("polyline", points=_points(*plan.curve), class_="guide"),
        *(_dot(point, 3, "run") for point in plan.curve[1:-1]),
    ]
    caption = "Each point is a rule, on the labelled documents. The dashed line checks at random."
    if plan.accepted_share is not None and plan.errors_caught is not None:
        checked, caught = 1 - plan.accepted_share, plan.errors_caught
        marks.append(_dot((checked, caught), 6, "chosen"))
        caption += (
            f" The plan is the large point: it checks {percent(checked, 0)} of values and catches "
            f"{percent(caught, 0)} of errors."
        )
    drawing = tag("svg", marks, viewBox="0 0 380 300", role="img", aria_label=caption)
    name = "Errors caught against values checked"
    chart = tag("div", drawing, class_="chart", role="region", aria_label=name)
    return Section("review-plan", "Review plan", plan.reason, [chart, note(caption)])


def _place(checked: float, caught: float) -> tuple[float, float]:
    return round(_LEFT + _WIDTH * checked, 1), round(_TOP + _HEIGHT * (1 - caught), 1)


def _points(*points: tuple[float, float]) -> str:
    return " ".join("{},{}".format(*_place(*point)) for point in points)


def _dot(point: tuple[float, float], radius: int, kind: str) -> Content:
    x, y = _place(*point)
    return tag("circle", cx=x, cy=y, r=radius, class_=kind)


def _text(text: str, x: float, y: float, anchor: str) -> Content:
    return tag("text", text, x=x, y=y, text_anchor=anchor, class_="soft")
