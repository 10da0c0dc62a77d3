"""Which of the user's facts a request asks for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from doneness.core.brief import Fact
from doneness.users.reader import grammar, vocabulary
from doneness.users.reader.names import facts_named

_NEXT_THING = re.compile(r" (?:[,:;-] )?(?:and|or|&|plus|along with|as well as) | [,:;-] ")


@dataclass(slots=True)
class Things:
    facts: list[Fact] = field(default_factory=list)
    others: list[str] = field(default_factory=list)
    """The noun phrases that name no fact."""
    pointer: bool = False
    """Some phrase, such as "these details", stands for things that are named nearby."""


def things_in(words: str, facts: Sequence[Fact]) -> Things:
    """Read a list of noun phrases. Only the head of each is asked for."""
    things = Things()
    words = grammar.PURPOSE.split(words)[0]
    for phrase in _NEXT_THING.split(words.replace("first and last", "full")):
        phrase = grammar.SOURCE.split(phrase)[0]
        head = grammar.MODIFIER.split(phrase)[0]
        if named := _named(phrase, head, facts):
            things.facts += named
        elif vocabulary.POINTER.ends(head or phrase):
            things.pointer = True
        elif head and not grammar.SUBORDINATE.begins(phrase):
            things.others.append(phrase)
    return things


def _named(phrase: str, head: str, facts: Sequence[Fact]) -> list[Fact]:
    anywhere = facts_named(phrase, facts)
    if len(anywhere) < 2:
        return anywhere
    return [fact for fact in facts_named(head, facts) if fact in anywhere] or anywhere[:1]
