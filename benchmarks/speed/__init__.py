"""The speed benchmark: `python3 -m benchmarks.speed`."""
