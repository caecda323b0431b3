"""What tests share: the outside data, optional tools, scratch folders and the command line."""

import importlib.util
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

ROOT = Path(__file__).resolve().parents[2]
SHARED_VARIABLE = "EXTRACTION_BENCH_SHARED"
SHARED = Path(os.environ.get(SHARED_VARIABLE) or ROOT / "no-shared-data").resolve()
DATA = SHARED / "data"
ORACLES = SHARED / "oracles"

needs_data = unittest.skipUnless(
    DATA.is_dir(), f"set {SHARED_VARIABLE} to the folder that holds data/ and oracles/"
)
needs_posix = unittest.skipUnless(os.name == "posix", "needs POSIX signals and limits")

# A shell's background job ignores Ctrl-C, and would pass that on to the commands under test.
if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)

# Only these reach a child process, so that no real key, proxy or endpoint ever does.
_INHERITED = ("PATH", "SYSTEMROOT", "TEMP", "TMP", "TMPDIR", "LANG", "PATHEXT", "LD_LIBRARY_PATH")


def _installed(name):
    """The parent comes first, since looking for a submodule imports it."""
    parent = name.rpartition(".")[0]
    return (not parent or _installed(parent)) and importlib.util.find_spec(name) is not None


def needs_module(*names):
    missing = [name for name in names if not _installed(name)]
    return unittest.skipIf(missing, f"needs {', '.join(missing)}: see requirements-dev.txt")


def cases(name):
    text = (ROOT / "tests" / "cases" / f"{name}.jsonl").read_text(encoding="utf-8")
    return [json.loads(line) for line in text.splitlines()]


class FolderTest(unittest.TestCase):
    """A test with a scratch folder, in which commands run as a user would run them."""

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp()).resolve()
        self.addCleanup(shutil.rmtree, self.folder, ignore_errors=True)
        home = str(self.folder / ".home")
        self.env = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        self.env.update(HOME=home, USERPROFILE=home, PYTHONIOENCODING="utf-8")
        if DATA.is_dir():
            self.env["EXTRACTION_BENCH_DATA"] = str(DATA)

    def write(self, name, content):
        """Write bytes, text or JSON under the scratch folder, and return the path."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, (bytes, str)):
            content = json.dumps(content)
        path.write_bytes(content if isinstance(content, bytes) else content.encode("utf-8"))
        return path

    def write_lines(self, name, rows):
        return self.write(name, "".join(json.dumps(row) + "\n" for row in rows))

    def read(self, name):
        return (self.folder / name).read_text(encoding="utf-8")

    def enter(self, context):
        """Enter a patch or another context until the test ends, as Python 3.11's enterContext."""
        entered = context.__enter__()
        self.addCleanup(context.__exit__, None, None, None)
        return entered

    def use_env(self):
        """Give this process the environment that commands get."""
        self.enter(mock.patch.dict(os.environ, self.env, clear=True))

    def simulate(self, respond, **options):
        """Start a simulator, and point every provider at it."""
        from extraction_bench.demo.simulator.server import Simulator  # few tests need to load it

        simulator = self.enter(Simulator(respond, **options))
        self.env.update(simulator.environment())
        return simulator

    def start(self, *arguments, program="bench.py", **options):
        return self.start_program(sys.executable, ROOT / program, *arguments, **options)

    def start_program(self, *command, **options):
        process = subprocess.Popen(
            list(map(str, command)),
            **{
                "cwd": self.folder,
                "env": self.env,
                "stdin": subprocess.DEVNULL,
                "stdout": subprocess.PIPE,
                "stderr": subprocess.PIPE,
                "encoding": "utf-8",
                **options,
            },
        )
        self.addCleanup(_end, process)
        return process

    def finish(self, process, status=0):
        """Wait for a command and check its exit status (any, if None)."""
        stdout, stderr = process.communicate(timeout=120)
        self.assertNotIn("Traceback", stderr)
        if status is not None:
            self.assertEqual(process.returncode, status, f"{process.args}\n{stdout}\n{stderr}")
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def run_program(self, *command, status=0, **options):
        return self.finish(self.start_program(*command, **options), status)

    def bench(self, *arguments, status=0, **options):
        return self.finish(self.start(*arguments, **options), status)

    def bench_json(self, *arguments, status=0, **options):
        return json.loads(self.bench(*arguments, "--json", status=status, **options).stdout)


def _end(process):
    if process.returncode is None:
        process.kill()
        process.communicate()
