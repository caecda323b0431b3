"""`reliability.py` against scripted models. Expected counts are worked out from the scripts."""

import json
import threading
from collections import Counter

from support import needs_data
from support.scripted import FIELDS, ScriptedTest, fenced, number_of, right

from extraction_bench.demo.simulator.actions import Answer, Failure

ONE_CELL = ("--models", "gpt-6-luna", "--mechanism", "json", "--reasoning", "off")
CENT = {"input_tokens": 100, "output_tokens": 100}
AT_A_CENT = ("--price", "50,50")  # what CENT then costs


def correct(call):
    return Answer(right(number_of(call)), **CENT)


def counts(policies):
    keys = ("tried", "complete", "partial", "extra_requests")
    return {found["policy"]: tuple(found[key] for key in keys) for found in policies}


def cells(report):
    return {(c["mechanism"], c["reasoning"]): c for c in report["models"][0]["cells"]}


class StudyTest(ScriptedTest):
    def study(self, *arguments, status=0):
        return self.bench(*arguments, status=status, program="reliability.py")

    def study_json(self, *arguments, status=0):
        return self.bench_json(*arguments, status=status, program="reliability.py")


def published_failures(call):
    """0-82 fenced, 83-97 `year`, 98 a misspelt key, 99-102 bare years, 103-113 cut off."""
    n, again = number_of(call), call.attempt > 1
    good = right(n)
    if n < 83:  # whatever it is told; the first also has a bare year, however often it is asked
        return Answer(fenced(right(n, issued="2024") if n == 0 else good), **CENT)
    if n < 99 and not (call.is_feedback or (again and n < 89)):
        good["term"]["unit"] = "year" if n < 98 else "years"
        if n == 98:
            good["isued"] = good.pop("issued")
    elif 99 <= n < 103 and not (call.is_feedback or (again and n == 99)):
        good["issued"] = "2024"
    elif 103 <= n < 114 and call.max_output_tokens == 4000 and not (again and n < 109):
        return Answer("", finish="cut_off", input_tokens=100, output_tokens=4000)
    elif 103 <= n < 105:
        good["vendor"] = "Someone else"
    return Answer(good, **CENT)


class PublishedStudyTest(StudyTest):
    def test_counts_equal_the_scripts_and_a_second_run_sends_nothing(self):
        self.invoices(120)
        simulator = self.simulate(published_failures)
        command = ("run", *ONE_CELL, *AT_A_CENT, "--no-burst", "--max-usd", "50")
        report = self.study_json(*command)
        [cell] = cells(report).values()
        self.assertEqual(
            cell["first"]["classes"],
            {"ok": 6, "wrapped": 83, "schema": 16, "value": 4, "truncated": 11},
        )
        # Tried, complete, partial, extra requests.
        expected = {
            "wrapped": {
                "local": (83, 82, 1, 0),
                "retry": (83, 0, 0, 83),
                "feedback": (83, 0, 0, 83),
                "stack": (83, 82, 1, 1),
            },
            "schema": {
                "local": (16, 16, 0, 0),
                "retry": (16, 6, 10, 16),
                "feedback": (16, 16, 0, 16),
                "stack": (16, 16, 0, 0),
            },
            "value": {
                "local": (4, 0, 4, 0),
                "retry": (4, 1, 3, 4),
                "feedback": (4, 4, 0, 4),
                "stack": (4, 4, 0, 4),
            },
            "truncated": {
                "local": (11, 0, 0, 0),
                "retry": (11, 6, 0, 11),
                "bigger": (11, 11, 0, 11),
                "stack": (11, 11, 0, 11),
            },
        }
        self.assertEqual({k: counts(found) for k, found in report["classes"].items()}, expected)
        policies = {found["policy"]: found for found in report["policies"]}
        self.assertEqual(counts(report["policies"])["stack"], (114, 113, 1, 16))
        self.assertAlmostEqual(policies["stack"]["extra_usd"], 0.16)
        self.assertAlmostEqual(policies["retry"]["extra_usd"], 109 * 0.01 + 5 * 0.205)
        # `bigger` got 2 of 33 values wrong. `stack` has those and one missed date, of 360.
        self.assertAlmostEqual(policies["bigger"]["recovered_score"], 31 / 33)
        self.assertEqual(policies["bigger"]["rest_score"], 1)
        self.assertAlmostEqual(cell["scores"]["stack"], 2 * 357 / (359 + 360))
        self.assertAlmostEqual(cell["first"]["cut_by_limit"]["250"], 11 / 120)
        # First answers, retry, feedback, bigger and the repeat: `stack` sent nothing of its own.
        sent = 120 + 114 + 103 + 11 + 120
        self.assertEqual((len(simulator.calls), report["new_answers"]), (sent, sent))
        self.assertAlmostEqual(report["cost_usd"], simulator.bill_usd({"gpt-6-luna": (50, 50)}))
        # In the repeat, document 99 has its date, and 103-108 are not cut off.
        self.assertEqual((cell["agreement"]["documents"], cell["agreement"]["same"]), (120, 113))
        self.assertIsNone(cell["burst"])

        written = self.read("reliability-results.md")
        flags = "`--model gpt-6-luna --mechanism json --reasoning off --recovery stack`"
        self.assertLess(written.index(flags), written.index("## First answers"))
        self.assertIn("| `wrapped` | `local` | 83 | 82 | 1 |", written)
        del self.env["OPENAI_API_KEY"]
        self.assertEqual(self.study_json(*command[:-1], "0"), report)
        self.assertEqual(len(simulator.calls), sent)
        self.assertEqual(self.read("reliability-results.md"), written)


class PlanTest(StudyTest):
    @needs_data
    def test_the_default_plan_leaves_room_in_the_default_cap_and_writes_nothing(self):
        plan = self.study_json("plan")
        self.assertEqual((plan["documents"], plan["max_usd"], plan["fits"]), (83, 6, True))
        self.assertLess(plan["expected_usd"], 4)
        tools = [
            row["model"]
            for row in plan["cells"]
            if (row["mechanism"], row["part"]) == ("tool", "first")
        ]
        self.assertEqual(list(Counter(tools).values()), [2] * 4)  # with reasoning on and off
        self.assertFalse((self.folder / "runs").exists())

    def test_cells_that_are_one_request_are_one_cell_and_known_refusals_are_listed(self):
        self.invoices(2)
        plan = self.study_json("plan", "--models", "claude-haiku-4-5")
        found = [(row["mechanism"], row["reasoning"], row["part"]) for row in plan["cells"]]
        firsts = [(m, r, "first") for m in ("prompt", "tool", "strict") for r in ("off", "low")]
        self.assertCountEqual(found, [*firsts, ("tool", "off", "repeat"), ("tool", "off", "burst")])
        [refused] = plan["never_sent"]
        self.assertIn("no json mode", refused["reason"])

    def test_bad_input_says_what_to_do(self):
        self.invoices(2)
        for arguments, words in [
            (("plan", "--recovery", "retry"), "tries every policy"),
            (("report",), "reliability.py run"),
            (("run",), "Skipping deepseek-flash: no DeepSeek key"),
        ]:
            with self.subTest(arguments):
                self.assertIn(words, self.study(*arguments, status=2).stderr)


class RunTest(StudyTest):
    def test_the_chosen_prompt_and_temperature_are_sent_and_advised(self):
        self.invoices(2)
        prompts = {"ours": {"instructions": "Mind the zebra."}, "plain": {}}
        self.write("task.json", {**json.loads(self.read("task.json")), "prompts": prompts})
        simulator = self.simulate(correct)
        chosen = ["--prompts", "ours", "--temperature", "0"]
        report = self.study_json("run", *ONE_CELL, "--no-burst", *chosen)
        sent = [("zebra" in call.system, call.body["temperature"]) for call in simulator.calls]
        self.assertEqual(sent, [(True, 0)] * 4)
        self.assertEqual(report["models"][0]["flags"][-4:], chosen)

    def test_a_refused_cell_is_a_result_and_the_report_needs_no_flags(self):
        def respond(call):
            if call.mechanism == "strict":
                return Failure("bad_request", "No <b>schemas</b> here.")
            content = right(number_of(call))
            if call.mechanism == "tool" and number_of(call) == 0:  # one slip is no evidence
                content["isued"] = content.pop("issued")
            return Answer(fenced(content) if call.mechanism == "prompt" else content, **CENT)

        self.write_lines("documents.jsonl", [{"id": n, "text": f"Invoice {n}."} for n in range(12)])
        self.write("task.json", {"documents": "documents.jsonl", "fields": FIELDS})
        simulator = self.simulate(respond)
        server = ("--base-url", simulator.compatible_url, "--price", "0,0", "--reasoning", "off")
        command = ("run", "--models", "simulated-own", "--workers", "2", *server)
        self.study(*command)
        sent = len(simulator.calls)
        self.assertLess(sum(call.mechanism == "strict" for call in simulator.calls), 12)
        self.study(*command)
        self.assertEqual(len(simulator.calls), sent)

        report = self.study_json("report")
        self.assertIn("schemas", cells(report)["strict", "off"]["refusal"])
        self.assertEqual(cells(report)["prompt", "off"]["first"]["classes"], {"wrapped": 12})
        choice = report["models"][0]["choice"]
        self.assertEqual(
            (report["metric"], choice["mechanism"], choice["tied"], choice["less_clean"]),
            (None, "json", ["tool, reasoning off"], ["prompt, reasoning off"]),
        )
        for words in ("simulated-own (simulated)", "refused by the API", "A tie", "no labels"):
            self.assertIn(words, self.read("reliability-results.md"))

    def test_a_tie_goes_to_the_default_mechanism(self):
        self.invoices(2)
        self.simulate(correct)
        report = self.study_json(
            "run", "--models", "gpt-6-luna", "--reasoning", "off", "--no-burst"
        )
        choice = report["models"][0]["choice"]
        self.assertEqual((choice["mechanism"], len(choice["tied"])), ("strict", 3))

    def test_every_wire_format_is_decoded_and_a_less_accurate_cell_is_not_advised(self):
        def respond(call):
            wrong = {"vendor": "Other", "issued": "2020-01-01"} if call.thinks else {}
            return Answer(right(number_of(call), **wrong), **CENT)

        self.invoices(12)
        simulator = self.simulate(respond)
        del self.env["DEEPSEEK_API_KEY"]
        report = self.study_json("run", "--mechanism", "tool", "--no-burst")
        protocols = {call.protocol for call in simulator.calls}
        self.assertEqual(protocols, {"chat", "responses", "messages", "gemini"})
        classes = [c["first"]["classes"] for model in report["models"] for c in model["cells"]]
        self.assertEqual(classes, [{"ok": 12}] * 6)
        choice = report["models"][-1]["choice"]
        self.assertEqual(
            (choice["reasoning"], choice["less_right"]), ("off", ["tool, reasoning low"])
        )

    def test_documents_that_the_burst_loses_stay_lost(self):
        everyone = threading.Barrier(6)

        def respond(call):
            if call.attempt == 3:  # only an unpaced client has all six in flight
                everyone.wait(timeout=30)
            if call.attempt >= 3 and number_of(call) < 2:
                return Failure("rate_limit", retry_after_s=0.02)
            return correct(call)

        self.invoices(6)
        simulator = self.simulate(respond)
        command = ("run", *ONE_CELL, "--max-attempts", "2")
        [cell] = cells(self.study_json(*command)).values()
        keys = ("answered", "lost", "requests", "rate_limited", "with_wait_hint")
        self.assertEqual([cell["burst"][key] for key in keys], [4, 2, 8, 4, 4])
        self.assertEqual([cell["repeat"][key] for key in keys], [6, 0, 6, 0, 0])
        self.assertEqual(cell["agreement"]["documents"], 4)
        self.study(*command)
        self.assertEqual(len(simulator.calls), 6 + 6 + 8)

    def test_a_burst_that_the_provider_rejects_is_not_sent_again(self):
        self.invoices(30)
        shut_out = Failure("rate_limit", retry_after_s=600)
        simulator = self.simulate(lambda call: shut_out if call.attempt > 2 else correct(call))
        # The cap has room for only a few calls at once, so most documents are never sent.
        command = ("run", *ONE_CELL, "--price", "0,100", "--max-output-tokens", "100")
        [cell] = cells(self.study_json(*command, "--max-usd", "0.625", "--partial")).values()
        self.assertEqual((cell["burst"]["lost"], cell["burst"]["not_asked"]), (30, 0))
        sent = len(simulator.calls)
        self.assertLess(sent, 90)
        self.study(*command)
        self.assertEqual(len(simulator.calls), sent)

    def test_a_main_runs_replies_are_reused_once_and_its_report_ignores_the_study(self):
        def respond(call):
            bare = {"issued": "2024"} if number_of(call) == 0 and not call.is_feedback else {}
            return Answer(right(number_of(call), **bare), **CENT)

        self.invoices(3)
        simulator = self.simulate(respond)
        self.bench("run", *("--model", *ONE_CELL[1:]), *AT_A_CENT, "--repeats", "3")
        simulator.calls.clear()
        report = self.study_json("run", *ONE_CELL, *AT_A_CENT)
        # One retry, then the repeat and the burst, which borrow from no run.
        self.assertEqual(Counter(map(number_of, simulator.calls)), {0: 3, 1: 2, 2: 2})
        self.assertEqual((report["new_answers"], report["reused_answers"]), (7, 4))
        self.assertEqual((report["cost_usd"], report["reused_usd"]), (0.07, 0.04))
        self.assertEqual(counts(report["policies"])["feedback"], (1, 1, 0, 1))
        self.assertEqual(len(self.bench_json("report")["runs"]), 3)

    def test_trials_do_not_reuse_a_later_runs_different_answers(self):
        down = threading.Event()
        down.set()

        def respond(call):
            if call.attempt == 1:
                return Answer(right(0, issued="2024"), **CENT)
            if down.is_set():
                return Failure("bad_key")
            return correct(call) if call.is_feedback else Answer(right(0, term="long"), **CENT)

        self.invoices(1)
        simulator = self.simulate(respond)
        self.study("run", *ONE_CELL, status=2)
        self.assertEqual(len(simulator.calls), 2)  # a bad key ends the later phases too
        down.clear()
        self.bench("run", "--model", *ONE_CELL[1:])
        simulator.calls.clear()
        report = self.study_json("run", *ONE_CELL, "--no-burst")
        [told] = [call.feedback for call in simulator.calls if call.is_feedback]
        self.assertIn("- issued", told)
        self.assertEqual(report["reused_answers"], 0)

    def test_one_cap_covers_every_phase_and_restart(self):
        self.invoices(10)
        simulator = self.simulate(correct)
        # Only output is priced, so that a call costs a cent and reserves just that.
        command = ("run", *ONE_CELL, "--price", "0,100", "--max-output-tokens", "100")
        refusal = self.study(*command, "--max-usd", "0.1", status=2).stderr
        self.assertIn("Nothing was sent", refusal)
        self.assertEqual(simulator.calls, [])
        for _ in range(2):
            self.study(*command, "--max-usd", "0.155", "--partial", status=3)
            self.assertEqual(len(simulator.calls), 15)
        self.study(*command, "--max-usd", "0.255", "--partial", status=3)
        [cell] = cells(self.study_json(*command, "--max-usd", "0.5")).values()
        self.assertEqual((len(simulator.calls), cell["burst"]["lost"]), (30, 0))

    def test_slow_answers_and_a_selections_own_file(self):
        def respond(call):
            n = number_of(call)
            return Answer(right(n), input_tokens=1, output_tokens=(100, 200, 300, 1400)[n])

        self.invoices(5)
        self.simulate(respond)
        self.study("run", *ONE_CELL, "--price", "0,1", "--no-burst", "--limit", "4")
        self.assertIn("4 of the 5 documents", self.read("selection/reliability-results.md"))
        self.assertFalse((self.folder / "reliability-results.md").exists())
        for n, latency_s in enumerate((1, 5, 12, 61)):
            [path] = self.folder.glob(f"runs/*study-json-off/docs/d{n}.json")
            record = json.loads(path.read_bytes())
            record["attempts"][0]["latency_s"] = latency_s
            self.write(path, record)
        [cell] = cells(self.study_json("report")).values()
        slow = [
            (s["seconds"], s["answers"], round(s["spend"], 9)) for s in cell["first"]["slower_than"]
        ]
        self.assertEqual(slow, [(5, 0.5, 0.85), (10, 0.5, 0.85), (30, 0.25, 0.7), (60, 0.25, 0.7)])
        self.assertEqual(
            cell["first"]["cut_by_limit"],
            {"250": 0.5, "500": 0.25, "1000": 0.25, "2000": 0, "4000": 0},
        )
