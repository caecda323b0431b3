"""Reading an error in Chromium: its places in the document, its items, and the document's pages."""

from support.browser import BrowserTest, results_of

from extraction_bench.reporting.page.render import render_page

MONEY, NUMBER, TEXT = {"type": "money"}, {"type": "number"}, {"type": "text"}
LINES = {"type": "object", "many": True, "fields": {"qty": NUMBER, "item": TEXT, "amount": MONEY}}
ITEMS = [{"qty": 2, "item": f"Bolt M{n}", "amount": 100 + n} for n in range(1, 41)]
ROWS = [f"{row['item']}   2   {row['amount']}.00" for row in ITEMS]
INVOICE = "\n".join(["Acme, Unit 2", *ROWS, "Subtotal 9.00", "Tax 9.00", "Total 9.00", "Post 5.00"])


def lines(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_inner_texts()]


class ReviewTest(BrowserTest):
    def show(self, *task):
        return self.open(self.write("results.html", render_page(results_of(*task))))

    def test_an_invoice_by_its_places_and_its_items(self):
        given = [{**row, "qty": 77} if row["amount"] == 137 else row for row in ITEMS[1:]]
        labels = {"a": {"total": 9, "lines": ITEMS}, "b": {"lines": ITEMS[:2]}}
        extra = [{"item": "Post", "amount": 5}, *ITEMS[:2]]
        answers = {"m": {"a": {"total": 5, "lines": given[::-1]}, "b": {"lines": extra}}}
        fields = {"total": MONEY, "lines": LINES}
        page = self.show(fields, dict.fromkeys("ab", INVOICE), labels, answers)
        current = ".line:has(mark.current)"

        self.assertEqual(lines(page, ".sheet mark"), ["9.00", "9.00", "9.00", "5.00"])
        self.assertEqual(lines(page, ".places li"), ["9.00 ‹ 1 of 3 ›", "5.00 1 of 1"])
        self.assertEqual(lines(page, current), ["Total 9.00"])
        page.get_by_label("Previous place of the label").click()
        self.assertEqual(lines(page, current), ["Subtotal 9.00"])
        self.assertIn("3 of 3", page.inner_text(".places"))

        self.assertEqual(
            lines(page, ".cases .change")[1:], ["missing: Bolt M1, and 1 more", "invented: Post"]
        )
        page.locator(".cases button").nth(1).click()
        self.assertEqual(
            lines(page, ".items tr:visible"),
            [
                "lines qty item amount",
                "Item 1 missing 2 Bolt M1 101.00",
                "Item 37 2 → 77 Bolt M37 137.00",
            ],
        )
        page.get_by_role("button", name="2 → 77").click()
        self.assertEqual(lines(page, ".picked b"), ["Item 37 (Bolt M37): qty"])
        self.assertEqual(lines(page, current), ["Bolt M37 2 137.00"])
        self.assertEqual(
            lines(page, ".places li"), ["2 ‹ 1 of 41 ›", "77 The answer was not found in the text."]
        )
        page.get_by_text("Correct", exact=True).click()
        page.locator(".leaf").get_by_label("Accept").check()
        with page.expect_download() as download:
            page.get_by_role("button", name="Export 1 decision").click()
        self.assertIn("a,lines[36].qty,2,77,accept", download.value.path().read_text("utf-8"))
        page.get_by_role("button", name="Show 38 more that agree").click()
        self.assertEqual(page.locator(".items tbody tr:visible").count(), 40)
        self.assert_fits_a_phone(page)

        page.get_by_label("Field", exact=True).select_option("lines")
        page.get_by_label("Search").fill("bolt")
        page.locator(".cases button").last.click()
        page.get_by_role("link", name="Errors").click()
        page.reload()
        self.assertEqual(lines(page, ".pager [role=status]"), ["2 cells"])
        self.assertEqual(page.get_by_label("Search").input_value(), "bolt")
        self.assertEqual(lines(page, ".items tbody th"), ["Item 1", "Item 2", "Extra 1 invented"])

    def test_every_shape_is_a_table(self):
        deep = {**LINES, "fields": {"item": TEXT, "taxes": {**LINES, "fields": {"rate": NUMBER}}}}
        shapes = [
            (
                {"type": "object", "fields": {"law": TEXT, "years": NUMBER}},
                {"law": "Ohio", "years": 2},
                {"law": "Utah", "years": 2},
                "f Label Answer|law Ohio Utah|years 2 2",
            ),
            (
                {**TEXT, "many": True},
                ["a", "b"],
                ["b"],
                "f Label Answer|Item 1 missing a empty|Item 2 b b",
            ),
            (
                {**TEXT, "many": True, "ordered": True},
                ["a", "b"],
                ["b", "a"],
                "f Label Answer|Item 1 a b|Item 2 b a",
            ),
            (
                {"type": "map", "of": NUMBER},
                {"v1.0[2]": 1, "city": 2},
                {"v1.0[2]": 3, "city": 2, "state": 4},
                "f Label Answer|v1.0[2] 1 3|city 2 2|state invented empty 4",
            ),
            (
                {"type": "list", "of": {**NUMBER, "many": True, "ordered": True}},
                [[1, 2], [3, 4]],
                [[1, 2], [3, 5]],
                "f 1 2|Item 1 1 2|Item 2 3 4 → 5",
            ),
            (
                {"type": "tuple", "fields": {"k": TEXT, "n": NUMBER}},
                ["x", 1],
                ["x", 2],
                "f Label Answer|k x x|n 1 2",
            ),
            (
                deep,
                [{"item": "Nut", "taxes": [{"rate": 5}]}],
                [{"item": "Nut", "taxes": [{"rate": 6}]}],
                "f.taxes Label Answer|Item 1 › Item 1 5 6",
            ),
        ]
        fields, label, answer, tables = (
            {f"f{n}": row[at] for n, row in enumerate(shapes)} for at in range(4)
        )
        page = self.show(fields, {"a": "text"}, {"a": label}, {"m": {"a": answer}})
        for at, (name, table) in enumerate(tables.items()):
            page.locator(".cases button").nth(at).click()
            self.assertEqual("|".join(lines(page, ".items tr")), name + table[1:])
