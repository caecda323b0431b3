"""Reading an error in Chromium: its places in the document, its items, and the document's pages."""

import base64
from unittest import mock

from formats.test_documents import pdf
from formats.test_shown_text import form
from support import needs_module
from support.browser import PHONE, BrowserTest, results_of
from support.servers import Client

import extraction_bench
from extraction_bench.demo.simulator.actions import Answer
from extraction_bench.reporting.page import pictures
from extraction_bench.reporting.page.render import render_page

MONEY, NUMBER, TEXT = {"type": "money"}, {"type": "number"}, {"type": "text"}
LINES = {"type": "object", "many": True, "fields": {"qty": NUMBER, "item": TEXT, "amount": MONEY}}
ITEMS = [{"qty": 2, "item": f"Bolt M{n}", "amount": 100 + n} for n in range(1, 41)]
ROWS = [f"{row['item']}   2   {row['amount']}.00" for row in ITEMS]
INVOICE = "\n".join(["Acme, Unit 2", *ROWS, "Subtotal 9.00", "Tax 9.00", "Total 9.00", "Post 5.00"])
GIF = base64.b64decode("R0lGODlhAQABAIAAAAAAAP///ywAAAAAAQABAAACAkQBADs=")
# A box's sides as shares of its page, and whether the picture has ink there.
BOX = """(box) => {
  const image = box.parentNode.firstChild;
  const [b, i] = [box, image].map((each) => each.getBoundingClientRect());
  const sides = [b.x - i.x, b.y - i.y, b.width, b.height]
    .map((side, at) => side / (at % 2 ? i.height : i.width));
  const canvas = new OffscreenCanvas(500, 500).getContext("2d");
  canvas.drawImage(image, 0, 0, 500, 500);
  const { data } = canvas.getImageData(...sides.map((side) => side * 500));
  return [sides, data.some((shade) => shade < 128)];
}"""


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
        self.assertEqual(lines(page, ".places li"), ["Label 9.00 ‹ 1 of 3 ›", "Answer 5.00 1 of 1"])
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
                "qty item amount",
                "Item 1 missing 2 Bolt M1 101.00",
                "Item 37 2 → 77 Bolt M37 137.00",
            ],
        )
        page.get_by_role("button", name="2 → 77").click()
        self.assertEqual(lines(page, ".picked b"), ["Item 37 (Bolt M37): qty"])
        self.assertEqual(lines(page, current), ["Bolt M37 2 137.00"])
        self.assertEqual(
            lines(page, ".places li"),
            ["Label 2 ‹ 1 of 41 ›", "Answer 77 The answer was not found in the text."],
        )
        self.assertFalse(page.get_by_label("New value", exact=True).is_visible())  # the JSON
        page.get_by_text("Correct this value alone").click()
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
                "Label Answer|law Ohio Utah|years 2 2",
            ),
            (
                {"type": "object", "fields": {"banks": {**TEXT, "many": True}}},
                {"banks": ["a", "b", "c"]},
                {"banks": ["c", "x", "a"]},
                "Label Answer|banks b and 2 more in both x and 2 more in both",
            ),
            (
                {**TEXT, "many": True},
                ["a", "b"],
                ["b"],
                "Label Answer|Item 1 missing a empty|Item 2 b b",
            ),
            (
                {**TEXT, "many": True, "ordered": True},
                ["a", "b"],
                ["b", "a"],
                "Label Answer|Item 1 a b|Item 2 b a",
            ),
            (
                {"type": "map", "of": NUMBER},
                {"v1.0[2]": 1, "city": 2},
                {"v1.0[2]": 3, "city": 2, "state": 4},
                "Label Answer|v1.0[2] 1 3|city 2 2|state invented empty 4",
            ),
            (
                {"type": "list", "of": {**NUMBER, "many": True, "ordered": True}},
                [[1, 2], [3, 4]],
                [[1, 2], [3, 5]],
                "1 2|Item 1 1 2|Item 2 3 4 → 5",
            ),
            (
                {"type": "tuple", "fields": {"k": TEXT, "n": NUMBER}},
                ["x", 1],
                ["x", 2],
                "Label Answer|k x x|n 1 2",
            ),
            (
                {**LINES, "fields": {"n": NUMBER, "by": {"type": "object", "fields": {"x": TEXT}}}},
                [{"n": 1, "by": {"x": "Ann"}}],
                [{"n": 1, "by": {"x": "Bo"}}],
                "n x|Item 1 1 Ann → Bo",
            ),
            (
                deep,
                [{"item": "Nut", "taxes": [{"rate": 5}]}],
                [{"item": "Nut", "taxes": [{"rate": 6}]}],
                "Label Answer|Item 1.1 5 6",
            ),
        ]
        fields, label, answer, tables = (
            {f"f{n}": row[at] for n, row in enumerate(shapes)} for at in range(4)
        )
        page = self.show(fields, {"a": "text"}, {"a": label}, {"m": {"a": answer}})
        for at, table in enumerate(tables.values()):
            page.locator(".cases button").nth(at).click()
            self.assertEqual("|".join(lines(page, ".items tr")), table)

    @needs_module("pypdfium2")
    def test_pages_and_images_in_the_file_and_under_serve(self):
        entry = ("60 165 160 182", "/Subtype/Widget/FT/Tx/T(a)/V(12.00)")
        turned = form("BT /F 10 Tf 20 170 Td (Total:) Tj 0 -99 Td (Net 12.00) Tj ET", entry)
        files = {
            "a.pdf": pdf("Net 12.00", "Total 12.00", "Terms"),
            "b.pdf": turned.replace(b"/MediaBox", b"/Rotate 90/MediaBox"),
            "c.pdf": pdf("", ""),
            "d.gif": GIF,
            "e.tiff": b"II*",
            "f.png": b"broken",
        }
        for name, data in files.items():
            self.write(f"docs/{name}", data)
        self.write(
            "task.json", {"fields": {"total": MONEY}, "labels": "l.csv", "documents": "docs"}
        )
        for name, total in (("l.csv", 12), ("p.csv", 7)):
            self.write(name, "id,total\n" + "".join(f"{id},{total}\n" for id in "abcdef"))
        self.bench("run", "--predictions", "p.csv", "--name", "ours")

        def shows(page, number, selector):
            page.locator(".cases button").nth(number).click()
            page.wait_for_selector(f".picture {selector}", timeout=10_000)

        def check_boxes(page):
            # Helvetica's widths put "12.00" at 50 to 80 points of 300. The form is turned right.
            for number, left, top in ((0, 50 / 300, 0.44), (1, 0.85, 62 / 300)):
                shows(page, number, f"img[alt^={'ab'[number]}] ~ mark.current")
                (x, y, *_), inked = page.locator(".picture mark.current").evaluate(BOX)
                self.assertLess(max(abs(x - left), abs(y - top)), 0.03, (x, y))
                self.assertTrue(inked)

        self.use_env()
        with mock.patch.object(pictures, "MOST_PDF_PAGES", 5):
            extraction_bench.report(extraction_bench.load_task(self.folder))
            first = self.read("results.html")
            with mock.patch.object(
                pictures.ShownPage, "_drawn", side_effect=AssertionError("again")
            ):
                extraction_bench.report(extraction_bench.load_task(self.folder))
            self.assertTrue(first == self.read("results.html"))
        page = self.open(self.folder / "results.html")
        check_boxes(page)
        shows(page, 0, "img[alt='a: Page 2']")
        page.get_by_label("Next place of the label").click()
        page.wait_for_selector(".picture img[alt='a: Page 1'] ~ mark.current")
        page.get_by_label("Previous page").click()
        self.assertIn("This picture is left out", page.inner_text(".picture .note"))
        page.get_by_role("button", name="Text", exact=True).click()
        self.assertEqual(lines(page, ".line:has(mark.current)"), ["Net 12.00 Total 12.00 Terms"])
        shows(page, 2, "img[alt='c: Page 1']")
        shows(page, 3, "img[src^='data:image/gif']")
        self.assert_fits_a_phone(page)
        shows(page, 4, ":text('Convert it to PNG')")
        shows(page, 5, ":text('This image is broken')")

        page = self.browser.new_page()
        self.addCleanup(page.close)
        self.assertNotIn(";base64,", page.goto(Client.serving(self).url).text())
        check_boxes(page)
        shows(page, 0, "img[alt='a: Page 2']")
        page.get_by_label("Next page").click()
        page.wait_for_selector(".picture img[alt='a: Page 3']")

    def test_two_runs_with_their_replies_and_the_judges_reason(self):
        def respond(call):
            if '"label"' in call.document:
                return Answer({"reason": "<b>One forbids them.</b>", "same": False})
            number, first = int(call.document.split("Lease ")[1][0]), "gpt" in call.model
            wrong = number in ((1, 4) if first else (2, 3, 4))
            gist = "Pets allowed" if number == 1 and not first else "No pets"
            return Answer({"rent": 900 + number if wrong else 5, "gist": gist})

        self.simulate(respond)
        fields = {"rent": MONEY, "gist": {**TEXT, "match": "judge"}}
        self.write("task.json", {"fields": fields, "labels": "l.csv"})
        rows = "".join(f"d{n},5,No pets,Lease {n}\n" for n in range(1, 6))
        self.write("l.csv", f"id,rent,gist,text\n{rows}")
        self.bench("run", "--model", "gpt-6-luna")
        self.bench("run", "--model", "claude-haiku-4-5")
        self.bench("judge", "--model", "claude-haiku-4-5")
        self.bench("report")
        page = self.open(self.folder / "results.html", viewport=PHONE)

        self.assertIn("F1 is accuracy from 0 to 1", page.inner_text("#fields"))
        self.assertLess(page.locator("#chart").bounding_box()["y"], PHONE["height"])
        self.assertIn("One forbids them.", page.text_content("#verdicts"))
        points = [point.bounding_box() for point in page.locator("#chart circle:visible").all()]
        self.assertEqual([0 < point["x"] < PHONE["width"] - 8 for point in points], [True] * 2)

        page.get_by_label("First run", exact=True).select_option(label="claude-haiku-4-5")
        page.get_by_label("Second run", exact=True).select_option(label="gpt-6-luna")
        counts = ["rent 1 2 1", "gist 0 1 0", "All fields 1 3 1"]
        self.assertEqual(lines(page, ".tally tr")[1:], counts)
        page.get_by_label("All fields: 3 right only in the second run").click()
        self.assertIn("it different: <b>One forbids them.</b>", page.inner_text("#pair .values"))
        page.locator("#pair .cases button").last.click()
        page.reload()
        self.assertEqual(lines(page, ".tally tr")[1:], counts)
        self.assertEqual(
            lines(page, ".replies h4, .replies pre:visible"),
            [
                "✗ Wrong: claude-haiku-4-5",
                '{"rent": 903, "gist": "No pets"}',
                "✓ Right: gpt-6-luna",
                '{"rent": 5, "gist": "No pets"}',
            ],
        )
        self.assert_fits_a_phone(page)

    def test_a_reload_keeps_the_working_papers_document(self):
        labels = {id: {"total": 9} for id in "ab"}
        task = {"total": MONEY}, dict.fromkeys("ab", INVOICE), labels, dict.fromkeys("xy", labels)
        page = self.show(*task, True)
        menus = [page.get_by_label(name, exact=True) for name in ("Preparer", "Document")]
        for menu in menus:
            menu.select_option(index=1)
        page.reload()
        self.assertEqual([menu.input_value() for menu in menus], ["1", "1"])

    def test_each_analysis_has_its_place_after_the_first_screen(self):
        def respond(call):
            careless = int(call.document.split("Bill ")[1][:2]) % 3 == 0
            return Answer({"kind": "gas", "payee": "Acme, Ltd." if careless else "Acme Ltd"})

        self.simulate(respond)
        fields = {"kind": {"type": "enum", "values": ["gas", "water"]}, "payee": TEXT}
        prompts = {"plain": {}, "terse": {"user": "Read this. {{document}}"}}
        self.write("task.json", {"fields": fields, "labels": "l.csv", "prompts": prompts})
        rows = "".join(f"d{n},gas,Acme Ltd,Bill {n} for gas from Acme Ltd\n" for n in range(10, 40))
        self.write("l.csv", f"id,kind,payee,text\n{rows}")
        self.bench("all", "--models", "gpt-6-luna", "--precision", 0.5)
        page = self.open(self.folder / "results.html", viewport=PHONE)
        for section in ("prompts", "hints", "classes", "review-plan"):
            self.assertGreater(page.locator(f"#{section}").bounding_box()["y"], PHONE["height"])
            page.click(f"nav a[href='#{section}']")
            self.assertLess(page.locator(f"#{section}").bounding_box()["y"], PHONE["height"])
            page.evaluate("scrollTo(0, 0)")
        self.assertTrue(page.is_visible("#review-plan svg"))
        self.assertIn("F1 is accuracy from 0 to 1", page.inner_text("#recommendation"))
        self.assert_fits_a_phone(page)
