"""AgentDocBench: documents of many formats, converted to Markdown."""

from __future__ import annotations

from functools import partial

from extraction_bench.net.downloads import Pin
from extraction_bench.suites import conversion
from extraction_bench.suites.agentdocbench import corpus
from extraction_bench.suites.agentdocbench.scorer import AgentDocBenchScorer
from extraction_bench.suites.findings import not_applicable
from extraction_bench.suites.suite import Suite, SuiteOptions, chosen_split
from extraction_bench.tasks.document import Document

NAME = "agentdocbench"
SPLITS = ("all",)
READS_LOCAL_COPY = False

_INSTRUCTIONS = (
    "Convert this document to Markdown. Keep every word, in reading order, and write each table "
    "as a pipe table."
)
_CREDIT = "AgentDocBench, by SylphxAI (MIT). Each document has its own licence."
_NO_TEXT = "getting text out of these files, scans included, is what is being measured"
_NO_REFERENCE = "a reference text is optional; the truth also holds sentences, order and tables"
_AUDITS = (
    not_applicable("no-text", _NO_TEXT),
    not_applicable("label-not-in-document", _NO_TEXT),
    not_applicable("empty-reference", _NO_REFERENCE),
    not_applicable("field-never-labelled", _NO_REFERENCE),
)


def pins(options: SuiteOptions) -> list[Pin]:
    entries = corpus.entries()
    chosen = (entries[id] for id in options.selection.pick(list(entries)))
    return [pin for entry in chosen for pin in (entry.file, *entry.labels)]


def load(options: SuiteOptions) -> Suite:
    store, split = options.store, chosen_split(options.split, NAME, SPLITS)
    entries = corpus.entries()
    chosen = {id: entries[id] for id in options.selection.pick(list(entries))}
    if not store.offline:
        store.ensure(pins(options))
    references = conversion.ReadOnDemand(chosen, lambda id: corpus.read_truth(store, chosen[id]))
    task = conversion.text_task(
        references,
        "text",
        name=NAME,
        documents=[
            Document(
                entry.id,
                conversion.PinnedFile(store, entry.file),
                f".{entry.format}",
                groups={"category": entry.category, "format": entry.format},
            )
            for entry in chosen.values()
        ],
        split=split,
        splits=SPLITS,
        instructions=_INSTRUCTIONS,
        credit=_CREDIT,
        pins=f"{corpus.REPOSITORY}@{corpus.COMMIT}, {corpus.RELEASE}",
        selection=options.selection,
        split_size=len(entries),
    )
    return Suite(
        task,
        AgentDocBenchScorer(),
        partial(conversion.read_outputs, known=entries),
        audits=_AUDITS,
        allowed_drop=conversion.ALLOWED_DROP,
    )
