"""Bedrock, Vertex and Mistral against their makers' packages. Every credential is given to them
outright, so that none looks for one elsewhere.
"""

import json
import random
import time
from datetime import datetime, timezone
from unittest import mock

from support import needs_module
from support.wires import (
    NOW,
    PROMPT,
    SCHEMA,
    chat_call,
    chat_reply,
    decoded,
    gemini_reply,
    messages_reply,
    model,
)

from extraction_bench.providers.credentials import Credentials
from extraction_bench.providers.exchange import ApiCall, Finish
from providers.test_sdks import KEY, PDF, PDF64, TOOL, USER, SdkTest

SYSTEM = {"role": "system", "content": "Read it."}
CLAUDE = {
    "max_tokens": 4000,
    "thinking": {"type": "disabled"},
    "system": "Read it.",
    "tools": [{**TOOL, "input_schema": SCHEMA}],
    "tool_choice": {"type": "tool", "name": "extract"},
    "messages": [USER],
}


def our_headers(found, environ, call=None):
    call = call or ApiCall("POST", *found.encode(PROMPT)[:2])
    return Credentials(found.provider, environ, {}).headers(call)


@needs_module("botocore", "anthropic", "openai", "httpx2")
class BedrockTest(SdkTest):
    ENVIRON = {"AWS_REGION": "eu-west-1", "AWS_BEARER_TOKEN_BEDROCK": KEY}

    def test_signatures_equal_botocores(self):
        from botocore.auth import SigV4Auth
        from botocore.awsrequest import AWSRequest
        from botocore.credentials import Credentials as AwsCredentials

        places = [
            ("https://bedrock-runtime.us-east-1.amazonaws.com", "bedrock", "us-east-1"),
            ("https://bedrock-mantle.us-gov-west-1.api.aws:443", "bedrock-mantle", "us-gov-west-1"),
            ("http://127.0.0.1:9/a%3Ab/c~d@e", "bedrock", "eu-west-1"),
        ]
        chance, found = random.Random(0), model("bedrock/us.anthropic.claude-x", self.ENVIRON)
        moment = datetime.fromtimestamp(NOW, timezone.utc)
        for base, service, region in places:
            for token in ("", "session/+=token"):
                call = ApiCall("POST", f"{base}/anthropic/v1/messages", chance.randbytes(200))
                environ = {
                    "AWS_REGION": "eu-west-1",
                    "AWS_ACCESS_KEY_ID": "AKID",
                    "AWS_SECRET_ACCESS_KEY": "se/cr+et",
                    "AWS_SESSION_TOKEN": token,
                }
                theirs = AWSRequest(
                    "POST", call.url, {"Content-Type": call.content_type}, call.body
                )
                signer = SigV4Auth(AwsCredentials("AKID", "se/cr+et", token), service, region)
                with mock.patch("botocore.auth.get_current_datetime", return_value=moment):
                    signer.add_auth(theirs)
                with mock.patch.object(time, "time", return_value=NOW):
                    ours = our_headers(found, environ, call)
                self.assertEqual(
                    {name: ours[name] for name in theirs.headers}, dict(theirs.headers)
                )

    def test_claude(self):
        import anthropic

        client = anthropic.AnthropicBedrockMantle(
            api_key=KEY, aws_region="eu-west-1", http_client=self.http
        )
        name = "anthropic.claude-sonnet-5"
        theirs = self.ask(client.messages.create, messages_reply(), model=name, **CLAUDE)
        found = model(f"bedrock/{name}", self.ENVIRON)
        self.assert_same(found.encode(PROMPT))
        sent = our_headers(found, self.ENVIRON)
        self.assertEqual(sent["Authorization"], self.seen[-1].headers["Authorization"])
        self.assertEqual(json.loads(decoded(found, messages_reply()).text), theirs.content[1].input)

    def test_other_models(self):
        import openai
        from openai.providers import bedrock

        provider = bedrock(api_key=KEY, region="eu-west-1", endpoint="runtime")
        client = openai.OpenAI(provider=provider, http_client=self.http)
        named = {"name": "extract", "strict": True, "schema": SCHEMA}
        self.ask(
            client.chat.completions.create,
            chat_reply(),
            model="global.openai.gpt-6-sol",
            messages=[SYSTEM, USER],
            max_completion_tokens=4000,
            reasoning_effort="low",
            response_format={"type": "json_schema", "json_schema": named},
        )
        self.assert_same(model("bedrock/global.openai.gpt-6-sol", self.ENVIRON).encode(PROMPT))


@needs_module("anthropic", "google", "httpx2")
class VertexTest(SdkTest):
    def places(self):
        for location in ("global", "eu", "europe-west4"):
            yield (
                location,
                {
                    "GOOGLE_CLOUD_PROJECT": "my-project",
                    "GOOGLE_CLOUD_LOCATION": location,
                    "VERTEX_ACCESS_TOKEN": KEY,
                },
            )

    def test_claude(self):
        import anthropic

        name = "claude-sonnet-5@default"
        version = {"anthropic_version": "vertex-2023-10-16"}  # the SDK's newer one has no sampling
        for location, environ in self.places():
            client = anthropic.AnthropicVertex(
                region=location, project_id="my-project", access_token=KEY, http_client=self.http
            )
            create = client.messages.create
            self.ask(create, messages_reply(), model=name, extra_body=version, **CLAUDE)
            found = model(f"vertex/{name}", environ)
            self.assert_same(found.encode(PROMPT))
            sent = our_headers(found, environ)
            self.assertEqual(sent["Authorization"], self.seen[-1].headers["Authorization"])

    def test_gemini(self):
        from google import genai
        from google.oauth2.credentials import Credentials as Token

        config = {
            "system_instruction": "Read it.",
            "max_output_tokens": 4000,
            "response_mime_type": "application/json",
            "response_json_schema": SCHEMA,
        }
        token = {"project": "my-project", "credentials": Token(KEY)}
        cases = [({**token, "location": at}, environ) for at, environ in self.places()]
        for sign_in, environ in [*cases, ({"api_key": KEY}, {"VERTEX_API_KEY": KEY})]:
            options = {"httpx_client": self.http, "api_version": "v1"}
            client = genai.Client(vertexai=True, http_options=options, **sign_in)
            reply = gemini_reply(parts=[{"text": "{}"}])
            create = client.models.generate_content
            theirs = self.ask(create, reply, model="gemini-x", contents=PROMPT.text, config=config)
            found, seen = model("vertex/gemini-x", environ), self.seen[-1]
            ours, body = found.encode(PROMPT), json.loads(seen.content)
            body["systemInstruction"].pop("role", None)
            self.assertEqual((ours.url, json.loads(ours.body)), (str(seen.url), body))
            header = "x-goog-api-key" if "api_key" in sign_in else "Authorization"
            self.assertEqual(our_headers(found, environ)[header], seen.headers[header])
            self.assertEqual(decoded(found, reply).text, theirs.text)


@needs_module("mistralai", "httpx2")
class MistralTest(SdkTest):
    def test_a_pdf_with_a_strict_schema_and_a_tool(self):
        from mistralai.client import Mistral

        complete = Mistral(api_key=KEY, client=self.http).chat.complete
        file = {"type": "document_url", "document_url": f"data:application/pdf;base64,{PDF64}"}
        named = {"name": "extract", "strict": True, "schema": SCHEMA}
        formats = {
            "strict": {"response_format": {"type": "json_schema", "json_schema": named}},
            "tool": {
                "tools": [{"type": "function", "function": {**TOOL, "parameters": SCHEMA}}],
                "tool_choice": {"type": "function", "function": {"name": "extract"}},
            },
        }
        thought = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
        replies = {
            "strict": chat_reply("model_length", content=[thought, {"type": "text", "text": "{"}]),
            "tool": chat_reply("tool_calls", content="", tool_calls=[chat_call()]),
        }
        for mechanism, members in formats.items():
            theirs = self.ask(
                complete,
                replies[mechanism],
                model="mistral-small-2603",
                messages=[
                    SYSTEM,
                    {**USER, "content": [file, {"type": "text", "text": PROMPT.text}]},
                ],
                max_tokens=4000,
                reasoning_effort="none",
                service_tier="standard_only",
                random_seed=7,
                **members,
            )
            found, seen = model("mistral-small-2603", mechanism=mechanism), self.seen[-1]
            ours = found.encode(PROMPT._replace(attachments=(PDF,), sampling={"seed": 7}))
            body = json.loads(seen.content)
            self.assertIs(body.pop("stream", False), False)
            self.assertEqual((ours.url, json.loads(ours.body)), (str(seen.url), body))
            self.assert_header(found, "Authorization")
            self.assertEqual(
                sum(decoded(found, replies[mechanism]).usage), theirs.usage.total_tokens
            )
        self.assertEqual(decoded(found, replies["strict"])[:2], ("{", Finish.CUT_OFF))
