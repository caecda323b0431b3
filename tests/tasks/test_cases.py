"""Each small task of cases/tasks.jsonl, through the command line's own entry point."""

import base64
import contextlib
import io
import json
import os

from support import FolderTest, cases, needs_module

from extraction_bench.cli.main import bench


class TaskCasesTest(FolderTest):
    def test_cases_that_need_no_extra(self):
        self.check_all([case for case in cases("tasks") if not case.get("needs")])

    @needs_module("openpyxl", "pypdfium2")
    def test_cases_with_workbooks_and_pdfs(self):
        self.check_all([case for case in cases("tasks") if case.get("needs")])

    def check_all(self, chosen):
        self.use_env()
        self.addCleanup(os.chdir, os.getcwd())
        self.assertTrue(chosen)
        for number, case in enumerate(chosen):
            for name, text in case["files"].items():
                self.write(f"{number}/task/{name}", text)
            for name, data in case.get("files_base64", {}).items():
                self.write(f"{number}/task/{name}", base64.b64decode(data))
            os.chdir(self.folder / str(number) / "task")
            with self.subTest(case["id"], why=case["why"]):
                self.check(case["steps"], case["expect"])

    def check(self, steps, expect):
        for step in steps:
            out, err = io.StringIO(), io.StringIO()
            with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
                status = bench(step)
            said = out.getvalue() + err.getvalue()
            if status == expect.get("exit"):
                for word in expect.get("mentions", ()):
                    self.assertIn(word.lower(), said.lower())
                return
            self.assertIn(status, (0, 3), said)
        self.assertNotIn("exit", expect)
        self.assertAlmostEqual(json.loads(out.getvalue())["runs"][0]["score"], expect["score"], 3)
