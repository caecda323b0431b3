"""Named prompts, from the task file to the report."""

import contextlib
import io
import json

from support.paid_runs import PaidRunTest, number, right

import extraction_bench as bench
from extraction_bench.demo.simulator.actions import Answer
from extraction_bench.errors import InputError
from extraction_bench.runs.context import Context
from extraction_bench.server.service import Service
from extraction_bench.workspace.tasks import TaskChoice, open_task

OURS = {"system_file": "system.txt", "user": "Receipt:\n{{document}}", "examples": ["d1", "d2"]}


def better_with_examples(call):
    return right(call) if call.examples else Answer({"vendor": "Somebody", "total": number(call)})


class PromptsTest(PaidRunTest):
    def setUp(self):
        super().setUp()
        self.enter(contextlib.redirect_stderr(io.StringIO()))

    def make_prompts(self, documents=4, **prompts):
        self.write("system.txt", "Our words.\n")
        self.make_task(documents, prompts=prompts or {"plain": {}, "ours": OURS})

    def run_here(self, model="gpt-6-luna", **options):
        self.use_env()
        return bench.run(bench.load_task(self.folder), model, options=bench.Options(**options))

    def test_every_prompt_competes_and_can_be_named(self):
        self.make_prompts(26)
        self.serve(better_with_examples)
        done = self.bench("all", "--models", "gpt-6-luna,claude-haiku-4-5")
        self.assertIn("left out of every run's score: d1, d2", done.stderr)
        self.assertEqual(self.asked(), sorted([*range(3, 27)] * 4))

        results = json.loads(self.read("results.json"))
        choice = results["recommendation"]
        self.assertEqual(
            (results["documents"], choice["model"], choice["prompt"]), (24, "gpt-6-luna", "ours")
        )
        self.assertEqual(len(results["prompt_grid"]), 2)
        for row in results["prompt_grid"]:
            behind = row["prompts"]["plain"]["behind_best"]
            self.assertEqual(
                (row["best"], behind["difference"], behind["verdict"]), ("ours", 0.5, "better")
            )
        for text in (done.stdout, self.read("results.md"), self.read("results.html")):
            self.assertIn("ours is better", text)

        self.assertIn("gpt-6-luna@ours", self.bench("check", "gpt-6-luna", status=2).stderr)
        self.bench("snapshot", "gpt-6-luna@ours", "baseline.json")
        self.bench("compare", "baseline.json", "gpt-6-luna@plain", status=1)
        self.bench("label", "--prompts", "plain")
        self.assertNotIn(",Vendor 3,", self.read("labels-to-check.csv"))

    def test_the_server_offers_each_prompt(self):
        self.make_prompts()
        self.serve(better_with_examples)
        self.use_env()
        opened = open_task(TaskChoice(str(self.folder)), Context())
        service = Service(opened, ["gpt-6-luna"], bench.Options(), None)
        self.assertEqual(list(service.extractors), ["gpt-6-luna@plain", "gpt-6-luna@ours"])
        self.assertIn("Vendor 9", str(service.extract_text("gpt-6-luna@ours", "Invoice 9")))

    def test_a_description_reaches_a_field_whose_name_starts_with_anothers(self):
        fields = {name: {"type": "text"} for name in ("vendor", "vendor.city")}
        self.write("documents/a.txt", "Acme, Ulm")
        prompts = {"ours": {"descriptions": {"vendor.city": "Its seat."}}}
        self.write("task.json", {"documents": "documents", "fields": fields, "prompts": prompts})
        done = self.bench("preview", "--model", "gpt-6-luna")
        self.assertIn("- vendor.city (text): Its seat.", done.stdout)

    def test_one_cap_covers_all_prompts(self):
        self.make_prompts()
        self.serve()
        task = bench.load_task(self.folder)
        rows = bench.estimate(task, "gpt-6-sol").models
        self.assertEqual([row.prompt for row in rows], ["plain", "ours"])
        with self.assertRaises(bench.BenchError):
            self.run_here("gpt-6-sol", max_usd=max(row.expected_usd for row in rows) * 1.01)
        self.assertEqual(self.asked(), [])

    def test_examples_are_accepted_by_every_provider_and_mechanism(self):
        self.make_prompts(3, ours=OURS)
        self.serve(lambda call: right(call) if call.is_feedback else Answer({"total": "?"}))
        for model in ("gpt-6-luna", "claude-sonnet-5-5", "deepseek-flash", "gemini-4-neon"):
            for mechanism in ("prompt", "tool", "strict"):
                with self.subTest(model=model, mechanism=mechanism):
                    (result,) = self.run_here(model, mechanism=mechanism, recovery="feedback")
                    self.assertEqual(result.score, 1.0)
                    call = self.provider.calls[-1]
                    self.assertTrue(call.system.startswith("Our words.\n"))
                    self.assertEqual(call.examples[0].text, "Receipt:\nInvoice 1 ")

    def test_an_edit_asks_again_for_that_prompt_alone(self):
        self.make_prompts()
        self.serve()
        self.run_here()
        self.write("system.txt", "Our words.\r\n")
        self.run_here()
        self.assertEqual(len(self.asked()), 4)
        self.write("system.txt", "Other words.")
        self.run_here()
        self.assertEqual([call.system for call in self.provider.calls[4:]], ["Other words."] * 2)
        runs = bench.report(bench.load_task(self.folder)).to_json()["runs"]
        self.assertEqual([run["prompt"] for run in runs if run["earlier"]], ["ours"])

    def test_the_tasks_own_prompt_keeps_its_runs_under_its_name(self):
        self.make_task(2)
        self.serve()
        self.run_here()
        self.make_task(2, prompts={"v1": {}})
        self.run_here()
        self.assertEqual(self.asked(), [1, 2])

    def test_a_changed_input_asks_its_document_again_where_it_is_shown(self):
        prompts = {"plain": {}, "hinted": {"user": "{{ hint }}|{{document}}"}}
        self.make_task(2, prompts=prompts, inputs=["hint"])
        self.serve()
        for hint in ("{{document}}", "{{document}}", "new"):
            rows = [{**row, "hint": text} for row, text in zip(self.rows, (hint, ""))]
            self.write_lines("labels.jsonl", rows)
            self.assertEqual([result.score for result in self.run_here(workers=1)], [1.0, 1.0])
        hinted = ["{{document}}|Invoice 1 ", "|Invoice 2 ", "new|Invoice 1 "]
        self.assertEqual([call.document for call in self.provider.calls[2:]], hinted)

    def test_labels_that_lack_a_shown_input_are_refused(self):
        self.make_task(2, prompts={"hinted": {"user": "{{hint}}{{document}}"}}, inputs=["hint"])
        self.write_lines("labels.jsonl", [{**self.rows[0], "hint": ""}, self.rows[1]])
        self.assertRaisesRegex(InputError, "labels of d2 have no such column", self.run_here)

    def test_an_example_needs_no_label_for_an_unscored_field_beside_a_drafted_sheet(self):
        fields = {"total": {"type": "money"}, "why": {"type": "text", "scored": False}}
        own = {"labels": "sheet.csv", "fields": fields, "prompts": {"p": {"examples": ["a"]}}}
        self.write("task.json", own)
        for id in "ab":
            self.write(f"documents/{id}.txt", id)
        self.write("sheet.csv", "id,field,value,checked\na,total,1,yes\nb,total,2,yes\n")
        self.assertEqual([it.id for it in bench.load_task(self.folder).documents], ["b"])

    def test_selecting_an_example_says_that_it_is_one(self):
        self.make_prompts(shots={"examples": ["d1"]})
        refused = self.bench("preview", "--model", "gpt-6-luna", "--only", "d1", status=2)
        self.assertIn("'d1' is a prompt's example", refused.stderr)

    def test_the_id_can_be_an_input(self):
        self.make_task(1, prompts={"named": {"user": "{{id}}|{{document}}"}}, inputs=["id"])
        self.serve()
        self.run_here()
        self.assertEqual([call.document for call in self.provider.calls], ["d1|Invoice 1 "])

    def test_preview_is_the_body_that_run_sends(self):
        settings = {
            "temperature": 0,
            "top_p": 0.5,
            "seed": 7,
            "params": {"generation_config": {"topK": 3}},
        }
        self.make_prompts(ours={**OURS, **settings})
        flags = ("preview", "--model", "gemini-4-neon", "--only", "d4", "--temperature", 0.5)
        (request,) = self.bench_json(*flags)["requests"]
        self.assertIn("--- user ---\nReceipt:\nInvoice 4", self.bench(*flags).stdout)
        self.assertFalse((self.folder / "runs").exists())
        self.serve()
        self.run_here("gemini-4-neon", temperature=0.5, workers=1)
        self.assertEqual(self.provider.calls[-1].body, request["body"])
        wanted = {"temperature": 0.5, "topP": 0.5, "seed": 7, "topK": 3}
        self.assertLessEqual(wanted.items(), request["body"]["generationConfig"].items())

    def test_an_example_of_another_split_and_its_copy_leave_the_score(self):
        self.make_task(
            3,
            labels={"test": "labels.jsonl", "train": "train.jsonl"},
            prompts={"ours": {"examples": ["t1"]}},
        )
        self.write_lines("train.jsonl", [{**self.rows[0], "id": "t1"}])
        self.assertEqual([d.id for d in bench.load_task(self.folder).documents], ["d2", "d3"])

    def test_bad_prompts_are_refused_before_anything_is_sent(self):
        self.serve()
        self.write("empty.txt", "\ufeff\r\n")
        cases = [
            ({"user": "{document}"}, "never shows the document"),
            ({"user": "{{document}} {{feilds}}"}, "Did you mean 'fields'"),
            ({"user": "{{document}} {{total}}"}, "is no placeholder"),
            ({"system": "a", "system_file": "system.txt"}, "Keep one"),
            ({"system_file": "sytsem.txt"}, "does not exist"),
            ({"system_file": "empty.txt"}, "empty.txt: is empty"),
            ({"params": {"a": [{"b": float("inf")}]}}, "without NaN or Infinity"),
            ({"examples": ["d9"]}, "no labelled document"),
            ({"examples": ["d1", "d2", "d3", "d4"]}, "none to score"),
            ({"descriptions": {"totl": "x"}}, "no field"),
            ({"temperature": 0}, "takes no temperature while it reasons"),
            ({"params": {"model": "gpt-6-sol"}}, "the cap rests on"),
            ({"params": {"n": 2}}, "the cap rests on"),
            ({"params": {"service_tier": "priority"}}, "the cap rests on"),
            ({"params": {"generationConfig": {"max_output_tokens": 9}}}, "the cap rests on"),
            ({"params": {"reasoning_effort": "high"}}, "already has"),
        ]
        for prompt, words in cases:
            with self.subTest(prompt), self.assertRaisesRegex(InputError, words):
                self.make_prompts(plain={}, bad=prompt)
                self.run_here()
        self.make_task(2, inputs=["Total"], prompts={"plain": {}})
        self.assertRaisesRegex(InputError, "scored field", self.run_here)
        self.make_prompts()
        self.assertRaisesRegex(InputError, "prompts='ours'", self.run_here, "gpt-6-luna@ours")
        self.assertEqual(self.asked(), [])
