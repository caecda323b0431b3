"""The report finds unfair matching rules by itself, and shows which classes a run confuses."""

from support import DATA, FolderTest, needs_data


class ReportTest(FolderTest):
    def report(self, fields, labels, **runs):
        self.write("task.json", {"labels": "labels.jsonl", "fields": fields})
        self.write_lines("labels.jsonl", [{"id": n, "text": "x", **labels(n)} for n in range(40)])
        for cost, (name, answer) in enumerate(runs.items(), 1):
            self.write_lines(f"{name}.jsonl", [{"id": n, **answer(n)} for n in range(40)])
            self.bench(
                "run", "--predictions", f"{name}.jsonl", "--name", name, "--usd-per-1000", cost
            )
        return self.bench_json("report")


class HintsTest(ReportTest):
    def test_each_kind_of_rule_is_tried_at_any_depth_and_none_is_applied(self):
        line = {"item": {"type": "text"}, "amount": {"type": "money"}}
        fields = {
            "shop": {"type": "text"},
            "day": {"type": "date", "date_order": "dmy"},
            "lines": {"type": "object", "many": True, "fields": line},
            "code": {"type": "identifier"},
        }

        def row(shop="Corner Shop", day="03/04/2024", amount="5.00", code="AB1234567890"):
            lines = [{"item": "tea", "amount": amount}, {"item": "jam", "amount": "2"}]
            return {"shop": shop, "day": day, "lines": lines, "code": code}

        def cheap(n):
            changes = {"shop": "The corner-shop."} if n < 20 else {"amount": "5.01"}
            return row(day="2024-03-04", **changes)

        def dear(n):
            return row(day="2024-03-04", **({"code": "XB1234567890"} if n < 3 else {}))

        found = self.report(fields, lambda n: row(), cheap=cheap, dear=dear)
        hints = [(h["field"], h["option"], h["errors_removed"]) for h in found["matching_hints"]]
        expected = [
            ("shop", {"match": "loose"}, 20),
            ("day", {"date_order": "mdy"}, 80),
            ("lines.amount", {"tolerance": "0.01"}, 20),
        ]
        self.assertEqual((hints, found["recommendation"]["model"]), (expected, "dear"))
        for text in (
            self.bench("report").stdout,
            self.read("results.md"),
            self.read("results.html"),
        ):
            words = " ".join(text.split())
            self.assertIn("The corner-shop.", words)
            self.assertIn("it would change to cheap", words)

    def test_a_name_may_contain_a_dot(self):
        text = {"type": "text"}
        fields = {"Inv. No": text, "Co.": {"type": "object", "fields": {"St. name": text}}}
        label, answer = ({"Inv. No": it, "Co.": {"St. name": it}} for it in ("A b", "a-b"))
        found = self.report(fields, lambda n: label, own=lambda n: answer)["matching_hints"]
        self.assertEqual([hint["field"] for hint in found], ["Inv. No", "Co..St. name"])

    def test_an_example_shows_a_difference_far_into_a_long_value(self):
        start = "The tenant shall keep the premises in good repair at all times, "
        label, answer = ({"term": start + end} for end in ("wear aside", "wear-aside"))
        self.report({"term": {"type": "text"}}, lambda n: label, own=lambda n: answer)
        self.assertIn("times, wear-aside'", " ".join(self.bench("report").stdout.split()))

    @needs_data
    def test_the_recorded_emails(self):
        folder = DATA / "recorded" / "fundraising-emails"
        task = ("--task", folder, "--out", ".")
        self.bench(
            "run",
            *task,
            "--name",
            "o3-mini",
            "--predictions",
            folder / "predictions" / "o3-mini.jsonl",
        )
        hint = self.bench_json("report", *task)["matching_hints"][0]
        # Its README: spaces and "the" take o3-mini from 0.841 to 0.966, on 1,000 values.
        self.assertEqual((hint["option"], hint["recommendation"]), ({"match": "loose"}, "o3-mini"))
        self.assertGreater(hint["errors_removed"], 115)

    def test_the_ceiling_is_never_below_a_runs_score(self):
        def label(n):
            return {"total": n}

        runs = dict.fromkeys("abc", lambda n: {"total": n + (n < 10)})
        found = self.report({"total": {"type": "number"}}, label, **runs, flawless=label)
        self.assertEqual((found["ceiling"], found["matching_hints"]), (1.0, []))


class ClassesTest(ReportTest):
    def test_precision_recall_and_confusions_by_class(self):
        fields = {
            "kind": {"type": "enum", "values": ["bill", "credit", "quote"]},
            "paid": {"type": "boolean"},
        }
        found = self.report(
            fields,
            lambda n: {"kind": "credit" if n < 4 else "bill", "paid": n % 2 == 0},
            lazy=lambda n: {"kind": None if n == 0 else "bill", "paid": n % 4 == 0},
        )
        kind, paid = map(found["runs"][0]["classes"].get, fields)
        self.assertEqual(
            kind["confusion"], {"bill": {"bill": 36}, "credit": {"(no value)": 1, "bill": 3}}
        )
        self.assertAlmostEqual(kind["by_class"]["bill"]["precision"], 36 / 39)
        self.assertEqual([paid["by_class"]["true"][m] for m in ("precision", "recall")], [1, 0.5])
        self.assertIn("never gets these right: kind = credit", found["recommendation"]["reason"])
        self.assertIn(
            "| credit | - | 0.000 | 3 | 0 | 1 |", self.read("results.md").replace("\\", "")
        )
