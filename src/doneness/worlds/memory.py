"""A world of Python functions over an in-memory SQLite database, copied for each attempt."""

import re
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

from doneness.core.errors import HarnessError, Refusal
from doneness.core.messages import Json, ToolResult, ToolSpec
from doneness.core.protocols import Setup
from doneness.core.records import Baseline, Change, Row, Schema
from doneness.state import diff
from doneness.worlds.sqlite import as_rows, read_schema, select_all, upsert
from doneness.worlds.tools import BadArguments, FunctionTool, reply_text


@dataclass(frozen=True, slots=True)
class _Start:
    image: bytes
    baseline: Baseline
    rows: Mapping[str, Mapping[tuple[Any, ...], Row]]
    """Each table's starting rows, by the tuple that SQLite returns for an unchanged one."""


class MemoryWorld:
    """Each tool takes what `context` makes as its first argument, and runs in a transaction.

    A `Refusal` rolls the call back and reaches the agent. Any other exception is a bug in the
    tool, and leaves the attempt ungraded.
    """

    def __init__(
        self,
        script: str,
        tools: Sequence[FunctionTool],
        context: Callable[[sqlite3.Connection, Setup], Any],
        annotate: Callable[[Schema], Schema] = lambda schema: schema,
    ) -> None:
        self._script, self._annotate = script, annotate
        self.context = context
        self.tools = {tool.spec.name: tool for tool in tools}
        self.specs = tuple(tool.spec for tool in tools)
        self._starts: WeakKeyDictionary[Setup, _Start] = WeakKeyDictionary()

    @cached_property
    def _seed(self) -> tuple[bytes, Schema]:
        with closing(sqlite3.connect(":memory:")) as connection:
            # Small pages keep a thousand open copies of a small database small.
            connection.executescript(f"PRAGMA page_size = 1024; {self._script}")
            return connection.serialize(), self._annotate(read_schema(connection))

    @cached_property
    def queries(self) -> Mapping[str, str]:
        return {name: select_all(name, table) for name, table in self.schema.items()}

    def touched_by(self, statements: Sequence[str]) -> Sequence[str]:
        """Every table that these statements can have written to."""
        text = " ".join(statements).lower()
        return [
            name for name in self.schema if self._has_triggers_or_cascades or name.lower() in text
        ]

    @cached_property
    def _has_triggers_or_cascades(self) -> bool:
        return bool(re.search(r"(?i)\btrigger\b|\bon\s+(?:delete|update)\b", self._script))

    @property
    def schema(self) -> Schema:
        return self._seed[1]

    def baseline(self, setup: Setup) -> Baseline:
        return self._start(setup).baseline

    def _start(self, setup: Setup) -> _Start:
        if setup not in self._starts:
            with closing(_copy(self._seed[0])) as connection:
                with connection:
                    upsert(connection, self.schema, setup.given)
                if dangling := connection.execute("PRAGMA foreign_key_check").fetchone():
                    raise HarnessError(f"a row of {dangling[0]} points to no row of {dangling[2]}")
                tuples = {t: connection.execute(q).fetchall() for t, q in self.queries.items()}
                records = {t: as_rows(self.schema[t], rows) for t, rows in tuples.items()}
                known = {t: dict(zip(tuples[t], records[t], strict=True)) for t in records}
                baseline = Baseline(self.schema, records)
                self._starts[setup] = _Start(connection.serialize(), baseline, known)
        return self._starts[setup]

    async def open(self, setup: Setup, *, days_later: int = 0) -> "MemorySandbox":
        """Tools get their time from `setup`, so there is no real clock to move."""
        return MemorySandbox(self, setup, self._start(setup))


def _copy(image: bytes) -> sqlite3.Connection:
    # Few statements recur in one attempt, and keeping them all costs much memory.
    connection = sqlite3.connect(":memory:", check_same_thread=False, cached_statements=32)
    connection.deserialize(image)
    return connection


class MemorySandbox:
    def __init__(self, world: MemoryWorld, setup: Setup, start: _Start) -> None:
        self._world, self._start = world, start
        self._connection = _copy(start.image)
        self._connection.execute("PRAGMA foreign_keys = ON")
        self._context = world.context(self._connection, setup)
        self._changes: dict[str, Sequence[Change]] = dict.fromkeys(world.schema, ())
        self._statements: list[str] = []
        self._connection.set_trace_callback(self._statements.append)
        self._unread: set[str] = set()

    @property
    def tools(self) -> Sequence[ToolSpec]:
        return self._world.specs

    @property
    def baseline(self) -> Baseline:
        return self._start.baseline

    async def call(self, name: str, arguments: Mapping[str, Json]) -> ToolResult:
        tool, writes = self._world.tools[name], self._connection.total_changes
        try:
            with self._connection:
                text = reply_text(tool.function(self._context, **tool.parse(arguments)))
        except BadArguments as error:
            return ToolResult(str(error), "invalid_args", may_have_written=False)
        except Refusal as refusal:
            return ToolResult(f"Error: {refusal}", "execution_error", may_have_written=False)
        except (OverflowError, UnicodeEncodeError) as error:
            # A 30-digit number or half a surrogate pair is valid JSON that SQLite cannot hold.
            cause = getattr(error, "reason", error)
            return ToolResult(
                f"Error: a value cannot be used ({cause}).", "invalid_args", may_have_written=False
            )
        except Exception as error:
            raise HarnessError(f"the tool {name} crashed: {error!r}") from error
        finally:
            if wrote := self._connection.total_changes != writes:
                self._unread.update(self._world.touched_by(self._statements))
            self._statements.clear()
        return ToolResult(text, may_have_written=wrote)

    async def changes(self) -> Sequence[Change]:
        schema, records = self.baseline.schema, self.baseline.records
        while self._unread:
            name = self._unread.pop()
            tuples = self._connection.execute(self._world.queries[name]).fetchall()
            known = self._start.rows[name]
            rows = [known.get(row) or as_rows(schema[name], [row])[0] for row in tuples]
            self._changes[name] = diff(schema, {name: records[name]}, {name: rows})
        self._statements.clear()
        return [change for changes in self._changes.values() for change in changes]

    async def readings(self) -> Json:
        return None

    async def close(self) -> None:
        self._connection.close()
