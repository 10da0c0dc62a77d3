"""The seams: worlds, checks, users and judges."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from doneness.core.attempt import Reason
from doneness.core.brief import Brief
from doneness.core.messages import Json, Message, ToolResult, ToolSpec
from doneness.core.records import Baseline, Change, Records
from doneness.core.usage import Meter


@dataclass(frozen=True, slots=True, eq=False, weakref_slot=True)
class Setup:
    """How one task's sandbox starts. Hashed by identity, so a world can cache by it weakly."""

    given: Records = field(default_factory=dict)
    """Rows added to the world's seed, or replacing its rows by key."""
    now: str | None = None
    """The instant, in ISO form, that tools take for the present."""
    config: Json = None
    """Whatever else this kind of world takes."""


class Sandbox(Protocol):
    """One attempt's private copy of a world. Its methods are never called concurrently.

    Whatever is not the agent's doing raises `HarnessError`.
    """

    @property
    def tools(self) -> Sequence[ToolSpec]:
        """A call may change them."""

    @property
    def baseline(self) -> Baseline:
        """Shared between the attempts at one task; nobody may alter it."""

    async def call(self, name: str, arguments: Mapping[str, Json]) -> ToolResult:
        """Run a tool that is in `tools`, exactly once."""

    async def changes(self) -> Sequence[Change]:
        """Every difference between the start and now, read from the backend itself."""

    async def readings(self) -> Json:
        """Anything else that the task's checks need, read once at the end. Usually None."""

    async def close(self) -> None:
        """Free everything. Safe to call twice, and after a failure."""


class ServerFeatures(Protocol):
    """What a sandbox's MCP servers offer besides tools. Such a sandbox has it as `servers`."""

    @property
    def instructions(self) -> Sequence[str]: ...

    @property
    def has_resources(self) -> bool:
        """If so, the sandbox also takes calls to `READ_RESOURCE`."""

    async def resources(self, method: str) -> Sequence[Json]:
        """All of `resources/list` or `resources/templates/list`."""


class World(Protocol):
    """A backend with its tools. It prepares itself on first use, once per process."""

    async def open(self, setup: Setup, *, days_later: int = 0) -> Sandbox:
        """A fresh sandbox.

        `days_later` asks the world to act as if the machine's real clock were that far ahead, as
        far as it can. The audit uses it to find tools that read the clock instead of the task.
        """


@dataclass(frozen=True, slots=True)
class Evidence:
    """All that grading may look at. A stored attempt and its task's baseline give it back."""

    baseline: Baseline
    transcript: tuple[Message, ...]
    changes: tuple[Change, ...]
    readings: Json = None
    undone: tuple[Change, ...] = ()
    ending: str = "stopped"
    tools: tuple[ToolSpec, ...] = ()
    """As the agent was first shown them."""


@dataclass(frozen=True, slots=True)
class Answer:
    yes: bool
    why: str = ""


class Judge(Protocol):
    async def ask(self, material: str, questions: Sequence[str], meter: Meter) -> Sequence[Answer]:
        """One answer per yes/no question about the material, or `HarnessError`."""


@dataclass(frozen=True, slots=True)
class CheckResult:
    """What a check found. No reasons means that it is satisfied."""

    reasons: tuple[Reason, ...] = ()
    flags: tuple[str, ...] = ()


class Check(Protocol):
    async def __call__(self, evidence: Evidence, judge: Judge | None, meter: Meter) -> CheckResult:
        """`judge` is None when rubrics are off. A check that cannot run raises `HarnessError`."""


@dataclass(frozen=True, slots=True)
class UserTurn:
    text: str
    leaves: bool = False
    """The user says goodbye, which ends the episode."""
    notes: tuple[str, ...] = ()
    """Kept on the message: `consent`, `user_stuck`, or a simulator's slip that was repaired."""
    acts: Message | None = None
    """Calls to make instead of speaking. The user is then asked again, and sees their replies."""


@dataclass(frozen=True, slots=True)
class UserTools:
    specs: tuple[ToolSpec, ...] = ()
    used: tuple[Message, ...] = ()
    """The user's calls since the agent's last message, and their replies."""


NO_TOOLS = UserTools()


class User(Protocol):
    async def reply(
        self, brief: Brief, transcript: Sequence[Message], meter: Meter, tools: UserTools = NO_TOOLS
    ) -> UserTurn:
        """Answer the agent's last message. One user serves many episodes, so it keeps no state.

        `tools` is passed only where the user has some.
        """
