"""What a user knows and wants at one point of a conversation."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from doneness.core.brief import Brief, Fact
from doneness.core.messages import Message
from doneness.users.reader import holds

SCRIPT = "script:"
"""Begins the note on a message that is a line of the script. Its number follows."""

_IDENTIFIER = re.compile(r"\b[A-Z]{1,4}-?\d{4,}\b")
_WHICH_THING = re.compile(r"(?i)\bwhich (?!ones?\b|of\b|do\b|did\b|is\b|was\b)(\w+(?: \w+)?)")
_PERSONAL = re.compile(
    r"(?i)name|mail|birth|post|zip|phone|badge|password|\bpin\b|address|card"
    r"|\b(?:user|customer|client|member|employee|staff|account)\b"
)


@dataclass(frozen=True, slots=True)
class Knowledge:
    facts: Sequence[Fact]
    wants: str
    said: frozenset[int]
    """The lines of the script that are used up or withdrawn."""

    @classmethod
    def at(cls, brief: Brief, transcript: Sequence[Message]) -> Self:
        notes = (note for message in transcript for note in message.notes)
        said = [int(note.removeprefix(SCRIPT)) for note in notes if note.startswith(SCRIPT)]
        facts, wants = {fact.name: fact for fact in brief.knows}, brief.wants
        for line in (brief.script[number] for number in said):
            facts |= {fact.name: fact for fact in line.knows}
            turns = line.cue == "closing" or (line.cue == "consent" and not line.agrees)
            wants = line.wants or (line.say if turns else wants)
        withdrawn = [place for number in said for place in brief.script[number].withdraws]
        known = [fact for fact in facts.values() if fact.value]
        return cls(known, wants, frozenset(said + withdrawn))

    def named(self, names: Sequence[str]) -> list[Fact]:
        return [fact for name in names for fact in self.facts if fact.name == name]

    def named_in(self, message: str) -> list[Fact]:
        named = (fact for fact in self.facts if fact.when_named)
        return [f for f in named if any(holds(message, word) for word in (f.name, *f.aliases))]

    def identifying(self, question: str) -> list[Fact]:
        """The answer to "which one?": marked facts, or one among the options, or a record's id."""
        about_the_job = [fact for fact in self.facts if not _PERSONAL.search(fact.name)]
        return (
            [fact for fact in self.facts if fact.identifies]
            or [fact for fact in about_the_job if holds(question, fact.value)]
            or [fact for fact in about_the_job if _may_be_meant(fact, question)][:1]
        )

    def contradicted(self, statement: str) -> list[Fact]:
        """Facts with an id such as ORD-1042, where the statement has only others of that form."""
        stated = set(_IDENTIFIER.findall(statement))
        forms = {re.sub(r"\d", "0", other) for other in stated}
        return [
            fact
            for fact in self.facts
            for own in _IDENTIFIER.findall(fact.value)[:1]
            if own not in stated and re.sub(r"\d", "0", own) in forms
        ]


def _may_be_meant(fact: Fact, question: str) -> bool:
    """Whether the fact numbers a record, and the question is not about some other thing."""
    other = _WHICH_THING.search(question)
    same = other is None or holds(other[1], fact.name.partition(" ")[0])
    return same and re.search(r"\d{3}", fact.value) is not None
