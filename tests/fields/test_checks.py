import random
import unittest
from decimal import Decimal
from fractions import Fraction

from extraction_bench.errors import InputError
from extraction_bench.fields.checks import amounts, parse_check, path_problem
from extraction_bench.fields.types import field_from_spec

MONEY = {"type": "money"}
SPECS = {
    **dict.fromkeys(["total", "sales tax", "größe", "sum", "no. 1", "blank"], MONEY),
    "vendor": {"type": "name"},
    "lines": {"type": "object", "many": True, "fields": {"amount": MONEY}},
}
FIELDS = {name: field_from_spec(name, spec) for name, spec in SPECS.items()}
ANSWER = {"total": "$0.30", "sales tax": 0, "größe": 3, "sum": "1" + "0" * 40, "no. 1": 1}
ANSWER["lines"] = [{"amount": "0.10"}, {"amount": "0.20"}]
CELLS = {name: FIELDS[name].read(raw) for name, raw in ANSWER.items()}


def evaluate(spec):
    return parse_check(spec).evaluate(lambda path: amounts(FIELDS, CELLS, path))


class CheckTest(unittest.TestCase):
    def test_verdicts(self):
        table = [
            ("total = sum(lines.amount) + `sales tax`", True),
            ("`no. 1` / größe * 3 == 1", True),
            ("sum + total = sum", False),
            ("total <= 0.3", True),
            ("total >= .31", False),
            ({"rule": "total >= 0.31", "tolerance": "0.01"}, True),
            ({"rule": "total = 0.28", "tolerance": 0.01}, False),
            ("total / `sales tax` = 1", None),
            ("total = lines.amount", None),
            ("total = " + " + ".join(["0"] * 400), False),
        ]
        for spec, holds in table:
            with self.subTest(spec):
                self.assertIs(evaluate(spec).holds, holds)
                self.assertEqual(parse_check(parse_check(spec).spec()), parse_check(spec))

    def test_a_result_shows_its_difference_or_what_is_missing(self):
        self.assertEqual(
            [str(n) for n in evaluate("total = größe")[2:5]], ["0.30", "3.00", "-2.70"]
        )
        result = evaluate("total = blank + sum(blank)")
        self.assertEqual((result.holds, result.missing), (None, ("blank",)))

    def test_precedence_is_pythons(self):
        chance = random.Random(1)

        def draw(depth):
            if not depth:
                return chance.choice(["a", "b", "-a"])
            form = chance.choice(["{} {} {}", "({} {} {})", "-({} {} {})"])
            return form.format(draw(depth - 1), chance.choice("+-*"), draw(depth - 1))

        for formula in [f"{draw(3)} / b / a" for _ in range(100)]:
            expected = eval(formula, {"a": Fraction(2), "b": Fraction(5)})
            result = parse_check(f"{formula} = 0").evaluate(
                lambda n: [Decimal(2 if n == "a" else 5)]
            )
            self.assertEqual(result.left, expected)

    def test_bad_rules_say_what_is_wrong(self):
        table = [
            ("total", "found the end"),
            ("sales tax = 1", "found 'tax' at character 7"),
            ("a = b = c", "an operator or the end"),
            ("a = (b", "expected '[)]'"),
            ("a = b ** 2", "a field or a number"),
            ("a = max(b)", "only function"),
            ("1 = 1", "names no field"),
            ("a = " + "(" * 500 + "b" + ")" * 500, "levels deep"),
            ("a = " + "b + " * 5000, "Split it"),
            ({"rule": "a = b", "tolerence": 1}, "mean 'tolerance'"),
            ({"rule": "a = b", "tolerance": "NaN"}, "at least 0"),
            (5, "a rule such as"),
        ]
        for spec, message in table:
            with self.subTest(message), self.assertRaisesRegex(InputError, message):
                parse_check(spec)

    def test_paths_must_lead_to_numbers(self):
        self.assertIsNone(path_problem(FIELDS, "lines.amount"))
        table = {
            "lines.amont": "mean 'amount'",
            "lines": "is an object",
            "total.net": "no fields of its own",
            "vendor": "type name",
        }
        for path, message in table.items():
            self.assertIn(message, path_problem(FIELDS, path))
