"""Which of the user's facts a request asks for."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from doneness.core.brief import Fact
from doneness.users.reader import grammar, vocabulary
from doneness.users.reader.acts import Act, Kind
from doneness.users.reader.names import facts_named, holds
from doneness.users.reader.parsing import Parsed
from doneness.users.reader.phrases import tokens

_NEXT_THING = re.compile(r" (?:[,:;-] )?(?:and|or|&|plus|along with|as well as) | [,:;-] ")


_AFTER_PURPOSE = re.compile(r" (?:, and|,|and|:) ((?:your|the) .*)")


@dataclass(slots=True)
class Things:
    facts: list[Fact] = field(default_factory=list)
    others: list[str] = field(default_factory=list)
    """The noun phrases that name no fact."""
    pointer: bool = False
    """Some phrase, such as "these details", stands for things that are named nearby."""


def things_asked(act: Act, message: Sequence[Parsed], place: int, facts: Sequence[Fact]) -> Things:
    """Also from the list that follows and, for "these details", from the sentences around."""
    sentence = message[place]
    things = things_in(act.words, facts)
    if things.pointer or not things.facts or sentence.words.endswith(":"):
        later = (act for after in message[place:] for act in after.acts if not act.tentative)
        summary = act.kind is Kind.CONFIRM or any(act.kind is Kind.GO_AHEAD for act in later)
        listed = things_listed(sentence.source.items, facts, summary=summary)
        things.facts += listed.facts
        things.others += listed.others
    if things.facts or sentence.source.items:
        return things
    nearby = []
    if " you have " in sentence.words and act.words.partition(" ")[0] in ("", "it", "them", "that"):
        nearby.append(sentence.words)  # "If you have the number, send it."
    if things.pointer:
        before = [] if act.tentative else [sentence, *message[place - 1 : place]]
        around = [*message[place + 1 : place + 2], *before]
        nearby.append(sentence.asides)
        nearby += (s.words for s in around if s is sentence or not s.source.question)
    things.facts = next(filter(None, (unsaid_facts(t, facts, shown=t) for t in nearby)), [])
    return things


def side_requests(sentence: Parsed) -> Iterator[str]:
    """Noun phrases such as "Postcode:", "(or your postcode)" and "if you have your postcode"."""
    label, _, value = sentence.words.partition(" (")[0].partition(" :")
    label = grammar.FOR_WHAT.split(label.partition(" - ")[0])[0]
    blank = not (value or any(map(str.isdigit, label)) or grammar.FINITE.within(label))
    if sentence.source.lead and blank and len(label.split()) < 9:
        yield label
    if sentence.asides.startswith(("or ", "please ")):
        yield sentence.asides.removeprefix("or ")
    for act in sentence.acts:
        if act.kind is Kind.CONDITION and act.words.startswith("if you have the "):
            yield act.words.removeprefix("if you have ")
        elif act.kind is not Kind.STATEMENT and " or " in act.words:
            yield grammar.USING.after(act.words) or ""


def unsaid_facts(words: str, facts: Sequence[Fact], *, shown: str) -> list[Fact]:
    """The facts that the words name, unless their value is `shown`."""
    return [fact for fact in facts_named(words, facts) if not holds(shown, fact.value)]


def things_in(words: str, facts: Sequence[Fact]) -> Things:
    """Read a list of noun phrases. Only the head of each is asked for."""
    things = Things()
    words, purpose = grammar.USE.split(words)
    if more := _AFTER_PURPOSE.search(purpose or ""):
        words += f" , {grammar.USE.split(more[1])[0]}"
    for phrase in _NEXT_THING.split(words.replace("first and last", "full")):
        phrase = grammar.SOURCE.split(phrase)[0]
        head = grammar.MODIFIER.split(phrase)[0]
        if named := _named(phrase, head, facts):
            things.facts += named
        elif vocabulary.POINTER.ends((head or phrase).removesuffix(" first")):
            things.pointer = True
        elif head and not grammar.SUBORDINATE.begins(phrase):
            things.others.append(phrase)
    return things


def things_listed(items: Sequence[str], facts: Sequence[Fact], *, summary: bool) -> Things:
    """An entry with a value, as in "Refund: $20", tells. So may any entry of a `summary`."""
    things = Things()
    entries = [tokens(item).partition(" (")[0].partition(" :") for item in items]
    summary = summary and any(value for _, _, value in entries)
    for label, _, value in entries:
        if label.startswith("your ") or not (summary or any(map(str.isdigit, value))):
            entry = things_in(label.partition(" - ")[0], facts)
            things.facts += entry.facts
            things.others += entry.others[: not entry.facts]
    return things


def _named(phrase: str, head: str, facts: Sequence[Fact]) -> list[Fact]:
    anywhere = facts_named(phrase, facts)
    if len(anywhere) < 2:
        return anywhere
    return [fact for fact in facts_named(head, facts) if fact in anywhere] or anywhere[:1]
