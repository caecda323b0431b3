"""Related documents. A task's "cluster" column is read as a group is, but makes no slices."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from extraction_bench.tasks.document import Document

_EMPTY = "(none)"  # an empty cell, as a group's value


def grouping_columns(options: Mapping[str, Any]) -> list[str]:
    return list(dict.fromkeys(filter(None, [*options.get("groups", ()), options.get("cluster")])))


def take_clusters(
    documents: Sequence[Document], options: Mapping[str, Any]
) -> tuple[Sequence[Document], dict[str, str]]:
    """The documents without that column, which may be a scored field; and their clusters by id."""
    column, groups = options.get("cluster"), options.get("groups", ())
    if column is None:
        return documents, {}
    clusters = {
        document.id: " ".join(value.casefold().split())
        for document in documents
        if (value := document.groups.get(column, _EMPTY)) != _EMPTY
    }
    return [
        document._replace(groups={k: v for k, v in document.groups.items() if k in groups})
        for document in documents
    ], clusters
