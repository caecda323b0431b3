"""Renaming a task's folder costs nothing."""

from support.paid_runs import FIELDS, PaidRunTest


class RenamingTest(PaidRunTest):
    def setUp(self):
        super().setUp()
        self.make_task(3)
        self.spec = {"labels": "labels.jsonl", "fields": FIELDS}
        self.write("old/task.json", self.spec)
        self.write_lines("old/labels.jsonl", self.rows)
        self.serve()

    def test_a_task_without_a_name_keeps_its_answers(self):
        self.run_model("--task", "old")
        self.run_model("--task", "old", "--out", "elsewhere")
        (self.folder / "old").rename(self.folder / "new")
        for out in ((), ("--out", "elsewhere")):
            run = self.run_model("--task", "new", *out)
            self.assertIn("its runs were made as 'old'", run["stderr"])
        self.assertEqual(self.asked(), [1, 1, 2, 2, 3, 3])
        self.assertEqual(self.bench_json("report", "--task", "new")["runs"][0]["score"], 1.0)

    def test_a_changed_name_is_given_as_the_cause_before_spending(self):
        self.run_model("--task", "old")
        self.write("old/task.json", {**self.spec, "name": "other"})
        self.assertIn("under the task name 'old'", self.bench("estimate", "--task", "old").stderr)

    def test_a_second_task_in_the_folder_stays_apart(self):
        self.run_model("--task", "old")
        self.write("old/strict.json", {**self.spec, "instructions": "Be strict."})
        self.run_model("--task", "old/strict.json")
        self.assertEqual(len(self.bench_json("report", "--task", "old")["runs"]), 1)
