"""Every provider on one loopback port, answering as a script says.

It is written from the providers' contracts and shares no code with our own clients, so that it
cannot share their misreadings.
"""

from __future__ import annotations

import re
import ssl
import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from urllib.parse import unquote

from extraction_bench import exact_json
from extraction_bench.demo.simulator.actions import Action, Answer, Drip, Drop, Failure, Hang, Raw
from extraction_bench.demo.simulator.batches import Batches
from extraction_bench.demo.simulator.call import Call, Envelope, Json, Tokens
from extraction_bench.demo.simulator.engine import MALFORMED, Engine
from extraction_bench.demo.simulator.failures import describe, sent_key
from extraction_bench.demo.simulator.limits import Limits
from extraction_bench.demo.simulator.listing import MODELS, model_list
from extraction_bench.demo.simulator.rules import RejectedError, require
from extraction_bench.net.server import (
    ClientConnection,
    HttpError,
    Listener,
    ServerLimits,
    ServerRequest,
)

# Provider: the variable for its base, the base's path, and the variable for its key.
_VARIABLES = {
    "openai": ("OPENAI_BASE_URL", "/v1", "OPENAI_API_KEY"),
    "anthropic": ("ANTHROPIC_BASE_URL", "", "ANTHROPIC_API_KEY"),
    "deepseek": ("DEEPSEEK_BASE_URL", "", "DEEPSEEK_API_KEY"),
    "gemini": ("GOOGLE_GEMINI_BASE_URL", "", "GOOGLE_API_KEY"),
    "azure": ("AZURE_OPENAI_ENDPOINT", "", "AZURE_OPENAI_API_KEY"),
    "mistral": ("MISTRAL_BASE_URL", "/mistral/v1", "MISTRAL_API_KEY"),
    "bedrock": ("AWS_BEDROCK_BASE_URL", "/bedrock", "AWS_BEARER_TOKEN_BEDROCK"),
    "vertex": ("GOOGLE_VERTEX_BASE_URL", "/vertex", "VERTEX_API_KEY"),
}
KEYS = {provider: f"simulated-{provider}-key-5f3a9c1e7b" for provider in _VARIABLES}

# Method and path: provider and protocol. A group is the model.
_VERTEX_PLACE = "/projects/[^/]+/locations/[^/]+"
_ROUTES = {
    r"POST /mistral/v1/chat/completions": ("mistral", "chat"),
    r"GET /mistral/v1/models": ("mistral", "models"),
    r"POST /ollama/v1/chat/completions": ("ollama", "chat"),
    r"POST /bedrock/anthropic/v1/messages": ("bedrock", "messages"),
    r"POST /bedrock/openai/v1/chat/completions": ("bedrock", "chat"),
    r"POST /bedrock/openai/v1/responses": ("bedrock", "responses"),
    rf"POST /vertex/v1(?:{_VERTEX_PLACE})?/publishers/google/models/([^/]+):generateContent": (
        "vertex",
        "gemini",
    ),
    rf"POST /vertex/v1{_VERTEX_PLACE}/publishers/anthropic/models/([^/]+):rawPredict": (
        "vertex",
        "messages",
    ),
    r"POST /v1/chat/completions": ("openai", "chat"),
    r"POST /v1/responses": ("openai", "responses"),
    r"POST /v1/messages": ("anthropic", "messages"),
    r"POST (?:/beta)?/chat/completions": ("deepseek", "chat"),
    r"POST /compatible/v1/chat/completions": ("compatible", "chat"),
    r"POST /v1(?:beta)?/models/([^/]+):generateContent": ("gemini", "gemini"),
    r"POST /openai/(?:v1|deployments/([^/]+))/chat/completions": ("azure", "chat"),
    r"POST /openai/v1/responses": ("azure", "responses"),
    r"GET /v1/models": ("openai", "models"),
    r"GET /models": ("deepseek", "models"),
    r"GET /compatible/v1/models": ("compatible", "models"),
    r"GET /v1beta/models": ("gemini", "models"),
    r"GET /openai/v1/models": ("azure", "models"),
    r"\w+ /v1/messages/batches.*": ("anthropic", "batches"),
    r"\w+ /v1/(?:files|batches).*": ("openai", "batches"),
}
# Wide enough that only the script and `Limits` ever refuse a call.
_DAY_S = 86400.0
_SERVER_LIMITS = ServerLimits(
    head_bytes=2**20,
    body_bytes=2**32,
    head_s=_DAY_S,
    request_s=_DAY_S,
    reply_s=_DAY_S,
    connections=4096,
    backlog=4096,
    chunked=True,
)


class Simulator:
    """Listens from the start; use it in a `with`, which stops it and raises what the script raised.

    `respond` is called, on many threads, for each valid call that the limits admit. A provider that
    is not in `keys` takes any key. With `keep_calls` off, `calls` stays empty. With a
    `workspace`, Anthropic's key spans several, so each request must name that one.
    """

    def __init__(
        self,
        respond: Callable[[Call], Action],
        *,
        tokens_per_minute: int | None = None,
        requests_per_minute: int | None = None,
        concurrency: int | None = None,
        tokens_per_byte: float = 0.25,
        keep_calls: bool = True,
        keys: Mapping[str, str] = KEYS,
        models: Mapping[str, Sequence[str]] = MODELS,
        batch_polls: int | None = 1,
        ssl_context: ssl.SSLContext | None = None,
        workspace: str | None = None,
    ) -> None:
        self._engine = Engine(respond, tokens_per_byte, keep_calls)
        self._limits = Limits(tokens_per_minute, requests_per_minute, concurrency)
        self._models = models
        self._workspace = workspace
        self._lock = threading.Lock()
        self.keys = keys
        self.calls = self._engine.calls
        self.statuses: Counter[int] = Counter()  # 0 counts the calls that got no reply
        self.rejections: Counter[str] = Counter()  # why requests were found invalid
        self._listener = Listener("127.0.0.1", 0, _SERVER_LIMITS, ssl_context)
        self.url = self._listener.url
        self.compatible_url = f"{self.url}/compatible/v1"  # Chat, with no key and few rules
        self.batches = Batches(self._engine, self.url, batch_polls)
        threading.Thread(target=self._listener.serve, args=[self._serve], daemon=True).start()

    def __enter__(self) -> Simulator:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._listener.close(disconnect=True)
        if self._engine.script_errors:
            raise self._engine.script_errors[0]

    @property
    def connections(self) -> int:
        return self._listener.accepted

    @property
    def peak_concurrency(self) -> int:
        return self._limits.peak_concurrency

    def environment(self) -> dict[str, str]:
        """The variables that point every provider here, and their keys."""
        variables = {}
        for provider, (base, path, key) in _VARIABLES.items():
            variables[base] = self.url + path
            variables[key] = self.keys.get(provider, KEYS[provider])
        return variables

    def bill(self) -> dict[str, Tokens]:
        """The true tokens of each model, whether or not its answers arrived."""
        return self._engine.bill()

    def bill_usd(self, prices: Mapping[str, Sequence[float]]) -> float:
        """The true bill, with batches at half price.

        A model's prices are dollars per million tokens: input, output, then optionally cache read
        and cache write, which otherwise cost what input does.
        """
        return self._engine.bill_usd(prices)

    def _serve(self, connection: ClientConnection) -> None:
        with suppress(HttpError):  # the client has left, or does not speak HTTP
            while True:
                request = connection.read_request()
                request.read_body()  # even if it is refused, since the next request follows it
                keep = self._handle(request._replace(path=unquote(request.path)), connection)
                if not keep or request.headers.get("connection", "").lower() == "close":
                    return

    def _handle(self, request: ServerRequest, connection: ClientConnection) -> bool:
        """Send the reply, and say whether to stay connected."""
        envelope = _route(request)
        try:
            self._authorise(envelope, request)
            if envelope.protocol == "models":
                names = self._models.get(envelope.provider, ())
                listing = model_list(envelope.provider, names, request.query)
                return self._send(connection, Raw(200, _encoded(listing)))
            if envelope.protocol == "batches":
                body, fault = self.batches.serve(envelope.provider, request)
                return self._send(connection, Raw(200, _encoded(body)), fault)
            sent = exact_json.loads(request.read_body().decode())
            call = self._engine.read(envelope, sent, len(request.read_body()))
        except RejectedError as error:
            failure = error.failure
        except MALFORMED as error:
            failure = Failure("bad_request", f"The request cannot be read: {error!r}.")
        else:
            return self._generate(envelope, call, connection)
        with self._lock:
            self.rejections[failure.message or failure.kind] += 1
        return self._send(connection, _failed(failure, envelope, {}))

    def _authorise(self, envelope: Envelope, request: ServerRequest) -> None:
        provider, headers = envelope.provider, request.headers
        if not envelope.protocol:
            raise RejectedError(f"Unknown path: {request.method} {request.path}.", "not_found")
        if provider in self.keys and sent_key(provider, headers) != self.keys[provider]:
            raise RejectedError("", "bad_key")
        if provider == "anthropic" or (provider, envelope.protocol) == ("bedrock", "messages"):
            require("anthropic-version" in headers, "anthropic-version: header is required.")
        if provider == "anthropic":
            named = headers.get("anthropic-workspace-id")
            in_workspace = named != "" and self._workspace in (None, named)
            require(in_workspace, "This key needs the anthropic-workspace-id header.")
        if provider == "azure" and envelope.model and "api-version" not in request.query:
            raise RejectedError("A deployment's path needs an api-version.", "not_found")

    def _generate(self, envelope: Envelope, call: Call, connection: ClientConnection) -> bool:
        refusal, headers = self._limits.enter(call)
        if refusal:
            return self._send(connection, _failed(refusal, envelope, headers))
        try:
            action = self._engine.act(call)
            reply = self._reply(envelope, call, action, headers)
            if isinstance(action, (Drop, Hang, Drip)):
                return self._send(connection, reply, action)
        finally:
            # Before the reply is written, or the client's next call could be counted beside it.
            self._limits.leave(call)
        return self._send(connection, reply)

    def _reply(
        self, envelope: Envelope, call: Call, action: Action, headers: Mapping[str, str]
    ) -> Raw:
        """Bill an action and wait out its delay."""
        if isinstance(action, (Drop, Hang, Drip)):
            action = action.answer
        if isinstance(action, Raw):
            if action.billed:
                self._engine.answer(call, action.billed)
            return action
        if isinstance(action, Answer):
            reply = Raw(200, _encoded(self._engine.answer(call, action)), headers)
        elif isinstance(action, Failure):
            reply = _failed(action, envelope, headers)
        else:
            self._engine.script_errors.append(TypeError(f"{action!r} cannot answer a direct call"))
            return Raw(500)
        if action.delay_s:
            self._listener.closed.wait(action.delay_s)
        return reply

    def _send(
        self, connection: ClientConnection, reply: Raw, fault: Drop | Hang | Drip | None = None
    ) -> bool:
        silent = isinstance(fault, Hang) or (isinstance(fault, Drop) and not fault.halfway)
        with self._lock:
            self.statuses[0 if silent else reply.status] += 1
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        if isinstance(fault, Drip):
            return self._drip(connection, body, fault)
        if isinstance(fault, Hang):
            connection.socket.recv(1)  # returns when the client leaves or the simulator stops
        elif not silent:
            headers = {"content-type": "application/json", "content-length": str(len(body))}
            headers.update((name.lower(), value) for name, value in reply.headers.items())
            sent = body[: len(body) - len(body) // 2] if fault else body
            connection.send(f"{reply.status} Simulated", headers, sent)
        return fault is None

    def _drip(self, connection: ClientConnection, body: bytes, drip: Drip) -> bool:
        chunked = {"content-type": "application/json", "transfer-encoding": "chunked"}
        connection.send("200 Simulated", chunked)
        until = time.monotonic() + drip.for_s
        while time.monotonic() < until and not self._listener.closed.wait(drip.every_s):
            connection.socket.sendall(_chunk(b"\n"))
        connection.socket.sendall(_chunk(body) + _chunk(b""))
        return True


def _route(request: ServerRequest) -> Envelope:
    line, headers = f"{request.method} {request.path}", request.headers
    if line == "GET /v1/models" and headers.keys() & {"anthropic-version", "x-api-key"}:
        return Envelope("anthropic", "models", request.path, headers)
    if line == "GET /v1/models" and "x-goog-api-key" in headers:
        return Envelope("gemini", "models", request.path, headers)
    for pattern, (provider, protocol) in _ROUTES.items():
        if match := re.fullmatch(pattern, line):
            model = match[1] if match.lastindex else None
            return Envelope(provider, protocol, request.path, headers, model)
    return Envelope("openai", "", request.path, headers)


def _chunk(data: bytes) -> bytes:
    return b"%x\r\n%s\r\n" % (len(data), data)


def _encoded(body: Json | bytes) -> bytes:
    return body if isinstance(body, bytes) else exact_json.to_bytes(exact_json.dumps(body))


def _failed(failure: Failure, envelope: Envelope, headers: Mapping[str, str]) -> Raw:
    status, body, hints = describe(failure, envelope.provider, envelope.headers)
    return Raw(status, _encoded(body), {**headers, **hints})
