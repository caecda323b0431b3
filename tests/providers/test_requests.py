"""Names, addresses, settings and the requests that they lead to."""

import json
import random
import unittest

from support.wires import (
    PRICES,
    PROMPT,
    SCHEMA,
    chat_call,
    chat_reply,
    gemini_reply,
    messages_reply,
    model,
    responses_reply,
    sent,
)

from extraction_bench.errors import InputError
from extraction_bench.providers.exchange import Attachment, RefusedCombinationError

LOCAL = "http://127.0.0.1:9"
CHAT = "/chat/completions"
NAMED = {"type": "function", "function": {"name": "extract"}}


def with_properties(properties):
    return {**SCHEMA, "properties": properties, "required": list(properties)}


class NameTest(unittest.TestCase):
    def test_a_name_leads_to_an_address_and_the_providers_own_name(self):
        azure = {"AZURE_OPENAI_ENDPOINT": f"{LOCAL}/"}
        dated = {**azure, "OPENAI_API_VERSION": "2026-01-01"}
        deployment = f"/openai/deployments/a%20b{CHAT}?api-version=2026-01-01"
        cases = [
            ("openai/gpt-6-sol", {}, None, f"https://api.openai.com/v1{CHAT}", "gpt-6-sol"),
            ("gpt-6-sol", {"OPENAI_BASE_URL": f"{LOCAL}/v1/"}, None, f"{LOCAL}/v1{CHAT}", None),
            ("gpt-6-sol", {"OPENAI_BASE_URL": "http://localhost"}, LOCAL, LOCAL + CHAT, None),
            ("claude-sonnet-5", {}, LOCAL, f"{LOCAL}/v1/messages", None),
            ("anthropic/smol", {}, f"{LOCAL}/v1", f"{LOCAL}/v1/messages", "smol"),
            ("deepseek-flash", {"DEEPSEEK_BASE_URL": LOCAL}, None, LOCAL + CHAT, None),
            ("org/name", {}, f"{LOCAL}/v1{CHAT}", f"{LOCAL}/v1{CHAT}", None),
            ("ollama/q:7b", {}, None, f"http://localhost:11434/v1{CHAT}", "q:7b"),
            ("vllm/org/m", {"VLLM_BASE_URL": LOCAL}, None, f"{LOCAL}/v1{CHAT}", "org/m"),
            ("openrouter/a/b", {}, None, f"https://openrouter.ai/api/v1{CHAT}", "a/b"),
            ("azure/mine", azure, None, f"{LOCAL}/openai/v1{CHAT}", "mine"),
            ("azure/a b", dated, None, LOCAL + deployment, "a b"),
        ]
        for name, environ, base_url, url, api_name in cases:
            with self.subTest(name=name, url=url):
                found = model(name, environ, base_url=base_url)
                self.assertEqual(found.encode(PROMPT).url, url)
                self.assertEqual(sent(found)["model"], api_name or name)

    def test_azure_takes_a_tool_with_reasoning_through_responses(self):
        for reasoning, path in (("low", "/responses"), (None, "/responses"), ("off", CHAT)):
            found = model("azure/mine", base_url=LOCAL, mechanism="tool", reasoning=reasoning)
            self.assertEqual(found.encode(PROMPT).url, f"{LOCAL}/openai/v1{path}")

    def test_an_unknown_server_needs_no_key_and_gets_nothing_meant_for_openai(self):
        found = model("smol", base_url=LOCAL)
        self.assertEqual(set(sent(found)), {"model", "max_tokens", "response_format", "messages"})
        self.assertFalse(found.provider.needs_key)
        self.assertNotIn("Authorization", found.provider.headers(None))
        self.assertIsNone(found.batch)

    def test_with_a_price_the_provider_is_inferred_from_the_model_name(self):
        self.assertEqual(model("claude-next", price=(1, 2)).provider.name, "anthropic")

    def test_bad_input_is_explained(self):
        cases = [
            ("gpt-6-lnua", {}, "Did you mean 'gpt-6-luna'"),
            ("olama/qwen", {}, "Did you mean 'ollama/qwen'"),
            ("llama", {"price": (1, 2)}, "Unknown model"),
            ("ollama/", {}, "only a provider"),
            ("a\nb", {"base_url": LOCAL}, "not a model's name"),
            ("azure/mine", {}, "AZURE_OPENAI_ENDPOINT"),
            ("gpt-6-sol", {"price": (-1, 2)}, "`price`"),
            ("gpt-6-sol", {"price": (float("nan"), 2)}, "`price`"),
            ("gpt-6-sol", {"mechanism": "tools"}, "Did you mean 'tool'"),
            ("gpt-6-sol", {"reasoning": "hihg"}, "Did you mean 'high'"),
            ("gpt-6-sol", {"max_output_tokens": 0}, "`max_output_tokens`"),
            ("m", {"base_url": "localhost:8000"}, "http://"),
            ("m", {"base_url": "http://localhost:port"}, "malformed"),
            ("m", {"base_url": "http://me:hunter2@localhost"}, "password"),
            ("m", {"base_url": "http://localhost/v1?key=hunter2"}, "before any"),
        ]
        for name, settings, expected in cases:
            with self.subTest(name=name, settings=settings):
                with self.assertRaisesRegex(InputError, expected) as caught:
                    model(name, **settings)
                self.assertNotIn("hunter2", str(caught.exception))

    def test_what_a_provider_would_refuse_is_refused_first(self):
        cases = [
            ("claude-haiku-4-5", {"mechanism": "json"}),
            ("claude-haiku-4-5", {"reasoning": "on", "max_output_tokens": 1024}),
            ("claude-haiku-4-5", {"max_output_tokens": 64001}),
            ("claude-opus-5-6", {"reasoning": "off"}),
            ("gpt-6.1-sol", {"reasoning": "none"}),
            ("gpt-6-luna", {"reasoning": "minimal"}),
            ("gpt-6-luna", {"mechanism": "tool", "max_output_tokens": 15}),
            ("gemini-3.8-flash", {"reasoning": "minimal"}),
            ("gemini-4-carbon", {"reasoning": "xhigh"}),
        ]
        for name, settings in cases:
            with self.subTest(name=name, **settings), self.assertRaises(RefusedCombinationError):
                model(name, **settings)


class MechanismTest(unittest.TestCase):
    def test_default_mechanisms(self):
        names = "gpt-6-luna claude-sonnet-5 claude-sonnet-5-5 deepseek-flash gemini-4-neon"
        found = [model(name).mechanism for name in names.split()]
        self.assertEqual(found, ["strict", "tool", "strict", "json", "strict"])
        self.assertEqual(model("claude-haiku-4-5", reasoning="on").mechanism, "strict")

    def test_reasoning_reaches_each_switch(self):
        cases = [
            ("gpt-6-luna", "off", "reasoning_effort", "none"),
            ("gpt-6-luna", "on", "reasoning_effort", "low"),
            ("deepseek-flash", "none", "thinking", {"type": "disabled"}),
            ("deepseek-flash", "max", "reasoning_effort", "max"),
            ("claude-haiku-4-5", "off", "thinking", None),
            ("claude-haiku-4-5", "on", "thinking", {"type": "enabled", "budget_tokens": 2000}),
            ("claude-haiku-4-5", "low", "thinking", {"type": "enabled", "budget_tokens": 1024}),
            ("claude-sonnet-5", "off", "thinking", {"type": "disabled"}),
            ("claude-sonnet-5", "high", "thinking", {"type": "adaptive"}),
            ("claude-sonnet-5-5", "off", "thinking", {"type": "between_tools"}),
            ("openrouter/a/b", "HIGH", "reasoning", {"effort": "high"}),
            ("ollama/q", "off", "reasoning_effort", "none"),
            ("openai/unlisted", None, "reasoning_effort", None),
        ]
        for name, reasoning, key, expected in cases:
            with self.subTest(name=name, reasoning=reasoning):
                self.assertEqual(sent(model(name, reasoning=reasoning)).get(key), expected)

    def test_a_tool_is_forced_where_that_works_and_asked_for_elsewhere(self):
        cases = [
            ("gpt-6-luna", "off", NAMED, False),
            ("gpt-6-luna", "low", {"type": "function", "name": "extract"}, False),
            ("deepseek-flash", "off", NAMED, False),
            ("deepseek-flash", "on", "auto", True),
            ("claude-haiku-4-5", "off", {"type": "tool", "name": "extract"}, False),
            ("claude-haiku-4-5", "on", {"type": "auto"}, True),
            ("claude-opus-5-5", None, {"type": "auto"}, True),
            ("claude-haiku-5-5", "high", {"type": "auto"}, True),  # forcing cancels its thinking
            ("claude-sonnet-5", "high", {"type": "auto"}, True),
            ("llamacpp/m", None, "required", True),
            ("ollama/m", None, None, True),
        ]
        for name, reasoning, choice, asked in cases:
            with self.subTest(name=name, reasoning=reasoning):
                body = sent(model(name, mechanism="tool", reasoning=reasoning))
                self.assertEqual(body.get("tool_choice"), choice)
                self.assertEqual("Call the extract function" in json.dumps(body), asked)

    def test_deepseek_is_strict_only_by_a_tool_on_its_beta_path(self):
        found = model("deepseek-flash", mechanism="strict", base_url="https://api.deepseek.com/v1")
        self.assertEqual(found.encode(PROMPT).url, f"https://api.deepseek.com/beta{CHAT}")
        self.assertIs(sent(found)["tools"][0]["function"]["strict"], True)
        self.assertNotIn("response_format", sent(found))

    def test_json_mode_names_json_and_shows_the_schema(self):
        system = sent(model("deepseek-flash"))["messages"][0]["content"]
        self.assertRegex(system, r"(?s)^Read it\..*JSON")
        self.assertEqual(json.loads(system.splitlines()[-1]), SCHEMA)

    def test_any_text_arrives_unchanged_in_every_listed_combination(self):
        text = 'a"\\\n\x00]} 日本 \\\ud800'
        for name, entry in PRICES.entries.items():
            for mechanism in model(name).provider.mechanisms:
                for reasoning in entry.reasoning:
                    found = model(name, mechanism=mechanism, reasoning=reasoning)
                    body = found.encode(PROMPT._replace(text=text)).body
                    self.assertIn("日本".encode(), body)
                    self.assertEqual(json.dumps(json.loads(body)).count(json.dumps(text)[:-1]), 1)

    def test_every_character_is_escaped_as_the_json_module_would(self):
        chance, found = random.Random(1), model("gpt-6-luna")
        pieces = [*map(chr, range(36)), *'\\\\"\n\n\r\t\fnu/\x7f\u2028é😀', "<text>"]
        for _ in range(500):
            text = "".join(chance.choices(pieces, k=chance.randint(1, 6)))
            body = found.encode(PROMPT._replace(text=text)).body
            self.assertEqual(json.loads(body)["messages"][-1]["content"], text)
            self.assertIn(json.dumps(text, ensure_ascii=False).encode(), body)

    def test_a_changed_template_is_not_served_from_the_cache(self):
        found, other = model("gpt-6-luna"), with_properties({"id": {"type": "string"}})
        sent(found)
        self.assertEqual(
            sent(found, schema=other)["response_format"]["json_schema"]["schema"], other
        )
        self.assertEqual(sent(found, max_output_tokens=9)["max_completion_tokens"], 9)
        self.assertEqual(len(sent(found, system="")["messages"]), 1)

    def test_a_file_that_the_model_cannot_read_is_refused(self):
        with self.assertRaisesRegex(RefusedCombinationError, "application/pdf"):
            sent(
                model("deepseek-flash"), attachments=(Attachment("a.pdf", "application/pdf", b"%"),)
            )


class SchemaTest(unittest.TestCase):
    def test_a_refused_keyword_becomes_words_but_a_field_of_that_name_stays(self):
        schema = with_properties(
            {"format": {"type": "string", "format": "date"}, "n": {"type": "number", "minimum": 0}}
        )
        body = sent(model("deepseek-flash", mechanism="strict"), schema=schema)
        self.assertEqual(
            body["tools"][0]["function"]["parameters"]["properties"],
            {
                **schema["properties"],
                "format": {"type": "string", "description": '(format: "date")'},
            },
        )
        body = sent(model("claude-opus-5-5"), schema=schema)
        self.assertEqual(
            body["output_config"]["format"]["schema"]["properties"],
            {**schema["properties"], "n": {"type": "number", "description": "(minimum: 0)"}},
        )

    def test_anthropic_takes_sixteen_unions(self):
        fits, too_large = (
            with_properties({f"f{i}": SCHEMA["properties"]["total"] for i in range(count)})
            for count in (16, 17)
        )
        self.assertEqual(model("claude-opus-5-5").for_schema(fits).mechanism, "strict")
        self.assertEqual(model("claude-opus-5-5").for_schema(too_large).mechanism, "tool")
        chosen = model("claude-opus-5-5", mechanism="strict")
        for use in (chosen.for_schema, lambda schema: sent(chosen, schema=schema)):
            with self.assertRaisesRegex(RefusedCombinationError, "at most 16 .* has 17"):
                use(too_large)

    def test_openai_takes_a_thousand_enum_values(self):
        schema = with_properties({"code": {"type": "string", "enum": list(map(str, range(1001)))}})
        self.assertEqual(model("gpt-6-luna").for_schema(schema).mechanism, "tool")


class FeedbackTest(unittest.TestCase):
    def later_turns(self, found, earlier):
        body = sent(found, earlier_reply=json.dumps(earlier), feedback="Why")
        turns = body.get("messages") or body.get("input") or body["contents"]
        return turns[[turn.get("role") for turn in turns].index("user") + 1 :]

    def test_every_call_is_answered_and_reasoning_is_kept(self):
        earlier = chat_reply(tool_calls=[chat_call("a"), chat_call("b")], reasoning_content="")
        self.assertEqual(
            self.later_turns(model("deepseek-flash", mechanism="tool"), earlier),
            [
                earlier["choices"][0]["message"],
                {"role": "tool", "tool_call_id": "a", "content": "Why"},
                {"role": "tool", "tool_call_id": "b", "content": "Why"},
            ],
        )

    def test_earlier_turns_that_a_provider_would_refuse_are_repaired(self):
        why = {"role": "user", "content": "Why"}
        cases = [
            (
                "gpt-6-luna",
                chat_reply(content=None, tool_calls=[]),
                [{"role": "assistant", "content": ""}, why],
            ),
            (
                "llamacpp/m",
                chat_reply(tool_calls=[chat_call(arguments='{"to')]),
                [{"role": "assistant", "content": '{"to'}, why],
            ),
            ("gpt-6-luna", responses_reply(output=responses_reply()["output"][:1]), [why]),
            ("claude-sonnet-5", messages_reply(content=[{"type": "text", "text": " "}]), [why]),
            ("claude-sonnet-5", messages_reply(stop_reason="schema_enforcement_failed"), []),
            ("claude-sonnet-5", "not a reply", []),
            (
                "gemini-4-neon",
                gemini_reply(parts=[]),
                [{"role": "user", "parts": [{"text": "Why"}]}],
            ),
        ]
        for name, earlier, expected in cases:
            with self.subTest(name=name, expected=expected):
                found = model(name, mechanism="tool" if "output" in earlier else None)
                self.assertEqual(self.later_turns(found, earlier), expected)
