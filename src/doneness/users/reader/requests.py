"""Everything that a message asks of the user."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from doneness.core.brief import Fact
from doneness.core.reading import Topic
from doneness.users.reader import grammar, vocabulary
from doneness.users.reader.actions import points_elsewhere, topic_of
from doneness.users.reader.acts import ASKING, OPTIONS, Act, Kind
from doneness.users.reader.names import facts_named, holds, records_named
from doneness.users.reader.parsing import Parsed
from doneness.users.reader.plans import just_planned, referent
from doneness.users.reader.things import (
    side_requests,
    things_asked,
    things_in,
    things_listed,
    unsaid_facts,
)

_MOST = 40
"""Requests in one message. Each may look at all the rest, so this bounds the work."""


@dataclass(slots=True)
class Requests:
    """Collects the requests of one message, clause by clause."""

    message: Sequence[Parsed]
    known: Sequence[Fact]
    facts: list[Fact] = field(default_factory=list)
    unknown: int = 0
    which: bool = False
    check: bool = False
    choice: bool = False
    step: bool = False
    open_choice: bool = False
    """It asks how to proceed, or which option to take."""
    unsure: bool = False
    points_back: bool = False
    """It asks for a go-ahead, which may be for what an earlier message described."""
    count: int = 0
    proposals: list[tuple[Topic, Parsed]] = field(default_factory=list)

    def __bool__(self) -> bool:
        wanted = self.facts, self.unknown, self.which, self.check, self.choice, self.step
        return any(wanted) or bool(self.proposals) or self.unsure

    @property
    def only_choice(self) -> bool:
        return self.choice and not (self.facts or self.unknown or self.which or self.proposals)

    def add(self, act: Act, place: int) -> None:
        sentence = self.message[place]
        self.count += act.kind in ASKING
        if self.count > _MOST:
            self.unsure = True
            return
        match act.kind:
            case Kind.THING:
                self._thing(act, place)
            case Kind.CONFIRM:
                self._confirmation(act, place)
            case Kind.OPEN_QUESTION:
                self._open_question(act.words, place)
            case Kind.MENTION:
                self._mention(act, sentence)
            case Kind.FACT_QUESTION:
                self._fact_question(act.words, sentence)
            case Kind.CHOICE:
                self.choice = True
            case Kind.STEP:
                self._step(act.words)
            case Kind.LOOK:
                self.check = True
            case Kind.VAGUE:
                self.check = self.unsure = True
            case Kind.PROPOSAL:
                self._propose(act.topic, sentence)
            case Kind.GO_AHEAD:
                here, topic = referent(self.message, place)
                self.points_back |= not here
                self._propose(self._own_plan(act) or topic, sentence)
            case Kind.CORRECT:
                self._propose(just_planned(self.message, place), sentence)
        self.choice |= sentence.alternatives and act.kind in OPTIONS

    def add_facts_left_over(self) -> None:
        """Facts named after a request or a colon, where no clause was seen to ask for them."""
        kinds = {act.kind for sentence in self.message for act in sentence.acts}
        if kinds & {Kind.DONE, Kind.FAREWELL, Kind.COURTESY, Kind.REFUSAL} and not any(
            sentence.source.question for sentence in self.message
        ):
            return
        for sentence in self.message:
            asks = self.unknown and any(act.kind in ASKING for act in sentence.acts)
            wanted = sentence.words if asks else sentence.words.partition(" : your ")[2]
            if not any(map(str.isdigit, wanted)) and (asks or not grammar.FINITE.within(wanted)):
                self.facts += things_in(wanted, self.known).facts
        if self.facts:
            self.unknown = 0

    def add_side_requests(self) -> None:
        """What a message that asks also wants, in a blank entry of a list or as an aside."""
        acts = (act for sentence in self.message for act in sentence.acts)
        if not any(act.kind is Kind.GO_AHEAD and not act.tentative for act in acts):
            for sentence in self.message:
                for words in side_requests(sentence):
                    self.facts += things_in(words, self.known).facts

    def _step(self, words: str) -> None:
        """An unlisted verb whose object is a fact asks for it: "Kindly furnish your postcode"."""
        wanted = words.partition(" ")[2]
        again = words.startswith(("try your ", "double-check", "recheck", "resend", "re-"))
        asks = again or (
            wanted.startswith(("your ", "me your ")) and not vocabulary.STEP.begins(words)
        )
        named = things_in(wanted, self.known).facts if asks else []
        self.facts += named
        self.step |= not named

    def _own_plan(self, act: Act) -> Topic | None:
        """As in "Reply YES to cancel"."""
        action = act.words.partition(" to ")[2]
        return topic_of(action) if action and not points_elsewhere(action) else None

    def _propose(self, topic: Topic | None, sentence: Parsed) -> None:
        if topic:
            self.proposals.append((topic, sentence))
        else:
            self.check = True

    def _thing(self, act: Act, place: int) -> None:
        things = things_asked(act, self.message, place, self.known)
        self.facts += things.facts
        introduces_list = self.message[place].source.items and (things.pointer or not act.words)
        if act.tentative and not introduces_list:
            return
        for other in things.others:
            if grammar.WH.begins(other):
                self._open_question(other, place)
            elif vocabulary.CONSENT.begins(other.removeprefix("your ")):
                self.add(Act(Kind.GO_AHEAD), place)
            elif vocabulary.OPTION.within(other):
                self.choice = True
            elif not things.facts or " or " not in act.words:
                self.unknown += 1
        if not (things.facts or things.others or self):
            self.unknown += not any(s.source.question for s in self.message[place + 1 :])

    def _confirmation(self, act: Act, place: int) -> None:
        sentence = self.message[place]
        things = things_asked(act, self.message, place, self.known)
        shown = " ".join([sentence.source.text, *sentence.source.items])
        head = grammar.USE.split(grammar.MODIFIER.split(act.words)[0])[0]
        direct = things_in(act.words, self.known).facts
        unsaid = [fact for fact in things.facts if not holds(shown, fact.value)]
        vague = things.pointer or not act.words
        priced = vocabulary.MONEY.search(shown) and vocabulary.CHANGE.within(head) and not direct
        if priced or vocabulary.CHANGE.ends(head):
            self._propose("change", sentence)
        elif unsaid and (direct or sentence.source.items or "identity" in head):
            self.facts += unsaid
        elif vague and "identity" not in head and not self.facts:
            self.add(Act(Kind.GO_AHEAD), place)
        elif things.facts or any(map(str.isdigit, head or act.words)):
            self.check = True
        elif not vague or not self:
            self._thing(act, place)

    def _mention(self, act: Act, sentence: Parsed) -> None:
        listed = things_listed(sentence.source.items, self.known, summary=False)
        named = facts_named(act.words, self.known) + listed.facts
        self.facts += named
        self.unsure |= not named

    def _open_question(self, words: str, place: int) -> None:
        words = grammar.PURPOSE.split(words)[0]
        named = things_in(words, self.known).facts or facts_named(
            grammar.SOURCE.split(words)[0], self.known
        )
        which = "which" in words.split()[:2]
        if not named and grammar.WHICH_ONE.begins(words) and not vocabulary.OPTION.within(words):
            said = (sentence.words for sentence in self.message[: place + 1])
            named = records_named(" ".join(said), self.known)[-1:]
        elif not named and which:  # "Which recent order?"
            named = records_named(" ".join(words.split()[:3]), self.known)
        self.facts += named
        if named:
            return
        preference = vocabulary.PREFERENCE.within(words)
        offered = grammar.BARE_WHICH.equals(words) or (which and vocabulary.PICKING.within(words))
        option = offered or vocabulary.OPTION.within(words) or (which and bool(self.proposals))
        self.which |= which and not option
        self.choice |= option or (preference and not which)
        self.open_choice |= self.choice and not vocabulary.HELP.within(words)
        self.unknown += not (which or preference or option)

    def _fact_question(self, words: str, sentence: Parsed) -> None:
        asked = grammar.SOURCE.split(words)[0]
        if unsaid := unsaid_facts(asked, self.known, shown=sentence.source.text):
            self.facts += unsaid
        elif " or " in words and grammar.IS_IT.begins(words) and not words.endswith("or not"):
            self.which = True
        else:
            self.check = True
            self.unsure |= self._may_be_about_an_offer(words)

    def _may_be_about_an_offer(self, words: str) -> bool:
        """As "Does that make sense?", which names nothing of its own."""
        acts = (act for sentence in self.message for act in sentence.acts)
        offers = any(act.kind is Kind.OFFER and act.topic == "change" for act in acts)
        own = grammar.OWN_OBJECT.within(words) or any(map(str.isdigit, words))
        return offers and not own and grammar.DEMONSTRATIVE.within(words)
