"""Run the study, then write its report. The same command resumes it, under the same cap.

It collects each cell's first answers, tries every recovery policy on the same failures, and then
repeats each model's default cell: 4 at a time, and all at once with pacing off.

Examples:
  reliability.py run --ask-keys
  reliability.py run --task my-invoices --models ollama/qwen3:8b --no-burst
"""

from __future__ import annotations

import argparse

from extraction_bench.cli import status
from extraction_bench.cli.commands import reliability_plan
from extraction_bench.cli.console import Console
from extraction_bench.study.output import results_text
from extraction_bench.study.running import report_study, run_study

add_flags = reliability_plan.add_flags


def execute(args: argparse.Namespace, console: Console) -> int:
    opened, study, options = reliability_plan.designed(args, console)
    unfinished = run_study(opened, study, options)
    if written := report_study(opened):
        found, path = written
        console.result(results_text(found, path), found.to_json())
    else:
        console.result("Nothing was asked, so there is no report.", {"models": []})
    return status.of_runs(console, unfinished)
