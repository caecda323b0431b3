"""Puts the page together, under a policy that lets only its own style and script run."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Iterable

from extraction_bench import __version__
from extraction_bench.files import bundled
from extraction_bench.reporting.chart import chart
from extraction_bench.reporting.page import heat, overview, plots, tables
from extraction_bench.reporting.page.browser import error_browser
from extraction_bench.reporting.page.decisions import NO_SERVER, Desk
from extraction_bench.reporting.page.markup import Html, Section, data_block, note, tag
from extraction_bench.reporting.page.pair import two_runs
from extraction_bench.reporting.page.paper import working_paper
from extraction_bench.reporting.page.review_curve import review_plan
from extraction_bench.reporting.page.signoff import sign_off
from extraction_bench.reporting.page.texts import Texts
from extraction_bench.reporting.results import Results
from extraction_bench.text import plural

_STYLES = ("base", "summary", "viewer", "browser", "corrections", "paper", "print")
_SCRIPTS = (
    "dom",
    "viewer",
    "pictures",
    "items",
    "books",
    "corrections",
    "browser",
    "pair",
    "paper",
    "main",
)


def render_page(results: Results, picture: str | None = None, desk: Desk = NO_SERVER) -> str:
    """`picture` is the chart, if the caller has drawn it already."""
    task, texts = results.task, Texts()
    shown, folded = _sections(results, texts, picture or chart(results))
    shown += desk.sections(texts)
    links = [(section.id, section.title) for section in shown]
    details = None
    if folded:
        links.append(("details", "Metric tables"))
        contents = (section.html("h3") for section in folded)
        summary = tag("summary", tag("h2", "Metric tables"))
        details = tag(
            "section",
            tag("details", summary, tag("div", contents, class_="sections"), id="details"),
        )
    size = plural(len(task.documents), "document")
    style, script = _asset(_STYLES, "css"), Html(f'"use strict";\n{_asset(_SCRIPTS, "js")}')
    head = [
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_policy(style, script, desk)),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{task.name} ({task.split}): results"),
        tag("link", rel="icon", href="data:,"),  # or a browser asks the server for one
        tag("style", style),
    ]
    body = [
        tag(
            "header",
            tag("h1", task.name),
            tag("p", size if task.split == "all" else f"{task.split}, {size}"),
            tag("nav", (tag("a", title, href=f"#{id}") for id, title in links)),
        ),
        tag(
            "main",
            overview.recommendation(results),
            (section.html() for section in shown),
            details,
            class_="sections",
        ),
        tag("footer", note(f"extraction-bench {__version__}. {task.credit}")),
        data_block("documents-data", texts.data(desk.served)),
        data_block("desk-data", {"command": desk.command, "served": desk.served}),
        tag("script", script),
    ]
    return f"<!doctype html>\n{tag('html', tag('head', head), tag('body', body), lang='en')}\n"


def _sections(
    results: Results, texts: Texts, picture: str | None
) -> tuple[list[Section], list[Section]]:
    """The open sections, and the collapsed ones at the end. One that is None is left out."""
    if not results.rows:
        return [], []
    comparisons = [
        plots.accuracy_and_cost(results, picture),
        plots.differences(results),
        overview.standings(results),
        tables.matching_hints(results),
        tables.prompts(results),
        review_plan(results),
        plots.latency(results),
        heat.by_field(results),
        tables.classes(results),
        heat.agreement(results),
        plots.versions(results),
        heat.by_slice(results),
    ]
    details = [
        tables.metrics(results),
        tables.differences(results),
        tables.verdicts(results),
        tables.checks(results),
        tables.spending(results),
        tables.failures(results),
    ]
    if results.task.evidence and _has_cells(results):
        paper = [working_paper(results, texts), sign_off(results), *_review(results, texts)]
        return _present(paper), _present([*comparisons, *details])
    return _present([*comparisons, *_review(results, texts)]), _present(details)


def _review(results: Results, texts: Texts) -> list[Section | None]:
    if not results.labelled:
        return []
    if results.task.labels and _has_cells(results):
        return [error_browser(results, texts), two_runs(results, texts)]
    return [tables.weakest_documents(results)]


def _has_cells(results: Results) -> bool:
    return any(tally.cells for tally in results.rows[0].run.tallies)


def _present(sections: Iterable[Section | None]) -> list[Section]:
    return [section for section in sections if section]


def _asset(names: Iterable[str], suffix: str) -> Html:
    files = (bundled(__package__, f"{name}.{suffix}").decode("utf-8") for name in names)
    # A browser hashes the text with plain line ends, whatever a checkout has made of them.
    return Html("\n".join(files).replace("\r\n", "\n"))


def _policy(style: str, script: str, desk: Desk) -> str:
    return (
        f"default-src 'none'; style-src '{_hash(style)}'; script-src '{_hash(script)}'; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    ) + ("; connect-src 'self'" if desk.served else "")


def _hash(text: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(text.encode('utf-8')).digest()).decode()}"
