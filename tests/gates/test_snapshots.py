"""Snapshots: what they hold, and that neither they nor the ground can be moved unnoticed."""

import copy
import json
import os
import shutil

from support.gates import SUM, GateTest, spots

from extraction_bench import exact_json
from extraction_bench.gates.comparability import content_hash


def put(document, path, value):
    *parents, last = path
    for key in parents:
        document = document[key]
    if value is None:
        del document[last]
    else:
        document[last] = value


class SnapshotTest(GateTest):
    def setUp(self):
        super().setUp()
        self.make_task(3, checks=[SUM])
        self.predict("old", {"d1": {"supplier": "Other"}})
        self.call("snapshot", "old", "base.json")

    def test_the_same_answers_give_the_same_bytes_and_a_cell_is_one_line(self):
        first = self.read("base.json")
        shutil.rmtree("runs")
        self.predict("old", {"d1": {"supplier": "Other"}})
        self.call("snapshot", "old", "base.json")
        self.assertEqual(self.read("base.json"), first)
        self.assertNotIn("Invoice d0", first)
        self.assertIn('"supplier": {"label": "Acme", "answer": "Other", "right": false},\n', first)

    def test_snapshots_alone_give_the_verdict_that_their_runs_give(self):
        self.predict("new", {"d2": {"net": 31}})
        self.call("snapshot", "new", "alone/new.json")
        shutil.copy("base.json", "alone")
        live = self.call("compare", "old", "new", status=1)
        os.chdir("alone")
        self.assertEqual(self.call("compare", "base.json", "new.json", status=1), live)
        self.assertEqual(spots(live["regressed"]), [("d2", SUM, "check"), ("d2", "net", "value")])
        self.call("check", "base.json")

    def test_a_reformatted_snapshot_is_accepted(self):
        text = json.dumps(json.loads(self.read("base.json")), sort_keys=True, indent=1)
        self.write("base.json", text.replace("\n", "\r\n").encode("utf-16"))
        self.call("compare", "base.json", "old")

    def test_any_edit_gives_no_verdict(self):
        cell = ("documents", "d1", "cells", "supplier")
        original = json.loads(self.read("base.json"))
        for path, value, said in [
            (("scores", "f1"), 0.5, "scores.f1 is stored as 0.5"),
            ((*cell, "right"), True, "right is stored as true, but works out as false"),
            ((*cell, "label"), "Third", "d1.labels_sha256"),
            ((*cell, "answer"), "Third", "hashes.documents"),
            (("documents", "d0", "checks_hold"), [False], "checks_hold"),
            (("documents", "d1"), None, "scores.f1"),
            (("fields", "number", "critical"), None, "hashes.fields"),
            (("task", "allowed_drop"), 1, "hashes.task"),
            (("verdict",), "accepted", "verdict does not belong"),
            (("scorer", "name"), "fields-0", "its scorer is fields-0"),
            (("documents",), [1], "damaged"),
            (("fields",), None, "lacks 'fields'"),
            (("documents", "d1", "cells", "net", "label"), "much", "damaged"),
            (("format",), 2, "Upgrade"),
        ]:
            with self.subTest(path):
                edited = copy.deepcopy(original)
                put(edited, path, value)
                self.assertIn(said, self.error("compare", self.write("edited.json", edited), "old"))

    def test_different_documents_labels_or_rules_give_no_verdict_and_are_named(self):
        original = {"spec": self.spec, "rows": self.rows}
        fields = ("spec", "fields")
        for path, value, said in [
            (("rows", 1, "supplier"), "Other", "The labels differ: d1"),
            (("rows", 1, "text"), "Reworded", "differ in their content: d1"),
            (("rows", 1, "kind"), "typed", "differ in their categories: d1"),
            (("rows", 1), None, "only the baseline has d1"),
            ((*fields, "total", "tolerance"), "5", '"tolerance" of total was "0.01" and is "5"'),
            ((*fields, "number", "critical"), None, '"critical" of number was true and is unset'),
            ((*fields, "lines", "fields", "amount", "tolerance"), "1", "of lines.amount"),
            (("spec", "checks"), [], "The checks differ"),
            (("spec", "checks"), [{"rule": SUM, "tolerance": "9"}], "(within 9)"),
            (("spec", "evidence"), True, "The scorer differs"),
        ]:
            with self.subTest(path):
                moved = copy.deepcopy(original)
                put(moved, path, value)
                self.spec, self.rows = moved["spec"], moved["rows"]
                self.labels = {
                    row["id"]: {k: row[k] for k in self.spec["fields"]} for row in self.rows
                }
                self.save_task()
                self.predict("new")
                self.assertIn(said, self.error("compare", "base.json", "new"))

    def test_a_new_prompt_or_another_order_is_still_comparable(self):
        self.spec.update(prompt="v2", instructions="Read closely.")
        self.spec["fields"] = dict(reversed(self.spec["fields"].items()))
        self.spec["fields"]["total"].update(description="With tax.", tolerance="0.010")
        self.rows.reverse()
        self.rows[0]["lines"].reverse()
        self.save_task()
        self.predict("new")
        verdict = self.call("compare", "base.json", "new")
        self.assertEqual(spots(verdict["fixed"]), [("d1", "supplier", "value")])

    def test_two_workspaces_are_each_scored_against_their_own_task(self):
        shutil.copytree(".", "copy", ignore=shutil.ignore_patterns("copy"))
        self.call("compare", "copy/runs/old__v1__all", "old")
        self.rows[1]["supplier"] = "Other"
        self.save_task()
        self.assertIn("The labels differ", self.error("compare", "copy/runs/old__v1__all", "old"))

    def test_removing_a_document_does_not_hide_its_regression(self):
        self.predict("before", {"d2": {"number": "2"}})
        del self.rows[2], self.labels["d2"]
        self.save_task()
        self.predict("after")
        self.assertIn("only the baseline answered d2", self.error("compare", "old", "after"))
        for command in (["compare", "old"], ["check"]):
            self.assertIn("Not gated: d2", self.call(*command, "before")["notes"][0])
        self.call("snapshot", "old", "base.json")
        self.assertEqual(self.call("compare", "base.json", "after")["notes"], [])


class EarlierRulesTest(GateTest):
    def setUp(self):
        """A snapshot as a rule that told "BOLTS" from "bolts" would have saved it."""
        super().setUp()
        self.make_task(3)
        bolts, nuts = self.labels["d0"]["lines"]
        loud, wrong = {**bolts, "item": "BOLTS"}, {**nuts, "amount": 1}
        self.predict("run", {"d0": {"lines": [loud, nuts]}, "d1": {"lines": [loud, wrong]}})
        self.call("snapshot", "run", "base.json")
        saved = json.loads(self.read("base.json"))
        saved["documents"]["d0"]["cells"]["lines"]["right"] = False
        saved["scores"] = {
            **dict.fromkeys(saved["scores"], 21 / 24),
            "exact_documents": 0.333333333,
        }
        saved["hashes"]["documents"] = content_hash(saved["documents"])
        self.text = json.dumps(saved)

    def test_it_gates_under_todays_rules_with_a_notice(self):
        verdict = self.call("compare", self.write("base.json", self.text), "run")
        self.assertEqual((verdict["fixed"], verdict["metrics"]["f1"]["baseline"]), ([], 23 / 24))
        self.assertIn("its f1 0.8750 is 0.9583", verdict["notes"][0])
        self.predict("worse", {"d0": {"lines": []}})
        self.call("compare", "base.json", "worse", status=1)

    def test_a_list_that_the_first_release_dropped_whole_is_no_regression(self):
        self.predict("dropped", {"d0": {"lines": []}})
        self.call("snapshot", "dropped", "base.json")
        saved = json.loads(self.read("base.json"))
        del saved["unreadable"], saved["hashes"]["unreadable"]
        lines = [{"item": "bolts", "amount": "1O"}, {"item": "nuts"}, {"item": "made up"}]
        self.predict("partly", {"d0": {"lines": lines}})
        self.call("compare", "base.json", "partly", status=1)
        self.call("compare", self.write("base.json", saved), "partly")

    def test_edits_are_still_found(self):
        for path, value, rehash in [
            (("scores", "f1"), 0.5, False),
            (("scores", "f1"), 0.99, False),
            (("documents", "d0", "cells", "lines", "right"), True, False),
            (("documents", "d2", "cells", "supplier", "answer"), "ACME", False),
            (("documents", "d2", "cells", "supplier", "answer"), "Other", True),
            (("documents", "d2", "cells", "supplier", "right"), False, True),
        ]:
            with self.subTest(path=path, value=value):
                edited = json.loads(self.text)
                put(edited, path, value)
                if rehash:
                    edited["hashes"]["documents"] = content_hash(edited["documents"])
                self.assertIn("was edited", self.error("check", self.write("base.json", edited)))


class CitationTest(GateTest):
    def test_a_span_may_leave_its_sign_or_unit_to_the_document(self):
        rows = [
            ("Net loss (40.50)", -40.5, "40.50"),
            ("Balance 40.5-", -40.5, "Balance 40.5"),
            ("A loan of $1.5 million", 1500000, "loan of $1.5"),
            ("Summe 1.250 und 3,50", 1250, "Summe 1.250"),
        ]
        labels = [{"id": q, "text": text, "total": n} for text, n, q in rows]
        self.make_evidence_task({"total": {"type": "money"}}, labels)
        self.labels = {q: {"total": {"value": n, "quote": q}} for _, n, q in rows}
        self.predict("run")
        self.assertEqual(self.call("snapshot", "run", "base.json")["score"], 1)

    def test_a_status_must_agree_with_its_span_even_with_recomputed_hashes(self):
        self.call("run", "--task", "statements", "--model", "exact-labels")
        self.call("snapshot", "exact-labels", "base.json", "--task", "statements")
        policy = self.write("policy.json", {"min": 0.9})
        self.call("check", "base.json", "--policy", policy)
        text = self.read("base.json")
        for edited in (
            text.replace("3,427,788", "9,999,999"),
            text.replace('"status": "grounded"', '"status": "uncited"', 1),
            text.replace('"start": ', '"start": 1', 1),
        ):
            stored = exact_json.loads(edited)
            stored["hashes"]["documents"] = content_hash(stored["documents"])
            self.write("base.json", exact_json.dumps(stored))
            self.assertIn("does not support", self.error("check", "base.json", "--policy", policy))

    def test_a_quote_of_the_whole_document_is_not_stored(self):
        text = "Total 5. " + "Confidential terms. " * 30
        labels = [{"id": id, "text": text, "total": 5} for id in "ab"]
        self.make_evidence_task({"total": {"type": "money"}}, labels)
        self.labels = {
            "a": {"total": {"value": 5, "quote": text}},
            "b": {"total": {"value": 5, "line": 1}},
        }
        self.predict("run")
        self.call("snapshot", "run", "base.json")
        self.assertNotIn("Confidential", self.read("base.json"))
        self.assertEqual(self.read("base.json").count('"status": "too_wide"'), 2)
