"""Extracts new documents into a file that says which values to check."""
