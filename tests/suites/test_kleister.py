import json
import lzma
import os
import sys
import unittest
from unittest import mock

from support import DATA, ORACLES, FolderTest, needs_data
from support.rule_runs import metric, tallies

from extraction_bench.errors import InputError, SetupError
from extraction_bench.extractors.answers import read_given
from extraction_bench.net.downloads import DATA_VARIABLE, DataStore
from extraction_bench.scoring.tally import add_counts
from extraction_bench.suites import kleister_nda
from extraction_bench.suites.suite import SuiteOptions

AGREEMENT = (
    "MUTUAL NON-DISCLOSURE AGREEMENT\\nThis Agreement is made as of the 3rd day of May, 2011 "
    "between Orlanthe Tooling & Dies, Incorporated, a Delaware corporation, and\\nQuenolane "
    "Freight, L.P. This Agreement shall expire eighteen (18) months from that day. It is governed "
    "by the laws of the State of New York."
)
ROWS = (
    f"a.pdf\teffective_date jurisdiction party term\tdjvu\ttesseract\ttextract\t{AGREEMENT}\n"
    "b.pdf\tjurisdiction party\tw\tx\ty\tC:\\\\new\\nline\\ttab\\fpage \\s\u2028end\\\\\n"
)
LABELS = (
    "effective_date=2011-05-03 jurisdiction=New_York party=Orlanthe_Tooling_and_Dies_Inc. "
    "party=Quenolane_Freight_LP term=18_months\n"
    "jurisdiction=Ohio party=Corvundel_Ltd. party=Corvundel_Ltd.\n"
)


def options(**chosen):
    return SuiteOptions(DataStore(kleister_nda.NAME, offline=True), **chosen)


class LocalCopyTest(FolderTest):
    def load(self, rows=ROWS, labels=LABELS, name="in.tsv", **chosen):
        self.write("expected.tsv", labels)
        return kleister_nda.load(options(data=self.write(name, rows), **chosen))

    def predictions(self, content, name="out.tsv"):
        suite = self.load()
        return suite.read_predictions(self.write(name, content), suite.task)

    def test_documents_are_unescaped_and_know_their_keys(self):
        for name, rows in (("in.tsv", ROWS), ("in.tsv.xz", lzma.compress(ROWS.encode()))):
            with self.subTest(name):
                _, second = self.load(rows, name=name).task.documents
                self.assertEqual(second.id, "b")
                self.assertEqual(second.text, "C:\\new\nline\ttab\fpage \\s\u2028end\\")
                self.assertEqual(second.requested, {"jurisdiction", "party"})

    def test_another_text_column_is_a_variant(self):
        for column, text, variant in (
            ("djvu", "djvu", "text_djvu"),
            ("text_textract", "textract", "text_textract"),
            ("best", "MUTUAL", ""),
        ):
            with self.subTest(column):
                task = self.load(flags={"text_column": column}).task
                self.assertEqual((task.documents[0].text.split()[0], task.variant), (text, variant))

    def test_bad_files_and_options_are_explained(self):
        for message, chosen in (
            ("choose one of text_djvu", {"flags": {"text_column": "ocr"}}),
            ("Did you mean 'dev-0'", {"split": "dev"}),
            (r"in.tsv:3: has 1 column", {"rows": ROWS + "stray\n"}),
            ("'a.pdf' is listed twice", {"rows": ROWS * 2}),
            ("is empty", {"rows": ""}),
            ("cannot unpack", {"rows": lzma.compress(ROWS.encode())[:-30], "name": "in.tsv.xz"}),
            (r"1 line for 2 documents", {"labels": "party=A\n"}),
            ("expected.tsv:2: effective_date", {"labels": "\neffective_date=2011-02-30\n"}),
        ):
            with self.subTest(message), self.assertRaisesRegex(InputError, message):
                self.load(**chosen)

    def test_a_python_without_lzma_is_told_how_to_unpack_the_data(self):
        packed = lzma.compress(ROWS.encode())
        with mock.patch.dict(sys.modules, lzma=None):
            with self.assertRaisesRegex(SetupError, "without lzma.*--data"):
                self.load(packed, name="in.tsv.xz")
            self.assertEqual(len(self.load().task.documents), 2)

    def test_values_match_as_in_the_datasets_scorer(self):
        task = self.load().task
        for name, answer, right in (
            ("party", ["ORLANTHE  Tooling & Dies, Inc."], 1),
            ("party", ["Quenolane:Freight_LP"], 1),
            ("party", ["Quenolane Freight LP"] * 2, 1),
            ("party", ["Orlanthe Tooling and Dies Inc"], 0),
            ("party", ["Orlanthe Tooling and Dies Incorporated"], 0),
            ("party", ["Quenolane Freight L.P."], 0),
            ("jurisdiction", "the State of New York", 1),
            ("jurisdiction", "Commonwealth of NEW YORK", 1),
            ("jurisdiction", "New York State", 0),
            ("term", {"number": 18, "unit": "months"}, 1),
            ("term", {"number": 1.5, "unit": "years"}, 0),
        ):
            with self.subTest(answer):
                pairs = task.fields[name].pair(
                    task.labels["a"][name], read_given(task.fields, {name: answer}).cells[name]
                )
                self.assertEqual(sum(pair.same for pair in pairs), right)

    def test_the_rules_read_a_plain_agreement(self):
        suite = self.load()
        self.assertEqual(metric(tallies(suite, suite.baselines["rules"])[:1], "f1"), 1)

    def test_line_n_answers_document_n_in_any_encoding(self):
        nothing = {"party": [], "effective_date": None, "jurisdiction": None, "term": None}
        text = "\r\nparty=Société_A:0.9 party=B:0.3 jurisdiction=Ohio:0.5 TERM=2_YEARS\r\n"
        second = {**nothing, "party": ["Société A"], "jurisdiction": "Ohio", "term": "2 YEARS"}
        for encoding in ("utf-8", "utf-8-sig", "utf-16"):
            with self.subTest(encoding):
                found = self.predictions(text.encode(encoding))
                self.assertEqual(found, ({"a": nothing, "b": second}, ()))

    def test_too_few_lines_leave_documents_missing(self):
        found = self.predictions("party=A\n")
        self.assertEqual(list(found.answers), ["a"])
        self.assertIn("has 1 line, and dev-0 has 2 documents", found.notices[0])

    def test_lines_that_cannot_be_placed_are_refused(self):
        for content, message in (
            ("party=A\n\n\n", r"has 3 lines"),
            ("\nparti=A\n", "out.tsv:2: 'parti=A'.*Did you mean 'party'"),
            ("jurisdiction=New York\n", "out.tsv:1: 'York'"),
        ):
            with self.subTest(content), self.assertRaisesRegex(InputError, message):
                self.predictions(content)

    def test_other_forms_are_read_as_for_any_task(self):
        for name, content in (
            ("out.jsonl", '{"id": "b", "jurisdiction": "Ohio"}\n'),
            ("out.tsv", "id\tjurisdiction\nb\tOhio\n"),
        ):
            with self.subTest(name):
                answers = self.predictions(content, name).answers
                self.assertEqual((list(answers), answers["b"]["jurisdiction"]), (["b"], "Ohio"))


@needs_data
class DatasetTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        with mock.patch.dict(os.environ, {DATA_VARIABLE: str(DATA)}):
            cls.dev = kleister_nda.load(options())
            cls.train = kleister_nda.load(options(split="train"))

    def test_each_split_has_its_published_size(self):
        for suite, documents, labels in ((self.dev, 83, 334), (self.train, 254, 982)):
            cells = [cell for row in suite.task.labels.values() for cell in row.values()]
            self.assertEqual((len(suite.task.documents), sum(map(len, cells))), (documents, labels))

    def test_published_answers_give_the_published_counts(self):
        folder = ORACLES / "kleister-published"
        published = json.loads((folder / "expected.json").read_text(encoding="utf-8"))["runs"]
        self.assertEqual(len(published), 7)
        for model, figures in published.items():
            with self.subTest(model):
                answers = self.dev.read_predictions(folder / f"{model}.tsv", self.dev.task).answers
                scored = tallies(self.dev, lambda document, answers=answers: answers[document.id])
                counts = add_counts(cell.counts for each in scored for cell in each.cells.values())
                names = ("true_positives", "predicted_labels", "gold_labels")
                self.assertEqual(counts[:3], tuple(figures["derived"][name] for name in names))

    def test_the_rules_reach_the_published_baseline(self):
        self.assertGreater(metric(tallies(self.dev, self.dev.baselines["rules"]), "f1"), 0.523)
