"""Results for people and programs: terminal, Markdown, JSON, HTML and SQLite."""
