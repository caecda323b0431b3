import unittest
from pathlib import Path

from support import FolderTest
from support.rule_runs import metric, tallies, wrong_cells

from extraction_bench.net.downloads import DataStore
from extraction_bench.suites import statements
from extraction_bench.suites.statements.generator import generated_files
from extraction_bench.suites.suite import SuiteOptions
from extraction_bench.tasks.taskfile import load_task_file

SUITE = statements.load(SuiteOptions(DataStore(statements.NAME)))
TASK = SUITE.task
KEYWORD, ANCHORED, EXACT = (
    tallies(SUITE, SUITE.baselines[name]) for name in ("keyword", "line-anchored", "exact-labels")
)


class FilesTest(FolderTest):
    def test_the_committed_files_are_the_generators(self):
        folder = Path(statements.__file__).parent
        committed = {
            path.relative_to(folder).as_posix(): path.read_bytes().decode("utf-8")
            for path in [folder / "labels.csv", *folder.glob("docs/*")]
        }
        self.assertEqual(committed, generated_files())

    def test_the_written_task_is_the_built_in_one(self):
        written = load_task_file(statements.write_task(self.folder))
        self.assertEqual((written.fields, written.labels), (TASK.fields, TASK.labels))
        self.assertEqual((len(written.documents), len(written.fields)), (10, 8))

    def test_the_labels_add_up_wherever_their_lines_are_printed(self):
        for document in TASK.documents:
            checks = SUITE.scorer.tally(TASK, document, TASK.labels[document.id]).checks
            printed = True if "Gross profit" in document.text else None
            self.assertEqual([check.holds for check in checks], [True, printed, printed])


class ProgressionTest(unittest.TestCase):
    def test_grounded_recall_rises_with_each_extractor(self):
        first, second, third = (
            metric(each, "grounded_recall") for each in (KEYWORD, ANCHORED, EXACT)
        )
        self.assertTrue(0 == first < second < third, (first, second, third))
        self.assertGreater(metric(KEYWORD, "recall"), 0)

    def test_exact_labels_miss_only_a_wording_that_they_do_not_know(self):
        wrong = wrong_cells(SUITE, SUITE.baselines["exact-labels"])
        self.assertEqual(wrong, {("statement-04", "equity")})

    def test_exact_labels_lose_nothing_that_line_anchored_had(self):
        for name in SUITE.scorer.metrics:
            self.assertGreaterEqual(metric(EXACT, name), metric(ANCHORED, name), name)
        for before, after in zip(ANCHORED, EXACT):
            for name, cell in before.cells.items():
                for count in ("right", "grounded", "traced", "exact"):
                    now = getattr(after.cells[name].counts, count)
                    self.assertGreaterEqual(now, getattr(cell.counts, count), (name, count))
            for held, holds in zip(before.checks, after.checks):
                self.assertTrue(holds.holds or not held.holds, holds)

    def test_an_unscaled_figure_is_a_faithful_citation_and_a_wrong_value(self):
        counts = ANCHORED[1].cells["revenue"].counts
        self.assertIn("In thousands", TASK.documents[1].text)
        self.assertEqual((counts.grounded, counts.right), (1, 0))

    def test_a_reviewer_meets_every_outcome(self):
        def outcomes(scored):
            counts = (cell.counts for tally in scored for cell in tally.cells.values())
            return {(each.answered, each.cited, each.traced) for each in counts if each.expected}

        agreed, no_source, exception, not_reported = (1, 1, 1), (1, 0, 0), (1, 1, 0), (0, 0, 0)
        self.assertEqual(outcomes(KEYWORD), {no_source, not_reported})
        self.assertEqual(outcomes(ANCHORED), {agreed, exception, not_reported})
        self.assertIn(False, [check.holds for tally in ANCHORED for check in tally.checks])
