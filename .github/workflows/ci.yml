name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  bare:
    name: Python ${{ matrix.python }} alone on ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.9", "3.13"]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: python bench.py demo
      - run: python tests/run.py

  tools:
    name: Static checks, SDK oracles and the browser
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install -r requirements-dev.txt
      - run: ruff check . && ruff format --check . && mypy && lint-imports
      - run: python tests/run.py
      - run: python tools/build.py
      - uses: actions/upload-artifact@v6
        with:
          name: dist
          path: dist/
