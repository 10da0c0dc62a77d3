"""Play steps on a task, and analyse the calls and writes of the result."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property

from doneness.agents import Nothing, Steps, leaves, with_argument
from doneness.core.attempt import Attempt, InitialState
from doneness.core.errors import HarnessError
from doneness.core.layer import Layer
from doneness.core.messages import Json, Message, ToolCall, ToolResult, ToolSpec, is_error
from doneness.core.protocols import Evidence, Sandbox
from doneness.core.records import Change
from doneness.core.target import CallTo, IdentityCheck
from doneness.core.task import Call, Got, Say, Step, Task
from doneness.episode import Participants, run_attempt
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
        replies = {message.call_id: message for message in spoken}
        sent = [(c, replies[c.id]) for m in spoken for c in m.calls if c.id in replies]
        places = [place for place, step in enumerate(self.steps) if isinstance(step, Call)]
        return dict(zip(places, sent, strict=False))

    @cached_property
    def answers(self) -> Mapping[int, Message]:
        """The user's reply to each step that speaks, by step index."""
        replies = [m for m in self.attempt.transcript[len(self.task.history) :] if m.role == "user"]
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
        return next(tool for tool in self.initial_state.tools if tool.name == name)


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
    writes: list[Sequence[Change]] = []
    participants = Participants(
        layers=(lambda sandbox, _: _Watched(sandbox, writes),) if watched else ()
    )
    attempt, initial_state = await run_attempt(
        task, Nothing() if steps is None else Steps(steps), participants, days_later=days_later
    )
    if initial_state is None or attempt.verdict.status == "error":
        raise HarnessError(" ".join(reason.message for reason in attempt.verdict.reasons))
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
