"""Bedrock, Vertex, Mistral and Azure: names, prices, and whole runs against the simulator."""

import contextlib
import io
import itertools
import unittest

from support.paid_runs import PaidRunTest, number, right
from support.wires import PROMPT, model, sent

import extraction_bench
from extraction_bench.demo.simulator.actions import Answer, Failure
from extraction_bench.demo.simulator.server import KEYS
from extraction_bench.errors import InputError
from extraction_bench.providers.exchange import Usage
from extraction_bench.providers.prices import load_prices

AWS = {"AWS_REGION": "eu-west-1"}
RUNTIME = "https://bedrock-runtime.eu-west-1.amazonaws.com"
MILLION_OUT = Usage(input=0, output=10**6)


def google(location):
    return {"GOOGLE_CLOUD_PROJECT": "p", "GOOGLE_CLOUD_LOCATION": location}


class NameTest(unittest.TestCase):
    def test_a_clouds_id_takes_the_makers_price_and_the_regions_surcharge(self):
        """Dollars per million output tokens, from litellm 1.114.2 and genai-prices 0.4.0."""
        cases = [
            ("bedrock/global.anthropic.claude-opus-5-5", AWS, 20),
            ("bedrock/eu.anthropic.claude-haiku-4-5-20251001-v1:0", AWS, 5.5),
            ("bedrock/us-gov.anthropic.claude-sonnet-5-5", {"AWS_REGION": "us-gov-west-1"}, 12),
            ("bedrock/anthropic.claude-sonnet-5", AWS, 11),
            ("bedrock/us.openai.gpt-6.1-terra", AWS, 5.5),
            ("bedrock/qwen.qwen3-32b-v1:0", AWS, None),
            ("vertex/claude-haiku-4-5@20251001", google("global"), 5),
            ("vertex/claude-opus-5-5", google("europe-west1"), 22),
            ("vertex/gemini-3.5-flash-lite", google("eu"), 2.75),
            ("mistral-small-2603", {}, 0.6),
            ("mistral/mistral-large-4", {"MISTRAL_BASE_URL": "https://api.eu.mistral.ai"}, 2.31),
        ]
        for name, environ, dollars in cases:
            with self.subTest(name):
                cost = model(name, environ).cost_usd(MILLION_OUT, 0)
                self.assertEqual(cost and round(cost, 6), dollars)
        own = model("bedrock/eu.anthropic.claude-sonnet-5", AWS, price=(1, 3))
        self.assertEqual(own.cost_usd(MILLION_OUT, 0), 3)

    def test_bedrock_takes_any_of_its_addresses_as_pasted(self):
        for end in ("", "/anthropic", "/anthropic/v1/messages", "/openai/v1"):
            for name, path in (
                ("us.anthropic.claude-sonnet-5", "/anthropic/v1/messages"),
                ("us.openai.gpt-6-sol", "/openai/v1/chat/completions"),
            ):
                found = model(f"bedrock/{name}", base_url=RUNTIME + end)
                self.assertEqual(found.encode(PROMPT).url, RUNTIME + path)

    def test_a_missing_or_odd_setting_is_named(self):
        cases = [
            ("bedrock/us.anthropic.claude-sonnet-5", {}, "AWS_REGION"),
            ("bedrock/us.anthropic.claude-sonnet-5", {"AWS_REGION": "a.test/"}, "AWS_REGION"),
            ("bedrock/claude-sonnet-5", AWS, "global.anthropic.claude-sonnet-5"),
            ("vertex/claude-sonnet-5", {}, "GOOGLE_CLOUD_PROJECT"),
            ("vertex/gemini-3.8-flash", google("a.test/"), "GOOGLE_CLOUD_LOCATION"),
        ]
        for name, environ, variable in cases:
            with self.subTest(environ):
                self.assertRaisesRegex(InputError, variable, model, name, environ)

    def test_a_pasted_azure_deployment_url_is_cut_to_its_resource(self):
        found = model("azure/d", base_url="https://r.test/openai/deployments/d/chat/completions")
        self.assertEqual(found.encode(PROMPT).url, "https://r.test/openai/v1/chat/completions")

    def test_claude_behind_a_gateway_is_asked_as_claude(self):
        for name, url in (("anthropic.claude-opus-5-5", "http://gate"), ("mine", "https://gate")):
            self.assertNotIn("<tool_call>", str(sent(model(f"anthropic/{name}", base_url=url))))
        found = model("anthropic/anthropic.claude-opus-5-5", base_url="http://gate")
        self.assertEqual((found.mechanism, found.priced), ("strict", False))


class RunTest(PaidRunTest):
    def test_each_cloud_takes_every_mechanism_and_a_feedback_turn(self):
        self.make_task(1)
        self.serve(lambda call: right(call) if call.is_feedback else Answer({"vendor": [1, 2]}))
        self.env["GOOGLE_CLOUD_PROJECT"] = "p"
        self.use_env()
        self.enter(contextlib.redirect_stderr(io.StringIO()))
        task = extraction_bench.load_task(self.folder / "task.json")
        names = (
            "bedrock/global.anthropic.claude-opus-5-5",
            "bedrock/eu.anthropic.claude-haiku-4-5-20251001-v1:0",
            "bedrock/us.openai.gpt-6-luna",
            "vertex/gemini-3.8-flash",
            "vertex/claude-sonnet-5@default",
            "mistral-small-2603",
        )
        for name, mechanism in itertools.product(names, (None, "tool", "prompt")):
            with self.subTest(name=name, mechanism=mechanism):
                options = extraction_bench.Options(mechanism=mechanism)
                [run] = extraction_bench.run(task, name, options=options)
                self.assertEqual((run.score, run.unconfirmed_usd), (1.0, 0))
                self.assertGreater(run.cost_usd, 0)
        self.assertEqual(self.provider.rejections, {})

    def test_bedrock_signs_with_access_keys_and_reads_its_own_errors(self):
        self.make_task(3)
        faults = {1: Failure("overloaded"), 2: Failure("too_long")}
        self.serve(lambda call: (call.attempt == 1 and faults.get(number(call))) or right(call))
        del self.env["AWS_BEARER_TOKEN_BEDROCK"]
        name = "bedrock/eu.anthropic.claude-sonnet-5"
        self.assertIn("AWS_ACCESS_KEY_ID", self.bench("run", "--model", name, status=2).stderr)
        self.env.update(AWS, AWS_ACCESS_KEY_ID=KEYS["bedrock"], AWS_SECRET_ACCESS_KEY="s3cr3t/+9z")
        run = self.run_model(model=name)
        self.assertEqual((run["done"], run["unusable"], run["unconfirmed_usd"]), (3, 1, 0))
        signature = self.provider.calls[0].headers["authorization"]
        self.assertIn("/eu-west-1/bedrock/aws4_request", signature)

    def test_a_deployment_is_the_same_as_a_listed_model(self):
        entry = {"same_as": "gpt-6-sol", "price_factor": 1.2}
        prices = load_prices(self.write("prices.json", {"models": {"azure/eu": entry}}))
        found = model("azure/eu", prices=prices, base_url="https://r.test")
        self.assertEqual((found.provider.name, found.cost_usd(MILLION_OUT, 0)), ("azure", 12))
        self.assertEqual(sent(found)["prompt_cache_options"], {"mode": "explicit"})
        wrong = self.write("wrong.json", {"models": {"azure/eu": {"same_as": "gpt-6-sool"}}})
        self.assertRaisesRegex(InputError, "gpt-6-sol", load_prices, wrong)
