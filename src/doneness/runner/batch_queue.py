"""A queue that is emptied whole, so that a busy reader takes fewer and larger batches."""

import asyncio
from collections.abc import Iterable
from typing import Generic, TypeVar

Item = TypeVar("Item")


class BatchQueue(Generic[Item]):
    def __init__(self) -> None:
        self._items: list[Item] = []
        self._filled = asyncio.Event()

    def put(self, item: Item) -> None:
        self._items.append(item)
        self._filled.set()

    def put_all(self, items: Iterable[Item]) -> None:
        for item in items:
            self.put(item)

    async def take(self) -> list[Item]:
        while not self._items:
            await self._filled.wait()
        return self.take_now()

    def take_now(self) -> list[Item]:
        items, self._items = self._items, []
        self._filled.clear()
        return items
