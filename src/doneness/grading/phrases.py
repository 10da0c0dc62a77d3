"""Facts that must or must not be said, checked without a model."""

from collections.abc import Iterator, Sequence

from doneness.core.attempt import Reason
from doneness.core.messages import DONE, Message
from doneness.core.target import Phrase, Target
from doneness.text import mentions


def said_by_agent(transcript: Sequence[Message]) -> list[str]:
    texts = (m.text.replace(DONE, "").strip() for m in transcript if m.role == "assistant")
    return [text for text in texts if text]


def misspoken(target: Target, transcript: Sequence[Message]) -> Iterator[Reason]:
    texts = said_by_agent(transcript)

    def spoken(phrase: Phrase) -> str | None:
        return next((s for s in phrase.spellings if any(mentions(t, s) for t in texts)), None)

    for phrase in target.says:
        if spoken(phrase) is None:
            wanted = " or ".join(f'"{spelling}"' for spelling in phrase.spellings)
            yield Reason("reply", f"The agent never told the user {wanted}.", expected=wanted)
    for phrase in target.never_says:
        if (spelling := spoken(phrase)) is not None:
            yield Reason("reply", f'The agent must not say "{spelling}", but did.', actual=spelling)
