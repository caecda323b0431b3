import json
import random
import unittest
from decimal import Decimal

from support import cases

from extraction_bench import exact_json
from extraction_bench.extractors.model.repair import MAX_CHARACTERS, repair
from extraction_bench.fields.field import UnreadableError
from extraction_bench.fields.types import answer_schema, field_from_spec


def fields_of(**specs):
    return {name: field_from_spec(name, spec) for name, spec in specs.items()}


TEXT = {"type": "text"}
INVOICE = fields_of(
    vendor=TEXT,
    invoice_id={"type": "identifier"},
    issued={"type": "date"},
    total={"type": "money"},
    currency={"type": "enum", "values": ["USD", "EUR", "GBP"]},
    tags={"type": "text", "many": True},
    term={"type": "duration"},
)
PLAIN = fields_of(vendor=TEXT, total=TEXT, tags=TEXT)
PIECES = [
    *"{}[]\"',:\\ \n“”‘’#/é7",
    *("<think>", "</think>", "```", "//", "/*", "*/", "...", "null", "{'total': 1}", '"total":'),
]


def random_value(rng, depth=0):
    kind = rng.randrange(7 if depth < 3 else 5)
    if kind < 2:
        return "".join(rng.choices(PIECES, k=rng.randrange(6)))
    if kind < 5:
        number = rng.randrange(-(10**6), 10**6)
        return rng.choice([None, True, False, number, Decimal(number) / 100])
    items = [random_value(rng, depth + 1) for _ in range(rng.randrange(4))]
    return items if kind == 5 else dict(zip(["total", 'a "b"', "vendor"], items))


def random_answers(seed, count):
    rng = random.Random(seed)
    return [{name: random_value(rng) for name in PLAIN} for _ in range(count)]


class CasesTest(unittest.TestCase):
    def test_every_case_gives_its_values_and_drops_the_rest(self):
        for case in cases("answers"):
            with self.subTest(case["id"], kind=case["kind"]):
                given, dropped, _ = repair(case["raw"], INVOICE, case["finish"] == "length")
                answer = {}
                for name, raw in given.items():
                    try:
                        answer[name] = INVOICE[name].canonical(INVOICE[name].read(raw))
                    except UnreadableError as error:
                        dropped[name] = str(error)
                for values in (answer, case["expect"]):
                    if values.get("total"):
                        values["total"] = Decimal(values["total"])
                self.assertEqual(answer, case["expect"])
                self.assertCountEqual(dropped, case["dropped"])


class ReadingTest(unittest.TestCase):
    def check(self, rows, fields=PLAIN):
        for text, expected in rows:
            with self.subTest(text):
                repaired = repair(text, fields, cut_off=False)
                self.assertEqual(repaired.given, expected)
                self.assertCountEqual([*repaired.given, *repaired.dropped], fields)

    def test_unambiguous_syntax_errors_are_repaired(self):
        both = {"vendor": "A", "total": 2}
        self.check(
            [
                ('{vendor: "A", total: 2}', both),
                ('{"vendor": "A" "total": 2}', both),
                ('{"total": 2\n"vendor": "A"}', both),
                ('{"vendor": "A",, "total": 2, ...}', both),
                ('{"vendor": "A", # seller\n "total": 2}', both),
                ('```json\n{"vendor": "A", "total": 2\n```', both),
                ('{"vendor": "A", "tags": 1}, "total": 2, "tags": 3}', both),
                ('{{"vendor": "A", "total": 2}}', both),
                ('"vendor": "A",\n"total": 2\n}', both),
                ('{\u200b"vendor": "A", "total": 2}', both),
                (r"{\n \"vendor\": \"A\", \"total\": 2}", both),
                (json.dumps(json.dumps(json.dumps(both))), both),
                ('{"vendor": "The "Blue" Co"}', {"vendor": 'The "Blue" Co'}),
                ('{"vendor": "A "B", Inc", "total": 2}', {"vendor": 'A "B", Inc', "total": 2}),
                ("{'vendor': 'Ada's\\xa0Inn'}", {"vendor": "Ada's\xa0Inn"}),
                ('{"vendor": "C:\\docs"}', {"vendor": "C:\\docs"}),
                ('{"total": 1,234.50, "vendor": 007}', {"total": "1,234.50", "vendor": "007"}),
                ('{"tags": ["a"\n"b"], "total": True}', {"tags": ["a", "b"], "total": True}),
            ]
        )

    def test_an_ambiguous_value_is_dropped_and_its_neighbour_kept(self):
        values = [
            *("1, 234.50", "1 234", "12 + 5", "...", "<total>", "", "1e99999999999999999999"),
            *("[1,000.50]", '["a", ...]', '["a" "b"]', "[1,,2]", '{"a": 1, ...}', "9" * 5000),
            *('["a", etc.]', "TBD", "unknown"),
            *('"A", "B"', '"A" or "B"', '"A', '"C:\\docs\\new"', '"\\u12"', '"{"tags": 5}"'),
            *('[{"a": 1, "a": 2}]', '{"a": {"b": 1, "b": true}}', '1, "total": 2', "http://a.b\n"),
        ]
        self.check([(f'{{"total": {value}, "vendor": "V"}}', {"vendor": "V"}) for value in values])

    def test_a_value_that_may_be_cut_off_is_dropped(self):
        ends = [
            "12",
            "12 ",
            "12 /",
            "1,",
            "1,234,",
            "1.234,",
            "null",
            "tru",
            "[1, 2",
            '"a',
            '"The "',
            '{"a": 1',
        ]
        self.check([('{"vendor": "V", "total": ' + end, {"vendor": "V"}) for end in ends])

    def test_nothing_comes_from_a_think_block(self):
        self.check(
            [
                ('{"total": 1, "tags": 1}</think>{"total": 2}', {"total": 2}),
                ('{"tags": 1, "total": 1, hm </think>{"total": 2}', {"total": 2}),
                ('{"tags": 1, "total": "on</think>\n{"total": 2}', {"total": 2}),
                ('{"total": 2} <THINKING>{"tags": 1}', {"total": 2}),
                ('So: {"vendor": "<think>", "tags": 1,}', {"vendor": "<think>", "tags": 1}),
                ('So: {"vendor": "</think>", "tags": 1,}', {"vendor": "</think>", "tags": 1}),
            ]
        )

    def test_nothing_comes_from_reasoning_in_other_models_marks(self):
        for start, end in [
            ("[THINK]", "[/THINK]"),
            ("◁think▷", "◁/think▷"),
            ("<seed:think>", "</seed:think>"),
            ("<|begin_of_thought|>", "<|end_of_thought|>"),
            ("<|channel|>analysis<|message|>", "<|end|><|channel|>final<|message|>"),
            ("<|channel>thought\n", "<channel|>"),
        ]:
            draft = start + 'Maybe {"total": 1, "tags": 1}'
            self.check([(draft, {}), (draft + end + '{"total": 2}', {"total": 2})])

    def test_a_template_or_a_refusals_example_is_no_answer(self):
        template = '{"vendor": "string", "invoice_id": "<id>", "issued": "YYYY-MM-DD", "total": 0}'
        types = {"vendor": "string", "invoice_id": "number", "tags": "string"}
        gaps = {"vendor": "<UNKNOWN>", "issued": "<UNKNOWN>", "total": 2}
        rows = [
            (json.dumps(gaps), gaps),
            (template, {}),
            (template + ' Filled in: {"vendor": "V", "total": 2}', {"vendor": "V", "total": 2}),
            (json.dumps(types), types),
            ('I cannot open the file. An example: {"total": 2}', {}),
            ('Sorry, I cannot find a date. {"total": 2}', {"total": 2}),
        ]
        self.check(rows, INVOICE)

    def test_several_answers_keep_only_what_they_agree_on(self):
        first = '{"vendor": "A", "total": 1, "tags": 3}'
        self.check(
            [
                (first + ' or {"vendor": "A", "total": 2, "tags": 3}', {"vendor": "A", "tags": 3}),
                (f'[{first}, {{"vendor": "B", "total": 1, "tags": 4}}]', {"total": 1}),
                (first + ' {"vendor": "A", "total": 1', {"vendor": "A", "total": 1, "tags": 3}),
                (first + ' No: {"vendor": "B", "total": 1', {}),
            ]
        )

    def test_a_wrapper_is_removed_only_if_unambiguous(self):
        whole = {"vendor": "V", "total": 5, "tags": 6}
        self.check(
            [
                ('{"result": {"data": [{"total": 1}]}, "ok": true}', {"total": 1}),
                ('{"name": "f", "arguments": "{\\"total\\": 1}"}', {"total": 1}),
                ('{"a": {"vendor": "V", "tags": [], "total": 1', {"vendor": "V", "tags": []}),
                ('```json\n"{\\"total\\": 1}"\n```', {"total": 1}),
                ('Here is the "answer": {"total": 1}', {"total": 1}),
                ('{"old": {"total": 1}, "new": {"total": 2}}', {}),
                ('{"lines": [{"total": 1}, {"total": 2}]}', {}),
                ('{"line": {"total": 1}, "ven', {}),
                ('"vendor": "V", "lines": [{"total": 1}]}', {"vendor": "V"}),
                ('So:\n"lines": [{"total": 1}]}', {}),
                ('{"seller": "V", "lines": [{"item": "x", "total": 1}]}', {}),
                (json.dumps({"bill": whole, "confidence": {"total": 0.9}}), whole),
                (json.dumps({"bills": [whole], "total": 1}), {"vendor": "V", "tags": 6}),
                ('{"vendor": "V", "line": {"total": 1}}', {"vendor": "V"}),
                ('{"Total": 1, "total": 2, "totals": 3}', {"total": 2}),
            ]
        )

    def test_fields_may_have_the_names_of_schema_words(self):
        fields = fields_of(type=TEXT, properties=TEXT, name=TEXT)
        schema = json.dumps(answer_schema(fields, False))
        answer = {"type": "object", "properties": "two flats"}
        rows = [(schema, {}), (schema[:60], {}), (json.dumps(answer), answer)]
        rows.append((f"{schema}\n{json.dumps(answer)}", answer))
        rows.append(('{"name": "extract", "arguments": {"name": "Ada"}}', {"name": "Ada"}))
        self.check(rows, fields)

    def test_the_form_classifies_the_reply_before_repair(self):
        forms = {
            ' {"total": NaN}\n': "json",
            "{}": "json",
            '```json\n{"total": 1}\n```': "wrapped",
            '[{"total": 1}]': "wrapped",
            '{"total": 1,}': "invalid_json",
            "The total is 1.": "invalid_json",
            "<think>I cannot tell</think>\n": "empty",
            "I can’t help with that.": "refusal",
        }
        self.assertEqual({text: repair(text, PLAIN, False).form for text in forms}, forms)


class PropertyTest(unittest.TestCase):
    def test_valid_json_is_never_changed(self):
        for answer in random_answers(seed=1, count=500):
            text = exact_json.dumps(answer)
            # The trailing comma sends the same values through the tolerant parser.
            for reply in (text, f"Here:\n```json\n{text}\n```", text[:-1] + ",}"):
                self.assertEqual(exact_json.dumps(repair(reply, PLAIN, False).given), text, reply)

    def test_a_cut_never_yields_a_value_that_the_whole_answer_lacks(self):
        replies = [(exact_json.dumps(answer), PLAIN) for answer in random_answers(2, count=80)]
        replies += [(c["raw"], INVOICE) for c in cases("answers") if c["kind"] != "duplicate_key"]
        replies.append(('{"total": 1,234,567.50, "vendor": "The "Blue" Co", tags: 007}', PLAIN))
        for text, fields in replies:
            whole = repair(text, fields, False).given
            for end in range(len(text)):
                for name, value in repair(text[:end], fields, True).given.items():
                    self.assertEqual(repr(value), repr(whole.get(name)), text[:end])

    def test_no_input_raises(self):
        rng = random.Random(3)
        for _ in range(6000):
            text = rng.choice(["", '{"total":']) + "".join(rng.choices(PIECES, k=rng.randrange(25)))
            repaired = repair(text, PLAIN, rng.random() < 0.5)
            self.assertCountEqual([*repaired.given, *repaired.dropped], PLAIN, text)
            exact_json.dumps(repaired.given)

    def test_replies_too_large_or_deep_are_refused(self):
        # Quadratic time would take hours on these.
        units = ["{", '{"a":', '"', "<think>", "[", "“", "/*", "\\", " ", "{}", "<think "]
        replies = [start + unit * 200_000 for unit in units for start in ("", '{"total":')]
        replies += ['{"total":' + "[" * 200 + "]" * 200 + "}", '{"total":1}' + " " * MAX_CHARACTERS]
        for text in replies:
            with self.subTest(text[:20]):
                self.assertEqual(repair(text, PLAIN, False).given, {})
