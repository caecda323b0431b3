"""Finding API keys, and keeping them out of all that we show or store.

No message here quotes a line of keys.env: any part of one may be a key.
"""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from extraction_bench.errors import InputError
from extraction_bench.formats.decoding import open_text
from extraction_bench.providers.provider import Provider

REDACTED = "[redacted]"

_ASSIGNMENT = re.compile(r"(?:export\s+|set\s+|\$env:)?([A-Za-z_]\w*)\s*=(.*)", re.ASCII | re.I)
_VALUE = re.compile(r"""(?:["“]([^"“”]*)["”]|['‘]([^'‘’]*)['’]|(?!["'“‘])(.*?))(?:\s+#.*)?""")
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\x1a")) | {0xA0: " "}
# What people give a server that wants no key, such as "ollama", "EMPTY" or "1234".
_DUMMY = re.compile(r"[A-Za-z]{1,12}|\d{1,8}|.{1,5}")
_LONG_PART = 12
_ANCHOR = _LONG_PART // 2


def keys_file(environ: Mapping[str, str]) -> Path:
    """Where keys.env is, or would be."""
    home = environ.get("USERPROFILE" if os.name == "nt" else "HOME") or os.path.expanduser("~")
    folders = filter(None, (environ.get("XDG_CONFIG_HOME"), os.path.join(home, ".config")))
    paths = [Path(folder, "extraction-bench", "keys.env") for folder in folders]
    return next(filter(os.path.exists, paths), paths[0])


def stored_keys(
    notify: Callable[[str], None], environ: Mapping[str, str] | None = None
) -> Mapping[str, str]:
    """The variables in keys.env. A line that cannot be read is reported and passed over."""
    path = keys_file(environ or {})
    if not os.path.exists(path):
        return {}
    with open_text(path) as file:
        lines = file.read().translate(_INVISIBLE).splitlines()
    if os.name == "posix" and path.stat().st_mode & 0o044:
        notify(f"{path}: other users can read your keys. Run chmod 600 on it.")
    variables = {}
    for number, line in enumerate(lines, 1):
        line = line.strip()
        if not line or line.startswith("#"):
            continue
        assignment = _ASSIGNMENT.fullmatch(line)
        value = assignment and _VALUE.fullmatch(assignment[2].strip())
        if assignment and value:
            text = "".join(filter(None, value.groups())).strip()
            variables[assignment[1].upper()] = "" if text.startswith("#") else text
        else:
            notify(f"{path}:{number}: this line is ignored. Write it as NAME=value.")
    return variables


def find_key(
    provider: Provider, environ: Mapping[str, str], stored: Mapping[str, str]
) -> str | None:
    """The provider's key from the environment, else from keys.env."""
    for source, place in ((environ, "the environment"), (stored, "keys.env")):
        for variable in provider.key_variables:
            if source.get(variable, "").strip():
                return checked_key(source[variable], f"{variable} in {place}")
    return None


def checked_key(key: str, where: str) -> str:
    """The key without surrounding space, if an HTTP header can carry it."""
    key = key.strip()
    if not re.fullmatch(r"[!-~]+", key):
        raise InputError(
            f"{where}: the key has a space, a line break or a character outside ASCII in it. "
            "Copy it again from the provider's site."
        )
    return key


def redact(text: str, keys: Iterable[str | None]) -> str:
    """The text without any key, be it whole, escaped, or a long part that masking left."""
    for key in sorted(filter(None, keys), key=len, reverse=True):
        if _DUMMY.fullmatch(key):
            # It may be a word of the document, so it goes only where it is called a key.
            if key in text:
                label = r"(?i:(bearer|api[ _-]?key(?: provided)?)(\W{1,6}))"
                text = re.sub(rf"{label}{re.escape(key)}(?!\w)", rf"\1\2{REDACTED}", text)
            continue
        text = text.replace(key, REDACTED)
        if "%" in text or "\\u" in text or "\\/" in text or "&#" in text or not _is_plain(key):
            text = _spellings(key).sub(REDACTED, text)
        for offset in range(0, len(key) - _ANCHOR + 1, _ANCHOR):
            if key[offset : offset + _ANCHOR] in text:
                text = _without_long_parts(text, key, offset)
    return text


def _is_plain(key: str) -> bool:
    return '"' not in key and "\\" not in key


@functools.lru_cache(maxsize=64)
def _spellings(key: str) -> re.Pattern[str]:
    """The key with any of its characters escaped for JSON (up to twice), a URL or HTML."""

    def spelt(character: str) -> str:
        code = ord(character)
        plain = (r"\\{0,3}" if character in '/"\\' else "") + re.escape(character)
        return rf"(?:{plain}|(?i:\\{{1,2}}u{code:04x}|%(?:25)?{code:02x}|&#(?:x{code:x}|{code});))"

    return re.compile("".join(map(spelt, key)))


def _without_long_parts(text: str, key: str, offset: int) -> str:
    """Remove each long run of the key that includes the anchor at this offset in the key."""
    anchor = key[offset : offset + _ANCHOR]
    pieces, done = [], 0
    found = text.find(anchor)
    while found >= 0:
        before = text[max(done, found - offset) : found]
        start = found - _common_length(before[::-1], key[:offset][::-1])
        end = found + _common_length(text[found : found + len(key)], key[offset:])
        if end - start >= _LONG_PART:
            # The letter of an escape such as \n may match by chance; JSON needs it to stay.
            start += text[start - 1 : start] == "\\"
            pieces += [text[done:start], REDACTED]
            done = end
        found = text.find(anchor, max(done, found + 1))
    return "".join([*pieces, text[done:]])


def _common_length(one: str, other: str) -> int:
    differences = (index for index, (a, b) in enumerate(zip(one, other)) if a != b)
    return next(differences, min(len(one), len(other)))
