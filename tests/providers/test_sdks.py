"""Our requests against those of the makers' own packages, and our parsers against their types."""

import email
import itertools
import json
import logging
import unittest

from support import needs_module
from support.wires import (
    ANSWER,
    NOW,
    PROMPT,
    SCHEMA,
    chat_call,
    chat_reply,
    decoded,
    gemini_reply,
    messages_reply,
    model,
    responses_reply,
    sent,
)

from extraction_bench.providers import listing
from extraction_bench.providers.addresses import find_address
from extraction_bench.providers.batches import Batch
from extraction_bench.providers.exchange import ApiCall, Attachment, FaultKind, Finish

BASE = "http://127.0.0.1:9"
KEY = "key-for-tests"
PDF = Attachment("a.pdf", "application/pdf", b"%PDF-1")
PNG = Attachment("a.png", "image/png", b"\x89PNG\r\n")
PDF64 = "JVBERi0x"
TOOL = {"name": "extract", "description": "Record the values found in the document."}
USER = {"role": "user", "content": PROMPT.text}


class SdkTest(unittest.TestCase):
    """The SDK's transport is replaced, so its requests are recorded and go nowhere."""

    def setUp(self):
        import httpx2

        def answer(request):
            request.read()
            self.seen.append(request)
            reply = self.replies.pop(0)
            return httpx2.Response(200, **{"text" if isinstance(reply, str) else "json": reply})

        self.seen, self.replies = [], []
        self.http = httpx2.Client(transport=httpx2.MockTransport(answer), trust_env=False)
        self.addCleanup(self.http.close)

    def ask(self, method, reply, *arguments, **parameters):
        self.replies.append(reply)
        return method(*arguments, **parameters)

    def assert_same(self, ours):
        theirs = self.seen[-1]
        self.assertEqual(
            (getattr(ours, "method", "POST"), ours.url), (theirs.method, str(theirs.url))
        )
        self.assertEqual(json.loads(ours.body or "{}"), json.loads(theirs.content or "{}"))

    def assert_typed(self, kind, value):
        """Validation drops the keys that a type lacks, so an equal result means none is unknown."""
        import pydantic

        def listed(found):
            if isinstance(found, dict):
                return {key: listed(item) for key, item in found.items()}
            many = hasattr(found, "__iter__") and not isinstance(found, str)
            return [listed(item) for item in found] if many else found

        adapter = pydantic.TypeAdapter(kind)
        self.assertEqual(listed(adapter.validate_python(value)), value)

    def assert_header(self, found, name):
        self.assertEqual(found.provider.headers(KEY)[name], self.seen[-1].headers[name])

    def feedback(self, found, earlier, **changes):
        prompt = PROMPT._replace(earlier_reply=json.dumps(earlier), feedback="Why", **changes)
        return found.encode(prompt)

    def list_call(self, found, after=None):
        address = find_address(found.provider, found.base_url, {})
        return listing.list_request(found.provider, address, after)


@needs_module("openai", "httpx2")
class OpenAITest(SdkTest):
    BILLING = {"service_tier": "default", "prompt_cache_options": {"mode": "explicit"}}
    SYSTEM = {"role": "system", "content": "Read it."}

    def setUp(self):
        import openai

        super().setUp()
        self.options = {
            "api_key": KEY,
            "http_client": self.http,
            "_strict_response_validation": True,
        }
        self.client = openai.OpenAI(base_url=f"{BASE}/v1", **self.options)

    def model(self, **settings):
        return model("gpt-6-luna", base_url=f"{BASE}/v1", **settings)

    def test_strict_chat(self):
        named = {"name": "extract", "strict": True, "schema": SCHEMA}
        theirs = self.ask(
            self.client.chat.completions.create,
            chat_reply(),
            model="gpt-6-luna",
            messages=[self.SYSTEM, USER],
            max_completion_tokens=4000,
            reasoning_effort="low",
            store=False,
            response_format={"type": "json_schema", "json_schema": named},
            **self.BILLING,
        )
        self.assert_same(self.model().encode(PROMPT))
        self.assert_header(self.model(), "Authorization")
        ours, usage = decoded(self.model(), chat_reply()), theirs.usage
        self.assertEqual((ours.text, ours.model), (theirs.choices[0].message.content, theirs.model))
        self.assertEqual(sum(ours.usage), usage.total_tokens)
        self.assertEqual(ours.usage.cache_write, usage.prompt_tokens_details.cache_write_tokens)
        self.assertEqual(ours.usage.reasoning, usage.completion_tokens_details.reasoning_tokens)

    def test_chat_tools_feedback_and_files_fit_the_sdks_types(self):
        from openai.types.chat import completion_create_params as params

        earlier = chat_reply(content=None, tool_calls=[chat_call()])
        for mechanism, attachment in (("tool", PDF), ("json", PNG)):
            found = self.model(mechanism=mechanism, reasoning="off")
            body = json.loads(self.feedback(found, earlier, attachments=(attachment,)).body)
            self.assert_typed(params.CompletionCreateParamsNonStreaming, body)

    def test_responses_with_a_file_and_feedback(self):
        found, earlier = self.model(mechanism="tool"), responses_reply()
        file = {"filename": "a.pdf", "file_data": f"data:application/pdf;base64,{PDF64}"}
        content = [{"type": "input_file", **file}, {"type": "input_text", "text": PROMPT.text}]
        result = {"type": "function_call_output", "call_id": "call_1", "output": "Why"}
        theirs = self.ask(
            self.client.responses.create,
            earlier,
            model="gpt-6-luna",
            instructions="Read it.",
            input=[{"role": "user", "content": content}, *earlier["output"], result],
            max_output_tokens=4000,
            store=False,
            reasoning={"effort": "low"},
            tools=[{"type": "function", **TOOL, "parameters": SCHEMA, "strict": False}],
            tool_choice={"type": "function", "name": "extract"},
            **self.BILLING,
        )
        self.assert_same(self.feedback(found, earlier, attachments=(PDF,)))
        ours = decoded(found, earlier)
        self.assertEqual((ours.text, ours.finish), (theirs.output[1].arguments, Finish.FINISHED))
        self.assertEqual(ours.usage.cache_read, theirs.usage.input_tokens_details.cached_tokens)

    def test_responses_parts_fit_the_sdks_types(self):
        from openai.types.responses import EasyInputMessageParam, FunctionToolParam

        for attachment in (PDF, PNG):
            body = sent(self.model(mechanism="tool"), attachments=(attachment,))
            self.assert_typed(EasyInputMessageParam, body["input"][0])
        self.assert_typed(FunctionToolParam, body["tools"][0])

    def test_azures_dated_api(self):
        import openai

        client = openai.AzureOpenAI(azure_endpoint=BASE, api_version="2026-01-01", **self.options)
        found = model("azure/mine", {"OPENAI_API_VERSION": "2026-01-01"}, base_url=BASE)
        self.ask(client.chat.completions.create, chat_reply(), **sent(found))
        self.assert_same(found.encode(PROMPT))
        self.assert_header(found, "api-key")

    def test_the_list_of_models(self):
        page = {
            "object": "list",
            "data": [{"id": "m", "object": "model", "created": 1, "owned_by": "o"}],
        }
        self.ask(self.client.models.list, page)
        self.assert_same(self.list_call(self.model()))
        self.assertEqual(
            listing.read_page(self.model().provider, 200, json.dumps(page)), (["m"], None)
        )

    def test_a_batch_from_upload_to_results(self):
        found = self.model()
        ours, endpoint = found.batch, "/v1/chat/completions"
        lines = [ours.line(name, found.encode(PROMPT)) for name in ("a", "b")]
        body = {key: value for key, value in sent(found).items() if key != "service_tier"}
        self.assertEqual(
            json.loads(lines[0]),
            {"custom_id": "a", "method": "POST", "url": endpoint, "body": body},
        )
        file = {"id": "file-1", "object": "file", "bytes": 1, "created_at": NOW, "filename": "f"}
        file.update(purpose="batch", status="processed")
        content = ("requests.jsonl", b"\n".join(lines) + b"\n")
        self.ask(self.client.files.create, file, file=content, purpose="batch")
        theirs = self.seen[-1]
        self.assertEqual(
            form(ours.upload(lines)),
            form(ApiCall("POST", str(theirs.url), theirs.content, theirs.headers["content-type"])),
        )
        order = {"input_file_id": "file-1", "endpoint": endpoint, "completion_window": "24h"}
        order["metadata"] = {"extraction_bench": "t1"}
        batch = {"id": "b1", "object": "batch", "created_at": NOW, "status": "expired", **order}
        batch.update(output_file_id="out", error_file_id="err")
        batch["request_counts"] = {"total": 3, "completed": 1, "failed": 1}
        self.ask(self.client.batches.create, batch, **order)
        self.assert_same(ours.create(lines, ours.file_id(json.dumps(file)), "t1"))
        self.ask(self.client.batches.retrieve, batch, "b1")
        self.assert_same(ours.poll("b1"))
        self.ask(self.client.batches.cancel, batch, "b1")
        self.assert_same(ours.cancel("b1"))
        page = {"object": "list", "data": [batch], "has_more": True}
        self.ask(self.client.batches.list, page, limit=100)
        self.assert_same(ours.listing())
        expected = Batch("b1", "expired", True, NOW, 3, 2, "t1", ("out", "err"))
        self.assertEqual(ours.page(json.dumps(page)), ([expected], "b1"))
        for file_id, call in itertools.zip_longest(("out", "err"), ours.results(expected)):
            self.ask(self.client.files.content, "", file_id)
            self.assert_same(call)


def form(call):
    message = email.message_from_bytes(
        f"Content-Type: {call.content_type}\n\n".encode() + call.body
    )
    return call.url, {
        part.get_param("name", header="content-disposition"): (
            part.get_filename(),
            part.get_payload(),
        )
        for part in message.get_payload()
    }


@needs_module("anthropic", "httpx2")
class AnthropicTest(SdkTest):
    def setUp(self):
        import anthropic

        super().setUp()
        self.client = anthropic.Anthropic(
            base_url=BASE, api_key=KEY, http_client=self.http, _strict_response_validation=True
        )

    def test_a_forced_tool_with_a_file_and_feedback(self):
        found, earlier = model("claude-sonnet-5", base_url=BASE), messages_reply()
        source = {"type": "base64", "media_type": "application/pdf", "data": PDF64}
        content = [{"type": "document", "source": source}, {"type": "text", "text": PROMPT.text}]
        result = {
            "type": "tool_result",
            "tool_use_id": "toolu_1",
            "is_error": True,
            "content": "Why",
        }
        theirs = self.ask(
            self.client.messages.create,
            earlier,
            model="claude-sonnet-5",
            max_tokens=4000,
            system="Read it.",
            thinking={"type": "disabled"},
            tools=[{**TOOL, "input_schema": SCHEMA}],
            tool_choice={"type": "tool", "name": "extract"},
            messages=[
                {"role": "user", "content": content},
                {"role": "assistant", "content": earlier["content"]},
                {"role": "user", "content": [result]},
            ],
        )
        self.assert_same(self.feedback(found, earlier, attachments=(PDF,)))
        ours = decoded(found, earlier)
        self.assertEqual(json.loads(ours.text), theirs.content[1].input)
        self.assertEqual(ours.usage.cache_write, theirs.usage.cache_creation_input_tokens)
        self.assertEqual(ours.usage.reasoning, theirs.usage.output_tokens_details.thinking_tokens)

    def test_strict_output_thinking_and_images_fit_the_sdks_types(self):
        from anthropic import types

        cases = [
            ("claude-opus-5-6", "max"),
            ("claude-haiku-4-5", "on"),
            ("claude-sonnet-5-5", "off"),
        ]
        for name, reasoning in cases:
            body = sent(model(name, reasoning=reasoning), attachments=(PNG,))
            self.assert_typed(types.OutputConfigParam, body["output_config"])
            self.assert_typed(types.ThinkingConfigParam, body["thinking"])
            self.assertEqual(body["output_config"]["format"]["schema"], SCHEMA)
        self.assert_typed(types.ImageBlockParam, body["messages"][0]["content"][0])

    def test_the_list_of_models_has_pages(self):
        found = model("claude-haiku-4-5", base_url=BASE)
        name = "claude-haiku-4-5-20251001"
        item = {"id": name, "type": "model", "display_name": "H", "lifecycle": "active"}
        item["created_at"] = "2025-10-01T00:00:00Z"
        page = {"data": [item], "has_more": True, "last_id": name}
        self.ask(self.client.models.list, page, limit=1000, after_id="x")
        self.assertEqual(
            self.seen[-1].url.params, type(self.seen[-1].url)(self.list_call(found, "x").url).params
        )
        self.assertEqual(listing.read_page(found.provider, 200, json.dumps(page)), ([name], name))

    def test_a_batch_from_creation_to_results(self):
        from anthropic.types.messages import MessageBatchIndividualResponse

        found = model("claude-sonnet-5", base_url=BASE)
        ours, theirs = found.batch, self.client.messages.batches
        lines = [ours.line(name, found.encode(PROMPT)) for name in ("a", "b")]
        counts = {"processing": 1, "succeeded": 1, "errored": 0, "canceled": 0, "expired": 0}
        batch = {"id": "b1", "type": "message_batch", "processing_status": "in_progress"}
        batch.update(created_at="2026-12-25T12:00:00.1234Z", expires_at="2026-12-26T12:00:00Z")
        batch["request_counts"] = counts
        self.ask(
            theirs.create, batch, requests=[{"custom_id": i, "params": sent(found)} for i in "ab"]
        )
        self.assertIsNone(ours.upload(lines))
        self.assert_same(ours.create(lines, None, "t1"))
        self.ask(theirs.retrieve, batch, "b1")
        self.assert_same(ours.poll("b1"))
        self.ask(theirs.cancel, batch, "b1")
        self.assert_same(ours.cancel("b1"))
        page = {"data": [batch], "has_more": False}
        self.ask(theirs.list, page, limit=100)
        self.assert_same(ours.listing())
        expected = Batch("b1", "in_progress", False, NOW, 2, 1)
        self.assertEqual(ours.page(json.dumps(page)), ([expected], None))
        self.assertEqual(ours.results(expected)[0].url, f"{BASE}/v1/messages/batches/b1/results")
        error = {"type": "error", "error": {"type": "overloaded_error", "message": "Busy"}}
        results = [
            ({"type": "succeeded", "message": messages_reply()}, 200),
            ({"type": "errored", "error": error}, 529),
            ({"type": "canceled"}, None),
            ({"type": "expired"}, None),
        ]
        for result, status in results:
            line = json.dumps({"custom_id": "a", "result": result})
            MessageBatchIndividualResponse.model_validate_json(line)
            self.assertEqual(ours.result(line)[:2], ("a", status))
            if status == 200:
                self.assertEqual(decoded(found, ours.result(line).body).text, ANSWER)


def gemini_client(http):
    from google import genai

    logging.getLogger("google_genai").setLevel(logging.ERROR)
    options = {"base_url": BASE, "api_version": "v1beta", "httpx_client": http}
    return genai.Client(api_key=KEY, vertexai=False, http_options=options)


@needs_module("google.genai", "httpx2")
class GeminiTest(SdkTest):
    def setUp(self):
        super().setUp()
        self.client = gemini_client(self.http)

    def generate(self, contents, **config):
        config.update(system_instruction={"parts": [{"text": "Read it."}]}, max_output_tokens=4000)
        config["thinking_config"] = {"thinking_level": "LOW"}
        config["automatic_function_calling"] = {"disable": True}
        generate = self.client.models.generate_content
        return self.ask(
            generate, gemini_reply(), model="gemini-4-neon", contents=contents, config=config
        )

    def assert_same(self, ours):
        """Google reads both spellings of a key, and its SDK sends a mixture."""

        def plain(body):
            return json.loads(
                body, object_hook=lambda o: {k.replace("_", "").lower(): o[k] for k in o}
            )

        self.assertEqual(ours.url, str(self.seen[-1].url))
        self.assertEqual(plain(ours.body), plain(self.seen[-1].content))

    def test_strict_output_with_a_file(self):
        from google.genai.types import Part

        found = model("gemini-4-neon", base_url=BASE)
        contents = [Part.from_bytes(data=PDF.data, mime_type=PDF.media_type), PROMPT.text]
        self.generate(contents, response_mime_type="application/json", response_json_schema=SCHEMA)
        self.assert_same(found.encode(PROMPT._replace(attachments=(PDF,))))
        self.assert_header(found, "x-goog-api-key")

    def test_a_forced_tool_with_feedback(self):
        found, earlier = model("gemini-4-neon", base_url=BASE, mechanism="tool"), gemini_reply()
        config = {
            "tools": [{"function_declarations": [{**TOOL, "parameters_json_schema": SCHEMA}]}],
            "tool_config": {
                "function_calling_config": {"mode": "ANY", "allowed_function_names": ["extract"]}
            },
        }
        first = {"role": "user", "parts": [{"text": PROMPT.text}]}
        theirs = self.generate([first], **config)
        result = {"name": "extract", "id": "call_1", "response": {"error": "Why"}}
        answer = {"role": "user", "parts": [{"function_response": result}]}
        self.generate([first, theirs.candidates[0].content, answer], **config)
        self.assert_same(self.feedback(found, earlier))
        ours = decoded(found, earlier)
        self.assertEqual(json.loads(ours.text), theirs.function_calls[0].args)
        self.assertEqual(ours.usage.reasoning, theirs.usage_metadata.thoughts_token_count)
        self.assertEqual(sum(ours.usage), theirs.usage_metadata.total_token_count)

    def test_the_list_of_models_has_pages(self):
        found = model("gemini-4-neon", base_url=BASE)
        page = {"models": [{"name": "models/gemini-4-neon"}], "nextPageToken": "next"}
        self.ask(self.client.models.list, page, config={"page_size": 1000, "page_token": "x"})
        self.assertEqual(self.list_call(found, "x").url, str(self.seen[-1].url))
        self.assertEqual(
            listing.read_page(found.provider, 200, json.dumps(page)), (["gemini-4-neon"], "next")
        )


class UntypedTest(unittest.TestCase):
    """What no SDK has a type for."""

    def test_openais_result_lines(self):
        found = model("gpt-6-luna", mechanism="tool")
        self.assertEqual(
            json.loads(found.batch.line("a", found.encode(PROMPT)))["url"], "/v1/responses"
        )

        def result(response, error=None):
            return found.batch.result(
                json.dumps({"custom_id": "a", "response": response, "error": error})
            )

        done = result({"status_code": 200, "body": responses_reply()})
        self.assertEqual(found.decode(done.status, {}, done.body).text, ANSWER)
        failed = result(
            {"status_code": 400, "body": {"error": {"code": "context_length_exceeded"}}}
        )
        self.assertIs(found.decode(failed.status, {}, failed.body).kind, FaultKind.TOO_LONG)
        self.assertEqual(result(None, {"code": "batch_expired"}), ("a", None, "batch_expired"))

    def test_an_unreadable_batch_reply_is_never_taken_for_an_empty_one(self):
        for name in ("gpt-6-luna", "claude-sonnet-5"):
            batch = model(name).batch
            for parse in (batch.batch, batch.page, batch.result, batch.file_id):
                for body in ("", "<html>", "{}", '{"custom_id": "a"}'):
                    self.assertRaises(ValueError, parse, body)

    def test_an_alias_is_offered_under_its_dated_name(self):
        self.assertTrue(listing.is_offered("claude-haiku-4-5", ["claude-haiku-4-5-20251001"]))
        self.assertFalse(listing.is_offered("claude-sonnet-5", ["claude-sonnet-5-5"]))
