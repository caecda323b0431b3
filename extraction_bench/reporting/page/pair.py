"""Any two runs side by side: what one got right and the other wrong, with each raw reply.

The counts cover every cell. Cells to open are bounded, and those on which the best runs differ
have the first claim.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from heapq import nsmallest
from typing import Any

from extraction_bench import exact_json
from extraction_bench.providers.stored_replies import reply_text
from extraction_bench.reporting.columns import title
from extraction_bench.reporting.page.items import likeliest_spans, shown_answer
from extraction_bench.reporting.page.markup import Section, data_block, needs_script
from extraction_bench.reporting.page.texts import Texts
from extraction_bench.reporting.results import Results
from extraction_bench.review.mismatches import nearest_label, text_of
from extraction_bench.scoring.scoreboard import ScoredRun
from extraction_bench.tasks.document import Document
from extraction_bench.tasks.task import Task

MOST_CELLS = 1000
MOST_CHARACTERS = 4_000_000  # of answers and replies
LONGEST_REPLY = 20_000


def two_runs(results: Results, texts: Texts) -> Section | None:
    task, rows = results.task, [row for row in results.runs if not row.run.control]
    if len(rows) < 2:
        return None
    runs = [row.run for row in rows]
    done = [_bits(state.finished for state in run.states) for run in runs]
    wrong = [[_bits(_errors(run, name)) for name in task.fields] for run in runs]
    names = [row.name for row in rows]
    chosen = results.advice.row
    data = {
        "runs": [title(row) for row in rows],
        # The recommended run against the best, or else the best two.
        "start": [0, names.index(chosen.name) or 1 if chosen else 1],
        "fields": list(task.fields),
        "done": [hex(bits) for bits in done],
        "wrong": [[hex(bits) for bits in own] for own in wrong],
        "cells": list(_cells(task, runs, _contested(task, done, wrong), texts)),
    }
    about = "Cells that one run has right and the other wrong. Select a count to read them."
    body = needs_script("two-runs"), data_block("pair-data", data)
    return Section("pair", "Two runs", about, body)


def _errors(run: ScoredRun, name: str) -> Iterator[bool]:
    return (name in tally.cells and not tally.cells[name].counts.exact for tally in run.tallies)


def _bits(flags: Iterable[bool]) -> int:
    """A set of documents, with a bit for each position."""
    return int("".join("01"[flag] for flag in flags)[::-1] or "0", 2)


def _contested(
    task: Task, done: Sequence[int], wrong: Sequence[Sequence[int]]
) -> list[tuple[int, str]]:
    """The positions and fields of cells that some run has right and another wrong."""
    found = []
    for number, name in enumerate(task.fields):
        right = missed = seen = 0
        for rank, (finished, own) in enumerate(zip(done, wrong)):
            right, missed = right | finished & ~own[number], missed | finished & own[number]
            new, seen = right & missed & ~seen, right & missed
            found += [(rank, at, name) for at, bit in enumerate(f"{new:b}"[::-1]) if bit == "1"]
    return [(at, name) for _, at, name in nsmallest(MOST_CELLS, found, key=lambda one: one[:2])]


def _cells(
    task: Task, runs: Sequence[ScoredRun], places: Sequence[tuple[int, str]], texts: Texts
) -> Iterator[dict[str, Any]]:
    left, seen = MOST_CHARACTERS, set()
    for at, name in places:
        document, field = task.documents[at], task.fields[name]
        text = text_of(document)
        given: list[int | None] = []  # each run's place in `answers`, if it is wrong
        answers: list[dict[str, Any]] = []
        numbers: dict[object, int] = {}
        for run in runs:
            own = run.tallies[at].cells[name]
            if own.counts.exact:
                given.append(None)
                continue
            claims, dropped = own.answer, run.states[at].dropped.get(name)
            key = field.show(claims), dropped
            if numbers.setdefault(key, len(answers)) == len(answers):
                label = nearest_label(task, document.id, field, claims)
                answers.append(
                    {**shown_answer(texts.search, field, label, claims, text), "reason": dropped}
                )
            given.append(numbers[key])
        cell = {
            "position": at,
            "document": texts.add(document, likeliest_spans(answers)),
            "field": name,
            "label": field.show(task.labels[document.id].get(name, ())),
            "answers": answers,
            "given": given,
        }
        if at not in seen:  # a document's first cell carries its replies
            cell["replies"] = [_replies(run, document) for run in runs]
        seen.add(at)
        yield cell
        left -= len(str(cell))
        if left <= 0:
            return


def _replies(run: ScoredRun, document: Document) -> list[dict[str, Any]]:
    """What the model wrote in each attempt, and the response around it."""
    record = run.stored.record(document) if run.stored else None
    if record is None:
        return []
    attempts = [one for one in record.attempts if one.reply]
    if not attempts:
        given = {**record.answer, **exact_json.loads(record.given or "{}")}
        lines = (f"{name}: {exact_json.dumps(value)}" for name, value in given.items())
        return [{"title": "Stored answer", "text": _cut(record.error or "\n".join(lines))}]
    replies = []
    for number, attempt in enumerate(attempts, 1):
        body = attempt.reply or ""
        reply: dict[str, Any] = {"text": _cut(body)}
        if (text := reply_text(body)) is not None:
            reply = {"text": _cut(text), "body": _cut(body)}
        reply["title"] = f"Raw reply {number} ({attempt.step})" if attempts[1:] else "Raw reply"
        replies.append(reply)
    return replies


def _cut(text: str) -> tuple[str, int]:
    """With the number of characters left out."""
    return text[:LONGEST_REPLY], max(0, len(text) - LONGEST_REPLY)
