"""A server started as a user starts it, and a client for it."""

import http.client
import json
import socket
from typing import NamedTuple
from urllib.parse import urlsplit


class Response(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        assert self.headers["Content-Type"] == "application/json", self
        return json.loads(self.body)


class Client:
    def __init__(self, url, process=None):
        self.url, self.process = url, process
        self.address = urlsplit(url).hostname, urlsplit(url).port

    @classmethod
    def serving(cls, test, *flags):
        process = test.start("serve", "--port", 0, *flags)
        url = process.stdout.readline().strip()
        test.assertRegex(url, r"^http://127\.0\.0\.1:\d+$", url or process.stderr.read())
        return cls(url, process)

    def request(self, method, path, body=None, headers=()):
        connection = http.client.HTTPConnection(*self.address, timeout=60)
        try:
            connection.request(method, path, body, dict(headers))
            return _read(connection.getresponse())
        finally:
            connection.close()

    def get(self, path, **headers):
        return self.request("GET", path, headers=headers)

    def post(self, path, **body):
        return self.request("POST", path, json.dumps(body), {"Content-Type": "application/json"})

    def connect(self):
        return socket.create_connection(self.address, timeout=60)

    def raw(self, data):
        with self.connect() as connection:
            connection.sendall(data)
            return response_on(connection)


def response_on(connection):
    with http.client.HTTPResponse(connection) as response:
        response.begin()
        return _read(response)


def _read(response):
    return Response(response.status, response.headers, response.read())
