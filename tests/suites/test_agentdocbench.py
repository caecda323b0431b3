import hashlib
import os
import unittest
from dataclasses import replace
from unittest import mock

from support import DATA, needs_data

from extraction_bench.audit.auditing import audit_task
from extraction_bench.net.downloads import DATA_VARIABLE, DataStore
from extraction_bench.scoring.tally import pooled
from extraction_bench.suites import agentdocbench
from extraction_bench.suites.agentdocbench.normalise import normalise
from extraction_bench.suites.agentdocbench.scorer import score_parts
from extraction_bench.suites.agentdocbench.tables import table_score
from extraction_bench.suites.suite import SuiteOptions
from extraction_bench.tasks.selection import Selection

NO_TRUTH = {"sentences": [], "text": "", "order": [], "tables": []}

# Upstream's results for markitdown 0.1.8: sentences, text F1, order, tables, score.
PUBLISHED = {
    "invoice-borderless": (1, 1, 1, 1, 1),
    "slides-markitdown-pptx": (1, 0.8846, 1, 1, 0.9712),
    "sheet-markitdown-xlsx": (None, None, 1, 1, 1),
    "docx-markitdown": (1, 0.9811, 1, 1, 0.9953),
    "epub-markitdown": (1, 0.7965, 1, None, 0.9322),
    "html-markitdown-wikipedia": (1, None, 1, 1, 1),
}


def load(*only):
    store = DataStore("agentdocbench", offline=True)
    return agentdocbench.load(SuiteOptions(store, selection=Selection(only)))


def tally(suite, task, document, text):
    return suite.scorer.tally(task, document, {"text": task.fields["text"].read(text)})


class RulesTest(unittest.TestCase):
    def test_normalising(self):
        cases = [
            ("# **Bold** ﬁne\n> `x`", "Bold fine x"),
            ("a<!-- Slide 1 -->b --> <!-- open", "a Slide 1 b -- <!-- open"),
            ('[![alt](i.png)](a_(b) "title") [kept](two words)', "alt [kept](two words)"),
            (r"a<br/>b &lt;i&gt; 1\. “it’s” co&shy;op", 'a b <i 1. "it\'s" coop'),
            ("&#" + "9" * 5000, "\ufffd"),
        ]
        for markdown, expected in cases:
            with self.subTest(markdown[:40]):
                self.assertEqual(normalise(markdown), expected)

    def test_parts(self):
        cases = [
            ("case counts", "a *b*. c d.", {"sentences": ["a b", "C d"]}, 1 / 2),
            ("spaces do not count in CJK", "東 京\n都", {"sentences": ["東京都"]}, 1),
            ("a CJK character is a word", "東京Tower", {"text": "東 tower x"}, 2 / 3),
            ("longest chain", "c a b d", {"order": ["a", "b", "c", "d"]}, 3 / 4),
            ("a later occurrence serves", "b a b", {"order": ["a", "b"]}, 1),
            ("one occurrence serves once", "a", {"order": ["a", "a"]}, 1 / 2),
            ("many occurrences count once", "b b b", {"order": ["a", "b"]}, 1 / 2),
            ("only 200 occurrences", "b" * 200 + "ab", {"order": ["a", "b"]}, 1 / 2),
        ]
        for why, text, truth, expected in cases:
            with self.subTest(why):
                (score,) = score_parts(text, {**NO_TRUTH, **truth}).values()
                self.assertAlmostEqual(score, expected)

    def test_cells(self):
        cases = [
            ("Net sales", "**NET  SALES**", 1),
            ("a|b", r"a\|b", 1),
            ("3.14", "3.14159", 1),
            ("3.15", "3.1549", 1),
            ("3.15", "3.159", 0),
            ("3.140", "3.14", 0),
            ("Loans", "12. Loans 4†", 1),
            ("Loans", "1234 Loans", 0),
            ("Loans", "Loans abc", 0),
            ("12", "12*r", 1),
            ("12", "123", 0),
            ("12", "112", 0),
        ]
        for truth, cell, expected in cases:
            with self.subTest(truth=truth, cell=cell):
                self.assertEqual(table_score(f"| {cell} |", [{"rows": [[truth]]}]), expected)

    def test_tables(self):
        rows = [["a", "b", "c"], ["1", "", "2"]]
        nested = "<table><tr><td>a<td>b<td><table><tr><td>c</table><tr><th>1</th><td>2</table>"
        cases = [
            ("rule lines and empty cells", "|a|b|c|\n|--|:-:|--|\n|1|2||", True, 1),
            ("outermost HTML table", nested, True, 1),
            ("no table", "a b c\n1 2", True, 0),
            ("cells out of order", "|c|b|a|\n|1|2|", False, 3 / 5),
            ("extra rows cost a complete table", "|a|b|c|\n|1|2|\n|v|w|x|y|z|", True, 2 / 3),
            ("but not an excerpt", "|a|b|c|\n|1|2|\n|v|w|x|y|z|", False, 1),
            ("other tables cost nothing", "|a|b|c|\n|1|2|\n\n|y|z|", True, 1),
            ("a row is credited once", "|a|b|c|1|2|", True, 3 / 4),
            ("under half a row earns no precision", "|a|", True, 0),
        ]
        for why, text, complete, expected in cases:
            with self.subTest(why):
                score = table_score(text, [{"rows": rows, "complete": complete}])
                self.assertAlmostEqual(score, expected)

    def test_overall_is_the_mean_of_categories_and_an_empty_scan_is_zero(self):
        suite = load()
        truth = {**NO_TRUTH, "order": ["a"]}
        task = replace(suite.task, references=dict.fromkeys(suite.task.labels, truth))
        failing = ("scan-", "docx-markitdown")  # a category of three, and one of another three
        scored = [
            tally(suite, task, d, "a" * (not d.id.startswith(failing))) for d in task.documents
        ]
        expected = {"overall": (11 - 1 / 3) / 12, "without_scans": (11 - 1 / 3) / 11}
        for name, mean in {**expected, "document_mean": 34 / 38}.items():
            self.assertAlmostEqual(pooled(t.ratios[name] for t in scored if name in t.ratios), mean)


@needs_data
@mock.patch.dict(os.environ, {DATA_VARIABLE: str(DATA)})
class RealDocumentsTest(unittest.TestCase):
    def test_markitdown_scores_as_published(self):
        suite = load(*PUBLISHED)
        outputs = DATA / "agentdocbench" / "outputs" / "markitdown-0.1.8"
        answers = suite.read_predictions(outputs, suite.task).answers
        names = ("sentences", "text_f1", "order", "tables", "document_mean")
        scores = {}
        for document in suite.task.documents:
            ratios = tally(suite, suite.task, document, answers[document.id]["text"]).ratios
            scores[document.id] = tuple(
                round(ratios[n][0], 4) if n in ratios else None for n in names
            )
        self.assertEqual(scores, PUBLISHED)

    def test_a_command_is_given_the_pinned_file(self):
        for document in load(*PUBLISHED).task.documents:
            path = document.content.path
            self.assertEqual(path.suffix, document.suffix)
            self.assertEqual(hashlib.sha256(path.read_bytes()).hexdigest(), document.content.digest)

    def test_the_audit_says_what_it_could_not_read(self):
        suite = load()
        result = audit_task(suite.task, lambda split: None, suite.audits)
        self.assertEqual(result.findings, [])
        self.assertRegex(dict(result.not_run)["near-duplicate-document"], "3[23] of 38")
