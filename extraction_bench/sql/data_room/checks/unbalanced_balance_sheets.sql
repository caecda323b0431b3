-- Documents whose assets are not exactly liabilities plus equity. A total that is missing,
-- unreadable or given as two amounts is NULL, and is reported: it never counts as zero.
WITH totals AS (
    SELECT
        document_id,
        replace(field, 'total_', '') AS part,
        CASE
            WHEN count(DISTINCT amount(value)) = 1 AND count(amount(value)) = count(value)
            THEN max(amount(value))
        END AS total
    FROM extracted_fields
    WHERE field IN (
        'total_assets', 'total_liabilities', 'total_equity', 'assets', 'liabilities', 'equity'
    )
    GROUP BY document_id, part
),
sheets AS (
    SELECT
        document_id,
        max(CASE part WHEN 'assets' THEN total END) AS assets,
        max(CASE part WHEN 'liabilities' THEN total END) AS liabilities,
        max(CASE part WHEN 'equity' THEN total END) AS equity
    FROM totals
    GROUP BY document_id
)
SELECT *, amount_difference(assets, liabilities, equity) AS difference
FROM sheets
WHERE difference IS NOT 0
ORDER BY document_id;
