"""What the report decides from a task's files and a user's flags."""

import json

from support import DATA, needs_data
from support.gates import GateTest

from extraction_bench.tasks.taskfile import load_task_file

SLIPS = {"supplier": "Other", "net": 1}


class DecisionTest(GateTest):
    def advice(self, *flags):
        return self.call("report", *flags)["recommendation"]

    def dear_and_cheap(self, cheap_mistake):
        """The dear run scores lower overall, and the cheap one errs on 12 documents of 60."""
        self.predict("dear", {f"d{n}": SLIPS for n in range(50, 60)}, "--usd-per-1000", 9)
        self.predict("cheap", {f"d{n}": cheap_mistake for n in range(12)}, "--usd-per-1000", 1)

    def test_a_run_that_is_worse_on_a_critical_field_is_not_chosen(self):
        self.make_task(60)
        self.dear_and_cheap({"number": "x"})
        advice = self.advice()
        self.assertEqual(advice["model"], "dear")
        self.assertIn("cheap (number is wrong in 12 documents, against 0", advice["reason"])
        self.assertEqual(len(advice["lines"]), 4)
        for file in ("results.md", "results.html"):
            self.assertIn("50 of 60 documents (83.3%) come out fully right", self.read(file))

    def test_a_policy_sets_aside_what_check_refuses(self):
        self.make_task(60)
        lines = [{"item": "bolts", "amount": 1}, {"item": "nuts", "amount": 20.5}]
        self.dear_and_cheap({"lines": lines})
        self.assertEqual(self.advice()["model"], "cheap")
        for policy, model, words in (
            ({"min_field_f1": {"lines": 0.99}}, "dear", "Refused by your policy: cheap (f1 of"),
            ({"critical": ["lines.amount"], "max_critical_errors": 20}, "dear", "lines.amount is"),
            ({"min": 0.999}, None, "None qualifies"),
        ):
            advice = self.advice("--policy", self.write("policy.json", policy))
            self.assertEqual(advice["model"], model)
            self.assertIn(words, advice["reason"])
        self.assertIn(
            "min_f1", self.error("report", "--policy", self.write("p.json", {"min_f1": 1}))
        )

    def test_a_price_on_errors(self):
        self.make_task(60)
        self.dear_and_cheap({"total": 1})
        # $8 more per 1,000 documents, for 2 fewer with an error in 60.
        self.assertAlmostEqual(self.advice()["break_even_usd"], 0.24)
        advice = self.advice("--error-cost", 3)
        self.assertEqual((advice["model"], advice["total_usd_per_1000"]), ("dear", 509))
        self.assertLess(advice["total_interval"][0], 509)
        self.assertIn("--error-cost", self.error("report", "--error-cost=-1"))

    def test_an_earlier_run_is_scored_alone_and_then_compared_with_its_successor(self):
        self.make_task(30)
        self.predict("model")
        self.spec["fields"]["net"]["type"] = "number"
        self.save_task()
        advice = self.advice()
        self.assertIsNone(advice["run"])
        self.assertRegex(advice["reason"], r"scored under today's fields .* 1\.000")
        self.assertIn("## Fields", self.read("results.md"))
        self.predict("model", {f"d{n}": SLIPS for n in range(8)})
        found = self.call("report")
        self.assertRegex(
            found["notes"][0], r"earlier run \S+ is better than its successor, by 0.067"
        )
        self.assertEqual(found["runs"][1]["successor_difference"]["verdict"], "worse")


class ClusterTest(GateTest):
    def test_the_column_makes_no_slices_and_is_hidden_from_extractors(self):
        self.make_task(4, cluster="supplier")
        for row, supplier in zip(self.rows, ("Acme", " ACME", None, None)):
            row["supplier"] = supplier
        self.save_task()
        task = load_task_file(self.folder)
        self.assertEqual(
            [task.document_clusters.count(c) for c in task.document_clusters], [2, 2, 1, 1]
        )
        self.assertEqual(list(task.documents[0].groups), ["kind"])
        self.make_task(4, cluster="sender")
        self.assertIn("has no column 'sender'", self.error("report"))

    def test_audit_suggests_it_for_many_copies(self):
        self.make_task(8)
        self.assertEqual(self.call("audit", status=None)["suggestions"], [])
        for row in self.rows[:5]:
            row["text"] = "The same invoice"
        self.save_task()
        self.assertIn('"cluster"', self.call("audit", status=None)["suggestions"][0])
        self.write("task.json", {**self.spec, "cluster": "kind"})
        self.assertEqual(self.call("audit", status=None)["suggestions"], [])

    @needs_data
    def test_questions_on_one_trial_report_count_as_one(self):
        source = DATA / "recorded" / "rct-numbers"
        spec = json.loads((source / "task.json").read_bytes())
        self.write(
            "task.json", {**spec, "labels": str(source / "labels.jsonl"), "cluster": "pmcid"}
        )
        self.call("run", "--predictions", source / "predictions" / "gpt4.jsonl", "--name", "gpt4")
        found = self.call("report")
        self.assertEqual(found["clusters"], 110)
        for key in ("interval", "ci"):
            for limit, resampled_by_paper in zip(found["runs"][0][key], (0.711, 0.813)):
                self.assertAlmostEqual(limit, resampled_by_paper, delta=0.01)
