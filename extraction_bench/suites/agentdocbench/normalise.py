"""The form in which AgentDocBench compares a converter's Markdown with its truth."""

from __future__ import annotations

import html
import re
import unicodedata

_TARGET = r'\((?:[^()\s]|\([^()\s]*\))*(?:\s+"[^"]*")?\)'
_IMAGE = re.compile(r"!\[([^\[\]]*)\]" + _TARGET)
_LINK = re.compile(r"\[([^\[\]]*)\]" + _TARGET)
_TAG = re.compile(r"</?[A-Za-z][^<>]*>")
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
# int() refuses thousands of digits, and no character has a number this long.
_ABSURD_ENTITY = re.compile(r"&#[0-9]{100,};?")
_CHARACTERS = str.maketrans(
    {**dict.fromkeys("#*_`|>~", " "), "‘": "'", "’": "'", "“": '"', "”": '"', "\xad": ""}
)


def normalise(markdown: str) -> str:
    text = _unwrap_comments(unicodedata.normalize("NFKC", markdown))
    text = _TAG.sub(" ", _LINK.sub(r"\1", _IMAGE.sub(r"\1", text)))
    text = _ESCAPE.sub(r"\1", html.unescape(_ABSURD_ENTITY.sub("\ufffd", text)))
    return " ".join(text.translate(_CHARACTERS).split())


def squeezed(markdown: str) -> str:
    """Normalised, and without any whitespace."""
    return normalise(markdown).replace(" ", "")


def _unwrap_comments(text: str) -> str:
    """Upstream's scorer keeps a comment's words, although its README says that they are dropped."""
    *closed, rest = text.split("-->")
    pieces = (
        piece.replace("<!--", " ", 1) + " " if "<!--" in piece else piece + "-->"
        for piece in closed
    )
    return "".join(pieces) + rest
