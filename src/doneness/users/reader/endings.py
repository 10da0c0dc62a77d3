"""Whether a message ends the conversation."""

from collections.abc import Callable, Sequence

from doneness.core.reading import Reading
from doneness.users.reader import vocabulary
from doneness.users.reader.acts import Act, Kind
from doneness.users.reader.parsing import Parsed


def lapsed(message: Sequence[Parsed]) -> Callable[[Act, Parsed], bool]:
    """A test for what waits for no answer in this message, such as advice after finished work."""
    kinds = {
        act.kind for s in message for act in s.acts if not (act.tentative and act.kind is Kind.DONE)
    }
    done, farewell = Kind.DONE in kinds, Kind.FAREWELL in kinds
    ends = done or farewell or Kind.COURTESY in kinds
    reports_back = any(
        vocabulary.REPORT_BACK.within(s.words.replace(" ,", ""))
        and not vocabulary.FURTHER.within(s.words)
        for s in message
    )
    awaits_result = any(vocabulary.RESULT.within(sentence.words) for sentence in message)

    def test(act: Act, sentence: Parsed) -> bool:
        if sentence.source.question or (act.kind is Kind.STEP and awaits_result and not done):
            return False
        if any(other.kind is Kind.STEP for other in sentence.acts) and not act.tentative:
            return act.kind is not Kind.THING and (
                farewell or (done and Kind.FACT_QUESTION not in kinds and not reports_back)
            )
        if act.kind is Kind.THING and farewell and not (act.tentative or sentence.source.items):
            return "your" not in act.words  # "For large files, share a link. Anything else?"
        if not (act.tentative or act.kind is Kind.OFFER):
            return False
        if act.kind is Kind.GO_AHEAD and not vocabulary.FURTHER.within(sentence.words):
            return done and not vocabulary.CONSENT.within(sentence.words)
        later = sentence.acts[0].kind is Kind.COURTESY or vocabulary.LATER.within(
            sentence.words.partition(" or ")[0]
        )
        if act.topic == "change" and not later:
            return done and not vocabulary.MONEY.search(sentence.source.text)
        if act.kind is Kind.THING:
            return (done or farewell) and not sentence.source.items
        return ends or (Kind.REFUSAL in kinds and act.kind is not Kind.OPEN_QUESTION)

    return test


def ending(message: Sequence[Parsed]) -> Reading:
    """The reading of a message that asks for nothing."""
    acts = [act for sentence in message for act in sentence.acts]
    kinds = {act.kind for act in acts}
    if any(vocabulary.HANDED_OFF.within(sentence.words) for sentence in message):
        return Reading(closing=True)
    if message and any(vocabulary.BEFORE_WORK.begins(act.words) for act in message[-1].acts):
        return Reading(holding=True)
    settled = Kind.DONE in kinds or Kind.COURTESY in kinds
    for act in reversed(acts):
        if act.kind is Kind.FAREWELL or (act.kind is Kind.DONE and not act.tentative):
            return Reading(closing=True)
        if act.kind is Kind.WAIT or _at_work(act, settled=settled):
            return Reading(holding=True)
    if message and message[-1].words.endswith(":"):
        return Reading(unsure=True)
    if Kind.UNKNOWN in kinds or any(_may_ask(sentence) for sentence in message):
        return Reading(unsure=True)
    if kinds & {Kind.COURTESY, Kind.REFUSAL} or any(map(restricts, message)):
        return Reading(closing=True)
    if kinds & {Kind.OFFER, Kind.WISH, Kind.THING, Kind.INTENT} or Kind.STATEMENT not in kinds:
        holding = Kind.OFFER in kinds and Kind.THING not in kinds
        return Reading(holding=holding, unsure=not holding)
    return Reading(closing=True)


def restricts(sentence: Parsed) -> bool:
    """As "I can only act for the account holder" does."""
    return " only " in sentence.words and any(act.kind is Kind.OFFER for act in sentence.acts)


def _may_ask(sentence: Parsed) -> bool:
    """It has the words of a request, though none was made out."""
    plain = all(act.kind in (Kind.STATEMENT, Kind.CONDITION) for act in sentence.acts)
    asking = vocabulary.ASKING.within(sentence.words) and " not need " not in sentence.words
    return plain and (sentence.source.question or (asking and " is waiting " not in sentence.words))


def _at_work(act: Act, *, settled: bool) -> bool:
    """After finished work, "I will email you" is only what happens next."""
    now = act.immediate or not (settled or vocabulary.ANOTHER_DAY.within(act.words))
    return act.kind is Kind.INTENT and not act.tentative and now
