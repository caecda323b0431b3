CREATE TABLE entities (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    brand_name TEXT
);

CREATE TABLE documents (
    id INTEGER PRIMARY KEY,
    entity_id INTEGER NOT NULL REFERENCES entities (id),
    category TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    received_at TEXT NOT NULL
);

CREATE TABLE data_room_requirements (
    entity_id INTEGER NOT NULL REFERENCES entities (id),
    category TEXT NOT NULL,
    PRIMARY KEY (entity_id, category)
);

-- An extractor's output lands here unchecked, so document_id is not declared as a foreign key.
CREATE TABLE extracted_fields (
    id INTEGER PRIMARY KEY,
    document_id INTEGER,
    field TEXT NOT NULL,
    value TEXT,
    page INTEGER
);

CREATE TABLE brand_assets (
    id INTEGER PRIMARY KEY,
    entity_id INTEGER NOT NULL REFERENCES entities (id),
    brand_name TEXT,
    asset_type TEXT NOT NULL,
    status TEXT NOT NULL
);
