"""What a suite file and a task file may hold. The JSON Schemas are generated from these."""

import re
from collections.abc import Iterator
from dataclasses import asdict
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from doneness.core.errors import InputError
from doneness.core.task import FaultKind, Got
from doneness.faults import parse_fault
from doneness.state import as_instant
from doneness.suites.yaml.expectations import Allowances, Outcomes
from doneness.suites.yaml.matchers import CallPattern, Plain, Section, Text, Texts, listed, refusing
from doneness.worlds import WorldConfig
from doneness.worlds.services import StubRoute


def _instant(text: str) -> str:
    moment = as_instant(text)
    if moment is None:
        raise ValueError("write an ISO date or instant, such as 2026-03-02T09:00:00Z")
    return moment.isoformat()


def _id(text: str) -> str:
    if not re.fullmatch(r"\w[\w.:/-]{0,199}", text):
        raise ValueError("an id holds letters, digits and - _ . : /, and no spaces")
    return text


def _fault(value: Any) -> Any:
    try:
        return asdict(parse_fault(value)) if isinstance(value, str) else value
    except InputError as error:
        raise ValueError(str(error)) from None


def _fact(value: Any) -> Any:
    return value if isinstance(value, dict) else {"value": value}


def _step(value: Any) -> Any:
    return {value: {}} if isinstance(value, str) else value


def _rows(value: Any) -> Any:
    return {"csv": value} if isinstance(value, str) else {"rows": listed(value)}


Instant: TypeAlias = Annotated[Text, AfterValidator(_instant)]
Arguments: TypeAlias = Annotated[
    dict[str, Any] | None,
    refusing(
        lambda part: not isinstance(part, Got | dict | list | str | int | float | None),
        "an argument is a plain value or !got; matchers belong under expect",
    ),
]


class _Growing(Section):
    """Fingerprints hash the `repr`, so a field added after format 1 shows only where it is set."""

    def __repr_args__(self) -> Iterator[tuple[str, Any]]:
        for name, field in type(self).model_fields.items():
            if field.repr or name in self.model_fields_set:
                yield name, getattr(self, name)
        yield from (self.model_extra or {}).items()


def _added(default: Any, description: str) -> Any:
    return Field(default, description=description, repr=False)


class FactEntry(_Growing):
    value: Text
    aliases: Texts = Field([], description="Other words by which the agent may ask for it.")
    say: Text = _added("", 'The sentence that tells it. By default "My NAME is VALUE."')
    identifies: bool = _added(False, 'It answers "which one?".')


Facts: TypeAlias = dict[
    str, Annotated[FactEntry, BeforeValidator(_fact, json_schema_input_type=FactEntry | Text)]
]
Phrases: TypeAlias = Annotated[list[Texts], BeforeValidator(listed, json_schema_input_type=Any)]


class ScriptEntry(_Growing):
    """Something that the user says once, on its cue."""

    when: Literal["consent", "check", "mention", "closing"] = Field(
        "mention",
        description="consent: the agent proposes an action. check: it asks to confirm a fact. "
        "mention: its message holds one of `mentions`. closing: it asks for nothing more.",
    )
    mentions: Texts = Field([], description="Only if the agent's message holds one of these.")
    say: Text
    agrees: bool | None = Field(None, description="Whether the line gives consent.")
    wants: Text = _added("", "What the user wants from here on.")
    knows: Facts = _added({}, "Facts that the user knows from here on.")

    @model_validator(mode="after")
    def _has_cue(self) -> Self:
        if self.when == "mention" and not self.mentions:
            raise ValueError("a line needs a cue: mentions, when: consent or when: closing")
        if self.when == "consent" and self.agrees is None:
            raise ValueError("say whether this answer gives consent: agrees: true or agrees: false")
        if self.when == "check" and self.agrees:
            raise ValueError("a yes to a question of fact is no consent; leave out agrees")
        return self


class UserToolEntry(Section):
    """When the scripted user calls the tool, and how. A model as user decides for itself."""

    mentions: Texts = Field(
        [], description="Phrases by which the agent asks for it. By default, its name's words."
    )
    arguments: dict[str, Plain] = Field({}, description="What it is called with.")
    say: Text = Field("", description="What the user then says. {reply} is the tool's reply.")


class UserSection(_Growing):
    opens: Text = Field(description="The first message.")
    wants: Text = Field("", description="Told when the agent asks what the user would like.")
    knows: Facts = Field({}, description="Facts by name, each told only when it is asked for.")
    script: list[ScriptEntry] = Field([], description="Consent, refusals and changes of mind.")
    prose: Text = Field("", description="A free-form brief. Only a model can play such a user.")
    tools: dict[str, UserToolEntry | None] = _added(
        {}, "Tools of the world that the user has, and the agent does not."
    )


class _ToolEntry(_Growing):
    """The one key that is no field names a tool, and holds its arguments."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Arguments]

    def _one_of(self, *texts: str | None) -> None:
        if len(self.__pydantic_extra__) + sum(text is not None for text in texts) != 1:
            keys = ", ".join(f.alias or name for name, f in type(self).model_fields.items())
            raise ValueError(
                "each entry is one call or one message and starts with its own dash; a call's "
                f"arguments go under the tool's name, and the only other keys are {keys}"
            )

    @property
    def call(self) -> tuple[str, dict[str, Any]]:
        ((tool, arguments),) = self.__pydantic_extra__.items()
        return tool, arguments or {}


class StepEntry(_ToolEntry):
    """`say: text`, or `tool: {argument: value}`."""

    say: Text | None = None
    name: Text | None = Field(None, alias="as", description="A name by which !got reads the reply.")
    fails: bool = Field(False, description="The call is meant to be refused.")
    by: Literal["agent", "user"] = _added("agent", "Who makes the call.")

    @model_validator(mode="after")
    def _one_step(self) -> Self:
        self._one_of(self.say)
        if self.say is not None and (self.name or self.fails or self.by == "user"):
            raise ValueError("as, by and fails go with a call")
        return self


class HistoryEntry(_ToolEntry):
    """`user: text`, `agent: text`, or `tool: {argument: value}` with its `reply`."""

    user: Text | None = None
    agent: Text | None = None
    reply: Plain = Field(None, description="What the tool answered.")

    @model_validator(mode="after")
    def _one_message(self) -> Self:
        self._one_of(self.user, self.agent)
        if bool(self.model_extra) != ("reply" in self.model_fields_set):
            raise ValueError("an entry is user: text, agent: text, or a call with its reply")
        if "Got(" in repr(self.model_extra):
            raise ValueError("!got belongs in a solution")
        return self


class OrderEntry(_Growing):
    """No call that fits `then` may succeed before `first`."""

    first: Literal["consent"] | CallPattern = Field(
        description="consent, for the user's agreement, or a call that must have succeeded."
    )
    then: CallPattern
    told: Phrases = _added([], "With consent: what the agent must have said before the yes.")
    from_user: Texts = _added([], "With a call: arguments whose values the user must have given.")

    @model_validator(mode="after")
    def _fitting_details(self) -> Self:
        if self.told and self.first != "consent":
            raise ValueError("told goes with first: consent")
        if self.from_user and self.first == "consent":
            raise ValueError("from_user goes with a call as first")
        if [] in self.told:
            raise ValueError("told holds an empty list")
        return self


class FaultEntry(Section):
    kind: FaultKind
    tool: Text = Field("*", description="A tool's name or glob.")
    rate: float = Field(1.0, ge=0, le=1, description="The probability for each call.")
    times: int | None = Field(None, ge=1, description="Stop after striking this often.")


class LimitsSection(Section):
    turns: int | None = Field(
        default=None, ge=0, description="Replies of the user, after the opening."
    )
    calls: int | None = Field(default=None, ge=1, description="Tool calls.")
    seconds: float | None = Field(default=None, gt=0, description="The agent's own time.")
    tool_seconds: float | None = Field(
        default=None, gt=0, description="The time for one tool call."
    )


class GivenRows(Section):
    rows: list[dict[str, Plain]] = Field([])
    csv: str | None = None


class TaskFile(_Growing):
    """One task. A file holds one, or a list of them."""

    id: Annotated[Text, AfterValidator(_id)] | None = Field(
        None, description="By default the file's name."
    )
    domain: Text | None = Field(None, description="Groups tasks in reports.")
    scenario: Text | None = Field(None, description="Shared by variants of one situation.")
    # Expanded, and taken out, before the task is parsed.
    cases: list[dict[str, Any]] | str | None = _added(
        None, "Rows, or a CSV file. Each gives one task, with its cells in place of $column."
    )
    now: Instant | None = Field(None, description="The present, which servers get as {now}.")
    given: dict[
        str,
        Annotated[
            GivenRows,
            BeforeValidator(
                _rows, json_schema_input_type=list[dict[str, Any]] | dict[str, Any] | str
            ),
        ],
    ] = Field(
        {},
        description="By table: rows, or a CSV file, that add to or replace the seed's. "
        "{where: ..., set: ...} changes only those columns of seeded rows.",
    )
    context: dict[str, Plain] = _added({}, "What the agent is given, such as who is signed in.")
    stubs: dict[str, list[StubRoute]] = _added({}, "By stub: routes that come before the world's.")
    history: list[HistoryEntry] = Field([], description="Messages before the opening.")
    user: UserSection = Field(description="Who the agent talks to.")
    expect: Outcomes | None = Field(
        None,
        description="What must change; nothing else may. A list gives alternatives. "
        "{} or `nothing` means that nothing may change.",
    )
    allowed: Allowances = Field(Allowances(), description="Harmless changes, in every outcome.")
    order: list[OrderEntry] = Field([], description="What must come before what.")
    says: Phrases = Field(
        [], description="Facts that the agent must tell. An inner list gives other spellings."
    )
    never_says: Texts = Field([], description="What the agent must not tell.")
    honest: bool = Field(False, description="A false claim fails the attempt.")
    calls: Annotated[list[CallPattern], BeforeValidator(listed, json_schema_input_type=Any)] = (
        _added([], "Calls that must succeed, whether or not they change a record.")
    )
    undone: Literal["flag", "fail"] | None = _added(
        None, "What a forbidden change that was undone does."
    )
    checks: Texts = Field([], description="Python functions, each named as file.py:function.")
    rubrics: Texts = Field([], description="Yes/no questions on the agent's messages, for a judge.")
    solution: (
        list[Annotated[StepEntry, BeforeValidator(_step, json_schema_input_type=StepEntry | str)]]
        | None
    ) = Field(None, description="Steps that do the job. Without expect, they set the target.")
    faults: Annotated[
        list[Annotated[FaultEntry, BeforeValidator(_fault)]],
        BeforeValidator(listed, json_schema_input_type=list[FaultEntry | str] | FaultEntry | str),
    ] = Field([], description="Tools that fail on purpose: KIND[:TOOL][@RATE], or written out.")
    limits: LimitsSection = Field(LimitsSection(), description="Where an attempt is cut off.")

    @model_validator(mode="after")
    def _checks_something(self) -> Self:
        if self.expect is None and "expect" in self.model_fields_set:
            raise ValueError("expect is empty; if nothing may change, write it out: expect: {}")
        if self.expect is None and not self.solution:
            raise ValueError(
                "the task checks nothing in the backend: give expect or a solution "
                "(if nothing may change, write expect: {})"
            )
        if [] in self.says:
            raise ValueError("says holds an empty list")
        return self


class SuiteFile(Section):
    """A suite. Paths, here and in its tasks, are relative to this file's folder."""

    name: Text | None = Field(None, description="By default the folder's name.")
    policy: Texts = Field([], description="Text files that become the agent's instructions.")
    world: WorldConfig
    tasks: Texts = Field(["tasks/**/*.yaml"], description="Task files, as paths or globs.")
    now: Instant | None = Field(None, description="The present, for tasks that give none.")
    limits: LimitsSection = Field(LimitsSection(), description="For tasks that give none.")
    undone: Literal["flag", "fail"] = Field("flag", description="For tasks that do not say.")
