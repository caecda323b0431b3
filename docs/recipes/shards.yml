# Splits one run over four jobs, each with its own cap, then merges and reports.
# The repository holds bench.pyz and a task in the folder `task`.
name: Sharded run

on: workflow_dispatch

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
      # A job that is run again finds its earlier answers, and what they cost, here.
      - uses: actions/cache/restore@v5
        with:
          path: out
          key: shard-${{ github.run_id }}-${{ matrix.shard }}-${{ github.run_attempt }}
          restore-keys: shard-${{ github.run_id }}-${{ matrix.shard }}-
      - run: >
          python3 bench.pyz run --task task --model gpt-6-luna
          --shard ${{ matrix.shard }}/4 --max-usd 5 --out out
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      - if: always()
        uses: actions/cache/save@v5
        with:
          path: out
          key: shard-${{ github.run_id }}-${{ matrix.shard }}-${{ github.run_attempt }}
      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: shard-${{ matrix.shard }}
          path: out
          overwrite: true

  report:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v7
        with:
          pattern: shard-*
          path: shards
      - run: python3 bench.pyz merge shards/* --out merged
      - run: python3 bench.pyz report --task task --out merged
      - run: cat merged/results.md >> "$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: merged
          path: merged
