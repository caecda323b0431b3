"""Amounts, dates and times as the world writes them. Babel's CLDR data is the oracle."""

import datetime
import unittest
from decimal import Decimal

from support import needs_module

from extraction_bench.fields.evidence import Source, cite
from extraction_bench.fields.field import UnreadableError
from extraction_bench.fields.spellings import currencies
from extraction_bench.fields.spellings.numerals import stated_unit
from extraction_bench.fields.types import field_from_spec

LANGUAGES = "bg cs da de de_AT el en es et fi fr ga hr hu it lt lv mt nb nl pl pt ro ru sk sl sv"
LANGUAGES += " en_GB tr uk ja ko zh"


def make(kind, name="x", **options):
    return field_from_spec(name, {"type": kind, **options})


def read(field, raw):
    try:
        return field.canonical(field.read(raw))
    except UnreadableError:
        return None


def grounds(field, value, document):
    (found,) = cite(field, field.read({"value": value, "quote": document}), Source(document))
    return found.status == "grounded"


def same(field, a, b):
    return all(pair.same for pair in field.pair(field.read(a), field.read(b)))


class SpellingTest(unittest.TestCase):
    def assert_reads(self, field, expected, spellings):
        """`spellings` are parted by "|". None expects a refusal."""
        raws = spellings.split("|") if isinstance(spellings, str) else spellings
        self.assertEqual([raw for raw in raws if read(field, raw) != expected], [])

    def assert_grounds(self, field, table):
        for document, held, not_held in table:
            with self.subTest(document):
                found = [value for value in held + not_held if grounds(field, value, document)]
                self.assertEqual(found, held)


@needs_module("babel")
class CldrTest(SpellingTest):
    def test_every_month_and_weekday_in_every_format(self):
        from babel.dates import format_date, format_skeleton

        days = [datetime.date(2024, month, 13 + month) for month in range(1, 13)]
        days += [datetime.date(2024, 3, day) for day in range(18, 25)]
        field, months, wrong = make("date"), make("month"), []
        for language in LANGUAGES.split():
            for day in days:
                texts = [format_date(day, form, language) for form in ("full", "long", "medium")]
                texts.append(format_skeleton("yMMMEd", day, locale=language))
                wrong += [text for text in texts if read(field, text) != str(day)]
                wrong += [f"in {t}" for t in texts if not grounds(field, str(day), f"No. 7: {t} x")]
                month = format_skeleton("yMMMM", day, locale=language)
                wrong += [month] * (read(months, month) != str(day)[:7])
        self.assertEqual(wrong, [])

    def test_each_country_writes_its_own_currency(self):
        from babel import Locale, localedata
        from babel.core import get_global
        from babel.numbers import format_currency, get_territory_currencies

        field, wrong, tried = make("money"), [], 0
        for name in localedata.locale_identifiers():
            language, _, country = name.partition("_")
            spoken = get_global("territory_languages").get(country, {}).get(language, {})
            if spoken.get("official_status") not in ("official", "de_facto_official"):
                continue
            for code in get_territory_currencies(country, datetime.date(2026, 1, 1))[:1]:
                # The escudo's sign is a decimal mark, and the kyat's K reads as a thousand.
                if code not in ("CVE", "MMK"):
                    text = format_currency(-1234567, code, locale=Locale.parse(name))
                    tried += 1
                    if not (read(field, text) and same(field, text, f"-1234567 {code}")):
                        wrong.append((code, text))
        self.assertEqual(wrong, [])
        self.assertGreater(tried, 250)

    def test_currencies_without_decimals(self):
        from babel.numbers import get_currency_precision

        whole = {code for code in currencies.CODES if get_currency_precision(code) == 0}
        self.assertEqual(currencies.WHOLE, whole - {"IQD"})  # ISO 4217 gives it three


class AmountTest(SpellingTest):
    def test_scale_words(self):
        spellings = "$2.5 million|2,5 Mio. €|$2.5M|2.5m|£2500k|2.500,0 TEUR|2,5 M€|250万円|₹25 lakh"
        spellings += "|2,5 millions d'euros|USD 0.0025bn|2,5 млн руб.|2,5 MSEK|2.5 million dollars"
        self.assert_reads(make("money"), "2500000.00", spellings)
        self.assert_reads(make("money"), None, "2.5 mil|$2.5 million billion|1億2000万円|5 km")

    def test_remarks_that_leave_the_amount_alone(self):
        spellings = "1 250:-|1.250,- €|1 250,00 € TTC|Rs. 1,250/- only|$1,250 (incl. tax)|S/. 1250"
        spellings += "|£1,250 + VAT|1.250,00 € inkl. 19% MwSt.|$1,250/month|1250 (EUR)|¥1,250(税込)"
        self.assert_reads(make("money"), "1250.00", spellings)
        self.assert_reads(make("money"), None, "$5 CR|$5 or $6|$5+|up to $5|$5 off|$5 %")

    def test_a_currency_can_show_that_a_mark_groups_thousands(self):
        spellings = ["Rp 48.000", "48.000 ₫", "48,000円", {"amount": "48.000", "currency": "CLP"}]
        for options in ({}, {"decimal": ","}):
            self.assert_reads(make("money", **options), "48000.00", [*spellings, "$48,000"])
        self.assert_reads(make("money", decimal="."), "151.235", ["JPY 151.235"])
        self.assert_reads(make("money"), "1.255", "KWD 1.255|$1.255")

    def test_one_decimal_comma_does_not_shrink_other_amounts(self):
        for text in ("$5,250", "5,250 USD", "€5,000", "5,000"):
            with self.subTest(text):
                field, _ = make("money").infer_options(["1.234,50 €", text])
                self.assertGreaterEqual(Decimal(read(field, text)), 5000)
        field, _ = make("money").infer_options(["1.234,50 €", "1.250 €", "1,659 €", "$5,000"])
        amounts = [read(field, text) for text in ("1.250 €", "1,659 €", "$5,000")]
        self.assertEqual(list(map(Decimal, amounts)), [1250, Decimal("1.659"), 5000])

    def test_a_number_may_have_a_currency_or_a_percent_sign(self):
        self.assert_reads(make("number"), "19", "19%|£19|19 EUR|19 Ft|R 19.00")
        self.assert_reads(make("number"), None, "19 ft|19m|R19|Q19|19 kg|19 pounds")
        units = [stated_unit(text) for text in ("US$ 5", "5 %", "450円", "5", "12 ft", "x")]
        self.assertEqual(units, ["USD", "%", "JPY", None, None, None])

    def test_every_key_that_states_a_currency_counts(self):
        field = make("money")
        for key in ("currency_code", "currencySymbol", "Currency", "ccy", "unit", "code", "symbol"):
            for amount in ("amount", "value"):
                with self.subTest(key=key, amount=amount):
                    self.assertFalse(same(field, "£120", {amount: 120, key: "$"}))
                    self.assertTrue(same(field, "£120", {amount: 120, key: "GBP"}))
        self.assertIsNone(read(field, {"amount": 1, "currency": "EUR", "currency_symbol": "$"}))
        (claim,) = field.read({"value": 5, "currency": "EUR", "quote": "5 €"})
        self.assertEqual((claim.value.currency, claim.quote), ("EUR", "5 €"))

    def test_binary_noise_is_no_part_of_a_number(self):
        field = make("number")
        self.assert_reads(field, "0.3", [0.1 + 0.2, "0.30000000000000004", 100.3 - 100, 0.7 - 0.4])
        self.assert_reads(field, "59.97", [19.99 * 3, 59.970001220703125, "59,970000000000006"])
        for exact in ("0.3333333333333333", "1.000000000000000001", "12345678901234567"):
            self.assert_reads(field, exact, [exact])

    def test_grounding(self):
        table = [
            ("Pay the deposit ($1,800.00) on signing.", [1800], [18]),
            ("a net loss of ($500) this year", [-500], [500]),
            ("Net loss | $ | (1,234 | )", [-1234], [1234]),
            ("Total Rp 48.000, tax 4.80", [48000], [48]),
            ("Umsatz 1,2 Mio. €", [1200000, "1200000 EUR"], [1200, "$1200000"]),
            ("売上 250万円", [2500000], [25000]),
            ("Total Q125.50 in Q3", [125.5], [3]),
        ]
        self.assert_grounds(make("money"), table)
        table = [("U.S. $1,250,000,000", ["USD"], ["CAD", "EUR"]), ("合計450円", ["JPY"], ["USD"])]
        self.assert_grounds(make("enum", values=["USD", "CAD", "EUR", "JPY"]), table)


class DateTest(SpellingTest):
    def test_a_time_or_a_weekday_may_stand_anywhere(self):
        spellings = "Mon Mar 18 10:15:00 CET 2024|Mon Mar 18 10:15:00 +0000 2024|12:30 18/03/2024"
        spellings += (
            "|18 mars 2024 à 14h30|18.03.2024, 14.30 Uhr|2024年3月18日(月) 14時30分|18.III.2024"
        )
        spellings += "|Mon Mar 18 2024 00:00:00 GMT+0100 (Central European Standard Time)"
        spellings += "|«18» марта 2024 года|18 de marzo de 2024 a las 14:30|2024. gada 18. martā"
        spellings += "|2024-03-18T14:30+01:00[Europe/Paris]|2024-03-18Z|den 18:e mars 2024 kl. 9.30"
        spellings += "|3/18/2024 14:30:00 -05:00|2024-03-18T14:30:00.12-05:00|18.3.24 14:30 SGT"
        self.assert_reads(make("date"), "2024-03-18", spellings)
        self.assert_reads(make("date"), None, "March 18-20, 2024|18-20 March 2024|bis 18.03.2024")

    def test_a_name_that_is_another_month_in_croatian_follows_its_points(self):
        self.assert_reads(make("date"), "2024-11-18", "18 listopada 2024|18. listopada 2024 r.")
        self.assert_reads(make("date"), "2024-10-18", "18. listopada 2024.")
        self.assert_reads(make("date"), None, "18. listopada 2024")

    def test_nobody_is_born_in_the_future(self):
        for field in (make("date", "DOB"), make("date", "dateOfBirth"), make("date", past=True)):
            self.assert_reads(field, "1965-03-15", "15-Mar-65")
            self.assert_reads(field, "2005-03-15", "15.03.05")
            self.assertTrue(grounds(field, "1965-03-15", "born 15.03.65"))
        self.assert_reads(make("date", "birth_date", past=False), "2065-03-15", "15-Mar-65")
        self.assertIn('"past"', make("date").infer_options(["15-Mar-68"])[1][0])

    def test_a_range_states_both_of_its_days(self):
        both, neither = ["2024-03-18", "2024-03-20"], ["2020-03-18", "2024-03-19"]
        texts = ["Stay: March 18-20, 2024", "18–20 March 2024", "vom 18. bis 20. März 2024"]
        texts += ["18.-20.03.2024", "18.03. - 20.03.2024", "from March 18 to March 20, 2024"]
        texts += [
            "Stay 18 March - 20 March 2024",
            "du 18 au 20 mars 2024",
            "from 18 to 20 Mar 2024",
        ]
        self.assert_grounds(make("date"), [(text, both, neither) for text in texts])
        table = [("Dec 28 – Jan 3, 2025", ["2024-12-28"], ["2025-12-28"])]
        self.assert_grounds(make("date"), table)

    def test_durations_in_other_languages(self):
        table = [
            ("innerhalb von 14 Tagen", ["14 days"], ["14 weeks"]),
            ("trois (3) mois, puis 2 ans", ["3 months", "2 years"], []),
            ("в течение 30 дней", ["30 days"], []),
            ("a tag and a nap", [], ["1 day"]),
        ]
        self.assert_grounds(make("duration"), table)


class MonthAndTimeTest(SpellingTest):
    def test_months(self):
        spellings = "2021-03|March 2021|03/2021|3.2021|03/21|Mar-21|Mar '21|2021年3月|2021-03-01"
        self.assert_reads(make("month"), "2021-03", [*spellings.split("|"), 202103])
        self.assert_reads(make("month"), None, "2021|March|March 21|13/2021|2021-13|Q1 2021")
        table = [("Sep 2018 - 03/2021", ["2018-09", "2021-03"], ["2018-03"])]
        table += [("on 18-03-2024", ["2024-03"], []), ("on 03-18-2024", ["2024-03"], ["2018-03"])]
        self.assert_grounds(make("month"), table)

    def test_times(self):
        spellings = "14:30|14:30:00|2:30 PM|2.30p.m.|14h30|14.30 Uhr|1430 hrs|오후 2시 30분"
        self.assert_reads(make("time"), "14:30:00", f"{spellings}|2024-03-18T14:30:00.250")
        self.assert_reads(make("time"), "00:00:00", "12 am|12:00 AM|midnight|0:00")
        self.assert_reads(make("time"), None, "14|25:00|14:60|14:30 am|09:00-11:00|2024-03-18")
        table = [("Open 09:00-11:00 and 2 pm", ["09:00", "11:00", "14:00"], ["02:00", "21:00"])]
        self.assert_grounds(make("time"), table)

    def test_dates_with_times(self):
        field = make("datetime")
        spellings = "2024-03-18 14:30|18.03.2024, 14.30 Uhr|2:30 pm on March 18, 2024|20240318T1430"
        self.assert_reads(field, "2024-03-18T14:30:00", spellings)
        self.assert_reads(field, "2024-03-18T00:00:00", "2024-03-18")
        self.assert_reads(field, None, "18 March 2024|14:30|03/04/2024 14:30")
        document = "Out 18 Mar 2024 14:30, back 20 Mar 2024 09:15"
        held = ["2024-03-18T14:30", "2024-03-20T09:15"]
        self.assert_grounds(field, [(document, held, ["2024-03-18T09:15", "2024-03-20T14:30"])])

    def test_an_offset_counts_only_if_both_sides_state_one(self):
        field = make("datetime", many=True)
        paris = "2024-03-18T14:30:00+01:00"
        self.assertTrue(same(field, [paris], ["2024-03-18 14:30"]))
        self.assertFalse(same(field, [paris], ["2024-03-18T14:30:00Z"]))
        given = ["2024-03-19 10:00", "Mon, 18 Mar 2024 08:30:00 -0500"]
        self.assertTrue(same(field, [paris, "2024-03-19T10:00Z"], given))
