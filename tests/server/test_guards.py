"""Who is let in, and the bounds on what they send. Nothing here binds beyond loopback."""

import base64
import contextlib
import select
import threading
import unittest
from functools import partial

from support import FolderTest
from support.servers import Client, response_on

from extraction_bench.errors import InputError
from extraction_bench.net.server import HttpError, Listener, ServerLimits, ServerRequest
from extraction_bench.server.access import AccessRules
from extraction_bench.server.replies import ServerReply, reply_once

POST = b"POST /extract HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"


def posted(body):
    return POST + b"Content-Length: %d\r\n\r\n" % len(body) + body


class CommandTest(FolderTest):
    def test_every_refusal_is_json(self):
        server = Client.serving(self)
        health = b"GET /health HTTP/1.1\r\n"
        cases = [
            ("no request line", b"hello\r\n\r\n", 400),
            ("no version", b"GET /\r\n\r\n", 400),
            ("bytes", b"\x16\x03\xff\n", 400),
            ("no colon", health + b"Host localhost\r\n\r\n", 400),
            ("no host", health + b"\r\n", 400),
            ("two hosts", health + b"Host: localhost\r\nHost: localhost\r\n\r\n", 400),
            ("foreign host", health + b"Host: localhost.example\r\n\r\n", 403),
            ("long head", health + b"A: " + b"a" * 20_000 + b"\r\n\r\n", 431),
            ("no such path", b"GET /../task.json HTTP/1.1\r\nHost: localhost\r\n\r\n", 404),
            ("a form", posted(b"{}").replace(b"application/json", b"text/plain"), 415),
            ("chunked", POST + b"Transfer-Encoding: chunked\r\n\r\n0\r\n\r\n", 411),
            ("negative length", POST + b"Content-Length: -1\r\n\r\n", 400),
            ("promised too much", POST + b"Content-Length: 99999999999\r\n\r\n", 413),
            ("sent too much", posted(b" " * 5_000_000), 413),
            ("cut off", posted(b'{"text": '), 400),
            ("not UTF-8", posted(b'"\xff"'), 400),
            ("no object", posted(b"[]"), 400),
            ("deep", posted(b"[" * 500_000), 400),
        ]
        for why, data, status in cases:
            with self.subTest(why):
                reply = server.raw(data)
                self.assertEqual((reply.status, set(reply.json)), (status, {"format", "error"}))
        for method, path, allow in ("PUT", "/health", "GET, HEAD"), ("OPTIONS", "/qa/run", "POST"):
            reply = server.request(method, path)
            self.assertEqual((reply.status, reply.headers["Allow"]), (405, allow))
        origins = {
            server.url: 200,
            "http://127.0.0.1:1": 403,
            "https://a.example": 403,
            "null": 403,
        }
        self.assertEqual({o: server.get("/health", Origin=o).status for o in origins}, origins)

    def test_a_token_is_asked_of_every_request(self):
        self.env["EXTRACTION_BENCH_TOKEN"] = "open-sesame"
        server = Client.serving(self, "--allow-host", "Bench.example")
        cases = {
            "Bearer open-sesame": 200,
            f"Basic {base64.b64encode(b'me:open-sesame').decode()}": 200,
            "Bearer open-sesam": 401,
            "Bearer é": 401,
            "Basic é": 401,
            "open-sesame": 401,
        }
        self.assertEqual({c: server.get("/health", Authorization=c).status for c in cases}, cases)
        self.assertEqual(server.get("/").status, 401)
        self.assertEqual(server.post("/qa/run", extractor="keyword").status, 401)
        for host, status in ("bench.example:80", 200), ("other.example", 403):
            reply = server.get("/health", Host=host, Authorization="Bearer open-sesame")
            self.assertEqual(reply.status, status)

    def test_it_does_not_start_beyond_loopback_without_a_token(self):
        # The port is one that nothing could bind, should the rule ever fail.
        refused = self.bench("serve", "--host", "0.0.0.0", "--port", 99999, status=2)
        self.assertIn("needs a token", refused.stderr)

    def test_a_port_in_use_is_explained(self):
        with contextlib.closing(Listener("localhost", 0, ServerLimits())) as taken:
            refused = self.bench("serve", "--port", Client(taken.url).address[1], status=2)
        self.assertIn("--port 0", refused.stderr)


class AccessTest(unittest.TestCase):
    def test_what_needs_a_token(self):
        for bind in ("127.0.0.1", "localhost", "::1"):
            AccessRules(bind)
        for arguments in [("",), ("::",), ("a.example",), ("::", ""), ("::1", None, ["a.example"])]:
            with self.subTest(arguments), self.assertRaisesRegex(InputError, "token"):
                AccessRules(*arguments)

    def test_an_ip_address_as_host_is_refused_on_a_loopback_server(self):
        headers = {"host": "192.0.2.7:8765", "authorization": "Bearer t"}
        request = ServerRequest("GET", "/", headers, bytes)
        AccessRules("0.0.0.0", "t").admit(request)
        with self.assertRaisesRegex(HttpError, "Host"):
            AccessRules("127.0.0.1", "t").admit(request)


class SlowClientTest(unittest.TestCase):
    def echo(self, **limits):
        listener = Listener("127.0.0.1", 0, ServerLimits(**limits))
        echo = partial(reply_once, lambda request: ServerReply(200, request.read_body()))
        thread = threading.Thread(target=listener.serve, args=[echo])
        thread.start()
        self.addCleanup(thread.join)
        self.addCleanup(listener.close)
        return Client(listener.url)

    def test_a_slowly_sent_request_still_times_out(self):
        for start, limits in (
            (POST + b"A: ", {"head_s": 0.2}),
            (POST + b"Content-Length: 9999\r\n\r\n", {"request_s": 0.2}),
        ):
            with self.subTest(limits), self.echo(**limits).connect() as connection:
                connection.sendall(start)
                while not select.select([connection], [], [], 0.02)[0]:
                    connection.sendall(b"a")
                self.assertIn("within 0.2 s", response_on(connection).json["error"])

    def test_a_client_waits_until_a_slot_is_free(self):
        server = self.echo(connections=1, head_s=60)
        with server.connect() as idle, server.connect() as waiting:
            waiting.sendall(posted(b"7"))
            self.assertEqual(select.select([waiting], [], [], 0.3)[0], [])
            idle.close()
            self.assertEqual(response_on(waiting).json, 7)

    def test_expect_100_continue_is_answered(self):
        with self.echo().connect() as connection:
            connection.sendall(POST + b"Expect: 100-continue\r\nContent-Length: 1\r\n\r\n")
            self.assertEqual(connection.recv(100), b"HTTP/1.1 100 Continue\r\n\r\n")
            connection.sendall(b"7")
            self.assertEqual(response_on(connection).json, 7)
