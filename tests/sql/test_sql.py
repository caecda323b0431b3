import contextlib
import os
import sqlite3

from support import FolderTest

from extraction_bench.errors import InputError
from extraction_bench.sql import data_room
from extraction_bench.sql.checks import check_database

REPAIRS = {
    "foreign_key_violations": "UPDATE documents SET entity_id = 1 WHERE id = 7",
    "orphaned_fields": "DELETE FROM extracted_fields WHERE id = 12",
    "duplicate_documents": "DELETE FROM documents WHERE id = 6",
    "missing_required_items": "INSERT INTO documents VALUES (8, 3, 'tax_return', 'ab', '2025')",
    "unbalanced_balance_sheets": "UPDATE extracted_fields SET value = '485,000' WHERE id = 7",
    "assets_under_another_brand": "UPDATE brand_assets SET brand_name = 'Tidewick' WHERE id = 4",
}
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"


class DatabaseTest(FolderTest):
    def database(self, *scripts, name="room.sqlite"):
        path = self.folder / name
        path.unlink(missing_ok=True)
        with contextlib.closing(sqlite3.connect(path)) as connection:
            connection.executescript(";\n".join(["PRAGMA synchronous = OFF", *scripts]))
        return path

    def results(self, path, checks=None, timeout_s=30):
        checked = check_database(path, checks, 20, timeout_s)
        return {result.check.name: result for result in checked.results}

    def own(self, statement, path=None, timeout_s=30):
        return self.results(path, self.write("checks/own.sql", statement).parent, timeout_s)["own"]


class BundledChecksTest(DatabaseTest):
    def test_each_check_finds_its_planted_defect(self):
        found = self.bench_json("sql")
        self.assertEqual(
            {c["name"]: c["count"] for c in found["checks"]}, dict.fromkeys(REPAIRS, 1)
        )
        rows = {finding["check"]: finding["row"] for finding in found["findings"]}
        self.assertEqual(rows["unbalanced_balance_sheets"]["difference"], "27000.00")
        self.assertEqual(rows["duplicate_documents"]["same_as"], 2)
        self.assertIn("pitch_deck", self.bench("sql", "--expect-clean", status=1).stdout)

    def test_removing_a_defect_clears_only_its_own_check(self):
        for name, repair in REPAIRS.items():
            with self.subTest(name):
                results = self.results(self.database(data_room.script(), repair))
                self.assertEqual(
                    {check: result.total for check, result in results.items()},
                    {**dict.fromkeys(REPAIRS, 1), name: 0},
                )

    def test_a_repaired_room_is_clean(self):
        path = self.database(data_room.script(), *REPAIRS.values())
        self.assertTrue(self.bench_json("sql", "--db", path, "--expect-clean")["clean"])

    def test_balance_sheets_are_exact_and_a_missing_total_is_never_zero(self):
        balanced = "balanced"
        cases = [
            ("tenths that floats miss", "'0.3'", "'0.1'", "'0.2'", balanced),
            ("stored as floats", "0.3", "0.1", "0.2", balanced),
            ("a cent in 10^17", f"'{10**17}.01'", f"'{10**17}'", "0", "0.01"),
            ("three places", "'1.255'", "'1.25'", "'0.004'", "0.001"),
            ("as printed", "'$1,200.50'", "'1.300,50 €'", "'(100)'", balanced),
            ("separators", "'1,900'", "'1,000'", "0", "900.00"),
            ("no equity", "100", "100", "NULL", None),
            ("words", "100", "100", "'see note'", None),
            ("bytes", "100", "100", "x'30'", None),
            ("infinite", "9e999", "9e999", "0", None),
            ("one amount twice", "100", "60", "40), (1, 'equity', '40.0'", balanced),
            ("two amounts", "100", "60", "40), (1, 'equity', 4", None),
        ]
        for why, assets, liabilities, equity, expected in cases:
            with self.subTest(why):
                path = self.database(
                    "CREATE TABLE extracted_fields (document_id, field, value)",
                    f"INSERT INTO extracted_fields VALUES (1, 'total_assets', {assets}), "
                    f"(1, 'total_liabilities', {liabilities}), (1, 'total_equity', {equity})",
                )
                result = self.results(path)["unbalanced_balance_sheets"]
                self.assertIsNone(result.reason)
                found = [row["difference"] for row in result.rows]
                self.assertEqual(found, [] if expected == balanced else [expected])

    def test_checks_without_their_tables_are_skipped_and_skipping_all_is_an_error(self):
        path = self.database("CREATE TABLE documents (id, title)")
        found = self.bench_json("sql", "--db", path, status=2)
        self.assertFalse(found["clean"])
        self.assertEqual({check["status"] for check in found["checks"]}, {"not_run"})
        self.write("checks/untitled.sql", "SELECT id FROM documents WHERE title IS NULL")
        shown = self.bench("sql", "--db", path, "--checks", "checks", "--expect-clean").stdout
        self.assertIn("1 of 7 checks ran", shown)
        self.assertIn("orphaned_fields: not run: the database has no table extracted_fields", shown)
        self.assertIn("column documents.sha256", shown)


class OwnChecksTest(DatabaseTest):
    def test_nothing_is_written_whatever_a_check_says(self):
        odd = "a #1 %41 é" + ("?mode=rw" if os.name == "posix" else "")
        path = self.database(data_room.script(), name=f"{odd}.sqlite")
        before, other = path.read_bytes(), self.folder / "other.sqlite"
        for statement in (
            "DELETE FROM documents",
            "UPDATE sqlite_master SET sql = ''",
            "WITH x AS (SELECT 1) INSERT INTO entities SELECT 9, 'a', 'b' FROM x",
            "CREATE TEMP TABLE t AS SELECT 1",
            "DROP TABLE entities",
            f"ATTACH '{other}' AS other",
            f"VACUUM INTO '{other}'",
            "VACUUM",
            "PRAGMA user_version = 7",
            "PRAGMA journal_mode = WAL",
            "PRAGMA query_only = OFF",
            "SELECT * FROM pragma_optimize",
            "SELECT 1 WHERE 0; DELETE FROM documents",
            "BEGIN",
        ):
            with self.subTest(statement):
                self.assertEqual(self.own(statement, path).status, "error")
        self.assertEqual(path.read_bytes(), before)
        self.assertEqual({entry.name for entry in self.folder.iterdir()}, {path.name, "checks"})

    def test_rows_in_the_write_ahead_log_are_checked(self):
        path = self.database("PRAGMA journal_mode = WAL", "CREATE TABLE t (a)")
        with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as writer:
            writer.execute("INSERT INTO t VALUES (1)")
            self.assertEqual(self.own("SELECT * FROM t", path).total, 1)

    def test_a_check_that_cannot_run_says_why(self):
        cases = [
            ("SELECT * FROM invoices", "no such table: invoices"),
            ("SELEC 1", "syntax error"),
            ("-- to do", "no query"),
            ("SELECT 1 WHERE 0; SELECT 2", "one statement"),
            ("SELECT ?", "binding"),
        ]
        for statement, cause in cases:
            with self.subTest(statement):
                self.assertIn(cause, self.own(statement).reason)
        for endless in (ENDLESS, ENDLESS + " WHERE i < 0"):
            self.assertIn("did not end within 0.05 s", self.own(endless, None, 0.05).reason)

    def test_an_error_outranks_findings_and_names_the_file(self):
        self.write("checks/broken.sql", "SELECT nothing_such FROM entities")
        done = self.bench("sql", "--checks", "checks", "--expect-clean", status=2)
        self.assertIn("broken.sql: no such column: nothing_such", done.stderr)
        self.assertIn("6 of 7 checks ran", done.stdout)

    def test_rows_are_bounded_and_counted_and_stay_text(self):
        self.write("checks/many.sql", f"\ufeff{ENDLESS} LIMIT 1500; -- the end\n")
        self.write("checks/odd.sql", "SELECT char(27) || '[2J' AS a, x'00ff' AS a, 9e999 AS b")
        found = self.bench_json("sql", "--checks", "checks", "--max-rows", "2")
        self.assertEqual(found["checks"][-2]["count"], 1500)
        self.assertEqual(
            [finding["row"] for finding in found["findings"][6:]],
            [{"i": 1}, {"i": 2}, {"a": "\x1b[2J", "a_": "x'00ff'", "b": "inf"}],
        )
        shown = self.bench("sql", "--checks", "checks").stdout
        self.assertIn("many: 1,500 rows, of which the first 20", shown)
        self.assertNotIn("\x1b", shown)

    def test_a_check_with_a_bundled_name_replaces_it(self):
        folder = self.write("checks/orphaned_fields.sql", "SELECT 1 WHERE 0").parent
        self.assertEqual(self.results(None, folder)["orphaned_fields"].status, "clean")

    def test_bad_files_are_refused_and_none_is_created(self):
        absent = self.folder / "absent"
        cases = [
            (absent, None, "no such file"),
            (self.write("notes.txt", "not a database " * 20), None, "not a database"),
            (None, absent, "no such folder"),
            (None, self.folder, "no .sql file"),
        ]
        for file, folder, cause in cases:
            with self.subTest(cause), self.assertRaisesRegex(InputError, cause):
                self.results(file, folder)
        self.assertFalse(absent.exists())
