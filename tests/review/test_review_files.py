"""The Markdown files of the error review."""

import html
import unittest
from dataclasses import replace
from unittest import mock

from support import needs_module
from support.boards import make_board, make_run, make_task, unanimous

from extraction_bench.fields.checks import parse_check
from extraction_bench.review.files import corrections_row, review_files
from extraction_bench.review.shared_errors import review
from extraction_bench.scoring.tally import Tally


def files(board):
    return review_files(board, review(board))


class ReviewFilesTest(unittest.TestCase):
    def test_a_case_with_its_votes_and_passages(self):
        task = make_task({"no": "identifier"}, {"007": {"no": "000482"}}, "Ref 000482, box 482.")
        answers = {"007": {"no": "482"}}
        runs = [make_run(task, m, answers, details={"simulated": m == "a"}) for m in "abc"]
        written = files(make_board(task, *runs))
        self.assertIn("| 007 | no | wrong | 000482 | 482 |", written["errors/b__v1__all.md"])
        self.assertIn("| 007 | no | 000482 | 482 | 3 of 3 |", written["errors/shared-all.md"])
        for text in ("Ref **000482**", "box **482**", "3 of 3 (a, b, c)", "a (simulated)"):
            self.assertIn(text, written["error-review.md"])
        self.assertIn("simulated", written["errors/a__v1__all.md"])
        self.assertNotIn("simulated", written["errors/b__v1__all.md"])

    def test_a_long_list_shows_the_items_that_differ(self):
        columns = {"what": {"type": "text"}, "qty": {"type": "number"}}
        lines = {"type": "object", "many": True, "fields": columns}
        label = [{"what": f"Bolt M{n}", "qty": 2} for n in range(1, 41)]
        answer = [*label[:36], {**label[36], "qty": 7}, *label[37:]]
        task = make_task({"lines": lines}, {"d": {"lines": label}})
        board = unanimous(task, {"d": {"lines": answer}})
        name, written = "lines, item 37 (Bolt M37): qty", files(board)
        self.assertIn(f"| d | {name} | 2 | 7 |", written["errors/shared-all.md"])
        self.assertIn(f"- {name}: 2 → 7", written["error-review.md"])
        self.assertIn(f"{name}: 2 → 7", corrections_row(review(board).shared_errors[0])["passage"])

    def test_everything_that_went_wrong_in_a_run(self):
        labels = {id: {"net": 1, "total": 1} for id in ("sum", "part", "junk", "late")}
        checks = [parse_check("total = net")]
        task = make_task(dict.fromkeys(("net", "total"), "money"), labels, "Net 1. Total 1.")
        task = replace(task, evidence=True, checks=checks)
        net = {"value": 1, "quote": "Net 1"}
        answers = {
            "sum": {"net": net, "total": {"value": "3.5", "quote": "Total 3.5"}},
            "part": {"net": net, "total": "plenty"},
            "junk": {"net": "x", "total": "y"},
        }
        text = files(make_board(task, make_run(task, "a", answers)))["errors/a__v1__all.md"]
        sections = {part.split(" (")[0]: part for part in text.split("\n## ")}
        self.assertRegex(sections["Dropped fields"], r"\| part \| total \| .*plenty")
        self.assertIn("| junk |", sections["Unusable documents"])
        self.assertIn("| late |", sections["Unfinished documents"])
        self.assertIn("| 3.50 | not_in_document | Total 3.5 |", sections["Ungrounded values"])
        self.assertRegex(sections["Failed checks"], r"\| sum \| total = net \| .* \| 2\.5 \|")

    def test_a_scorer_without_cells_lists_the_worst_documents(self):
        task = make_task({"f": "text"}, {"fair": {}, "best": {}, "poor": {}})
        run = make_run(task, "a", {key: {} for key in task.labels})
        tallies = [Tally({"f1": (s, 1)}, {}, note=f"kept {s}") for s in (0.5, 1, 0.25)]
        written = files(make_board(task, replace(run, tallies=tallies)))
        rows = "| poor | 0.250 | kept 0.25 |\n| fair | 0.500 | kept 0.5 |\n"
        self.assertTrue(written["errors/a__v1__all.md"].endswith(rows))
        self.assertIn("not scored cell by cell", written["error-review.md"])

    def test_a_split_cannot_lead_out_of_the_folder(self):
        task = make_task({"f": "text"}, {"d": {}}, split="../../x")
        [name] = files(make_board(task)).keys() - {"error-review.md"}
        self.assertRegex(name, r"^errors/shared-[\w~-]+\.md$")

    def test_a_long_review_says_where_it_stops(self):
        task = make_task({"n": "number"}, {f"d{n}": {"n": 1} for n in range(5)})
        with mock.patch("extraction_bench.review.files.WITH_PASSAGES", 2):
            written = files(unanimous(task, {key: {"n": 2} for key in task.labels}))
        self.assertEqual(written["error-review.md"].count("### "), 2)
        self.assertIn("Only the first 2 cases", written["error-review.md"])
        self.assertEqual(written["errors/shared-all.md"].count("3 of 3"), 5)

    @needs_module("markdown_it")
    def test_text_stays_text(self):
        from markdown_it import MarkdownIt

        odd = "<b>x</b> | ![a](b) `c` **d**"
        task = make_task({odd: "text"}, {odd: {odd: odd}}, f"# {odd}\n\n[e](f) ({odd})")
        for name, text in files(unanimous(task, {odd: {odd: "[e](f)"}})).items():
            with self.subTest(name):
                page = MarkdownIt().enable("table").render(text)
                self.assertNotRegex(page, "<b>|<img|<a |<strong>d|<code>c<|[*]{2}&")
                self.assertIn(html.escape(odd), page)
