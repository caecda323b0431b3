"""Small scoreboards, made in memory from labels and answers."""

from extraction_bench.extractors.answers import read_given
from extraction_bench.fields.types import field_from_spec
from extraction_bench.runs.identity import Identity
from extraction_bench.scoring.fields import FieldScorer
from extraction_bench.scoring.operations import Operations
from extraction_bench.scoring.scoreboard import (
    MISSING,
    DocumentState,
    Scoreboard,
    ScoredRun,
    _unread,
)
from extraction_bench.tasks.document import Document, TextSpool
from extraction_bench.tasks.task import Task


def make_task(fields, labels, text="No text.", requested=None, **options):
    """`labels` maps ids to raw values by field. A field's spec may be its type alone."""
    typed = {
        name: field_from_spec(name, {"type": spec} if isinstance(spec, str) else spec)
        for name, spec in fields.items()
    }
    content = TextSpool().add(text)
    documents = [Document(id, content, requested=requested) for id in labels]
    read = {
        id: {name: field.read(row.get(name)) for name, field in typed.items()}
        for id, row in labels.items()
    }
    return Task("t", typed, documents, read, **options)


def make_run(task, model, answers, kind="predictions", suffix="", details=None, **options):
    """A document that `answers` lacks is unfinished. A field that it lacks is null."""
    scorer, tallies, states = FieldScorer(task.evidence), [], []
    for document in task.documents:
        given = {**dict.fromkeys(task.fields), **answers.get(document.id, {})}
        reading = read_given(task.fields, given)
        tallies.append(scorer.tally(task, document, reading.cells))
        unread = tuple(_unread(task, document, reading))
        finished = DocumentState(reading.status, reading.dropped, unread=unread)
        states.append(
            finished if document.id in answers else DocumentState(MISSING, {}, "not asked")
        )
    name, identity = f"{model}__v1__all{suffix}", Identity.of(task, kind, model)
    return ScoredRun(name, identity, details or {}, "", tallies, states, Operations(), **options)


def make_board(task, *runs):
    return Scoreboard(task, FieldScorer(task.evidence), runs)


def unanimous(task, answers):
    """Three models that give the same answers."""
    return make_board(task, *(make_run(task, model, answers) for model in "abc"))
