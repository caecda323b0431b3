"""What calls cost, what they may cost at most, and users' own prices files."""

import json
import lzma
import random
import unittest

from support import DATA, ORACLES, FolderTest, needs_data
from support.wires import (
    NOW,
    PRICES,
    chat_reply,
    decoded,
    gemini_reply,
    messages_reply,
    model,
    responses_reply,
)

from extraction_bench.errors import InputError
from extraction_bench.providers.exchange import Usage
from extraction_bench.providers.prices import load_prices

HOUR, DAY = 3600, 86400
NEW_YEAR = NOW + 6 * DAY + 12 * HOUR
PEAK = NOW - 3 * HOUR
THOUSANDS = Usage(input=1000, output=1000)


class CostTest(unittest.TestCase):
    def assert_usd(self, found, expected):
        self.assertAlmostEqual(found, expected, places=10)

    def test_replies_cost_what_the_providers_formulas_give(self):
        deepseek = {
            "prompt_tokens": 5000,
            "prompt_cache_hit_tokens": 1000,
            "completion_tokens": 400,
        }
        hourly = messages_reply()
        hourly["usage"]["cache_creation"] = {"ephemeral_1h_input_tokens": 1000}
        cases = [
            (model("gpt-6-luna"), chat_reply(), 0.000685),
            (model("gpt-6-luna", mechanism="tool"), responses_reply(), 0.000685),
            (model("claude-sonnet-5"), messages_reply(), 0.0137),
            (model("claude-sonnet-5"), hourly, 0.0152),
            (model("deepseek-flash"), {**chat_reply(), "usage": deepseek}, 0.001686),
            (model("gemini-3.8-flash"), gemini_reply(), 0.002625),
        ]
        for found, reply, usd in cases:
            with self.subTest(found.name):
                self.assert_usd(found.cost_usd(decoded(found, reply).usage, PEAK), usd)

    def test_deepseek_is_half_price_off_peak_but_never_on_the_list(self):
        found, midnight = model("deepseek-flash"), NOW - 12 * HOUR
        hours = [h for h in range(72) if found.cost_usd(THOUSANDS, midnight + h * HOUR) > 0.001]
        self.assertEqual(hours, [1, 2, 3, 6, 7, 8, 9])  # Friday, and none at the weekend
        self.assert_usd(found.cost_usd(THOUSANDS, NOW), 0.00075)
        self.assert_usd(found.list_usd(THOUSANDS), 0.0015)

    def test_a_tier_reprices_the_whole_request_and_counts_cached_input(self):
        found = model("claude-haiku-5-5")
        self.assert_usd(found.list_usd(Usage(input=100_000, output=1000)), 0.0105)
        self.assert_usd(found.list_usd(Usage(100_000, cache_read=1000, output=1000)), 0.05255)

    def test_a_dated_change_starts_at_midnight_utc(self):
        found = model("gemini-3.8-flash", now=NEW_YEAR)
        self.assert_usd(found.cost_usd(THOUSANDS, NEW_YEAR - 1), 0.0045)
        self.assert_usd(found.list_usd(THOUSANDS), 0.009)
        just_before = model("gemini-3.8-flash", now=NEW_YEAR - 60)
        self.assert_usd(just_before.worst_case_usd(600, 1000), 0.009)

    def test_service_tiers_regions_and_batches(self):
        found = model("gpt-6-sol")
        self.assert_usd(found.cost_usd(THOUSANDS, NOW, "priority"), 0.024)
        self.assert_usd(found.cost_usd(THOUSANDS, NOW, "flex"), 0.006)
        self.assert_usd(found.cost_usd(THOUSANDS, NOW, "flex", batch=True), 0.006)
        regional = model("gpt-6-sol", base_url="https://eu.api.openai.com/v1")
        self.assert_usd(regional.list_usd(THOUSANDS), 0.0132)
        self.assert_usd(model("deepseek-flash").list_usd(THOUSANDS, batch=True), 0.0015)

    def test_an_unknown_price_is_not_zero_but_a_local_model_is_free(self):
        for name in ("openai/new", "openrouter/a/b", "azure/gpt-6-sol", "mine"):
            found = model(name, base_url="http://localhost")
            costs = found.list_usd(THOUSANDS), found.cost_usd(THOUSANDS, NOW)
            self.assertEqual((*costs, found.worst_case_usd(1, 1)), (None, None, None))
        self.assertEqual(model("ollama/m").worst_case_usd(1000, 1000), 0)
        self.assert_usd(model("ollama/m", price=(1, 2)).list_usd(THOUSANDS), 0.003)

    def test_the_worst_case_is_no_looser_than_promised(self):
        found = model("gpt-6-sol")
        self.assert_usd(found.worst_case_usd(9600, 4000), 10_000 * 2.5e-6 + 0.04)
        self.assert_usd(found.worst_case_usd(9600, 4000, batch=True), 0.0325)
        self.assert_usd(found.worst_case_usd(10**9, 4000), 922_000 * 5e-6 + 0.06)
        self.assert_usd(model("claude-haiku-4-5").worst_case_usd(10**7, 4000), 0.27 * 1.1)

    def test_no_possible_bill_is_above_the_worst_case(self):
        rng = random.Random(0)
        for found in list(map(model, PRICES.entries)) * 50:
            size = rng.choice([10, 99_800, 199_900, 271_900, 500_000])
            tokens = min(size + found.provider.hidden_tokens, found.context_tokens)
            tokens = rng.choice([tokens, rng.randrange(tokens)])
            usage = Usage(
                **{rng.choice(["input", "cache_read", "cache_write"]): tokens}, output=4000
            )
            bill = found.cost_usd(usage, NOW + rng.randrange(600))
            self.assertLessEqual(bill, found.worst_case_usd(size, 4000) + 1e-12)


class EstimateTest(unittest.TestCase):
    def test_reasoning_is_expected_only_when_on_and_within_the_limit(self):
        def expected(**settings):
            return model("deepseek-flash", **settings).expected_usage(10_000, 70)

        self.assertEqual(expected(reasoning="off").reasoning, 0)
        self.assertEqual(expected(max_output_tokens=300).total_output, 300)
        self.assertLess(expected(reasoning="low").reasoning, expected(reasoning="max").reasoning)

    @needs_data
    def test_kleister_is_expected_to_cost_what_its_published_tokens_did(self):
        rows = lzma.decompress((DATA / "kleister-nda/dev-0/in.tsv.xz").read_bytes()).splitlines()
        sizes = [len(row.decode().split("\t")[5].replace("\\n", "\n")) + 1200 for row in rows]
        runs = json.loads((ORACLES / "kleister-published/expected.json").read_bytes())["runs"]
        total = 0
        for found in map(model, PRICES.defaults):
            usd = sum(found.list_usd(found.expected_usage(size, 70)) for size in sizes)
            total += usd
            if found.provider.name != "gemini":
                tokens = runs[found.name]["tokens"]
                rates = found.entry.tariff.rates
                published = (tokens["input"] * rates.input + tokens["output"] * rates.output) / 1e6
                self.assertAlmostEqual(usd / published, 1, delta=0.07, msg=found.name)
        self.assertLess(total, 5)


class PricesFileTest(FolderTest):
    MINIMAL = {"provider": "anthropic", "input": 1, "output": 2}

    def test_a_new_model_needs_three_keys(self):
        document = {"models": {"simulated-a": self.MINIMAL}, "defaults": ["simulated-a"]}
        prices = load_prices(self.write("p.json", json.dumps(document).encode("utf-16")))
        found = model("simulated-a", prices=prices)
        self.assertEqual((found.mechanism, found.simulated), ("tool", True))
        self.assertAlmostEqual(found.list_usd(Usage(cache_read=1000, output=1000)), 0.003)
        self.assertEqual(prices.defaults, ("simulated-a",))
        self.assertIn("gpt-6-sol", prices.entries)

    def test_new_rates_replace_the_money_and_keep_the_rest(self):
        entries = {"deepseek-flash": {"input": 1, "output": 2}, "gpt-6-sol": {"context": 9.0}}
        prices = load_prices(self.write("p.json", {"models": entries}))
        found = model("deepseek-flash", prices=prices)
        self.assertAlmostEqual(found.cost_usd(THOUSANDS, NOW), 0.003)
        self.assertEqual(found.reasoning, "high")
        self.assertEqual(
            prices.entries["gpt-6-sol"], PRICES.entries["gpt-6-sol"]._replace(context=9)
        )

    def test_mistakes_are_explained(self):
        def entry(**changes):
            return {"models": {"m": {**self.MINIMAL, **changes}}}

        cases = [
            (entry(input=-1), "model 'm': 'input' is -1; it must be a number of dollars"),
            (entry(input="$1", output=True), "(?s)2 problems.*'input'.*'output'"),
            (entry(output=float("nan")), "'output' is nan"),
            (entry(cache_raed=1), "Did you mean 'cache_read'"),
            (entry(provider=["openai"]), "one of openai, anthropic"),
            (entry(tiers=[{"above": 5}]), "tiers: 'input_factor' is missing"),
            (entry(changes=[{"from": "2027-02-30", "input": 1, "output": 1}]), "a date such as"),
            (entry(reasoning=["low"], default_reasoning="off"), "add it to 'reasoning'"),
            ({"models": {"gpt-6-sol": {"input": 1}}}, "'output' is missing"),
            ({"models": {"m": 3}}, "write an object"),
            ({"models": {}, "defaults": ["gpt-6-lnua"]}, "Did you mean 'gpt-6-luna'"),
            ({"m": self.MINIMAL}, "'models' is missing"),
            ({"format": 2, "models": {}}, "Upgrade"),
            ([], "write an object"),
            ('{"models": {},}', "not valid JSON"),
        ]
        for document, expected in cases:
            with self.subTest(expected), self.assertRaisesRegex(InputError, expected) as caught:
                load_prices(self.write("p.json", document))
            self.assertIn("p.json", str(caught.exception))

    def test_every_bundled_price_has_a_date_and_a_source(self):
        self.assertEqual([n for n, e in PRICES.entries.items() if not (e.date and e.source)], [])
        providers = [PRICES.entries[name].provider for name in PRICES.study]
        self.assertEqual(providers, ["openai", "anthropic", "deepseek", "gemini"])
