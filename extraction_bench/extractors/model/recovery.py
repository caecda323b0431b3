"""The recovery policies: what, if anything, is asked after a poor first answer."""

from __future__ import annotations

from typing import TYPE_CHECKING

from extraction_bench.providers.exchange import Finish, Reply
from extraction_bench.providers.model import Model

if TYPE_CHECKING:  # `estimate` reads no replies, and starts sooner without their parsers
    from extraction_bench.extractors.model.replies import CheckedReply

DEFAULT_POLICY = "stack"
BIGGER = 4  # times the output limit and the deadline


def bigger_limit(model: Model) -> int:
    wanted = model.max_output_tokens * BIGGER
    return min(wanted, model.output_ceiling or wanted)


def next_step(policy: str, reply: Reply, first: CheckedReply) -> str | None:
    """`retry`, `feedback`, `bigger` or None. Only `stack` skips it when local repair suffices."""
    complete = not first.repaired.dropped if policy == "stack" else first.kind == "ok"
    if complete or policy == "local":
        return None
    if policy in ("bigger", "stack") and reply.finish is Finish.CUT_OFF:
        return "bigger"
    if policy == "bigger":
        return None
    # Providers reject an empty assistant turn, and one that they marked as malformed or refused.
    can_return = (reply.tool_called or reply.text.strip()) and reply.finish not in (
        Finish.BAD_STRUCTURE,
        Finish.REFUSED,
    )
    return "feedback" if policy != "retry" and can_return else "retry"
