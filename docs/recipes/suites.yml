# Gates a converter on WCXB: `pr` on pull requests, `dev` nightly, `test` by hand.
# Copy it to .github/workflows/. It expects bench.pyz, convert.py and wcxb-pr.json in the
# repository's root. Save the baseline with:
#   python bench.pyz run --task wcxb --command 'python convert.py {file}' --name converter
#   python bench.pyz snapshot converter wcxb-pr.json --task wcxb
name: converter gate

on:
  pull_request:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

env:
  SPLIT: ${{ github.event_name == 'pull_request' && 'pr' || github.event_name == 'schedule' && 'dev' || 'test' }}

jobs:
  wcxb:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: actions/cache@v5
        with:
          path: ~/.cache/extraction-bench
          key: wcxb-${{ env.SPLIT }}-${{ hashFiles('bench.pyz') }}
      # Install what convert.py needs here.
      - name: Convert the pages
        run: >
          python bench.pyz run --task wcxb --split "$SPLIT"
          --command 'python convert.py {file}' --name converter
      - name: Report
        run: python bench.pyz report --task wcxb --split "$SPLIT"
      # A dev run is gated on the baseline's pages. The test split is never gated.
      - name: Compare with the baseline
        if: ${{ !cancelled() && env.SPLIT != 'test' }}
        run: >
          python bench.pyz compare wcxb-pr.json converter --task wcxb --split "$SPLIT"
          --junit gate.xml --summary "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: wcxb-${{ env.SPLIT }}
          path: |
            gate.xml
            work/wcxb/results.*
