"""A message as sentences, each with what its clauses do. Nothing here depends on the user."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from doneness.users.reader import grammar, vocabulary
from doneness.users.reader.actions import topic_of
from doneness.users.reader.acts import OPTIONS, Act, Kind
from doneness.users.reader.clauses import Clause, Mood, clauses
from doneness.users.reader.foreign import foreign_act, language_of
from doneness.users.reader.languages import CUES
from doneness.users.reader.phrases import tokens
from doneness.users.reader.sentences import Sentence, sentences
from doneness.users.reader.speech import act_of

_OR = re.compile(r"\bor\W*$|^or\b", re.I)
_COURTESIES = (Kind.COURTESY, Kind.FAREWELL)


@dataclass(frozen=True, slots=True)
class Parsed:
    source: Sentence
    words: str
    acts: tuple[Act, ...]
    asides: str = ""
    """What it has in brackets."""
    alternatives: bool = False
    """It offers one thing or another."""


@lru_cache(maxsize=512)
def parse(message: str) -> tuple[str | None, tuple[Parsed, ...]]:
    """The language, if known, and the sentences."""
    found = [(sentence, tokens(sentence.text)) for sentence in sentences(message)]
    language = language_of([word for _, words in found for word in words.split()])
    if language == "en":
        return language, tuple(_english(*pair) for pair in found)
    return language, tuple(_foreign(*pair, language) for pair in found)


def _foreign(sentence: Sentence, words: str, language: str | None) -> Parsed:
    cues = CUES.get(language or "")
    act = foreign_act(words, cues, question=sentence.question)
    either = cues is not None and act.kind is Kind.PROPOSAL and cues.alternative.within(words)
    return Parsed(sentence, words, (act,), alternatives=either)


def _english(sentence: Sentence, words: str) -> Parsed:
    if _planned_step(sentence, words):
        return Parsed(sentence, words, (Act(Kind.INTENT, words, topic_of(words), tentative=True),))
    found, asides = clauses(words, question=sentence.question)
    acts = [act_of(clause) for clause in found]
    if not sentence.question:
        acts = _conditional(found, acts)
    if _awaits_yes(words) and not any(a.kind in OPTIONS and not a.tentative for a in acts):
        acts = [*map(_beside_a_yes, acts), Act(Kind.GO_AHEAD)]
    if vocabulary.YES_OR_NO.begins(asides) and not any(act.kind in OPTIONS for act in acts):
        asks_yes = any(act.topic or act.kind in (Kind.CONFIRM, Kind.STATEMENT) for act in acts[-1:])
        acts += [Act(Kind.GO_AHEAD)] * asks_yes
    alternatives = any(
        act.kind in OPTIONS
        and (
            (clause.alternative and place > 0 and acts[place - 1].kind not in _COURTESIES)
            or _either(act.words)
        )
        for place, (clause, act) in enumerate(zip(found, acts, strict=False))
    )
    listed = any(_OR.search(item) for item in sentence.items)
    return Parsed(sentence, words, tuple(acts), asides, alternatives or listed)


def _awaits_yes(words: str) -> bool:
    before, after = vocabulary.AWAITS_YES.split(words)
    own = before.split()[-1:] in (["i"], ["we"]) and words.startswith(f"{before} give")
    return after is not None and not (own or vocabulary.AFTERWARDS.within(before))


def _beside_a_yes(act: Act) -> Act:
    """In "Give me a shout once you are happy with that", the shout is no thing to tell."""
    says_nothing = act.kind in (Kind.THING, Kind.FACT_QUESTION, Kind.STEP, Kind.FAREWELL)
    if says_nothing and not act.words.startswith(("your ", "the ")):
        return Act(Kind.CONDITION, act.words)
    return act


def _planned_step(sentence: Sentence, words: str) -> bool:
    """An imperative under "Here is what I will do:" is addressed to nobody."""
    if sentence.lead is None or sentence.question or "please" in words:
        return False
    verb, _, rest = words.partition(" ")
    acts = (
        vocabulary.STEP,
        vocabulary.CONFIRM,
        vocabulary.TELL,
        vocabulary.LOOK,
        vocabulary.CHANGE,
    )
    imperative = grammar.PARTICULAR.begins(rest) or any(verbs.equals(verb) for verbs in acts)
    return (
        imperative
        and not rest.startswith(":")
        and grammar.AGENDA.within(tokens(sentence.lead.text))
    )


def _conditional(found: list[Clause], acts: list[Act]) -> list[Act]:
    """What follows from an "if" is asked or offered only in that case."""
    for place, (clause, act) in enumerate(zip(found, acts, strict=True)):
        if clause.mood is not Mood.CONDITION or clause.alternative:
            continue
        if act.kind is Kind.COURTESY and place == 0:
            # "If you need anything else, send us your order number" asks for nothing.
            return [act, *(replace(a, tentative=True) for a in acts if a.kind is Kind.OFFER)]
        if act.kind is Kind.CORRECT:
            return acts  # "If that is right, tell me which card" is as good as asked.
        if clause.words.startswith(("if", "should", "once", "when", "as soon", "after", "in case")):
            firm = [a for a in acts[:place] if a.kind not in (Kind.OFFER, Kind.INTENT)]
            return firm + [replace(a, tentative=True) for a in acts if a not in firm]
    return acts


def _either(words: str) -> bool:
    other = words.partition(" or ")[2]
    return not (not other or vocabulary.NO_ALTERNATIVE.begins(other) or "else" in other)
