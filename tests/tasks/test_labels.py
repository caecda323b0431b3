import json
import tracemalloc

from support.task_files import TaskFileTest, ids_of, plain_labels

from extraction_bench.errors import InputError
from extraction_bench.formats.spreadsheet import csv_text
from extraction_bench.tasks.labels.label_sheet import SHEET_COLUMNS

LABELS = {
    "b": {"issued": "2024-03-18", "total": "1250.50"},
    "007": {"issued": "2024-04-03", "total": None},
}
ROWS = [{"id": id, **cells} for id, cells in LABELS.items()]


class FormatsTest(TaskFileTest):
    def test_every_format_gives_the_same_labels_in_the_files_order(self):
        self.documents("007.txt", "b.md")
        forms = [
            ("a.csv", "id,issued,total\nb,2024-03-18,1250.50\n007,2024-04-03,\n"),
            ("a.csv", "ID;Total ;ISSUED\nB.MD;1.250,50;18.03.2024\n007.txt;n/a;3.4.2024\n"),
            ("a.tsv", "File name\tissued\ttotal\nb.md\t3/18/24\t1,250.5\n007.pdf\t4/3/24\t\n"),
            ("a.csv", "file,issued,total\nb,18 March 2024,1250.5\ndocuments\\007,2024/04/03,\n"),
            ("a.json", json.dumps(ROWS, indent=1).encode("utf-16")),
            ("a.json", LABELS),
            ("a.json", {"format": 1, "labels": ROWS}),
            ("a.json", "\r\n".join(json.dumps(row, indent=1) for row in ROWS)),
            ("a.jsonl", "\ufeff" + "\n \n".join(map(json.dumps, ROWS))),
            ("a.jsonl", [{"id": id, "labels": cells} for id, cells in LABELS.items()]),
        ]
        for name, content in forms:
            with self.subTest(content=content):
                self.write(name, content)
                task = self.load(name)
                self.assertEqual((plain_labels(task), ids_of(task)), (LABELS, ["b", "007"]))
                self.assertEqual(task.documents[1].text, "Text of 007.txt")
                self.assertIsNone(task.fields["issued"].date_order)

    def test_a_json_file_per_document_may_lie_among_the_documents(self):
        self.documents("007.txt", "2024/b.txt", "c.txt")
        self.write("documents/007.json", LABELS["007"])
        self.write("documents/2024/b.gold.json", LABELS["b"])
        task = self.load("documents")
        self.assertEqual(plain_labels(task), {"007": LABELS["007"], "2024/b": LABELS["b"]})
        self.assertEqual(task.notices, ("Documents without labels are left out (1): c.",))

    def test_a_decimal_comma_in_one_column_settles_the_others(self):
        fields = {"net": {"type": "money"}, "count": {"type": "number"}}
        for net, count in (("12,50", "1250"), ("12.50", "1.25")):
            self.write("labels.csv", f"id;text;net;count\na;x;{net};1.250\n")
            self.assertEqual(plain_labels(self.load(fields=fields))["a"]["count"], count)

    def test_objects_from_dotted_columns_and_json_cells(self):
        inner = {"city": {"type": "text"}, "zip": {"type": "identifier"}}
        fields = {
            "to": {"type": "object", "fields": inner},
            "stops": {"type": "object", "many": True, "fields": inner},
        }
        self.write("labels.csv", 'id,text,To.City,to.zip,stops\na,x,Bern,030,"[{""zip"": 5}]"\n')
        self.assertEqual(
            plain_labels(self.load(fields=fields))["a"],
            {"to": {"city": "Bern", "zip": "030"}, "stops": [{"city": None, "zip": "5"}]},
        )
        self.write("a.json", {"id": "a", "text": "x", "stops": [{"zip": "1", "citty": "Bern"}]})
        self.assertIn("Did you mean 'stops.city'?", self.refusal("a.json", fields=fields))
        self.assertTrue(self.load("a.json", fields=fields, ignore=["stops.citty"]).labels)

    def test_id_column_groups_ignored_columns_and_absent_words(self):
        self.documents("a.txt")
        self.write("labels.csv", "Ref No.,Kind,notes,issued,total\na,bill,hm,?,3\n")
        task = self.load(id_column="ref_no", groups=["kind"], ignore=["notes"], absent=["?"])
        self.assertEqual(plain_labels(task), {"a": {"issued": None, "total": "3.00"}})
        self.assertEqual(task.documents[0].groups, {"kind": "bill"})

    def test_inline_text_is_not_kept_in_memory(self):
        text = "word " * 20_000
        self.write_lines("a.jsonl", ({"id": n, "text": text, "total": n} for n in range(300)))
        self.write(
            "a.csv", "id,text,issued,total\n" + "".join(f"{n},{text},,\n" for n in range(300))
        )
        for name in ("a.jsonl", "a.csv"):
            tracemalloc.start()
            self.addCleanup(tracemalloc.stop)
            task = self.load(name)
            self.assertLess(tracemalloc.get_traced_memory()[1], 20 * 2**20)
            tracemalloc.stop()
            self.assertEqual(task.documents[299].text.strip(), text.strip())


class ProblemsTest(TaskFileTest):
    def test_all_problems_are_listed_at_once(self):
        self.documents("a.txt", "b.txt", "007.txt")
        self.write(
            "labels.csv",
            "id,issued,total,remark\na,03/04/2024,1,\na.txt,,,\nb,,#REF!,\n7,,lots,\n,,5,\n",
        )
        message = self.refusal(checks=["total = totl"], evidense=True)
        for expected in (
            "^9 problems",
            "Did you mean 'evidence'?",
            "Did you mean 'total'?",
            "'remark' is no field",
            r'labels.csv:2: column .issued. .*Set "date_order" to "dmy" or "mdy"',
            "labels.csv:3: duplicate id: 'a' already has a label at .*labels.csv:2",
            "labels.csv:4: .*spreadsheet's error",
            "labels.csv:5: column 'total' .*'lots'",
            "labels.csv:5: there is no document '7'.*zeros of '007'.*skip_labels_without_documents",
            "labels.csv:6: has no 'id'",
        ):
            self.assertRegex(message, expected)

    def test_labels_without_documents_can_be_skipped_but_not_all(self):
        self.documents("b.txt")
        self.write("a.json", ROWS)
        task = self.load("a.json", skip_labels_without_documents=True)
        self.assertEqual((ids_of(task), list(task.labels)), (["b"], ["b"]))
        self.assertIn("007", task.notices[0])
        self.write("a.json", ROWS[1:])
        self.assertIn(
            "no document '007'", self.refusal("a.json", skip_labels_without_documents=True)
        )

    def test_an_id_must_mean_one_document(self):
        self.documents("a.txt", "a.html", "x/b.txt", "y/b.txt", "x/c.txt")
        for id, expected in (("a.html", "a.html"), ("y/b", "y/b"), ("c.txt", "c")):
            self.write("a.json", {"id": id, "total": 1})
            self.assertEqual(ids_of(self.load("a.json")), [expected])
        for id, why in (("a", "a.html, a.txt"), ("b", "x/b, y/b"), ("y/c", "no document")):
            self.write("a.json", {"id": id, "total": 1})
            self.assertIn(why, self.refusal("a.json"))

    def test_labels_cannot_send_keys_or_outside_files(self):
        self.write("secret.txt", "x")
        self.write("task/keys.env", "x")
        for file in ("../secret.txt", str(self.folder / "secret.txt"), "keys.env"):
            self.write("task/a.json", {"id": "a", "file": file, "total": 1})
            self.folder /= "task"
            self.assertIn("outside the task's folders", self.refusal("a.json"))
            self.folder = self.folder.parent

    def test_malformed_files_say_where(self):
        row = '{"id": "a", "text": "x", "total": 1}\n'
        cases = [
            ("a.jsonl", row + '{"id": "b",}\n{"id"\n', r"(?s)line 2, col.*comma.*line 3, column 6"),
            ("a.jsonl", row + '{"id": "b", "id": "c"}', "'id' stands twice.*line 2"),
            ("a.jsonl", row + "5", "a.jsonl:2: is not a JSON object"),
            ("a.json", "[" * 70 + "]" * 70, "nested deeper"),
            ("a.json", "[" * 200_000, "nested deeper"),
            ("a.json", '{"total": 1e99999999999999999999}', "number is too long"),
            ("a.json", "", "is empty"),
            ("a.csv", "name,total\na,1\n", "no column is named 'id'.*id_column"),
            ("a.csv", "id,text,total\na,x,1\n", "no column for the field 'issued'"),
            ("a.csv", "id,text,issued,Total,TOTAL\na,x,,1,2\n", "name the same column"),
            ("a.xls", "x", "Save it as XLSX or CSV"),
        ]
        for name, content, message in cases:
            with self.subTest(message):
                self.write(name, content)
                self.assertRegex(self.refusal(name), message)


class WholeFileTest(TaskFileTest):
    def test_another_splits_documents_are_not_said_to_lack_labels(self):
        self.documents("a.txt", "b.txt", "c.txt")
        self.write("dev.csv", "id,issued,total\na,,1")
        self.write("test.csv", "file,issued,total\nb.txt,,1")
        [notice] = self.load({"dev": "dev.csv", "test": "test.csv"}).notices
        self.assertRegex(notice, r"left out \(1\): c\.$")

    def test_a_decimal_comma_settles_every_other_leaf(self):
        number = {"type": "number"}
        members = {"qty": number, "price": {**number, "decimal": ","}}
        fields = {"total": number, "line": {"type": "object", "fields": members}}
        line = {"qty": "2.000", "price": "0,5"}
        self.write("a.json", {"id": "a", "text": "A", "total": "1.000", "line": line})
        self.assertEqual(
            plain_labels(self.load("a.json", fields=fields))["a"],
            {"total": "1000", "line": {"qty": "2000", "price": "0.5"}},
        )

    def test_doubtful_amounts_and_identifiers_get_a_notice(self):
        self.write("labels.csv", "id,text,total,code\na,A,1.250,1.23E+11")
        task = self.load(fields={"total": {"type": "money"}, "code": {"type": "identifier"}})
        self.assertRegex(" ".join(task.notices), "'1.250' read with a decimal point.*rounded")

    def test_rows_of_items_that_disagree_elsewhere_are_duplicates(self):
        lines = {"type": "object", "many": True, "fields": {"qty": {"type": "number"}}}
        self.write("labels.csv", "id,text,total,lines.qty\na,A,1,1\na,,1,2\na,A,9,3")
        message = self.refusal(fields={"total": {"type": "money"}, "lines": lines})
        self.assertRegex(message, r"\A\S+labels.csv:4: duplicate id")


class DraftedSheetTest(TaskFileTest):
    def sheet(self, *rows):
        filled = ([*row[:4], "agreed", "", "=passage", row[4]] for row in rows)
        self.write("labels.csv", csv_text(SHEET_COLUMNS, filled))

    def test_only_checked_rows_are_labels(self):
        self.documents("a.txt", "b.txt", "c.txt")
        self.sheet(
            ("b", "total", "-5", "Yes", "m1; m2"),
            ("b", "issued", "never read", "", "m3"),
            ("c", "total", "6", "no", "m3"),
            ("a", "total", "", "x", "m2"),
            ("a", "issued", "2024-03-18", "1", "m1"),
        )
        task = self.load()
        self.assertEqual(
            plain_labels(task),
            {"a": {"issued": "2024-03-18", "total": None}, "b": {"issued": None, "total": "-5.00"}},
        )
        requested = [(document.id, document.requested) for document in task.documents]
        self.assertEqual(requested, [("a", None), ("b", {"total"})])
        self.assertEqual((task.drafted_by, task.left_out), (("m1", "m2"), ["c"]))

    def test_with_nothing_checked_the_task_has_no_labels(self):
        self.write_lines("texts.jsonl", [{"id": "b", "text": "B"}, {"id": "a", "text": "A"}])
        self.sheet(("a", "total", "5", "ok?", "m1"))
        task = self.load(documents="texts.jsonl")
        self.assertEqual((ids_of(task), task.labels, task.drafted_by), (["b", "a"], {}, ()))
        self.assertIn("Not taken for checked: 'ok?'", " ".join(task.notices))

    def respelt(self, kind, answer, value, **options):
        self.documents("007.txt")
        self.write("labels.csv", f"id;field;value;checked;answers\n7;x;{value};x;m1, m2: {answer}")
        return plain_labels(self.load(fields={"x": {"type": kind, **options}}))["007"]["x"]

    def test_a_value_that_a_spreadsheet_may_have_respelt_is_refused(self):
        for kind, answer, value, options in (
            ("identifier", "000482", "482", {}),
            ("identifier", "000482", "483", {}),
            ("identifier", "123456789012", "1,23457E+11", {}),
            ("identifier", "3-4", "04-Mar", {}),
            ("date", "2024-04-03", "4/3/2024", {"date_order": "dmy"}),
            ("number", "1.125", "1,125", {}),
        ):
            with self.subTest(value), self.assertRaisesRegex(InputError, f"answer '{answer}'"):
                self.respelt(kind, answer, value, **options)

    def test_a_correction_or_a_harmless_spelling_is_taken(self):
        for kind, answer, value, label in (
            ("identifier", "000482", "000483", "000483"),
            ("identifier", "482", "0482", "0482"),
            ("date", "2024-04-03", "2024-03-04", "2024-03-04"),
            ("date", "2024-03-18", "18.03.2024", "2024-03-18"),
            ("money", "12.50", "12,5", "12.50"),
        ):
            self.assertEqual(self.respelt(kind, answer, value), label)

    def test_a_lost_column_is_named(self):
        self.documents("a.txt")
        self.write("labels.csv", "id,field,value,status\na,total,5,agreed")
        self.assertRegex(self.refusal(), "`label` drafted, but has no column 'checked'")

    def test_a_cell_checked_twice_or_of_no_field_is_refused(self):
        self.documents("a.txt")
        self.sheet(*(("a", name, "1", "x", "m") for name in ("total", "total", "totl")))
        self.assertRegex(self.refusal(), r"(?s):4: 'totl' is no field.*:3: duplicate")
