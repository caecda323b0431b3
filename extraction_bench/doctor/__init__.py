"""Checks the set-up before a real run: this machine, then one tiny call to each model."""
