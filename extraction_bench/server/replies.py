"""The server's replies: one for each connection, with a refusal as JSON too."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from http import HTTPStatus
from typing import Any, NamedTuple

from extraction_bench.files import FORMAT
from extraction_bench.net.server import ClientConnection, HttpError, ServerRequest

JSON = "application/json"
_EVERY_REPLY = {
    "Connection": "close",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class ServerReply(NamedTuple):
    status: int
    body: bytes
    content_type: str = JSON


def json_reply(status: int, document: Mapping[str, Any]) -> ServerReply:
    text = json.dumps({"format": FORMAT, **document}, indent=2, default=str)
    return ServerReply(status, f"{text}\n".encode("ascii"))


def reply_once(
    respond: Callable[[ServerRequest], ServerReply], connection: ClientConnection
) -> None:
    method, headers = None, _EVERY_REPLY
    try:
        request = connection.read_request()
        method = request.method
        reply = respond(request)
    except HttpError as error:
        reply = json_reply(error.status, {"error": str(error)})
        headers = {**headers, **error.headers}
    connection.send(
        f"{reply.status} {HTTPStatus(reply.status).phrase}",
        {"Content-Type": reply.content_type, "Content-Length": len(reply.body), **headers},
        b"" if method == "HEAD" else reply.body,
    )
    connection.linger()
