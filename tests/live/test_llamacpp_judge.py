"""A real model as the judge. docs/fields.md gives the measured result.

The pairs are model-labelled. How often the judge agrees is printed, and not asserted.
"""

import json

from live.llama_server import ALIAS, KEY, LlamaServer
from support import FolderTest

# A label, an answer that means the same, and one that does not.
CLAUSES = [
    (
        "Rent is due on the first of each month",
        "Pay rent monthly, on the 1st",
        "Rent is due yearly",
    ),
    ("No pets are allowed", "Pets are prohibited", "Pets are allowed"),
    ("Either party may end it with 30 days' notice", "30 days' notice, by either side", "90 days"),
    (
        "The tenant pays for repairs",
        "Repairs are at the tenant's cost",
        "The owner pays for repairs",
    ),
    ("Water leaked from a burst pipe", "A pipe burst and leaked", "A fire broke out"),
    ("The deposit is refundable", "The deposit will be returned", "The deposit is not refundable"),
]


class LlamaCppJudgeTest(FolderTest):
    def test_every_pair_gets_a_verdict_once(self):
        labels = [{"id": n, "text": c[0], "gist": c[0]} for n, c in enumerate(CLAUSES)]
        self.write_lines("labels.jsonl", labels)
        gist = {"type": "text", "match": "judge", "description": "What the clause says"}
        self.write("task.json", {"labels": "labels.jsonl", "fields": {"gist": gist}})
        for column, name in ((1, "same"), (2, "different")):
            rows = [{"id": n, "gist": clause[column]} for n, clause in enumerate(CLAUSES)]
            file = self.write_lines(f"{name}.jsonl", rows)
            self.bench("run", "--predictions", file, "--name", name)
        server = LlamaServer(self.folder / "server.log")
        self.addCleanup(server.kill)
        server.ensure_ready()
        self.env["LLAMACPP_API_KEY"] = KEY

        judge = ("judge", "--model", f"llamacpp/{ALIAS}", "--base-url", server.url, "--json")
        judge += ("--max-output-tokens", 250, "--temperature", 0, "--workers", 1)
        for judged in (2 * len(CLAUSES), 0):
            running = self.start(*judge)
            running.wait(timeout=1800)
            self.assertEqual(json.loads(self.finish(running).stdout)["judged"], judged)
        results = self.bench_json("report")
        self.assertEqual(results["unjudged"], 0)
        print("Share judged the same:", {run["model"]: run["score"] for run in results["runs"]})
