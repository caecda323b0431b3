"""The terminal: help, suggestions, keys, `all`, `models` and `demo`."""

import os
import select
import shutil
import sys

from support import ROOT, needs_posix
from support.paid_runs import PaidRunTest, number, right

from extraction_bench.demo.simulator.actions import Answer, Failure
from extraction_bench.demo.simulator.server import KEYS

NEW_SUITE = """
from dataclasses import replace

from extraction_bench.suites import invoices

NAME, SPLITS, READS_LOCAL_COPY, pins = "mine", invoices.SPLITS, False, invoices.pins
print("mine was imported")


def load(options):
    suite = invoices.load(options)
    return replace(suite, task=replace(suite.task, name=options.flags["called"]))
"""


class UsageTest(PaidRunTest):
    def test_a_new_suite_is_one_folder_and_help_does_not_import_it(self):
        shutil.copytree(ROOT / "extraction_bench", self.folder / "extraction_bench")
        shutil.copy(ROOT / "bench.py", self.folder)
        self.write("extraction_bench/suites/mine/__init__.py", NEW_SUITE)
        self.write("extraction_bench/suites/mine/flags.json", '{"called": {"help": "its name"}}')
        self.env.pop("PYTHONPATH", None)
        audit = (sys.executable, self.folder / "bench.py", "audit")

        shown = self.run_program(*audit, "--help").stdout
        self.assertRegex(shown, "--called CALLED +mine: its name")
        self.assertNotIn("mine was imported", shown)
        ran = self.run_program(*audit, "--task", "mine", "--called", "bills")
        self.assertIn("bills, evaluation: 40 documents", ran.stdout)
        refused = self.run_program(*audit, "--task", "invoices", "--called", "bills", status=2)
        self.assertIn("--called does not apply to invoices", refused.stderr)

    def test_mistakes_get_a_suggestion_and_exit_2(self):
        self.make_task(1)
        for arguments, said in [
            (["estimat"], "'estimate'"),
            (["estimate", "--max-uds", "1"], "'--max-usd'"),
            (["estimate", "--models", "gpt6-luna"], "'gpt-6-luna'"),
            (["estimate", "--task", "invoice"], "'invoices'"),
            (["estimate", "--recovery", "stak"], "'stack'"),
            (["estimate", "--only", "D1"], "'d1'"),
            (["estimate", "--max-usd", "nan"], "--max-usd"),
            (["estimate", "--shard", "0/2"], "from 1"),
            (["run", "--predictions", "labels.jsonl"], "--name"),
        ]:
            with self.subTest(arguments):
                self.assertIn(said, self.bench(*arguments, status=2).stderr)

    def test_terminal_escapes_from_a_provider_are_not_printed(self):
        self.make_task(1)
        self.serve(lambda call: Failure("no_credit", "\x1b]0;title\x07\x1b[2J"))
        done = self.bench("run", "--model", "gpt-6-luna", status=2)
        self.assertNotIn("\x1b", done.stdout + done.stderr)

    @needs_posix
    def test_a_closed_stdout_changes_neither_the_work_nor_the_exit_status(self):
        self.make_task(3)
        self.serve(lambda call: Failure("bad_request") if number(call) == 1 else right(call))
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        process = self.start("run", "--model", "gpt-6-luna", stdout=writer, stderr=writer)
        self.assertEqual((process.wait(60), self.record("d3")["status"]), (3, "ok"))


class AllTest(PaidRunTest):
    def test_with_no_keys_it_runs_the_baselines(self):
        results = self.bench_json("all", "--task", "invoices")
        self.assertEqual([run["model"] for run in results["runs"]], ["rules"])
        self.assertTrue((self.folder / "work" / "invoices" / "results.md").exists())

    def test_a_bad_key_or_a_failed_smoke_test_leaves_the_others_to_finish(self):
        self.make_task(5)
        faults = {"gpt-6-luna": Failure("bad_key"), "claude-haiku-4-5": Answer("")}
        self.serve(lambda call: faults.get(call.model) or right(call))
        models = "gpt-6-luna,gpt-6-sol,claude-haiku-4-5,deepseek-flash"
        results = self.bench_json("all", "--models", models, status=2)
        done = {run["model"]: run["done"] for run in results["runs"]}
        self.assertEqual(
            done, {"deepseek-flash": 5, "claude-haiku-4-5": 2, "gpt-6-luna": 0, "gpt-6-sol": 0}
        )
        self.assertNotIn("gpt-6-sol", [call.model for call in self.provider.calls])

    def test_documents_that_are_too_long_do_not_fail_the_smoke_test(self):
        self.make_task(6)
        self.serve(lambda call: Failure("too_long") if number(call) < 3 else right(call))
        self.assertIn(
            "No usable answer for 2 documents", self.bench("all", "--models", "gpt-6-luna").stderr
        )
        self.assertEqual(self.asked(), [1, 2, 3, 4, 5, 6])

    def test_pdfs_and_images_go_as_they_are_with_input_native(self):
        self.write("docs/a.png", b"\x89PNG\r\n\x1a\n" + bytes(64))
        self.write("labels.csv", "id,vendor\na,Acme\n")
        fields = {"vendor": {"type": "text"}}
        self.write("task.json", {"documents": "docs", "labels": "labels.csv", "fields": fields})
        self.serve(lambda call: Answer({"vendor": "Acme"}, omit_usage=True))
        run = self.run_model(model="claude-haiku-4-5")
        self.assertIn("not sent", run["stderr"])
        self.assertEqual((run["unusable"], self.provider.calls), (1, []))
        run = self.run_model("--input", "native", model="claude-haiku-4-5")
        self.assertEqual((run["score"], len(self.provider.calls[0].attachments)), (1.0, 1))
        self.assertGreaterEqual(run["unconfirmed_usd"], 0.05)  # 50,000 tokens for the picture
        self.run_model("--input", "native", model="deepseek-v4-pro", status=2)
        done = self.bench("all", "--input", "native", "--max-usd", "none")
        self.assertIn("Skipping a default model: --input native: deepseek-v4-pro", done.stderr)
        self.assertIn("gpt-6-luna", done.stdout)
        self.bench("all", "--input", "native", "--models", "gpt-6-luna,deepseek-v4-pro", status=2)


class KeysTest(PaidRunTest):
    def setUp(self):
        super().setUp()
        self.make_task(1)
        self.serve()
        self.env = {name: value for name, value in self.env.items() if "API_KEY" not in name}

    def test_keys_env_is_read_and_models_lists_what_the_key_can_use(self):
        self.write(
            ".home/.config/extraction-bench/keys.env", f"ANTHROPIC_API_KEY={KEYS['anthropic']}\n"
        )
        self.assertEqual(self.run_model(model="claude-haiku-4-5")["score"], 1.0)
        usable = {row["model"]: row["usable"] for row in self.bench_json("models")["models"]}
        self.assertEqual((usable["claude-haiku-4-5"], usable["gpt-6-luna"]), (True, None))
        one = self.bench_json("models", "--provider", "anthropic")["models"]
        self.assertEqual({row["provider"] for row in one}, {"anthropic"})

    def test_asking_needs_a_terminal(self):
        self.assertIn("terminal", self.bench("all", "--ask-keys", status=2).stderr)

    @needs_posix
    def test_typed_keys_are_not_echoed_and_enter_skips_a_provider(self):
        keyboard, terminal = os.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        process = self.start(
            "all", "--ask-keys", stdin=terminal, stderr=terminal, start_new_session=True
        )
        screen = b""
        for count, typed in enumerate([KEYS["openai"], "", "", ""], 1):
            while screen.count(b"API key") < count:
                self.assertTrue(select.select([keyboard], [], [], 60)[0], screen)
                screen += os.read(keyboard, 4096)
            os.write(keyboard, f"{typed}\n".encode())
        process.communicate(timeout=60)
        screen += os.read(keyboard, 65536)
        self.assertEqual(
            (process.returncode, {c.provider for c in self.provider.calls}), (0, {"openai"})
        )
        self.assertNotIn(KEYS["openai"].encode(), screen + self.everything_written())


class DemoTest(PaidRunTest):
    def test_the_demo_ignores_the_users_keys_and_proxies_and_marks_its_models(self):
        self.serve()
        self.env["HTTP_PROXY"] = self.provider.url
        results = self.bench_json("demo")
        self.assertEqual(self.provider.connections, 0)
        self.assertEqual(results["recommendation"]["model"], "simulated-small")
        self.assertEqual({run["done"] for run in results["runs"]}, {40})
        self.assertEqual(sum(run["simulated"] for run in results["runs"]), 4)
        self.assertEqual(self.bench_json("demo"), results)
