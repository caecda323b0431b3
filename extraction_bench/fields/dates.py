"""Calendar days."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any

from extraction_bench.fields.date_spellings import Readings, dates_in, read_date
from extraction_bench.fields.field import Field, Span
from extraction_bench.fields.raw import AmbiguousError, UnreadableError, quoted, some

ORDERS = {"dmy": "day first", "mdy": "month first"}
_LONGEST = 100


@dataclass(frozen=True)
class DateField(Field):
    type = "date"
    is_date = True

    date_order: str | None = None

    def read_value(self, raw: Any) -> Any:
        if isinstance(raw, str) and len(raw) == 10 and raw[4] == raw[7] == "-":
            with suppress(ValueError):
                return date.fromisoformat(raw)
        if isinstance(raw, date):
            return date(raw.year, raw.month, raw.day)
        readings = _readings(raw)
        if readings is None:
            raise UnreadableError(f"{quoted(raw)} is not a date with a day, a month and a year")
        days = self._allowed(readings)
        if not days:
            raise UnreadableError(f"{quoted(raw)} is not a day of the calendar")
        if len(days) > 1:
            raise AmbiguousError(
                f'{quoted(raw)} may be {days[0]} or {days[1]}, as "date_order" is not set',
                "date_order",
            )
        return days[0]

    def _allowed(self, readings: Readings) -> list[date]:
        order = self.date_order
        return [readings[order]] if order and order in readings else list(readings.values())

    def infer_options(
        self, column: Sequence[Any], comma: str | None = None
    ) -> tuple[Field, list[str]]:
        shows: dict[str, list[str]] = {"dmy": [], "mdy": [], "dmymdy": []}
        for raw in self.raw_values(column):
            if not (isinstance(raw, str) and raw[4:5] == raw[7:8] == "-"):
                shows.get("".join(_readings(raw) or ()), []).append(str(raw))
        usual = self.date_order or max(ORDERS, key=lambda order: len(shows[order]))
        other = "mdy" if usual == "dmy" else "dmy"
        if shows[other]:
            odd = f"{self.name}: {some(shows[other])} can only be read {ORDERS[other]}"
            if self.date_order:
                return self, [f'{odd}, and is read so despite "date_order": "{usual}".']
            return self, [
                f"{odd}, but {some(shows[usual])} only {ORDERS[usual]}, so the column does not "
                f'settle the order. Set "date_order": "{usual}" if that is the rule.'
            ]
        if self.date_order or not shows[usual]:
            return self, []
        notice = (
            f"{self.name}: dates are read {ORDERS[usual]}, as {quoted(shows[usual][0])} must be. "
            f'Set "date_order": "{usual}" to read other files and models\' answers so too.'
        )
        return replace(self, date_order=usual), [notice]

    def locale_variants(self) -> list[Field]:
        return [replace(self, date_order=order) for order in ORDERS]

    def made_up(self, n: int) -> Any:
        return (date(1903, 1, 1) + timedelta(n)).isoformat()

    def canonical_value(self, value: Any) -> Any:
        return value.isoformat()

    def value_schema(self) -> dict[str, Any]:
        return {"type": "string", "description": "YYYY-MM-DD"}

    def scan(self, value: Any, text: str) -> Iterator[Span]:
        return ((a, b) for a, b, readings in dates_in(text) if value in self._allowed(readings))


def _readings(raw: Any) -> Readings | None:
    if type(raw) is int and 10**7 <= raw < 10**8:
        raw = str(raw)
    return read_date(raw) if isinstance(raw, str) and len(raw) <= _LONGEST else None
