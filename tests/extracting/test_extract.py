"""`extract` against the simulator. Document N's right answer follows from N."""

import contextlib
import csv
import datetime
import io
import json
import re
from unittest import mock

from support import FolderTest, needs_module

import extraction_bench as bench
from extraction_bench.demo.simulator.actions import Answer
from extraction_bench.extracting.decisions import apply_decisions, decide, flagged_cells
from extraction_bench.providers.settings import Settings
from extraction_bench.tasks.taskfile import load_task_file
from extraction_bench.workspace import jobs

FIRST, SECOND = "gpt-6-luna", "claude-haiku-4-5"
FIELDS = {
    "code": {"type": "identifier"},
    "shop": {"type": "text"},
    "day": {"type": "date"},
    "total": {"type": "money"},
    "lines": {
        "type": "object",
        "many": True,
        "fields": {"what": {"type": "text"}, "amount": {"type": "money"}},
    },
}


def right(n):
    lines = [{"what": "tea", "amount": n}, {"what": "milk", "amount": 2}]
    return {"code": f"{n:05}", "shop": "=1+1", "day": "2024-03-04", "total": n + 2, "lines": lines}


def respond(call):
    n = int(re.findall(r"Receipt (\d+)", call.document)[-1])
    answer = right(n)
    if call.model == FIRST and (n % 10 == 0 or n >= 2000):
        answer.update(code="wrong", shop="wrong", day="2020-01-01")
    if call.model != FIRST and n % 10 == 1:
        answer["lines"][1]["amount"] = 3
        answer["lines"].append({"what": "bag", "amount": 1})
    return Answer(answer)


class ExtractTest(FolderTest):
    def setUp(self):
        super().setUp()
        self.simulator = self.simulate(respond)
        self.use_env()
        self.enter(contextlib.redirect_stderr(io.StringIO()))

    def benchmark(self, count, models=(FIRST, SECOND), options=None, **more):
        rows = [{"id": f"d{n}", "text": f"Receipt {n}", **right(n)} for n in range(count)]
        self.write_lines("labels.jsonl", rows)
        self.write("task.json", {"labels": "labels.jsonl", "fields": FIELDS, **more})
        self.task = bench.load_task(self.folder)
        for model in models:
            bench.run(self.task, model, options=options or bench.Options())

    def inbox(self, numbers):
        for n in numbers:
            self.write(f"inbox/r{n}.txt", f"Receipt {n}\n\fCode {n:05}, wrong\n")

    def extract(self, to, **given):
        given = {"model": FIRST, "second_model": SECOND, **given}
        return bench.extract(self.task, self.folder / "inbox", self.folder / to, **given)

    def lines(self, name):
        return {line["id"]: line for line in map(json.loads, self.read(name).splitlines())}

    def table(self, name):
        with (self.folder / name).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def save(self, name, rows, delimiter=","):
        with (self.folder / name).open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]), delimiter=delimiter)
            writer.writeheader()
            writer.writerows(rows)

    def test_it_sends_the_benchmarked_request_and_pays_only_for_new_files(self):
        prompts = {"plain": {}, "ours": {"system": "Our words.", "user": "Here: {{document}}"}}
        options = bench.Options(prompts=["ours"], mechanism="prompt", max_output_tokens=700)
        self.benchmark(20, [SECOND], options, prompts=prompts)
        self.write("inbox/a.txt", "Receipt 7")
        before = bench.report(self.task).to_json()
        asked = next(call.body for call in self.simulator.calls if "Receipt 7" in call.document)
        said = self.bench("extract", "inbox", "--to", "out.jsonl")
        self.assertIn("1 to ask. Expected cost: $0.0", said.stderr)
        self.assertEqual([call.body for call in self.simulator.calls[20:]], [asked])
        self.write("inbox/b.txt", "Receipt 8")
        self.write("inbox/blank.txt", " ")
        refusal = self.bench("extract", "inbox", "--to", "out.jsonl", "--max-usd", "0", status=2)
        self.assertIn("Nothing was sent", refusal.stderr)
        self.bench("extract", "inbox", "--to", "out.jsonl")
        self.assertEqual(len(self.simulator.calls), 22)
        lines = self.lines("out.jsonl")
        self.assertEqual(list(lines), ["a", "b", "blank"])
        self.assertEqual((lines["b"]["answer"]["total"], lines["b"]["review"]), ("10.00", {}))
        self.assertEqual(set(lines["blank"]["review"]), set(FIELDS))
        self.extract("out.csv", model=None, second_model=None)
        self.assertEqual(self.table("out.csv")[2]["review"].count("no usable value"), 1)
        self.assertEqual(bench.report(self.task).to_json(), before)

    def test_flags_name_the_leaf_the_other_value_and_the_page(self):
        self.benchmark(2, [], checks=["total = sum(lines.amount)"])
        self.inbox([100, 101, 102])
        result = self.extract("out.csv", spot_checks=5)
        self.assertEqual((result.flagged_documents, result.promised_precision), (2, None))
        wrong, extra, sound = self.table("out.csv")
        self.assertEqual((wrong["code"], sound["shop"]), ("wrong", "'=1+1"))
        self.assertIn(f"code: on page 2: {SECOND} found 00100", wrong["review"])
        self.assertIn(f"item 2 (milk): amount: {SECOND} found 3.00", extra["review"])
        self.assertIn("also found what bag", extra["review"])
        self.assertEqual([row["spot_check"] for row in (wrong, extra, sound)], ["", "", "yes"])
        flagged = [(it["id"], it["item"]) for it in self.table("out-lines.csv") if it["review"]]
        self.assertEqual(flagged, [("r101", "2")])
        self.write("inbox/r100.txt", "Receipt 100\n\f\fCode 00100")
        self.extract("other.jsonl")
        self.assertIn("on page 3", self.lines("other.jsonl")["r100"]["review"]["code"])
        self.extract("swapped.jsonl", model=SECOND, second_model=None)
        review = self.lines("swapped.jsonl")["r101"]["review"]
        self.assertIn("fails the check total = sum(lines.amount)", review["total"])

    def test_a_promise_needs_a_plan_and_is_watched(self):
        self.benchmark(48)
        self.inbox(range(100, 120))
        result = self.extract("out.jsonl", precision=0.9)
        self.assertEqual((result.promised_precision, result.drifted), (0.9, False))
        self.assertEqual(result.flagged_documents, 4)
        result = self.extract("out.jsonl", precision=0.99)
        self.assertIn("Every value is flagged. No review plan holds at 99%", result.summary)
        self.assertEqual({len(line["review"]) for line in self.lines("out.jsonl").values()}, {5})
        other = {
            "model": None,
            "second_model": None,
            "options": bench.Options(max_output_tokens=900),
        }
        self.assertIsNone(self.extract("out.jsonl", precision=0.9, **other).promised_precision)
        self.inbox(range(2000, 2040))
        self.assertIn("look different", self.extract("out.jsonl", precision=0.9).summary)

    def test_a_checked_file_is_kept_measured_and_becomes_labels(self):
        self.benchmark(2, [])
        self.inbox([100, 102, 103, 104])
        self.extract("out.csv", spot_checks=2)
        rows, items = self.table("out.csv"), self.table("out-lines.csv")
        spots = [row for row in rows if row["spot_check"]]
        rows[0].update(code="00100", checked="x")
        for row in spots:  # as a spreadsheet saves them
            row.update(checked="Yes", code=row["code"].lstrip("0"), day="04.03.2024")
        spots[0]["total"] = "7"
        self.save("out.csv", rows, ";")
        self.save("out-lines.csv", [*items, {"id": spots[1]["id"], "what": "jam"}])
        edited = self.read("out.csv")
        with self.assertRaisesRegex(bench.InputError, "out.csv was edited"):
            self.extract("out.csv")
        self.assertEqual(self.read("out.csv"), edited)
        found = self.bench_json("extract", "--checked", "out.csv")
        counts = [found[key] for key in ("checked_documents", "accepted_values", "wrong_values")]
        self.assertEqual(counts, [3, 17, 2])
        self.write("task.json", {"labels": ["labels.jsonl", "out-labels.jsonl"], "fields": FIELDS})
        task = bench.load_task(self.folder)
        self.assertEqual(len(task.documents), 5)
        self.assertIn("Receipt 100", task.documents[2].text)
        self.assertEqual(self.lines("out-labels.jsonl")[spots[1]["id"]]["code"][:3], "001")

    def test_new_labels_keep_their_accents_in_a_task_with_another_encoding(self):
        self.benchmark(2, [], encoding="cp1250")
        self.inbox([102])
        self.extract("out.csv")
        self.save("out.csv", [{**self.table("out.csv")[0], "shop": "Łódź", "checked": "x"}])
        self.bench("extract", "--checked", "out.csv")
        spec = {"labels": "out-labels.jsonl", "fields": FIELDS, "encoding": "cp1250"}
        [label] = load_task_file(self.write("task.json", spec)).labels.values()
        self.assertEqual(label["shop"][0].value, "Łódź")

    def test_a_copy_is_matched_to_its_month_and_its_labels_load_from_anywhere(self):
        self.benchmark(2, [])
        for month, n in (("march", 102), ("april", 103)):
            self.write(f"{month}/d1.txt", f"Receipt {n}")
            self.write(f"{month}/gone.txt", f"Receipt {n + 2}")
            bench.extract(self.task, self.folder / month, self.folder / f"{month}.csv", model=FIRST)
        self.write("march/gone.txt", "Receipt 999")
        (self.folder / "back").mkdir()
        self.save("back/copy.csv", [{**row, "checked": "x"} for row in self.table("march.csv")])
        said = self.bench("extract", "--checked", "back/copy.csv")
        self.assertIn("16 of 16 accepted values were right", said.stdout)
        self.assertIn("has moved or changed: gone", said.stdout)
        self.assertIn("march-lines.csv", said.stderr)
        self.assertEqual(self.read("back/copy-labels/d1.txt"), "Receipt 102")
        labels = ["labels.jsonl", "back/copy-labels.jsonl"]
        self.write("task.json", {"labels": labels, "fields": FIELDS})
        added = bench.load_task(self.folder).documents[2]
        self.assertEqual((added.id, added.text), ("march/d1", "Receipt 102"))

    def test_a_swap_of_day_and_month_is_told_from_a_spreadsheets_spelling(self):
        self.benchmark(2, [])
        self.inbox([102, 103, 104])
        self.extract("out.csv", second_model=None)
        rows = [{**row, "checked": "x"} for row in self.table("out.csv")]
        for usual, swapped in (("04/03/2024", "03/04/2024"), ("3/4/2024", "4/3/2024")):
            days = (usual, usual, swapped)
            self.save("out.csv", [{**row, "day": day} for row, day in zip(rows, days)])
            self.assertEqual(self.bench_json("extract", "--checked", "out.csv")["wrong_values"], 1)
            self.assertEqual(self.lines("out-labels.jsonl")["r104"]["day"], "2024-04-03")
        self.save("out.csv", [*rows[:2], {**rows[2], "day": "03/04/2024"}])
        refusal = self.bench("extract", "--checked", "out.csv", status=2)
        self.assertIn("out.csv:4: day", refusal.stderr)

    @needs_module("openpyxl")
    def test_a_workbook_is_typed_coloured_and_read_back(self):
        import openpyxl

        self.benchmark(2, [])
        self.inbox([100, 101, 102])
        self.extract("out.xlsx")
        book = openpyxl.load_workbook(self.folder / "out.xlsx")
        self.assertEqual(book.sheetnames, ["documents", "lines"])
        _, wrong, _, sound = book["documents"].rows
        values = [cell.value for cell in sound[:5]]
        self.assertEqual(values, ["r102", "00102", "=1+1", datetime.datetime(2024, 3, 4), 104])
        self.assertEqual(sound[2].data_type, "s")
        coloured = [cell.column_letter for cell in (*wrong, *sound) if cell.fill.fill_type]
        self.assertEqual(coloured, ["B", "C", "D", "F"])
        self.assertTrue(book["lines"]["D5"].fill.fill_type)
        sound[4].value, sound[7].value = 105, "yes"
        book.save(self.folder / "renamed.xlsx")
        found = self.bench_json("extract", "--checked", "renamed.xlsx")
        self.assertEqual((found["accepted_values"], found["wrong_values"]), (8, 1))

    def test_decisions_on_flagged_values_reach_the_file_and_outlast_a_new_extract(self):
        self.benchmark(2, [])
        self.inbox([100, 102])
        self.extract("out.jsonl")
        opened = self.task._opened
        cells = list(flagged_cells(opened))
        self.assertEqual([cell.field for cell in cells], ["code", "shop", "day"])
        decide(opened, {(cells[0].row.digest, "code"): "00100"})
        for write in (lambda: apply_decisions(opened), lambda: self.extract("out.jsonl")):
            write()
            line = self.lines("out.jsonl")["r100"]
            self.assertEqual(
                (line["answer"]["code"], list(line["review"])), ("00100", ["shop", "day"])
            )

    def test_chunks_that_disagree_are_flagged_under_the_benchmarked_chunk_size(self):
        self.benchmark(2, [SECOND], bench.Options(chunk_tokens=300))
        self.write("inbox/a.txt", "\f".join(f"Receipt {n}\n{'word ' * 150}" for n in (102, 103)))
        self.extract("out.jsonl", model=SECOND, second_model=None)
        review = self.lines("out.jsonl")["a"]["review"]
        self.assertEqual(review["code"], "another part of the document gives 00103")
        self.assertNotIn("shop", review)

    def test_subfolders_are_cases_where_the_labelled_documents_are(self):
        for name in ("documents/d1/a.txt", "documents/d1/b.txt", "inbox/c/a.txt", "inbox/c/b.txt"):
            self.write(name, "Receipt 102")
        self.write("inbox/single.txt", "Receipt 103")
        self.write_lines("labels.jsonl", [{"id": "d1", **right(102)}])
        self.write("task.json", {"labels": "labels.jsonl", "fields": FIELDS})
        self.task = bench.load_task(self.folder)
        self.extract("out.jsonl", second_model=None)
        self.assertEqual(list(self.lines("out.jsonl")), ["c", "single"])

    def test_a_prompts_input_must_come_with_the_new_documents(self):
        self.write_lines("labels.jsonl", [{"id": "d", "text": "-", "hint": "a", **right(102)}])
        own = {"inputs": ["hint"], "prompts": {"p": {"user": "{{hint}} {{document}}"}}}
        self.write("task.json", {"labels": "labels.jsonl", "fields": FIELDS, **own})
        self.task = bench.load_task(self.folder)
        self.inbox([100])
        with self.assertRaisesRegex(bench.InputError, "columns id, file and hint"):
            self.extract("out.csv", second_model=None)
        table = self.write("new.csv", "id,file,hint\nr100,inbox/r100.txt,b\n")
        out = self.folder / "out.jsonl"
        bench.extract(self.task, [table], out, model=FIRST)
        self.write_lines(out, [{**self.lines("out.jsonl")["r100"], "checked": True}])
        self.bench("extract", "--checked", out)
        self.assertEqual(self.lines("out-labels.jsonl")["r100"]["hint"], "b")

    def test_a_maps_flag_reaches_its_sheet_and_a_confidence_is_no_part_of_a_label(self):
        fields = {"taxes": {"type": "map", "of": {"type": "money"}}}
        self.write("task.json", {"documents": "inbox", "fields": fields})
        self.inbox([1])
        taxes = {"state": 1, "u.s": {"value": 2, "confidence": 0.1}}
        self.write_lines("tool.jsonl", [{"id": "r1", "taxes": taxes}])
        tool = ("--predictions", "tool.jsonl", "--name", "tool")
        self.bench("extract", "inbox", "--to", "out.csv", *tool)
        [row], items = self.table("out.csv"), self.table("out-taxes.csv")
        self.assertEqual(row["review"], 'taxes: "u.s" value: low confidence (0.1)')
        self.assertEqual([it["key"] for it in items if it["review"]], ["u.s"])
        self.save("out.csv", [{**row, "checked": "x"}])
        self.bench("extract", "--checked", "out.csv")
        self.assertNotIn("confidence", self.read("out-labels.jsonl"))

    def test_it_takes_a_shard_in_a_batch(self):
        self.benchmark(2, [])
        self.inbox([102, 103, 104])
        command = ("extract", "inbox", "--to", "b.jsonl", "--model", FIRST, "--shard", "1/2")
        self.bench(*command, "--batch", "--wait")
        self.assertEqual(list(self.lines("b.jsonl")), ["r102", "r104"])

    def test_the_demo_makes_a_promise_and_flags_some_rows(self):
        result = self.bench_json("demo", "extract")["extract"]
        self.assertEqual((result["promised_precision"], result["documents"]), (0.95, 50))
        self.assertTrue(0 < result["flagged_documents"] < 50)

    def test_a_run_of_the_first_release_is_asked_as_it_was(self):
        model = "mistral/small"  # which then named any OpenAI-compatible server
        options = bench.Options(base_url=self.simulator.compatible_url, price=(1, 1))
        with mock.patch.object(jobs, "Settings", lambda *given: Settings(*given[:-1], True)):
            self.benchmark(1, [model], options)
        self.write("inbox/a.txt", "Receipt 0")
        self.extract("out.jsonl", model=model, second_model=None, options=options)
        benchmarked, extracted = self.simulator.calls
        self.assertEqual(extracted.body, benchmarked.body)

    def test_a_gate_still_finds_the_one_split_that_a_model_was_run_on(self):
        for split, n in ("dev", 1), ("test", 2):
            self.write_lines(f"{split}.jsonl", [{"id": n, "text": f"Receipt {n}", **right(n)}])
        labels = {"dev": "dev.jsonl", "test": "test.jsonl"}
        self.write("task.json", {"labels": labels, "fields": FIELDS})
        self.task = bench.load_task(self.folder, split="test")
        bench.run(self.task, FIRST)
        self.inbox([5])
        self.extract("out.jsonl", second_model=None)
        self.assertEqual(self.bench_json("snapshot", FIRST, "saved.json")["split"], "test")
