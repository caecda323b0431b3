import os
import random
import unittest
from dataclasses import replace
from unittest import mock

from support import DATA, needs_data

from extraction_bench.audit.auditing import audit_task
from extraction_bench.audit.similarity import SimilarTexts
from extraction_bench.fields.checks import parse_check
from extraction_bench.fields.types import field_from_spec
from extraction_bench.net.downloads import DATA_VARIABLE, DataStore
from extraction_bench.suites.findings import Audit, AuditResult, Finding, not_applicable
from extraction_bench.suites.suite import SuiteOptions
from extraction_bench.tasks.document import Document, TextSpool
from extraction_bench.tasks.task import Task

SPECS = {
    "issued": {"type": "date"},
    "total": {"type": "money"},
    "parts": {"type": "money", "many": True},
    "paid": {"type": "boolean"},
}
FIELDS = {name: field_from_spec(name, spec) for name, spec in SPECS.items()}
LABELS = {"issued": "2024-03-18", "total": "1250", "parts": ["1000", "250"], "paid": True}
TEXT = "Issued 18 March 2024. Desk $1,000.00 and chair $250.00 come to $1,250.00."


def words(seed, count):
    dice = random.Random(seed)
    return ["".join(dice.choices("bcdfghklprtz", k=6)) for _ in range(count)]


def task_of(rows, **options):
    """From id to the text and the labels that differ from the usual ones."""
    spool = TextSpool()
    documents = [Document(id, spool.add(text)) for id, (text, _) in rows.items()]
    labels = {
        id: {name: FIELDS[name].read(raw) for name, raw in {**LABELS, **changes}.items()}
        for id, (_, changes) in rows.items()
    }
    return Task(
        "t", FIELDS, documents, labels, checks=[parse_check("total = sum(parts)")], **options
    )


def found(task, extra=(), **splits):
    return {(f.id, f.kind): f.detail for f in audit_task(task, splits.get, extra).findings}


class AuditTest(unittest.TestCase):
    def test_labels_in_another_spelling_are_no_finding(self):
        self.assertEqual(
            audit_task(task_of({"a": (TEXT, {})}), {}.get).as_json(),
            {"format": 1, "findings": [], "figures": {}, "not_run": [], "not_applicable": []},
        )

    def test_each_planted_fault_is_found_and_nothing_else(self):
        long = " ".join([TEXT, *words(1, 200)])
        cases = [
            ("label-not-in-document", TEXT, {"issued": "2024-03-19"}, "issued: '2024-03-19'"),
            ("check-failed", TEXT, {"parts": ["1000"]}, "1250 and 1000"),
            ("empty-reference", TEXT, dict.fromkeys(LABELS), "no field"),
            ("no-text", " \n", {}, "empty"),
            ("duplicate-document", long, {}, "same as 'a'; the labels agree"),
            ("duplicate-document", long.upper() + "\n", {"paid": False}, "differ in paid"),
            ("near-duplicate-document", long + " copy", {}, "99% the same as 'a'"),
        ]
        for kind, text, changes, detail in cases:
            with self.subTest(kind):
                findings = found(task_of({"a": (long, {}), "b": (text, changes)}))
                self.assertEqual(list(findings), [("b", kind)])
                self.assertIn(detail, findings["b", kind])

    def test_empty_documents_are_not_duplicates(self):
        findings = found(task_of({"a": ("", {}), "b": ("", {})}))
        self.assertEqual(list(findings), [("a", "no-text"), ("b", "no-text")])

    def test_a_field_that_is_never_labelled_or_not_requested(self):
        task = task_of({"a": (TEXT, {"paid": None})})
        document = task.documents[0]._replace(requested=frozenset({"total", "parts"}))
        findings = found(replace(task, documents=[document]))
        self.assertEqual(
            set(findings), {("paid", "field-never-labelled"), ("a", "field-not-requested")}
        )

    def test_other_splits_are_compared_or_listed_as_not_run(self):
        task = task_of({"a": (TEXT, {})}, split="dev", splits=("dev", "train", "test"))
        train = task_of({"z": (TEXT, {"paid": False})}, split="train")
        result = audit_task(task, {"train": train}.get)
        detail = "also in train as 'z'; the labels differ in paid"
        self.assertEqual(result.findings, [("a", "shared-between-splits", detail)])
        self.assertEqual(
            result.not_run, [("shared-between-splits", "the split 'test' is not at hand")]
        )

    def test_an_unlabelled_task_has_only_its_documents_checked(self):
        task = replace(task_of({"a": (TEXT, {}), "b": (TEXT, {})}), labels={})
        result = audit_task(task, {}.get)
        self.assertEqual(result.findings, [("b", "duplicate-document", "the same as 'a'")])
        self.assertIn("label-not-in-document", dict(result.not_run))

    def test_a_suite_adds_and_turns_off_checks(self):
        own = Audit("own", lambda task, load_split: AuditResult([Finding("a", "own", "")]))
        extra = [own, not_applicable("label-not-in-document", "they are summaries")]
        self.assertEqual(list(found(task_of({"a": ("other", {})}), extra)), [("a", "own")])

    def test_near_copies_are_found_among_templated_texts_with_few_comparisons(self):
        texts = [" ".join(words("template", 120) + words(n, 40)) for n in range(1000)]
        texts += [text.replace(text.split()[130], "changed") for text in texts[::10]]
        read = mock.Mock(side_effect=texts.__getitem__)
        index = SimilarTexts(read)
        pairs = {n: near[0] for n, text in enumerate(texts) if (near := index.add(n, text))}
        self.assertEqual(pairs, {1000 + n: 10 * n for n in range(100)})
        self.assertLessEqual(read.call_count, 200)

    @needs_data
    @mock.patch.dict(os.environ, {DATA_VARIABLE: str(DATA)})
    def test_kleister_has_three_labels_that_are_not_asked_for(self):
        from extraction_bench.suites import kleister_nda

        suite = kleister_nda.load(SuiteOptions(DataStore("kleister-nda", offline=True)))
        kinds = [finding.kind for finding in audit_task(suite.task, {}.get, suite.audits).findings]
        self.assertEqual(kinds.count("field-not-requested"), 3)
