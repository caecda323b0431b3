"""Plans, the runner and the record store."""
