"""Playing only part of a run."""

from collections.abc import Mapping, Sequence
from random import Random
from typing import Protocol, TypeAlias

from doneness.core.task import TaskInfo
from doneness.store import StoredResult

Slot: TypeAlias = tuple[str, int]
"""A task and an attempt's index."""


class StopRule(Protocol):
    """Chooses the attempts to play, and may end the run before the last of them."""

    def plan(
        self, tasks: Sequence[TaskInfo], planned: Mapping[str, int], seed: int
    ) -> Sequence[Slot] | None:
        """The attempts in their order, or None for the whole run as usual. May refuse the run."""

    def add(self, result: StoredResult) -> None:
        """Take an attempt's last result: a stored one, or one that has just finished."""

    @property
    def reason(self) -> str | None:
        """Why no more attempts are needed, once that is so."""


def shuffled(planned: Mapping[str, int], seed: int) -> list[Slot]:
    """Every attempt in a uniformly random order, so that any first part is a fair sample."""
    slots = [(task, index) for task, count in planned.items() for index in range(count)]
    Random(f"order/{seed}").shuffle(slots)
    return slots
