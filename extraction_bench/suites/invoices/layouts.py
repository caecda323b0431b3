"""An invoice, and the four layouts that print one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import NamedTuple

# Spelt out because strftime follows the machine's locale.
MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)


class Item(NamedTuple):
    goods: str
    quantity: int
    price: Decimal


class InvoiceLayout(NamedTuple):
    page: Callable[[Invoice], list[str | None]]  # None stands for a line left out
    legal_form: str
    currency: str
    tax_percent: int
    marks: str  # the thousands separator, then the decimal mark
    money_form: str
    date_form: str

    def figure(self, amount: Decimal) -> str:
        return f"{amount:,.2f}".translate(str.maketrans(",.", self.marks))

    def money(self, amount: Decimal) -> str:
        return self.money_form.format(self.figure(amount))

    def day(self, day: date | None) -> str | None:
        return self.date_form.format(day, month=MONTHS[day.month - 1]) if day else None


@dataclass(frozen=True)
class Invoice:
    layout: InvoiceLayout
    number: str | None
    supplier: str
    customer: str
    issued: date | None
    due: date | None
    days_to_pay: int
    items: tuple[Item, ...]
    remarks: tuple[str, ...] = ()
    letterhead: str | None = None  # where it differs from the supplier's name

    @property
    def subtotal(self) -> Decimal:
        return sum((item.quantity * item.price for item in self.items), Decimal(0))

    @property
    def total(self) -> Decimal:
        return round(self.subtotal * (100 + self.layout.tax_percent) / 100, 2)

    def text(self) -> str:
        lines = [self.letterhead or self.supplier, *self.layout.page(self)]
        return "".join(line.rstrip() + "\n" for line in lines if line is not None)


def _stated(form: str, value: str | None) -> str | None:
    return value and form.format(value)


def _charges(invoice: Invoice, tax_name: str) -> list[str]:
    """The remarks, then the table of items down to the tax."""
    layout, figure = invoice.layout, invoice.layout.figure
    row = "{:<28}{:>5}{:>12}{:>13}".format
    tax = invoice.total - invoice.subtotal
    return [
        *(["", *invoice.remarks] if invoice.remarks else []),
        "",
        row("Description", "Qty", "Price", "Amount"),
        *(
            row(goods, quantity, figure(price), figure(quantity * price))
            for goods, quantity, price in invoice.items
        ),
        row("Subtotal", "", "", figure(invoice.subtotal)),
        row(f"{tax_name} {layout.tax_percent}%", "", "", figure(tax)),
        "",
    ]


def _form(invoice: Invoice) -> list[str | None]:
    layout = invoice.layout
    return [
        "",
        "INVOICE",
        _stated("Invoice no: {}", invoice.number),
        _stated("Invoice date: {}", layout.day(invoice.issued)),
        _stated("Due date: {}", layout.day(invoice.due)),
        f"Terms: {invoice.days_to_pay} days",
        f"Bill to: {invoice.customer}",
        *_charges(invoice, "Sales tax"),
        f"Total due: {layout.money(invoice.total)}",
        f"Make checks payable to {invoice.supplier}",
    ]


def _columns(invoice: Invoice) -> list[str | None]:
    layout = invoice.layout
    boxes = {
        "Invoice number": invoice.number,
        "Tax point": layout.day(invoice.issued),
        "Pay by": layout.day(invoice.due),
        "Terms": f"{invoice.days_to_pay} days",
    }
    return [
        f"VAT invoice for {invoice.customer}",
        "",
        "".join(f"{heading:<18}" for heading, value in boxes.items() if value),
        "".join(f"{value:<18}" for value in boxes.values() if value),
        *_charges(invoice, "VAT"),
        f"{'TOTAL TO PAY':<45}{layout.money(invoice.total):>13}",
        f"Account name: {invoice.supplier}",
    ]


def _bilingual(invoice: Invoice) -> list[str | None]:
    layout = invoice.layout
    return [
        "",
        f"Kunde / Customer: {invoice.customer}",
        _stated("Rechnungsnummer / Invoice number: {}", invoice.number),
        _stated("Datum / Invoice date: {}", layout.day(invoice.issued)),
        f"Zahlungsziel / Terms: {invoice.days_to_pay} days",
        *_charges(invoice, "MwSt. / VAT"),
        f"Gesamtbetrag / Total: {layout.money(invoice.total)}",
        _stated("Fällig am / Due date: {}", layout.day(invoice.due)),
        f"Kontoinhaber / Account name: {invoice.supplier}",
    ]


def _letter(invoice: Invoice) -> list[str | None]:
    layout = invoice.layout
    number = f"invoice {invoice.number}" if invoice.number else "charges"
    issued = _stated(", issued on {},", layout.day(invoice.issued)) or ""
    due = _stated(" by {}", layout.day(invoice.due)) or ""
    return [
        "",
        f"To the accounts team of {invoice.customer}",
        "",
        f"Please find our {number}{issued} below. Our terms are {invoice.days_to_pay} days.",
        *_charges(invoice, "VAT"),
        f"Kindly transfer {layout.money(invoice.total)}{due},",
        f"payable to {invoice.supplier}",
    ]


LAYOUTS = (
    InvoiceLayout(_form, "Inc.", "USD", 7, ",.", "${}", "{month} {0.day}, {0.year}"),
    InvoiceLayout(_columns, "Ltd", "GBP", 20, ",.", "£{}", "{0.day} {month:.3} {0.year}"),
    InvoiceLayout(_bilingual, "GmbH", "EUR", 19, ".,", "{} €", "{0:%d.%m.%Y}"),
    InvoiceLayout(_letter, "AG", "CHF", 8, "'.", "CHF {}", "{0}"),
)
