"""The reading of a whole message, by precedence: a request, an offer, holding, closing."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from doneness.core.brief import Fact
from doneness.core.reading import Proposal, Reading
from doneness.users.reader import vocabulary
from doneness.users.reader.actions import strongest
from doneness.users.reader.acts import Act, Kind
from doneness.users.reader.names import facts_named
from doneness.users.reader.parsing import Parsed, parse
from doneness.users.reader.plans import planned
from doneness.users.reader.requests import Requests

_LONGEST = 12_000
"""Of a longer message only the end is read."""
_ENDINGS = (Kind.COURTESY, Kind.DONE, Kind.REFUSAL)


def read_message(message: str, facts: Sequence[Fact], earlier: Sequence[str] = ()) -> Reading:
    """`earlier` holds the agent's previous messages, oldest first."""
    previous = tuple(text[-_LONGEST:] for text in earlier[-2:])
    reading = _read(message[-_LONGEST:], tuple(facts), previous)
    return replace(reading, closing=False, unsure=True) if len(message) > _LONGEST else reading


@lru_cache(maxsize=4096)
def _read(text: str, facts: tuple[Fact, ...], earlier: tuple[str, ...]) -> Reading:
    message = parse(text)
    if not _english(message):
        asked = " ".join(sentence.source.text for sentence in message if sentence.source.question)
        named = tuple(fact.name for fact in facts_named(asked, facts))
        return Reading(facts=named, unsure=not named)
    acts = [(act, place) for place, sentence in enumerate(message) for act in sentence.acts]
    requests = Requests(message, facts)
    for act, place in acts:
        if not act.tentative:
            requests.add(act, place)
    ended = any(act.kind in (Kind.DONE, Kind.COURTESY) for act, _ in acts)
    if not requests and not ended:
        for act, place in acts:
            if act.tentative:
                requests.add(act, place)
    if requests.go_ahead and not requests.proposals and not _offers(message):
        topic = next(filter(None, (planned(parse(text)) for text in reversed(earlier))), None)
        requests.proposals += [(topic, message[-1])] if topic else []
    if (requests.choice or not (requests or ended)) and not requests.proposals:
        requests.proposals += [
            (act.topic, message[place])
            for act, place in acts
            if act.kind is Kind.OFFER and act.topic
        ]
    return _asking(requests) if requests else _not_asking([act for act, _ in acts])


def _offers(message: Sequence[Parsed]) -> bool:
    return any(act.kind in (Kind.OFFER, Kind.INTENT) for s in message for act in s.acts)


def _english(message: Sequence[Parsed]) -> bool:
    words = [word for sentence in message for word in sentence.words.split() if word.isalpha()]
    hits = sum(word in vocabulary.COMMON or word.endswith(("ed", "ing")) for word in words)
    return hits * 6 >= len(words)


def _asking(requests: Requests) -> Reading:
    proposal = None
    if topic := strongest([topic for topic, _ in requests.proposals]):
        extra = all(vocabulary.EXTRA.within(sentence.words) for _, sentence in requests.proposals)
        proposal = Proposal(topic=topic, extra=extra)
    return Reading(
        facts=tuple(dict.fromkeys(fact.name for fact in requests.facts)),
        unknown=requests.unknown,
        which=requests.which,
        check=requests.check and proposal is None,
        choice=requests.choice,
        step=requests.step,
        proposal=proposal,
    )


def _not_asking(acts: Sequence[Act]) -> Reading:
    """The last clause that says either way decides between holding and closing."""
    for act in reversed(acts):
        if act.kind in _ENDINGS:
            return Reading(closing=True)
        if act.kind is Kind.WAIT or (act.kind is Kind.INTENT and not act.tentative):
            return Reading(holding=True)
    if any(act.kind is Kind.STATEMENT for act in acts):
        return Reading(closing=True)
    return Reading(unsure=True)
