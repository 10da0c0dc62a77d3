"""The definition of a domain: its policy, world and scenarios."""

import inspect
import json
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.resources import files
from types import ModuleType
from typing import Any, TypeVar, get_args, get_type_hints

from doneness.core.protocols import Setup
from doneness.core.records import Column, Schema
from doneness.core.task import Task, fingerprint
from doneness.domains.kit.case import Case
from doneness.domains.kit.tickets import ticket_tools
from doneness.domains.kit.tool_context import ToolContext
from doneness.worlds import FunctionTool, MemoryWorld

T = TypeVar("T")
_TASKS_PER_SCENARIO = 5
_ONE_HELD_OUT_IN = 5


@dataclass(frozen=True, slots=True)
class Scenario:
    name: str
    about: str
    variants: tuple[str, ...]
    write: Callable[[Any, Any], None]
    """Takes the domain's kind of `Case`, and a variant."""
    faulty: bool = False
    """A system fails in it, so it belongs to `builtin:faults` and not to the release."""

    @property
    def tasks(self) -> int:
        """The number of listed tasks, which covers every variant."""
        return max(len(self.variants), 1 if self.faulty else _TASKS_PER_SCENARIO)


def scenario(write: Callable[[Any, Any], None]) -> Scenario:
    """Decorate `def name(c: Case, variant: Literal[...])`. The docs quote its first line."""
    variants = get_args(get_type_hints(write)["variant"])
    about = (inspect.getdoc(write) or "").partition("\n")[0]
    return Scenario(write.__name__.replace("_", "-"), about, variants, write)


def fault_scenario(write: Callable[[Case, Any], None]) -> Scenario:
    return replace(scenario(write), faulty=True)


@dataclass(frozen=True)
class Domain:
    name: str
    """Also the package beside this kit that holds its `policy.md` and `schema.sql`."""
    requesters: str
    """The table of those who raise tickets and get mail. It has `id` and `email`."""
    categories: Sequence[str]
    teams: Sequence[str]
    """Who takes hand-offs, besides `operations`."""
    templates: Sequence[str]
    effects: Sequence[str]
    """Tables whose new rows cannot be taken back, besides `emails` and `handoffs`."""
    tool_modules: Sequence[ModuleType]
    scenario_modules: Sequence[ModuleType]

    @cached_property
    def scenarios(self) -> Sequence[Scenario]:
        return defined_in(self.scenario_modules, Scenario)

    @cached_property
    def held_out(self) -> frozenset[str]:
        """The scenarios of the `test` split."""
        names = sorted((s.name for s in self.scenarios if not s.faulty), key=fingerprint)
        return frozenset(names[: len(names) // _ONE_HELD_OUT_IN])

    @cached_property
    def policy(self) -> str:
        return f"{package_text(self.name, 'policy.md')}\n{package_text('kit', 'conduct.md')}"

    @cached_property
    def world(self) -> MemoryWorld:
        return MemoryWorld(self._script, self._tools(), self._tool_context, self._annotated)

    def case(self, scenario: Scenario, variant: str, seed: str) -> Case:
        case = Case(seed)
        scenario.write(case, variant)
        case.keeps_others_private()
        return case

    def task(self, task_id: str, scenario: Scenario, case: Case) -> Task:
        setup, brief, target = (
            Setup(case.records(), case.at()),
            case.user.brief(),
            case.expect.target([spec.name for spec in self.world.specs if not spec.read_only]),
        )
        rubrics, faults = tuple(case.expect.rubrics), tuple(case.faults)
        present = f"It is now {case.now:%Y-%m-%d %H:%M} UTC, a {_WEEKDAYS[case.now.weekday()]}day."
        return Task(
            task_id,
            self.name,
            scenario.name,
            fingerprint(self._fingerprint, present, setup.given, brief, target, rubrics, faults),
            (self.policy, present),
            self.world,
            setup,
            brief,
            target,
            rubrics=rubrics,
            solution=tuple(case.do.steps),
            faults=faults,
            source=f"{scenario.write.__module__.replace('.', '/')}.py:"
            f"{scenario.write.__code__.co_firstlineno}",
        )

    def _tools(self) -> list[FunctionTool]:
        shared = ticket_tools(self.requesters, self.categories, self.teams, self.templates)
        return defined_in(self.tool_modules, FunctionTool) + shared

    def _tables(self) -> str:
        return package_text(self.name, "schema.sql")

    @cached_property
    def _script(self) -> str:
        shared = package_text("kit", "tickets.sql").format(people=self.requesters)
        return self._tables() + shared

    @cached_property
    def _fingerprint(self) -> str:
        specs = [(spec.name, spec.description, spec.input_schema) for spec in self.world.specs]
        return fingerprint(self.policy, self._script, json.dumps(specs, sort_keys=True))

    def _tool_context(self, connection: sqlite3.Connection, setup: Setup) -> ToolContext:
        return ToolContext(connection, self.world.schema, str(setup.now))

    def _annotated(self, schema: Schema) -> Schema:
        query = "SELECT name, type FROM pragma_table_info(?)"
        with closing(sqlite3.connect(":memory:")) as connection:
            connection.executescript(self._script)
            declared = {name: dict(connection.execute(query, (name,))) for name in schema}
        return {
            name: replace(
                table,
                columns={n: _column(n, c, declared[name][n]) for n, c in table.columns.items()},
                effect=name in ("emails", "handoffs", *self.effects),
            )
            for name, table in schema.items()
        }


# Spelt out, because strftime follows the machine's language.
_WEEKDAYS = ("Mon", "Tues", "Wednes", "Thurs", "Fri", "Satur", "Sun")


def _column(name: str, column: Column, declared: str) -> Column:
    return replace(
        column,
        type="unordered" if "UNORDERED" in declared else column.type,
        generated=name == "id",
        ignored="PROSE" in declared or name == "created_at",
    )


def package_text(package: str, name: str) -> str:
    return (files("doneness.domains") / package / name).read_text(encoding="utf-8")


def defined_in(modules: Sequence[ModuleType], kind: type[T]) -> list[T]:
    return [item for module in modules for item in vars(module).values() if isinstance(item, kind)]
