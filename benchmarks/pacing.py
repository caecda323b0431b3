"""How close a run comes to the ideal time under two rate limits, on Kleister dev-0.

python3 -m benchmarks.pacing
"""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
import time
from math import ceil
from typing import NamedTuple

from benchmarks.harness import BENCH, environment, show
from extraction_bench.demo.simulator.actions import Answer
from extraction_bench.demo.simulator.call import Call
from extraction_bench.demo.simulator.server import Simulator

_DOCUMENTS = 83
_LATENCY_S = 1.0
_OUTPUT_LIMIT = 4000
_TOKENS_PER_MINUTE = 200_000
_CONCURRENCY = 8
_TOKENS_PER_BYTE = 0.2  # near OpenAI's published counts for dev-0, and not what the pacer assumes


class _Run(NamedTuple):
    lost: int
    refusals: int
    seconds: float
    counted_tokens: int


def _respond(call: Call) -> Answer:
    blank: dict[str, object] = {
        "party": [],
        "effective_date": None,
        "jurisdiction": None,
        "term": None,
    }
    return Answer(blank, _LATENCY_S)


def _measure(simulator: Simulator, model: str) -> _Run:
    with simulator, tempfile.TemporaryDirectory() as folder:
        flags = ["--model", model, "--workers", str(_DOCUMENTS), "--out", folder, "--json"]
        started = time.monotonic()
        done = subprocess.run(
            [*BENCH, "run", "--task", "kleister-nda", *flags],
            env=environment(simulator),
            stdout=subprocess.PIPE,
        )
        seconds = time.monotonic() - started
    summary = json.loads(done.stdout)
    if "error" in summary:
        sys.exit(2)
    counted = sum(max(call.input_tokens, _OUTPUT_LIMIT) for call in simulator.calls)
    return _Run(_DOCUMENTS - summary["runs"][0]["done"], simulator.statuses[429], seconds, counted)


def main() -> int:
    limited = Simulator(
        _respond, tokens_per_minute=_TOKENS_PER_MINUTE, tokens_per_byte=_TOKENS_PER_BYTE
    )
    bucket = _measure(limited, "gpt-6-luna")
    bucket_ideal = (bucket.counted_tokens / _TOKENS_PER_MINUTE - 1) * 60 + _LATENCY_S
    crowd = _measure(Simulator(_respond, concurrency=_CONCURRENCY), "claude-haiku-4-5")
    crowd_ideal = ceil(_DOCUMENTS / _CONCURRENCY) * _LATENCY_S
    cases = [
        ("200,000 tokens a minute", bucket, bucket_ideal, 1.1, 4),
        ("8 at once, no Retry-After", crowd, crowd_ideal, 1.5, None),
    ]
    rows, all_met = [], True
    for name, run, ideal, ratio, most_refusals in cases:
        met = not run.lost and run.seconds <= ratio * ideal
        met = met and (most_refusals is None or run.refusals <= most_refusals)
        all_met = all_met and met
        figures = [run.lost, run.refusals, f"{run.seconds:.1f}", f"{ideal:.1f}"]
        verdict = f"{'met' if met else 'MISSED'}: {ratio}"
        rows.append([name, *map(str, figures), f"{run.seconds / ideal:.2f}", verdict])
    show(["limit", "lost", "429s", "seconds", "ideal", "ratio", "target"], rows)
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
