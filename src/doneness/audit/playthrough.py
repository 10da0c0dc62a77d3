"""Play steps on a task, and analyse the calls and writes of the result."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property

from doneness.agents import Nothing, Steps, leaves, with_argument
from doneness.core.attempt import Attempt, InitialState
from doneness.core.errors import HarnessError
from doneness.core.layer import Layer
from doneness.core.messages import Json, Message, ToolCall, ToolResult, ToolSpec, is_error
from doneness.core.protocols import Evidence, Sandbox, Setup, World
from doneness.core.records import Change
from doneness.core.target import CallTo, IdentityCheck
from doneness.core.task import Call, Got, Say, Step, Task
from doneness.episode import run_attempt
from doneness.state import column_of, table_of


def is_refusal(reply: Message) -> bool:
    return reply.error is not None or is_error(reply.text)


@dataclass(frozen=True)
class Playthrough:
    task: Task
    steps: Sequence[Step]
    attempt: Attempt
    initial_state: InitialState
    writes: Sequence[Sequence[Change]] = ()
    """What each call did, in order. Only a watched replay has these."""

    @property
    def passed(self) -> bool:
        return self.attempt.verdict.status == "pass"

    @property
    def why(self) -> str:
        return " ".join(reason.message for reason in self.attempt.verdict.reasons[:3])

    @property
    def evidence(self) -> Evidence:
        attempt = self.attempt
        return Evidence(
            self.initial_state.baseline, attempt.transcript, attempt.changes, attempt.readings
        )

    @cached_property
    def calls(self) -> Mapping[int, tuple[ToolCall, Message]]:
        """Each call as it was sent, with its reply, by step index."""
        spoken = self.attempt.transcript[len(self.task.history) :]
        sent = [(call, reply) for call, reply, is_step in _made(spoken) if is_step]
        places = [place for place, step in enumerate(self.steps) if isinstance(step, Call)]
        return dict(zip(places, sent, strict=False))

    @cached_property
    def answers(self) -> Mapping[int, Message]:
        """The user's reply to each step that speaks, by step index."""
        spoken = self.attempt.transcript[len(self.task.history) :]
        replies = [m for m in spoken if m.role == "user" and (m.text or not m.actions)]
        places = [place for place, step in enumerate(self.steps) if isinstance(step, Say)]
        return dict(zip(places, replies[1:], strict=False))

    @cached_property
    def written(self) -> Mapping[int, Sequence[Change]]:
        """The rows that each writing step changed, by step index."""
        by_call = dict(zip(self.calls, self.writes, strict=False))
        return {place: changes for place, changes in by_call.items() if changes}

    @property
    def made_every_call(self) -> bool:
        return len(self.calls) == sum(isinstance(step, Call) for step in self.steps)

    @property
    def refused(self) -> int:
        return sum(is_refusal(reply) for _, reply in self.calls.values())

    def tool(self, name: str) -> ToolSpec:
        """Of a tool that the agent is not offered, such as the user's, only the name is known."""
        offered = (tool for tool in self.initial_state.tools if tool.name == name)
        return next(offered, ToolSpec(name, "", {}))


def _made(transcript: Sequence[Message]) -> Iterator[tuple[ToolCall, Message, bool]]:
    """Each answered call and its reply, and whether a step made it, not the scripted user."""
    replies = {message.call_id: message for message in transcript}
    for message in transcript:
        own = {action.call_id: action for action in message.actions}
        for call in (c for action in message.actions for c in action.calls if c.id in own):
            yield call, own[call.id], not message.text
        yield from ((c, replies[c.id], True) for c in message.calls if c.id in replies)


class _WatchedWorld:
    """Notes what each call that reaches the backend writes, whoever makes it."""

    def __init__(self, inner: World) -> None:
        self._inner = inner
        self.writes: list[Sequence[Change]] = []

    async def open(self, setup: Setup, *, days_later: int = 0) -> Sandbox:
        return _Watched(await self._inner.open(setup, days_later=days_later), self.writes)

    def by_step(self, transcript: Sequence[Message]) -> Iterator[Sequence[Change]]:
        noted = iter(self.writes)
        for call, reply, is_step in _made(transcript):
            stopped = any(n.startswith("fault:") and n != "fault:lost-reply" for n in reply.notes)
            reached = not (stopped or call.problem or reply.error == "tool_not_found")
            writes = next(noted, ()) if reached else ()
            if is_step:
                yield writes


class _Watched(Layer):
    def __init__(self, inner: Sandbox, writes: list[Sequence[Change]]) -> None:
        super().__init__(inner)
        self._writes = writes
        self._seen: list[tuple[str, Json, Json]] = []

    async def call(self, name: str, arguments: Mapping[str, Json]) -> ToolResult:
        result = await self.inner.call(name, arguments)
        changes = await self.inner.changes()
        self._writes.append([c for c in changes if (c.table, c.before, c.after) not in self._seen])
        self._seen = [(c.table, c.before, c.after) for c in changes]
        return result


async def play(
    task: Task, steps: Sequence[Step] | None, *, watched: bool = False, days_later: int = 0
) -> Playthrough:
    """Play the steps, or the `Nothing` agent for None. Raises `HarnessError` if ungraded."""
    world = _WatchedWorld(task.world)
    attempt, initial_state = await run_attempt(
        replace(task, world=world) if watched else task,
        Nothing() if steps is None else Steps(steps),
        days_later=days_later,
    )
    if initial_state is None or attempt.verdict.status == "error":
        raise HarnessError(" ".join(reason.message for reason in attempt.verdict.reasons))
    writes = list(world.by_step(attempt.transcript[len(task.history) :])) if watched else []
    return Playthrough(task, steps or (), attempt, initial_state, writes)


def idle_reads(solution: Playthrough) -> set[int]:
    """Indices of read-only calls that no later step, order rule or check depends on."""
    task = solution.task
    if task.checks or task.target is None or task.faults:
        return set()
    named = [*task.target.calls, *(p for r in task.target.order for p in (r.first, r.then))]
    patterns = (p.call if isinstance(p, IdentityCheck) else p for p in named)
    ruled = {p.tool for p in patterns if isinstance(p, CallTo)}
    calls = {n: step for n, step in enumerate(solution.steps) if isinstance(step, Call)}
    used = {v.step for c in calls.values() for _, v in leaves(c.arguments) if isinstance(v, Got)}
    return {
        place
        for place, call in calls.items()
        if place not in solution.written
        and not solution.calls[place][1].error
        and solution.tool(call.tool).read_only
        and call.name not in used
        and not any(fnmatchcase(call.tool, glob) for glob in ruled)
    }


def with_ids_followed(solution: Playthrough) -> list[Step]:
    """Return the steps with literal generated ids replaced by references to replies.

    An agent that makes its calls in another order gets other ids, and uses those.
    """
    steps = list(solution.steps)
    schema = solution.initial_state.baseline.schema
    given: dict[str, Got] = {}
    for place, (_, reply) in solution.calls.items():
        step = steps[place]
        assert isinstance(step, Call)
        for path, value in leaves(step.arguments):
            # A bare number could as well be an amount, or the id of a row in another table.
            if isinstance(value, str) and value in given:
                step = with_argument(step, path, given[value])
        steps[place] = step = replace(step, name=step.name or f"step {place + 1}")
        new_ids = {
            value
            for change in solution.written.get(place, ())
            if change.before is None
            for column, value in change.row.items()
            if isinstance(value, str)
            and column_of(table_of(schema, change.table), column).generated
        }
        for path, value in leaves(_parsed(reply.text)):
            if isinstance(value, str) and value in new_ids and value not in given:
                given[value] = Got(step.name or "", path)
    return steps


def _parsed(text: str) -> Json:
    try:
        return json.loads(text)
    except ValueError:
        return None
