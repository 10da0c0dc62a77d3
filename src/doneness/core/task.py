"""A task, and the values that it is made of."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from doneness.core.brief import Brief
from doneness.core.messages import DONE, Json, Message, ToolCall
from doneness.core.protocols import Check, Setup, User, World
from doneness.core.target import Target

FaultKind: TypeAlias = Literal["outage", "lost-reply", "rate-limit", "denied"]


@dataclass(frozen=True, slots=True)
class Got:
    """An argument taken from the JSON reply of an earlier step: `Got("ticket", ("id",))`."""

    step: str
    path: tuple[str | int, ...]


def filled(value: Any, replies: Mapping[str, str]) -> Json:
    """The arguments with each `Got` looked up. One that finds nothing becomes null."""
    if isinstance(value, Got):
        if value.step not in replies:
            return None
        try:
            found = json.loads(replies[value.step])
            for part in value.path:
                found = found[part]
        except (ValueError, LookupError, TypeError):
            return None if value.path else replies[value.step]
        return found
    if isinstance(value, Mapping):
        return {key: filled(item, replies) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [filled(item, replies) for item in value]
    return value


@dataclass(frozen=True, slots=True)
class Call:
    """A step of a solution that calls a tool. Arguments may hold `Got` at any depth."""

    tool: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    name: str | None = None
    fails: bool = False
    """The step is meant to be refused."""


@dataclass(frozen=True, slots=True)
class UserCall(Call):
    """A step in which the user calls a tool of their own."""


@dataclass(frozen=True, slots=True)
class Say:
    """A step of a solution that speaks to the user."""

    text: str


Step: TypeAlias = Call | Say


@dataclass(frozen=True, slots=True)
class Fault:
    kind: FaultKind
    tool: str = "*"
    rate: float = 1.0
    times: int | None = None
    """Stop after striking this often in one attempt."""


@dataclass(frozen=True, slots=True)
class Limits:
    turns: int = 20
    """Replies of the user, after the opening."""
    calls: int = 100
    seconds: float = 900.0
    """The agent's own time. Tools, the user and a provider's retries do not count."""
    tool_seconds: float = 120.0
    """A tool that takes longer leaves the attempt ungraded."""


class TurnRules:
    """How a conversation goes. A foreign format overrides what it does differently."""

    def simulation(self, user: User) -> "tuple[User, TurnRules] | None":
        """The format's own simulator for the run's user, and the rules that then apply.

        That simulator also writes the opening.
        """
        return None

    def taken(self, message: Message) -> Message:
        """What enters the transcript for the agent's message."""
        return message

    def before_calls(self, transcript: Sequence[Message]) -> str | None:
        """An ending that keeps the calls in the last message from running."""
        return None

    def recorded(
        self, transcript: Sequence[Message], replies: Sequence[Message]
    ) -> Sequence[Message]:
        """What enters the transcript for the replies to the calls in its last message."""
        return replies

    def after_calls(self, transcript: Sequence[Message]) -> str | None:
        """An ending, once the replies are in the transcript."""
        return None

    def after_text(self, transcript: Sequence[Message]) -> str | None:
        """An ending, when the last message has no calls and the user would speak next."""
        return "done" if transcript[-1].text.rstrip().endswith(DONE) else None

    def after_user(self, transcript: Sequence[Message]) -> str | None:
        """An ending, once the user has spoken or has had replies from tools of their own."""
        return None

    def runs_unlisted(self, call: ToolCall, *, by_user: bool) -> bool:
        """Whether a call runs although its tool was not offered to the caller."""
        return False

    def unknown_tool(self, call: ToolCall) -> str:
        return f"Error: there is no tool named {call.name!r}."

    def unknown_user_tool(self, call: ToolCall) -> str:
        return self.unknown_tool(call)

    def unreadable_arguments(self, call: ToolCall) -> str:
        return f"Error: the arguments must be one JSON object ({call.problem})."


@dataclass(frozen=True, slots=True)
class Task:
    id: str
    domain: str
    scenario: str
    """Tasks that are variants of one situation share this. Intervals resample by it."""
    fingerprint: str
    """Changes whenever anything changes that could move a verdict."""
    instructions: tuple[str, ...]
    """The agent's system messages."""
    world: World
    setup: Setup
    user: Brief
    target: Target | None
    """None only where `checks` alone decide."""
    checks: tuple[Check, ...] = ()
    rubrics: tuple[str, ...] = ()
    """Yes/no questions about the agent's messages. Each must be answered yes."""
    solution: tuple[Step, ...] | None = None
    history: tuple[Message, ...] = ()
    """Messages before the opening. The world's setup already holds whatever they did."""
    faults: tuple[Fault, ...] = ()
    limits: Limits = Limits()
    rules: TurnRules = field(default_factory=TurnRules)
    source: str = ""
    """Where the task is written, as `file:line`."""
    checks_ask_judge: bool = False
    context: Mapping[str, Json] = field(default_factory=dict)
    """What the agent knows without asking, such as who is signed in."""


@dataclass(frozen=True, slots=True)
class TaskInfo:
    """What is known of a task without preparing its world."""

    id: str
    domain: str
    scenario: str
    fingerprint: str
    rubrics: int = 0
    needs_user_model: bool = False
    """The brief is prose, which the scripted user cannot follow."""


def fingerprint(*parts: Json) -> str:
    """A short digest of values whose `repr` is the same on every machine."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
