"""The form of a domain's `rules.toml`: all of its policy that no seed changes."""

from collections.abc import Mapping
from decimal import Decimal
from typing import TypeAlias

from pydantic import BaseModel, ConfigDict

Facts: TypeAlias = Mapping[str, str | None]
"""By dimension, the name that a case has."""


class _Data(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Dimension(_Data):
    """Something about a case to which a document can be limited, such as the customer's plan."""

    clause: str
    """The condition, with `{}` for one of the names."""
    names: tuple[str, ...] = ()
    groups: dict[str, tuple[str, ...]] = {}
    """In place of `names`, where each name stands for others, as a region does for its cities."""
    of: str = ""
    """The fact that names a member of one of the groups, such as `city`."""
    see: str = ""
    """The article that lists the groups."""

    @property
    def options(self) -> tuple[str, ...]:
        return self.names or tuple(self.groups)


class Term(_Data):
    """A fee, limit or deadline."""

    says: str
    """Its sentence, with `{}` for the figure."""
    range: tuple[Decimal, Decimal, Decimal]
    """Lowest, highest and step."""


class Topic(_Data):
    """Terms that stand in the same documents."""

    title: str
    about: str
    """What each of its documents says besides the figures."""
    per: str = ""
    """The dimension for each of whose names there is a schedule. By default there is one."""
    narrowed_by: tuple[str, ...] = ()
    """Dimensions that its bulletins may name, besides those of every topic."""
    terms: dict[str, Term]


class Circumstance(_Data):
    """A condition that only the user can speak to. Every user of the domain can answer for it.

    Without one, the scripted user would say yes to a question about it.
    """

    words: tuple[str, ...]
    """A question that has one of them asks about it."""
    denial: str
    """The answer of a user to whom it does not apply."""


class Article(_Data):
    """A procedure. `{KEY}` is another article's id, and `{groups[DIMENSION]}` lists groups."""

    title: str
    text: str
    topics: tuple[str, ...] = ()
    """Those whose figures it uses."""
    circumstance: Circumstance | None = None


class Notices(_Data):
    """Articles that the seed draws about things of one kind. No task's records have the names."""

    names: tuple[str, ...]
    forms: dict[str, str]
    """By title, the text. Both may have `{name}`, and the text `{day}`, `{days}` and `{sum}`."""


class PolicyRules(_Data):
    narrowed_by: tuple[str, ...]
    """Dimensions that any bulletin may name."""
    dimensions: dict[str, Dimension]
    """They include `region`, for supplements, and `scheme`, for scheme terms."""
    topics: dict[str, Topic]
    articles: dict[str, Article]
    notices: dict[str, Notices]
    """From `notices.toml`."""

    def with_groups(self, facts: Facts) -> Facts:
        """Adds the groups that the facts' names belong to, where the facts do not give them."""
        grouped = ((key, one.of) for key, one in self.dimensions.items() if one.of in facts)
        return {**{key: self.group(key, facts[of]) for key, of in grouped}, **facts}

    def group(self, dimension: str, member: str | None) -> str | None:
        groups = self.dimensions[dimension].groups
        return next((name for name, members in groups.items() if member in members), None)
