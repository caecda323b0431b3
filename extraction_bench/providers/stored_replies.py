"""What a model wrote, out of a response body that was stored without its wire format."""

from __future__ import annotations

from functools import cache

from extraction_bench.providers.exchange import Reply
from extraction_bench.providers.names import find_target
from extraction_bench.providers.prices import PriceList
from extraction_bench.providers.settings import Settings
from extraction_bench.providers.wire.base import Wire
from extraction_bench.providers.wire.chat import Chat
from extraction_bench.providers.wire.generate_content import GenerateContent
from extraction_bench.providers.wire.messages import Messages
from extraction_bench.providers.wire.responses import Responses


def reply_text(body: str) -> str | None:
    """None if it is a reply in no format, as the body of an error is."""
    replies = (wire.decode(body) for wire in _readers())
    return next((reply.text for reply in replies if isinstance(reply, Reply)), None)


@cache
def _readers() -> list[Wire]:
    """Each format, for a placeholder model that is never asked."""
    settings = Settings("prompt", base_url="http://localhost")
    target = find_target("any", settings, PriceList("", {}, (), (), ()), {})
    return [wire(target, settings) for wire in (Chat, Messages, GenerateContent, Responses)]
