"""The guide to one's own documents, and folders as people keep them, from the command line."""

import json

from support import FolderTest, needs_posix
from support.manual import ManualTest


@needs_posix
class GuideTest(ManualTest):
    def test_the_guide_works_word_for_word(self):
        self.follow("docs/own-documents.md")
        runs = json.loads(self.read("my-invoices/results.json"))["runs"]
        self.assertEqual({r["model"]: r["score"] for r in runs}, {"regex": 1, "ocr-service": 0.875})


class LedgerTest(FolderTest):
    def test_a_german_ledger_with_a_row_per_item_equals_clean_json(self):
        self.write("Belege/RE-1.txt", "Rechnung 1")
        self.write("Belege/RE-2.txt", "Rechnung 2")
        ledger = (
            "Eingangsrechnungen 2024;;;;;;;\r\n\r\n"
            "Beleg;Konto;Datum;Fällig;Netto;Bezahlt;lines.qty;lines.price\r\n"
            'RE-1;="000482";18.03.2024;01.04.2024;1.250;WAHR;1.000;1,25 €\r\n'
            "RE-1;;;;;;2;- €\r\n"
            "RE-2;1093;03.04.2024;03.05.2024;2.000;FALSCH;1;2.000,00 €\r\n"
            ";;Summe;;3.250;;;\r\n"
        )
        self.write("Rechnungen.csv", ledger.encode("cp1252"))
        draft = self.bench_json("init")
        self.assertRegex("\n".join(draft["unsure"]), r"(?s)fällig: .*day-first.*:7: .*totals row")
        names = ("konto", "datum", "fällig", "netto", "bezahlt", "lines")
        lines = [{"qty": 2, "price": 0}, {"qty": 1000, "price": 1.25}]
        clean = {
            "RE-1": ("000482", "2024-03-18", "2024-04-01", 1250, True, lines),
            "RE-2": ("1093", "2024-04-03", "2024-05-03", 2000, False, [{"qty": 1, "price": 2000}]),
        }
        self.write("clean.json", {id: dict(zip(names, row)) for id, row in clean.items()})
        for file in ("clean.json", "Rechnungen.csv"):
            [run] = self.bench_json("run", "--predictions", file, "--name", file)["runs"]
            self.assertEqual(run["score"], 1.0)
