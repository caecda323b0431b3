"""results.svg: the headline score against cost, with intervals and the frontier."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import NamedTuple

from extraction_bench.reporting.columns import words
from extraction_bench.reporting.results import Results
from extraction_bench.reporting.run_summary import RunSummary
from extraction_bench.stats.intervals import Interval
from extraction_bench.text import printable, width

OPENING = '<svg xmlns="http://www.w3.org/2000/svg" class="extraction-bench" role="img"'

_BELOW = 52
_LINE, _CHARACTER = 16, 6.9  # a label's height, and a generous width for each character
# The chart has its own background, so it is readable whichever theme the page around it has.
_STYLE = """<style>
text{font:12px system-ui,-apple-system,"Segoe UI",Helvetica,Arial,sans-serif;fill:#1f2328}
.title{font-size:15px;font-weight:600}.soft{fill:#59636e}.paper{fill:#fff}.grid{stroke:#e4e8ec}
.run{fill:#0969da;stroke:#0969da}.chosen{fill:#bc4c00;stroke:#bc4c00}.bar{opacity:.55}
.name{stroke:#fff;stroke-width:4;paint-order:stroke}.name.chosen{font-weight:600}
.guide{fill:none;stroke:#818b98}.frontier{stroke-dasharray:5 4}
@media (prefers-color-scheme:dark){
text{fill:#f0f6fc}.soft{fill:#9198a1}.paper{fill:#0d1117}.grid{stroke:#262c36}
.run{fill:#4493f8;stroke:#4493f8}.chosen{fill:#f0883e;stroke:#f0883e}.name{stroke:#0d1117}}
</style>"""


class ChartLayout(NamedTuple):
    width: int
    left: int  # of the plot
    right: int
    top: int
    slot: int  # beside the log scale, for runs that are free or of unknown cost
    ticks: int  # on the log scale, at most
    longest_label: int


WIDE, NARROW = ChartLayout(800, 56, 780, 60, 110, 9, 44), ChartLayout(360, 40, 342, 76, 52, 4, 28)


class _Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def meets(self, other: _Box) -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.top < other.bottom and other.top < self.bottom


class _Scales:
    def __init__(
        self, costs: Sequence[float | None], spans: Sequence[Interval], layout: ChartLayout
    ) -> None:
        self.layout = layout
        paid = [math.log10(cost) for cost in costs if cost]
        self.cheapest, self.dearest = min(paid) - 0.35, max(paid) + 0.6
        self.start = layout.left + layout.slot * (0 in costs)
        self.end = layout.right - layout.slot * (None in costs)
        self.bottom = layout.top + max(340, 2 * _LINE * len(costs))
        low, high = min(span.low for span in spans), max(span.high for span in spans)
        self.step = next(s for s in (0.005, 0.01, 0.02, 0.05, 0.1, 0.2) if (high - low) / s <= 7)
        self.last = max(1, math.ceil(round(high / self.step, 6)))
        self.first = min(math.floor(round(low / self.step, 6)), self.last - 1)

    def x(self, cost: float | None) -> float:
        if not cost:
            half = self.layout.slot / 2
            return self.end + half if cost is None else self.start - half
        share = (math.log10(cost) - self.cheapest) / (self.dearest - self.cheapest)
        return self.start + share * (self.end - self.start)

    def y(self, score: float) -> float:
        share = (score / self.step - self.first) / (self.last - self.first)
        return self.bottom - share * (self.bottom - self.layout.top)

    def point(self, row: RunSummary) -> tuple[float, float]:
        return self.x(row.operations.usd_per_1000), self.y(row.score or 0.0)

    def cost_ticks(self) -> Iterator[tuple[float | None, str]]:
        decades, most = self.dearest - self.cheapest, self.layout.ticks
        powers = range(
            math.floor(self.cheapest), math.ceil(self.dearest), math.ceil(decades / (most - 1))
        )
        for power in powers:
            for digit in (1, 2, 5) if 3 * decades < most else (1,):
                if self.cheapest <= power + math.log10(digit) <= self.dearest:
                    cost = digit * 10.0**power
                    yield cost, f"${cost:,.{max(2, -power) if power < 0 else 0}f}"
        if self.start > self.layout.left:
            yield 0, "free"
        if self.end < self.layout.right:
            yield None, "unknown"


def chart(results: Results, layout: ChartLayout = WIDE) -> str | None:
    """None unless there are two ranked runs and one has a cost."""
    spans = {row: row.interval for row in results.ranked if row.interval}
    costs = [row.operations.usd_per_1000 for row in spans]
    if len(spans) < 2 or not any(costs):
        return None
    scales = _Scales(costs, list(spans.values()), layout)
    across, height = layout.width, scales.bottom + _BELOW
    heading = f"{words(results.metric)} against cost"
    key = "Bars: 95% intervals for verdicts. Dashes: the frontier."
    if results.advice.row:
        key += " Orange: recommended."
    if any(row.imported for row in spans):
        key += " * Imported answers."
    frontier = " ".join("{:.1f},{:.1f}".format(*scales.point(row)) for row in results.frontier)
    parts = [
        f'{OPENING} width="{across}" height="{height}" viewBox="0 0 {across} {height}">',
        f"<title>{escape(heading)}</title>",
        _STYLE,
        f'<rect class="paper" width="{across}" height="{height}" rx="6"/>',
        _text(layout.left, 24, heading, "title"),
        *(
            _text(layout.left, 42 + _LINE * n, line, "soft")
            for n, line in enumerate(textwrap.wrap(key, (across - layout.left) // 6))
        ),
        *_axes(scales),
        f'<polyline class="guide frontier" points="{frontier}"/>',
        *_runs(results, spans, scales),
        "</svg>\n",
    ]
    return "\n".join(parts)


def _axes(scales: _Scales) -> Iterator[str]:
    _, left, right, top, *_ = scales.layout
    for tick in range(scales.first, scales.last + 1):
        score, y = tick * scales.step, scales.y(tick * scales.step)
        yield _path("grid", f"M{left} {y:.1f}H{right}")
        yield _text(left - 8, y + 4, f"{score:.{2 + (scales.step < 0.01)}f}", "soft", "end")
    for cost, label in scales.cost_ticks():
        if cost:
            yield _path("grid", f"M{scales.x(cost):.1f} {top}V{scales.bottom}")
        yield _text(scales.x(cost), scales.bottom + 18, label, "soft", "middle")
    caption = "Dollars per 1,000 documents (log scale)"
    yield _text((left + right) / 2, scales.bottom + 40, caption, "soft", "middle")


def _runs(results: Results, spans: Mapping[RunSummary, Interval], scales: _Scales) -> list[str]:
    kinds = {row: "chosen" if row is results.advice.row else "run" for row in spans}
    taken, lines, bars, points, names = [], _along(results.frontier, scales), [], [], []
    for row, span in spans.items():
        (x, y), top, bottom = scales.point(row), scales.y(span.high), scales.y(span.low)
        taken.append(_Box(x - 5, y - 5, x + 5, y + 5))
        lines.append(_Box(x - 4, top, x + 4, bottom))
        caps = f"M{x - 3:.1f} {top:.1f}h6M{x - 3:.1f} {bottom:.1f}h6"
        bars.append(_path(f"{kinds[row]} bar", f"M{x:.1f} {top:.1f}V{bottom:.1f}{caps}"))
        points.append(f'<circle class="{kinds[row]}" cx="{x:.1f}" cy="{y:.1f}" r="4"/>')
    # The recommended run picks its place first, and then the others from the left.
    for row in sorted(spans, key=lambda row: (kinds[row], scales.point(row))):
        (x, y), label = scales.point(row), _label(row, scales.layout.longest_label)
        box = _place(x, y, width(label) * _CHARACTER, taken, lines, scales)
        taken.append(box)
        edge, anchor = (box.right, "end") if box.right < x else (box.left, "start")
        middle = (box.top + box.bottom) / 2
        if math.hypot(edge - x, middle - y) > _LINE:
            bars.append(_path("guide", f"M{x:.1f} {y:.1f}L{edge:.1f} {middle:.1f}"))
        kind = "name chosen" if kinds[row] == "chosen" else "name"
        names.append(_text(edge, middle + 4, label, kind, anchor))
    return [*bars, *names, *reversed(points)]


def _along(frontier: Sequence[RunSummary], scales: _Scales) -> list[_Box]:
    """Small boxes that follow the frontier's line."""
    corners = list(map(scales.point, frontier))
    boxes = []
    for (x, y), (next_x, next_y) in zip(corners, corners[1:]):
        steps = math.ceil((next_x - x) / 40)
        for step in range(1, steps):
            left, top = x + (next_x - x) * step / steps, y + (next_y - y) * step / steps
            boxes.append(_Box(left, top, left + 1, top + 1))
    return boxes


def _label(row: RunSummary, longest: int) -> str:
    name = " ".join(printable(row.label).split()).replace("\ufffe", "").replace("\uffff", "")
    if len(name) > longest:
        name = f"{name[: longest // 2]}...{name[3 - longest // 2 :]}"
    if row.simulated and "simulated" not in name:
        name += " (simulated)"
    return f"{name}*" if row.imported else name


def _place(
    x: float, y: float, length: float, taken: Sequence[_Box], lines: Sequence[_Box], scales: _Scales
) -> _Box:
    """A place near a point that is clear of all labels and points, and crosses few lines."""
    layout, bottom = scales.layout, scales.bottom
    steps = int(bottom) // 8
    places = [
        (math.hypot(gap, 8 * step), _Box(left, top, left + length, top + _LINE))
        for gap in (8, 24, 60)
        for side in (x + gap, x - gap - length)
        for left in [min(max(side, 0), layout.width - length)]  # never cut off
        for step in range(-steps, steps)
        for top in [y + 8 * step - _LINE / 2]
        if layout.top - _LINE / 2 <= top <= bottom - _LINE
    ]
    best, least = places[0][1], (True, True, math.inf)
    # The nearest come first, so that most places are ruled out before their lines are counted.
    for distance, box in sorted(places, key=lambda place: place[0]):
        outside = box.left < layout.left or box.right > layout.width - 4
        if (False, outside, distance) < least:
            covers = any(map(box.meets, taken))
            if (covers, outside, distance) < least:
                cost = covers, outside, distance + 25 * sum(map(box.meets, lines))
                best, least = (box, cost) if cost < least else (best, least)
    return best


def _path(kind: str, route: str) -> str:
    return f'<path class="{kind}" d="{route}"/>'


def _text(x: float, y: float, text: str, kind: str, anchor: str = "start") -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"'
    return f'<text class="{kind}" {place}>{escape(text)}</text>'
