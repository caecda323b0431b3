"""The `match` rules of text, names and identifiers."""

import json
import random
import unittest

from support import DATA, FolderTest, needs_data, needs_module

from extraction_bench.errors import InputError
from extraction_bench.fields.similarity import distance, similar, similar_index
from extraction_bench.fields.types import field_from_spec

RULES = ("exact", "loose", "similar")
# The type, two values, and the strictest rule under which they are the same.
CASES = [
    ("text", "l’«\u00a0été\u00a0» — 2", 'L\'"été" - 2', "exact"),
    ("text", "Zero\u200bwidth\ufeff ❤\ufe0f", "zerowidth ❤", "exact"),
    ("name", "ISPARTA İPLİK", "Isparta İplik", "exact"),
    ("identifier", "\u200eAB\u202f12–3", "AB 12-3", "exact"),
    ("identifier", "de89 3704", "DE893704", "loose"),
    ("text", "The Café, Łódź.", "cafe lodz", "loose"),
    ("text", "The Corner", "TheCorner", "loose"),
    ("text", "No. 1 - 2", "no 1-2", "loose"),
    ("name", "AT&T Incorporated", "The AT and T Inc.", "loose"),
    ("name", "Smith & Sons", "SmithSons", "loose"),
    ("text", "Stainless steel bolt M8", "Stainles steel bolts M8", "similar"),
    ("text", "Stainless steel bolt M8", "Stainless steel bolt M6", None),
    ("text", "1-2", "12", None),
    ("name", "Unit 1-2", "Unit 12", None),
    ("text", "-5 degrees at the very least", "5 degrees at the very least", None),
    ("text", "1.5%", "1.5", None),
    ("text", "$5", "€5", None),
    ("text", "-", "?", None),
    ("text", "काम", "कम", None),
    ("identifier", "A 123", "123", None),
]


def edited(chance, text, edits):
    for _ in range(edits):
        at = chance.randrange(len(text) + 1)
        text = text[:at] + chance.choice(["", *"abcdé"]) + text[at + chance.randrange(2) :]
    return text


class MatchTest(unittest.TestCase):
    def test_each_rule_accepts_what_the_one_before_does_alone_and_in_a_list(self):
        for kind, a, b, strictest in CASES:
            for rule in RULES:
                with self.subTest(a=a, b=b, rule=rule):
                    expected = strictest in RULES[: RULES.index(rule) + 1]
                    field = field_from_spec("x", {"type": kind, "match": rule, "many": True})
                    self.assertEqual(field.same(a, b), expected)
                    pairs = field.pair(field.read([a, "zzz"]), field.read(["###0", b, "yyy"]))
                    self.assertEqual(sum(pair.same for pair in pairs), expected)

    def test_a_similarity_needs_its_rule_and_a_value_that_makes_sense(self):
        for options in ({"similarity": 0.8}, {"match": "similar", "similarity": 90}):
            with self.assertRaisesRegex(InputError, "similarity"):
                field_from_spec("x", {"type": "text", **options})
        field = field_from_spec("x", {"type": "text", "match": "similar", "similarity": 0.75})
        self.assertEqual((field.same("bolt", "belt"), field.same("bolt", "bell")), (True, False))
        self.assertEqual(field_from_spec("x", field.spec()), field)

    @needs_module("rapidfuzz")
    def test_the_measure_and_its_index_agree_with_rapidfuzz(self):
        from rapidfuzz.distance import Levenshtein

        chance = random.Random(1)
        for length in (0, 2, 9, 30, 150, 600):
            base = "".join(chance.choices("abcde", k=length))
            texts = [edited(chance, base, chance.randrange(2 + length // 6)) for _ in range(20)]
            for least in (0.6, 0.9):
                lookup = similar_index(texts, least)
                for a in texts[:6]:
                    scores = [Levenshtein.normalized_similarity(a, b) for b in texts]
                    expected = [n for n, score in enumerate(scores) if score >= least - 1e-9]
                    self.assertEqual(sorted(lookup(a)), expected)
                    self.assertEqual(
                        [n for n in range(20) if similar(a, texts[n], least)], expected
                    )
                    self.assertEqual(distance(a, texts[-1]), Levenshtein.distance(a, texts[-1]))


@needs_data
class RecordedEmailsTest(FolderTest):
    def test_loose_scores_the_stored_answers_again(self):
        folder = DATA / "recorded" / "fundraising-emails"
        task = json.loads((folder / "task.json").read_bytes())
        self.write("task.json", {**task, "labels": str(folder / task["labels"])})
        self.bench("run", "--name", "o3", "--predictions", folder / "predictions/o3-mini.jsonl")
        fields = {name: {**spec, "match": "loose"} for name, spec in task["fields"].items()}
        self.write("task.json", {**task, "labels": str(folder / task["labels"]), "fields": fields})
        [run] = self.bench_json("report")["runs"]
        self.assertEqual((run["score"] >= 0.96, run["earlier"]), (True, False))
