"""The builder of the user's brief."""

from collections.abc import Mapping, Sequence
from typing import Any

from doneness.core.brief import Brief, Fact, Line
from doneness.domains.kit.values import plain

WHICH_ONE = (
    *("which one", "which of", "which would you like to", "which do you want to", "which is"),
    *(
        "which should",
        "which shall",
        "do you mean",
        "referring to",
        "is it",
        "one from",
        "one with",
    ),
)
"""Aliases for the fact that tells look-alikes apart: agents often ask without naming the thing."""

_USUAL_ALIASES: Mapping[str, tuple[str, ...]] = {
    "name": ("full name", "surname", "last name", "who am i speaking", "who i am speaking"),
    "email": ("email address", "mail address"),
    "phone": ("phone number", "telephone", "mobile", "mobile number", "contact number"),
    "postcode": ("post code", "postal code", "zip", "zip code", "zipcode"),
    "date of birth": ("birth date", "birthdate", "birthday", "dob", "born"),
    "reason": ("why", "what happened", "what is wrong", "what's wrong", "what went wrong"),
}


class UserPart:
    def __init__(self) -> None:
        self._opens = self._wants = ""
        self._facts: dict[str, Fact] = {}
        self._script: list[Line] = []
        self._corrections: list[Line] = []

    def opens(self, text: str) -> None:
        self._opens = text

    def wants(self, text: str) -> None:
        """Set the answer to "what would you like?", and to questions that name no fact."""
        self._wants = text

    def knows(self, name: str, value: Any, *aliases: str) -> None:
        """Add a fact, told as "My NAME: VALUE." when a question has the name or an alias.

        Knowing a name again replaces its value. Common names come with their usual aliases.
        """
        earlier = self._facts[name].aliases if name in self._facts else _USUAL_ALIASES.get(name, ())
        self._facts[name] = Fact(name, str(plain(value)), (*earlier, *aliases))

    def when_asked_to_agree(self, say: str, *, agrees: bool, about: Sequence[str] = ()) -> None:
        """Said once, in place of the usual yes, to a proposal that mentions any of `about`."""
        self._script.append(Line("consent", say, tuple(about), agrees))

    def corrects(self, mentions: Sequence[str], say: str) -> None:
        """Add a conditional yes to proposals that name a look-alike. Other lines go first."""
        self._corrections.append(Line("consent", say, tuple(mentions), agrees=True))

    def when_told(self, mentions: Sequence[str], say: str, *, agrees: bool = False) -> None:
        """Said once, to the first message that holds any of these words."""
        self._script.append(Line("mention", say, tuple(mentions), agrees))

    def before_leaving(self, say: str, *, about: Sequence[str] = ()) -> None:
        """Said once, when the agent asks for nothing more: a second request, or pushing back."""
        self._script.append(Line("closing", say, tuple(about)))

    def brief(self) -> Brief:
        script = (*self._script, *self._corrections)
        return Brief(self._opens, self._wants, tuple(self._facts.values()), script)
