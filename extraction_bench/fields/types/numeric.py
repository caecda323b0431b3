"""Numbers, percentages and money: exact decimals, with a tolerance and a scale."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

from extraction_bench.errors import quoted
from extraction_bench.fields.field import ABSENT_WORDS, Cited, Claim, Field, Span, object_schema
from extraction_bench.fields.keys import match_keys
from extraction_bench.fields.raw import WRAPPER_KEYS, UnreadableError, members, some
from extraction_bench.fields.spellings import currencies
from extraction_bench.fields.spellings.figures import (
    decimal_mark,
    figures,
    figures_like,
    surroundings,
    without_digits,
)
from extraction_bench.fields.spellings.numerals import (
    EXACT,
    SCALES,
    json_number,
    plain,
    read_digits,
    read_number,
    read_written,
    without_noise,
)

_DASH = re.compile("[-–—]")
_DASH_FOR_ZERO = re.compile(rf"\s*([$€£¥₹]\s*{_DASH.pattern}|{_DASH.pattern}\s+[$€£¥₹])\s*")
_TWO_READINGS = re.compile(r"[.,．，]\d{3}(?![.,]?\d)")
_CURRENCY_KEY = re.compile(
    r"(?i)(?:iso)?[-_ ]?(?:currency|ccy)[-_ ]?(?:iso|code|symbol|sign|name)*"
)
_MAY_HOLD_CURRENCY = re.compile(
    r"(?i)^(?:iso.?)?(?:code|symbol|sign|unit|curr?|iso)$|^currency|währung|waehrung|devise|moneda"
    r"|moeda|valuta|waluta"
)


class Money(NamedTuple):
    amount: Decimal
    currency: str | None = None  # a code, or a sign that several currencies share


@dataclass(frozen=True)
class NumberField(Field):
    type = "number"
    takes_scale = True

    decimal: str | None = None
    tolerance: Decimal = Decimal(0)

    def amount(self, value: Any) -> Decimal:
        """The number in one of this field's values."""
        return value  # type: ignore[no-any-return]

    def with_amount(self, value: Any, amount: Decimal) -> Any:
        return amount

    def read_value(self, raw: Any) -> Any:
        return self._read_amount(raw)[0]

    def _read_amount(self, raw: Any) -> tuple[Decimal, str | None]:
        if not isinstance(raw, str):
            return without_noise(json_number(raw)), None
        number, unit = read_number(raw, self.decimal, self.is_money)
        if not self.accepts_unit(Money(number), unit):
            kinds = ["a percentage", "an amount of money"]
            found, wanted = kinds if unit == "%" else reversed(kinds)
            raise UnreadableError(f"{quoted(raw)} is {found}, not {wanted}")
        return without_noise(number), unit

    def read_claim(self, raw: Any, cited: Cited | None) -> Claim | None:
        claim = super().read_claim(raw, cited)
        if claim is None or not cited or "scale" not in cited:
            return claim
        scale = _read_scale(cited["scale"])
        if scale is None:
            return claim
        given = self.amount(claim.value)
        size = given.copy_abs()
        # Both readings of "1.250" count, so that no option changes what a restated claim means.
        shown = {f.digits.under(mark) for f in figures(claim.quote or "") for mark in ".,"}
        if size in shown or not any(EXACT.multiply(number, scale) == size for number in shown):
            given = json_number(EXACT.multiply(given, scale))
        return claim._replace(value=self.with_amount(claim.value, given), scale=scale)

    def restate_claim(self, claim: Claim) -> Any:
        return super().restate_claim(self._as_printed(claim))

    def stated_within(self, claim: Claim, text: str, span: Span) -> Span | None:
        # Only a figure such as "1.250" needs the decimal mark of the whole document.
        field = self.for_document(text) if _TWO_READINGS.search(text, *span) else self
        return Field.stated_within(field, self._as_printed(claim), text, span)

    def _as_printed(self, claim: Claim) -> Claim:
        if claim.scale is None:
            return claim
        printed = EXACT.divide(self.amount(claim.value), claim.scale)
        return claim._replace(value=self.with_amount(claim.value, printed))

    def raw_numbers(self, column: Sequence[Any]) -> Iterable[Any]:
        return self.raw_values(column)

    def infer_options(
        self, column: Sequence[Any], comma: str | None = None
    ) -> tuple[Field, list[str]]:
        if self.decimal:
            return self, []
        shows: dict[str | None, list[str]] = {".": [], ",": [], None: []}
        for text in self.raw_values(column):
            if isinstance(text, str) and ("," in text or "." in text):
                with suppress(UnreadableError):
                    digits = read_written(text).digits
                    if digits.proves or digits.with_point != digits.with_comma:
                        shows[digits.proves].append(text)
        commas, points, unclear = shows[","], shows["."], shows[None]
        commas += [comma] if comma else []
        if commas and self.is_money:
            points += _grouped_by_commas(unclear, commas)
        if not commas or not unclear:
            # Few amounts of money have three decimal places.
            odd = [text for text in unclear if "." in text and self.is_money and not points]
            doubt = (
                f'{self.name}: {some(odd)} read with a decimal point. Set "decimal" to "," if the '
                'point groups thousands, or else to ".".'
            )
            return self, [doubt] if odd else []
        if points:
            return self, [
                f"{self.name}: {some(commas)} with a decimal comma, but {some(points)} with a "
                f'point. A point is assumed in {some(unclear)}; set "decimal" to "," or "." to say.'
            ]
        notice = (
            f"{self.name}: {some(unclear)} read with a decimal comma, like {quoted(commas[0])}. "
            'Set "decimal": "," to read other files and models\' answers so too.'
        )
        return replace(self, decimal=","), [notice]

    def for_document(self, text: str) -> Field:
        return self if self.decimal else self._by_decimal_mark[decimal_mark(text)]

    @cached_property
    def _by_decimal_mark(self) -> dict[str, Field]:
        return {mark: replace(self, decimal=mark) for mark in ".,"}

    def canonical_value(self, value: Any) -> Any:
        text = plain(self.amount(value), 2 if self.is_money else 0)
        if self.decimal == "," and (digits := read_digits(text.lstrip("-"))):
            # This field would read "1.255" back as a whole number.
            return text + "0" * (digits.with_point != digits.with_comma)
        return text

    def restate_value(self, value: Any) -> Any:
        return value

    def value_key(self, value: Any) -> str:
        return plain(self.amount(value))

    def same(self, a: Any, b: Any) -> bool:
        return bool(a == b or EXACT.subtract(a, b).copy_abs() <= self.tolerance)

    def keys_decide(self, claims: Sequence[Claim]) -> bool:
        return not self.tolerance

    def index(self, values: Sequence[tuple[int, Any]]) -> Callable[[Any], Iterable[int]]:
        ordered = sorted(values, key=lambda item: self.amount(item[1]))
        amounts = [self.amount(value) for _, value in ordered]

        def agreeing(value: Any) -> list[int]:
            low = bisect_left(amounts, EXACT.subtract(self.amount(value), self.tolerance))
            high = bisect_right(amounts, EXACT.add(self.amount(value), self.tolerance))
            return [number for number, other in ordered[low:high] if self.same(value, other)]

        return agreeing

    def scan(self, value: Any, text: str) -> Iterator[Span]:
        amount = self.amount(value)
        size = amount.copy_abs()
        for figure in figures_like(size, text):
            around = surroundings(text, figure)
            digits = figure.digits.in_currency(around.unit, around.leads)
            printed = digits.under(digits.proves or self.decimal)
            signed = (-1 if amount < 0 else 1) in around.signs or (around.signs and not amount)
            sized = size in (printed, EXACT.scaleb(printed, around.power))
            if signed and sized and self.accepts_unit(value, around.unit):
                yield figure.start, figure.end
        yield from without_digits(amount, text)

    def could_state(self, claim: Claim, quote: str) -> bool:
        # The sign, the decimal mark and a word such as "million" may lie outside the quote.
        digits = "".join(map(str, self.amount(claim.value).as_tuple().digits))
        return digits.strip("0") in "".join(str(int(c)) for c in quote if c.isdecimal())

    def find_scaled(self, value: Any, text: str, scale: int) -> Iterator[Span]:
        return self.find(self.with_amount(value, EXACT.divide(self.amount(value), scale)), text)

    def find_digits(self, value: Any, text: str) -> Iterator[Span]:
        size = self.amount(value).copy_abs()
        for figure in figures_like(size, text):
            if size in (figure.digits.with_point, figure.digits.with_comma):
                yield figure.start, figure.end

    def made_up(self, n: int) -> Any:
        return Decimal("7919.37") * n**5

    def accepts_unit(self, value: Any, unit: str | None) -> bool:
        """Whether a number printed with this currency or "%" can be the value."""
        return True

    def value_schema(self) -> dict[str, Any]:
        return {"type": "number"}

    def cited_schema(self) -> dict[str, Any]:
        value = {"type": "number", "description": "As printed, not scaled. Brackets are negative."}
        scale = {
            "type": "string",
            "enum": list(SCALES),
            "description": "What the document says its figures are counted in.",
        }
        return object_schema(
            {**super().cited_schema()["properties"], "value": value, "scale": scale}
        )


@dataclass(frozen=True)
class PercentField(NumberField):
    type = "percent"
    takes_scale = False

    def accepts_unit(self, value: Any, unit: str | None) -> bool:
        return unit in (None, "%")

    def show_value(self, value: Any) -> str:
        return f"{self.canonical_value(value)}%"

    def value_schema(self) -> dict[str, Any]:
        return {"type": "number", "description": "In percentage points: 12.5% is 12.5."}

    def cited_schema(self) -> dict[str, Any]:
        return Field.cited_schema(self)


@dataclass(frozen=True)
class MoneyField(NumberField):
    type = "money"
    is_money = True

    def amount(self, value: Any) -> Decimal:
        return value.amount  # type: ignore[no-any-return]

    def with_amount(self, value: Any, amount: Decimal) -> Any:
        return Money(amount, value.currency)

    def read_value(self, raw: Any) -> Any:
        if isinstance(raw, dict):
            return self._read_object(raw)
        # Spreadsheets' accounting format shows zero as "$ -".
        is_zero = isinstance(raw, str) and _DASH_FOR_ZERO.fullmatch(raw)
        amount, currency = self._read_amount(_DASH.sub("0", raw) if is_zero else raw)
        # What floats leave of 0.1 + 0.2 - 0.3 is no amount.
        is_residue = amount.adjusted() < -12 and len(amount.as_tuple().digits) > 6
        return Money(Decimal(0) if is_residue else amount, currency)

    def wrapper(self, raw: Mapping[str, Any]) -> Mapping[str, Any] | None:
        if raw.keys() <= WRAPPER_KEYS:
            return raw if "value" in raw else None
        parts = members(raw, WRAPPER_KEYS)
        if "value" not in parts:
            return None
        marks = {key: raw[key] for key in _currency_keys(raw)}
        if marks and not isinstance(parts["value"], (dict, list)) and parts["value"] is not None:
            return {**parts, "value": {"amount": parts["value"], **marks}}
        return parts

    def _read_object(self, raw: Mapping[str, Any]) -> Money:
        parts = members(raw, frozenset({"amount", "value"}))
        amount = parts.get("amount", parts.get("value"))
        if amount is None or isinstance(amount, dict):
            raise UnreadableError("expected a number, found an object")
        money: Money = self.read_value(amount)
        for key in _currency_keys(raw):
            mark = raw[key].get("code", raw[key]) if isinstance(raw[key], dict) else raw[key]
            if mark is None or (isinstance(mark, str) and self.is_absent(mark)):
                continue
            stated = currencies.currency(mark) if isinstance(mark, str) else None
            currency = stated and currencies.agreed([stated, money.currency or stated])
            if not currency:
                raise UnreadableError(f"{quoted(mark)} is not the currency of {quoted(amount)}")
            if isinstance(amount, str) and currency in currencies.WHOLE:
                digits = read_written(amount).digits.in_currency(currency, leads=False)
                money = Money(digits.under(self.decimal))
            money = Money(money.amount, currency)
        return money

    def accepts_unit(self, value: Any, unit: str | None) -> bool:
        return unit != "%" and currencies.compatible(value.currency, unit)

    def restate_value(self, value: Any) -> Any:
        return value._asdict() if value.currency else value.amount

    def show_value(self, value: Any) -> str:
        amount, mark = self.canonical_value(value), value.currency or ""
        return f"{amount} {mark}" if mark.isalpha() else f"{mark}{amount}"

    def same(self, a: Any, b: Any) -> bool:
        if a == b:
            return True
        return super().same(a.amount, b.amount) and currencies.compatible(a.currency, b.currency)

    def keys_decide(self, claims: Sequence[Claim]) -> bool:
        stated = combinations({claim.value.currency for claim in claims}, 2)
        return not self.tolerance and all(currencies.compatible(a, b) for a, b in stated)


def _currency_keys(raw: Mapping[str, Any]) -> list[str]:
    """The keys that state a currency. One such as "code" or "unit" counts only if it holds one."""
    keys = list(match_keys(raw, ["currency"], typos=True))
    for key, mark in raw.items():
        if isinstance(mark, str) and key not in keys:
            holds_one = _MAY_HOLD_CURRENCY.search(str(key)) and currencies.currency(mark)
            if holds_one or _CURRENCY_KEY.fullmatch(str(key)):
                keys.append(key)
    return keys


def _grouped_by_commas(unclear: list[str], commas: list[str]) -> list[str]:
    """Amounts that decimal commas elsewhere cannot settle: "5,000", or one in another currency."""
    shown = {read_written(text).unit for text in commas} - {None}
    return [
        text
        for text in unclear
        if ",000" in text
        or ("," in text and shown and read_written(text).unit not in (None, *shown))
    ]


def _read_scale(raw: Any) -> Decimal | None:
    with suppress(UnreadableError):
        if isinstance(raw, str):
            word = raw.strip().lower().removeprefix("in ").removesuffix("s")
            if word in ABSENT_WORDS:
                return None
            raw = SCALES.get(word + "s") or read_number(raw, None)[0]
        if (scale := json_number(raw)) > 0:
            return scale
    raise UnreadableError(f"the scale {quoted(raw)} is not a number above 0 or {', '.join(SCALES)}")
