"""The report command, as a user runs it."""

import contextlib
import itertools
import json
import shutil
import sqlite3
import xml.etree.ElementTree as ET
from unittest import mock

from support import ORACLES, FolderTest, needs_data, needs_module

from extraction_bench.demo.simulator.actions import Answer, Failure
from extraction_bench.errors import InputError
from extraction_bench.reporting.results_sqlite import require_exportable

FIELDS = {"number": {"type": "identifier"}, "total": {"type": "money"}}
SVG = "{http://www.w3.org/2000/svg}"


def invoice(n):
    return {"id": f"d{n}", "number": f"{n:06d}", "total": f"{n + 1}.50"}


class ReportTest(FolderTest):
    def task(self, rows, fields=FIELDS, **more):
        texts = [{"text": f"Confidential invoice {row['id']}", **row} for row in rows]
        self.write_lines("labels.jsonl", texts)
        self.write("task.json", {"name": "t", "labels": "labels.jsonl", "fields": fields, **more})

    def predict(self, name, rows, *flags, status=0):
        self.write_lines("answers.jsonl", rows)
        self.bench("run", "--predictions", "answers.jsonl", f"--name={name}", *flags, status=status)

    def report_files(self, folder):
        paths = [*folder.glob("*.md"), *folder.glob("results.*"), *folder.glob("errors/*")]
        # Hashes, since unittest takes minutes to show how two large files differ.
        return {path.relative_to(folder): hash(path.read_bytes()) for path in paths}


@needs_data
class PublishedTest(ReportTest):
    def test_the_published_runs_give_the_published_figures_and_the_cheapest_of_the_tie(self):
        source = ORACLES / "kleister-published"
        expected = json.loads((source / "expected.json").read_text(encoding="utf-8"))
        published = {name: run for name, run in expected["runs"].items() if name != "rules"}
        started = [self.start("run", "--model", "rules")] + [
            self.start(
                *("run", "--predictions", source / f"{name}.tsv", "--name", name),
                *("--usd-per-1000", run["usd_per_1000_docs"], "--credit", "the study"),
            )
            for name, run in published.items()
        ]
        for process in started:
            self.finish(process)
        found = self.bench_json("report", "--volume", 100_000)
        self.assertEqual(found, json.loads(self.read("results.json")))
        runs = {run["model"]: run for run in found["runs"]}
        gaps = {gap["other"]: gap for gap in found["differences"]}
        for name, wanted in published.items():
            with self.subTest(name):
                run = runs[name]
                for metric in ("f1", "precision", "recall"):
                    self.assertEqual(round(run["metrics"][metric], 3), wanted[metric])
                fields = {field: round(one["f1"], 3) for field, one in run["fields"].items()}
                self.assertEqual(fields, wanted["field_f1"])
                limits = list(zip(run["ci"], wanted["f1_ci95"]))
                if gap := expected["paired_differences"]["reference_minus"].get(name):
                    limits += zip(gaps[run["name"]]["ci"], gap["ci95"])
                for ours, theirs in limits:
                    self.assertAlmostEqual(ours, theirs, delta=0.005)
        self.assertEqual(len(found["shared_errors"]), 36)
        advice = found["recommendation"]
        self.assertEqual((advice["model"], advice["monthly_usd"]), ("gpt-6-luna", 42))
        self.assertAlmostEqual(gaps[advice["run"]]["documents_to_settle"], 650, delta=30)
        self.assertAlmostEqual(gaps[advice["run"]]["documents_to_detect"]["0.01"], 1100, delta=50)
        opening = self.read("results.md").split("\n## ")[0]
        for words in ("gpt-6-luna, at $0.42", "sonnet-5, at $14.88", "about $0.60", "rules scores"):
            self.assertIn(words, opening)
        self.assertIn("the study", self.read("results.md"))


class FiguresTest(ReportTest):
    def test_values_are_counted_by_field_and_by_leaf(self):
        line = {"sku": {"type": "identifier"}, "amount": {"type": "money"}}
        fields = {
            "total": {"type": "money"},
            "lines": {"type": "object", "many": True, "fields": line},
        }
        a, b = {"sku": "A", "amount": 1}, {"sku": "B", "amount": 2}
        cases = {
            "right": ({"total": 3, "lines": [a, b]}, {"total": 3, "lines": [b, a]}),
            "wrong": ({"total": 1, "lines": [a]}, {"total": 9, "lines": [{**a, "amount": 9}]}),
            "missed": ({"total": 3, "lines": [a, b]}, {"total": None, "lines": [a]}),
            "invented": ({"total": None}, {"total": 5}),
            "blank": ({"total": None}, {"total": None}),
        }
        labels, answers = (
            [{"id": id, **pair[side]} for id, pair in cases.items()] for side in (0, 1)
        )
        self.task(labels, fields, checks=["total = sum(lines.amount)"])
        self.predict("m", answers)
        found = self.bench_json("report")
        (run,) = found["runs"]

        def counted(field):
            return [field[kind] for kind in ("right", "wrong", "missed", "invented")]

        total, lines = run["fields"]["total"], run["fields"]["lines"]
        self.assertEqual(counted(total), [1, 1, 1, 1])
        self.assertEqual((total["correct_blanks"], total["blanks"]), (1, 2))
        self.assertEqual(counted(lines), [7, 1, 2, 0])
        self.assertEqual(counted(lines["leaves"]["lines.sku"]), [4, 0, 1, 0])
        self.assertEqual(counted(lines["leaves"]["lines.amount"]), [3, 1, 1, 0])
        self.assertEqual(run["metrics"]["exact_documents"], 0.4)
        self.assertEqual(run["checks"]["total = sum(lines.amount)"]["held"], 2)
        self.assertEqual(found["recommendation"]["outcome"], "too_few_documents")
        self.assertIn("| 0.333 (1 / 1 / 1) | 0.778 (1 / 2 / 0) |", self.read("results.md"))

    def test_controls_are_shown_and_never_ranked(self):
        self.bench("all", "--task", "statements", "--out", ".", "--models", "exact-labels")
        found = json.loads(self.read("results.json"))
        self.assertEqual(found["metric"], "grounded_recall")
        controls = {run["model"]: run for run in found["runs"][-2:] if run["control"]}
        self.assertEqual([run["score"] for run in controls.values()], [0, 0])
        self.assertEqual(controls["control-uncited"]["metrics"]["recall"], 1)
        self.assertFalse([gap for gap in found["differences"] if "control" in gap["other"]])
        for heading in ("Citation rate", "Grounding rate", "Repeated quotes", "## Checks"):
            self.assertIn(heading, self.read("results.md"))

    def test_repeats_are_pooled_and_an_earlier_prompt_is_not_ranked(self):
        self.task([invoice(n) for n in range(20)])
        state = {"slips": 0, "calls": 0}

        def respond(call):
            n = int(call.document.split("invoice d")[1].split()[0])
            state["calls"] += 1
            if state["calls"] == 1:
                return Failure("rate_limit", retry_after_s=0.01)
            total = "999" if n < state["slips"] else f"{n + 1}.50"
            return Answer({"number": f"{n:06d}", "total": float(total)})

        self.simulate(respond)
        self.bench("run", "--model", "gpt-6-luna")
        self.task([invoice(n) for n in range(20)], prompt="v2")
        for repeats, state["slips"] in ((1, 4), (2, 8)):
            self.bench("run", "--model", "gpt-6-luna", "--repeats", repeats)
        found = self.bench_json("report")
        first, second, earlier = found["runs"]
        self.assertEqual([run["score"] for run in found["runs"]], [0.9, 0.8, 1])
        self.assertEqual((earlier["earlier"], earlier["successor"]), (True, first["name"]))
        self.assertEqual((earlier["requests"], earlier["http_retries"]), (21, 1))
        self.assertEqual(found["repeats"][0]["runs"], [first["name"], second["name"]])
        self.assertEqual(found["differences"], [])
        advice = found["recommendation"]
        self.assertEqual((advice["run"], advice["score"]), (first["name"], 0.85))
        self.assertIn("| 0.900, 0.800 | 0.071 |", self.read("results.md"))
        self.assertIn("prompt (v1 to v2)", self.read("results.md"))

    def test_corrected_and_original_scores_are_both_reported(self):
        self.task([invoice(0), invoice(1)])
        self.predict("m", [invoice(0), {**invoice(1), "total": "7"}])
        self.write("mine.csv", "id,field,new_value,decision\nd1,total,7,accept\n")
        (run,) = self.bench_json("report", "--corrections", "mine.csv")["runs"]
        self.assertEqual((run["score"], run["corrected"]["score"]), (0.75, 1))
        self.assertIn("| m | 0.750 | 1.000 |", self.read("results.md"))


class LittleToReportTest(ReportTest):
    def test_no_run_and_then_an_incomplete_one(self):
        self.task([invoice(0), invoice(1)])
        self.assertIn("all --ask-keys", self.bench("report").stdout)
        self.assertIn("no runs", self.read("results.md"))
        self.predict("half", [invoice(0)], status=3)
        found = self.bench_json("report")
        (run,) = found["runs"]
        self.assertEqual((run["complete"], run["done"], run["unfinished_ids"]), (False, 1, ["d1"]))
        self.assertEqual(run["metrics"]["recall"], 0.5)
        self.assertEqual([found["recommendation"][key] for key in ("run", "model")], [None, None])
        self.assertIn("incomplete: 1 of 2), unfinished: `d1`", self.read("results.md"))

    def test_without_runs_a_committed_report_is_left_alone(self):
        self.task([invoice(0)])
        self.write("results.md", "published")
        self.assertIn("left as it is", self.bench("report").stdout)
        self.assertEqual(self.read("results.md"), "published")

    def test_without_labels_there_is_agreement_and_no_accuracy(self):
        self.write("task.json", {"documents": "docs", "fields": FIELDS})
        for n in range(2):
            self.write(f"docs/d{n}.txt", f"Invoice {n}")
        self.predict("a", [invoice(0), invoice(1)])
        self.predict("b", [invoice(0), {**invoice(1), "total": "7"}])
        found = self.bench_json("report", "--sqlite", "runs.sqlite")
        self.assertEqual({(run["score"], run["ci"]) for run in found["runs"]}, {(None, None)})
        self.assertIn("| a and b | 0.750 | 4 |", self.read("results.md"))
        self.assertNotIn("F1", self.read("results.md"))

    def test_all_out_of_range_terms_are_reported_at_once(self):
        self.task([invoice(0)])
        flags = ["--min-score=90", "--max-p95=inf", "--margin=nan", "--volume=-1"]
        refusal = self.bench("report", *flags, status=2).stderr
        for flag in flags:
            self.assertIn(flag.replace("=", " "), refusal)


class FilesTest(ReportTest):
    def setUp(self):
        super().setUp()
        self.task([invoice(0), invoice(1)])
        self.predict("old", [invoice(0), {**invoice(1), "number": "Classified"}])

    def test_the_same_records_give_the_same_bytes_and_a_selection_stays_apart(self):
        self.bench("report")
        before = self.report_files(self.folder)
        self.assertNotRegex(self.read("results.md"), "Confidential|Classified")
        shutil.copytree(self.folder / "runs", self.folder / "moved" / "runs")
        self.bench("report", "--out", "moved")
        page = self.folder / "moved" / "results.html"  # its rescore command repeats the flag
        page.write_bytes(page.read_bytes().replace(b" --out moved", b"", 1))
        self.assertEqual(self.report_files(self.folder / "moved"), before)
        self.assertEqual(self.bench_json("report", "--limit", 1)["runs"][0]["score"], 1)
        self.assertIn("selection (--limit 1)", self.read("selection/results.md"))
        self.assertEqual(self.report_files(self.folder), before)

    def test_deleting_a_run_removes_its_generated_errors_file_only(self):
        self.bench("report")
        (run,) = (self.folder / "runs").iterdir()
        self.write("errors/my-copy.md", self.read(f"errors/{run.name}.md"))
        shutil.rmtree(run)
        self.bench("report")
        left = {path.name for path in (self.folder / "errors").iterdir()}
        self.assertEqual(left, {"my-copy.md", "shared-all.md"})

    def query(self, name, *statements):
        with contextlib.closing(sqlite3.connect(self.folder / name)) as database, database:
            return [database.execute(statement).fetchall() for statement in statements][-1]

    def test_an_export_replaces_its_own_tables_and_no_other_database(self):
        self.bench("report", "--sqlite", "runs.sqlite")
        self.query("runs.sqlite", "CREATE TABLE notes AS SELECT 'mine'")
        self.bench("report", "--sqlite", "runs.sqlite")
        self.assertEqual(self.query("runs.sqlite", "SELECT * FROM notes"), [("mine",)])
        wrong = "SELECT document_id, field, label, answer FROM cells WHERE NOT correct"
        self.assertEqual(
            self.query("runs.sqlite", wrong), [("d1", "number", "000001", "Classified")]
        )
        f1 = "SELECT value FROM metrics WHERE metric = 'f1' AND field IS NULL"
        self.assertEqual(self.query("runs.sqlite", f1), [(0.75,)])
        self.query("theirs.db", "CREATE TABLE runs AS SELECT 1")
        self.assertIn(
            "not an export", self.bench("report", "--sqlite", "theirs.db", status=2).stderr
        )
        self.assertEqual(self.query("theirs.db", "SELECT * FROM runs"), [(1,)])
        with mock.patch("os.access", return_value=False):  # since root may write anywhere
            self.assertRaisesRegex(InputError, "read-only", require_exportable, self.folder / "a/b")


@needs_module("markdown_it")
class HostileTextTest(ReportTest):
    def test_names_stay_text_in_the_markdown_the_chart_and_the_terminal(self):
        from markdown_it import MarkdownIt

        field = "<i>a|b</i> `c`"
        names = [
            "<script>x</script>|",
            "![i](http://a.test/i) **b** _e_",
            "'); DROP--\\",
            "寬" * 60,
        ]
        rows = [{"id": f"`[{n}](x)|", field: "v"} for n in range(20)]
        self.task(rows, {field: {"type": "text"}}, name="# <b>t")
        for name in names:
            self.predict(name, rows, "--usd-per-1000", 1, "--credit", name)
        self.predict("a\n# b\x1b[2J\u202e", rows[1:], status=3)
        shown = self.bench("report", "--sqlite", "runs.sqlite").stdout
        text = self.read("results.md")
        self.assertNotRegex(shown + text, "[\x1b\u202e]")
        for line in shown.split("\n\n")[2].splitlines():
            self.assertLessEqual(len(line) + line.count("寬"), 100)
        tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text)
        inline = [child for token in tokens for child in token.children or ()]
        plain = {"text", "code_inline", "strong_open", "strong_close", "image"}
        self.assertLessEqual({token.type for token in inline}, plain)
        self.assertEqual([t.attrs["src"] for t in inline if t.type == "image"], ["results.svg"])
        self.assertNotIn("html_block", [token.type for token in tokens])
        wanted = {field, rows[0]["id"], *(f"{name} (imported)" for name in names)}
        cells = {"".join(child.content for child in token.children or ()) for token in tokens}
        self.assertLessEqual(wanted, cells | {token.content for token in inline})

        # All four runs stand at one point, which is the hardest case for their labels.
        texts = ET.parse(self.folder / "results.svg").iter(f"{SVG}text")
        labels = [label for label in texts if "name" in label.get("class")]
        self.assertIn(f"{names[0]}*", [label.text for label in labels])
        for one, other in itertools.combinations(labels, 2):
            apart = abs(float(one.get("y")) - float(other.get("y"))) >= 12
            self.assertTrue(apart or one.get("text-anchor") != other.get("text-anchor"))
