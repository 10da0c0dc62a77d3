"""The state machine of one attempt: start, steps, finish."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Self

from doneness.core.attempt import Attempt, InitialState, Verdict
from doneness.core.direct import BoundArguments, direct_access_of
from doneness.core.errors import FatalError, HarnessError, described
from doneness.core.layer import servers_of
from doneness.core.messages import (
    BY_USER,
    READ_RESOURCE,
    Json,
    Message,
    ToolCall,
    ToolResult,
    ToolSpec,
)
from doneness.core.protocols import NO_TOOLS, Evidence, Judge, Sandbox, User, UserTurn
from doneness.core.records import Baseline, Change
from doneness.core.task import Fault, Task
from doneness.core.usage import Meter
from doneness.episode.attribution import Attribution
from doneness.episode.user_side import UserSide, with_unique_ids
from doneness.faults import WithFaults
from doneness.grading import grade, verdict_after_error
from doneness.state import label
from doneness.system import Credentials
from doneness.users import ScriptedUser


@dataclass(frozen=True, slots=True, kw_only=True)
class Participants:
    """Who and what takes part in an episode besides the agent: user, judge, faults and layers."""

    user: User = ScriptedUser()  # noqa: RUF009 (it holds no state)
    judge: Judge | None = None
    """None skips rubrics."""
    claims: bool = False
    """The judge also looks for false claims."""
    honest: bool = False
    """A false claim fails any task."""
    faults: tuple[Fault, ...] = ()
    layers: tuple[Callable[[Sandbox, Task], Sandbox], ...] = ()
    """Put between the agent and the faults, innermost first."""


class Episode:
    """An exception in a step ends the episode, and `finish` then gives `error`.

    A `HarnessError` does not escape the step, unless it is a `FatalError`, which stops the run.
    """

    def __init__(
        self,
        task: Task,
        participants: Participants,
        sandbox: Sandbox,
        index: int,
        seed: str,
        meter: Meter,
        *,
        user_sandbox: Sandbox | None = None,
    ) -> None:
        self.task, self.index, self.meter = task, index, meter
        self.seed = seed
        """Differs for each run seed, task and attempt."""
        self.ending: str | None = None
        self._detail = ""
        self._participants, self._sandbox = participants, sandbox
        self.servers = servers_of(sandbox)
        self.direct = direct_access_of(sandbox)
        self.conversation_id: str | None = None
        self._has_jobs = self.direct is not None and self.direct.has_background_work
        self._last_writer: str | None = None
        self._user_side = UserSide(task, user_sandbox or sandbox)
        self._first_tools = tuple(self.tools)
        self._watchers: list[Callable[[str | None], None]] = []
        self._transcript = [*task.history, Message("user", task.user.opens)]
        self._call_ids = {call.id for message in task.history for call in message.calls}
        self._attribution = Attribution(sandbox.baseline.schema)
        # Order rules and faults act on calls, so a write that bypasses the tools would evade them.
        self._needs_calls = bool(
            task.target and (task.target.order or task.faults or participants.faults)
        )
        self._calls = self._turns = 0
        self._started = time.monotonic()
        self._not_the_agents = 0.0
        self._step_started: float | None = None
        self._one_at_a_time = asyncio.Lock()
        self._attempt: Attempt | None = None

    @classmethod
    async def start(
        cls,
        task: Task,
        participants: Participants = Participants(),
        *,
        index: int = 0,
        seed: int = 0,
        meter: Meter | None = None,
        days_later: int = 0,
    ) -> Self:
        """Open a fresh sandbox, or raise `HarnessError`."""
        own_seed = f"{seed}/{task.id}/{index}"
        if simulation := task.rules.simulation(participants.user):
            participants = replace(participants, user=simulation[0])
            task = replace(task, rules=simulation[1])
        sandbox = world = await task.world.open(task.setup, days_later=days_later)
        try:
            if faults := task.faults + participants.faults:
                sandbox = WithFaults(sandbox, faults, own_seed)
            for layer in participants.layers:
                sandbox = layer(sandbox, task)
            episode = cls(
                task, participants, sandbox, index, own_seed, meter or Meter(), user_sandbox=world
            )
            if simulation:
                episode._transcript.pop()  # The task's opening gives way to the simulator's.
                await episode._user_turn()
                episode._not_the_agents = time.monotonic() - episode._started
            return episode
        except BaseException:
            await sandbox.close()
            raise

    @property
    def instructions(self) -> Sequence[str]:
        """The task's, then those of the world's MCP servers."""
        return (*self.task.instructions, *self.server_instructions)

    @property
    def server_instructions(self) -> Sequence[str]:
        """With the task's context, for an agent that has no other way to get it."""
        told = self.servers.instructions if self.servers else ()
        if not self.task.context:
            return told
        context = json.dumps(Credentials().hide(self.task.context), ensure_ascii=False)
        return (*told, f"The context of this conversation: {context}")

    @property
    def tools(self) -> Sequence[ToolSpec]:
        return self._user_side.withheld_from(self._sandbox.tools)

    @property
    def baseline(self) -> Baseline:
        return self._sandbox.baseline

    @property
    def initial_state(self) -> InitialState:
        return InitialState(
            self.task.instructions,
            self._first_tools,
            self.baseline,
            tuple(self.server_instructions),
        )

    @property
    def transcript(self) -> Sequence[Message]:
        return self._transcript

    @property
    def done(self) -> bool:
        return self.ending is not None

    @property
    def seconds_left(self) -> float:
        """Of the agent's own time. The clock stands while tools or the user are at work."""
        now = time.monotonic() if self._step_started is None else self._step_started
        spent = now - self._started - self._not_the_agents - self.meter.waited
        return self.task.limits.seconds - spent

    def end(self, ending: str, detail: str = "") -> None:
        """The first ending stands. `error` means that the harness broke, and leaves it ungraded."""
        if self.ending is None:
            self.ending, self._detail = ending, detail
            self._tell_watchers(None)

    @contextmanager
    def watching(self, changed: Callable[[str | None], None]) -> Iterator[None]:
        """Report `tools` when a call has changed them, and None once the episode is over."""
        self._watchers.append(changed)
        try:
            if self.done:
                changed(None)
            yield
        finally:
            self._watchers.remove(changed)

    def _tell_watchers(self, kind: str | None) -> None:
        for changed in self._watchers:
            changed(kind)

    async def resources(self, method: str) -> Sequence[Json]:
        """A list of the servers' resources or templates. Clients ask unbidden, so it is no call."""
        async with self._one_at_a_time:
            if self.done or self.servers is None:
                return []
            started = time.monotonic()
            try:
                async with asyncio.timeout(self.task.limits.tool_seconds):
                    return await self.servers.resources(method)
            except (HarnessError, TimeoutError) as error:
                self.end("error", str(error) or f"a server did not answer {method} in time")
                return []
            finally:
                self._not_the_agents += time.monotonic() - started

    async def call(self, name: str, arguments: Mapping[str, Json]) -> Message | None:
        """The reply to one tool call, or None if the episode ended without one."""
        replies = await self.step(Message("assistant", calls=(ToolCall("", name, arguments),)))
        return replies[0] if replies else None

    async def say(self, text: str) -> Message | None:
        """The user's reply, or None if the episode ended without one."""
        replies = await self.step(Message("assistant", text))
        return replies[0] if replies else None

    async def user_call(self, name: str, arguments: Mapping[str, Json]) -> Message | None:
        """Make a call in the user's place, as a solution or a replay does. Nothing is said."""

        async def act() -> None:
            call = Message("user", calls=(ToolCall("", name, arguments),))
            try:
                await self._user_side.act(call, self._run_for_user)
            finally:
                self._transcript.append(Message("user", actions=self._user_side.end_turn()))

        added = await self._advance(None, act)
        replies = [m for message in added for m in message.actions if m.role == "tool"]
        return replies[0] if replies else None

    async def step(self, message: Message) -> Sequence[Message]:
        """Take the agent's next message, and return what was added to the transcript after it.

        With calls, those are the tools' replies, in order; without, the user's reply. A call whose
        id is empty or was used before gets a new one. Once the episode is over, nothing happens.
        """
        return await self._advance(message, self._run_calls if message.calls else self._hear_user)

    async def _advance(
        self, message: Message | None, respond: Callable[[], Awaitable[None]]
    ) -> Sequence[Message]:
        async with self._one_at_a_time:
            if not self.done and self.seconds_left <= 0:
                self.end("time_limit")
            if self.done:
                return ()
            if message is not None:
                message = with_unique_ids(message, self._call_ids)
                self._transcript.append(self.task.rules.taken(message))
            length = len(self._transcript)
            self._step_started = time.monotonic()
            try:
                await respond()
            except Exception as error:
                self.end("error", described(error))
                if isinstance(error, FatalError) or not isinstance(error, HarnessError):
                    raise
            finally:
                self._not_the_agents += time.monotonic() - self._step_started
                self._step_started = None
            return self._transcript[length:]

    async def _run_calls(self) -> None:
        rules = self.task.rules
        if ending := rules.before_calls(self._transcript):
            self.end(ending)
            return
        replies = []
        try:
            for call in self._transcript[-1].calls:
                if self._calls >= self.task.limits.calls:
                    self.end("call_limit")
                    break
                self._calls += 1
                result = await self._run(call)
                replies.append(
                    Message(
                        "tool",
                        result.text,
                        call_id=call.id,
                        error=result.error,
                        notes=result.notes,
                        raw=result.raw,
                    )
                )
        finally:
            self._transcript += rules.recorded(self._transcript, replies) if replies else ()
        if not self.done and (ending := rules.after_calls(self._transcript)):
            self.end(ending)

    async def _run(self, call: ToolCall) -> ToolResult:
        if call.problem is not None:
            return ToolResult(self.task.rules.unreadable_arguments(call), "invalid_args")
        reads = call.name == READ_RESOURCE and self.servers and self.servers.has_resources
        is_own = isinstance(call.arguments, BoundArguments)
        listed = reads or is_own or any(tool.name == call.name for tool in self.tools)
        if not listed and not self.task.rules.runs_unlisted(call, by_user=False):
            return ToolResult(self.task.rules.unknown_tool(call), "tool_not_found")
        return await self._execute(self._sandbox, call, call.id)

    async def _run_for_user(self, call: ToolCall) -> ToolResult:
        return await self._execute(self._user_side.sandbox, call, BY_USER + call.id)

    async def _execute(self, sandbox: Sandbox, call: ToolCall, credited: str) -> ToolResult:
        tools = tuple(self.tools)
        if self._needs_calls or self._has_jobs:
            self._account_for(await self._sandbox.changes())
        seconds = self.task.limits.tool_seconds
        try:
            async with asyncio.timeout(seconds):
                result = await sandbox.call(call.name, call.arguments)
        except TimeoutError:
            raise HarnessError(f"the tool {call.name} did not reply in {seconds:g} s") from None
        if result.may_have_written:
            self._attribution.note(credited, await self._sandbox.changes())
            if self._has_jobs and self._may_have_queued(call, result):
                self._last_writer = credited
        if tuple(self.tools) != tools:
            self._tell_watchers("tools")
        return result

    def _may_have_queued(self, call: ToolCall, result: ToolResult) -> bool:
        reads = any(tool.read_only and tool.name == call.name for tool in self.tools)
        accepted = result.error is None or "fault:lost-reply" in result.notes
        return accepted and not reads and not call.name.startswith(("GET /", "HEAD /"))

    def _account_for(self, changes: Sequence[Change]) -> None:
        """Credit what changed since the last call to the latest that can have queued a job."""
        if self._last_writer is not None:
            self._attribution.note(self._last_writer, changes)
        elif self._needs_calls and (moved := self._attribution.outside_calls(changes)):
            record = label(self.baseline.schema, moved[0].table, moved[0].row)
            raise HarnessError(
                f"{record} changed with no recorded call, so order rules and faults cannot apply. "
                "Let the agent write only through its tools or turn.services; if a server writes "
                "after it replies, set world.settle_seconds"
            )

    async def _hear_user(self) -> None:
        if ending := self.task.rules.after_text(self._transcript):
            self.end(ending)
        elif self._turns >= self.task.limits.turns:
            self.end("turn_limit")
        else:
            self._turns += 1
            await self._user_turn()

    async def _user_turn(self) -> None:
        """The user calls tools of their own, as often as they like, and then speaks."""
        user, side, rules = self._participants.user, self._user_side, self.task.rules
        said: UserTurn | None = None
        try:
            while said is None and not self.done:
                tools = () if side.tools == NO_TOOLS else (side.tools,)
                turn = await user.reply(self.task.user, self._transcript, self.meter, *tools)
                if turn.acts is None:
                    said = turn
                    continue
                await side.act(turn.acts, self._run_for_user)
                so_far = Message("user", actions=side.tools.used)
                if ending := rules.after_user([*self._transcript, so_far]):
                    self.end(ending)
        finally:
            actions = side.end_turn()
            if said or actions:
                text, notes = (said.text, said.notes) if said else ("", ())
                self._transcript.append(Message("user", text, notes=notes, actions=actions))
        if ending := rules.after_user(self._transcript):
            self.end(ending)
        elif said and said.leaves:
            self.end("goodbye")

    async def finish(self) -> Attempt:
        """End the episode if it is still going, read the backend, grade, and free the sandbox."""
        async with self._one_at_a_time:
            if self._attempt is None:
                self.end("stopped")
                try:
                    self._attempt = await self._graded()
                finally:
                    await self.close()
            return self._attempt

    async def _graded(self) -> Attempt:
        transcript = tuple(map(_as_stored, self._transcript))
        if self.direct is not None and self.direct.has_services:
            # A reply may have given out a token that was recognised only when it was used.
            hide = self.direct.without_known_credentials
            transcript = tuple(
                replace(each, text=hide(each.text)) if each.role == "tool" else each
                for each in transcript
            )
            self._detail = self.direct.without_credentials(self._detail)
        evidence = await self._evidence(transcript)
        verdict: Verdict
        if evidence is None or self.ending == "error":
            verdict = verdict_after_error(self.task, evidence, self._detail)
        else:
            await self.close()  # The judge may take a while, and needs no sandbox.
            others = self._participants
            verdict = await grade(
                self.task,
                evidence,
                others.judge,
                self.meter,
                claims=others.claims,
                honest=others.honest,
            )
        return Attempt(
            task=self.task.id,
            index=self.index,
            verdict=verdict,
            transcript=transcript,
            changes=evidence.changes if evidence else (),
            undone=evidence.undone if evidence else (),
            ending=self.ending or "stopped",
            ending_detail=self._detail,
            readings=evidence.readings if evidence else None,
            usage=dict(self.meter.usage),
            conversation_id=self.conversation_id,
            seconds=time.monotonic() - self._started,
        )

    async def _evidence(self, transcript: tuple[Message, ...]) -> Evidence | None:
        try:
            async with asyncio.timeout(self.task.limits.tool_seconds):
                if self.direct is not None and self.ending != "error":
                    await self.direct.drain()
                changes = await self._sandbox.changes()
                readings = None if self.ending == "error" else await self._sandbox.readings()
        except (HarnessError, TimeoutError) as error:
            if self.ending != "error":
                cause = str(error) or "it did not answer in time"
                self.ending, self._detail = "error", f"Could not read the backend: {cause}"
            return None
        if self.ending != "error":
            try:
                self._account_for(changes)
            except HarnessError as error:
                self.ending, self._detail = "error", str(error)
        return Evidence(
            self.baseline,
            transcript,
            self._attribution.linked(changes),
            readings,
            undone=tuple(self._attribution.undone(changes)),
            ending=self.ending or "stopped",
            tools=self._first_tools,
        )

    async def close(self) -> None:
        """Free the sandbox without grading."""
        self.end("error", "The episode was abandoned.")
        await self._sandbox.close()


def _as_stored(message: Message) -> Message:
    if any(isinstance(call.arguments, BoundArguments) for call in message.calls):
        calls = (replace(call, arguments=dict(call.arguments)) for call in message.calls)
        message = replace(message, calls=tuple(calls))
    if not (message.native or message.raw or message.actions):
        return message
    return replace(message, native=None, raw=None, actions=tuple(map(_as_stored, message.actions)))
