"""A message as sentences, each with what its clauses do. Nothing here depends on the user."""

from dataclasses import dataclass, replace
from functools import lru_cache

from doneness.users.reader import vocabulary
from doneness.users.reader.acts import Act, Kind
from doneness.users.reader.clauses import Mood, clauses
from doneness.users.reader.sentences import Sentence, sentences
from doneness.users.reader.speech import act_of

_CHOICES = (Kind.PROPOSAL, Kind.GO_AHEAD, Kind.LOOK, Kind.CHOICE)


@dataclass(frozen=True, slots=True)
class Parsed:
    source: Sentence
    acts: tuple[Act, ...]
    words: str
    asides: str
    """What it has in brackets."""
    alternatives: bool
    """It offers one thing or another."""


@lru_cache(maxsize=512)
def parse(message: str) -> tuple[Parsed, ...]:
    return tuple(map(_parse, sentences(message)))


def _parse(sentence: Sentence) -> Parsed:
    found, asides = clauses(sentence)
    acts = [act_of(clause) for clause in found]
    conditions = [act for c, act in zip(found, acts, strict=True) if c.mood is Mood.CONDITION]
    if any(act.kind is Kind.COURTESY for act in conditions) and not sentence.question:
        acts = [Act(Kind.COURTESY)]  # "If you need anything else, send us your order number."
    elif any(c.mood is Mood.CONDITION and c.words.startswith(("if", "should")) for c in found):
        acts = [act if sentence.question else replace(act, tentative=True) for act in acts]
    if vocabulary.YES_OR_NO.begins(asides) and not any(act.kind in _CHOICES for act in acts):
        acts = [
            replace(act, kind=Kind.GO_AHEAD) if act.kind is Kind.CONFIRM else act for act in acts
        ]
    alternatives = any(
        act.kind in _CHOICES and (clause.alternative or _either(act.words))
        for clause, act in zip(found, acts, strict=False)
    )
    words = " , ".join(clause.whole for clause in found)
    return Parsed(sentence, tuple(acts), words, asides, alternatives)


def _either(words: str) -> bool:
    other = words.partition(" or ")[2]
    return (
        bool(other)
        and not other.startswith(("no", "refund any"))
        and not vocabulary.FURTHER.within(other)
    )
