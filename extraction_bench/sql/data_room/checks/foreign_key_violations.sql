-- Rows that break a declared foreign key. SQLite enforces none unless the writer asks it to.
SELECT k."table", k.rowid, k.parent
FROM pragma_foreign_key_check AS k
ORDER BY 1, 2, 3;
