"""A model that says whether a label and an answer mean the same, for fields of prose."""
