import hashlib
import json
import math
import random
import statistics
import unittest

from support import DATA, ORACLES, needs_data, needs_module

from extraction_bench.scoring.tally import pooled
from extraction_bench.stats.bootstrap import CLOSED_FORM, bootstrap, closed_form
from extraction_bench.stats.distributions import t_critical, t_tail
from extraction_bench.stats.intervals import difference, documents_to_detect, estimate, interval
from extraction_bench.stats.paired import compare

RIGHT, WRONG, EMPTY = (1, 1), (0, 1), (0, 0)
PUBLISHED = ORACLES / "kleister-published"


def published():
    return json.loads((PUBLISHED / "expected.json").read_text(encoding="utf-8"))


def published_series():
    """F1 counts of the published Kleister runs, worked out without the product's scorer."""
    labels = _token_sets(DATA / "kleister-nda" / "dev-0" / "expected.tsv")
    return {
        name: [
            (2 * len(answer & label), len(answer) + len(label))
            for answer, label in zip(_token_sets(PUBLISHED / f"{name}.tsv"), labels)
        ]
        for name in published()["runs"]
    }


def _token_sets(path):
    return [set(line.upper().split()) for line in path.read_text(encoding="utf-8").splitlines()]


def counts(seed, documents):
    generator = random.Random(seed)
    sizes = [generator.randrange(9) for _ in range(documents)]
    return [(sum(generator.random() < 0.85 for _ in range(size)), size) for size in sizes]


def fractions(seed, documents):
    generator = random.Random(seed)
    weights = [0.1 + generator.random() for _ in range(documents)]
    return [(weight * (1 - generator.random() * generator.random()), weight) for weight in weights]


class IntervalTest(unittest.TestCase):
    def assert_close(self, found, expected, delta=1e-9):
        for one, other in zip(found, expected):
            self.assertAlmostEqual(one, other, delta=delta)


class BootstrapTest(IntervalTest):
    def test_it_equals_a_plain_resampling_loop(self):
        for documents in (1, 2, 64, 83, 255):
            with self.subTest(documents):
                first, second = counts(1, documents), fractions(2, documents)
                generator = random.Random(0)
                scores = []
                for _ in range(200):
                    drawn = [generator.randrange(documents) for _ in range(documents)]
                    scores.append([pooled(run[i] for i in drawn) for run in (first, second)])
                found = bootstrap({"a": first, "b": second}, "a", resamples=200)
                for limits, values in (
                    (found.scores["a"], sorted(a for a, _ in scores)),
                    (found.scores["b"], sorted(b for _, b in scores)),
                    (found.differences["b"], sorted(a - b for a, b in scores)),
                ):
                    self.assert_close(limits, (values[5], values[194]))

    @needs_data
    def test_it_gives_the_published_intervals(self):
        figures = published()
        found = bootstrap(published_series(), "claude-sonnet-5")
        for name, run in figures["runs"].items():
            self.assert_close(found.scores[name], run["f1_ci95"], 0.00051)
        for name, gap in figures["paired_differences"]["reference_minus"].items():
            self.assert_close(found.differences[name], gap["ci95"], 0.00051)

    def test_other_runs_do_not_change_an_interval(self):
        for documents in (30, 300, 1001):
            runs = {"a": counts(1, documents), "b": fractions(2, documents)}
            together = bootstrap(runs, "b", resamples=200).scores
            for name, series in runs.items():
                self.assertEqual(bootstrap({name: series}, None, 200).scores[name], together[name])

    def test_every_python_gives_the_same_bits(self):
        found = [
            bootstrap({"a": counts(1, size), "b": fractions(2, size)}, "a", resamples=200)
            for size in (40, 300)
        ]
        self.assertEqual(hashlib.sha256(repr(found).encode()).hexdigest()[:16], "2baad21f09420e7e")

    def test_the_closed_form_agrees_where_it_takes_over(self):
        runs = {"a": [RIGHT] * 995 + [WRONG] * 5, "b": counts(3, 1000), "c": fractions(4, 1000)}
        resampled, closed = bootstrap(runs, "a", resamples=2000), closed_form(runs, "a")
        self.assertIn("2,000 resamples", resampled.method)
        for name in runs:
            self.assert_close(closed.scores[name], resampled.scores[name], 0.0015)
        for name in "bc":
            self.assert_close(closed.differences[name], resampled.differences[name], 0.0015)
        self.assertEqual(bootstrap({"a": counts(3, 1001)}).method, CLOSED_FORM)

    def test_nothing_to_count_scores_one(self):
        for series in ([], [EMPTY] * 3):
            self.assertEqual(bootstrap({"a": series}, "a").scores, {"a": (1.0, 1.0)})
        self.assertEqual(bootstrap({}).scores, {})

    def test_runs_on_different_documents_are_refused(self):
        with self.assertRaises(ValueError):
            bootstrap({"a": [RIGHT], "b": [RIGHT, WRONG]})
        with self.assertRaises(ValueError):
            compare(estimate([RIGHT]), estimate([RIGHT, WRONG]))


@needs_module("scipy")
class AgainstSciPyTest(IntervalTest):
    def test_t_quantiles(self):
        from scipy import stats

        for freedom in (1, 1.3, 2, 4.5, 19, 82, 1000, 99_999):
            for tail in (0.2, 0.025, 0.025 / 15, 0.025 / 1000):
                with self.subTest(freedom=freedom, tail=tail):
                    ratio = t_critical(tail, freedom) / stats.t.isf(tail, freedom)
                    self.assertAlmostEqual(ratio, 1, delta=1e-5)
            for value in (0.1, 2, 9, 300):
                self.assertAlmostEqual(t_tail(value, freedom), stats.t.sf(value, freedom), 7)

    def test_a_symmetric_difference_gets_the_paired_t_interval_and_one_extreme_document(self):
        from scipy import stats

        gaps = [0.1 + step / 100 for step in range(-40, 41)]
        first, second = [0.5 + gap for gap in gaps], [0.5] * len(gaps)
        gap = difference(*(estimate([(score, 1) for score in run]) for run in (first, second)))
        test = stats.ttest_rel(first, second)
        for comparisons, level in ((1, 0.95), (5, 0.99)):
            spread = test.confidence_interval(level).high - 0.1
            extreme = stats.t.ppf((1 + level) / 2, 80) / 81
            down, up = math.hypot(spread, extreme), math.hypot(spread, 0.9 * extreme)
            self.assert_close(interval(gap, comparisons), (0.1 - down, 0.1 + up))

    def test_repeats_that_differ_by_a_constant_get_the_t_interval_of_their_scores(self):
        from scipy import stats

        scores = [0.5, 0.6, 0.64]
        found = estimate(*([(score, 1)] * 1000 for score in scores))
        expected = stats.ttest_1samp(scores, 0).confidence_interval()
        self.assert_close(interval(found), expected, 1e-4)

    def test_exact_coverage_of_an_accuracy(self):
        from scipy import stats

        for size in (40, 83):
            limits = [
                interval(estimate([RIGHT] * right + [WRONG] * (size - right)))
                for right in range(size + 1)
            ]
            for truth in (step / 200 for step in range(1, 200)):
                covering = [n for n, (low, high) in enumerate(limits) if low <= truth <= high]
                self.assertGreater(stats.binom.pmf(covering, size, truth).sum(), 0.93, truth)

    def test_exact_coverage_when_few_documents_differ(self):
        from scipy import stats

        def limits(wins, losses):
            rest = [RIGHT] * (40 - wins - losses)
            first, second = [RIGHT] * wins + [WRONG] * losses, [WRONG] * wins + [RIGHT] * losses
            return compare(estimate(first + rest), estimate(second + rest)).interval

        found = {(w, n, 40 - w - n): limits(w, n) for w in range(22) for n in range(10)}
        for wins in (step / 400 for step in range(1, 80)):
            for losses in (0, 0.015, 0.04):
                covering = [
                    key for key, (low, high) in found.items() if low <= wins - losses <= high
                ]
                chances = stats.multinomial.pmf(covering, 40, [wins, losses, 1 - wins - losses])
                self.assertGreater(chances.sum(), 0.94, (wins, losses))


class VerdictIntervalTest(IntervalTest):
    def test_the_variance_is_that_of_leaving_each_document_out(self):
        first, second = counts(5, 30), fractions(6, 30)
        left_out = [
            pooled(first[:n] + first[n + 1 :]) - pooled(second[:n] + second[n + 1 :])
            for n in range(30)
        ]
        found = difference(estimate(first), estimate(second))
        self.assertAlmostEqual(found.variance, 29 * statistics.pvariance(left_out), delta=1e-12)

    def test_no_spread_is_not_certainty(self):
        perfect = estimate([(12, 12)] * 40 + [EMPTY] * 60)
        unseen = -math.log(0.05) / 240  # three wrong values among those seen
        self.assert_close(interval(perfect), (1 - unseen, 1))
        same = compare(perfect, perfect)
        self.assert_close(same.interval, (-unseen, unseen))
        self.assertEqual((same.verdict, same.documents_to_settle), ("open", None))

    def test_under_two_documents_say_nothing(self):
        for series in ([], [EMPTY] * 5, [RIGHT], [(3, 4), EMPTY]):
            found = estimate(series)
            self.assertEqual(interval(found), (0, 1))
            self.assertEqual(compare(found, found).interval, (-1, 1))

    def test_rare_whole_failures_stretch_their_own_side(self):
        found = compare(estimate([RIGHT] * 200), estimate([RIGHT] * 194 + [WRONG] * 6))
        # For 6 in 200, Wilson's upper limit is 0.064 and the plain t limit 0.054.
        self.assertAlmostEqual(found.interval.high, 0.064, delta=0.003)

    def test_copies_of_a_document_in_one_cluster_count_once(self):
        series = counts(8, 30)
        found = estimate(series * 4, clusters=list(range(30)) * 4)
        self.assertAlmostEqual(found.variance, estimate(series).variance)
        self.assertEqual((found.documents, found.counted), (120, estimate(series).counted))
        self.assertLess(estimate(series * 4).variance, found.variance / 3.9)

    def test_limits_surround_the_value_and_mirror_when_runs_swap(self):
        for seed in range(100):
            first, second = estimate(counts(seed, 2 + seed)), estimate(fractions(seed, 2 + seed))
            one, other = compare(first, second, 3), compare(second, first, 3)
            self.assertTrue(-1 <= one.interval.low < one.difference < one.interval.high <= 1)
            self.assert_close(one.interval, (-other.interval.high, -other.interval.low))
            self.assertIn({one.verdict, other.verdict}, ({"open"}, {"better", "worse"}))

    def test_coming_top_of_many_takes_more_evidence(self):
        first = estimate([RIGHT] * 92 + [WRONG] * 8)
        second = estimate([WRONG] * 20 + [RIGHT] * 80)
        alone, picked = compare(first, second), compare(first, second, comparisons=15)
        self.assertEqual((alone.verdict, alone.documents_to_settle), ("better", None))
        self.assertEqual(picked.verdict, "open")
        self.assertGreater(picked.documents_to_settle, 100)

    def test_repeats_are_not_more_documents(self):
        series = counts(7, 50)
        self.assert_close(interval(estimate(series, series, series)), interval(estimate(series)))

    def test_drift_between_repeats_is_shown_and_no_documents_outweigh_it(self):
        drifting = estimate(*([(score, 10)] * 500 for score in (7, 8, 9)))
        self.assert_close(drifting.repeats[0].scores, (0.7, 0.8, 0.9))
        self.assertAlmostEqual(drifting.repeats[0].deviation, 0.1)
        found = compare(estimate([(9, 10)] * 500), drifting)
        self.assertEqual((found.verdict, found.documents_to_settle), ("open", None))

    @needs_data
    def test_documents_needed_for_the_published_pair(self):
        runs = published_series()
        gap = difference(estimate(runs["claude-sonnet-5"]), estimate(runs["gpt-6-luna"]))
        self.assertAlmostEqual(documents_to_detect(gap, gap.value), 650, delta=10)
        self.assertAlmostEqual(documents_to_detect(gap, 0.01), 1100, delta=20)


class SimulatedCoverageTest(unittest.TestCase):
    def test_rare_slips_on_single_values(self):
        generator = random.Random(0)

        def run(slips):
            wrong = [sum(generator.random() < slips for _ in range(6)) for _ in range(40)]
            return estimate([(12 - 2 * count, 12) for count in wrong])

        for first, second in ((0.002, 0.01), (0.05, 0.1)):
            found = [compare(run(first), run(second)).interval for _ in range(600)]
            covered = sum(low <= second - first <= high for low, high in found)
            self.assertGreaterEqual(covered, 0.93 * 600)
