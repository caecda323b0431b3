"""The working paper in Chromium: what it says of answers that are not plainly right or wrong."""

from dataclasses import replace
from unittest import mock

from support.browser import BrowserTest, results_of

from extraction_bench.reporting.decision import Terms
from extraction_bench.reporting.page import paper
from extraction_bench.reporting.page.render import render_page
from extraction_bench.reporting.results import Results
from extraction_bench.runs.identity import CONTROL, Identity

TEXT = "Net 27.00\nTax 2.80\nTotal 29.80\n"
FIELDS = {name: {"type": "money"} for name in ("net", "tax", "total", "discount")}
LABEL = {"net": "27.00", "tax": "2.80", "total": "29.80"}
CITED = {
    name: {"value": value, "quote": f"{name.title()} {value}"} for name, value in LABEL.items()
}


class PaperTest(BrowserTest):
    def show(self, results):
        self.page = self.open(self.write("results.html", render_page(results)))

    def lines(self, selector):
        found = self.page.locator(selector).all_inner_texts()
        return [" ".join(row.split()) for row in found]

    def choose(self, menu, text):
        self.page.get_by_label(menu, exact=True).select_option(label=text)

    def options(self, menu):
        return self.lines(f"#working-paper select[aria-label={menu}] option")

    def test_without_labels_a_blank_is_not_counted_and_an_invented_quote_is_shown(self):
        invented = {**CITED, "tax": {"value": "2.80", "quote": "VAT <b>2.80</b>"}}
        lost = {**CITED, "net": {"value": "27.00", "line": 9}}
        answers = {"ours": {"a": CITED, "b": invented, "c": lost}}
        self.show(results_of(FIELDS, dict.fromkeys("abc", TEXT), {}, answers, True))
        self.assertEqual(
            self.lines("#working-paper > .table tbody tr"), ["ours imported 7 of 9 77.8% 7 0 2 0 3"]
        )
        self.assertEqual(self.lines(".usable b"), ["3 of 3 figures usable"])
        self.assertEqual(self.lines(".schedule button")[3], "○ Discount – no line Left blank")
        self.choose("Document", "b: 1 exception")
        self.assertIn("not in the document: “VAT <b>2.80</b>”.", self.lines(".schedule button")[1])
        self.choose("Document", "c: 1 exception")
        self.assertIn("It cites line 9, which is blank or not", self.lines(".schedule button")[0])

    def test_a_long_list_starts_with_the_figures_that_need_a_look(self):
        columns = {"what": {"type": "text"}, "amount": {"type": "money"}}
        fields = {"lines": {"type": "object", "many": True, "fields": columns}}
        rows = [{"what": f"Bolt M{n}", "amount": 100 + n} for n in range(1, 21)]
        text = [f"{row['what']} {row['amount']}" for row in rows]
        given = [
            {name: {"value": value, "quote": line} for name, value in row.items()}
            for row, line in zip(rows, text)
        ]
        given[16]["amount"]["value"] = 7
        labels, answers = {"a": {"lines": rows}}, {"ours": {"a": {"lines": given[::-1]}}}
        self.show(results_of(fields, {"a": "\n".join(text)}, labels, answers, True))
        self.assertEqual(self.lines(".schedule .name"), ["Lines, item 17 (Bolt M17): amount"])
        self.page.get_by_role("button", name="Show 39 more, with no fault").click()
        self.assertEqual(len(set(self.lines(".schedule .name"))), 40)

    def test_failed_checks_are_found_from_the_list_and_a_limit_is_no_total(self):
        checks = ["total = net + tax", "tax <= total", "tax = total / 9"]
        checks[2] = {"rule": checks[2], "tolerance": "0.6"}
        given = dict.fromkeys("abcd", CITED)
        given.update(c={**CITED, "tax": "30.00"}, d={**CITED, "net": None})
        texts, labels = dict.fromkeys(given, TEXT), dict.fromkeys(given, LABEL)
        results = results_of(FIELDS, texts, labels, {"ours": given}, True, checks)
        self.show(results)
        failing = "c: does not add up, does not hold, 1 exception"
        self.assertEqual(self.options("Document"), ["a", "b", failing, "d: 1 not reported"])
        self.assertEqual(self.lines(".totals li")[1], "✓ Holds tax <= total")
        self.choose("Show", "With a failed check (1)")
        self.assertEqual(self.options("Document"), [failing])
        self.assertEqual(
            self.lines(".totals li")[1:],
            [
                "✗ Does not hold tax <= total Total 29.80 The most allowed 29.80 "
                "Tax, as reported 30.00 Difference, over (0.20)",
                "✗ Does not add up tax = total / 9 The rule gives 3.3111 "
                "Tax, as reported 30.00 Difference, over (26.6889)",
            ],
        )
        self.assert_fits_a_phone(self.page)
        with mock.patch.object(paper, "MOST_FIGURES", 8):
            self.show(results)
        self.assertEqual(self.options("Document"), [failing, "d: 1 not reported"])

    def test_an_unreadable_answer_is_an_exception_that_shows_what_was_given(self):
        self.write("task.json", {"fields": FIELDS, "labels": "labels.jsonl", "evidence": True})
        labels = [{"id": "a", "text": TEXT, **LABEL, "discount": None}]
        self.write_lines("labels.jsonl", labels)
        misread = {"value": "29.8O", "quote": "Total 29.8O"}
        for name, change in {
            "good": {},
            "ocr": {"total": misread},
            "off": {"discount": "10% off"},
        }.items():
            self.write_lines("answers.jsonl", [{"id": "a", **CITED, "discount": None, **change}])
            self.bench("run", "--predictions", "answers.jsonl", "--name", name)
        self.bench("report")
        self.page = self.open(self.folder / "results.html")
        self.assertIn("off imported 3 of 4 75.0% 3 0 1 0", self.lines("#working-paper tbody tr"))
        why = "no line Exception. This is what was given, and it cannot be read."
        self.choose("Preparer", "ocr (imported)")
        self.assertEqual(
            self.lines(".schedule button")[2],
            f"✗ Total 29.8O {why} It quotes “Total 29.8O”. The expected figure is 29.80.",
        )
        self.choose("Preparer", "off (imported)")
        self.assertEqual(
            self.lines(".schedule button")[3],
            f"✗ Discount 10% off {why} No figure was expected here.",
        )
        self.choose("In use", "good (imported)")
        self.choose("Proposed", "off (imported)")
        (sheet,) = self.lines(".sign-off:visible")
        self.assertRegex(sheet, r"^REFUSED .* Discount a – – 10% off \(unreadable\)")

    def test_a_control_is_never_approved(self):
        answers = {"keyword": {"a": {"net": "27.00"}}, "control-uncited": {"a": LABEL}}
        board = results_of(FIELDS, {"a": TEXT}, {"a": LABEL}, answers, True).board
        identity = Identity.of(board.task, CONTROL, "control-uncited")
        runs = [board.runs[0], replace(board.runs[1], identity=identity)]
        self.show(Results(replace(board, runs=runs), Terms()))
        self.choose("In use", "keyword (imported)")
        self.page.get_by_label("Proposed", exact=True).select_option(index=1)
        (sheet,) = self.lines(".sign-off:visible")
        self.assertRegex(sheet, "^NO SIGN-OFF control-uncited is a control")
