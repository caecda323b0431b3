"""Each rule of `check` and `compare`, tripped alone and cleared. Figures are worked out by hand."""

import json
import sys

from support.gates import SUM, GateTest, spots

OTHER = {"supplier": "Other"}


def lines(first, second):
    return {"lines": [{"item": "bolts", "amount": first}, {"item": "nuts", "amount": second}]}


class CheckTest(GateTest):
    def test_each_floor_refuses_alone_and_passes_at_its_boundary(self):
        self.make_task()
        self.predict("run", {"d3": OTHER}, "--usd-per-1000", "1.1")
        # One of 80 leaves is wrong.
        for tripping, clearing, rule in [
            ({"min": {"f1": 0.98751}}, {"min": {"f1": 0.9875}}, "min f1"),
            ({"min": 0.99}, {"min": 0.98}, "min f1"),
            ({"min": {"recall": 0.99}}, {"min": {"recall": 0.9875}}, "min recall"),
            (
                {"min": {"exact_documents": 0.91}},
                {"min": {"exact_documents": 0.9}},
                "min exact_documents",
            ),
            ({"min_field_f1": 0.91}, {"min_field_f1": 0.9}, "min_field_f1 f1 of supplier"),
            (
                {"min_field_f1": {"supplier": 1}},
                {"min_field_f1": {"*": 1, "supplier": 0}},
                "min_field_f1 f1 of supplier",
            ),
            (
                {"critical": ["supplier"]},
                {"critical": ["supplier"], "max_critical_errors": 1},
                "max_critical_errors",
            ),
            ({"max_usd_per_1000": 1.09}, {"max_usd_per_1000": 1.1}, "max_usd_per_1000"),
        ]:
            with self.subTest(tripping):
                self.assertEqual(self.tripped("check", "run", policy=tripping), [rule])
                self.assertEqual(self.tripped("check", "run", policy=clearing), [])
                self.assertEqual(self.tripped("compare", "run", "run", policy=tripping), [rule])
        refusal = self.gate("check", "run", policy={"min": 0.99})["rules"][1]
        self.assertEqual(refusal["reason"], "f1 is 0.9875, below the floor of 0.99.")
        self.assertEqual(spots(refusal["cells"]), [("d3", "supplier", "value")])

    def test_without_a_policy_only_critical_errors_count_nested_ones_too(self):
        self.make_task()
        self.spec["fields"]["lines"]["fields"]["amount"]["critical"] = True
        self.save_task()
        one_more = [*lines(10, 20.5)["lines"], {"amount": 1}]
        self.predict(
            "bad", {"d1": {"number": "1"}, "d2": lines(10, None), "d3": {"lines": one_more}}
        )
        (rule,) = self.call("check", "bad", status=1)["rules"]
        self.assertEqual(
            [(cell["path"], cell["expected"], cell["candidate"]) for cell in rule["cells"]],
            [
                ("number", "001", "1"),
                ("lines[1].amount", "20.50", ""),
                ("lines[2].amount", "", "1.00"),
            ],
        )
        self.assertEqual(
            [cell["name"] for cell in rule["cells"]],
            ["", "lines, item 2 (nuts): amount", "lines, extra 1 (1.00): amount"],
        )
        renamed = [{"item": "screws", "amount": 10}, {"item": "nuts", "amount": 20.5}]
        self.predict("fine", {"d1": {**OTHER, "lines": renamed}})
        self.call("check", "fine")
        self.assertEqual(
            self.tripped("check", "fine", policy={"critical": ["lines"]}), ["max_critical_errors"]
        )

    def test_a_check_that_cannot_fail_gives_no_verdict(self):
        self.make_task()
        del self.spec["fields"]["number"]["critical"]
        self.save_task()
        self.predict("run")
        self.assertIn("could not fail", self.error("check", "run"))
        for policy in ({}, {"max_drop": 0.1}, {"min": {"f1": 0}}):
            self.assertIn("could not fail", self.gate("check", "run", policy=policy)["error"])

    def test_latency_over_the_bound_or_unknown_is_refused(self):
        self.make_task(1)
        self.write("extract.py", f"print({json.dumps(self.labels['d0'])!r})")
        self.call("run", "--command", f'"{sys.executable}" extract.py', "--name", "extract.py")
        self.predict("imported")
        for rule in ("max_p50_s", "max_p95_s"):
            self.assertEqual(self.tripped("check", "extract.py", policy={rule: 0}), [rule])
            self.assertEqual(self.tripped("check", "extract.py", policy={rule: 600}), [])
        for rule in ("max_p50_s", "max_p95_s", "max_usd_per_1000"):
            (reason,) = self.gate("check", "imported", policy={rule: 600})["reasons"]
            self.assertIn("unknown", reason)


class DefaultComparisonTest(GateTest):
    def compare(self, before, after):
        self.predict("old", before)
        self.predict("new", after)
        return self.gate("compare", "old", "new")

    def test_a_regression_is_refused_when_the_average_is_unchanged(self):
        self.make_task()
        verdict = self.compare({"d1": OTHER}, {"d2": OTHER})
        self.assertEqual(self.tripped("compare", "old", "new"), ["regressed_values"])
        self.assertEqual(spots(verdict["regressed"]), [("d2", "supplier", "value")])
        self.assertEqual(spots(verdict["fixed"]), [("d1", "supplier", "value")])
        self.assertEqual(self.compare({"d1": OTHER}, {})["verdict"], "accepted")

    def test_lists_are_compared_leaf_by_leaf(self):
        self.make_task(2)
        twins = [{"item": "bolts", "amount": 10}] * 2
        self.rows[1]["lines"] = self.labels["d1"]["lines"] = twins
        self.save_task()
        good, extra = lines(10, 20.5)["lines"], {"item": "tape", "amount": None}
        for why, id, before, after, regressed, fixed in [
            (
                "a swap",
                "d0",
                lines(10, 9)["lines"],
                lines(9, 20.5)["lines"],
                ["lines[0].amount"],
                ["lines[1].amount"],
            ),
            ("another order", "d0", good, good[::-1], [], []),
            ("an invention", "d0", good, [*good, extra], ["lines[2].item"], []),
            ("another invention", "d0", [*good, extra], [{"item": "glue"}, *good], [], []),
            (
                "either of two twins",
                "d1",
                [twins[0], {"item": "a"}],
                [{"item": "z"}, twins[0]],
                [],
                [],
            ),
        ]:
            with self.subTest(why):
                verdict = self.compare({id: {"lines": before}}, {id: {"lines": after}})
                self.assertEqual([spot["path"] for spot in verdict["regressed"]], regressed)
                self.assertEqual([spot["path"] for spot in verdict["fixed"]], fixed)

    def test_a_drop_is_refused_though_no_cell_regressed(self):
        self.make_task()
        verdict = self.compare({"d1": {"supplier": None}}, {"d1": OTHER})
        self.assertEqual(verdict["regressed"], [])
        self.assertEqual(
            self.tripped("compare", "old", "new"), ["max_drop f1", "max_drop precision"]
        )
        self.assertEqual(self.tripped("compare", "new", "old"), [])

    def test_a_check_that_stops_holding_is_refused(self):
        self.make_task(checks=[SUM])
        wrong_but_adding_up = {"d1": {"net": 31.5, **lines(11, 20.5)}}
        for net, state in [(32, "fails by 0.5"), (None, "not checked (no net)")]:
            verdict = self.compare(wrong_but_adding_up, {"d1": {"net": net, **lines(11, 20.5)}})
            self.assertEqual(self.tripped("compare", "old", "new"), ["max_broken_checks"])
            self.assertEqual([spot["candidate"] for spot in verdict["regressed"]], [state])
        for policy, rules in [
            ({"max_broken_checks": 1}, []),
            ({"max_drop": 0.1}, []),
            ({"max_drop": 0.1, "max_broken_checks": 0}, ["max_broken_checks"]),
        ]:
            self.assertEqual(self.tripped("compare", "old", "new", policy=policy), rules)


class AllowanceTest(GateTest):
    def test_each_allowance_refuses_alone_and_passes_at_its_boundary(self):
        self.make_task(40)
        self.predict("old")
        self.predict("new", {"d0": OTHER})
        # One of 320 leaves, 40 documents and 16 leaves of scans. In floats, 1 - 0.975 > 0.025.
        for key, name, drop, rule in [
            ("max_drop", "f1", 0.003125, "max_drop f1"),
            ("max_drop", "exact_documents", 0.025, "max_drop exact_documents"),
            ("max_field_drop", "*", 0.025, "max_field_drop f1 of supplier"),
            ("max_field_drop", "supplier", 0.025, "max_field_drop f1 of supplier"),
            ("max_category_drop", "*", 0.0625, "max_category_drop f1 of kind=scan"),
            ("max_category_drop", "kind", 0.0625, "max_category_drop f1 of kind=scan"),
            ("max_category_drop", "kind=scan", 0.0625, "max_category_drop f1 of kind=scan"),
        ]:
            with self.subTest(key=key, name=name):
                self.assertEqual(
                    self.tripped("compare", "old", "new", policy={key: {name: drop}}), []
                )
                tight = {key: {name: round(drop - 1e-7, 7)}}
                rules = self.gate("compare", "old", "new", policy=tight)["rules"]
                (refusal,) = [each for each in rules if not each["passed"]]
                self.assertEqual(f"{refusal['rule']} {refusal['subject']}", rule)
                self.assertEqual(spots(refusal["cells"]), [("d0", "supplier", "value")])
        self.assertIn(
            "regressed_values", self.tripped("compare", "old", "new", policy={"min": 0.5})
        )

    def test_an_allowance_covers_only_what_it_names(self):
        self.make_task()
        self.predict("old")
        self.predict("new", {"d5": OTHER})
        for policy, rule in [
            ({"max_field_drop": {"net": 0.5}}, "max_field_drop f1 of supplier"),
            ({"max_category_drop": {"kind=scan": 0.5}}, "max_category_drop f1 of kind=typed"),
        ]:
            self.assertEqual(self.tripped("compare", "old", "new", policy=policy), [rule])
            overall = {**policy, "max_drop": 0.0125}
            self.assertEqual(self.tripped("compare", "old", "new", policy=overall), [])

    def test_only_a_drop_beyond_the_noise_is_refused(self):
        self.make_task(40)
        noise = {"beyond_noise": True}
        self.predict("old")
        self.predict("slip", {"d0": OTHER, "d1": OTHER})
        self.predict("one-field", {f"d{n}": OTHER for n in range(16)})
        self.predict("collapse", {f"d{n}": {"lines": []} for n in range(30)})
        self.assertEqual(self.tripped("compare", "old", "slip", policy=noise), [])
        self.assertEqual(
            self.tripped("compare", "old", "one-field", policy=noise),
            ["max_drop f1", "max_field_drop f1 of supplier"],
        )
        self.assertEqual(
            self.tripped(
                "compare", "old", "collapse", policy={**noise, "max_field_drop": 1, "max_drop": 0}
            ),
            ["max_drop f1"],
        )

    def test_nine_fixed_and_one_broken_is_better_and_can_be_allowed(self):
        self.make_task(30)
        self.predict("old", {f"d{n}": {"number": "x"} for n in range(9)})
        self.predict("new", {"d9": {"number": "x"}})
        self.predict("two", {"d9": {"number": "x"}, "d10": {"number": "x"}})
        self.predict("other", {"d9": {"number": "x", **OTHER}})
        refused = self.call("compare", "old", "new", "--summary", "summary.md", status=1)
        paired = refused["paired"]
        self.assertEqual((paired["verdict"], paired["won"], paired["lost"]), ("better", 9, 1))
        self.assertAlmostEqual(paired["difference"], 8 / 240)
        self.assertAlmostEqual(paired["p_value"], 2 * 11 / 1024)
        self.assertGreater(paired["interval"][0], 0)
        self.assertIn("The candidate is better", self.read("summary.md"))
        one = {"critical": ["number"], "max_critical_regressions": 1}
        for run, tripped in (
            ("new", []),
            ("two", ["critical_regressions"]),
            ("other", ["regressed_values"]),
        ):
            self.assertEqual(self.tripped("compare", "old", run, policy=one), tripped)

    def test_losses_in_one_cluster_are_within_the_noise_between_snapshots_too(self):
        self.make_task(12, cluster="kind")
        self.predict("old")
        self.predict("new", {f"d{n}": OTHER for n in range(2, 12)})
        for run in ("old", "new"):
            self.call("snapshot", run, f"{run}.json")
        for runs in (("old", "new"), ("old.json", "new.json")):
            self.assertEqual(self.tripped("compare", *runs, policy={"beyond_noise": True}), [])
        self.make_task(12)
        self.assertEqual(self.gate("compare", "old", "new")["paired"]["verdict"], "worse")

    def test_a_critical_regression_is_refused_whatever_is_allowed(self):
        self.make_task()
        self.predict("old", {"d1": {"number": "1"}})
        self.predict("new", {"d2": {"number": "2"}})
        lax = {"max_drop": 1, "beyond_noise": True, "max_critical_errors": 9}
        self.assertEqual(
            self.tripped("compare", "old", "new", policy=lax), ["critical_regressions"]
        )
        self.assertEqual(self.tripped("compare", "old", "old", policy={"max_drop": 0}), [])


class PolicyFileTest(GateTest):
    def setUp(self):
        super().setUp()
        self.make_task(3)
        self.predict("run", {"d1": OTHER})

    def test_every_mistake_is_named_at_once_with_the_nearest_word(self):
        policy = {
            "min_feild_f1": 0.9,
            "min": {"exact_document": 0.9, "f1": 98},
            "max_drop": {"grounded_recall": 0.1},
            "max_field_drop": {"suplier": 0.1},
            "max_category_drop": {"scan": 0.1},
            "critical": ["lines.amont"],
            "beyond_noise": "yes",
            "max_critical_errors": 0.5,
            "max_p95_s": None,
        }
        message = self.gate("check", "run", policy=policy)["error"]
        self.assertTrue(message.startswith("10 problems"), message)
        for word in ("min_field_f1", "exact_documents", "supplier", "kind=scan", "lines.amount"):
            self.assertIn(f"Did you mean {word!r}?", message)

    def test_an_unknown_rule_gets_a_suggestion(self):
        for guess, answer in [
            ("min_f1", '"min": {"f1": 0.9}'),
            ("max_exact_documents_drop", '"max_drop": {"exact_documents": 0.01}'),
            ("max_cost_usd", "mean 'max_usd_per_1000'"),
            ("floors", "mean 'min'"),
        ]:
            self.assertIn(answer, self.gate("check", "run", policy={guess: 0.5})["error"])

    def test_a_file_that_is_not_a_policy_is_refused(self):
        for content in (
            "",
            "[]",
            '{"min": NaN}',
            '{"min": true}',
            '{"min": {}}',
            '{"format": 2}',
            '{"min": 1, "min": 0.1}',
            '{"min": 1e999999999}',
            '{"max_broken_checks": 0}',
        ):
            with self.subTest(content):
                self.assertIn("policy.json", self.gate("check", "run", policy=content)["error"])

    def test_files_saved_on_windows_are_read(self):
        for encoding in ("utf-8-sig", "utf-16"):
            policy = '{\r\n"format": 1,\r\n"min": {"f1": 0.99}}\r\n'.encode(encoding)
            self.assertEqual(self.tripped("check", "run", policy=policy), ["min f1"])
