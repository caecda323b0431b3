"""Votes, shared errors, categories and agreement."""

import json
import os
import unittest
from dataclasses import replace
from unittest import mock

from support import ORACLES, FolderTest, needs_data
from support.boards import make_board, make_run, make_task, unanimous

from extraction_bench.review.mismatches import mismatches, passages
from extraction_bench.review.name_variants import are_variants
from extraction_bench.review.shared_errors import review

LINES = {
    "type": "object",
    "many": True,
    "fields": {"item": {"type": "text"}, "amount": {"type": "money"}},
}


class VotesTest(unittest.TestCase):
    def shared(self, *runs):
        """Each run is a model, its answer for a total of 1, and options. "..." is unfinished."""
        task = make_task({"total": "money"}, {"d": {"total": 1}, "e": {}})
        made = []
        for number, (model, total, *options) in enumerate(runs):
            answers = {"e": {}} if total is ... else {"e": {}, "d": {"total": total}}
            made.append(make_run(task, model, answers, suffix=f"{number}", **dict(*options)))
        return [
            (e.answer, e.votes, e.voters) for e in review(make_board(task, *made)).shared_errors
        ]

    def test_more_than_half_of_at_least_three_models(self):
        a, b, c, d = ("a", 2), ("b", 2), ("c", 1), ("d", 1)
        cases = [
            ("two of three", [a, b, c], [("2.00", 2, 3)]),
            ("two models", [a, b], []),
            ("exactly half", [a, b, c, d], []),
            ("wrong in different ways", [a, ("b", 3), ("c", 4)], []),
            ("spellings agree", [a, ("b", "2.00"), c], [("2.00", 2, 3)]),
            ("currencies disagree", [("a", "2 EUR"), ("b", "2 USD"), c], []),
            ("empty answers agree", [("a", None), ("b", None), c], [("", 2, 3)]),
            ("dropped answers do not", [("a", "?"), ("b", "?"), c], []),
            ("a dropped answer is still counted", [a, b, c, ("d", "?")], []),
            ("repeats are one vote", [a, a, a, c, d], []),
            ("a model's commonest answer", [("a", 1), a, a, b, c], [("2.00", 2, 3)]),
            ("a tie goes to its first run", [("a", 1), a, b, c], []),
            ("a usable repeat speaks", [("a", "?"), a, b, c], [("2.00", 2, 3)]),
            ("an unfinished run has no vote", [a, b, c, ("d", ...)], [("2.00", 2, 3)]),
            ("nor is it a third model", [a, b, ("c", ...)], []),
            ("a baseline", [a, b, (*c, {"kind": "rules"})], []),
            ("an imported baseline", [a, b, (*c, {"details": {"baseline": True}})], []),
            ("a control", [a, b, (*c, {"kind": "control"})], []),
            ("an earlier prompt", [a, b, (*c, {"earlier": True})], []),
            ("a command votes", [a, b, (*c, {"kind": "command"})], [("2.00", 2, 3)]),
        ]
        for why, runs, expected in cases:
            with self.subTest(why):
                self.assertEqual(self.shared(*runs), expected)

    def test_an_answer_within_the_tolerance_is_no_error(self):
        task = make_task({"n": {"type": "number", "tolerance": "0.5"}}, {"d": {"n": 1}})
        self.assertEqual(review(unanimous(task, {"d": {"n": "1.4"}})).shared_errors, [])

    def test_shares_and_ceiling(self):
        task = make_task({"n": "number"}, {"1": {"n": 1}, "2": {"n": 2}, "3": {"n": 3}, "4": {}})
        common = {"1": {"n": 9}, "2": {"n": 2}, "3": {"n": 3}, "4": {"n": 4}}
        runs = [make_run(task, "a", common), make_run(task, "b", common)]
        runs.append(make_run(task, "c", {**common, "1": {"n": 1}, "3": {}}))
        found = review(make_board(task, *runs))
        self.assertEqual(
            [(m.errors, m.shared, m.own) for m in found.models][1:], [(3, 3, 0), (2, 1, 1)]
        )
        # A flawless extractor would score 4/7, which is less than the best run.
        self.assertAlmostEqual(found.ceiling, 2 * 2 / (3 + 3))

    def test_agreement_needs_no_labels(self):
        task = replace(make_task({"x": "text", "y": "text"}, {"1": {}, "2": {}}), labels={})
        runs = [
            make_run(task, "a", {"1": {"x": "p", "y": "q"}, "2": {"x": "r"}}),
            make_run(task, "b", {"1": {"x": "P", "y": "z"}, "2": {"x": "r"}}),
            make_run(task, "c", {"1": {"x": "p", "y": "q"}}),
        ]
        found = review(make_board(task, *runs))
        self.assertEqual(found.agreement.fields, {"x": (2, 2), "y": (1, 2)})
        pairs = {("a", "b"): (3, 4), ("a", "c"): (2, 2), ("b", "c"): (1, 2)}
        self.assertEqual(found.agreement.pairs, pairs)
        self.assertEqual((found.shared_errors, found.ceiling), ([], None))
        self.assertIsNone(review(make_board(task, runs[0])).agreement)


class CategoriesTest(unittest.TestCase):
    def test_each_rule(self):
        names = {"type": "name", "many": True}
        enum = {"type": "enum", "values": ["EUR", "USD"]}
        text = "Fernhill Freight Ltd, in thousands. Paid: yes. Total 1,250.00 due 3 May 2024."
        cases = [
            ("name", "Fernhill Freight", "Fernhill Freight Ltd", "name-variant"),
            (names, ["Ann Roe", "Oxo Inc"], ["Oxo", "Ann B. Roe"], "name-variant"),
            (names, ["Oxo Inc"], ["Oxo", "Ann Roe"], "label-not-in-document"),
            (names, ["Oxo"], ["Oxo", "Fernhill Freight"], "needs-review"),
            ("text", "Fernhill Freight Ltd", "Fernhill Freight", "name-variant"),
            ("text", "Paid", "Paid in full", "needs-review"),
            ("date", None, "2024-05-03", "label-missing"),
            ("date", None, "2024-05-04", "needs-review"),
            ("date", "2024-03-05", "2024-05-03", "label-not-in-document"),
            ("money", "1250", None, "needs-review"),
            ("money", "1250000", "1250", "needs-review"),
            ("money", "250", "1250", "label-not-in-document"),
            ("boolean", False, True, "needs-review"),
            ("boolean", None, True, "needs-review"),
            (enum, "EUR", "USD", "needs-review"),
        ]
        for spec, label, answer, expected in cases:
            with self.subTest(label=label, answer=answer):
                task = make_task({"f": spec}, {"d": {"f": label}}, text)
                [error] = review(unanimous(task, {"d": {"f": answer}})).shared_errors
                self.assertEqual(error.category, expected)

    def test_a_document_without_text_needs_review(self):
        task = make_task({"f": "number"}, {"d": {"f": 1}}, " ")
        [error] = review(unanimous(task, {"d": {"f": 2}})).shared_errors
        self.assertEqual(error.category, "needs-review")

    def test_a_labelled_field_that_was_not_requested(self):
        task = make_task({"f": "number", "g": "number"}, {"d": {"f": 1}}, requested=frozenset())
        [error] = review(unanimous(task, {"d": {"f": 1, "g": 2}})).shared_errors
        self.assertEqual((error.field, error.category), ("f", "field-not-requested"))

    def test_variants_of_a_name(self):
        field = make_task({"f": {"type": "name", "strict": True}}, {}).fields["f"]
        same = [
            ("Oxo, L.L.C.", "Oxo LLC"),
            ("The Oxo Company", "OXO"),
            ("Müller GmbH", "Muller GmbH"),
            ("Roe, Ann", "Dr. Ann Roe"),
            ("A. Roe", "Ann Marie Roe"),
            ("Tom Roe III", "C. Tom Roe"),
            ("Oxo Intl Inc", "Oxo International Inc"),
            ("Fernhill Communication", "Fernhil Communications"),
            ("NFB", "National Freight Bureau"),
        ]
        different = [
            ("Virginia", "West Virginia"),
            ("North Carolina", "South Carolina"),
            ("New Guinea", "Papua New Guinea"),
            ("John Anderson", "Joan Anderson"),
            ("Oxo Fund II LP", "Oxo Fund III LP"),
            ("Oxo Inc", "Oxo Services LLC"),
            ("Trust Company", "Fernhill Trust Company"),
            ("...", "Oxo"),
        ]
        for a, b in same + different:
            with self.subTest(a=a, b=b):
                both_ways = {are_variants(field, a, b), are_variants(field, b, a)}
                self.assertEqual(both_ways, {(a, b) in same})


class MismatchesTest(unittest.TestCase):
    def test_an_item_goes_by_its_description_and_no_two_share_a_name(self):
        label = [{"item": "nut", "amount": 1}, {"item": "bolt", "amount": 2}]
        task = make_task({"lines": LINES}, {"d": {"lines": label}})
        answer = [{"item": "tea"}, {"item": "bolt", "amount": 3}, {"item": "nut"}]
        run = make_run(task, "a", {"d": {"lines": answer}})
        self.assertEqual(
            [found.leaf for found in mismatches(make_board(task, run), run, named=True)],
            [
                "lines, item 1 (nut): amount",
                "lines, item 2 (bolt): amount",
                "lines, extra 1 (tea): item",
            ],
        )

    def test_an_unreadable_leaf_is_told_from_a_missing_item(self):
        label = [{"item": "nut", "amount": 1}, {"item": "bolt", "amount": 2}]
        task = make_task({"lines": LINES}, {"d": {"lines": label}})
        run = make_run(task, "a", {"d": {"lines": [{"item": "bolt", "amount": "2.O"}]}})
        kinds = {found.leaf: found.kind for found in mismatches(make_board(task, run), run)}
        self.assertEqual([kinds[f"lines[{at}].amount"] for at in (0, 1)], ["missed", "dropped"])

    def test_leaf_by_leaf(self):
        label = [{"item": "nut", "amount": 1}, {"item": "bolt", "amount": 2}]
        task = make_task({"lines": LINES, "n": "number"}, {"d": {"lines": label, "n": 5}, "e": {}})
        answer = [{"item": "bolt", "amount": 3}, {"item": "nut"}]
        run = make_run(task, "a", {"d": {"lines": answer, "n": "five-ish"}, "e": {"n": 0}})
        self.assertEqual(
            [found[3:7] for found in mismatches(make_board(task, run), run)],
            [
                ("lines[0].amount", "missed", "1.00", ""),
                ("lines[1].amount", "wrong", "2.00", "3.00"),
                ("n", "dropped", "5", ""),
                ("n", "invented", "", "0"),
            ],
        )

    def test_passages_are_few_and_are_the_documents_own_characters(self):
        field = make_task({"f": "date"}, {}).fields["f"]
        text = "filler " * 50 + "Signed 3 May 2024. " * 9 + "Ends\nJune 1st, 2025."
        found = passages(field, field.read("2024-05-03"), field.read("2025-06-01"), text)
        expected = [("label", "3 May 2024")] * 2 + [("answer", "June 1st, 2025")]
        self.assertEqual([(p.side, text[p.start : p.end]) for p in found], expected)
        for passage in found:
            self.assertIn(passage.before + passage.text + passage.after, text)

    def test_a_misread_number_is_shown_where_its_digits_stand(self):
        field = make_task({"f": "money"}, {}).fields["f"]
        found = passages(field, field.read("28"), field.read("14"), "VAT at 14% of 200: 28.00")
        self.assertEqual([(p.side, p.text) for p in found], [("label", "28.00"), ("answer", "14")])


@needs_data
class PublishedStudyTest(FolderTest):
    def test_the_shared_cases_and_their_categories(self):
        from extraction_bench.net.downloads import DataStore
        from extraction_bench.suites import kleister_nda
        from extraction_bench.suites.suite import SuiteOptions

        published = ORACLES / "kleister-published"
        expected = json.loads((published / "expected.json").read_bytes())
        with mock.patch.dict(os.environ, self.env):
            suite = kleister_nda.load(SuiteOptions(DataStore("kleister-nda", None, True, print)))
        task, runs = suite.task, []
        for model in expected["runs"]:
            answers = kleister_nda.dataset.read_predictions(
                published / f"{model}.tsv", task
            ).answers
            runs.append(make_run(task, model, answers, "rules" if model == "rules" else "model"))
        found = review(make_board(task, *runs))

        cases = expected["shared_cases"]["cases"]
        self.assertCountEqual(
            [(error.doc_id, error.field, error.votes) for error in found.shared_errors],
            [(case["doc_id"], case["field"], case["runs_agreeing"]) for case in cases],
        )
        self.assertEqual(len(found.models), 6)
        for model in found.models:
            figures = expected["runs"][model.model]
            self.assertEqual(model.errors, figures["label_errors"])
            self.assertEqual(model.shared, figures["label_errors_in_shared_cases"])

        filed = json.loads((published / "shared-cases.json").read_bytes())["cases"]
        theirs = {(case["doc_id"], case["field"]): case["category"] for case in filed}
        sure = [
            e for e in found.shared_errors if e.category in ("name-variant", "field-not-requested")
        ]
        self.assertGreaterEqual(len(sure), 12)
        self.assertEqual([e.category for e in sure], [theirs[e.doc_id, e.field] for e in sure])
