"""A worker: executes commands, many at once, in one event loop."""

import asyncio
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import replace

from doneness.agents import open_participants, solution_of
from doneness.core.errors import FatalError, InputError, described
from doneness.core.suite import Suite
from doneness.core.usage import Meter, Usage
from doneness.episode import Agent, Participants, run_attempt, ungraded_attempt, with_limits
from doneness.faults import unmatched
from doneness.grading import passes_idle
from doneness.runner.batch_queue import BatchQueue
from doneness.runner.commands import Command, Event, Halt, Play, Ready, Validate, Validated
from doneness.runner.config import RunConfig
from doneness.store import InitialStatePacker, pack_attempt

_SECONDS_TO_UNWIND = 10
_SECONDS_TO_GATHER_USAGE = 0.25


async def work(
    config: RunConfig,
    suite: Suite | None,
    commands: BatchQueue[Command],
    emit: Callable[[Event], None],
) -> None:
    """Run until cancelled."""
    async with AsyncExitStack() as stack:
        try:
            suite = suite or await stack.enter_async_context(config.suite.load())
            agent = await stack.enter_async_context(config.agent.open())
            participants = await stack.enter_async_context(open_participants(config.roles))
            participants = replace(
                participants,
                claims=config.claims,
                honest=config.honest,
                faults=config.parsed_faults,
                layers=config.layers,
            )
            worker = _Worker(config, suite, agent, participants, emit)
        except Exception as error:
            emit(_halt(error))
            return
        emit(Ready())
        await worker.serve(commands)


class _Worker:
    def __init__(
        self,
        config: RunConfig,
        suite: Suite,
        agent: Agent,
        participants: Participants,
        emit: Callable[[Event], None],
    ) -> None:
        self._config = config
        self._suite = suite
        self._agent = agent
        self._participants = participants
        self._emit = emit
        self._fingerprints = {info.id: info.fingerprint for info in suite.select(config.globs)}
        self._packer = InitialStatePacker()
        self._initial_states_sent: set[str] = set()
        self._unmatched = set(config.parsed_faults)
        self._stopping = False
        self._pending_usage: Usage | None = None

    async def serve(self, commands: BatchQueue[Command]) -> None:
        running: set[asyncio.Task[None]] = set()
        try:
            while True:
                for command in await commands.take():
                    job = asyncio.create_task(self._execute(command))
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

    async def _execute(self, command: Command) -> None:
        try:
            if self._fingerprints.get(command.task) != command.fingerprint:
                raise FatalError(f"a worker's copy of the task {command.task} differs from ours")
            if isinstance(command, Validate):
                await self._validate(command)
            else:
                await self._play(command)
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            # Whatever happens, a command is answered, or the coordinator would wait for ever.
            if not self._stopping:
                self._emit(_halt(error))

    async def _validate(self, command: Validate) -> None:
        task = await self._suite.task(command.task)
        if self._config.agent.needs_solutions:
            solution_of(task)
        self._unmatched.intersection_update(await unmatched(list(self._unmatched), task))
        idle = passes_idle(task, judged=self._participants.judge is not None)
        self._emit(Validated(task.id, frozenset(self._unmatched), idle))

    async def _play(self, command: Play) -> None:
        meter = Meter(self._note_usage)
        try:
            task = with_limits(await self._suite.task(command.task), self._config.limits)
            attempt, initial_state = await run_attempt(
                task,
                self._agent,
                self._participants,
                index=command.index,
                seed=self._config.seed,
                meter=meter,
            )
            packed = pack_attempt(attempt)
        except (InputError, FatalError):
            raise
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            # A bug in a world, a check or Doneness costs one attempt, not the run.
            broken = ungraded_attempt(command.task, command.index, error, usage=meter.usage)
            packed, initial_state = pack_attempt(broken), None
        if self._stopping:
            return  # Being cancelled may have shaped this attempt, so it must not count.
        if (
            command.with_initial_state
            and initial_state
            and command.task not in self._initial_states_sent
        ):
            self._emit(self._packer.pack(command.task, initial_state))
            self._initial_states_sent.add(command.task)
        self._emit_usage()
        self._emit(packed)

    def _note_usage(self, usage: Usage) -> None:
        """Waking the coordinator for every model call would cost more too much."""
        if self._pending_usage is None:
            self._pending_usage = usage
            asyncio.get_running_loop().call_later(_SECONDS_TO_GATHER_USAGE, self._emit_usage)
        else:
            self._pending_usage += usage

    def _emit_usage(self) -> None:
        if self._pending_usage is not None:
            self._emit(self._pending_usage)
            self._pending_usage = None


def _halt(error: BaseException) -> Halt:
    """As one of our own plain errors, which survive pickling whatever the original held."""
    kind = InputError if isinstance(error, InputError) else FatalError
    return Halt(kind(described(error)))
