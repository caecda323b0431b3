"""results.html in Chromium, used as a person would use it."""

import random

from support.browser import BrowserTest, results_of

from extraction_bench.formats.spreadsheet import csv_text
from extraction_bench.reporting.page.render import render_page

MONEY = {"type": "money"}
FIELDS = {"supplier": {"type": "text"}, "total": MONEY}
IDS = [f"{n:03}" for n in range(30)]
TEXTS = {id: f"Invoice {id}\nFrom Acme, for Bolt\nNet 10.00\nTotal 12.00\n" for id in IDS}
LABELS = {id: {"supplier": "Acme", "total": "12.00"} for id in IDS}


def answers(**changes):
    return {id: {**LABELS[id], **changes.get(f"d{id}", {})} for id in IDS}


# All three dispute one supplier. "poor" also takes every net for the total, or gives none.
BOLT = {"supplier": "Bolt"}
ANSWERS = {
    "good": answers(d007=BOLT),
    "fair": answers(d007=BOLT, d002={"supplier": None}),
    "poor": {id: {**row, "total": "10.00"} for id, row in answers(d007=BOLT).items()},
}


class PageTest(BrowserTest):
    def show(self, results, **options):
        return self.open(self.write("results.html", render_page(results)), **options)

    def choose(self, page, **menus):
        for name, text in menus.items():
            page.get_by_label(name.replace("_", " "), exact=True).select_option(label=text)

    def test_filters_pages_and_keyboard(self):
        page = self.show(results_of(FIELDS, TEXTS, LABELS, ANSWERS))
        status, marks = page.locator(".pager [role=status]"), page.locator(".sheet mark")
        self.assertEqual(page.inner_text("#recommendation h2"), "good imported")
        self.assertEqual(page.locator("#chart circle:visible").count(), 3)
        self.assertEqual(status.inner_text(), "1–25 of 32 cells")
        self.assertIn("3 of 3 models agree", page.inner_text(".detail"))
        self.assertEqual(marks.all_inner_texts(), ["Acme", "Bolt"])

        page.get_by_role("button", name="Next").focus()
        page.keyboard.press("Enter")
        self.assertEqual(status.inner_text(), "26–32 of 32 cells")
        for key, shown in (("Tab", "023"), ("ArrowDown", "024"), ("End", "029")):
            page.keyboard.press(key)
            self.assertEqual(page.inner_text("figcaption b"), shown)
        self.assertEqual(marks.all_inner_texts(), ["10.00", "12.00"])
        page.keyboard.press("Tab")
        self.assertEqual(page.inner_text(":focus"), "1 of 1")

        everything = {"Model": "All models", "Field": "All fields", "Category": "All categories"}
        for menus, expected in (
            ({"Model": "fair (imported)"}, "2 cells"),
            ({"Field": "total"}, "1–25 of 30 cells"),
            ({"Category": "missed"}, "1 cell"),
            ({"Category": "any shared error"}, "1 cell"),
            ({"Model": "good (imported)", "Field": "total"}, "0 cells"),
        ):
            self.choose(page, **{**everything, **menus})
            self.assertEqual(status.inner_text(), expected, menus)
        self.assertEqual(page.inner_text(".detail"), "Nothing matches these filters.")
        self.choose(page, **everything)
        page.get_by_label("Search").fill("bolt")
        self.assertEqual(status.inner_text(), "1 cell")
        self.assert_fits_a_phone(page)

    def test_exported_decisions_are_read_by_report_and_kept_by_the_next_export(self):
        self.write("task.json", {"fields": FIELDS, "labels": "labels.jsonl"})
        self.write_lines("labels.jsonl", [{"id": i, "text": TEXTS[i], **LABELS[i]} for i in IDS])
        formula = '=HYPERLINK("x"), Ltd'
        given = answers(d001={"supplier": formula}, d002=BOLT, d003={"total": None}, d004=BOLT)
        self.write_lines("answers.jsonl", [{"id": id, **row} for id, row in given.items()])
        self.bench("run", "--predictions", "answers.jsonl", "--name", "ours")
        self.bench("report")

        def export(page, decisions):
            with page.expect_download() as download:
                page.get_by_role("button", name=f"Export {decisions} decisions").click()
            download.value.save_as(self.folder / "decided.csv")
            return self.read("decided.csv")

        page = self.open(self.folder / "results.html")
        for row, decision in enumerate(("Accept", "Allow both", "Accept", "Keep")):
            page.locator(".cases button").nth(row).click()
            page.get_by_label(decision).check()
        page.get_by_label("Note").fill("@ask Finance")
        page.reload()
        sheet = export(page, 4)
        self.assertIn('001,supplier,Acme,"\'=HYPERLINK(""x""), Ltd",accept', sheet)
        self.assertIn("keep,'@ask Finance", sheet)

        self.bench("report", "--corrections", "decided.csv")
        page = self.open(self.folder / "results.html")  # as in another browser: nothing is stored
        # 56 right of 59 answered and 60 expected; then 58 of 59 and 59.
        self.assertRegex(page.inner_text("#runs tbody"), r"0\.941\t.*\t0\.983")
        sheet = export(page, 4)
        self.assertIn("003,total,12.00,(empty),accept", sheet)
        self.assertIn("keep,'@ask Finance", sheet)

    def test_the_script_writes_csv_as_python_does(self):
        draw = random.Random(5)
        alphabet = "=+-@＝－'\", \t\r\n\0\x1c\x85\xa0\ufeff\u2028.19٣a😀"
        rows = [
            ["".join(draw.choices(alphabet, k=draw.randrange(5))) for _ in range(3)]
            for _ in range(3000)
        ] + [["-1.5", "-1.5\n", "-1."]]
        page = self.show(results_of(FIELDS, TEXTS, LABELS, {}))
        self.assertEqual(
            page.evaluate("(rows) => csvText(rows)", rows), csv_text(rows[0], rows[1:])
        )

    def test_hostile_text_stays_text_and_emoji_do_not_shift_a_highlight(self):
        markup = '</script><!--<script><img src=x onerror="alert(1)">' + "w" * 200
        fields = {"__proto__": {"type": "text"}, markup: {"type": "text"}}
        text = f"😀👩‍👩‍👧 {markup}\r\n\u202eevil\f\n𝒳😀 paid to Acme 😀 not Bolt"
        labels = {id: {"__proto__": "Acme", markup: "x"} for id in ("__proto__", markup)}
        answer = {"__proto__": {"value": "Bolt", "quote": "not Bolt"}, markup: markup + "\u202e"}
        given = {model: dict.fromkeys(labels, answer) for model in (markup, "constructor")}
        page = self.show(results_of(fields, dict.fromkeys(labels, text), labels, given, True))

        self.assertEqual(page.locator("#errors .sheet mark").all_inner_texts(), ["Acme", "Bolt"])
        self.assertEqual(page.inner_text("#working-paper [aria-current=true] mark"), "not Bolt")
        self.assertEqual(page.get_attribute(".line[aria-current=true]", "data-line"), "3")
        self.assertEqual(page.inner_text("#errors figcaption b"), "__proto__")
        self.assertIn(f"{markup}\n\\u202eevil", page.inner_text("#errors .sheet"))
        page.get_by_label("Accept").check()
        page.locator(".cases button").last.click()
        self.assertIn(f"{markup}\\u202e", page.inner_text(".values"))
        self.assertEqual(page.inner_text(".export button"), "Export 1 decision")
        self.assertEqual(page.locator("img").count(), 0)
        self.assertNotIn("\u202e", page.inner_text("main"))
        self.assert_fits_a_phone(page)

    def test_the_policy_refuses_any_other_script(self):
        page = render_page(results_of(FIELDS, TEXTS, LABELS, {}))
        planted = page.replace("</main>", "<script>document.title = 'ran'</script></main>")
        self.assertNotEqual(self.open(self.write("results.html", planted)).title(), "ran")
        self.assertIn("Content Security Policy", self.faults.pop())

    def test_the_working_paper_and_its_sign_off(self):
        figures = {"sales": 1500, "costs": -400, "profit": 1100, "cash": 70, "debt": 30}
        text = "Sales 1,500 1,200\nCosts (400)\nProfit 1,100\fCash 70\nDebt 30"
        quotes = dict(zip(figures, text.replace("\f", "\n").splitlines()))
        careful = {name: {"value": figures[name], "quote": quotes[name]} for name in figures}
        hasty = {
            **careful,
            "sales": {"value": 1200, "quote": quotes["sales"]},  # last year's: grounded, and wrong
            "profit": {"value": 1100, "quote": "Costs (400)"},
            "cash": 70,
            "debt": None,
        }
        checks = ["profit = sales + costs", "cash >= debt"]
        given = {"careful": {"a": careful}, "hasty": {"a": hasty}}
        fields = dict.fromkeys(figures, MONEY)
        page = self.show(results_of(fields, {"a": text}, {"a": figures}, given, True, checks))

        def lines(selector):
            return [" ".join(row.split()) for row in page.locator(selector).all_inner_texts()]

        summary = lines("#working-paper > .table tbody tr")
        self.assertEqual(summary[1], "hasty imported 1 of 5 20.0% 1 1 2 1 1")
        self.choose(page, Preparer="hasty (imported)")
        self.assertEqual(
            lines(".schedule button"),
            [
                "✗ Sales 1,200.00 line 1 Exception. The expected figure is 1,500.00.",
                "✓ Costs (400.00) line 2 Agreed to source",
                "✗ Profit 1,100.00 line 2 Exception. The cited line does not state this figure.",
                "? Cash 70.00 no line No source given",
                "– Debt – no line Not reported. The expected figure is 30.00.",
            ],
        )
        self.assertEqual(page.inner_text(".usable b"), "1 of 5 figures usable")
        page.get_by_role("button", name="Sales 1,200.00").click()
        page.keyboard.press("ArrowDown")
        self.assertEqual(lines(".tracing .line[aria-current=true]"), ["Costs (400)"])
        page.keyboard.press("End")
        self.assertEqual(lines(".tracing mark"), [])

        self.assertEqual(lines(".addition tr")[-1], "Difference, over (300.00)")
        rules = "(cell) => ['Top', 'Bottom'].map((s) => getComputedStyle(cell)[`border${s}Style`])"
        self.assertEqual(page.locator(".addition td").last.evaluate(rules), ["solid", "double"])
        self.assertEqual(lines(".totals li")[1], "– Not checked cash >= debt Needs: Debt.")

        self.assertRegex(lines(".sign-off:visible")[0], "^APPROVED careful may replace hasty")
        self.choose(page, In_use="careful (imported)", Proposed="hasty (imported)")
        (refusal,) = lines(".sign-off:visible")
        self.assertRegex(refusal, "^REFUSED .* no longer are: 2. .* lost their source: 2. ")

        metrics = page.locator("#metrics")
        self.assertFalse(metrics.is_visible())
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        page.emulate_media(media="print", color_scheme="dark")
        self.assertTrue(metrics.is_visible())
        self.assertFalse(page.is_visible("nav"))
        ground = "getComputedStyle(document.body).backgroundColor"
        self.assertEqual(page.evaluate(ground), "rgb(255, 255, 255)")
        page.emulate_media(media="screen")
        self.assertEqual(page.evaluate(ground), "rgb(20, 23, 27)")
        self.assert_fits_a_phone(page)
