"""From a benchmark to a review plan to a file of new invoices, over real HTTP to the simulator."""

from __future__ import annotations

import json
from pathlib import Path

from extraction_bench.demo import DemoResult
from extraction_bench.demo.benchmark import simulated
from extraction_bench.errors import InputError
from extraction_bench.extracting.extraction import ExtractRequest, extract
from extraction_bench.files import bundled
from extraction_bench.reporting.decision import Terms
from extraction_bench.reporting.report import plan_report
from extraction_bench.runs.context import Context
from extraction_bench.suites import invoices
from extraction_bench.suites.invoices.generator import generated_files
from extraction_bench.suites.invoices.simulated import SIMULATED_MODELS
from extraction_bench.suites.samples import lay_out
from extraction_bench.tasks.task import TASK_FILE
from extraction_bench.workspace.running import lineup, run_jobs
from extraction_bench.workspace.tasks import TaskChoice, open_task

_SPLITS = {"labelled": ("invoice", 200, 3), "inbox": ("new", 50, 4)}
_MODELS = SIMULATED_MODELS[1:3]
_PRECISION = 0.95
_ROWS_SHOWN = 5


def run_demo(context: Context, folder: Path) -> DemoResult:
    files = generated_files(_SPLITS)
    del files["inbox.csv"]
    spec = {**json.loads(bundled(invoices.__name__, "task.json")), "labels": "labelled.csv"}
    spec["fields"] = {n: {**it, "critical": n == "total"} for n, it in spec["fields"].items()}
    files[TASK_FILE] = json.dumps(spec, indent=2)
    for path, text in ((folder / name, text) for name, text in files.items()):
        if path.is_file() and path.read_bytes() != text.encode():
            raise InputError(f"{path} is not the demo's own. Move it, or give another --out.")
    task = lay_out(folder, files)
    request = ExtractRequest([folder / "inbox"], folder / "extracted.csv", precision=_PRECISION)
    with simulated(context, folder, faults=False) as (sealed, options):
        opened = open_task(TaskChoice(str(task)), sealed)
        run_jobs(opened, lineup(opened, _MODELS, options).jobs, options)
        plan = plan_report(opened, Terms(precision=_PRECISION)).write().to_json()["review_plan"]
        result, _ = extract(opened, request, options)
    header, *rows = request.to.read_text(encoding="utf-8-sig").splitlines()
    flagged = [row for row in rows if ": " in row][: _ROWS_SHOWN - 2]
    accepted = [row for row in rows if ": " not in row][:2]
    blocks = [
        f"1. {len(_MODELS)} simulated models read {len(opened.task.documents)} labelled "
        "invoices. All are made up, and nothing was spent.",
        f"2. report --precision {_PRECISION}\n{plan['reason']}",
        f"3. extract {request.paths[0]} --to {request.to} --precision {_PRECISION}\n"
        + result.summary,
        "\n".join([header, *accepted, *flagged]),
        "4. Check some rows, write yes under `checked`, and read them back:\n"
        f"extract --task {folder} --checked {request.to}",
    ]
    document = {"review_plan": plan, "extract": result.to_json()}
    return DemoResult("\n\n".join(blocks), document, result.promised_precision is not None)
