"""The tools that only the user has, and the calls that the user has made in this turn."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from doneness.core.errors import HarnessError
from doneness.core.messages import Message, ToolCall, ToolResult, ToolSpec, nesting_problem
from doneness.core.protocols import Sandbox, UserTools
from doneness.core.task import Task


def with_unique_ids(message: Message, taken: set[str]) -> Message:
    """A call whose id is empty or taken gets a new one. `taken` grows by the ids given out."""
    calls = []
    for call in message.calls:
        if problem := nesting_problem(call.arguments):
            call = replace(call, arguments={}, problem=problem)
        number = len(taken)
        while not call.id or call.id in taken:
            number += 1
            call = replace(call, id=f"call_{number}")
        taken.add(call.id)
        calls.append(call)
    return replace(message, calls=tuple(calls)) if calls else message


class UserSide:
    def __init__(self, task: Task, sandbox: Sandbox) -> None:
        self.sandbox = sandbox
        """With no faults and no guard, which stand between the agent and the world."""
        self._task = task
        self._names = {tool.name for tool in task.user.tools}
        self._specs = tuple(tool for tool in sandbox.tools if tool.name in self._names)
        self._ids: set[str] = set()
        self._actions: list[Message] = []

    def withheld_from(self, tools: Sequence[ToolSpec]) -> Sequence[ToolSpec]:
        """The rest, which are the agent's."""
        return tuple(t for t in tools if t.name not in self._names) if self._names else tools

    @property
    def tools(self) -> UserTools:
        return UserTools(self._specs, tuple(self._actions))

    async def act(self, message: Message, run: Callable[[ToolCall], Awaitable[ToolResult]]) -> None:
        """Answer the message's calls. `run` executes one that is the user's to make."""
        message = with_unique_ids(replace(message, role="user"), self._ids)
        if len(self._ids) > self._task.limits.calls:
            raise HarnessError(f"the simulated user made over {self._task.limits.calls} calls")
        self._actions.append(message)
        rules = self._task.rules
        for call in message.calls:
            if call.problem is not None:
                result = ToolResult(rules.unreadable_arguments(call), "invalid_args")
            elif call.name in self._names or rules.runs_unlisted(call, by_user=True):
                result = await run(call)
            else:
                result = ToolResult(rules.unknown_user_tool(call), "tool_not_found")
            self._actions.append(Message("tool", result.text, call_id=call.id, error=result.error))

    def end_turn(self) -> tuple[Message, ...]:
        actions, self._actions = tuple(self._actions), []
        return actions
