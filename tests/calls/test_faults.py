"""Each scripted fault, end to end: what is sent again, what it costs, and the exit status."""

import socket
import time
from collections import Counter

from support.paid_runs import PRICES, PaidRunTest, number, right

from extraction_bench.demo.simulator.actions import (
    HTML_PAGE,
    Answer,
    Drip,
    Drop,
    Failure,
    Hang,
    Raw,
    redirect,
)
from extraction_bench.demo.simulator.server import KEYS, Simulator

MODELS = ("gpt-6-luna", "claude-haiku-4-5", "deepseek-flash")


def scripted(faults, tries=1):
    """Document n meets faults[n - 1] on its first `tries` calls."""

    def respond(call):
        if number(call) <= len(faults) and call.attempt <= tries:
            return faults[number(call) - 1]
        return right(call)

    return respond


class PassingFaultTest(PaidRunTest):
    def test_transient_errors_are_retried_and_cost_nothing(self):
        faults = [
            Failure("rate_limit", retry_after_s=0.1),
            Failure("rate_limit"),
            Failure("server_error"),
            Failure("overloaded"),
        ]
        self.make_task(len(faults))
        self.serve(scripted(faults))
        for model in MODELS:
            with self.subTest(model):
                run = self.run_model(model=model)
                self.assertEqual((run["score"], run["unconfirmed_usd"]), (1.0, 0))
        self.assertEqual(len(self.provider.calls), 2 * len(faults) * len(MODELS))

    def test_a_retry_waits_as_long_as_it_is_told_to(self):
        self.make_task(1)
        arrivals = []

        def respond(call):
            arrivals.append(time.monotonic())
            return Failure("rate_limit", retry_after_s=1) if call.attempt == 1 else right(call)

        self.serve(respond)
        self.run_model()
        self.assertGreaterEqual(arrivals[1] - arrivals[0], 1)

    def test_a_429_uses_up_no_attempt_but_a_500_does(self):
        self.make_task(2)
        self.serve(scripted([Failure("rate_limit"), Failure("server_error")], tries=2))
        self.run_model("--max-attempts", 2, status=3)
        self.assertEqual([self.record(name)["status"] for name in ("d1", "d2")], ["ok", "failed"])
        self.assertEqual(self.run_model()["score"], 1.0)
        self.assertEqual(self.asked(), [1, 1, 1, 2, 2, 2])

    def test_endless_429s_end_the_run_as_incomplete(self):
        self.make_task(3)
        self.serve(lambda call: Failure("rate_limit"))
        self.assertIn("--max-wait", self.run_model("--max-wait", 0.5, status=3)["problem"])

    def test_an_unknown_outcome_gets_one_more_try_and_keeps_its_reservation(self):
        faults = [Hang(), Drip(), Drop(), Drop(halfway=True), HTML_PAGE]
        self.make_task(len(faults) + 1)
        self.serve(scripted(faults, tries=9))
        run = self.run_model("--timeout", 0.4, status=3)
        self.assertEqual(Counter(self.asked()), {1: 2, 2: 2, 3: 2, 4: 2, 5: 2, 6: 1})
        # Ten reservations, each at least 4,000 output tokens at $0.50 a million.
        self.assertGreater(run["unconfirmed_usd"], 10 * 0.002)
        self.assertIn("timed out", self.record("d2")["error"])
        self.assertAlmostEqual(run["score"], 2 * 2 / (2 + 12))  # no document leaves the count

    def test_an_answer_without_usage_is_kept_and_its_cost_unconfirmed(self):
        self.make_task(1)
        self.serve(lambda call: right(call, omit_usage=True))
        run = self.run_model()
        self.assertEqual((run["score"], run["cost_usd"]), (1.0, 0))
        self.assertGreater(run["unconfirmed_usd"], 0.002)


class LastingFaultTest(PaidRunTest):
    def test_too_long_finishes_a_document_at_once_and_a_bad_request_when_it_repeats(self):
        self.make_task(3)
        self.serve(scripted([Failure("bad_request"), Failure("too_long")], tries=9))
        self.assertEqual([self.run_model(status=status)["done"] for status in (3, 0, 0)], [2, 3, 3])
        self.assertEqual(self.asked(), [1, 1, 2, 3])
        statuses = [self.record(name)["status"] for name in ("d1", "d2", "d3")]
        self.assertEqual(statuses, ["unusable", "unusable", "ok"])

    def test_refusals_that_may_be_the_accounts_finish_no_document(self):
        self.make_task(6)
        self.serve(lambda call: right(call) if number(call) < 3 else Failure("bad_request"))
        for _ in range(2):
            self.assertEqual(self.run_model("--workers", 1, status=3)["done"], 2)

    def test_a_gateways_timeout_after_a_billed_call_counts_against_the_cap(self):
        self.make_task(60)
        page = Raw(504, "<html>Gateway Timeout</html>", billed=Answer("x", output_tokens=4000))
        self.serve(lambda call: page)
        run = self.run_model("--max-usd", 0.3, "--partial", model="gpt-6-sol", status=3)
        bill = self.provider.bill_usd(PRICES)
        self.assertTrue(0.2 < bill <= run["unconfirmed_usd"] <= 0.3, (bill, run))

    def test_a_proxys_page_finishes_no_document_even_in_an_older_run(self):
        self.make_task(3)
        pages = [Raw(413, "<html>Too large</html>"), Raw(403, "Request flagged by policy")]
        self.serve(scripted(pages, tries=9))
        for _ in range(2):
            self.assertEqual(self.run_model(status=3)["done"], 1)
        for name, fault in (("d1", "too_long"), ("d2", "blocked")):  # as release 0.1.0 stored them
            record = {**self.record(name), "status": "unusable"}
            record["attempts"][-1]["fault"] = fault
            self.write(self.record_path(name), record)
        self.respond = right
        self.assertEqual(self.run_model()["score"], 1.0)
        self.assertEqual(self.asked().count(3), 1)

    def test_a_request_that_is_always_refused_stops_the_run(self):
        self.make_task(30)
        self.serve(lambda call: Failure("bad_request"))
        self.run_model("--workers", 1, status=2)
        self.assertEqual(self.asked(), [1, 2, 3])

    def test_quick_refusals_do_not_stop_a_run_whose_answers_are_on_their_way(self):
        self.make_task(9)
        self.serve(lambda c: Failure("bad_request") if number(c) < 4 else right(c, delay_s=0.3))
        self.assertEqual(self.run_model(status=3)["done"], 6)

    def test_a_bad_key_or_spent_credit_stops_at_once_and_the_key_stays_secret(self):
        self.make_task(30)
        self.serve()
        for model in MODELS:
            for kind, word in (("bad_key", "key"), ("no_credit", "credit")):
                with self.subTest(model=model, kind=kind):
                    before = len(self.provider.calls)
                    self.respond = lambda call, kind=kind: Failure(kind)
                    run = self.run_model("--workers", 16, model=model, status=2)
                    self.assertLessEqual(len(self.provider.calls) - before, 2)
                    self.assertIn(word, run["stderr"])
                    self.assertFalse([key for key in KEYS.values() if key in str(run)])
        self.bench("report")
        written = self.everything_written()
        self.assertIn(b"[redacted]", written)
        self.assertFalse([key for key in KEYS.values() if key.encode() in written])

    def test_a_key_inside_an_answer_is_not_stored(self):
        self.make_task(1)
        self.serve(lambda call: Answer({"vendor": KEYS["openai"], "total": 1}))
        self.run_model()
        self.assertEqual(self.record("d1")["answer"], {"vendor": "[redacted]", "total": "1.00"})
        self.assertNotIn(KEYS["openai"].encode(), self.everything_written())

    def test_a_redirect_is_not_followed(self):
        self.make_task(1)
        with Simulator(right, keys={}) as elsewhere:
            self.serve(lambda call: redirect(f"{elsewhere.url}/v1/chat/completions"))
            self.assertIn("redirect", self.run_model(status=2)["stderr"])
            self.assertEqual(elsewhere.connections, 0)

    def test_an_unreachable_provider_stops_after_a_few_tries(self):
        self.make_task(50)
        with socket.socket() as closed:  # bound and not listening, so it refuses
            closed.bind(("127.0.0.1", 0))
            url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
            run = self.run_model("--base-url", url, "--price", "1,1", model="m", status=3)
        self.assertIn("cannot connect", run["problem"])
        self.assertEqual((run["cost_usd"], run["unconfirmed_usd"]), (0, 0))
        self.assertLessEqual(len(list(self.record_path("d1").parent.iterdir())), 8)

    def test_poor_answers_are_classified_asked_once_more_and_then_finished(self):
        poor = {
            "invalid_json": Answer("vendor is unclear"),
            "empty": Answer(""),
            "refusal": Answer("I can't help with that.", finish="refusal"),
            "truncated": Answer('{"vendor": "Vendor 4", "total": 1', finish="cut_off"),
        }
        self.make_task(len(poor))
        self.serve(scripted(list(poor.values()), tries=9))
        for _ in range(2):
            self.run_model()
        self.assertEqual(self.asked(), [1, 1, 2, 2, 3, 3, 4, 4])
        records = [self.record(f"d{n}") for n in (1, 2, 3, 4)]
        self.assertEqual([record["first"] for record in records], list(poor))
        self.assertEqual([r["status"] for r in records], [*["unusable"] * 3, "partial"])
        self.assertEqual(records[3]["answer"], {"vendor": "Vendor 4", "total": None})

    def test_a_document_too_long_for_the_model_is_named_and_never_sent(self):
        self.make_task(2)
        self.rows[1]["text"] += "word " * 5000
        self.write_lines("labels.jsonl", self.rows)
        self.write("small.json", {"models": {"gpt-6-luna": {"context": 2000}}})
        self.serve()
        self.assertIn("d2: too long", self.bench("estimate", "--prices", "small.json").stderr)
        run = self.run_model("--prices", "small.json")
        self.assertEqual((self.asked(), run["unusable"]), ([1], 1))
        self.assertEqual(self.run_model()["score"], 1.0)
