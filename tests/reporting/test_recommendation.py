import random
import unittest

from stats.test_intervals import published, published_series
from support import needs_data

from extraction_bench.reporting.decision import Candidate, Terms
from extraction_bench.reporting.recommendation import recommend


def run(name, wrong, cost, documents=200, **facts):
    """A run with ten items a document, of which it always gets `wrong` wrong."""
    return Candidate(name, [[(10 - wrong, 10)] * documents], cost, **facts)


def chosen(candidates, **terms):
    found = recommend(candidates, Terms(**terms))
    return found.choice.standing.run.name if found.choice else found.outcome


class ChoiceTest(unittest.TestCase):
    def test_who_is_chosen(self):
        dear = run("dear", 1, 10, p95_s=9)
        tied, weak = run("tied", 1.1, 2, p95_s=2), run("weak", 2, 1, p95_s=1)
        cases = [
            ("cheapest of those that tie", [dear, tied, weak], {}, "tied"),
            ("a proven gap outweighs cost", [dear, weak], {}, "dear"),
            ("unless the margin accepts it", [dear, weak], {"margin": 0.12}, "weak"),
            ("a margin smaller than the gap", [dear, weak], {"margin": 0.09}, "dear"),
            ("an unknown cost is not lowest", [dear, run("x", 0.9, None)], {}, "dear"),
            ("but it can be plainly best", [dear, run("x", 0, None)], {}, "x"),
            ("no costs: the best", [run("a", 1.1, None), run("b", 1, None)], {}, "b"),
            ("equal costs: the best", [run("a", 1.1, 0), run("b", 1, 0)], {}, "b"),
            ("nothing right", [run("a", 10, 1), run("b", 10, 2)], {}, "none_qualifies"),
            ("under the minimum", [dear, tied], {"min_score": 0.9}, "dear"),
            ("the best is too slow", [dear, weak], {"max_p95_s": 5}, "weak"),
            ("latency unknown", [dear, run("x", 1, 0)], {"max_p95_s": 9}, "dear"),
            ("none is good enough", [dear, tied], {"min_score": 0.95}, "none_qualifies"),
            ("no runs", [], {}, "none_qualifies"),
        ]
        for why, candidates, terms, expected in cases:
            with self.subTest(why):
                self.assertEqual(chosen(candidates, **terms), expected)
                self.assertEqual(chosen(candidates[::-1], **terms), expected)

    def test_a_smoke_test_recommends_nothing(self):
        for documents in (0, 2, 10):
            found = recommend([run("model", 1, 5, documents), run("free", 5, 0, documents)])
            self.assertEqual((found.outcome, found.choice), ("too_few_documents", None))
            self.assertIn("Too few documents to tell", found.reason)

    def test_a_wide_interval_does_not_count_as_a_tie(self):
        model = Candidate("model", [[(1, 1)] * 21 + [(0, 1)] * 3], 5)
        free = Candidate("free", [[(0, 1)] * 8 + [(1, 1)] * 16], 0)
        found = recommend([model, free])
        self.assertEqual((found.outcome, found.choice), ("too_few_documents", None))
        self.assertRegex(found.reason, r"too wide to call a tie\. About \d+ documents")

    def test_a_clear_comparison_of_thirty_gets_an_answer(self):
        runs = [run("dear", 1, 10, 30), run("cheap", 1.2, 1, 30), run("free", 5, 0, 30)]
        self.assertEqual(chosen(runs), "cheap")

    def test_the_shortfall_counts_a_rival_that_is_not_top(self):
        erratic = Candidate("erratic", [[(10, 10), (3.8, 10)] * 20], 9)
        found = recommend([run("top", 3, 10, 40), erratic, run("cheap", 3.05, 1, 40)])
        self.assertGreater(found.choice.shortfall, found.choice.behind.interval.high + 0.01)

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
            terms = Terms(pick((None, 0.6)), pick((None, 5)), pick((None, 0, 0.1)), pick((None, 9)))
            found = recommend(candidates, terms)
            self.assertEqual(found.choice is not None, found.outcome == "recommended")
            self.assertNotRegex(found.reason, r"\bNone\b(?! qualifies)|\bnan\b|\binf\b")
            self.assertEqual(found, recommend(candidates[::-1], terms))


class ReasonTest(unittest.TestCase):
    def test_a_margin_is_shown_or_open(self):
        def decide(documents):
            runs = [run("dear", 1, 10, documents), run("cheap", 1.1, 1, documents)]
            return recommend(runs, Terms(margin=0.03))

        small = decide(50)
        self.assertIs(small.choice.within_margin, False)
        self.assertRegex(
            small.reason,
            r"^The provisional choice is cheap, [^:]*: it is not shown to be within your margin of "
            r"0\.03\. .* about 160 documents",
        )
        self.assertNotIn("is real", small.reason)
        large = decide(small.choice.documents_for_margin)
        self.assertIs(large.choice.within_margin, True)
        self.assertRegex(large.reason, "^Use cheap, .* It is shown to be within your margin")

    def test_a_minimum_met_only_by_the_estimate(self):
        for minimum, shown in ((0.89, False), (0.8, True)):
            found = recommend([run("only", 1, 1, 50)], Terms(min_score=minimum))
            self.assertIs(found.choice.min_score_shown, shown)
            self.assertEqual("not shown to meet your minimum" in found.reason, not shown)

    def test_cost_latency_failures_and_volume(self):
        only = run("only", 1, 0.004, p95_s=2.5, failure_rate=0.015)
        found = recommend([only], Terms(volume=500_000))
        self.assertAlmostEqual(found.choice.monthly_usd, 2)
        for words in ("$0.0040 per 1,000", "2.50 s", "1.5%", "500,000 documents a month", "$2.00"):
            self.assertIn(words, found.reason)

    def test_none_qualifies_says_what_each_misses(self):
        runs = [run("slow", 0, 1, 40, p95_s=9), run("weak", 1, 1, 40, p95_s=1)]
        reason = recommend(runs, Terms(min_score=0.905, max_p95_s=5)).reason
        self.assertIn("Over the p95 limit of 5 s: slow (9 s).", reason)
        self.assertIn("Under the minimum of 0.905: weak (0.900).", reason)
        self.assertIn("more documents could still show", reason)

    def test_equal_scores_are_not_reported_as_a_lead(self):
        reason = recommend([run("a", 0, 1, 25), run("b", 0, None, 25)]).reason
        self.assertRegex(
            reason, r"level with b\. Equal scores do not prove .* cost of b is unknown"
        )

    def test_the_monthly_cost_is_compared_with_the_best_runs(self):
        reason = recommend([run("dear", 1, 10), run("cheap", 1.1, 2)], Terms(volume=3000)).reason
        self.assertIn("would cost $6.00, against $30.00 with dear.", reason)

    def test_repeats_are_reported(self):
        repeated = Candidate("a", [[(right, 10)] * 30 for right in (7, 8, 9)])
        self.assertIn("0.700 to 0.900 (standard deviation 0.100)", recommend([repeated]).reason)

    @needs_data
    def test_the_published_runs(self):
        figures = published()["runs"]
        runs = [
            Candidate(name, [series], figures[name]["usd_per_1000_docs"])
            for name, series in published_series().items()
        ]
        for candidates in (runs, [each for each in runs if each.name != "rules"]):
            found = recommend(candidates)
            self.assertTrue(0.04 < found.choice.shortfall < 0.06)
            for words in (
                "Use gpt-6-luna, at $0.42 per 1,000 documents",
                "claude-sonnet-5, at $14.88",
                "could be up to about 0.05 worse",
                "About 650 documents",
            ):
                self.assertIn(words, found.reason)
            separated = [s.run.name for s in found.standings[1:] if s.behind_top.verdict != "open"]
            self.assertEqual(separated, ["rules"] * (len(candidates) - 6))
