"""An example's answer must be one that the schema allows and the scorer finds right."""

import json
import unittest

from support import needs_module

from extraction_bench import exact_json
from extraction_bench.extractors.model.examples import example_answer
from extraction_bench.fields.types import answer_schema, field_from_spec

TEXT = "In thousands\nSales 1,250\nPaid $12.50 on 3 May 2024 for 2 years, at 5%\nTea 2\nCake 3"
LINES = {"item": {"type": "text"}, "count": {"type": "number"}}
CASES = {
    "sales": ({"type": "number"}, 1250000),
    "paid": ({"type": "money"}, "$12.50"),
    "day": ({"type": "date"}, "3 May 2024"),
    "term": ({"type": "duration"}, "2 years"),
    "rate": ({"type": "percent"}, "5%"),
    "late": ({"type": "boolean"}, "no"),
    "absent": ({"type": "name"}, None),
    "tags": ({"type": "text", "many": True}, "Tea; Cake"),
    "lines": ({"type": "object", "many": True, "fields": LINES}, [{"item": "Tea", "count": 2}]),
    "pair": ({"type": "tuple", "fields": LINES}, ["Tea", 2]),
    "counts": ({"type": "map", "of": LINES["count"]}, {"Tea": 2, "Cake": 3}),
    "grid": (
        {"type": "list", "of": {"type": "text", "many": True, "ordered": True}},
        [["", "Tea"]],
    ),
    "why": ({"type": "text", "scored": False}, None),
}
FIELDS = {name: field_from_spec(name, spec) for name, (spec, _) in CASES.items()}
LABEL = {name: FIELDS[name].read(raw) for name, (_, raw) in CASES.items()}


class ExampleAnswerTest(unittest.TestCase):
    @needs_module("jsonschema")
    def test_it_fits_the_schema_and_reads_back_as_the_label(self):
        import jsonschema

        for text in (None, TEXT):
            sent = exact_json.dumps(example_answer(FIELDS, LABEL, text))
            jsonschema.validate(json.loads(sent), answer_schema(FIELDS, evidence=bool(text)))
            for name, raw in exact_json.loads(sent).items():
                with self.subTest(name, evidence=bool(text)):
                    pairs = FIELDS[name].pair(LABEL[name], FIELDS[name].read_answer(raw))
                    self.assertTrue(all(pair.same for pair in pairs))

    def test_a_figure_is_given_as_printed_with_its_line(self):
        sales = example_answer(FIELDS, LABEL, TEXT)["sales"]
        self.assertEqual(sales, {"value": 1250, "quote": "Sales 1,250", "scale": "thousands"})
