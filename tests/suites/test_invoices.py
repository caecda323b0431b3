import re
import unittest
from decimal import Decimal

from support import FolderTest
from support.rule_runs import metric, tallies, wrong_cells

from extraction_bench import exact_json
from extraction_bench.net.downloads import DataStore
from extraction_bench.providers.prices import load_prices
from extraction_bench.suites import invoices
from extraction_bench.suites.invoices.generator import generated_files
from extraction_bench.suites.invoices.rules import GATE_STORY
from extraction_bench.suites.invoices.simulated import (
    SIMULATED_MODELS,
    SIMULATED_PRICES,
    simulated_answer,
)
from extraction_bench.suites.suite import SuiteOptions
from extraction_bench.tasks.taskfile import load_task_file

EVALUATION, DEVELOPMENT = (
    invoices.load(SuiteOptions(DataStore(invoices.NAME), split)) for split in (None, "development")
)
TRAPS = {
    *("missing_fields", "zero_total", "distractor_amounts", "conflicting_currencies"),
    *("near_duplicate", "leading_zeros", "instruction_text", "scan_error"),
}


def label(task, document, name):
    return task.fields[name].canonical(task.labels[document.id][name])


def simulated(model):
    return lambda document: simulated_answer(model, document.text)


class GeneratorTest(FolderTest):
    def test_the_files_are_the_same_on_every_python(self):
        # A change here makes every stored run and snapshot of the task stale.
        self.assertEqual(exact_json.digest(generated_files())[:16], "42ef8de96e3d8c11")

    def test_each_split_has_every_trap_and_documents_of_its_own(self):
        digests = set()
        for suite, split, size in (
            (EVALUATION, "evaluation", 40),
            (DEVELOPMENT, "development", 20),
        ):
            documents = suite.task.documents
            self.assertEqual((suite.task.split, len(documents)), (split, size))
            self.assertEqual(suite.task.notices, ())
            self.assertEqual({each.groups["category"] for each in documents}, {"plain", *TRAPS})
            digests.update(each.content.digest for each in documents)
        self.assertEqual(len(digests), 60)

    def test_every_label_is_printed_on_its_invoice(self):
        for task in (EVALUATION.task, DEVELOPMENT.task):
            for document in task.documents:
                for name in ("invoice_id", "supplier", "issued", "due_date", "total"):
                    for claim in task.labels[document.id][name]:
                        with self.subTest(document.id, field=name):
                            self.assertTrue(
                                list(task.fields[name].find(claim.value, document.text))
                            )

    def test_a_total_is_the_sum_of_its_items_and_tax(self):
        task = EVALUATION.task
        for document in task.documents:
            rows = re.findall(
                r"^(?!Subtotal|TOTAL).*  (-?\d[\d.,']*)$", document.text, re.MULTILINE
            )
            cents = sum(int(re.sub(r"[.,']", "", amount)) for amount in rows)
            self.assertEqual(Decimal(label(task, document, "total")) * 100, cents, document.id)

    def test_the_written_task_is_the_built_in_one(self):
        written, built_in = load_task_file(invoices.write_task(self.folder)), EVALUATION.task
        self.assertEqual(
            *(
                (task.name, task.split, task.instructions, task.fields, task.labels)
                for task in (written, built_in)
            )
        )
        self.assertEqual(
            *(
                [(each.id, each.content.digest, each.groups) for each in task.documents]
                for task in (written, built_in)
            )
        )


class RulesTest(unittest.TestCase):
    def test_the_general_rules_are_useful_but_fall_into_traps(self):
        scored = tallies(EVALUATION, EVALUATION.baselines["rules"])
        self.assertTrue(0.7 < metric(scored, "f1") < 0.9, metric(scored, "f1"))

    def test_the_gate_demos_change_is_harmful_and_its_repair_is_not(self):
        task = EVALUATION.task
        ids = {each.id: label(task, each, "invoice_id") or "" for each in task.documents}
        padded = {(name, "invoice_id") for name, number in ids.items() if number.startswith("0")}
        self.assertIn("000482", ids.values())
        self.assertGreaterEqual(len(padded), 8)
        misspelt = {("eval-17", "supplier")}
        self.assertEqual(
            {name: wrong_cells(EVALUATION, rules) for name, rules in GATE_STORY.items()},
            {"baseline": misspelt, "strip-zeros": misspelt | padded, "repaired": set()},
        )

    def test_the_repair_holds_on_the_other_split(self):
        self.assertEqual(wrong_cells(DEVELOPMENT, GATE_STORY["repaired"]), set())


class SimulatedModelsTest(FolderTest):
    def test_three_simulated_models_are_close_one_is_worse_and_some_errors_are_shared(self):
        errors = {model: wrong_cells(EVALUATION, simulated(model)) for model in SIMULATED_MODELS}
        self.assertEqual(len(set(map(frozenset, errors.values()))), 4)
        shared = set.intersection(*errors.values())
        self.assertEqual({name for _, name in shared}, {"supplier", "due_date"})
        worst = len(errors.pop("simulated-tiny"))
        sizes = [len(cells) for cells in errors.values()]
        self.assertLessEqual(max(sizes) - min(sizes), 3)
        self.assertGreater(worst, 3 * max(sizes))

    def test_words_around_the_document_do_not_change_an_answer(self):
        for document in EVALUATION.task.documents:
            self.assertEqual(
                simulated_answer("simulated-tiny", f"<document>\n{document.text}\n</document>"),
                simulated_answer("simulated-tiny", document.text),
            )

    def test_their_prices_are_a_valid_prices_file(self):
        prices = load_prices(self.write("prices.json", SIMULATED_PRICES))
        self.assertLessEqual(set(SIMULATED_MODELS), set(prices.entries))
