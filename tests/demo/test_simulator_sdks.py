"""The simulator as the providers' own clients see it."""

import base64
import json
import os
import unittest
from unittest import mock

from support import needs_module

from extraction_bench.demo.simulator.actions import Answer, Expire, Failure
from extraction_bench.demo.simulator.server import KEYS, Simulator

SCHEMA = {
    "type": "object",
    "properties": {"total": {"type": "number"}},
    "required": ["total"],
    "additionalProperties": False,
}
TEXT = '{"total": 7}'
COUNTED = Answer(TEXT, input_tokens=100, cached_tokens=30, output_tokens=50, reasoning_tokens=20)
SCRIPT = {
    "cut": Answer('{"to', finish="cut_off"),
    "refuse": Answer(finish="refusal"),
    "filter": Answer(finish="filtered"),
    "give up": Answer(finish="gave_up"),
    "busy": Failure("rate_limit", retry_after_s=2),
    "overloaded": Failure("overloaded"),
    "broke": Failure("no_credit"),
    "long": Failure("too_long"),
    "expire": Expire(),
}
PDF = b"%PDF-\xfb\xff\xfe"
PDF_BASE64 = base64.b64encode(PDF).decode()


def user(content):
    return [{"role": "user", "content": content}]


class ClientTest(unittest.TestCase):
    def setUp(self):
        models = {"anthropic": [f"m{n}" for n in range(45)], "gemini": "abc", "openai": "xy"}
        self.simulator = Simulator(
            lambda call: SCRIPT.get(call.document, COUNTED), batch_polls=2, models=models
        )
        self.addCleanup(self.simulator.close)
        kept = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
        environ = mock.patch.dict(os.environ, {**kept, **self.simulator.environment()}, clear=True)
        environ.start()
        self.addCleanup(environ.stop)

    def connect(self, client_class, **options):
        client = client_class(max_retries=0, _strict_response_validation=True, **options)
        self.addCleanup(client.close)
        self.assertEqual(client.base_url.host, "127.0.0.1")
        return client

    def seen(self, *names):
        return tuple(getattr(self.simulator.calls[-1], name) for name in names)


@needs_module("openai")
class OpenAITest(ClientTest):
    def setUp(self):
        super().setUp()
        import openai

        self.openai = openai
        self.client = self.connect(openai.OpenAI)

    def chat(self, document, **options):
        create = self.client.chat.completions.create
        return create(model="gpt-6-luna", messages=user(document), **options)

    def test_chat(self):
        schema = {"name": "answer", "strict": True, "schema": SCHEMA}
        file = {"filename": "a.pdf", "file_data": f"data:application/pdf;base64,{PDF_BASE64}"}
        parts = [{"type": "file", "file": file}, {"type": "text", "text": "doc"}]
        reply = self.chat(parts, response_format={"type": "json_schema", "json_schema": schema})
        self.assertEqual(reply.choices[0].message.content, TEXT)
        self.assertEqual((reply.usage.prompt_tokens, reply.usage.completion_tokens), (100, 50))
        self.assertEqual(reply.usage.prompt_tokens_details.cached_tokens, 30)
        self.assertEqual(
            self.seen("mechanism", "document", "attachments"),
            ("strict", "doc", (("application/pdf", PDF),)),
        )
        self.assertEqual(self.chat("cut").choices[0].finish_reason, "length")
        self.assertTrue(self.chat("refuse").choices[0].message.refusal)
        self.assertEqual([model.id for model in self.client.models.list()], ["x", "y"])

    def test_deepseek_tool_with_feedback(self):
        url = self.simulator.url + "/beta"
        client = self.connect(self.openai.OpenAI, base_url=url, api_key=KEYS["deepseek"])
        function = {"name": "answer", "parameters": SCHEMA, "strict": True}
        options = {"model": "deepseek-flash", "tools": [{"type": "function", "function": function}]}
        message = client.chat.completions.create(messages=user("doc"), **options).choices[0].message
        self.assertEqual(message.tool_calls[0].function.arguments, TEXT)
        result = {"role": "tool", "tool_call_id": message.tool_calls[0].id, "content": "wrong"}
        reply = client.chat.completions.create(messages=[*user("doc"), message, result], **options)
        self.assertEqual(reply.usage.prompt_cache_miss_tokens, 70)
        self.assertEqual(self.seen("feedback", "attempt"), ("wrong", 2))

    def test_azure(self):
        client = self.connect(self.openai.AzureOpenAI, api_version="2026-01-01")
        client.chat.completions.create(model="mine", messages=user("doc"))
        self.assertEqual(self.seen("provider", "model"), ("azure", "mine"))

    def test_responses(self):
        def create(items):
            tool = {"type": "function", "name": "answer", "parameters": SCHEMA, "strict": False}
            return self.client.responses.create(model="gpt-6-luna", input=items, tools=[tool])

        reply = create(user("doc"))
        self.assertEqual([item.type for item in reply.output], ["reasoning", "function_call"])
        result = {
            "type": "function_call_output",
            "call_id": reply.output[1].call_id,
            "output": "no",
        }
        create([*user("doc"), *reply.output, result])
        self.assertEqual(self.seen("mechanism", "feedback"), ("tool", "no"))
        self.assertEqual(create("cut").incomplete_details.reason, "max_output_tokens")
        self.assertEqual(create("refuse").output[1].content[0].type, "refusal")
        self.assertEqual(create("give up").error.code, "server_error")
        self.assertEqual(self.client.responses.create(model="m", input="doc").output_text, TEXT)

    def test_errors(self):
        for document, kind, code in [
            ("busy", self.openai.RateLimitError, "rate_limit_exceeded"),
            ("broke", self.openai.RateLimitError, "insufficient_quota"),
            ("long", self.openai.BadRequestError, "context_length_exceeded"),
            ("overloaded", self.openai.InternalServerError, None),
        ]:
            with self.subTest(document), self.assertRaises(kind) as caught:
                self.chat(document)
            self.assertEqual(caught.exception.code, code)
        with self.assertRaisesRegex(self.openai.AuthenticationError, "sk-wrong"):
            self.client.with_options(api_key="sk-wrong").models.list()

    def submit(self, documents):
        url = "/v1/chat/completions"
        bodies = [(name, {"model": "m", "messages": user(name)}) for name in documents]
        rows = [{"custom_id": n, "method": "POST", "url": url, "body": body} for n, body in bodies]
        content = "\n".join(map(json.dumps, rows)).encode()
        file = self.client.files.create(file=("in.jsonl", content), purpose="batch")
        create = self.client.batches.create
        return create(input_file_id=file.id, endpoint=url, completion_window="24h").id

    def lines(self, file_id):
        rows = map(json.loads, self.client.files.content(file_id).text.splitlines())
        return {row["custom_id"]: row for row in rows}

    def test_batch(self):
        batches, names = self.client.batches, [f"d{n}" for n in range(8)]
        name = self.submit([*names, "expire", "long"])
        self.assertEqual(batches.retrieve(name).status, "in_progress")
        batch = batches.retrieve(name)
        self.assertEqual((batch.status, batch.request_counts.completed), ("expired", 8))
        good, bad = self.lines(batch.output_file_id), self.lines(batch.error_file_id)
        self.assertCountEqual(good, names)
        self.assertNotEqual(list(good), names)
        self.openai.types.chat.ChatCompletion.model_validate(good["d0"]["response"]["body"])
        self.assertEqual(bad["expire"]["error"]["code"], "batch_expired")
        self.assertEqual(bad["long"]["response"]["status_code"], 400)
        self.assertEqual(batches.cancel(self.submit(names)).status, "cancelling")
        self.assertIn("unique", batches.retrieve(self.submit(["a", "a"])).errors.data[0].message)
        self.simulator.batches.end()
        statuses = [batch.status for batch in batches.list(limit=2)]
        self.assertEqual(statuses, ["failed", "cancelled", "expired"])
        self.assertAlmostEqual(self.simulator.bill_usd({"m": (1, 10)}), 8 * (100 + 500) / 2 / 1e6)


@needs_module("anthropic")
class AnthropicTest(ClientTest):
    def setUp(self):
        super().setUp()
        import anthropic

        self.anthropic = anthropic
        self.client = self.connect(anthropic.Anthropic)

    def create(self, messages, **options):
        create = self.client.messages.create
        return create(model="claude-sonnet-5", max_tokens=99, messages=messages, **options)

    def test_tool_with_feedback(self):
        tools = [{"name": "answer", "input_schema": SCHEMA}]
        source = {"type": "base64", "media_type": "application/pdf", "data": PDF_BASE64}
        first = user([{"type": "document", "source": source}])
        reply = self.create(first, tools=tools, system="Read.")
        self.assertEqual((reply.stop_reason, reply.content[1].input), ("tool_use", {"total": 7}))
        self.assertEqual((reply.usage.input_tokens, reply.usage.cache_read_input_tokens), (70, 30))
        self.assertEqual(self.seen("system", "attachments"), ("Read.", (("application/pdf", PDF),)))
        result = {"type": "tool_result", "tool_use_id": reply.content[1].id, "content": "wrong"}
        turn = {"role": "assistant", "content": reply.content}
        self.create([*first, turn, *user([result])], tools=tools)
        self.assertEqual(self.seen("feedback", "attempt"), ("wrong", 2))

    def test_endings_errors_and_models(self):
        self.assertEqual(self.create(user("cut")).stop_reason, "max_tokens")
        self.assertEqual(self.create(user("refuse")).stop_reason, "refusal")
        for document, status in [("busy", 429), ("overloaded", 529), ("broke", 400)]:
            with self.subTest(document), self.assertRaises(self.anthropic.APIStatusError) as caught:
                self.create(user(document))
            self.assertEqual(caught.exception.status_code, status)
            self.anthropic.types.ErrorResponse.model_validate(caught.exception.body)
        self.assertEqual(len(list(self.client.models.list())), 45)

    def test_batch(self):
        def submit(*names):
            params = [{"model": "m", "max_tokens": 99, "messages": user(name)} for name in names]
            requests = [{"custom_id": name, "params": p} for name, p in zip(names, params)]
            return batches.create(requests=requests).id

        def outcomes(name):
            line = self.anthropic.types.messages.MessageBatchIndividualResponse
            rows = [line.model_validate(row.to_dict()) for row in batches.results(name)]
            return {row.custom_id: row.result.type for row in rows}

        batches = self.client.messages.batches
        name = submit("doc", "expire", "long")
        self.assertEqual(batches.retrieve(name).request_counts.processing, 3)
        self.assertEqual(
            outcomes(name), {"doc": "succeeded", "expire": "expired", "long": "errored"}
        )
        self.simulator.batches.done_before_cancel = 1
        name = submit("a", "b")
        self.assertEqual(batches.cancel(name).processing_status, "canceling")
        self.assertEqual(outcomes(name), {"a": "succeeded", "b": "canceled"})
        self.assertEqual(len(list(batches.list(limit=1))), 2)
        with self.assertRaises(self.anthropic.BadRequestError):
            submit("a.txt")


@needs_module("google.genai")
class GeminiTest(ClientTest):
    def setUp(self):
        super().setUp()
        from google import genai

        self.genai = genai
        self.client = genai.Client(
            http_options={"base_url": self.simulator.url, "retry_options": {"attempts": 1}}
        )
        self.addCleanup(self.client.close)

    def generate(self, contents, **config):
        config["automatic_function_calling"] = {"disable": True}
        generate = self.client.models.generate_content
        return generate(model="gemini-3.8-flash", contents=contents, config=config)

    def test_schema_and_usage(self):
        reply = self.generate(
            ["doc", self.genai.types.Part.from_bytes(data=PDF, mime_type="application/pdf")],
            system_instruction="Read.",
            response_mime_type="application/json",
            response_json_schema=SCHEMA,
            thinking_config={"thinking_level": "LOW"},
        )
        usage = reply.usage_metadata
        self.assertEqual(reply.text, TEXT)
        self.assertEqual((usage.candidates_token_count, usage.thoughts_token_count), (30, 20))
        self.assertEqual(
            self.seen("mechanism", "system", "attachments"),
            ("strict", "Read.", (("application/pdf", PDF),)),
        )

    def test_tool_with_feedback(self):
        tools = [{"function_declarations": [{"name": "answer", "parameters_json_schema": SCHEMA}]}]
        reply = self.generate("doc", tools=tools)
        self.assertEqual(reply.function_calls[0].args, {"total": 7})
        result = self.genai.types.Part.from_function_response(
            name="answer", response={"error": "no"}
        )
        self.generate(["doc", reply.candidates[0].content, result], tools=tools)
        self.assertEqual(self.seen("feedback"), ("no",))

    def test_endings_errors_and_models(self):
        self.assertEqual(self.generate("cut").candidates[0].finish_reason.name, "MAX_TOKENS")
        self.assertIsNotNone(self.generate("filter").prompt_feedback.block_reason)
        with self.assertRaises(self.genai.errors.ClientError) as caught:
            self.generate("busy")
        self.assertEqual(caught.exception.status, "RESOURCE_EXHAUSTED")
        names = [model.name for model in self.client.models.list(config={"page_size": 2})]
        self.assertEqual(names, ["models/a", "models/b", "models/c"])
