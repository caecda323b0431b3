"""Run the tests on every core, a process for each file: `python3 tests/run.py [PATH ...]`."""

import argparse
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TESTS = Path(__file__).resolve().parent


def files_under(path):
    if path.is_file():
        return [path]
    # As in unittest's discovery, only packages count: that keeps tests/live opt-in.
    return [file for file in path.rglob("test_*.py") if _is_discovered(file.parent)]


def _is_discovered(folder):
    return folder == TESTS or (folder / "__init__.py").is_file()


def run(file):
    """The numbers of tests that passed, failed and were skipped."""
    name = file.relative_to(TESTS)
    started = time.monotonic()
    process = subprocess.run(
        [sys.executable, "-m", "unittest", "-v", ".".join(name.with_suffix("").parts)],
        cwd=TESTS.parent,
        env={**os.environ, "PYTHONPATH": str(TESTS)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    summary = process.stderr.rpartition("\nRan ")[2]
    ran = _count(r"^(\d+) test", summary)
    skipped = _count(r"skipped=(\d+)", summary)
    failed = _count(r"(?:\(failures|errors)=(\d+)", summary)
    if process.returncode and not (failed or skipped):
        failed = 1  # it crashed, or holds no test
    lines = [f"{'FAILED' if failed else 'ok':6} {name} ({time.monotonic() - started:.0f} s)"]
    reasons = set(re.findall(r"skipped ['\"](.*)['\"]", process.stderr))
    lines += [f"       skipped: {reason}" for reason in sorted(reasons)]
    if failed:
        lines.append(process.stderr[max(process.stderr.find("=" * 70), 0) :])
    print("\n".join(lines), flush=True)
    return max(ran - failed - skipped, 0), failed, skipped


def _count(pattern, summary):
    return sum(map(int, re.findall(pattern, summary)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, default=[TESTS])
    # One more than the cores, since many tests wait on a socket or a child process.
    parser.add_argument("--jobs", type=int, default=(os.cpu_count() or 1) + 1)
    parser.add_argument("--no-skips", action="store_true", help="fail if a test is skipped")
    args = parser.parse_args()
    files = sorted({file for path in args.paths for file in files_under(path.resolve())})
    if not files:
        parser.error("no test files there")
    with ThreadPoolExecutor(args.jobs) as pool:
        passed, failed, skipped = map(sum, zip(*pool.map(run, files)))
    print(f"{passed} passed, {failed} failed, {skipped} skipped")
    return int(bool(failed or (skipped and args.no_skips)))


if __name__ == "__main__":
    sys.exit(main())
