"""OpenAI's and Anthropic's batch APIs. A batch's requests are run, and billed, when it ends."""

from __future__ import annotations

import random
import re
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from extraction_bench import exact_json
from extraction_bench.demo.simulator.actions import Answer, Drop, Failure, Hang
from extraction_bench.demo.simulator.call import Envelope, Json
from extraction_bench.demo.simulator.engine import Engine
from extraction_bench.demo.simulator.failures import describe
from extraction_bench.demo.simulator.limits import rfc3339
from extraction_bench.demo.simulator.listing import page
from extraction_bench.demo.simulator.rules import RejectedError, require
from extraction_bench.net.server import ServerRequest

_ENDPOINTS = {"/v1/chat/completions": "chat", "/v1/responses": "responses"}
_MAX_REQUESTS = {"openai": 50_000, "anthropic": 100_000}
_DAY_S = 24 * 3600
_ROUTE = re.compile(r"/v1/(?:messages/)?(files|batches)(?:/([^/]+))?(?:/(content|results|cancel))?")


class Result(NamedTuple):
    custom_id: str
    kind: str  # succeeded, errored, expired or canceled
    status: int = 0
    body: Json | None = None


@dataclass
class SimulatedBatch:
    id: str
    envelope: Envelope
    requests: list[tuple[str, Json]]  # custom id and body
    created: Json  # the body that made it, on OpenAI
    created_at: int = field(default_factory=lambda: int(time.time()))
    polls: int = 0
    cancelled: bool = False
    problem: str | None = None  # why OpenAI fails it as a whole
    results: list[Result] | None = None


class Batches:
    """A test may set these at any time:

    polls: the poll on which a batch ends, or None to wait for `end`.
    create_faults: one is taken for each create. Drop and Hang accept the batch and lose the reply.
    done_before_cancel: how many requests of a cancelled batch had already run.
    download: what arrives, with status 200, in place of a batch's results.
    """

    def __init__(self, engine: Engine, url: str, polls: int | None) -> None:
        self._engine = engine
        self._url = url
        self._lock = threading.Lock()
        self._files: dict[str, bytes] = {}
        self.polls = polls
        self.create_faults: list[Drop | Hang | Failure] = []
        self.done_before_cancel = 0
        self.download: bytes | None = None
        self.created: list[SimulatedBatch] = []

    def end(self) -> None:
        """End every batch that is still running."""
        with self._lock:
            for batch in self.created:
                self._end(batch)

    def serve(
        self, provider: str, request: ServerRequest
    ) -> tuple[Json | bytes, Drop | Hang | None]:
        """The body of the reply, and the fault that keeps it from the client."""
        route = _ROUTE.fullmatch(request.path)
        if not route:
            raise RejectedError(f"Unknown path {request.path}.", "not_found")
        kind, name, verb = route.groups()
        if verb in ("content", "results") and self.download is not None:
            return self.download, None
        with self._lock:
            if kind == "files":
                return self._file(request, name, verb), None
            if name:
                return self._one(provider, request.method, name, verb), None
            if request.method == "GET":
                own = [batch for batch in self.created if batch.envelope.provider == provider]
                return page([self._view(batch) for batch in reversed(own)], request.query), None
            fault = self.create_faults.pop(0) if self.create_faults else None
            if isinstance(fault, Failure):
                raise RejectedError(fault.message, fault.kind)
            return self._view(self._create(provider, request)), fault

    def _file(self, request: ServerRequest, name: str | None, verb: str | None) -> Json | bytes:
        if (request.method, name) == ("POST", None):
            form = _form(request)
            require(form["purpose"] == b"batch", "'purpose' must be 'batch'.")
            name = f"file-{len(self._files) + 1}"
            self._files[name] = form["file"]
            same = {"object": "file", "purpose": "batch", "status": "processed", "created_at": 0}
            return {"id": name, "bytes": len(form["file"]), "filename": "batch.jsonl", **same}
        if (request.method, verb) != ("GET", "content") or name not in self._files:
            raise RejectedError(f"No such file: {name}.", "not_found")
        return self._files[name]

    def _create(self, provider: str, request: ServerRequest) -> SimulatedBatch:
        body = exact_json.loads(request.read_body().decode())
        name = f"{'msg' * (provider == 'anthropic')}batch_{len(self.created) + 1}"
        if provider == "anthropic":
            path, protocol, created = "/v1/messages", "messages", {}
            requests = [(item["custom_id"], item["params"]) for item in body["requests"]]
            problem = _problem(provider, requests)
            require(not problem, problem or "")
        else:
            require(body["completion_window"] == "24h", "'completion_window' must be '24h'.")
            path, protocol, created = body["endpoint"], _ENDPOINTS[body["endpoint"]], body
            upload = self._files[body["input_file_id"]]
            lines = [exact_json.loads(line.decode()) for line in upload.splitlines()]
            requests = [(line["custom_id"], line["body"]) for line in lines]
            problem = _problem(provider, requests)
            if any((line["method"], line["url"]) != ("POST", path) for line in lines):
                problem = "Each line must POST to the batch's endpoint."
        envelope = Envelope(provider, protocol, path, request.headers, batch=True)
        self.created.append(SimulatedBatch(name, envelope, requests, created, problem=problem))
        return self.created[-1]

    def _one(self, provider: str, method: str, name: str, verb: str | None) -> Json | bytes:
        found = (b for b in self.created if (b.id, b.envelope.provider) == (name, provider))
        batch = next(found, None)
        if batch is None or (method == "POST") != (verb == "cancel"):
            raise RejectedError(f"No such batch: {name}.", "not_found")
        if verb == "results":
            require(batch.results is not None, "The batch has not ended.")
            return _lines([_anthropic_line(result) for result in batch.results or ()])
        if verb == "cancel":
            require(batch.results is None, "The batch has already ended.")
            batch.cancelled = True
        else:
            batch.polls += 1
            due = self.polls is not None and batch.polls >= self.polls
            if due or batch.cancelled or batch.problem:
                self._end(batch)
        return self._view(batch)

    def _end(self, batch: SimulatedBatch) -> None:
        if batch.results is not None:
            return
        requests = [] if batch.problem else batch.requests
        run = self.done_before_cancel if batch.cancelled else len(requests)
        results = [self._run(batch.envelope, *request) for request in requests[:run]]
        results += [Result(custom_id, "canceled") for custom_id, _ in requests[run:]]
        random.Random(batch.id).shuffle(results)
        batch.results = results
        for side, good in (("output", True), ("error", False)):
            lines = [_openai_line(r) for r in results if (r.kind == "succeeded") == good]
            if lines and batch.envelope.provider == "openai":
                self._files[f"file-{batch.id}-{side}"] = _lines(lines)

    def _run(self, envelope: Envelope, custom_id: str, body: Json) -> Result:
        try:
            call = self._engine.read(envelope, body, len(_lines([body])))
            action = self._engine.act(call)
        except RejectedError as error:
            action = error.failure
        if isinstance(action, Answer):
            return Result(custom_id, "succeeded", 200, self._engine.answer(call, action))
        if isinstance(action, Failure):
            status, reply, _ = describe(action, envelope.provider, envelope.headers)
            return Result(custom_id, "errored", status, reply)
        return Result(custom_id, "expired")

    def _view(self, batch: SimulatedBatch) -> Json:
        counts = Counter(result.kind for result in batch.results or ())
        if batch.envelope.provider == "anthropic":
            return _anthropic_view(batch, counts, self._url)
        files = {f"{side}_file_id": f"file-{batch.id}-{side}" for side in ("output", "error")}
        files_made = {key: name if name in self._files else None for key, name in files.items()}
        return {**_openai_view(batch, counts), **files_made}


def _problem(provider: str, requests: list[tuple[str, Json]]) -> str | None:
    names = {name for name, _ in requests if re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name)}
    if not 0 < len(requests) <= _MAX_REQUESTS[provider]:
        return f"A batch holds 1 to {_MAX_REQUESTS[provider]} requests."
    if len(names) < len(requests):
        return "Each custom_id must be unique, and 1 to 64 letters, digits, '_' or '-'."
    if provider == "openai" and len({body["model"] for _, body in requests}) > 1:
        return "A batch may use only one model."
    return None


def _form(request: ServerRequest) -> dict[str, bytes]:
    boundary = request.headers["content-type"].split("boundary=")[1].strip('"')
    *parts, end = (b"\r\n" + request.read_body()).split(b"\r\n--" + boundary.encode())
    require(end.startswith(b"--"), "The multipart body has no closing boundary.")
    form = {}
    for part in parts[1:]:
        headers, _, content = part.partition(b"\r\n\r\n")
        form[re.findall(r'\bname="([^"]*)"', headers.decode())[0]] = content
    return form


def _lines(rows: list[Json]) -> bytes:
    return exact_json.to_bytes("".join(exact_json.dumps(row) + "\n" for row in rows))


def _anthropic_line(result: Result) -> Json:
    detail = {"message" if result.kind == "succeeded" else "error": result.body}
    outcome = {"type": result.kind, **(detail if result.body else {})}
    return {"custom_id": result.custom_id, "result": outcome}


def _openai_line(result: Result) -> Json:
    line: dict[str, Any] = {"id": f"batch_req_{result.custom_id}", "custom_id": result.custom_id}
    if result.body:
        response = {"status_code": result.status, "request_id": "req_0", "body": result.body}
        return {**line, "response": response, "error": None}
    code = "batch_expired" if result.kind == "expired" else "batch_cancelled"
    return {**line, "response": None, "error": {"code": code, "message": "It was never run."}}


def _anthropic_view(batch: SimulatedBatch, counts: Counter[str], url: str) -> Json:
    ended = batch.results is not None
    running = "canceling" if batch.cancelled else "in_progress"
    return {
        "id": batch.id,
        "type": "message_batch",
        "processing_status": "ended" if ended else running,
        "request_counts": {
            "processing": 0 if ended else len(batch.requests),
            **{kind: counts[kind] for kind in ("succeeded", "errored", "canceled", "expired")},
        },
        "created_at": rfc3339(batch.created_at),
        "expires_at": rfc3339(batch.created_at + _DAY_S),
        "ended_at": rfc3339(time.time()) if ended else None,
        "results_url": f"{url}/v1/messages/batches/{batch.id}/results" if ended else None,
    }


def _openai_view(batch: SimulatedBatch, counts: Counter[str]) -> Json:
    errors = None
    if batch.results is None:
        status = "cancelling" if batch.cancelled else "in_progress" if batch.polls else "validating"
    elif batch.problem:
        status = "failed"
        errors = {"object": "list", "data": [{"code": "invalid_request", "message": batch.problem}]}
    else:
        status = "cancelled" if batch.cancelled else "expired" if counts["expired"] else "completed"
    good = counts["succeeded"]
    failed = sum(counts.values()) - good
    return {
        "metadata": None,
        **batch.created,
        "id": batch.id,
        "object": "batch",
        "status": status,
        "errors": errors,
        "created_at": batch.created_at,
        "expires_at": batch.created_at + _DAY_S,
        "request_counts": {"total": len(batch.requests), "completed": good, "failed": failed},
    }
