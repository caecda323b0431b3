import random
import unittest
from fractions import Fraction

from extraction_bench.suites.finqa.programs import ProgramError, run_program, show_value

TABLE = [
    ["", "2023", "2024"],
    ["sales", "$ 1", "$ 2"],
    ["sales", "$ 1,200", "$ -200 ( 200 )"],
    ["margin", "10% ( 10 % )", "30% ( 30 % )"],
    ["plant, net", "4", "6"],
    ["notes", "3", "n/a"],
    ["heading"],
    [],
]


class ProgramTest(unittest.TestCase):
    def test_results(self):
        cases = [
            ("steps refer back", "subtract(5829, 5735), divide(#0, 5735)", 0.01639),
            ("only the last value is rounded", "divide(1, 3000000), multiply(#0, 3000000)", 1),
            ("thousands separators", "add(1,200, 3,000.5)", 4200.5),
            ("no spaces", "add(1,2),add(#0,4)", 7),
            ("line breaks", " add(1, 2) ,\n add(#0, 4)\n", 7),
            ("no leading zero", "multiply(.455, 2)", 0.91),
            ("percent", "multiply(200, 7.5%)", 15),
            ("constants", "multiply(const_100, const_m1)", -100),
            ("power", "exp(9, 0.5)", 3),
            ("greater", "greater(2, 1)", "yes"),
            ("equal is not greater", "greater(1, 1)", "no"),
            ("the last row wins, and a cell ends at its bracket", "table_sum(sales, none)", 1000),
            ("percent cells", "table_average(margin, none)", 0.2),
            ("comma in a label", "table_max(plant, net, none)", 6),
            ("minimum", "table_min(sales, none)", -200),
        ]
        for why, program, expected in cases:
            with self.subTest(why):
                self.assertEqual(run_program(program, TABLE), expected)

    def test_a_failure_names_its_step(self):
        cases = [
            ("add(1, 2), divide(#0, 0)", 1, "division by zero"),
            ("add(1, 2), add(#1, 1)", 1, "no earlier step"),
            ("add(#-1, 1)", 0, "no earlier step"),
            ("add(1, 2), subtact(#0, 1)", 1, "Did you mean 'subtract'"),
            ("add(1, 2, 3)", 0, "two operands"),
            ("add(1,000,2)", 0, "two operands"),
            ("add(1)", 0, "two operands"),
            ("add(1, two)", 0, "'two' is not a number"),
            ("add(nan, 1)", 0, "not a number"),
            ("add(1, 2) add(3, 4)", 0, "comma"),
            ("add(1, 2), divide(add(1, 2), 3)", 1, "do not nest"),
            ("greater(2, 1), add(#0, 1)", 1, "'yes', not a number"),
            ("exp(-8, 0.5)", 0, "not a real number"),
            ("exp(10, 400)", 0, "too large"),
            ("multiply(1e300, 1e300)", 0, "too large"),
            ("exp(9, 9), exp(9, #0)", 1, "exponent"),
            ("table_sum(Sales, none)", 0, "Did you mean 'sales'"),
            ("table_sum(notes, none)", 0, "'n/a' is not a number"),
            ("table_max(heading, none)", 0, "no cells"),
            (" ", None, "empty"),
            ("add(1, 1), " * 101, None, "more than 100 steps"),
            (f"add({'9' * 10**6}, 1)", None, "characters"),
        ]
        for program, step, words in cases:
            with self.subTest(program[:40]):
                with self.assertRaises(ProgramError) as caught:
                    run_program(program, TABLE)
                self.assertEqual(caught.exception.step, step)
                self.assertIn(words, str(caught.exception))

    def test_a_table_step_says_when_there_is_no_table(self):
        with self.assertRaisesRegex(
            ProgramError, r"step #0, 'table_sum\(a, none\)'.*needs a table"
        ):
            run_program("table_sum(a, none)")

    def test_random_chains_agree_with_exact_arithmetic(self):
        operations = {"add": Fraction.__add__, "subtract": Fraction.__sub__}
        operations.update(multiply=Fraction.__mul__, divide=Fraction.__truediv__)
        dice = random.Random(7)
        for _ in range(200):
            steps, value = ["add(1, 2)"], Fraction(3)
            for index in range(dice.randint(1, 4)):
                name, number = dice.choice(list(operations)), dice.randint(1, 99)
                steps.append(f"{name}(#{index}, {number})")
                value = operations[name](value, Fraction(number))
            self.assertAlmostEqual(run_program(", ".join(steps)), float(value), delta=6e-6)

    def test_results_are_shown_in_plain_digits(self):
        shown = [
            show_value(value)
            for value in (100.0, 1e-5, run_program("subtract(0, 1e-9)"), -2.5, "no")
        ]
        self.assertEqual(shown, ["100", "0.00001", "0", "-2.5", "no"])
