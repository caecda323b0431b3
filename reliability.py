#!/usr/bin/env python3
"""Run `python3 reliability.py --help`."""

import sys

if sys.version_info < (3, 9):  # noqa: UP036
    sys.exit("extraction-bench needs Python 3.9 or later.")

from extraction_bench.cli.main import reliability

if __name__ == "__main__":
    sys.exit(reliability())
