"""Make a write wait only for those whose check it could disturb."""

import asyncio
import re
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Self

from doneness.core.messages import Json
from doneness.guard.arguments import alike, found_at
from doneness.guard.policy import Read

_TABLE = re.compile(r"""\b(?:from|join)\s+(?:\S+?\.)?["`\[]?(\w+)["`\]]?(?!\s*[.(\w]*[.(])""", re.I)
_TABLE_LIST = re.compile(r"\bfrom\s+[^\s,]+(?:\s+as)?(?:\s+\w+)?\s*,", re.I)
_RANGE = re.compile(r"\b(?:or|i?like|between|not|union)\b|[<>~]|!=", re.I)


@dataclass(frozen=True, slots=True)
class Rows:
    """What one read selects, as far as its text and arguments tell."""

    source: str
    tables: frozenset[str]
    """Empty if they are not known."""
    keys: Mapping[str, Json]
    """The arguments that pick the rows. Empty if any row may be among them."""

    @classmethod
    def of(cls, read: Read, arguments: Mapping[str, Json]) -> Self:
        query = read.query or ""
        tables = () if _TABLE_LIST.search(query) else _TABLE.findall(query)
        keys = {name: found_at(arguments, name) for name in read.arguments_read()}
        if _RANGE.search(query) or not all(isinstance(v, str | int | float) for v in keys.values()):
            keys = {}
        return cls("" if query else read.name, frozenset(map(str.lower, tables)), keys)

    def apart_from(self, other: Self) -> bool:
        if self.tables and other.tables and not self.tables & other.tables:
            return True
        if shared := self.keys.keys() & other.keys.keys():
            return not all(alike(self.keys[name], other.keys[name]) for name in shared)
        if self.source == other.source or not (self.keys and other.keys):
            return False
        return not any(alike(a, b) for a in self.keys.values() for b in other.keys.values())


class RecordLocks:
    """Another write between a call and the look at its result would be taken for that result."""

    def __init__(self) -> None:
        self._queue: dict[asyncio.Event, Sequence[Rows]] = {}

    @asynccontextmanager
    async def holding(
        self, reads: Sequence[Read], arguments: Mapping[str, Json]
    ) -> AsyncIterator[None]:
        """Each waits for the overlapping ones that came before it, so none can deadlock."""
        mine, released = [Rows.of(read, arguments) for read in reads], asyncio.Event()
        ahead = [
            event
            for event, theirs in self._queue.items()
            if not all(one.apart_from(other) for one in mine for other in theirs)
        ]
        self._queue[released] = mine
        try:
            for event in ahead:
                await event.wait()
            yield
        finally:
            del self._queue[released]
            released.set()
