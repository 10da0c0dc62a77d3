"""What one clause does in the conversation."""

from dataclasses import dataclass
from enum import Enum, auto

from doneness.core.reading import Topic


class Kind(Enum):
    # These ask for something.
    THING = auto()
    """Asks for what the noun phrases in `words` name."""
    CONFIRM = auto()
    """Asks to confirm what `words` name, which may be a fact or an action."""
    OPEN_QUESTION = auto()
    FACT_QUESTION = auto()
    """A yes/no question that is not about an action."""
    CHOICE = auto()
    STEP = auto()
    LOOK = auto()
    """Asks leave to do something that changes nothing."""
    VAGUE = auto()
    """Asks leave for something that is not known to be a desk's work, and names no record."""
    PROPOSAL = auto()
    GO_AHEAD = auto()
    """Asks for a yes to an action that is described elsewhere."""
    CORRECT = auto()
    """Asks whether what was just said is right."""
    MENTION = auto()
    """Asks something, in another language, that may name a fact."""
    # These describe an action that has not been taken.
    OFFER = auto()
    INTENT = auto()
    WISH = auto()
    """Says what the user wants."""
    # These ask for nothing.
    WAIT = auto()
    COURTESY = auto()
    """Offers more help, should it be needed."""
    FAREWELL = auto()
    """A goodbye, or "Anything else?"."""
    DONE = auto()
    REFUSAL = auto()
    ACKNOWLEDGEMENT = auto()
    CONDITION = auto()
    STATEMENT = auto()
    UNKNOWN = auto()


ASKING = frozenset(kind for kind in Kind if kind.value < Kind.OFFER.value)
OPTIONS = (Kind.PROPOSAL, Kind.GO_AHEAD, Kind.LOOK, Kind.CHOICE)
"""With "or", these make a choice."""


@dataclass(frozen=True, slots=True)
class Act:
    kind: Kind
    words: str = ""
    topic: Topic | None = None
    """Of the action. None where there is none, or it changes nothing."""
    tentative: bool = False
    """It hangs on an "if", as in "Let me know if you would like a receipt"."""
    immediate: bool = False
    """It is being done now, as in "Let me check"."""
