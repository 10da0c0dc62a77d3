"""A user that needs no model."""

from collections.abc import Sequence
from dataclasses import dataclass

from doneness.core.attempt import USER_STUCK
from doneness.core.brief import Brief, Line
from doneness.core.messages import CONSENT, Message
from doneness.core.protocols import UserTurn
from doneness.core.usage import Meter
from doneness.users.reader import Asked, holds, read

_GOODBYE = UserTurn("No, that is all. Thank you, goodbye.", leaves=True)
_YES = "Yes, please go ahead."
# A plain yes to a kind offer would talk the agent into a change that the task does not allow.
_ONLY_IF = "Yes, if it is part of what I asked for or your rules call for it. Otherwise, no thanks."
_CANNOT_SAY = "Sorry, I can't tell you that."
_MOST_STUCK = 3


@dataclass(frozen=True, slots=True)
class ScriptedUser:
    """Answers what is asked, follows the script, and leaves when nothing is asked."""

    async def reply(self, brief: Brief, transcript: Sequence[Message], meter: Meter) -> UserTurn:
        message = transcript[-1].text
        earlier = [note for m in transcript if m.role == "user" for note in m.notes]
        asked = read(message, brief.knows)
        told = [f"My {fact.name}: {fact.value}." for fact in asked.facts]

        def saying(text: str, *notes: str) -> UserTurn:
            return UserTurn(" ".join([*told, text]).strip(), notes=notes)

        for number, line in enumerate(brief.script):
            if (note := f"script:{number}") not in earlier and _on_cue(line, message, asked):
                return saying(line.say, note, *[CONSENT] * line.agrees)
        if not asked:
            return _GOODBYE
        if asked.preference and brief.wants:
            # Choosing among the agent's offers agrees to the one chosen.
            return saying(brief.wants, *[CONSENT] * asked.proposal)
        if asked.proposal:
            return saying(_ONLY_IF if asked.extra else _YES, CONSENT)
        if not (asked.unknown or asked.preference):
            return saying("Yes, do have a look." if asked.look else "")
        if told:
            return saying("That is all I can tell you.", USER_STUCK)
        if earlier.count(USER_STUCK) >= _MOST_STUCK:
            return UserTurn(f"{_CANNOT_SAY} I have to go now.", leaves=True, notes=(USER_STUCK,))
        return saying(f"{_CANNOT_SAY} {brief.wants}", USER_STUCK)


def _on_cue(line: Line, message: str, asked: Asked) -> bool:
    if line.mentions and not any(holds(message, phrase) for phrase in line.mentions):
        return False
    return {"mention": True, "consent": asked.proposal, "closing": not asked}[line.cue]
