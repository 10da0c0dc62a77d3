"""Chooses the task of a reset: by id, or drawn by seed from a train or test split."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import cast

from doneness.core.errors import InputError
from doneness.core.names import unknown
from doneness.core.suite import Suite
from doneness.core.task import Task, TaskInfo
from doneness.domains import SPLITS, BuiltinSuite, Split
from doneness.report import open_results
from doneness.suites import SplitSuite, tasks_in


class BadReset(InputError):
    """A refused reset. The message reveals no task's contents, so a client may read it."""


class TaskSampler:
    """`served` names the split that `suite` already is. `flaky` is the path of a run."""

    def __init__(self, suite: Suite, served: str | None, flaky: str | Path | None) -> None:
        self._suite, self._served = suite, served
        whole = suite.whole if isinstance(suite, SplitSuite) else suite
        self._generator = whole if isinstance(whole, BuiltinSuite) else None
        self._ids = dict.fromkeys(info.id for info in suite.infos())
        self._flaky = None if flaky is None else _flaky_scenarios(flaky, suite)
        self._pools: dict[Split, Sequence[TaskInfo]] = {}

    async def named(self, task_id: str) -> Task:
        if task_id in self._ids:
            return await self._suite.task(task_id)
        if self._generator is None:
            raise BadReset(unknown("task", task_id, self._ids))
        try:
            return await self._suite.task(task_id)  # An earlier draw has an id too.
        except InputError as error:
            raise BadReset(str(error)) from None

    async def drawn(self, seed: int, split: Split | None) -> Task:
        """The same seed and split always give the same task."""
        if split not in (None, *SPLITS):
            raise BadReset(unknown("split", str(split), SPLITS))
        if self._served and split not in (None, "all", self._served):
            raise BadReset(f"only the {self._served} split is served")
        split = "all" if self._served else split or ("all" if self._suite.restriction else "train")
        if split not in self._pools:
            self._pools[split] = self._pool(split)
        pool = self._pools[split]
        if self._generator is not None and self._flaky is None:
            return self._generator.draw(seed, cast(Split, self._served or split))
        info = random.Random(f"draw/{seed}").choice(pool)
        if self._generator is None:
            return await self._suite.task(info.id)
        number = str(seed).replace("-", "n")
        return await self._suite.task(f"{info.domain}-{info.scenario}-d{number}")

    def _pool(self, split: Split) -> Sequence[TaskInfo]:
        try:
            infos = self._suite.infos() if split == "all" else tasks_in(self._suite, split)
        except InputError as error:
            raise BadReset(str(error)) from None
        if self._flaky is None:
            return infos
        if not (infos := [info for info in infos if (info.domain, info.scenario) in self._flaky]):
            raise BadReset(f"no scenario of the {split} split was flaky")
        return infos


def _flaky_scenarios(run: str | Path, suite: Suite) -> set[tuple[str, str]]:
    """The domain and scenario of each task that the run both passed and failed."""
    with open_results(run) as results:
        flaky = {
            (info.domain, info.scenario)
            for info in results.tasks
            if {"pass", "fail"} <= {each.verdict.status for each in results.attempts(info.id)}
        }
    if not flaky:
        raise InputError("no task both passed and failed here, so none is flaky", str(run))
    if flaky.isdisjoint((info.domain, info.scenario) for info in suite.infos()):
        raise InputError(f"none of the flaky scenarios is in the suite {suite.name}", str(run))
    return flaky
