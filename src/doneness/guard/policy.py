"""The schema of the guard file, and its validation against the server's tools."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from doneness.core.errors import InputError
from doneness.core.messages import ToolSpec
from doneness.core.names import unknown
from doneness.core.target import CallTo
from doneness.core.task import fingerprint
from doneness.guard.schemas import flattened, why_never_met
from doneness.state import parts_of
from doneness.suites.yaml import (
    MATCHERS,
    CallPattern,
    Document,
    Key,
    Section,
    Text,
    Texts,
    call_to,
    listed,
    read_yaml,
)
from doneness.worlds import ServerConfig, parameters_in

Action = Literal["allow", "hold", "refuse"]
Offer = Literal["resources", "prompts", "logging"]
_STRICTNESS: tuple[Action, ...] = ("allow", "hold", "refuse")


@dataclass(frozen=True, slots=True)
class Arg:
    """An argument of the call that is being guarded. Dots lead into nested objects."""

    name: str


def _arg(value: Any) -> Arg:
    if not isinstance(value, str):
        raise ValueError("takes the name of an argument")
    return Arg(value)


def _exactly_one(section: Section, *names: str) -> None:
    if sum(getattr(section, name) not in (None, False) for name in names) != 1:
        raise ValueError(f"give exactly one of {', '.join(names)}")


class Rule(Section):
    allow: CallPattern | None = None
    hold: CallPattern | None = None
    refuse: CallPattern | None = None
    why: Text | None = None

    @model_validator(mode="after")
    def _one_action(self) -> Self:
        _exactly_one(self, "allow", "hold", "refuse")
        if any(isinstance(part, Arg) for part in parts_of(self.pattern.arguments)):
            raise ValueError("!arg belongs under tools; a rule compares with fixed values")
        return self

    @property
    def action(self) -> Action:
        return "allow" if self.allow else "hold" if self.hold else "refuse"

    @property
    def pattern(self) -> CallTo:
        return call_to(self.allow or self.hold or self.refuse or {})


class Read(Section):
    """A read of the backend: a query with `:argument` parameters, or a read-only tool."""

    query: Text | None = None
    tool: CallPattern | None = None
    at: Text | None = None
    """Where the rows are in the tool's JSON reply, as a dotted path."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        _exactly_one(self, "query", "tool")
        return self

    @property
    def name(self) -> str:
        return self.query or call_to(self.tool or {}).tool

    def arguments_read(self) -> list[str]:
        """Those that choose the rows."""
        used = [part.name for part in parts_of(self.tool) if isinstance(part, Arg)]
        return [*parameters_in(self.query or ""), *used]

    def arguments_used(self) -> list[str]:
        values = [getattr(self, field) for field in type(self).model_fields]
        used = [part.name for part in parts_of(values) if isinstance(part, Arg)]
        return [*parameters_in(self.query or ""), *used]


class Promise(Read):
    created: dict[str, Any] | None = None
    """Exactly one more row than before has these values."""
    set: dict[str, Any] | None = None
    """There is a row, and every row has these values."""
    deleted: bool = False
    """There is no row."""

    @model_validator(mode="after")
    def _one_claim(self) -> Self:
        _exactly_one(self, "created", "set", "deleted")
        if self.set == {}:
            raise ValueError("set names no column, so it would check nothing")
        return self


class ToolPolicy(Section):
    irreversible: bool = False
    same: Texts | None = None
    """The arguments that make a call a repeat of another."""
    show: Annotated[list[Read], BeforeValidator(listed)] = []  # noqa: RUF012 (pydantic copies it)
    promises: Annotated[list[Promise], BeforeValidator(listed)] = []  # noqa: RUF012


class Database(Section):
    sqlite: Text | None = None
    postgres: Text | None = Field(None, repr=False)

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        _exactly_one(self, "sqlite", "postgres")
        return self


class GuardFile(Section):
    server: ServerConfig | None = None
    database: Database | None = None
    rules: list[Rule] = Field(min_length=1)
    tools: dict[str, ToolPolicy] = Field({})
    late_tools: Texts = []  # noqa: RUF012
    """Tools that the file may name though the server does not list them at first."""
    offer: Annotated[list[Offer], BeforeValidator(listed)] = []  # noqa: RUF012
    """What else of the server's the agent gets, unguarded."""
    journal: Text | None = None
    approver: Text | None = None
    on_flag: Text | None = None
    wait_seconds: float = Field(300, ge=0, allow_inf_nan=False)
    reply_seconds: float | None = Field(None, ge=0, allow_inf_nan=False)
    approval_seconds: float = Field(600, gt=0, allow_inf_nan=False)
    call_seconds: float = Field(60, gt=0, allow_inf_nan=False)
    settle_seconds: float = Field(0, ge=0, allow_inf_nan=False)
    repeat_hours: float = Field(24, ge=0, allow_inf_nan=False)


@dataclass(frozen=True, slots=True)
class Policy:
    file: GuardFile
    document: Document

    @classmethod
    def load(cls, path: Path) -> Self:
        document = read_yaml(path, {**MATCHERS, "!arg": _arg})
        return cls(document.parse(GuardFile), document)

    @property
    def folder(self) -> Path:
        return self.document.path.absolute().parent

    @property
    def journal(self) -> Path:
        return self.folder / (self.file.journal or f"{self.document.path.stem}-journal")

    @property
    def fingerprint(self) -> str:
        offered = ["resources"] if "resources" in self.file.offer else []
        return fingerprint(self.file.rules, self.file.tools, self.file.settle_seconds, *offered)

    def as_offered(self, tool: ToolSpec) -> ToolSpec:
        """Where the guard may report success in its own words, no output schema can hold."""
        if tool.listed is None or not self.file.tools.get(tool.name, ToolPolicy()).promises:
            return tool
        return replace(tool, listed={k: v for k, v in tool.listed.items() if k != "outputSchema"})

    def reads(self) -> Iterator[tuple[str, tuple[Key, ...], Read]]:
        """Yield each read with its tool's name and its key path in the file."""
        for tool, policy in self.file.tools.items():
            for key, reads in (("show", policy.show), ("promises", policy.promises)):
                yield from ((tool, ("tools", tool, key, n), read) for n, read in enumerate(reads))

    def check(self, tools: Sequence[ToolSpec]) -> None:
        """Reject whatever would silently disable a rule: unknown names, and impossible values."""
        by_name = {tool.name: tool for tool in tools}
        absent = [name for name in self.file.late_tools if name not in by_name]
        for number, rule in enumerate(self.file.rules):
            if not any(fnmatchcase(name, rule.pattern.tool) for name in absent):
                self._check_rule(by_name, number, rule)
        for name, policy in self.file.tools.items():
            if name in by_name:
                self._check_names(by_name, name, policy.same or [], ("tools", name, "same"))
            elif name not in absent:
                raise self.document.error(unknown("tool", name, by_name), "tools", name)
        for name, keys, read in self.reads():
            if name not in absent:
                self._check_names(by_name, name, read.arguments_used(), keys)
            if read.tool is not None and (reader := call_to(read.tool)).tool not in absent:
                self._check_names(by_name, reader.tool, [*reader.arguments], keys)
                if reader.tool not in by_name or by_name[reader.tool].read_only is False:
                    raise self.document.error(f"{reader.tool} is not a read-only tool", *keys)

    def _check_rule(self, tools: dict[str, ToolSpec], number: int, rule: Rule) -> None:
        pattern, keys = rule.pattern, ("rules", number)
        self._check_names(tools, pattern.tool, [*pattern.arguments], keys)
        conditions = dict(flattened(pattern.arguments))
        needed = {name.partition(".")[0] for name in conditions}
        problems = []
        for tool in tools.values():
            takes = tool.input_schema.get("properties", {}).keys() >= needed
            if takes and fnmatchcase(tool.name, pattern.tool):
                never = (why_never_met(tool, *condition) for condition in conditions.items())
                problems.append(next(filter(None, never), None) or self._overruled(number, tool))
        if all(problems):
            cause = problems[0] if problems else "no one tool takes all of these arguments"
            raise self.document.error(f"this rule can never fit: {cause}", *keys)

    def _overruled(self, number: int, tool: ToolSpec) -> str | None:
        """Whether a laxer rule comes first that fits every call which this one fits."""
        rule = self.file.rules[number]
        if any(char in rule.pattern.tool for char in "*?[") and not rule.pattern.arguments:
            return None  # A catch-all is also there for the tools that a server may add.
        mine = dict(flattened(rule.pattern.arguments))
        for position, first in enumerate(self.file.rules[:number], start=1):
            conditions = flattened(first.pattern.arguments)
            if fnmatchcase(tool.name, first.pattern.tool) and all(
                name in mine and mine[name] == expected for name, expected in conditions
            ):
                laxer = _STRICTNESS.index(first.action) < _STRICTNESS.index(rule.action)
                cause = f"rule {position} comes first, and says to {first.action} those calls"
                return cause if laxer else None
        return None

    def _check_names(
        self, tools: dict[str, ToolSpec], glob: str, arguments: Sequence[str], keys: Sequence[Key]
    ) -> None:
        fitting = [tool for name, tool in tools.items() if fnmatchcase(name, glob)]
        if not fitting:
            raise InputError(unknown("tool", glob, tools), self.document.place(*keys))
        known = [name for tool in fitting for name in tool.input_schema.get("properties", ())]
        for argument in arguments:
            if argument.partition(".")[0] not in known:
                raise self.document.error(unknown(f"argument of {glob}", argument, known), *keys)
