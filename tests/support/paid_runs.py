"""A small task and a simulated provider, for tests of paid runs from the command line."""

import json
import re
import time

from extraction_bench.demo.simulator.actions import Answer
from support import FolderTest

FIELDS = {"vendor": {"type": "text"}, "total": {"type": "money"}}
# Dollars per million tokens, from the providers' price lists: input, output, cache read and write.
PRICES = {
    "gpt-6-luna": (0.10, 0.50, 0.01, 0.125),
    "gpt-6-sol": (2.00, 10.00, 0.20, 2.50),
    "claude-haiku-4-5": (1.00, 5.00, 0.10, 1.25),
    "claude-sonnet-5": (2.00, 10.00, 0.20, 2.50),
}


def number(call):
    return int(re.search(r"Invoice (\d+)", call.document)[1])


def right(call, **options):
    return Answer({"vendor": f"Vendor {number(call)}", "total": number(call)}, **options)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError("the condition never came true")
        time.sleep(0.01)


class PaidRunTest(FolderTest):
    def make_task(self, documents, padding="", **options):
        self.rows = [
            {"id": f"d{n}", "text": f"Invoice {n} {padding}", "vendor": f"Vendor {n}", "total": n}
            for n in range(1, documents + 1)
        ]
        self.write_lines("labels.jsonl", self.rows)
        self.write(
            "task.json", {"name": "t", "labels": "labels.jsonl", "fields": FIELDS, **options}
        )

    def serve(self, respond=right, **options):
        """Start a provider. A test may swap `self.respond` between commands."""
        self.respond = respond
        self.provider = self.simulate(lambda call: self.respond(call), **options)
        return self.provider

    def run_model(self, *flags, model="gpt-6-luna", status=0):
        """The run's summary, with what was printed on stderr under "stderr"."""
        done = self.bench("run", "--model", model, "--json", *flags, status=status)
        document = json.loads(done.stdout)
        return {**document.get("runs", [document])[0], "stderr": done.stderr}

    def asked(self):
        return sorted(number(call) for call in self.provider.calls)

    def run_folders(self):
        return sorted((self.folder / "runs").iterdir())

    def record_path(self, document):
        [folder] = self.run_folders()
        return folder / "docs" / f"{document}.json"

    def record(self, document):
        return json.loads(self.record_path(document).read_bytes())

    def everything_written(self):
        return b"".join(path.read_bytes() for path in self.folder.rglob("*") if path.is_file())
