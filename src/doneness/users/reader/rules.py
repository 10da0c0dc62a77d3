"""What an agent's message asks of the user, read by rule."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from doneness.core.brief import Fact
from doneness.users.reader import phrasing as phrasing
from doneness.users.reader.words import facts_named, holds, plain

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
_LIST_ITEM = re.compile(r"\s*(?:[-*\u2022]|\d+[.)])\s")
_NO_SENTENCE_END = re.compile(r"\b(e\.g|i\.e|no|mrs?|ms|dr)\.(?= *[\w,])")
_ADDRESS = re.compile(r"https?://\S*[^\s.?!,]")


@dataclass(slots=True)
class Asked:
    facts: list[Fact] = field(default_factory=list)
    preference: bool = False
    """What the user would like."""
    proposal: bool = False
    """Whether to go ahead."""
    look: bool = False
    """Whether the agent may look something up."""
    extra: bool = False
    """Every proposal is an offer on top of, or in place of, what the user came for."""
    unknown: bool = False
    """Something that the brief does not hold."""

    def __bool__(self) -> bool:
        return any((self.facts, self.preference, self.proposal, self.look, self.unknown))


def read(message: str, facts: Sequence[Fact]) -> Asked:
    asked = Asked()
    sentences = list(_sentences(message))
    for place, sentence in enumerate(sentences):
        if "?" in sentence or phrasing.REQUEST.search(sentence):
            nearby = " | ".join(sentences[max(place - 1, 0) : place + 3])
            for clause in phrasing.CLAUSE_BREAK.split(phrasing.PURPOSE.sub("", sentence).strip()):
                _note(asked, clause, facts, nearby, alone=clause == sentence)
    asked.facts = [fact for fact in facts if fact in asked.facts]
    return asked


def _sentences(message: str) -> Iterator[str]:
    """A list belongs to the sentence that leads into it, but for items that ask on their own."""
    last = ""
    for line in _ADDRESS.sub("a link", message).splitlines():
        item = _LIST_ITEM.match(line)
        text = _NO_SENTENCE_END.sub(r"\1", plain(line[item.end() :] if item else line))
        if item and last and "?" not in text:
            last += f" {text},"
        elif text:
            if last:
                yield last
            *earlier, last = _SENTENCE_END.split(text)
            yield from earlier
    yield last


def _note(asked: Asked, clause: str, facts: Sequence[Fact], nearby: str, *, alone: bool) -> None:
    named = facts_named(clause, facts)
    untold = [fact for fact in named if not holds(clause, fact.value)]
    if phrasing.COURTESY.search(clause) and not (
        named and phrasing.ASKS_FOR_A_THING.search(clause)
    ):
        return
    open_question = phrasing.OPEN_QUESTION.search(clause)
    proposes = not open_question and _proposes(clause, untold)
    if proposes and phrasing.ONLY_A_LOOK.search(clause):
        asked.look = True
    elif proposes:
        extra = phrasing.EXTRA.search(clause) is not None
        asked.extra = extra and (asked.extra or not asked.proposal)
        asked.proposal = True
        if phrasing.PREFERENCE.search(clause):  # No yes answers "this, or that?".
            asked.preference = True
            asked.facts += untold
    elif named:
        asked.facts += named
    elif phrasing.PREFERENCE.search(clause):
        asked.preference = True
    elif phrasing.POINTS_ELSEWHERE.search(clause) and (elsewhere := facts_named(nearby, facts)):
        asked.facts += elsewhere
    elif alone or "?" in clause or open_question or phrasing.REQUEST.search(clause):
        asked.unknown = True


def _proposes(clause: str, untold: Sequence[Fact]) -> bool:
    """`untold` are the facts that the clause names without quoting their value."""
    if untold and phrasing.ASKS_FOR_A_THING.search(clause):
        return False
    return bool(phrasing.PROPOSAL.search(clause) or phrasing.CONFIRM_A_PLAN.search(clause))
