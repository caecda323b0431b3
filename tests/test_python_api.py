"""The public Python API, and users' programs on executors and on a Dask cluster."""

import contextlib
import datetime
import io
import os
import shlex
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from decimal import Decimal
from multiprocessing import get_context

from support import ROOT, needs_module, needs_posix
from support.paid_runs import PaidRunTest, wait_until

import extraction_bench as bench
from extraction_bench.demo.simulator.actions import Failure


def read_invoice(document):
    number = int(document.text.split()[1])
    return {"vendor": f"Vendor {number}", "total": Decimal(number), "process": os.getpid()}


class PublicApiTest(PaidRunTest):
    def load(self, **options):
        self.use_env()
        return bench.load_task(self.folder, **options)

    def test_the_example_runs(self):
        self.env["PYTHONPATH"] = str(ROOT)
        done = self.run_program(sys.executable, ROOT / "examples" / "own_function.py")
        self.assertRegex(done.stdout, r"three_patterns: f1 0\.\d+ on 40 documents")
        self.assertIn("rules", done.stdout.splitlines()[-1])

    def test_every_public_name_is_there_and_documented(self):
        manual = (ROOT / "docs" / "python-api.md").read_text(encoding="utf-8")
        for name in bench.__all__:
            self.assertEqual(getattr(bench, name).__name__, name)
            self.assertIn(f"`{name}", manual)

    def test_a_run_made_from_python_is_the_command_lines_run(self):
        self.make_task(4)
        self.serve()
        [result] = bench.run(self.load(limit=3), "gpt-6-luna")
        self.assertEqual((result.complete, result.score), (True, 1.0))
        self.assertEqual(bench.estimate(self.load(), "gpt-6-luna").models[0].left, 1)
        self.assertEqual((self.run_model()["name"], self.asked()), (result.name, [1, 2, 3, 4]))

    def test_failures_are_typed(self):
        self.make_task(1)
        self.serve(lambda call: Failure("bad_key"))
        task = self.load()
        with self.assertRaises(bench.OverBudgetError):
            bench.run(task, "gpt-6-luna", options=bench.Options(max_usd=0))
        self.assertRaises(bench.SetupError, bench.run, task, "gpt-6-luna")
        self.assertRaises(bench.InputError, bench.run, task)
        self.assertRaises(bench.InputError, bench.Options, workers=0)

    def test_errors_name_the_option_in_python_and_the_flag_on_the_command_line(self):
        self.make_task(1)
        self.serve()
        task = self.load()

        def run(**options):
            bench.run(task, "gpt-6-luna", options=bench.Options(**options))

        model = ("run", "--model", "gpt-6-luna")
        cases = [
            (lambda: self.load(limit=0), "`limit=0`", ("report", "--limit", "0")),
            (lambda: self.load(only="x"), "`only`", ("report", "--only", "x")),
            (lambda: bench.load_task("invoices", split="x"), "`split='x'`", None),
            (lambda: run(max_attempts=0), "`max_attempts`", (*model, "--max-attempts", "0")),
            (lambda: run(max_usd=0), "`max_usd", (*model, "--max-usd", "0")),
            (lambda: bench.estimate(task, "no-such-model"), "`base_url`", None),
            (lambda: bench.run(task, command=" ", name="x"), "`command`", None),
            (lambda: bench.report(task, max_p95=-1), "`max_p95", ("report", "--max-p95", "-1")),
        ]
        for call, name, command in cases:
            with self.subTest(name):
                with self.assertRaises(bench.BenchError) as raised:
                    call()
                self.assertIn(name, str(raised.exception))
                self.assertNotIn("--", str(raised.exception))
                if command:
                    self.assertIn(command[-2], self.bench(*command, status=2).stderr)

    def test_a_users_text_that_looks_like_a_flag_is_left_alone(self):
        with self.assertRaisesRegex(bench.InputError, "^`task='my --max-usd'`: there is no"):
            bench.load_task("my --max-usd")

    def test_a_missing_key_does_not_suggest_a_flag(self):
        self.make_task(1)
        with self.assertRaisesRegex(bench.SetupError, r"OPENAI_API_KEY.*keys\.env\.$"):
            bench.run(self.load(), "gpt-6-luna")

    def test_a_function_that_raises_fails_one_document_and_resumes(self):
        self.make_task(
            2,
            fields={
                "vendor": {"type": "text"},
                "total": {"type": "money"},
                "day": {"type": "date"},
            },
        )
        calls = []

        def flaky(document):
            calls.append(document.id)
            if calls == ["d1"]:
                raise TimeoutError("slow")
            return {**read_invoice(document), "day": datetime.date(2024, 3, 4)}

        with contextlib.redirect_stderr(io.StringIO()) as notices:
            [first], [second] = (bench.run(self.load(), function=flaky) for _ in range(2))
        self.assertIn("has day, so any answer there counts as invented", notices.getvalue())
        self.assertIn("TimeoutError: slow", first.problem)
        self.assertEqual((first.done, second.done, calls), (1, 2, ["d1", "d2", "d1"]))
        self.assertEqual(self.record("d1")["answer"]["day"], "2024-03-04")

    def test_a_function_runs_on_any_executor(self):
        self.make_task(4)
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            [result] = bench.run(self.load(), function=read_invoice, executor=pool)
        self.assertEqual(result.score, 1.0)
        self.assertNotIn(f'"process": {os.getpid()}}}', self.record("d1")["attempts"][0]["reply"])


HELD_SCRIPT = """
import json, os, pathlib, sys, time
n = int(pathlib.Path(sys.argv[1]).read_text().split()[1])
here = pathlib.Path(__file__).parent
if n > 2:
    (here / f"held-by-{os.getppid()}").touch()
    while not (here / "release").exists() and here.exists():
        time.sleep(0.02)
print(json.dumps({"vendor": f"Vendor {n}", "total": n}))
"""


@needs_posix
@needs_module("distributed")
class DaskTest(PaidRunTest):
    def dask(self, *arguments):
        loopback = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        return self.start_program(
            *(sys.executable, "-m", "dask", *arguments, *loopback),
            *("--scheduler-file", "scheduler.json"),
            cwd=self.folder / "cluster",
            env={**self.env, "PYTHONPATH": str(ROOT)},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )

    def test_a_worker_killed_midway_loses_nothing_and_counts_nothing_twice(self):
        from distributed import Client

        self.make_task(10)
        (self.folder / "cluster").mkdir()
        self.dask("scheduler", "--port", "0")
        workers = [self.dask("worker", "--no-nanny", "--nthreads", "1") for _ in range(2)]
        with Client(
            scheduler_file=str(self.folder / "cluster" / "scheduler.json"), timeout=60
        ) as client:
            client.wait_for_workers(2, timeout=60)
            address = client.scheduler.address
        command = shlex.join(
            [sys.executable, "-S", str(self.write("held.py", HELD_SCRIPT)), "{file}"]
        )
        process = self.start("run", "--command", command, "--name", "x", "--dask", address)
        wait_until(lambda: all((self.folder / f"held-by-{w.pid}").exists() for w in workers))
        workers[0].kill()
        self.write("release", "")
        self.assertRegex(self.finish(process).stdout, r"10/10 +0 +1\.000")
        self.assertEqual([len(self.record(f"d{n}")["attempts"]) for n in range(1, 11)], [1] * 10)
