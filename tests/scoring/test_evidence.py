"""Evidence from a predictions file to records, scores and gates; the controls; the demo."""

import json

from support import cases
from support.gates import GateTest, spots

PAGES = "Figures in thousands\nRevenue 13,504.5\nTax 7\n\fNotes\nStaff 42\nTax 7\n"
EVERY_TYPE = {
    "note": ({"type": "text"}, "Handle with care"),
    "party": ({"type": "name", "many": True}, ["Acme Ltd", "Invented-1"]),
    "code": ({"type": "identifier"}, "00731"),
    "currency": ({"type": "enum", "values": ["USD", "EUR"]}, "USD"),
    "only": ({"type": "enum", "values": ["sale"]}, "sale"),
    "signed": ({"type": "boolean"}, True),
    "votes": ({"type": "boolean", "many": True}, [True, False]),
    "count": ({"type": "number", "tolerance": "100000"}, 12),
    "total": ({"type": "money", "decimal": ","}, {"value": "7919,37", "quote": "7919,37"}),
    "rate": ({"type": "percent"}, "12.5%"),
    "day": ({"type": "date"}, "1903-01-02"),
    "term": ({"type": "duration"}, "2 years"),
    "blank": ({"type": "text"}, None),
    "payee": ({"type": "object", "fields": {"value": {"type": "name"}}}, {"value": "Acme Ltd"}),
    "lines": (
        {
            "type": "object",
            "many": True,
            "fields": {"paid": {"type": "boolean"}, "sizes": {"type": "number", "many": True}},
        },
        [{"paid": True, "sizes": [1, 2]}, {"paid": False, "sizes": [3]}],
    ),
}


def field_of(case):
    return f"a_{case['type']}"


class EvidenceTest(GateTest):
    def evidence(self, run, id):
        return json.loads(self.read(f"runs/{run}__v1__all/docs/{id}.json"))["evidence"]

    def scores(self, run, *flags):
        metrics = self.gate("check", run, *flags, policy={"min": 0.5})["metrics"]
        return {name: scores["candidate"] for name, scores in metrics.items()}

    def test_every_case_of_quotes_is_recorded_and_survives_a_snapshot(self):
        rows = cases("quotes")
        self.make_evidence_task(
            {field_of(case): {"type": case["type"]} for case in rows},
            [
                {"id": case["id"], "text": case["document"], field_of(case): case["value"]}
                for case in rows
            ],
        )
        self.labels = {
            case["id"]: {field_of(case): {"value": case["value"], "quote": case["quote"]}}
            for case in rows
        }
        self.predict("run")
        for case in rows:
            with self.subTest(case["id"]):
                (citation,) = self.evidence("run", case["id"])[field_of(case)]
                self.assertEqual(citation["status"], case["expect"])
        self.call("snapshot", "run", "base.json")
        grounded = sum(case["expect"] == "grounded" for case in rows)
        self.assertEqual(self.scores("base.json")["grounded_recall"], grounded / len(rows))

    def make_statement(self):
        fields = {name: {"type": "money"} for name in ("revenue", "tax", "staff")}
        self.make_evidence_task(
            fields, [{"id": "s", "text": PAGES, "revenue": 13504500, "tax": 7, "staff": 42}]
        )
        self.labels = {
            "s": {
                "revenue": {"value": "13,504.5", "quote": "Revenue 13,504.5", "scale": "thousands"},
                "tax": {"value": 7, "quote": "Tax 7"},
                "staff": {"value": 42, "line": 5},
            }
        }
        self.predict("good")

    def test_a_record_has_span_line_page_and_the_number_of_occurrences(self):
        self.make_statement()
        found = {
            name: [
                citation[key] for key in ("status", "start", "end", "line", "page", "occurrences")
            ]
            for name, (citation,) in self.evidence("good", "s").items()
        }
        self.assertEqual(
            found,
            {
                "revenue": ["grounded", 21, 37, 2, 1, 1],
                "tax": ["grounded", 38, 43, 3, 1, 2],
                "staff": ["grounded", 51, 59, 5, 2, 1],
            },
        )

    def test_an_unscaled_figure_is_a_faithful_citation_and_a_wrong_value(self):
        self.make_statement()
        self.predict(
            "unscaled", {"s": {"revenue": {"value": "13,504.5", "quote": "Revenue 13,504.5"}}}
        )
        scores = self.scores("unscaled")
        self.assertEqual((scores["grounding_rate"], scores["grounded_recall"]), (1, 2 / 3))
        verdict = self.call("compare", "good", "unscaled", status=1)
        self.assertEqual(spots(verdict["regressed"]), [("s", "revenue", "value")])

    def test_lost_grounding_is_refused_apart_from_values(self):
        self.make_statement()
        self.predict("old", {"s": {"tax": 7}})
        self.predict("new", {"s": {"staff": {"value": 42, "line": 4}}})
        self.assertEqual(self.tripped("compare", "old", "new"), ["regressed_grounding"])
        verdict = self.gate("compare", "old", "new")
        self.assertEqual(spots(verdict["regressed"]), [("s", "staff", "grounding")])
        self.assertEqual(spots(verdict["fixed"]), [("s", "tax", "grounding")])
        self.assertEqual(self.tripped("compare", "old", "good"), [])
        about_values = {"max_drop": {"f1": 0.1}}
        self.assertEqual(
            self.tripped("compare", "good", "new", policy=about_values),
            ["max_drop grounded_recall"],
        )
        lax_elsewhere = {**about_values, "max_field_drop": {"tax": 1}}
        self.assertTrue(self.tripped("compare", "good", "new", policy=lax_elsewhere))
        floor = {"min": {"grounded_recall": 0.7}}
        self.assertEqual(self.tripped("check", "new", policy=floor), ["min grounded_recall"])
        self.assertEqual(self.tripped("check", "good", policy=floor), [])

    def test_an_allowance_in_grounded_recall_does_not_excuse_inventions(self):
        self.make_evidence_task(
            {"a": {"type": "text"}, "b": {"type": "text"}},
            [{"id": "s", "text": "x", "a": "x", "b": None}],
        )
        self.labels = {"s": {"a": {"value": "x", "line": 1}}}
        self.predict("old")
        self.predict("new", {"s": {"b": "invented"}})
        for drop, rules in [(0.33, ["max_drop f1"]), (0.34, [])]:
            self.assertEqual(
                self.tripped("compare", "old", "new", policy={"max_drop": drop}), rules
            )

    def test_of_two_equal_items_the_grounded_one_counts_whatever_the_others_quote(self):
        self.make_evidence_task(
            {"tags": {"type": "text", "many": True}}, [{"id": "s", "text": "m", "tags": ["m"]}]
        )
        for quote in ("a", "z", "too wide " * 40):
            self.labels = {"s": {"tags": [{"value": "m", "quote": q} for q in (quote, "m")]}}
            self.predict("run")
            self.assertEqual(self.call("snapshot", "run", "base.json")["score"], 1)

    def test_a_scale_grounds_a_value_only_as_a_power_of_ten(self):
        self.make_statement()
        self.predict("run", {"s": {"staff": {"value": 7, "quote": "Tax 7", "scale": 6}}})
        scores = self.scores("run")
        self.assertEqual((scores["recall"], scores["grounded_recall"]), (1, 2 / 3))

    def test_both_controls_score_zero_on_every_type_and_on_the_statements(self):
        text = (
            "Handle with care\nAcme Ltd and Invented-1, sale 00731\nUSD or EUR 7919,37 at 12.5%\n"
            "12 units on 2 January 1903 for 2 years\nSizes 1 and 2 and 3"
        )
        self.make_evidence_task(
            {name: spec for name, (spec, _) in EVERY_TYPE.items()},
            [{"id": "a", "text": text, **{name: value for name, (_, value) in EVERY_TYPE.items()}}],
        )
        for task in (("--task", "."), ("--task", "statements")):
            for control, expected in [
                ("control-uncited", {"f1": 1, "citation_rate": 0, "grounded_recall": 0}),
                ("control-fabricating", {"precision": 0, "citation_rate": 1, "grounded_recall": 0}),
            ]:
                with self.subTest(task=task, control=control):
                    self.call("run", "--model", control, *task)
                    scores = self.scores(control, *task)
                    self.assertEqual({name: scores[name] for name in expected}, expected)
                    floor = {"min": {"grounded_recall": 0.001}}
                    self.assertEqual(
                        self.tripped("check", control, *task, policy=floor), ["min grounded_recall"]
                    )
                    self.assertIn("no baseline", self.error("compare", control, control, *task))
                    self.assertIn("no baseline", self.error("snapshot", control, "b.json", *task))
        record = json.loads(self.read("runs/control-fabricating__v1__all/docs/a.json"))
        unanswered = [name for name, value in record["answer"].items() if value in (None, [])]
        self.assertEqual(unanswered, ["only", "votes", "blank"])
        statuses = {c["status"] for citations in record["evidence"].values() for c in citations}
        self.assertLessEqual(statuses, {"value_not_in_quote", "grounded"})


class DemoTest(GateTest):
    def test_the_third_extractor_passes_against_the_second_and_not_backwards(self):
        self.assertIn("control-fabricating", self.bench("demo", "evidence", "--out", "d").stdout)
        result = self.call("demo", "evidence", "--out", "d")
        self.assertEqual(
            [gate["verdict"] for gate in result["gates"].values()], ["accepted", "refused"]
        )
        self.assertTrue((self.folder / "d" / "results.html").is_file())
        self.call("compare", "exact-labels", "line-anchored", "--out", "d", status=1)
