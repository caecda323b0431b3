"""Promise 1, against a server that keeps the true bill."""

import random
import re
import threading
from dataclasses import replace
from datetime import datetime, timedelta, timezone

from support import needs_posix
from support.paid_runs import PRICES, PaidRunTest, right, wait_until

from extraction_bench.demo.simulator.actions import Drop

OPENAI_HIDDEN_TOKENS = 400


def longest(call, **options):
    return right(call, output_tokens=call.max_output_tokens, **options)


class CapTest(PaidRunTest):
    def test_the_cap_holds_through_dense_tokens_drops_kills_and_restarts(self):
        self.make_task(400, padding="语" * 1000)
        chance = random.Random(1)

        def respond(call):
            answer = longest(call, delay_s=chance.random() / 20)
            return Drop(answer) if chance.random() < 0.1 else answer

        provider = self.serve(respond, tokens_per_byte=1.0)
        for model, cap in (("gpt-6-sol", 4.0), ("claude-sonnet-5", 4.0)):
            with self.subTest(model):
                before, calls = provider.bill_usd(PRICES), len(provider.calls)
                flags = ("--workers", 64, "--max-usd", cap, "--partial")
                victim = self.start("run", "--model", model, *flags)
                wait_until(lambda calls=calls: len(provider.calls) >= calls + 45)
                victim.kill()
                victim.communicate()
                for _ in range(2):
                    run = self.run_model(*flags, model=model, status=3)
                bill = provider.bill_usd(PRICES) - before
                self.assertTrue(cap / 2 < bill <= cap, bill)
                self.assertTrue(bill <= run["cost_usd"] + run["unconfirmed_usd"] <= cap, run)

    def test_reported_cost_is_the_bill_over_every_attempt_and_token_class(self):
        self.make_task(4)

        def respond(call):
            tokens = {"input_tokens": 600, "cached_tokens": 200, "cache_write_tokens": 300}
            answer = right(call, output_tokens=400, reasoning_tokens=300, **tokens)
            return replace(answer, content="", finish="cut_off") if call.attempt == 1 else answer

        provider = self.serve(respond)
        costs = [self.run_model(model=m)["cost_usd"] for m in ("gpt-6-luna", "claude-sonnet-5")]
        self.assertAlmostEqual(
            costs[0], 8 * (100 * 0.1 + 200 * 0.01 + 300 * 0.125 + 400 * 0.5) / 1e6
        )
        self.assertAlmostEqual(sum(costs), provider.bill_usd(PRICES))

    def test_calls_that_do_not_fit_together_wait_their_turn(self):
        self.make_task(12)
        provider = self.serve(lambda call: right(call, delay_s=0.02))
        # Each reserves a little over $0.04, so two fit at once and three do not.
        run = self.run_model("--workers", 12, "--max-usd", 0.11, model="gpt-6-sol")
        self.assertEqual((run["done"], provider.peak_concurrency), (12, 2))

    def test_a_refusal_sends_nothing_and_names_a_sufficient_cap(self):
        self.make_task(20)
        self.serve()
        message = self.run_model("--max-usd", 0.001, model="gpt-6-sol", status=2)["error"]
        self.assertEqual((self.asked(), (self.folder / "runs").exists()), ([], False))
        enough = re.search(r"--max-usd ([\d.]+) would do", message)[1]
        self.run_model("--max-usd", enough, model="gpt-6-sol")
        self.run_model("--max-usd", 0, model="gpt-6-sol")  # nothing is left to refuse
        self.assertEqual(len(self.asked()), 20)

    def test_a_cap_of_zero_spends_nothing(self):
        self.make_task(3)
        self.serve()
        self.run_model("--max-usd", 0, status=2)
        self.run_model("--max-usd", 0, "--partial", status=3)
        self.assertEqual(self.asked(), [])

    def test_one_cap_covers_all_providers_side_by_side(self):
        self.make_task(100)
        both_started = threading.Barrier(2)
        started = set()

        def respond(call):
            if call.provider not in started:
                started.add(call.provider)
                both_started.wait(30)
            return longest(call)

        provider = self.serve(respond)
        models = "gpt-6-sol,claude-sonnet-5"
        self.bench("all", "--models", models, "--max-usd", 1, "--partial", status=3)
        self.assertTrue(0.5 < provider.bill_usd(PRICES) <= 1)

    def test_usage_above_the_reservation_stops_the_run(self):
        self.make_task(10)
        self.serve(lambda call: right(call, output_tokens=1_000_000))
        run = self.run_model("--workers", 1, status=2)
        self.assertIn("reservation", run["problem"])
        self.assertEqual((self.asked(), run["done"]), ([1], 1))
        self.assertGreater(run["cost_usd"], 0.5)

    def test_an_unknown_price_is_never_zero(self):
        self.make_task(2)
        server = (
            "--base-url",
            self.serve(lambda c: right(c, input_tokens=90, output_tokens=10)).compatible_url,
        )
        self.assertIn("--price", self.run_model(*server, model="m", status=2)["error"])
        self.assertIsNone(self.run_model(*server, "--max-usd", "none", model="m")["cost_usd"])
        self.assertAlmostEqual(
            self.run_model(*server, "--price", "1,1", model="m")["cost_usd"], 2e-4
        )
        self.assertEqual(self.run_model(*server, "--max-usd", 0, model="vllm/m")["cost_usd"], 0)

    def test_a_price_and_an_address_for_one_model_do_not_reach_a_listed_one(self):
        self.make_task(2)
        provider = self.serve()
        flags = (
            "--models",
            "gpt-6-sol,mine",
            "--price",
            "0,0",
            "--base-url",
            provider.compatible_url,
        )
        costs = {run["model"]: run["cost_usd"] for run in self.bench_json("all", *flags)["runs"]}
        self.assertEqual((costs["mine"], costs["gpt-6-sol"] > 0), (0, True))
        self.assertEqual({c.provider for c in provider.calls if c.model == "gpt-6-sol"}, {"openai"})

    def test_a_cap_without_room_for_one_call_does_not_fit(self):
        self.make_task(2)
        estimate = self.bench_json("estimate", "--model", "gpt-6-sol", "--max-usd", 0.03)
        self.assertEqual((estimate["expected_usd"] < 0.03, estimate["fits"]), (True, False))

    def test_the_worst_case_is_a_token_for_every_byte_that_the_provider_gets(self):
        self.make_task(3, padding='"Größe"\n\\' * 50)
        provider = self.serve()
        models = ("gpt-6-luna", "gpt-6-sol")
        flags = ("--recovery", "local", "--max-output-tokens", 100)
        rows = self.bench_json("estimate", "--models", ",".join(models), *flags)["models"]
        for name, row in zip(models, rows):
            self.run_model(*flags, model=name)
            sizes = [int(c.headers["content-length"]) for c in provider.calls if c.model == name]
            _, output, _, dearest_input = PRICES[name]
            worst = sum(
                (size + OPENAI_HIDDEN_TOKENS) * dearest_input + 100 * output for size in sizes
            )
            self.assertAlmostEqual(row["worst_case_usd"], worst / 1e6, places=8)

    def test_an_off_peak_cost_is_reported_with_its_full_price(self):
        self.make_task(2)
        self.serve(lambda call: right(call, input_tokens=100, output_tokens=0))
        another_day = (datetime.now(timezone.utc) + timedelta(days=2)).isoweekday()
        off_peak = {"factor": 0.25, "peak_hours_utc": [0], "peak_weekdays": [another_day]}
        entry = {"provider": "openai", "input": 4, "output": 4, "off_peak": off_peak}
        self.write("mine.json", {"models": {"mine": entry}})
        self.run_model("--prices", "mine.json", model="mine")
        [run] = self.bench_json("report")["runs"]
        self.assertEqual((run["usd_per_1000"], run["full_usd_per_1000"]), (0.1, 0.4))

    def test_the_estimate_learns_from_real_usage(self):
        self.make_task(9)
        self.serve(lambda call: right(call, input_tokens=500, output_tokens=2000))
        self.run_model("--limit", 2)
        [row] = self.bench_json("estimate", "--model", "gpt-6-luna")["models"]
        each = (500 * 0.1 + 2000 * 0.5) / 1e6
        self.assertEqual((row["left"], row["based_on_answers"]), (7, 2))
        self.assertAlmostEqual(row["expected_usd"], 7 * each)
        self.assertAlmostEqual(row["usd_per_1000"], 1000 * each)

    @needs_posix
    def test_a_full_disk_stops_the_run_before_more_is_spent(self):
        import resource

        self.make_task(60)
        provider = self.serve()
        done = self.bench(
            *("run", "--model", "gpt-6-luna", "--workers", 1),
            status=2,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000)),
        )
        self.assertIn("cannot write", done.stderr)
        self.assertLess(len(provider.calls), 10)
        run = self.run_model()
        self.assertLessEqual(len(provider.calls), 61)
        self.assertGreaterEqual(
            run["cost_usd"] + run["unconfirmed_usd"] + 1e-12, provider.bill_usd(PRICES)
        )

    def test_an_unwritable_folder_stops_the_run_before_anything_is_spent(self):
        self.make_task(2)
        self.serve()
        self.write("runs", "a file where the folder should be")
        self.assertIn("cannot write", self.run_model(status=2)["error"])
        self.assertEqual(self.asked(), [])
