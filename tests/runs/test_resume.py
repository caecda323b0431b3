"""Promises 2 and 3: paid work is kept, and answers are never stale."""

import json
import signal
import threading

from support import needs_posix
from support.paid_runs import FIELDS, PRICES, PaidRunTest, number, right, wait_until

from extraction_bench.demo.simulator.actions import Answer


class HeldCallsTest(PaidRunTest):
    def setUp(self):
        super().setUp()
        self.make_task(12)
        self.release = threading.Event()

        def respond(call):
            if number(call) > 5:
                self.release.wait(60)
            return right(call)

        self.serve(respond)
        self.addCleanup(self.release.set)
        self.process = self.start("run", "--model", "gpt-6-luna", "--workers", 3)
        wait_until(lambda: len(self.provider.calls) == 8)  # five answered and three in flight

    def interrupt(self):
        self.process.send_signal(signal.SIGINT)
        while "calls in flight" not in self.process.stderr.readline():
            self.assertIsNone(self.process.poll())

    def test_after_a_kill_only_calls_in_flight_are_paid_for_twice(self):
        self.process.kill()
        self.process.communicate()
        self.release.set()
        run = self.run_model()
        self.assertEqual(self.asked(), sorted([*range(1, 13), 6, 7, 8]))
        self.assertEqual(run["score"], 1.0)
        self.assertGreater(run["unconfirmed_usd"], 3 * 0.002)

    @needs_posix
    def test_ctrl_c_waits_for_calls_in_flight(self):
        self.interrupt()
        self.release.set()
        self.finish(self.process, status=130)
        self.assertEqual(self.asked(), list(range(1, 9)))
        self.assertEqual(self.run_model()["unconfirmed_usd"], 0)
        self.assertEqual(self.asked(), list(range(1, 13)))

    @needs_posix
    def test_a_second_ctrl_c_leaves_at_once(self):
        self.interrupt()
        self.process.send_signal(signal.SIGINT)
        self.finish(self.process, status=130)
        self.assertEqual(len(list(self.record_path("d1").parent.iterdir())), 5)

    def test_two_processes_never_pay_for_the_same_document(self):
        self.assertIn("Another process", self.run_model(status=2)["error"])
        self.release.set()
        self.finish(self.process)
        self.assertEqual(self.asked(), list(range(1, 13)))


class DamageTest(PaidRunTest):
    def setUp(self):
        super().setUp()
        self.make_task(3)
        self.serve()
        self.run_model("--workers", 1)
        self.ledger = self.run_folders()[0] / "ledger"

    def assert_recovered(self, notice):
        run = self.run_model()
        self.assertIn(notice, run["stderr"])
        self.assertEqual((run["score"], run["unconfirmed_usd"]), (1.0, 0))
        self.assertAlmostEqual(run["cost_usd"], self.provider.bill_usd(PRICES))
        self.assertEqual(self.asked(), [1, 2, 3])
        self.assertNotIn("damaged", self.run_model()["stderr"])

    def test_a_damaged_record_is_reported_and_rebuilt_for_nothing(self):
        self.record_path("d1").write_bytes(self.record_path("d1").read_bytes()[:40])
        self.record_path("d2").write_text("[]")
        self.record_path("d3").unlink()
        self.assertIn("d1.json: this record is damaged", self.bench("report").stderr)
        self.assert_recovered("d2.json: this record is damaged")

    def test_a_torn_ledger_line_is_reported_and_restored_from_its_record(self):
        self.ledger.write_bytes(self.ledger.read_bytes()[:-50])
        self.assert_recovered("ledger:6: this ledger line is torn")

    def test_a_lost_ledger_does_not_reset_what_was_spent(self):
        self.ledger.unlink()
        self.assert_recovered("")

    def test_a_later_format_or_a_damaged_run_file_is_refused_untouched(self):
        later = json.dumps({**self.record("d1"), "format": 2})
        self.record_path("d1").write_text(later)
        self.assertIn("Upgrade", self.run_model(status=2)["error"])
        self.assertEqual(self.record_path("d1").read_text(), later)
        (self.ledger.parent / "run.json").write_text("{")
        self.assertIn("run.json is damaged", self.run_model(status=2)["error"])
        (self.ledger.parent / "run.json").unlink()
        self.assertIn("paid for again", self.run_model(status=2)["error"])
        self.assertEqual(self.asked(), [1, 2, 3])


class IdentityTest(PaidRunTest):
    def test_selections_are_parts_of_one_run(self):
        self.make_task(6)
        self.serve()
        steps = [
            (("--limit", 2), [1, 2]),
            (("--only", "d5,d1"), [1, 2, 5]),
            (("--shard", "2/2"), [1, 2, 4, 5, 6]),
            ((), [1, 2, 3, 4, 5, 6]),
        ]
        for flags, asked in steps:
            self.run_model(*flags)
            self.assertEqual(self.asked(), asked)
        self.assertEqual([folder.name for folder in self.run_folders()], ["gpt-6-luna__v1__all"])

    def test_a_changed_request_starts_a_new_run_and_says_what_changed(self):
        self.make_task(1)
        self.serve()
        self.run_model()
        for flags, said in [
            (("--mechanism", "json"), "mechanism (strict to json)"),
            (("--max-output-tokens", 99), "max output tokens (4000 to 99)"),
            (("--recovery", "local"), "recovery (stack to local)"),
            (("--tag", "again"), "tag (none to again)"),
        ]:
            self.assertIn(said, self.run_model(*flags)["stderr"])
        self.make_task(1, instructions="Read with care.")
        self.assertIn("the instructions", self.run_model()["stderr"])
        self.make_task(1)
        self.run_model("--repeats", 2)
        self.assertEqual((len(self.run_folders()), len(self.asked())), (7, 7))

    def test_a_changed_document_is_asked_again_alone(self):
        self.make_task(3)
        self.serve()
        self.run_model()
        self.rows[1]["text"] += "amended"
        self.write_lines("labels.jsonl", self.rows)
        self.assertEqual(self.bench_json("report")["runs"][0]["done"], 2)
        run = self.run_model()
        self.assertEqual(self.asked(), [1, 2, 2, 3])
        self.assertAlmostEqual(run["cost_usd"], self.provider.bill_usd(PRICES))

    def test_labels_and_matching_rules_rescore_for_nothing(self):
        self.make_task(1)
        self.serve(lambda call: Answer({"vendor": "Other", "total": "1,020"}))
        self.assertEqual(self.run_model()["score"], 0)
        total = {"type": "money", "decimal": ",", "tolerance": "0.05"}
        self.make_task(1, fields={**FIELDS, "total": total})
        self.assertEqual(self.run_model()["score"], 0.5)
        self.write_lines("labels.jsonl", [{**self.rows[0], "vendor": "other"}])
        self.assertEqual((self.run_model()["score"], self.asked()), (1.0, [1]))

    def test_awkward_ids_get_safe_and_distinct_files(self):
        ids = ["../up", "a/b", "a-b", "Case", "case", "CON", "x" * 300, "é", "."]
        self.make_task(len(ids))
        self.write_lines("labels.jsonl", [{**row, "id": i} for row, i in zip(self.rows, ids)])
        self.serve()
        for _ in range(2):
            self.assertEqual(self.run_model()["score"], 1.0)
        names = {path.name.lower() for path in self.record_path("x").parent.iterdir()}
        self.assertEqual((len(names), len(self.asked())), (len(ids), len(ids)))
        self.assertNotIn("con.json", names)

    def test_a_finished_run_needs_no_key(self):
        self.make_task(2)
        self.serve()
        self.run_model("--limit", 1)
        del self.env["OPENAI_API_KEY"]
        self.run_model("--limit", 1)
        self.assertIn("OPENAI_API_KEY", self.run_model(status=2)["error"])
