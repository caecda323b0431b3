"""The keys, strings and bare words of nearly-JSON. Each reader returns a value and its end."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any


@dataclass(frozen=True)
class Broken:
    """Stands in for a value that has no reading. The reason is fit to send back to a model."""

    reason: str


CUT = Broken("the answer ends before this value is complete")
GARBLED = Broken("the value is not valid JSON and cannot be read one way only")
LEFT_OUT = Broken("a placeholder stands where a value should be")
OUT_OF_RANGE = Broken("the number is too long or too large")

_THINK = r"(?i:(?:seed:)?think|thinking|thought|reasoning|scratchpad)"
# How models mark their reasoning, where a server leaves it in the text.
_THINK_MARKS = {
    rf"<{_THINK}(?: [^<>]{{0,99}})?>": rf"</{_THINK} ?>",
    r"\[THINK\]": r"\[/THINK\]",
    "◁think▷": "◁/think▷",
    r"<\|begin_of_thought\|>": r"<\|end_of_thought\|>",
    r"<\|channel\|>analysis": r"<\|channel\|>(?:final|commentary)",
    r"<\|channel>thought": r"<channel\|>",
}
THINK_START, THINK_END = "|".join(_THINK_MARKS), "|".join(_THINK_MARKS.values())

_CLOSERS = {'"': '"', "'": "'", "“": '“”"', "”": '“”"', "„": '“”"', "‘": "‘’"}
QUOTES = "".join(_CLOSERS)
KEY = (
    r"""(?:"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|[“”„][^“”„"\n]*[“”"]|‘[^‘’\n]*’|[^\W\d][\w-]{0,99})"""
    r"\s*:"
)
_KEY = re.compile(KEY)
_UP_TO_QUOTE = {
    quote: re.compile(rf"[^\\{closers}]*(?:\\.[^\\{closers}]*)*", re.DOTALL)
    for quote, closers in _CLOSERS.items()
}
# What may follow the quote that ends a string. Any other quote is inside it.
_END = r"\Z|[}\]]|/[/*]|/\Z|#\s|```"
_AFTER_MEMBER = re.compile(
    rf"\s*(?:{_END}|,[\s,]*(?:{_END}|[{QUOTES}…]|\.\.\.|{KEY}|\w+\Z)|(?=[{QUOTES}]){KEY})"
    rf"|[ \t\r]*\n[ \t]*{KEY}"
)
_AFTER_ITEM = re.compile(rf"\s*(?:{_END}|,)|[ \t\r]*\n\s*[{QUOTES}]")
_MAX_INNER_QUOTES = 16  # also bounds how often one stretch of text is read
_ESCAPE = re.compile(r'\\(?:u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)|"', re.DOTALL)

_WORD = r"(?:[^\s,{}\[\]\"“”/`<]|/(?![/*]))+"
_BARE_ITEM = re.compile(_WORD)
# Between members, a comma before a digit cannot be a separator.
_BARE_MEMBER = re.compile(rf"{_WORD}(?:(?<=\d),(?=\d){_WORD})*")
_MAY_GO_ON = re.compile(r"[ \t]*/?\Z")
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
_PLAIN_WORD = re.compile(r"[-+$€£.]{0,2}\w[\w.,/:%+-]*")
_MAX_DIGITS = 1000  # int() takes quadratic time
_LITERALS: dict[str, Any] = {
    **dict.fromkeys(("null", "none", "nil"), None),
    **dict.fromkeys(("string", "str", "text", "number", "integer", "boolean"), LEFT_OUT),
    **dict.fromkeys(("undefined", "unknown", "tbd", "todo", "etc", "etc."), LEFT_OUT),
    **{word: Decimal(word) for word in ("nan", "inf", "-inf", "infinity", "-infinity")},
    "true": True,
    "false": False,
}


def number(digits: str) -> int | Decimal | Broken:
    if len(digits) > _MAX_DIGITS:
        return OUT_OF_RANGE
    try:
        return int(digits) if digits.lstrip("-").isdigit() else Decimal(digits)
    except ArithmeticError:
        return OUT_OF_RANGE


def read_key(text: str, start: int) -> tuple[str, int] | None:
    match = _KEY.match(text, start)
    if not match:
        return None
    key = match.group()[:-1].rstrip()
    if key[0] in QUOTES:
        decoded = _unescape(key[1:-1], key[0])
        key = decoded if isinstance(decoded, str) else key
    return key, match.end()


def read_bare(text: str, start: int, in_list: bool) -> tuple[Any, int]:
    """A number, a literal or one unquoted word, which keeps its characters: 000731, 1,234.50."""
    match = (_BARE_ITEM if in_list else _BARE_MEMBER).match(text, start)
    if not match:
        return GARBLED, start
    word, end = match.group(), match.end()
    before_last_comma = end + 1 == len(text) and text[end] == ","
    if _MAY_GO_ON.match(text, end) or (
        before_last_comma and re.search(r"^\W*\d+$|,|\.\d{3}$", word)
    ):
        return CUT, end
    if _NUMBER.fullmatch(word):
        return number(word), end
    if word.lower() in _LITERALS:
        return _LITERALS[word.lower()], end
    if ".." in word or "…" in word:
        return LEFT_OUT, end
    may_be_digit_group = in_list and re.fullmatch(r"\d,\d", text[start - 2 : start + 1])
    runs_into_more = word.endswith(":") or text.startswith("//", end)
    plain = _PLAIN_WORD.fullmatch(word) and not may_be_digit_group and not runs_into_more
    return (word if plain else GARBLED), end


def read_string(text: str, start: int, in_list: bool) -> tuple[str | Broken, int]:
    """A string in any quotes. Unescaped quotes inside it are kept if they plainly come in pairs."""
    quote, at = text[start], start + 1
    after = _AFTER_ITEM if in_list else _AFTER_MEMBER
    inner: list[int] = []
    while len(inner) <= _MAX_INNER_QUOTES:
        run = _UP_TO_QUOTE[quote].match(text, at)
        end = run.end() if run else at
        if text[end : end + 1] in ("", "\\"):
            return (CUT, len(text)) if not inner else (GARBLED, _resume(text, start, inner[0]))
        at = end + 1
        if at == len(text) and (inner or text[end - 1] == " "):
            return CUT, at  # this may be an inner quote
        if len(inner) % 2 == 0 and after.match(text, at):
            return _unescape(text[start + 1 : end], quote), at
        if text[end] in "'’" and text[end - 1].isalnum() and text[at : at + 1].isalpha():
            continue  # an apostrophe
        inner.append(end)
        if not _is_inner_quote(text, end, opens=len(inner) % 2 == 1, first=start + 1):
            break
    return GARBLED, _resume(text, start, inner[0])


def _is_inner_quote(text: str, at: int, opens: bool, first: int) -> bool:
    before, following = text[at - 1], text[at + 1 : at + 2]
    if opens:
        return (at == first or before in " (\n") and not _KEY.match(text, at) and following != " "
    return not before.isspace() and not following.isalnum() and following != ":"


def _resume(text: str, start: int, first_quote: int) -> int:
    """Where to go on after a string without a reading: at the next key if it was never closed."""
    passed = text[start:first_quote]
    if thought := re.search(THINK_END, passed):
        return start + thought.start()
    if passed.rstrip(" \t").endswith((",", "\n")) and not re.search(r"[\[\]{}]", passed):
        return first_quote if _KEY.match(text, first_quote) else start + 1
    return start + 1


def _unescape(body: str, quote: str) -> str | Broken:
    if "\\" not in body:
        return body
    unknown, controls = [], []

    def as_json(match: re.Match[str]) -> str:
        escape = match.group()
        letter = escape[1:2]
        if letter == "x" and len(escape) == 4 and quote == "'":
            return "\\u00" + escape[2:]
        if letter in ("", "'"):
            return letter or '\\"'
        if letter in "bfnrt\\":
            controls.append(escape)
        elif letter not in '"/u':
            unknown.append(escape)
            return "\\" + escape
        return escape

    try:
        decoded: str = json.loads(f'"{_ESCAPE.sub(as_json, body)}"', strict=False)
    except ValueError:
        return GARBLED
    # In C:\docs\new the first backslash is plainly itself, so the second may be too.
    return GARBLED if unknown and controls else decoded
