"""Shards in workspaces of their own, joined by `merge`."""

from support.paid_runs import PRICES, PaidRunTest


class MergeTest(PaidRunTest):
    def setUp(self):
        super().setUp()
        self.make_task(7)
        self.serve()

    def shard(self, part, *flags):
        self.run_model("--shard", part, "--out", f"s{part[0]}", *flags)

    def merged_files(self):
        files = (self.folder / "all" / "runs").rglob("*")
        return {path: path.read_bytes() for path in files if path.is_file()}

    def test_merging_names_missing_shards_is_idempotent_and_counts_each_dollar_once(self):
        for part in ("1/3", "2/3", "3/3"):
            self.shard(part)
        [run] = self.bench_json("merge", "s1", "s3", "--out", "all", status=3)["runs"]
        self.assertEqual((run["records"], run["missing_shards"]), (5, ["2/3"]))
        self.bench("merge", "s2", "--out", "all")
        once = self.merged_files()
        self.bench("merge", "s3", "s1", "s2", "s1", "all", "--out", "all")
        self.assertEqual(self.merged_files(), once)
        run = self.run_model("--out", "all")
        self.assertEqual((run["score"], self.asked()), (1.0, list(range(1, 8))))
        self.assertAlmostEqual(run["cost_usd"], self.provider.bill_usd(PRICES))

    def test_a_document_paid_for_in_two_workspaces_has_one_record_and_both_costs(self):
        self.run_model("--limit", 4, "--out", "s1")
        self.run_model("--out", "s2")
        [run] = self.bench_json("merge", "s1", "s2", "--out", "all")["runs"]
        self.assertEqual(run["records"], 7)
        self.assertAlmostEqual(run["cost_usd"], self.provider.bill_usd(PRICES))

    def test_runs_of_different_identity_are_refused(self):
        self.shard("1/2")
        self.shard("2/2", "--mechanism", "json")
        refusal = self.bench("merge", "s1", "s2", "--out", "all", status=2).stderr
        self.assertIn("mechanism (strict to json)", refusal)
        self.make_task(7, instructions="Read with care.")
        self.run_model("--out", "s3")
        self.assertIn(
            "instructions", self.bench("merge", "s1", "s3", "--out", "all", status=2).stderr
        )
        self.assertEqual(self.merged_files(), {})
