"""What is worked out once for each task: its tools, its starting records and its target."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from doneness.core.errors import HarnessError
from doneness.core.messages import Json
from doneness.core.records import Change, Column, Records, Row, Schema
from doneness.core.task import Call
from doneness.state import diff
from doneness.suites.thinkingbox.edits import Origin
from doneness.suites.thinkingbox.links import DirectLink
from doneness.suites.thinkingbox.records import (
    STATE,
    declared_schema,
    guessed_schema,
    records_in,
    with_ids,
)
from doneness.suites.thinkingbox.session import ServerGroup

GOLDEN_STATE = "golden_db_state"
GOLDEN_HASH = "golden_db_hash"
RESULT_HASH = "result_db_hash"


@dataclass(frozen=True, slots=True)
class Shortcut:
    """Enough of the target to finish a server's effects without having it build the target anew."""

    stable: Records
    """The target as it is hashed."""
    moved: frozenset[str]
    """The tables in which it differs from the start."""


@dataclass(frozen=True, slots=True)
class Part:
    """One server's share of a task."""

    origin: Origin
    schema: Schema
    prefix: str = ""
    """Keeps the tables of several servers apart."""
    declared: bool = False
    """The schema is the server's own, so it says what the hash leaves out."""
    open_tables: frozenset[str] = frozenset()
    """Tables whose undeclared fields are left out of the hash."""
    shortcut: Shortcut | None = None

    @property
    def start(self) -> Records:
        return records_in(self.origin.effects)


class Pool:
    """Keeps one copy of each row and table, since hundreds of tasks hold nearly the same ones."""

    def __init__(self) -> None:
        self._tables: dict[str, list[Sequence[Row]]] = {}
        self._rows: dict[str, Row] = {}
        self._schemas: dict[str, Schema] = {}

    def shared(self, records: Records) -> Records:
        return {name: self._table(name, rows) for name, rows in records.items()}

    def _table(self, name: str, rows: Sequence[Row]) -> Sequence[Row]:
        table = [self._rows.setdefault(json.dumps(row), row) for row in rows]
        recent = self._tables.setdefault(name, [])
        for other in recent:
            if len(other) == len(table) and all(a is b for a, b in zip(other, table, strict=True)):
                return other
        recent[:] = [*recent[:2], *recent[2:][-3:], table]
        return table

    def schema(self, server: str, link: DirectLink) -> Schema:
        if server not in self._schemas:
            self._schemas[server] = declared_schema(link.tables)
        return self._schemas[server]


def solution_in(config: Json) -> list[Call] | None:
    golden = config.get("golden_test_case") if isinstance(config, dict) else None
    if not isinstance(golden, dict) or not isinstance(golden.get("tool_interactions", []), list):
        return None
    steps = [step for step in golden.get("tool_interactions", []) if isinstance(step, dict)]
    return [Call(step["tool"], step.get("parameters") or {}) for step in steps if step.get("tool")]


async def read_part(
    session: ServerGroup, server: str, config: Json, pool: Pool, pinned: bool
) -> Part:
    """This plays the solution, so the server is of no use afterwards."""
    effects = await session.effects(server)
    link = session.links[server]
    if not isinstance(link, DirectLink) or STATE not in effects:
        return Part(Origin(effects), guessed_schema(effects))
    effects |= {key: pool.shared(effects[key]) for key in effects if key.endswith("_db_state")}
    schema, start = pool.schema(server, link), effects[STATE]
    names = {tool["name"] for tool in link.listing}
    steps: list[tuple[Json, Sequence[Change]]] = []
    state, reads_clock = start, False
    for number, call in enumerate(solution_in(config) or (), 1):
        result = await link.call(call.tool, call.arguments) if call.tool in names else None
        if result is None or result.error:
            said = result.text if result else "there is no such tool"
            raise HarnessError(f"step {number} of golden_test_case, {call.tool}, fails: {said}")
        reads_clock |= link.read_clock
        before = state
        state = start | await link.ask("moved") if result.may_have_written else state
        steps.append((call.arguments, diff(schema, before, state)))
    open_tables = frozenset(n for n, table in link.tables.items() if table["unstable_extras"])
    schema = _with_extras(with_ids(schema, start, steps), open_tables, [start, state])
    part = Part(Origin(effects), schema, declared=True, open_tables=open_tables)
    # The server's own target decides. Ours stands in only where it has proved to be the same.
    if (reads_clock and not pinned) or await link.ask("hash") != effects.get(GOLDEN_HASH):
        return part
    stable = pool.shared(await link.ask("stable"))
    return replace(part, shortcut=Shortcut(stable, frozenset(await link.ask("moved"))))


def _with_extras(schema: Schema, tables: frozenset[str], states: Sequence[Records]) -> Schema:
    marked = dict(schema)
    for name in tables:
        known: Mapping[str, Column] = schema[name].columns
        seen = {column for state in states for row in state[name] for column in row}
        if extras := sorted(seen - known.keys()):
            columns = {**known, **dict.fromkeys(extras, Column(ignored=True))}
            marked[name] = replace(schema[name], columns=columns)
    return marked
