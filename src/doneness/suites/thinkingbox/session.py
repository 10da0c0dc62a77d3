"""Starts, reads and stops the tool servers of one attempt."""

import asyncio
import contextlib
import json
import uuid
from collections.abc import Collection, Mapping
from typing import Self

from doneness.core.errors import HarnessError
from doneness.core.messages import Json
from doneness.suites.thinkingbox.links import DirectLink, Link
from doneness.suites.thinkingbox.servers import Servers

_SECONDS_TO_SET_UP = 300
_SECONDS_TO_TEAR_DOWN = 5


class ServerGroup:
    def __init__(self, holds_remote_index: bool) -> None:
        self.links: dict[str, Link] = {}
        self.init_result: dict[str, Json] = {}
        self._id = str(uuid.uuid4())
        self._holds_remote_index = holds_remote_index

    @classmethod
    async def start(
        cls,
        servers: Servers,
        configs: Mapping[str, Json],
        surroundings: Json,
        shortcuts: Collection[str] = (),
    ) -> Self:
        session = cls("url" in surroundings["search"])
        try:
            async with asyncio.timeout(_SECONDS_TO_SET_UP):
                for name, config in configs.items():
                    session.links[name] = await servers.connect(
                        name, surroundings, name in shortcuts
                    )
                    await session._initialise(name, config)
        except BaseException as error:
            await session.close()
            if isinstance(error, TimeoutError):
                raise HarnessError(
                    f"the servers were not ready in {_SECONDS_TO_SET_UP} s"
                ) from None
            raise
        return session

    async def _reserved(self, server: str, tool: str, **arguments: Json) -> str | None:
        """None where the server does not have the tool, which it need not."""
        link, name = self.links[server], f"__reserved__{tool}"
        listed = next((entry for entry in link.listing if entry["name"] == name), None)
        if listed is None:
            return None
        if "session_id" in listed["inputSchema"].get("properties", ()):
            arguments["session_id"] = self._id
        result = await link.call(name, arguments)
        if result.error and _object_in(result.text) is None:
            raise HarnessError(f"{name} failed on the server {server}: {result.text[:1000]}")
        return result.text

    async def _initialise(self, server: str, config: Json) -> None:
        text = await self._reserved(server, "init", config=config)
        reply = {} if text is None else _object_in(text)
        if reply is None or (reply and reply.pop("status", None) != "ok"):
            said = str((reply or {}).get("message", text))[:1000]
            raise HarnessError(f"the server {server} refused its configuration: {said}")
        self.init_result[server] = reply

    async def effects(self, server: str) -> dict[str, Json]:
        effects = _object_in(await self._reserved(server, "geteffects") or "") or {}
        if effects.get("status") == "error" and "message" in effects:
            said = str(effects["message"])[:1000]
            raise HarnessError(f"the server {server} could not report its effects: {said}")
        return effects

    async def close(self) -> None:
        for server, link in list(self.links.items()):
            try:
                # A direct server's teardown only drops its index, which dies with the process.
                if self._holds_remote_index or not isinstance(link, DirectLink):
                    with contextlib.suppress(HarnessError, TimeoutError):
                        async with asyncio.timeout(_SECONDS_TO_TEAR_DOWN):
                            await self._reserved(server, "teardown")
            finally:
                self.links.pop(server, None)
                await link.close()


def _object_in(text: str) -> dict[str, Json] | None:
    try:
        value = json.loads(text)
    except ValueError:
        return None
    return value if isinstance(value, dict) else None
