"""An episode's MCP tools: the task's own, plus briefing, messaging and finishing."""

import json
from collections.abc import Sequence

from doneness.core.messages import Json, Message, ToolSpec
from doneness.episode import EpisodeService, reply_among, tool_call
from doneness.mcp import ToolReply
from doneness.serve.sessions import UNGRADED, Session

_NO_ARGUMENTS: Json = {"type": "object", "properties": {}}
BRIEFING = ToolSpec(
    "doneness_briefing",
    "Read your instructions and what the user has said. Call this first.",
    _NO_ARGUMENTS,
    read_only=True,
)
MESSAGE_USER = ToolSpec(
    "doneness_message_user",
    "Send the user a message and get the answer. The user sees nothing else that you write.",
    {"type": "object", "properties": {"message": {"type": "string"}}, "required": ["message"]},
)
FINISH = ToolSpec(
    "doneness_finish",
    "End the episode and get its result. Nothing can be done afterwards.",
    _NO_ARGUMENTS,
)


class SessionTools(EpisodeService):
    def __init__(self, session: Session) -> None:
        super().__init__(session.rollout.episode)
        self.session = session

    @property
    def instructions(self) -> str:
        episode = self.episode
        said = [
            f"{'User' if message.role == 'user' else 'You'}: {message.text}"
            for message in episode.transcript
            if message.role != "tool" and message.text
        ]
        how = f"Speak to the user with {MESSAGE_USER.name}, and end with {FINISH.name}."
        return "\n\n".join([*episode.instructions, how, "The conversation so far:", *said])

    @property
    def tools(self) -> Sequence[ToolSpec]:
        return [*self.episode.tools, BRIEFING, MESSAGE_USER, FINISH]

    async def call(self, name: str, arguments: Json) -> ToolReply:
        rollout = self.session.rollout
        if name == BRIEFING.name:
            return ToolReply(self.instructions)
        if name == FINISH.name:
            await rollout.take(None)
            return self._status_reply(None)
        if name == MESSAGE_USER.name:
            text = arguments.get("message") if isinstance(arguments, dict) else None
            if not isinstance(text, str):
                return ToolReply("Error: `message` must be text.", is_error=True)
            added = await rollout.take(Message("assistant", text))
            return self._status_reply(added[-1].text if added else None)
        call = tool_call(name, arguments)
        return reply_among(await rollout.take(Message("assistant", calls=(call,))))

    def _status_reply(self, heard: str | None) -> ToolReply:
        session = self.session
        status: Json = {"user_message": heard, "done": session.rollout.done}
        if session.rollout.done:
            status["task_uid"], status["reward"] = session.task_id, session.rollout.reward
            status["reward_type"] = session.reward_type
            if session.rollout.reward_parts:
                status["reward_parts"] = session.rollout.reward_parts
            if session.rollout.reward is None:
                status["error"] = UNGRADED
        return ToolReply(json.dumps(status, ensure_ascii=False))
