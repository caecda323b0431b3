-- Requirements that no document of that entity meets.
SELECT r.entity_id, e.name, r.category
FROM data_room_requirements AS r
LEFT JOIN entities AS e ON e.id = r.entity_id
LEFT JOIN documents AS d ON d.entity_id = r.entity_id AND d.category = r.category
WHERE d.entity_id IS NULL
ORDER BY r.entity_id, r.category;
