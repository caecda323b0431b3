"""`run --command` and `run --predictions`."""

import os
import shlex
import sys

from support import needs_posix
from support.paid_runs import PaidRunTest, wait_until

READER = """
import json, pathlib, sys
text = pathlib.Path(sys.argv[1]).read_text() if len(sys.argv) > 1 else sys.stdin.read()
n = int(text.split()[1])
with open("calls.log", "a") as log:
    log.write(f"{n}\\n")
answer = json.dumps({"vendor": f"Vendor {n}", "total": n})
"""


class CommandTest(PaidRunTest):
    def run_script(self, body, *flags, argument="{file}", status=0):
        self.write("extract.py", READER + body)
        command = f"{shlex.quote(sys.executable.replace(os.sep, '/'))} -S extract.py {argument}"
        return self.bench_json(
            "run", "--command", command, "--name", "mine", *flags, status=status
        )["runs"][0]

    def calls(self):
        return sorted(map(int, self.read("calls.log").split()))

    def test_a_failure_is_tried_again_and_empty_output_is_scored(self):
        self.make_task(3)
        self.write("broken", "")
        body = """
if n == 2 and pathlib.Path("broken").exists():
    sys.exit("no luck")
print(answer if n != 3 else "")
"""
        self.run_script(body, status=3)
        self.assertEqual(self.record("d2")["status"], "failed")
        self.assertIn("no luck", self.record("d2")["attempts"][0]["stderr"])
        (self.folder / "broken").unlink()
        run = self.run_script(body)
        self.assertEqual((self.calls(), run["unusable"], run["score"]), ([1, 2, 2, 3], 1, 0.8))
        self.assertIsNone(run["cost_usd"])

    def test_a_changed_script_starts_a_new_run(self):
        self.make_task(1)
        self.assertEqual(self.run_script("print(answer)", argument="")["score"], 1.0)
        self.assertEqual(self.run_script("print('{}')", argument="")["score"], 0.0)
        self.assertEqual(len(self.run_folders()), 2)

    def test_a_changed_module_that_the_script_imports_starts_a_new_run(self):
        self.make_task(1)
        for tidy, score in (("text", 1.0), ("'{}'  ", 0.0)):
            self.write("post/tidy.py", f"def tidy(text): return {tidy}")
            self.write("post/__init__.py", "from post.tidy import tidy")
            self.assertEqual(
                self.run_script("import post; print(post.tidy(answer))")["score"], score
            )

    def test_ids_never_reach_a_shell_and_keys_never_reach_a_record(self):
        self.make_task(1)
        self.write_lines("labels.jsonl", [{**self.rows[0], "id": "-x; touch pwned $(touch pwned)"}])
        self.env["OPENAI_API_KEY"] = "sk-proj-0123456789abcdefghij"
        body = "import os; print(os.environ['OPENAI_API_KEY'], file=sys.stderr); print(answer)"
        self.assertEqual(self.run_script(body)["score"], 1.0)
        self.assertFalse((self.folder / "pwned").exists())
        self.assertNotIn(b"0123456789abcdefghij", self.everything_written())

    @needs_posix
    def test_the_deadline_ends_the_whole_process_group(self):
        import fcntl

        self.make_task(1)
        body = """
import fcntl, os, time
held = open("held", "w")
fcntl.flock(held, fcntl.LOCK_EX)
os.fork()
time.sleep(600)
"""
        self.run_script(body, "--timeout", 1.5, status=3)
        self.assertIn("timed out", self.record("d1")["error"])

        def released():
            with open(self.folder / "held") as held:
                try:
                    fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except OSError:
                    return False
            return True

        wait_until(released)

    def test_endless_output_is_cut(self):
        self.make_task(1)
        self.run_script("while True: print('x' * 65536)", status=3)
        self.assertIn("32 MB", self.record("d1")["error"])
        self.assertLess(self.record_path("d1").stat().st_size, 20_000)

    def test_what_cannot_start_is_refused_before_any_run(self):
        self.make_task(1)
        for command, word in (("no-such-program {file}", "no program"), ("a | b", "no shell")):
            self.assertIn(
                word, self.bench("run", "--command", command, "--name", "x", status=2).stderr
            )
        self.assertFalse((self.folder / "runs").exists())


class PredictionsTest(PaidRunTest):
    def score(self, text, status=0):
        self.write("answers.csv", "id,vendor,total\n" + text)
        flags = ("--predictions", "answers.csv", "--name", "vendor", "--usd-per-1000", 500)
        return self.bench_json("run", *flags, status=status)

    def test_unreadable_values_are_dropped_and_missing_rows_leave_the_run_incomplete(self):
        self.make_task(2)
        [run] = self.score("d1,Vendor 1,1\nd2,Vendor 2,two-ish\n")["runs"]
        self.assertEqual((list(self.record("d2")["dropped"]), run["cost_usd"]), (["total"], 1.0))
        [run] = self.score("d1,Vendor 1,1\n", status=3)["runs"]  # nothing stale is left behind
        self.assertEqual((run["done"], run["score"]), (1, 2 * 2 / (2 + 4)))

    def test_duplicate_and_unknown_ids_are_refused_together(self):
        self.make_task(2)
        error = self.score("d1,a,1\nd1,a,1\nzz,a,1\n", status=2)["error"]
        self.assertIn("2 problems", error)
