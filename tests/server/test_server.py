"""The routes, with offline extractors."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

from support import FolderTest, needs_module
from support.servers import Client

from extraction_bench.server.routes import ROUTES

SHEET = """BALANCE SHEET
Total assets  900  810
Total liabilities  500  450
Total equity  300  360
"""


class SampleTest(FolderTest):
    def test_posted_text_comes_back_with_evidence_and_checks(self):
        server = Client.serving(self)
        self.assertIn("serving the sample 'statements'", server.process.stderr.readline())
        text = f"Café \U0001d538\n{SHEET}"
        found = server.post("/extract", extractor="exact-labels", text=text).json
        self.assertEqual(
            [(v["path"], v["value"], v["status"], v["line"]) for v in found["values"]],
            [
                ("assets", "900.00", "grounded", 3),
                ("liabilities", "500.00", "grounded", 4),
                ("equity", "300.00", "grounded", 5),
            ],
        )
        self.assertEqual(text[slice(*found["values"][0]["span"])], "Total assets  900  810")
        self.assertEqual(
            [(check["holds"], check["difference"]) for check in found["checks"]],
            [(False, "100"), (None, None), (None, None)],
        )
        self.assertEqual(found["review"]["equity"], "fails the check assets = liabilities + equity")
        uncited = server.post("/extract", extractor="keyword", text=text).json["values"]
        self.assertEqual({(v["status"], v["span"]) for v in uncited}, {("uncited", None)})
        blank = server.post("/extract", extractor="keyword", text=" ").json
        self.assertEqual(blank["status"], "unusable")
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_scores_and_verdicts_are_the_commands_and_the_same_bytes_every_time(self):
        requests = [
            ("/extract", {"extractor": "control-fabricating", "document_id": "statement-02"}),
            ("/qa/run", {"extractor": "line-anchored"}),
            ("/qa/compare", {"baseline": "line-anchored", "candidate": "exact-labels"}),
            ("/qa/compare", {"baseline": "exact-labels", "candidate": "line-anchored"}),
        ]
        first, second = Client.serving(self), Client.serving(self, "--out", "elsewhere")
        replies = [first.post(path, **body) for path, body in requests]
        self.assertEqual([reply.status for reply in replies], [200, 200, 200, 409])
        with ThreadPoolExecutor(8) as pool:
            again = pool.map(lambda one: second.post(one[0], **one[1]).body, requests * 2)
            self.assertEqual(list(again), [reply.body for reply in replies] * 2)
        task = ("--task", "statements")
        refusal = self.bench_json("compare", "exact-labels", "line-anchored", *task, status=1)
        self.assertEqual(replies[3].json["regressed"], refusal["regressed"])
        scores = {run["model"]: run["score"] for run in self.bench_json("report", *task)["runs"]}
        self.assertEqual(replies[1].json["score"], scores["line-anchored"])

    def test_the_page_shows_the_offline_extractors_without_a_run_being_asked_for(self):
        page = Client.serving(self).get("/")
        self.assertEqual(page.headers.get_content_type(), "text/html")
        for name in (b"keyword", b"exact-labels", b"control-uncited"):
            self.assertIn(name, page.body)

    def test_the_policy_is_the_servers(self):
        policy = self.write("policy.json", {"max_drop": 1})
        server = Client.serving(self, "--policy", policy)
        reply = server.post("/qa/compare", baseline="exact-labels", candidate="line-anchored")
        self.assertEqual(reply.status, 200)

    def test_bad_requests(self):
        server, file = Client.serving(self), str(self.write("mine.txt", SHEET))
        rules = {"extractor": "keyword"}
        cases = [
            ("/extract", {"extractor": "keywords", "text": "a"}, 404, "Did you mean 'keyword'"),
            ("/extract", {"extractor": "gpt-6-luna", "text": "a"}, 404, "no extractor"),
            ("/extract", {**rules, "document_id": file}, 404, "no document"),
            ("/extract", {**rules, "file": file}, 400, "no key 'file'"),
            ("/extract", {**rules, "text": "a", "base_url": server.url}, 400, "no key"),
            ("/extract", {**rules, "text": "a", "document_id": "statement-01"}, 400, "either"),
            ("/extract", rules, 400, "either"),
            ("/extract", {**rules, "text": 7}, 400, "must be text"),
            ("/extract", {"text": "a"}, 400, "'extractor' is missing"),
            ("/extract", {"extractor": "control-uncited", "text": "a"}, 400, "labels"),
            ("/qa/run", {**rules, "command": "true"}, 400, "no key 'command'"),
            ("/qa/compare", {"baseline": file, "candidate": "keyword"}, 404, "no extractor"),
            (
                "/qa/compare",
                {"baseline": "control-uncited", "candidate": "keyword"},
                422,
                "control",
            ),
        ]
        for path, body, status, cause in cases:
            with self.subTest(body):
                reply = server.post(path, **body)
                self.assertEqual(reply.status, status)
                self.assertIn(cause, reply.json["error"])

    def test_a_task_here_is_served_and_a_damaged_workspace_is_an_error_in_json(self):
        self.write(
            "task.json", {"name": "mine", "fields": {"a": {"type": "text"}}, "labels": "l.csv"}
        )
        self.write("l.csv", "id,text,a\n1,one,one\n")
        server = Client.serving(self)
        self.assertEqual(server.get("/fields").json["task"], "mine")
        self.assertEqual(server.get("/").status, 200)
        self.write("runs/broken/run.json", "{")
        reply = server.get("/")
        self.assertEqual(reply.status, 500)
        self.assertNotIn("run.json", reply.json["error"])

    @needs_module("schemathesis")
    def test_the_api_is_as_its_openapi_file_says(self):
        server = Client.serving(self, "--limit", 2)
        description, offered = server.get("/openapi.json").json, server.get("/fields").json
        self.assertEqual(set(description["paths"]), set(ROUTES))
        # Random names would all be turned away, and no answer would be checked.
        schemas = description["components"]["schemas"]
        schemas["ExtractorName"]["enum"] = ["keyword", "exact-labels"]
        schemas["DocumentId"]["enum"] = offered["documents"]
        file = self.write("openapi.json", json.dumps(description))
        command = [sys.executable, "-c", "from schemathesis.cli import schemathesis as s; s()"]
        command += ["run", file, "--url", server.url, "--checks", "all", "--seed", "1"]
        command += ["--max-examples", "8", "--phases", "examples,fuzzing"]
        done = self.run_program(*command)
        self.assertIn(f"Tested: {len(ROUTES)}", done.stdout)
