"""The HTTP API of openapi.json: each route reads its body, calls the service and replies."""

from __future__ import annotations

import itertools
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from extraction_bench import __version__
from extraction_bench.errors import BenchError, InputError, OverBudgetError
from extraction_bench.files import bundled
from extraction_bench.gates.verdict import NoVerdictError
from extraction_bench.net.server import HttpError, ServerRequest
from extraction_bench.server.access import AccessRules
from extraction_bench.server.decisions import ConflictError, NotOfferedError
from extraction_bench.server.models import BusyError, NoAnswerError
from extraction_bench.server.replies import JSON, ServerReply, json_reply
from extraction_bench.server.service import Service
from extraction_bench.validation import (
    TEXT,
    read_options,
    rule,
)

_Body = Mapping[str, str]
_FILLED = rule("text, and not empty", TEXT.read)
_NAME = rule("text: a name that GET /fields lists", TEXT.read)
# The first that fits. Any other failure is the server's own.
_STATUSES = (
    (NotOfferedError, 404),
    (ConflictError, 409),
    (NoVerdictError, 422),
    (InputError, 400),
    (OverBudgetError, 402),
    (NoAnswerError, 502),
    (BusyError, 503),
)


class _Route(NamedTuple):
    methods: Sequence[str]
    answer: Callable[[Service, _Body], ServerReply]
    required: Sequence[str] = ()  # keys of the body
    optional: Sequence[str] = ()


def _page(service: Service, body: _Body) -> ServerReply:
    return ServerReply(200, service.page(), "text/html; charset=utf-8")


def _health(service: Service, body: _Body) -> ServerReply:
    return json_reply(200, {"status": "ok", "version": __version__})


def _fields(service: Service, body: _Body) -> ServerReply:
    return json_reply(200, service.describe())


def _openapi(service: Service, body: _Body) -> ServerReply:
    return ServerReply(200, bundled("extraction_bench.server", "openapi.json"))


def _extract(service: Service, body: _Body) -> ServerReply:
    if ("text" in body) == ("document_id" in body):
        raise HttpError(400, "Give either 'text' or 'document_id'.")
    if "text" in body:
        return json_reply(200, service.extract_text(body["extractor"], body["text"]))
    return json_reply(200, service.extract_document(body["extractor"], body["document_id"]))


def _run(service: Service, body: _Body) -> ServerReply:
    return json_reply(200, service.score(body["extractor"]))


def _compare(service: Service, body: _Body) -> ServerReply:
    verdict = service.compare(body["baseline"], body["candidate"])
    return json_reply(200 if verdict.accepted else 409, verdict.to_json())


def _picture(service: Service, body: _Body) -> ServerReply:
    return json_reply(200, service.review.picture(body["document_id"], body["page"]))


def _decisions(service: Service, body: _Body) -> ServerReply:
    return json_reply(200, service.review.decisions())


def _decide(service: Service, body: _Body) -> ServerReply:
    return json_reply(200, service.review.decide({**dict.fromkeys(_DECISION, ""), **body}))


def _scores(service: Service, body: _Body) -> ServerReply:
    return json_reply(200, service.review.scores())


_DECISION = (
    "decision",
    "new_value",
    "version",
    "label",
    "note",
    "category",
    "models",
    "passage",
    "digest",
)
_READ, _POST = ("GET", "HEAD"), ("POST",)
ROUTES = {
    "/": _Route(_READ, _page),
    "/health": _Route(_READ, _health),
    "/fields": _Route(_READ, _fields),
    "/openapi.json": _Route(_READ, _openapi),
    "/extract": _Route(_POST, _extract, ("extractor",), ("text", "document_id")),
    "/picture": _Route(_POST, _picture, ("document_id", "page")),
    "/decisions": _Route(_READ, _decisions),
    "/decide": _Route(_POST, _decide, ("sheet", "id", "field"), _DECISION),
    "/scores": _Route(_READ, _scores),
    "/qa/run": _Route(_POST, _run, ("extractor",)),
    "/qa/compare": _Route(_POST, _compare, ("baseline", "candidate")),
}


@dataclass(frozen=True)
class Router:
    service: Service
    access: AccessRules
    notify: Callable[[str], None]

    def __call__(self, request: ServerRequest) -> ServerReply:
        self.access.admit(request)
        route = ROUTES.get(request.path)
        if route is None:
            raise HttpError(404, f"There is no such path. The paths are {', '.join(ROUTES)}.")
        if request.method not in route.methods:
            allow = ", ".join(route.methods)
            raise HttpError(405, f"{request.path} takes {allow}.", {"Allow": allow})
        body = _body(request, route) if request.method in _POST else {}
        try:
            return route.answer(self.service, body)
        except HttpError:
            raise
        except Exception as error:
            raise self._failure(request, error) from error

    def _failure(self, request: ServerRequest, error: Exception) -> HttpError:
        for kind, status in _STATUSES:
            # A GET has no input, so what is wrong there is in the workspace.
            if isinstance(error, kind) and request.method in _POST:
                return HttpError(status, str(error))
        cause = error if isinstance(error, BenchError) else f"{type(error).__name__}: {error}"
        self.notify(f"error: {request.method} {request.path}: {cause}")
        return HttpError(500, "The server failed. Its terminal shows the cause.")


def _body(request: ServerRequest, route: _Route) -> _Body:
    # A browser sends this type to another origin only after a preflight, which we never allow.
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != JSON:
        raise HttpError(415, f"Send the body with 'Content-Type: {JSON}'.")
    try:
        # No key takes a number, and a float is read in linear time where a huge integer is not.
        body = json.loads(request.read_body().decode("utf-8-sig"), parse_int=float)
    except (ValueError, RecursionError) as error:
        raise HttpError(400, f"The body is not JSON in UTF-8: {error}.") from None
    keys = [*route.required, *route.optional]
    if not isinstance(body, dict):
        raise HttpError(400, f"The body must be a JSON object. The keys are {', '.join(keys)}.")
    problems: list[str] = []
    rules = {**dict.fromkeys(route.required, _NAME), **dict.fromkeys(route.optional, _FILLED)}
    # One key too many shows that a body is wrong, so a huge one is refused quickly.
    first = dict(itertools.islice(body.items(), len(keys) + 1))
    read_options(first, rules, "The body", problems, required=route.required)
    if problems:
        raise HttpError(400, problems[0])
    return body
