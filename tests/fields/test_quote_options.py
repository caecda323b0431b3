"""A field's own rules for quotes, from the task file to a gate."""

import json

from support import FolderTest

CLAUSE = "The tenant shall keep the premises in good repair. " * 8
FIELDS = {
    "clause": {"type": "text", "quote_width": 500},
    "sums": {"type": "object", "evidence": False, "fields": {"yearly": {"type": "money"}}},
    "rent": {"type": "money"},
}


class QuoteOptionsTest(FolderTest):
    def test_a_wide_clause_and_a_computed_value_can_score(self):
        label = {"id": "a", "clause": CLAUSE, "sums": {"yearly": 1200}, "rent": 100}
        answer = {**label, "clause": {"value": CLAUSE, "quote": CLAUSE}}
        task = {"labels": "labels.jsonl", "evidence": True, "fields": FIELDS}
        files = {"task.json": task, "p.jsonl": answer}
        files["labels.jsonl"] = {**label, "text": f"Rent 100 a month. {CLAUSE}"}
        for name, content in files.items():
            (self.folder / name).write_text(json.dumps(content), encoding="utf-8")
        self.bench("run", "--task", ".", "--predictions", "p.jsonl", "--name", "p")
        self.bench("run", "--task", ".", "--model", "control-uncited")
        results = self.bench_json("report", "--task", ".")
        run, control = results["runs"]
        self.assertAlmostEqual(run["score"], 2 / 3, places=3)
        self.assertEqual(run["metrics"]["grounding_rate"], 0.5)
        self.assertEqual(control["score"], 0)
        self.bench("snapshot", "p", "kept.json", "--task", ".")
        self.bench("compare", "kept.json", "p", "--task", ".")
