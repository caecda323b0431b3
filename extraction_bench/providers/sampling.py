"""A prompt's own settings in a request: which a model refuses, and what `params` may not touch."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from extraction_bench.errors import option
from extraction_bench.providers.exchange import RefusedCombinationError

if TYPE_CHECKING:
    from extraction_bench.providers.wire.base import Wire

# In lower case and without underscores, as each provider spells them its own way.
_PROTECTED = {
    key: reason
    for reason, keys in {
        "the cap rests on the model": "model models route fallbacks",
        "the cap rests on the output limit": "maxtokens maxcompletiontokens maxoutputtokens "
        "maxnewtokens npredict numpredict",
        "the cap rests on one answer a request": "n ncmpl bestof candidatecount",
        "the cap rests on the list price": "servicetier speed inferencegeo cachecontrol "
        "promptcacheoptions promptcacheretention cachedcontent tools mcpservers plugins "
        "websearchoptions prediction modalities responsemodalities previousresponseid conversation",
        "replies are read whole": "stream background",
        "the prompt gives the turns": "messages input contents prompt system instructions "
        "systeminstruction",
        "it is a key of the prompt itself": "temperature topp",
    }.items()
    for key in keys.split()
}
_NESTED = ("generationconfig", "options", "extrabody")  # where servers look for the same keys


def check_sampling(wire: Wire, sampling: Mapping[str, float]) -> None:
    model, entry = wire.api_name, wire.entry
    if "seed" in sampling and not wire.takes_seed:
        raise RefusedCombinationError(f"{model} takes no seed with these settings. Leave it out.")
    given = " or ".join(key for key in sampling if key != "seed")
    if not given:
        return
    needs_reasoning_off = entry.sampling == "without_reasoning" and wire.reasoning != "off"
    if entry.sampling == "never" or (needs_reasoning_off and "off" not in entry.reasoning):
        raise RefusedCombinationError(f"{model} takes no {given}. Leave it out.")
    if needs_reasoning_off:
        raise RefusedCombinationError(
            f"{model} takes no {given} while it reasons. Give {option('reasoning', 'off')}, "
            "or leave it out."
        )
    if " or " in given and entry.sampling != "always" and not wire.takes_top_p_with_temperature:
        raise RefusedCombinationError(f"{model} takes {given}, but not both. Leave one out.")
    if sampling.get("temperature", 0) > wire.highest_temperature:
        raise RefusedCombinationError(
            f"{model} takes a temperature up to {wire.highest_temperature}. Lower it."
        )


def check_params(params: Mapping[str, Any]) -> None:
    for key, value in params.items():
        if reason := _PROTECTED.get(_plain(key)):
            raise RefusedCombinationError(f'"params" cannot set {key!r}: {reason}. Take it out.')
        if _plain(key) in _NESTED and isinstance(value, Mapping):
            check_params(value)


def merged(body: Mapping[str, Any], params: Mapping[str, Any], path: str = "") -> dict[str, Any]:
    """The body with further members, at any depth. None of its own is replaced."""
    result = dict(body)
    # Gemini reads both spellings of a key, so generation_config must join generationConfig.
    spellings = {_plain(key): key for key in body}
    for given, value in params.items():
        key = spellings.get(_plain(given), given)
        if isinstance(value, Mapping) and isinstance(body.get(key), Mapping):
            result[key] = merged(body[key], value, f"{path}{key}.")
        elif result.setdefault(key, value) != value:
            raise RefusedCombinationError(
                f'"params" cannot change {path + key!r}, which the request already has. Take '
                f"it out; {option('reasoning')} and {option('mechanism')} set most such keys."
            )
    return result


def _plain(key: str) -> str:
    return key.lower().replace("_", "")
