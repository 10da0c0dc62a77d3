"""A domain's own environment, built once and copied for each attempt."""

import copy
import warnings
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from doneness.core.messages import Json, ToolResult, ToolSpec
from doneness.core.records import Baseline, Change
from doneness.suites.tau2.database import Snapshot, set_read_only

USER_TABLES = "user."
"""Begins the names of the tables of a database that only the user's tools have."""
_SIDES = ("tools", "user_tools")


class Template:
    """An environment in its starting state, which is never played in."""

    def __init__(self, environment: Any, tool_call: type) -> None:
        self.environment, self.tool_call = environment, tool_call
        self.snapshots: dict[str, Snapshot] = {"tools": Snapshot(environment.tools.db)}
        users = getattr(environment.user_tools, "db", None)
        if users is not None and users is not environment.tools.db:
            self.snapshots["user_tools"] = Snapshot(users, USER_TABLES)
        parts = [snapshot.baseline for snapshot in self.snapshots.values()]
        self.baseline = Baseline(
            {name: table for part in parts for name, table in part.schema.items()},
            {name: rows for part in parts for name, rows in part.records.items()},
        )

    def names(self, side: str) -> frozenset[str]:
        """Of all the tools that run for one side, listed or not."""
        toolkit = getattr(self.environment, side)
        return frozenset(toolkit.tools if toolkit else ())

    def specs(self, side: str) -> tuple[ToolSpec, ...]:
        toolkit = getattr(self.environment, side)
        listed = toolkit.get_tools().values() if toolkit else ()
        functions = [tool.openai_schema["function"] for tool in listed]
        return tuple(
            ToolSpec(f["name"], f["description"], f["parameters"], f["name"] not in self.writers)
            for f in functions
        )

    @cached_property
    def writers(self) -> frozenset[str]:
        toolkits = filter(None, (getattr(self.environment, side) for side in _SIDES))
        return frozenset(n for kit in toolkits for n in kit.tools if kit.tool_mutates_state(n))

    def started(self, initial_state: Any) -> "Template":
        """The template of a task that starts from data or actions of its own."""
        if not (initial_state.initialization_data or initial_state.initialization_actions):
            return self
        plain = any(snapshot.has_large_tables for snapshot in self.snapshots.values())
        environment = self.private_copy(plain=plain)
        environment.set_state(
            initial_state.initialization_data, initial_state.initialization_actions, []
        )
        return Template(environment, self.tool_call)

    def private_copy(self, *, plain: bool = False) -> Any:
        databases = {
            id(getattr(self.environment, side).db): snapshot.private_copy(plain=plain)
            for side, snapshot in self.snapshots.items()
        }
        return _with_databases(self.environment, databases)


def _with_databases(environment: Any, databases: Mapping[int, object]) -> Any:
    """Toolkits keep counters in containers, which are copied, and search indexes, which are not."""
    environment = copy.copy(environment)
    for side in _SIDES:
        if (toolkit := getattr(environment, side)) is not None:
            own = copy.copy(toolkit)
            for name, value in vars(toolkit).items():
                if id(value) in databases:
                    setattr(own, name, databases[id(value)])
                elif isinstance(value, dict | list | set):
                    setattr(own, name, copy.deepcopy(value))
            setattr(environment, side, own)
    return environment


class LiveEnvironment:
    """One private copy of a template."""

    def __init__(self, template: Template) -> None:
        self._template = template
        self.inner = template.private_copy()

    def call(self, name: str, arguments: Mapping[str, Json], requestor: str) -> ToolResult:
        """Run a call as in a conversation, where an exception becomes the reply."""
        writes = self._prepare(name)
        # Tools keep their arguments in the records, and the transcript must not share them.
        call = self._template.tool_call(
            id="", name=name, arguments=copy.deepcopy(dict(arguments)), requestor=requestor
        )
        with warnings.catch_warnings(action="ignore"):  # Tools store values of any type.
            reply = self.inner.get_response(call)
        if reply.error:
            self.inner.sync_tools()
        return ToolResult(reply.content, "execution_error" if reply.error else None, writes)

    def apply(self, name: str, arguments: Mapping[str, Json], requestor: str) -> None:
        """Run a gold action as the original does: a failure is ignored, and nothing is synced."""
        self._prepare(name)
        try:
            self.inner.make_tool_call(name, requestor=requestor, **copy.deepcopy(dict(arguments)))
        except Exception:
            return

    def _prepare(self, name: str) -> bool:
        writes = name in self._template.writers
        for side in self._template.snapshots:
            set_read_only(getattr(self.inner, side).db, not writes)
        return writes

    def fork(self) -> "LiveEnvironment":
        """A copy of the present state."""
        held = (getattr(self.inner, side).db for side in self._template.snapshots)
        twin = copy.copy(self)
        twin.inner = _with_databases(self.inner, {id(db): copy.deepcopy(db) for db in held})
        return twin

    def changes(self) -> tuple[Change, ...]:
        return tuple(
            change
            for side, snapshot in self._template.snapshots.items()
            for change in snapshot.changes(getattr(self.inner, side).db)
        )
