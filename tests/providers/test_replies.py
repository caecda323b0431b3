"""What replies, errors and their headers mean."""

import json
import random
import unittest

from support.wires import (
    ANSWER,
    PROMPT,
    chat_reply,
    decoded,
    gemini_reply,
    messages_reply,
    model,
    responses_reply,
    sent,
)

from extraction_bench.providers.exchange import (
    Fault,
    FaultKind,
    Finish,
    RateLimit,
    Reply,
    Request,
    Usage,
)
from extraction_bench.providers.limits import rate_limits

CHAT = model("gpt-6-luna")
RESPONSES = model("gpt-6-luna", mechanism="tool")
MESSAGES = model("claude-sonnet-5")
GEMINI = model("gemini-3.8-flash")
OPENROUTER = model("openrouter/a/b")
SAMPLES = [
    (CHAT, chat_reply()),
    (RESPONSES, responses_reply()),
    (MESSAGES, messages_reply()),
    (GEMINI, gemini_reply()),
    (OPENROUTER, chat_reply()),
]


def incomplete(reason):
    return responses_reply(status="incomplete", incomplete_details={"reason": reason})


def message_item(phase, **part):
    return {"type": "message", "phase": phase, "content": [part]}


class ReplyTest(unittest.TestCase):
    def test_finish_reasons(self):
        refusal = message_item(None, type="refusal", refusal="No.")
        cases = [
            (CHAT, chat_reply("length", content=None), Finish.CUT_OFF),
            (CHAT, chat_reply(content=None, refusal="No."), Finish.REFUSED),
            (CHAT, chat_reply("content_filter"), Finish.REFUSED),
            (CHAT, chat_reply("novel"), Finish.STOPPED),
            (RESPONSES, incomplete("max_output_tokens"), Finish.CUT_OFF),
            (RESPONSES, incomplete("content_filter"), Finish.REFUSED),
            (RESPONSES, responses_reply(output=[refusal]), Finish.REFUSED),
            (MESSAGES, messages_reply(stop_reason="max_tokens"), Finish.CUT_OFF),
            (MESSAGES, messages_reply(stop_reason="refusal", content=[]), Finish.REFUSED),
            (GEMINI, gemini_reply("MAX_TOKENS", []), Finish.CUT_OFF),
            (GEMINI, gemini_reply("RECITATION"), Finish.REFUSED),
            (GEMINI, gemini_reply("MALFORMED_FUNCTION_CALL"), Finish.BAD_STRUCTURE),
        ]
        for found, document, finish in cases:
            with self.subTest(document):
                self.assertIs(decoded(found, document).finish, finish)

    def test_reasoning_and_padding_are_not_the_answer(self):
        items = [message_item("commentary", text="Hm."), message_item("final_answer", text=ANSWER)]
        blocks = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": ANSWER}]
        cases = [
            (CHAT, "\n\n" + json.dumps(chat_reply(reasoning_content="Hm."))),
            (RESPONSES, responses_reply(output=items)),
            (MESSAGES, messages_reply(content=blocks)),
            (GEMINI, gemini_reply(parts=[{"text": "Hm.", "thought": True}, {"text": ANSWER}])),
        ]
        for found, document in cases:
            reply = decoded(found, document)
            self.assertEqual((reply.text, reply.tool_called), (ANSWER, False))

    def test_arguments_keep_their_digits(self):
        digits = "12345678901234567890.10"
        for found, document in ((MESSAGES, messages_reply()), (GEMINI, gemini_reply())):
            body = json.dumps(document).replace("12.5", digits)
            self.assertEqual(decoded(found, body).text, f'{{"total": {digits}}}')
            again = found.encode(PROMPT._replace(earlier_reply=body, feedback="Why"))
            self.assertIn(digits.encode(), again.body)

    def test_implausible_usage_is_unknown(self):
        good = {"prompt_tokens": 10, "completion_tokens": 5}
        cases = [
            None,
            {"prompt_tokens": 10},
            {"prompt_tokens": 0, "completion_tokens": 0},
            *({**good, "completion_tokens": bad} for bad in (-1, "5", True, 1.5, 10**30)),
            {**good, "prompt_tokens_details": {"cached_tokens": 11}},
        ]
        for usage in cases:
            with self.subTest(usage):
                self.assertIsNone(decoded(CHAT, {**chat_reply(), "usage": usage}).usage)

    def test_reasoning_counted_beside_the_output_is_still_billed(self):
        usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 115}
        self.assertEqual(decoded(CHAT, {**chat_reply(), "usage": usage}).usage.total_output, 105)

    def test_a_stated_cost_is_read_only_from_openrouter(self):
        for found, cost, billed in (
            (OPENROUTER, 0.25, 0.25),
            (OPENROUTER, -1, None),
            (CHAT, 1, None),
        ):
            document = chat_reply()
            document["usage"]["cost"] = cost
            self.assertEqual(decoded(found, document).billed_usd, billed)

    def test_a_malformed_reply_never_raises_or_counts_as_free(self):
        rng = random.Random(0)
        junk = [None, True, -1, 10**400, float("nan"), "", "x", [], [[]], {}, [{}], {"a": 1}]

        def spoilt(value):
            if rng.random() < 0.08:
                return rng.choice(junk)
            if isinstance(value, dict):
                return {key: spoilt(item) for key, item in value.items()}
            return [spoilt(item) for item in value] if isinstance(value, list) else value

        error = {"error": {"code": 429, "message": "m", "details": [{"violations": [{}]}]}}
        for found, document in [*SAMPLES, (CHAT, error)] * 250:
            body = json.dumps(spoilt(document))
            outcome = found.decode(200, {}, body)
            self.assertTrue(
                isinstance(outcome, Reply) or outcome.maybe_billed or "429" in body, body
            )
            self.assertGreaterEqual(min(outcome.usage or [0]), 0)
            self.assertIsInstance(found.decode(429, {}, body), Fault)
            sent(found, earlier_reply=body, feedback="Why")


class FaultTest(unittest.TestCase):
    def test_the_body_decides_before_the_status(self):
        daily = [{"violations": [{"quotaId": "RequestsPerDayPerProject"}]}]
        cases = {
            FaultKind.NO_CREDIT: [
                (429, {"type": "insufficient_quota"}),
                (429, {"code": "project_spend_limit_exceeded"}),
                (429, {"details": {"error_code": "enforced_spend_limit_reached"}}),
                (400, {"message": "You have reached your specified workspace API usage limits."}),
                (400, {"message": "Your credit balance is too low."}),
                (402, {"status": "RESOURCE_EXHAUSTED"}),
            ],
            FaultKind.RATE_LIMIT: [
                (402, {"metadata": {"reason": "in_flight_budget_exhausted"}}),
                (429, {"message": "You exceeded your current quota; check your billing."}),
            ],
            FaultKind.OVER_RATE_LIMIT: [(429, {"message": "Request too large for m on TPM"})],
            FaultKind.BAD_KEY: [
                (401, {}),
                (403, {}),
                (400, {"details": [{"reason": "API_KEY_INVALID"}]}),
            ],
            FaultKind.BAD_MODEL: [
                (404, {}),
                (403, {"code": "model_not_found"}),
                (429, {"details": daily}),
            ],
            FaultKind.BLOCKED: [
                (400, {"code": "content_filter"}),
                (403, {"metadata": {"flagged_input": "..."}}),
                (400, {"message": "Content Exists Risk"}),
            ],
            FaultKind.TOO_LONG: [
                (400, {"code": "context_length_exceeded"}),
                (400, {"message": "prompt is too long: 3 > 2"}),
                (400, {"code": 400, "type": "exceed_context_size_error"}),
                (413, {"type": "request_too_large"}),
                (400, {"message": "A maximum of 100 PDF pages may be provided."}),
                (400, {"message": "At least one of the image dimensions exceed max allowed size"}),
                (400, {"message": "the prompt is longer than the context length"}),
            ],
            FaultKind.BAD_REQUEST: [
                (400, {"message": "Bad schema at 'flagged'"}),
                (422, {}),
                (404, {"message": "No endpoints found that can handle the requested parameters."}),
            ],
            FaultKind.UNKNOWN_OUTCOME: [(status, {}) for status in (502, 504, 520, 524)],
            FaultKind.TRANSIENT: [(status, {}) for status in (408, 409, 500, 503, 529)],
        }
        for kind, errors in cases.items():
            for status, error in errors:
                # Old vLLM has no wrapper; Google's gateways may put the error in a list.
                error = {"type": "any", **error}
                for document in (
                    {"error": error},
                    {"object": "error", **error},
                    [{"error": error}],
                ):
                    with self.subTest(status=status, document=document):
                        fault = decoded(CHAT, document, status)
                        self.assertEqual((fault.kind, fault.maybe_billed), (kind, False))

    def test_an_error_in_no_providers_form_finishes_nothing_and_may_be_billed(self):
        bodies = (
            "",
            "flagged by policy",
            "<html>Flagged: maximum context length</html>",
            {"message": "flagged for moderation"},
            {"error": "flagged"},
            {"error": {"message": "flagged"}},
            {"statusCode": 500, "message": "Internal server error"},
        )
        for body in bodies:
            with self.subTest(body):
                for status in (400, 403, 413):
                    self.assertIs(decoded(CHAT, body, status).kind, FaultKind.GATEWAY)
                for status in (500, 503, 529):
                    self.assertIs(decoded(CHAT, body, status).kind, FaultKind.UNKNOWN_OUTCOME)

    def test_a_rate_limit_inside_200_is_free(self):
        fault = decoded(CHAT, {"error": {"code": 429, "message": "Slow"}})
        self.assertEqual((fault.kind, fault.maybe_billed), (FaultKind.RATE_LIMIT, False))
        self.assertFalse(decoded(OPENROUTER, {"error": {"code": 502}}).maybe_billed)

    def test_failures_inside_200_may_be_billed(self):
        beside = chat_reply()
        beside["choices"][0]["error"] = {"code": 502, "message": "Upstream died"}
        cases = [
            (CHAT, beside, FaultKind.TRANSIENT, True),
            (CHAT, chat_reply("insufficient_system_resource"), FaultKind.TRANSIENT, True),
            (RESPONSES, responses_reply(error={"code": "server_error"}), FaultKind.TRANSIENT, True),
            (GEMINI, gemini_reply("OTHER"), FaultKind.TRANSIENT, True),
            (GEMINI, {"promptFeedback": {"blockReason": "SAFETY"}}, FaultKind.BLOCKED, False),
            (CHAT, {**chat_reply(), "choices": []}, FaultKind.UNKNOWN_OUTCOME, True),
            *(
                (MESSAGES, body, FaultKind.UNKNOWN_OUTCOME, False)
                for body in ("", "\n\n", "<html>Sign in</html>", '{"content": [', "[" * 10**5, "{}")
            ),
        ]
        for found, document, kind, has_usage in cases:
            with self.subTest(str(document)[:80]):
                fault = decoded(found, document)
                self.assertEqual((fault.kind, fault.maybe_billed), (kind, True))
                self.assertEqual(fault.usage is not None, has_usage)

    def test_a_message_is_one_short_line_without_markup_or_half_a_key(self):
        page = "<html><h1>Bad\r\n\x1bgateway</h1></html>"
        self.assertEqual(decoded(CHAT, page, 502).message, "HTTP 502: Bad gateway")
        message = decoded(CHAT, "word " * 76 + "sk-" + "x" * 40, 401).message
        self.assertTrue(message.endswith("word ..."), message)

    def test_a_redirect_is_a_fault_of_the_set_up(self):
        fault = decoded(CHAT, "", 307, {"location": "https://localhost/v1?token=hunter2"})
        self.assertIs(fault.kind, FaultKind.BAD_MODEL)
        self.assertIn("redirects to https://localhost/v1. ", fault.message)

    def test_should_retry_overrides_the_status(self):
        self.assertIs(decoded(CHAT, "", 400, {"x-should-retry": "true"}).kind, FaultKind.TRANSIENT)
        fault = decoded(CHAT, {"error": {"type": "api_error"}}, 500, {"x-should-retry": "false"})
        self.assertIs(fault.kind, FaultKind.BAD_REQUEST)

    def test_wait_hints(self):
        date = "Fri, 25 Dec 2026 12:00:{} GMT".format
        cases = [
            ({"retry-after-ms": "250", "retry-after": "9"}, 0.25),
            ({"retry-after-ms": "-1", "retry-after": "1.5"}, 1.5),
            ({"retry-after": "0"}, 0),
            ({"retry-after": date(40), "date": date(10)}, 30),
            ({"retry-after": date(10), "date": date(40)}, None),
            *(({"retry-after": bad}, None) for bad in ("-3", "inf", "nan", "soon", "")),
        ]
        for headers, wait_s in cases:
            with self.subTest(headers):
                self.assertEqual(decoded(CHAT, "", 429, headers).wait_s, wait_s)
        error = {"details": [{"@type": "google.rpc.RetryInfo", "retryDelay": "37s"}]}
        self.assertEqual(decoded(GEMINI, {"error": error}, 429).wait_s, 37)


class PaceTest(unittest.TestCase):
    def test_limits_are_read_from_headers(self):
        headers = {
            "x-ratelimit-limit-requests": "0",
            "x-ratelimit-limit-tokens": "200000",
            "x-ratelimit-remaining-tokens": "196000",
            "anthropic-ratelimit-input-tokens-limit": "50000",
        }
        self.assertEqual(
            rate_limits(headers),
            [RateLimit("tokens", 200000, 196000), RateLimit("input-tokens", 50000, None)],
        )

    def test_a_request_counts_as_its_provider_counts_it(self):
        small, large = Request("", b"x" * 400, 4000), Request("", b"x" * 40000, 4000)
        self.assertEqual([CHAT.counted(r, "tokens") for r in (small, large)], [4000, 10000])
        self.assertEqual(CHAT.counted(large, "requests"), 1)
        self.assertEqual(
            model("azure/m", base_url="http://localhost").counted(small, "tokens"), 4100
        )
        self.assertLess(MESSAGES.counted(small, "output-tokens"), 400)
        self.assertGreater(MESSAGES.counted(large, "input-tokens"), 13000)

    def test_input_cut_by_a_local_server_is_noticed(self):
        ollama = model("ollama/m")
        self.assertTrue(ollama.cut_input(b"word " * 8000, Usage(input=2050)))
        self.assertTrue(ollama.cut_input(b"word " * 4400, Usage(input=4096)))
        self.assertFalse(ollama.cut_input(b"word " * 8000, Usage(input=1, cache_read=8000)))
        self.assertFalse(CHAT.cut_input(b"word " * 8000, Usage(input=2050)))

    def test_padding_and_wide_characters_are_not_lost_input(self):
        for text in (f"{'apples':<150}1 " * 40, "\u0e01\u0e32\u0e23" * 400):
            self.assertFalse(model("ollama/m").cut_input(text.encode(), Usage(input=296)))
