"""Score every run, recommend one, and write results.md, results.json, results.html and errors/.

Scores come from the stored records, so a report needs no key and costs nothing.

Examples:
  bench.py report
  bench.py report --min-score 0.9 --max-p95 5 --volume 50000
  bench.py report --corrections corrections.csv --sqlite runs.sqlite
"""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from extraction_bench.cli import flags, status
from extraction_bench.cli.console import Console

if TYPE_CHECKING:
    from extraction_bench.reporting.decision import Terms
    from extraction_bench.reporting.report import Report, ReportPlan
    from extraction_bench.workspace.tasks import OpenTask


def add_flags(parser: argparse.ArgumentParser) -> None:
    flags.add_task_flags(parser)
    add_report_flags(parser)
    parser.add_argument("--open", action="store_true", help="show results.html in your browser")


def add_terms_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("your terms").add_argument
    add("--min-score", type=float, metavar="X", help="the lowest score that will do, from 0 to 1")
    add("--max-p95", type=float, metavar="S", help="the longest p95 latency, in seconds")
    add("--margin", type=float, metavar="X", help="the loss of score that a lower cost is worth")
    add("--error-cost", type=float, metavar="X", help="dollars that a document with an error costs")
    add("--policy", type=flags.path, metavar="FILE", help="set aside runs that `check` refuses")
    add("--precision", type=float, metavar="P", help="plan which values to accept unread, as 0.95")
    add("--volume", type=float, metavar="N", help="documents a month, for a monthly cost")


def add_report_flags(parser: argparse.ArgumentParser) -> None:
    add_terms_flags(parser)
    add = parser.add_argument_group("the report").add_argument
    add("--corrections", type=flags.path, metavar="FILE", help="also score with these corrections")
    add("--sqlite", type=flags.path, metavar="FILE", help="export the runs for your own queries")


def terms(args: argparse.Namespace) -> Terms:
    from extraction_bench.reporting.decision import Terms

    return Terms(
        args.min_score, args.max_p95, args.margin, args.volume, args.error_cost, args.precision
    )


def prepare(opened: OpenTask, args: argparse.Namespace) -> ReportPlan:
    """Check the flags and their files now, so that `all` can do it before spending."""
    from extraction_bench.reporting.report import plan_report

    return plan_report(opened, terms(args), args.corrections, args.sqlite, args.policy)


def show(plan: ReportPlan, console: Console) -> Report:
    report = plan.write(console.program)
    console.result(report.summary, report.to_json())
    return report


def open_browser(address: str, console: Console) -> None:
    import webbrowser

    if not webbrowser.open(address):
        console.notice(f"No browser could be started. Open {address} yourself.")


def execute(args: argparse.Namespace, console: Console) -> int:
    report = show(prepare(flags.opened_task(args, console), args), console)
    for path in report.files:
        if args.open and path.suffix == ".html":
            open_browser(path.resolve().as_uri(), console)
    return status.DONE
