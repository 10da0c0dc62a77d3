"""One task's servers as a world."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from doneness.core.messages import Json, ToolCall, ToolResult, ToolSpec
from doneness.core.protocols import Setup
from doneness.core.records import Baseline, Change, Records, Table
from doneness.state import diff
from doneness.suites.thinkingbox.links import DirectLink
from doneness.suites.thinkingbox.prepare import GOLDEN_HASH, RESULT_HASH, Part
from doneness.suites.thinkingbox.records import STATE, records_in
from doneness.suites.thinkingbox.search import Search
from doneness.suites.thinkingbox.servers import Servers
from doneness.suites.thinkingbox.session import ServerGroup
from doneness.suites.thinkingbox.tools import ToolCatalog


def baseline_of(parts: Mapping[str, Part]) -> Baseline:
    return Baseline(
        {
            part.prefix + name: _prefixed(table, part.prefix)
            for part in parts.values()
            for name, table in part.schema.items()
        },
        {p.prefix + name: rows for p in parts.values() for name, rows in p.start.items()},
    )


def _prefixed(table: Table, prefix: str) -> Table:
    if not prefix:
        return table
    columns = {
        name: replace(column, references=column.references and prefix + column.references)
        for name, column in table.columns.items()
    }
    return replace(table, columns=columns)


async def replay(session: ServerGroup, toolbox: ToolCatalog, calls: Sequence[ToolCall]) -> None:
    """Run the calls of a history again. As in the original, their replies do not matter."""
    for call in calls:
        if call.problem is None and call.name in toolbox.server_of:
            await session.links[toolbox.server_of[call.name]].call(call.name, call.arguments)


@dataclass(frozen=True, slots=True, eq=False)
class TaskWorld:
    servers: Servers
    search: Search
    toolbox: ToolCatalog
    parts: Mapping[str, Part]
    baseline: Baseline
    earlier_calls: tuple[ToolCall, ...]

    async def open(self, setup: Setup, *, days_later: int = 0) -> "TaskSandbox":
        """`days_later` lets go of the scenario's date, to show which tools read the real clock."""
        surroundings = {
            "now": None if days_later else setup.now,
            "days_later": days_later,
            "search": await self.search.address(),
        }
        shortcuts = [server for server, part in self.parts.items() if part.shortcut]
        session = await ServerGroup.start(self.servers, setup.config, surroundings, shortcuts)
        try:
            await replay(session, self.toolbox, self.earlier_calls)
        except BaseException:
            await session.close()
            raise
        return TaskSandbox(self, session)


class TaskSandbox:
    def __init__(self, world: TaskWorld, session: ServerGroup) -> None:
        self._world = world
        self._session = session
        self._moved: dict[str, Records] = {}
        self._effects: dict[str, Json] = {}
        """Both by server, and only until the next call."""

    @property
    def tools(self) -> Sequence[ToolSpec]:
        return self._world.toolbox.specs

    @property
    def baseline(self) -> Baseline:
        return self._world.baseline

    async def call(self, name: str, arguments: Mapping[str, Json]) -> ToolResult:
        server = self._world.toolbox.server_of.get(name)
        if server is None:
            return ToolResult("", may_have_written=False)  # A builtin, which only ends the turn.
        self._moved.clear()
        self._effects.clear()
        result = await self._session.links[server].call(name, arguments)
        if self._world.parts[server].shortcut:
            return result
        return replace(result, may_have_written=False)

    async def changes(self) -> Sequence[Change]:
        changes: list[Change] = []
        for server, part in self._world.parts.items():
            link = self._session.links[server]
            if part.shortcut and isinstance(link, DirectLink):
                now = await self._moved_tables(server, link)
                found = diff(part.schema, {name: part.start[name] for name in now}, now)
            else:
                found = diff(part.schema, part.start, records_in(await self._effects_of(server)))
            changes += (replace(change, table=part.prefix + change.table) for change in found)
        return changes

    async def _moved_tables(self, server: str, link: DirectLink) -> Records:
        if server not in self._moved:
            self._moved[server] = await link.ask("moved")
        return self._moved[server]

    async def _effects_of(self, server: str) -> Json:
        if server not in self._effects:
            self._effects[server] = await self._read_effects(server)
        return self._effects[server]

    async def _read_effects(self, server: str) -> Json:
        part, link = self._world.parts[server], self._session.links[server]
        if part.shortcut is None or not isinstance(link, DirectLink):
            return await self._session.effects(server)
        moved, digest = await self._moved_tables(server, link), await link.ask("hash")
        differences = []
        if digest != part.origin.effects[GOLDEN_HASH]:
            tables = part.shortcut.moved.union(moved)
            differences = await link.ask("diff", {t: part.shortcut.stable[t] for t in tables})
        state = {**part.start, **moved}
        return {**part.origin.effects, STATE: state, RESULT_HASH: digest, "diff": differences}

    async def readings(self) -> Json:
        """By server: its effects, as an edit of those that it had at the start."""
        return {
            server: {
                "effects": part.origin.edit_to(await self._effects_of(server)),
                "init_result": self._session.init_result[server],
            }
            for server, part in self._world.parts.items()
        }

    async def close(self) -> None:
        await self._session.close()
