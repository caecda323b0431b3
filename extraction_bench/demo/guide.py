"""The files of docs/guide.md, and the made-up models that answer under `--simulate`."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from extraction_bench.demo import DemoResult
from extraction_bench.demo.simulator.actions import Action, Answer, Failure
from extraction_bench.demo.simulator.call import Call
from extraction_bench.demo.simulator.server import Simulator
from extraction_bench.errors import InputError
from extraction_bench.providers.names import SIMULATED_PREFIX
from extraction_bench.runs.context import Context
from extraction_bench.suites.invoices.generator import generated_files
from extraction_bench.suites.invoices.rules import read_closely
from extraction_bench.suites.invoices.simulated import (
    SIMULATED_MODELS,
    SIMULATED_PRICES,
    simulated_answer,
)
from extraction_bench.suites.samples import lay_out

_PRICES = ".simulated-prices.json"  # also marks a folder as the guide's
_MODELS = ("simulated-large", "simulated-medium", "simulated-tiny")
_LABELLED, _NEW = 120, 30
_MISTYPED_ROW = 7


def run_demo(context: Context, folder: Path) -> DemoResult:
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty. Delete it to start again, or give another --out.")
    files = generated_files({"docs": ("inv", _LABELLED, 3), "inbox": ("new", _NEW, 4)})
    del files["inbox.csv"]
    rows = [row.split(",") for row in files.pop("docs.csv").splitlines()]
    rows[_MISTYPED_ROW][-2] = rows[_MISTYPED_ROW][-2].replace(".", "")  # for the review to find
    files["labels.csv"] = "".join(",".join(row[1:-1]) + "\n" for row in rows)
    files[_PRICES] = json.dumps({**SIMULATED_PRICES, "defaults": _MODELS})
    lay_out(folder, files)
    text = f"Wrote {folder}: {_LABELLED} invoices in docs/, labels.csv, and {_NEW} more in inbox/."
    return DemoResult(text, {"folder": str(folder)}, as_expected=True)


@contextlib.contextmanager
def simulation(task: Path, models: Sequence[str]) -> Iterator[tuple[dict[str, str], Path]]:
    """The environment and prices of the made-up models. None of the user's keys takes part."""
    folder = task.parent if task.is_file() else task
    if not (folder / _PRICES).is_file():
        raise InputError(
            "--simulate: the simulated models can read only the guide's invoices. `demo guide` "
            "writes them; give their folder as --task."
        )
    if real := [model for model in models if not model.startswith(SIMULATED_PREFIX)]:
        raise InputError(f"--simulate cannot stand in for {real[0]}. Use {', '.join(_MODELS)}.")
    with Simulator(_respond, keep_calls=False) as simulator:
        yield {**simulator.environment(), "HOME": str(folder)}, folder / _PRICES


def _respond(call: Call) -> Action:
    """The demo's mistakes, one that is only a matter of form, and one that a prompt cures."""
    if call.model not in SIMULATED_MODELS:
        return Failure("not_found")
    answer, right = dict(simulated_answer(call.model, call.document)), read_closely(call.document)
    if call.model == "simulated-medium":
        number = answer["invoice_id"]
        answer.update(invoice_id=number and number.replace("INV-", "INV "))
        answer.update(currency=right["currency"])
    if "printed date" in f"{call.system} {call.schema}".lower():
        answer["due_date"] = right["due_date"]
    return Answer(answer)
