"""What a model wrote, out of a response body that was stored without its wire format."""

from __future__ import annotations

from functools import cache

from extraction_bench.providers.exchange import Reply
from extraction_bench.providers.model import Model, resolve_model
from extraction_bench.providers.prices import PriceList
from extraction_bench.providers.settings import Settings


def reply_text(body: str) -> str | None:
    """None if it is a reply in no format, as the body of an error is."""
    replies = (model.decode(200, {}, body) for model in _readers())
    return next((reply.text for reply in replies if isinstance(reply, Reply)), None)


@cache
def _readers() -> list[Model]:
    """A placeholder model for each format. None is ever asked."""
    plain = Settings("prompt", base_url="http://localhost")
    reasoning = Settings("tool", "low", base_url="http://localhost")  # takes the Responses API
    formats = (("openai", plain), ("anthropic", plain), ("gemini", plain), ("openai", reasoning))
    prices = PriceList("", {}, (), (), ())
    return [resolve_model(f"{name}/any", settings, prices, {}) for name, settings in formats]
