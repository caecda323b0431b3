"""A small labelled task, and the gate commands called in this process, which is quicker."""

import contextlib
import copy
import io
import json
import os
import signal

from extraction_bench.cli.main import bench
from support import FolderTest

FIELDS = {
    "number": {"type": "identifier", "critical": True},
    "supplier": {"type": "name"},
    "net": {"type": "money"},
    "total": {"type": "money", "tolerance": "0.01"},
    "lines": {
        "type": "object",
        "many": True,
        "fields": {"item": {"type": "text"}, "amount": {"type": "money"}},
    },
}
SUM = "net = sum(lines.amount)"


def label(n):
    """Eight leaves."""
    lines = [{"item": "bolts", "amount": 10}, {"item": "nuts", "amount": 20.5}]
    return {"number": f"00{n}", "supplier": "Acme", "net": 30.5, "total": 36, "lines": lines}


def spots(entries):
    return [(entry["document"], entry["path"], entry["aspect"]) for entry in entries]


class GateTest(FolderTest):
    def setUp(self):
        super().setUp()
        self.addCleanup(os.chdir, os.getcwd())
        self.addCleanup(signal.signal, signal.SIGTERM, signal.getsignal(signal.SIGTERM))
        os.chdir(self.folder)

    def call(self, *arguments, status=0):
        """A command's JSON."""
        stdout, stderr = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(stdout), contextlib.redirect_stderr(stderr):
            found = bench([*map(str, arguments), "--json"])
        self.assertNotIn("a fault of extraction-bench", stderr.getvalue())
        if status is not None:
            self.assertEqual(found, status, f"{arguments}\n{stdout.getvalue()[:3000]}")
        document = json.loads(stdout.getvalue())
        if "verdict" in document:
            self.assertEqual(found, ("accepted", "refused").index(document["verdict"]))
        return document

    def error(self, *arguments):
        document = self.call(*arguments, status=2)
        self.assertNotIn("verdict", document)
        return document["error"]

    def make_task(self, documents=10, **options):
        """Invoices d0, d1 and so on, of which the first two are scans."""
        self.labels = {f"d{n}": label(n) for n in range(documents)}
        self.rows = [
            {"id": id, "text": f"Invoice {id}", "kind": "typed" if n > 1 else "scan", **cells}
            for n, (id, cells) in enumerate(self.labels.items())
        ]
        self.spec = {"name": "bills", "labels": "labels.jsonl", "groups": ["kind"]}
        self.spec.update({"fields": copy.deepcopy(FIELDS), **options})
        self.save_task()

    def make_evidence_task(self, fields, rows):
        self.write("task.json", {"labels": "l.jsonl", "evidence": True, "fields": fields})
        self.write_lines("l.jsonl", rows)

    def save_task(self):
        self.write("task.json", self.spec)
        self.write_lines("labels.jsonl", self.rows)

    def predict(self, name, changes=(), *flags, status=0):
        """A run that gives the labels, but for these changes by document."""
        changes = dict(changes)
        rows = [{"id": id, **cells, **changes.get(id, {})} for id, cells in self.labels.items()]
        self.write_lines("answers.jsonl", rows)
        self.call("run", "--predictions", "answers.jsonl", "--name", name, *flags, status=status)

    def gate(self, *arguments, policy=None):
        flags = [] if policy is None else ["--policy", self.write("policy.json", policy)]
        return self.call(*arguments, *flags, status=None)

    def tripped(self, *arguments, policy=None):
        rules = self.gate(*arguments, policy=policy)["rules"]
        return [f"{r['rule']} {r['subject']}".strip() for r in rules if not r["passed"]]
