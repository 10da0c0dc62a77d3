"""The seam between a world and whatever holds its records."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, Protocol, TypeVar

from doneness.core.protocols import Setup
from doneness.core.records import Baseline, Change

T = TypeVar("T")


class StoreCopy(Protocol):
    """One attempt's records."""

    @property
    def baseline(self) -> Baseline: ...

    @property
    def placeholders(self) -> Mapping[str, str]:
        """What tells a server where they are."""

    @property
    def strays(self) -> Mapping[str, Hashable]:
        """A mark, which a write alters, for each database that a server may take for this one."""

    def call(self, work: Callable[[Any], T]) -> T:
        """Run a Python tool, in this thread, with a handle on the records."""

    async def changes(self) -> Sequence[Change]: ...

    async def close(self) -> None: ...


class Store(Protocol):
    async def baseline(self, setup: Setup) -> Baseline: ...

    async def copy(self, setup: Setup) -> StoreCopy: ...

    async def close(self) -> None: ...
