"""An agent behind an HTTP endpoint: the turn is posted, and the answer is the reply."""

import asyncio
import contextlib
import json
import os
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

from doneness.agents.external.turn import REPLY_BYTES, Respond, Turn, crash
from doneness.core.errors import FatalError, HarnessError, InputError
from doneness.mcp import is_loopback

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
        await agent.check_reachable()
    except OSError as error:
        raise InputError(f"cannot reach the agent ({_cause(error)})", agent.name) from None
    yield agent.respond


class _Endpoint:
    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url)
            self._port = parts.port or (443 if parts.scheme == "https" else 80)
        except ValueError as error:
            raise InputError(f"the agent's URL cannot be read ({error})") from None
        if parts.username is not None:
            raise InputError(f"the agent's URL is stored with the run; put its secret in {TOKEN}")
        if not parts.hostname or not url.isascii() or " " in url or not url.isprintable():
            raise InputError("a URL needs a host, and %-escapes for spaces and accents", url)
        self.host, self.name = parts.hostname, url.partition("?")[0]
        self._url = url
        self._tls = ssl.create_default_context() if parts.scheme == "https" else None
        self._headers = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
        if token := os.environ.get(TOKEN, "").strip():
            if not (token.isascii() and token.isprintable()):
                raise InputError(f"{TOKEN} must be one line of ASCII text")
            self._headers["Authorization"] = f"Bearer {token}"
        self._has_answered = False

    async def check_reachable(self) -> None:
        async with asyncio.timeout(_SECONDS_TO_CONNECT):
            _, writer = await asyncio.open_connection(self.host, self._port, ssl=self._tls)
        writer.transport.abort()

    async def respond(self, turn: Turn) -> str:
        import httpx2

        # A client for each turn: no cookie passes between attempts, and no connection goes stale.
        client = httpx2.AsyncClient(
            verify=self._tls or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            timeout=httpx2.Timeout(None, connect=_SECONDS_TO_CONNECT),
            headers=self._headers | {"traceparent": turn.traceparent},
            trust_env=False,
            follow_redirects=False,
        )
        body, data, response = json.dumps(turn.to_json()), bytearray(), None
        try:
            async with client, client.stream("POST", self._url, content=body) as response:
                async for chunk in response.aiter_raw():
                    data += chunk
                    if len(data) > REPLY_BYTES:
                        raise crash(f"The agent's reply is longer than {REPLY_BYTES:,} bytes.")
        except httpx2.InvalidURL as error:
            raise InputError(f"the agent's URL cannot be read ({error})") from None
        except httpx2.ConnectTimeout:
            raise HarnessError(f"the agent at {self.name} did not accept a connection") from None
        except httpx2.ConnectError as error:
            # Grading on would count one crash against every attempt that is left.
            raise FatalError(f"the agent at {self.name} is gone ({_cause(error)})") from None
        except (httpx2.HTTPError, OSError) as error:
            how = f"({_cause(error)})" if response is None else "in the middle of its reply"
            raise crash(f"The agent dropped the connection {how}.") from None
        text = data.decode("utf-8-sig", errors="replace")
        self._check(response.status_code, text[:300].strip())
        self._has_answered = True
        return _reply(text, response.headers.get("content-type", ""), turn)

    def _check(self, status: int, said: str) -> None:
        if status in _BUSY:
            raise HarnessError(f"the agent is unavailable (HTTP {status}). {said}".strip())
        if status in _WRONG_ADDRESS and not self._has_answered:
            advice = f"set {TOKEN}" if status in (401, 403) else "check the URL"
            raise InputError(f"a POST is answered with HTTP {status}; {advice}", self.name)
        if not 200 <= status < 300:
            raise crash(f"The agent answered HTTP {status}. {said}".strip())


def _reply(text: str, content_type: str, turn: Turn) -> str:
    if content_type.lower().startswith("text/plain"):
        return text.strip()
    with contextlib.suppress(ValueError, TypeError, KeyError, RecursionError):
        answer = json.loads(text)
        if isinstance(reply := answer["reply"], str):
            usage = answer.get("usage") or []
            turn._usage.reports += usage if isinstance(usage, list) else [usage]
            return reply
    raise crash(f'The agent must answer {{"reply": "..."}} or text/plain, not: {text[:300]}')


def _cause(error: BaseException) -> str:
    """The system's own words for a refused or reset connection, or else the error's."""
    link: BaseException | None = error
    while link is not None:
        if isinstance(link, ConnectionError) and link.errno:
            return os.strerror(link.errno)
        link = link.__cause__ or link.__context__
    return str(getattr(error, "strerror", None) or error) or type(error).__name__
