"""Generated financial statements, whose totals add up because they are computed from their parts.

The task's documents and labels are committed beside this file. After a change here, write them
again with `lay_out(folder, generated_files())`.
"""

from __future__ import annotations

from collections.abc import Mapping
from decimal import Decimal
from typing import NamedTuple

from extraction_bench.suites.seeded_random import SeededRandom

_SEED = 3
_YEAR = 2025
_FIELDS = (
    *("revenue", "cost_of_sales", "gross_profit", "operating_expenses", "operating_profit"),
    *("assets", "liabilities", "equity"),
)

# By line, its label in American, international and British wording.
_AMERICAN, _INTERNATIONAL, _BRITISH = range(3)
_INCOME = {
    "revenue": ("Net revenue", "Revenue", "Turnover"),
    "cost_of_sales": ("Cost of goods sold", "Cost of sales", "Cost of sales"),
    "gross_profit": ("Gross profit", "Gross profit", "Gross profit"),
    "selling": ("Selling and marketing", "Distribution costs", "Distribution costs"),
    "overheads": ("General and administrative", "Administrative costs", "Administrative costs"),
    "operating_expenses": ("Total operating expenses", "Operating expenses", "Operating expenses"),
    "operating_profit": ("Operating income (loss)", "Operating result", "Operating profit/(loss)"),
}
_POSITION = {
    "cash": ("Cash and equivalents", "Cash", "Cash at bank"),
    "receivables": ("Accounts receivable", "Trade receivables", "Debtors"),
    "current_assets": ("Total current assets",) * 3,
    "plant": ("Property and equipment", "Property, plant and equipment", "Tangible assets"),
    "assets": ("Total assets",) * 3,
    "payables": ("Accounts payable", "Trade payables", "Trade creditors"),
    "accruals": ("Accrued expenses", "Accruals", "Accruals"),
    "current_liabilities": ("Total current liabilities",) * 3,
    "loans": ("Long-term debt", "Borrowings", "Bank loans"),
    "liabilities": ("Total liabilities",) * 3,
    "capital": ("Common stock", "Share capital", "Called-up share capital"),
    "retained": ("Retained earnings (deficit)", "Retained earnings", "Profit and loss account"),
    "equity": ("Total stockholders' equity", "Total equity", "Shareholders' funds"),
    "financing": ("Total liabilities and equity", "Total equity and liabilities", "Total funding"),
}
_NOTES = {"revenue": 2, "operating_expenses": 3, "plant": 4, "liabilities": 5}
_SUBTOTALS = ("current_assets", "current_liabilities")

# Where a line's reference to a note stands.
_AFTER_LABEL = "{noted_label:<38}{0:>17}{1:>17}"
_OWN_COLUMN = "{label:<34}{note:>4}{0:>17}{1:>17}"
_TRAILING = "{label:<38}{0:>17}{1:>17}  {reference}"


class _Style(NamedTuple):
    wording: int
    legal_form: str
    unit: str  # as the heading states it
    scale: int
    decimals: int = 0
    marks: str = ",."  # the thousands separator, then the decimal mark
    row: str = _AFTER_LABEL
    left_out: tuple[str, ...] = ()
    prior_year_first: bool = False
    loss: bool = False


_STYLES = (
    _Style(_AMERICAN, "Inc.", "In US dollars", 1, left_out=_SUBTOTALS, row=_TRAILING),
    _Style(_AMERICAN, "Inc.", "In thousands of US dollars", 10**3, 1),
    _Style(_INTERNATIONAL, "GmbH", "In thousands of euros", 10**3, 1, ".,", _TRAILING),
    _Style(_BRITISH, "Ltd", "£'000", 10**3, row=_OWN_COLUMN, left_out=_SUBTOTALS, loss=True),
    _Style(_AMERICAN, "Corp.", "In millions of US dollars", 10**6, 1, left_out=("gross_profit",)),
    _Style(_INTERNATIONAL, "B.V.", "In euros", 1, 2, ".,", _TRAILING, loss=True),
    _Style(_INTERNATIONAL, "SA", "EUR million", 10**6, 1, " ,", left_out=_SUBTOTALS),
    _Style(_AMERICAN, "LLC", "In US dollars", 1, prior_year_first=True, loss=True),
    _Style(_INTERNATIONAL, "plc", "In pounds sterling", 1, row=_OWN_COLUMN),
    _Style(_INTERNATIONAL, "AG", "CHF thousand", 10**3, 0, "'.", prior_year_first=True),
)


def generated_files() -> dict[str, str]:
    """The labels and the documents, by their paths in the task's folder."""
    rng = SeededRandom(_SEED)
    files = {"labels.csv": ",".join(["id", *_FIELDS]) + "\n"}
    for number, style in enumerate(_STYLES, 1):
        name = f"statement-{number:02}"
        least = 2_000_000 * 10**style.decimals if style.scale == 1 else 20_000
        size = rng.between(least, 4 * least)
        current = _accounts(rng, size, style)
        prior = _accounts(rng, size * rng.between(80, 97) // 100, style._replace(loss=False))
        company = rng.company(style.legal_form)
        files[f"docs/{name}.txt"] = _statement(company, style, current, prior)
        labels = [
            "" if line in style.left_out else f"{(current[line] * style.scale).normalize():f}"
            for line in _FIELDS
        ]
        files["labels.csv"] += ",".join([name, *labels]) + "\n"
    return files


def _accounts(rng: SeededRandom, size: int, style: _Style) -> dict[str, Decimal]:
    """One year's lines in the statement's unit. `size` is revenue in its last printed digit."""

    def share(low_percent: int, high_percent: int) -> int:
        return rng.between(size * low_percent // 100, size * high_percent // 100)

    line = {"revenue": size, "cost_of_sales": -share(48, 62), "selling": -share(8, 14)}
    line["overheads"] = -share(46, 52) if style.loss else -share(9, 16)
    line["gross_profit"] = line["revenue"] + line["cost_of_sales"]
    line["operating_expenses"] = line["selling"] + line["overheads"]
    line["operating_profit"] = line["gross_profit"] + line["operating_expenses"]

    line.update(cash=share(5, 15), receivables=share(12, 20), plant=share(45, 70))
    line["current_assets"] = line["cash"] + line["receivables"]
    line["assets"] = line["current_assets"] + line["plant"]
    line.update(payables=share(7, 12), accruals=share(2, 5), loans=share(15, 35))
    line["current_liabilities"] = line["payables"] + line["accruals"]
    line["liabilities"] = line["current_liabilities"] + line["loans"]
    line["equity"] = line["assets"] - line["liabilities"]
    line["capital"] = share(10, 30)
    line["retained"] = line["equity"] - line["capital"]
    line["financing"] = line["liabilities"] + line["equity"]
    return {name: Decimal(amount).scaleb(-style.decimals) for name, amount in line.items()}


def _statement(
    company: str, style: _Style, current: Mapping[str, Decimal], prior: Mapping[str, Decimal]
) -> str:
    def figure(amount: Decimal) -> str:
        digits = f"{abs(amount):,}".translate(str.maketrans(",.", style.marks))
        return f"({digits})" if amount < 0 else f"{digits} "

    def row(label: str, cells: list[str], note: str = "", reference: str = "") -> str:
        cells = cells[::-1] if style.prior_year_first else cells
        noted_label = f"{label} {reference}"
        return style.row.format(
            *cells, label=label, noted_label=noted_label, note=note, reference=reference
        )

    def table(title: str, labels: Mapping[str, tuple[str, ...]]) -> list[str]:
        rows = [title, row(f"({style.unit})", [f"{_YEAR} ", f"{_YEAR - 1} "], "Note")]
        for line, wordings in labels.items():
            if line not in style.left_out:
                note = str(_NOTES.get(line, ""))
                cells = [figure(current[line]), figure(prior[line])]
                rows.append(row(wordings[style.wording], cells, note, note and f"(note {note})"))
        return rows

    growth = (current["revenue"] / prior["revenue"] - 1) * 100
    lines = [
        company,
        f"Financial statements for the year ended 31 December {_YEAR}",
        f"Revenue grew by {growth:.0f}% over the year.",
        "",
        *table("INCOME STATEMENT", _INCOME),
        "",
        *table("\fBALANCE SHEET", _POSITION),
        "",
        "NOTES",
        "1. Amounts in brackets are costs, losses or deficits.",
        f"2. Revenue includes {figure(current['receivables'])}not yet collected.",
        "3. Operating expenses include depreciation.",
        "4. Plant is carried at cost less depreciation.",
        f"5. Total liabilities include {figure(current['loans'])}due after more than a year.",
    ]
    return "".join(line.rstrip() + "\n" for line in lines)
