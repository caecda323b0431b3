"""What a user may choose about how a model is asked, checked against what the model takes."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from extraction_bench.errors import InputError, did_you_mean, option
from extraction_bench.providers.exchange import (
    MECHANISMS,
    REASONING_LEVELS,
    RefusedCombinationError,
)

if TYPE_CHECKING:
    from extraction_bench.providers.provider import Target

DEFAULT_MAX_OUTPUT_TOKENS = 4000
LEAST_THINKING_BUDGET = 1024


class Settings(NamedTuple):
    """None leaves a choice to the provider and to the model's entry in the price list."""

    mechanism: str | None = None
    reasoning: str | None = None
    max_output_tokens: int = DEFAULT_MAX_OUTPUT_TOKENS
    base_url: str | None = None
    price: tuple[float, float] | None = None  # dollars per million input and output tokens
    sends_pdf: bool = False
    as_first_release: bool = False  # ask as release 0.1.0 did, to go on with one of its runs


def with_defaults(target: Target, settings: Settings) -> Settings:
    """The settings with the model's defaults filled in. Reasoning still None sends no switch."""
    reasoning = _reasoning(target, settings.reasoning)
    _check_output_limit(target, settings.max_output_tokens, reasoning)
    mechanism = _mechanism(target, settings.mechanism, target.entry.can_force_tool(reasoning))
    return settings._replace(mechanism=mechanism, reasoning=reasoning)


def _mechanism(target: Target, asked: str | None, can_force: bool) -> str:
    provider = target.provider
    if asked is None:
        usual = provider.default_mechanism
        return provider.unforced_mechanism if usual == "tool" and not can_force else usual
    _require_known("mechanism", asked, MECHANISMS)
    if asked not in provider.mechanisms:
        raise RefusedCombinationError(
            f"{target.name}: {provider.title} has no {asked} mode. "
            f"Give {option('mechanism')} one of {', '.join(provider.mechanisms)}."
        )
    return asked


def _reasoning(target: Target, asked: str | None) -> str | None:
    levels, default = target.entry.reasoning, target.entry.default_reasoning
    if asked is None:
        return default
    level = asked.strip().lower()
    _require_known("reasoning", level, ("on", "none", *REASONING_LEVELS))
    if level == "none":
        level = "off"
    elif level == "on":
        usable = (each for each in (default, "medium", *levels) if each and each in levels)
        level = next((each for each in usable if each != "off"), "on")
    if level not in levels:
        what = "cannot turn reasoning off" if level == "off" else f"has no reasoning {level!r}"
        name = option("reasoning")
        way_out = f"Give {name} one of {', '.join(levels)}" if levels else f"Drop {name}"
        raise RefusedCombinationError(f"{target.name} {what}. {way_out}.")
    return level


def _require_known(name: str, word: str, known: tuple[str, ...]) -> None:
    if word not in known:
        raise InputError(
            f"{option(name)}: {word!r} is not one of {', '.join(known)}.{did_you_mean(word, known)}"
        )


def _check_output_limit(target: Target, limit: int, reasoning: str | None) -> None:
    entry, name = target.entry, option("max_output_tokens")
    if type(limit) is not int or not 1 <= limit <= 10**9:
        raise InputError(f"{name}: found {limit!r}; give a whole number such as 4000.")
    if entry.max_output and limit > entry.max_output:
        raise RefusedCombinationError(
            f"{target.name} writes at most {entry.max_output:,} tokens. "
            f"Lower {name} from {limit:,}."
        )
    thinks = reasoning not in (None, "off")
    if thinks and entry.thinking == "budget" and limit <= LEAST_THINKING_BUDGET:
        raise RefusedCombinationError(
            f"{target.name} sets aside at least {LEAST_THINKING_BUDGET:,} output tokens for "
            f"reasoning. Raise {name} above that, or give {option('reasoning', 'off')}."
        )
