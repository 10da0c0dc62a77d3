"""A user that needs no model."""

from collections.abc import Sequence
from dataclasses import dataclass

from doneness.core.attempt import USER_STUCK
from doneness.core.brief import Brief, Fact, Line
from doneness.core.messages import CONSENT, Message
from doneness.core.protocols import UserTurn
from doneness.core.usage import Meter
from doneness.users.scripted_reading import Ask, asks_in, facts_named, holds, holds_any

_GOODBYE = UserTurn("No, that is all. Thank you, goodbye.", leaves=True)
_YES = "Yes, please go ahead."
_CANNOT_SAY = "Sorry, I can't tell you that."
_MOST_STUCK = 3


@dataclass(frozen=True, slots=True)
class ScriptedUser:
    """Answers what is asked, follows the script, and leaves when nothing is asked."""

    async def reply(self, brief: Brief, transcript: Sequence[Message], meter: Meter) -> UserTurn:
        message = transcript[-1].text
        earlier = [m for m in transcript if m.role == "user"]
        asks = [ask for ask in asks_in(message) if not ask.is_courtesy]
        due = [
            (number, line)
            for number, line in enumerate(brief.script)
            if not any(f"script:{number}" in m.notes for m in earlier)
            and (not line.mentions or holds_any(message, line.mentions))
        ]
        facts, others = _sorted_asks(asks, brief)
        proposed = any(ask.is_proposal for ask in others)
        texts = [f"My {fact.name}: {fact.value}." for fact in facts]
        for number, line in due:
            if _on_cue(line, asked=bool(asks), proposed=proposed):
                notes = (f"script:{number}", *([CONSENT] if line.agrees else []))
                return UserTurn(" ".join([*texts, line.say]), notes=notes)
        if not asks:
            return _GOODBYE
        if brief.wants and any(ask.is_preference for ask in others):
            # Choosing among the agent's offers agrees to the one chosen.
            return UserTurn(" ".join([*texts, brief.wants]), notes=(CONSENT,) if proposed else ())
        if proposed:
            return UserTurn(" ".join([*texts, _YES]), notes=(CONSENT,))
        if not others:
            return UserTurn(" ".join(texts))
        if not texts and sum(USER_STUCK in m.notes for m in earlier) >= _MOST_STUCK:
            return UserTurn(f"{_CANNOT_SAY} I have to go now.", leaves=True, notes=(USER_STUCK,))
        rest = "That is all I can tell you." if texts else f"{_CANNOT_SAY} {brief.wants}".strip()
        return UserTurn(" ".join([*texts, rest]), notes=(USER_STUCK,))


def _sorted_asks(asks: Sequence[Ask], brief: Brief) -> tuple[list[Fact], list[Ask]]:
    """The facts that are asked for, and the asks that are about something else."""
    facts: list[Fact] = []
    others = []
    for ask in asks:
        named = facts_named(ask, brief.knows)
        if ask.is_proposal:
            # "Shall I cancel order 7?" names the order, but does not ask for its number.
            named = [f for f in named if holds(ask.text, f.name) and not holds(ask.text, f.value)]
        facts += [fact for fact in named if fact not in facts]
        if ask.is_proposal or not named:
            others.append(ask)
    return facts, others


def _on_cue(line: Line, *, asked: bool, proposed: bool) -> bool:
    return {"mention": True, "consent": proposed, "closing": not asked}[line.cue]
