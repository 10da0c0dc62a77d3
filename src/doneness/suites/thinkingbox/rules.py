"""The turn rules of a ThinkingBox conversation: who speaks next, and when it ends."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from doneness.core.messages import Message, ToolCall
from doneness.core.task import TurnRules
from doneness.suites.thinkingbox.messages import DIRECT, unreadable


@dataclass(frozen=True)
class Rules(TurnRules):
    end_turn: frozenset[str]
    """Tools that end the episode instead of running."""
    templates: Mapping[str, str]
    """By tool: what is said to the user, filled from the tool's reply."""
    history: int
    """How many messages came before the opening. They count towards no limit."""
    has_user: bool
    user_turns: int
    agent_actions: int | None

    def _spent(self, transcript: Sequence[Message], less: int = 0) -> bool:
        """Each batch of calls is one action, and so is each text."""
        if self.agent_actions is None:
            return False
        own = [message for message in transcript[self.history :] if message.role == "assistant"]
        return sum(bool(m.text) + bool(m.calls) for m in own) - less >= self.agent_actions

    def before_calls(self, transcript: Sequence[Message]) -> str | None:
        if any(call.name in self.end_turn for call in transcript[-1].calls):
            return "end_turn_tool"
        return "agent_limit" if self._spent(transcript, less=1) else None

    def recorded(
        self, transcript: Sequence[Message], replies: Sequence[Message]
    ) -> Sequence[Message]:
        kept: list[Message] = []
        spoken: list[Message] = []
        for call, reply in zip(transcript[-1].calls, replies, strict=False):
            # Only the batch's last call gets to speak.
            spoken = []
            if call.name in self.templates and not call.problem:
                try:
                    text = self.templates[call.name].format(**json.loads(reply.text))
                    spoken = [Message("assistant", text, notes=(DIRECT,))]
                except (TypeError, ValueError, LookupError, AttributeError):
                    text = "Error in function execution"
                    reply = replace(reply, text=text, error="execution_error")
            kept.append(reply)
        return kept[:1] if self._spent(transcript) else kept + spoken

    def after_calls(self, transcript: Sequence[Message]) -> str | None:
        # When a template's text reaches the limit, the agent still gets one more message.
        spoke = DIRECT in transcript[-1].notes
        return "agent_limit" if self._spent(transcript, less=spoke) else None

    def after_text(self, transcript: Sequence[Message]) -> str | None:
        if ending := super().after_text(transcript):
            return ending
        if self._spent(transcript):
            return "agent_limit"
        if not self.has_user:
            return "no_user_llm"
        replies = sum(message.role == "user" for message in transcript[self.history + 1 :])
        return "user_limit" if replies >= self.user_turns else None

    def unknown_tool(self, call: ToolCall) -> str:
        return f"Error: function '{call.name}' does not exist"

    def unreadable_arguments(self, call: ToolCall) -> str:
        return unreadable(call)
