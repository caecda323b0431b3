"""Run the tests on every core, a process for each file: `python3 tests/run.py [PATH ...]`."""

import argparse
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TESTS = Path(__file__).resolve().parent
# Its last line is the number of tests that passed and failed, and each skipped one with its reason.
WORKER = """
import json, unittest
result = unittest.main(None, exit=False).result
failed = len({getattr(t, "test_case", t).id() for t, _ in result.failures + result.errors})
skipped = {test.id(): why for test, why in result.skipped}
print("\\n" + json.dumps([max(result.testsRun - failed - len(skipped), 0), failed, skipped]))
"""


def modules_under(path):
    # As in unittest's discovery, only packages count: that keeps tests/live opt-in.
    files = [f for f in path.rglob("test_*.py") if f.parent == TESTS or _is_package(f.parent)]
    for file in [path] if path.is_file() else files:
        yield ".".join(file.relative_to(TESTS).with_suffix("").parts)


def _is_package(folder):
    return (folder / "__init__.py").is_file()


def run(module, names):
    started = time.monotonic()
    process = subprocess.run(
        [sys.executable, "-c", WORKER, *names],
        cwd=TESTS.parent,
        env={**os.environ, "PYTHONPATH": str(TESTS)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    passed, failed, skipped = 0, 1, {}
    if process.returncode == 0:
        passed, failed, skipped = json.loads(process.stdout.splitlines()[-1])
    failed = failed or int(not (passed or skipped))  # a file must hold a test
    lines = [f"{'FAILED' if failed else 'ok':6} {module} ({time.monotonic() - started:.0f} s)"]
    lines += [f"       skipped: {reason}" for reason in sorted(set(skipped.values()))]
    if failed:
        lines.append(process.stderr[max(process.stderr.find("=" * 70), 0) :])
    print("\n".join(lines), flush=True)
    return passed, failed, list(skipped)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("paths", nargs="*", type=Path, default=[TESTS])
    # One more than the cores, since many tests wait on a socket or a child process.
    add("--jobs", type=int, default=(os.cpu_count() or 1) + 1)
    add("--no-skips", action="store_true", help="fail if a test is skipped")
    add("--list-skipped", type=Path, metavar="FILE", help="write the skipped tests' names here")
    add("--only", type=Path, metavar="FILE", help="run only the tests that are named here")
    args = parser.parse_args()
    modules = {module for path in args.paths for module in modules_under(path.resolve())}
    # Backwards, so that the long files at the top of tests/ do not run last and alone.
    names = {module: [module] for module in sorted(modules, reverse=True)}
    if args.only:
        names = json.loads(args.only.read_text(encoding="utf-8"))
    if not names:
        parser.error("no tests there")
    with ThreadPoolExecutor(args.jobs) as pool:
        passed, failed, skipped = zip(*pool.map(run, names, names.values()))
    if args.list_skipped:
        by_module = {module: tests for module, tests in zip(names, skipped) if tests}
        args.list_skipped.write_text(json.dumps(by_module), encoding="utf-8")
    print(f"{sum(passed)} passed, {sum(failed)} failed, {sum(map(len, skipped))} skipped")
    return int(bool(sum(failed) or (any(skipped) and args.no_skips)))


if __name__ == "__main__":
    sys.exit(main())
