"""The citations in a record, and when scoring may take them instead of finding each quote again.

Finding quotes is most of the work of scoring with evidence. A record's citations are stored with a
digest of themselves and of all that they came from: the text, the answer, the fields' options and
the code of the field types. If any of these differs, they are passed over.
"""

from __future__ import annotations

import hashlib
import pkgutil
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from extraction_bench import __version__, fields
from extraction_bench.errors import NoTextError
from extraction_bench.extractors.answers import CitedCells, cite_cells
from extraction_bench.fields.evidence import Citation, Grounding
from extraction_bench.files import bundled
from extraction_bench.tasks.document import Document
from extraction_bench.tasks.task import Cells, Task

Stored = Mapping[str, Any]  # by field, each leaf's citation as JSON

_CODE = hashlib.sha256(f"{__version__} {sys.version_info[:2]}".encode())
for _module in pkgutil.walk_packages(fields.__path__, f"{fields.__name__}."):
    _file = "/".join(_module.name.split(".")[2:]) + ("/__init__.py" if _module.ispkg else ".py")
    _CODE.update(bundled(fields.__name__, _file))


def citations_to_store(task: Task, document: Document, cells: Cells) -> tuple[Stored, str]:
    stored = {
        name: [{**quote._asdict(), "status": quote.status.value} for quote in quotes]
        for name, quotes in cite_cells(task.fields, cells, document).items()
    }
    return stored, _digest(task, document, cells, stored)


def with_citations(
    task: Task, document: Document, cells: Cells, stored: Stored | None, digest: str | None
) -> Cells:
    if not (task.evidence and stored) or digest != _digest(task, document, cells, stored):
        return cells
    cited = CitedCells(cells)
    cited.citations = {
        name: [Citation(**{**quote, "status": Grounding(quote["status"])}) for quote in quotes]
        for name, quotes in stored.items()
    }
    return cited


def _digest(task: Task, document: Document, cells: Cells, stored: Stored) -> str:
    digest = _CODE.copy()
    digest.update(repr((task.options_digest, cells, stored)).encode())
    with suppress(NoTextError):
        digest.update(document.text.encode("utf-8", "surrogatepass"))
    return digest.hexdigest()[:32]
