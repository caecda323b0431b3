"""What providers refuse or do unasked, end to end against the simulator."""

import sys
import unittest
import zlib

from formats.test_documents import pdf
from support import ROOT
from support.paid_runs import PRICES, PaidRunTest, right
from support.wires import PROMPT, model

from extraction_bench.demo.simulator.actions import Answer, Failure
from extraction_bench.providers.attachments import UNBOUNDED, most_tokens
from extraction_bench.providers.exchange import Attachment
from extraction_bench.runs.options import Options

ANSWER = {"vendor": "Acme", "total": 1}


class FileTest(PaidRunTest):
    def make_pdfs(self, *page_counts):
        for n, pages in enumerate(page_counts):
            self.write(f"docs/d{n}.pdf", pdf(*[f"Invoice {n}"] * pages))
        self.write_lines(
            "labels.jsonl", [{"id": f"d{n}", **ANSWER} for n in range(len(page_counts))]
        )
        fields = {"vendor": {"type": "text"}, "total": {"type": "money"}}
        task = {"name": "t", "documents": "docs", "labels": "labels.jsonl", "fields": fields}
        self.write("task.json", task)

    def test_24_pdfs_finish_under_the_default_cap_several_at_a_time(self):
        self.make_pdfs(*[1] * 24)
        for name in ("gpt-6-sol", "claude-opus-5-5"):
            with self.subTest(name):
                self.serve(lambda call: Answer(ANSWER, input_tokens=20_000, delay_s=0.1))
                self.assertEqual(self.run_model("--input", "native", model=name)["score"], 1)
                self.assertGreaterEqual(self.provider.peak_concurrency, 4)

    def test_each_provider_gets_a_pdf_in_its_own_way(self):
        self.make_pdfs(1, 105)
        self.serve(lambda call: Answer(ANSWER))
        flags = ("--input", "native", "--price", "0.1,0.1")
        for name, unusable in (("azure/d", 0), ("mistral-large-4", 0), ("claude-haiku-4-5", 1)):
            with self.subTest(name):
                self.assertEqual(self.run_model(*flags, model=name)["unusable"], unusable)


class FileBoundTest(unittest.TestCase):
    def bound(self, data):
        return most_tokens(Attachment("a.pdf", "application/pdf", data), 5000)

    def test_compressed_pages_are_counted_and_larger_ones_count_for_more(self):
        def packed(box):
            pages = zlib.compress(b"<</Type/Page/MediaBox[0 0 %b]>>" % box * 30)
            return b"%%PDF-1.5\n1 0 obj<</Type/ObjStm/N 30>>stream\n%b\nendstream" % pages

        self.assertEqual(self.bound(packed(b"595 842")), 50_000 + 30 * (10_000 + 5000))
        self.assertEqual(self.bound(packed(b"2384.5 3370")), 50_000 + 30 * (10_000 + 4 * 5000))

    def test_a_pdf_whose_pages_cannot_be_counted_reserves_the_whole_window(self):
        data = b"%PDF-1.5 <</Type/Page>> <</Type/ObjStm>>stream\nencrypted\nendstream"
        self.assertEqual(self.bound(data), UNBOUNDED)
        found = model("gpt-6-sol")
        request = found.encode(
            PROMPT._replace(attachments=(Attachment("a", "application/pdf", data),))
        )
        self.assertAlmostEqual(found.worst_case_usd(request.most_input_tokens, 4000), 4.67)


class QuirkTest(PaidRunTest):
    def test_claudes_tool_gets_stand_ins_for_names_that_it_refuses(self):
        names = ["société", "societe", "金額", "税額", "Invoice No.", "x" * 83]
        labels = {name: f"value {n}" for n, name in enumerate(names)}
        self.write_lines("labels.jsonl", [{"id": "d", "text": "Invoice 1", **labels}])
        fields = {name: {"type": "text"} for name in names}
        self.write("task.json", {"name": "t", "labels": "labels.jsonl", "fields": fields})
        self.serve(lambda call: Answer(dict(zip(call.schema["properties"], labels.values()))))
        self.assertEqual(self.run_model(model="claude-haiku-4-5")["score"], 1)
        [call] = self.provider.calls
        self.assertEqual((call.mechanism, self.record("d")["first"]), ("tool", "ok"))

    def test_reasoning_really_reaches_the_model(self):
        self.make_task(1)
        self.serve()
        self.run_model("--reasoning", "high", model="claude-haiku-5-5")
        for mechanism in ("strict", "json", "prompt"):
            self.run_model("--reasoning", "max", "--mechanism", mechanism)
        self.assertEqual([call.thinks for call in self.provider.calls], [True] * 4)

    def test_a_refused_default_mechanism_gives_way_for_good(self):
        self.make_task(4)
        too_large = Failure("bad_request", "The compiled grammar is too large.")
        self.serve(lambda call: too_large if call.mechanism == "strict" else right(call))
        run = self.run_model(model="claude-opus-5-5")
        self.assertEqual((run["score"], run["name"]), (1, "claude-opus-5-5__v1__all__tool"))
        self.assertIn("Trying the tool mechanism", run["stderr"])
        calls = len(self.provider.calls)
        self.assertEqual(self.run_model(model="claude-opus-5-5")["name"], run["name"])
        self.assertEqual((len(self.provider.calls), len(self.run_folders())), (calls, 1))
        self.run_model("--mechanism", "strict", model="claude-opus-5-5", status=2)
        self.assertEqual(self.run_model("--price", "1,1", model="claude-fable-5-2")["score"], 1)

    def test_a_prompt_that_ollama_has_cut_is_not_scored(self):
        self.make_task(2)
        self.rows[1]["text"] += "12 x 3.50 | " * 1150
        self.write_lines("labels.jsonl", self.rows)
        url = self.serve(tokens_per_byte=0.4).url
        run = self.run_model("--base-url", f"{url}/ollama/v1", model="ollama/m")
        self.assertEqual([self.record(name)["status"] for name in ("d1", "d2")], ["ok", "unusable"])
        for words in ("2,050", "OLLAMA_CONTEXT_LENGTH", "--temperature"):
            self.assertIn(words, run["stderr"])

    def test_us_only_inference_costs_a_tenth_more_and_fits_its_reservation(self):
        self.make_task(2)
        self.serve(lambda call: right(call, us_only=True, output_tokens=4000))
        run = self.run_model(model="claude-sonnet-5")
        self.assertAlmostEqual(run["cost_usd"], 1.1 * self.provider.bill_usd(PRICES))

    def test_the_default_deadline_grows_with_the_output_limit(self):
        self.assertEqual(Options(max_output_tokens=16_000).request_timeout, 720)
        self.assertEqual(Options(max_output_tokens=16_000, timeout=180).request_timeout, 180)

    def test_a_run_begun_as_the_first_release_asked_is_not_paid_for_again(self):
        """It sent Azure's tools to Chat, and took `mistral/NAME` for any compatible server."""
        self.make_task(2)
        self.serve()
        cases = [
            ("azure/mine", ["--mechanism", "tool"], "chat"),
            ("mistral/m", ["--base-url", self.provider.compatible_url], "chat"),
        ]
        as_released = (
            "import runpy, sys; from extraction_bench.workspace import jobs; new = jobs.resolve;"
            "jobs.resolve = lambda *given: new(*given[:4], True);"
            "runpy.run_path(sys.argv.pop(1), run_name='__main__')"
        )
        for name, flags, protocol in cases:
            with self.subTest(name):
                del self.provider.calls[:]
                flags = [*flags, "--price", "1,1"]
                self.run_program(
                    *(sys.executable, "-c", as_released, ROOT / "bench.py"),
                    *("run", "--model", name, "--limit", 1, *flags),
                    env={**self.env, "PYTHONPATH": str(ROOT)},
                )
                self.assertEqual(self.run_model(*flags, model=name)["score"], 1)
                self.assertEqual([call.protocol for call in self.provider.calls], [protocol] * 2)


class PastedAddressTest(PaidRunTest):
    def test_the_target_uri_of_azures_portal_is_taken_whole(self):
        self.make_task(1)
        url = f"{self.serve().url}/openai/deployments/ours/chat/completions?api-version=2025-01-01"
        self.run_model("--base-url", url, "--price", "1,1", model="azure/ours")
        self.assertEqual(
            [call.path for call in self.provider.calls], ["/openai/v1/chat/completions"]
        )
