"""Text, names and identifiers. Each keeps its characters; they differ in what comparing ignores."""

from __future__ import annotations

import dataclasses
import datetime
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Optional

from extraction_bench.errors import quoted
from extraction_bench.fields.field import Claim, Claims, Field, Pair, Span
from extraction_bench.fields.folding import phrase_spans
from extraction_bench.fields.matching import assign
from extraction_bench.fields.raw import UnreadableError
from extraction_bench.fields.similarity import similar, similar_index
from extraction_bench.fields.spellings import company_names
from extraction_bench.fields.spellings.numerals import json_number
from extraction_bench.fields.wording import caseless, loose_forms, plain_marks, plain_words

MATCHES = ("exact", "loose", "similar", "judge")

_BETWEEN_DIGITS = re.compile(r"(?<=\d) (?=\d)")
_SURROGATE = re.compile("[\ud800-\udfff]")
_JOINED = re.compile(r"(?<=[^\W_])(?=[-_/][0-9A-Za-z])|(?<=[0-9A-Za-z][-_/])(?=[^\W_])")
_HYPHEN = "[-‐‑‒–—―−－]"
_STEM = re.compile(r"\b\w{1,5}")
_LINE_BREAK = re.compile(r"(?<!\s)\s*\n\s*")
_HYPHENATION = re.compile(_HYPHEN + _LINE_BREAK.pattern)


def as_text(raw: Any) -> str:
    """A string as it is, or the digits of a number or date that a spreadsheet made of one."""
    if isinstance(raw, str):
        if not raw.isascii() and _SURROGATE.search(raw):
            raise UnreadableError(f"{quoted(raw)} holds half of a character (a lone surrogate)")
        return raw
    if isinstance(raw, (datetime.date, datetime.time)):
        return str(raw).removesuffix(" 00:00:00")
    if isinstance(raw, bool) or not isinstance(raw, (int, float, Decimal)):
        raise UnreadableError(f"expected text, found {quoted(raw)}")
    digits = str(json_number(raw))
    if "E" in digits:
        raise UnreadableError(f"{digits} is in exponent form, so its digits are lost")
    return digits


class JudgeVerdict(NamedTuple):
    same: bool
    reason: str = ""
    judge: str = ""  # the model


Verdicts = Callable[[str, str], Optional[JudgeVerdict]]  # from a label and an answer


def _unjudged(label: str, answer: str) -> None:
    return None


@dataclass(frozen=True)
class WordingField(Field):
    """Any string, compared by the rule in `match`."""

    free_text = True

    match: str = "exact"
    similarity: Decimal = Decimal("0.9")
    # Set at run time, not by a task file: the source of verdicts, and the field's path and
    # description for the judge.
    verdicts: Verdicts = dataclasses.field(default=_unjudged, compare=False)
    subject: tuple[str, str] = dataclasses.field(default=("", ""), compare=False)

    def exact_key(self, value: str) -> str:
        raise NotImplementedError

    def loose_keys(self, value: str) -> list[str]:
        """Two values that share one are the same under `loose`."""
        return loose_forms(plain_words(self.exact_key(value)), articles=not self.verbatim)

    @cached_property
    def _keys(self) -> Callable[[str], list[str]]:
        return lru_cache(maxsize=4096)(self.loose_keys)

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: part for name, part in vars(self).items() if name not in ("_keys", "verdicts")
        }

    def value_key(self, value: Any) -> str:
        return self.exact_key(value) if self.match == "exact" else self._keys(value)[0]

    def same(self, a: Any, b: Any) -> bool:
        if a == b or self.match == "exact":
            return super().same(a, b)
        ours, theirs = self._keys(a), self._keys(b)
        if not set(ours).isdisjoint(theirs):
            return True
        return self.match == "similar" and similar(ours[0], theirs[0], float(self.similarity))

    def keys_decide(self, claims: Sequence[Claim]) -> bool:
        if self.match in ("exact", "similar"):
            return self.match == "exact"
        return all(len(set(self._keys(claim.value))) == 1 for claim in claims)

    def index(self, values: Sequence[tuple[int, Any]]) -> Callable[[Any], Iterable[int]]:
        if self.match == "exact":
            return super().index(values)
        by_key: dict[str, list[int]] = {}
        for position, (_, value) in enumerate(values):
            for key in set(self._keys(value)):
                by_key.setdefault(key, []).append(position)
        texts = [self.value_key(value) for _, value in values if self.match == "similar"]
        near = similar_index(texts, float(self.similarity))

        def lookup(value: str) -> list[int]:
            keys = self._keys(value)
            found = {at for key in keys for at in by_key.get(key, ())}
            return [values[at][0] for at in (found.union(near(keys[0])) if texts else found)]

        return lookup

    def pair(self, expected: Claims, answered: Claims) -> list[Pair]:
        """A judge's verdicts come last, so that they never change what is paired."""
        pairs = super().pair(expected, answered)
        if self.match != "judge":
            return pairs
        if len(pairs) > 1 and not self.ordered:
            pairs = [*(p for p in pairs if p.same), *_by_words([p for p in pairs if not p.same])]
        return [
            pair._replace(same=True) if (found := self.verdict_on(pair)) and found.same else pair
            for pair in pairs
        ]

    def needs_judge(self, pair: Pair) -> bool:
        if self.match != "judge" or pair.expected is None or pair.answered is None:
            return False
        return not self.same(pair.expected.value, pair.answered.value)

    def verdict_on(self, pair: Pair) -> JudgeVerdict | None:
        if pair.expected and pair.answered and self.needs_judge(pair):
            return self.verdicts(pair.expected.value, pair.answered.value)
        return None

    def spec(self) -> dict[str, Any]:
        spec = super().spec()
        return {key: spec[key] for key in spec if key not in ("verdicts", "subject")}

    def likeness(self, a: Any, b: Any) -> float:
        return _overlap(_stems(a), _stems(b)) if self.match == "judge" else 0


def _stems(text: str) -> set[str]:
    return {*_STEM.findall(plain_words(text))}


def _overlap(ours: set[str], theirs: set[str]) -> float:
    return len(ours & theirs) / (len(ours | theirs) or 1)


def _by_words(pairs: Sequence[Pair]) -> list[Pair]:
    """A list's unmatched items, paired again so that the judge sees the likeliest partners."""
    expected = sorted((pair.expected for pair in pairs if pair.expected), key=repr)
    answered = sorted((pair.answered for pair in pairs if pair.answered), key=repr)
    padded = [[*side, *[None] * (len(pairs) - len(side))] for side in (expected, answered)]
    rows, columns = ([_stems(claim.value) if claim else set() for claim in side] for side in padded)

    def weights(row: int) -> list[int]:
        return [int(1000 * _overlap(rows[row], own)) for own in columns]

    return [
        pairs[0]._replace(expected=padded[0][row], answered=padded[1][column])
        for row, column in enumerate(assign(len(pairs), len(pairs), weights))
    ]


@dataclass(frozen=True)
class TextField(WordingField):
    type = "text"
    prose = True

    replace: tuple[tuple[str, str], ...] = ()
    ignore_prefixes: tuple[str, ...] = ()

    def read_value(self, raw: Any) -> Any:
        return as_text(raw)

    def exact_key(self, value: str) -> str:
        return plain_words(self._words(value))

    def _words(self, value: str) -> str:
        words = self._replaced(value)
        for prefix in self._prefixes:
            if words.startswith(prefix):
                return words[len(prefix) :]
        return words

    def scan(self, value: Any, text: str) -> Iterator[Span]:
        return phrase_spans(self._words(value), text, "letters" if self.replace else "caseless")

    def spec(self) -> dict[str, Any]:
        return {**super().spec(), **({"replace": dict(self.replace)} if self.replace else {})}

    def _replaced(self, text: str) -> str:
        if not self.replace:
            return caseless(text)
        words = caseless(text)
        for old, new in self.replace:
            words = words.replace(unicodedata.normalize("NFKC", old).casefold(), new)
        return caseless(words)

    @cached_property
    def _prefixes(self) -> list[str]:
        prefixes = (self._replaced(prefix) + " " for prefix in self.ignore_prefixes)
        return sorted(prefixes, key=len, reverse=True)


@dataclass(frozen=True)
class NameField(TextField):
    type = "name"
    prose = False
    is_name = True

    strict: bool = False

    def exact_key(self, value: str) -> str:
        words = super().exact_key(value)
        return words if self.strict else company_names.name_key(words)

    def loose_keys(self, value: str) -> list[str]:
        # The exact key has spaces in place of marks, and those between digits must still count.
        marked = _BETWEEN_DIGITS.sub("-", self.exact_key(value))
        written = loose_forms(super().exact_key(value))
        return written if self.strict else [*loose_forms(marked), *written]

    def scan(self, value: Any, text: str) -> Iterator[Span]:
        words = self._words(value)
        spellings = [words] if self.strict else company_names.spellings(words)
        return iter(sorted({span for s in spellings for span in phrase_spans(s, text, "letters")}))


@dataclass(frozen=True)
class IdentifierField(WordingField):
    type = "identifier"
    verbatim = True

    def read_value(self, raw: Any) -> Any:
        return as_text(raw).strip()

    def exact_key(self, value: str) -> str:
        return plain_marks(value)

    def value_schema(self) -> dict[str, Any]:
        return {"type": "string", "description": "Exactly as printed, with any leading zeros."}

    def scan(self, value: Any, text: str) -> Iterator[Span]:
        for start, end in phrase_spans(value, text, "verbatim"):
            if _JOINED.match(text, start) or _JOINED.match(text, end):
                continue
            # The search ignores spaces and hyphens, which count here unless a line ends there.
            printed = text[start:end]
            readings = (printed, _LINE_BREAK.sub("", printed), _HYPHENATION.sub("", printed))
            if _parts(value) in map(_parts, readings):
                yield start, end


def _parts(identifier: str) -> tuple[int, int]:
    return len(identifier.split()), len(re.findall(_HYPHEN, identifier))
