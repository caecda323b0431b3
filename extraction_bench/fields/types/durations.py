"""Lengths of time, in the document's own unit."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple

from extraction_bench.errors import quoted
from extraction_bench.fields.field import Field, Span, object_schema
from extraction_bench.fields.raw import UnreadableError, embedded, members
from extraction_bench.fields.spellings.number_words import CARDINAL, words_value
from extraction_bench.fields.spellings.numerals import json_number, plain, read_digits, read_number

# Short forms, and the unit in other languages. A final "s" is optional.
_SPELLINGS = {
    "minute": "min,minuten,minuto,minuti,minuter,minut,minuty,минут,минуты",
    "hour": "hr,h,stunde,stunden,std,heure,hora,ora,ore,uur,timmar,timer,godzin,godziny,часа,часов",
    "day": "calendar day,d,tag,tage,tagen,kalendertage,kalendertagen,tägig,tägige,tägigen,jour,día,"
    "dia,giorno,giorni,gg,dag,dagen,dagar,dage,dager,dzień,dni,den,dny,dnů,dní,dana,nap,zile,päivää,"
    "gün,день,дня,дней,дні,днів,дни,ημέρες,ημερών,日,日間,天,일",
    "week": "calendar week,wk,woche,wochen,semaine,semana,settimana,settimane,weken,vecka,veckor,"
    "uge,uger,uke,uker,tydzień,tygodnie,tygodni,týdny,týdnů,hét,săptămâni,viikkoa,hafta,неделя,"
    "недели,недель,тижні,тижнів,εβδομάδες,週間,周,주",
    "month": "calendar month,mo,mth,monat,monate,monaten,mois,mes,meses,mês,mesi,maand,maanden,"
    "månad,månader,måned,måneder,miesiąc,miesiące,miesięcy,měsíc,měsíce,měsíců,hónap,luni,kuukautta,"
    "ay,месяц,месяца,месяцев,місяць,місяці,місяців,μήνες,μηνών,ヶ月,か月,カ月,个月,개월",
    "year": "calendar year,yr,y,jahr,jahre,jahren,ans,année,año,ano,anno,anni,jaar,jaren,år,rok,"
    "roku,roky,lat,lata,let,év,ani,vuotta,yıl,год,года,лет,рік,роки,років,έτη,ετών,年間",
}
_ISO_UNITS = {"D": "day", "W": "week", "M": "month", "Y": "year"}
_UNSPACED = "\u3040-\ud7af"  # scripts that put no space around a number
_GAP = r"[-‐‑–_\s]"
_MEMBERS = frozenset({"number", "value", "unit"})
_LONGEST = 200


class Duration(NamedTuple):
    number: Decimal
    unit: str


@dataclass(frozen=True)
class DurationField(Field):
    type = "duration"
    json_object = True
    value_keys = frozenset({"unit"})

    units: tuple[str, ...] = ("days", "weeks", "months", "years")

    def read_value(self, raw: Any) -> Any:
        parts = (embedded(raw) or raw) if isinstance(raw, str) else raw
        if isinstance(parts, dict):
            return self._read_object(parts)
        duration = self._read_text(raw.strip()) if isinstance(raw, str) else None
        if duration is None:
            raise UnreadableError(f"{quoted(raw)} is not a number of {', '.join(self.units)}")
        return duration

    def _read_text(self, text: str) -> Duration | None:
        if iso := re.fullmatch(r"P(\d{1,9})([DWMY])", text):
            text = f"{iso[1]} {_ISO_UNITS[iso[2]]}"
        match = self._shape.fullmatch(text.rstrip(".'’")) if len(text) <= _LONGEST else None
        return self._duration(match) if match else None

    def _read_object(self, raw: dict[str, Any]) -> Duration | None:
        parts = members(raw, _MEMBERS)
        number, unit = parts.get("number", parts.get("value")), parts.get("unit")
        if type(number) is int and number >= 0 and unit in self.units:
            return Duration(json_number(number), str(unit))
        blank = [p is None or (isinstance(p, str) and self.is_absent(p)) for p in (number, unit)]
        if parts and all(blank):
            return None
        if any(blank):
            raise UnreadableError("a duration needs both a number and a unit")
        known = self._units.get(_singular(unit)) if isinstance(unit, str) else None
        if known is None:
            raise UnreadableError(f"the unit {quoted(unit)} is not one of {', '.join(self.units)}")
        if isinstance(number, str) and (duration := self._read_text(f"{number.strip()} {known}")):
            return duration
        count, mark = read_number(number, None) if isinstance(number, str) else (number, None)
        if mark or json_number(count) < 0:
            raise UnreadableError(f"{quoted(number)} is not a number of {known}")
        return Duration(json_number(count), known)

    def _duration(self, match: re.Match[str]) -> Duration | None:
        """None if the digits do not read, or if words and digits disagree."""
        numbers = set()
        for part in filter(None, (match["first"], match["again"])):
            if part[-1].isdecimal():
                digits = read_digits(part)
                numbers.add(digits.with_point if digits else None)
            else:
                whole = 1 if part.lower() in ("a", "an") else words_value(part)
                numbers.add(Decimal(whole) + (Decimal("0.5") if "half" in part.lower() else 0))
        number, unit = numbers.pop(), self._units.get(_singular(match["unit"]))
        is_english = unit and _singular(match["unit"]).endswith((_singular(unit), "yr", "hr"))
        if match["first"].lower() in ("a", "an") and not is_english:
            return None  # "a tag", "a nap"
        return None if numbers or number is None or unit is None else Duration(number, unit)

    @cached_property
    def _units(self) -> dict[str, str]:
        own = {_singular(unit): unit for unit in self.units}
        known = [name for name in own if name in _SPELLINGS]
        others = {_singular(s): own[name] for name in known for s in _SPELLINGS[name].split(",")}
        return {**others, **own}

    @cached_property
    def _shape(self) -> re.Pattern[str]:
        spellings = sorted(self._units, key=len, reverse=True)
        unit = "|".join(f"{_GAP}{{1,40}}".join(map(re.escape, s.split())) for s in spellings)
        number = rf"\d[\d.,]{{0,30}}(?<=\d)|{CARDINAL}(?:[- ]and[- ](?:a|one)[- ]half)?"
        return re.compile(
            rf"(?<![^\W_{_UNSPACED}])(?<![年月])(?<!\d[.,/])(?<!half )(?P<first>{number}|an?(?=\s))"
            rf"(?:\s{{0,40}}\(\s?(?P<again>{number})\s?\))?\)?{_GAP}{{0,40}}"
            rf"(?P<unit>(?:{unit})(?:s|\(s\))?)(?![^\W_{_UNSPACED}])",
            re.IGNORECASE,
        )

    def canonical_value(self, value: Any) -> Any:
        digits = plain(value.number)
        return {"number": float(digits) if "." in digits else int(digits), "unit": value.unit}

    def restate_value(self, value: Any) -> Any:
        return value._asdict()

    def show_value(self, value: Any) -> str:
        unit = value.unit.removesuffix("s") if value.number == 1 else value.unit
        return f"{plain(value.number)} {unit}"

    def value_key(self, value: Any) -> str:
        return self.show_value(value)

    def value_schema(self) -> dict[str, Any]:
        unit = {"type": "string", "enum": list(self.units)}
        return object_schema({"number": {"type": "number"}, "unit": unit})

    def made_up(self, n: int) -> Any:
        return {"number": 9973 + n, "unit": self.units[0]}

    def scan(self, value: Any, text: str) -> Iterator[Span]:
        return (m.span() for m in self._shape.finditer(text) if self._duration(m) == value)


def _singular(unit: str) -> str:
    words = " ".join(re.split(f"{_GAP}+", unit.strip().casefold()))
    return words.removesuffix(".").removesuffix("(s)").removesuffix("s") or words
