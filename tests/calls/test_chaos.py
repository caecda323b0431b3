"""Random mixtures of every fault, with kills and lost ledgers, against the true bill.

EXTRACTION_BENCH_SEEDS=200 tries more mixtures than the suite has time for.
"""

import contextlib
import json
import os
import random
import re
import subprocess
import sys
import threading
from collections import defaultdict
from dataclasses import replace
from typing import get_args

from support import ROOT
from support.paid_runs import PRICES, PaidRunTest

from extraction_bench.demo.simulator import actions
from extraction_bench.demo.simulator.actions import Answer, Drip, Drop, Expire, Failure, Hang, Raw

SEEDS = range(int(os.environ.get("EXTRACTION_BENCH_SEEDS", 1)))
# The command line, with its pauses between retries and polls cut short.
HURRIED = f"""
import runpy, sys
sys.path.insert(0, {str(ROOT)!r})
from extraction_bench.calls.halt import Halt
sleep = Halt.sleep
Halt.sleep = lambda halt, seconds: sleep(halt, seconds / 50)
runpy.run_path({str(ROOT / "bench.py")!r}, run_name="__main__")
"""
PAGE = "<html>Your request was flagged. Ask the help desk.</html>"
# Each turns the right answer into what the provider, or something in front of it, does instead.
FAULTS = [
    *(lambda _, kind=kind: Failure(kind) for kind in get_args(actions.FailureKind)),
    *(lambda answer, end=end: replace(answer, finish=end) for end in get_args(actions.Finish)),
    *(lambda answer, n=n: Raw(n, PAGE, billed=answer) for n in (200, 499, 500, 502, 504, 524)),
    *(lambda _, status=status: Raw(status, PAGE) for status in (403, 407, 413, 429)),
    lambda answer: Raw(503, '{"message": "no healthy upstream"}', billed=answer),
    lambda answer: replace(answer, content=f"I cannot tell. {answer.content}"),
    lambda answer: replace(answer, omit_usage=True),
    lambda answer: Drop(answer, halfway=True),
    lambda _: actions.redirect("/elsewhere"),
    Drop,
    Hang,
    Drip,
]
BAD_DOWNLOADS = (b"", PAGE.encode(), b'{"custom_id": "cut sh')
BAD_CREATES = (Drop(), Drop(halfway=True), Hang(), Failure("server_error"), Failure("rate_limit"))


class Chaos:
    """The provider's script. Each answer holds a serial number, which shows if it was stored."""

    def __init__(self, seed):
        self.draw = random.Random(seed)
        self.faults = self.draw.sample(FAULTS, 8)
        self.rate = self.draw.choice((0.15, 0.3, 0.5))
        self.requests = defaultdict(list)  # by body: each answer's serial, and if it was flawless
        self.victim, self.calls_to_kill = None, 0
        self._serial, self._lock = 0, threading.Lock()

    def __call__(self, call):
        with self._lock:
            self._serial += 1
            serial = f"serial-{self._serial}-"
            content = {"note": serial, "lines": re.findall(r"Line \d+ of \d+", call.document)}
            if '"label"' in call.document:
                content = {"reason": serial, "same": True}
            # As dear as an answer can be, so that a reservation has no slack to hide a leak in.
            action = answer = Answer(content, output_tokens=call.max_output_tokens)
            if self.draw.random() < self.rate:
                action = self.draw.choice(self.faults)(answer)
            if call.batch and not isinstance(action, (Answer, Failure)):
                action = Expire()
            gave_up = getattr(action, "finish", None) == "gave_up"  # stored, but as a fault
            self.requests[json.dumps(call.body)].append((gave_up or serial, action == answer))
            self.calls_to_kill -= 1
            if self.victim and self.calls_to_kill == 0:
                threading.Timer(self.draw.random() / 100, self.victim.kill).start()
            return action


class ChaosTest(PaidRunTest):
    def make_documents(self, count, lines):
        rows = []
        for n in range(count):
            own = [f"Line {line} of {n}" for line in range(lines)]
            text = "\n\n".join(f"{line}. {'Some filling. ' * 40}" for line in own)
            rows.append({"id": f"d{n}", "text": text, "note": f"Note {n}", "lines": own})
        self.write_lines("labels.jsonl", rows)
        fields = {"note": {"type": "text"}, "lines": {"type": "text", "many": True}}
        self.write("task.json", {"labels": "labels.jsonl", "fields": fields})

    def make_pairs(self):
        self.make_documents(24, 1)
        fields = {"note": {"type": "text", "match": "judge"}}
        self.write("task.json", {"labels": "labels.jsonl", "fields": fields, "ignore": ["lines"]})
        self.write_lines("p.jsonl", [{"id": f"d{n}", "note": f"Other {n}"} for n in range(24)])
        self.bench("run", "--predictions", "p.jsonl", "--name", "p")

    def survive(self, seed, verb, *flags):
        """Starts the same command again and again among faults, and then without them."""
        chaos, draw = Chaos(seed), random.Random(seed)
        provider = self.serve(chaos, tokens_per_byte=1.0)
        model, calls = draw.choice(sorted(PRICES)), draw.choice((12, 25, 60))
        cap = calls * 1500 * PRICES[model][1] / 1e6
        command = [verb, "--model", model, "--json", "--partial", "--timeout", 0.5, *flags]
        command += ["--max-output-tokens", 1000, "--workers", draw.choice((1, 4, 16))]
        stored, killed = set(), False
        for _ in range(4):
            batches = provider.batches
            batches.download = draw.choice((None, None, None, *BAD_DOWNLOADS))
            batches.create_faults = draw.sample(BAD_CREATES, draw.choice((0, 0, 1)))
            waiting = ["--wait"] if "--batch" in flags and draw.random() < 0.5 else []
            chaos.calls_to_kill = draw.choice((0, draw.randint(1, 12)))
            chaos.victim = self.hurry(*command, *waiting, "--max-usd", cap)
            done = self.outlast(chaos.victim)
            stored.update(re.findall(r"serial-\d+-", self.everything_written().decode()))
            self.assertLessEqual(provider.bill_usd(PRICES), cap)
            if chaos.calls_to_kill <= 0 and not done.stdout.endswith("}\n"):
                killed = True
            else:
                self.assertLessEqual(self.check_covered(done), cap + 1e-9)
            # What was in flight at a kill is known to the ledger alone.
            if not killed and draw.random() < 0.4:
                for ledger in self.folder.rglob("ledger"):
                    ledger.unlink()

        chaos.rate, chaos.victim, batches.download, batches.create_faults = 0, None, None, []
        waiting = ["--wait"] if "--batch" in flags else []
        # A batch that ran among faults may stop the start that collects it.
        for _ in range(3):
            done = self.outlast(self.hurry(*command, *waiting, "--max-usd", 100))
            self.check_covered(done)
            if finished := done.returncode == 0 or (
                verb == "judge" and not done.stderr.count("left)")
            ):
                break
        self.assertTrue(finished, done.stderr)
        stored.update(re.findall(r"serial-\d+-", self.everything_written().decode()))
        self.check_bought_once(chaos.requests.values(), stored)

    def hurry(self, *arguments):
        return self.start_program(sys.executable, "-c", HURRIED, *arguments)

    def outlast(self, process):
        """Wait for a command. Batches end meanwhile, even those that nobody polls."""
        for _ in range(200):
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=0.5)
            self.provider.batches.end()
            if process.returncode is not None:
                break
        return self.finish(process, status=None)

    def check_covered(self, done):
        said = json.loads(done.stdout)
        [run] = said.get("runs", [said])
        self.assertIn("cost_usd", run, done.stderr)
        if said.get("unjudged") == 0 and said["judged"] == 0:  # no run was opened
            return 0
        reported = run["cost_usd"] + run["unconfirmed_usd"]
        self.assertLessEqual(self.provider.bill_usd(PRICES), reported + 1e-9, done.stderr)
        return reported

    def check_bought_once(self, requests, stored):
        """A stored answer ends its request. A poor one earns the one retry of recovery."""
        for answers in requests:
            retries = 1
            for serial, flawless in answers[:-1]:
                if serial in stored:
                    retries -= 1
                    self.assertTrue(not flawless and retries >= 0, answers)

    def each_seed(self, first, make_task, *command):
        for seed in SEEDS:
            with self.subTest(seed=first + seed):
                self.setUp()
                try:
                    make_task()
                    self.survive(first + seed, *command)
                finally:
                    self.doCleanups()

    def test_plain_runs(self):
        self.each_seed(1000, lambda: self.make_documents(24, 1), "run")

    def test_chunked_runs(self):
        self.each_seed(2000, lambda: self.make_documents(6, 4), "run", "--chunk-tokens", 200)

    def test_batched_runs(self):
        self.each_seed(3000, lambda: self.make_documents(24, 1), "run", "--batch")

    def test_chunks_in_batches(self):
        flags = ("--chunk-tokens", 200, "--batch")
        self.each_seed(4000, lambda: self.make_documents(6, 4), "run", *flags)

    def test_judged_runs(self):
        self.each_seed(5000, self.make_pairs, "judge")
