"""Release gates: policies, verdicts and snapshots."""
