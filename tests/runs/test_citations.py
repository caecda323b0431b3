"""Stored citations save finding quotes again, and never outlive what they came from."""

import hashlib
from unittest import mock

from support import FolderTest

import extraction_bench as bench
from extraction_bench.extractors import answers


class StoredCitationsTest(FolderTest):
    def setUp(self):
        super().setUp()
        self.write_lines("labels.jsonl", [{"id": "a", "text": "The rent is 100.", "rent": 100}])
        answer = {"id": "a", "rent": {"value": 100, "quote": "rent is 100"}}
        self.write_task()
        path = self.write_lines("p.jsonl", [answer])
        bench.run(bench.load_task(self.folder), predictions=path, name="p")
        [self.record] = self.folder.glob("runs/*/docs/a.json")

    def write_task(self, **options):
        fields = {"rent": {"type": "money", **options}}
        self.write("task.json", {"labels": "labels.jsonl", "evidence": True, "fields": fields})

    def edit_record(self, old, new):
        text = self.record.read_text("utf-8")
        self.assertIn(old, text)
        self.record.write_text(text.replace(old, new), "utf-8")

    def score_and_searches(self):
        with mock.patch.object(answers, "cite", wraps=answers.cite) as cite:
            report = bench.report(bench.load_task(self.folder))
        return report.to_json()["runs"][0]["score"], cite.call_count

    def test_unchanged_citations_are_not_searched_for_again(self):
        self.assertEqual(self.score_and_searches(), (1, 0))

    def test_a_changed_option_applies_to_stored_answers(self):
        self.write_task(decimal=",")
        self.assertEqual(self.score_and_searches(), (1, 1))

    def test_an_edited_quote_is_searched_for(self):
        self.edit_record('\\"rent is 100', '\\"fee is 100')
        self.assertEqual(self.score_and_searches(), (0, 1))

    def test_an_edited_citation_is_passed_over(self):
        self.edit_record('"grounded"', '"nonsense"')
        self.assertEqual(self.score_and_searches(), (1, 1))

    def test_other_code_searches_again(self):
        with mock.patch("extraction_bench.runs.citations._CODE", hashlib.sha256(b"other")):
            self.assertEqual(self.score_and_searches(), (1, 1))
