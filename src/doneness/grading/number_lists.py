"""Long lists of numbers, which may hold the right one without telling it to anybody."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from doneness.core.messages import Message
from doneness.core.target import Consent, Target
from doneness.text import visible

_NUMBER = re.compile(r"\d+(?:[.,:/-]\d+)*")
_NO_WORD = re.compile(r"(?i)(?:[^\w|]|\b(?:or|and)\b)*")
_FEW_WORDS = re.compile(r"\W*+(?:\w++\W*+){0,3}")
_MOST_WITHOUT_WORDS = 10
_MOST_NOT_GIVEN = 30


def without_number_lists(target: Target, transcript: Sequence[Message]) -> tuple[Message, ...]:
    """The transcript without the agent's lists. Numbers that the task requires make no list."""
    told = (p for rule in target.order if isinstance(rule.first, Consent) for p in rule.first.told)
    required = _numbers_in([text for phrase in (*target.says, *told) for text in phrase.spellings])
    if not required:
        return tuple(transcript)
    given = required | _numbers_in([m.text for m in transcript if m.role != "assistant"])

    def shortened(message: Message) -> Message:
        text = whole = visible(message.text)
        text = _without(text, _NO_WORD, required, _MOST_WITHOUT_WORDS)
        text = _without(text, _FEW_WORDS, given, _MOST_NOT_GIVEN)
        return message if text == whole else replace(message, text=text)

    return tuple(shortened(m) if m.role == "assistant" else m for m in transcript)


def _without(text: str, gap: re.Pattern[str], uncounted: set[str], most: int) -> str:
    kept, start = [], 0
    for run in _runs(text, gap):
        if len({n[0] for n in run if _digits(n[0]) not in uncounted}) > most:
            kept.append(text[start : run[0].start()])
            start = run[-1].end()
    return "…".join([*kept, text[start:]])


def _runs(text: str, gap: re.Pattern[str]) -> Iterator[list[re.Match[str]]]:
    """The numbers, in groups whose neighbours have only a `gap` between them."""
    run: list[re.Match[str]] = []
    for number in _NUMBER.finditer(text):
        if run and not gap.fullmatch(text, run[-1].end(), number.start()):
            yield run
            run = []
        run.append(number)
    yield run


def _numbers_in(texts: Sequence[str]) -> set[str]:
    return {_digits(number) for text in texts for number in _NUMBER.findall(text)}


def _digits(number: str) -> str:
    """The same for 59.90, 59,9 and 5990 cents."""
    return re.sub(r"\D", "", number).strip("0")
