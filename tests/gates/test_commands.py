"""Naming runs, what CI is given, the suites' own gates, and the demo."""

import json
import os
import re
import shutil
from unittest import mock
from xml.etree import ElementTree

from support import DATA, needs_data, needs_posix
from support.gates import GateTest, spots

from extraction_bench.suites.wcxb import pages

OUTPUTS = ("--junit", "gate.xml", "--summary", "summary.md")


class NamingTest(GateTest):
    def setUp(self):
        super().setUp()
        self.make_task(3)
        self.predict("vendor")

    def test_a_run_is_found_by_model_name_or_folder(self):
        for name in ("vendor", "vendor__v1__all", "runs/vendor__v1__all/"):
            self.assertEqual(self.call("check", name)["candidate"], "vendor__v1__all")
        shutil.copytree("runs/vendor__v1__all", "far/away/copy")
        self.assertEqual(self.call("check", "far/away/copy")["candidate"], "copy")
        os.chdir("far/away")
        self.call("check", self.folder / "runs" / "vendor__v1__all")
        self.assertIn("--task", self.error("check", "copy"))
        self.call("check", "copy", "--task", self.folder)

    def test_a_built_in_task_and_its_split_need_not_be_named(self):
        self.call(
            "run", "--task", "invoices", "--split", "development", "--model", "rules", "--out", "w"
        )
        verdict = self.gate("check", "rules", "--out", "w")
        self.assertEqual((verdict["task"], verdict["split"]), ("invoices", "development"))

    def test_an_unclear_name_is_not_guessed(self):
        self.assertIn("Did you mean 'vendor'?", self.error("check", "vendr"))
        self.assertIn("`snapshot RUN base.json`", self.error("check", "base.json"))
        self.predict("vendor", {}, "--tag", "b")
        self.assertIn("vendor__v1__all, vendor__v1__all__b", self.error("check", "vendor"))

    def test_a_run_of_other_fields_gives_no_verdict(self):
        self.spec["fields"]["supplier"]["type"] = "text"
        self.save_task()
        self.assertIn("today's prompt and fields", self.error("check", "vendor"))
        self.assertIn("The fields differ", self.error("check", "vendor__v1__all"))

    def test_a_selection_is_never_shown_as_the_whole_split(self):
        self.predict("partial", {}, "--limit", "2")
        for command in (["check"], ["compare", "vendor"]):
            self.assertIn("partial__v1__all is incomplete", self.error(*command, "partial"))
        self.assertIn("incomplete", self.error("snapshot", "partial", "b.json"))
        text = self.bench("compare", "vendor", "partial", "--limit", "2", *OUTPUTS).stdout
        for shown in (text, self.read("gate.xml"), self.read("summary.md")):
            self.assertIn("a selection of only 2 of the 3 documents", shown)
        self.call("snapshot", "vendor", "b.json")
        self.assertIn(
            "only the baseline has d2", self.error("compare", "b.json", "partial", "--limit", "2")
        )
        self.assertIn("does not apply", self.error("check", "b.json", "--limit", "2"))


class OutputTest(GateTest):
    def setUp(self):
        super().setUp()
        self.make_task(3)
        self.predict("old")
        self.predict("new", {"d1": {"number": "]]><b>|\x1b[2J\x00\uffff&"}})

    def junit(self):
        return ElementTree.parse("gate.xml").getroot()

    def test_every_outcome_replaces_the_junit_file(self):
        self.write("summary.md", "An earlier step.")
        self.call("compare", "old", "old", *OUTPUTS)
        self.assertEqual((self.junit().get("failures"), self.junit().get("errors")), ("0", "0"))
        text = self.bench("compare", "old", "new", *OUTPUTS, status=1).stdout
        self.assertNotIn("\x1b", text)
        failures = self.junit().findall(".//failure")
        self.assertEqual(int(self.junit().get("failures")), len(failures))
        self.assertIn("]]><b>|", failures[0].text)
        self.error("compare", "old", "absent", *OUTPUTS)
        self.assertIn("absent", self.junit().find(".//error").text)
        summary = self.read("summary.md")
        self.assertRegex(summary, r"(?s)^An earlier step.\n## Accepted.*## Refused.*## No verdict")
        self.assertNotIn("<b>", re.sub("`[^`\n]*`", "", summary))  # in code it is text

    def test_a_usage_error_leaves_no_earlier_pass(self):
        for flags in (
            ["old", "--junit", "gate.xml", "--polcy", "p.json"],
            ["old", "--limit", "many", "--junit=gate.xml"],
            ["--junit", "gate.xml"],
            ["old", "--junit", "gate.xml", "--summary", "gate.xml"],
        ):
            with self.subTest(flags):
                self.call("compare", "old", "old", *OUTPUTS)
                self.error("compare", "old", *flags)
                self.assertEqual(self.junit().get("errors"), "1")
        self.error("check", "--junit", "task.json")
        self.assertEqual(json.loads(self.read("task.json")), self.spec)

    @needs_posix
    def test_gate_exits_1_when_stdout_is_closed(self):
        reading, writing = os.pipe()
        os.close(reading)
        self.addCleanup(os.close, writing)
        self.bench("compare", "old", "new", stdout=writing, status=1)

    def test_no_output_touches_an_input(self):
        self.call("snapshot", "old", "base.json")
        self.call("snapshot", "old", "other-base")
        self.write("policy.json", {"min": 0.1})
        for name in (
            "base.json",
            "other-base",
            "policy.json",
            "task.json",
            "labels.jsonl",
            "runs/old__v1__all/run.json",
        ):
            before = self.read(name)
            for flag in ("--junit", "--summary"):
                message = self.error(
                    "compare", "base.json", "new", "--policy", "policy.json", flag, name
                )
                self.assertIn("left alone", message)
            if "base" not in name:
                self.assertIn("left alone", self.error("snapshot", "new", name))
            self.assertEqual(self.read(name), before)

    def test_a_summary_is_not_appended_to_a_document(self):
        self.write("t/task.json", {"documents": "docs", "fields": {"a": {"type": "text"}}})
        self.write("t/docs/x.md", "Text")
        self.write_lines("x.jsonl", [{"id": "x", "a": "b"}])
        self.call("run", "--task", "t", "--predictions", "x.jsonl", "--name", "n")
        self.assertIn(
            "no labels", self.error("check", "n", "--task", "t", "--summary", "t/docs/x.md")
        )
        self.assertEqual(self.read("t/docs/x.md"), "Text")


class AnotherSplitTest(GateTest):
    def test_a_larger_split_is_gated_on_the_baselines_documents(self):
        self.make_task(4, labels={"big": "labels.jsonl", "small": "small.jsonl"})
        self.write_lines("small.jsonl", self.rows[:2])
        self.predict("outside", {"d3": {"supplier": "Other"}})
        self.predict("inside", {"d1": {"supplier": "Other"}})
        self.labels = {id: self.labels[id] for id in ("d0", "d1")}
        self.predict("old", {}, "--split", "small")
        self.call("snapshot", "old", "small.json")
        for baseline in ("old", "small.json"):
            verdict = self.call("compare", baseline, "outside")
            self.assertEqual((verdict["documents"], verdict["metrics"]["f1"]["candidate"]), (2, 1))
            self.assertEqual(
                verdict["full"], {"split": "big", "documents": 4, "metric": "f1", "score": 31 / 32}
            )
            self.call("compare", baseline, "inside", status=1)
            self.assertIn("The documents differ", self.error("compare", "outside", baseline))


@needs_data
class SuiteTest(GateTest):
    def setUp(self):
        super().setUp()
        self.enter(mock.patch.dict(os.environ, EXTRACTION_BENCH_DATA=str(DATA)))

    def convert(self, name, texts, *flags):
        self.write("out.json", texts)
        self.call("run", "--task", "wcxb", "--predictions", "out.json", "--name", name, *flags)

    def test_converters_may_lose_a_little_overall_and_in_each_slice(self):
        chosen = pages.pages_of("pr")
        truth = {
            page.id: json.loads((DATA / "wcxb" / page.truth.path).read_bytes())["ground_truth"][
                "main_content"
            ]
            for page in chosen
        }
        page = max(chosen, key=lambda page: len(truth[page.id]))
        words = truth[page.id].split()
        self.convert("old", truth)
        self.convert("slip", {**truth, page.id: " ".join(words[1:])})
        self.convert("loss", {**truth, page.id: " ".join(words[len(words) // 3 :])})
        self.call("snapshot", "old", "pr.json", "--task", "wcxb")
        self.assertNotIn(" ".join(words[:5]), self.read("pr.json"))
        verdict = self.call("compare", "pr.json", "slip")
        self.assertEqual(spots(verdict["regressed"]), [(page.id, "f1", "score")])
        # About 0.2 of one page: under 0.005 among 70 pages, and over it among those of its type.
        self.assertEqual(
            self.tripped("compare", "pr.json", "loss"),
            [f"max_category_drop f1 of page_type={page.type}"],
        )
        self.assertIn("The scorer differs", self.error("compare", "pr.json", "old", "--markdown"))
        stored = json.loads(self.read("pr.json"))
        stored["documents"][page.id]["ratios"]["f1"] = [0.1, 1]
        self.assertIn("scores.f1", self.error("compare", self.write("pr.json", stored), "loss"))

    def test_a_held_out_split_is_never_gated(self):
        id = next(p.id for p in pages.pages_of("test") if (DATA / "wcxb" / p.truth.path).exists())
        flags = ("--split", "test", "--only", id)
        self.convert("run", {id: "text"}, *flags)
        for command in (["check", "run"], ["compare", "run", "run"], ["snapshot", "run", "b.json"]):
            self.assertIn("never gated", self.error(*command, "--task", "wcxb", *flags))


class DemoTest(GateTest):
    def test_the_gate_demo_gives_its_verdicts_and_can_be_rerun(self):
        self.assertRegex(self.bench("demo", "gate", "--out", "d").stdout, r"000482 +000482 +482")
        steps = self.call("demo", "gate", "--out", "d")["steps"]
        self.assertEqual([step["verdict"] for step in steps], ["accepted", "refused", "accepted"])
        self.assertEqual([spot["field"] for spot in steps[2]["fixed"]], ["supplier"])
        files = [f"d/demo-snapshots/{name}.json" for name in ("baseline", "strip-zeros")]
        self.call("compare", *files, "--policy", "d/policy.json", status=1)

    def test_a_policy_of_the_users_own_is_not_replaced(self):
        self.write("policy.json", "{}")
        self.error("demo", "gate", "--out", ".")
        self.assertEqual(self.read("policy.json"), "{}")
