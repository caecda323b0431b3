import unittest
from decimal import Decimal

from support import cases

from extraction_bench.fields.evidence import Source, cite
from extraction_bench.fields.field import UnreadableError
from extraction_bench.fields.types import field_from_spec


def make(spec):
    return field_from_spec("x", {"type": spec} if isinstance(spec, str) else spec)


def citation(spec, document, **wrapper):
    field = make(spec)
    (found,) = cite(field, field.read(wrapper), Source(document))
    return found


class GroundingTest(unittest.TestCase):
    def assert_grounds(self, spec, table):
        """Each row: a document, quoted whole; the values that it grounds; some that it does not."""
        for document, held, not_held in table:
            for value in [*held, *not_held]:
                with self.subTest(document=document, value=value):
                    status = citation(spec, document, value=value, quote=document).status
                    self.assertEqual(status, "grounded" if value in held else "value_not_in_quote")

    def test_every_case(self):
        for case in cases("quotes"):
            with self.subTest(case["id"]):
                found = citation(
                    case["type"], case["document"], value=case["value"], quote=case["quote"]
                )
                self.assertEqual(found.status.value, case["expect"])

    def test_signs(self):
        negative = ["Loss (40.5)", "Loss $(40.5)", "Loss ($ 40.5)", "Loss -40.5", "Loss −$40.5"]
        negative += ["Loss 40.5-", "Loss (40.5 EUR)", "Loss USD -40.5", "Loss:-40.5", "Net(40.5)"]
        negative += ["Loss (RM40.5)", "Loss RM-40.5", "Loss\t12.0\t(40.5)\t(3.0)", "Loss -RM 40.5"]
        positive = ["Total - 40.5", "Range 30-40.5", "Total-----40.5", "Fee (about 40.5)", "RM40.5"]
        positive += [
            "Fee (40.5 a month)",
            "forty dollars ($40.5)",
            "Sum 40.5.",
            "40.5-50",
            "Rs.40.5",
        ]
        positive += ["Total....40.5", "Cash 40.5 (3.0)", "| 40.5 |", "Fee 40.5,-", "合計40.5円"]
        self.assert_grounds("money", [(text, [-40.5], [40.5]) for text in negative])
        self.assert_grounds("money", [(text, [40.5], [-40.5]) for text in positive])
        self.assert_grounds("percent", [("VAT (20%)", [20, -20], [2]), ("Fell (2)%", [-2], [2])])

    def test_whole_numbers_only(self):
        table = [
            ("Summe 13\u00a0504", [13504], [13, 504]),
            ("Somme 13 504,50", [13504.5], [13, 504.5]),
            ("Sum 1 234 567", [1234567], [234, 567]),
            ("Preis 1.250,-", [1250], [1.25, -1250]),
            ("paper,12.50,3", [12.5, 3], [50]),
            ("Cash 950 875", [950, 875, 950875], [95]),
            ("Units 2024 1,250.5", [2024, 1250.5], [1, 250.5]),
            ("Due 2024-03-18 at 10:30", [], [2024, 3, -3, 18, 30]),
            ("Ref QF-00917 or INV482", [], [917, -917, 482]),
            ("Paid 1,250 and 3.50", [1250], [1.25]),
            ("Bezahlt 1.250 und 3,50", [1250], [1.25]),
            ("A loan of $1.5 million", [1.5, 1500000], [1500]),
        ]
        table += [
            ("Part 12AB7, 3x4, 1½ kg, 5EUR", [3, 4, 5], [12, 7, 1]),
            ("合計１２，３４５円、100，200", [12345, 100, 200], [12, 345, 100200]),
            ("Twelve pallets, twenty-four crates", [12, 24], [20, 4, -12]),
            ("one thousand two hundred, or one-third", [], [1, 200, 2]),
            ("Goodwill    —    310", [0, 310], [-310]),
            ("Tax: Nil", [0], [1]),
            ("Total - 40.5, vanilla", [40.5], [0]),
        ]
        self.assert_grounds("number", table)
        self.assert_grounds("money", [("Pay £5 now", ["5", "GBP 5"], ["€5"])])
        self.assert_grounds("money", [("5% of $80", [80], [5])])
        self.assert_grounds("percent", [("5% of $80", [5], [80])])

    def test_dates_and_durations(self):
        table = [
            ("Issued 03/04/2024.", ["2024-03-04", "2024-04-03"], ["2020-04-03"]),
            ("From 18 March\n2024 to May 2, 2024", ["2024-03-18", "2024-05-02"], ["2024-03-08"]),
            ("Page 12 March 5, 2024", ["2024-03-05"], ["2005-03-12"]),
            ("1 May 2024 2 June 2024", ["2024-05-01", "2024-06-02"], []),
            ("01.05.2024-31.05.2024", ["2024-05-01", "2024-05-31"], []),
            ("Date25/12/2018 8:13:39 PM", ["2018-12-25"], []),
        ]
        self.assert_grounds("date", table)
        table = [("Issued 03/04/2024", ["2024-04-03"], ["2024-03-04"])]
        self.assert_grounds({"type": "date", "date_order": "dmy"}, table)
        table = [
            ("for twenty-four\nmonths", ["24 months"], ["4 months", "2 years"]),
            ("a 1.5-year term", ["1.5 years"], ["5 years"]),
            ("a term of (2) years", ["2 years"], []),
            ("half a year", [], ["1 year"]),
        ]
        self.assert_grounds("duration", table)

    def test_words(self):
        table = [("The yearly main-\ntenance of a café", ["Maintenance"], ["main", "year", "cafe"])]
        self.assert_grounds("text", table)
        table = [("by HARROW & FINCH, INCORPORATED.", ["Harrow and Finch Inc."], ["Finch LLC"])]
        self.assert_grounds("name", table)
        table = [
            ("No.482, QF-\n00917", ["482", "QF-00917"], ["qf-00917", "48"]),
            ("QF-00917 and 48 2", [], ["00917", "QF", "482"]),
            ("AB-CD and WXYZ", ["AB-CD", "WXYZ"], ["ABCD", "WX-YZ"]),
            ("AB-\nCD", ["AB-CD", "ABCD"], []),
        ]
        self.assert_grounds("identifier", table)

    def test_choices(self):
        spec = {"type": "enum", "values": ["USD", "EUR", "ALL", "credit_note"]}
        table = [("Credit note for all, $5", ["USD", "credit_note"], ["EUR"])]
        self.assert_grounds(spec, [*table, ("Total 5€", ["EUR"], ["USD", "ALL"])])
        spec = {"type": "enum", "values": ["exclusive", "note", "credit_note", "paid"]}
        table = [
            (
                "A non-exclusive Credit Note, not paid",
                ["credit_note"],
                ["exclusive", "note", "paid"],
            ),
            ("Note: exclusive, cannot be paid", ["note", "exclusive", "paid"], ["credit_note"]),
        ]
        self.assert_grounds(spec, table)
        table = [("Signed: No", [False], [True]), ("No party may assign it", [True, False], [])]
        self.assert_grounds("boolean", table)

    def test_a_quote_cannot_cut_its_value_out_of_another(self):
        table = [
            ("date", "on 28 March 2024", "8 March 2024", "2024-03-08"),
            ("date", "on 18/03/2024", "18/03/20", "2020-03-18"),
            ("duration", "for twenty-four months", "four months", "4 months"),
            ("money", "Loss (40.5)", "40.5", "40.5"),
            ("name", "by Larkfields", "by Larkfield", "Larkfield"),
            ("boolean", "Signed: No", "Signed", True),
            ("boolean", "It is signed.", "i", True),
            ("boolean", "It is signed.", ".", True),
            ({"type": "enum", "values": ["taxable"]}, "non-taxable", "taxable", "taxable"),
        ]
        for kind, document, quote, value in table:
            with self.subTest(document):
                found = citation(kind, document, value=value, quote=quote)
                self.assertEqual(found.status, "value_not_in_quote")


class PlaceTest(unittest.TestCase):
    document = "Account 14820\r\n\n\fThe o\ufb03ce\n  invoice: 482 \n"

    def test_the_occurrence_that_holds_the_value_is_recorded(self):
        found = citation("identifier", self.document, value="482", quote="482")
        self.assertEqual(found[2:], (37, 40, 4, 2, "482", 2))
        found = citation("number", self.document, value=482, quote="office invoice: 482")
        self.assertEqual((found.text, found.line), ("o\ufb03ce\n  invoice: 482", 4))

    def test_a_line_number_cites_that_lines_text(self):
        table = {4: "grounded", "4": "grounded", 1: "value_not_in_quote", "four": "uncited"}
        table.update({"4.0": "grounded", Decimal("4.5"): "uncited"})
        table.update(dict.fromkeys((0, 2, 6), "not_in_document"))
        for line, expected in table.items():
            self.assertEqual(
                citation("number", self.document, value=482, line=line).status, expected
            )

    def test_leaves_inherit_a_quote_unless_they_have_their_own(self):
        field = make({"type": "object", "many": True, "fields": {"n": {"type": "number"}}})
        raw = {"value": [{"n": 14820}, {"n": {"value": 482, "line": 4}}], "quote": "Account 14820"}
        found = cite(field, field.read(raw), Source(self.document))
        expected = [("x[0].n", "grounded", 1), ("x[1].n", "grounded", 4)]
        self.assertEqual([(c.path, c.status, c.line) for c in found], expected)

    def test_find_gives_every_spelling(self):
        text = "Due 18 March 2024 (18.03.24), not 2024-03-19. " * 2000
        field = make("date")
        spans = list(field.find(field.read("2024-03-18")[0].value, text))
        self.assertEqual([text[a:b] for a, b in spans], ["18 March 2024", "18.03.24"] * 2000)


class ScaleTest(unittest.TestCase):
    def test_a_cited_scale_multiplies_the_printed_number(self):
        field, document = make("money"), "In thousands\nNet loss (13,504.5)"
        table = [
            ("as printed", -13504.5, "thousands", "-13504500", "grounded"),
            ("already multiplied", -13504500, 1000, "-13504500", "grounded"),
            ("unscaled", -13504.5, None, "-13504.5", "grounded"),
            ("wrong scale", -13504.5, "Million", "-13504500000", "grounded"),
            ("multiplied in silence", -13504500, "units", "-13504500", "value_not_in_quote"),
        ]
        for why, value, scale, amount, status in table:
            with self.subTest(why):
                claims = field.read({"value": value, "scale": scale, "quote": "loss (13,504.5)"})
                self.assertEqual(field.amount(claims[0].value), Decimal(amount))
                self.assertEqual(cite(field, claims, Source(document))[0].status, status)
                self.assertEqual(field.read(field.restate(claims)), claims)

    def test_an_unknown_scale_is_unreadable(self):
        for scale in ("dozens", 0, -1, True, [1000]):
            with self.assertRaisesRegex(UnreadableError, "scale"):
                make("money").read({"value": 1, "scale": scale})
