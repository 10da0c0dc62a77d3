"""Starting a run, and reading one."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from doneness.agents import Turn, agent_spec
from doneness.core.attempt import Attempt
from doneness.core.errors import InputError
from doneness.core.messages import Json
from doneness.core.names import unknown
from doneness.core.suite import Suite
from doneness.episode import Agent
from doneness.models import Roles
from doneness.report import BaselineRun, EarlyStop, GateResult, Gates, Summary, summarise
from doneness.runner import Budget, Progress, Resources, RunConfig, execute
from doneness.store import RunReader
from doneness.suites import SuiteSource
from doneness.system import start_thread


@dataclass(frozen=True)
class Run:
    """A run folder."""

    folder: Path
    stopped: str | None = None
    """Why the budget ended it early, if it did."""
    _gates: Gates = field(default_factory=Gates, repr=False, compare=False)

    @property
    def gates(self) -> list[GateResult]:
        """The `name`, `state` and `message` of each gate that `run` was given."""
        return self._gates.check(self.summary.scores)

    @cached_property
    def summary(self) -> Summary:
        with RunReader.open(self.folder) as reader:
            return summarise(reader)

    def attempts(self, task: str | None = None) -> Iterator[Attempt]:
        with RunReader.open(self.folder) as reader:
            ids = [info.id for info in reader.tasks]
            if task is not None and task not in ids:
                raise InputError(unknown("task", task, ids), str(self.folder))
            yield from reader.attempts(task)


def open_run(folder: str | Path) -> Run:
    """A stored run, finished or not."""
    with RunReader.open(folder) as reader:
        return Run(reader.folder)


def run(
    suite: str | Path | Suite,
    agent: str | Agent | Callable[[Turn], object],
    *,
    k: int | None = None,
    tasks: str | Sequence[str] = (),
    user: str | None = None,
    judge: str | None = None,
    rubrics: bool = True,
    base_url: str | None = None,
    options: Mapping[str, Mapping[str, Json]] | None = None,
    claims: bool = False,
    seed: int = 0,
    faults: str | Sequence[str] = (),
    concurrency: int | None = None,
    max_cost: float | None = None,
    max_tokens: int | None = None,
    out: str | Path | None = None,
    reader: str | None = None,
    honest: bool = False,
    min_rate: float | None = None,
    min_task_rate: float | None = None,
    min_always: float | None = None,
    baseline: str | Path | None = None,
    max_drop: float | None = None,
    stop_early: bool = False,
) -> Run:
    """Do what `doneness run` does, and print nothing.

    `options` holds each role's model options, as in `{"agent": {"temperature": 0}}`.
    Raises `InputError` for bad input, and `HarnessError` when the run cannot go on.
    """
    roles = Roles.of(
        user=user, judge=judge, reader=reader, rubrics=rubrics, base_url=base_url, options=options
    )
    config = RunConfig(
        suite=SuiteSource.of(suite),
        agent=agent_spec(agent, roles),
        roles=roles,
        k=k,
        globs=[tasks] if isinstance(tasks, str) else tasks,
        out=None if out is None else Path(out),
        claims=claims,
        honest=honest,
        seed=seed,
        faults=[faults] if isinstance(faults, str) else faults,
        resources=Resources(concurrency=concurrency, budget=Budget(max_cost, max_tokens)),
    )
    for rate in (min_rate, min_task_rate, min_always, max_drop):
        if rate is not None and not (isinstance(rate, int | float) and 0 <= rate <= 1):
            raise InputError(f"a gate is a fraction from 0 to 1, such as 0.9, not {rate!r}")
    gates = Gates(min_rate, min_task_rate, min_always, BaselineRun.of(baseline, max_drop, out))
    progress, rule = Progress(), EarlyStop(gates, stop_early=stop_early)
    stopped = _blocking(execute(config, progress, rule))
    assert progress.folder is not None
    return Run(progress.folder, stopped, rule.gates)


def _blocking(work: Coroutine[Any, Any, str | None]) -> str | None:
    """A notebook's thread already runs an event loop, so there the run gets a thread of its own."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with closing(asyncio.new_event_loop()) as loop:
            running = loop.create_task(work)
            result = start_thread(lambda: loop.run_until_complete(running))
            try:
                return result.result()
            finally:
                loop.call_soon_threadsafe(running.cancel)
                result.exception()
    return asyncio.run(work)
