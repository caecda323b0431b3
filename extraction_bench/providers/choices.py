"""Settle the mechanism, reasoning and output limit, and explain what a provider would refuse."""

from __future__ import annotations

from typing import NamedTuple

from extraction_bench.errors import InputError, did_you_mean
from extraction_bench.providers.exchange import (
    MECHANISMS,
    REASONING_LEVELS,
    RefusedCombinationError,
)
from extraction_bench.providers.names import Identity
from extraction_bench.providers.settings import Settings

LEAST_THINKING_BUDGET = 1024


class Choices(NamedTuple):
    mechanism: str
    reasoning: str | None  # None sends no switch
    can_force_tool: bool


def choose(name: str, identity: Identity, settings: Settings) -> Choices:
    entry = identity.entry
    reasoning = _reasoning(name, identity, settings.reasoning)
    can_force = entry.forced_tool == "always" or (
        entry.forced_tool == "without_reasoning" and reasoning == "off"
    )
    _check_output_limit(name, identity, settings.max_output_tokens, reasoning)
    return Choices(_mechanism(name, identity, settings.mechanism, can_force), reasoning, can_force)


def _mechanism(name: str, identity: Identity, asked: str | None, can_force: bool) -> str:
    provider = identity.provider
    if asked is None:
        usual = provider.default_mechanism
        return "strict" if usual == "tool" and not can_force else usual
    _require_known("--mechanism", asked, MECHANISMS)
    if asked not in provider.mechanisms:
        raise RefusedCombinationError(
            f"{name}: {provider.title} has no {asked} mode. "
            f"Give --mechanism one of {', '.join(provider.mechanisms)}."
        )
    return asked


def _reasoning(name: str, identity: Identity, asked: str | None) -> str | None:
    levels, default = identity.entry.reasoning, identity.entry.default_reasoning
    if asked is None:
        return default
    level = asked.strip().lower()
    _require_known("--reasoning", level, ("on", "none", *REASONING_LEVELS))
    if level == "none":
        level = "off"
    elif level == "on":
        usable = (each for each in (default, "medium", *levels) if each and each in levels)
        level = next((each for each in usable if each != "off"), "on")
    if level not in levels:
        what = "cannot turn reasoning off" if level == "off" else f"has no reasoning {level!r}"
        way_out = f"Give --reasoning one of {', '.join(levels)}" if levels else "Drop --reasoning"
        raise RefusedCombinationError(f"{name} {what}. {way_out}.")
    return level


def _require_known(flag: str, word: str, known: tuple[str, ...]) -> None:
    if word not in known:
        raise InputError(
            f"{flag}: {word!r} is not one of {', '.join(known)}.{did_you_mean(word, known)}"
        )


def _check_output_limit(name: str, identity: Identity, limit: int, reasoning: str | None) -> None:
    entry = identity.entry
    if type(limit) is not int or not 1 <= limit <= 10**9:
        raise InputError(f"--max-output-tokens: found {limit!r}; give a whole number such as 4000.")
    if entry.max_output and limit > entry.max_output:
        raise RefusedCombinationError(
            f"{name} writes at most {entry.max_output:,} tokens. "
            f"Lower --max-output-tokens from {limit:,}."
        )
    thinks = reasoning not in (None, "off")
    if thinks and entry.thinking == "budget" and limit <= LEAST_THINKING_BUDGET:
        raise RefusedCombinationError(
            f"{name} sets aside at least {LEAST_THINKING_BUDGET:,} output tokens for reasoning. "
            "Raise --max-output-tokens above that, or give --reasoning off."
        )
