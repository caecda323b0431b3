"""What tallies say: intervals, the recommendation, shared errors, gates and audits."""
