"""An answer that cannot be read scores as empty, but a gate does not take it for a blank."""

import json

from support.gates import GateTest, label

from extraction_bench.gates.comparability import content_hash


def moves(findings):
    return [(f["path"], f["expected"], f["baseline"], f["candidate"]) for f in findings]


class UnreadTest(GateTest):
    def setUp(self):
        super().setUp()
        self.make_task(2)
        self.spec["fields"]["discount"] = {"type": "money", "critical": True}
        self.spec["fields"]["lines"]["fields"]["tax"] = {"type": "money"}
        self.rows[0]["discount"] = self.labels["d0"]["discount"] = 5
        self.labels["d1"]["discount"] = None
        self.save_task()
        self.predict("old")
        self.predict("new", {"d1": {"discount": "10% off"}})

    def test_it_is_a_regression_where_the_label_is_blank_and_no_fix_of_an_invented_value(self):
        regressed = self.call("compare", "old", "new", status=1)["regressed"]
        self.assertEqual(moves(regressed), [("discount", "", "", "10% off (unreadable)")])
        self.assertEqual(self.tripped("check", "new"), ["max_critical_errors"])
        self.predict("invented", {"d1": {"discount": 10}})
        self.assertEqual(self.call("compare", "invented", "new")["fixed"], [])
        self.assertEqual(len(self.call("compare", "new", "old")["fixed"]), 1)

    def test_in_a_list_it_is_set_against_its_own_item(self):
        bolts, nuts = label(1)["lines"]
        lines = [{**nuts, "amount": "2O.5"}, {**bolts, "tax": "some"}]
        self.predict("items", {"d0": {"lines": ["see over"]}, "d1": {"lines": lines}})
        regressed = moves(self.call("compare", "old", "items", status=1)["regressed"])
        self.assertEqual([move[3] for move in regressed[:4]], ['["see over"] (unreadable)'] * 4)
        self.assertEqual(
            regressed[4:],
            [
                ("lines[1].amount", "20.50", "20.50", "2O.5 (unreadable)"),
                ("lines[1].tax", "", "", "some (unreadable)"),
            ],
        )

    def test_in_a_map_and_an_ordered_list_but_not_in_a_field_that_is_not_scored(self):
        money = {"type": "money"}
        fields = {
            "taxes": {"type": "map", "of": money},
            "steps": {**money, "many": True, "ordered": True},
            "aside": {**money, "scored": False},
        }
        self.labels = {"a": {"taxes": {"city": 1, "state": 2}, "steps": [1, 2, 3], "aside": None}}
        self.write("task.json", {"name": "other", "labels": "other.jsonl", "fields": fields})
        self.write_lines("other.jsonl", [{"id": "a", "text": "-", **self.labels["a"]}])
        self.predict("first")
        cited = {"value": "t2o", "quote": "-"}
        wrong = {"taxes": {"state": cited, "city": 1}, "steps": [None, "2x", 3], "aside": "?"}
        self.predict("second", {"a": wrong})
        regressed = moves(self.call("compare", "first", "second", status=1)["regressed"])
        self.assertEqual(
            [(move[0], move[3]) for move in regressed],
            [
                ('taxes["state"].value', "t2o (unreadable)"),
                ("steps[0]", ""),
                ("steps[1]", "2x (unreadable)"),
            ],
        )

    def test_a_snapshot_records_it_and_one_that_does_not_still_gates(self):
        for name in ("old", "new"):
            self.call("snapshot", name, f"{name}.json")
        self.call("compare", "old.json", "new", status=1)
        self.call("compare", "old.json", "new.json", status=1)
        self.assertEqual(self.call("compare", "new.json", "new")["notes"], [])
        stored = json.loads(self.read("new.json"))
        self.assertEqual(stored["hashes"]["unreadable"], content_hash(stored["unreadable"]))
        self.write("edited.json", {**stored, "unreadable": {}})
        self.assertIn("was edited", self.error("compare", "edited.json", "new"))
        del stored["unreadable"], stored["hashes"]["unreadable"]  # as release 0.1.0 saved it
        self.write("released.json", stored)
        (note,) = self.call("compare", "released.json", "new")["notes"]
        self.assertIn("1 unreadable value", note)
