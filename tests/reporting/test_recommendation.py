import random
import unittest

from stats.test_intervals import published, published_series
from support import needs_data

from extraction_bench.reporting.decision import Candidate, Terms
from extraction_bench.reporting.reasons import answer_lines, details
from extraction_bench.reporting.recommendation import recommend


def run(name, wrong, cost, documents=200, **facts):
    """A run with ten values a document, `wrong` of them wrong on average, in the first ones."""
    whole, rest = divmod(round(wrong * documents), documents or 1)
    series = [(20 - 2 * (whole + (n < rest)), 20) for n in range(documents)]
    return Candidate(name, [series], cost, **facts)


def wrong_in(first, last, documents=200):
    return [[(int(not first <= n < last), 1) for n in range(documents)]]


def chosen(candidates, **terms):
    found = recommend(candidates, Terms(**terms))
    return found.choice.standing.run.name if found.choice else found.outcome


def reason(candidates, **terms):
    found = recommend(candidates, Terms(**terms))
    return " ".join([*answer_lines(found), *details(found)])


class ChoiceTest(unittest.TestCase):
    def test_who_is_chosen(self):
        dear = run("dear", 1, 10, p95_s=9)
        tied, weak = run("tied", 1.015, 2, p95_s=2), run("weak", 2, 1, p95_s=1)
        cases = [
            ("cheapest of those that tie", [dear, tied, weak], {}, "tied"),
            ("a proven gap outweighs cost", [dear, weak], {}, "dear"),
            ("even a small one", [dear, run("near", 1.1, 1)], {}, "dear"),
            ("unless the margin accepts it", [dear, weak], {"margin": 0.12}, "weak"),
            ("a margin smaller than the gap", [dear, weak], {"margin": 0.09}, "dear"),
            ("an unknown cost is not lowest", [dear, run("x", 0.99, None)], {}, "dear"),
            ("but it can be plainly best", [dear, run("x", 0, None)], {}, "x"),
            ("no costs: the best", [run("a", 1.01, None), run("b", 1, None)], {}, "b"),
            ("equal costs: the best", [run("a", 1.01, 0), run("b", 1, 0)], {}, "b"),
            ("nothing right", [run("a", 10, 1), run("b", 10, 2)], {}, "none_qualifies"),
            ("under the minimum", [dear, tied], {"min_score": 0.9}, "dear"),
            ("the best is too slow", [dear, weak], {"max_p95_s": 5}, "weak"),
            ("latency unknown", [dear, run("x", 1, 0)], {"max_p95_s": 9}, "dear"),
            ("refused by the policy", [dear, tied._replace(refusal="No.")], {}, "dear"),
            ("none is good enough", [dear, tied], {"min_score": 0.95}, "none_qualifies"),
            ("no runs", [], {}, "none_qualifies"),
        ]
        for why, candidates, terms, expected in cases:
            with self.subTest(why):
                self.assertEqual(chosen(candidates, **terms), expected)
                self.assertEqual(chosen(candidates[::-1], **terms), expected)

    def test_a_smoke_test_recommends_nothing(self):
        for documents in (0, 2, 10):
            runs = [run("model", 1, 5, documents), run("free", 5, 0, documents)]
            self.assertEqual(chosen(runs), "too_few_documents")
            self.assertIn("Too few documents to tell", reason(runs))

    def test_a_weak_cheap_run_neither_wins_nor_blocks(self):
        model = Candidate("model", [[(1, 1)] * 21 + [(0, 1)] * 3], 5)
        free = Candidate("free", [[(0, 1)] * 8 + [(1, 1)] * 16], 0)
        self.assertEqual(chosen([model, free]), "model")

    def test_the_shortfall_counts_a_rival_that_is_not_top(self):
        erratic = Candidate("erratic", [[(10, 10), (3.8, 10)] * 20], 9)
        found = recommend([run("top", 3, 10, 40), erratic, run("cheap", 3.05, 1, 40)])
        self.assertGreater(found.choice.shortfall, found.choice.behind.interval.high + 0.01)

    def test_critical_fields_decide_unless_every_run_loses_on_one(self):
        def both(total, date):
            dear = run("dear", 1, 9, critical={"total": wrong_in(0, 0), "date": wrong_in(0, date)})
            cheap = {"total": wrong_in(0, total), "date": wrong_in(0, 0)}
            return [dear, run("cheap", 0.5, 1, critical=cheap)]

        self.assertEqual(chosen(both(12, 0)), "dear")
        self.assertIn("cheap (total is wrong in 12 documents, against 0", reason(both(12, 0)))
        self.assertEqual(chosen(both(2, 0)), "cheap")
        self.assertIn(
            "Critical errors of cheap: total in 2 documents (0 for dear)", reason(both(2, 0))
        )
        self.assertEqual(chosen(both(12, 12)), "cheap")
        self.assertIn("Every run is shown to be worse on some critical", reason(both(12, 12)))

    def test_nobody_is_told_to_pay_for_the_best_run_in_place_of_itself(self):
        runs = [Candidate("a", wrong_in(0, 9, 20), 1), Candidate("b", wrong_in(9, 18, 20), 2)]
        self.assertIn("Next: use it: no run scores higher", reason(runs))

    def test_the_choice_turns_at_the_break_even(self):
        # $10 more per 1,000 documents spares 20 of them an error: 50 cents each.
        runs = [
            Candidate("cheap", wrong_in(0, 40), 1),
            Candidate("dear", wrong_in(10, 46), 11),
            Candidate("unpriced", wrong_in(10, 46), None),
        ]
        self.assertAlmostEqual(recommend(runs).choice.break_even.usd, 0.5)
        self.assertEqual([chosen(runs, error_cost=x) for x in (0.49, 0.51)], ["cheap", "dear"])
        self.assertEqual(chosen(runs, error_cost=0.49, margin=0.01), "dear")
        choice = recommend(runs, Terms(error_cost=2)).choice
        self.assertAlmostEqual(choice.total.usd, 11 + 180 * 2)
        # Wilson's interval for 36 errors in 200 is 0.133 to 0.239.
        for limit, share in zip(choice.total.interval, (0.133, 0.239)):
            self.assertAlmostEqual(limit, 11 + 2000 * share, delta=20)
        self.assertTrue(choice.provisional)
        self.assertFalse(recommend(runs, Terms(error_cost=0.01)).choice.provisional)

    def test_any_input_gets_a_consistent_answer(self):
        generator = random.Random(0)
        pick = generator.choice
        for _ in range(300):
            size = pick((1, 20, 60))
            ratios = pick(([(0, 0)], [(1, 1)], [(0, 0), (0, 2), (3, 3)], [(0.9, 1), (0.85, 1)]))
            candidates = [
                Candidate(
                    f"run{index}",
                    [generator.choices(ratios, k=size) for _ in range(pick((1, 1, 3)))],
                    pick((None, 0, 0.0004, 3)),
                    pick((None, 1, 8)),
                )
                for index in range(pick((1, 2, 5)))
            ]
            values = ((0.6,), (5,), (0, 0.1), (9,), (0, 2))
            terms = Terms(*(pick((None, None, *each)) for each in values))
            clusters = pick(((), [0] * size, [n // 4 for n in range(size)]))
            found = recommend(candidates, terms, clusters)
            self.assertEqual(found.choice is not None, found.outcome == "recommended")
            self.assertLessEqual(len(answer_lines(found)), 4)
            said = " ".join([*answer_lines(found), *details(found)])
            self.assertNotRegex(said, r"\bNone\b(?! qualifies)|\bnan\b|\binf\b")
            self.assertEqual(found, recommend(candidates[::-1], terms, clusters))


class ReasonTest(unittest.TestCase):
    def test_a_choice_is_provisional_until_the_margin_is_shown(self):
        def runs(documents):
            patterns = ([20, 18, 14, 20, 18], [14, 20, 20, 18, 18])
            return [
                Candidate(name, [[(pattern[n % 5], 20) for n in range(documents)]], cost)
                for name, pattern, cost in zip(("dear", "cheap"), patterns, (10, 1))
            ]

        small = recommend(runs(50)).choice
        self.assertEqual((small.within_margin, small.provisional), (False, True))
        self.assertRegex(
            reason(runs(50)),
            r"^Use cheap, .* \(provisional\)\. 20 of 50 documents \(40.0%\) come out fully right\."
            r".* not shown to be within the margin of 0\.02: .* label about \d+ documents in all",
        )
        large = runs(small.documents_for_margin)
        self.assertFalse(recommend(large).choice.provisional)
        self.assertIn("no rival is better by more than your margin", reason(large, margin=0.02))

    def test_a_minimum_met_only_by_the_estimate(self):
        for minimum, shown in ((0.899, False), (0.8, True)):
            runs = [run("only", 1, 1, 50)]
            self.assertIs(recommend(runs, Terms(minimum)).choice.min_score_shown, shown)
            said = reason(runs, min_score=minimum)
            self.assertEqual("not shown to meet your minimum" in said, not shown)

    def test_cost_latency_failures_and_volume(self):
        said = reason([run("only", 1, 0.004, p95_s=2.5, failure_rate=0.015)], volume=500_000)
        for words in (
            "$0.0040 per",
            "2.5 s",
            "1.5% get no usable answer",
            "a month would cost $2.",
        ):
            self.assertIn(words, said)

    def test_none_qualifies_says_what_each_misses(self):
        runs = [run("slow", 0, 1, 40, p95_s=9), run("weak", 1, 1, 40, p95_s=1)]
        said = reason(runs, min_score=0.9005, max_p95_s=5)
        self.assertIn("Over the p95 limit of 5 s: slow (9.0 s).", said)
        self.assertIn("Under the minimum of 0.9005: weak (0.900).", said)
        self.assertIn("more documents could still show", said)

    def test_equal_scores_are_not_reported_as_a_lead(self):
        said = reason([run("a", 0, 1, 25), run("b", 0, None, 25)])
        self.assertRegex(said, r"level with b\. .* cost of b is unknown")

    def test_the_monthly_cost_is_compared_with_the_best_runs(self):
        said = reason([run("dear", 1, 10), run("cheap", 1.01, 2)], volume=3000)
        self.assertIn("would cost $6.00, against $30.00 with dear.", said)

    def test_repeats_are_reported(self):
        repeated = Candidate("a", [[(right, 10)] * 30 for right in (7, 8, 9)])
        self.assertIn("0.700 to 0.900 (standard deviation 0.100)", reason([repeated]))

    @needs_data
    def test_the_published_runs(self):
        figures = published()["runs"]
        runs = [
            Candidate(name, [series], figures[name]["usd_per_1000_docs"])
            for name, series in published_series().items()
        ]
        for candidates in (runs, [each for each in runs if each.name != "rules"]):
            for words in (
                "Use gpt-6-luna, at $0.42 per 1,000 documents (provisional).",
                "claude-sonnet-5, at $14.88",
                "claude-sonnet-5 pays for itself if a document with an error costs more than about "
                "$0.60, though",
            ):
                self.assertIn(words, reason(candidates))
