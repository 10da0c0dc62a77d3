"""OpenEnv's `MCPToolClient`, for which everything is a tool, the user and the end included.

It creates a session over HTTP, and then shares it between `/mcp` and a WebSocket.
"""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager

from doneness.core.errors import HarnessError
from doneness.core.messages import Json
from doneness.mcp import (
    INTERNAL_ERROR,
    INVALID_PARAMS,
    answer,
    new_secret,
    object_at,
    rpc_error,
    rpc_message,
)
from doneness.serve.mcp_tools import SessionTools
from doneness.serve.sampling import BadReset
from doneness.serve.schemas import Reset
from doneness.serve.sessions import ServerFull, Session, Sessions

_CREATE, _CLOSE = "openenv/session/create", "openenv/session/close"


class ClientEpisodes:
    """One client's episodes, one at a time."""

    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions
        self.session: Session | None = None
        self._one_at_a_time = asyncio.Lock()

    async def reset(self, reset: Reset) -> Session:
        async with self._one_at_a_time:
            await self.leave()
            self.session = await self._sessions.open(reset)
            return self.session

    async def current(self) -> Session:
        """Clients list tools before their first reset, which starts an episode with no seed."""
        async with self._one_at_a_time:
            self.session = self.session or await self._sessions.open(Reset.model_validate({}))
            return self.session

    async def leave(self) -> None:
        session, self.session = self.session, None
        if session:
            await self._sessions.leave(session)


class ToolClients:
    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions
        self._clients: dict[str, ClientEpisodes] = {}
        self._unconnected_since: dict[str, float] = {}

    def awaits(self, key: str) -> bool:
        return key in self._unconnected_since

    @contextmanager
    def connected(self, key: str) -> Iterator[ClientEpisodes | None]:
        """A session takes one WebSocket, and ends with it. None for an unknown key."""
        self._unconnected_since.pop(key, None)
        try:
            yield self._clients.get(key)
        finally:
            self._clients.pop(key, None)

    async def _close(self, key: str) -> None:
        self._unconnected_since.pop(key, None)
        if client := self._clients.pop(key, None):
            await client.leave()

    async def reply(self, message: Json) -> Json:
        """The reply to a JSON-RPC request, or None if it is not one of this client's."""
        method = message.get("method") if isinstance(message, dict) else None
        key = object_at(message, "params").get("session_id")
        if method != _CREATE and key is None:
            return None
        try:
            if method == _CREATE:
                return rpc_message(id=message.get("id"), result={"session_id": await self._new()})
            if method == _CLOSE and isinstance(key, str):
                await self._close(key)
                return rpc_message(id=message.get("id"), result={"session_id": key, "closed": True})
            if not isinstance(key, str) or key not in self._clients:
                return rpc_error(message, INVALID_PARAMS, "No session has this `session_id`.")
            if key in self._unconnected_since:
                self._unconnected_since[key] = time.monotonic()
            tools = SessionTools(await self._clients[key].current())
        except (ServerFull, BadReset, HarnessError) as error:
            return rpc_error(message, INTERNAL_ERROR, str(error))
        reply = await answer(message, tools)
        if method == "tools/call" and (result := reply and reply.get("result")):
            # The client's `call_tool` returns `data`.
            result["data"] = "\n".join(part.get("text", "") for part in result["content"])
        return reply

    async def _new(self) -> str:
        bounds, now = self._sessions.bounds, time.monotonic()
        for key, since in list(self._unconnected_since.items()):
            if now - since > bounds.idle_seconds:
                await self._close(key)
        if len(self._clients) >= bounds.episodes:
            raise ServerFull(f"The server is full: it allows {bounds.episodes:,} sessions.")
        key = new_secret()
        self._clients[key], self._unconnected_since[key] = ClientEpisodes(self._sessions), now
        return key
