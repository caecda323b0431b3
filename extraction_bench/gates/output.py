"""A gate's verdict for people: on a terminal, and in Markdown for a job's summary."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from extraction_bench import markdown, text
from extraction_bench.gates.verdict import Spot, Verdict

_TERMINAL_ROWS = 20
_SUMMARY_ROWS = 100  # GitHub drops a summary of more than a megabyte
_CELL_CHARACTERS = 60


class _Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    left: Sequence[int]
    left_out: int = 0

    @property
    def rest(self) -> str:
        return f"And {self.left_out:,} more; --json lists all." if self.left_out else ""


def headline(verdict: Verdict) -> str:
    against = f" against {verdict.baseline}" if verdict.baseline else ""
    return (
        f"{'Accepted' if verdict.accepted else 'Refused'}: {verdict.candidate}{against}, on "
        f"{extent(verdict.documents, verdict.split_documents)} of {verdict.task} ({verdict.split})."
    )


def extent(documents: int, split_documents: int) -> str:
    """Wherever a result is shown, a selection must not pass for the whole split."""
    if documents < split_documents:
        return f"a selection of only {documents:,} of the {split_documents:,} documents"
    return f"{documents:,} document{'s' * (documents != 1)}"


def terminal_text(verdict: Verdict, rows: int = _TERMINAL_ROWS) -> str:
    blocks = [
        "\n".join(
            [headline(verdict), *(f"  - {line}" for line in _reasons(verdict, _TERMINAL_ROWS))]
        )
    ]
    for table in _tables(verdict, rows):
        lines = (table.title, text.table(table.header, table.rows, table.left), table.rest)
        blocks.append("\n".join(filter(None, lines)))
    return "\n\n".join([*blocks, *notes(verdict)])


def summary_markdown(verdict: Verdict) -> str:
    blocks = [
        f"## {markdown.escape(headline(verdict))}",
        markdown.bullets(map(markdown.escape, _reasons(verdict, _SUMMARY_ROWS))),
    ]
    for table in _tables(verdict, _SUMMARY_ROWS):
        rows = [list(map(markdown.escape, row)) for row in table.rows]
        title = f"### {table.title}"
        blocks += [title, markdown.table(table.header, rows, table.left), table.rest]
    return markdown.document([*blocks, *map(markdown.escape, notes(verdict))])


def error_markdown(message: str) -> str:
    lines = [markdown.escape(line.strip().removeprefix("- ")) for line in message.splitlines()]
    return markdown.document(["## No verdict", *lines])


def notes(verdict: Verdict) -> list[str]:
    full = verdict.full
    if full is None:
        return list(verdict.notes)
    return [
        f"Not gated: {full.metric} over the candidate's {full.documents:,} documents of "
        f"{full.split} is {_figure(full.score)}.",
        *verdict.notes,
    ]


def spot_table(spots: Sequence[Spot]) -> tuple[list[str], list[list[str]]]:
    """A header and its rows."""
    paired = any(spot.baseline is not None for spot in spots)
    header = [
        "document",
        "where",
        "what",
        "label",
        *(["baseline", "candidate"] if paired else ["answer"]),
    ]
    rows = []
    for spot in spots:
        answers = [spot.baseline, spot.candidate] if paired else [spot.candidate]
        what = f"{spot.aspect}, critical" if spot.critical else spot.aspect
        label = _short(spot.expected) if spot.field else ""
        rows.append([spot.document, spot.path, what, label, *map(_short, answers)])
    return header, rows


def _short(value: str | None) -> str:
    if value is None:
        return ""
    half = _CELL_CHARACTERS // 2
    cut = f"{value[:half]} ... {value[-half:]}" if len(value) > _CELL_CHARACTERS + 5 else value
    return cut or "(none)"


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.4f}"


def _reasons(verdict: Verdict, most: int) -> list[str]:
    if verdict.accepted:
        rules = dict.fromkeys(ruling.rule for ruling in verdict.rulings)
        return [f"Every rule is met: {', '.join(rules)}."]
    reasons = [" ".join(ruling.reason.split()) for ruling in verdict.refusals]
    rest = [f"And {len(reasons) - most:,} more; --json lists all."] if len(reasons) > most else []
    return reasons[:most] + rest


def _tables(verdict: Verdict, most: int) -> Iterator[_Table]:
    changed = {spot._replace(baseline=None) for spot in verdict.regressed}
    blamed = dict.fromkeys(spot for ruling in verdict.refusals for spot in ruling.cells)
    standing = [spot for spot in blamed if spot.baseline is None and spot not in changed]
    for title, spots in (
        ("Regressed", verdict.regressed),
        ("Also at fault" if verdict.baseline else "At fault", standing),
        ("Fixed", verdict.fixed),
    ):
        if spots:
            # Whatever is cut off should be what matters least.
            shown = sorted(
                spots, key=lambda s: (s not in blamed, not s.critical, s.aspect == "check")
            )[:most]
            header, rows = spot_table(shown)
            left_out = len(spots) - len(shown)
            yield _Table(f"{title} ({len(spots):,})", header, rows, range(len(header)), left_out)
    yield _metrics(verdict)


def _metrics(verdict: Verdict) -> _Table:
    if verdict.baseline is None:
        rows = [[metric, _figure(scores.candidate)] for metric, scores in verdict.metrics.items()]
        return _Table("Scores", ["metric", "score"], rows, (0,))
    rows = [
        [
            metric,
            _figure(old),
            _figure(new),
            "-" if old is None or new is None else f"{new - old:+.4f}",
        ]
        for metric, (old, new) in verdict.metrics.items()
    ]
    return _Table("Scores", ["metric", "baseline", "candidate", "change"], rows, (0,))
