import http.client
import json
import ssl
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from types import SimpleNamespace

from support import needs_module

from extraction_bench.demo.simulator.actions import (
    HTML_PAGE,
    Answer,
    Drip,
    Drop,
    Failure,
    Hang,
    redirect,
)
from extraction_bench.demo.simulator.limits import Limits
from extraction_bench.demo.simulator.server import KEYS, Simulator

CHAT, RESPONSES, MESSAGES = "/v1/chat/completions", "/v1/responses", "/v1/messages"
DEEPSEEK, GEMINI = "/chat/completions", "/v1beta/models/gemini-3.8-flash:generateContent"
USER = {"role": "user", "content": "doc"}
GOOD = {
    CHAT: {"model": "gpt-6-luna", "messages": [USER], "max_completion_tokens": 400},
    RESPONSES: {"model": "gpt-6-luna", "input": [USER]},
    MESSAGES: {"model": "claude-sonnet-5", "messages": [USER], "max_tokens": 400},
    DEEPSEEK: {"model": "deepseek-flash", "messages": [USER]},
    GEMINI: {"contents": [{"role": "user", "parts": [{"text": "doc"}]}]},
}
ANTHROPIC = {"x-api-key": KEYS["anthropic"], "anthropic-version": "2023-06-01"}
HEADERS = {
    CHAT: {"Authorization": f"Bearer {KEYS['openai']}"},
    RESPONSES: {"Authorization": f"Bearer {KEYS['openai']}"},
    MESSAGES: ANTHROPIC,
    DEEPSEEK: {"Authorization": f"Bearer {KEYS['deepseek']}"},
    GEMINI: {"x-goog-api-key": KEYS["gemini"]},
}


def closed(**properties):
    rest = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **rest}


class SimulatorTest(unittest.TestCase):
    def start(self, *actions, **options):
        """Serve the actions in turn, and the last from then on."""
        self.simulator = Simulator(
            lambda call: actions[min(call.attempt, len(actions)) - 1], **options
        )
        self.addCleanup(self.simulator.close)
        self.connection = self.connect()

    def connect(self):
        connection = http.client.HTTPConnection(self.simulator.url.split("//")[1], timeout=20)
        self.addCleanup(connection.close)
        return connection

    def send(self, path=CHAT, headers=None, connection=None, **changes):
        connection = connection or self.connection
        body = json.dumps({**GOOD.get(path, {}), **changes})
        connection.request("POST", path, body, headers or HEADERS[path])
        return connection

    def post(self, *arguments, **options):
        response = self.send(*arguments, **options).getresponse()
        return response.status, response.read().decode(), response.headers


class RulesTest(SimulatorTest):
    def test_what_the_providers_refuse_is_a_400_that_never_reaches_the_script(self):
        def chat_schema(schema):
            form = {"name": "a", "strict": True, "schema": schema}
            return {"response_format": {"type": "json_schema", "json_schema": form}}

        def claude_schema(**properties):
            form = {"type": "json_schema", "schema": closed(**properties)}
            return {"output_config": {"format": form}}

        function = {"name": "a", "parameters": closed()}
        tools = {"tools": [{"type": "function", "function": function}]}
        claude_tools = {"tools": [{"name": "a", "input_schema": closed()}]}
        forced = {**claude_tools, "tool_choice": {"type": "any"}}
        calling = {"role": "assistant", "tool_calls": [{"id": "c1"}]}
        result = {"role": "tool", "tool_call_id": "c1", "content": "wrong"}
        nullable = {"type": ["string", "null"]}
        minimal = {"thinkingConfig": {"thinkingLevel": "MINIMAL"}}
        rows = [
            ("max_completion_tokens", CHAT, {"max_tokens": 5}),
            ("Unknown parameter", CHAT, {"n": 1}),
            ("Sampling", CHAT, {"temperature": 0}),
            ("tools with reasoning", CHAT, tools),
            ("'none'", CHAT, {"model": "gpt-6.1-sol", "reasoning_effort": "none"}),
            ("word 'json'", CHAT, {"response_format": {"type": "json_object"}}),
            ("additionalProperties", CHAT, chat_schema(closed(a={"type": "object"}))),
            ("every property", CHAT, chat_schema({**closed(a=nullable), "required": []})),
            ("followed by its result", CHAT, {"messages": [USER, calling, USER]}),
            ("answers no tool call", CHAT, {"messages": [USER, result]}),
            ("wrong shape", CHAT, {"messages": "doc"}),
            ("below 16", RESPONSES, {"max_output_tokens": 15}),
            ("tool_choice", DEEPSEEK, {**tools, "tool_choice": "required"}),
            ("reasoning_content", DEEPSEEK, {**tools, "messages": [USER, calling, result]}),
            ("unavailable", DEEPSEEK, chat_schema(closed())),
            ("'tool_choice'", MESSAGES, {**forced, "model": "claude-opus-5-5"}),
            ("'enabled'", MESSAGES, {"thinking": {"type": "enabled", "budget_tokens": 1024}}),
            ("'minimum'", MESSAGES, claude_schema(a={"type": "number", "minimum": 0})),
            ("union", MESSAGES, claude_schema(**{f"f{n}": nullable for n in range(17)})),
            ("non-empty", MESSAGES, {"messages": [USER, {"role": "assistant", "content": ""}]}),
            ("out of range", MESSAGES, {"max_tokens": 128_001}),
            ("anthropic-version", MESSAGES, {"headers": {"x-api-key": KEYS["anthropic"]}}),
            ("'minimal'", GEMINI, {"generationConfig": minimal}),
        ]
        self.start(Answer("hello"))
        for reason, path, changes in rows:
            with self.subTest(reason):
                status, body, _ = self.post(path, **changes)
                self.assertEqual(status, 400)
                self.assertIn(reason, body)
        self.assertEqual((self.simulator.calls, self.simulator.bill()), ([], {}))
        accepted = [self.post(path)[0] for path in GOOD]
        accepted += [
            self.post(reasoning_effort="none", **tools)[0],
            self.post(MESSAGES, **forced)[0],
        ]
        self.assertEqual(accepted, [200] * 7)
        self.assertEqual(self.simulator.connections, 1)

    def test_one_providers_key_does_not_open_another(self):
        self.start(Answer())
        status, body, _ = self.post(DEEPSEEK, HEADERS[CHAT])
        self.assertEqual(status, 401)
        self.assertIn(KEYS["openai"], body)


class ActionTest(SimulatorTest):
    def test_answers_that_never_arrive_are_billed_and_errors_are_not(self):
        paid = Answer("x" * 100, input_tokens=1000, cached_tokens=400, output_tokens=10)
        lost = [Drop(paid), Drop(paid, halfway=True), Hang(paid)]
        self.start(*lost, Drip(paid, 0.001, 0.05), Failure("overloaded"), HTML_PAGE, redirect("/b"))
        self.assertRaises(http.client.RemoteDisconnected, self.post, connection=self.connect())
        self.assertRaises(http.client.IncompleteRead, self.post, connection=self.connect())
        waiting = self.send(connection=self.connect())
        waiting.sock.settimeout(0.3)
        self.assertRaises(OSError, waiting.getresponse)
        self.assertRegex(self.post()[1], r"^\n+\{.*x{100}")
        self.assertEqual([self.post()[0], self.post()[0]], [503, 502])
        self.assertEqual(self.post()[2]["location"], "/b")
        self.assertEqual(self.simulator.statuses, {0: 2, 200: 2, 503: 1, 502: 1, 307: 1})
        cost = self.simulator.bill_usd({"gpt-6-luna": (2, 10, 0.5)})
        self.assertAlmostEqual(cost, 4 * (600 * 2 + 400 * 0.5 + 10 * 10) / 1e6)

    def test_an_answer_is_cut_at_the_output_limit(self):
        self.start(Answer("x" * 500, reasoning_tokens=100), tokens_per_byte=1.0)
        reply = json.loads(self.post()[1])
        choice, usage = reply["choices"][0], reply["usage"]
        self.assertEqual(
            (choice["message"]["content"], choice["finish_reason"]), ("x" * 300, "length")
        )
        self.assertEqual(usage["completion_tokens"], 400)
        self.assertEqual(usage["prompt_tokens"], len(json.dumps(GOOD[CHAT])))

    def test_numbers_keep_their_digits_and_usage_can_be_left_out(self):
        self.start(Answer({"total": Decimal("1.50")}, omit_usage=True), keep_calls=False)
        body = self.post(MESSAGES, tools=[{"name": "a", "input_schema": closed()}])[1]
        self.assertIn('"input": {"total": 1.50}', body)
        self.assertNotIn("usage", body)
        self.assertEqual(self.simulator.calls, [])

    def test_openai_writes_to_its_cache_unless_told_not_to(self):
        self.start(Answer(input_tokens=2000))
        self.post()
        self.post(prompt_cache_options={"mode": "explicit"})
        self.assertEqual(self.simulator.bill()["gpt-6-luna"].cache_write, 2000)

    def test_a_batch_can_be_created_though_its_reply_is_lost(self):
        self.start(Answer())
        self.simulator.batches.create_faults += [Failure("overloaded"), Drop()]
        requests = [{"custom_id": "a", "params": GOOD[MESSAGES]}]
        arguments = MESSAGES + "/batches", ANTHROPIC
        self.assertEqual(self.post(*arguments, requests=requests)[0], 529)
        self.assertRaises(ConnectionError, self.post, *arguments, requests=requests)
        self.assertEqual(len(self.simulator.batches.created), 1)

    def test_a_mistake_in_the_script_is_raised_at_the_end(self):
        with self.assertRaises(ZeroDivisionError), Simulator(lambda call: 1 / 0) as self.simulator:
            status = self.post(connection=self.connect())[0]
        self.assertEqual(status, 500)

    def test_stopping_ends_the_calls_that_are_held(self):
        before = set(threading.enumerate())
        self.start(Drip(), Drip(Answer(delay_s=0.01)), Hang())
        for _ in range(2):
            self.send(connection=self.connect()).getresponse()
        self.send()
        self.simulator.close()
        self.assertLessEqual(set(threading.enumerate()), before)

    @needs_module("trustme")
    def test_tls(self):
        import trustme

        authority, server = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert("127.0.0.1").configure_cert(server)
        client = ssl.create_default_context()
        self.start(Answer(), ssl_context=server)
        address = self.simulator.url.removeprefix("https://")
        self.connection = http.client.HTTPSConnection(address, context=client, timeout=20)
        self.addCleanup(self.connection.close)
        self.assertRaises(ssl.SSLCertVerificationError, self.post)
        self.connection.close()
        authority.configure_trust(client)
        self.assertEqual(self.post()[0], 200)


class LimitTest(SimulatorTest):
    def test_the_bucket_counts_the_larger_side_and_refills_evenly(self):
        now = 0.0
        limits = Limits(tokens_per_minute=6000, clock=lambda: now)

        def enter(tokens):
            sizes = {"input_tokens": tokens, "max_output_tokens": 2000}
            failure, headers = limits.enter(SimpleNamespace(model="m", provider="openai", **sizes))
            wait = failure and (failure.retry_after_s or failure.kind)
            return (
                wait,
                headers["x-ratelimit-remaining-tokens"],
                headers["x-ratelimit-reset-tokens"],
            )

        self.assertEqual(enter(10), (None, "4000", "20s"))
        self.assertEqual(enter(3500), (None, "500", "55s"))
        self.assertEqual(enter(10), (15, "500", "55s"))
        now = 15.0
        self.assertEqual(enter(10), (None, "0", "60s"))
        self.assertEqual(enter(6001)[0], "too_large_for_limit")

    def test_each_model_has_its_own_requests_and_each_provider_its_own_hint(self):
        self.start(Answer(), requests_per_minute=1)
        self.assertEqual([self.post(path)[0] for path in (CHAT, MESSAGES, GEMINI)], [200] * 3)
        status, _, headers = self.post(MESSAGES)
        self.assertEqual((status, headers["anthropic-ratelimit-requests-remaining"]), (429, "0"))
        self.assertLessEqual(int(headers["retry-after"]), 60)
        self.assertLessEqual(int(self.post()[2]["retry-after-ms"]), 60_000)
        self.assertIn("retryDelay", self.post(GEMINI)[1])

    def test_calls_beyond_the_concurrency_limit_get_a_bare_429(self):
        arrived, released = threading.Barrier(3, timeout=20), threading.Event()

        def respond(call):
            arrived.wait()
            released.wait(20)
            return Answer()

        with Simulator(respond, concurrency=2) as self.simulator, ThreadPoolExecutor() as pool:
            held = [pool.submit(self.post, connection=self.connect()) for _ in range(2)]
            arrived.wait()
            status, _, headers = self.post(connection=self.connect())
            released.set()
            self.assertEqual([future.result()[0] for future in held], [200, 200])
        self.assertEqual((status, headers["retry-after"]), (429, None))
        self.assertEqual(self.simulator.peak_concurrency, 2)
