"""What a simulated user knows and wants."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from doneness.core.messages import Json

NEW_REQUEST = "new_request"
REFUSAL = "refusal"
"""Notes on a user's message. Either ends the consent that the user gave before."""
ONLY = "only:"
"""Begins the note that limits a consent to a `Topic`, as in `only:handoff`."""


@dataclass(frozen=True, slots=True)
class Fact:
    """Something the user tells only when a question names it or one of its aliases."""

    name: str
    value: str
    aliases: tuple[str, ...] = ()
    say: str = ""
    """The sentence that tells it. By default "My NAME is VALUE."."""
    identifies: bool = False
    """It answers "which one?"."""
    when_named: bool = field(default=False, repr=False)
    """Told to any question that names it, whatever the reader makes of that question."""


@dataclass(frozen=True, slots=True)
class Line:
    """Something the user says once, on its cue. A model-driven user gets it as guidance.

    Cues: `consent`, the agent proposes an action; `check`, it asks to confirm a fact; `mention`,
    its message holds one of `mentions`; `closing`, it asks for nothing more, and the user would
    otherwise leave. With the other cues, `mentions` narrows when the line applies.
    """

    cue: Literal["consent", "check", "mention", "closing"]
    say: str
    mentions: tuple[str, ...] = ()
    agrees: bool = False
    """The line gives consent."""
    wants: str = ""
    """What the user wants from here on. After a new request or a refusal, by default `say`."""
    knows: tuple[Fact, ...] = ()
    """Facts known from here on. Each replaces any of its name, and an empty value withdraws it."""
    withdraws: tuple[int, ...] = field(default=(), repr=False)
    """The places in the script of the lines that no longer apply from here on."""


@dataclass(frozen=True, slots=True)
class UserTool:
    """A tool of the world that only the user can call. The rest is for the scripted user."""

    name: str
    mentions: tuple[str, ...] = ()
    """Phrases by which the agent asks for it. By default, all the words of its name."""
    arguments: Mapping[str, Json] = field(default_factory=dict)
    say: str = ""
    """What the user then says, in which `{reply}` stands for the tool's reply."""


@dataclass(frozen=True, slots=True)
class Brief:
    opens: str
    wants: str = ""
    """Told when the agent asks what the user would like, so it holds no private fact."""
    knows: tuple[Fact, ...] = ()
    script: tuple[Line, ...] = ()
    prose: str = ""
    """A free-form brief, which only a model can follow."""
    tools: tuple[UserTool, ...] = field(default=(), repr=False)

    @property
    def facts(self) -> list[Fact]:
        """Those known from the start, and those that lines of the script bring."""
        return [*self.knows, *(fact for line in self.script for fact in line.knows if fact.value)]
