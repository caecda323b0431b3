"""Four public data sets go from a folder to a task, and their labels read back as predictions."""

import json
import os
import shutil
from datetime import date
from unittest import mock

from support import DATA, FolderTest, needs_data, needs_module

from extraction_bench.tasks.draft import draft_task
from extraction_bench.tasks.predictions import read_predictions
from extraction_bench.tasks.taskfile import load_task_file

CREDIT = DATA / "extractbench/dataset/finance/credit_agreement"
SWIMMING = DATA / "extractbench/dataset/sport/swimming"


@needs_data
class RealSetsTest(FolderTest):
    def drafted(self, labels, schema=None):
        """The draft and its task, once the labels are shown to equal themselves as predictions."""
        draft = draft_task(self.folder, schema)
        self.assertEqual(draft.problems, "")
        task = load_task_file(draft.path)
        answers = read_predictions(self.folder / labels, task).answers
        self.assertEqual(list(answers), [document.id for document in task.documents])
        self.leaves = 0
        for id, answer in answers.items():
            for name, field in task.fields.items():
                pairs = field.pair(task.labels[id][name], field.read(answer[name]))
                self.assertEqual([pair.path for pair in pairs if not pair.same], [])
                self.leaves += len(pairs)
        return draft, task

    def copy(self, source, pattern="*"):
        for path in source.glob(pattern):
            shutil.copyfile(path, self.folder / path.name)

    def leaves_in_gold(self):
        def count(value):
            if isinstance(value, (dict, list)):
                return sum(map(count, value.values() if isinstance(value, dict) else value))
            return value not in (None, "NOT_FOUND")

        golds = (pdf.stem + ".gold.json" for pdf in self.folder.glob("*.pdf"))
        return sum(count(json.loads(self.read(name))) for name in golds)

    def test_sroie_receipts(self):
        for box in (DATA / "sroie/data/box").iterdir():
            lines = box.read_text(encoding="utf-8").splitlines()
            self.write(f"docs/{box.stem}.txt", "\n".join(row.split(",", 8)[-1] for row in lines))
            key = DATA / f"sroie/data/key/{box.stem}.json"
            self.write(f"key/{key.name}", key.read_bytes())
        draft, task = self.drafted("key")
        self.assertEqual(
            draft.spec["fields"],
            {
                "company": {"type": "name"},
                "date": {"type": "date", "date_order": "dmy"},
                "address": {"type": "text"},
                "total": {"type": "money"},
            },
        )
        self.assertEqual(self.leaves, 60 * 4 - 1)
        self.assertRegex("\n".join(draft.unsure), r"'12/28/2017' \(id 013\) can only be month")
        self.assertIn("12/28/2017", "\n".join(task.notices))
        self.assertEqual(task.labels["013"]["date"][0].value, date(2017, 12, 28))

    def test_credit_agreements_with_their_schema(self):
        self.copy(CREDIT / "pdf+gold")
        draft, task = self.drafted(".", CREDIT / "credit_agreement-schema.json")
        self.assertEqual([d.id.split("_")[0] for d in task.documents], ["ba", "csco", "mmm"])
        self.assertEqual(draft.spec["absent"], ["NOT_FOUND"])
        self.assertIn("skipped (7)", "\n".join(task.notices))
        self.assertEqual(self.leaves, self.leaves_in_gold())

    def test_swimming_table_1_with_its_schema(self):
        self.copy(SWIMMING / "pdf+gold", "*table1*")
        self.drafted(".", SWIMMING / "swimming-schema.json")
        self.assertEqual(self.leaves, self.leaves_in_gold())

    def test_swimming_tables_2_to_5_with_inferred_fields(self):
        self.copy(SWIMMING / "pdf+gold", "*table[2-5]*")
        _, task = self.drafted(".")
        self.assertEqual(list(task.fields), ["championship", "events"])
        self.assertEqual(self.leaves, self.leaves_in_gold())

    @needs_module("openpyxl", "pypdfium2")
    def test_kleister_pdfs_with_labels_in_a_workbook(self):
        import lzma

        import openpyxl

        source = DATA / "kleister-nda"
        self.copy(source / "documents")
        with lzma.open(source / "dev-0/in.tsv.xz", "rt", encoding="utf-8") as file:
            names = [line.partition("\t")[0] for line in file]
        keys = ["party", "effective_date", "jurisdiction", "term"]
        book = openpyxl.Workbook()
        book.active.append(["File", "Party", "Effective date", "Jurisdiction", "Term"])
        expected = (source / "dev-0/expected.tsv").read_text(encoding="utf-8").splitlines()
        leaves = 0
        for name, line in zip(names, expected):
            if (self.folder / name).exists():
                pairs = [pair.split("=") for pair in line.split()]
                row = ["; ".join(v.replace("_", " ") for k, v in pairs if k == key) for key in keys]
                row[1] = row[1] and date.fromisoformat(row[1])
                book.active.append([name, *row])
                leaves += len(pairs)
        book.save(self.folder / "labels.xlsx")
        draft, task = self.drafted("labels.xlsx")
        self.assertEqual(
            draft.spec["fields"],
            {
                "party": {"type": "name", "many": True},
                "effective_date": {"type": "date"},
                "jurisdiction": {"type": "text"},
                "term": {"type": "duration"},
            },
        )
        self.assertEqual((len(task.documents), self.leaves), (10, leaves))
        with mock.patch.dict(os.environ, self.env, clear=True):
            self.assertIn("confidential", task.documents[0].text.lower())
