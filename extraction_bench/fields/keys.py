"""Which field a key or a column heading stands for."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable

from extraction_bench.text import bare_name

# In shorter names one character makes another word: "tax" and "tag".
_SHORTEST_WITH_TYPO = 4


def match_keys(keys: Iterable[str], names: Collection[str], typos: bool) -> dict[str, str]:
    """Map keys to names: exactly, then ignoring case and separators, then with one typo.

    No name is given twice. A key near two names, or two keys near one name, match nothing.
    """
    given = list(dict.fromkeys(keys))
    matched = {key: key for key in given if key in names}
    if len(matched) in (len(given), len(names)):
        return matched
    bare_names = {name: bare_name(name) for name in names}
    rest = {key: bare_name(key) for key in given if key not in matched and isinstance(key, str)}
    for near in (str.__eq__, _one_typo) if typos else (str.__eq__,):
        readings = {
            key: [name for name, other in bare_names.items() if bare and near(bare, other)]
            for key, bare in rest.items()
        }
        claims = Counter([*matched.values(), *(n for found in readings.values() for n in found)])
        for key, found in readings.items():
            if len(found) == 1 and claims[found[0]] == 1:
                matched[key] = found[0]
        rest = {key: bare for key, bare in rest.items() if not readings[key]}
    return {key: matched[key] for key in given if key in matched}


def _one_typo(key: str, name: str) -> bool:
    """One letter added, lost, changed or swapped. Digits tell fields apart, so they must match."""
    if len(name) < _SHORTEST_WITH_TYPO or abs(len(key) - len(name)) > 1:
        return False
    if list(filter(str.isdigit, key)) != list(filter(str.isdigit, name)):
        return False
    at = next((i for i, (a, b) in enumerate(zip(key, name)) if a != b), min(len(key), len(name)))
    a, b = key[at:], name[at:]
    return a[1:] in (b, b[1:]) or a == b[1:] or a[1::-1] + a[2:] == b
