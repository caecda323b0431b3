"""The HTTP client and pinned downloads, against servers on loopback."""

import contextlib
import hashlib
import os
import select
import socket
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock

from support import DATA, FolderTest, needs_data, needs_module
from support.paid_runs import PaidRunTest

from extraction_bench.errors import SetupError
from extraction_bench.net.downloads import DataStore, Pin
from extraction_bench.net.http import MAX_REPLY_BYTES, Client, NetworkError
from extraction_bench.net.proxies import proxy_for

CONTENT = bytes(range(256)) * 400


def serve(test, handle):
    """A server that calls `handle(request)`. Gives its URL and the requests that it has seen."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def answer(self):
            seen.append(self)
            with contextlib.suppress(OSError):
                handle(self)

        do_GET = do_POST = do_CONNECT = answer  # noqa: N815

        def reply(self, status, body, length=None):
            self.send_response(status)
            self.send_header("Content-Length", str(length or len(body)))
            self.end_headers()
            self.wfile.write(body)
            self.close_connection = True

        def log_message(self, *arguments):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    test.addCleanup(server.server_close)
    test.addCleanup(server.shutdown)
    return f"http://127.0.0.1:{server.server_port}", seen


def get(url, environ=(), timeout_s=30):
    with contextlib.closing(Client(dict(environ))) as client:
        return client.request("GET", url, {}, None, timeout_s)


class ClientTest(FolderTest):
    def test_a_reply_over_the_bound_is_cut(self):
        url, _ = serve(self, lambda request: request.reply(200, b"x" * (MAX_REPLY_BYTES + 1)))
        self.assertRaisesRegex(NetworkError, "over 16 MB", get, url)

    def test_a_refusal_is_read_though_the_server_closes_before_the_body_is_sent(self):
        url, _ = serve(self, lambda request: request.reply(413, b"too large"))
        with contextlib.closing(Client({})) as client:
            self.assertEqual(client.request("POST", url, {}, b"x" * 26_000_000, 30).status, 413)

    def test_the_systems_proxy_is_used_on_windows_unless_a_variable_says_otherwise(self):
        self.enter(mock.patch("urllib.request.getproxies", lambda: {"https": "http://gate:81"}))
        self.enter(mock.patch("urllib.request.proxy_bypass", lambda host: host == "inside.test"))
        self.enter(mock.patch("sys.platform", "win32"))
        self.assertEqual(proxy_for("https", "api.test", 443, {})[:2], ("gate", 81))
        self.assertEqual(proxy_for("https", "api.test", 443, {"HTTPS_PROXY": "own:1"}).host, "own")
        for host, environ in (("inside.test", {}), ("127.0.0.1", {}), ("a", {"NO_PROXY": "a"})):
            self.assertIsNone(proxy_for("https", host, 443, environ))

    def test_the_deadline_also_covers_dripping_headers(self):
        def drip(request):
            request.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
            while not threading.Event().wait(0.02):
                request.wfile.write(b"x")

        self.assertRaisesRegex(NetworkError, "timed out", get, serve(self, drip)[0], timeout_s=0.2)

    def test_a_connection_that_the_server_has_closed_is_not_used_again(self):
        closed = threading.Event()

        def reply_and_leave(request):
            request.reply(200, b"fine")
            request.connection.shutdown(socket.SHUT_RDWR)
            closed.set()

        url, _ = serve(self, reply_and_leave)
        with contextlib.closing(Client({})) as client:
            for _ in range(2):
                self.assertEqual(client.request("GET", url, {}, None, 30).body, b"fine")
                closed.wait(30)

    def test_plain_requests_go_through_the_proxy_with_its_login(self):
        target, direct = serve(self, lambda request: request.reply(200, b"direct"))
        proxy, seen = serve(self, lambda request: request.reply(200, b"proxied"))
        environ = {"HTTP_PROXY": proxy.replace("//", "//me:p%40ss@")}
        self.assertEqual(get(f"{target}/a?b=1", environ).body, b"proxied")
        self.assertEqual(seen[0].path, f"{target}/a?b=1")
        self.assertEqual(seen[0].headers["Proxy-Authorization"], "Basic bWU6cEBzcw==")
        self.assertEqual(get(target, {**environ, "no_proxy": "127.0.0.1"}).body, b"direct")
        self.assertNotIn("Proxy-Authorization", direct[0].headers)

    def test_no_proxy_entries(self):
        for entry, host, exempt in [
            ("*", "api.example", True),
            (".example", "api.example", True),
            ("other, example:443", "api.example", True),
            ("example:80", "api.example", False),
            ("ample", "api.example", False),
            ("127.0.0.0/8", "127.0.0.2", True),
            ("[::1]", "::1", True),
        ]:
            with self.subTest(entry):
                proxy = proxy_for("https", host, 443, {"ALL_PROXY": "p:3128", "NO_PROXY": entry})
                self.assertEqual(proxy is None, exempt)


@needs_module("trustme")
class TlsTest(PaidRunTest):
    def test_certificates_are_verified_and_https_is_tunnelled_through_the_proxy(self):
        import trustme

        authority = trustme.CA()
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert("127.0.0.1").configure_cert(context)
        self.make_task(3)
        port = int(self.serve(ssl_context=context).url.rpartition(":")[2])
        run = self.run_model(status=2)
        self.assertIn("SSL_CERT_FILE", run["problem"])
        self.assertEqual((self.asked(), run["unconfirmed_usd"]), ([], 0))

        def tunnel(request):
            request.close_connection = True
            with socket.create_connection(("127.0.0.1", port)) as far:
                request.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
                other = {far: request.connection, request.connection: far}
                while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                    other[ready].sendall(data)

        self.env["HTTPS_PROXY"], seen = serve(self, tunnel)
        self.env["SSL_CERT_FILE"] = str(self.write("ca.pem", authority.cert_pem.bytes()))
        self.assertEqual(self.run_model("--workers", 1)["score"], 1.0)
        self.assertEqual([request.path for request in seen], [f"127.0.0.1:{port}"])
        self.assertNotIn("Authorization", seen[0].headers)

    def test_certificates_are_verified_without_the_strictness_of_python_3_13(self):
        context = ssl.create_default_context()
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        self.enter(mock.patch("ssl.create_default_context", return_value=context))
        url, _ = serve(self, lambda request: None)
        self.assertRaises(NetworkError, get, url.replace("http", "https"), timeout_s=1)
        self.assertFalse(context.verify_flags & ssl.VERIFY_X509_STRICT)
        self.assertEqual(context.verify_mode, ssl.CERT_REQUIRED)


class DownloadTest(FolderTest):
    def fetch(self, url, **options):
        pin = Pin("a/file.bin", f"{url}/file.bin", hashlib.sha256(CONTENT).hexdigest())
        with mock.patch.dict(
            os.environ, {**self.env, "EXTRACTION_BENCH_DATA": str(self.folder)}, clear=True
        ):
            return DataStore("task", **options).ensure([pin])[0].read_bytes()

    def test_a_broken_download_resumes_by_range_and_a_good_file_is_reused(self):
        def break_often(request):
            start = int(request.headers.get("Range", "bytes=0-")[6:-1])
            request.reply(206 if start else 200, CONTENT[start:][:40_000], len(CONTENT) - start)

        url, seen = serve(self, break_often)
        for _ in range(2):
            self.assertEqual(self.fetch(url), CONTENT)
        ranges = [request.headers["Range"] for request in seen]
        self.assertEqual(ranges, [None, "bytes=40000-", "bytes=80000-"])

    def test_a_damaged_file_or_part_is_replaced_even_if_ranges_are_ignored(self):
        url, seen = serve(self, lambda request: request.reply(200, CONTENT))
        self.write("task/a/file.bin", b"damaged")
        self.write("task/a/file.bin.part", b"stale")
        self.assertEqual(self.fetch("http://127.0.0.1:1", source=f"{url}/mirror/"), CONTENT)
        self.assertEqual(seen[0].path, "/mirror/a/file.bin")

    def test_a_file_with_the_wrong_checksum_is_never_used(self):
        url, _ = serve(self, lambda request: request.reply(200, CONTENT[::-1]))
        self.assertRaisesRegex(SetupError, "pinned checksum", self.fetch, url)
        self.assertEqual(list((self.folder / "task" / "a").iterdir()), [])

    def test_without_a_network_the_error_suggests_fetch_from(self):
        self.env["EXTRACTION_BENCH_DATA"] = str(self.folder / "data")
        self.env["HTTPS_PROXY"], _ = serve(self, lambda request: request.reply(502, b"no route"))
        self.assertIn("fetch --from", self.bench("estimate", status=2).stderr)

    @needs_data
    def test_fetch_from_a_folder(self):
        self.env["EXTRACTION_BENCH_DATA"] = str(self.folder / "data")
        self.bench("fetch", "--from", DATA / "kleister-nda")
        self.assertEqual(self.bench_json("estimate", "--text-column", "djvu")["documents"], 83)
