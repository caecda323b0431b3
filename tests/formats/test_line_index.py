"""A large JSON Lines file reads the same through its index, and never stale."""

import hashlib
import os
from unittest import mock

from support.task_files import TaskFileTest, plain_labels

from extraction_bench.errors import InputError
from extraction_bench.formats import line_index

LINES = (
    '\ufeff{"id": "a", "text": "“Größe”\\n\\u00e9 \\ud83d", "total": 1.10}\r\n\r\n'
    '{"text": " ", "id": "b", "issued": "18.3.24"}\n'
    '{"id": "c", "total": "7", "text": "Total 7"}'
)
TEXT = "“Größe”\né ?"


class LineIndexTest(TaskFileTest):
    def setUp(self):
        super().setUp()
        self.use_env()
        self.enter(mock.patch.object(line_index, "_SMALLEST", 0))

    def loaded(self, text):
        os.utime(self.write("a.jsonl", text), (1e9, 1e9))
        return self.load("a.jsonl")

    def test_the_second_load_parses_no_line_and_gives_the_same(self):
        first = self.loaded(LINES)
        with mock.patch.object(line_index, "values_in", side_effect=AssertionError):
            second = self.load("a.jsonl")
        for task in (first, second):
            content = task.documents[0].content
            self.assertEqual((content.text(), content.characters()), (TEXT, len(TEXT)))
            self.assertEqual(content.digest, hashlib.sha256(TEXT.encode()).hexdigest())
            self.assertEqual(task.documents[2].text, "Total 7")
            totals = [label["total"] for label in plain_labels(task).values()]
            self.assertEqual(totals, ["1.10", None, "7.00"])
            self.assertIn("no text are scored as unanswered: b", task.notices[-1])

    def test_an_edit_is_seen_by_the_next_load_and_stops_an_earlier_one(self):
        earlier = self.loaded(LINES)
        self.write("a.jsonl", LINES.replace("7", "8"))
        task = self.load("a.jsonl")
        self.assertEqual(plain_labels(task)["c"]["total"], "8.00")
        self.assertEqual(task.documents[2].text, "Total 8")
        with self.assertRaisesRegex(InputError, "changed while it was in use"):
            earlier.documents[2].content.text()

    def test_a_broken_index_is_made_again_and_a_broken_line_is_named(self):
        self.loaded(LINES)
        [index] = self.folder.glob(".home/**/line-index/*.json")
        index.write_bytes(index.read_bytes()[:-20])
        self.assertEqual(self.load("a.jsonl").documents[0].text, TEXT)
        with self.assertRaisesRegex(InputError, "a.jsonl:5: not valid JSON"):
            self.loaded(LINES + '\n{"id": }')
