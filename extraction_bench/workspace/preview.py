"""The request for one document, as `run` would send it. No key is needed and nothing is sent."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from extraction_bench.errors import InputError
from extraction_bench.runs.options import Options
from extraction_bench.runs.plan import plan_jobs
from extraction_bench.tasks.selection import Selection
from extraction_bench.text import usd
from extraction_bench.workspace.jobs import named_jobs, price_list
from extraction_bench.workspace.tasks import OpenTask

# Where the wire formats keep what the model reads, in the order in which it reads them.
_SYSTEM_KEYS = ("system", "instructions", "systemInstruction")
_TURN_KEYS = ("messages", "input", "contents")
_FILE_DATA = re.compile(r'[A-Za-z0-9+/]{200,}=*(?=")')


class Preview(NamedTuple):
    model: str
    prompt: str
    document: str
    url: str
    input_tokens: int
    output_tokens: int
    expected_usd: float | None
    worst_case_usd: float | None
    body: dict[str, Any]
    chunks: int = 1  # the body is the first one's; tokens and costs are of them all


def preview(opened: OpenTask, model: str, options: Options) -> list[Preview]:
    """For the first selected document, a request for each prompt."""
    if not opened.task.documents:
        raise InputError(f"{opened.task.selection} leaves no document to show.")
    document = opened.task.documents[0]
    # Whether the prefix is marked for caching depends on all the documents that are left.
    whole = opened.select(Selection()) if opened.choice.selection.only else opened
    jobs = named_jobs(whole, model, options, price_list(options))
    previews = []
    for plan in plan_jobs(opened.workspace, [job for job in jobs if job.identity.repeat == 1]):
        job = plan.job
        if job.model is None:
            raise InputError(f"{model} is no model, so it is sent no request.")
        if obstacle := job.obstacle(document):
            raise InputError(f"{document.id} would not be sent: {obstacle}")
        usage, request = plan.estimator.usage(document), next(job.requests(document))
        previews.append(
            Preview(
                model=job.model.name,
                prompt=job.identity.prompt,
                document=document.id,
                url=request.url,
                input_tokens=usage.total_input,
                output_tokens=usage.total_output,
                expected_usd=job.model.list_usd(usage, options.batch),
                worst_case_usd=plan.estimator.worst_case_usd([document], "local", options.batch),
                body=json.loads(request.body),
                chunks=plan.estimator.calls(document),
            )
        )
    return previews


def preview_text(previews: Sequence[Preview]) -> str:
    return "\n\n".join(block for one in previews for block in _blocks(one))


def _blocks(one: Preview) -> Iterator[str]:
    yield f"=== {one.model}, prompt {one.prompt}, document {one.document} ===\nPOST {one.url}"
    if one.chunks > 1:
        yield f"This is the first of {one.chunks:,} chunks. The tokens and costs are of them all."
    rest = dict(one.body)
    for key in _SYSTEM_KEYS:
        if key in rest:
            yield "\n".join(["--- system ---", *_texts(rest.pop(key))])
    for key in _TURN_KEYS:
        for turn in rest.pop(key, ()):
            yield "\n".join([f"--- {turn.get('role') or turn['type']} ---", *_texts(turn)])
    yield "\n".join(["--- settings ---", *(f"{k}: {_compact(v)}" for k, v in rest.items())])
    yield (
        f"About {one.input_tokens:,} input and {one.output_tokens:,} output tokens: "
        f"{usd(one.expected_usd)} without caching, and at most {usd(one.worst_case_usd)}."
    )


def _texts(content: Any) -> Iterator[str]:
    """Text as it stands, and anything else, such as a file or a tool call, as JSON."""
    if isinstance(content, str):
        yield from filter(None, [content])
    elif isinstance(content, list):
        for part in content:
            yield from _texts(part)
    elif inner := [key for key in ("text", "content", "parts", "tool_calls") if key in content]:
        yield from _texts([content[key] for key in inner])
        if any("cache" in key for key in content):
            yield "[cached up to here]"
    else:
        yield _FILE_DATA.sub("...", _compact(content))


def _compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
