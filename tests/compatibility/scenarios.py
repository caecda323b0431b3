"""What a user of release 0.1.0 does with the workspace that it left, and what is seen of it.

record.py plays each scenario with the release, and the tests play it with today's code. Nothing
here imports the package, so moving its code cannot break them.
"""

import http.client
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

HERE = Path(__file__).resolve().parent
FIXTURE = HERE / "release-0.1.0"

# Every run names the workspace's price file, so that no cost depends on the date or on our prices.
RUN = "run --prices prices.json --model"
STUDY = "--prices prices.json --models claude-haiku-4-5 --limit 1 --mechanism tool --reasoning off"
FINISHED_RUNS = [
    f"{RUN} gpt-6-luna",
    f"{RUN} gpt-6-sol --mechanism tool --reasoning high --recovery feedback",
    f"{RUN} claude-haiku-4-5 --repeats 2",
    f"{RUN} gemini-3.5-flash-lite --max-output-tokens 900 --tag short",
    f"{RUN} claude-haiku-4-5 --task evidence",
    "run --predictions vendor.csv --name vendor --usd-per-1000 12 --credit 'A vendor'",
    "run --predictions evidence/cited.jsonl --name cited --task evidence",
]
COMMAND_RUN = "run --command './extract.sh {file}' --name pipeline"
HALF_FINISHED_RUN = f"{RUN} deepseek-flash"
BATCH_RUNS = [
    f"{RUN} claude-sonnet-5 --batch",
    f"{RUN} gpt-6-luna --batch --tag batch --mechanism json",
]

SCENARIOS = {
    "report": [
        "report --prices prices.json --min-score 0.5 --margin 0.1 --volume 1000",
        "report --prices prices.json --corrections corrections.csv",
        "report --prices prices.json --task drafted.json",
        "report --prices prices.json --task evidence",
    ],
    "finished runs": [*FINISHED_RUNS, "estimate --prices prices.json --models gpt-6-luna"],
    "command run": [COMMAND_RUN],
    "half-finished run": [f"{HALF_FINISHED_RUN} --max-usd 0.0001", HALF_FINISHED_RUN],
    "open batches": BATCH_RUNS,
    "new runs": [
        f"{RUN} azure/orders --limit 1",
        "all --prices prices.json --limit 1 --out new --models "
        "gpt-6-luna,claude-sonnet-5,gemini-3.5-flash-lite,deepseek-flash --task evidence",
        "all --prices prices.json --limit 1 --out new --models "
        "gpt-6-luna,claude-sonnet-5,gemini-3.5-flash-lite,deepseek-flash --mechanism tool",
    ],
    "study": [f"reliability plan {STUDY}", f"reliability run {STUDY}"],
    "gates": [
        "compare baseline.json gpt-6-luna__v1__all --policy policy.json",
        "compare baseline.json vendor --policy policy.json",
        "compare baseline.json deepseek-flash",
        "compare evidence/baseline.json cited --task evidence",
        "check baseline.json --policy policy.json",
        "snapshot vendor new.json",
    ],
    "other commands": [
        "label --limit 2",
        "audit",
        "demo --out demo",
        "models --provider anthropic",
        "merge . --out merged",
        "init evidence/docs --schema schema.json",
        "sql --expect-clean",
        "program 'subtract(5829, 5735), divide(#0, 5735)'",
    ],
    "python": ["python"],
    "http": ["serve --port 0 --prices prices.json --models gpt-6-luna --max-usd 1"],
}
HTTP_REQUESTS = [
    ("/", None),
    ("/health", None),
    ("/fields", None),
    ("/extract", {"extractor": "gpt-6-luna", "document_id": "order-2"}),
    ("/extract", {"extractor": "gpt-6-luna", "text": "Order 1, posted"}),
    ("/extract", {"extractor": "nobody", "text": "Order 1"}),
    ("/qa/run", {"extractor": "gpt-6-luna"}),
    ("/qa/compare", {"baseline": "gpt-6-luna", "candidate": "gpt-6-luna"}),
    ("/qa/compare", {}),
    ("/openapi.json", None),
]

# The values under these keys must stay. Other keys must only exist: wording, intervals, estimates
# and the recommendation are free to improve.
_PINNED = {
    *("identity", "name", "done", "documents", "complete", "left", "answer"),
    *("score", "precision", "recall", "f1", "grounded_recall", "exact_documents"),
    *("cost_usd", "unconfirmed_usd", "tokens", "requests", "first_answers"),
}
_FREE = {"recommendation", "differences", "shared_errors", "rules", "fields", "slices"}
_INHERITED = ("PATH", "SYSTEMROOT", "TEMP", "TMP", "TMPDIR", "PATHEXT", "LD_LIBRARY_PATH")


class User:
    """Runs the programs of the checkout `root` in `folder`, with every provider at `url`."""

    def __init__(self, root, folder, url):
        self.root, self.folder = root, folder
        home = str(folder.parent / "home")
        self.env = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        self.env.update(HOME=home, USERPROFILE=home, PYTHONIOENCODING="utf-8", PYTHONPATH=str(root))
        self.env.update(OPENAI_BASE_URL=f"{url}/v1", AZURE_OPENAI_ENDPOINT=url)
        for provider in ("ANTHROPIC", "DEEPSEEK", "GOOGLE_GEMINI"):
            self.env[f"{provider}_BASE_URL"] = url
        for provider in ("OPENAI", "AZURE_OPENAI", "ANTHROPIC", "DEEPSEEK", "GOOGLE"):
            self.env[f"{provider}_API_KEY"] = "simulated-key-5f3a9c1e7b"

    def start(self, command):
        words = shlex.split(command)
        if words[0] == "python":
            words[0] = HERE / "python_caller.py"
        elif words[0] == "reliability":
            words[0] = self.root / "reliability.py"
        else:
            words.insert(0, self.root / "bench.py")
        return subprocess.Popen(
            [sys.executable, *map(str, words)],
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    def run(self, command):
        """The exit status, stdout and stderr."""
        with self.start(command) as process:
            stdout, stderr = process.communicate()
        return process.returncode, stdout, stderr

    def flags(self, command):
        return re.findall(r"^  (?:-\w, )?(--[\w-]+)", self.run(f"{command} --help")[1], re.M)

    def observe(self, command):
        """For each result of a command: a title, its status, its JSON, and text to debug with."""
        if command.startswith("serve"):
            yield from self._browse(command)
        else:
            status, stdout, stderr = self.run(f"{command} --json")
            document = json.loads(stdout or "{}")
            if command.startswith("demo"):  # it alone has documents enough for a recommendation
                document = {"recommendation": document.get("recommendation")}
            yield command, status, document, stderr

    def _browse(self, command):
        with self.start(command) as server:
            try:
                address = server.stdout.readline().strip().removeprefix("http://")
                assert address, server.stderr.read()
                for path, body in HTTP_REQUESTS:
                    method, sent = ("GET", None) if body is None else ("POST", json.dumps(body))
                    headers = {"Content-Type": "application/json"}
                    status, text = send(address, method, path, sent, headers)
                    document = {} if path == "/" else json.loads(text)
                    if path == "/openapi.json":
                        document = {k: dict.fromkeys(v) for k, v in document["paths"].items()}
                    yield f"{method} {path} {sent or ''}".strip(), status, document, text[:500]
            finally:
                server.kill()


def play(scenario, root, folder, respond):
    """Play a scenario on a copy of the workspace. Yields a title, what was seen, and debug text.

    `respond(method, path, body, headers)` gives the provider's status and reply.
    """
    shutil.copytree(FIXTURE / "workspace", folder)
    (folder / "extract.sh").chmod(0o755)
    posted = []

    def provider(method, path, body, headers):
        # The one member added since the release. It is no part of a run's identity.
        if path == "/v1/chat/completions" and body.startswith('{"store": false, '):
            body = body.replace('"store": false, ', "", 1)
        if method == "POST":
            posted.append(f"{path} {body}")
        return respond(method, path, body, headers)

    with _serving(provider) as url:
        user = User(root, folder, url)
        for command in SCENARIOS[scenario]:
            for title, status, document, text in user.observe(command):
                seen = {
                    "status": status,
                    "posted": sorted(posted),
                    "extractor_called": (folder / "called.log").exists(),
                    "keys": sorted(set(_keys(document))),
                    "values": dict(_values(document)),
                }
                posted.clear()
                yield title, seen, text


def send(address, method, path, body, headers):
    connection = http.client.HTTPConnection(address, timeout=60)
    try:
        connection.request(method, path, body and body.encode("utf-8"), headers)
        response = connection.getresponse()
        return response.status, response.read().decode("utf-8")
    finally:
        connection.close()


@contextmanager
def _serving(respond):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode("utf-8")
            status, text = respond(self.command, self.path, body, dict(self.headers))
            reply = text.encode("utf-8")
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)

        def do_GET(self):
            self.do_POST()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _keys(value, path=""):
    """The path of every key. A list's items share its path."""
    if isinstance(value, list):
        for item in value:
            yield from _keys(item, path)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield f"{path}.{key}"
            yield from _keys(item, f"{path}.{key}")


def _values(value, path="", pinned=False):
    """The pinned values by path. A list's items go by their names, so their order is free."""
    if isinstance(value, dict):
        for key, item in value.items():
            if pinned or key not in _FREE:
                yield from _values(item, f"{path}.{key}", pinned or key in _PINNED)
    elif isinstance(value, list):
        for item in value:
            if isinstance(item, dict) and (name := item.get("name") or item.get("model")):
                yield from _values(item, f"{path}[{name}]", pinned)
    elif pinned:
        yield path, round(value, 9) if isinstance(value, float) else value
