"""The original's conversation: its user simulator, and when a simulation ends."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from doneness import users
from doneness.core.brief import Brief
from doneness.core.errors import HarnessError
from doneness.core.messages import Message, ToolCall, with_user_calls
from doneness.core.protocols import NO_TOOLS, User, UserTools, UserTurn
from doneness.core.task import TurnRules
from doneness.core.usage import Meter
from doneness.models import Model
from doneness.suites.tau2.prompts import Prompts

MAX_STEPS = "max_steps"
TOO_MANY_ERRORS = "too_many_errors"


@dataclass(frozen=True, kw_only=True)
class ToolRules(TurnRules):
    """The rules where no model plays the user, as in a replay: calls run, with no limit."""

    agent_names: frozenset[str]
    user_names: frozenset[str]
    prompts: Prompts
    user_prompt: str

    def runs_unlisted(self, call: ToolCall, *, by_user: bool) -> bool:
        return call.name in (self.user_names if by_user else self.agent_names)

    def unknown_tool(self, call: ToolCall) -> str:
        return f"Error: Tool '{call.name}' not found."

    def unknown_user_tool(self, call: ToolCall) -> str:
        return self.unknown_tool(call) if self.user_names else "Error: User tools not available"

    def simulation(self, user: User) -> tuple[User, TurnRules] | None:
        if not isinstance(user, users.ModelUser):
            return None
        simulator = Simulator(user.model, self.user_prompt, self.prompts.stop_words)
        return simulator, SimulationRules(**vars(self))


class SimulationRules(ToolRules):
    def taken(self, message: Message) -> Message:
        return _as_resent(message)

    def before_calls(self, transcript: Sequence[Message]) -> str | None:
        _require_usable(transcript[-1], "the agent")
        return None

    def after_calls(self, transcript: Sequence[Message]) -> str | None:
        return self._limit(transcript)

    def after_text(self, transcript: Sequence[Message]) -> str | None:
        _require_usable(transcript[-1], "the agent")
        return self._limit(transcript)

    def after_user(self, transcript: Sequence[Message]) -> str | None:
        return self._limit(transcript)

    def _limit(self, transcript: Sequence[Message]) -> str | None:
        """A message is one step, and the replies to its calls another. The greeting is none."""
        steps = errors = 0
        for message in with_user_calls(transcript[1:]):
            if message.role == "tool":
                errors += message.error is not None
            else:
                steps += 1 + bool(message.calls)
        if errors >= self.prompts.max_errors:
            return TOO_MANY_ERRORS
        return MAX_STEPS if steps >= self.prompts.max_steps else None


@dataclass(frozen=True, slots=True)
class Simulator:
    """The user as the original prompts it. Whatever the model writes is sent on unrepaired."""

    model: Model
    prompt: str
    stop_words: Sequence[str]

    async def reply(
        self, brief: Brief, transcript: Sequence[Message], meter: Meter, tools: UserTools = NO_TOOLS
    ) -> UserTurn:
        seen = list(_with_roles_swapped([*transcript, Message("user", actions=tools.used)]))
        reply = await self.model.complete(
            [self.prompt], seen, tools.specs, role="user", meter=meter
        )
        _require_usable(reply, "the simulated user")
        if reply.calls:
            return UserTurn("", acts=_as_resent(reply))
        return UserTurn(reply.text, leaves=any(word in reply.text for word in self.stop_words))


def _with_roles_swapped(messages: Sequence[Message]) -> Iterator[Message]:
    """What the user's model has seen, in which it is the assistant."""
    for message in messages:
        if message.role == "user":
            yield from (replace(m, role="assistant") if m.calls else m for m in message.actions)
            if message.text:
                yield Message("assistant", message.text)
        elif message.role == "assistant" and not message.calls:
            yield Message("user", message.text)


def _require_usable(message: Message, writer: str) -> None:
    """The original leaves such a simulation out of its metrics."""
    if not message.calls and not message.text.strip():
        raise HarnessError(f"{writer} sent an empty message, which tau2-bench does not grade")
    for call in message.calls:
        if call.problem:
            cause = f"unreadable arguments to {call.name} ({call.problem})"
            raise HarnessError(f"{writer} sent {cause}, which tau2-bench does not grade")


def _as_resent(message: Message) -> Message:
    """The original sends a model its earlier arguments in Python's JSON style, not its own."""
    echo = message.native.get("chat") if isinstance(message.native, dict) else None
    if not echo or not message.calls:
        return message
    calls = [
        sent | {"function": sent["function"] | {"arguments": json.dumps(call.arguments)}}
        for sent, call in zip(echo["tool_calls"], message.calls, strict=True)
    ]
    return replace(message, native=message.native | {"chat": echo | {"tool_calls": calls}})
