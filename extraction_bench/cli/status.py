"""Exit statuses. Where several apply, the one listed first here is given."""

INTERRUPTED = 130
BAD_INPUT = 2
INCOMPLETE = 3
REFUSED = 1
DONE = 0
