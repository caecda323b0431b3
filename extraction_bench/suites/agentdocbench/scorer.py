"""AgentDocBench's score: sentences, words, reading order and tables, averaged by category."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import Any

from extraction_bench.scoring.tally import Ratio, Tally
from extraction_bench.suites.agentdocbench.normalise import normalise, squeezed
from extraction_bench.suites.agentdocbench.tables import table_score
from extraction_bench.suites.conversion import overlap
from extraction_bench.suites.outputs import text_of
from extraction_bench.tasks.document import Document
from extraction_bench.tasks.task import Cells, Task

_CJK = "\u3000-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff\uff00-\uffef"
_HAS_CJK = re.compile(f"[{_CJK}]")
_TOKEN = re.compile(rf"[{_CJK}]|[^\W_{_CJK}]+")
_OCCURRENCES = 200
_PLACES = 4
_SCANS = "scanned"  # the category that holds every image-only document, and no other


class AgentDocBenchScorer:
    name = "agentdocbench-1"
    by_cells = False
    headline = "overall"
    metrics = (
        headline,
        "without_scans",
        "document_mean",
        "sentences",
        "text_f1",
        "order",
        "tables",
    )

    def tally(self, task: Task, document: Document, answer: Cells) -> Tally:
        truth = task.references[document.id]
        markdown = text_of(task, answer)
        parts = score_parts(markdown, truth)
        score = round(sum(parts.values()) / len(parts), _PLACES) if parts else 0.0
        # A category's weights add up to one, so the pooled ratio is the mean of category means.
        category = document.groups["category"]
        weight = 1 / sum(other.groups["category"] == category for other in task.documents)
        ratios: dict[str, Ratio] = {"overall": (score * weight, weight)}
        if category != _SCANS:
            ratios["without_scans"] = ratios["overall"]
        ratios["document_mean"] = (score, 1)
        ratios.update({name: (part, 1) for name, part in parts.items()})
        lost = ", ".join(f"{name} {part:.4f}" for name, part in parts.items() if part < 1)
        return Tally(ratios, {}, note=lost if markdown else "the output is empty")


def score_parts(markdown: str, truth: Mapping[str, Any]) -> dict[str, float]:
    """Each part, from 0 to 1, for which this document's truth has something to compare."""
    text = normalise(markdown)
    unspaced = text.replace(" ", "")
    parts = {}
    if sentences := [normalise(sentence) for sentence in truth["sentences"]]:
        found = sum(
            sentence.replace(" ", "") in unspaced if _HAS_CJK.search(sentence) else sentence in text
            for sentence in sentences
        )
        parts["sentences"] = found / len(sentences)
    if truth["text"]:
        reference = normalise(truth["text"])
        _, _, parts["text_f1"] = overlap(*(_TOKEN.findall(t.lower()) for t in (text, reference)))
    if truth["order"]:
        parts["order"] = _longest_chain(truth["order"], unspaced) / len(truth["order"])
    if (tables := table_score(markdown, truth["tables"])) is not None:
        parts["tables"] = round(tables, _PLACES)
    return parts


def _longest_chain(strings: Sequence[str], unspaced: str) -> int:
    """The most strings that can be found, in list order, at rising positions."""
    earliest_ends: list[int] = []  # at n, the lowest position at which a chain of n + 1 ends
    for string in strings:
        # Backwards, so that two occurrences of one string never join the same chain.
        for position in reversed(_positions(squeezed(string), unspaced)):
            length = bisect_left(earliest_ends, position)
            earliest_ends[length : length + 1] = [position]
    return len(earliest_ends)


def _positions(string: str, text: str) -> list[int]:
    positions: list[int] = []
    position = text.find(string) if string else -1
    while position >= 0 and len(positions) < _OCCURRENCES:
        positions.append(position)
        position = text.find(string, position + 1)
    return positions
