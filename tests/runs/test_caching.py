"""Prompt caching, against the simulator's own bill."""

import json

from support.paid_runs import PRICES, PaidRunTest

import extraction_bench as bench

LONG = {"long": {"system": "Read every line with care. " * 800}}


class CachingTest(PaidRunTest):
    def start_provider(self, **options):
        self.serve(**options)
        self.use_env()

    def marked(self):
        bodies = (json.dumps(call.body) for call in self.provider.calls)
        return ["cache_control" in body or "cache_breakpoint" in body for body in bodies]

    def test_the_prefix_is_written_once_and_the_saving_is_estimated_and_reported(self):
        self.make_task(10, prompts=LONG)
        for model, density in (("claude-sonnet-5", 3.0), ("gpt-6-sol", 4.95)):
            with self.subTest(model):
                self.start_provider(tokens_per_byte=1 / density)
                task = bench.load_task(self.folder)
                expected = bench.estimate(task, model).expected_usd
                (result,) = bench.run(task, model)
                bill, tokens = self.provider.bill_usd(PRICES), self.provider.bill()[model]
                self.assertEqual(tokens.cached, 9 * tokens.cache_write)
                self.assertGreater(tokens.cached, 0.8 * tokens.input)
                self.assertAlmostEqual(result.cost_usd, bill)
                self.assertAlmostEqual(expected / bill, 1, delta=0.25)
                uncached = self.provider.bill_usd({model: PRICES[model][:2]})
                (run,) = (r for r in bench.report(task).to_json()["runs"] if r["model"] == model)
                self.assertAlmostEqual(run["cache_saving_usd"], uncached - bill, places=6)
                self.assertIn("Saved by caching", self.read("results.md"))

    def test_one_document_is_not_marked_and_belongs_to_the_same_run(self):
        self.make_task(3, prompts=LONG)
        self.start_provider()
        for limit in (1, 3):
            bench.run(bench.load_task(self.folder, limit=limit), "claude-sonnet-5")
        self.assertEqual((self.marked(), len(self.run_folders())), ([False, True, True], 1))

    def test_a_short_or_varying_prefix_is_not_marked(self):
        varying = {"system": LONG["long"]["system"] + "{{document}}", "user": "Invoice 1"}
        self.make_task(3, prompts={"short": {}, "varying": varying})
        self.start_provider()
        bench.run(bench.load_task(self.folder), "claude-sonnet-5")
        self.assertEqual(self.marked(), [False] * 6)
