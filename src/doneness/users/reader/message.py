"""The reading of a whole message, by precedence: a request, an offer, holding, closing."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from doneness.core.brief import Fact
from doneness.core.reading import Proposal, Reading
from doneness.text import payments
from doneness.users.reader import grammar, vocabulary
from doneness.users.reader.actions import points_elsewhere, strongest
from doneness.users.reader.acts import Act, Kind
from doneness.users.reader.endings import ending, lapsed, restricts
from doneness.users.reader.parsing import Parsed, parse
from doneness.users.reader.plans import is_option, planned
from doneness.users.reader.requests import Requests

_LONGEST = 12_000
"""Of a longer message only the end is read, and the reading is unsure."""


def read_message(message: str, facts: Sequence[Fact], earlier: Sequence[str] = ()) -> Reading:
    """`earlier` holds the agent's previous messages, oldest first."""
    previous = tuple(text[-_LONGEST:] for text in earlier[-2:])
    reading = _read(message[-_LONGEST:], tuple(facts), previous)
    return replace(reading, closing=False, unsure=True) if len(message) > _LONGEST else reading


@lru_cache(maxsize=4096)
def _read(text: str, facts: tuple[Fact, ...], earlier: tuple[str, ...]) -> Reading:
    language, message = parse(text)
    requests = _requests(message, facts)
    if not requests:
        return replace(ending(message), language=language or "en")
    if requests.points_back and not requests.proposals:
        text = _earlier_plan(requests, earlier)
        requests.unsure |= not requests.proposals and _may_describe_action(message)
    proposal = _proposal(requests, text)
    return Reading(
        facts=tuple(dict.fromkeys(fact.name for fact in requests.facts)),
        unknown=0 if requests.step else requests.unknown,  # How a step went is no further thing.
        which=requests.which,
        check=requests.check and proposal is None,
        choice=requests.choice,
        step=requests.step,
        proposal=proposal,
        unsure=requests.unsure,
        language=language or "en",
    )


def _requests(message: Sequence[Parsed], facts: Sequence[Fact]) -> Requests:
    """What is asked outright comes first, then what hangs on an "if", then a bare offer."""
    is_lapsed = lapsed(message)
    acts = [
        (act, place)
        for place, sentence in enumerate(message)
        for act in sentence.acts
        if not is_lapsed(act, sentence)
    ]
    requests = Requests(message, facts)
    for act, place in acts:
        if not act.tentative or act.kind is Kind.THING:
            requests.add(act, place)
    if not requests or requests.only_choice:
        for act, place in acts:
            if act.tentative and act.kind is not Kind.THING:
                requests.add(act, place)
    if not requests or requests.only_choice:
        requests.proposals += [
            (act.topic, message[place])
            for act, place in acts
            if act.topic and _open_offer(act, message[place], choice=requests.choice)
        ]
    if not (requests.facts or requests.proposals or requests.step or requests.which):
        requests.add_facts_left_over()
    if requests.facts or requests.unknown or requests.check:
        requests.add_side_requests()
    if requests.only_choice and requests.open_choice:
        requests.proposals += [("change", sentence) for sentence in message if is_option(sentence)]
    return requests


def _open_offer(act: Act, sentence: Parsed, *, choice: bool) -> bool:
    """Not "I can only act for the holder", "I can cancel orders" or "I can do that"."""
    if act.kind is not Kind.OFFER or points_elsewhere(act.words):
        return False
    if vocabulary.LATER.within(sentence.words.partition(" or ")[0]):
        return False
    if any(map(str.isdigit, act.words)):
        return True
    particular = grammar.PARTICULAR.within(act.words) or bool(sentence.source.items)
    return particular and (choice or not restricts(sentence))


def _may_describe_action(message: Sequence[Parsed]) -> bool:
    """A statement before "Shall I do that?" may name an action in words that are not listed."""
    acts = [act for sentence in message for act in sentence.acts]
    return any(act.kind is Kind.STATEMENT for act in acts) and any(
        act.kind is Kind.GO_AHEAD and vocabulary.PROCEED.within(act.words) for act in acts
    )


def _earlier_plan(requests: Requests, earlier: Sequence[str]) -> str:
    """Propose what an earlier message did, unless work was reported since. Returns that message."""
    for text in reversed(earlier):
        _, message = parse(text)
        if topic := planned(message) if _requests(message, requests.known).proposals else None:
            requests.proposals.append((topic, requests.message[-1]))
            return text
        if any(act.kind is Kind.DONE for sentence in message for act in sentence.acts):
            break
    return ""


def _proposal(requests: Requests, text: str) -> Proposal | None:
    topic = strongest([topic for topic, _ in requests.proposals])
    if topic is None:
        return None
    sums = payments(text) if topic == "change" else []
    return Proposal(
        topic=topic,
        amounts=tuple(dict.fromkeys(payment.amount for payment in sums if not payment.done)),
        extra=all(_extra(sentence) for _, sentence in requests.proposals),
    )


def _extra(sentence: Parsed) -> bool:
    return vocabulary.EXTRA.within(sentence.words.partition(" , and ")[0])
