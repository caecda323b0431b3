import json
import lzma
import unittest
from functools import cache

from support import DATA, FolderTest, needs_data

from extraction_bench.audit.auditing import audit_task
from extraction_bench.errors import InputError
from extraction_bench.net.downloads import DataStore
from extraction_bench.scoring.tally import pooled
from extraction_bench.suites import finqa
from extraction_bench.suites.finqa.table_file import read_table_file
from extraction_bench.suites.suite import SuiteOptions

STORE = DataStore("finqa", offline=True)


def load(data, **options):
    return finqa.load(SuiteOptions(STORE, data=data, flags=options))


def audit(suite, **splits):
    return audit_task(suite.task, splits.get, suite.audits)


def tallies(suite, path):
    task = suite.task
    answers = suite.read_predictions(path, task).answers
    programs = {id: task.fields["program"].read(row["program"]) for id, row in answers.items()}
    return [
        suite.scorer.tally(task, document, {"program": programs.get(document.id, ())})
        for document in task.documents
    ]


def record(id, program="subtract(130, 100)", answer=30.0, **changes):
    return {
        "id": id,
        "pre_text": ["sales rose 12.5% ( 12.5 % ) to $ 1,130 ."],
        "post_text": [],
        "table": [["", "2023", "2024"], ["units", "100", "130"], ["loss", "-6.3 ( 6.3 )", "4 - 9"]],
        "qa": {"question": f"what of {id}, given 77?", "program": program, "exe_ans": answer},
        **changes,
    }


class SmallFileTest(FolderTest):
    def test_each_planted_fault_is_found_and_nothing_else(self):
        twice = [["units", "1"], ["units", "2"], ["same", "3"], ["same", "3"]]
        path = self.write(
            "copy.json",
            [
                record("sound"),
                record("signs", "add(6.3, -9), add(#0, 1130)", 1127.3),
                record("percent", "multiply(12.5%, const_1)", 0.125),
                record("yes", "greater(130, 100)", "yes"),
                record("day", "add(31, 100)", 131, post_text=["as of dec.31"]),
                record("asked", "add(77, 100)", 177),
                record("planted", "add(13, 100)", 113),
                record("wrong", answer=30.001),
                record("broken", "subtract(130"),
                record("rows-differ", "table_sum(units, none)", 2, table=twice),
                record("rows-agree", "table_sum(same, none)", 3, table=twice),
            ],
        )
        result = audit(load(path))
        faults = {
            ("planted", "unsourceable"),
            ("wrong", "mismatch"),
            ("broken", "unparsed"),
            ("rows-differ", "ambiguous-row-label"),
        }
        self.assertEqual({finding[:2] for finding in result.findings}, faults)
        figures = result.figures["splits"]["test"]
        expected = {"reproduced": 9, "repeated_row_label": 2, "answer_on_page_share": 3 / 11}
        expected.update(percent_convention=1, yes_no_convention=1)
        self.assertEqual({name: figures[name] for name in expected}, expected)
        self.assertIn(("gold-programs", "the split 'train' is not at hand"), result.not_run)
        strict = audit(load(path, filing_only=True)).findings
        self.assertEqual({finding[:2] for finding in strict} - faults, {("asked", "unsourceable")})

    def test_a_repeated_question_is_listed_and_is_a_fault_if_its_answer_differs(self):
        records = [record("a"), {**record("a"), "id": "b"}]
        records.append({**record("a", "add(130, 100)", 230), "id": "c"})
        result = audit(load(self.write("copy.json", records)))
        self.assertEqual(result.figures["repeated_questions"], {"b": "a", "c": "a"})
        self.assertEqual(
            [finding[:2] for finding in result.findings], [("c", "duplicate-document")]
        )

    def test_a_local_copy_is_declared_and_shows_no_answer(self):
        path = self.write("dev.json.xz", lzma.compress(json.dumps([record("a")]).encode()))
        task = load(path).task
        self.assertEqual(task.split, "dev")
        self.assertIn("in place of the pinned", task.notices[0])
        self.assertNotEqual(task.pins, load(self.write("b.json", [record("b")])).task.pins)
        self.assertEqual(finqa.pins(SuiteOptions(STORE, data=path)), [])
        text = task.documents[0].text
        self.assertIn("units | 100 | 130", text)
        self.assertIn("what of a", text)
        self.assertNotRegex(text, r"subtract|\b30\b")

    def test_bad_files_are_refused_with_the_cause(self):
        cases = [
            ("{", "not JSON"),
            ({"id": "a"}, "array"),
            ([record("a", table=[[1]])], "record 1 lacks a usable table"),
            ([record("a", answer=None)], "qa.exe_ans"),
            ([record("a"), record("a")], "2 records have the id 'a'"),
            (lzma.compress(b"[]")[:-8], "cut off"),
        ]
        for content, words in cases:
            with self.subTest(words), self.assertRaisesRegex(InputError, words):
                load(self.write("bad.json", content))

    def test_every_question_counts_in_either_format(self):
        suite = load(self.write("copy.json", [record(id) for id in "abcd"]))
        upstream = [
            {"id": "a", "predicted": ["add(", "10", "20", ")", "EOF"]},
            {"id": "b", "predicted": ["add(", "10", "21", ")", "EOF"]},
            {"id": "c", "predicted": ["add(", "10,20", ")", "EOF"]},
        ]
        programs = {"a": "add(10, 20)", "b": "add(10, 21)", "c": "add(10"}
        usual = [{"id": id, "program": program} for id, program in programs.items()]
        for path in (self.write("p.json", upstream), self.write_lines("p.jsonl", usual)):
            scored = tallies(suite, path)
            self.assertEqual(pooled(t.ratios["execution_accuracy"] for t in scored), 1 / 4)
            self.assertEqual(pooled(t.ratios["programs_that_run"] for t in scored), 2 / 4)
            self.assertEqual(scored[1].note, "it gives 31, and the answer is 30.0")
            self.assertIn("step #0", scored[2].note)

    def test_a_table_is_read_from_rows_a_record_or_csv(self):
        rows = [["", "2023"], ["net, sales", "1.50"]]
        files = {
            "rows.json": '[["", 2023], ["net, sales", 1.50]]',
            "record.json": record("a", table=rows),
            "table.csv": '\ufeff,2023\r\n\r\n"net, sales", 1.50\r\n',
            "table.tsv": "\t2023\nnet, sales\t1.50\n",
        }
        for name, content in files.items():
            with self.subTest(name):
                self.assertEqual(read_table_file(self.write(name, content)), rows)
        for content in ([record("a"), record("b")], [["a", None]], []):
            with self.assertRaisesRegex(InputError, "bad.json"):
                read_table_file(self.write("bad.json", content))


@cache
def subset(split, filing_only=False):
    return load(DATA / "finqa" / "dataset" / f"{split}.subset.json.xz", filing_only=filing_only)


@needs_data
class RealSubsetTest(unittest.TestCase):
    def test_every_gold_program_reaches_its_answer_without_a_false_alarm(self):
        known = json.loads((DATA / "finqa" / "audit-expected.json").read_bytes())
        result = audit(subset("test"), dev=subset("dev").task)
        for split, questions in (("test", 1085), ("dev", 645)):
            figures = result.figures["splits"][split]
            self.assertEqual((figures["reproduced"], figures["unsourceable"]), (questions, 0))
        for split, findings in (("test", result.findings), ("dev", audit(subset("dev")).findings)):
            lists = [known[split][f"false_{k}"] for k in ("mismatch", "unparsed", "unsourceable")]
            self.assertFalse(set().union(*lists) & {finding.id for finding in findings})

    def test_a_few_literals_come_only_from_the_question(self):
        for split, count in (("test", 3), ("dev", 4)):
            kinds = [finding.kind for finding in audit(subset(split, True)).findings]
            self.assertEqual(kinds.count("unsourceable"), count)

    def test_upstreams_example_predictions(self):
        suite, path = subset("test"), DATA / "finqa/code/evaluate/example_predictions.json"
        predictions = suite.read_predictions(path, suite.task)
        self.assertEqual(len(predictions.answers), 994)
        self.assertIn("skipped 56", predictions.notices[0])
        scored = tallies(suite, path)
        self.assertEqual(pooled(t.ratios["execution_accuracy"] for t in scored), 682 / 1085)
