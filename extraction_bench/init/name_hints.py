"""What a column's heading suggests: its field's name and type."""

from __future__ import annotations

import re
import unicodedata

from extraction_bench.formats.tables import SIGN_WORDS

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+")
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
