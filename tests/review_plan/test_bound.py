"""The bound against SciPy, and the rules on values whose true precision is known."""

import math
import random
import unittest

from support import needs_module

from extraction_bench.review_plan.bound import Sums, precision_low
from extraction_bench.review_plan.rules import NO_CONFIDENCE, Judged, Kind, Ladder


def widest(documents, precision=0.95):
    cut = len(documents) // 4
    held = Ladder(documents[:cut], len(documents) - cut, precision).test(documents[cut:])
    return held[-1].rule if held else {}


class BoundTest(unittest.TestCase):
    @needs_module("scipy")
    def test_documents_that_are_wholly_right_or_wrong_give_the_clopper_pearson_bound(self):
        from scipy.stats import beta

        for count, wrong in ((1, 0), (2, 1), (59, 0), (100, 3), (40, 39), (20_000, 700)):
            for size in (1, 12):
                with self.subTest(count=count, wrong=wrong, size=size):
                    found = Sums.of([(size, size)] * wrong + [(size, 0)] * (count - wrong))
                    expected = beta.ppf(0.05, count - wrong, wrong + 1)
                    self.assertAlmostEqual(precision_low(found), expected, places=5)

    def test_errors_that_share_a_document_count_for_more(self):
        apart, together = [(10, 1)] * 20 + [(10, 0)] * 80, [(10, 10)] * 2 + [(10, 0)] * 98
        self.assertGreater(precision_low(Sums.of(apart)), 0.95)
        self.assertLess(precision_low(Sums.of(together)), 0.95)

    def test_it_covers_where_a_few_long_documents_hold_most_of_the_values(self):
        chance, above = random.Random(0), 0
        for _ in range(400):
            sizes = [math.ceil(chance.lognormvariate(2, 1)) for _ in range(100)]
            above += (
                precision_low(Sums.of([(n, n * (chance.random() < 0.05)) for n in sizes])) > 0.95
            )
        self.assertLessEqual(above, 20)


class RulesTest(unittest.TestCase):
    def documents(self, count, error_rates, seed=0):
        chance = random.Random(seed)
        return [
            [
                Judged(kind, NO_CONFIDENCE, chance.random() >= rate)
                for kind, rate in error_rates.items()
            ]
            for _ in range(count)
        ]

    def test_a_precision_just_out_of_reach_is_promised_at_most_one_time_in_twenty(self):
        rates = {Kind(name, False): 0.051 for name in "abc"}
        promised = sum(bool(widest(self.documents(160, rates, seed))) for seed in range(200))
        self.assertLessEqual(promised, 10)

    def test_a_critical_field_cannot_hide_behind_the_others(self):
        sound = {Kind(f"f{n}", False): 0.0 for n in range(9)}
        for critical, accepted in ((None, True), ("total", False)):
            total = Kind("total", False, critical)
            rule = widest(self.documents(400, {**sound, total: 0.15}))
            self.assertEqual(set(rule), {*sound, total} if accepted else set(sound))

    def test_a_field_that_is_always_flagged_saves_less_than_a_few_flagged_documents(self):
        sound, total = {Kind(f"f{n}", False): 0.0 for n in range(19)}, Kind("total", False, "total")
        alone = self.documents(100, {**sound, total: 0.1})
        checked = [[it if it.right else it._replace(kind=None) for it in one] for one in alone]
        savings = [Ladder(own, 300, 0.95).expected_saving for own in (alone, checked)]
        self.assertLess(savings[0], 0.7 * savings[1])

    def test_filled_values_cannot_hide_behind_fields_that_are_rightly_empty(self):
        empty, sound = {Kind(f"f{n}", True): 0.0 for n in range(9)}, Kind("b", False)
        rates = {**empty, Kind("a", False): 0.15}
        self.assertEqual(set(widest(self.documents(400, {**rates, sound: 0}))), {*empty, sound})
        self.assertEqual(widest(self.documents(400, rates)), {})

    def test_a_confidence_is_accepted_from_a_threshold_up(self):
        chance, kind = random.Random(0), Kind("total", False)
        levels = [chance.uniform(0, 100) for _ in range(1000)]
        rule = widest([[Judged(kind, it, it > 30 or chance.random() < 0.3)] for it in levels])
        self.assertTrue(20 < rule[kind] < 45, rule)
