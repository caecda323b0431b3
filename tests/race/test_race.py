"""`all --race` stops paying for runs that cannot be the choice, and for no others."""

import json
import unittest
from collections import Counter
from dataclasses import replace

from support.paid_runs import PRICES, PaidRunTest, number, right

from extraction_bench.demo.simulator.actions import Answer, Failure
from extraction_bench.race.rules import losers, rounds
from extraction_bench.reporting.decision import Candidate, Terms

CHEAP, DEAR, SLOPPY = "gpt-6-luna", "gpt-6-sol", "claude-haiku-4-5"
MODELS = ("--models", f"{CHEAP},{DEAR},{SLOPPY}")


def respond(call):
    if call.model.startswith(SLOPPY):
        return Answer({"vendor": "Nobody", "total": number(call)})
    return right(call)


class RaceTest(PaidRunTest):
    def calls(self):
        return Counter(call.model[:16] for call in self.provider.calls)

    def test_losers_are_dropped_reported_and_can_be_finished_later(self):
        self.make_task(200)
        self.serve(respond)
        for _ in range(2):  # the second start replays the race and asks nothing
            done = self.bench("all", *MODELS, "--race", "--json")
            # With two values each, 75 flawless documents rule out a lead of 0.02 (3 in 150).
            self.assertEqual(self.calls(), {CHEAP: 200, DEAR: 102, SLOPPY: 20})
            self.assertIn("The race saved about $", done.stderr)
        report = json.loads(done.stdout)
        self.assertEqual(report["recommendation"]["model"], CHEAP)
        dropped = {run["model"]: run["dropped"] for run in report["runs"]}
        self.assertEqual((dropped[CHEAP], dropped[SLOPPY]["after"]), (None, 20))
        self.assertIn(f"costs more than {CHEAP}", dropped[DEAR]["why"])
        self.assertIn("102 of 200) | - | - |", self.read("results.md"))
        self.assertIn("shown to be worse", self.read("results.md"))
        finished = self.bench_json("all", *MODELS)
        self.assertEqual(set(self.calls().values()), {200})
        self.assertEqual([run["dropped"] for run in finished["runs"]], [None] * 3)

    def test_prompts_race_too_and_a_tie_at_the_top_saves_no_cheap_loser(self):
        self.make_task(40, prompts={"plain": {}, "terse": {"system": "Be brief."}})
        self.serve(lambda call: Answer({"total": 0}) if "brief" in call.system else right(call))
        report = self.bench_json("all", "--models", f"{CHEAP},{SLOPPY}", "--race")
        dropped = [(run["prompt"], run["dropped"]) for run in report["runs"] if run["dropped"]]
        self.assertEqual([(name, how["after"]) for name, how in dropped], [("terse", 20)] * 2)

    def test_corrected_labels_decide_who_is_dropped(self):
        self.make_task(60)
        self.serve(respond)
        rows = "".join(f"{row['id']},vendor,Nobody,accept\n" for row in self.rows)
        self.write("fix.csv", "id,field,new_value,decision\n" + rows)
        self.bench("all", "--models", f"{CHEAP},{SLOPPY}", "--race", "--corrections", "fix.csv")
        self.assertEqual(self.calls(), {SLOPPY: 60, CHEAP: 20})

    def test_the_cap_counts_dropped_runs_too(self):
        self.make_task(120, padding="x " * 1500)
        provider = self.serve(lambda call: replace(respond(call), input_tokens=3000))
        self.bench("all", *MODELS, "--race", "--max-usd", 0.001, status=2)
        self.assertFalse(provider.calls)
        self.bench("all", *MODELS, "--race", "--max-usd", 0.4, status=3)
        self.assertLessEqual(provider.bill_usd(PRICES), 0.4)

    def test_a_run_that_was_stopped_is_not_asked_in_later_rounds(self):
        self.make_task(50)
        self.serve(lambda call: Failure("bad_request") if call.model == DEAR else right(call))
        done = self.bench("all", *MODELS, "--race", status=2)
        self.assertIn("50 of 50 documents left", done.stderr)
        self.assertEqual(self.calls()[DEAR], 2)

    def test_the_estimate_suggests_it_only_for_many_documents(self):
        for documents, suggested in ((30, False), (400, True)):
            self.make_task(documents, padding="x " * 1500)
            self.assertEqual("--race" in self.bench("estimate", *MODELS).stdout, suggested)


def candidate(name, wrong, cost, documents=400, **more):
    return Candidate(name, [[(20 - 2 * (n < wrong), 20) for n in range(documents)]], cost, **more)


class RulesTest(unittest.TestCase):
    def test_the_users_terms_decide_who_can_still_win(self):
        best, close = candidate("best", 0, 10, p95_s=1), candidate("close", 40, 1, p95_s=9)
        for terms, dropped in (
            (Terms(), {"close"}),  # 0.01 behind, and shown to be
            (Terms(margin=0.05), {"best"}),
            (Terms(margin=0.05, max_p95_s=2), set()),
            (Terms(error_cost=0.01), {"best"}),  # 100 more errors cost $1, against $9 saved
            (Terms(error_cost=10), {"close"}),
        ):
            with self.subTest(terms):
                self.assertEqual(set(losers([best, close], terms)), dropped)

    def test_a_dearer_run_stays_while_it_could_win_on_a_critical_field(self):
        def totals(wrong):
            return {"total": [[(int(n >= wrong), 1) for n in range(400)]]}

        dear = candidate("dear", 0, 10, critical=totals(0))
        for wrong, dropped in ((0, {"dear"}), (4, set())):
            cheap = candidate("cheap", wrong, 1, critical=totals(wrong))
            self.assertEqual(set(losers([dear, cheap], Terms())), dropped)

    def test_rounds_grow_and_keep_clusters_whole(self):
        found = list(rounds([n // 2 for n in range(100)], "seed"))
        self.assertEqual([len(positions) for positions in found], [40, 60, 90])
        self.assertTrue(set(found[0]) < set(found[1]) < set(found[2]))
        self.assertTrue(all(n ^ 1 in found[0] for n in found[0]))
        self.assertNotEqual(found[0], list(range(40)))
