"""Extractors that cost nothing, and so are always run afresh: rules and predictions files."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from extraction_bench.errors import NoTextError
from extraction_bench.extractors.answers import Extraction, Extractor, nothing_read, read_given
from extraction_bench.fields.field import Field
from extraction_bench.tasks.document import Document

# From a document to an answer as a model would give it.
Rules = Callable[[Document], Mapping[str, Any]]


def rules_extractor(fields: Mapping[str, Field], rules: Rules) -> Extractor:
    def extract(document: Document) -> Extraction:
        try:
            return Extraction(read_given(fields, {**dict.fromkeys(fields), **rules(document)}))
        except NoTextError as error:
            return Extraction(nothing_read(fields, str(error)), error=str(error))

    return extract


def predictions_extractor(
    fields: Mapping[str, Field], answers: Mapping[str, Mapping[str, Any]]
) -> Extractor:
    missing = "the predictions file has no row for this document"

    def extract(document: Document) -> Extraction:
        if document.id not in answers:
            return Extraction(nothing_read(fields, missing), finished=False, error=missing)
        return Extraction(read_given(fields, {**dict.fromkeys(fields), **answers[document.id]}))

    return extract
