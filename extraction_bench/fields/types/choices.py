"""Fields whose value is one of a few."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from extraction_bench.errors import Settled, quoted
from extraction_bench.fields.field import Claim, Field, Span
from extraction_bench.fields.folding import phrase_spans, splits_word
from extraction_bench.fields.raw import AmbiguousError, UnreadableError
from extraction_bench.fields.spellings import currencies
from extraction_bench.fields.types.text import as_text
from extraction_bench.fields.wording import plain_words

# A spreadsheet saves TRUE and FALSE in the language of its user.
_YES = """true yes y 1 ja oui sí sì si sim tak ano áno da igen kyllä jah jā taip evet ναι да так
    はい 是 예 wahr vrai verdadero vero verdadeiro waar sant sand tosi prawda pravda igaz doğru
    истина t on checked ticked selected ✓ ✔ ☑ ✅ 🗸 √ [x] [✓]"""
_NO = """false no n 0 nein nee nej nei non não nie ne nu nem ei nē hayır hayir όχι не нет ні いいえ
    否 아니오 falsch faux falso onwaar falskt falsk epätosi fałsz nepravda hamis yanlış ложь
    f off unchecked unticked unselected ✗ ✘ ✕ ✖ × ❌ ☐ □ []"""
CROSSES = ("x", "☒")  # yes in a box, but no beside ticks
_TRUTH = {**dict.fromkeys(_YES.split(), True), **dict.fromkeys(_NO.split(), False)}
_AS_EMOJI = "\ufe0f"
_TRUTH_WORD = re.compile(r"\b(?:true|false|yes|no)\b", re.IGNORECASE)
_FORM_ANSWER = re.compile(r"(?:^|[:?=|\t])\s{0,80}(true|false|yes|no)\b(?! \w)", re.IGNORECASE)
_NEXT_ANSWER = re.compile(r"[ \t:?=|]{1,80}(true|false|yes|no)\b(?!\.? ?\w)", re.IGNORECASE)
_PUNCTUATION = " .,:;!?-–—()|"
_NEGATION = re.compile(r"\b(?:non[-‐‑\s]{1,3}|(?:not|un-)\s{0,3})\Z", re.IGNORECASE)


@dataclass(frozen=True)
class EnumField(Field):
    type = "enum"
    context_words = 20  # a longer allowed value may hold this one
    categorical = True
    judgement = True

    values: tuple[str, ...] = ()

    def read_value(self, raw: Any) -> Any:
        text = quoted(raw) if isinstance(raw, bool) else as_text(raw)
        if text in self.values:
            return text
        found = self._by_words.get(plain_words(text), [])
        if len(found) != 1:
            raise UnreadableError(f"{quoted(raw)} is not one of {', '.join(self.values)}")
        return found[0]

    @cached_property
    def _by_words(self) -> dict[str, list[str]]:
        by_words: dict[str, list[str]] = {}
        for value in self.values:
            by_words.setdefault(plain_words(value), []).append(value)
        return by_words

    def is_absent(self, text: str) -> bool:
        return super().is_absent(text) and plain_words(text) not in self._by_words

    def value_schema(self) -> dict[str, Any]:
        return {"type": "string", "enum": list(self.values)}

    def could_state(self, claim: Claim, quote: str) -> bool:
        # Which currency a sign such as "$" stands for depends on the text around it.
        return True

    def scan(self, value: Any, text: str) -> Iterator[Span]:
        """Skips negations, such as "non-exclusive", and parts of a longer allowed value."""
        longer = [it for it in self.values if it != value and value.casefold() in it.casefold()]
        taken = [span for other in longer for span in _named(other, text)]
        named = (
            (start, end)
            for start, end in _named(value, text)
            if not _NEGATION.search(text, max(0, start - 10), start)
            and not any(a <= start and end <= b and b - a > end - start for a, b in taken)
        )
        return iter(sorted({*named, *currencies.mentions(value, text)}))


def _truth_word(raw: Any) -> str:
    word = raw.lower().replace("[ ]", "[]").strip() if isinstance(raw, str) else quoted(raw)
    return word.removesuffix(".0").removesuffix(".").removesuffix(_AS_EMOJI)


def _named(value: str, text: str) -> set[Span]:
    spellings = {value, value.replace("_", " ")}
    return {span for spelling in spellings for span in phrase_spans(spelling, text, "caseless")}


@dataclass(frozen=True)
class BooleanField(Field):
    type = "boolean"
    categorical = True
    judgement = True
    searchable = False  # a "yes" somewhere in the text may answer another question

    cross: bool | None = None  # what an x means

    def read_value(self, raw: Any) -> Any:
        word = _truth_word(raw)
        truth = self.cross if word in CROSSES else _TRUTH.get(word)
        if truth is None and word in CROSSES:
            raise AmbiguousError(f'{quoted(raw)} may be yes or no, as "cross" is not set', "cross")
        if truth is None:
            raise UnreadableError(f"{quoted(raw)} is not yes, no, true or false")
        return truth

    def infer_options(
        self, column: Sequence[Any], comma: str | None = None
    ) -> tuple[Field, list[str]]:
        """A cross means no in a column that also has a yes or a tick, and otherwise yes."""
        words = set(map(_truth_word, self.raw_values(column)))
        said = {_TRUTH[word] for word in words if word in _TRUTH}
        if self.cross is not None or words.isdisjoint(CROSSES) or len(said) > 1:
            return self, []
        cross = True not in said
        notice = f'{self.name}: a cross is read as {"yes" if cross else "no"}. If not, set "cross".'
        return replace(self, cross=cross), [Settled(notice)]

    def show_value(self, value: Any) -> str:
        return "true" if value else "false"

    def value_schema(self) -> dict[str, Any]:
        return {"type": "boolean"}

    def made_up(self, n: int) -> Any:
        return n % 2 == 0

    def scan(self, value: Any, text: str) -> Iterator[Span]:
        return (m.span() for m in _TRUTH_WORD.finditer(text) if _TRUTH[m[0].casefold()] == value)

    def stated_within(self, claim: Claim, text: str, span: Span) -> Span | None:
        """A yes or no is rarely printed, so any passage counts unless it gives the opposite."""
        start, end = span
        passage = text[start:end]
        if splits_word(text, start) or splits_word(text, end) or not passage.strip(_PUNCTUATION):
            return None
        following = _NEXT_ANSWER.match(text, end)  # a quote may stop short of the answer
        words = _FORM_ANSWER.findall(passage) or ([following[1]] if following else [])
        return None if {_TRUTH[word.casefold()] for word in words} == {not claim.value} else span
