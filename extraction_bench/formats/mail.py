"""A mail as a mail program shows it, followed by the text of its attachments."""

from __future__ import annotations

import email.headerregistry
import email.policy
from collections.abc import Callable, Iterator
from email.message import Message

from extraction_bench.errors import NoTextError
from extraction_bench.formats.decoding import decode, text_codec
from extraction_bench.formats.markup import html_text

_HEADERS = ("from", "sender", "reply-to", "to", "cc", "bcc", "date", "subject", "message-id")
_BODIES = ("text/plain", "text/html")
# Mail programs write the wider encoding under the narrower one's name.
_WIDER = {
    "ascii": None,
    "iso8859-1": "cp1252",
    "gb2312": "gb18030",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
}
# From an attachment's name, media type, bytes and stated encoding to its text.
Attached = Callable[[str, str, bytes, "str | None"], str]
# Every header is read as plain text, so that dates and addresses stay as they were written.
_PLAIN_HEADER = email.headerregistry.HeaderRegistry(use_default_map=False)


def mail_text(data: bytes, encoding: str | None, attached: Attached) -> str | None:
    """None if nothing in the mail is encoded, so that it reads as it stands."""
    try:
        start = data.removeprefix(b"\xef\xbb\xbf").lstrip()
        mail = email.message_from_bytes(start, policy=email.policy.default)
        transfer = str(mail.get("content-transfer-encoding", "")).strip().lower()
        encoded = transfer not in ("", "7bit", "8bit", "binary") or b"\x1b$" in data
        encoded = encoded or any("=?" in value for _, value in mail.raw_items())
        if not encoded and mail.get_content_type() == "text/plain":
            return None
        return _message(mail, encoding, attached)
    except (RecursionError, LookupError, ValueError, AttributeError) as error:
        raise NoTextError("it is a broken mail file") from error


def _message(mail: Message, encoding: str | None, attached: Attached) -> str:
    headers = "\n".join(
        f"{name}: {_header(name, value, encoding)}"
        for name, value in mail.raw_items()
        if name.lower() in _HEADERS
    )
    parts = [headers, *_parts(mail, encoding, attached)]
    return "\n\n".join(part.strip() for part in parts if part.strip())


def _header(name: str, value: str, encoding: str | None) -> str:
    written = b"".join(value.encode("utf-8", "surrogateescape").splitlines())
    return str(_PLAIN_HEADER(name, decode(written, encoding, errors="replace")))


def _parts(part: Message, encoding: str | None, attached: Attached) -> Iterator[str]:
    kind, name = part.get_content_type(), part.get_filename()
    if part.is_multipart():
        inner = [one for one in part.get_payload() if isinstance(one, Message)]
        if kind.startswith("message/"):
            yield from (_message(one, encoding, attached) for one in inner)
        elif kind == "multipart/alternative":  # the same text in several forms, the best last
            forms = [one for one in inner if one.is_multipart() or _is_body(one)]
            texts = ("\n\n".join(_parts(one, encoding, attached)) for one in reversed(forms))
            yield next(filter(str.strip, texts), "")
            inner = [one for one in inner if one not in forms]
        if not kind.startswith("message/"):
            yield from (text for one in inner for text in _parts(one, encoding, attached))
        return
    data = part.get_payload(decode=True)
    assert isinstance(data, bytes)
    stated = text_codec(part.get_content_charset())
    stated = _WIDER.get(stated or "", stated) or encoding
    if _is_body(part):
        text = decode(data, stated, errors="replace")
        yield html_text(text.encode(), "utf-8") if kind == "text/html" else text
    elif not _is_decoration(part):
        yield attached(name or kind, kind, data, stated)


def _is_body(part: Message) -> bool:
    return part.get_content_type() in _BODIES and not part.get_filename()


def _is_decoration(part: Message) -> bool:
    """A logo inside the text, or a digital signature."""
    inline = "content-id" in part and part.get_content_disposition() != "attachment"
    kind = part.get_content_type()
    return (inline and kind.startswith("image/")) or kind.endswith("-signature")
