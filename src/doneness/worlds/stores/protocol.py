"""The protocol of a store: anything that holds records which an attempt can change."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from contextlib import AbstractContextManager, AsyncExitStack, nullcontext
from typing import Any, Protocol

from doneness.core.records import Baseline, Change, Records


class StoreCopy(Protocol):
    """One attempt's records. Subclass it to inherit the optional methods."""

    baseline: Baseline
    placeholders: Mapping[str, str]
    """The values that tell a server where the records are."""

    async def changes(self) -> Sequence[Change]: ...

    def transaction(self) -> AbstractContextManager[Mapping[str, Any]]:
        """Wrap one call of a Python tool, and give its hidden arguments by parameter name."""
        return nullcontext({})

    def watched_files(self) -> Mapping[str, Hashable]:
        """The current version of each file that a server might write instead of this copy."""
        return {}

    def servers_started(self) -> None:
        """Called once the servers are up, before the agent's first call."""
        return


class Store(Protocol):
    """`given` is a task's rows for this store."""

    async def given_tables(self) -> Collection[str] | None:
        """The tables to which a task may add rows, or None for any table."""

    async def baseline(self, given: Records) -> Baseline: ...

    async def copy(self, given: Records, stack: AsyncExitStack) -> StoreCopy:
        """Make one attempt's records. Closing `stack` frees them."""
