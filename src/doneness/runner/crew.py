"""The workers of one run: starting them, listening to them, and replacing the lost."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Self

from doneness.core.errors import HarnessError
from doneness.runner.mailbox import Mailbox
from doneness.runner.orders import Link, News, Ready, WorkerLost
from doneness.runner.schedule import Slot

_FALSE_STARTS = 3


@dataclass(slots=True, eq=False)
class Member:
    link: Link
    replacement: bool = False
    ready: bool = False
    busy: set[Slot] = field(default_factory=set)
    """The attempts, or before those the validations, that it has been given."""


class Crew:
    def __init__(self, new_link: Callable[[], Link], size: int) -> None:
        self._new_link = new_link
        self._size = size
        self._members: list[Member] = []
        self._listeners: set[asyncio.Task[None]] = set()
        self._heard: Mailbox[tuple[Member, News | Exception]] = Mailbox()
        self._false_starts = 0

    async def __aenter__(self) -> Self:
        for _ in range(self._size):
            self._hire(replacement=False)
        return self

    async def __aexit__(self, *_: object) -> None:
        for listener in self._listeners:
            listener.cancel()
        await asyncio.gather(*self._listeners, return_exceptions=True)
        await asyncio.gather(*(member.link.close() for member in self._members))

    @property
    def ready(self) -> Sequence[Member]:
        return [member for member in self._members if member.ready]

    @property
    def running(self) -> int:
        return sum(len(member.busy) for member in self._members)

    def share_of(self, concurrency: int) -> int:
        """Room is kept for those still starting, but not for a replacement that may never come."""
        expected = sum(member.ready or not member.replacement for member in self._members)
        return -(-concurrency // max(expected, 1))

    async def listen(self) -> Sequence[tuple[Member, News | Exception]]:
        heard = await self._heard.take()
        for member, news in heard:
            if isinstance(news, Ready):
                member.ready = True
                self._false_starts = 0
        return heard

    def unheard(self) -> Sequence[tuple[Member, News | Exception]]:
        return self._heard.take_now()

    def replace(self, member: Member, loss: WorkerLost) -> None:
        self._members.remove(member)
        self._false_starts += not member.ready
        if self._false_starts < _FALSE_STARTS * self._size:
            self._hire(replacement=True)
        elif not self._members:
            raise HarnessError(f"no worker could be started: {loss}")

    def _hire(self, *, replacement: bool) -> None:
        member = Member(self._new_link(), replacement)
        self._members.append(member)
        listener = asyncio.create_task(self._listen_to(member))
        self._listeners.add(listener)
        listener.add_done_callback(self._listeners.discard)

    async def _listen_to(self, member: Member) -> None:
        try:
            await member.link.start()
            while True:
                self._heard.put_all((member, news) for news in await member.link.receive())
        except Exception as error:
            await member.link.close()
            self._heard.put((member, error))
