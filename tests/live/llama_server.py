"""A llama-server of the test's own, on loopback, that can be killed and started again."""

import json
import os
import socket
import subprocess
import time
import urllib.request

SERVER_VARIABLE = "EXTRACTION_BENCH_LLAMA_SERVER"
MODEL_VARIABLE = "EXTRACTION_BENCH_LLAMA_MODEL"
ALIAS = "local"
KEY = "live-test-key"
CONTEXT = 4096

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def wait_until(condition, what, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {seconds} s for {what}")
        time.sleep(0.05)


class LlamaServer:
    """It inherits the environment, so LLAMA_ARG_CHAT_TEMPLATE_FILE and the like reach it."""

    def __init__(self, log):
        missing = [name for name in (SERVER_VARIABLE, MODEL_VARIABLE) if not os.environ.get(name)]
        if missing:
            raise RuntimeError(f"set {' and '.join(missing)}: see docs/local-models.md")
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self._log = log
        self._process = None

    def start(self):
        command = [os.environ[SERVER_VARIABLE], "--model", os.environ[MODEL_VARIABLE]]
        command += ["--host", "127.0.0.1", "--port", str(self.port), "--alias", ALIAS]
        command += ["--ctx-size", str(CONTEXT), "--parallel", "1", "--api-key", KEY, "--metrics"]
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def ensure_ready(self):
        if self._process is None:
            self.start()
        wait_until(self._is_ready, "the model to load")

    def kill(self):
        if self._process is not None:
            self._process.kill()
            self._process.wait()
            self._process = None

    def is_writing(self):
        return any(slot["is_processing"] for slot in json.loads(self._get("/slots")))

    def tokens_written(self):
        """By the server's own count, since it started."""
        rows = (line.split() for line in self._get("/metrics").splitlines())
        return next(int(row[1]) for row in rows if row[0] == "llamacpp:tokens_predicted_total")

    def _is_ready(self):
        if self._process.poll() is not None:
            raise RuntimeError(f"llama-server ended:\n{self._log.read_text('utf-8')[-2000:]}")
        try:
            self._get("/health")
        except OSError:
            return False
        return True

    def _get(self, path):
        request = urllib.request.Request(self.url + path, None, {"Authorization": f"Bearer {KEY}"})
        with _DIRECT.open(request, timeout=120) as response:
            return response.read().decode("utf-8")
