"""Calendar days and months."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, time, timedelta
from functools import cached_property
from typing import Any

from extraction_bench.errors import Settled, quoted
from extraction_bench.fields.field import Field, Span
from extraction_bench.fields.raw import AmbiguousError, UnreadableError, some
from extraction_bench.fields.spellings.dates import (
    Readings,
    dates_by_day,
    dates_in,
    months_in,
    read_date,
    read_month,
)

ORDERS = {"dmy": "day first", "mdy": "month first"}
LONGEST = 120
_FAR_AHEAD = 30  # years
_BIRTH = re.compile(
    r"birth|(?<![a-z])(?:d[\W_]?o[\W_]?b|born|bday|died)(?![a-z])|death|geburt|gebore?n|geboorte"
    r"|naissance|nacimiento"
    r"|nascita|nascimento|urodzen|narozen|naroden|f[öø]d(?:el)?se|syntym|születés|na[sș]ter|doğum"
    r"|dogum|рожден|народжен|γέννησ|生年月日|出生|생년월일"
)


@dataclass(frozen=True)
class DateField(Field):
    type = "date"
    is_date = True

    date_order: str | None = None
    past: bool | None = None

    def read_value(self, raw: Any) -> Any:
        if isinstance(raw, str) and len(raw) == 10 and raw[4] == raw[7] == "-":
            with suppress(ValueError):
                return date.fromisoformat(raw)
        if isinstance(raw, date):
            return date(raw.year, raw.month, raw.day)
        return self.day_and_time(raw)[0]

    def day_and_time(self, raw: Any) -> tuple[date, time | None]:
        found = self._read(raw)
        if found is None:
            raise UnreadableError(f"{quoted(raw)} is not a date with a day, a month and a year")
        days = self._allowed(found[0])
        if not days:
            raise UnreadableError(f"{quoted(raw)} is not a day of the calendar")
        if len(days) > 1:
            raise AmbiguousError(
                f'{quoted(raw)} may be {days[0]} or {days[1]}, as "date_order" is not set',
                "date_order",
            )
        return days[0], found[1]

    def _read(self, raw: Any) -> tuple[Readings, time | None] | None:
        if type(raw) is int and 10**7 <= raw < 10**8:
            raw = str(raw)
        is_text = isinstance(raw, str) and len(raw) <= LONGEST
        return read_date(raw, self._is_past) if is_text else None

    @cached_property
    def _is_past(self) -> bool:
        if self.past is not None:
            return self.past
        words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", self.name).lower()
        return bool(_BIRTH.search(words)) and not re.search("expect|estimat|due|expir", words)

    def _allowed(self, readings: Readings) -> list[date]:
        order = self.date_order
        return [readings[order]] if order and order in readings else list(readings.values())

    def infer_options(
        self, column: Sequence[Any], comma: str | None = None
    ) -> tuple[Field, list[str]]:
        shows: dict[str, list[str]] = {"dmy": [], "mdy": [], "dmymdy": []}
        ahead, horizon = [], date.today().year + _FAR_AHEAD
        for raw in self.raw_values(column):
            is_iso = isinstance(raw, str) and raw[4:5] == raw[7:8] == "-"
            if not is_iso and (found := self._read(raw)):
                shows.get("".join(found[0]), []).append(str(raw))
                if any(d.year > horizon and str(d.year) not in str(raw) for d in found[0].values()):
                    ahead.append(str(raw))
        field, notices = self._with_order(shows)
        if ahead and self.past is None:
            notices.append(
                f'{self.name}: {some(ahead)} read as after {horizon}. Set "past" to true if these '
                "dates have passed, or else to false."
            )
        return field, notices

    def _with_order(self, shows: dict[str, list[str]]) -> tuple[Field, list[str]]:
        usual = self.date_order or max(ORDERS, key=lambda order: len(shows[order]))
        other = "mdy" if usual == "dmy" else "dmy"
        if shows[other]:
            odd = f"{self.name}: {some(shows[other])} can only be read {ORDERS[other]}"
            if self.date_order:
                return self, [Settled(f'{odd}, and is read so despite "date_order": "{usual}".')]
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
        found = dates_by_day(text, self._is_past).get(value, ())
        return ((start, end) for start, end, readings in found if value in self._allowed(readings))

    def days_in(self, text: str) -> Iterator[tuple[int, int, list[date]]]:
        return ((a, b, self._allowed(readings)) for a, b, readings in dates_in(text, self._is_past))


@dataclass(frozen=True)
class MonthField(DateField):
    """A month of a year, held as its first day."""

    type = "month"

    def read_value(self, raw: Any) -> Any:
        text = str(raw) if type(raw) is int else raw
        if isinstance(text, str) and len(text) <= LONGEST and (month := read_month(text)):
            return month
        if not isinstance(raw, date) and not self._read(raw):
            raise UnreadableError(f"{quoted(raw)} is not a month with its year")
        # A spreadsheet turns a month into its first day.
        return super().read_value(raw).replace(day=1)

    def made_up(self, n: int) -> Any:
        return f"{1903 + n // 12 % 50}-{1 + n % 12:02}"

    def canonical_value(self, value: Any) -> Any:
        return value.isoformat()[:7]

    def value_schema(self) -> dict[str, Any]:
        return {"type": "string", "description": "YYYY-MM"}

    def scan(self, value: Any, text: str) -> Iterator[Span]:
        dates = list(self.days_in(text))
        spans = [(a, b) for a, b, days in dates if value in [day.replace(day=1) for day in days]]
        # Part of a date counts only if the whole date does: "03-2024" in "18-03-2024".
        taken = {at for a, b, _ in dates for at in range(a, b)}.difference(
            *(range(a, b) for a, b in spans)
        )
        spans += [(a, b) for a, b, month in months_in(text) if month == value and a not in taken]
        return iter(sorted(spans))
