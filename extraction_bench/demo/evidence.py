"""Evidence on the bundled statements: being right and being traceable are scored apart."""

from __future__ import annotations

from pathlib import Path

from extraction_bench.demo import DemoResult
from extraction_bench.gates.comparability import GatedRun, compare_sides
from extraction_bench.gates.output import headline, terminal_text
from extraction_bench.gates.run_finder import RunFinder
from extraction_bench.reporting.report import plan_report
from extraction_bench.runs.context import Context
from extraction_bench.runs.options import Options
from extraction_bench.suites import statements
from extraction_bench.text import score, table
from extraction_bench.workspace.jobs import named_jobs, offline_names, price_list
from extraction_bench.workspace.running import run_jobs
from extraction_bench.workspace.tasks import TaskChoice, open_task

_METRICS = ("recall", "precision", "citation_rate", "grounding_rate", "grounded_recall")
_ROWS = 4


def run_demo(context: Context, folder: Path) -> DemoResult:
    choice, options = TaskChoice(statements.NAME, out=folder, built_in=True), Options()
    opened, prices = open_task(choice, context), price_list(options)
    names = offline_names(opened)
    jobs = [job for name in names for job in named_jobs(opened, name, options, prices)]
    folders = [str(outcome.run.folder) for outcome in run_jobs(opened, jobs, options)]
    sides = RunFinder(choice, context).find(*folders)
    report = plan_report(opened).write()
    rules = [side for side in sides if not side.run.control]
    _, second, third = rules
    forwards, backwards = compare_sides(second, third), compare_sides(third, second)
    traced = [side.run.score("grounded_recall") or 0.0 for side in rules]
    controls = [side.run.score("grounded_recall") for side in sides if side.run.control]
    rows = [[side.run.model, *(score(side.run.score(m)) for m in _METRICS)] for side in sides]
    blocks = [
        f"{len(rules)} rule extractors and {len(controls)} controls read "
        f"{len(opened.task.documents)} generated financial statements.",
        table(["extractor", *_METRICS], rows),
        "Grounded recall counts a figure only if it is right and its quote shows it. The controls\n"
        "see the labels: one cites nothing, the other invents values, and both must score zero.",
        _faithful_but_wrong(second),
        f"{headline(forwards)}\n  - {len(forwards.fixed)} values and checks fixed, "
        f"{len(forwards.regressed)} regressed.",
        f"The same change backwards:\n{terminal_text(backwards, _ROWS)}",
        f"The working paper, with each figure beside its line: {folder / 'results.html'}",
    ]
    gates = {"forwards": forwards.to_json(), "backwards": backwards.to_json()}
    improving = traced == sorted(set(traced))
    return DemoResult(
        "\n\n".join(filter(None, blocks)),
        {**report.to_json(), "gates": gates},
        controls == [0, 0] and improving and forwards.accepted and not backwards.accepted,
    )


def _faithful_but_wrong(side: GatedRun) -> str:
    """One value whose quote bears it out, and which is wrong all the same."""
    task = side.board.task
    examples = (
        f"A faithful citation can be wrong. In {document.id}, {side.run.model} gives "
        f"{field.show(cell.answer)} for {name},\nas line {cell.citations[0].line} prints it; the "
        f"label is {field.show(task.labels[document.id][name])}."
        for document, tally in zip(task.documents, side.run.tallies)
        for name, field in task.fields.items()
        if (cell := tally.cells[name]).counts.grounded > cell.counts.traced
    )
    return next(examples, "")
