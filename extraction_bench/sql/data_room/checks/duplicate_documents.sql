-- Documents whose file is also held under a lower id.
SELECT d.id, d.entity_id, d.category, d.received_at, earliest.id AS same_as
FROM documents AS d
JOIN (
    SELECT lower(sha256) AS checksum, min(id) AS id
    FROM documents
    WHERE sha256 <> ''
    GROUP BY checksum
) AS earliest ON earliest.checksum = lower(d.sha256) AND earliest.id <> d.id
ORDER BY d.id;
