"""The whole chain on the bundled invoices, over real HTTP to the simulator."""

from __future__ import annotations

import contextlib
import json
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from extraction_bench.demo import DemoResult
from extraction_bench.demo.simulator.actions import Action, Answer, Failure
from extraction_bench.demo.simulator.call import Call
from extraction_bench.demo.simulator.server import Simulator
from extraction_bench.files import write_json
from extraction_bench.reporting.report import plan_report
from extraction_bench.runs.context import Context
from extraction_bench.runs.options import Options
from extraction_bench.suites import invoices
from extraction_bench.suites.invoices.simulated import (
    SIMULATED_MODELS,
    SIMULATED_PRICES,
    simulated_answer,
)
from extraction_bench.workspace.running import lineup, run_jobs
from extraction_bench.workspace.tasks import TaskChoice, open_task


def run_demo(context: Context, folder: Path) -> DemoResult:

    with simulated(context, folder) as (sealed, options):
        opened = open_task(TaskChoice(invoices.NAME, out=folder, built_in=True), sealed)
        outcomes = run_jobs(opened, lineup(opened, SIMULATED_MODELS, options).jobs, options)
    report = plan_report(opened).write()
    problems = [outcome.problem for outcome in outcomes if outcome.problem]
    opening = (
        f"{len(SIMULATED_MODELS)} simulated models read {len(opened.task.documents)} generated "
        "invoices. Their answers, faults and prices are made up,\nand nothing was spent."
    )
    closing = (
        "Next: `estimate` and `all --ask-keys` for real models, or `init DIR` for your own files.\n"
        "docs/guide.md goes through each step, with no key."
    )
    text = "\n\n".join([opening, report.summary, *problems, closing])
    return DemoResult(text, report.to_json(), not problems)


@contextlib.contextmanager
def simulated(
    context: Context, folder: Path, faults: bool = True
) -> Iterator[tuple[Context, Options]]:
    """The made-up models and their prices. None of the user's keys or addresses takes part."""

    prices = folder / "simulated-prices.json"
    write_json(prices, SIMULATED_PRICES)
    with Simulator(partial(_respond, faults), keep_calls=False) as simulator:
        environ = {**simulator.environment(), "HOME": str(folder)}
        yield Context(context.monitor, environ), Options(prices=prices)


def _respond(faults: bool, call: Call) -> Action:
    """A model's answer, and on some first tries a fault for the runner to get over."""

    answer = simulated_answer(call.model, call.document)
    if not faults:
        return Answer(answer)
    draw = zlib.crc32(f"{call.model} {call.document}".encode())
    delay_s = 0.01 + draw % 40 / 1000
    fault = draw % 32 if call.attempt == 1 else None
    if fault == 0:
        return Failure("overloaded")
    if fault == 1:
        return Answer("", delay_s, finish="cut_off")
    if fault == 2:
        return Answer({**answer, "issued": "2024"}, delay_s)
    if fault == 3 and call.mechanism == "json":
        return Answer(f"```json\n{json.dumps(answer)}\n```", delay_s)
    return Answer(answer, delay_s)
