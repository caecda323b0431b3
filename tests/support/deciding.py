"""A small workspace with errors to decide, and its page in a browser."""

import contextlib
import io
import os
import shlex
import sys
import time

from extraction_bench.cli.main import bench
from support import FolderTest
from support.browser import BrowserTest
from support.sheets import rows_of

TEXT, MONEY = {"type": "text"}, {"type": "money"}
LINES = {"type": "object", "many": True, "fields": {"what": TEXT, "amount": MONEY}}
FIELDS = {"supplier": TEXT, "total": MONEY, "lines": LINES}
IDS = [f"{n:03}" for n in range(1, 21)]
TEA, MILK = {"what": "tea", "amount": 10}, {"what": "milk", "amount": 2}
LABEL = {"supplier": "Acme", "total": "12.00", "lines": [TEA, MILK]}
INVOICE = "From Acme, for Bolt\ntea 10.00\nmilk 2.00 3.00\nTotal 12.00"
# What each run gets wrong. The page lists these cells in the order of their ids.
WRONG = {
    "ant": {"001": {"supplier": "Bolt"}, "002": {"total": 10}, "003": {"total": 10}},
    "bee": {"001": {"supplier": "Bolt"}, "004": {"lines": [{**MILK, "amount": 3}, TEA]}},
    "cow": {"001": {"supplier": "Cole"}, "002": {"total": 10}, "003": {"total": 2}},
}


class WorkspaceTest(FolderTest):
    def setUp(self):
        super().setUp()
        self.use_env()
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
        self.write("task.json", {"fields": FIELDS, "labels": "labels.jsonl"})
        self.write_lines("labels.jsonl", [{"id": id, "text": id + INVOICE, **LABEL} for id in IDS])
        for name, wrong in WRONG.items():
            self.predict(name, wrong)

    def command(self, *words):
        """In this process, which is quicker."""
        with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(out):
            self.assertEqual(bench(words), 0, out.getvalue())
        return out.getvalue()

    def predict(self, name, wrong):
        self.write_lines(f"{name}.jsonl", [{"id": id, **LABEL, **wrong.get(id, {})} for id in IDS])
        self.command("run", "--predictions", f"{name}.jsonl", "--name", name)

    def decided(self, name="corrections.csv", separator=","):
        rows = rows_of(self.folder / name, separator)
        columns = "id", "field", "decision", "new_value"
        return sorted(tuple(row[column] for column in columns) for row in rows if row["decision"])


class DecidingTest(WorkspaceTest, BrowserTest):
    def tab(self, address):
        """All of a test's tabs share one profile."""
        if not hasattr(self, "profile"):
            self.profile, faults = self.browser.new_context(), []
            self.profile.set_default_timeout(15_000)
            self.profile.on("weberror", lambda error: faults.append(str(error.error)))
            self.addCleanup(self.assertEqual, faults, [])
            self.addCleanup(self.profile.close)
        page = self.profile.new_page()
        page.goto(address)
        return page

    def note_what_is_opened(self):
        script = "import os, sys; open('new', 'w').write(sys.argv[1]); os.rename('new', 'opened')"
        path = self.write("browser.py", script)
        self.env["BROWSER"] = f"{shlex.join([sys.executable, str(path)])} %s"

    def opened(self):
        deadline = time.monotonic() + 30
        while not (self.folder / "opened").exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        return self.read("opened")

    def press(self, root, id, keys=""):
        root.locator(".cases button", has_text=id).first.click()
        page = getattr(root, "page", root)
        page.keyboard.type(keys)

    def sees(self, page, selector, text):
        page.locator(selector, has_text=text).first.wait_for()
