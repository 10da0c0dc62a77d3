"""The protocol of a tool source: anything that gives the agent tools."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import Protocol

from doneness.core.messages import Json, ToolResult, ToolSpec
from doneness.system import Workspace
from doneness.worlds.stores import StoreCopy


@dataclass(frozen=True, slots=True, kw_only=True)
class AttemptResources:
    """What a tool source may use for one attempt."""

    records: StoreCopy
    placeholders: Mapping[str, str]
    workspace: Workspace
    days_later: int
    starting: asyncio.Semaphore
    """Held while a process starts, so that only a few start at once."""


class ToolSession(Protocol):
    """One attempt's tools from one source. A call may change `tools`."""

    tools: Sequence[ToolSpec]
    is_server: bool
    """Whether it runs between calls, and so may write as it starts or after it replies."""
    instructions: str = ""
    has_resources: bool = False
    """If so, `call` also takes `READ_RESOURCE`."""

    async def call(self, name: str, arguments: Mapping[str, Json]) -> ToolResult: ...

    async def resources(self, method: str) -> Sequence[Json]:
        """All of `resources/list` or `resources/templates/list`."""
        return []

    async def check(self) -> None:
        """Raise `HarnessError` if it has stopped since its last reply."""
        return


class ToolSource(Protocol):
    async def open(self, resources: AttemptResources, stack: AsyncExitStack) -> ToolSession:
        """Start one attempt's tools. Closing `stack` stops them."""

    async def close(self) -> None:
        """Free what the attempts shared."""
