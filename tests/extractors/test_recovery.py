"""Repair, the recovery policies and the mechanisms, from the command line to the simulator."""

import json
from decimal import Decimal

from support import cases
from support.scripted import ScriptedTest, fenced, number_of, right

from extraction_bench.demo.simulator.actions import Answer, Failure

CASE_FIELDS = {
    "vendor": {"type": "text"},
    "invoice_id": {"type": "identifier"},
    "issued": {"type": "date"},
    "total": {"type": "money"},
    "currency": {"type": "enum", "values": ["USD", "EUR", "GBP"]},
    "tags": {"type": "text", "many": True},
    "term": {"type": "duration", "units": ["days", "weeks", "months", "years"]},
}
LUNA = ("--model", "gpt-6-luna", "--mechanism", "json")
SOUND, FENCED, BARE_YEAR, CUT_OFF, EMPTY = range(5)


def poor_at_first(call):
    n = number_of(call)
    firsts = {
        FENCED: Answer(fenced(right(n))),
        BARE_YEAR: Answer(right(n, issued="2024")),
        CUT_OFF: Answer('{"vendor": "Vendor 3", "issued": "20', finish="cut_off"),
        EMPTY: Answer(""),
    }
    return firsts[n] if call.attempt == 1 and n in firsts else Answer(right(n))


def bare_year_until_told(call):
    changes = {} if call.is_feedback else {"issued": "2024"}
    return Answer(right(number_of(call), **changes), input_tokens=100, output_tokens=100)


def steps(record):
    return [attempt["step"] for attempt in record["attempts"]]


def exact(answer):
    return {**answer, "total": Decimal(answer["total"])} if answer.get("total") else answer


class RecoveryTest(ScriptedTest):
    def run_records(self, *arguments, status=0):
        return self.records(self.bench_json("run", *arguments, status=status)["runs"][0])

    def test_every_case_is_repaired_end_to_end(self):
        listed = cases("answers")
        rows = [
            {"id": c["id"], "text": f"Invoice {n}.", **c["expect"]} for n, c in enumerate(listed)
        ]
        self.write_lines("own/labels.jsonl", [{**dict.fromkeys(CASE_FIELDS), **r} for r in rows])
        self.write("own/task.json", {"labels": "labels.jsonl", "fields": CASE_FIELDS})

        def respond(call):
            case = listed[number_of(call)]
            return Answer(case["raw"], finish="finished" if case["finish"] == "stop" else "cut_off")

        simulator = self.simulate(respond)
        records = self.run_records("--task", "own", *LUNA, "--recovery", "local")
        self.assertEqual(len(simulator.calls), len(listed))
        for case in listed:
            with self.subTest(case["id"]):
                record = records[case["id"]]
                self.assertCountEqual(record["dropped"], case["dropped"])
                answer = {k: v for k, v in record["answer"].items() if k not in case["dropped"]}
                self.assertEqual(exact(answer), exact(case["expect"]))
                self.assertFalse(any(record["answer"][name] for name in case["dropped"]))

    def test_what_each_policy_sends(self):
        expected = {
            "local": {},
            "retry": {FENCED: "retry", BARE_YEAR: "retry", CUT_OFF: "retry", EMPTY: "retry"},
            "feedback": {
                FENCED: "feedback",
                BARE_YEAR: "feedback",
                CUT_OFF: "feedback",
                EMPTY: "retry",  # there is no answer to return
            },
            "bigger": {CUT_OFF: "bigger"},
            "stack": {BARE_YEAR: "feedback", CUT_OFF: "bigger", EMPTY: "retry"},
        }
        self.invoices(5)
        started = {}
        for policy in expected:
            simulator = self.simulate(poor_at_first)
            chosen = () if policy == "stack" else ("--recovery", policy)
            started[policy] = (
                simulator,
                self.start("run", *LUNA, *chosen, "--out", policy, "--json"),
            )
        for policy, extra in expected.items():
            with self.subTest(policy):
                simulator, process = started[policy]
                records = self.records(json.loads(self.finish(process).stdout)["runs"][0])
                firsts = {number_of(c): c for c in simulator.calls if c.attempt == 1}
                seconds = {number_of(c): c for c in simulator.calls if c.attempt > 1}
                self.assertEqual(len(simulator.calls), 5 + len(extra))
                for n, step in extra.items():
                    self.assertEqual(steps(records[f"d{n}"]), ["first", step])
                    self.assertEqual(seconds[n].body == firsts[n].body, step == "retry")
                    self.assertEqual(seconds[n].is_feedback, step == "feedback")
                    limit = 16000 if step == "bigger" else 4000
                    self.assertEqual(seconds[n].max_output_tokens, limit)
                complete = {n for n in range(5) if records[f"d{n}"]["answer"] == right(n)}
                self.assertEqual(complete, {SOUND, FENCED, *extra})

    def test_bigger_stops_at_the_models_ceiling(self):
        self.invoices(4)
        simulator = self.simulate(poor_at_first)
        model = ("--model", "claude-haiku-4-5", "--mechanism", "prompt")
        self.run_records(*model, "--max-output-tokens", "20000", "--only", f"d{CUT_OFF}")
        self.assertEqual([call.max_output_tokens for call in simulator.calls], [20000, 64000])

    def test_feedback_works_in_every_mechanism_of_every_provider(self):
        self.invoices(1)
        models = ["gpt-6-luna", "deepseek-flash", "gemini-3.5-flash-lite", "azure/any"]
        models += ["openrouter/any", "ollama/any", "vllm/any", "llamacpp/any"]
        self.env["OPENROUTER_API_KEY"] = "simulated-openrouter-key"
        results, started = {}, {}
        for mechanism in ("prompt", "json", "tool", "strict"):
            simulator = self.simulate(bare_year_until_told)
            for preset in ("OPENROUTER", "OLLAMA", "VLLM", "LLAMACPP"):
                self.env[f"{preset}_BASE_URL"] = simulator.compatible_url
            able = models + ["claude-haiku-4-5"] * (mechanism != "json")
            chosen = ("--models", ",".join(able), "--mechanism", mechanism)
            process = self.start("all", *chosen, "--price", "1,1", "--out", mechanism, "--json")
            started[mechanism] = simulator, able, process
        for mechanism, (simulator, able, process) in started.items():
            report = json.loads(self.finish(process).stdout)
            with self.subTest(mechanism):
                self.assertEqual(
                    {r["model"]: r["score"] for r in report["runs"]}, dict.fromkeys(able, 1)
                )
                self.assertEqual(
                    [c.mechanism for c in simulator.calls], [mechanism] * 2 * len(able)
                )
                told = [call for call in simulator.calls if call.is_feedback]
                self.assertEqual(["- issued" in call.feedback for call in told], [True] * len(able))
            if mechanism == "tool":
                results = {call.protocol: json.dumps(call.body) for call in told}
        marks = {
            "chat": '"role": "tool"',
            "responses": "function_call_output",
            "messages": "tool_result",
            "gemini": "functionResponse",
        }
        for protocol, mark in marks.items():
            self.assertIn(mark, results[protocol])

    def test_a_recovery_never_loses_a_good_field(self):
        seconds = [
            Answer({"vendor": "Other", "issued": "2024-03-18", "term": "long"}),
            Answer("I cannot help with that."),
            Failure("bad_request"),
        ]
        self.invoices(3)
        self.simulate(
            lambda call: (
                seconds[number_of(call)] if call.is_feedback else bare_year_until_told(call)
            )
        )
        records = self.run_records(*LUNA)
        answers = [records[f"d{n}"]["answer"] for n in range(3)]
        self.assertEqual(answers, [right(0), right(1, issued=None), right(2, issued=None)])

    def test_a_recovery_waits_for_room_in_the_cap_and_resumes_halfway(self):
        self.invoices(1)
        simulator = self.simulate(bare_year_until_told)
        # Each call costs a cent, and reserves just that.
        command = (*LUNA, "--price", "0,100", "--max-output-tokens", "100", "--max-usd")
        halfway = self.run_records(*command, "0.015", status=3)["d0"]
        self.assertEqual((halfway["answer"], len(simulator.calls)), (right(0, issued=None), 1))
        [run] = self.bench_json("run", *command, "0.025")["runs"]
        self.assertEqual([call.is_feedback for call in simulator.calls], [False, True])
        self.assertEqual((run["cost_usd"], self.records(run)["d0"]["answer"]), (0.02, right(0)))
        lines = map(json.loads, self.read(f"{run['folder']}/ledger").splitlines())
        self.assertEqual(
            [(line["step"], line["settled"]) for line in lines],
            [("first", False), ("first", True), ("feedback", False), ("feedback", True)],
        )

    def test_a_refused_combination_is_explained_before_any_request(self):
        self.invoices(1)
        simulator = self.simulate(bare_year_until_told)
        for arguments, words in [
            (("claude-haiku-4-5", "--mechanism", "json"), "prompt, tool, strict"),
            (("gemini-3.5-flash-lite", "--reasoning", "off"), "cannot turn reasoning off"),
        ]:
            with self.subTest(arguments):
                self.assertIn(words, self.bench("run", "--model", *arguments, status=2).stderr)
        self.assertEqual(simulator.connections, 0)
