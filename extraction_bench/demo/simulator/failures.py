"""Each provider's way of saying that a request failed."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

from extraction_bench.demo.simulator.actions import Failure, FailureKind
from extraction_bench.demo.simulator.call import Json


class Shape(NamedTuple):
    status: int
    name: str  # the error's type, or on Gemini its status
    code: str | None = None
    message: str = ""


_INVALID = "invalid_request_error"
_OPENAI: dict[FailureKind, Shape] = {
    "rate_limit": Shape(429, "tokens", "rate_limit_exceeded", "Rate limit reached."),
    "too_large_for_limit": Shape(
        429,
        "tokens",
        "rate_limit_exceeded",
        "Request too large for the tokens per min (TPM) limit.",
    ),
    "no_credit": Shape(429, "insufficient_quota", "insufficient_quota", "The quota is used up."),
    "bad_key": Shape(401, _INVALID, "invalid_api_key", "Incorrect API key provided: {key}."),
    "forbidden": Shape(403, _INVALID, None, "This key may not use this model."),
    "not_found": Shape(404, _INVALID, "model_not_found", "The model does not exist."),
    "bad_request": Shape(400, _INVALID, None, "The request is not valid."),
    "too_long": Shape(
        400, _INVALID, "context_length_exceeded", "The maximum context length was exceeded."
    ),
    "server_error": Shape(500, "server_error", None, "The server had an error."),
    "overloaded": Shape(503, "server_error", None, "The server is overloaded."),
}
# A shape without a message takes OpenAI's.
_SHAPES: dict[str, dict[FailureKind, Shape]] = {
    "deepseek": {
        "no_credit": Shape(402, "unknown_error", _INVALID, "Insufficient Balance"),
        "too_long": Shape(400, _INVALID, _INVALID),
    },
    "anthropic": {
        "rate_limit": Shape(429, "rate_limit_error"),
        "too_large_for_limit": Shape(429, "rate_limit_error"),
        "no_credit": Shape(400, _INVALID, None, "Your credit balance is too low."),
        "bad_key": Shape(401, "authentication_error"),
        "forbidden": Shape(403, "permission_error"),
        "not_found": Shape(404, "not_found_error"),
        "too_long": Shape(400, _INVALID, None, "prompt is too long"),
        "server_error": Shape(500, "api_error"),
        "overloaded": Shape(529, "overloaded_error"),
    },
    "gemini": {
        "rate_limit": Shape(429, "RESOURCE_EXHAUSTED"),
        "too_large_for_limit": Shape(429, "RESOURCE_EXHAUSTED"),
        "no_credit": Shape(402, "RESOURCE_EXHAUSTED"),
        "bad_key": Shape(400, "INVALID_ARGUMENT", "API_KEY_INVALID", "API key not valid: {key}."),
        "forbidden": Shape(403, "PERMISSION_DENIED"),
        "not_found": Shape(404, "NOT_FOUND"),
        "bad_request": Shape(400, "INVALID_ARGUMENT"),
        "too_long": Shape(
            400, "INVALID_ARGUMENT", None, "The input exceeds the maximum number of tokens allowed."
        ),
        "server_error": Shape(500, "INTERNAL"),
        "overloaded": Shape(503, "UNAVAILABLE"),
    },
}
_SHAPES["vertex"] = {**_SHAPES["gemini"], "bad_key": Shape(401, "UNAUTHENTICATED")}
_SHAPES["bedrock"] = {
    "bad_key": Shape(403, "AccessDeniedException", None, "The token is invalid or expired: {key}"),
    "not_found": Shape(
        400, "ValidationException", None, "The provided model identifier is invalid."
    ),
    "too_long": Shape(400, "ValidationException", None, "Input is too long for requested model."),
}
_SHAPES["ollama"] = {
    "too_long": Shape(400, _INVALID, None, "the prompt is longer than the context length")
}
_KEY_HEADERS = {
    "anthropic": "x-api-key",
    "gemini": "x-goog-api-key",
    "vertex": "x-goog-api-key",
    "azure": "api-key",
}
_RPC = "type.googleapis.com/google.rpc."


def sent_key(provider: str, headers: Mapping[str, str]) -> str:
    """For an AWS signature, the access key's id. The signature itself is not checked here."""
    given = headers.get("authorization", "")
    if provider == "bedrock" and given.startswith("AWS4-HMAC-SHA256 Credential="):
        return given.partition("=")[2].partition("/")[0]
    bearer = given.partition("Bearer ")[2]
    return headers.get(_KEY_HEADERS.get(provider, ""), "" if provider == "gemini" else bearer)


def describe(
    failure: Failure, provider: str, headers: Mapping[str, str]
) -> tuple[int, Json, dict[str, str]]:
    """The status, body and headers of a failure, given the headers of the request."""
    usual = _OPENAI[failure.kind]
    shape = _SHAPES.get(provider, {}).get(failure.kind, usual)
    message = failure.message or shape.message or usual.message
    message = message.replace("{key}", sent_key(provider, headers))
    wait = failure.retry_after_s
    if provider == "bedrock":
        return shape.status, {"message": message}, {"x-amzn-errortype": shape.name}
    if provider in ("gemini", "vertex"):
        details = [{"@type": _RPC + "ErrorInfo", "reason": shape.code}] if shape.code else []
        if wait is not None:
            details.append({"@type": _RPC + "RetryInfo", "retryDelay": f"{wait:.3f}s"})
        error = {"code": shape.status, "message": message, "status": shape.name, "details": details}
        return shape.status, {"error": error}, {}
    hints = {} if wait is None else {"retry-after": f"{wait:g}"}
    if provider == "anthropic":
        error = {"type": shape.name, "message": message}
        return shape.status, {"type": "error", "error": error, "request_id": "req_0"}, hints
    if wait is not None and provider != "deepseek":
        hints = {"retry-after": str(math.ceil(wait)), "retry-after-ms": str(math.ceil(wait * 1000))}
    error = {"message": message, "type": shape.name, "param": None, "code": shape.code}
    body = {"object": "error", **error} if provider == "mistral" else {"error": error}
    return shape.status, body, hints
