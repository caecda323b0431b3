"""Infers a field from its labels. A type is chosen only if it reads every one of them."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import time
from decimal import Decimal
from typing import Any

from extraction_bench.fields.field import AmbiguousError, Field, UnreadableError
from extraction_bench.fields.raw import embedded
from extraction_bench.fields.spellings.dates import read_date
from extraction_bench.fields.spellings.numerals import read_written, stated_unit
from extraction_bench.fields.types import field_from_spec
from extraction_bench.fields.types.choices import CROSSES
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
_SMALL = re.compile(r"\d\d?(\.\d)?")
_DOTTED_DIGITS = re.compile(r"[vV§]? ?\d+(\.\d+)*[a-z]?")
_VERSION = re.compile(r"\d\d?\.\d\d?\.\d\d?")
_PADDED_DATE = re.compile(r"0\d\..*|.*\.0\d\..*|\d\d\.\d\d\.\d\d|(1[3-9]|[23]\d)\..*")
_SHOWS_MONTH = re.compile(r"[^\W\d_]|\d{4}[-/]|[-/]\d{4}|\A(0\d|1[0-2])\.(19|20)\d\d\Z")
_SHOWS_TIME = re.compile(r"\d:\d\d(?![.,]\d)|[^\W\d_]")
_LETTER = re.compile(r"(?![eE][-+]\d)[^\W\d_]")  # other than an exponent's
_COMPANY = re.compile(r"\b(inc|llc|llp|ltd|limited|corp|co|plc|gmbh|ag|bv|bhd|sa)\.?$", re.I)
_BETWEEN = re.compile(r"[;|]")
_DURATION = field_from_spec("probe", {"type": "duration"})
_MAP_KEYS = 20
_NEARLY_ALL = 0.8
_PROBED = 200  # values that a type is tried on before the whole column is
_LONGEST_ITEM = 80  # a longer piece between semicolons is a clause, not an item
_ENUM_LABELS, _ENUM_VALUES, _ENUM_REPEATS = 20, 6, 4
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+")
# What the last word of a heading suggests.
_HINTS = {
    "identifier": "id no nr num number code ref reference iban bic swift isbn sku zip postcode"
    " phone account po serial uuid ein ssn nummer numéro número numero",
    "date": "date dated day dob issued expires expiry expiration deadline month datum fecha",
    "percent": "percent percentage pct",
    "money": "total subtotal amount price cost fee fees tax vat balance net gross due paid salary"
    " rent revenue income charge premium discount usd eur gbp netto brutto betrag preis montant"
    " prix ht ttc importe importo bedrag",
    "name": "name names vendor supplier company party parties customer client buyer seller merchant"
    " employer employee borrower lender lenders landlord tenant author authors issuer payee payer"
    " agent arranger guarantor insurer insured lessor lessee licensor licensee purchaser shipper"
    " consignee carrier sender recipient applicant plaintiff defendant manufacturer organization"
    " counterparty lieferant kunde fournisseur proveedor cliente fornitore leverancier",
    "remark": "note notes comment comments remark remarks bemerkung bemerkungen remarque remarques",
}
# Under a heading that ends in one of these, 4.10 is an identifier and not a number.
_NUMBERED = re.compile(
    "ver(sion)?|rev(ision)?|release|build|firmware|clause|(sub)?section|paragraph|article|chapter"
    "|icd|dewey|ddc|wbs|ip|codes?|hts|hs|cpt|exhibit|schedule|annex|appendix|rule|requirement"
    "|control|model|artikel|paragraf|abschnitt|ziffer|kapitel|artículo|articolo|cláusula"
)
# Under these headings the order of a list of numbers counts, as in latitude and longitude.
_POSITIONS = re.compile(
    r"(.* )?(b?box|coord(inate)?s?|lat ?(lon|lng|long)|point|position|polygon|location|range|span"
    r"|offsets|dimensions|size|rgb|vector)"
)
_RATE_OR_AMOUNT = ("tax", "vat", "discount")
_WEIGHT_OR_AMOUNT = ("net", "gross", "netto", "brutto")
_PLACE_OR_LANGUAGE = {"country", "state", "province", "nationality", "language", "lang", "locale"}
_QUALIFIER = re.compile("n[or]|num(ber)?|id|ref(erence)?|cm|primary|installed|cited|used")
_QUESTION = re.compile(
    "(is|has|have|had|was|were|are|can|should|must|does|did|will|needs|requires|includes|contains"
    "|ist|hat) .*|(.* )?(flag|paid|active|valid|present|eligible|urgent|overdue|sent|yn"
    "|consent|smoker|ok|complete|exempt|confidential|mandatory|optional|taxable|billable|available"
    "|refundable|renewable|applicable)"
    r"|\w{2,}[^e ]ed"
)
_BY_WORD = {word: hint for hint, words in _HINTS.items() for word in words.split()}


class Inference:
    def __init__(self, decimals: Collection[str] = (), untyped: Collection[str] = ()) -> None:
        """`decimals`: paths where a schema allows a number or a string. `untyped`: any type."""
        self._decimals = decimals
        self._untyped = untyped
        self.unsure: list[str] = []
        self.absent: dict[str, str] = {}  # words that mean no value, and where each was seen
        self.spelling = Spelling(self.unsure)
        self._probes: dict[str, Field] = {}

    def field(self, path: str, samples: Sequence[Sample], cells: bool = False) -> dict[str, Any]:
        """The task-file entry for these labels. Only a table's `cells` hold lists as plain text."""
        items, many = self._items(path, samples)
        if any(isinstance(item.value, list) for item in items):
            row = self.field(path, items)
            return {
                "type": "list",
                "of": row if "fields" in row or "of" in row else {**row, "ordered": True},
            }
        objects = [item for item in items if isinstance(item.value, dict)]
        if objects and not all(map(_is_duration, objects)):
            return self._compound(path, samples, items, many)
        if cells and not many and name_hint(path) != "remark" and _are_lists(items):
            many = True
            items, _ = self._items(path, [Sample(id, _BETWEEN.split(text)) for id, text in items])
            self.unsure.append(
                f"{path}: read as a list, with ; or | between its items. If a cell is one value, "
                'delete "many".'
            )
        doubts = len(self.unsure)
        is_marked = 0 < len(items) < len(samples) and all(
            it.text.lower() in CROSSES for it in items
        )
        kind = "boolean" if is_marked else self._type(path, items)
        hint = name_hint(path)
        # `due` and `paid` need not be amounts.
        is_plain = kind in (hint, "datetime", "date", "month", "boolean")
        is_plain = is_plain or (hint, kind) == ("money", "number")
        if hint in ("date", "money", "percent") and not is_plain and len(self.unsure) == doubts:
            self.unsure.append(
                f"{path}: its name suggests the type {hint}, but labels such as "
                f"{some_samples(self._unreadable(hint, items) or items)} make it {kind}."
            )
        spec = {"type": kind, **_many(many)}
        self._order(path, spec)
        if kind == "enum":
            spec["values"] = sorted({item.text for item in items})
            self.unsure.append(
                f"{path}: a few values repeat, so models may answer only with those. Add any "
                'others to "values", or set "type": "text".'
            )
        if kind == "boolean" and len(items) < len(samples):
            self.unsure.append(
                f'{path}: an empty label means "no value". Write no where that is meant.'
            )
        self.spelling.add(path, spec, items)
        return spec

    def _order(self, path: str, spec: dict[str, Any]) -> None:
        name = " ".join(_words(path.rpartition(".")[2]))
        if spec["type"] == "number" and spec.get("many") and _POSITIONS.fullmatch(name):
            spec["ordered"] = True

    def _compound(
        self, path: str, samples: Sequence[Sample], items: Sequence[Sample], many: bool
    ) -> dict[str, Any]:
        """An object, or a map if the keys are data or only some labels have keys."""
        objects = [item for item in items if isinstance(item.value, dict)]
        members = _members(objects)
        uses = sum(map(len, members.values()))
        keys_vary = len(members) > _MAP_KEYS and uses < 1.5 * len(members)
        if len(objects) == len(items) and not (keys_vary and len(objects) > 2):
            fields = {name: self.field(f"{path}.{name}", inner) for name, inner in members.items()}
            return {"type": "object", **_many(many), "fields": fields}
        if not self._unreadable("money", items):
            return {"type": "money", **_many(many)}
        if sum(isinstance(_parsed(raw), dict) for _, raw in samples) < len(objects):
            return {"type": "list", "of": self._compound(path, items, items, many=False)}
        self.unsure.append(f"{path}: its labels differ in their keys, so it is a map of any keys.")
        return {"type": "map", "of": self.field(path, _map_values(samples))}

    def refine(self, path: str, spec: dict[str, Any], samples: Sequence[Sample]) -> dict[str, Any]:
        """A schema's field, with what its labels prove about their shape and spelling."""
        items, _ = self._items(path, samples)
        if path in self._untyped and "of" not in spec:
            self.unsure.append(f"{path}: the schema leaves its type open. Check it.")
            if items:
                inferred = self.field(path, samples)
                kept: dict[str, Any] = {
                    key: spec[key] for key in ("description", "many") if key in spec
                }
                return {**inferred, **kept}
        if "of" in spec:
            inner = _map_values(samples) if spec["type"] == "map" else items
            return {**spec, "of": self.refine(path, spec["of"], inner)}
        if "fields" in spec:
            if spec["type"] == "tuple":
                rows = (
                    items if spec.get("many") else [Sample(id, _parsed(raw)) for id, raw in samples]
                )
                items = [
                    Sample(id, dict(enumerate(row, 1))) for id, row in rows if isinstance(row, list)
                ]
            found = _members([item for item in items if isinstance(item.value, dict)])
            by_fold = {folded(name): inner for name, inner in found.items()}
            fields = {
                name: self.refine(f"{path}.{name}", member, by_fold.get(folded(name), ()))
                for name, member in spec["fields"].items()
            }
            return {**spec, "fields": fields}
        self._order(path, spec)
        if spec["type"] == "datetime" and items:
            spec["type"] = self._date_or_datetime(path, items)
        if path in self._decimals:
            if self._unreadable("money", items):
                spec["type"] = "text"
            if spec["type"] == "text" or not items:
                self.unsure.append(f"{path}: a union of number and text became {spec['type']}.")
        if spec["type"] == "number" and any(_has_currency(item.text) for item in items):
            spec["type"] = "money"
        elif spec["type"] == "text" and items and not self._unreadable("date", items):
            self.unsure.append(
                f'{path}: the schema says text, but every label is a date. With "type": "date", '
                "any spelling of the right date would count."
            )
        self.spelling.add(path, spec, items)
        return spec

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
        if _are_identifiers(path, texts):
            return "identifier"
        if {text.removesuffix(".0") for text in texts} <= {"0", "1"}:
            if _is_question(path):
                return "boolean"
            self.unsure.append(f'{path}: if 1 and 0 mean yes and no, set "type": "boolean".')
        if hint == "date" and all(map(DAY_NUMBER.fullmatch, texts)):
            return "date"  # loading then says how to restore them
        last = "".join(_words(path)[-1:])
        if last in _RATE_OR_AMOUNT and all(map(_SMALL.fullmatch, texts)):
            return "number"  # which takes both 19% and $19
        # Under an amount's name, "R1250" and "5 pounds" are no code and no weight.
        is_amount = hint == "money" and last not in _WEIGHT_OR_AMOUNT
        if is_amount and all(map(_names_currency, texts)):
            return "money"
        return self._first_fit(path, items, texts)

    def _first_fit(self, path: str, items: Sequence[Sample], texts: Sequence[str]) -> str:
        hint, near_miss = name_hint(path), ""
        is_place = _PLACE_OR_LANGUAGE.intersection(_words(path)[-1:])
        for kind in _candidates(hint, items, texts):
            if kind == "boolean" and is_place and all(len(text) == 2 for text in texts):
                continue  # NO and SI, or ON and NE
            probed = items[:_PROBED]
            if len(self._unreadable(kind, probed)) > len(probed) * (1 - _NEARLY_ALL) + 1e-9:
                continue
            unreadable = self._unreadable(kind, items)
            if not unreadable:
                return self._date_or_datetime(path, items) if kind == "date" else kind
            near_miss = near_miss or (
                f"{path}: left as text, though all labels are of type {kind} except "
                f'{some_samples(unreadable)}. Correct those or list them under "absent", then set '
                f'"type": "{kind}".'
            )
        if near_miss:
            self.unsure.append(near_miss)
            return "text"
        is_text = not any(isinstance(item.value, bool) for item in items)
        return _textual_type(hint, texts) if is_text else "text"  # only text reads a JSON true

    def _date_or_datetime(self, path: str, items: Sequence[Sample]) -> str:
        """For labels that are dates: whether the time counts. Programs write a date as midnight."""
        clocks = {item.text: _clock(item.text) for item in items if len(item.text) > 10}
        timed = [item for item in items if clocks.get(item.text)]
        if not any(clock.hour or clock.minute for clock in clocks.values() if clock):
            return "date"
        if len(timed) > len(items) * _NEARLY_ALL:
            return "datetime"
        self.unsure.append(
            f"{path}: only some labels have a time, such as {some_samples(timed)}, so only the "
            'dates count. To compare times too, set "type": "datetime".'
        )
        return "date"

    def _unreadable(self, kind: str, items: Sequence[Sample]) -> list[Sample]:
        return [item for item in items if not self._reads(kind, item)]

    def _reads(self, kind: str, item: Sample) -> bool:
        text = item.text
        if kind == "boolean" and text[:1].isdigit():
            return False
        # Readers accept a unit or a scale word, so reading one does not prove the type.
        is_written_number = kind in ("number", "money", "percent") and isinstance(item.value, str)
        if is_written_number and _LETTER.search(text) and not stated_unit(text):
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


def _clock(text: str) -> time | None:
    found = read_date(text)
    return found[1] if found else None


def _is_duration(item: Sample) -> bool:
    """As {"number": 3, "unit": "days"} is, and a number of kilograms is not."""
    try:
        return item.value.keys() == {"number", "unit"} and bool(_DURATION.read(item.value))
    except UnreadableError:
        return False


def _has_currency(text: str) -> bool:
    return stated_unit(text) not in (None, "%")


def _names_currency(text: str) -> bool:
    try:
        return read_written(text).unit not in (None, "%")
    except UnreadableError:
        return False


def _map_values(samples: Sequence[Sample]) -> list[Sample]:
    parsed = [Sample(id, _parsed(raw)) for id, raw in samples]
    return [
        Sample(id, v)
        for id, raw in parsed
        for v in (raw.values() if isinstance(raw, dict) else [raw])
    ]


def _many(many: bool) -> dict[str, bool]:
    return {"many": True} if many else {}


def _parsed(raw: Any) -> Any:
    """A table's cell may hold JSON."""
    if is_nan(raw):
        return "NaN"
    inner = embedded(raw) if isinstance(raw, str) and raw != "[ ]" else None  # an empty box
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


def _are_identifiers(path: str, texts: Sequence[str]) -> bool:
    hint, words = name_hint(path), _words(path)
    if hint in (None, "identifier") and all(map(_DOTTED_DIGITS.fullmatch, texts)):
        # `section_area` is a measure, so the word must end the name or stand before a qualifier.
        named = [word for word in words if not _QUALIFIER.fullmatch(word)]
        if named and _NUMBERED.fullmatch(named[-1]) and any("." in text for text in texts):
            return not all(text.endswith(".0") for text in texts) or hint is None
        if all(map(_VERSION.fullmatch, texts)) and not any(map(_PADDED_DATE.fullmatch, texts)):
            return True
    if hint == "identifier":
        # pandas writes 12 as 12.0, and an amount may be "on account".
        fractions = [text for text in texts if _FRACTION.fullmatch(text)]
        is_number = words[-1] in ("account", "number", "num") or all(
            t.endswith(".0") for t in fractions
        )
        return all(0 < len(text) <= 64 for text in texts) and not (fractions and is_number)
    padded = any(map(_PADDED_OR_LONG.fullmatch, texts))
    return padded and hint != "money" and all(t.isdigit() or _CODE.fullmatch(t) for t in texts)


def _candidates(hint: str | None, items: Sequence[Sample], texts: Sequence[str]) -> Iterator[str]:
    # A column of N or SI alone may hold codes, as may one of X and Y.
    words = {text.lower() for text in texts}
    are_letters = "x" in words and all(len(word) == 1 and word.isalpha() for word in words)
    if (len(words) > 1 or words == {"no"} or len(texts[0]) > 2) and not are_letters:
        yield "boolean"
    if hint == "date" or not any(map(str.isdigit, texts)):
        yield "date"
        # Without these signs, 12.50 and 3/24 are likelier to be figures.
        if hint == "date" or all(map(_SHOWS_MONTH.search, texts)):
            yield "month"
    if hint == "percent" or any(isinstance(i.value, PercentCell) or "%" in i.text for i in items):
        yield "percent"
    signed = any(map(_has_currency, texts))
    if hint == "money" or (signed and not all(map(_CODE.fullmatch, texts))):
        yield "money"
    yield "number"
    if not any(isinstance(item.value, (int, Decimal)) for item in items):
        yield "duration"
    if all(map(_SHOWS_TIME.search, texts)):
        yield "time"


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


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def _is_question(path: str) -> bool:
    """As is_signed and approved are, and items_returned is not."""
    return bool(_QUESTION.fullmatch(" ".join(_words(path.rpartition(".")[2]))))


def name_hint(name: str) -> str | None:
    """The last word decides: `tax_id` is an identifier, and `total_pages` is not money."""
    words = _words(name)
    if words[:1] == ["date"]:
        return "date"
    return _BY_WORD.get(words[-1]) if words else None
