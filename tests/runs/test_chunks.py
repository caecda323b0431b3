"""Long documents: chunks, pages, and the warnings that lead to them."""

import json
import random
import re
import threading

from formats.test_documents import pdf
from support import needs_module
from support.paid_runs import PaidRunTest, wait_until

from extraction_bench.demo.simulator.actions import Answer, Failure

ROW = {"date": {"type": "date"}, "payee": {"type": "text"}, "amount": {"type": "money"}}
FIELDS = {
    "account": {"type": "identifier"},
    "rows": {"type": "object", "many": True, "fields": ROW},
}


def read_statement(call):
    """A perfect reader of whatever text it is shown. The simulator cuts it off at the limit."""
    accounts = re.findall(r"Account (\S+)", call.document)
    rows = re.findall(r"(\d{4}-\d\d-\d\d)  (.+)\n([\d.]+)", call.document)
    return Answer(
        {"account": accounts[-1] if accounts else None, "rows": [dict(zip(ROW, r)) for r in rows]}
    )


class StatementTest(PaidRunTest):
    def make_statement(self, count, end="", **options):
        """Rows of two lines, so that cuts fall inside them. Two in five repeat the row before."""
        draw, self.rows = random.Random(1), []
        for n in range(count):
            row = (f"2025-03-{1 + n // 33:02}", f"Shop {draw.choice('ABC')}", f"{n % 7}.50")
            self.rows.append(self.rows[-1] if n and draw.random() < 0.4 else dict(zip(ROW, row)))
        lines = "".join("{date}  {payee}\n{amount}\n".format(**row) for row in self.rows)
        self.write("documents/s.txt", f"Account K-1\nDate  Payee\n{lines}{end}")
        self.write_lines("labels.jsonl", [{"id": "s", "account": "K-1", "rows": self.rows}])
        prompts = {"split": {"chunk_tokens": 600}}
        self.write("task.json", {"labels": "labels.jsonl", "fields": FIELDS, "prompts": prompts})
        self.serve(read_statement, **options)

    def test_900_rows_survive_a_kill_and_cost_what_was_estimated(self):
        self.make_statement(900)
        estimate = ("estimate", "--models", "gpt-6-luna")
        expected = self.bench_json(*estimate)["expected_usd"]
        release = threading.Event()

        def hang_at_the_sixth(call):
            if len(self.provider.calls) >= 6:
                release.wait(60)
            return read_statement(call)

        self.respond = hang_at_the_sixth
        process = self.start("run", "--model", "gpt-6-luna")
        wait_until(lambda: len(self.provider.calls) == 6)
        process.kill()
        process.communicate()
        release.set()
        self.assertAlmostEqual(
            self.bench_json(*estimate)["expected_usd"] / expected, 0.55, delta=0.1
        )

        run = self.run_model()
        texts = [call.document for call in self.provider.calls]
        self.assertEqual([n for n, text in enumerate(texts) if text in texts[:n]], [6])
        self.assertEqual(run["score"], 1.0)
        self.assertEqual(self.record("s")["answer"]["rows"], self.rows)
        self.assertAlmostEqual(run["cost_usd"] / expected, 1, delta=0.25)

    def test_a_list_that_does_not_fit_is_named_before_and_after_the_run(self):
        self.make_statement(1500 // 2)
        self.write("task.json", {"labels": "labels.jsonl", "fields": FIELDS})
        limit = ("--max-output-tokens", 2000)
        warning = self.bench("estimate", "--models", "gpt-6-luna", *limit).stderr
        self.assertRegex(self.run_model(*limit)["stderr"], "cut off .* 1 document .*--chunk-tokens")
        advised = re.search(r"will not fit.*(--chunk-tokens) (\d+)", warning).groups()
        run = self.run_model(*limit, *advised)
        self.assertEqual(run["score"], 1.0)
        self.assertNotIn("cut off", run["stderr"])

    def test_rows_that_recur_in_a_cycle_on_one_long_line_are_all_kept(self):
        self.make_statement(1)
        rows = [
            {"date": None, "payee": f"Shop {n % 9}", "amount": f"{n % 4}.00"} for n in range(300)
        ]
        self.write("documents/s.txt", "".join("{payee} {amount}, ".format(**row) for row in rows))
        self.respond = lambda call: Answer(
            {
                "account": None,
                "rows": [
                    dict(zip(ROW, (None, *row)))
                    for row in re.findall(r"(Shop \d) (\d\.00)", call.document)
                ],
            }
        )
        self.run_model("--chunk-tokens", 250)
        self.assertEqual(len(self.record("s")["answer"]["rows"]), len(rows))

    def test_chunks_go_in_a_batch_and_disagreements_are_recorded(self):
        self.make_statement(250, end="Account K-2\n")
        self.assertEqual(self.run_model("--batch", "--wait")["score"], 1.0)
        self.assertEqual([call.batch for call in self.provider.calls], [False, True, True])
        self.assertEqual(
            self.record("s")["disagreements"],
            {"account": [{"value": "K-1", "chunks": [1, 2]}, {"value": "K-2", "chunks": [3]}]},
        )

    def test_a_failed_chunk_leaves_the_document_unfinished_and_a_bad_one_partial(self):
        self.make_statement(250)
        self.respond = lambda call: (
            Failure("server_error") if "[...]" in call.document else read_statement(call)
        )
        self.run_model("--max-attempts", 1, status=None)
        self.assertEqual(self.record("s")["status"], "failed")
        self.respond = lambda call: Answer("I cannot say.")
        self.run_model()
        record = self.record("s")
        self.assertEqual(record["status"], "partial")
        self.assertIn("chunk 2", json.dumps(record["dropped"]))
        self.assertEqual(record["answer"]["rows"][:50], self.rows[:50])
        self.bench("report")


@needs_module("pypdfium2")
class PagesTest(PaidRunTest):
    def test_chosen_pages_go_as_text_or_as_a_pdf_and_blank_ones_are_named(self):
        import pypdfium2

        self.write("documents/d1.pdf", pdf("Cover", "Invoice 1", "", "Terms"))
        self.write("documents/d2.pdf", pdf("Invoice 2"))
        self.write("labels.csv", "id,total\nd1,1\nd2,2\n")
        task = {"labels": "labels.csv", "fields": {"total": {"type": "money"}}}
        self.write("task.json", {**task, "prompts": {"some": {"pages": "2-3"}}})
        calls = self.serve(lambda call: Answer({"total": 1})).calls
        said = self.run_model()["stderr"]
        self.assertIn("d1: no text on page 3", said)
        self.assertIn('d2: it ends at page 1, and "pages" is 2-3', said)
        self.assertEqual([call.document.strip() for call in calls], ["Invoice 1"])

        self.run_model("--input", "native", "--chunk-tokens", 2000)
        sent = [pypdfium2.PdfDocument(call.attachments[0].data) for call in calls[1:]]
        texts = [[page.get_textpage().get_text_range() for page in one] for one in sent]
        self.assertEqual(texts, [["Invoice 1"], [""]])

        self.write("task.json", {**task, "prompts": {"some": {"pages": "3-1"}}})
        self.assertIn('such as "1-3"', self.bench("estimate", status=2).stderr)
