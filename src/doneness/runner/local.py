"""A worker in this process and this event loop."""

import asyncio
from collections.abc import Sequence

from doneness.core.suite import Suite
from doneness.runner.mailbox import Mailbox
from doneness.runner.orders import News, Order
from doneness.runner.plan import Plan
from doneness.runner.worker import work


class LocalLink:
    def __init__(self, plan: Plan, suite: Suite | None = None) -> None:
        """`suite`, if the caller has already loaded it, stays the caller's to close."""
        self._plan = plan
        self._suite = suite
        self._orders: Mailbox[Order] = Mailbox()
        self._news: Mailbox[News] = Mailbox()
        self._worker: asyncio.Task[None] | None = None

    async def start(self) -> None:
        working = work(self._plan, self._suite, self._orders, self._news.put)
        self._worker = asyncio.create_task(working)

    def send(self, orders: Sequence[Order]) -> None:
        self._orders.put_all(orders)

    async def receive(self) -> Sequence[News]:
        return await self._news.take()

    async def close(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            worker.cancel()
            await asyncio.wait([worker])
