"""A user's prompt, from task.json to the wire, against what the makers' own packages send."""

import contextlib
import io
import json

from support import FolderTest, needs_module
from support.wires import chat_reply, gemini_reply, messages_reply, responses_reply

from extraction_bench.runs.context import Context
from extraction_bench.runs.options import Options
from extraction_bench.workspace.preview import preview
from extraction_bench.workspace.tasks import TaskChoice, open_task
from providers.test_sdks import BASE, KEY, SdkTest, gemini_client

SYSTEM = '  Read "receipts", in €.\n\nKeep {braces}.\n'
SHOWN, ASKED = "Receipt:\nTotal 12.50", "Receipt:\nTotal 7 {{fields}}"
ANSWER = '{"total": 12.5}'


class PromptTest(SdkTest, FolderTest):
    def setUp(self):
        FolderTest.setUp(self)
        SdkTest.setUp(self)
        self.enter(contextlib.redirect_stderr(io.StringIO()))

    def ours(self, model, system=SYSTEM, examples=("a",), **options):
        texts = {"a": "Total 12.50", **dict.fromkeys("bcd", "Total 7 {{fields}}")}
        rows = [{"id": id, "text": text, "total": 12.5} for id, text in texts.items()]
        self.write_lines("labels.jsonl", rows)
        self.write("system.txt", system)
        prompt = {"system_file": "system.txt", "user": "Receipt:\n{{document}}"}
        prompt.update(examples=examples, temperature=options.pop("temperature", 0.3))
        task = {"labels": "labels.jsonl", "fields": {"total": {"type": "money"}}}
        self.write("task.json", {**task, "prompts": {"ours": prompt}})
        opened = open_task(TaskChoice(str(self.folder)), Context(environ={}))
        (request,) = preview(opened, model, Options(**options))
        return request.body

    def assert_as_sent(self, ours, *keys):
        theirs = json.loads(self.seen[-1].content)
        self.assertEqual({key: ours[key] for key in keys}, {key: theirs[key] for key in keys})

    def long_prompts(self, model, **options):
        """Bodies that are marked for caching, with examples and without."""
        for mechanism in options.pop("mechanisms", ("strict", "tool")):
            for examples in ((), ("a",)):
                yield self.ours(
                    model,
                    "Be exact. " * 900,
                    examples,
                    mechanism=mechanism,
                    temperature=None,
                    **options,
                )


@needs_module("openai", "httpx2")
class OpenAIPromptTest(PromptTest):
    def setUp(self):
        import openai

        super().setUp()
        self.client = openai.OpenAI(base_url=f"{BASE}/v1", api_key=KEY, http_client=self.http)

    def test_chat(self):
        turns = {"system": SYSTEM, "user": SHOWN, "assistant": ANSWER}
        messages = [{"role": role, "content": text} for role, text in turns.items()]
        messages.append({"role": "user", "content": ASKED})
        create = self.client.chat.completions.create
        self.ask(create, chat_reply(), model="m", messages=messages, temperature=0.3)
        self.assert_as_sent(self.ours("gpt-6-luna", reasoning="off"), "messages", "temperature")

    def test_responses(self):
        items = [
            {"role": "user", "content": SHOWN},
            {
                "type": "function_call",
                "call_id": "shot00001",
                "name": "extract",
                "arguments": ANSWER,
            },
            {"type": "function_call_output", "call_id": "shot00001", "output": "Recorded."},
            {"role": "user", "content": ASKED},
        ]
        create = self.client.responses.create
        self.ask(
            create, responses_reply(), model="m", instructions=SYSTEM, input=items, temperature=0.3
        )
        ours = self.ours("openai/gpt-unlisted", mechanism="tool", reasoning="low")
        self.assert_as_sent(ours, "instructions", "input", "temperature")

    def test_cache_marks_fit_the_sdks_types(self):
        from openai.types.chat import completion_create_params as chat
        from openai.types.responses import response_create_params as responses

        kinds = {
            "messages": chat.CompletionCreateParamsNonStreaming,
            "input": responses.ResponseCreateParamsNonStreaming,
        }
        for reasoning in ("off", "max"):
            for body in self.long_prompts("gpt-6-luna", reasoning=reasoning):
                self.assertEqual(json.dumps(body).count("prompt_cache_breakpoint"), 1)
                self.assert_typed(kinds["input" if reasoning == "max" else "messages"], body)


@needs_module("anthropic", "httpx2")
class AnthropicPromptTest(PromptTest):
    def test_messages(self):
        import anthropic

        client = anthropic.Anthropic(base_url=BASE, api_key=KEY, http_client=self.http)
        call = {"type": "tool_use", "id": "shot00001", "name": "extract", "input": {"total": 12.5}}
        result = {"type": "tool_result", "tool_use_id": "shot00001", "content": "Recorded."}
        turns = [("user", SHOWN), ("assistant", [call]), ("user", [result]), ("user", ASKED)]
        self.ask(
            client.messages.create,
            messages_reply(),
            model="m",
            max_tokens=10,
            system=SYSTEM,
            messages=[{"role": role, "content": content} for role, content in turns],
            extra_body={"temperature": 0.3},  # the SDK's own API version has no such parameter
        )
        self.assert_as_sent(self.ours("claude-haiku-4-5"), "system", "messages", "temperature")

    def test_cache_marks_fit_the_sdks_types(self):
        from anthropic.types import message_create_params as params

        for reasoning in ("off", "low"):
            for body in self.long_prompts("claude-sonnet-5", reasoning=reasoning):
                self.assertEqual(json.dumps(body).count("cache_control"), 1)
                self.assert_typed(params.MessageCreateParamsNonStreaming, body)


@needs_module("google.genai", "httpx2")
class GeminiPromptTest(PromptTest):
    def test_generate_content(self):
        client = gemini_client(self.http)
        turns = [("user", SHOWN), ("model", ANSWER), ("user", ASKED)]
        self.ask(
            client.models.generate_content,
            gemini_reply(),
            model="m",
            contents=[{"role": role, "parts": [{"text": text}]} for role, text in turns],
            config={"system_instruction": {"parts": [{"text": SYSTEM}]}, "temperature": 0.3},
        )
        ours = self.ours("gemini-4-neon")
        self.assert_as_sent(ours, "systemInstruction", "contents")
        theirs = json.loads(self.seen[-1].content)["generationConfig"]
        self.assertEqual(ours["generationConfig"]["temperature"], theirs["temperature"])
