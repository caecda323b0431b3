"""The demos, and the simulated providers that they talk to."""
