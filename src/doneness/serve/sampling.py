"""Chooses the task of a reset: by id, or drawn by seed from a train or test split."""

import hashlib
import random
from collections.abc import Sequence
from functools import cached_property

from doneness.core.errors import InputError
from doneness.core.names import unknown
from doneness.core.suite import Suite
from doneness.core.task import Task, TaskInfo
from doneness.domains import SPLITS, BuiltinSuite, Split

_ONE_HELD_OUT_IN = 5


class BadReset(InputError):
    """A refused reset. The message reveals no task's contents, so a client may read it."""


class TaskSampler:
    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self._ids = dict.fromkeys(info.id for info in suite.infos())

    async def named(self, task_id: str) -> Task:
        if task_id in self._ids:
            return await self._suite.task(task_id)
        if not isinstance(self._suite, BuiltinSuite):
            raise BadReset(unknown("task", task_id, self._ids))
        try:
            return await self._suite.task(task_id)  # An earlier draw has an id too.
        except InputError as error:
            raise BadReset(str(error)) from None

    async def drawn(self, seed: int, split: Split | None) -> Task:
        """The same seed and split always give the same task."""
        restriction = self._suite.restriction
        split = split or ("all" if restriction else "train")
        if split not in SPLITS:
            raise BadReset(unknown("split", str(split), SPLITS))
        if restriction and split != "all":
            raise BadReset(f"this suite is for evaluation only, and has no splits. {restriction}")
        if isinstance(self._suite, BuiltinSuite):
            try:
                return self._suite.draw(seed, split)
            except InputError as error:
                raise BadReset(str(error)) from None
        if not (infos := self._splits[split]):
            raise BadReset(f"the {split} split is empty: holding one out takes two scenarios")
        return await self._suite.task(random.Random(f"draw/{seed}").choice(infos).id)

    @cached_property
    def _splits(self) -> dict[Split, Sequence[TaskInfo]]:
        infos = self._suite.infos()
        test = held_out({info.scenario for info in infos})
        return {
            "all": infos,
            "train": [info for info in infos if info.scenario not in test],
            "test": [info for info in infos if info.scenario in test],
        }


def held_out(scenarios: set[str]) -> set[str]:
    """About a fifth, by name alone, so that a scenario keeps its side as the suite grows.

    Where that leaves a side empty, the scenario nearest to the line crosses it.
    """
    ranked = sorted(scenarios, key=_share)
    if len(ranked) < 2:
        return set()
    count = sum(_share(name) < 1 / _ONE_HELD_OUT_IN for name in ranked)
    return set(ranked[: min(max(count, 1), len(ranked) - 1)])


def _share(name: str) -> float:
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:6]) / 2**48
