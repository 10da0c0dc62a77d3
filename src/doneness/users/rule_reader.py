"""The built-in reader, as a `Reader`."""

from collections.abc import Sequence
from dataclasses import dataclass

from doneness.core.brief import Fact
from doneness.core.messages import Message
from doneness.core.reading import Reading
from doneness.core.usage import Meter
from doneness.users import reader


@dataclass(frozen=True, slots=True)
class RuleReader:
    async def read(
        self, transcript: Sequence[Message], facts: Sequence[Fact], meter: Meter
    ) -> Reading:
        earlier = [m.text for m in transcript[:-1] if m.role == "assistant" and m.text]
        return reader.read_message(transcript[-1].text, facts, earlier)
