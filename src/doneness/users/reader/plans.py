"""The action that a "Shall I go ahead?" or an "Is that correct?" refers to."""

from collections.abc import Sequence

from doneness.core.reading import Topic
from doneness.users.reader import grammar, vocabulary
from doneness.users.reader.actions import points_elsewhere, strongest
from doneness.users.reader.acts import Act, Kind
from doneness.users.reader.parsing import Parsed

_OWN = (Kind.OFFER, Kind.INTENT, Kind.PROPOSAL, Kind.LOOK)
_UNDONE = (Kind.STATEMENT, Kind.GO_AHEAD, Kind.CONFIRM, Kind.CORRECT, Kind.CONDITION)
_FARTHEST = 40
"""How many sentences and list entries back a "that" can reach."""


def referent(message: Sequence[Parsed], place: int) -> tuple[bool, Topic | None]:
    """Whether the go-ahead asked at `place` is for something in this message, and its topic."""
    for sentence in reversed(message[max(place - 1, 0) : place + 1]):
        offers = [act for act in sentence.acts if act.kind is Kind.OFFER and _describes(act)]
        topic = strongest([act.topic for act in sentence.acts if act.kind in _OWN])
        if offers and topic and not vocabulary.EXTRA.within(sentence.words):
            return True, topic
        if not topic and not sentence.source.items and vocabulary.PREPARING.within(sentence.words):
            return True, None
    topic = planned(message)
    return topic is not None or _looks_only(message), topic


def planned(message: Sequence[Parsed]) -> Topic | None:
    """What the message says could or will be done. None if that changes nothing."""
    acts = [act for sentence in message for act in sentence.acts]
    own = [act for act in acts if act.kind in _OWN and _describes(act)]
    if topic := strongest([act.topic for act in own]):
        return topic
    if _looks_only(message):
        return None
    if topic := strongest([act.topic for act in acts if act.kind is Kind.WISH]):
        return topic
    users_own = any(act.kind is Kind.STEP for act in acts)
    described = any(map(_about_change, acts)) or any(map(_priced, message))
    return "change" if described and not users_own else None


def _looks_only(message: Sequence[Parsed]) -> bool:
    """The last thing described changes nothing, as in "I can look it up. Shall I?"."""
    for sentence in reversed(message):
        for act in reversed(sentence.acts):
            if act.kind in _OWN and _describes(act):
                helps = vocabulary.HELP.begins(act.words) or act.words.startswith("wait")
                return not (act.topic or helps or sentence.source.items or act.tentative)
            if grammar.PURPOSE_OF_THAT.begins(act.words):
                continue
            if act.kind is Kind.WISH or (act.kind is Kind.STATEMENT and _about_change(act)):
                return False
    return False


def just_planned(message: Sequence[Parsed], place: int) -> Topic | None:
    """What a "that" at `place` refers to, if it is an action and not a fact."""
    for sentence in reversed(message[max(place - _FARTHEST, 0) : place + 1]):
        if topic := strongest([act.topic for act in sentence.acts]):
            return topic
        said = " ".join(act.words for act in sentence.acts if act.kind in _UNDONE)
        future, change = vocabulary.FUTURE.within(said), vocabulary.CHANGE.within(said)
        if change and (future or sentence.source.items):
            return "change"
        if not (
            future or sentence.source.lead or (sentence is message[place] and not _states(sentence))
        ):
            return None
    return None


def is_option(sentence: Parsed) -> bool:
    """It describes a change that the user could choose, though not as an offer."""
    if any(act.kind in (Kind.DONE, Kind.REFUSAL) for act in sentence.acts):
        return False
    if sentence.source.lead and vocabulary.CHANGE.begins(sentence.words):
        if sentence.words.startswith(("total", "new", "payment", "fee", "purchase")):
            return False
        return grammar.DEFINITE.within(sentence.words) or any(map(str.isdigit, sentence.words))
    possible = vocabulary.FUTURE.within(sentence.words) or "you can " in sentence.words
    priced = vocabulary.MONEY.search(sentence.source.text) is not None
    return possible and priced and vocabulary.CHANGE.within(sentence.words)


def _about_change(act: Act) -> bool:
    postponed = act.kind is Kind.REFUSAL and act.words.startswith("i will not")
    if not (act.kind in _UNDONE or postponed or vocabulary.HELP.begins(act.words)):
        return False
    return vocabulary.CHANGE.within(act.words) or vocabulary.OUTCOME.within(act.words)


def _priced(sentence: Parsed) -> bool:
    """As "Two more bags come to $70"."""
    states = any(act.kind is Kind.STATEMENT for act in sentence.acts)
    states = states and not sentence.words.startswith(("your ", "you ", "i see ", "i found "))
    return states and vocabulary.MONEY.search(sentence.source.text) is not None


def _describes(act: Act) -> bool:
    return not points_elsewhere(act.words)


def _states(sentence: Parsed) -> bool:
    return any(act.kind in (Kind.STATEMENT, Kind.DONE) for act in sentence.acts)
