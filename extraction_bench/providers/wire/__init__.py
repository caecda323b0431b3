"""The four wire formats, as pure functions."""
