"""Renaming a task's folder, or a clone that changes its line ends, costs nothing."""

from support.paid_runs import FIELDS, PaidRunTest


class LineEndsTest(PaidRunTest):
    def test_answers_batches_and_snapshots_outlive_a_change_of_line_ends(self):
        def save(line_end):
            for n in (1, 2, 3):
                self.write(f"docs/d{n}.txt", f"Invoice {n}{line_end}Vendor {n}{line_end}")
            rows = ["id,vendor,total", *(f"d{n},Vendor {n},{n}" for n in (1, 2, 3))]
            self.write("labels.csv", line_end.join(rows))
            rows = ["id,text,vendor,total", f'd4,"Invoice 4{line_end}Vendor 4",Vendor 4,4']
            self.write("inline.csv", line_end.join(rows))

        self.write("task.json", {"labels": "labels.csv", "documents": "docs", "fields": FIELDS})
        self.write("inline.json", {"name": "inline", "labels": "inline.csv", "fields": FIELDS})
        self.serve(batch_polls=None)
        save("\n")
        self.run_model("--task", "inline.json", "--out", "inline")
        self.run_model("--batch", status=3)
        self.provider.batches.end()
        save("\r\n")
        self.run_model("--task", "inline.json", "--out", "inline")
        self.assertEqual(self.run_model("--batch")["score"], 1.0)
        self.bench("snapshot", "gpt-6-luna", "baseline.json")
        save("\n")
        self.run_model()
        self.bench("compare", "baseline.json", "gpt-6-luna")
        self.assertEqual(self.asked(), [1, 2, 3, 4])
        save(" ")
        self.write("labels.csv", "id,vendor,total\nd1,Vendor 1,1")
        self.assertIn("content has changed: d1", self.bench("estimate").stderr)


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
