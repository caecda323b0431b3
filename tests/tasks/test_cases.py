"""A subfolder as one document, and files that a model cannot take."""

import json
import sys

from formats.test_documents import pdf
from support.paid_runs import PaidRunTest

from extraction_bench.demo.simulator.actions import Answer

PNG = b"\x89PNG\r\n\x1a\n"


class CaseTest(PaidRunTest):
    def make(self, files, *ids):
        for name, content in files.items():
            self.write(f"documents/{name}", content)
        self.write("labels.csv", "id,total\n" + "".join(f"{id},1\n" for id in ids))
        self.write("task.json", {"labels": "labels.csv", "fields": {"total": {"type": "money"}}})
        self.calls = self.serve(lambda call: Answer({"total": 1})).calls

    def test_a_subfolder_is_one_text_and_an_edit_to_any_file_asks_again(self):
        files = {"c1/form.txt": "Claim", "c1/bills/a.html": "<p>Bill", "c1/photo.png": PNG}
        self.make({**files, "c1/truth.json": "1", "c2/form.txt": "Other"}, "C1", "c2/")
        run = self.run_model("--workers", 1)
        self.assertEqual(run["score"], 1.0)
        self.assertEqual(
            self.calls[0].document, "=== bills/a.html ===\nBill\n\f=== form.txt ===\nClaim"
        )
        self.assertRegex(run["stderr"], "c1: photo.png: it is an image.*\n.*c1: truth.json")
        self.assertNotIn("no label", run["stderr"])
        self.write("documents/c1/bills/a.html", "<p>New bill")
        self.run_model()
        self.assertEqual(["New bill" in call.document for call in self.calls[2:]], [True])

    def test_a_case_is_attached_file_by_file_in_every_wire_format(self):
        self.make({"c/a.pdf": pdf("A"), "c/b.png": PNG, "c/n.txt": "Note", "c/d.tif": b"II"}, "c")
        for model in ("gpt-6-luna", "claude-haiku-4-5", "gemini-3.5-flash-lite"):
            with self.subTest(model):
                run = self.run_model("--input", "native", model=model)
                self.assertIn("c: d.tif: ", run["stderr"])
                call = self.calls[-1]
                self.assertEqual([file.data for file in call.attachments], [pdf("A"), PNG])
                self.assertIn("a.pdf, b.png.\n\n=== n.txt ===\nNote", call.document)

    def test_a_file_that_the_model_cannot_take_is_named_and_scored_as_empty(self):
        self.make({"a.png": PNG, "b.tiff": b"II", "c.png": PNG + bytes(11 * 2**20)}, *"abc")
        run = self.run_model("--input", "native", model="claude-haiku-4-5")
        self.assertRegex(run["stderr"], "b: .*image/tiff.*\n.*c: it is 12 MB, over the limit of 10")
        self.assertEqual((len(self.calls), run["score"], run["complete"]), (1, 0.5, True))

    def test_a_command_gets_the_folder(self):
        self.make({"c/a.png": PNG}, "c")
        count = "import os, sys; print({'total': len(os.listdir(sys.argv[1]))})"
        command = f"{json.dumps(sys.executable)} {self.write('count.py', count).name} {{file}}"
        done = self.bench_json("run", "--command", command, "--name", "count")
        self.assertEqual(done["runs"][0]["score"], 1.0)
