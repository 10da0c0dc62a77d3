"""What a team's own agent is given each time the user has spoken."""

import asyncio
import concurrent.futures
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from pydantic_core import to_jsonable_python

from doneness.core.errors import AgentError
from doneness.core.messages import Json
from doneness.episode import Episode, EpisodeService, call_tool
from doneness.mcp import OVER, ToolReply

REPLY_BYTES = 2**20
SCRIPTS = (".py", ".js", ".mjs", ".ts", ".rb", ".sh")


class EpisodeOver(Exception):
    """A Python agent called a tool after its attempt had ended."""


class AgentTools(EpisodeService):
    """The episode as an outside agent reaches it, through MCP or from another thread.

    MCP gives only the servers' instructions: the agent has the task's in each turn.
    """

    def __init__(self, episode: Episode) -> None:
        super().__init__(episode)
        self._loop = asyncio.get_running_loop()
        self.interrupted: asyncio.Future[None] = self._loop.create_future()
        """Done once a call has ended the episode."""
        self.error: Exception | None = None
        self.closed = False

    async def call(self, name: str, arguments: Json) -> ToolReply:
        if self.closed:
            return OVER
        # An agent that stops waiting must not cut a call off halfway.
        return await asyncio.shield(self._call(name, arguments))

    async def _call(self, name: str, arguments: Json) -> ToolReply:
        try:
            return await call_tool(self.episode, name, arguments)
        except Exception as error:
            # Our fault, so it goes to the runner. The agent could only be blamed for it.
            self.error = error
            self.episode.end("error", str(error))
            return OVER
        finally:
            if self.episode.done and not self.interrupted.done():
                self.interrupted.set_result(None)

    def call_from_thread(self, name: str, arguments: Json) -> concurrent.futures.Future[ToolReply]:
        if self.closed or self.episode.done:
            raise EpisodeOver
        return asyncio.run_coroutine_threadsafe(self.call(name, arguments), self._loop)


@dataclass(frozen=True, slots=True)
class Turn:
    """The user has spoken. Use the tools as needed, and return the reply as text."""

    conversation_id: str
    """The same in every turn of one attempt, and in no other."""
    instructions: str
    messages: list[dict[str, str]]
    """What has been said, as `role` and `content`. The last is the user's."""
    mcp_url: str
    """This attempt's tools, over MCP's streamable HTTP."""
    tools: list[dict[str, Json]]
    state: dict[str, Any]
    """The agent's to fill. It is kept between the turns of one attempt."""
    _agent_tools: AgentTools = field(repr=False)

    @property
    def server_instructions(self) -> str:
        """What the world's MCP servers tell their clients. `mcp_url` gives it too."""
        return self._agent_tools.instructions

    def call(self, name: str, arguments: Mapping[str, Any] | None = None) -> ToolReply:
        """Run a tool without an MCP client."""
        return self._agent_tools.call_from_thread(name, to_jsonable_python(arguments)).result()

    async def acall(self, name: str, arguments: Mapping[str, Any] | None = None) -> ToolReply:
        sent = self._agent_tools.call_from_thread(name, to_jsonable_python(arguments))
        return await asyncio.wrap_future(sent)

    def to_json(self) -> dict[str, Json]:
        """What a command or an HTTP endpoint receives."""
        names = ("conversation_id", "instructions", "messages", "mcp_url")
        return {name: getattr(self, name) for name in names}


Respond: TypeAlias = Callable[[Turn], Awaitable[str]]
"""Gets an agent's reply. Cancelling it stops the agent as far as that can be done."""


def crash(detail: str) -> AgentError:
    return AgentError("agent_crash", detail)
