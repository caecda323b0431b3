"""What to do about each kind of fault. Pure: the caller does the waiting and the stopping."""

from __future__ import annotations

from collections import Counter
from enum import Enum
from typing import NamedTuple

from extraction_bench.providers.exchange import FaultKind


class Action(Enum):
    FAIL_DOCUMENT = "fail the document, which the next start asks again"
    FINISH_DOCUMENT = "finish the document: asking again cannot help"
    STOP_RUN = "stop the run"
    STOP_PROVIDER = "stop every run on this provider"


class RetryLimits(NamedTuple):
    timeout_s: float
    max_attempts: int
    max_wait_s: float  # for a rate limit that lets nothing through


class RetryRule(NamedTuple):
    tries: int | None  # None: as many as --max-attempts
    action: Action
    advice: str = ""


RULES = {
    # Waiting for a rate limit uses up no attempt. Its real bound is in seconds (--max-wait).
    FaultKind.RATE_LIMIT: RetryRule(50, Action.FAIL_DOCUMENT),
    FaultKind.TRANSIENT: RetryRule(None, Action.FAIL_DOCUMENT),
    # Each of these may have been billed, so one more try is all that they get.
    FaultKind.UNKNOWN_OUTCOME: RetryRule(2, Action.FAIL_DOCUMENT),
    FaultKind.UNREACHABLE: RetryRule(
        None, Action.STOP_PROVIDER, "Check the address, the network and the proxy variables."
    ),
    FaultKind.BAD_REQUEST: RetryRule(1, Action.FAIL_DOCUMENT),
    FaultKind.GATEWAY: RetryRule(
        1,
        Action.FAIL_DOCUMENT,
        "This is not the provider's own error: check the address, and any proxy or gateway.",
    ),
    FaultKind.OVER_RATE_LIMIT: RetryRule(1, Action.FAIL_DOCUMENT),
    FaultKind.TOO_LONG: RetryRule(1, Action.FINISH_DOCUMENT),
    FaultKind.BLOCKED: RetryRule(1, Action.FINISH_DOCUMENT),
    FaultKind.BAD_MODEL: RetryRule(
        1, Action.STOP_RUN, "Check the model's name and address; `models` lists what a key can use."
    ),
    FaultKind.BAD_KEY: RetryRule(
        1, Action.STOP_PROVIDER, "Check the key, then run this command again."
    ),
    FaultKind.NO_CREDIT: RetryRule(
        1, Action.STOP_PROVIDER, "Add credit or raise the account's limit, then run this again."
    ),
}
# A server that has answered may be restarting; one that never has is likely a wrong address.
_TRIES_IF_NEVER_REACHED = 3


def may_retry(kind: FaultKind, seen: Counter[FaultKind], max_attempts: int, reached: bool) -> bool:
    """Whether a call that has met the faults in `seen`, the latest being `kind`, goes out again."""
    tries = RULES[kind].tries or max_attempts
    if kind is FaultKind.RATE_LIMIT:
        return seen[kind] < tries
    if kind is FaultKind.UNREACHABLE and not reached:
        tries = _TRIES_IF_NEVER_REACHED
    return seen[kind] < tries and sum(seen.values()) - seen[FaultKind.RATE_LIMIT] < max_attempts


def backoff_s(failures: int, jitter: float) -> float:
    """From half a second, doubling to 30. `jitter` is between 0 and 1."""
    return min(30.0, 0.5 * 2.0 ** min(failures - 1, 10)) * (0.5 + jitter / 2)
