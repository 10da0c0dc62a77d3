"""What a simulated user knows and wants."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Fact:
    """Something the user tells only when a question names it or one of its aliases."""

    name: str
    value: str
    aliases: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Line:
    """Something the user says once, on its cue. A model-driven user gets it as guidance.

    Cues: `consent`, the agent asks whether to go ahead; `mention`, the agent's message holds one
    of `mentions`; `closing`, the agent asks for nothing more, where the user would otherwise leave.
    With the other two cues, `mentions` narrows when the line applies.
    """

    cue: Literal["consent", "mention", "closing"]
    say: str
    mentions: tuple[str, ...] = ()
    agrees: bool = False
    """The line gives consent."""


@dataclass(frozen=True, slots=True)
class Brief:
    opens: str
    wants: str = ""
    """Told when the agent asks what the user would like, so it holds no private fact."""
    knows: tuple[Fact, ...] = ()
    script: tuple[Line, ...] = ()
    prose: str = ""
    """A free-form brief, which only a model can follow."""
