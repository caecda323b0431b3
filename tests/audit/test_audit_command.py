from collections import Counter

from support import DATA, FolderTest, needs_data


def kinds(audit):
    return Counter(finding["kind"] for finding in audit["findings"])


class OwnTaskTest(FolderTest):
    def setUp(self):
        super().setUp()
        splits = {"dev": "dev.csv", "test": "test.csv"}
        self.write("task.json", {"fields": {"total": {"type": "money"}}, "labels": splits})
        self.write("dev.csv", "id,text,total\na,Total due 12.50,12.5\nb,Pay 40 now,41\n")
        self.write("test.csv", "id,text,total\nc,Owed: 7,7\nd,Total due 12.50,12\n")

    def test_findings_fail_only_when_a_clean_task_is_expected(self):
        found = self.bench_json("audit")["findings"]
        self.assertEqual(
            [(finding["id"], finding["kind"]) for finding in found],
            [("a", "shared-between-splits"), ("b", "label-not-in-document")],
        )
        shown = self.bench("audit", "--expect-clean", status=1).stdout
        self.assertIn("a: also in test as 'd'; the labels differ in total", shown)
        self.bench("audit", "--split", "test", "--only", "c", "--expect-clean")

    def test_a_selection_is_compared_with_the_whole_of_the_other_split(self):
        self.assertEqual(
            kinds(self.bench_json("audit", "--limit", 1)), {"shared-between-splits": 1}
        )

    def test_a_near_copy_in_another_split_is_found(self):
        text = " ".join(f"word{n}" for n in range(100))
        self.write("dev.csv", f"id,text,total\na,Pay 5,5\nb,{text} 7,7\n")
        self.write("test.csv", f"id,text,total\nc,{text} 8,8\nd,{text[:300]} 9,9\n")
        [found] = self.bench_json("audit")["findings"]
        self.assertEqual((found["id"], found["kind"]), ("b", "near-duplicate-document"))
        # Each has 99 runs of three words, and they share 98.
        self.assertEqual(found["detail"], "98% the same as 'c' in test; the labels differ in total")

    def test_a_field_labelled_outside_the_selection_is_no_finding(self):
        self.write("dev.csv", "id,text,total\na,No sum,\nb,Pay 40 now,40\n")
        self.assertEqual(kinds(self.bench_json("audit", "--limit", 1)), {"empty-reference": 1})

    def test_a_split_that_cannot_be_read_is_not_run(self):
        self.write("test.csv", "id,text,total\nc,Owed: 7,a lot\n")
        done = self.bench("audit")
        self.assertIn("shared-between-splits: the split 'test' is not at hand", done.stdout)
        self.assertIn("test.csv", done.stderr)


class BuiltInTest(FolderTest):
    def without_data(self):
        """A fetch would fail before it opened a connection: the data folder is a file."""
        self.env["EXTRACTION_BENCH_DATA"] = str(self.write("no-data", ""))

    def test_wcxbs_shared_pages_are_found_with_no_page_here(self):
        self.without_data()
        audit = self.bench_json("audit", "--task", "wcxb", "--split", "dev")
        self.assertEqual(kinds(audit), {"shared-between-splits": 139})
        self.assertIn("empty-reference", [skipped["check"] for skipped in audit["not_run"]])

    def test_a_split_that_cannot_be_listed_without_its_files_is_fetched(self):
        self.without_data()
        self.assertIn("Fetching 1 file", self.bench("audit", "--task", "finqa", status=2).stderr)

    def test_an_amount_printed_in_the_headings_unit_is_no_finding(self):
        self.bench("audit", "--task", "statements", "--expect-clean")

    @needs_data
    def test_kleister_has_three_labels_that_are_not_asked_for(self):
        self.assertEqual(kinds(self.bench_json("audit"))["field-not-requested"], 3)

    @needs_data
    def test_a_local_copy_gets_a_notice_and_is_not_compared_with_other_splits(self):
        self.without_data()
        copy = DATA / "finqa" / "dataset" / "dev.subset.json.xz"
        audit = ("audit", "--task", "finqa", "--data", copy, "--expect-clean")
        done = self.bench(*audit)
        self.assertIn("local copy", done.stderr)
        self.assertRegex(done.stdout, r"reproduced +645")
        self.assertIn("gold-programs: the split 'train' is not at hand", done.stdout)
        strict = self.bench_json(*audit, "--filing-only", status=1)
        self.assertEqual(kinds(strict), {"unsourceable": 4})


class ProgramTest(FolderTest):
    def test_the_answer_is_printed(self):
        growth = "subtract(5829, 5735), divide(#0, 5735)"
        self.assertEqual(self.bench("program", growth).stdout, "0.01639\n")
        self.write("table.csv", "sales,$ 10,20\n")
        mean = self.bench_json("program", "table_average(sales, none)", "--table", "table.csv")
        self.assertEqual(mean["result"], 15)

    def test_a_failing_step_is_named_and_a_missing_table_is_bad_input(self):
        done = self.bench("program", "add(1, 2), divide(#0, 0)", status=1)
        self.assertIn("step #1, 'divide(#0, 0)': division by zero", done.stderr)
        self.assertEqual(self.bench_json("program", "exp(9, 999999999)", status=1)["step"], 0)
        self.bench("program", "add(1, 2)", "--table", "absent.csv", status=2)
