"""Cutting a sentence into clauses, and finding the mood of each."""

import re
from dataclasses import dataclass, replace
from enum import Enum, auto

from doneness.users.reader import grammar, vocabulary
from doneness.users.reader.phrases import tokens
from doneness.users.reader.sentences import Sentence

_ASIDE = re.compile(r" ?\( ([^()]*)\)")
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


def clauses(sentence: Sentence) -> tuple[list[Clause], str]:
    """The clauses, and what the sentence has in brackets."""
    text = tokens(sentence.text)
    asides = " , ".join(aside.strip() for aside in _ASIDE.findall(text))
    parts = _cut(_ASIDE.sub("", text).strip())
    found = [_parse(part, question=sentence.question) for part in parts]
    asking = (Mood.WH_QUESTION, Mood.YES_NO_QUESTION, Mood.REQUEST, Mood.NEED)
    marked = "?" in re.sub(r"\([^()]*\)", "", sentence.text)
    if marked and found and not any(clause.mood in asking for clause in found):
        # Only the question mark asks, as in "You want a refund?" and "And your postcode?".
        found[-1] = replace(found[-1], mood=Mood.YES_NO_QUESTION)
    return found, asides


def _cut(text: str) -> list[str]:
    first, *rest = _JOINT.split(text)
    parts = [first]
    for joint, part in zip(rest[::2], rest[1::2], strict=True):
        if joint[0] == ";" or _begins_clause(part, joint, parts[-1]):
            parts.append(f"or {part}" if joint.endswith("or ") else part)
        else:
            parts[-1] += f" {joint}{part}"
    return [part for part in parts if part]


def _begins_clause(part: str, joint: str, previous: str) -> bool:
    words = _bare(part)
    if not words:
        return False
    after_comma = joint[0] in ",:-"
    if after_comma and (vocabulary.APPROVAL.equals(words) or vocabulary.CORRECTNESS.equals(words)):
        return not joint.endswith(("or ", "and "))
    if part.startswith("please ") or grammar.INVERTED.begins(words) or grammar.WH.begins(words):
        return not words.startswith(("which is ", "which are ", "which will ", "which was "))
    if words.startswith(("i ", "we ", "you ", "if ", "once ", "let me ", "let us ")):
        return True
    if joint == ": " and words.startswith("your "):
        return False
    opening = _bare(previous)
    introductory = not opening or opening.startswith("to ") or grammar.SUBORDINATE.begins(opening)
    if after_comma and introductory and len(joint) == 2 and "," not in opening:
        return True
    if grammar.ABLE.begins(opening) or grammar.INTENT.begins(opening):
        return False  # "I can cancel it and send a new one" asks the user to send nothing.
    if grammar.OFFER_QUESTION.begins(opening) or grammar.WISH.begins(opening):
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
    mood, rest = _mood(words, question=question, polite="please" in whole or "kindly" in whole)
    if mood is Mood.STATEMENT and words and whole.endswith("please"):
        mood = Mood.NEED
    return Clause(mood, rest, whole, whole.startswith(("or ", "alternatively", "otherwise")))


def _mood(words: str, *, question: bool, polite: bool) -> tuple[Mood, str]:
    if (rest := grammar.REQUEST.after(words)) is not None:
        return Mood.REQUEST, grammar.OPENERS.skip(rest)
    if (rest := grammar.NEED.after(words)) is not None and not rest.startswith(("a look", "me to")):
        return Mood.NEED, rest
    if words.startswith("would you ") and _imperative(words.removeprefix("would you ")):
        return Mood.REQUEST, words.removeprefix("would you ")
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
