"""WCXB's scores: words shared with the main content, and snippets kept or left out."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from extraction_bench.scoring.tally import Tally
from extraction_bench.suites.conversion import overlap
from extraction_bench.suites.outputs import text_of
from extraction_bench.tasks.document import Document
from extraction_bench.tasks.task import Cells, Task

_WORD = re.compile(r"\w+")


@dataclass(frozen=True)
class WcxbScorer:
    """Every metric is a plain mean over pages."""

    markdown: bool = False

    by_cells = False
    headline = "f1"
    metrics = ("precision", "recall", "f1", "with_rate", "boilerplate_excluded")

    @property
    def name(self) -> str:
        return "wcxb-1+markdown" if self.markdown else "wcxb-1"

    def tally(self, task: Task, document: Document, answer: Cells) -> Tally:
        text = text_of(task, answer)
        if self.markdown:
            from extraction_bench.suites.wcxb.markdown_blocks import visible_text

            text = visible_text(text)
        reference = task.references[document.id]
        scores = score_page(text, reference)
        if is_empty(reference):
            note = "the reference is empty, so only an empty output scores"
        elif not text:
            note = "the output is empty"
        else:
            note = ", ".join(f"{name} {score:.4f}" for name, score in scores.items() if score < 1)
        return Tally({name: (score, 1) for name, score in scores.items()}, {}, note=note)


def is_empty(reference: Mapping[str, Any]) -> bool:
    return not _WORD.search(reference["main_content"])


def score_page(text: str, reference: Mapping[str, Any]) -> dict[str, float]:
    text = text.lower()
    words, expected = _WORD.findall(text), _WORD.findall(reference["main_content"].lower())
    precision, recall, f1 = overlap(words, expected) if words or expected else (1.0, 1.0, 1.0)
    return {
        "precision": precision,
        "recall": recall,
        "f1": f1,
        "with_rate": _snippet_rate(reference["with"], text),
        "boilerplate_excluded": 1 - _snippet_rate(reference["without"], text),
    }


def _snippet_rate(snippets: Sequence[str], lower_case_text: str) -> float:
    """Upstream gives an empty list 1, even the list of snippets that should be left out."""
    found = sum(snippet.lower() in lower_case_text for snippet in snippets)
    return found / len(snippets) if snippets else 1.0
