"""Snapshots of release 0.1.0, which read some dates and amounts another way or not at all."""

import json

from support.gates import GateTest


class UpgradedTest(GateTest):
    def save_as_released(self, run):
        self.call("snapshot", run, "base.json")
        saved = json.loads(self.read("base.json"))
        del saved["unreadable"], saved["hashes"]["unreadable"]
        self.write("base.json", saved)

    def test_a_wrong_answer_that_has_become_readable_does_not_fail_its_own_snapshot(self):
        self.make_task(2)
        self.predict("run", {"d0": {"total": "plenty"}})
        self.save_as_released("run")
        (record,) = self.folder.glob("runs/run*/docs/d0.json")
        record.write_text(record.read_text("utf-8").replace("plenty", "$5 million"), "utf-8")
        self.assertEqual(self.call("compare", "base.json", "run")["regressed"], [])
        # A fresh run cannot be told from one that got worse.
        self.predict("fresh", {"d0": {"total": "$5 million"}})
        self.assertIn("0.1.0", self.call("compare", "base.json", "fresh", status=1)["notes"][-1])

    def test_only_an_old_snapshot_names_the_release_as_a_cause_of_other_labels(self):
        self.make_task(2)
        self.rows[0]["total"] = "48.00"  # as the release read the label below
        self.save_task()
        self.predict("run")
        self.save_as_released("run")
        self.call("snapshot", "run", "today.json")
        self.rows[0]["total"] = "Rp 48.000"
        self.save_task()
        self.assertIn("0.1.0", self.error("compare", "base.json", "run"))
        self.assertNotIn("0.1.0", self.error("compare", "today.json", "run"))
