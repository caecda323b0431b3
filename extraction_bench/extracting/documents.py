"""The new documents, as a task without labels that asks what the benchmark asked."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from extraction_bench.errors import InputError
from extraction_bench.formats.json_files import read_json
from extraction_bench.runs.identity import NEW_DOCUMENTS
from extraction_bench.tasks.cases import Case
from extraction_bench.tasks.document import Document
from extraction_bench.tasks.folders import DocumentIndex
from extraction_bench.tasks.selection import Selection
from extraction_bench.tasks.task import TASK_FILE
from extraction_bench.tasks.taskfile import task_from_spec
from extraction_bench.workspace.tasks import OpenTask

# The options of a task file that say how a document is read.
_READING = ("encoding", "id_column", "inputs")


def with_new_documents(
    opened: OpenTask, paths: Sequence[Path], outputs: Collection[Path], selection: Selection
) -> OpenTask:
    if not paths:
        raise InputError("Name the new documents: one or more files or folders.")
    target = opened.choice.target
    own = read_json(target) if isinstance(target, Path) else {}
    spec = {"fields": {"_": {"type": "text"}}, **{k: own[k] for k in _READING if k in own}}
    left_out = {os.path.abspath(path) for path in outputs}
    documents: dict[str, Document] = {}
    for path in paths:
        for document in _documents_at(path, spec, opened):
            file = document.content.path
            if file is None or (place := os.path.abspath(file)) not in left_out:
                left_out.add(place if file else "")
                id = _free_id(document, path, documents)
                documents[id] = document._replace(id=id)
    if not documents:
        raise InputError(f"{paths[0]}: holds no documents.")
    task = replace(
        opened.task,
        split=NEW_DOCUMENTS,
        documents=list(documents.values()),
        labels={},
        references={},
        alternatives={},
        clusters={},
        every_document=(),
        left_out=(),
        example_ids=(),
        selection=Selection(),
        split_size=None,
    )
    return replace(opened, suite=replace(opened.suite, task=task), task=task.select(selection))


def _documents_at(path: Path, spec: dict[str, Any], opened: OpenTask) -> Sequence[Document]:
    if not path.exists():
        raise InputError(f"{path}: there is no such file or folder.")
    home = path.parent / TASK_FILE
    place = path.name if path.name not in ("", "..") else str(path.resolve())
    try:
        task = task_from_spec({**spec, "documents": place}, home)
    except InputError as error:
        if "the task has no documents" in str(error):
            raise InputError(f"{path}: holds no documents.") from None
        raise
    for notice in task.notices:
        opened.context.monitor.notice(notice)
    examples = (it.document for prompt in opened.task.prompts.values() for it in prompt.examples)
    labelled = (*opened.task.documents, *examples)
    if path.is_dir() and any(isinstance(it.content, Case) for it in labelled):
        # As on the labelled documents, the files of a subfolder are one case.
        index, names = (
            DocumentIndex(task.documents),
            (it.id.partition("/") for it in task.documents),
        )
        tops = dict.fromkeys(top + slash for top, slash, _ in names)
        return [document for top in tops for document in index.find(top)[:1]]
    return task.documents


def _free_id(document: Document, path: Path, taken: Collection[str]) -> str:
    """The first document keeps a name, so that adding a path never pays for an old one again."""
    folder = path.resolve() if path.is_dir() or not document.content.path else path.resolve().parent
    for id in (
        document.id,
        f"{folder.name}/{document.id}",
        f"{folder.as_posix()}/{document.id}{document.suffix}",
    ):
        if id not in taken:
            return id
    raise InputError(f"{path}: is named twice. Name it once.")
