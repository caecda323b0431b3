"""The gates' text: for a terminal, and in Markdown for a CI job's summary."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from extraction_bench import markdown, text
from extraction_bench.errors import cut_list
from extraction_bench.gates.comparability import GatedRun
from extraction_bench.gates.verdict import CellFinding, Verdict
from extraction_bench.stats.paired import FINDINGS

MORE = "And {:,} more; --json lists all."
_TERMINAL_ROWS = 20
_SUMMARY_ROWS = 100  # GitHub drops a summary of more than a megabyte
_CELL_CHARACTERS = 60


class _Section(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    left: Sequence[int]
    left_out: int = 0

    @property
    def rest(self) -> str:
        return MORE.format(self.left_out) if self.left_out else ""


def headline(verdict: Verdict) -> str:
    against = f" against {verdict.baseline}" if verdict.baseline else ""
    documents = document_count(verdict.documents, verdict.split_documents)
    return (
        f"{'Accepted' if verdict.accepted else 'Refused'}: {verdict.candidate}{against}, on "
        f"{documents} of {verdict.task} ({verdict.split})."
    )


def paired_text(verdict: Verdict) -> str:
    """Whether the candidate is better, which is another question than whether it is accepted."""
    paired = verdict.paired
    if paired is None:
        return ""
    low, high = paired.interval
    return (
        f"The candidate is {FINDINGS[paired.verdict]}: {paired.metric} {paired.difference:+.4f} "
        f"(95% interval {low:+.4f} to {high:+.4f}), with {text.plural(paired.won, 'document')} won "
        f"and {paired.lost:,} lost."
    )


def document_count(documents: int, split_documents: int) -> str:
    """Names a selection as one, so that it is not mistaken for the whole split."""
    if documents < split_documents:
        return f"a selection of only {documents:,} of the {split_documents:,} documents"
    return text.plural(documents, "document")


def snapshot_result(side: GatedRun, file: Path) -> tuple[str, dict[str, Any]]:
    """What `snapshot` prints, and its JSON."""
    task, metric, run = side.board.task, side.board.scorer.headline, side.run
    documents, in_split = len(task.documents), task.split_documents
    message = (
        f"Saved {run.name} in {file}: {metric} {text.score(run.score(metric))} on "
        f"{document_count(documents, in_split)}.\nCommit it. Next: `compare {file} RUN`."
    )
    return message, {
        "file": str(file),
        "run": run.name,
        "task": task.name,
        "split": task.split,
        "documents": documents,
        "split_documents": in_split,
        "metric": metric,
        "score": run.score(metric),
    }


def terminal_text(verdict: Verdict, rows: int = _TERMINAL_ROWS) -> str:
    blocks = [
        "\n".join(
            [headline(verdict), *(f"  - {line}" for line in _reasons(verdict, _TERMINAL_ROWS))]
        )
    ]
    blocks += filter(None, [paired_text(verdict)])
    for table in _tables(verdict, rows):
        lines = (table.title, text.table(table.header, table.rows, table.left), table.rest)
        blocks.append("\n".join(filter(None, lines)))
    return "\n\n".join([*blocks, *notes(verdict)])


def summary_markdown(verdict: Verdict) -> str:
    blocks = [
        f"## {markdown.escape(headline(verdict))}",
        markdown.bullets(map(markdown.escape, _reasons(verdict, _SUMMARY_ROWS))),
        markdown.escape(paired_text(verdict)),
    ]
    for table in _tables(verdict, _SUMMARY_ROWS):
        rows = [list(map(markdown.escape, row)) for row in table.rows]
        title = f"### {table.title}"
        blocks += [title, markdown.table(table.header, rows, table.left), table.rest]
    return markdown.document([*blocks, *map(markdown.prose, notes(verdict))])


def error_markdown(message: str) -> str:
    lines = [markdown.prose(line.strip().removeprefix("- ")) for line in message.splitlines()]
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


def findings_table(findings: Sequence[CellFinding]) -> tuple[list[str], list[list[str]]]:
    """A header and its rows."""
    paired = any(finding.baseline is not None for finding in findings)
    header = [
        "document",
        "where",
        "what",
        "label",
        *(["baseline", "candidate"] if paired else ["answer"]),
    ]
    rows = []
    for finding in findings:
        answers = [finding.baseline, finding.candidate] if paired else [finding.candidate]
        what = f"{finding.aspect}, critical" if finding.critical else finding.aspect
        label = _short(finding.expected) if finding.field else ""
        where = finding.name or finding.path
        rows.append([finding.document, where, what, label, *map(_short, answers)])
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
        rules = dict.fromkeys(result.rule for result in verdict.rules)
        return [f"Every rule is met: {', '.join(rules)}."]
    reasons = [" ".join(result.reason.split()) for result in verdict.refusals]
    return cut_list(reasons, most, MORE)


def _tables(verdict: Verdict, most: int) -> Iterator[_Section]:
    changed = {finding._replace(baseline=None) for finding in verdict.regressed}
    refusing = dict.fromkeys(finding for result in verdict.refusals for finding in result.cells)
    unchanged = [
        finding for finding in refusing if finding.baseline is None and finding not in changed
    ]
    for title, findings in (
        ("Regressed", verdict.regressed),
        ("Also at fault" if verdict.baseline else "At fault", unchanged),
        ("Fixed", verdict.fixed),
    ):
        if findings:
            # The most important first, since the table is cut short.
            shown = sorted(
                findings, key=lambda s: (s not in refusing, not s.critical, s.aspect == "check")
            )[:most]
            header, rows = findings_table(shown)
            left_out = len(findings) - len(shown)
            yield _Section(
                f"{title} ({len(findings):,})", header, rows, range(len(header)), left_out
            )
    yield _metrics(verdict)


def _metrics(verdict: Verdict) -> _Section:
    if verdict.baseline is None:
        rows = [[metric, _figure(scores.candidate)] for metric, scores in verdict.metrics.items()]
        return _Section("Scores", ["metric", "score"], rows, (0,))
    rows = [
        [
            metric,
            _figure(old),
            _figure(new),
            "-" if old is None or new is None else f"{new - old:+.4f}",
        ]
        for metric, (old, new) in verdict.metrics.items()
    ]
    return _Section("Scores", ["metric", "baseline", "candidate", "change"], rows, (0,))
