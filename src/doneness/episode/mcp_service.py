"""An episode as an MCP server, which passes on what the world's own servers send."""

import asyncio
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager

from doneness.core.messages import READ_RESOURCE, Json, ToolSpec
from doneness.episode.machine import Episode
from doneness.mcp import (
    INTERNAL_ERROR,
    INVALID_PARAMS,
    LISTS,
    NO_SUCH_RESOURCE,
    McpService,
    RpcError,
    RpcRequest,
    ToolReply,
    listing_of,
)


class EpisodeService(McpService):
    def __init__(self, episode: Episode) -> None:
        self.episode = episode

    @property
    def instructions(self) -> str:
        return "\n\n".join(self.episode.server_instructions)

    @property
    def capabilities(self) -> Mapping[str, Json]:
        servers = self.episode.servers
        resources: Json = {"resources": {}} if servers and servers.has_resources else {}
        return {"tools": {"listChanged": True} if servers else {}, **resources}

    @property
    def tools(self) -> Sequence[ToolSpec]:
        return self.episode.tools

    @abstractmethod
    async def call(self, name: str, arguments: Json) -> ToolReply:
        """`arguments` are as the agent sent them, so not always an object."""

    def watching(self, changed: Callable[[str | None], None]) -> AbstractContextManager[None]:
        return self.episode.watching(changed)

    async def respond(self, request: RpcRequest) -> dict[str, Json]:
        method, has_resources = request.method, "resources" in self.capabilities
        if method == "tools/call":
            name, arguments = request.text("name"), request.params.get("arguments")
            return (await self._reply(request, name, arguments)).as_result()
        if method == "tools/list":
            return {"tools": [listing_of(tool) for tool in self.tools]}
        if method == READ_RESOURCE and has_resources:
            return await self._read(request)
        if method in LISTS and method.startswith("resources/") and has_resources:
            return {LISTS[method]: await asyncio.shield(self.episode.resources(method))}
        return request.nothing_to_list()

    async def _read(self, request: RpcRequest) -> dict[str, Json]:
        uri = {"uri": request.text("uri")}
        reply = await self._reply(request, READ_RESOURCE, uri)
        if reply.raw is not None and "contents" in reply.raw:
            return dict(reply.raw)
        missing = INVALID_PARAMS if request.stateless else NO_SUCH_RESOURCE
        raise RpcError(INTERNAL_ERROR if reply.raw is None else missing, reply.text, uri)

    async def _reply(self, request: RpcRequest, name: str, arguments: Json) -> ToolReply:
        def changed(kind: str | None) -> None:
            if kind and not request.stateless:  # Those subscribe instead.
                request.notify(f"notifications/{kind}/list_changed")

        with self.watching(changed):
            # An agent that stops waiting must not cut a call off halfway.
            return await asyncio.shield(self.call(name, arguments))
