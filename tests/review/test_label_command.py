"""From documents alone to checked labels, on the command line."""

import json

from support.paid_runs import FIELDS, PaidRunTest, number, right
from support.sheets import rows_of, save

from extraction_bench.demo.simulator.actions import Answer

MODELS = "gpt-6-luna,claude-haiku-4-5"


def respond(call):
    if call.provider == "anthropic" and number(call) == 3:
        return Answer({"vendor": "Vendor 3", "total": 99})
    return right(call)


class LabelTest(PaidRunTest):
    def adopt(self, spec, line):
        """Put the printed line into the task file."""
        self.write("task.json", {**spec, **json.loads("{" + line.rstrip(",") + "}")})

    def test_drafting_and_scoring_labels_sends_no_new_request(self):
        for n in (1, 2, 3):
            self.write(f"docs/00{n}.txt", f"Invoice {n} from Vendor {n}. Deposit 99.")
        spec = {"documents": "docs", "fields": FIELDS}
        self.write("task.json", spec)
        provider = self.serve(respond)
        self.bench("all", "--models", MODELS)
        self.assertEqual(
            [run["score"] for run in json.loads(self.read("results.json"))["runs"]], [None] * 2
        )

        printed = self.bench("label").stdout
        self.assertIn("bench.py report", printed)
        sheet = self.folder / "labels-to-check.csv"
        disputed, *agreed = rows = rows_of(sheet)
        self.assertEqual([disputed[c] for c in ("id", "field", "value")], ["003", "total", ""])
        self.assertEqual(disputed["answers"], "claude-haiku-4-5: 99.00\ngpt-6-luna: 3.00")
        self.assertIn("Deposit 99", disputed["passage"])
        self.assertEqual([row["value"] for row in agreed[:2]], ["Vendor 1", "1.00"])
        self.assertEqual({row["status"] for row in agreed}, {"model-labelled, agreed"})

        disputed.update(value="3", checked="yes")
        agreed[0].update(checked="x")
        agreed[1].update(value="1000")  # not checked, so no label
        save(sheet, rows)
        checked = sheet.read_bytes()
        self.adopt(spec, next(line for line in printed.splitlines() if '"labels":' in line).strip())
        self.bench("all", "--models", MODELS)
        results = json.loads(self.read("results.json"))
        scores = {run["model"]: run["score"] for run in results["runs"]}
        self.assertEqual(scores, {"gpt-6-luna": 1.0, "claude-haiku-4-5": 0.5})
        self.assertIn("began as the answers of", self.read("error-review.md"))
        self.assertEqual((len(provider.calls), len(self.run_folders())), (6, 2))

        again = self.bench_json("label")
        self.assertEqual((again["cells"]["agreed"], again["task_line"]), (5, None))
        self.assertEqual(sheet.read_bytes(), checked)

        self.write("docs/004.txt", "Invoice 4 from Vendor 4.")
        said = self.bench("label").stderr
        self.assertRegex(said, r"(?s)without labels are left out \(2\).*`all --unlabelled`")
        results = self.bench_json("all", "--models", MODELS, "--unlabelled")
        self.assertEqual({run["model"]: run["score"] for run in results["runs"]}, scores)
        self.assertEqual((len(provider.calls), len(self.run_folders())), (8, 2))
        self.assertNotIn("without labels are left out", self.bench("label").stderr)  # said once
        self.assertEqual(rows_of(sheet)[:6], rows)
        self.assertEqual([row["id"] for row in rows_of(sheet)[6:]], ["004", "004"])

    def test_new_documents_are_drafted_beside_labels_of_ones_own(self):
        for n in (1, 2):
            self.write(f"docs/d{n}.txt", f"Invoice {n} from Vendor {n}.")
        self.write("own.csv", "id,vendor,total\nd1,Vendor 1,1\n")
        spec = {"documents": "docs", "labels": "own.csv", "fields": FIELDS}
        self.write("task.json", spec)
        self.serve()
        self.bench("all", "--models", "gpt-6-luna", "--unlabelled")
        self.adopt(spec, self.bench_json("label", "--unlabelled")["task_line"])
        sheet = self.folder / "labels-to-check.csv"
        self.assertEqual([row["id"] for row in rows_of(sheet)], ["d2", "d2"])
        save(sheet, [{**row, "checked": "yes"} for row in rows_of(sheet)])
        self.assertEqual(self.bench_json("report")["documents"], 2)

    def test_documents_inside_the_labels_file_stay_the_same_documents(self):
        self.write("rows.csv", "id,text\na,Invoice 1\nb,Invoice 2\n")
        spec = {"labels": "rows.csv", "fields": FIELDS}
        self.write("task.json", spec)
        self.assertIn(
            "Run `all` or `run` first", self.bench("label", "--out", "w", status=2).stderr
        )
        provider = self.serve()
        self.run_model("--out", "w")
        draft = self.bench_json("label", "--out", "w")
        self.assertEqual(draft["cells"], {"disputed": 0, "one_model": 4, "agreed": 0})
        sheet = self.folder / draft["sheet"]
        save(sheet, [{**row, "checked": "yes"} for row in rows_of(sheet)])
        self.adopt(spec, draft["task_line"])
        self.assertEqual((self.run_model("--out", "w")["score"], len(provider.calls)), (1.0, 2))
