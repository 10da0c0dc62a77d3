"""What the stores that have one table share."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from contextlib import AsyncExitStack

from doneness.core.records import Baseline, Records
from doneness.worlds.stores.protocol import StoreCopy


class SingleTableStore(ABC):
    """Only a copy shows its starting rows, so it keeps those of the first for each `given`."""

    def __init__(self, table: str) -> None:
        self._table = table
        self._baselines: dict[str, Baseline] = {}

    async def given_tables(self) -> Collection[str]:
        return [self._table]

    async def baseline(self, given: Records) -> Baseline:
        async with AsyncExitStack() as stack:
            return self._baselines.get(repr(given)) or (await self.copy(given, stack)).baseline

    @abstractmethod
    async def copy(self, given: Records, stack: AsyncExitStack) -> StoreCopy: ...

    def _starts_as_before(self, given: Records, copy: StoreCopy) -> bool:
        """If so, the copy takes over the first one's baseline."""
        first = self._baselines.setdefault(repr(given), copy.baseline)
        if is_same := first == copy.baseline:
            copy.baseline = first
        return is_same
