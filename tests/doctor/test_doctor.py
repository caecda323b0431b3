"""`doctor` proves the set-up with one tiny call for each model, and says what to fix."""

import json

from support import needs_module
from support.paid_runs import PRICES, PaidRunTest

from extraction_bench.demo.simulator.actions import Answer, Failure

MODELS = ("--models", "gpt-6-luna,claude-haiku-4-5")
ANSWER = {"vendor": "A", "total": 1}


class DoctorTest(PaidRunTest):
    def doctor(self, *flags, status=0):
        found = self.bench_json("doctor", *flags, status=status)
        return {check["check"]: check for check in found["checks"]}

    def test_each_model_gets_one_generated_document_each_time(self):
        self.make_task(3, padding="confidential", instructions="Read with care.")
        provider = self.serve(lambda call: Answer(ANSWER))
        for times in (1, 2):
            found = self.doctor(*MODELS)
            self.assertIn("within the reservation", found["gpt-6-luna"]["detail"])
            self.assertEqual(len(provider.calls), 2 * times)
        sent = json.dumps([call.body for call in provider.calls], default=str)
        self.assertEqual(("Read with care." in sent, "confidential" in sent), (True, False))
        self.assertLess(provider.bill_usd(PRICES), 0.01)
        self.assertEqual(self.bench_json("report")["runs"], [])
        self.doctor(*MODELS, "--max-usd", 0, status=2)
        self.assertEqual(len(provider.calls), 4)

    def test_failures_have_a_fix_and_the_json_quotes_nobody(self):
        self.make_task(1)
        for reply, detail in (
            (Failure("no_credit"), "no credit"),
            (Failure("bad_request", message="cannot read 'Secret Project'"), "bad request"),
            (Answer("Secret Project"), "unusable"),
            (Answer(ANSWER, output_tokens=900_000), "over the reservation"),
        ):
            with self.subTest(detail):
                self.serve(lambda call, reply=reply: reply)
                found = self.doctor("--models", "gpt-6-luna", status=2)
                self.assertIn(detail, found["gpt-6-luna"]["detail"])
                self.assertTrue(found["gpt-6-luna"]["fix"])
                for secret in ("Secret Project", self.env["OPENAI_API_KEY"], str(self.folder)):
                    self.assertNotIn(secret, json.dumps(found))

    @needs_module("pypdfium2")
    def test_native_input_is_tried_with_a_generated_file_of_the_same_kind(self):
        import pypdfium2

        self.write("labels.csv", "id,total\nd1,1\n")
        task = {"labels": "labels.csv", "fields": {"total": {"type": "money"}}}
        self.write("task.json", {**task, "prompts": {"late": {"pages": "2-3"}}})
        calls = self.serve(lambda call: Answer({"total": 1})).calls
        for name in ("d1.jpg", "d1.pdf"):
            own = self.write(f"documents/{name}", "confidential")
            self.doctor("--models", "gpt-6-luna", "--input", "native")
            own.unlink()
        [picture], [page] = (call.attachments for call in calls)
        self.assertEqual(picture.data[1:4], b"PNG")
        self.assertIn(
            "total: ", pypdfium2.PdfDocument(page.data)[0].get_textpage().get_text_range()
        )

    def test_a_model_without_a_price_does_not_keep_the_others_from_being_checked(self):
        self.make_task(1)
        self.serve(lambda call: Answer(ANSWER))
        found = self.doctor("--models", "azure/ours,gpt-6-luna", status=2)
        self.assertIn("--price", found["azure/ours"]["fix"])
        self.assertEqual(found["gpt-6-luna"]["status"], "ok")

    def test_without_keys_or_data_it_checks_the_rest(self):
        self.env.pop("EXTRACTION_BENCH_DATA", None)
        found = self.doctor()
        self.assertIn("OPENAI_API_KEY", found["gpt-6-luna"]["detail"])
        self.assertEqual((found["task"]["status"], found["proxy"]["detail"]), ("note", "none"))
        self.env.update(HTTPS_PROXY="socks5://me:hunter2@127.0.0.1:1", SSL_CERT_FILE="missing.pem")
        self.write("task.json", '{"fields": {"Secret Project": 5}}')
        found = self.doctor(status=2)
        failed = [name for name, check in found.items() if check["status"] == "failed"]
        self.assertEqual(failed, ["proxy", "certificates", "task"])
        self.assertNotRegex(json.dumps(found), "hunter2|Secret")
