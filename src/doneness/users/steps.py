"""Which of their own tools an agent's message asks the scripted user to use."""

import re
from collections.abc import Sequence
from dataclasses import replace

from doneness.core.brief import UserTool
from doneness.core.messages import Message
from doneness.core.reading import Reader, Reading
from doneness.core.usage import Meter
from doneness.text import visible
from doneness.users.reader import holds

_SENTENCE_END = re.compile(r"(?<=[^\d\s][.!?;])\s+|\n+")
_LIST_ITEM = re.compile(r"\s*(?:\d+[.)]|[-*\u2022])\s")
_CLAUSE_END = re.compile(r"[,:]\s|\s(?:and|then|but)\s", re.IGNORECASE)
_FORBIDS = re.compile(r"\b(?:do not|don['\u2019]t|never|no need to)\b(?! forget| worry)", re.I)


async def tools_asked_for(
    tools: Sequence[UserTool],
    transcript: Sequence[Message],
    reading: Reading,
    *,
    reader: Reader,
    meter: Meter,
) -> list[UserTool]:
    """In the order of asking. `reading` is that of the last message."""
    if not tools:
        return []
    *earlier, last = transcript
    sentences = _SENTENCE_END.split(visible(last.text))
    found = []
    for sentence in sentences:
        named, own = _named(tools, sentence), reading
        if named and len(sentences) > 1 and not (reading.step and _LIST_ITEM.match(sentence)):
            # "I restarted the line. Please look at the lamp." names two tools, and asks for one.
            own = await reader.read([*earlier, replace(last, text=sentence)], (), meter)
        found += [tool for tool in named if _fits(tool, own)]
    return list({tool.name: tool for tool in found}.values())


def _fits(tool: UserTool, reading: Reading) -> bool:
    """A question such as "What colour is the lamp?" asks for a tool whose reply the user tells."""
    return reading.step or (reading.unknown > 0 and "{reply}" in tool.say)


def _named(tools: Sequence[UserTool], sentence: str) -> list[UserTool]:
    clauses = [clause for clause in _CLAUSE_END.split(sentence) if not _FORBIDS.search(clause)]
    whole = sentence if not _FORBIDS.search(sentence) else ", ".join(clauses)
    return [tool for text in (*clauses, whole) for tool in tools if _names(text, tool)]


def _names(text: str, tool: UserTool) -> bool:
    if tool.mentions:
        return any(holds(text, phrase) for phrase in tool.mentions)
    return all(holds(text, word) for word in re.findall(r"[^\W_]+", tool.name))
