"""Lost files, tight limits and broken streams cost no money and leave the exit status true."""

import json
import os
import sys
import unittest

from support.paid_runs import PRICES, PaidRunTest, right

needs_linux = unittest.skipUnless(sys.platform == "linux", "needs Linux's limits and /dev/full")


class StoredDamageTest(PaidRunTest):
    def test_another_shards_records_count_against_the_cap_when_the_ledger_is_lost(self):
        self.make_task(20, padding="x " * 2000)
        provider = self.serve(lambda call: right(call, input_tokens=4000, output_tokens=3000))
        flags = ("--max-usd", 0.5, "--partial", "--workers", 1)
        self.run_model(*flags, "--shard", "1/2", model="gpt-6-sol", status=None)
        self.assertGreater(provider.bill_usd(PRICES), 0.25)
        (self.run_folders()[0] / "ledger").unlink()
        self.run_model(*flags, "--shard", "2/2", model="gpt-6-sol", status=3)
        self.assertLessEqual(provider.bill_usd(PRICES), 0.5)

    def test_a_record_with_any_value_of_the_wrong_type_is_named_and_rebuilt(self):
        self.make_task(20)
        self.serve()
        self.run_model()
        faults = [(key, 7) for key in ("id", "digest", "first", "error", "given", "evidence")]
        faults += [("status", []), ("attempts", {}), ("dropped", {"total": 1})]
        attempt = self.record("d1")["attempts"][0]
        for key in ("latency_s", "cost_usd", "time", "settled", "price_factor", "http_status"):
            faults.append(("attempts", [{**attempt, key: "fast"}]))
        faults.append(("attempts", [{**attempt, "usage": {**attempt["usage"], "input": "9"}}]))
        for number, (key, value) in enumerate(faults, 1):
            self.write(self.record_path(f"d{number}"), {**self.record(f"d{number}"), key: value})
        named = self.bench("report", status=None).stderr
        for number, fault in enumerate(faults, 1):
            self.assertIn(f"d{number}.json: this record is damaged", named, fault)
        self.assertEqual((self.run_model()["score"], self.asked()), (1.0, list(range(1, 21))))

    def test_a_ledger_line_with_a_wrong_type_is_taken_from_its_record(self):
        self.make_task(1)
        self.serve()
        cost = self.run_model()["cost_usd"]
        ledger = self.run_folders()[0] / "ledger"
        reserved, settled = ledger.read_text(encoding="utf-8").splitlines()
        self.write(ledger, f"{reserved}\n{json.dumps({**json.loads(settled), 'reply': 5})}\n")
        self.assertIn("ledger:2", self.run_model()["stderr"])
        self.record_path("d1").unlink()
        self.assertEqual((self.run_model()["cost_usd"], self.asked()), (cost, [1]))


@needs_linux
class LimitsTest(PaidRunTest):
    def test_too_many_workers_become_fewer_and_no_billed_call_is_lost(self):
        import resource

        self.make_task(150)
        for limit, size in ((resource.RLIMIT_AS, 1200 * 2**20), (resource.RLIMIT_NOFILE, 64)):
            provider = self.serve(lambda call: right(call, delay_s=0.02))
            done = self.bench(
                *("run", "--model", "gpt-6-luna", "--workers", 300, "--tag", limit, "--json"),
                preexec_fn=lambda limit=limit, size=size: resource.setrlimit(limit, (size, size)),
            )
            self.assertIn("--workers", done.stderr)
            [run] = json.loads(done.stdout)["runs"]
            self.assertEqual((run["score"], len(provider.calls)), (1.0, 150))
            self.assertAlmostEqual(run["cost_usd"], provider.bill_usd(PRICES))

    def test_a_closed_or_full_stream_never_reads_as_a_refused_gate(self):
        self.make_task(2)
        self.serve()
        self.run_model()
        self.write("strict.json", {"max_usd_per_1000": 0})
        self.write("mild.json", {"max_usd_per_1000": 100})
        accepted = ("check", "gpt-6-luna", "--json", "--policy", "mild.json")
        refused = (*accepted[:-1], "strict.json")
        with open("/dev/full", "w") as full:
            for command, streams, status in (
                (accepted, {"preexec_fn": lambda: os.close(1)}, 0),
                (accepted, {"preexec_fn": lambda: os.close(2)}, 0),
                (accepted, {"stderr": full}, 0),
                (accepted, {"stdout": full}, 2),
                (refused, {"stdout": full, "stderr": full}, 1),
                (("check", "nothing", "--json"), {"stdout": full, "stderr": full}, 2),
            ):
                with self.subTest(command=command, streams=streams):
                    process = self.start(*command, **streams)
                    printed = process.communicate(timeout=60)
                    self.assertEqual(process.returncode, status, printed)
