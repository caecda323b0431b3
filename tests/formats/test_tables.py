import csv
import io
import random
import zipfile
from datetime import date, datetime
from decimal import Decimal
from unittest import mock

from support import FolderTest, needs_module

from extraction_bench.errors import InputError, SetupError
from extraction_bench.formats import limits
from extraction_bench.formats.spreadsheet import csv_text
from extraction_bench.formats.tables import read_table

CLEAN = 'id,vendor,total\n007,"Café ""Zoë"", Ltd",12.5\nb,"two\nlines",\n'
ROWS = [
    {"id": "007", "vendor": 'Café "Zoë", Ltd', "total": "12.5"},
    {"id": "b", "vendor": "two\nlines", "total": ""},
]


def separated(separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(csv.reader(io.StringIO(CLEAN)))
    return text.getvalue()


def cells(path, expected=("id",), sheet=None):
    return [row.cells for row in read_table(path, expected, sheet).rows]


class TextTableTest(FolderTest):
    def test_saved_forms_read_as_the_clean_file(self):
        forms = {
            "semicolons": separated(";"),
            "tabs": separated("\t"),
            "bars": separated("|"),
            "separator line": "sep=;\r\n" + separated(";"),
            "title": "Invoices, March; all; final, checked, signed\n\n" + CLEAN,
            "export details": "File,march.csv\nBy,us\n" + CLEAN,
            "empty rows": CLEAN.replace("\nb", "\n\n,,\n  \nb") + ",,\n",
            "spaces": CLEAN.replace("007,", " 007 , ").replace("id,", "id , "),
            "last separator": CLEAN.replace("total", "total,").replace("12.5", "12.5,"),
            "short row": CLEAN.replace('lines",', 'lines"'),
            "header again": CLEAN.replace("\nb", "\nid,vendor,total\nb"),
            "row index": "," + CLEAN.replace("\n007", "\n0,007").replace("\nb", "\n1,b"),
            "no last line end": CLEAN.rstrip(),
            "old Mac": CLEAN.replace("\n007", "\r007").replace("\nb", "\rb"),
        }
        for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"):
            forms[encoding] = CLEAN.encode(encoding)
        for why, content in forms.items():
            with self.subTest(why):
                self.assertEqual(cells(self.write("t.csv", content)), ROWS)

    def test_decimal_commas_do_not_pass_for_separators_under_unknown_headings(self):
        path = self.write("t.csv", "Beleg;Netto;Brutto\na;1,5;2,5\nb;3,5;4\n")
        self.assertEqual(cells(path, ())[0], {"Beleg": "a", "Netto": "1,5", "Brutto": "2,5"})

    def test_a_row_is_numbered_by_its_first_line(self):
        table = read_table(self.write("t.csv", "Title\n\n" + CLEAN + "c,,\n"), ["id"])
        self.assertEqual([row.number for row in table.rows], [4, 5, 7])

    def test_what_could_be_misread_is_refused(self):
        cases = [
            ("id,total\na,1,250\n", r"t.csv:2: column 3 holds '250' but has no heading"),
            ('id,note\na,"open\nb,x\n', r"t.csv:2: a double quote opens and never closes"),
            ("id,x,x\na,1,2\n", r"2 columns are named 'x'"),
            ("\n ,\n", "is empty"),
            ("id,name\na,Źle\n".encode("cp1250"), 'does not allow.*"encoding"'),
            (b"\0\1\2\3" * 100, "binary file"),
            (CLEAN.encode("utf-16")[:-1], "bytes that its encoding does not allow"),
            (b"PK\x03\x04rest", "binary file"),
        ]
        for content, message in cases:
            with self.subTest(message), self.assertRaisesRegex(InputError, message):
                cells(self.write("t.csv", content))

    def test_limits_on_rows_and_their_length(self):
        path = self.write("t.csv", "id\n" + "abcdef\n" * 5)
        with mock.patch.object(limits, "ROWS", 5):
            self.assertEqual(len(cells(path)), 5)
        for limit in ("ROWS", "ROW_CHARACTERS"):
            with mock.patch.object(limits, limit, 4), self.assertRaisesRegex(InputError, "limit"):
                cells(path)

    def test_too_many_rows_are_refused_before_any_is_given(self):
        with mock.patch.object(limits, "ROWS", 100):
            self.assertEqual(len(cells(self.write("t.csv", "id\n" + '"a\nb"\n' * 100))), 100)
            path = self.write("t.csv", "id\n" + "a\n" * 101)
            self.assertRaisesRegex(InputError, "limit of 100 rows", read_table, path)

    def test_written_cells_are_no_formulas_and_read_back(self):
        rng = random.Random(1)
        texts = ["".join(rng.choices("=+-@'\",;\t\n 1é", k=4)).strip() for _ in range(500)]
        texts += ["-12.5", "=HYPERLINK(1)", "'=1"]
        written = csv_text(["id", "=value"], enumerate(texts))
        for _, cell in csv.reader(io.StringIO(written)):
            self.assertRegex(cell, r"^([^=+@\t\r-]|$|-[\d.]+$)")
        self.assertEqual([row["=value"] for row in cells(self.write("t.csv", written))], texts)

    def test_a_missing_extra_names_the_install_command(self):
        with mock.patch.dict("sys.modules", openpyxl=None), self.assertRaises(SetupError) as raised:
            cells(self.write("t.xlsx", b""))
        self.assertIn("pip install openpyxl", str(raised.exception))


@needs_module("openpyxl")
class WorkbookTest(FolderTest):
    def save(self, sheets, formats=(), merged=()):
        import openpyxl

        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        for number, layout in enumerate(formats, 2):
            sheet.cell(number, 2).number_format = layout
        for block in merged:
            sheet.merge_cells(block)
        book.save(self.folder / "t.xlsx")
        return self.folder / "t.xlsx"

    def test_cells_are_what_the_sheet_shows(self):
        cases = [
            (482, "000000", "000482"),
            (1234567, "000000", "1234567"),
            (7, '"INV-"0000', "INV-0007"),
            (482, "0", 482),
            (482, "#,##0.00", 482),
            (0.1 + 0.2, "General", Decimal("0.3")),
            (0.07, "0%", Decimal(7)),
            (0.125, "0.0%", Decimal("12.5")),
            (12.5, '0.0"%"', Decimal("12.5")),
            (date(2024, 3, 4), "dd/mm/yyyy", "2024-03-04"),
            (datetime(2024, 3, 4, 9, 30), "m/d/yy h:mm", "2024-03-04T09:30:00"),
            (False, "General", False),
        ]
        rows = [["id", "v"], *(["a", value] for value, _, _ in cases)]
        path = self.save({"s": rows}, [layout for _, layout, _ in cases])
        self.assertEqual([row["v"] for row in cells(path)], [shown for _, _, shown in cases])

    def test_merged_cells_under_a_title_and_a_header_of_two_rows(self):
        rows = [
            ["March"],
            ["id", "Buyer", None, "Seller", None, "Amounts"],
            [None, "name", "city", "name", "city", "net", "tax"],
            ["a", "Jo", "Ulm", "Acme", "Bern_x000D_\nWest", 10, 2],
            ["b", "Al", "Ulm", None, "Bern", 5, 1],
        ]
        merged = ["A1:G1", "A2:A3", "B2:C2", "D2:E2", "F2:G2", "D4:D6"]
        first, second = cells(self.save({"s": rows}, merged=merged))
        headings = ["id", "Buyer.name", "Buyer.city", "Seller.name", "Seller.city", "net", "tax"]
        self.assertEqual((list(first), first["Seller.city"]), (headings, "Bern\nWest"))
        self.assertEqual(list(second.values()), ["b", "Al", "Ulm", "Acme", "Bern", 5, 1])

    def test_the_sheet_with_the_header_is_found_and_a_tie_is_not_guessed(self):
        first, second = [["Title"], [], [None, "id"], [None, "a"]], [["id"], ["b"]]
        self.assertEqual(cells(self.save({"Notes": [["Read", "me"]], "A": first})), [{"id": "a"}])
        path = self.save({"A": first, "B": second})
        with self.assertRaisesRegex(InputError, '"sheet": "A"'):
            cells(path)
        self.assertEqual(cells(path, sheet="B"), [{"id": "b"}])
        with self.assertRaisesRegex(InputError, "has no sheet 'C'"):
            cells(path, sheet="C")

    def test_a_formula_without_a_result_is_not_taken_for_empty(self):
        with self.assertRaisesRegex(InputError, "cell B2 has a formula"):
            cells(self.save({"s": [["id", "total"], ["a", "=1+2"]]}))

    def test_unsafe_and_broken_workbooks_are_refused(self):
        path = self.save({"s": [["id"], ["a"]]})
        with mock.patch.object(limits, "UNPACKED_BYTES", path.stat().st_size):
            self.assertRaisesRegex(InputError, "unpacks to", cells, path)
        with zipfile.ZipFile(path, "a") as archive:
            archive.writestr("xl/more.xml", '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>')
        self.assertRaisesRegex(InputError, "document type", cells, path)
        self.assertRaisesRegex(InputError, "broken", cells, self.write("t.xlsx", "id\na\n"))
