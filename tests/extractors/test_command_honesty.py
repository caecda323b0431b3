"""A command's price counts against the cap, and the files that it names are part of its run."""

import json
import shlex
import sys

from support.paid_runs import PaidRunTest

SCRIPT = """import sys
with open(sys.argv[2], "a") as calls:
    calls.write("x")
print('{"vendor": "Vendor 1", "total": 1}')
"""
COMMAND = shlex.join([sys.executable, "-S", "extract.py", "--prompt=prompt.txt", "calls.txt"])


class CommandTest(PaidRunTest):
    def setUp(self):
        super().setUp()
        self.make_task(4)
        self.write("extract.py", SCRIPT)
        self.write("prompt.txt", "One\n")
        self.write("calls.txt", "")

    def calls_after(self, *flags, status=0):
        self.done = self.bench("run", "--command", COMMAND, "--name", "mine", *flags, status=status)
        return len(self.read("calls.txt"))

    def test_a_cap_that_the_user_gives_holds(self):
        price = ("--usd-per-1000", 2000)
        self.assertEqual(self.calls_after(*price, "--max-usd", 0, status=2), 0)
        self.assertIn("--max-usd 8.00 would do", self.done.stderr)
        self.assertEqual(self.calls_after(*price, "--max-usd", 5, "--partial", status=3), 2)
        self.assertEqual(self.calls_after("--max-usd", 5, "--partial", status=3), 2)
        self.assertEqual(self.calls_after(), 4)

    def test_editing_a_named_file_starts_a_new_run_and_its_own_output_does_not(self):
        self.assertEqual(self.calls_after(), 4)
        self.write("prompt.txt", "One\r\n")
        self.write("extract.py", SCRIPT.replace("\n", "\r\n"))
        self.assertEqual(self.calls_after(), 4)
        self.write("prompt.txt", "Two\n")
        self.assertEqual(self.calls_after(), 8)
        self.assertIn("a file among the command's arguments", self.done.stderr)
        self.write("prompt.txt", "One\n")
        self.assertEqual(self.calls_after(), 8)

    def test_a_run_stored_without_its_files_resumes_and_then_notices_an_edit(self):
        self.calls_after("--limit", 2)
        (path,) = self.folder.glob("runs/*/run.json")
        stored = json.loads(path.read_bytes())
        del (
            stored["identity"]["files"],
            stored["details"]["files"],
            stored["details"]["written_files"],
        )
        self.write(path, stored)
        self.assertEqual(self.calls_after(), 4)
        self.write("prompt.txt", "Two\n")
        self.assertEqual(self.calls_after(), 8)
