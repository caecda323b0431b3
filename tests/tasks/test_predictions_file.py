from decimal import Decimal

from support.task_files import TaskFileTest

from extraction_bench.errors import InputError
from extraction_bench.tasks.labels.predictions import read_predictions
from extraction_bench.tasks.selection import Selection


class PredictionsTest(TaskFileTest):
    def setUp(self):
        super().setUp()
        self.documents("a.txt", "007.pdf", "unlabelled.txt")
        self.write("labels.csv", "id,issued,total\na,,1\n007,,2\n")
        self.task = self.load()

    def predictions(self, name, content, task=None):
        return read_predictions(self.write(name, content), task or self.task)

    def test_the_files_own_spelling_is_settled(self):
        found = self.predictions("p.csv", "ID;Issued;Total\n007.pdf;18.3.24;0,5\nA;4.3.24;1.250\n")
        self.assertEqual(
            found.answers,
            {
                "007": {"issued": "2024-03-18", "total": Decimal("0.5")},
                "a": {"issued": "2024-03-04", "total": 1250},
            },
        )

    def test_unreadable_values_pass_on_and_missing_ones_are_null(self):
        found = self.predictions("p.jsonl", '{"id": "a", "issued": "03/04/2024", "totl": 5}')
        self.assertEqual(found.answers, {"a": {"issued": "03/04/2024", "total": None}})
        self.assertIn("Did you mean 'total'?", found.notices[0])
        self.assertRegex(found.notices[-1], "two readings are dropped .*date_order")

    def test_quotes_are_kept(self):
        total = {"value": 5, "quote": "Total 5"}
        found = self.predictions("p.json", {"a": {"total": total}})
        self.assertEqual(found.answers["a"]["total"], total)

    def test_duplicate_and_unknown_ids_are_listed_together(self):
        with self.assertRaisesRegex(InputError, r"(?s)p.csv:3: duplicate.*:4: unknown.*'007'"):
            self.predictions("p.csv", "id,total\na,1\na.txt,1\n7,1\n")

    def test_documents_outside_the_labels_or_the_selection_are_no_error(self):
        found = self.predictions("p.csv", "id,total\nunlabelled.txt,1\na,1\n")
        self.assertEqual(list(found.answers), ["a"])
        selected = self.task.select(Selection(limit=1))
        self.assertEqual(self.predictions("p.csv", "id,total\n007,1\n", selected).answers, {})

    def test_a_file_with_none_of_the_fields_is_refused(self):
        with self.assertRaisesRegex(InputError, "names no field"):
            self.predictions("p.csv", "id,score\na,1\n")
