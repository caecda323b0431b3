"""The `encoding` option, and how files are read without it."""

import hashlib

from support.task_files import TaskFileTest, plain_labels

from extraction_bench.errors import InputError
from extraction_bench.tasks.labels.predictions import read_predictions
from extraction_bench.tasks.taskfile import load_task_file


class EncodingTest(TaskFileTest):
    def task(self, name, data, labels=b"id,city\na,Ulm\n", **options):
        self.write(f"{name}/{name}", data)
        self.write("cities.csv", labels)
        spec = {"documents": name, "labels": "cities.csv", "fields": {"city": {"type": "text"}}}
        return load_task_file(self.write("task.json", {**spec, **options}))

    def test_windows_1252_gets_a_notice_with_a_word_and_the_option(self):
        labels = "id,city\na,Łódź\n".encode("cp1250")
        task = self.task("a.txt", "w Łódź".encode("cp1250"), labels)
        self.assertEqual(task.documents[0].text, "w £ódŸ")
        [notice] = task.notices
        self.assertRegex(notice, "cities.csv .like 1 other file.*'£ódŸ'.*\"encoding\"")

    def test_a_case_and_a_further_labels_file_get_the_notice_too(self):
        self.write("claims/a/letter.txt", "w Łódź".encode("cp1250"))
        self.write("claims/b.txt", "text")
        self.write("first.csv", "id,city\na,Ulm\n")
        self.write("more.csv", "id,city\nb,Łódź\n".encode("cp1250"))
        spec = {"documents": "claims", "fields": {"city": {"type": "text"}}}
        path = self.write("task.json", {**spec, "labels": ["first.csv", "more.csv"]})
        [notice] = load_task_file(path).notices
        self.assertRegex(notice, "more.csv .like 1 other file.*'£ódŸ'")

    def test_a_predictions_file_is_named_once_in_its_notice(self):
        path = self.write("answers.csv", "id,city\na,Łódź\n".encode("cp1250"))
        [notice] = read_predictions(path, self.task("a.txt", b"text")).notices
        self.assertRegex(notice, "Windows-1252, as in '£ódŸ'")
        self.assertEqual(notice.count("answers.csv"), 1)

    def test_the_option_reads_documents_and_labels(self):
        for city, encoding in [("Łódź", "cp1250"), ("東京", "iso2022_jp"), ("東京", "utf-16-le")]:
            with self.subTest(encoding):
                labels = f"id,city\na,{city}\n".encode(encoding)
                task = self.task("a.txt", city.encode(encoding), labels, encoding=encoding)
                self.assertEqual((task.documents[0].text, task.notices), (city, ()))
                self.assertEqual(plain_labels(task), {"a": {"city": city}})

    def test_the_digest_changes_only_with_the_text(self):
        data = "Łódź".encode("cp1250")
        for encoding, same in [(None, True), ("cp1252", True), ("cp1250", False)]:
            digest = self.task("a.txt", data, encoding=encoding).documents[0].content.digest
            self.assertEqual(digest == hashlib.sha256(data).hexdigest(), same, encoding)

    def test_files_that_need_no_option_and_get_no_notice(self):
        mail = 'Content-Type: text/plain;\n charset="windows-1250"\n\nŁódź'
        for name, text, encoding in [
            ("a.eml", mail, "cp1250"),
            ("a.eml", mail, "utf-8"),
            ("a.html", "<meta charset=cp1250>Łódź", "cp1250"),
            ("a.txt", "“A city called” Łódź", "utf-16-le"),
            ("a.txt", "“A city called” Łódź", "utf-16-be"),
            ("a.txt", "\0A city called Łódź", "utf-8"),
        ]:
            with self.subTest(name=name, encoding=encoding):
                task = self.task(name, text.encode(encoding))
                self.assertEqual((task.documents[0].text[-4:], task.notices), ("Łódź", ()))

    def test_a_utf_8_file_among_legacy_ones_is_named(self):
        labels = "id,city\na,Łódź\n".encode("cp1250")
        [notice] = self.task("a.txt", "w Łódź".encode(), labels, encoding="cp1250").notices
        self.assertRegex(notice, "a.txt: is UTF-8, but is read as cp1250, which garbles 'Łódź'")

    def test_a_label_sheet_stays_utf_8(self):
        sheet = "id,field,value,status,answers,checked\na,city,Łódź,agreed,,yes\n"
        task = self.task("a.txt", b"text", sheet.encode("utf-8-sig"), encoding="cp1250")
        self.assertEqual(plain_labels(task), {"a": {"city": "Łódź"}})

    def test_an_unknown_encoding_is_refused(self):
        for name in ("polish", "base64", "a\0", 1250):
            with self.assertRaisesRegex(InputError, "'encoding' is .*an encoding that Python"):
                self.task("a.txt", b"text", encoding=name)

    def test_init_takes_the_option(self):
        self.write("pl/documents/a.txt", "Źródło".encode("cp1250"))
        self.write("pl/labels.csv", "id,źródło\na,Łódź\n".encode("cp1250"))
        self.bench("init", "pl", "--encoding", "cp1250")
        task = load_task_file(self.folder / "pl")
        self.assertEqual(plain_labels(task), {"a": {"źródło": "Łódź"}})
        self.assertEqual(task.documents[0].text, "Źródło")
