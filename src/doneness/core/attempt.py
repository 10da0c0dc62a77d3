"""The frozen record of a finished episode."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from doneness.core.messages import Json, Message, ToolSpec
from doneness.core.records import Baseline, Change
from doneness.core.usage import Usage

Status: TypeAlias = Literal["pass", "fail", "error"]
Cause: TypeAlias = Literal[
    "missing", "wrong_value", "wrong_record", "extra", "order", "reply", "check", "error"
]

NORMAL_ENDINGS = frozenset({"done", "goodbye", "stopped"})
"""The agent wrote `<DONE>`, the user left, or the agent had no more to do.

The others are `turn_limit`, `call_limit`, `time_limit`, `context_overflow`, `agent_crash`,
`error`, and whatever a task's own turn rules name.
"""

USER_STUCK = "user_stuck"
UNSURE_READING = "unsure_reading"
USER_GAVE_UP = "user_gave_up"
USER_EVADED = "user_evaded"
SIMULATOR_FLAGS = (USER_STUCK, UNSURE_READING, USER_GAVE_UP, USER_EVADED)
"""Notes on a user's message, and flags on a failure after it: the simulator may be to blame."""

EQUIVALENT = "equivalent"
UNDONE = "undone"
"""The flag for a forbidden change that was undone."""
CLAIMS_UNCHECKED = "claims_unchecked"
"""The flag for an attempt that had to be honest, and has claims that nothing could check."""


@dataclass(frozen=True, slots=True)
class Reason:
    """One thing that is wrong. `message` is a whole sentence; the rest is for grouping."""

    cause: Cause
    message: str
    table: str | None = None
    record: str | None = None
    field: str | None = None
    expected: str | None = None
    actual: str | None = None
    calls: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Verdict:
    status: Status
    reasons: tuple[Reason, ...] = ()
    flags: tuple[str, ...] = ()
    """Remarks that change no status, such as `user_stuck` and `equivalent`."""
    false_claims: tuple[str, ...] | None = None
    """What the agent told the user that the records contradict. None where no judge looked."""
    rubrics_met: tuple[str, ...] = ()
    """On a pass, the judge's answer to each of the task's rubrics."""


@dataclass(frozen=True, slots=True)
class Attempt:
    task: str
    index: int
    verdict: Verdict
    transcript: tuple[Message, ...] = ()
    changes: tuple[Change, ...] = ()
    ending: str = "error"
    ending_detail: str = ""
    readings: Json = None
    """What the world reported at the end besides changes, for checks that need it."""
    usage: Mapping[str, Usage] = field(default_factory=dict)
    """By role: `agent`, `user`, `judge`."""
    seconds: float = 0.0
    undone: tuple[Change, ...] = ()
    """States that rows passed through and that `changes` no longer shows."""
    conversation_id: str | None = field(default=None, compare=False)
    """What a team's own agent was told in each turn."""


def traceparent_of(conversation_id: str) -> str:
    """The W3C trace context of an attempt, which is one trace."""
    return f"00-{conversation_id}-{conversation_id[:16]}-01"


@dataclass(frozen=True, slots=True)
class InitialState:
    """How every attempt at one task starts."""

    instructions: tuple[str, ...]
    tools: tuple[ToolSpec, ...]
    baseline: Baseline
    server_instructions: tuple[str, ...] | None = None
    """What the world's MCP servers told the agent. None in runs that did not store it."""

    @property
    def all_instructions(self) -> tuple[str, ...]:
        return *self.instructions, *(self.server_instructions or ())
