"""Text, names and identifiers. Each keeps its characters; they differ in what comparing ignores."""

from __future__ import annotations

import datetime
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

from extraction_bench.fields import company_names
from extraction_bench.fields.field import Field, Span
from extraction_bench.fields.folding import phrase_spans
from extraction_bench.fields.numerals import json_number
from extraction_bench.fields.raw import UnreadableError, quoted

_SURROGATE = re.compile("[\ud800-\udfff]")
_JOINED = re.compile(r"(?<=[^\W_])(?=[-_/][0-9A-Za-z])|(?<=[0-9A-Za-z][-_/])(?=[^\W_])")
_HYPHEN = "[-‐‑‒–—―−－]"
_LINE_BREAK = re.compile(r"\s*\n\s*")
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


def plain_words(text: str) -> str:
    """A text without its case, spacing and Unicode form."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    return " ".join(text.lower().split())


@dataclass(frozen=True)
class TextField(Field):
    type = "text"
    prose = True
    free_text = True

    replace: tuple[tuple[str, str], ...] = ()
    ignore_prefixes: tuple[str, ...] = ()

    def read_value(self, raw: Any) -> Any:
        return as_text(raw)

    def value_key(self, value: Any) -> str:
        words = self._replaced(value)
        for prefix in self._prefixes:
            if words.startswith(prefix):
                return words[len(prefix) :]
        return words

    def scan(self, value: Any, text: str) -> Iterator[Span]:
        return phrase_spans(self.value_key(value), text, "letters" if self.replace else "caseless")

    def spec(self) -> dict[str, Any]:
        return {**super().spec(), **({"replace": dict(self.replace)} if self.replace else {})}

    def _replaced(self, text: str) -> str:
        if not self.replace:
            return plain_words(text)
        words = plain_words(text)
        for old, new in self.replace:
            words = words.replace(unicodedata.normalize("NFKC", old).casefold(), new)
        return plain_words(words)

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

    def value_key(self, value: Any) -> str:
        words = super().value_key(value)
        return words if self.strict else company_names.name_key(words)

    def scan(self, value: Any, text: str) -> Iterator[Span]:
        words = super().value_key(value)
        spellings = [words] if self.strict else company_names.spellings(words)
        return iter(sorted({span for s in spellings for span in phrase_spans(s, text, "letters")}))


@dataclass(frozen=True)
class IdentifierField(Field):
    type = "identifier"
    verbatim = True
    free_text = True

    def read_value(self, raw: Any) -> Any:
        return as_text(raw).strip()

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
