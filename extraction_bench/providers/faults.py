"""What a failed call means. The body decides before the status: one 429 means a rate limit,
another that the money has run out.

An error that is not in a provider's own form may come from a proxy or gateway. It says nothing
about the document, so it never finishes one, and from 500 up it says nothing about the bill.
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
# Sent by whatever stands in front of the model, which may have run all the same.
_GAVE_UP_WAITING = (499, 502, 504, *range(520, 529))
# How providers refuse a schema or a forced tool. Gemini may say no more than "invalid argument".
_ABOUT_MECHANISM = re.compile(
    r"schema|grammar|response_format|output_config|tool.choice|forced tool|function tools"
    r"|too many states|union types|invalid argument|no endpoints found that",
    re.IGNORECASE,
)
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
        ("api key not valid", "api key expired", "anthropic-workspace-id"),
    ),
    _FaultRule(
        FaultKind.BLOCKED,
        (200, 400, 403),
        "content_filter content_policy_violation moderation invalid_prompt",
    ),
    _FaultRule(
        FaultKind.BLOCKED,
        (400, 403),
        "",
        ("requires moderation", "content exists risk", "blocked by content filtering policy"),
    ),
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
            "longer than the context length",
            "input is too long for requested model",
            "pdf pages may be provided",
            "image dimensions exceed",
            "patches after processing",
        ),
    ),
    # OpenRouter has the model, but no host for it that takes the mechanism.
    _FaultRule(FaultKind.BAD_REQUEST, (404,), "", ("no endpoints found that",)),
    _FaultRule(
        FaultKind.BAD_MODEL,
        (200, 400, 403),
        "model_not_found not_found_error",
        (
            "model not exist",
            "not a valid model",
            "invalid model",
            "access to model",
            "access to the model",
            "model identifier is invalid",
            "with on-demand throughput",
        ),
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
    424: FaultKind.TRANSIENT,
    429: FaultKind.RATE_LIMIT,
}


def http_fault(
    status: int, headers: Mapping[str, str], body: str, bare_errors: bool = False
) -> Fault:
    """The meaning of a reply whose status is not a success. Only an unknown outcome may be billed.

    `bare_errors` says that the provider's own errors may hold a message and nothing else.
    """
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
    own = _is_own_form(document or {}, error) or (bare_errors and bool(text_at(error, "message")))
    kind = _kind_by_body(status, error, message)
    if kind is None or body.lstrip().startswith("<"):
        kind = _kind_by_status(status, headers)
        timed_out = status in _GAVE_UP_WAITING or (status == 408 and bare_errors)
        if timed_out or (status >= 500 and not own):
            kind = FaultKind.UNKNOWN_OUTCOME
        elif not own and (status == 403 or kind is FaultKind.BAD_REQUEST):
            kind = FaultKind.GATEWAY
    if "anthropic-workspace-id" in message:
        message = f"set ANTHROPIC_WORKSPACE_ID to the id of this key's workspace ({message})"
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
    may_have_run = kind in (FaultKind.TRANSIENT, FaultKind.BLOCKED, FaultKind.BAD_REQUEST)
    return Fault(kind, line, wait_hint({}, error), maybe_billed=may_have_run, usage=usage)


def came_from_gateway(status: int | None, body: str) -> bool:
    """Whether a stored error was not the provider's. A long one is stored cut short."""
    cut_short = len(body) > 1000 and body.startswith("{") and parse_object(body) is None
    if status is None or status == 200 or cut_short:
        return False
    return http_fault(status, {}, body).kind in (FaultKind.GATEWAY, FaultKind.BAD_KEY)


def is_about_mechanism(message: str) -> bool:
    """Whether a refused request might be taken with another mechanism."""
    return bool(_ABOUT_MECHANISM.search(message))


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
    error = document.get("error") or document.get("detail") or document.get("Message")
    if isinstance(error, str):
        return {**document, "message": text_at(document, "message") or error}
    return error if isinstance(error, dict) else document


def _is_own_form(document: Mapping[str, Any], error: Mapping[str, Any]) -> bool:
    """Every provider wraps an object under `error` or marks it, and gives its type or code."""
    if document.get("object") == "error" or objects_at(document, "detail"):
        return True
    wrapped = isinstance(document.get("error"), dict)
    return wrapped and any(error.get(key) for key in ("type", "code", "status"))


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
