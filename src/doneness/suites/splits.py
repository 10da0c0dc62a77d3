"""A suite's train and test splits, which share no scenario. `run`, `list` and `serve` use these."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Protocol, runtime_checkable

from doneness.core.errors import InputError
from doneness.core.messages import Json
from doneness.core.names import unknown
from doneness.core.suite import Suite
from doneness.core.task import Task, TaskInfo

_SPLITS = ("train", "test")
_ONE_HELD_OUT_IN = 5


@runtime_checkable
class _WithOwnSplits(Protocol):
    """A benchmark whose makers have split it."""

    def ids_in(self, split: str) -> set[str]: ...


def tasks_in(suite: Suite, split: str) -> Sequence[TaskInfo]:
    """The listed tasks of `train` or `test`. `InputError` where there are none."""
    from doneness.domains import BuiltinSuite

    if split not in _SPLITS:
        raise InputError(unknown("split", split, _SPLITS), "--split")
    if suite.restriction:
        cause = f"this suite is for evaluation only, and has no splits. {suite.restriction}"
        raise InputError(cause)
    infos, hint = suite.infos(), ""
    if isinstance(suite, _WithOwnSplits):
        ids = suite.ids_in(split)
        chosen = [info for info in infos if info.id in ids]
    elif isinstance(suite, BuiltinSuite):
        chosen = [info for info in infos if suite.is_held_out(info) == (split == "test")]
    else:
        test = held_out({info.scenario for info in infos})
        chosen = [info for info in infos if (info.scenario in test) == (split == "test")]
        hint = ": holding one out takes two scenarios"
    if not chosen:
        raise InputError(f"no scenario is in the {split} split{hint}", suite.name)
    return chosen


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


class SplitSuite(Suite):
    """One split of a suite."""

    def __init__(self, whole: Suite, split: str) -> None:
        self.name, self.whole, self._split = whole.name, whole, split
        self._infos = tasks_in(whole, split)
        self._scenarios = {(info.domain, info.scenario) for info in self._infos}

    def infos(self) -> Sequence[TaskInfo]:
        return self._infos

    async def task(self, task_id: str) -> Task:
        task = await self.whole.task(task_id)  # A drawn task is in a split, but in no list.
        if (task.domain, task.scenario) not in self._scenarios:
            raise InputError(f"the task {task_id} is not in the {self._split} split", self.name)
        return task

    def provenance(self) -> Mapping[str, Json]:
        return self.whole.provenance()

    async def close(self) -> None:
        await self.whole.close()
