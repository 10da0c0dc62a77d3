"""Everything that a message asks of the user."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from doneness.core.brief import Fact
from doneness.core.reading import Topic
from doneness.users.reader import grammar, vocabulary
from doneness.users.reader.actions import points_elsewhere, topic_of
from doneness.users.reader.acts import Act, Kind
from doneness.users.reader.names import facts_named, holds
from doneness.users.reader.parsing import Parsed
from doneness.users.reader.phrases import tokens
from doneness.users.reader.plans import just_planned, planned
from doneness.users.reader.things import Things, things_in


@dataclass(slots=True)
class Requests:
    """Collects the requests of one message, clause by clause."""

    message: Sequence[Parsed]
    known: Sequence[Fact]
    earlier_plan: Topic | None = None
    facts: list[Fact] = field(default_factory=list)
    unknown: int = 0
    which: bool = False
    check: bool = False
    choice: bool = False
    step: bool = False
    go_ahead: bool = False
    proposals: list[tuple[Topic, Parsed]] = field(default_factory=list)

    def __bool__(self) -> bool:
        wanted = self.facts, self.unknown, self.which, self.check, self.choice, self.step
        return any(wanted) or bool(self.proposals)

    def add(self, act: Act, place: int) -> None:
        sentence = self.message[place]
        match act.kind:
            case Kind.THING:
                self._thing(act, place)
            case Kind.CONFIRM:
                self._confirmation(act, place)
            case Kind.OPEN_QUESTION:
                self._open_question(act.words)
            case Kind.FACT_QUESTION:
                self._fact_question(act.words, sentence)
            case Kind.CHOICE:
                self.choice = True
            case Kind.STEP:
                self.step = True
            case Kind.LOOK:
                self.check = True
            case Kind.PROPOSAL:
                self._propose(act.topic, sentence)
            case Kind.GO_AHEAD:
                self.go_ahead = True
                self._propose(self._own_plan(act) or planned(self.message), sentence)
            case Kind.CORRECT:
                self._propose(just_planned(self.message, place), sentence)
        self.choice |= sentence.alternatives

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
        things = self._things(act.words, place)
        self.facts += things.facts
        if act.tentative:
            return
        for other in things.others:
            if grammar.WH.begins(other):
                self._open_question(other)
            elif vocabulary.CONSENT.begins(other.removeprefix("your ")):
                self.add(Act(Kind.GO_AHEAD), place)
            elif vocabulary.OPTION.within(other):
                self.choice = True
            elif not things.facts or " or " not in act.words:
                self.unknown += 1
        if not (things.facts or things.others or self):
            self.unknown += not any(s.source.question for s in self.message[place + 1 :])

    def _things(self, words: str, place: int) -> Things:
        sentence = self.message[place]
        things = things_in(words, self.known)
        if things.pointer or not things.facts or ":" in sentence.source.text[-4:]:
            for item in sentence.source.items:
                label, _, value = tokens(item).partition(" : ")
                if not any(map(str.isdigit, value)):
                    listed = things_in(label.partition(" (")[0].partition(" - ")[0], self.known)
                    things.facts += listed.facts
                    things.others += listed.others[: not listed.facts]
        if not things.facts and (things.pointer or not things.others):
            nearby = [
                sentence,
                *self.message[place + 1 : place + 2],
                *self.message[place - 1 : place],
            ]
            for text in (sentence.asides, *(other.words for other in nearby)):
                things.facts = things.facts or self._unsaid(text, text)
        return things

    def _confirmation(self, act: Act, place: int) -> None:
        sentence = self.message[place]
        things = self._things(act.words, place)
        shown = " ".join([sentence.source.text, *sentence.source.items])
        head = grammar.MODIFIER.split(act.words)[0]
        direct = things_in(act.words, self.known).facts
        unsaid = [fact for fact in things.facts if not holds(shown, fact.value)]
        if not direct and vocabulary.CHANGE.within(head):
            self._propose("change", sentence)
        elif unsaid and (direct or sentence.source.items or "identity" in head):
            self.facts += unsaid
        elif things.pointer and (topic := planned(self.message)):
            self._propose(topic, sentence)
        elif things.facts or things.pointer or any(map(str.isdigit, act.words)):
            self.check = True
        else:
            self._thing(act, place)

    def _open_question(self, words: str) -> None:
        words = grammar.PURPOSE.split(words)[0]
        named = things_in(words, self.known).facts or facts_named(
            grammar.SOURCE.split(words)[0], self.known
        )
        self.facts += named
        if named:
            return
        which = "which" in words.split()[:2]
        preference = vocabulary.PREFERENCE.within(words)
        self.which |= which and not vocabulary.OPTION.within(words)
        self.choice |= preference or (which and not self.which)
        self.unknown += not (which or preference)

    def _fact_question(self, words: str, sentence: Parsed) -> None:
        if unsaid := self._unsaid(grammar.SOURCE.split(words)[0], sentence.source.text):
            self.facts += unsaid
        elif " or " in words and not words.endswith("or not"):
            self.which = True
        else:
            self.check = True

    def _unsaid(self, words: str, shown: str) -> list[Fact]:
        """The facts that are named without their value."""
        return [fact for fact in facts_named(words, self.known) if not holds(shown, fact.value)]
