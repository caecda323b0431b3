# Refuses a pull request that makes extraction worse. Copy it to .github/workflows/.
# It expects bench.pyz, task.json, policy.json and baseline.json in the repository's root.
name: extraction gate

on: pull_request

permissions:
  contents: read

concurrency:
  group: extraction-gate-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      # For a program of your own: --command 'python extract.py {file}' --name pipeline
      - name: Run the candidate
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: python bench.pyz run --model gpt-6-luna --max-usd 1 --out candidate
      # After a failed run too, so that the summary says why there is no verdict.
      - name: Compare it with the baseline
        if: ${{ !cancelled() }}
        run: >
          python bench.pyz compare baseline.json gpt-6-luna --out candidate --policy policy.json
          --junit gate.xml --summary "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: gate
          path: gate.xml
