"""Carrying out orders, many at once, in one event loop."""

import asyncio
import traceback
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path

from doneness.agents import solution_of
from doneness.core.attempt import Attempt, Reason, Verdict
from doneness.core.errors import FatalError, HarnessError, InputError
from doneness.core.suite import Suite
from doneness.core.usage import Meter, Usage
from doneness.episode import Agent, Participants, run_attempt, with_limits
from doneness.faults import unmatched
from doneness.runner.batch_queue import BatchQueue
from doneness.runner.commands import Command, Event, Halt, Play, Ready, Validate, Validated
from doneness.runner.plan import Plan
from doneness.store import InitialStatePacker, pack_attempt

_SECONDS_TO_UNWIND = 10
_SECONDS_TO_GATHER_USAGE = 0.25


async def work(
    plan: Plan, suite: Suite | None, commands: BatchQueue[Command], tell: Callable[[Event], None]
) -> None:
    """Run until cancelled."""
    async with AsyncExitStack() as stack:
        try:
            suite = suite or await stack.enter_async_context(plan.source.load())
            agent, participants = await stack.enter_async_context(plan.players.open())
            worker = _Worker(plan, suite, agent, replace(participants, faults=plan.faults), tell)
        except Exception as error:
            tell(_halt(error))
            return
        tell(Ready())
        await worker.serve(commands)


class _Worker:
    def __init__(
        self,
        plan: Plan,
        suite: Suite,
        agent: Agent,
        participants: Participants,
        tell: Callable[[Event], None],
    ) -> None:
        self._plan = plan
        self._suite = suite
        self._agent = agent
        self._participants = participants
        self._tell = tell
        self._fingerprints = {info.id: info.fingerprint for info in suite.infos()}
        self._packer = InitialStatePacker()
        self._initial_states_sent: set[str] = set()
        self._unmatched = set(plan.faults)
        self._stopping = False
        self._untold: Usage | None = None

    async def serve(self, commands: BatchQueue[Command]) -> None:
        running: set[asyncio.Task[None]] = set()
        try:
            while True:
                for command in await commands.take():
                    job = asyncio.create_task(self._carry_out(command))
                    running.add(job)
                    job.add_done_callback(running.discard)
                    # Lets the first attempts' requests leave while later ones are being set up.
                    await asyncio.sleep(0)
        finally:
            self._stopping = True
            for job in running:
                job.cancel()
            if running:
                await asyncio.wait(running, timeout=_SECONDS_TO_UNWIND)

    async def _carry_out(self, command: Command) -> None:
        try:
            if self._fingerprints.get(command.task) != command.fingerprint:
                raise FatalError(f"a worker's copy of the task {command.task} differs from ours")
            if isinstance(command, Validate):
                await self._validate(command)
            else:
                await self._play(command)
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            # Whatever happens, an order is answered, or the coordinator would wait for ever.
            if not self._stopping:
                self._tell(_halt(error))

    async def _validate(self, command: Validate) -> None:
        task = await self._suite.task(command.task)
        if self._plan.players.needs_solutions:
            solution_of(task)
        self._unmatched.intersection_update(await unmatched(list(self._unmatched), task))
        self._tell(Validated(task.id, frozenset(self._unmatched)))

    async def _play(self, command: Play) -> None:
        meter = Meter(self._note_usage)
        try:
            task = with_limits(await self._suite.task(command.task), self._plan.limits)
            attempt, initial_state = await run_attempt(
                task,
                self._agent,
                self._participants,
                index=command.index,
                seed=self._plan.seed,
                meter=meter,
            )
            packed = pack_attempt(attempt)
        except (InputError, FatalError):
            raise
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            packed, initial_state = pack_attempt(_broken(command, meter, error)), None
        if self._stopping:
            return  # Being cancelled may have shaped this attempt, so it must not count.
        if (
            command.with_initial_state
            and initial_state
            and command.task not in self._initial_states_sent
        ):
            self._tell(self._packer.pack(command.task, initial_state))
            self._initial_states_sent.add(command.task)
        self._tell_usage()
        self._tell(packed)

    def _note_usage(self, usage: Usage) -> None:
        """Waking the coordinator for every model call would cost more than the news is worth."""
        if self._untold is None:
            self._untold = usage
            asyncio.get_running_loop().call_later(_SECONDS_TO_GATHER_USAGE, self._tell_usage)
        else:
            self._untold += usage

    def _tell_usage(self) -> None:
        if self._untold is not None:
            self._tell(self._untold)
            self._untold = None


def _broken(command: Play, meter: Meter, error: BaseException) -> Attempt:
    """A bug in a world, a check or Doneness costs one attempt, not the run."""
    cause = _described(error)
    verdict = Verdict("error", (Reason("error", cause),))
    return Attempt(
        command.task, command.index, verdict, ending_detail=cause, usage=dict(meter.usage)
    )


def _halt(error: BaseException) -> Halt:
    """As one of our own plain errors, which survive pickling whatever the original held."""
    kind = InputError if isinstance(error, InputError) else FatalError
    return Halt(kind(_described(error)))


def _described(error: BaseException) -> str:
    if isinstance(error, InputError | HarnessError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    place = f" (at {Path(frames[-1].filename).name}:{frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{place}"
