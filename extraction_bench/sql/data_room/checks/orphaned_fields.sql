-- Extracted values that belong to no document.
SELECT f.id, f.document_id, f.field, f.value
FROM extracted_fields AS f
LEFT JOIN documents AS d ON d.id = f.document_id
WHERE d.id IS NULL
ORDER BY f.id;
