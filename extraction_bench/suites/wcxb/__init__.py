"""WCXB: the main content of web pages of seven types."""

from __future__ import annotations

from functools import partial

from extraction_bench.net.downloads import Pin
from extraction_bench.suites import conversion
from extraction_bench.suites.suite import Suite, SuiteOptions, chosen_split
from extraction_bench.suites.wcxb import pages
from extraction_bench.suites.wcxb.audit import audits
from extraction_bench.suites.wcxb.scorer import WcxbScorer, is_empty
from extraction_bench.tasks.document import Document

NAME = "wcxb"
SPLITS = ("pr", "dev", "test")
READS_LOCAL_COPY = False

_INSTRUCTIONS = (
    "Copy the main content of this web page word for word, as plain text. Leave out navigation, "
    "advertisements, cookie notices, footers and whatever else surrounds it."
)
_CREDIT = "WCXB, by Murrough Foley (CC BY 4.0). The saved pages belong to their publishers."


def pins(options: SuiteOptions) -> list[Pin]:
    split = pages.pages_of(chosen_split(options.split, NAME, SPLITS))
    chosen = set(options.selection.pick([page.id for page in split]))
    return [pin for page in split if page.id in chosen for pin in (page.html, page.truth)]


def load(options: SuiteOptions) -> Suite:
    store, split = options.store, chosen_split(options.split, NAME, SPLITS)
    in_split = {page.id: page for page in pages.pages_of(split)}
    chosen = {id: in_split[id] for id in options.selection.pick(list(in_split))}
    references = conversion.ReadOnDemand(chosen, lambda id: pages.read_reference(store, chosen[id]))
    empty = []
    if not store.offline:
        store.ensure(pins(options))
        empty = [id for id in chosen if is_empty(references[id])]
    notice = f"Pages with an empty reference, which stay in the mean: {', '.join(empty)}."
    task = conversion.text_task(
        references,
        "main_content",
        name=NAME,
        documents=[
            Document(
                id, pages.PackedHtml(store, page.html), ".html", None, {"page_type": page.type}
            )
            for id, page in chosen.items()
        ],
        split=split,
        splits=SPLITS,
        instructions=_INSTRUCTIONS,
        credit=_CREDIT,
        pins=f"{pages.REPOSITORY}@{pages.COMMIT}",
        gated=split != "test",
        notices=(notice,) if empty else (),
        selection=options.selection,
        split_size=len(in_split),
    )
    known = {page.id for page in pages.upstream_pages()}
    return Suite(
        task,
        WcxbScorer(options.flags.get("markdown", False)),
        partial(conversion.read_outputs, known=known),
        audits=audits(store),
        allowed_drop=conversion.ALLOWED_DROP,
    )
