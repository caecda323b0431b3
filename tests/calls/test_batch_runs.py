"""`--batch` against both batch APIs: half price, under the cap, and never submitted twice."""

from support.paid_runs import PRICES, PaidRunTest, number, right, wait_until

from extraction_bench.demo.simulator.actions import Answer, Drop, Expire, Failure, Hang

MODELS = ("gpt-6-sol", "claude-sonnet-5")


class BatchTest(PaidRunTest):
    def each_model(self, respond=right, documents=5, **options):
        for model in MODELS:
            self.make_task(documents)
            self.serve(respond, **options)
            yield model

    def test_one_ordinary_call_then_a_batch_that_the_same_command_collects(self):
        for model in self.each_model(batch_polls=None):
            for flags in (["--batch"], ["--batch"], []):
                run = self.run_model(*flags, model=model, status=3)
            self.assertEqual((self.asked(), len(self.provider.batches.created)), ([1], 1))
            self.assertGreater(run["unconfirmed_usd"], 4 * 0.02)
            self.provider.batches.end()
            run = self.run_model("--batch", model=model)
            self.assertEqual((run["score"], run["unconfirmed_usd"]), (1.0, 0))
            self.assertAlmostEqual(run["cost_usd"], self.provider.bill_usd(PRICES))
            self.assertEqual(
                [bool(call.batch) for call in self.provider.calls], [False, *[True] * 4]
            )

    def test_an_open_batch_is_found_again_after_the_ledger_is_lost(self):
        for model in self.each_model(batch_polls=None):
            self.run_model("--batch", model=model, status=3)
            for ledger in self.folder.rglob("ledger"):
                ledger.unlink()
            self.provider.batches.end()
            run = self.run_model("--batch", model=model)
            self.assertEqual(self.asked(), [1, 2, 3, 4, 5])
            self.assertAlmostEqual(run["cost_usd"], self.provider.bill_usd(PRICES))

    def test_expired_failed_and_poor_answers_are_asked_again_in_the_next_batch(self):
        first = {2: Expire(), 3: Failure("server_error"), 4: Answer("no"), 5: Failure("too_long")}

        def respond(call):
            return first.get(number(call), right(call)) if call.attempt == 1 else right(call)

        for model in self.each_model(respond):
            run = self.run_model("--batch", "--wait", model=model)
            self.assertEqual(self.asked(), [1, 2, 2, 3, 3, 4, 4, 5])
            self.assertEqual((run["done"], run["unusable"], run["unconfirmed_usd"]), (5, 1, 0))

    def test_batches_are_split_to_fit_the_cap(self):
        for model in self.each_model(documents=7):
            # A request reserves a little over $0.02 in a batch, so three fit at a time.
            self.run_model("--batch", "--wait", "--max-usd", 0.08, model=model)
            self.assertEqual((len(self.provider.batches.created), len(self.asked())), (2, 7))

    def test_a_batch_that_fills_the_cap_is_still_collected(self):
        self.make_task(9)
        self.serve(batch_polls=None)
        flags = ("--batch", "--max-usd", 0.07)
        self.assertIn("no room", self.run_model(*flags, model=MODELS[0], status=3)["problem"])
        self.provider.batches.polls = 1
        self.provider.batches.end()
        self.assertEqual(self.run_model(*flags, "--wait", model=MODELS[0])["score"], 1.0)

    def test_other_models_go_on_once_a_batch_has_given_its_reservation_back(self):
        self.make_task(5)
        self.serve(lambda call: right(call, delay_s=0.2 * (call.provider == "deepseek")))
        models = ("--models", "gpt-6-sol,deepseek-v4-pro", "--workers", 1, "--reasoning", "off")
        self.bench("all", *models, "--batch", "--wait", "--max-usd", 0.1)

    def test_a_lost_reply_or_a_kill_during_creation_never_submits_twice(self):
        for fault in (Drop(), Hang()):
            for model in self.each_model():
                self.provider.batches.create_faults.append(fault)
                flags = ("--batch", "--tag", type(fault).__name__)
                process = self.start("run", "--model", model, *flags)
                wait_until(lambda: self.provider.batches.created)
                if isinstance(fault, Hang):
                    process.kill()
                process.communicate()
                self.provider.batches.end()
                self.assertEqual(self.run_model(*flags, "--wait", model=model)["score"], 1.0)
                self.assertEqual(len(self.provider.batches.created), 1)
                self.assertEqual(self.asked(), [1, 2, 3, 4, 5])

    def test_results_that_do_not_download_leave_the_batch_open(self):
        for model in self.each_model():
            flags = ("--batch", "--wait")
            for body in (b"<html>Sign in to the network</html>", b"", b'{"error": "blocked"}'):
                self.provider.batches.download = body
                self.assertIn(
                    "stays open", self.run_model(*flags, model=model, status=3)["problem"]
                )
            self.provider.batches.download = None
            run = self.run_model(*flags, model=model)
            self.assertEqual((run["score"], run["unconfirmed_usd"]), (1.0, 0))
            self.assertEqual(self.asked(), [1, 2, 3, 4, 5])

    def test_a_refused_batch_frees_its_reservation(self):
        for model in self.each_model():
            self.provider.batches.create_faults.append(Failure("no_credit"))
            self.assertEqual(self.run_model("--batch", model=model, status=2)["unconfirmed_usd"], 0)

    def test_a_bad_request_is_found_before_any_batch(self):
        self.make_task(9)
        self.serve(lambda call: Failure("bad_request"))
        self.run_model("--batch", status=2)
        self.assertFalse(self.provider.batches.created)

    def test_a_cancelled_batch_keeps_what_it_answered(self):
        for model in self.each_model(batch_polls=None):
            self.provider.batches.done_before_cancel = 1
            self.run_model("--batch", model=model, status=3)
            for _ in range(2):
                run = self.run_model("--cancel-batch", model=model, status=3)
            self.assertIn("without --cancel-batch", run["problem"])
            self.assertEqual((run["done"], run["unconfirmed_usd"]), (2, 0))
            self.run_model(model=model)
            self.assertEqual(self.asked(), [1, 2, 3, 4, 5])

    def test_a_discount_that_decides_the_recommendation_is_named(self):
        # At $2 a million, input costs $2 per 1,000 documents with one and $3 with the other.
        tokens = {"anthropic": 1000, "openai": 1500}
        self.serve(lambda call: right(call, input_tokens=tokens[call.provider], output_tokens=0))
        self.make_task(20, padding="x " * 1000)
        self.run_model(model="claude-sonnet-5")
        self.run_model("--batch", "--wait", model="gpt-6-sol")
        found = self.bench_json("report")
        sol = next(run for run in found["runs"] if run["model"] == "gpt-6-sol")
        self.assertAlmostEqual(sol["usd_per_1000"], (3 + 19 * 1.5) / 20)
        self.assertAlmostEqual(sol["full_usd_per_1000"], 3)
        reason = found["recommendation"]["reason"]
        self.assertRegex(reason, r"^Use gpt-6-sol, .*is for batches")
        self.assertIn("$3.00 for gpt-6-sol, and the choice would be claude-sonnet-5.", reason)
        self.assertIn("gpt-6-sol (batch)", self.read("results.md"))
        hurried = self.bench_json("report", "--max-p95", 60)["recommendation"]
        self.assertEqual(hurried["model"], "claude-sonnet-5")

    def test_the_estimate_shows_both_prices_and_deepseek_has_no_batches(self):
        self.make_task(5)
        self.serve()
        sol, flash = self.bench_json("estimate", "--models", "gpt-6-sol,deepseek-flash")["models"]
        self.assertAlmostEqual(sol["batch_usd"], sol["expected_usd"] / 2)
        self.assertIsNone(flash["batch_usd"])
        self.assertIn(
            "no batch API", self.run_model("--batch", model="deepseek-flash", status=2)["error"]
        )
