import json
import unittest
from datetime import date, datetime
from decimal import Decimal

from support import DATA, cases, needs_data

from extraction_bench.fields.field import AmbiguousError, UnreadableError
from extraction_bench.fields.keys import match_keys
from extraction_bench.fields.types import field_from_spec


def make(kind, **options):
    return field_from_spec("x", {"type": kind, **options})


def verdict(field, a, b):
    try:
        (pair,) = field.pair(field.read(a), field.read(b))
    except AmbiguousError:
        return "ambiguous"
    return "same" if pair.same else "different"


class ReadingTest(unittest.TestCase):
    def assert_reads(self, field, table):
        for expected, spellings in table:
            for raw in spellings:
                with self.subTest(raw):
                    self.assertEqual(field.canonical(field.read(raw)), expected)

    def assert_refuses(self, field, raws):
        for raw in raws:
            with self.subTest(ascii(raw)[:60]), self.assertRaises(UnreadableError):
                field.read(raw)

    def assert_verdicts(self, field, same=(), different=()):
        for expected, pairs in (("same", same), ("different", different)):
            for a, b in pairs:
                with self.subTest(a=a, b=b):
                    self.assertEqual(verdict(field, a, b), expected)
                    self.assertEqual(verdict(field, b, a), expected)


class CasesTest(unittest.TestCase):
    def test_every_case(self):
        for case in cases("values"):
            with self.subTest(case["id"]):
                field = make(case["type"], **case.get("options", {}))
                self.assertEqual(verdict(field, case["a"], case["b"]), case["expect"])


class NumberTest(ReadingTest):
    def test_currency_marks(self):
        before = ["$", "US$", "US $ ", "USD", "usd ", "RM", "RM ", "Rs.", "Rs. ", "CHF ", "Fr. "]
        before += ["kr ", "€", "£", "R$ ", "₹", "A$", "U.S.$", "CAD $", "EUR€"]
        after = [" kr", " kr.", "€", " EUR", " zł", " Kč", " dollars", " US dollars", "円", " $"]
        spellings = [f"{mark}1,234.50" for mark in before] + [f"1.234,50{mark}" for mark in after]
        self.assert_reads(make("money"), [("1234.50", [*spellings, "$1,234.50 USD"])])

    def test_signs(self):
        negative = [
            "-$5",
            "$-5",
            "($5)",
            "$(5)",
            "$ (5.00)",
            "(5 EUR)",
            "(5) EUR",
            "5-",
            "5.00- EUR",
        ]
        negative += ["5 €-", "– 5", "−5", "EUR -5", -5, -5.0]
        positive = ["+5", "5,-", "5.-", "Fr. 5.–", "Rs. 5/-", "５", "5e0"]
        table = [("-5.00", negative), ("5.00", positive), ("0.00", ["-0", "(0.00)"])]
        self.assert_reads(make("money"), table)

    def test_decimal_marks(self):
        either = [
            ("1234567", ["1,234,567", "1.234.567", "1 234 567", "1’234’567", "12,34,567"]),
            ("1234.567", ["1,234.567", "1.234,567", "1 234,567", "1234,567", "1234.567"]),
            ("0.125", ["0,125", "0.125", ".125", Decimal("0.125")]),
            ("99.95", ["99,95", "99.95"]),
            ("1250", ["1.250,-", "1,250.-", "1250."]),
        ]
        for options in ({}, {"decimal": "."}, {"decimal": ","}):
            self.assert_reads(make("number", **options), either)
        self.assert_reads(make("number"), [("1250", ["1,250"]), ("1.25", ["1.250"])])
        commas = [("1250", ["1.250"]), ("1.25", ["1,250", Decimal("1.250")])]
        self.assert_reads(make("number", decimal=","), commas)

    def test_refusals(self):
        grouping = [
            "1,23,4",
            "12,34.5",
            "1.2.3",
            "1,234,56",
            "1 23",
            "1,234.567,8",
            "1,,234",
            "0,123,456",
        ]
        signs = ["--5", "(-5)", "(5", "5)", "-5-", "-", "5-7", "1_000", "12²", "½"]
        words = ["about 5", "5 apples", "$5 EUR", "5%", "NaN", "Infinity", "$", "0x10"]
        absurd = ["1e999999999", "1e9999", "1e-9999", "9" * 10**6, 10**200, Decimal("1e999999")]
        kinds = [True, [5, 6], {"type": "number"}, float("inf"), Decimal("NaN"), Decimal("sNaN")]
        self.assert_refuses(make("money"), grouping + signs + words + absurd + kinds)
        self.assert_refuses(make("number"), ["5k", "5 ft"])
        self.assert_refuses(make("percent"), ["$5", "5%%"])

    def test_percent_is_in_points(self):
        table = [("12.5", ["12.5%", "12,5 %", "12.5 per cent", 12.5]), ("-3", ["(3%)", "(3)%"])]
        self.assert_reads(make("percent"), table)

    def test_tolerance_is_exact_beyond_28_digits(self):
        big = "1" + "0" * 40
        self.assert_verdicts(
            make("money", tolerance="0.01"),
            same=[(f"{big}.01", big), ("$5.00", "4.99")],
            different=[(f"{big}.02", big), ("0", "0.01" + "0" * 35 + "1"), ("$5", "€5")],
        )
        self.assert_reads(make("money"), [(f"-{big}.01", [f"({big}.01)"])])

    def test_currencies(self):
        self.assert_verdicts(
            make("money"),
            same=[("$5", "CAD 5"), ("RM5", "5 MYR"), ("5 kr", "NOK 5"), ("£5", "5")],
            different=[("US$5", "CAD 5"), ("$5", "£5"), ("$5 USD", "A$5"), ("5 kr", "€5")],
        )


class DateTest(ReadingTest):
    def test_spellings(self):
        spellings = """2024-03-18|2024/3/18|2024.03.18|20240318|18032024|03182024|
        18/03/2024|18.3.24|3/18/24|
        18-03-24|18. 3. 2024|18 03 2024|18 MAR 2024|18MAR24|18-Mar-24|18/Mar/2024|2024-Mar-18|
        Mar 18 2024|March 18th, 2024|March 18,2024|Mar-18-2024|18th of March 2024|18 Mar '24|
        Monday, March 18, 2024|
        Mon, 18 Mar 2024 09:30:00 GMT|18 March 2024 (Monday)|(18/03/2024)|
        2024-03-18T00:00:00Z|
        2024-03-18T23:30:00.123-05:00|2024-03-18 14:30|3/18/2024 12:00:00 AM|
        20240318T143000Z|the eighteenth day of March, 2024|18. März 2024|Montag, den 18. März 2024|
        lundi 18 mars 2024|18 de marzo de 2024|18 de março de 2024|18 maart 2024|18 marca 2024 r.|
        2024年3月18日|March 18, 2024.|March 18, 2024 at 5 pm"""
        raws = [text.strip() for text in spellings.split("|")]
        raws += [20240318, date(2024, 3, 18), datetime(2024, 3, 18)]
        table = [
            ("2024-03-18", raws),
            ("2024-08-01", ["1er août 2024", "1º de agosto de 2024", "August first, 2024"]),
            ("2019-12-20", ["20122019"]),
            ("2068-01-13", ["13/01/68"]),
            ("1969-01-13", ["13/01/69"]),
        ]
        self.assert_reads(make("date"), table)

    def test_refusals(self):
        partial = [
            "2024",
            2024,
            "2024-03",
            "March 2024",
            "18 March",
            "March 18",
            "03/2024",
            "2024-W12-1",
        ]
        impossible = [
            "2023-02-29",
            "31/04/2024",
            "13/13/2024",
            "2024-18-03",
            "0000-01-01",
            "0/1/24",
        ]
        other = ["18/03-2024", "18 jui 2024", "about 2024-03-18", "2024-03-18 or 2024-03-19", 45369]
        other += [
            "18/03/202",
            "18/03/20245",
            "2024-03-18T25:00",
            "1-3 March 2024",
            True,
            "9" * 10**6,
        ]
        self.assert_refuses(make("date"), partial + impossible + other)

    def test_an_ambiguous_date_names_the_date_order_option(self):
        for raw in ("03/04/24", "3.4.2024", "03042024"):
            with self.assertRaises(AmbiguousError) as caught:
                make("date").read(raw)
            self.assertEqual(caught.exception.option, "date_order")

    def test_an_unambiguous_date_ignores_date_order(self):
        self.assert_reads(make("date", date_order="dmy"), [("2017-12-28", ["12/28/2017"])])

    @needs_data
    def test_receipt_labels_agree_with_strptime(self):
        formats = (
            "%d/%m/%y",
            "%d/%m/%Y",
            "%d-%m-%y",
            "%d-%m-%Y",
            "%Y-%m-%d",
            "%d %b %Y",
            "%m/%d/%Y",
        )
        paths = sorted((DATA / "sroie/data/key").glob("*.json"))
        self.assertTrue(paths)
        for path in paths:
            raw = json.loads(path.read_text(encoding="utf-8"))["date"]
            expected = next(filter(None, (strptime(raw, form) for form in formats)))
            self.assert_reads(make("date", date_order="dmy"), [(expected, [raw])])


def strptime(text, form):
    try:
        return datetime.strptime(text, form).date().isoformat()
    except ValueError:
        return None


class DurationTest(ReadingTest):
    def test_spellings(self):
        two = [
            "2 years",
            "two-year",
            "Two (2) Years",
            "2 (two) yrs.",
            "2_years",
            "2 year(s)",
            "P2Y",
        ]
        two += [{"number": "two", "unit": "Year"}, {"Value": 2.0, "Unit": "yr"}, "2years"]
        table = [
            ({"number": 2, "unit": "years"}, [*two, '{"number": 2, "unit": "years"}']),
            ({"number": 1.5, "unit": "years"}, ["1.5 years", "1,5 years", "one and a half years"]),
            ({"number": 1, "unit": "months"}, ["a month", "one calendar month"]),
            ({"number": 180, "unit": "days"}, ["one hundred and eighty (180) days", "180-day"]),
            ({"number": 24, "unit": "months"}, ["twenty-four months", "twenty four months'"]),
            (None, [{"number": None, "unit": None}]),
        ]
        self.assert_reads(make("duration"), table)

    def test_refusals(self):
        texts = ["2", 2, "years", "-2 years", "two (3) years", "1 year 6 months", "5 business days"]
        objects = [{"number": 2}, {"number": 6, "unit": "pallets"}, {"number": -1, "unit": "days"}]
        objects += [{"number": True, "unit": "days"}, {"number": None, "unit": "days"}, {}]
        self.assert_refuses(make("duration"), [*texts, *objects, "48 hours", "2-3 years"])

    def test_own_units(self):
        field = make("duration", units=["hours", "business days"])
        table = [({"number": 1, "unit": "business days"}, ["one business day"])]
        self.assert_reads(field, [*table, ({"number": 48, "unit": "hours"}, ["48 hrs"])])
        self.assert_refuses(field, ["2 days"])


class TextTest(ReadingTest):
    def test_text_keeps_its_content(self):
        for text in ("  Two\n lines ", "{not json}", '["a"]', '{"value": 1}', "None left", "NA"):
            self.assert_reads(make("text"), [(text, [text])])
        self.assert_refuses(make("text"), ["half \udc9a", True, ["a", "b"], {"type": "string"}])

    def test_identifiers_keep_their_digits(self):
        self.assert_reads(make("identifier"), [("731", [731, 731.0]), ("7.10", [Decimal("7.10")])])
        self.assert_refuses(make("identifier"), [Decimal("4.512E+17"), 4.512e17, True])

    def test_names(self):
        same = [
            ("J. P. Marlow & Co., Ltd.", "JP Marlow and Company Limited"),
            ("Vitamin C, L.L.C.", "Vitamin C Limited Liability Company"),
            ("O’Dell-Finch Corp", "ODell Finch Corporation"),
            ("Tessaly G.m.b.H.", "Tessaly GmbH"),
            ("Kedai Sdn. Bhd.", "KEDAI SENDIRIAN BERHAD"),
            ("A&B S. A.", "A and B SA"),
            ("Brindle L. L. C.", "Brindle LLC"),
        ]
        different = [
            ("Velmora Corp", "Velmora Inc"),
            ("Velmora", "Velmora Inc"),
            ("Limited Editions", "Ltd Editions"),
            ("Ann Aline", "Anna Line"),
            ("Orbit+", "Orbit"),
            ("?", "!"),
        ]
        self.assert_verdicts(make("name"), same, different)

    def test_matching_rules(self):
        rules = {"replace": {",": "", "&": " and ", "_": " "}, "ignore_prefixes": ["State of"]}
        field = make("name", strict=True, **rules)
        self.assert_verdicts(
            field,
            same=[("A_and_B_Inc.", "A&B, Inc."), ("New_York", "STATE OF New York")],
            different=[
                ("A Inc.", "A Inc"),
                ("A Inc", "A Incorporated"),
                ("State offices", "fices"),
            ],
        )
        self.assertEqual(field.schema(True), make("name").schema(True))

    def test_choices(self):
        field = make("enum", values=["None", "Low", "mW", "MW", 3])
        table = [("None", ["none"]), ("Low", [" LOW "]), ("MW", ["MW"]), ("3", [3])]
        self.assert_reads(field, [*table, (None, [None, "N/A", ""])])
        self.assert_refuses(field, ["mw", "Lo", True])
        self.assert_reads(make("boolean"), [(True, [True, "Y", 1]), (False, [False, " no", "0"])])
        self.assert_refuses(make("boolean"), [2, "maybe", Decimal("sNaN")])


class KeysTest(unittest.TestCase):
    def test_a_key_matches_only_with_one_reading(self):
        names = ["invoice_id", "total", "tax", "date", "rate", "line1", "総額"]
        table = [
            (["invoiceId", "TOTAL:", " 総額"], ["invoice_id", "total", "総額"]),
            (["invoce id", "totla", "datte"], ["invoice_id", "total", "date"]),
            (["Total", "total", "totals"], [None, "total", None]),
            (["Total", "TOTAL"], [None, None]),
            (["tag", "late", "line2", "subtotal", "", "--"], [None] * 6),
        ]
        for keys, expected in table:
            with self.subTest(keys):
                matched = match_keys(keys, names, typos=True)
                self.assertEqual([matched.get(key) for key in keys], expected)
        self.assertEqual(match_keys(["totl", "Tax"], names, typos=False), {"Tax": "tax"})
