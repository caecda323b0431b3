"""Fuzz the parsers that we wrote. None may raise another's error or take more than linear time.

    pip install -r tools/requirements-fuzz.txt
    nice python3 tools/fuzz.py TARGET [SECONDS]            # with atheris; stops at the first fault
    nice python3 tools/fuzz.py TARGET [SECONDS] --growth   # repetitive inputs at two sizes

A target is json, values, finding, expressions, templates, markdown or requests. Keep what it
finds in tests/test_fuzzed.py.
"""

from __future__ import annotations

import importlib
import io
import random
import socket
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import closing, nullcontext, suppress
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any, cast

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
atheris: Any = None if "--growth" in sys.argv else importlib.import_module("atheris")

with atheris.instrument_imports(include=["extraction_bench"]) if atheris else nullcontext():
    from extraction_bench import markdown
    from extraction_bench.errors import BenchError
    from extraction_bench.extractors.answers import read_given
    from extraction_bench.extractors.model.repair import repair
    from extraction_bench.fields.checks import parse_check
    from extraction_bench.fields.evidence import Source, cite
    from extraction_bench.fields.field import Field, UnreadableError
    from extraction_bench.fields.types import TYPES, field_from_spec
    from extraction_bench.net.server import ClientConnection, HttpError, ServerLimits
    from extraction_bench.server import routes
    from extraction_bench.server.access import AccessRules
    from extraction_bench.suites.agentdocbench.normalise import normalise
    from extraction_bench.suites.agentdocbench.tables import table_score
    from extraction_bench.suites.finqa.programs import run_program
    from extraction_bench.suites.wcxb.markdown_blocks import visible_text
    from extraction_bench.tasks.prompts import fill, placeholders

MONEY = {"type": "money"}
# By type: a value to look for, and the options to try.
KINDS: dict[str, tuple[Any, list[dict[str, Any]]]] = {
    "text": ("a b", [{}, {"replace": {"&": "and"}}, {"match": "similar"}, {"many": True}]),
    "name": ("Acme Inc", [{}, {"match": "loose"}, {"strict": True}]),
    "identifier": ("A-1", [{}]),
    "enum": ("USD", [{"values": ["USD", "a b"]}]),
    "boolean": (True, [{}]),
    "number": (1000, [{}, {"decimal": ","}, {"many": True, "ordered": True}]),
    "money": (-1, [{}, {"decimal": ".", "tolerance": "0.01"}]),
    "percent": ("1%", [{}]),
    "date": ("2020-05-01", [{}, {"date_order": "dmy", "past": True}]),
    "datetime": ("2020-05-01T01:00", [{}]),
    "time": ("01:00", [{}]),
    "month": ("2020-05", [{}]),
    "duration": ("1 year", [{}, {"units": ["hours", "years"]}]),
    "object": ({"a": 1}, [{"many": True, "fields": {"a": MONEY, "b": {"type": "date"}}}]),
    "tuple": ([1, 1], [{"fields": {"a": MONEY, "b": MONEY}}]),
    "map": ({"a": 1}, [{"of": MONEY}]),
    "list": ([[1]], [{"of": {"type": "list", "of": MONEY}}]),
}
FIELDS = [field_from_spec("a", {"type": t, **one}) for t in TYPES for one in KINDS[t][1]]
# Coverage cannot see inside a regular expression, so the words that they look for are given.
JSON = (
    '{ } [ ] "a": "b": "value": "quote": "scale": "line": , " \' \\ \\u \\ud800 “ ” : 1 1e9 - . a'
)
JSON += ' true null NaN ... // /* */ # ``` <think> </think> {"a": 1e999999999 \ufeff'
VALUES = "0 1 9 12 000 2020 9999 . , ' - − ( ) / : % $ € USD CR k m million thousand one hundred"
VALUES += " and half a A e E+ May Mai 1st of T Z + pm am UTC year days hours P Y ½ ² ٣ 年 月 日 万"
VALUES += ' Acme Inc & The ß İ ﬁ \u0301 \u200b \xa0 \ud800 ; [ ] { } " {"value": "scale": "a": true'
RULES = (
    "a a.b ` sum( ( ) + - * / × = <= 0 1 . 1e9 ٣ add( divide( exp( table_sum( #0 const_ , % none"
)
MARKDOWN = (
    "* _ ` ``` ~~ [ ] ]( ) ![ ]: < > <a <!-- --> </ \" ' \\ & &# ; # - 1. | --- = a http:// @"
)
MARKDOWN += " <table> <tr> <td> colspan= 9 <script> <? <![CDATA[ : \0"
HTTP = (
    "GET POST / ? HTTP/1.1 \r\n : , Host: localhost [ ] ::1 % Origin: Authorization: Basic Bearer"
)
HTTP += ' Content-Length: Transfer-Encoding: chunked Expect: 100-continue 0 9 f \xff { } " "text":'
HEAD = "POST /extract HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"


def reply(field: Field, text: str) -> None:
    for cut_off in (False, True):
        read_given({"a": field}, repair(text, {"a": field}, cut_off).given)


def value(field: Field, text: str) -> None:
    with suppress(UnreadableError):
        field.infer_options([text])
    for raw in (text, {"value": text, "quote": text, "scale": text[-3:]}):
        with suppress(UnreadableError):
            claims = field.read(raw)
            field.show(claims), field.restate(claims), field.key(claims)
            field.pair(field.read(KINDS[field.type][0]), claims)
            cite(field, claims, Source(text))


def find(field: Field, text: str) -> None:
    for _, leaf, claim in field.leaves(field.read(KINDS[field.type][0])):
        list(leaf.find(claim.value, text)), list(leaf.find_digits(claim.value, text))
        list(leaf.find_scaled(claim.value, text, 1000))


def request(start: str, chunked: bool, text: str) -> None:
    data = text.encode("latin-1", "replace")
    data = start.format(len(data)).encode() + data
    ours, theirs = socket.socketpair()
    with theirs, closing(ClientConnection(ours, ServerLimits(chunked=chunked))) as connection:
        connection._input = cast(Any, io.BytesIO(data))  # a socket holds too little
        found = connection.read_request()
        with suppress(HttpError):
            AccessRules("127.0.0.1", "token").admit(found)
        _ = found.query, routes._body(found, routes.ROUTES["/extract"])


STARTS = ("", HEAD, HEAD + "Content-Length: {}\r\n\r\n", HEAD + "Transfer-Encoding: x\r\n\r\n")
TARGETS: dict[str, tuple[str, Sequence[Callable[[str], object]]]] = {
    "json": (JSON, [partial(reply, f) for f in FIELDS if f.fields or f.type == "money"]),
    "values": (VALUES, [partial(value, field) for field in FIELDS]),
    "finding": (VALUES, [partial(find, field) for field in FIELDS]),
    "expressions": (
        RULES,
        [
            lambda text: parse_check(text).evaluate(lambda path: [Decimal("0.3")]),
            lambda text: run_program(text, [["a", "1", "$ 2"]]),
        ],
    ),
    "templates": (
        '{{ }} { } " a document',
        [lambda text: fill(text, dict.fromkeys(placeholders(text), "{{a}}"))],
    ),
    "markdown": (
        MARKDOWN,
        [visible_text, normalise, markdown.escape, partial(table_score, truth=[{"rows": [["a"]]}])],
    ),
    "requests": (HTTP, [partial(request, s, chunked) for s in STARTS for chunked in (False, True)]),
}


def attempt(reader: Callable[[str], object], text: str) -> float:
    """The CPU seconds that it took."""
    start = time.process_time()
    try:
        reader(text)
    except (BenchError, HttpError):
        pass
    except Exception:
        print(f"{reader!r:.130} failed on {text!r:.300}", flush=True)
        raise
    return time.process_time() - start


def growth(pieces: Sequence[str], readers: Sequence[Callable[[str], object]], limit: int) -> int:
    """How many inputs took over three times their share, when made eight times as long."""
    draw, end, tried, slow = random.Random(), time.process_time() + limit, 0, 0
    while time.process_time() < end:
        reader, tried = draw.choice(readers), tried + 1
        counts = draw.randint(0, 3), draw.randint(1, 3), draw.randint(0, 2)
        start, unit, stop = ("".join(draw.choices(pieces, k=count)) for count in counts)
        short, long = (start + unit * (size // len(unit)) + stop for size in (5000, 40_000))
        first, second = attempt(reader, short), attempt(reader, long)
        if second > max(0.05, 24 * first) and attempt(reader, long) > 24 * attempt(reader, short):
            print(f"{second:.2f} s: {reader!r:.130} on {(start, unit, stop)!r}", flush=True)
            slow += 1
    print(f"{tried:,} inputs at two sizes, {slow} of them slow.")
    return slow


def main(target: str, seconds: str = "60") -> None:
    words, readers = TARGETS[target]
    pieces = [*words.split(" "), " ", " ", "\n", "\t"]
    if not atheris:
        sys.exit(growth(pieces, readers, int(seconds)) > 0)

    def one(data: bytes) -> None:
        text = "".join(chr(b) if b < 128 else pieces[b % len(pieces)] for b in data[1:])
        attempt(readers[sum(data[:1]) % len(readers)], text)

    flags = [f"-max_total_time={seconds}", "-timeout=10", "-max_len=64", "-len_control=0"]
    atheris.Setup([target, *flags, f"-artifact_prefix={tempfile.gettempdir()}/"], one)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*(argument for argument in sys.argv[1:] if argument != "--growth"))
