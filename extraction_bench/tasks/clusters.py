"""A task's "cluster" and "inputs" columns, which are read as groups are, but make no slices."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from extraction_bench.tasks.document import Document
from extraction_bench.tasks.labels.records import NO_GROUP


def grouping_columns(options: Mapping[str, Any]) -> list[str]:
    columns = [*options.get("groups", ()), *options.get("inputs", ()), options.get("cluster")]
    return list(dict.fromkeys(filter(None, columns)))


def _with_inputs(documents: Sequence[Document], options: Mapping[str, Any]) -> Sequence[Document]:
    """The documents with their cells of the "inputs" columns, which prompts may show."""
    inputs = options.get("inputs", ())
    if not inputs:
        return documents
    kept = {*options.get("groups", ()), options.get("cluster")}
    return [
        document._replace(
            inputs={
                k: "" if v == NO_GROUP else v
                for k, v in {**document.groups, "id": document.id}.items()
                if k in inputs
            },
            groups={k: v for k, v in document.groups.items() if k in kept or k not in inputs},
        )
        for document in documents
    ]


def take_clusters(
    documents: Sequence[Document], options: Mapping[str, Any]
) -> tuple[Sequence[Document], dict[str, str]]:
    """The documents with only their real groups; and their clusters by id."""
    documents = _with_inputs(documents, options)
    column, groups = options.get("cluster"), options.get("groups", ())
    if column is None:
        return documents, {}
    clusters = {
        document.id: " ".join(value.casefold().split())
        for document in documents
        if (value := document.groups.get(column, NO_GROUP)) != NO_GROUP
    }
    return [
        document._replace(groups={k: v for k, v in document.groups.items() if k in groups})
        for document in documents
    ], clusters
