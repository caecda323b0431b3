"""From the decision to the work: new documents in, and a file out that says what to check."""
