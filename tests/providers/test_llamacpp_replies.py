"""What a real llama.cpp server sent, and the requests that it turned out to need.

The fixtures are whole reply bodies from build 9222 serving SmolLM2-360M-Instruct. The answers are
to the generated invoices; an error's file name starts with its HTTP status.
"""

import json
import unittest

from support import ROOT
from support.wires import PROMPT, SCHEMA, model, sent

from extraction_bench.extractors.model.replies import ReplyChecker
from extraction_bench.fields.types import answer_schema
from extraction_bench.net.downloads import DataStore
from extraction_bench.providers.exchange import FaultKind, Usage
from extraction_bench.providers.listing import ModelPage, read_page
from extraction_bench.suites import invoices
from extraction_bench.suites.suite import SuiteOptions

FIELDS = invoices.load(SuiteOptions(DataStore(invoices.NAME))).task.fields
ADDRESS = "http://127.0.0.1:8080"
NAMES = {"chat": "llamacpp/smol", "messages": "anthropic/smol"}
BUYER = "Brelovane Textiles Inc."
TITLE = f"VAT invoice for {BUYER}"
DROPPED = "(dropped)"


def body(name):
    return (ROOT / "tests" / "fixtures" / "llamacpp" / f"{name}.json").read_text(encoding="utf-8")


def local(name, **settings):
    return model(name, base_url=ADDRESS, **settings)


def reply(name):
    return local(NAMES[name.partition("-")[0]]).decode(200, {}, body(name))


class RepliesTest(unittest.TestCase):
    def test_answers_are_classed_and_repaired(self):
        nothing = [DROPPED] * 6
        cases = {
            "chat-strict": ("ok", ["2025-5458", TITLE, "2025-02-14", "2025-03-31", "GBP", "0.00"]),
            "chat-strict-placeholders": (
                "value",
                ["20255458-R", BUYER, DROPPED, DROPPED, "USD", "10635.08"],
            ),
            "chat-extra-keys": (
                "schema",
                ["2025/5458", TITLE, "2025-02-14", "2025-03-31", "USD", "12323.88"],
            ),
            "chat-schema-echoed": ("truncated", nothing),
            "chat-two-calls": ("ok", ["2025/5458", TITLE, "2025-03-31", "2025-02-14", "GBP", None]),
            "chat-call-cut-off": ("truncated", ["2025/5458-R", TITLE, *nothing[2:]]),
            "chat-prose-for-call": ("truncated", nothing),
            "messages-call": (
                "value",
                ["2025/5458-R", BUYER, "2025-03-31", DROPPED, "USD", "10635.08"],
            ),
            "messages-call-cut-off": ("truncated", nothing),
            "messages-impossible-dates": (
                "schema",
                ["2025-05-45-31-03-04", BUYER, DROPPED, DROPPED, "USD", "12323.88"],
            ),
            "messages-document-echoed": ("invalid_json", nothing),
        }
        for name, expected in cases.items():
            with self.subTest(name):
                checker = ReplyChecker(FIELDS, answer_schema(FIELDS, False), "call" in name)
                kind, (_, cells, _), _ = checker.check(reply(name))
                values = [
                    f.canonical(cells[n]) if n in cells else DROPPED for n, f in FIELDS.items()
                ]
                self.assertEqual((kind, values), expected)

    def test_cached_tokens_count_once_on_either_protocol(self):
        # Chat's prompt_tokens (440) includes them; Messages' input_tokens does not.
        self.assertEqual(reply("chat-strict").usage, Usage(input=193, cache_read=247, output=88))
        self.assertEqual(reply("messages-call").usage, Usage(input=1, cache_read=958, output=105))

    def test_errors_mean_the_same_on_either_protocol(self):
        cases = [
            ("400-too-long", FaultKind.TOO_LONG, "request (6464 tokens) exceeds", None),
            ("401-wrong-key", FaultKind.BAD_KEY, "Invalid API Key", None),
            ("404-wrong-path", FaultKind.BAD_MODEL, "File Not Found", None),
            ("500-no-images", FaultKind.BAD_REQUEST, "provide the mmproj", None),
            ("503-loading", FaultKind.TRANSIENT, "Loading model", 5),
        ]
        for name, kind, words, wait_s in cases:
            for protocol, model_name in NAMES.items():
                with self.subTest(name, protocol=protocol):
                    fault = local(model_name).decode(int(name[:3]), {}, body(name))
                    self.assertEqual((fault.kind, fault.wait_s), (kind, wait_s))
                    self.assertIn(words, fault.message)
                    self.assertFalse(fault.maybe_billed)

    def test_the_list_of_models_is_read_on_either_protocol(self):
        for name in NAMES.values():
            page = read_page(local(name).provider, 200, body("models"))
            self.assertEqual(page, ModelPage(["smol"], None))

    def test_feedback_answers_each_of_two_calls(self):
        chat = local("llamacpp/smol", mechanism="tool")
        turns = sent(chat, earlier_reply=body("chat-two-calls"), feedback="Why")["messages"]
        self.assertEqual([turn["tool_call_id"][:4] for turn in turns[3:]], ["j8fx", "yY5f"])


class RequestsTest(unittest.TestCase):
    def test_a_strict_schema_is_also_shown_where_the_model_would_not_see_it(self):
        shown = json.dumps(SCHEMA, separators=(",", ":"))
        cases = {
            "llamacpp/smol": True,
            "anthropic/smol": True,
            "smol": True,
            "claude-sonnet-5": False,
            "azure/deployment": False,
        }
        for name, expected in cases.items():
            with self.subTest(name):
                request = sent(local(name, mechanism="strict"))
                system = request.get("system") or request["messages"][0]["content"]
                self.assertEqual(shown in system, expected)

    def test_only_llamacpp_gets_its_own_parameters(self):
        any_object = {"type": "json_object", "schema": {"type": "object"}}
        thinking = {"enable_thinking": True, "reasoning_effort": "low"}
        cases = [
            ({"mechanism": "json"}, "response_format", any_object),
            ({"mechanism": "tool"}, "parallel_tool_calls", False),
            ({"reasoning": "off"}, "chat_template_kwargs", {"enable_thinking": False}),
            ({"reasoning": "low"}, "chat_template_kwargs", thinking),
        ]
        for settings, parameter, value in cases:
            with self.subTest(**settings):
                self.assertEqual(sent(local("llamacpp/smol", **settings))[parameter], value)
                self.assertNotEqual(sent(local("smol", **settings)).get(parameter), value)

    def test_a_server_that_refuses_long_input_is_not_suspected_of_cutting_it(self):
        text, usage = b"word " * 1400, Usage(input=296)
        self.assertFalse(local("llamacpp/smol").cut_input(text, usage))
        self.assertTrue(local("ollama/smol").cut_input(text, usage))

    def test_a_tool_that_the_template_drops_is_not_lost_input(self):
        unknown = local("smol", mechanism="tool")
        request = unknown.encode(PROMPT._replace(schema={"enum": list(range(900))}))
        self.assertFalse(unknown.cut_input(request.body, Usage(input=30)))
