"""Choose an LLM for document extraction by accuracy, failures and cost.

The names in `__all__` are the public API (docs/python-api.md). Every submodule is private.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

__version__ = "0.2.0"
__all__ = [
    "BenchError",
    "Document",
    "Estimate",
    "Extracted",
    "InputError",
    "Options",
    "OverBudgetError",
    "Report",
    "RunResult",
    "SetupError",
    "Task",
    "estimate",
    "extract",
    "load_task",
    "report",
    "run",
]

if TYPE_CHECKING:
    from extraction_bench.api import Task, estimate, extract, load_task, report, run
    from extraction_bench.errors import BenchError, InputError, OverBudgetError, SetupError
    from extraction_bench.extracting.extraction import Extracted
    from extraction_bench.reporting.report import Report
    from extraction_bench.runs.options import Options
    from extraction_bench.tasks.document import Document
    from extraction_bench.workspace.estimating import Estimate
    from extraction_bench.workspace.running import RunResult
else:

    def __getattr__(name: str) -> object:
        # On first use, so that `--help` does not wait for the whole package to load.
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        home = "errors" if name.endswith("Error") else "api"  # which imports the classes
        return getattr(importlib.import_module(f"{__name__}.{home}"), name)
