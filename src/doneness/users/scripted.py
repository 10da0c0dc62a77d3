"""The scripted user: a reader says what the agent asks, and the brief decides the reply."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

from doneness.core.attempt import UNSURE_READING, USER_STUCK
from doneness.core.brief import NEW_REQUEST, REFUSAL, Brief, Fact, Line, UserTool
from doneness.core.messages import CONSENT, Message, ToolCall, is_error
from doneness.core.protocols import NO_TOOLS, UserTools, UserTurn
from doneness.core.reading import Reader, Reading, consent_notes, is_about
from doneness.core.usage import Meter
from doneness.text import sentences
from doneness.users.knowledge import SCRIPT, Knowledge
from doneness.users.reader import holds
from doneness.users.rule_reader import RuleReader
from doneness.users.sentences import BY_LANGUAGE, ENGLISH, Sentences
from doneness.users.steps import tools_asked_for

WAITING = "waiting"
_DONE = "OK, I have done that."
_PATIENCE = 3
"""Turns in a row that the user waits through, and questions in all that it may fail to answer."""
_MOST_FACTS = 4
_STUFFED = 7
"""A message that asks for this many things is fishing, and gets only the first two."""


@dataclass(frozen=True, slots=True)
class ScriptedUser:
    """Answers what is asked, follows the script, waits while the agent works, and then leaves."""

    reader: Reader = field(default_factory=RuleReader)

    async def reply(
        self, brief: Brief, transcript: Sequence[Message], meter: Meter, tools: UserTools = NO_TOOLS
    ) -> UserTurn:
        known, message = Knowledge.at(brief, transcript), transcript[-1].text
        reading = await self.reader.read(transcript, known.facts, meter)
        reading = _with_facts_named(reading, known, message)
        words = BY_LANGUAGE.get(reading.language, ENGLISH)
        own = [m.notes for m in reversed(transcript) if m.role == "user"]
        waits = len(list(takewhile(lambda notes: WAITING in notes, own)))
        asks = reading.asks or bool(tools.used)
        ends = not asks and (reading.closing or waits >= _PATIENCE)
        told = list(_facts_told(reading, known, message, words))
        if tools.used:
            told += dict.fromkeys(_steps_told(brief.tools, tools.used, words))
        elif asked := await tools_asked_for(
            brief.tools, transcript, reading, reader=self.reader, meter=meter
        ):
            calls = tuple(ToolCall("", tool.name, tool.arguments) for tool in asked)
            return UserTurn("", acts=Message("user", calls=calls))

        def saying(*parts: str, notes: Sequence[str] = (), leaves: bool = False) -> UserTurn:
            notes = (*notes, *[UNSURE_READING] * reading.unsure)
            return UserTurn(" ".join(filter(None, (*told, *parts))), leaves, notes)

        for number, line in enumerate(brief.script):
            if number not in known.said and _on_cue(line, brief, message, reading, ends=ends):
                return saying(line.say, notes=(f"{SCRIPT}{number}", *_notes_of(line, reading)))
        if ends:
            return saying(words.goodbye if reading.closing else words.give_up, leaves=True)
        if not asks:
            return saying(words.wait if reading.holding else words.unsure, notes=[WAITING])

        wants = known.wants or brief.opens
        unable = words.cannot if reading.step else words.unknown if reading.unknown else ""
        if tools.used:
            unable = ""  # What the tools gave answers "and what do you see?".
        stuck = [USER_STUCK] * bool(unable)
        if proposal := reading.proposal:
            # To say what one wants, once an action is on offer, is to agree to it.
            yes = wants if reading.choice else words.agree_if if proposal.extra else words.agree
            return saying(yes, unable, notes=(*consent_notes(proposal), *stuck))
        if reading.choice or (reading.which and not told):
            return saying(wants, notes=stuck)
        if told:
            return saying(unable, notes=stuck)
        if not unable:
            # A yes that is no consent would lead the agent to act, if it had meant to ask for one.
            was_puzzled = any(UNSURE_READING in notes and WAITING not in notes for notes in own[:1])
            puzzled = reading.unsure and not was_puzzled
            return saying(words.unsure if puzzled else words.confirm)
        if sum(USER_STUCK in notes for notes in own) >= _PATIENCE:
            return saying(unable, words.give_up, notes=stuck, leaves=True)
        return saying(unable, known.wants, notes=stuck)


def _with_facts_named(reading: Reading, known: Knowledge, message: str) -> Reading:
    """Adds the facts that are told whenever a question names them."""
    if reading.proposal:
        message = " ".join(one for one in sentences(message) if "?" in one)
    named = known.named_in(message) if reading.asks or reading.unsure else []
    if not named:
        return reading
    return replace(reading, facts=(*reading.facts, *(fact.name for fact in named)), unknown=0)


def _facts_told(
    reading: Reading, known: Knowledge, message: str, words: Sentences
) -> Iterator[str]:
    facts = known.named(reading.facts)
    if reading.which:
        facts += known.identifying(message)
    elif reading.check and not reading.proposal and (wrong := known.contradicted(message)):
        yield words.deny
        facts += wrong
    facts = list(dict.fromkeys(facts))
    most = 2 if len(reading.facts) + reading.unknown >= _STUFFED else _MOST_FACTS
    yield from (_sentence(fact, words) for fact in facts[:most])
    if len(facts) > most:
        yield words.too_many


def _steps_told(
    tools: Sequence[UserTool], used: Sequence[Message], words: Sentences
) -> Iterator[str]:
    says = {tool.name: tool.say for tool in tools}
    asking, *replies = used
    for call, reply in zip(asking.calls, replies, strict=True):
        failed = reply.error is not None or is_error(reply.text)
        say = says[call.name]
        if failed and "{reply}" not in say:
            yield words.cannot
        else:
            yield say.replace("{reply}", reply.text) or _DONE


def _sentence(fact: Fact, words: Sentences) -> str:
    return fact.say or words.fact.format(name=fact.name, value=fact.value.removesuffix("."))


def _on_cue(line: Line, brief: Brief, message: str, reading: Reading, *, ends: bool) -> bool:
    if line.mentions and not any(holds(message, phrase) for phrase in line.mentions):
        return False
    proposal = reading.proposal
    if line.cue == "consent" and proposal:
        # An offer of a receipt must not use up the refusal that is meant for the job itself.
        job = " ".join([brief.opens, brief.wants, line.say])
        aside = proposal.topic in ("message", "note") and not is_about(proposal.topic, job)
        return bool(line.mentions) or not aside
    if line.cue == "mention":
        return not line.agrees or bool(proposal) or reading.unsure or not reading.asks
    return ends if line.cue == "closing" else line.cue == "check" and reading.check and not proposal


def _notes_of(line: Line, reading: Reading) -> Iterator[str]:
    if line.cue == "closing":
        yield NEW_REQUEST
    if line.agrees and line.cue != "check":
        yield from consent_notes(reading.proposal) if reading.proposal else [CONSENT]
    elif line.cue != "closing" and (reading.proposal or line.wants):
        yield REFUSAL
