"""Something that stands between the agent and a sandbox."""

from collections.abc import Mapping, Sequence

from doneness.core.messages import READ_RESOURCE, Json, ToolResult, ToolSpec
from doneness.core.protocols import Sandbox, ServerFeatures
from doneness.core.records import Baseline, Change


def servers_of(sandbox: Sandbox) -> ServerFeatures | None:
    return getattr(sandbox, "servers", None)


def callable_tools(sandbox: Sandbox) -> list[ToolSpec]:
    """The tools on offer now, and the call that reads a resource if a server has any."""
    tools = list(sandbox.tools)
    if (servers := servers_of(sandbox)) and servers.has_resources:
        schema = {"type": "object", "properties": {"uri": {"type": "string"}}}
        tools.append(ToolSpec(READ_RESOURCE, "", schema))
    return tools


class Layer:
    """A sandbox that passes everything on to another. Subclasses change what they need to."""

    def __init__(self, inner: Sandbox) -> None:
        self.inner = inner

    @property
    def tools(self) -> Sequence[ToolSpec]:
        return self.inner.tools

    @property
    def servers(self) -> ServerFeatures | None:
        return servers_of(self.inner)

    @property
    def baseline(self) -> Baseline:
        return self.inner.baseline

    async def call(self, name: str, arguments: Mapping[str, Json]) -> ToolResult:
        return await self.inner.call(name, arguments)

    async def changes(self) -> Sequence[Change]:
        return await self.inner.changes()

    async def readings(self) -> Json:
        return await self.inner.readings()

    async def close(self) -> None:
        await self.inner.close()
