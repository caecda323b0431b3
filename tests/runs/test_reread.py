"""An answer of release 0.1.0 is asked for again only if the document's text reads differently."""

import json
import re

from support.paid_runs import FIELDS, PaidRunTest


class RereadTest(PaidRunTest):
    def test_only_the_document_whose_text_changed_is_asked_again(self):
        self.write("task.json", {"documents": "docs", "labels": "labels.csv", "fields": FIELDS})
        self.write("labels.csv", "id,vendor,total\nd1,A,1\nd2,B,2\nd3,C,3\n")
        self.serve()
        for number, more in ((1, "<sup>st</sup>"), (2, "<input value=Filled>"), (3, "")):
            self.write(f"docs/d{number}.html", f"<p>Invoice {number}{more}")
        self.bench("run", "--model", "gpt-6-luna")
        # The release stored the file's own hash, and no version of its readers.
        for path in [*self.folder.glob("runs/*/ledger"), *self.folder.glob("runs/*/docs/*")]:
            path.write_text(re.sub(r'-shown|, ?"reader": ?2', "", path.read_text()))

        report = self.bench("report", "--json", status=None)
        self.assertIn("stale for 1 document (d2)", report.stderr)
        self.assertFalse(json.loads(report.stdout)["runs"][0]["complete"])
        self.assertIn("form entries", self.bench("run", "--model", "gpt-6-luna").stderr)
        self.assertNotIn("stale", self.bench("run", "--model", "gpt-6-luna").stderr)
        self.assertEqual(self.asked(), [1, 2, 2, 3])
