"""The corrections sheet: reading decisions, and never losing one."""

from dataclasses import replace

from support import FolderTest
from support.boards import make_run, make_task, unanimous
from support.sheets import rows_of, save

from extraction_bench.errors import InputError
from extraction_bench.review.corrections import read_corrections
from extraction_bench.review.files import write_corrections_sheet
from extraction_bench.review.shared_errors import review
from extraction_bench.tasks.selection import Selection

HEADER = "id,field,label,new_value,decision,models\n"


class ReadingTest(FolderTest):
    def apply(self, task, text):
        return read_corrections(self.write("c.csv", HEADER + text), task)

    def labels(self, corrected, name):
        task = corrected.task
        return {id: task.fields[name].show(cells[name]) for id, cells in task.labels.items()}

    def test_each_decision(self):
        task = make_task({"n": "number"}, {key: {"n": 1} for key in "abcde"})
        found = self.apply(
            task, "a,n,1,2,Accept\nb,n,1,2,keep\nc,n,1,2,both\nd,n,1,2,\ne,n,,,accept"
        )
        self.assertEqual(found.decisions, {"accept": 2, "keep": 1, "both": 1})
        for answer, right in ((1, "bcd"), (2, "ac"), (None, "e")):
            run = make_run(found.task, "m", {key: {"n": answer} for key in "abcde"})
            exact = [id for id, t in zip("abcde", run.tallies) if t.cells["n"].counts.exact]
            self.assertEqual("".join(exact), right)
        self.assertEqual(task.labels["a"], task.labels["b"])

    def test_one_leaf_is_corrected_alone(self):
        item = {"name": {"type": "text"}, "amount": {"type": "number"}}
        terms = {"type": "object", "fields": {"law": {"type": "text"}, "days": {"type": "number"}}}
        fields = {"lines": {"type": "object", "many": True, "fields": item}, "terms": terms}
        lines = [{"name": "nut", "amount": 1}, {"amount": 2}, {"name": "bolt", "amount": 3}]
        task = make_task(fields, {"d": {"lines": lines}})
        found = self.apply(
            task,
            "d,lines[1].amount,2,,accept\nd,Lines[2].Amount,3,30,accept\n"
            "d,lines[0].name,nut,nuts,both\nd,terms.law,(empty),Ohio,accept\nd,lines,,,keep",
        )
        shown = {name: self.labels(found, name)["d"].replace(" ", "") for name in fields}
        self.assertEqual(
            shown["lines"], '[{"name":"nut","amount":"1"},{"name":"bolt","amount":"30"}]'
        )
        self.assertEqual(shown["terms"], '{"law":"Ohio","days":null}')
        for name, right in (("nut", True), ("nuts", True), ("screw", False)):
            answer = [{"name": name, "amount": 1}, {"name": "bolt", "amount": 30}]
            run = make_run(found.task, "m", {"d": {"lines": answer}})
            self.assertEqual(run.tallies[0].cells["lines"].counts.exact, right)
        for rows, problem in (
            ("d,lines[3].amount,,1,accept", r"has no lines\[3\].amount"),
            ("d,lines.amount,,1,accept", "Say which item"),
            ("d,terms.lwa,,1,accept", "Did you mean 'terms.law'"),
            ("d,lines[0].amount,2,5,accept", "changed from '2' to '1'"),
            ("d,lines[0].amount,1,5,accept\nd,lines,,[],accept", "overlaps"),
        ):
            with self.subTest(rows), self.assertRaisesRegex(InputError, problem):
                self.apply(task, rows)

    def test_only_a_value_makes_a_field_requested(self):
        task = make_task({"n": "number"}, {key: {"n": 1} for key in "abcd"}, requested=frozenset())
        found = self.apply(task, "a,n,1,1,accept\nb,n,1,,accept\nc,n,1,1,keep\nd,n,1,2,both")
        self.assertEqual([d.id for d in found.task.documents if d.requested], ["a", "d"])

    def test_all_problems_at_once(self):
        task = make_task({"total": "money"}, {key: {"total": 1} for key in ("d1", "d2", "d3")})
        rows = [
            ("d1,total,1,2,acept", "Did you mean 'accept'"),
            ("d1,totl,1,2,accept", "Did you mean 'total'"),
            ("d9,total,1,2,accept", "no document 'd9'"),
            ("d1,total,1,lots,accept", "new_value: .*lots"),
            ("d1,total,1,2,keep", r"decided otherwise at .*c.csv:5"),
            ("d2,total,7,2,accept", "changed from '7' to '1.00'"),
            ("d3,total,(empty),2,both", "changed from '.empty.' to '1.00'"),
        ]
        with self.assertRaises(InputError) as caught:
            self.apply(task, "\n".join(row for row, _ in rows))
        for line, (_, problem) in enumerate(rows, 2):
            self.assertRegex(str(caught.exception), rf"c.csv:{line}: .*{problem}")

    def test_a_correction_already_in_the_label_file_is_accepted(self):
        found = self.apply(make_task({"n": "number"}, {"d": {"n": 2}}), "d,n,1,2,accept")
        self.assertIn("already has the new value: row 2", found.notices[0])

    def test_a_kept_label_that_has_changed_is_flagged(self):
        found = self.apply(make_task({"n": "number"}, {"d": {"n": 3}}), "d,n,1,2,keep")
        self.assertIn("changed since it was kept: row 2", found.notices[0])

    def test_rows_outside_the_selection_are_left_out(self):
        task = make_task({"n": "number"}, {"a": {}, "b": {}}).select(Selection(limit=1))
        for known in (task, replace(task, labels={"a": task.labels["a"]})):
            self.assertEqual(
                self.apply(known, "a,n,,1,accept\nb,n,,1,accept").decisions["accept"], 1
            )

    def test_values_that_a_spreadsheet_respelt(self):
        cases = [
            ("identifier", "00017", "17", "000482", "482", "000482"),
            ("identifier", "17", "17", "123456789012345", "1.23457E+14", "123456789012345"),
            ("identifier", "17", "17", "482", "000482", "000482"),  # typed: zeros are never added
            ("date", "2024-01-02", "1/2/2024", "2024-03-04", "3/4/2024", "2024-03-04"),
            ("date", "2024-01-02", "02.01.2024", "2024-03-04", "25.12.2024", "2024-12-25"),
            ("date", "2024-01-02", "45293", "2024-03-04", "45355", "2024-03-04"),
            ("number", "1.125", "1,125", "2.125", "2,125", "2.125"),
            ("percent", "5%", "5.00%", "12.5%", "12.50%", "12.5%"),
            ("boolean", "true", "TRUE", "false", "FALSE", "false"),
        ]
        for type, label, label_cell, offered, cell, expected in cases:
            with self.subTest(type=type, cell=cell):
                task = make_task({"f": type}, {"d": {"f": label}})
                row = f'd,f,"{label_cell}","{cell}",accept,3 of 3 answered: {offered}'
                self.assertEqual(
                    self.apply(task, row).task.labels["d"]["f"], task.fields["f"].read(expected)
                )

    def test_ids_without_their_zeros(self):
        labels = {"0042": {"n": 1}, "7": {"n": 1}, "007": {"n": 1}, "8": {"n": 1}, "08": {"n": 2}}
        task = make_task({"n": "number"}, labels)
        cases = [
            ("42,n,1,9,accept", ["0042"]),
            ("8,n,2,9,accept", ["08"]),  # only it has that label
            ("#7,n,1,9,accept", ["7"]),
            ("7,n,1,9,accept\n0042,n,1,9,keep", ["7"]),  # this file has kept its zeros
        ]
        for text, changed in cases:
            with self.subTest(text):
                shown = self.labels(self.apply(task, text), "n")
                self.assertEqual([id for id in shown if shown[id] == "9"], changed)
        self.assertRaisesRegex(InputError, "'7' or '007'", self.apply, task, "7,n,1,9,accept")


class WritingTest(FolderTest):
    def report(self, wrong, value="né", **options):
        """Write the sheet for models that all answer `value` in the documents named."""
        self.task = make_task(
            {"f": "text"}, {key: {"f": "x"} for key in ("01", "02", "03")}, **options
        )
        answers = {id: {"f": value if id in wrong else "x"} for id in self.task.labels}
        board = unanimous(self.task, answers)
        return write_corrections_sheet(self.folder, board, review(board))

    def test_an_untouched_sheet_follows_the_review(self):
        self.report(["01"])
        self.assertEqual([row["id"] for row in rows_of(self.report(["02"]).path)], ["02"])

    def test_each_split_has_its_own_sheet(self):
        written = self.report([], split="train", splits=("dev", "train"))
        self.assertEqual(written.path.name, "corrections-train.csv")

    def test_an_edited_sheet_keeps_its_bytes_and_gains_new_cases(self):
        for column in ("decision", "note", "new_value", "my own column"):
            with self.subTest(column):
                path = self.report(["01", "02"]).path
                rows = [{column: "", **row, "id": row["id"][1:]} for row in rows_of(path)]
                rows[0][column] = "keep"
                save(path, rows, ";")
                before = path.read_bytes()
                self.report(["02"])
                self.assertEqual(path.read_bytes(), before)
                for _ in range(2):
                    self.report(["02", "03"])
                self.assertTrue(path.read_bytes().startswith(before))
                [added] = rows_of(path, ";")[2:]
                self.assertEqual((added["id"], added["new_value"]), ("03", "né"))
                path.unlink()

    def test_new_cases_go_to_a_second_file_if_the_sheet_cannot_be_extended(self):
        contents = [
            (b'id,field,decision\n01,f,"keep', ["01", "02"]),
            (b"\x00\x01 my notes", ["01", "02"]),
            ("id,field,note\n01,f,né\n".encode("utf-16"), ["02"]),
            (b"Checked on Monday\nid,field\n01,f\n", ["02"]),
        ]
        for content, new in contents:
            with self.subTest(content):
                path = self.write("corrections.csv", content)
                self.assertIn("corrections.new.csv", self.report(["01", "02"]).notices[-1])
                self.assertEqual(path.read_bytes(), content)
                self.assertEqual(
                    [r["id"] for r in rows_of(self.folder / "corrections.new.csv")], new
                )

    def test_formulas_stay_text_and_come_back_unchanged(self):
        for value in ("=1+1", "+A1", "-B2", "@SUM(A1)", "'=1", 'say "a, b"\nc'):
            with self.subTest(value):
                path = self.report(["01"], value, text=f"{value} x").path
                [row] = rows_of(path)
                self.assertFalse([cell for cell in row.values() if cell.startswith(tuple("=+-@"))])
                save(path, [{**row, "decision": "accept"}])
                [claim] = read_corrections(path, self.task).task.labels["01"]["f"]
                self.assertEqual(claim.value, value)
                path.unlink()


class CommandTest(FolderTest):
    def test_from_the_review_to_corrected_scores(self):
        labels = self.write("labels.csv", "id,text,n\na,It is 2.,1\nb,It is 5.,5\n")
        self.write("task.json", {"labels": "labels.csv", "fields": {"n": {"type": "number"}}})
        self.write("answers.csv", "id,n\na,2\nb,5\n")
        for name in "xyz":
            self.bench("run", "--predictions", "answers.csv", "--name", name)
        [error] = self.bench_json("report")["shared_errors"]
        self.assertEqual((error["doc_id"], error["category"]), ("a", "label-not-in-document"))
        sheet = self.folder / "corrections.csv"
        save(sheet, [{**row, "decision": "accept", "note": "a slip"} for row in rows_of(sheet)])
        before = sheet.read_bytes(), labels.read_bytes()
        self.assertRegex(self.bench("report", "--corrections", sheet).stdout, r"0\.500.*1\.000")
        self.assertEqual((sheet.read_bytes(), labels.read_bytes()), before)
