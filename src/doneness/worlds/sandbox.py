"""One attempt's stores and tools, with checks that its records can be trusted."""

import asyncio
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AsyncExitStack

from doneness.core.direct import BoundArguments
from doneness.core.errors import FatalError, HarnessError, InputError
from doneness.core.messages import READ_RESOURCE, Json, ToolResult, ToolSpec
from doneness.core.records import Change
from doneness.state import label, significant
from doneness.worlds.direct import SuiteAccess
from doneness.worlds.stores import STRUCTURE
from doneness.worlds.tools import AttemptResources, ToolSession, ToolSource

LINGER_SECONDS = 0.2
"""The least time that servers get between their last reply and the last look at the backend."""
_NAMED = 8


class ChangedAtStart(FatalError):
    changes: Sequence[Change] = ()
    """All that the servers changed as they started."""


class _SessionFeatures:
    def __init__(self, sessions: Sequence[ToolSession]) -> None:
        self.instructions = [session.instructions for session in sessions if session.instructions]
        self._sessions = [session for session in sessions if session.has_resources]
        self.has_resources = bool(self._sessions)

    async def resources(self, method: str) -> Sequence[Json]:
        return [item for session in self._sessions for item in await session.resources(method)]

    async def owner_of(self, uri: Json) -> ToolSession:
        """The server whose resources or templates share the longest start with the URI."""
        if len(self._sessions) == 1:
            return self._sessions[0]
        shared = []
        for session in self._sessions:
            known = [item.get("uri") for item in await session.resources("resources/list")]
            if uri in known:
                return session
            templates = await session.resources("resources/templates/list")
            known += [item.get("uriTemplate") for item in templates]
            shared.append(max((_shared_start(str(uri), str(k)) for k in known), default=0))
        return self._sessions[shared.index(max(shared))]


def _shared_start(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(one), len(other)))


class SuiteSandbox:
    """Owns `cleanup`, which frees the attempt's stores."""

    def __init__(
        self,
        resources: AttemptResources,
        cleanup: AsyncExitStack,
        settle: float,
        direct: SuiteAccess,
    ) -> None:
        self.direct, self._services = direct, direct.services
        self.placeholders = resources.placeholders
        """What the servers were told: `database` is this attempt's path or URL."""
        self.baseline = resources.records.baseline
        self.tools: list[ToolSpec] = []
        self.servers: _SessionFeatures | None = None
        self._place = ""
        self._resources, self._copy = resources, resources.records
        self._cleanup, self._settle = cleanup, settle
        self._running = AsyncExitStack()
        self._sessions: list[ToolSession] = []
        self._routes: dict[str, ToolSession] = {}
        self._at_start: Sequence[Change] = ()
        self._seen: Sequence[Change] | None = None
        self._replied: float | None = None

    async def start(self, sources: Sequence[ToolSource], place: str) -> None:
        """Open the tool sources. What servers write as they start is not the agent's doing."""
        self._place = place
        for source in sources:
            self._sessions.append(await source.open(self._resources, self._running))
            self._route()
        if not self.tools and self._services is None and not self.direct.is_declared:
            raise HarnessError("the world's MCP servers list no tools")
        if not any(session.is_server for session in self._sessions):
            return
        self.servers = _SessionFeatures(tuple(self._sessions))
        await asyncio.sleep(self._settle)
        self._copy.servers_started()
        if self._services:
            self._services.servers_started()
        self._at_start = await self._copy.changes()
        if names := list(self._changed_at_start()):
            more = f" and {len(names) - _NAMED} more" * (len(names) > _NAMED)
            error = ChangedAtStart(
                f"a server changed {', '.join(names[:_NAMED])}{more} as it started, so the task "
                "would not begin as written. Make that change in the seed, or list it under "
                "world.ignore (a file or a Redis key under its store's exclude)"
            )
            error.changes = self._at_start
            raise error

    def _changed_at_start(self) -> Iterator[str]:
        schema = self.baseline.schema
        for change in significant(schema, self._at_start):
            if change.table != STRUCTURE and change.table in schema:
                yield label(schema, change.table, change.row)
            elif change.table == STRUCTURE and change.before and change.row["kind"] == "table":
                yield f"the table {change.row['name']}"

    def _route(self) -> None:
        self._routes, self.tools = {}, []
        for session in self._sessions:
            for spec in session.tools:
                if spec.name in self._routes:
                    cause = f"two tools are named {spec.name!r}; give a server a prefix"
                    raise InputError(cause, self._place)
                self._routes[spec.name] = session
                self.tools.append(spec)

    async def call(self, name: str, arguments: Mapping[str, Json]) -> ToolResult:
        files, seen = self._copy.watched_files(), self._seen or []
        self._seen = None
        if isinstance(arguments, BoundArguments):
            result, is_server = await arguments.run(), self._services is not None
        else:
            session = await self._session_for(name, arguments)
            result, is_server = await session.call(name, arguments), session.is_server
        if is_server:
            self._replied = time.monotonic()
            try:
                self._route()
            except InputError as error:
                raise FatalError(str(error)) from None
        await asyncio.sleep(self._settle)
        written = [
            path for path, now in self._copy.watched_files().items() if files.get(path) != now
        ]
        if written and await self.changes() == seen:
            raise FatalError(
                f"{written[0]} was written during a call to {name}, and the attempt's own copy was "
                "not. The tool must use the {database} or {files} that it is given, and nothing "
                "else may write to that file during a run"
            )
        return result

    async def _session_for(self, name: str, arguments: Mapping[str, Json]) -> ToolSession:
        if name == READ_RESOURCE and self.servers and self.servers.has_resources:
            return await self.servers.owner_of(arguments.get("uri"))
        return self._routes[name]

    async def changes(self) -> Sequence[Change]:
        changes = list(await self._copy.changes())
        for change in self._at_start:
            if change in changes:
                changes.remove(change)
        if self._services:
            changes = self._services.with_effects(changes)
        self._seen = changes
        return changes

    async def readings(self) -> Json:
        """Stop the servers. Raise `HarnessError` if one had died or still had writes to make."""
        if self._replied is not None:
            await asyncio.sleep(self._replied + LINGER_SECONDS - time.monotonic())
        for session in self._sessions:
            await session.check()
        if self._services and self._services.unfinished and not self._settle:
            raise HarnessError(
                f"{self._services.unfinished} was answered with 202 Accepted, so its work may not "
                "be done. Give the service a drain, or set world.settle_seconds"
            )
        seen, schema = self._seen, self.baseline.schema
        await self._running.aclose()
        self._sessions.clear()
        if self._replied is not None and seen is not None:
            before, after = significant(schema, seen), significant(schema, await self.changes())
            if before != after:
                late = [c for c in after + before if after.count(c) != before.count(c)]
                raise HarnessError(
                    f"a server wrote to {(late or after)[0].table} after its last reply. Set "
                    "world.settle_seconds to the time that its background work takes"
                )
        return None

    async def close(self) -> None:
        # Shielded: a second cancellation must not leave a server running or a backend locked.
        await asyncio.shield(self._close())

    async def _close(self) -> None:
        async with self._cleanup, self._running:
            pass
