"""Of the places that state a value, the first is the one that is about its field."""

import json
import re
import unittest

from support import DATA, needs_data

from extraction_bench.fields.types import field_from_spec
from extraction_bench.files import bundled
from extraction_bench.review.mismatches import passages
from extraction_bench.suites.kleister_nda.dataset import read_documents

MONEY = {"type": "money"}


def first_line(field, label, answer, text, side):
    found = passages(field, field.read(label), field.read(answer), text)
    start = next(passage.start for passage in found if passage.side == side)
    return text.count("\n", 0, start) + 1


class OrderTest(unittest.TestCase):
    def test_the_quote_then_the_name(self):
        text = "Widget 12.00\nSubtotal 12.00\nAmount due\n12.00\nTotal: 12.00\n"
        text += "合计金额12.00\nPaid 12.00"
        for why, name, description, answer, line in (
            ("no clue", "x", "", 12, 1),
            ("a whole word of the name", "total", "", 12, 5),
            ("the caption on the line above", "amountDue", "", 12, 4),
            ("the description", "x", "What was paid. Not the subtotal.", 12, 7),
            ("a script without spaces", "金额", "", 12, 6),
            ("the quote", "total", "", {"value": 12, "quote": "Subtotal 12.00"}, 2),
            ("the cited line", "total", "", {"value": 12, "line": 7}, 7),
        ):
            field = field_from_spec(name, {**MONEY, "description": description})
            self.assertEqual(first_line(field, None, answer, text, "answer"), line, why)

    def test_a_caption_belongs_to_the_amount_beside_it(self):
        field = field_from_spec("total", {**MONEY, "description": "The sum to pay after credits."})
        text = "Credit -5.00\nSubtotal 0.00\nVAT 0.00\n\nSend 0.00 by 1 May,\npayable to Acme"
        self.assertEqual(first_line(field, 0, None, text, "label"), 5)

    def test_the_line_with_the_other_values_of_the_item(self):
        columns = {"what": {"type": "text"}, "quantity": {"type": "number"}, "amount": MONEY}
        field = field_from_spec("lines", {"type": "object", "many": True, "fields": columns})
        label = [{"what": f"Part P{n}", "quantity": 2, "amount": 100 + n} for n in range(1, 41)]
        answer = [{**row, "quantity": 7} if row["amount"] == 137 else row for row in label]
        for between, line in (("  ", 38), ("\n", 111)):
            rows = [between.join(map(str, row.values())) for row in label]
            text = "\n".join(["Quantity Surveyors, Unit 2", *rows])
            self.assertEqual(first_line(field, label, answer[::-1], text, "label"), line)


@needs_data
class RealDocumentsTest(unittest.TestCase):
    """Judged by what the ordering never sees: a lawyer's phrases, and the receipt's geometry."""

    def assert_mostly_right(self, cases, at_least):
        """`cases` holds a field, a label, a text, and whether an offset is a right place."""
        right = []
        for field, label, text, is_right in cases:
            found = passages(field, field.read(label), (), text)
            right.append(bool(found) and is_right(found[0].start))
        self.assertGreaterEqual(len(right), at_least)
        self.assertGreaterEqual(sum(right) / len(right), 0.9, f"{sum(right)} of {len(right)}")

    def test_kleister_jurisdictions(self):
        for split, at_least in (("dev-0", 70), ("train", 200)):
            with self.subTest(split):
                self.assert_mostly_right(jurisdictions(split), at_least)

    def test_the_governing_law_comes_before_the_courts(self):
        field, label, text, _ = next(it for it in jurisdictions("dev-0") if "RedPrairie" in it[2])
        first = passages(field, field.read(label), (), text)[0]
        self.assertIn("with the laws of the State of Delaware", first.excerpt)

    def test_sroie_totals(self):
        self.assert_mostly_right(totals(), 55)


def jurisdictions(split):
    task = json.loads(bundled("extraction_bench.suites.kleister_nda", "task.json"))
    field = field_from_spec("jurisdiction", task["fields"]["jurisdiction"])
    folder = DATA / "kleister-nda" / split
    labels = (folder / "expected.tsv").read_text(encoding="utf-8").splitlines()
    for document, row in zip(read_documents(folder / "in.tsv.xz", "text_best"), labels):
        for label in re.findall(r"jurisdiction=(\S+)", row):
            text = document.text
            yield field, label.replace("_", " "), text, lambda at, text=text: chooses_law(text, at)


def chooses_law(text, at):
    """Whether the sentence chooses a law or a court, and does not say where a party was formed."""
    before = re.split(r"\.\s+(?=[A-Z])", text[max(0, at - 400) : at])[-1]
    sentence = before + re.split(r"\.\s", text[at : at + 200])[0]
    chooses = r"govern(ed|s|ing)?\b|construed|interpreted|enforced|\bcourts?\b|venue|shall apply"
    formed = r"(organi[sz]ed|incorporated|existing|formed)\s+(under|in)\b[^,]*$"
    return bool(re.search(chooses, sentence, re.I)) and not re.search(formed, before, re.I)


def totals():
    field = field_from_spec("total", MONEY)
    for path in sorted((DATA / "sroie/data/box").iterdir()):
        rows = [row.split(",", 8) for row in path.read_text(encoding="utf-8").splitlines()]
        key = json.loads((DATA / f"sroie/data/key/{path.stem}.json").read_bytes())
        text = "\n".join(row[8] for row in rows)
        if key["total"]:
            yield field, key["total"], text, lambda at, r=rows, t=text: is_total(r, t, at)


def is_total(rows, text, at):
    """Whether the words printed level with the figure call it the total, and not a subtotal."""
    own = rows[text.count("\n", 0, at)]
    top, bottom = int(own[1]), int(own[5])
    level = [
        row[8]
        for row in rows
        if min(bottom, int(row[5])) - max(top, int(row[1])) > (bottom - top) / 3
    ]
    caption = " ".join(level)
    is_part = re.search(r"SUB.?TOTAL|EXCL", caption)
    return bool(re.search(r"TOTAL|\bDUE\b|PAYABLE|\bNETT?\b", caption)) and not is_part
