"""Ordered lists, tuples, maps, tables and unscored fields, from one cell to a whole task."""

import contextlib
import csv
import io
import json
import random
import unittest

from support import FolderTest, needs_module

import extraction_bench as bench
from extraction_bench.demo.simulator.actions import Answer
from extraction_bench.errors import InputError
from extraction_bench.fields.types import field_from_spec

TEXT, NUMBER = {"type": "text"}, {"type": "number"}
ORDERED = {**NUMBER, "many": True, "ordered": True}
TUPLE = {"type": "tuple", "fields": {"1": TEXT, "2": NUMBER}}
MAP = {"type": "map", "of": NUMBER}
GROUPS = {"type": "map", "of": {**TEXT, "many": True}}
TABLE = {"type": "list", "of": ORDERED}
UNSCORED = {**TEXT, "scored": False}


def wrong_paths(spec, label, answer):
    field = field_from_spec("x", spec)
    return [p.path for p in field.pair(field.read(label), field.read_answer(answer)) if not p.same]


class CellTest(unittest.TestCase):
    def test_what_differs(self):
        noted = {"type": "object", "fields": {"n": NUMBER, "why": UNSCORED}}
        rows, steps = {**TABLE, "ordered": True}, {**ORDERED, **TEXT}
        cases = [
            (ORDERED, [1, 2, 3], [2, 1, 3], ["x[0]", "x[1]"]),
            (ORDERED, "1;;3", [1, 2, 3], ["x[1]"]),
            (TUPLE, "a; 1", {"1": "a", "2": 2}, ["x.2"]),
            (TUPLE, ["a", 1], [["a", 1]], []),
            ({**TUPLE, "many": True}, [["a", 1], ["b", 2]], ["b", 2], ["x[0].1", "x[0].2"]),
            (MAP, {"a": 1, "b": 2}, {"b": 1, "a": 2}, ['x["a"].value', 'x["b"].value']),
            (MAP, {"a": 1}, {"b": 1}, ['x["a"].value', 'x["b"].value']),
            (MAP, {"A": 1, "value": 2}, [{"key": "value", "value": 2}, {"a": 1, "c": None}], []),
            (GROUPS, ["a", "b"], [{"key": "", "value": ["b", "a"]}], []),
            (TABLE, [[1, 2], [3]], [[3], [1, None, 2]], ["x[0].row[1]", "x[0].row[2]"]),
            ({**TABLE, "ordered": True}, [[1], [3]], [[3], [1]], ["x[0].row[0]", "x[1].row[0]"]),
            ({"type": "list", "of": MAP}, [{"a": 1}, {"b": 1}], [{"B": 1}, {"a": 1}], []),
            ({"type": "list", "of": NUMBER}, [1, 2], [2, 1], []),
            (rows, [[1], [2], [3], [4]], [[1], [3], [4]], ["x[1].row[0]"]),
            (rows, [[1], [2]], [[9], [1], [8], [2]], ["x[0].row[0]", "x[2].row[0]"]),
            (rows, [[1], [2], [3]], [[2], [1]], ["x[0].row[0]", "x[2].row[0]"]),
            (steps, ["mix", "rest", "bake"], ["rest", "bake"], ["x[0]"]),
            (steps, ["mix", "rest", "bake"], [None, "bake"], ["x[0]", "x[1]"]),
            (ORDERED, [1, 2, 3], [2, 3], ["x[0]", "x[1]", "x[2]"]),
            (MAP, {"Sales tax:": 1, "Crédit": 2}, {"sales_tax": 1, "credit": 2}, []),
            (MAP, {"A": 1, "A-": 2}, {"A": 2, "A-": 1}, ['x["A"].value', 'x["A-"].value']),
            (noted, {"n": 1}, {"n": 1, "why": "So."}, []),
            (NUMBER, 1, [1], []),
        ]
        for spec, label, answer, wrong in cases:
            with self.subTest(spec=spec, answer=answer):
                self.assertEqual(wrong_paths(spec, label, answer), wrong)

    def test_options_pass_down(self):
        field = field_from_spec(
            "x", {"type": "list", "of": MAP, "evidence": False, "absent": ["-"]}
        )
        [(_, leaf, _)] = field.leaves(field.read([{"a": 1, "b": "-"}]))
        self.assertFalse(leaf.evidence)

    def test_entries_that_cannot_be_meant_are_refused(self):
        for spec, message in [
            ({"type": "map"}, "of"),
            ({**NUMBER, "ordered": True}, 'needs "many"'),
            ({**UNSCORED, "critical": True}, 'not "scored"'),
            ({"type": "list", "of": {"type": "nubmer"}}, "x.row.*'number'"),
        ]:
            with self.subTest(spec), self.assertRaisesRegex(InputError, message):
                field_from_spec("x", spec)

    @needs_module("scipy")
    def test_long_lists_that_hold_lists_are_paired_optimally(self):
        from scipy.optimize import linear_sum_assignment

        parts = {"type": "object", "many": True, "fields": {"a": NUMBER, "b": NUMBER}}
        members = {
            "n": {**NUMBER, "tolerance": 1},
            "tags": {**NUMBER, "many": True},
            "parts": parts,
        }
        field = field_from_spec("x", {"type": "object", "many": True, "fields": members})
        for seed in range(3):
            draw = random.Random(seed)

            def item(draw=draw, top=3 + 6 * seed):
                n, a, b, *rest = draw.choices(range(top), k=8)
                pairs = [{"a": a, "b": b}, {"a": rest[0], "b": rest[1]}]
                return {"n": n, "tags": rest[2:], "parts": pairs}

            label, answer = (field.read([item() for _ in range(size)]) for size in (24, 26))
            weights = [[sum(p.same for p in field.pair((a,), (b,))) for b in answer] for a in label]
            best = sum(weights[i][j] for i, j in zip(*linear_sum_assignment(weights, True)))
            self.assertEqual(sum(pair.same for pair in field.pair(label, answer)), best)


FIELDS = {"why": UNSCORED, "at": ORDERED, "pair": TUPLE, "taxes": MAP, "grid": TABLE}
RIGHT = {"at": [1, None, 2], "pair": ["a", 3], "taxes": {"city": 4}, "grid": [[5, None, 6], [7]]}
MODEL = "gpt-6-luna"


class TaskTest(FolderTest):
    def setUp(self):
        super().setUp()
        self.simulate(lambda call: Answer({**RIGHT, "why": "So."}))
        self.use_env()
        self.enter(contextlib.redirect_stderr(io.StringIO()))

    def task(self, labels):
        self.write("task.json", {"labels": labels, "fields": FIELDS})
        return bench.load_task(self.folder)

    def test_labels_in_the_columns_of_a_table(self):
        self.write(
            "labels.csv",
            "id,text,at[0],at[1],at[2],pair.1,pair.2,taxes.city,taxes.state,grid\n"
            'a,A,1,,2,a,3,4,,"[[7], [5, null, 6]]"\n',
        )
        self.assertEqual(bench.run(self.task("labels.csv"), MODEL)[0].score, 1)

    def test_a_list_inside_a_cell_is_split_like_any_other(self):
        self.write("labels.csv", 'id,text,x.trade\na,A,"oak, ash; elm"\n')
        self.write("task.json", {"labels": "labels.csv", "fields": {"x": GROUPS}})
        self.simulate(lambda call: Answer({"x": {"trade": ["elm", "oak, ash"]}}))
        self.use_env()
        self.assertEqual(bench.run(bench.load_task(self.folder), MODEL)[0].score, 1)

    def test_one_value_is_corrected_by_its_path(self):
        label = {**RIGHT, "at": [1, 9], "taxes": {"City": 9}, "grid": [[5, 9, 6], [7]]}
        self.write_lines("labels.jsonl", [{"id": "a", "text": "A", **label}])
        bench.run(self.task("labels.jsonl"), MODEL)
        self.write(
            "fixes.csv",
            "id,field,new_value,decision\na,at[1],,accept\na,at[2],2,accept\n"
            'a,"taxes[""city""].value",4,accept\na,grid[0].row[1],,accept\n',
        )
        results = self.bench_json("report", "--task", ".", "--corrections", "fixes.csv")
        self.assertEqual(results["runs"][0]["corrected"]["score"], 1)

    def test_extract_keeps_every_shape_and_reads_it_back(self):
        self.write_lines("labels.jsonl", [{"id": "a", "text": "A", **RIGHT}])
        task = self.task("labels.jsonl")
        bench.run(task, MODEL)
        self.write("inbox/b.txt", "B")
        for name in ("out.jsonl", "out.csv"):
            bench.extract(task, self.folder / "inbox", self.folder / name, model=MODEL)
        answer = json.loads(self.read("out.jsonl"))["answer"]
        self.assertEqual((answer["why"], answer["taxes"]), ("So.", {"city": "4"}))
        self.assertEqual(answer["grid"], [["5", None, "6"], ["7"]])
        [row] = csv.DictReader(self.read("out-taxes.csv").splitlines())
        self.assertEqual((row["key"], row["value"]), ("city", "4"))
