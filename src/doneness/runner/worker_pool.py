"""The worker pool of one run: starting workers, receiving their events, replacing lost ones."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Self

from doneness.core.errors import HarnessError
from doneness.runner.batch_queue import BatchQueue
from doneness.runner.commands import Event, Link, Ready, WorkerLost
from doneness.runner.stop_rule import Slot

_FAILED_STARTS = 3


@dataclass(slots=True, eq=False)
class PooledWorker:
    link: Link
    replacement: bool = False
    ready: bool = False
    busy: set[Slot] = field(default_factory=set)
    """The attempts, or before those the validations, that it has been given."""


class WorkerPool:
    def __init__(self, new_link: Callable[[], Link], size: int) -> None:
        self._new_link = new_link
        self._size = size
        self._workers: list[PooledWorker] = []
        self._listeners: set[asyncio.Task[None]] = set()
        self._events: BatchQueue[tuple[PooledWorker, Event | Exception]] = BatchQueue()
        self._failed_starts = 0

    async def __aenter__(self) -> Self:
        for _ in range(self._size):
            self._start_worker(replacement=False)
        return self

    async def __aexit__(self, *_: object) -> None:
        for listener in self._listeners:
            listener.cancel()
        await asyncio.gather(*self._listeners, return_exceptions=True)
        await asyncio.gather(*(worker.link.close() for worker in self._workers))

    @property
    def ready(self) -> Sequence[PooledWorker]:
        return [worker for worker in self._workers if worker.ready]

    @property
    def running(self) -> int:
        return sum(len(worker.busy) for worker in self._workers)

    def share_of(self, concurrency: int) -> int:
        """Room is kept for those still starting, but not for a replacement that may never come."""
        expected = sum(worker.ready or not worker.replacement for worker in self._workers)
        return -(-concurrency // max(expected, 1))

    async def events(self) -> Sequence[tuple[PooledWorker, Event | Exception]]:
        events = await self._events.take()
        for worker, event in events:
            if isinstance(event, Ready):
                worker.ready = True
                self._failed_starts = 0
        return events

    def pending_events(self) -> Sequence[tuple[PooledWorker, Event | Exception]]:
        return self._events.take_now()

    def replace(self, worker: PooledWorker, loss: WorkerLost) -> None:
        self._workers.remove(worker)
        self._failed_starts += not worker.ready
        if self._failed_starts < _FAILED_STARTS * self._size:
            self._start_worker(replacement=True)
        elif not self._workers:
            raise HarnessError(f"no worker could be started: {loss}")

    def _start_worker(self, *, replacement: bool) -> None:
        worker = PooledWorker(self._new_link(), replacement)
        self._workers.append(worker)
        listener = asyncio.create_task(self._listen_to(worker))
        self._listeners.add(listener)
        listener.add_done_callback(self._listeners.discard)

    async def _listen_to(self, worker: PooledWorker) -> None:
        try:
            await worker.link.start()
            while True:
                self._events.put_all((worker, event) for event in await worker.link.receive())
        except Exception as error:
            await worker.link.close()
            self._events.put((worker, error))
