-- Assets that do not carry the brand of the entity that they are filed under.
SELECT a.id, e.name, e.brand_name AS expected, a.brand_name AS found, a.asset_type, a.status
FROM brand_assets AS a
JOIN entities AS e ON e.id = a.entity_id
WHERE a.brand_name IS NOT e.brand_name
ORDER BY a.id;
