import json
import random
import unittest
from decimal import Decimal

from support import needs_module

from extraction_bench import exact_json
from extraction_bench.errors import InputError
from extraction_bench.fields.field import AmbiguousError, UnreadableError
from extraction_bench.fields.types import TYPES, answer_schema, field_from_spec

LINES = {
    "type": "object",
    "many": True,
    "fields": {
        "item": {"type": "text"},
        "amount": {"type": "money"},
        "stops": {"type": "object", "many": True, "fields": {"day": {"type": "date"}}},
    },
}
SAMPLES = [
    ({"type": "text"}, "a; b"),
    ({"type": "text", "many": True}, ["a; b", " c", "[d]"]),
    ({"type": "text", "many": True, "separator": ","}, ["a; b", "c"]),
    ({"type": "name", "strict": True, "replace": {"&": "and"}}, "A & B"),
    ({"type": "identifier", "many": True, "critical": True}, ["007", "8"]),
    ({"type": "enum", "values": ["N/A", "b"], "description": "A grade."}, "N/A"),
    ({"type": "boolean"}, False),
    ({"type": "number", "decimal": ","}, "1,255"),
    ({"type": "money", "decimal": ",", "tolerance": "0.01"}, "(1,255 €)"),
    ({"type": "money", "many": True}, ["$1.255", "Rs. 4", "5 kr", "£1"]),
    ({"type": "percent", "absent": ["-"]}, "1.255%"),
    ({"type": "date", "date_order": "mdy"}, "03/04/24"),
    ({"type": "datetime", "date_order": "mdy"}, "03/04/24 2:30 pm +01:00"),
    ({"type": "time"}, "14:30:00-05:00"),
    ({"type": "month"}, "March 2021"),
    ({"type": "duration", "units": ["days", "hours"]}, "1.255 days"),
    (LINES, [{"item": "a", "amount": "€1.255", "stops": [{"day": "2024-03-18"}]}, {"item": "b"}]),
    ({"type": "number", "many": True, "ordered": True}, [None, 2, None, 1]),
    ({"type": "tuple", "fields": {"1": {"type": "text"}, "2": {"type": "date"}}}, ["a, b", None]),
    ({"type": "map", "of": {"type": "money"}}, {"None": "€1.255", "a.b": 2}),
    ({"type": "map", "of": {"type": "text"}}, [{"key": k, "value": k} for k in ("key", "value")]),
    ({"type": "map", "of": {"type": "text", "many": True}}, ["no", "keys"]),
    (
        {"type": "list", "of": {"type": "text", "many": True, "ordered": True}},
        [["a, b"], ["", "c"]],
    ),
    ({"type": "list", "of": {"type": "map", "of": {"type": "date"}}}, [{"due": "2024-03-18"}]),
]


def make(spec, **options):
    return field_from_spec("x", {**spec, **options})


def plain(field, raw):
    return field.canonical(field.read(raw))


class ListTest(unittest.TestCase):
    tags = make({"type": "text", "many": True})

    def test_cell_text_is_split_but_json_items_never(self):
        table = [
            ("a; b|c\r\nd;", ["a", "b", "c", "d"]),
            ("Acme, Inc.", ["Acme, Inc."]),
            ('["a; b", "c"]', ["a; b", "c"]),
            ("['a; b', 'c']", ["a; b", "c"]),
            (["a; b", None, "N/A"], ["a; b"]),
            ("[draft] memo; b", ["[draft] memo", "b"]),
            ("[]", []),
            (" null ", []),
        ]
        for raw, expected in table:
            with self.subTest(raw):
                self.assertEqual(plain(self.tags, raw), expected)
        self.assertEqual(plain(make(self.tags.spec(), separator=","), "a; b, c"), ["a; b", "c"])

    def test_a_broken_or_nested_list_is_refused(self):
        for raw in ('["a", "b"', [["a", "b"]], "[" * 5000 + '"a"' + "]" * 5000):
            with self.assertRaises(UnreadableError):
                self.tags.read(raw)

    def test_an_extractors_bare_string_is_never_split(self):
        for raw in ("paper", '["paper"]'):
            self.assertEqual(self.tags.canonical(self.tags.read_answer(raw)), ["paper"])
        for raw in ("paper; office", "paper, office"):
            with self.assertRaisesRegex(UnreadableError, "one item or several"):
                self.tags.read_answer(raw)


class ObjectTest(unittest.TestCase):
    def test_keys_are_matched_and_blank_items_skipped(self):
        raw = '[{"Item": "a", "amout": 5, "note": 1}, {"item": "NOT_FOUND"}]'
        field = field_from_spec("x", LINES, absent=["not_found"])
        self.assertEqual(plain(field, raw), [{"item": "a", "amount": "5.00", "stops": []}])

    def test_an_unreadable_leaf_names_its_path(self):
        with self.assertRaisesRegex(AmbiguousError, r"^x\[1\]\.stops\[0\]\.day: '3/4/24'"):
            make(LINES).read([{"item": "a"}, {"stops": [{"day": "3/4/24"}]}])
        for raw in ([{"colour": "red"}], ["a"], "a", 5):
            with self.assertRaisesRegex(UnreadableError, r"^x\[0\]: expected an object"):
                make(LINES).read(raw)

    def test_a_field_called_value_is_not_an_evidence_wrapper(self):
        field = make({"type": "object", "fields": {"value": {"type": "number"}}})
        leaf = {"value": 5, "quote": "q"}
        for raw in ({"value": 5}, {"value": leaf}, {"value": {"value": 5}, "quote": "q"}):
            self.assertEqual(plain(field, raw), {"value": "5"})


class SettlingTest(unittest.TestCase):
    def settle(self, spec, column):
        field, notices = make(spec).infer_options(column)
        return field, " ".join(notices)

    def test_unambiguous_dates_settle_the_order(self):
        field, notice = self.settle({"type": "date"}, ["3/4/24", "12/28/2017", "2024-01-31", "?"])
        self.assertEqual(plain(field, "3/4/24"), "2024-03-04")
        self.assertIn("'12/28/2017'", notice)

    def test_conflicting_dates_settle_nothing_and_name_the_odd_one(self):
        column = ["13/01/2018", "14/01/2018", "12/28/2017", "3/4/24"]
        field, notice = self.settle({"type": "date"}, column)
        self.assertIsNone(field.date_order)
        self.assertIn("'12/28/2017' can only be read month first", notice)
        field, notice = self.settle({"type": "date", "date_order": "dmy"}, column)
        self.assertEqual(field.date_order, "dmy")
        self.assertIn("'12/28/2017' can only be read month first", notice)

    def test_decimal_commas(self):
        table = [
            (["1,234", "12,50 €"], "1.234", True),
            (["1,234", "1.000.000"], "1.234", True),
            (["1,234", "12.50", Decimal("1.5")], "1234.00", False),
            (["1,234", "12,50", "12.50"], "1234.00", True),
        ]
        for column, expected, noticed in table:
            with self.subTest(column):
                field, notice = self.settle({"type": "money"}, column)
                self.assertEqual(Decimal(plain(field, "1,234")), Decimal(expected))
                self.assertEqual(bool(notice), noticed)

    def test_settling_reaches_into_lists_objects_and_wrappers(self):
        stops = [{"day": {"value": "25/12/2024", "quote": "q"}}]
        column = [json.dumps([{"amount": "2,50", "stops": stops}]), [{"amount": "1.250"}], None]
        field, notice = self.settle(LINES, column)
        (line,) = plain(field, [{"amount": "1.250", "stops": [{"day": "3/4/24"}]}])
        self.assertEqual((line["amount"], line["stops"]), ("1250.00", [{"day": "2024-04-03"}]))
        self.assertIn("x.stops.day:", notice)


class RoundTripTest(unittest.TestCase):
    def test_samples_cover_every_type(self):
        self.assertEqual({spec["type"] for spec, _ in SAMPLES}, set(TYPES))

    def test_show_restate_canonical_and_spec_read_back(self):
        for spec, raw in SAMPLES:
            with self.subTest(spec):
                field = make(spec)
                self.assertEqual(field.spec(), spec)
                claims = field.read(raw)
                self.assertEqual(field.read(field.show(claims)), claims)
                stored = json.loads(json.dumps(field.canonical(claims)))
                self.assertEqual(field.key(field.read(stored)), field.key(claims))
                other = make({k: v for k, v in spec.items() if k not in ("decimal", "date_order")})
                cited = field.read({"value": raw, "quote": "q", "line": 2, "scale": 1000})
                for cell in (claims, cited, ()):
                    text = exact_json.dumps(field.restate(cell))
                    self.assertEqual(other.read_answer(exact_json.loads(text)), cell)

    def test_any_json_is_read_or_refused(self):
        chance = random.Random(1)
        keys = ["value", "quote", "line", "scale", "number", "unit", "amount", "currency", "stops"]
        keys += ["key", "1"]
        pieces = [*"0123456789.,-/()[]{}\"'$%e ;²٣İſ\ud800\0", "May", "days", "yes", "two", "ſix"]
        atoms = [None, True, 0, -3, 10**99, 1e308, Decimal("sNaN"), Decimal("1e-99"), "days", "EUR"]

        def draw(depth):
            kind = chance.randrange(4 if depth else 2)
            if kind == 2:
                return [draw(depth - 1) for _ in range(chance.randrange(3))]
            if kind == 3:
                return {key: draw(depth - 1) for key in chance.sample(keys, chance.randrange(5))}
            return (
                "".join(chance.choices(pieces, k=chance.randrange(6)))
                if kind
                else chance.choice(atoms)
            )

        fields = [make(spec) for spec, _ in SAMPLES]
        for raw in [draw(2) for _ in range(1000)]:
            for field in fields:
                field.infer_options([raw])
                try:
                    claims = field.read(raw)
                except UnreadableError as error:
                    str(error).encode()
                else:
                    self.assertEqual(field.read(field.restate(claims)), claims, ascii(raw))


class SpecTest(unittest.TestCase):
    def test_every_problem_is_listed_with_its_fix(self):
        fields = {
            "a": {"type": "mony"},
            "b": {"type": "date", "date_ordr": "dmy", "many": "yes"},
            "c": {"type": "enum"},
            "d": {"type": "money", "tolerance": "-1", "decimal": ";"},
            "e": "text",
            "f": {"type": "object"},
        }
        with self.assertRaises(InputError) as caught:
            make({"type": "object", "fields": fields})
        for part in ("8 problems", "'x.a'", "mean 'money'", "mean 'date_order'", "'values'"):
            self.assertIn(part, str(caught.exception))

    def test_nesting_is_bounded(self):
        spec = {"type": "text"}
        for _ in range(2000):
            spec = {"type": "object", "fields": {"a": spec}}
        with self.assertRaisesRegex(InputError, "levels deep"):
            make(spec)

    @needs_module("jsonschema")
    def test_the_schema_accepts_what_the_model_is_asked_for(self):
        import jsonschema

        fields = {"x": make(LINES), "term": make({"type": "duration"})}
        amount = {"value": 5, "quote": "q", "scale": "thousands"}
        bare = {"x": [{"item": None, "amount": 5, "stops": []}], "term": None}
        cited = {**bare, "x": [{"item": None, "amount": amount, "stops": []}]}
        for evidence in (False, True):
            schema = answer_schema(fields, evidence)
            jsonschema.Draft202012Validator.check_schema(schema)
            valid = jsonschema.Draft202012Validator(schema).is_valid
            verdicts = [valid(answer) for answer in (bare, cited, {"x": []}, {**bare, "y": 1})]
            self.assertEqual(verdicts, [not evidence, evidence, False, False])
