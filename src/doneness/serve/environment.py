"""A suite as an in-process training environment with reset and step. The servers wrap it."""

import asyncio
import secrets
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from doneness.agents import open_participants
from doneness.core.errors import FatalError, InputError
from doneness.core.suite import Suite
from doneness.domains import Split
from doneness.episode import Episode, Participants, check_limits, with_limits
from doneness.faults import parse_fault, refuse_unmatched, unmatched
from doneness.models import Roles
from doneness.runner import OpenEndedRun, provenance_of
from doneness.serve.rollout import RewardOptions, Rollout, log
from doneness.serve.sampling import BadReset, TaskSampler
from doneness.suites import SuiteOptions, SuiteSource


class Environment:
    """A suite as a source of episodes, any number at once. Use it with `async with`.

    `limits` overrides fields of each task's `Limits`. With `out`, finished episodes are stored as
    a run of the agent `name`. `roles` replaces the arguments on models. `flaky` is a run, and
    limits draws to the scenarios that were flaky in it. `graded_reward` ranks failures between -1
    and 0.5, and `reward_parts` has the end of an episode give the reward's parts.
    """

    def __init__(
        self,
        suite: str | Path | Suite,
        *,
        user: str | None = None,
        judge: str | None = None,
        reader: str | None = None,
        rubrics: bool = True,
        honest: bool = False,
        graded_reward: bool = False,
        reward_parts: bool = False,
        flaky: str | Path | None = None,
        base_url: str | None = None,
        faults: str | Sequence[str] = (),
        limits: Mapping[str, Any] | None = None,
        out: str | Path | None = None,
        name: str = "client",
        options: SuiteOptions | None = None,
        roles: Roles | None = None,
    ) -> None:
        roles = roles or Roles.of(
            user=user, judge=judge, reader=reader, rubrics=rubrics, base_url=base_url
        )
        source = SuiteSource.of(suite, options)
        self.suite = source.load()
        if not self.suite.infos():
            raise InputError("the suite has no task", source.spec)
        roles.check(self.suite.infos(), live_agent=True)
        self._roles, self._out, self._honest = roles, out, honest
        faults = [faults] if isinstance(faults, str) else faults
        self._faults, self._limits = tuple(map(parse_fault, faults)), dict(limits or {})
        check_limits(self._limits)
        self._origin = provenance_of(
            source, self.suite, roles, name, faults=faults, limits=limits, honest=honest
        )
        self._sampler = TaskSampler(self.suite, source.options.split, flaky)
        self._rewards = RewardOptions(graded=graded_reward, parts=reward_parts)
        self._open: set[Rollout] = set()
        self._opening = 0
        self._participants: Participants | None = None
        self._archive: OpenEndedRun | None = None

    @property
    def open_episodes(self) -> int:
        return len(self._open) + self._opening

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            await stack.enter_async_context(self.suite)
            await self._check_faults()
            participants = await stack.enter_async_context(open_participants(self._roles))
            if self._out is not None:
                archive = OpenEndedRun(Path(self._out), self._origin, self.suite)
                self._archive = stack.enter_context(closing(archive))
            self._participants = replace(participants, faults=self._faults, honest=self._honest)
            self._held = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        self._participants = None
        async with self._held:
            await asyncio.gather(*(rollout.close() for rollout in list(self._open)))

    async def reset(
        self, task: str | None = None, *, seed: int | None = None, split: Split | None = None
    ) -> Rollout:
        """Start an episode of the task with this id, or else of the one that the seed draws.

        The split is `train` unless the suite is for evaluation only. Equal arguments give equal
        episodes, injected faults included. `HarnessError` if no sandbox could be opened.
        """
        if self._participants is None:
            raise InputError("open the environment first, with `async with`")
        if task is not None and split is not None:
            raise BadReset("give a task or a split, not both")
        seed = secrets.randbits(48) if seed is None else seed
        self._opening += 1
        try:
            chosen = await (
                self._sampler.drawn(seed, split) if task is None else self._sampler.named(task)
            )
            episode = await Episode.start(
                with_limits(chosen, self._limits), self._participants, seed=seed
            )
        finally:
            self._opening -= 1
        rollout = Rollout(episode, self._ended, self._rewards)
        self._open.add(rollout)
        return rollout

    async def group(
        self,
        size: int,
        task: str | None = None,
        *,
        seed: int | None = None,
        split: Split | None = None,
    ) -> list[Rollout]:
        """Several episodes of one task, each in a sandbox of its own."""
        seed = secrets.randbits(48) if seed is None else seed
        async with AsyncExitStack() as on_failure:
            rollouts = [
                await on_failure.enter_async_context(await self.reset(task, seed=seed, split=split))
                for _ in range(size)
            ]
            on_failure.pop_all()
        return rollouts

    async def _check_faults(self) -> None:
        left = [fault for fault in self._faults if fault.tool != "*"]
        infos = self.suite.infos()
        # Tools differ most between domains, so one task of each is tried first.
        for info in [*{info.domain: info for info in infos}.values(), *infos]:
            if left:
                with suppress(InputError):  # A broken task is reported when a reset asks for it.
                    left = await unmatched(left, await self.suite.task(info.id))
        refuse_unmatched(left)

    def _ended(self, rollout: Rollout) -> None:
        self._open.discard(rollout)
        if self._archive and rollout.attempt:
            episode = rollout.episode
            try:
                rollout.attempt = self._archive.add(
                    episode.task, rollout.attempt, episode.initial_state
                )
            except (FatalError, InputError, ValueError) as error:
                log.error("An episode of %s was not stored: %s", rollout.task_id, error)
