"""Decisions in results.html: kept by the browser, exported, and read by `report`."""

import os
import random
import shlex
import time
import unittest

from support.deciding import WRONG, DecidingTest
from support.sheets import rows_of, save

from extraction_bench.fields.types import field_from_spec
from extraction_bench.reporting.page.decisions import _shape


class ExportTest(DecidingTest):
    def report(self, *flags):
        self.command("report", *flags)
        return self.tab((self.folder / "results.html").as_uri())

    def export(self, page):
        with page.expect_download() as download:
            page.click(".export button")
        download.value.save_as(self.folder / "corrections.page.csv")
        return self.decided("corrections.page.csv")

    def test_the_newer_of_the_file_and_the_browser_wins(self):
        page, sheet = self.report(), self.folder / "corrections.page.csv"
        self.press(page, "001", "kaa")
        self.assertEqual([row[2] for row in self.export(page)], ["keep", "accept", "accept"])
        first, second, _ = rows_of(sheet)
        save(sheet, [first, {**second, "new_value": "11"}])
        page = self.report("--corrections", sheet.name)
        self.sees(page, ".export", "replaces 2 decisions")
        self.sees(page, "#recommendation", "With your corrections (1 accept, 1 keep)")
        self.press(page, "002")
        self.sees(page, ".decision .problem", 'accept "10.00"')
        self.press(page, "001", "b")
        page.reload()
        expected = [("001", "supplier", "both", "Bolt"), ("002", "total", "accept", "11.00")]
        self.assertEqual(self.export(page), expected)

        # A file that is saved again with its old row does not undo a later decision.
        self.press(page, "003", "k")
        os.utime(sheet, (time.time() + 5,) * 2)
        self.assertEqual(len(self.export(self.report("--corrections", sheet.name))), 3)

    def test_an_export_has_every_decision_and_the_answer_that_was_shown(self):
        one, two = self.report(), self.report()
        one.locator("#errors").get_by_label("Model").select_option(label="cow (imported)")
        self.press(one, "001", "a")
        self.press(two, "003", "k")
        self.press(two, "004")
        two.click(".leaf summary")
        two.keyboard.press("a")  # the open leaf takes it, and not the whole cell
        two.locator(".detail > .decision").get_by_label("Accept").check()
        self.sees(two, ".detail > .decision", "lines[1].amount is changed too")
        expected = [
            ("001", "supplier", "accept", "Cole"),
            ("003", "total", "keep", "10.00"),
            ("004", "lines[1].amount", "accept", "3.00"),
        ]
        self.assertEqual(self.export(one), expected)

        for name in ("ant", "cow"):
            self.predict(name, {**WRONG[name], "003": {}})
        page = self.report()
        self.assertEqual(page.locator(".cases button", has_text="003").count(), 0)
        self.assertEqual(self.export(page), expected)

    @unittest.skipIf(os.name == "nt", "the command is split as a POSIX shell does")
    def test_the_printed_command_scores_an_export_that_has_no_unreadable_value(self):
        flags = ["--task", "task.json", "--split", "all", "--out", "my runs"]
        self.command("run", "--predictions", "ant.jsonl", "--name", "ant", *flags)
        self.note_what_is_opened()
        self.bench("report", "--open", "--margin", "0.1", *flags)
        page = self.tab(self.opened())
        self.press(page, "002", "e29.8O\n")
        self.sees(page, ".decision .problem", 'write "29.8O" as in 1250.75')
        self.press(page, "003", "e1,029.80\n")
        self.assertEqual(self.export(page), [("003", "total", "accept", "1,029.80")])
        _, _, *words = shlex.split(page.inner_text(".export code"))
        self.assertEqual(words[1:-2], [*flags, "--margin", "0.1"])
        self.assertIn("With your corrections (1 accept)", self.command(*words))

    def test_whatever_the_page_takes_for_a_value_its_field_reads(self):
        types = ["number", "money", "percent", "duration", "boolean", "identifier"]
        types += ["date", "month", "time", "datetime"]
        specs = [{"type": name} for name in types] + [
            {"type": "money", "decimal": ","},
            {"type": "number", "decimal": ".", "many": True},
            {"type": "enum", "values": ["yes", "1"]},
            {"type": "object", "fields": {"a": {"type": "date"}}},
            {"type": "map", "of": {"type": "date"}},
            {"type": "tuple", "fields": {"a": {"type": "date"}, "b": {"type": "number"}}},
            {"type": "list", "of": {"type": "number", "many": True}},
        ]
        draw, page = random.Random(1), self.report()
        pieces = ["1", "0", "25", "250", ".", ",", "-", "%", "$", " EUR", " days", "yes", "; ", "O"]
        pieces += ["2024-02", "-30", "-09", "T", "14:30", '{"a": "2024-02-09"}', '{"a": 7}']
        texts = sorted({"".join(draw.choices(pieces, k=draw.randint(1, 4))) for _ in range(9000)})
        texts += ["2024-02-09T14:30", '["2024-02-09", 1]', '[1, "x"]', "[[1, null]]", '[["x"]]']
        takes = "([shape, all]) => all.split('|').filter((s) => !misspellings(shape, s.trim())[0])"
        for spec in specs:
            with self.subTest(spec):
                field = field_from_spec("x", spec)
                taken = page.evaluate(f"{takes}.join('|')", [_shape(field), "|".join(texts)])
                self.assertTrue(taken)
                for text in taken.split("|"):
                    field.read(text)
