"""What a failed call means. The body decides before the status: one 429 means a rate limit,
another that the money has run out.
"""

from __future__ import annotations

import re
from collections.abc import Container, Mapping
from typing import Any, NamedTuple

from extraction_bench.providers.exchange import Fault, FaultKind, Usage
from extraction_bench.providers.limits import wait_hint
from extraction_bench.providers.reading import at, objects_at, parse_object, text_at

_LONGEST_MESSAGE = 400
_MOST_READ = 20_000
_ANY_STATUS = range(1000)
# llama.cpp names no wait while it loads a model, and the usual pauses are over in a few seconds.
_LOADING_WAIT_S = 5.0


class _FaultRule(NamedTuple):
    kind: FaultKind
    statuses: Container[int]
    codes: str = ""  # separated by spaces
    phrases: tuple[str, ...] = ()  # in lower case, for failures that have no code


_RULES = (
    _FaultRule(FaultKind.RATE_LIMIT, (402,), "in_flight_budget_exhausted"),
    _FaultRule(
        FaultKind.NO_CREDIT,
        _ANY_STATUS,
        "insufficient_quota credit_balance_exhausted organization_spend_limit_exceeded "
        "project_spend_limit_exceeded organization_usage_limit_exceeded billing_not_active "
        "api_key_spend_limit_exceeded billing_hard_limit_reached enforced_spend_limit_reached "
        "contract_spend_limit_reached billing_error",
        ("api usage limits", "credit balance is too low", "credits are depleted"),
    ),
    _FaultRule(FaultKind.BAD_MODEL, (429,), "daily_quota"),
    _FaultRule(
        FaultKind.OVER_RATE_LIMIT, (429,), "", ("request too large", "request is too large")
    ),
    _FaultRule(
        FaultKind.BAD_KEY,
        (200, 400, 403),
        "api_key_invalid invalid_api_key authentication_error",
        ("api key not valid", "api key expired"),
    ),
    _FaultRule(
        FaultKind.BLOCKED,
        (200, 400, 403),
        "content_filter content_policy_violation moderation invalid_prompt",
    ),
    _FaultRule(FaultKind.BLOCKED, (403,), "", ("moderation", "flagged")),
    _FaultRule(
        FaultKind.TOO_LONG,
        (200, 400, 413, 422, 500),
        "context_length_exceeded exceed_context_size_error request_too_large",
        (
            "maximum context length",
            "prompt is too long",
            "exceeds the maximum number of tokens allowed",
            "exceeds the available context size",
            "exceeds the context window",
        ),
    ),
    _FaultRule(
        FaultKind.BAD_MODEL,
        (200, 400, 403),
        "model_not_found not_found_error",
        ("model not exist", "not a valid model", "access to model"),
    ),
    _FaultRule(FaultKind.RATE_LIMIT, (200,), "rate_limit_exceeded rate_limit_error"),
    _FaultRule(FaultKind.BAD_REQUEST, (200,), "invalid_request_error"),
    _FaultRule(FaultKind.BAD_REQUEST, (500,), "", ("image input is not supported",)),  # llama.cpp
)
_BY_STATUS = {
    401: FaultKind.BAD_KEY,
    402: FaultKind.NO_CREDIT,
    403: FaultKind.BAD_KEY,
    404: FaultKind.BAD_MODEL,
    405: FaultKind.BAD_MODEL,
    407: FaultKind.BAD_KEY,
    408: FaultKind.TRANSIENT,
    409: FaultKind.TRANSIENT,
    410: FaultKind.BAD_MODEL,
    413: FaultKind.TOO_LONG,
    429: FaultKind.RATE_LIMIT,
}


def http_fault(status: int, headers: Mapping[str, str], body: str) -> Fault:
    """The meaning of a reply whose status is not a success. None of these is billed."""
    if 300 <= status < 400:
        target = one_line(headers.get("location", "").partition("?")[0]) or "another address"
        return Fault(
            FaultKind.BAD_MODEL,
            f"HTTP {status}: the server redirects to {target}. Redirects are not followed, "
            "because the key would go with them: make the final address the base URL.",
        )
    document = parse_object(body.strip().removeprefix("[").removesuffix("]"))
    error = _error_in(document) if document else {}
    message = text_at(error, "message") or _visible_text(body) or "no message"
    kind = _kind_by_body(status, error, message) or _kind_by_status(status, headers)
    wait_s = wait_hint(headers, error)
    if wait_s is None and status == 503 and "unavailable_error" in _codes(error):
        wait_s = _LOADING_WAIT_S
    return Fault(kind, one_line(f"HTTP {status}: {message}"), wait_s)


def fault_inside(holder: Mapping[str, Any], usage: Usage | None) -> Fault:
    """The meaning of an `error` inside HTTP 200, where `code` may hold the real status."""
    error = _error_in(holder)
    code = error.get("code")
    status = code if type(code) is int and 400 <= code < 600 else 200
    message = text_at(error, "message") or text_at(error, "code") or "no message"
    kind = _kind_by_body(status, error, message) or _kind_by_status(status, {})
    line = one_line(f"error inside HTTP 200: {message}")
    return Fault(kind, line, wait_hint({}, error), maybe_billed=True, usage=usage)


def gave_up(reason: str, usage: Usage | None, kind: FaultKind = FaultKind.TRANSIENT) -> Fault:
    return Fault(kind, one_line(f"the provider ended the reply: {reason}"), None, True, usage)


def unreadable(body: str, usage: Usage | None = None) -> Fault:
    found = _visible_text(body) or "the body is blank"
    message = one_line(f"HTTP 200 without a readable reply: {found}")
    return Fault(FaultKind.UNKNOWN_OUTCOME, message, maybe_billed=True, usage=usage)


def one_line(text: str) -> str:
    """Printable and short. It is cut between words, so an echoed key is whole or absent."""
    words = "".join(c if c.isprintable() else " " for c in text[:_MOST_READ]).split()
    line = " ".join(words)
    if len(line) <= _LONGEST_MESSAGE:
        return line
    return re.sub(r"[^ ,\"]*$", "", line[:_LONGEST_MESSAGE]).rstrip() + " ..."


def _error_in(document: Mapping[str, Any]) -> Mapping[str, Any]:
    error = document.get("error") or document.get("detail")
    if isinstance(error, str):
        return {**document, "message": text_at(document, "message") or error}
    return error if isinstance(error, dict) else document


def _visible_text(body: str) -> str:
    text = body.strip()[:_MOST_READ]
    return re.sub(r"<[^<>]*>", " ", text).strip() if text.startswith("<") else text


def _codes(error: Mapping[str, Any]) -> set[str]:
    details = objects_at(error, "details")
    codes = [
        text_at(error, "code"),
        text_at(error, "type"),
        text_at(error, "details", "error_code"),
        text_at(error, "metadata", "error_type"),
        text_at(error, "metadata", "reason"),
        *(text_at(detail, "reason") for detail in details),
    ]
    quotas = (text_at(v, "quotaId") for detail in details for v in objects_at(detail, "violations"))
    if any("PerDay" in quota for quota in quotas):
        codes.append("daily_quota")
    if at(error, "metadata", "flagged_input"):
        codes.append("moderation")
    return {code.lower() for code in codes}


def _kind_by_body(status: int, error: Mapping[str, Any], message: str) -> FaultKind | None:
    codes, words = _codes(error), message[:_MOST_READ].lower()
    for rule in _RULES:
        if status in rule.statuses and (
            codes.intersection(rule.codes.split()) or any(p in words for p in rule.phrases)
        ):
            return rule.kind
    return None


def _kind_by_status(status: int, headers: Mapping[str, str]) -> FaultKind:
    usual = FaultKind.BAD_REQUEST if 400 <= status < 500 else FaultKind.TRANSIENT
    kind = _BY_STATUS.get(status, usual)
    retryable = kind in (FaultKind.TRANSIENT, FaultKind.RATE_LIMIT)
    advice = headers.get("x-should-retry", "").strip().lower()
    if advice == "true" and not retryable:
        return FaultKind.TRANSIENT
    if advice == "false" and retryable:
        return FaultKind.BAD_REQUEST
    return kind
