"""Checks of a SQLite database."""
