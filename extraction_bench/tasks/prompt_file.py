"""Reads and checks the `prompts` of a task file, and takes their examples out of the task."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any

from extraction_bench.errors import InputError, did_you_mean, gathering, raise_problems, some_of
from extraction_bench.fields.field import Field, field_paths
from extraction_bench.formats import limits
from extraction_bench.formats.decoding import open_text
from extraction_bench.formats.tables import folded
from extraction_bench.tasks.chunks import CHUNK_TOKENS
from extraction_bench.tasks.folders import clean_id
from extraction_bench.tasks.pages import page_ranges
from extraction_bench.tasks.prompts import BUILT_IN, DOCUMENT, Example, NamedPrompt, placeholders
from extraction_bench.tasks.task import Task
from extraction_bench.validation import (
    OBJECT,
    TEXT,
    Rule,
    list_of,
    number,
    read_options,
    rule,
    whole,
)

_NAME = re.compile(r"\w[\w.+-]{0,49}")
_ID = Rule("an id", lambda id: clean_id(str(id)) if type(id) in (str, int) else None)
_SAMPLING = {"temperature": number(0, 2), "top_p": number(0, 1), "seed": whole(0, 2**63 - 1)}


def _is_params(value: Any) -> bool:
    return OBJECT.holds(value) and all(map(_is_finite, value.values()))


def _is_finite(value: Any) -> bool:
    if isinstance(value, (dict, list)):
        return all(map(_is_finite, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, Decimal) or value.is_finite()


_RULES = {
    "system": TEXT,
    "system_file": TEXT,
    "user": TEXT,
    "user_file": TEXT,
    "instructions": TEXT,
    "descriptions": rule(
        'an object of field to text, such as {"total": "Tax included."}',
        lambda value: OBJECT.holds(value) and all(map(TEXT.holds, value.values())),
    ),
    "examples": list_of(_ID, 'a list of ids of labelled documents, such as ["r001"]'),
    **_SAMPLING,
    "params": rule('an object without NaN or Infinity, such as {"top_k": 20}', _is_params),
    "chunk_tokens": whole(*CHUNK_TOKENS),
    "pages": Rule('pages of each PDF, such as "1-3" or "1,4-"', page_ranges),
}


def with_prompts(
    task: Task,
    options: Mapping[str, Any],
    path: Path,
    locate: Callable[[str, str], Path],
    load_split: Callable[[str], Task],
) -> Task:
    """`locate` finds the file that an option names; `load_split` is called only for examples."""
    inputs = options.get("inputs", ())
    problems: list[str] = []
    splits = {task.split: task}

    def example(id: str) -> Example:
        # In the file's order, so that a prompt is the same whichever split is scored.
        for split in task.splits:
            if split not in splits:
                splits[split] = load_split(split)
            if found := _example_in(splits[split], id):
                return found
        near = did_you_mean(id, (id for one in splits.values() for id in one.labels))
        raise InputError(f"the example {id!r} is no labelled document's id.{near}")

    prompts = {}
    for name, spec in options.get("prompts", {}).items():
        with gathering(problems, f"{path}: prompt {name!r}: "):
            prompts[name] = prompt = _read_prompt(name, spec, locate, example)
            raise_problems(list(_prompt_problems(prompt, task, inputs)))
    raise_problems(problems)
    return _without_examples(replace(task, prompts=prompts), path)


def input_problems(inputs: Sequence[str], fields: Mapping[str, Field]) -> Iterator[str]:
    scored = {folded(name) for name, field in fields.items() if field.scored}
    for name in inputs:
        if folded(name.partition(".")[0]) in scored:
            yield (
                f'"inputs" names the scored field {name!r}, which would show the model its '
                'answer. Take it out of "inputs" or of "fields".'
            )
        elif name in BUILT_IN:
            yield f'"inputs" names {name!r}, but {{{{{name}}}}} is built in. Rename the column.'


def _read_prompt(
    name: str, spec: Any, locate: Callable[[str, str], Path], example: Callable[[str], Example]
) -> NamedPrompt:
    if not _NAME.fullmatch(name):
        raise InputError("a name has up to 50 letters, digits and . _ + -, such as two-shot.")
    if not isinstance(spec, Mapping):
        raise InputError('must be an object, such as {"system_file": "system.txt"}, or {}.')
    problems: list[str] = []
    given = read_options(spec, _RULES, "", problems, skip_null=True)
    for part in ("system", "user"):
        key = f"{part}_file"
        if key in given and part in given:
            problems.append(f'has both "{part}" and "{key}". Keep one.')
        elif key in given:
            with gathering(problems):
                given[part] = _read_text(locate(key, given.pop(key)))
    examples = []
    for id in given.pop("examples", ()):
        with gathering(problems):
            examples.append(example(id))
    raise_problems(problems)
    sampling = {key: given.pop(key) for key in _SAMPLING if key in given}
    sampling = {key: value if key == "seed" else float(value) for key, value in sampling.items()}
    return NamedPrompt(name, examples=tuple(examples), sampling=sampling, **given)


def _read_text(path: Path) -> str:
    with open_text(path) as file:
        text = file.read(limits.TASK_BYTES + 1)
    if len(text) > limits.TASK_BYTES:
        raise InputError(f"{path}: is over {limits.megabytes(limits.TASK_BYTES)}. Shorten it.")
    if not text.strip():
        raise InputError(f"{path}: is empty. Save the prompt's text in it.")
    return text.replace("\r\n", "\n")  # so that a checkout on Windows is the same prompt


def _example_in(task: Task, id: str) -> Example | None:
    for document in task.documents if task.labels else ():
        if id in (document.id, document.id + document.suffix):
            if document.requested is not None:
                raise InputError(f"the example {id!r} is only partly labelled. Label all of it.")
            return Example(document, task.labels[document.id])
    return None


def _prompt_problems(prompt: NamedPrompt, task: Task, inputs: Sequence[str]) -> Iterator[str]:
    known = [*BUILT_IN, *inputs]
    for name in dict.fromkeys(prompt.placeholders):
        if name not in known:
            yield (
                f"{{{{{name}}}}} is no placeholder.{did_you_mean(name, known)} There are "
                f'{", ".join(known)}; list a column of the labels under "inputs" to add it.'
            )
    for name in prompt.inputs if task.labels else ():
        # They would score as empty, and under this prompt alone.
        ids = [document.id for document in task.documents if name not in document.inputs]
        if ids and name in inputs:
            yield (
                f"shows {{{{{name}}}}}, but the labels of {some_of(ids)} have no such column. "
                "Add it, empty where there is nothing to show."
            )
    in_system = set(placeholders(prompt.system or ""))
    if prompt.user is not None and DOCUMENT not in prompt.placeholders:
        yield "never shows the document. Put {{document}}, with double braces, where it belongs."
    if DOCUMENT in in_system and not (prompt.user or "").strip():
        yield 'has {{document}} in "system", so it needs a "user" text too.'
    if DOCUMENT in in_system and prompt.examples:
        yield 'has examples, so {{document}} must be in "user" and not in "system".'
    if prompt.instructions is not None and prompt.system is not None:
        yield 'has "instructions", but its "system" is sent in their place. Keep one.'
    paths = [path for path, _ in field_paths(task.fields)]
    for path in prompt.descriptions:
        if path not in paths:
            yield f'"descriptions" names {path!r}, which is no field.{did_you_mean(path, paths)}'


def _without_examples(task: Task, path: Path) -> Task:
    """By content, so that a copy of an example under another id cannot leak either."""
    shown = {e.document.content.digest for p in task.prompts.values() for e in p.examples}
    if not shown:
        return task
    ids = [document.id for document in task.documents if document.content.digest in shown]
    if len(ids) == len(task.documents):
        raise InputError(
            f"{path}: every document of the split {task.split!r} is an example, which leaves "
            "none to score. Label more, or choose another split."
        )
    notice = f"Used as examples, and so left out of every run's score: {some_of(ids)}."
    return replace(
        task,
        documents=[document for document in task.documents if document.id not in ids],
        labels={id: label for id, label in task.labels.items() if id not in ids},
        left_out=[*task.left_out, *ids],
        example_ids=tuple(ids),
        notices=(*task.notices, notice) if ids else task.notices,
    )
