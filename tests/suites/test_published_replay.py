"""`estimate` and `all` on Kleister dev-0, held to a published study's answers and token counts."""

import json
import lzma
import re

from support import DATA, ORACLES, ROOT, FolderTest, needs_data

from extraction_bench.demo.simulator.actions import Answer
from extraction_bench.demo.simulator.server import Simulator

PUBLISHED = ORACLES / "kleister-published"
LIST_PRICES = {  # dollars per million input and output tokens, at peak
    "gpt-6-luna": (0.10, 0.50),
    "gpt-6-sol": (2.00, 10.00),
    "claude-haiku-4-5": (1.00, 5.00),
    "claude-sonnet-5": (2.00, 10.00),
    "deepseek-flash": (0.30, 1.20),
    "deepseek-v4-pro": (1.32, 3.96),
}


def letters(text):
    return re.sub(r"\\[ntf]|[^A-Za-z0-9]", "", text)


def as_a_model_would_say(line):
    answer = {"party": [], "effective_date": None, "jurisdiction": None, "term": None}
    for key, _, value in (pair.partition("=") for pair in line.split()):
        value = value.replace("_", " ")
        if key == "party":
            answer[key].append(value.replace(" AND ", " & ").replace(" INC.", ", Inc."))
        elif key == "term":
            count, unit = value.lower().split()
            answer[key] = {"number": json.loads(count), "unit": unit.rstrip("s") + "s"}
        else:
            answer[key] = f"State of {value.title()}" if key == "jurisdiction" else value
    return answer


@needs_data
class PublishedStudyTest(FolderTest):
    def setUp(self):
        super().setUp()
        self.published = json.loads((PUBLISHED / "expected.json").read_bytes())

    def test_the_estimate_is_within_15_percent_and_fits_the_default_cap(self):
        estimate = self.bench_json("estimate")
        self.assertTrue(estimate["fits"])
        expected = {row["model"]: row["expected_usd"] for row in estimate["models"]}
        for model, (input_rate, output_rate) in LIST_PRICES.items():
            tokens = self.published["runs"][model]["tokens"]
            cost = (tokens["input"] * input_rate + tokens["output"] * output_rate) / 1e6
            self.assertAlmostEqual(expected[model] / cost, 1, delta=0.15, msg=model)

    def test_the_committed_results_are_the_reports_own_output(self):
        self.bench(PUBLISHED, self.folder, program="tools/published_results.py")
        for name in ("results.md", "results.svg"):
            self.assertEqual(self.read(name), (ROOT / name).read_text(encoding="utf-8"))

    def test_replayed_answers_give_the_published_figures_over_three_protocols(self):
        rows = lzma.decompress((DATA / "kleister-nda/dev-0/in.tsv.xz").read_bytes()).decode()
        line_of = {letters(row.split("\t")[5]): n for n, row in enumerate(rows.split("\n")[:83])}
        answers = {m: (PUBLISHED / f"{m}.tsv").read_text("utf-8").split("\n") for m in LIST_PRICES}

        def respond(call):
            return Answer(
                as_a_model_would_say(answers[call.model][line_of[letters(call.document)]])
            )

        with Simulator(respond) as provider:
            self.env.update(
                {
                    k: v
                    for k, v in provider.environment().items()
                    if not k.endswith("API_KEY")
                    or k.startswith(("OPENAI", "ANTHROPIC", "DEEPSEEK"))
                }
            )
            results = self.bench_json("all")
            self.bench("all")
        mechanisms = {(call.provider, call.mechanism) for call in provider.calls}
        self.assertEqual(
            mechanisms, {("openai", "strict"), ("anthropic", "tool"), ("deepseek", "json")}
        )
        self.assertEqual(len(provider.calls), 6 * 83)
        runs = {run["model"]: run for run in results["runs"]}
        self.assertGreaterEqual(runs.pop("rules")["score"], 0.523)
        self.assertEqual(set(runs), set(LIST_PRICES))
        for model, run in runs.items():
            with self.subTest(model):
                published = self.published["runs"][model]
                for metric in ("f1", "precision", "recall"):
                    self.assertEqual(round(run["metrics"][metric], 3), published[metric])
                fields = {name: round(field["f1"], 3) for name, field in run["fields"].items()}
                self.assertEqual(fields, published["field_f1"])
                for ours, theirs in zip(run["ci"], published["f1_ci95"]):
                    self.assertAlmostEqual(ours, theirs, delta=0.005)
        self.assertEqual(
            sorted((case["doc_id"], case["field"]) for case in results["shared_errors"]),
            sorted(
                (case["doc_id"], case["field"]) for case in self.published["shared_cases"]["cases"]
            ),
        )
