"""A plain and a two-example prompt on a real model. docs/prompts.md gives the measured result.

It prints the report. Which prompt wins is the model's business, so that is not asserted.
"""

import json

from live.llama_server import ALIAS, KEY, LlamaServer
from support import FolderTest

from extraction_bench.suites import invoices

DOCUMENTS = 12


class LlamaCppPromptsTest(FolderTest):
    def test_a_plain_and_a_two_example_prompt_are_compared_on_the_same_documents(self):
        spec = json.loads(invoices.write_task(self.folder).read_bytes())
        rows = self.read(spec["labels"]["development"]).splitlines()[1:3]
        examples = [row.partition(",")[0] for row in rows]
        plain = {"temperature": 0, "seed": 1}
        spec["prompts"] = {"plain": plain, "two-examples": {**plain, "examples": examples}}
        self.write("task.json", spec)
        server = LlamaServer(self.folder / "server.log")
        self.addCleanup(server.kill)
        server.ensure_ready()
        self.env["LLAMACPP_API_KEY"] = KEY

        flags = ("--model", f"llamacpp/{ALIAS}", "--base-url", server.url, "--limit", DOCUMENTS)
        flags += ("--max-output-tokens", 250, "--recovery", "local", "--workers", 1)
        running = self.start("run", *flags)
        running.wait(timeout=1800)
        self.finish(running)
        print(self.bench("report", "--limit", DOCUMENTS).stdout)

        results = self.bench_json("report", "--limit", DOCUMENTS)
        runs = {run["prompt"]: run for run in results["runs"]}
        self.assertEqual(
            {name: run["done"] for name, run in runs.items()},
            dict.fromkeys(spec["prompts"], DOCUMENTS),
        )
        (row,) = results["prompt_grid"]
        self.assertEqual(set(row["prompts"]), set(spec["prompts"]))
        read = {name: self.tokens_read(run["name"]) for name, run in runs.items()}
        print("Input tokens a document:", {name: n // DOCUMENTS for name, n in read.items()})
        # By the server's own count, the examples reached the model.
        self.assertGreater(read["two-examples"], read["plain"] + DOCUMENTS * 200)

    def tokens_read(self, run):
        records = (json.loads(p.read_bytes()) for p in self.folder.glob(f"runs/{run}/docs/*.json"))
        usages = [record["attempts"][-1]["usage"] for record in records]
        return sum(usage["input"] + usage["cache_read"] for usage in usages)
