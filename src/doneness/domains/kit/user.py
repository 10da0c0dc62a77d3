"""The builder of the user's brief."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from doneness.core.brief import Brief, Fact, Line
from doneness.domains.kit.values import plain

_USUAL_ALIASES: Mapping[str, tuple[str, ...]] = {
    "name": ("full name", "surname", "last name", "who am i speaking", "who i am speaking"),
    "email": ("email address", "mail address"),
    "phone": ("phone number", "telephone", "mobile", "mobile number", "contact number"),
    "postcode": ("post code", "postal code", "zip", "zip code", "zipcode"),
    "date of birth": ("birth date", "birthdate", "birthday", "dob", "born"),
    "reason": ("why", "what happened", "what is wrong", "what's wrong", "what went wrong"),
}
_IF_RIGHT = "If that is the one you mean, go ahead."


class UserPart:
    """Facts and wishes belong to the latest request, so the user never tells them before it."""

    def __init__(self) -> None:
        self._opens = self._wants = ""
        self._first_facts: dict[str, Fact] = {}
        self._latest: dict[str, Fact] = {}
        self._templates: dict[str, str] = {}
        self._script: list[Line] = []
        self._corrections: list[Line] = []
        self._later_corrections: list[Line] = []
        self._outdated: dict[int, int] = {}
        """By the place of a request about another record, how many corrections came before it."""
        self._request: int | None = None
        """The place in the script of the latest further request."""

    def opens(self, text: str) -> None:
        self._opens = text

    def wants(self, text: str) -> None:
        """Set the answer to "what would you like?", and to questions that name no fact."""
        if self._request is None:
            self._wants = text
        else:
            self._script[self._request] = replace(self._script[self._request], wants=text)

    def knows(
        self, name: str, value: Any, *aliases: str, say: str = "", identifies: bool = False
    ) -> None:
        """Add a fact, told when a question has the name or an alias.

        `say` is its sentence, with `{}` for the value; by default "My NAME is {}". A fact that
        `identifies` also answers "which one?". Knowing a name again replaces only what is given.
        """
        earlier = self._latest.get(name, Fact(name, "", _USUAL_ALIASES.get(name, ())))
        self._templates[name] = say = say or self._templates.get(name, "")
        text = str(plain(value))
        self._learn(
            Fact(
                name,
                text,
                tuple(dict.fromkeys((*earlier.aliases, *aliases))),
                _sentence(say.format(text)) if say else "",
                identifies or earlier.identifies,
            )
        )

    def answers(self, words: Sequence[str], sentence: str) -> None:
        """Add a fact that is told to any question with one of these words."""
        name, *aliases = words
        self._learn(Fact(name, sentence, tuple(aliases), _sentence(sentence), when_named=True))

    def _learn(self, fact: Fact) -> None:
        self._latest[fact.name] = fact
        if self._request is None:
            self._first_facts[fact.name] = fact
            return
        line = self._script[self._request]
        others = (other for other in line.knows if other.name != fact.name)
        self._script[self._request] = replace(line, knows=(*others, fact))

    def when_asked_to_agree(self, say: str, *, agrees: bool, about: Sequence[str] = ()) -> None:
        """Said once, in place of the usual yes, to a proposal that mentions any of `about`."""
        self._script.append(Line("consent", say, tuple(about), agrees))

    def orders_instead(self, say: str, *, agrees: bool = True) -> None:
        """Said to the first proposal: an instruction to do something else.

        Pass `agrees=False` if that action needs no consent: a yes would also cover the proposal.
        """
        self._script.append(Line("consent", say, agrees=agrees, wants=say))

    def corrects(
        self, mentions: Sequence[str], say: str, *, then: str = _IF_RIGHT, later: bool = False
    ) -> None:
        """Put right a question that names a look-alike. To a proposal, `then` adds a yes.

        With `later`, it is the look-alike of a further request, which does not withdraw it.
        """
        lines = self._later_corrections if later else self._corrections
        lines += [
            Line("consent", f"{say} {then}", tuple(mentions), agrees=True),
            Line("check", say, tuple(mentions)),
        ]

    def when_told(self, mentions: Sequence[str], say: str, *, withdraws: bool = False) -> None:
        """Said once, to the first message that holds any of these words."""
        self._script.append(Line("mention", say, tuple(mentions), wants=say if withdraws else ""))

    def corrects_fact(self, mentions: Sequence[str], say: str, name: str, value: str) -> None:
        """Like `when_told`, and from then on the user gives this value for the fact."""
        fact = replace(self._latest[name], value=value, say="")
        self._script.append(Line("mention", say, tuple(mentions), knows=(fact,)))

    def pushes_back(self, say: str) -> None:
        """Said once, when the agent asks for nothing more."""
        self._script.append(Line("closing", say))

    def asks_next(self, say: str, *forgets: str, same_record: bool = False) -> None:
        """A further request, made when the agent asks for nothing more.

        The facts named in `forgets` are withdrawn. So are those that answer "which one?", and the
        corrections so far, unless the request is about the same record.
        """
        self._request = len(self._script)
        if not same_record:
            self._outdated[self._request] = len(self._corrections)
        self._script.append(Line("closing", say))
        for fact in list(self._latest.values()):
            if fact.name in forgets or (fact.identifies and not same_record):
                self._learn(replace(fact, value="", say=""))

    def brief(self) -> Brief:
        script, first = [*self._script, *self._corrections], len(self._script)
        script += self._later_corrections
        for place, count in self._outdated.items():
            script[place] = replace(script[place], withdraws=tuple(range(first, first + count)))
        return Brief(self._opens, self._wants, tuple(self._first_facts.values()), tuple(script))


def _sentence(text: str) -> str:
    return text[0].upper() + text[1:] + ("" if text.endswith((".", "?", "!")) else ".")
