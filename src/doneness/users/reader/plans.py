"""The action that a "Shall I go ahead?" refers to."""

from collections.abc import Sequence

from doneness.core.reading import Topic
from doneness.users.reader import vocabulary
from doneness.users.reader.actions import points_elsewhere, strongest
from doneness.users.reader.acts import Kind
from doneness.users.reader.parsing import Parsed

_DESCRIBING = (Kind.OFFER, Kind.INTENT, Kind.WISH, Kind.PROPOSAL)
_UNDONE = (Kind.STATEMENT, Kind.GO_AHEAD, Kind.CONFIRM, Kind.CORRECT)


def planned(message: Sequence[Parsed]) -> Topic | None:
    """What the message says could or will be done. None if that changes nothing."""
    acts = [act for sentence in message for act in sentence.acts]
    described = [act for act in acts if act.kind in _DESCRIBING and not points_elsewhere(act.words)]
    own = [act for act in described if act.kind is not Kind.WISH]
    if topic := strongest([act.topic for act in own]):
        return topic
    last = next((act for act in reversed(acts) if act in own or act.kind is Kind.STATEMENT), None)
    if last in own and not vocabulary.HELP.begins(last.words) and len(acts) < 8:
        return None
    if topic := strongest([act.topic for act in described]):
        return topic
    about_change = any(vocabulary.CHANGE.within(act.words) for act in acts if act.kind in _UNDONE)
    return "change" if about_change else None


def just_planned(message: Sequence[Parsed], place: int) -> Topic | None:
    """What "Is that correct?" at `place` refers to, if it is an action and not a fact."""
    for sentence in reversed(message[max(place - 40, 0) : place + 1]):
        acts = [act for act in sentence.acts if act.kind is not Kind.ACKNOWLEDGEMENT or act.words]
        if topic := strongest([act.topic for act in acts if act.kind in _DESCRIBING]):
            return topic
        said = " ".join(act.words for act in acts if act.kind in _UNDONE)
        introduces = sentence.source.items or sentence is message[place]
        if vocabulary.CHANGE.within(said) and (introduces or vocabulary.FUTURE.within(said)):
            return "change"
        bears = vocabulary.FUTURE.within(said) or vocabulary.CHANGE.within(said)
        if not (bears or sentence.source.listed or sentence is message[place]):
            return None
    return None
