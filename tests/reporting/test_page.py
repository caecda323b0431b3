"""results.html as a file: what it holds for each kind of task, and what it never holds."""

import base64
import hashlib
import json
import re
import unittest
from dataclasses import replace
from unittest import mock

from support import FolderTest
from support.browser import results_of

from extraction_bench.reporting.page import browser, paper, search, signoff, texts
from extraction_bench.reporting.page.render import render_page
from extraction_bench.scoring.tally import Tally

TOTAL = {"total": {"type": "money"}}


def embedded(page, name):
    return json.loads(re.search(f'id="{name}-data">(.*?)</script>', page)[1])


def sections(page):
    return re.findall('<section id="([a-z-]+)"', page)


def words(page, section):
    markup = re.search(f'<section id="{section}".*?</section>', page, re.DOTALL)[0]
    return " ".join(re.sub("<script.*?</script>|<[^>]+>", " ", markup).split())


def wrong_totals(documents, filler=""):
    ids = [f"d{n}" for n in range(documents)]
    return results_of(
        TOTAL,
        dict.fromkeys(ids, f"{filler}Due: 1,234.50 of 71,234.50\n{filler}"),
        {id: {"total": "1234.50"} for id in ids},
        {"model": {id: {"total": "9"} for id in ids}},
    )


class FileTest(FolderTest):
    def test_the_page_is_reproducible_and_its_csp_lists_its_own_hashes(self):
        pages = []
        for seed, command in (("1", "all"), ("2", "report")):
            self.env["PYTHONHASHSEED"] = seed
            self.bench(command, "--task", "statements", "--out", "out")
            pages.append(self.read("out/results.html"))
        self.assertEqual(*pages)

        page = pages[0]
        policy = re.search('Content-Security-Policy" content="(.*?)"', page)[1]
        rules = dict(rule.split(" ", 1) for rule in policy.replace("&#x27;", "").split("; "))
        self.assertEqual(rules["default-src"], "none")
        for element in ("style", "script"):
            (source,) = re.findall(f"<{element}>(.*?)</{element}>", page, re.DOTALL)
            digest = base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
            self.assertEqual(rules[f"{element}-src"], f"sha256-{digest}")
        self.assertEqual(sections(page)[:3], ["recommendation", "working-paper", "sign-off"])
        self.assertRegex(words(page, "working-paper"), "control-uncited control 0 of 79 0% 0 79 ")

    def test_earlier_incomplete_and_absent_runs(self):
        self.write("task.json", {"fields": TOTAL, "labels": "labels.csv"})
        self.write("labels.csv", "id,total,text\na,1,Due 1\nb,2,Due 2\n")
        self.bench("report")
        self.assertEqual(sections(self.read("results.html")), ["recommendation"])

        self.write("old.csv", "id,total\na,1\nb,9\n")
        self.bench("run", "--predictions", "old.csv", "--name", "ours")
        self.write("task.json", {"fields": TOTAL, "labels": "labels.csv", "prompt": "v2"})
        self.write("new.csv", "id,total\na,1\nb,2\n")
        self.bench("run", "--predictions", "new.csv", "--name", "ours")
        self.bench("run", "--predictions", "new.csv", "--name", "half", "--limit", "1")
        self.bench("report")
        page = self.read("results.html")
        self.assertRegex(
            words(page, "versions"), r"v1 .* earlier 0\.500 .* v2 ours imported 1\.000"
        )
        self.assertIn("half imported incomplete: 1 of 2", words(page, "runs"))
        self.assertIn("No answer differs", words(page, "errors"))


class KindsOfTaskTest(unittest.TestCase):
    def test_the_reasons_are_open_if_a_run_scores_more_and_costs_less(self):
        ids = [f"d{n}" for n in range(40)]
        texts, labels = dict.fromkeys(ids, "text"), {id: {"a": 1, "b": 1} for id in ids}
        answers = {
            "cheap": {id: {"a": 1 + (n < 12), "b": 1} for n, id in enumerate(ids)},
            "dear": {id: {"a": 1, "b": 1 + (n < 20)} for n, id in enumerate(ids)},
        }
        for critical in (True, False):
            fields = {"a": {"type": "number", "critical": critical}, "b": {"type": "number"}}
            page = render_page(results_of(fields, texts, labels, answers))
            self.assertEqual('class="backing" open' in page, critical)

    def test_without_labels_it_shows_agreement_and_no_accuracy(self):
        answers = {m: {"a": {"total": 1}, "b": {"total": b}} for m, b in (("x", 2), ("y", 3))}
        page = render_page(results_of(TOTAL, {"a": "1", "b": "2"}, {}, answers))
        self.assertEqual(sections(page)[:3], ["recommendation", "runs", "agreement"])
        self.assertIn("total 0.500", words(page, "agreement"))
        self.assertNotIn("F1", words(page, "runs"))

    def test_without_cells_it_lists_the_weakest_documents(self):
        found = wrong_totals(3)
        tallies = [Tally({"f1": (right, 4)}, {}, note=f"{right} found") for right in (3, 4, 1)]
        scorer = mock.Mock(headline="f1", metrics=["f1"], by_cells=False)
        runs = [replace(found.board.runs[0], tallies=tallies)]
        page = render_page(replace(found, board=replace(found.board, scorer=scorer, runs=runs)))
        self.assertTrue(words(page, "errors").endswith("d2 1 found 0.250 d0 3 found 0.750"))


class BudgetTest(unittest.TestCase):
    def test_documents_past_the_size_limit_become_excerpts_and_then_are_omitted(self):
        filler = "Nothing to see.\n" * 100
        budgets = {"WHOLE_CHARACTERS": 4000, "EXCERPT_CHARACTERS": 500}
        with mock.patch.multiple(texts, **budgets), mock.patch.object(browser, "MOST_CASES", 3):
            page = render_page(wrong_totals(5, filler))
        whole, cut, absent = embedded(page, "documents")
        self.assertEqual([whole["extent"], cut["extent"]], ["whole", "excerpts"])
        self.assertEqual((absent["extent"], absent["pieces"]), ("omitted", []))
        start, line, text = cut["pieces"][1]
        at = text.index("1,234.50")
        self.assertEqual((start + at, line + text.count("\n", 0, at)), (1605, 101))
        self.assertIn("first 3 of 5 cells", words(page, "errors"))

    def test_long_values_shorten_the_list_of_cases(self):
        with mock.patch.object(browser, "VALUE_CHARACTERS", 500):
            self.assertIn("first 2 of 5 cells", words(render_page(wrong_totals(5)), "errors"))

    def test_the_quick_search_finds_a_respelt_value_but_not_the_tail_of_another(self):
        with mock.patch.object(search, "CHARACTERS_READ", 0):
            (case,) = embedded(render_page(wrong_totals(1)), "errors")["cases"]
        (answer,) = case["answers"]
        self.assertEqual(
            (answer["places"][0]["thorough"], answer["places"][0]["spans"]), (False, [[5, 13]])
        )

    def test_the_summary_counts_documents_that_have_no_sheet(self):
        cited = {id: {"total": {"value": 5, "line": 1}} for id in "abcd"}
        labels = {id: {"total": 5} for id in "abcd"}
        answers = dict.fromkeys("xyz", cited)
        found = results_of(TOTAL, dict.fromkeys("abcd", "Due 5"), labels, answers, evidence=True)
        with (
            mock.patch.object(paper, "MOST_FIGURES", 1),
            mock.patch.object(signoff, "MOST_CELLS", 8),
        ):
            page = render_page(found)
        self.assertEqual(len(embedded(page, "paper")["sheets"]), 1)
        self.assertRegex(words(page, "working-paper"), "x imported 4 of 4 100% .* 1 can be opened")
        self.assertEqual(re.findall('data-pair="(.*?)"', page), ["1 0", "0 1"])


class CastingTest(unittest.TestCase):
    def test_each_kind_of_failed_check_shows_its_figures(self):
        money = {"type": "money"}
        lines = {"type": "object", "many": True, "fields": {"amount": money}}
        fields = {"net": money, "tax": money, "gross": money, "lines": lines}
        answer = {"net": 1000, "tax": 200, "gross": 1150, "lines": [{"amount": 7}, {"amount": 8}]}
        table = {
            "gross - tax = net": "Gross 1,150.00|Less: Tax (200.00)|Adds up to 950.00|"
            "Net, as reported 1,000.00|Difference, over (50.00)",
            "net = sum(lines.amount)": "Sum of lines.amount 15.00|"
            "Net, as reported 1,000.00|Difference, over (985.00)",
            "tax = net * 0.25": "The rule gives 250.00|Tax, as reported 200.00|"
            "Difference, short (50.00)",
        }
        found = results_of(fields, {"a": "text"}, {}, {"x": {"a": answer}}, True, table)
        checks = embedded(render_page(found), "paper")["sheets"][0]["answers"][0]["checks"]
        self.assertEqual({c["rule"]: "|".join(map(" ".join, c["rows"])) for c in checks}, table)
