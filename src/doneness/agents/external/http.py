"""An agent behind an HTTP endpoint: the turn is posted, and the answer is the reply."""

import contextlib
import http.client
import json
import os
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from functools import partial
from urllib.parse import urlsplit

from doneness.agents.external.turn import REPLY_BYTES, Respond, Turn, crash
from doneness.core.errors import FatalError, HarnessError, InputError
from doneness.mcp import is_loopback
from doneness.system import in_thread

TOKEN = "DONENESS_AGENT_TOKEN"
_SECONDS_TO_CONNECT = 10
_BUSY = (429, 503)
_WRONG_ADDRESS = (301, 302, 303, 307, 308, 401, 403, 404, 405, 501)


@asynccontextmanager
async def http_agent(url: str, mcp_host: str) -> AsyncIterator[Respond]:
    agent = _Endpoint(url)
    if is_loopback(mcp_host) and not is_loopback(agent.host):
        cause = "an agent on another machine cannot reach tools on this one's loopback address"
        raise InputError(f"{cause}; set DONENESS_MCP_HOST to an address that it can", agent.name)
    try:
        (await in_thread(agent.connect)).close()
    except OSError as error:
        raise InputError(f"cannot reach the agent ({_cause(error)})", agent.name) from None
    yield agent.respond


class _Endpoint:
    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url)
            self._port = parts.port
        except ValueError as error:
            raise InputError(f"the agent's URL cannot be read ({error})") from None
        if parts.username is not None:
            raise InputError(f"the agent's URL is stored with the run; put its secret in {TOKEN}")
        if not parts.hostname or not url.isascii() or " " in url or not url.isprintable():
            raise InputError("a URL needs a host, and %-escapes for spaces and accents", url)
        self.host, self.name = parts.hostname, url.partition("?")[0]
        self._secure = parts.scheme == "https"
        self._target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
        self._headers = {"Content-Type": "application/json"}
        if token := os.environ.get(TOKEN, "").strip():
            self._headers["Authorization"] = f"Bearer {token}"
        self._has_answered = False

    def connect(self) -> http.client.HTTPConnection:
        kind = http.client.HTTPSConnection if self._secure else http.client.HTTPConnection
        connection = kind(self.host, self._port, timeout=_SECONDS_TO_CONNECT)
        connection.connect()
        connection.sock.settimeout(None)
        return connection

    async def respond(self, turn: Turn) -> str:
        try:
            connection = await in_thread(self.connect)
        except TimeoutError:
            raise HarnessError(f"the agent at {self.name} did not accept a connection") from None
        except OSError as error:
            # Grading on would count one crash against every attempt that is left.
            raise FatalError(f"the agent at {self.name} is gone ({_cause(error)})") from None
        wire = connection.sock
        try:
            return await in_thread(partial(self._exchange, connection, turn))
        finally:
            with contextlib.suppress(OSError):
                wire.shutdown(socket.SHUT_RDWR)  # Wakes the thread, and tells the agent to stop.

    def _exchange(self, connection: http.client.HTTPConnection, turn: Turn) -> str:
        try:
            with closing(connection):
                body = json.dumps(turn.to_json()).encode()
                connection.request("POST", self._target, body, self._headers)
                with connection.getresponse() as response:
                    data = response.read(REPLY_BYTES + 1)
                    cut_off = bool(response.length)
        except (OSError, http.client.HTTPException) as error:
            raise crash(f"The agent dropped the connection ({_cause(error)}).") from None
        if len(data) > REPLY_BYTES:
            raise crash(f"The agent's reply is longer than {REPLY_BYTES:,} bytes.")
        if cut_off:
            raise crash("The agent dropped the connection in the middle of its reply.")
        text = data.decode("utf-8-sig", errors="replace")
        self._check(response.status, text[:300].strip())
        self._has_answered = True
        return _reply(text, response.headers.get("content-type", ""))

    def _check(self, status: int, said: str) -> None:
        if status in _BUSY:
            raise HarnessError(f"the agent is unavailable (HTTP {status}). {said}".strip())
        if status in _WRONG_ADDRESS and not self._has_answered:
            advice = f"set {TOKEN}" if status in (401, 403) else "check the URL"
            raise InputError(f"a POST is answered with HTTP {status}; {advice}", self.name)
        if not 200 <= status < 300:
            raise crash(f"The agent answered HTTP {status}. {said}".strip())


def _reply(text: str, content_type: str) -> str:
    if content_type.lower().startswith("text/plain"):
        return text.strip()
    with contextlib.suppress(ValueError, TypeError, KeyError, RecursionError):
        if isinstance(reply := json.loads(text)["reply"], str):
            return reply
    raise crash(f'The agent must answer {{"reply": "..."}} or text/plain, not: {text[:300]}')


def _cause(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error)
