import random
import unittest
from collections import Counter
from itertools import permutations

from support import needs_module

from extraction_bench.fields.matching import assign
from extraction_bench.fields.types import field_from_spec


def lines(tolerance=0):
    fields = {
        "item": {"type": "text"},
        "amount": {"type": "money", "tolerance": tolerance},
        "tags": {"type": "identifier", "many": True},
    }
    return field_from_spec("lines", {"type": "object", "many": True, "fields": fields})


def draw_lines(chance, most):
    return [
        {
            "item": chance.choice(["a", "b", "c", None]),
            "amount": chance.randrange(5),
            "tags": chance.choices("xyz", k=chance.randrange(3)),
        }
        for _ in range(chance.randrange(most + 1))
    ]


def shared_leaves(a, b, tolerance):
    tags = sum((Counter(a["tags"]) & Counter(b["tags"])).values())
    item = a["item"] is not None and a["item"] == b["item"]
    return tags + item + (abs(a["amount"] - b["amount"]) <= tolerance)


def pairs(field, expected, answered):
    return field.pair(field.read(expected), field.read(answered))


def outcomes(found):
    return Counter((p.field.name, bool(p.expected), bool(p.answered), p.same) for p in found)


class AssignTest(unittest.TestCase):
    def test_matches_exhaustive_search(self):
        chance = random.Random(1)
        for _ in range(200):
            rows = chance.randint(1, 4)
            columns = chance.randint(rows, 5)
            weights = [[chance.randrange(6) for _ in range(columns)] for _ in range(rows)]
            totals = {
                order: sum(row[column] for row, column in zip(weights, order))
                for order in permutations(range(columns), rows)
            }
            best = max(weights[0])
            for seeds in ([], [(0, weights[0].index(best), best)]):
                chosen = assign(rows, columns, weights.__getitem__, seeds)
                self.assertEqual(totals[tuple(chosen)], max(totals.values()))


class PairTest(unittest.TestCase):
    @needs_module("scipy")
    def test_line_items_agree_with_scipy(self):
        from scipy.optimize import linear_sum_assignment

        chance = random.Random(2)
        for tolerance in (0, 1) * 60:
            expected, answered = draw_lines(chance, 14), draw_lines(chance, 14)
            weights = [[shared_leaves(a, b, tolerance) for b in answered] for a in expected]
            chosen = zip(*linear_sum_assignment(weights, maximize=True)) if expected else ()
            found = pairs(lines(tolerance), expected, answered)
            self.assertEqual(sum(p.same for p in found), sum(weights[i][j] for i, j in chosen))

    def test_order_changes_no_count_and_every_leaf_appears_once(self):
        chance = random.Random(3)
        for tolerance in (0, 1) * 50:
            field = lines(tolerance)
            expected, answered = draw_lines(chance, 6), draw_lines(chance, 6)
            before = pairs(field, expected, answered)
            for side in (expected, answered):
                chance.shuffle(side)
                for line in side:
                    chance.shuffle(line["tags"])
            self.assertEqual(outcomes(pairs(field, expected, answered)), outcomes(before))
            leaves = Counter(claim for _, _, claim in field.leaves(field.read(answered)))
            self.assertEqual(Counter(p.answered for p in before if p.answered), leaves)

    def test_one_changed_leaf_in_a_thousand_lines_costs_that_leaf(self):
        expected = [{"item": f"part {n}", "amount": n % 7} for n in range(1000)]
        answered = [dict(line) for line in reversed(expected)]
        answered[0]["amount"] = 99
        for tolerance in (0, "0.01"):
            found = pairs(lines(tolerance), expected, answered)
            self.assertEqual(len(found), 2000)
            self.assertEqual([p.path for p in found if not p.same], ["lines[999].amount"])

    def test_scalars_are_multisets_with_a_maximum_matching(self):
        table = [
            ({"type": "text"}, "a; a; b", "B; A; c; d", 2, 4),
            ({"type": "number", "tolerance": 1}, "1; 2", "2; 3", 2, 2),
            ({"type": "money"}, "5; €5", "5; £5", 2, 2),
            ({"type": "money"}, "€5; €5", "£5; 5", 1, 2),
            ({"type": "text"}, "", "", 0, 0),
        ]
        for spec, expected, answered, same, count in table:
            with self.subTest(expected=expected, answered=answered):
                found = pairs(field_from_spec("x", {**spec, "many": True}), expected, answered)
                self.assertEqual((sum(p.same for p in found), len(found)), (same, count))
