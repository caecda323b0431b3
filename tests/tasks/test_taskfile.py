import json

from support.task_files import FIELDS, TaskFileTest, ids_of

from extraction_bench.errors import InputError
from extraction_bench.tasks.taskfile import load_task_file


class LoadingTest(TaskFileTest):
    def test_options_reach_the_task_in_any_encoding(self):
        self.write("my\u00a0docs/a.txt", "A")
        spec = {
            "format": 1,
            "name": "Reçus",
            "prompt": "v2",
            "instructions": "Read it.",
            "documents": ".\\my\u00a0docs",
            "evidence": True,
            "fields": FIELDS,
            "checks": ["total >= 0"],
        }
        text = json.dumps(spec, indent=2, ensure_ascii=False).replace("\n", "\r\n")
        for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252"):
            self.write("task.json", text.encode(encoding))
            task = load_task_file(self.folder)
            self.assertEqual(
                (task.name, task.prompt, task.instructions, task.evidence, task.split, task.labels),
                ("Reçus", "v2", "Read it.", True, "all", {}),
            )
            self.assertEqual([check.text for check in task.checks], ["total >= 0"])

    def test_the_first_split_is_the_default(self):
        self.documents("a.txt", "b.txt")
        self.write("dev.json", [{"id": "b", "total": 1}])
        self.write("test.json", [{"id": "a", "total": 1}])
        labels = {"dev": "dev.json", "test": "test.json"}
        task = self.load(labels)
        self.assertEqual((task.split, task.splits, ids_of(task)), ("dev", ("dev", "test"), ["b"]))
        self.assertEqual(ids_of(self.load(labels, "test")), ["a"])
        self.assertIn("Did you mean 'test'?", self.refusal(labels, "tests"))

    def test_our_own_output_and_keys_are_never_documents(self):
        ours = ("keys.env", "results.md", "results.html", "error-review.md", "errors/run.md")
        for name in (*ours, "runs/x/a.txt", ".git/a.txt", "~$b.docx", "b.txt", "a/c.pdf", "d.ppt"):
            self.write(name, "x")
        task = self.load(None, documents=".")
        self.assertEqual(ids_of(task), ["a/c", "b"])
        self.assertEqual(task.notices, ("Files of other kinds are left out: d.ppt.",))

    def test_a_bad_task_file_says_what_to_change(self):
        self.documents("a.txt")
        (self.folder / "empty").mkdir()
        good = {"documents": "documents", "fields": FIELDS}
        cases = [
            ('{\n  "name": "a"\n  "fields": {}}', r"task.json:3: .*line 3, column 3"),
            ('{"fields": {"a": {},\n"a": {}}}', "'a' stands twice"),
            ('{"documents": "C:\\docs"}', "for a backslash"),
            ("// mine\n{}", "no comments"),
            ("{} {}", "second JSON value"),
            ([], "must hold a JSON object"),
            ({}, '(?s).fields. is missing.*neither "labels" nor "documents"'),
            ({**good, "format": 2}, "Upgrade"),
            ({**good, "evidence": "yes"}, "'evidence' is 'yes'; it must be true or false"),
            ({**good, "labels": ["a.csv", 2]}, "'labels' is a list; it must be a path"),
            ({**good, "labels": "gone.csv"}, "gone.csv does not exist"),
            ({**good, "documents": "document"}, "Did you mean 'documents'"),
            ({**good, "documents": "empty"}, "has no documents"),
            ({**good, "checks": ["total = issued", "total ="]}, "(?s)^2 problems.*the type date"),
            (
                {**good, "fields": {"a": {"type": "mony"}, "b": {"type": "date", "x": 1, "y": 2}}},
                "(?s)^3 problems.*task.json: field 'a'.*'money'",
            ),
        ]
        for content, message in cases:
            with self.subTest(message), self.assertRaisesRegex(InputError, message):
                load_task_file(self.write("task.json", content))
