"""Cutting a sentence into clauses, and finding the mood of each."""

import re
from dataclasses import dataclass, replace
from enum import Enum, auto

from doneness.users.reader import grammar, vocabulary

_ASIDE = re.compile(r" ?\( ([^()]*)\)")
_NO_COMMA = re.compile(
    r"^((?:to|before|if|once|for) \w+[^,:;]*?)"
    r" (?=(?:i|we) (?:will|need|can|would|just)|please|(?:could|can) you)"
)
_AWAITED = re.compile(
    r"(?<=\w)(?<! and) (?=(?:once|as soon as|until|after|when)"
    r" (?:you (?:have )?(?:confirm|give|say|agree|approve|reply)|(?:i|we) have your))"
    r"|(?<=\w) (?=if you (?:give|send|tell|provide|share) (?:me |us )?your)"
    r"|(?<=\w) (?=so (?:i|we) will )"
)
_MOST_JOINTS = 40
_JOINT = re.compile(r" ((?:[,;:-] )(?:(?:and|or|but|so) )?|(?:and|or|but) )")


class Mood(Enum):
    WH_QUESTION = auto()
    YES_NO_QUESTION = auto()
    REQUEST = auto()
    """The user is to do what `words` say."""
    NEED = auto()
    """The agent wants the thing that `words` name."""
    CONDITION = auto()
    STATEMENT = auto()


@dataclass(frozen=True, slots=True)
class Clause:
    mood: Mood
    words: str
    """Without openers, adverbs and, in a request or need, the words that make it one."""
    whole: str
    alternative: bool = False
    """It begins with "or"."""


def clauses(text: str, *, question: bool) -> tuple[list[Clause], str]:
    """The clauses of a sentence from `tokens`, and what it has in brackets."""
    asides = " , ".join(aside.strip() for aside in _ASIDE.findall(text))
    parts = _cut(_ASIDE.sub("", text).strip() or asides)
    found: list[Clause] = []
    for part in parts:
        clause = _parse(part, question=question)
        continues = found and found[-1].mood in (Mood.REQUEST, Mood.NEED, Mood.WH_QUESTION)
        if continues and clause.mood is Mood.STATEMENT and grammar.WH.begins(clause.words):
            clause = replace(clause, mood=Mood.WH_QUESTION)  # "Tell me when, and which card."
        found.append(clause)
    if question and found and all(c.mood in (Mood.CONDITION, Mood.STATEMENT) for c in found):
        # Only the question mark asks, as in "You want a refund?" and "And your postcode?".
        found[-1] = replace(found[-1], mood=Mood.YES_NO_QUESTION)
    return found, asides


def _cut(text: str) -> list[str]:
    first, *rest = _JOINT.split(_AWAITED.sub(" , ", _NO_COMMA.sub(r"\1 , ", text)), _MOST_JOINTS)
    parts = [first]
    for joint, part in zip(rest[::2], rest[1::2], strict=True):
        if joint[0] == ";" or _begins_clause(part, joint, parts[-1]):
            parts.append(f"or {part}" if joint.endswith("or ") else part)
        elif _shares_subject(part, joint, parts[-1]):
            parts.append(f"i {part}")
        else:
            parts[-1] += f" {joint}{part}"
    return [part for part in parts if part]


def _shares_subject(part: str, joint: str, previous: str) -> bool:
    """A report goes on to a plan, as in "I have checked and will cancel it"."""
    report, plan = _bare(previous), _bare(f"i {part}")
    if not (joint.endswith(("and ", "but ", "so ")) and report.startswith(("i ", "we "))):
        return False
    frames = (grammar.ABLE, grammar.INTENT)
    return any(f.begins(plan) for f in frames) and not any(f.within(report) for f in frames)


def _begins_clause(part: str, joint: str, previous: str) -> bool:
    words = _bare(part)
    if not words:
        return False
    after_comma = joint[0] in ",:-"
    if after_comma and (vocabulary.APPROVAL.equals(words) or vocabulary.CORRECTNESS.equals(words)):
        return not joint.endswith(("or ", "and "))
    if (
        part.startswith(("please ", "is not it"))
        or grammar.INVERTED.begins(words)
        or grammar.WH.begins(words)
    ):
        return not words.startswith(("which is ", "which are ", "which will ", "which was "))
    if words.startswith(("i ", "we ", "you ", "let me ", "let us ")) or grammar.AWAITING.begins(
        words
    ):
        return True
    if after_comma and vocabulary.WAIT.begins(words):
        return True
    verb = words.partition(" ")[0]
    if after_comma and verb.endswith("ing") and vocabulary.ACKNOWLEDGEMENT.begins(previous):
        return True  # "Sorry for the wait, still checking."
    if joint == ": " and words.startswith("your "):
        return False
    opening = _bare(previous)
    introductory = not opening or opening.startswith("to ") or grammar.SUBORDINATE.begins(opening)
    if after_comma and introductory and len(joint) == 2 and "," not in opening:
        return True
    if grammar.ABLE.begins(opening) or (
        grammar.INTENT.begins(opening) and not _imperative(opening)
    ):
        return False  # "I can cancel it and send a new one" asks the user to send nothing.
    if grammar.OFFER_QUESTION.begins(opening) or grammar.WISH.begins(opening):
        return False
    if not after_comma and " so i " in opening:
        return False
    return _imperative(words) or grammar.OFFER_QUESTION.begins(words)


def _bare(text: str) -> str:
    words = " ".join(word for word in text.split() if word not in grammar.ADVERBS).strip(",:- ")
    return words if words.startswith(("first name", "ok to", "ok if", "ok for")) else _opened(words)


def _opened(words: str) -> str:
    return grammar.OPENERS.skip(words) or ("ok" if words.endswith("ok") else "")


def _imperative(words: str) -> bool:
    for verbs in (vocabulary.TELL, vocabulary.CONFIRM, vocabulary.CHOOSE):
        if (rest := verbs.after(words)) is not None:
            # "State", "name" and "type" are nouns unless an object follows.
            noun = words.startswith(("state", "name", "type", "list", "quote", "answer", "include"))
            objects = (grammar.DETERMINER, grammar.WH, vocabulary.CONSENT)
            return not noun or any(phrases.begins(rest) for phrases in objects)
    return False


def _parse(whole: str, *, question: bool) -> Clause:
    words = _bare(whole)
    mood, rest = _mood(
        words,
        question=question,
        polite="please" in whole or "kindly" in whole or grammar.JUST_DO.begins(whole),
    )
    verbs = (
        vocabulary.STEP,
        vocabulary.WAIT,
        vocabulary.ADVICE,
        vocabulary.CONFIRM,
        vocabulary.TELL,
    )
    bare = words and rest == words and mood in (Mood.STATEMENT, Mood.REQUEST)
    if (
        bare
        and whole.endswith("please")
        and words != "hold"
        and not any(v.begins(words) for v in verbs)
    ):
        mood = Mood.NEED  # "Order number, please."
    return Clause(mood, rest, whole, whole.startswith(("or ", "alternatively", "otherwise")))


def _mood(words: str, *, question: bool, polite: bool) -> tuple[Mood, str]:
    if (rest := grammar.REQUEST.after(words)) is not None and not grammar.NO_REQUEST.begins(rest):
        return Mood.REQUEST, grammar.OPENERS.skip(rest)
    if (rest := grammar.NEED.after(words)) is not None and not grammar.NO_NEED.begins(rest):
        return Mood.NEED, rest
    if (rest := grammar.SUGGESTION.after(words)) and _imperative(rest):
        return Mood.REQUEST, rest
    if grammar.WH.begins(words) and question and not words.startswith(("how about", "when you")):
        return Mood.WH_QUESTION, words
    if grammar.SUBORDINATE.begins(words) or words.startswith("to "):
        return Mood.CONDITION, words
    if question and (grammar.AUXILIARY.begins(words) or grammar.OFFER_QUESTION.begins(words)):
        return Mood.YES_NO_QUESTION, words
    if words.startswith(("shall i ", "would you ", "do you ", "should i ", "is there ", "may i ")):
        return Mood.YES_NO_QUESTION, words
    if words.startswith(("what is your ", "what are your ")):
        return Mood.WH_QUESTION, words
    if _imperative(words):
        return Mood.REQUEST, words
    nominal = grammar.DETERMINER.begins(words) or grammar.SUBJECT.begins(words)
    if polite and words and not nominal and not question:
        return Mood.REQUEST, words
    return Mood.STATEMENT, words
