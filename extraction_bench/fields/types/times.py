"""Times of day, alone or with a date. An offset from UTC counts only if both sides state one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any

from extraction_bench.errors import quoted
from extraction_bench.fields.field import Claim, Field, Span
from extraction_bench.fields.raw import UnreadableError
from extraction_bench.fields.spellings.dates import only_padding, read_date
from extraction_bench.fields.spellings.times import times_in
from extraction_bench.fields.types.dates import LONGEST, DateField

_NEAR = 80  # characters between a date and its time


@dataclass(frozen=True)
class _Zoned(Field):
    def canonical_value(self, value: Any) -> Any:
        return value.isoformat()

    def value_key(self, value: Any) -> str:
        return str(value.replace(tzinfo=None))

    def same(self, a: Any, b: Any) -> bool:
        return bool(a == b) if a.tzinfo and b.tzinfo else self.value_key(a) == self.value_key(b)

    def keys_decide(self, claims: Sequence[Claim]) -> bool:
        return len({claim.value.tzinfo for claim in claims} - {None}) < 2

    def index(self, values: Sequence[tuple[int, Any]]) -> Callable[[Any], Iterable[int]]:
        by_key: dict[Any, dict[int, Any]] = {}
        for number, value in values:
            for key in (value, self.value_key(value)):
                by_key.setdefault(key, {})[number] = value

        def agreeing(value: Any) -> list[int]:
            near = {**by_key.get(value, {}), **by_key.get(self.value_key(value), {})}
            return [number for number, other in near.items() if self.same(value, other)]

        return agreeing


@dataclass(frozen=True)
class TimeField(_Zoned):
    type = "time"

    def read_value(self, raw: Any) -> Any:
        text = raw.isoformat() if isinstance(raw, (time, datetime)) else raw
        if isinstance(text, str) and len(text) <= LONGEST:
            for start, end, clock in times_in(text):
                if only_padding(f"{text[:start]} {text[end:]}"):
                    return clock
            if (dated := read_date(text)) and dated[1] is not None:
                return dated[1]
        raise UnreadableError(f"{quoted(raw)} is not a time of day, such as 14:30")

    def made_up(self, n: int) -> Any:
        return f"03:{n // 59 % 60:02}:{1 + n % 59:02}"

    def value_schema(self) -> dict[str, Any]:
        return {"type": "string", "description": "HH:MM:SS, on the 24-hour clock"}

    def scan(self, value: Any, text: str) -> Iterator[Span]:
        return ((start, end) for start, end, clock in times_in(text) if self.same(value, clock))


@dataclass(frozen=True)
class DateTimeField(_Zoned, DateField):
    type = "datetime"

    def read_value(self, raw: Any) -> Any:
        text = raw.isoformat() if isinstance(raw, date) else raw
        day, clock = self.day_and_time(text)
        # Spreadsheets and data frames save midnight as the ISO date alone.
        if clock is None and text != day.isoformat():
            raise UnreadableError(f"{quoted(raw)} has no time of day")
        return datetime.combine(day, clock or time())

    def made_up(self, n: int) -> Any:
        return (datetime(1903, 1, 1, 3, 7) + timedelta(n)).isoformat()

    def value_schema(self) -> dict[str, Any]:
        wanted = "YYYY-MM-DDTHH:MM:SS, with an offset from UTC only if the document states one"
        return {"type": "string", "description": wanted}

    def scan(self, value: Any, text: str) -> Iterator[Span]:
        """A date with a time near it and no other date between them."""
        dates = list(self.days_in(text))
        limits = [0, *(end for _, end, _ in dates)], [*(start for start, _, _ in dates), len(text)]
        for index, (start, end, days) in enumerate(dates):
            first = max(start - _NEAR, min(start, limits[0][index]))
            last = min(end + _NEAR, max(end, limits[1][index + 1]))
            clocks = [(first + a, first + b, clock) for a, b, clock in times_in(text[first:last])]
            # Prefer a time after the date: one before it may belong to the previous date.
            for a, b, clock in [found for found in clocks if found[0] >= start] or clocks:
                if any(self.same(value, datetime.combine(day, clock)) for day in days):
                    yield min(a, start), max(b, end)
