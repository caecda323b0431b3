"""Drafting a task file from a folder or a schema."""
