"""The command line against a real model behind llama.cpp. docs/local-models.md says how to run it.

This folder is no package, so discovery from tests/ does not enter it. The model samples its
answers: assert what the server and we guarantee, never what the model says.
"""

import json
import tempfile
from pathlib import Path

from live.llama_server import ALIAS, CONTEXT, KEY, LlamaServer, wait_until
from support import FolderTest

INVOICES = ("--task", "invoices", "--max-output-tokens", 250)
ONE_ANSWER = ("--recovery", "local")


def answers(record):
    return [attempt for attempt in record["attempts"] if attempt["answered"]]


def tokens_written(records):
    return sum(attempt["usage"]["output"] for record in records for attempt in answers(record))


class LlamaCppTest(FolderTest):
    @classmethod
    def setUpClass(cls):
        logs = tempfile.TemporaryDirectory()
        cls.addClassCleanup(logs.cleanup)
        cls.server = LlamaServer(Path(logs.name) / "server.log")
        cls.addClassCleanup(cls.server.kill)
        url, free = cls.server.url, ("--price", "0,0")
        cls.chat = ("--model", f"llamacpp/{ALIAS}", "--base-url", url)
        cls.bare = ("--model", ALIAS, "--base-url", f"{url}/v1", *free)
        cls.messages = ("--model", f"anthropic/{ALIAS}", "--base-url", url, *free)

    def setUp(self):
        super().setUp()
        self.server.ensure_ready()
        self.use_key(KEY)

    def use_key(self, key):
        self.env.update(LLAMACPP_API_KEY=key, OPENAI_API_KEY=key, ANTHROPIC_API_KEY=key)

    def records(self, *flags):
        """Make or resume a run, which must end complete, and return its records in order."""
        (run,) = self.bench_json("run", *flags, "--out", "out")["runs"]
        paths = sorted((self.folder / run["folder"] / "docs").glob("*.json"))
        return [json.loads(path.read_text(encoding="utf-8")) for path in paths]

    def write_task(self, **texts):
        self.write_lines("task/documents.jsonl", [{"id": i, "text": t} for i, t in texts.items()])
        task = {"documents": "documents.jsonl", "fields": {"total": {"type": "money"}}}
        return ("--task", self.write("task/task.json", task), "--max-output-tokens", 60)

    def test_every_mechanism_is_answered_and_counted_as_the_server_counts(self):
        # The classes that a reply can have if the server enforces the mechanism.
        by_schema = {"ok", "value", "truncated"}
        by_tool = by_schema | {"no_tool_call"}
        cases = [
            (self.chat, "prompt", None),
            (self.chat, "json", by_schema | {"schema", "wrapped"}),
            (self.chat, "tool", by_tool),
            (self.chat, "strict", by_schema),
            (self.bare, "strict", by_schema),
            (self.messages, "prompt", None),
            (self.messages, "strict", None),
            (self.messages, "tool", by_tool),
        ]
        for model, mechanism, classes in cases:
            with self.subTest(model=model[1], mechanism=mechanism):
                before = self.server.tokens_written()
                flags = (*INVOICES, *ONE_ANSWER, "--limit", 1, "--mechanism", mechanism)
                (record,) = self.records(*model, *flags)
                self.assertEqual(tokens_written([record]), self.server.tokens_written() - before)
                self.assertEqual([a["served_by"] for a in answers(record)], [ALIAS])
                if classes:
                    self.assertIn(record["first"], classes)

    def test_a_cut_off_answer_can_be_sent_back_with_feedback(self):
        flags = (*self.write_task(a="Total 12.50"), "--recovery", "feedback")
        for model in (self.chat, self.messages):
            for mechanism, limit in (("strict", 3), ("tool", 18)):
                with self.subTest(model=model[1], mechanism=mechanism):
                    short = ("--mechanism", mechanism, "--max-output-tokens", limit)
                    (record,) = self.records(*model, *flags, *short)
                    self.assertEqual([a["step"] for a in answers(record)], ["first", "feedback"])

    def test_a_document_beyond_the_context_is_finished_as_unusable(self):
        flags = self.write_task(long="Item 12345 costs 67.89.\n" * CONTEXT)
        for model in (self.chat, self.messages):
            with self.subTest(model=model[1]):
                self.records(*model, *flags)
                (record,) = self.records(*model, *flags)
                self.assertEqual(record["status"], "unusable")
                self.assertEqual([a["fault"] for a in record["attempts"]], ["too_long"])

    def test_a_run_rides_out_a_restart_and_asks_for_no_answer_twice(self):
        flags = (*self.chat, *INVOICES, *ONE_ANSWER, "--limit", 3, "--workers", 1)
        flags += ("--max-attempts", 20)
        running = self.start("run", *flags, "--out", "out")
        wait_until(lambda: any(self.folder.glob("out/runs/*/docs/*.json")), "the first record")
        wait_until(self.server.is_writing, "the next request")
        self.server.kill()
        self.server.start()
        self.finish(running)
        records = self.records(*flags)
        unbroken, *later = sorted(records, key=lambda record: answers(record)[0]["time"])
        self.assertEqual(len(unbroken["attempts"]), 1)
        faults = [attempt.get("fault") for record in later for attempt in record["attempts"]]
        self.assertIn("unknown_outcome", faults)
        self.assertEqual(self.server.tokens_written(), tokens_written(later))

    def test_a_run_that_found_the_server_gone_resumes_where_it_was(self):
        flags = (*self.chat, *INVOICES, *ONE_ANSWER)
        (earlier,) = self.records(*flags, "--limit", 1)
        self.server.kill()
        self.assertEqual(self.records(*flags, "--limit", 1), [earlier])
        self.bench("run", *flags, "--limit", 2, "--out", "out", status=3)
        self.server.ensure_ready()
        first, second = self.records(*flags, "--limit", 2)
        self.assertEqual(first, earlier)
        self.assertEqual(self.server.tokens_written(), tokens_written([second]))

    def test_a_wrong_key_stops_the_run(self):
        self.use_key("not-the-right-key")
        for model in (self.chat, self.messages):
            with self.subTest(model=model[1]):
                result = self.bench("run", *model, *INVOICES, "--out", "out", status=2)
                self.assertIn("401", result.stderr)

    def test_models_lists_what_the_server_serves(self):
        self.env["LLAMACPP_BASE_URL"] = self.server.url
        self.assertRegex(self.bench("models", "--provider", "llamacpp").stdout, rf": {ALIAS}\n")
