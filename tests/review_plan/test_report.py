"""`report --precision` on imported runs whose errors are known."""

from support import FolderTest

import extraction_bench as bench


class PlanTest(FolderTest):
    def task(self, count, fields=None, label=lambda n: {"code": f"c{n}"}, **more):
        rows = [{"id": f"d{n}", "text": f"text {n}", **label(n)} for n in range(count)]
        self.write_lines("labels.jsonl", rows)
        fields = fields or {"code": {"type": "text"}}
        self.write("task.json", {"labels": "labels.jsonl", "fields": fields, **more})
        self.count, self.opened = count, bench.load_task(self.folder)

    def add(self, name, answer, price=1.0):
        rows = [{"id": f"d{n}", **answer(n)} for n in range(self.count)]
        path = self.write_lines(f"{name}.jsonl", rows)
        bench.run(self.opened, predictions=path, name=name, usd_per_1000=price)

    def plan(self, precision=0.95):
        return bench.report(self.opened, precision=precision).to_json()["review_plan"]

    def test_two_cheap_runs_that_err_apart_check_each_other(self):
        self.task(400)
        self.add("a", lambda n: {"code": "wrong" if n % 10 == 0 else f"c{n}"}, 0.1)
        self.add("b", lambda n: {"code": "other" if n % 10 == 1 else f"c{n}"}, 0.2)
        said = self.bench("report", "--precision", "0.95").stdout
        plan = self.plan()
        self.assertEqual(sorted(plan["runs"]), ["a__v1__all", "b__v1__all"])
        self.assertEqual((plan["accepted_share"], plan["usd_per_1000"]), (0.8, 0.3))
        self.assertTrue(0.95 <= plan["precision_low"] < 1)
        for text in (said, self.read("results.md"), self.read("results.html")):
            self.assertIn("200 of 1,000 documents need a look", " ".join(text.split()))
        self.assertIn("checks 20% of values and catches 100% of errors", self.read("results.html"))
        self.assertIsNone(bench.report(self.opened).to_json()["review_plan"])

    def test_among_many_runs_the_cheapest_still_finds_its_checker(self):
        self.task(120)
        for number in range(8):
            self.add(f"dear{number}", lambda n: {"code": "x" if n % 10 == 0 else f"c{n}"}, 5)
        self.add("a", lambda n: {"code": "x" if n % 10 == 0 else f"c{n}"}, 0.1)
        self.add("b", lambda n: {"code": "y" if n % 10 == 1 else f"c{n}"}, 0.2)
        self.assertEqual(sorted(self.plan(0.9)["runs"]), ["a__v1__all", "b__v1__all"])

    def test_without_a_plan_it_says_what_holds_and_what_would_help(self):
        self.task(40)
        self.add("a", lambda n: {"code": f"c{n}"})
        plan = self.plan()
        self.assertEqual([plan[key] for key in ("runs", "accepted_share")], [None, None])
        self.assertEqual(plan["could_promise"], 0.9)  # 0.05 ** (1 / 30) is 0.905
        self.assertIn("More labels would help: at that rate, about 80 documents", plan["reason"])
        self.assertEqual(self.plan(0.9)["accepted_share"], 1)

    def test_errors_that_both_runs_share_point_to_the_labels(self):
        self.task(200)
        self.add("a", lambda n: {"code": {0: "x", 1: "a"}.get(n % 5, f"c{n}")})
        self.add("b", lambda n: {"code": {0: "x", 2: "b"}.get(n % 5, f"c{n}")})
        reason = self.plan()["reason"]
        self.assertIn("More labels are unlikely to help", reason)
        self.assertIn("correct", reason.lower())

    def test_related_documents_count_once(self):
        self.task(200, label=lambda n: {"code": f"c{n}", "shop": f"s{n % 20}"}, cluster="shop")
        self.add("a", lambda n: {"code": f"c{n}"})
        self.assertEqual(self.plan()["could_promise"], 0.81)  # 0.05 ** (1 / 15) is 0.819

    def test_items_that_no_run_found_count_against_the_promise(self):
        item = {"type": "object", "many": True, "fields": {"what": {"type": "text"}}}
        items = [{"what": name} for name in "abcd"]
        self.task(200, {"lines": item}, lambda n: {"lines": items})
        self.add("a", lambda n: {"lines": items[:3]})
        self.assertIsNone(self.plan()["runs"])
        self.add("b", lambda n: {"lines": items[1:]})
        self.assertAlmostEqual(self.plan()["accepted_share"], 2 / 3)

    def test_a_confidence_separates_right_from_wrong_however_it_is_given(self):
        def answer(n):
            return ("wrong", 0.2) if n % 4 == 0 else (f"c{n}", 0.9)

        shapes = {
            "whole": lambda code, sure: {"code": code, "confidence": sure},
            "by field": lambda code, sure: {"code": code, "confidence": {"code": sure}},
            "column": lambda code, sure: {"code": code, "Code Confidence": f"{sure:.0%}"},
            "wrapper": lambda code, sure: {"code": {"value": code, "confidence": sure}},
        }
        self.task(160)
        for name, shape in shapes.items():
            with self.subTest(name):
                self.add("tool", lambda n, shape=shape: shape(*answer(n)))
                plan = self.plan()
                self.assertEqual(plan["accepted_share"], 0.75)
                self.assertEqual(plan["accepts"][0]["min_confidence"], 0.9)
        with self.subTest("a program"):
            self.opened = bench.load_task(self.folder, out=self.folder / "own")
            bench.run(
                self.opened,
                function=lambda document: shapes["whole"](*answer(int(document.id[1:]))),
                name="own",
            )
            self.assertEqual(self.plan()["accepted_share"], 0.75)

    def test_a_percentage_is_refused_with_the_form_that_is_wanted(self):
        self.task(2)
        with self.assertRaisesRegex(bench.InputError, "such as 0.95"):
            self.plan(95)
