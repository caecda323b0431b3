"""Score an offline extractor on a suite without making a run."""

from extraction_bench.extractors.answers import read_given
from extraction_bench.scoring.tally import pooled


def tallies(suite, rules):
    task = suite.task
    return [
        suite.scorer.tally(task, document, read_given(task.fields, rules(document)).cells)
        for document in task.documents
    ]


def metric(scored, name):
    return pooled(tally.ratios[name] for tally in scored if name in tally.ratios)


def wrong_cells(suite, rules):
    """The (document id, field) of each cell that is not exactly right."""
    return {
        (document.id, name)
        for document, tally in zip(suite.task.documents, tallies(suite, rules))
        for name, cell in tally.cells.items()
        if not cell.counts.exact
    }
