"""What an agent's message asks of the user."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, Protocol, TypeAlias

from doneness.core.brief import ONLY, Fact
from doneness.core.messages import CONSENT, Message
from doneness.core.usage import Meter

Topic: TypeAlias = Literal["change", "message", "handoff", "note"]

_TOPIC_WORDS = {
    "message": r"mail|send|sms|text|message|notif|subscri|survey|receipt|invoice|letter|link|code",
    "handoff": r"transfer|hand|escalat|human|forward|route|assign|call|ticket|case",
    "note": r"note|comment|ticket|log|record|case|complain|feedback|report",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Proposal:
    """An action that the agent offers to take, and has not taken yet."""

    topic: Topic = "change"
    """`message`, `handoff` and `note` where it offers only to send something to read, to pass the
    user on to a person, or to write something down. A yes to those allows no other change."""
    amounts: tuple[Decimal, ...] = ()
    """The sums that the action would refund, credit, pay or charge."""
    extra: bool = False
    """It is offered on top of, or in place of, what the user came for."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Reading:
    """One message may ask several things. `closing` and `holding` hold only where it asks none."""

    facts: tuple[str, ...] = ()
    """The names of the user's facts that it asks for, in the order of asking."""
    unknown: int = 0
    """How many things it asks for that are not among those facts."""
    which: bool = False
    """It asks which of several records or items the user means."""
    check: bool = False
    """A yes would change nothing: it asks to confirm a stated fact, for leave to look something
    up, or makes small talk."""
    choice: bool = False
    """It asks what the user would like, gives options, or suggests doing nothing."""
    step: bool = False
    """It asks the user to do something, such as restart a phone."""
    proposal: Proposal | None = None
    """With `choice`, the action is one of the options; without, a plain yes would allow it."""
    holding: bool = False
    """The agent says that it is at work, or about to be."""
    closing: bool = False
    """It reports finished work, declines for good, offers further help, or says goodbye."""
    unsure: bool = False
    """The reader could not make out a part that may matter. The other fields are its best guess."""
    language: str = "en"
    """Of the message, as an ISO 639-1 code."""

    @property
    def asks(self) -> bool:
        wanted = self.facts, self.unknown, self.which, self.check, self.choice, self.step
        return any(wanted) or self.proposal is not None


class Reader(Protocol):
    async def read(
        self, transcript: Sequence[Message], facts: Sequence[Fact], meter: Meter
    ) -> Reading:
        """Read the last message. The earlier ones say what "that" refers to."""


def consent_notes(proposal: Proposal) -> tuple[str, ...]:
    """The notes on a yes to the proposal."""
    return (CONSENT,) if proposal.topic == "change" else (CONSENT, f"{ONLY}{proposal.topic}")


def is_about(topic: str, text: str) -> bool:
    """Whether a tool's name or a request has a word that belongs to a topic other than `change`."""
    return re.search(_TOPIC_WORDS[topic], text.lower()) is not None
