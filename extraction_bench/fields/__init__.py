"""Field types: read a value, compare two, find one in a text."""
