"""Telling a message's language, and what a sentence does in one that is not English."""

from collections.abc import Sequence

from doneness.core.reading import Topic
from doneness.users.reader.acts import Act, Kind
from doneness.users.reader.languages import COMMON_WORDS, Cues


def language_of(words: Sequence[str]) -> str | None:
    """None where too few words are known."""
    words = [word for word in words if word.isalpha() or "-" in word[1:]]
    scores = {code: sum(map(common.__contains__, words)) for code, common in COMMON_WORDS.items()}
    best = max(scores, key=scores.__getitem__)
    if best != "en" and (scores[best] > 2 or scores[best] * 5 >= len(words)):
        return best
    known = scores["en"] + sum(word.endswith(("ed", "ing")) for word in words)
    latin = sum(map(str.isascii, words)) * 4 >= len(words) * 3
    return "en" if latin and (known >= 4 or known * 5 >= len(words)) else None


def foreign_act(words: str, cues: Cues | None, *, question: bool) -> Act:
    """Word order varies, so a cue counts anywhere in the sentence."""
    if cues is None:
        return Act(Kind.MENTION if question else Kind.UNKNOWN, words)
    offers = question and cues.offer_question.within(words)
    topic = _topic(words, cues)
    if cues.courtesy.within(words) and not (offers and cues.alternative.within(words)):
        return Act(Kind.FAREWELL)
    if question and cues.open_question.begins(words):
        return Act(Kind.CHOICE if offers else Kind.MENTION, words)
    if cues.go_ahead.within(words) and (question or cues.request.within(words)):
        return Act(Kind.GO_AHEAD)
    if offers and topic:
        return Act(Kind.PROPOSAL, words, topic)
    if offers and cues.keep.within(words):
        return Act(Kind.CHOICE)
    if offers and cues.look.within(words) and not cues.request.within(words):
        return Act(Kind.FACT_QUESTION, words)
    if question and cues.correct.within(words):
        return Act(Kind.CORRECT)
    if cues.wait.within(words) and not question:
        return Act(Kind.WAIT)
    if question or cues.request.within(words):
        return Act(Kind.MENTION, words)
    if cues.done.within(words):
        return Act(Kind.DONE)
    return Act(Kind.OFFER, words, topic) if cues.able.within(words) else Act(Kind.UNKNOWN, words)


def _topic(words: str, cues: Cues) -> Topic | None:
    if cues.look.within(words) or cues.keep.within(words):
        return None
    if cues.hand_off.within(words):
        return "handoff"
    return "message" if cues.to_read.within(words) else "change"
