import itertools
import json
import unittest

from support import FolderTest, needs_module
from support.task_files import ids_of, plain_labels

from extraction_bench.errors import InputError
from extraction_bench.init.draft import draft_task
from extraction_bench.init.inference import Inference
from extraction_bench.init.json_schema import import_schema
from extraction_bench.init.spelling import Sample

MODELS = """
from .base import BaseModel, Field
print("loaded")
class Other(BaseModel): ...
class Invoice(BaseModel):
    "A bill."
    reasoning: str
    seller_name: str
    memo: str = Field(description="Why.", examples=["Gas"])
    taxes: dict[str, float]
"""


def inferred(name, values):
    inference = Inference()
    samples = [Sample(f"d{number}", value) for number, value in enumerate(values)]
    spec = inference.field(name, samples, cells=True)
    inference.spelling.settle()
    return spec, " ".join(inference.unsure)


class InferenceTest(unittest.TestCase):
    def test_types(self):
        cases = [
            ("x", ["000482", "1200"], "identifier", {}),
            ("invoiceNo", [12, 13], "identifier", {}),
            ("x", ["INV-1", "INV-22"], "identifier", {}),
            ("x", ["2024-03-18", "5 Mar 2024", "N/A"], "date", {}),
            ("x", ["03/18/2024", "03/04/2024"], "date", {"date_order": "mdy"}),
            ("x", ["$5", "1,200.00"], "money", {}),
            ("total", ["12,50", "1.250"], "money", {"decimal": ","}),
            ("total_pages", ["12", "3"], "number", {}),
            ("x", ["2019", "0", "0.5"], "number", {}),
            ("total", ["1.2E+04", "5"], "money", {}),
            ("x", ["0", "1"], "number", {}),
            ("is_signed", ["0", "1.0"], "boolean", {}),
            ("approved", [1, 0], "boolean", {}),
            ("items_returned", [1, 0], "number", {}),
            ("x", ["✔️", "❌"], "boolean", {}),
            ("Section No.", ["4.10", "12"], "identifier", {}),
            ("icd9_primary", ["250.10", "410.9"], "identifier", {}),
            ("section_area", ["4.10", "12"], "number", {}),
            ("invoice_no", ["12.0", "13.0"], "number", {}),
            ("x", ["2.4.11", "3.1.10"], "identifier", {}),
            ("x", ["18.3.24", "5.1.23"], "date", {"date_order": "dmy"}),
            ("x", ["1 250 Kč", "45 Kč"], "money", {}),
            ("x", ["12.50", "10.24"], "number", {}),
            ("x", ["March 2021", "2018-09"], "month", {}),
            ("x", ["14:30", "6:05 pm"], "time", {}),
            ("x", ["2024-03-18 14:30", "2024-03-19 00:00"], "datetime", {}),
            ("x", ["2024-03-18T00:00:00", "2024-03-19 00:00"], "date", {}),
            ("x", ["2024-03-18 14:30", "2024-03-19"], "date", {}),
            (
                "x",
                [[[1, 2], [3]]],
                "list",
                {"of": {"type": "number", "many": True, "ordered": True}},
            ),
            ("x", [["a"], {"k": ["b"]}], "map", {"of": {"type": "text", "many": True}}),
            ("x", ["12.5%", "7 %"], "percent", {}),
            ("x", ["Yes", "no", True], "boolean", {}),
            ("x", ["2 years", {"number": 6, "unit": "months"}], "duration", {}),
            ("x", ["USD", "EUR"] * 10, "enum", {"values": ["EUR", "USD"]}),
            ("x", ["USD", "EUR"] * 10 + ["CHF"], "text", {}),
            ("x", ["Acme Inc.", "Bolt GmbH", "Jo"], "name", {}),
            ("x", ["50m", "100m"], "text", {}),
            ("x", ["red; blue", "green"], "text", {"many": True}),
            ("x", [["2024-03-18"], []], "date", {"many": True}),
            ("x", [{"value": "2024-03-18", "quote": "18 March"}], "date", {}),
            (
                "x",
                ['[{"Qty": 1}]'],
                "object",
                {"many": True, "fields": {"qty": {"type": "number"}}},
            ),
        ]
        for name, values, kind, options in cases:
            with self.subTest(values=values):
                self.assertEqual(inferred(name, values)[0], {"type": kind, **options})

    def test_doubts_name_the_label(self):
        spec, unsure = inferred("x", ["2024-03-18"] * 9 + ["soon"])
        self.assertEqual(spec, {"type": "text"})
        self.assertRegex(unsure, r"type date except 'soon' \(id d9\)")
        self.assertIn("suggests the type date", inferred("due_date", ["soon"])[1])
        self.assertRegex(inferred("x", ["1.250", "7"])[1], r"decimal mark of '1.250' \(id d0\)")
        spec, unsure = inferred("x", ["18/03/2024", "03/18/2024", "03/04/2024"])
        self.assertEqual(spec, {"type": "date"})
        self.assertRegex(unsure, r"'03/04/2024' \(id d2\) could be .*date_order")


class DraftTest(FolderTest):
    def draft(self, files, schema=None):
        for name, content in files.items():
            self.write(name, content)
        return draft_task(self.folder, schema and self.folder / schema)

    def test_a_folder_and_a_spreadsheet_become_a_task_that_is_never_overwritten(self):
        labels = "March\n\nScan;Invoice No.;Tax;Tax %;To.City\nb.txt;007;1,5;7;Bern\na;8;-;7,5;\n"
        draft = self.draft({"in/a.txt": "A", "in/b.txt": "B", "out.csv": labels, "README.md": "x"})
        self.assertEqual(json.loads(self.read("task.json")), draft.spec)
        self.assertIn('\n    "invoice_no": {"type": "identifier"},\n', self.read("task.json"))
        self.assertIn('tax: money, decimal ","', draft.to_text("bench.py"))
        self.assertEqual(
            list(plain_labels(draft.task)["b"].items()),
            [("invoice_no", "007"), ("tax", "1.50"), ("tax_pct", "7"), ("to", {"city": "Bern"})],
        )
        self.write("task.json", "mine")
        self.assertRaisesRegex(InputError, "never overwritten", draft_task, self.folder)
        self.assertEqual(self.read("task.json"), "mine")

    def test_layouts(self):
        a, b = "id,total\na,1\n", "id,total\nb,1\n"
        cases = [
            ({"a.txt": "A", "labels.csv": a, "predictions.csv": b}, ".", "labels.csv"),
            ({"x.jsonl": {"id": "a", "text": "A", "total": 1}}, None, "x.jsonl"),
            ({"img/a.png": "", "ocr/a.txt": "A", "key/a.json": {"total": 1}}, "ocr", "key"),
            ({"d/a.txt": "A", "gold/a.json": {"n": 1}, "mine/a.json": {"n": 2}}, "d", "gold"),
            ({"d/a.csv": "1,2", "d/a.json": {"n": 1}}, "d", "d"),
            (
                {"d/a.txt": "A", "d/b.txt": "B", "test.csv": b, "dev.csv": a},
                "d",
                {"dev": "dev.csv", "test": "test.csv"},
            ),
        ]
        root = self.folder
        for number, (files, documents, labels) in enumerate(cases):
            with self.subTest(files=list(files)):
                self.folder = root / str(number)
                draft = self.draft(files)
                self.assertEqual(draft.problems, "")
                self.assertEqual(draft.spec.get("documents"), documents)
                self.assertEqual((draft.spec["labels"], ids_of(draft.task)), (labels, ["a"]))

    def test_nan_is_no_value_and_day_numbers_are_explained(self):
        rows = [{"id": "a", "text": "A", "total": float("nan"), "issued": 45369}]
        self.write_lines("labels.jsonl", rows)
        draft = draft_task(self.folder)
        self.assertEqual(draft.spec["absent"], ["NaN"])
        self.assertRegex(draft.problems, r"\A[^\n]*'issued'.*day number[^\n]*\Z")

    def test_documents_alone_need_a_schema_or_a_header(self):
        with self.assertRaisesRegex(InputError, "--schema FILE, or add a labels.csv"):
            self.draft({"docs/a.txt": "A"})
        draft = self.draft({"labels.csv": "id,vendor,due date,total\n"})
        types = [field.type for field in draft.task.fields.values()]
        self.assertEqual((types, draft.task.labels), (["name", "date", "money"], {}))
        self.assertEqual(ids_of(draft.task), ["a"])

    def test_rows_of_text_alone_are_documents(self):
        schema = {"properties": {"total": {"type": "number"}}}
        draft = self.draft({"x.jsonl": {"id": "a", "text": "A"}, "s.json": schema}, "s.json")
        self.assertEqual((draft.spec["documents"], ids_of(draft.task)), ("x.jsonl", ["a"]))
        self.assertNotIn("labels", draft.spec)

    def test_in_a_file_per_document_an_id_that_is_not_its_own_is_a_label(self):
        label = {"id": "007", "file": "a.txt", "text": "Thanks"}
        draft = self.draft({"a.txt": "A", "a.json": label})
        self.assertEqual(plain_labels(draft.task), {"a": {"id": "007", "text": "Thanks"}})
        self.assertEqual(draft.task.documents[0].text, "A")

    def test_labels_tell_a_decimal_from_a_union_with_text(self):
        either = {"anyOf": [{"type": "number"}, {"type": "string"}]}
        schema = {"properties": {"size": either, "rank": either}}
        draft = self.draft(
            {"s.json": schema, "l.csv": "id,text,size,rank\na,A,1.5,DSQ\n"}, "s.json"
        )
        self.assertEqual([field.type for field in draft.task.fields.values()], ["number", "text"])

    def test_labels_of_any_shape_give_a_draft_that_reads_them(self):
        shapes = [{}, "x", ["x"], [["x"], "y"], {"k": "x"}, [{"k": 1}, "x"], {"k": {"j": [1]}}]
        root = self.folder
        for number, pair in enumerate(itertools.combinations(shapes, 2)):
            with self.subTest(pair):
                self.folder = root / str(number)
                rows = [{"id": n, "text": "A", "v": value} for n, value in enumerate(pair)]
                self.assertEqual(self.draft({"labels.json": rows}).problems, "")

    @needs_module("pydantic")
    def test_a_pydantic_class_gives_names_descriptions_and_examples(self):
        self.write("app/__init__.py", "")
        self.write("app/base.py", "from pydantic import BaseModel, Field")
        self.write("app/types.py", MODELS)
        self.write("t/labels.csv", "id,text,seller_name,memo,taxes.city\na,A,Acme,Rent,1.5\n")
        for schema, message in [("", "needs a class"), (":Invoce", "Did you mean 'Invoice'")]:
            done = self.bench("init", "t", "--schema", f"app/types.py{schema}", status=2)
            self.assertIn(message, done.stderr)
        draft = self.bench_json("init", "t", "--schema", "app/types.py:Invoice")
        self.assertEqual((draft["problems"], draft["task"]["instructions"]), (None, "A bill."))
        self.assertIn('"match": "loose"', " ".join(draft["unsure"]))
        loose = {"match": "loose"}
        self.assertEqual(
            draft["task"]["fields"],
            {
                "reasoning": {"type": "text", "scored": False, **loose},
                "seller_name": {"type": "name", **loose},
                "memo": {"type": "text", "description": 'Why.\nExamples: "Gas"', **loose},
                "taxes": {"type": "map", "of": {"type": "number"}},
            },
        )

    def test_a_draft_that_does_not_load_is_written_with_what_to_change(self):
        draft = self.draft({"labels.csv": "id,text,day\na,A,03/04/2024\n"})
        self.assertIsNone(draft.task)
        self.assertRegex(draft.problems, r'labels.csv:2: .*"date_order"')
        self.assertTrue(draft.path.exists())

    def test_a_schema_gives_the_fields_and_the_labels_their_spelling(self):
        properties = {
            "day": {"type": "string", "format": "date"},
            "grid": {"$ref": "#/properties/grid"},
        }
        files = {"s.json": {"properties": properties}, "l.csv": "id,text,day,grid\na,A,18/3/24,x\n"}
        draft = self.draft(files, "s.json")
        self.assertEqual(draft.spec["fields"], {"day": {"type": "date", "date_order": "dmy"}})
        self.assertEqual(draft.unsure, ["grid: not carried over, being recursive."])
        self.assertEqual(draft.problems, "")


class SchemaTest(FolderTest):
    def imported(self, schema):
        return import_schema(self.write("schema.json", schema))

    def test_properties(self):
        text, day = {"type": "string"}, {"$ref": "#/definitions/a~1day"}
        date, words = {"type": "date"}, {"type": "text"}
        cases = [
            ({"type": ["integer", "null"]}, {"type": "number"}, ""),
            ({"allOf": [day], "description": "Due"}, {"type": "date", "description": "Due"}, ""),
            ({"anyOf": [{"not": {}}, day]}, {"type": "date"}, ""),
            ({"anyOf": [{"items": text}, text]}, {"type": "text", "many": True}, ""),
            (
                {"oneOf": [{"const": "a"}, {"enum": ["b", None]}]},
                {"type": "enum", "values": ["a", "b"]},
                "",
            ),
            ({"anyOf": [{"type": "integer"}, text]}, {"type": "text"}, "union of number and text"),
            ({**text, "pattern": "x+"}, {"type": "text"}, "'pattern' is not carried over: x"),
            ({"$ref": "#/properties/x"}, None, "recursive"),
            ({"$ref": "other.json"}, None, "another file"),
            ({"$ref": "#/nowhere"}, None, "reference to nothing"),
            ({"type": "object", "additionalProperties": day}, {"type": "map", "of": date}, ""),
            ({"items": [day, day]}, {**date, "many": True, "ordered": True}, ""),
            (
                {"prefixItems": [day, text]},
                {"type": "tuple", "fields": {"1": date, "2": words}},
                "",
            ),
            (
                {"items": {"items": day}},
                {"type": "list", "of": {**date, "many": True, "ordered": True}},
                "",
            ),
            ({"type": "STRING", "format": "date-time"}, {"type": "datetime"}, ""),
            (
                {"oneOf": [{"properties": {"k": {"const": c}, c: day}} for c in "ab"]},
                {
                    "type": "object",
                    "fields": {"k": {"type": "enum", "values": ["a", "b"]}, "a": date, "b": date},
                },
                "union of objects",
            ),
        ]
        for node, field, note in cases:
            with self.subTest(node=node):
                schema = {
                    "properties": {"x": node, "other": text},
                    "definitions": {"a/day": {**text, "format": "date"}},
                }
                found = self.imported({"name": "wrapped", "schema_definition": schema})
                self.assertEqual(found.fields.get("x"), field)
                self.assertRegex(" ".join(found.notes), note or "^$")

    def test_references_that_multiply_and_non_objects_are_refused(self):
        levels = {
            str(n): {"properties": {key: {"$ref": f"#/$defs/{n + 1}"} for key in "abcdefghij"}}
            for n in range(9)
        }
        schema = {"$ref": "#/$defs/0", "$defs": {**levels, "9": {"type": "string"}}}
        self.assertRaisesRegex(InputError, "limit", self.imported, schema)
        for schema in ([], {"type": "string"}, {"total": 5}, {"properties": 5}):
            self.assertRaisesRegex(InputError, "properties", self.imported, schema)

    @needs_module("pydantic")
    def test_pydantic_export(self):
        import datetime
        import decimal
        from typing import Literal, Optional

        from pydantic import BaseModel, Field

        class Line(BaseModel):
            amount: decimal.Decimal
            tags: list[str]

        class Invoice(BaseModel):
            issued: Optional[datetime.date] = Field(description="Day of issue")
            currency: Literal["USD", "EUR"]
            lines: Optional[list[Line]] = None

        line = {"amount": {"type": "money"}, "tags": {"type": "text", "many": True}}
        self.assertEqual(
            self.imported(Invoice.model_json_schema()).fields,
            {
                "issued": {"type": "date", "description": "Day of issue"},
                "currency": {"type": "enum", "values": ["USD", "EUR"]},
                "lines": {"type": "object", "many": True, "fields": line},
            },
        )
