"""Arithmetic that is parsed and never passed to eval."""
