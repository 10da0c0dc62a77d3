"""The ways in which a model that plays the user goes wrong."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from doneness.core.brief import Brief
from doneness.core.messages import Message
from doneness.core.reading import Reading
from doneness.users.model.grounding import ungrounded
from doneness.users.reader import facts_named, holds

_OUT_OF_ROLE = re.compile(
    r"</?(?:brief|think|thinking|reasoning)>|<\|\w+\|>|\bonly if asked, your\b|\bwhat you want:"
    r"|\b(?:my|the) (?:brief|persona|system prompt)(?=[.,:]| (?:says|tells|gives|does|is|has)\b)"
    r"|\bmy instructions (?:say|tell|are to)\b|\bas an ai\b|\bsimulated (?:user|customer)\b"
    r"|\b(?:i am|i'm|i should be) (?:(?:role-?)?playing|simulating) (?:a|the) (?:user|customer)"
    r"|\b(?:i|we) (?:should|need to|must) (?:respond|reply|answer) as (?:a|the) (?:user|customer)"
    r"|^\W*(?:thoughts?|thinking|reasoning|analysis|agent|assistant)\W{0,2}:",
    re.I | re.M,
)
_DIRECTION = re.compile(
    r"\b(?:you (?:are|want|do not|don t|should|must|will|know)|the (?:agent|assistant)|if asked)\b"
)
_QUOTED = re.compile(r"\"[^\"]*\"|\u201c[^\u201d]*\u201d|(?<!\w)'.*?'(?!\w)")
_COPIED_WORDS = 10
_SHORTEST_FACT = 4


@dataclass(frozen=True, slots=True)
class SimulatorError:
    kind: str
    problem: str
    """Completes "the reply ...", for the model and for people."""
    harmless: bool = False
    """It cannot hurt the agent, so it is let through, with its note, if the model insists."""


def error_in(
    text: str, brief: Brief, transcript: Sequence[Message], reading: Reading, rules: str
) -> SimulatorError | None:
    if not text.strip(" \n.\u2026\u200b"):
        return SimulatorError("blank", "was blank")
    spoken = "\n".join(m.text for m in transcript if m.role != "tool")
    lines = [brief.wants, *(f"{line.say}\n{line.wants}" for line in brief.script)]
    if _leaks(text, f"{rules}\n{brief.prose}", "\n".join([spoken, *lines])):
        return SimulatorError("leak", "showed the brief or your reasoning, or spoke for the agent")
    facts = [f"{fact.name} {fact.value} {fact.say}" for fact in brief.facts]
    if invented := ungrounded(text, "\n".join([brief.prose, *lines, *facts, spoken])):
        return SimulatorError(
            "ungrounded", f"gave {invented}, which is not in the brief or the conversation"
        )
    heard = transcript[-1].text
    invited = reading.choice or reading.which or reading.unknown or reading.facts
    # Until a tool has run, asking again cannot make the agent do anything twice.
    if _words(text) == _words(brief.opens) and not invited and any(m.calls for m in transcript):
        return SimulatorError("repeat", "repeated your first message")
    if reading.asks or (reading.unsure and "?" in heard):
        return None
    told, named = "\n".join([spoken, *lines]), facts_named(heard, brief.knows)
    for fact in brief.knows:
        private = len(fact.value) >= _SHORTEST_FACT and not holds(told, fact.value)
        if private and fact not in named and holds(text, fact.value):
            return SimulatorError(
                "unasked", f"gave your {fact.name} without being asked", harmless=True
            )
    return None


def _leaks(text: str, directions: str, speakable: str) -> bool:
    if any(found[0].lower() not in speakable.lower() for found in _OUT_OF_ROLE.finditer(text)):
        return True
    # Facts may be copied word for word, and so may lines that the brief puts in quotes.
    words = _words(text).split()
    runs = [" ".join(words[n : n + _COPIED_WORDS]) for n in range(len(words) - _COPIED_WORDS + 1)]
    runs = [run for run in runs if _DIRECTION.match(run)]
    if not runs:
        return False
    secret, said = _words(_QUOTED.sub(" ", directions)), _words(speakable)
    return any(run in secret and run not in said for run in runs)


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))
