"""Rate limits lose no document. How fast that goes is measured in benchmarks/pacing.py."""

import time
from unittest import mock

from support.paid_runs import PaidRunTest, right

from extraction_bench.calls.halt import Halt, HaltedError
from extraction_bench.calls.pacer import Pacer
from extraction_bench.providers.exchange import RateLimit


class PacingTest(PaidRunTest):
    def test_a_token_limit_is_learnt_before_it_is_hit(self):
        # 62 requests count 100,000 each against 6,000,000 a minute, so a burst would draw 429s.
        self.make_task(62)
        provider = self.serve(tokens_per_minute=6_000_000)
        run = self.run_model("--workers", 62, "--max-output-tokens", 100_000)
        self.assertEqual((run["score"], dict(provider.statuses)), (1.0, {200: 62}))

    def test_requests_in_flight_count_against_a_limit_that_is_learnt_later(self):
        self.enter(mock.patch("extraction_bench.calls.pacer.time", monotonic=lambda: 1.0))
        pacer, halt = Pacer(), Halt()

        def check():  # stops whoever would have to wait
            if next(looks):
                raise HaltedError

        def admit():
            nonlocal looks
            looks = iter((False, True))
            return pacer.admit(lambda kind: 100, halt)

        looks, halt.check = None, check
        first, second = admit(), admit()
        pacer.release(first, [RateLimit("tokens", 340, 240)], got_reply=True)
        admit()
        self.assertRaises(HaltedError, admit)
        pacer.release(second, [RateLimit("tokens", 340, 140)], got_reply=True)
        self.assertRaises(HaltedError, admit)

    def test_concurrency_falls_on_429s_without_a_hint(self):
        self.make_task(60)
        provider = self.serve(lambda call: right(call, delay_s=0.05), concurrency=3)
        run = self.run_model("--workers", 30, "--max-attempts", 1, model="claude-haiku-4-5")
        self.assertEqual(run["score"], 1.0)
        self.assertTrue(0 < provider.statuses[429] < 60, provider.statuses)

    def test_limits_set_by_hand_space_the_requests(self):
        self.make_task(6)
        arrivals = []
        self.serve(lambda call: arrivals.append(time.monotonic()) or right(call))
        self.run_model("--rpm", 300)
        self.assertGreater(arrivals[-1] - arrivals[0], 0.6)  # five gaps of 0.2 s, less start-up
        arrivals.clear()
        self.run_model("--tpm", 590_000, "--max-output-tokens", 100_000)
        self.assertGreater(arrivals[-1] - arrivals[0], 0.6)  # 10,000 short, at 9,833 a second

    def test_connections_are_kept_alive(self):
        self.make_task(40)
        provider = self.serve()
        self.run_model("--workers", 2)
        self.assertLessEqual(provider.connections, 2)
