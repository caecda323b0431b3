"""`judge` pays for each distinct pair once, and everything else only reads its verdicts."""

import json

from support import FolderTest
from support.paid_runs import PRICES

from extraction_bench.demo.simulator.actions import Answer

JUDGE, MODEL = "claude-haiku-4-5", "gpt-6-luna"
LABELS = {
    "a": "Rent is due monthly",
    "b": "Rent is due monthly",
    "c": "No pets",
    "d": "Ends in May",
}
ANSWERS = {"a": "Paid each month", "b": "Paid each month", "c": "Pets allowed", "d": "ends in may."}
SAME = {"Paid each month", "Water damage from a burst pipe", "The window was broken"}
PROSE = {"type": "text", "match": "judge", "description": "What the clause says"}


class JudgeTest(FolderTest):
    def setUp(self):
        super().setUp()
        self.asked = []
        self.provider = self.simulate(self.respond)
        self.make_task(PROSE, LABELS)

    def respond(self, call):
        if not call.model.startswith(JUDGE) or '"label"' not in call.document:
            return Answer({"gist": ANSWERS[call.document.split("Lease ")[1][0]]})
        pair = json.loads(call.document)
        self.asked.append(pair)
        return Answer({"reason": f"<b>On {pair['answer']}</b>", "same": pair["answer"] in SAME})

    def make_task(self, field, labels, **more):
        rows = [{"id": id, "text": f"Lease {id}", "gist": gist} for id, gist in labels.items()]
        self.write_lines("labels.jsonl", rows)
        self.write("task.json", {"labels": "labels.jsonl", "fields": {"gist": field}, **more})

    def predict(self, name, answers):
        self.write_lines(f"{name}.jsonl", [{"id": id, "gist": a} for id, a in answers.items()])
        self.bench("run", "--predictions", f"{name}.jsonl", "--name", name)

    def test_pairs_are_judged_once_and_reports_gates_and_snapshots_read_the_verdicts(self):
        self.predict("first", ANSWERS)
        self.predict("second", {**ANSWERS, "a": "Paid each year"})
        before = self.bench_json("report")
        self.assertEqual((before["unjudged"], before["runs"][0]["score"]), (3, 0.25))
        self.assertIn("`judge` asks", self.bench("compare", "first", "second", status=2).stderr)
        self.assertIn(
            "3 pairs", self.bench("judge", "--model", JUDGE, "--max-usd", 0, status=2).stderr
        )
        self.assertEqual(self.provider.calls, [])

        for judged in (3, 0):
            self.assertEqual(self.bench_json("judge", "--model", JUDGE)["judged"], judged)
        self.assertEqual(len(self.provider.calls), 3)
        sent = {"field": "gist", "description": PROSE["description"], "label": "No pets"}
        self.assertIn({**sent, "answer": "Pets allowed"}, self.asked)

        after = self.bench_json("report")
        scores = {run["model"]: run["score"] for run in after["runs"]}
        self.assertEqual((after["unjudged"], scores), (0, {"first": 0.75, "second": 0.5}))
        self.assertIn("allowed</b>", self.read(f"errors/{after['runs'][0]['name']}.md"))

        self.bench("snapshot", "first", "base.json")
        self.bench("compare", "base.json", "first")
        self.bench("compare", "base.json", "second", status=1)
        self.write("base.json", self.read("base.json").replace('": false\n', '": true\n', 1))
        self.assertIn("edited", self.bench("check", "base.json", status=2).stderr)
        self.assertEqual(len(self.provider.calls), 3)

    def test_a_person_outranks_the_judge_either_way(self):
        self.predict("first", ANSWERS)
        self.bench("judge", "--model", JUDGE)
        for row, score in (("c,gist,Pets allowed,both", 1), ("a,gist,Paid each month,keep", 0.25)):
            self.write("fix.csv", f"id,field,new_value,decision\n{row}\n")
            [run] = self.bench_json("report", "--corrections", "fix.csv")["runs"]
            self.assertEqual(run["corrected"]["score"], score)

    def test_all_ends_with_the_judge_under_one_cap_and_names_a_judge_that_competes(self):
        self.make_task(PROSE, LABELS, judge=JUDGE)
        tight = self.bench("all", "--models", MODEL, "--max-usd", 0.004, "--json", status=3)
        self.assertEqual(json.loads(tight.stdout)["unjudged"], 2)
        self.assertLessEqual(self.provider.bill_usd(PRICES), 0.004)
        report = self.bench_json("all", "--models", f"{MODEL},{JUDGE}")
        self.assertEqual([run["score"] for run in report["runs"]], [0.75, 0.75])
        self.assertEqual((report["unjudged"], len(self.asked)), (0, 2))
        self.assertIn("both the judge and a contestant", self.read("results.md"))
        self.bench("compare", JUDGE, MODEL)
        self.assertIn("judge", self.bench("all", "--model", MODEL, "--race", status=2).stderr)

    def test_lists_are_paired_first_and_only_paired_leaves_are_judged(self):
        item = {"type": "object", "many": True, "fields": {"n": {"type": "number"}, "what": PROSE}}
        damage = ["A pipe burst and water leaked", "Broken window"]
        told = ["The window was broken", "Water damage from a burst pipe", "Fire"]
        for field, label, answer in (
            ({**PROSE, "many": True}, damage, told),
            (item, *([{"n": n, "what": w} for n, w in enumerate(s)] for s in (damage[::-1], told))),
        ):
            self.asked.clear()
            self.make_task(field, {"a": label})
            self.predict(field["type"], {"a": answer})
            self.bench("judge", "--model", JUDGE)
            pairs = {(pair["label"], pair["answer"]) for pair in self.asked}
            self.assertEqual(pairs, {(damage[0], told[1]), (damage[1], told[0])})

    def test_the_judge_is_told_of_the_fields_around_a_value_and_sees_no_control(self):
        steps = {"type": "text", "match": "judge", "many": True, "ordered": True}
        field = {"type": "map", "description": "Repairs by room", "of": steps}
        label = {"hall": ["Paint the wall", "Broken window", "New lock"]}
        self.make_task(field, {"a": label}, evidence=True, judge=JUDGE)
        self.predict("first", {"a": {"hall": ["The window was broken"]}})
        self.bench("run", "--model", "control-fabricating")
        self.bench("judge")
        about = {"field": "gist.value", "description": "Repairs by room"}
        pair = {"label": "Broken window", "answer": "The window was broken"}
        self.assertEqual(self.asked, [{**about, **pair}])

    def test_keeping_an_item_or_a_whole_cell_outranks_the_judge(self):
        steps = {**PROSE, "many": True, "ordered": True}
        self.make_task({"type": "object", "fields": {"s": steps}}, {"a": {"s": ["Broken window"]}})
        self.predict("first", {"a": {"s": ["The window was broken"]}})
        self.bench("judge", "--model", JUDGE)
        for row in ("gist.s[0],The window was broken", "gist,"):
            self.write("fix.csv", f"id,field,new_value,decision\na,{row},keep\n")
            [run] = self.bench_json("report", "--corrections", "fix.csv")["runs"]
            self.assertEqual((run["score"], run["corrected"]["score"]), (1, 0))

    def test_a_reply_without_a_verdict_leaves_the_pair_open_and_says_what_to_do(self):
        self.predict("first", ANSWERS)
        self.simulate(lambda call: Answer({"reason": "Hard to say", "same": None}))
        done = self.bench("judge", "--model", JUDGE, status=3)
        self.assertIn("no usable verdict on 2 pairs", done.stdout)
        self.assertEqual(self.bench_json("report")["unjudged"], 2)

    def test_a_batch_of_pairs_is_collected_by_the_same_command(self):
        self.predict("first", ANSWERS)
        self.provider.batches.polls = 10**6
        self.bench("judge", "--model", JUDGE, "--batch", status=3)
        self.provider.batches.end()
        self.assertEqual(self.bench_json("judge", "--model", JUDGE, "--batch")["unjudged"], 0)
        # One ordinary call tries the request first.
        self.assertEqual([call.batch for call in self.provider.calls], [False, True])
