"""A gate at work on the bundled invoices: a harmful change is refused, and its repair accepted."""

from __future__ import annotations

import json
from pathlib import Path

from extraction_bench.demo import DemoResult
from extraction_bench.errors import InputError
from extraction_bench.files import FORMAT, write_file
from extraction_bench.gates import gating
from extraction_bench.gates.output import terminal_text
from extraction_bench.gates.run_finder import RunFinder
from extraction_bench.runs.context import Context
from extraction_bench.runs.options import Options
from extraction_bench.suites import invoices
from extraction_bench.suites.invoices.rules import GATE_STORY
from extraction_bench.workspace.jobs import rules_job
from extraction_bench.workspace.running import run_jobs
from extraction_bench.workspace.tasks import TaskChoice, open_task

_POLICY = {
    "format": FORMAT,
    "critical": ["invoice_id", "currency", "total", "due_date"],
    "max_critical_errors": 0,
    "min": {"f1": 0.98, "exact_documents": 0.95},
    "min_field_f1": 0.90,
    "max_drop": {"f1": 0.005, "exact_documents": 0.025},
}
_CAPTIONS = (
    "1. The baseline takes each supplier from the letterhead, where one is misspelt.",
    "2. A tidying step strips the zeros from invoice ids. Every answer still fits the schema.",
    "3. The repair leaves ids as printed, and takes the supplier from the payment details.",
)
_ROWS = 6


def run_demo(context: Context, folder: Path) -> DemoResult:
    policy = folder / "policy.json"
    _write_policy(policy)
    choice = TaskChoice(invoices.NAME, out=folder, built_in=True)
    opened = open_task(choice, context)
    jobs = [rules_job(opened, name, rules) for name, rules in GATE_STORY.items()]
    runs = [str(outcome.run.folder) for outcome in run_jobs(opened, jobs, Options())]
    finder = RunFinder(choice, context)
    files = [folder / "demo-snapshots" / f"{name}.json" for name in GATE_STORY]
    for run, file in zip(runs, files):
        gating.snapshot(finder, run, file)
    baseline, *candidates = map(str, files)
    verdicts = [
        gating.check(finder, baseline, policy),
        *(gating.compare(finder, baseline, candidate, policy) for candidate in candidates),
    ]
    first, harmful, repaired = verdicts
    caught = any(cell.critical for rule in harmful.refusals for cell in rule.cells)
    blocks = [
        f"Three rule extractors read {first.documents} generated invoices, under {policy}.",
        *(f"{said}\n{terminal_text(verdict, _ROWS)}" for said, verdict in zip(_CAPTIONS, verdicts)),
        f"Try it: compare {baseline} {candidates[0]} --policy {policy}",
    ]
    steps = [{"name": name, **verdict.to_json()} for name, verdict in zip(GATE_STORY, verdicts)]
    return DemoResult(
        "\n\n".join(blocks),
        {"policy": str(policy), "steps": steps},
        first.accepted and caught and repaired.accepted,
    )


def _write_policy(path: Path) -> None:
    content = json.dumps(_POLICY, indent=2).encode() + b"\n"
    if path.is_file() and path.read_bytes() != content:
        raise InputError(f"{path} is not the demo's own policy. Move it, or give another --out.")
    write_file(path, content)
