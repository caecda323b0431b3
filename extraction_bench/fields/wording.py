"""What comparing two texts may ignore: first how they were typeset, then how they were written."""

from __future__ import annotations

import re
import unicodedata

from extraction_bench.fields.folding import PLAIN_MARKS

# Characters that take no room and are not in Unicode's "format" class.
_INVISIBLE = re.compile("[\u034f\u115f\u1160\u3164\ufe00-\ufe0f\U000e0100-\U000e01ef]")
_INSIDE_GUILLEMETS = re.compile(r"(?<=[«‹])\s|\s(?=[»›])")
# As NFKC leaves an acute accent and a double prime, and the marks that it does not touch.
_OTHER_MARKS = {" \u0301": "'", "′′": '"', "ʼ": "'", "‹": "'", "›": "'", "－": "-", "⁃": "-"}
_OTHER_MARKS |= dict.fromkeys("「」『』", '"')
_ACCENT = re.compile("[\u0300-\u036f]")  # other scripts' marks make other letters
_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "æ": "ae", "œ": "oe"})
_ARTICLE = re.compile(
    r"\W{0,3}(?:(?:the|an?|l[ae]s?|los|el|il|der|die|das|het) (?=\W{0,3}[^\W\d])|l')"
)
_NOT_WORD = re.compile(r"[\W_]+")
_SIGN = re.compile(r"[-.,](?=\d)")
_NUMBER = re.compile(r"\d+(?:[\W_]+\d+)*")


def caseless(text: str) -> str:
    """A text without its case, runs of white space and Unicode form."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    return " ".join(text.lower().split())


def plain_marks(text: str) -> str:
    """A text with plain quotes, dashes and spaces, and without invisible characters."""
    if text.isascii():
        return text.replace("`", "'")
    text = _INSIDE_GUILLEMETS.sub("", _INVISIBLE.sub("", text))
    for mark, plain in _OTHER_MARKS.items():
        text = text.replace(mark, plain)
    for character in set(text):
        if (kind := unicodedata.category(character)) in ("Cf", "Zs"):
            text = text.replace(character, "" if kind == "Cf" else " ")
    return unicodedata.normalize("NFC", text.translate(PLAIN_MARKS)).strip()


def plain_words(text: str) -> str:
    """`caseless` and `plain_marks` together. The four Turkish forms of I count as one."""
    words = caseless(text)
    if words.isascii() and "`" not in words:
        return words
    return " ".join(plain_marks(words).replace("i\u0307", "i").replace("ı", "i").split())


def loose_forms(words: str, articles: bool = True) -> list[str]:
    """`plain_words` without accents, spacing or punctuation: first without a leading article."""
    if not words.isascii():
        bare = _ACCENT.sub("", unicodedata.normalize("NFD", words)).translate(_STROKED)
        words = unicodedata.normalize("NFC", bare)
    article = _ARTICLE.match(words) if articles else None
    forms = [words[article.end() :], words] if article else [words]
    return [_letters(form.replace(" ", "")) or words for form in forms]


def _letters(text: str) -> str:
    def kept(marks: re.Match[str]) -> str:
        start, end = marks.span()
        if start and text[start - 1].isdecimal() and text[end : end + 1].isdecimal():
            return marks[0]
        return "".join(c for c in marks[0] if c in "%‰" or unicodedata.category(c)[0] != "P")

    return (text[0] if _SIGN.match(text) else "") + _NOT_WORD.sub(kept, text)


def numbers(loose: str) -> tuple[str, ...]:
    found = _NUMBER.findall(loose)
    return (loose[0], *found) if _SIGN.match(loose) else tuple(found)
