"""Signing in to a provider: a key, a token or a command that prints one, and extra headers.

All of it comes from the environment or keys.env, never from a task or price file, and all of it is
kept out of what we show or store.
"""

from __future__ import annotations

import re
import shutil
import threading
from collections.abc import Callable, Mapping

from extraction_bench.errors import InputError
from extraction_bench.net.http import Client, Response
from extraction_bench.net.proxies import RouteError
from extraction_bench.providers.exchange import ApiCall
from extraction_bench.providers.faults import one_line
from extraction_bench.providers.keys import checked_key, find_key, redact
from extraction_bench.providers.provider import Provider

_COMMAND_TIMEOUT_S = 60
_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+)\s*:\s*([!-~][ -~]*)", re.ASCII)
_LINE_BREAK = re.compile(r"[\r\n]|\\n")  # keys.env holds one line a variable, so \n is spelt out
_SET_BY_CLIENT = ("host", "content-length", "content-type", "transfer-encoding", "connection")


def secrets_in(provider: Provider, variables: Mapping[str, str]) -> list[str]:
    """The provider's keys and tokens among the variables, whether or not they are used."""
    names = (*provider.key_variables, *provider.token_variables, *provider.signing_variables)
    return [variables[name].strip() for name in names if name in variables]


def header_secrets_in(provider: Provider, variables: Mapping[str, str]) -> list[str]:
    lines = _LINE_BREAK.split(variables.get(provider.headers_variable, ""))
    values = [line.partition(":")[2].strip() for line in lines]
    values += [variables.get(name, "").strip() for name in provider.header_variables]
    return [re.sub(r"^(Bearer|Basic|Token) +", "", value) for value in values]


class Credentials:
    """True if the user has given some way to sign in. Safe between threads."""

    def __init__(
        self, provider: Provider, environ: Mapping[str, str], stored: Mapping[str, str]
    ) -> None:
        self._provider, self._environ = provider, environ
        self._variables = {**stored, **{k: v.strip() for k, v in environ.items() if v.strip()}}
        self._command = self._variables.get(provider.command_variable)
        self._key = find_key(provider, environ, stored)
        given = (name for name in provider.token_variables if self._variables.get(name))
        name = None if self._key or self._command else next(given, None)
        self._token = checked_key(self._variables[name], name) if name else None
        self._extra = _extra_headers(provider, self._variables)
        self._secrets = [self._key, *secrets_in(provider, self._variables)]
        self._header_secrets = header_secrets_in(provider, self._variables)
        self._lock = threading.Lock()

    def __bool__(self) -> bool:
        in_headers = self._extra.keys() & {"authorization", self._provider.key_header.lower()}
        signs = self._provider.can_sign(self._variables)
        return bool(self._key or self._token or self._command or in_headers or signs)

    def use_key(self, key: str) -> None:
        self._key = key
        self._secrets.append(key)

    def hide(self, text: str, sent: bytes = b"") -> str:
        """A header's value that is also in the document, such as a company's name, may stay."""
        values = [value for value in self._header_secrets if value.encode() not in sent]
        return redact(text, [*self._secrets, *values])

    def headers(self, call: ApiCall) -> dict[str, str]:
        """Raises RouteError if the token command fails."""
        if self._command and not self._token:
            self._renew(None)
        usual = {**self._provider.headers(None if self._token else self._key)}
        usual["Content-Type"] = call.content_type
        if self._token:
            usual["Authorization"] = f"Bearer {self._token}"
        kept = {name: value for name, value in usual.items() if name.lower() not in self._extra}
        return self._provider.sign(call, {**kept, **self._extra}, self._variables)

    def request(
        self,
        client: Client,
        call: ApiCall,
        timeout_s: float,
        before_sending: Callable[[], None] | None = None,
    ) -> Response:
        """A refused token costs nothing, so the call goes once more if there is a newer one."""
        for last in (False, True):
            headers = self.headers(call)
            reply = client.request(
                call.method, call.url, headers, call.body, timeout_s, before_sending
            )
            expired = reply.status == 401 or (reply.status == 403 and b"expired" in reply.body)
            used = headers.get("Authorization", "").removeprefix("Bearer ")
            if last or not (expired and self._command and self._renew(used)):
                break
        return reply

    def _renew(self, refused: str | None) -> bool:
        """Whether there is a token other than `refused`. Another thread may have fetched it."""
        with self._lock:
            if self._token == refused:
                token = self._run_command()
                self._secrets.append(token)
                self._token = token
            return self._token != refused

    def _run_command(self) -> str:
        """No message shows the command or its output: either may hold a secret."""
        import os
        import shlex
        import subprocess

        name, line = self._provider.command_variable, self._command or ""
        try:
            first, *rest = shlex.split(line.replace("\\", "\\\\") if os.name == "nt" else line)
            done = subprocess.run(
                [shutil.which(first, path=self._environ.get("PATH")) or first, *rest],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                env=self._environ,
                timeout=_COMMAND_TIMEOUT_S,
            )
        except subprocess.TimeoutExpired:
            raise RouteError(f"{name} did not end within {_COMMAND_TIMEOUT_S} s.") from None
        except (OSError, ValueError) as error:
            why = error.strerror if isinstance(error, OSError) else "its quotes do not match"
            raise RouteError(f"{name} cannot be started ({why}). It runs no shell.") from None
        token = done.stdout.decode("utf-8-sig", "replace").strip()
        if done.returncode:
            complaint = redact(done.stderr.decode("utf-8", "replace"), [*token.split(), *rest])
            said = one_line(self.hide(complaint)) or "no message"
            raise RouteError(f"{name} exited with status {done.returncode} ({said}).")
        if not re.fullmatch(r"[!#-z|~]+", token):
            raise RouteError(f"{name} must print the token and nothing else, not even quotes.")
        return token


def _extra_headers(provider: Provider, variables: Mapping[str, str]) -> dict[str, str]:
    """By name in lower case."""
    headers = {
        header: checked_key(variables[name], name)
        for name, header in provider.header_variables.items()
        if variables.get(name)
    }
    name = provider.headers_variable
    lines = filter(None, map(str.strip, _LINE_BREAK.split(variables.get(name, ""))))
    for number, line in enumerate(lines, 1):
        found = _HEADER.fullmatch(line)
        if not found:
            raise InputError(
                f"{name}: header {number} cannot be read. Write each as `Name: value` in ASCII, "
                "with \\n between two."
            )
        if found[1].lower() in _SET_BY_CLIENT:
            raise InputError(f"{name}: {found[1]} is set for each request. Leave it out.")
        headers[found[1].lower()] = found[2]
    return headers
