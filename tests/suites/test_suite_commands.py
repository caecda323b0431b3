"""FinQA, WCXB and AgentDocBench from the command line, from `run` to `report`."""

import json
import shlex
import sys

from support import DATA, ORACLES, FolderTest, needs_data, needs_module

from extraction_bench.demo.simulator.actions import Answer

TRAFILATURA = """
import sys, trafilatura
page = open(sys.argv[1], "rb").read().decode("utf-8")
sys.stdout.buffer.write((trafilatura.extract(page) or "").encode("utf-8"))
"""
STORED_OUTPUT = """
import pathlib, sys
output = pathlib.Path(sys.argv[2], pathlib.Path(sys.argv[1]).stem + ".md")
sys.stdout.buffer.write(output.read_bytes())
"""
COUNTING = """
import os, sys
with open("starts", "a") as starts:
    starts.write("x")
print(os.path.getsize("starts") if "vary" in sys.argv else "same")
"""
PAGES = ("0083", "0219", "0515")  # one each of three types
# Upstream's scores for markitdown 0.1.8.
PUBLISHED = {
    "invoice-borderless": 1,
    "slides-markitdown-pptx": 0.9712,
    "sheet-markitdown-xlsx": 1,
    "docx-markitdown": 0.9953,
    "epub-markitdown": 0.9322,
    "html-markitdown-wikipedia": 1,
}


class SuiteTest(FolderTest):
    def converter(self, source, *arguments):
        words = [sys.executable, self.write("convert.py", source), "{file}", *arguments]
        return "--command", shlex.join(map(str, words)), "--name", "converter"

    def reported(self, *task):
        (run,) = self.bench_json("report", *task)["runs"]
        return run

    def markdown(self):
        (path,) = self.folder.rglob("results.md")
        return path.read_text(encoding="utf-8")


class FinqaTest(SuiteTest):
    def test_a_models_programs_are_executed(self):
        programs = {"rise": "add(30, 0)", "fall": "subtract(130, 100)", "ratio": "divide(1, 0)"}
        answers = {"rise": 30, "fall": -30, "ratio": 1.3}
        records = [
            {
                "id": word,
                "pre_text": ["units sold ."],
                "post_text": [],
                "table": [["", "2023", "2024"], ["units", "100", "130"]],
                "qa": {"question": f"the {word}?", "program": "exp(7, 1)", "exe_ans": answer},
            }
            for word, answer in answers.items()
        ]
        task = ("--task", "finqa", "--data", self.write("mine.json", records))

        def respond(call):
            (word,) = [word for word in programs if f"the {word}?" in call.document]
            return Answer({"program": programs[word]})

        simulator = self.simulate(respond)
        self.assertIn("local copy", self.bench("run", *task, "--model", "gpt-6-luna").stderr)
        self.assertNotIn("exp(7", json.dumps([call.body for call in simulator.calls], default=str))
        metrics = self.reported(*task)["metrics"]
        self.assertAlmostEqual(metrics["execution_accuracy"], 1 / 3)
        self.assertAlmostEqual(metrics["programs_that_run"], 2 / 3)

    @needs_data
    def test_upstreams_example_predictions(self):
        task = ("--task", "finqa", "--data", DATA / "finqa/dataset/test.subset.json.xz")
        predictions = DATA / "finqa/code/evaluate/example_predictions.json"
        self.bench("run", *task, "--predictions", predictions, "--name", "example", status=3)
        run = self.reported(*task)
        self.assertEqual((run["done"], round(run["score"] * 1085)), (994, 682))
        self.assertIn("local copy", self.markdown())


@needs_data
class ConverterTest(SuiteTest):
    @needs_module("trafilatura")
    def test_trafilatura_scores_as_upstream_scored_it(self):
        oracle = json.loads((ORACLES / "wcxb-trafilatura.json").read_bytes())["splits"]["dev"]
        pages = [oracle["pages"][id] for id in PAGES]
        task = ("--task", "wcxb", "--only", ",".join(PAGES))
        self.bench("run", *task, *self.converter(TRAFILATURA))
        run = self.reported(*task)
        self.assertAlmostEqual(run["score"], sum(page["f1"] for page in pages) / len(pages))
        by_type = {part["value"]: part["score"] for part in run["slices"]}
        for page in pages:
            self.assertAlmostEqual(by_type[page["page_type"]], page["f1"])
        self.assertLessEqual({"command", "executable_sha256", "platform"}, set(run["provenance"]))
        for fact in ("Murrough Foley", "c039d5ee", run["provenance"]["executable_sha256"][:12]):
            self.assertIn(fact, self.markdown())

    def test_markitdowns_output_scores_as_published(self):
        task = ("--task", "agentdocbench", "--only", ",".join(PUBLISHED))
        outputs = DATA / "agentdocbench/outputs/markitdown-0.1.8"
        self.bench("run", *task, *self.converter(STORED_OUTPUT, outputs))
        mean = self.reported(*task)["metrics"]["document_mean"]
        self.assertAlmostEqual(mean, sum(PUBLISHED.values()) / 6, 4)

    def test_an_empty_conversion_is_finished_and_scores_zero(self):
        task = ("--task", "agentdocbench", "--only", "invoice-borderless")
        self.bench("run", *task, *self.converter(""))
        run = self.reported(*task)
        self.assertEqual((run["complete"], run["score"]), (True, 0))

    def test_timing_starts_four_processes_and_fails_on_output_that_differs(self):
        task = ("--task", "wcxb", "--limit", 1)
        self.bench("run", *task, *self.converter(COUNTING), "--timing")
        self.assertEqual(self.read("starts"), "xxxx")
        self.assertGreater(self.reported(*task)["p50_s"], 0)
        done = self.bench("run", *task, *self.converter(COUNTING, "vary"), "--timing", status=3)
        self.assertIn("the output differs", done.stderr)
