"""One paid call: retries, pacing and the spending ledger."""
