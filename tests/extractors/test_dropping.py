"""One bad value costs one value."""

import json
import unittest

from support import FolderTest

from extraction_bench.demo.simulator.actions import Answer
from extraction_bench.extractors.answers import read_given
from extraction_bench.extractors.model.repair import repair
from extraction_bench.fields.types import field_from_spec
from extraction_bench.runs.record import Record

NUMBERS = {"type": "number", "many": True}
MEMBERS = {"n": {"type": "number"}, "ns": NUMBERS, "by": {"type": "map", "of": NUMBERS}}
LINES = {"type": "object", "many": True, "fields": MEMBERS}
FIELDS = {"x": field_from_spec("x", LINES)}


def read(reply):
    given, absent, _ = repair(reply, FIELDS, cut_off=False)
    return read_given(FIELDS, given, absent)


def numbers(reading):
    return [int(claim.value) for _, _, claim in FIELDS["x"].leaves(reading.cells.get("x", ()))]


class ReadingTest(unittest.TestCase):
    def test_what_is_kept_and_what_is_named(self):
        cases = [
            ('[null, {"n": "few", "ns": [1]}]', [1], "x[1].n", "'few'"),
            ('[{"ns": [1, null, "few", 2]}]', [1, 2], "x[0].ns[2]", "'few'"),
            ('[{"by": {"k": [1, "few"]}}]', [1], 'x[0].by["k"].value[1]', "'few'"),
            ('[{"n": 1}, "none left", {"n": 2}]', [1, 2], "x[1]", "'none left'"),
            ('[{"n": 1, "n": 2, "ns": [3]}]', [3], "x[0].n", "more than once"),
            ('[{"n": 1}, {"n": 2 * 3, "ns": [4]}]', [1, 4], "x[1].n", ""),
            ('[{"n": "few"}]', [], "x", "x[0].n: 'few'"),
            ('[{"n": 1}, ...]', [], "x", "placeholder"),
            ('[{"n": 1}, {"n": 2}, {"ns": [3', [], "x", "ends before"),
        ]
        for value, kept, path, why in cases:
            with self.subTest(value):
                reading = read('{"x": ' + value + "}" * value.endswith("]"))
                self.assertEqual((numbers(reading), list(reading.dropped)), (kept, [path]))
                self.assertIn(why, reading.dropped[path])

    def test_a_second_answer_may_fill_a_gap_but_not_change_a_good_value(self):
        first = read('{"x": [{"ns": [1, "few"]}]}')
        for second, kept in [("[2, 1]", [2, 1]), ("[5, 2]", [1]), ("[]", [1])]:
            later = read('{"x": [{"ns": ' + second + "}]}")
            self.assertEqual(numbers(first.completed_by(later, FIELDS)), kept)

    def test_a_list_that_was_stored_as_dropped_whole_is_read_again(self):
        given = json.dumps({"x": [{"n": 1}, {"n": "few"}]})
        record = Record("a", "", "unusable", {"x": None}, {"x": "x[1].n: ..."}, given=given)
        reading = record.reading(FIELDS)
        self.assertEqual((numbers(reading), list(reading.dropped)), ([1], ["x[1].n"]))


class RunTest(FolderTest):
    def setUp(self):
        super().setUp()
        self.write_lines("labels.jsonl", [{"id": "a", "text": "A", "x": [{"n": 1250}, {"n": 2}]}])
        self.write("task.json", {"labels": "labels.jsonl", "fields": {"x": LINES}})

    def test_the_model_the_console_and_the_error_file_are_told(self):
        calls = []
        self.simulate(lambda call: calls.append(call) or Answer({"x": [{"n": "few"}, {"n": 1250}]}))
        said = self.bench("run", "--task", ".", "--model", "gpt-6-luna").stdout
        self.assertIn("1 value dropped: x[0].n of a ('few' is not a number)", said)
        self.assertIn("x[0].n: 'few'", str(calls[1]).replace("\\'", "'"))
        self.assertIn("1 value dropped", self.bench("report", "--task", ".").stdout)
        [errors] = self.folder.glob("errors/gpt*.md")
        self.assertIn("| a | x, item 2 (2): n | dropped | 2 |", errors.read_text("utf-8"))
        self.assertIn("| a | x[0].n | 'few'", errors.read_text("utf-8"))

    def test_the_neighbours_in_a_predictions_file_keep_its_decimal_mark(self):
        self.write_lines("p.jsonl", [{"id": "a", "x": [{"n": "1.250"}, {"n": "2,0", "ns": ["?"]}]}])
        result = self.bench_json("run", "--task", ".", "--predictions", "p.jsonl", "--name", "p")
        self.assertEqual((result["runs"][0]["score"], result["runs"][0]["dropped"]), (1, 1))
