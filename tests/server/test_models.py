"""Paid models behind the server, against the simulator."""

import hashlib
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

from support import FolderTest, needs_posix
from support.servers import Client

from extraction_bench.demo.simulator.actions import Answer, Failure

MODEL, OTHER = "gpt-6-luna", "claude-haiku-5-5"
# At this price an answer costs $0.10, and the worst case of a call is $0.125.
PRICE = ("--price", "0,1000", "--max-output-tokens", 125)
ANSWER = Answer({"total": {"value": 12, "quote": "Total 12"}}, output_tokens=100)


class PaidTest(FolderTest):
    def setUp(self):
        super().setUp()
        fields = {"total": {"type": "money"}}
        self.write("task.json", {"fields": fields, "labels": "labels.csv", "evidence": True})
        self.write("labels.csv", "id,text,total\na,Total 12,12\nb,Total 13,13\n")
        self.respond = lambda call: ANSWER
        self.simulator = self.simulate(lambda call: self.respond(call))

    def serving(self, cap, *flags, model=MODEL):
        return Client.serving(self, "--models", model, "--max-usd", cap, *PRICE, *flags)

    def test_a_paid_model_needs_a_cap_a_price_and_a_key(self):
        serve = ("serve", "--port", 0, "--models")
        self.assertIn("--max-usd", self.bench(*serve, MODEL, status=2).stderr)
        unpriced = ("mine", "--base-url", self.simulator.compatible_url, "--max-usd", 1)
        self.assertIn("--price", self.bench(*serve, *unpriced, status=2).stderr)
        del self.env["OPENAI_API_KEY"]
        self.assertIn("OPENAI_API_KEY", self.bench(*serve, MODEL, "--max-usd", 1, status=2).stderr)

    def test_nothing_is_paid_for_twice_and_posted_text_stays_out_of_reports(self):
        server, text = self.serving(1), "Invoice\nTotal 12"
        with ThreadPoolExecutor(3) as pool:
            replies = list(
                pool.map(lambda _: server.post("/extract", extractor=MODEL, text=text), "123")
            )
        found = replies[0].json
        self.assertEqual({reply.body for reply in replies}, {replies[0].body})
        self.assertEqual(found["document_id"], hashlib.sha256(text.encode()).hexdigest())
        self.assertEqual([(v["status"], v["line"]) for v in found["values"]], [("grounded", 2)])
        self.assertEqual(
            server.post("/extract", extractor=MODEL, text=" ").json["status"], "unusable"
        )
        no_verdict = server.post("/qa/compare", baseline="control-uncited", candidate=MODEL)
        self.assertEqual((no_verdict.status, len(self.simulator.calls)), (422, 1))
        self.assertEqual(server.post("/extract", extractor=MODEL, document_id="a").status, 200)
        scored = server.post("/qa/run", extractor=MODEL).json
        self.assertEqual((scored["score"], scored["cost_usd"]), (0.5, 0.2))
        self.assertEqual(len(self.simulator.calls), 3)
        reported = [run["name"] for run in self.bench_json("report")["runs"] if not run["control"]]
        self.assertEqual(reported, [scored["run"]])

    def test_a_comparison_without_labels_is_refused_before_anything_is_paid(self):
        self.write("docs/a.txt", "Total 12")
        self.write("task.json", {"fields": {"total": {"type": "money"}}, "documents": "docs"})
        reply = self.serving(1).post("/qa/compare", baseline=MODEL, candidate=MODEL)
        self.assertEqual((reply.status, self.simulator.calls), (422, []))
        self.assertIn("no labels", reply.json["error"])

    def test_the_workspaces_own_runs_can_be_named_and_are_never_asked_again(self):
        self.bench("run", "--model", OTHER, "--max-usd", 1, "--limit", 1, *PRICE)
        server = self.serving(1)
        (name,) = server.get("/fields").json["runs"]
        self.assertFalse(server.post("/qa/run", extractor=name).json["complete"])
        refused = server.post("/qa/compare", baseline=MODEL, candidate=OTHER)
        self.assertEqual((refused.status, len(self.simulator.calls)), (422, 1))
        self.respond = lambda call: Answer({"total": {"value": 13, "quote": "Total 13"}})
        self.bench("run", "--model", OTHER, "--max-usd", 1, *PRICE)
        self.assertEqual(server.post("/qa/run", extractor=OTHER).json["score"], 1)
        self.assertEqual(server.post("/qa/compare", baseline=name, candidate=MODEL).status, 409)
        for path in (f"runs/{name}", f"../runs/{name}", str(self.folder / "runs" / name)):
            self.assertEqual(server.post("/qa/run", extractor=path).status, 404)

    def test_a_span_counts_the_characters_of_a_file_with_crlf_line_ends(self):
        text = "Invoice\r\n\r\nThanks\r\nTotal 12\r\n"
        self.write("docs/a.txt", "").write_bytes(text.encode())
        task = {"fields": {"total": {"type": "money"}}, "documents": "docs", "evidence": True}
        self.write("task.json", task)
        (value,) = self.serving(1).post("/extract", extractor=MODEL, document_id="a").json["values"]
        self.assertEqual((text[slice(*value["span"])], value["line"]), ("Total 12", 4))

    def test_one_cap_covers_every_run_and_outlives_the_server(self):
        server = self.serving(0.41)
        self.assertEqual(server.post("/qa/run", extractor=MODEL).status, 200)
        statuses = [server.post("/extract", extractor=MODEL, text=t).status for t in "xyzx"]
        self.assertEqual(statuses, [200, 402, 402, 200])
        server.process.kill()
        restarted = self.serving(0.41, model=OTHER)
        self.assertEqual(restarted.post("/extract", extractor=OTHER, text="y").status, 402)
        self.assertEqual(restarted.post("/qa/run", extractor=OTHER).status, 402)
        self.assertEqual(len(self.simulator.calls), 3)
        self.assertEqual(self.serving(0.43).post("/extract", extractor=MODEL, text="y").status, 200)

    def test_a_providers_failure_shows_no_key_and_is_tried_again(self):
        server = self.serving(1, "--max-attempts", 1)
        for kind in ("bad_key", "server_error"):
            self.respond = lambda call, kind=kind: Failure(kind)
            reply = server.post("/extract", extractor=MODEL, text="x")
            self.assertEqual(reply.status, 502, reply.body)
            self.assertNotIn(self.env["OPENAI_API_KEY"], reply.json["error"])
        self.respond = lambda call: ANSWER
        self.assertEqual(server.post("/extract", extractor=MODEL, text="x").status, 200)

    @needs_posix
    def test_ctrl_c_keeps_the_call_in_flight_and_starts_no_other(self):
        server, asked, release = self.serving(1, "--workers", 1), *(threading.Event() for _ in "12")

        def held(call):
            asked.set()
            release.wait(60)
            return ANSWER

        self.respond = held
        with ThreadPoolExecutor(1) as pool:
            reply = pool.submit(server.post, "/qa/run", extractor=MODEL)
            asked.wait(60)
            self.assertEqual(server.get("/health").status, 200)
            server.process.send_signal(signal.SIGINT)
            next(line for line in server.process.stderr if "calls in flight" in line)
            release.set()
            self.assertEqual(reply.result().status, 503)
        self.finish(server.process, status=130)
        self.assertEqual(len(self.simulator.calls), 1)
        self.assertEqual(len(list(self.folder.glob("runs/*/docs/a.json"))), 1)
