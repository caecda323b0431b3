"""Infers a field from its labels. A type is chosen only if it reads every one of them."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any

from extraction_bench.fields.field import AmbiguousError, Field, UnreadableError
from extraction_bench.fields.raw import embedded
from extraction_bench.fields.types import field_from_spec
from extraction_bench.formats.spreadsheet import PercentCell
from extraction_bench.formats.tables import SIGN_WORDS, folded
from extraction_bench.init.spelling import Sample, Spelling, some_samples
from extraction_bench.tasks.labels.columns import is_nan
from extraction_bench.tasks.labels.resaved import DAY_NUMBER

_PLACEHOLDER = re.compile(
    r"[-–—]{1,3}|not[ _](found|stated|specified|available|mentioned|applicable)"
    r"|n\.a\.|k\.a\.|(?-i:nan|NaN|NaT)",
    re.IGNORECASE,
)
_PADDED_OR_LONG = re.compile(r"0\d+|\d{13,}")
_CODE = re.compile(r"(?=.*\d)(?=.*[A-Z])[A-Z0-9][A-Z0-9/_.#-]{3,39}")
_FRACTION = re.compile(r"-?\d+[.,]\d{1,2}")
_CURRENCY = re.compile(r"[$€£¥₹₩₽₺₪฿]|(?<![A-Za-z])([A-Z]{3}|RM|Rs|kr|zł)(?![A-Za-z])")
_LETTER = re.compile(r"(?![eE][-+]\d)[^\W\d_]")  # other than an exponent's
_COMPANY = re.compile(r"\b(inc|llc|llp|ltd|limited|corp|co|plc|gmbh|ag|bv|bhd|sa)\.?$", re.I)
_BETWEEN = re.compile(r"[;|]")
_NEARLY_ALL = 0.8
_PROBED = 200  # values that a type is tried on before the whole column is
_LONGEST_ITEM = 80  # a longer piece between semicolons is a clause, not an item
_ENUM_LABELS, _ENUM_VALUES, _ENUM_REPEATS = 20, 6, 4
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+")
# What the last word of a heading suggests.
_HINTS = {
    "identifier": "id no nr num number code ref reference iban bic swift isbn sku zip postcode"
    " phone account po serial uuid ein ssn nummer numéro número numero",
    "date": "date dated day dob issued expires expiry deadline datum fecha",
    "percent": "percent percentage pct",
    "money": "total subtotal amount price cost fee fees tax vat balance net gross due paid salary"
    " rent revenue income charge premium discount usd eur gbp netto brutto betrag preis montant"
    " prix ht ttc importe importo bedrag",
    "name": "name names vendor supplier company party parties customer client buyer seller merchant"
    " employer employee borrower lender lenders landlord tenant author authors issuer payee payer"
    " counterparty lieferant kunde fournisseur proveedor cliente fornitore leverancier",
    "remark": "note notes comment comments remark remarks bemerkung bemerkungen remarque remarques",
}
_BY_WORD = {word: hint for hint, words in _HINTS.items() for word in words.split()}


class Inference:
    def __init__(self, decimals: Collection[str] = ()) -> None:
        """`decimals` are the paths at which a schema allows a number or a string."""
        self._decimals = decimals
        self.unsure: list[str] = []
        self.absent: dict[str, str] = {}  # words that mean no value, and where each was seen
        self.spelling = Spelling(self.unsure)
        self._probes: dict[str, Field] = {}

    def field(self, path: str, samples: Sequence[Sample], cells: bool = False) -> dict[str, Any]:
        """The task-file entry for these labels. Only a table's `cells` hold lists as plain text."""
        items, many = self._items(path, samples)
        objects = [item for item in items if isinstance(item.value, dict)]
        if objects and not all(item.value.keys() == {"number", "unit"} for item in objects):
            members = _members(objects).items()
            fields = {name: self.field(f"{path}.{name}", inner) for name, inner in members}
            return {"type": "object", **_many(many), "fields": fields}
        if cells and not many and name_hint(path) != "remark" and _are_lists(items):
            many = True
            items, _ = self._items(path, [Sample(id, _BETWEEN.split(text)) for id, text in items])
            self.unsure.append(
                f"{path}: read as a list, with ; or | between its items. If a cell is one value, "
                'delete "many".'
            )
        doubts = len(self.unsure)
        kind = self._type(path, items)
        hint = name_hint(path)
        is_plain = kind in (hint, "date", "boolean")  # `due` and `paid` need not be amounts
        if hint in ("date", "money", "percent") and not is_plain and len(self.unsure) == doubts:
            self.unsure.append(
                f"{path}: its name suggests the type {hint}, but labels such as "
                f"{some_samples(self._misfits(hint, items) or items)} make it {kind}."
            )
        spec = {"type": kind, **_many(many)}
        if kind == "enum":
            spec["values"] = sorted({item.text for item in items})
            self.unsure.append(
                f"{path}: a few values repeat, so models may answer only with those. Add any "
                'others to "values", or set "type": "text".'
            )
        self.spelling.add(path, spec, items)
        return spec

    def refine(self, path: str, spec: dict[str, Any], samples: Sequence[Sample]) -> None:
        """Add to a schema's field what its labels prove about their spelling."""
        items, _ = self._items(path, samples)
        if spec["type"] == "object":
            found = _members([item for item in items if isinstance(item.value, dict)])
            by_fold = {folded(name): inner for name, inner in found.items()}
            for name, member in spec["fields"].items():
                self.refine(f"{path}.{name}", member, by_fold.get(folded(name), ()))
            return
        if path in self._decimals:
            if self._misfits("money", items):
                spec["type"] = "text"
            if spec["type"] == "text" or not items:
                self.unsure.append(f"{path}: a union of number and text became {spec['type']}.")
        if spec["type"] == "number" and any(_CURRENCY.search(item.text) for item in items):
            spec["type"] = "money"
        elif spec["type"] == "text" and items and not self._misfits("date", items):
            self.unsure.append(
                f'{path}: the schema says text, but every label is a date. With "type": "date", '
                "any spelling of the right date would count."
            )
        self.spelling.add(path, spec, items)

    def _items(self, path: str, samples: Sequence[Sample]) -> tuple[list[Sample], bool]:
        """The values that are present, taken out of their lists, and whether there were lists."""
        items, many = [], False
        for id, raw in samples:
            raw = _parsed(raw)
            many = many or isinstance(raw, list)
            for value in map(_unquoted, raw if isinstance(raw, list) else [raw]):
                if isinstance(value, str) and self._is_absent(path, value.strip()):
                    continue
                if value is not None and value != {}:
                    items.append(Sample(id, value.strip() if isinstance(value, str) else value))
        return items, many

    def _is_absent(self, path: str, text: str) -> bool:
        if _PLACEHOLDER.fullmatch(text):
            self.absent.setdefault(text, path)
        return text in self.absent or self._probe("text").is_absent(text)

    def _type(self, path: str, items: Sequence[Sample]) -> str:
        hint = name_hint(path)
        if hint == "remark":
            self.unsure.append(
                f'{path}: if these are your own remarks, move the name from "fields" to "ignore".'
            )
        if not items:
            self.unsure.append(f"{path}: no label has a value, so only its name suggests the type.")
            return hint if hint and hint != "remark" else "text"
        texts = [item.text for item in items]
        if _are_identifiers(hint, texts):
            return "identifier"
        if hint == "date" and all(map(DAY_NUMBER.fullmatch, texts)):
            return "date"  # loading then says how to restore them
        near_miss = ""
        for kind in _candidates(hint, items, texts):
            probed = items[:_PROBED]
            if len(self._misfits(kind, probed)) > len(probed) * (1 - _NEARLY_ALL) + 1e-9:
                continue
            misfits = self._misfits(kind, items)
            if not misfits:
                return kind
            near_miss = near_miss or (
                f"{path}: left as text, though all labels are of type {kind} except "
                f'{some_samples(misfits)}. Correct those or list them under "absent", then set '
                f'"type": "{kind}".'
            )
        if near_miss:
            self.unsure.append(near_miss)
            return "text"
        return _textual_type(hint, texts)

    def _misfits(self, kind: str, items: Sequence[Sample]) -> list[Sample]:
        return [item for item in items if not self._reads(kind, item)]

    def _reads(self, kind: str, item: Sample) -> bool:
        text = item.text
        if kind == "boolean" and text.isdigit():
            return False
        # Readers accept a unit or a scale word, so reading one does not prove the type.
        is_written_number = kind in ("number", "money", "percent") and isinstance(item.value, str)
        if is_written_number and _LETTER.search(_CURRENCY.sub("", text)):
            return False
        try:
            self._probe(kind).read(item.value)
        except UnreadableError as error:
            return isinstance(error, AmbiguousError)
        return True

    def _probe(self, kind: str) -> Field:
        if kind not in self._probes:
            self._probes[kind] = field_from_spec("probe", {"type": kind})
        return self._probes[kind]


def _many(many: bool) -> dict[str, bool]:
    return {"many": True} if many else {}


def _parsed(raw: Any) -> Any:
    """A table's cell may hold JSON."""
    if is_nan(raw):
        return "NaN"
    inner = embedded(raw) if isinstance(raw, str) else None
    return _unquoted(raw if inner is None else inner)


def _unquoted(raw: Any) -> Any:
    is_evidence = isinstance(raw, dict) and raw.keys() - {"scale", "line"} == {"value", "quote"}
    return raw["value"] if is_evidence else raw


def _members(objects: Sequence[Sample]) -> Mapping[str, Sequence[Sample]]:
    names: dict[str, str] = {}
    members: dict[str, list[Sample]] = {}
    for id, value in objects:
        for key, inner in value.items():
            name = names.setdefault(folded(str(key)), field_name(str(key)))
            members.setdefault(name, []).append(Sample(id, inner))
    return members


def _are_lists(items: Sequence[Sample]) -> bool:
    if not all(isinstance(item.value, str) for item in items):
        return False
    lists = [parts for item in items if len(parts := _BETWEEN.split(item.value.rstrip(";"))) > 1]
    short = all(len(part) <= _LONGEST_ITEM for parts in lists for part in parts)
    return short and len(lists) > len(items) / 5


def _are_identifiers(hint: str | None, texts: Sequence[str]) -> bool:
    if hint == "identifier":
        return all(0 < len(text) <= 64 and not _FRACTION.fullmatch(text) for text in texts)
    padded = any(map(_PADDED_OR_LONG.fullmatch, texts))
    return padded and hint != "money" and all(t.isdigit() or _CODE.fullmatch(t) for t in texts)


def _candidates(hint: str | None, items: Sequence[Sample], texts: Sequence[str]) -> Iterator[str]:
    # A column of N or SI alone may hold codes.
    if len({text.lower() for text in texts}) > 1 or texts[0].lower() == "no" or len(texts[0]) > 2:
        yield "boolean"
    if hint == "date" or not any(map(str.isdigit, texts)):
        yield "date"
    if hint == "percent" or any(isinstance(i.value, PercentCell) or "%" in i.text for i in items):
        yield "percent"
    signed = any(_CURRENCY.search(text) for text in texts if any(map(str.isdigit, text)))
    if hint == "money" or (signed and not all(map(_CODE.fullmatch, texts))):
        yield "money"
    yield "number"
    if not any(isinstance(item.value, (int, Decimal)) for item in items):
        yield "duration"


def _textual_type(hint: str | None, texts: Sequence[str]) -> str:
    if hint == "name" or 2 * sum(bool(_COMPANY.search(text[-12:])) for text in texts) > len(texts):
        return "name"
    counts = Counter(texts)
    # An enum forbids every other answer, so each value must have come up often.
    if (
        len(texts) >= _ENUM_LABELS
        and 1 < len(counts) == len({folded(text) for text in counts}) <= _ENUM_VALUES
        and min(counts.values()) >= _ENUM_REPEATS
        and all(0 < len(text) <= 30 and not text[0].isdigit() for text in counts)
    ):
        return "enum"
    return "identifier" if all(map(_CODE.fullmatch, counts)) else "text"


def field_name(heading: str) -> str:
    """`Invoice No.` becomes invoice_no, and a key that a program could have written stays."""
    if re.fullmatch(r"\w+", heading) and not heading.isupper() and not heading.istitle():
        return heading
    text = unicodedata.normalize("NFKC", heading).lower().translate(SIGN_WORDS)
    words = "".join(c if unicodedata.category(c)[0] in "LNM" else " " for c in text).split()
    return "_".join(words) or heading


def name_hint(name: str) -> str | None:
    """The last word decides: `tax_id` is an identifier, and `total_pages` is not money."""
    words = [word.lower() for word in _WORD.findall(name)]
    if words[:1] == ["date"]:
        return "date"
    return _BY_WORD.get(words[-1]) if words else None
