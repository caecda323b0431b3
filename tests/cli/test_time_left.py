"""The progress line's time left, on a scripted clock."""

import unittest

from extraction_bench.cli.console import TimeLeft


def told(done_at, total, seconds):
    clock = TimeLeft(0, done_at(0))
    return [clock.seconds(t, done_at(t), total - done_at(t)) for t in range(seconds + 1)]


class TimeLeftTest(unittest.TestCase):
    def test_a_steady_pace_counts_down_from_where_a_resumed_run_stood(self):
        self.assertEqual(told(lambda t: 50 + 2 * t, 60, 5), [None, None, 3, 2, 1, None])

    def test_an_opening_burst_is_ignored(self):
        self.assertEqual(told(lambda t: 40 + t if t else 0, 83, 5)[-1], 38)

    def test_a_slow_model_gets_a_figure_from_its_first_answer_on(self):
        figures = told(lambda t: t // 60, 10, 300)
        self.assertEqual((figures[59], figures[60], figures[300]), (None, 540, 300))
        self.assertNotIn(None, figures[60:])
