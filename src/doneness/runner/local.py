"""A worker in this process and this event loop."""

import asyncio
from collections.abc import Sequence

from doneness.core.suite import Suite
from doneness.runner.batch_queue import BatchQueue
from doneness.runner.commands import Command, Event
from doneness.runner.config import RunConfig
from doneness.runner.worker import work


class LocalLink:
    def __init__(self, config: RunConfig, suite: Suite | None = None) -> None:
        """`suite`, if the caller has already loaded it, stays the caller's to close."""
        self._config = config
        self._suite = suite
        self._commands: BatchQueue[Command] = BatchQueue()
        self._event: BatchQueue[Event] = BatchQueue()
        self._worker: asyncio.Task[None] | None = None

    async def start(self) -> None:
        working = work(self._config, self._suite, self._commands, self._event.put)
        self._worker = asyncio.create_task(working)

    def send(self, commands: Sequence[Command]) -> None:
        self._commands.put_all(commands)

    async def receive(self) -> Sequence[Event]:
        return await self._event.take()

    async def close(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            worker.cancel()
            await asyncio.wait([worker])
