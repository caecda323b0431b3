"""Token commands, tokens and extra headers, from the command line."""

import shlex
import sys

from support.paid_runs import PaidRunTest, number, right

from extraction_bench.demo.simulator.actions import Answer, Failure
from extraction_bench.demo.simulator.server import KEYS

# Prints the next of the tokens token-1-..., token-2-... and so on.
PRINTS_TOKEN = """
with open("calls", "a") as file:
    file.write("x")
    print(f"token-{file.tell()}-9f8e7d6c5b4a")
"""


class SignInTest(PaidRunTest):
    def command(self, code):
        return shlex.join([sys.executable, "-S", str(self.write("prints.py", code))])

    def test_a_token_command_runs_once_and_again_when_the_token_has_expired(self):
        self.make_task(12)
        keys = {}

        def respond(call):
            if number(call) == 4:
                keys[call.provider] = "token-2-9f8e7d6c5b4a"
            return Answer({"vendor": call.headers["authorization"], "total": 1})

        self.serve(respond, keys=keys)
        self.env["GOOGLE_CLOUD_PROJECT"] = "p"
        for provider, name in (("vertex", "claude-haiku-4-5"), ("azure", "mine")):
            with self.subTest(provider):
                keys[provider] = "token-1-9f8e7d6c5b4a"
                self.write("calls", "")
                self.env[f"{provider.upper()}_TOKEN_COMMAND"] = self.command(PRINTS_TOKEN)
                run = self.run_model("--workers", 4, "--price", "1,1", model=f"{provider}/{name}")
                self.assertEqual((run["done"], run["unconfirmed_usd"]), (12, 0))
                self.assertEqual(self.read("calls"), "xx")
        self.assertEqual(len(self.provider.calls), 24)
        self.assertNotIn(b"token-1-9f8e", self.everything_written())
        self.assertNotIn(b"token-2-9f8e", self.everything_written())

    def test_a_failing_token_command_stops_the_run_with_its_message_but_not_its_output(self):
        self.make_task(2)
        self.serve()
        cases = [
            (self.command("raise SystemExit('Please log in')"), "status 1 (Please log in)"),
            (shlex.join([sys.executable, "-c", "print({'a': 'hunter2'})"]), "nothing else"),
            ("no-such-program hunter2", "cannot be started"),
        ]
        for command, words in cases:
            with self.subTest(words):
                self.env["OPENAI_TOKEN_COMMAND"] = command
                run = self.run_model(status=2)
                self.assertIn(words, run["problem"])
                self.assertNotIn("hunter2", str(run))
        self.assertEqual(self.asked(), [])

    def test_a_price_file_cannot_name_a_command(self):
        self.make_task(1)
        self.write("own.json", {"models": {"gpt-6-luna": {"token_command": "true"}}})
        self.assertIn(
            "token_command", self.bench("estimate", "--prices", "own.json", status=2).stderr
        )

    def test_an_entra_token_goes_as_a_bearer(self):
        self.make_task(1)
        self.serve()
        self.env["AZURE_OPENAI_AD_TOKEN"] = self.env.pop("AZURE_OPENAI_API_KEY")
        self.run_model("--price", "1,1", model="azure/mine")
        [call] = self.provider.calls
        self.assertEqual(call.headers["authorization"], f"Bearer {KEYS['azure']}")
        self.assertNotIn("api-key", call.headers)

    def test_a_key_that_spans_workspaces_needs_one_named(self):
        self.make_task(4)
        self.serve(workspace="wrkspc_01")
        run = self.run_model(model="claude-haiku-4-5", status=2)
        self.assertIn("ANTHROPIC_WORKSPACE_ID", run["problem"])
        self.env["ANTHROPIC_WORKSPACE_ID"] = "wrkspc_01"
        self.assertEqual(self.run_model("--batch", "--wait", model="claude-haiku-4-5")["score"], 1)

    def test_extra_headers_reach_only_their_provider_and_stay_secret(self):
        self.make_task(2, padding="Vendor 2")
        line = r"OPENAI_CUSTOM_HEADERS=X-Gate: Bearer gate-7c1d2e\nX-Team: Vendor 2"
        self.write(".home/.config/extraction-bench/keys.env", line).chmod(0o600)
        echo = Failure("bad_request", "Saw gate-7c1d2e")
        self.serve(lambda call: echo if number(call) == 1 else right(call))
        self.assertIn("Saw [redacted]", self.run_model(status=3)["problem"])
        self.assertEqual(self.record("d2")["answer"]["vendor"], "Vendor 2")
        self.assertEqual(self.everything_written().count(b"gate-7c1d2e"), 1)
        self.respond = right
        self.run_model(model="deepseek-flash")
        seen = {(call.provider, call.headers.get("x-gate")) for call in self.provider.calls}
        self.assertEqual(seen, {("openai", "Bearer gate-7c1d2e"), ("deepseek", None)})

    def test_a_header_that_cannot_be_sent_is_refused_without_quoting_it(self):
        self.make_task(1)
        self.serve()
        for value in ("hunter2", "X-A: hunter2é", "Content-Length: hunter2"):
            self.env["OPENAI_CUSTOM_HEADERS"] = value
            stderr = self.bench("run", "--model", "gpt-6-luna", status=2).stderr
            self.assertIn("OPENAI_CUSTOM_HEADERS", stderr)
            self.assertNotIn("hunter2", stderr)
