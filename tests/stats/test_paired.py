import random
import unittest

from support import needs_module

from extraction_bench.stats.choice import choose, shown_worse
from extraction_bench.stats.intervals import estimate
from extraction_bench.stats.paired import compare, p_value
from stats.test_intervals import RIGHT, WRONG, counts, fractions


def erring(documents, of=40):
    """A run with six values a document, which gets one wrong in each of the first `documents`."""
    return estimate([(10, 12)] * documents + [(12, 12)] * (of - documents))


@needs_module("scipy")
class AgainstSciPyTest(unittest.TestCase):
    def scipys(self, first, second):
        """SciPy swaps the documents and scores both runs afresh each time."""
        import numpy
        from scipy import stats

        tops, bottoms = numpy.array([*first, *second], float).T

        def gap(one, other, axis):
            one, other = one.astype(int), other.astype(int)
            scores = [tops[side].sum(axis) / bottoms[side].sum(axis) for side in (one, other)]
            return scores[0] - scores[1]

        places = numpy.arange(len(first)), numpy.arange(len(first)) + len(first)
        options = {"permutation_type": "samples", "alternative": "greater", "random_state": 0}
        return stats.permutation_test(places, gap, vectorized=True, **options).pvalue

    def test_every_swap_of_twelve_documents(self):
        generator = random.Random(0)
        for seed in range(15):
            whole = [[(generator.randrange(2, 7), 6) for _ in range(12)] for _ in "ab"]
            uneven = [[(a, b + generator.randrange(3)) for a, b in run] for run in whole]
            for runs, delta in ((whole, 1e-12), (uneven, 0.012)):
                with self.subTest(seed=seed, delta=delta):
                    found = p_value(*map(estimate, runs))
                    self.assertAlmostEqual(found, self.scipys(*runs), delta=delta)

    def test_sampled_swaps_of_many_documents(self):
        for size in (60, 100, 101, 300):
            for make in (counts, fractions):
                runs = make(size, size), make(size + 1, size)
                found, expected = p_value(*map(estimate, runs)), self.scipys(*runs)
                error = (expected * (1 - expected) / 9999) ** 0.5
                self.assertAlmostEqual(found, expected, delta=4 * error + 0.001)

    def test_right_or_wrong_documents_give_the_sign_test(self):
        from scipy import stats

        for wins, losses in ((5, 0), (9, 1), (30, 18), (130, 100)):
            first, second = [RIGHT] * wins + [WRONG] * losses, [WRONG] * wins + [RIGHT] * losses
            found = compare(estimate(first + [RIGHT] * 50), estimate(second + [RIGHT] * 50))
            expected = stats.binomtest(wins, wins + losses).pvalue
            self.assertAlmostEqual(found.p_value, expected, delta=0.01 * expected)


class VerdictTest(unittest.TestCase):
    def test_six_documents_lost_and_none_won_are_the_fewest_that_show_a_gap(self):
        verdicts = [compare(erring(lost), erring(0)).verdict for lost in (0, 5, 6, 17)]
        self.assertEqual(verdicts, ["open", "open", "worse", "worse"])

    def test_the_interval_agrees_with_the_verdict(self):
        generator = random.Random(1)
        seen = set()
        for _ in range(600):
            size, repeats = generator.choice((2, 7, 25, 150)), generator.choice((1, 1, 3))
            first, second = (
                estimate(
                    *(
                        [(6 - (generator.random() < slips) * cost, 6) for _ in range(size)]
                        for _ in range(repeats)
                    )
                )
                for slips, cost in ((0.05, generator.choice((1, 6))), (generator.random(), 1))
            )
            found = compare(first, second, generator.choice((1, 10)))
            low, high = found.interval
            self.assertEqual(
                found.verdict, "better" if low > 0 else "worse" if high < 0 else "open"
            )
            self.assertTrue(-1 <= low <= found.difference <= high <= 1)
            self.assertGreaterEqual(found.documents_to_settle or 2 * size, 2 * size)
            seen.add(found.verdict)
        self.assertEqual(len(seen), 3)

    def test_losses_within_one_cluster_are_one_loss(self):
        series = [WRONG] * 10 + [RIGHT] * 90, [RIGHT] * 100
        for clusters, verdict in (((), "worse"), ([n // 10 for n in range(100)], "open")):
            found = compare(*(estimate(each, clusters=clusters) for each in series))
            self.assertEqual(found.verdict, verdict)


class ChoiceTest(unittest.TestCase):
    def test_the_test_is_one_sided_and_corrected_for_the_other_runs(self):
        # Five losses have a chance of 1 in 32, and six of 1 in 64.
        scores = {"best": erring(0), "five": erring(5)}
        self.assertEqual(shown_worse(scores), {"five": "best"})
        self.assertEqual(shown_worse({**scores, "six": erring(6), "x": erring(1)}), {"six": "best"})

    def test_a_given_margin_accepts_a_loss_that_is_shown(self):
        scores, costs = {"dear": erring(0, 200), "cheap": erring(12, 200)}, {"dear": 9, "cheap": 1}
        for margin, expected in ((None, "dear"), (0.02, "cheap"), (0.01, "cheap"), (0.009, "dear")):
            self.assertEqual(choose(scores, costs, margin), expected)

    def test_a_gap_over_the_margin_is_refused_even_if_it_is_not_shown(self):
        scores = {"dear": estimate([RIGHT] * 40), "cheap": estimate([WRONG] * 2 + [RIGHT] * 38)}
        self.assertEqual(shown_worse(scores), {})
        self.assertEqual(choose(scores, {"dear": 9, "cheap": 1}), "dear")
