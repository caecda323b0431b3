"""Labels and predictions in the shapes that other tools and people give them."""

import json

from support import FolderTest
from support.task_files import plain_labels

from extraction_bench.errors import InputError
from extraction_bench.init.draft import draft_task
from extraction_bench.tasks.labels.predictions import read_predictions

ONE, TWO = {"total": 1}, {"total": 2}
TOTALS = {"a": {"total": "1.00"}, "b": {"total": "2.00"}}


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


class ShapesTest(FolderTest):
    def draft(self, files):
        self.folder = self.folder / "t"  # a new one each time
        for name, content in {"docs/a.txt": "A", "docs/b.txt": "B", **files}.items():
            self.write(name, content)
        return draft_task(self.folder)

    def labels(self, files):
        draft = self.draft(files)
        self.assertEqual(draft.problems, "")
        return plain_labels(draft.task)

    def answers(self, *rows):
        task = self.draft({"labels.csv": "id,total\na,1\nb,2\n"}).task
        path = self.write("p.jsonl", lines(*rows))
        return {id: row["total"] for id, row in read_predictions(path, task).answers.items()}

    def test_these_all_hold_the_same_labels(self):
        for files in [
            {"gold/gt_a.json": ONE, "gold/gt_b.json": TWO},
            {"x/a checked by me.json": ONE, "x/b checked by me.json": TWO},
            {"docs/a.txt.ground_truth.json": ONE, "docs/b.json": TWO},
            {"gold/a.json": [ONE], "gold/b.json": TWO},
            {"gold/a.json": {"data": ONE}, "gold/b.json": {"data": TWO}},
            {"bills.csv": "id,total\na,1\nb,2\n", "bills_config.json": {"x": 1}},
            {"labels.json": {"a": {"input": "A", "ideal": ONE}, "b": {"input": "B", "ideal": TWO}}},
            {"labels.json": {"a": [ONE], "b": [TWO]}},
            {"labels.csv": 'id,Expected Output\na,"{""total"": 1}"\nb,"{\'total\': 2}"\n'},
            {"l.jsonl": lines({"id": "a", "gold": ONE, "output": TWO}, {"id": "b", "gold": TWO})},
            {"labels.csv": "#,id,total,annotator,split\n1,a,1,x,dev\n2,b,2,x,test\n"},
            {"labels.csv": "id,image,total\n70,a.txt,1\n95,b.txt,2\n"},
            {"labels.csv": "id,source,total\na,scans/a.pdf,1\nb,scans/b.pdf,2\n"},
            {"labels.csv": "id,text,total\na,A,1\nb,B,2\n"},
        ]:
            with self.subTest(files):
                self.assertEqual(self.labels(files), TOTALS)

    def test_what_only_looks_like_bookkeeping_or_an_envelope_is_a_field(self):
        for heading, first, second in [
            ("invoice_no", "a", "b"),
            ("pages", "1", "2"),
            ("file", "K-17", "K-18"),
            ("result", '"{""mg"": 1}"', '"{""mg"": 2}"'),
        ]:
            with self.subTest(heading):
                labels = self.labels({"l.csv": f"id,{heading},total\na,{first},1\nb,{second},2\n"})
                self.assertEqual(list(labels["a"]), [heading, "total"])

    def test_a_word_that_one_file_adds_to_its_name_is_not_dropped(self):
        draft = self.draft({"gold/a_copy.json": ONE, "gold/b.json": TWO})
        self.assertEqual(list(draft.task.labels), ["b"])

    def test_line_items(self):
        wanted = [{"item": "Bolt", "qty": "3"}, {"item": "Nut", "qty": "1"}]
        for table in [
            "id,lines[0].item,lines[0].qty,lines[1].item,lines[1].qty\na,Bolt,3,Nut,1\n",
            "id,lines.2.item,lines.2.qty,lines.1.item,lines.1.qty\na,Nut,1,Bolt,3\n",
            "id,lines_0_item,lines_0_qty,lines_1_item,lines_1_qty\na,Bolt,3,Nut,1\n",
            "id,Lines.Item,Lines.Qty.\na,Bolt,3\n,Nut,1\n,Total,4\n",
        ]:
            with self.subTest(table):
                self.assertEqual(self.labels({"labels.csv": table}), {"a": {"lines": wanted}})
        years = self.labels({"labels.csv": "id,sales.2023,sales.2024,P.O. Box\na,1,2,x\n"})
        self.assertEqual(years["a"], {"sales": {"2023": "1", "2024": "2"}, "p_o_box": "x"})

    def test_a_row_without_an_id_that_may_be_a_sum_or_a_document_is_refused(self):
        for last in (",,,4", ",Globex,Pin,2"):
            table = f"id,vendor,lines.item,lines.qty\na,Acme,Bolt,3\n,,Nut,1\n{last}\n"
            self.assertRegex(self.draft({"labels.csv": table}).problems, "csv:4: has no 'id'")

    def test_a_list_beside_objects_is_refused(self):
        with self.assertRaisesRegex(InputError, "a.json: is a list, but .*b.json is an object"):
            self.draft({"gold/a.json": [ONE, TWO], "gold/b.json": TWO})

    def test_a_label_in_a_predictions_row_is_never_scored_as_the_answer(self):
        answers = self.answers(
            {"id": "a", "expected": ONE, "response": '```json\n{"total": 5}\n```'},
            {"id": "b", "expected": TWO, "output": "I cannot read this."},
        )
        self.assertEqual(answers, {"a": 5, "b": None})
        answers = self.answers({"id": "a", "total": None, "expected": {"Total": 1}})
        self.assertEqual(answers, {"a": None})
        with self.assertRaisesRegex(InputError, "under 'output', but earlier rows under 'gold'"):
            self.answers({"id": "a", "gold": ONE}, {"id": "b", "gold": TWO, "output": TWO})

    def test_an_answer_may_name_the_file_where_labels_have_an_id_too(self):
        task = self.draft({"labels.csv": "id,file,total\n7,a.txt,1\n9,b.txt,2\n"}).task
        answers = read_predictions(self.write("p.csv", "id,total\na.txt,1\n9,2\n"), task).answers
        self.assertEqual(answers, {"7": ONE, "9": TWO})

    def test_two_objects_that_could_be_the_answer_are_refused(self):
        with self.assertRaisesRegex(InputError, "names no field"):
            self.answers({"id": "a", "first": ONE, "second": TWO})

    def test_predictions_may_cover_other_splits_but_not_unknown_documents(self):
        self.write("dev.csv", "id,text,total\na,A,1\n")
        self.write("test.csv", "id,text,total\nb,B,2\n")
        draft_task(self.folder)
        run = ("run", "--predictions", self.write("p.csv", "id,total\na,1\nb,2\n"), "--name", "p")
        self.assertEqual(self.bench_json(*run)["runs"][0]["score"], 1)
        self.write("p.csv", "id,total\na,1\nc,2\n")
        self.assertIn("unknown id", self.bench(*run, status=2).stderr)

    def test_the_report_of_a_selection_is_no_label(self):
        for id, label in (("a", ONE), ("b", TWO)):
            self.write(f"{id}.txt", id)
            self.write(f"{id}.gold.json", label)
        draft_task(self.folder)
        self.bench(
            "run", "--predictions", self.write(".p.csv", "id,total\na,1\nb,2\n"), "--name", "p"
        )
        self.bench("report", "--limit", "1")
        self.assertTrue((self.folder / "selection" / "results.json").exists())
        self.assertEqual(self.bench_json("report")["runs"][0]["score"], 1)
