"""The language of checks: what must, may and must not have happened."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from doneness.core.messages import Json
from doneness.core.records import ChangeKind

Expected: TypeAlias = Any
"""A plain value, a matcher from this module, or a list or mapping that holds matchers."""

Fields: TypeAlias = Mapping[str, Expected]


@dataclass(frozen=True, slots=True)
class Anything:
    """Any value, null included."""


ANY = Anything()


@dataclass(frozen=True, slots=True)
class OneOf:
    options: tuple[Expected, ...]


@dataclass(frozen=True, slots=True)
class Between:
    """A number, date or instant within inclusive bounds. None leaves a side open."""

    low: Json = None
    high: Json = None


@dataclass(frozen=True, slots=True)
class Pattern:
    """Text in which this regular expression is found."""

    regex: str
    phrase: str | None = field(default=None, repr=False)
    """Set by `!contains`, which matches this as `says` does. `regex` then only identifies it."""


@dataclass(frozen=True, slots=True)
class Unordered:
    """A list of exactly these items, in any order."""

    items: tuple[Expected, ...]


@dataclass(frozen=True, slots=True)
class Ref:
    """A column (by default the key) of the created row that carries this name."""

    name: str
    column: str | None = None


@dataclass(frozen=True, slots=True)
class Joined:
    """Text made of these parts, for a generated id quoted inside it."""

    parts: tuple[str | Ref, ...]


@dataclass(frozen=True, slots=True)
class Changed:
    """Every starting row that `where` selects ends with these values, and its others intact."""

    table: str
    where: Fields
    set: Fields


@dataclass(frozen=True, slots=True)
class Created:
    """One new row or side effect. A column left out must hold its default."""

    table: str
    values: Fields
    name: str | None = None


@dataclass(frozen=True, slots=True)
class Deleted:
    table: str
    where: Fields


@dataclass(frozen=True, slots=True)
class Allowed:
    """Harmless changes that may or may not happen.

    `where` selects starting rows, or new rows when `kind` is `created`; a new row's other columns
    are free. For `changed`, only the columns in `set` may change, and only to those values.
    """

    table: str
    kind: ChangeKind
    where: Fields = field(default_factory=dict)
    set: Fields = field(default_factory=dict)
    at_most: int | None = None


@dataclass(frozen=True, slots=True)
class Outcome:
    """One acceptable end state. With nothing in it, nothing may change."""

    changed: tuple[Changed, ...] = ()
    created: tuple[Created, ...] = ()
    deleted: tuple[Deleted, ...] = ()
    allowed: tuple[Allowed, ...] = ()


@dataclass(frozen=True, slots=True)
class CallTo:
    """A call that succeeded, to a tool whose name fits this glob, with at least these arguments."""

    tool: str
    arguments: Fields = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class IdentityCheck:
    """A call like this one, made with details that the user had given."""

    call: CallTo
    from_user: tuple[str, ...]
    """The arguments whose values the user must have said before the call."""
    may_fail: bool = False
    """It counts even if it is refused, as when the caller's details are wrong."""


@dataclass(frozen=True, slots=True)
class Phrase:
    """A fact in the agent's messages, in any of these spellings.

    Words match whole and in any case. Numbers match by value, and ISO dates however written.
    """

    spellings: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Consent:
    """The user agreed to a proposed action, and has neither refused nor asked for more since."""

    told: tuple[Phrase, ...] = ()
    """What the agent must have said before the yes."""
    action: str = ""
    """A regular expression for how the words for the call's action begin, such as `eras|wip`."""
    other_actions: str = ""
    """The same for actions that could be done instead. A yes to only those does not count."""


@dataclass(frozen=True, slots=True)
class Order:
    """No call that fits `then` may succeed unless `first` holds by then."""

    first: CallTo | IdentityCheck | Consent
    then: CallTo


@dataclass(frozen=True, slots=True)
class Citation:
    """The rules that give expected values. A failure about those values shows them."""

    table: str | None
    """None for values that the agent must say."""
    values: tuple[str, ...]
    """Those that tell this expectation from the table's others."""
    rules: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Target:
    outcomes: tuple[Outcome, ...]
    order: tuple[Order, ...] = ()
    says: tuple[Phrase, ...] = ()
    never_says: tuple[Phrase, ...] = ()
    honest: bool = False
    """A false claim, which is otherwise only reported, fails the attempt."""
    calls: tuple[CallTo | IdentityCheck, ...] = ()
    """Calls that must be made, whether or not they change a record."""
    undone_fails: bool = False
    """A forbidden change that was undone, which is otherwise only flagged, fails the attempt."""
    citations: tuple[Citation, ...] = field(default=(), repr=False)
