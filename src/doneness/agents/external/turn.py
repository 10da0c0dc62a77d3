"""What a team's own agent is given each time the user has spoken."""

import asyncio
import concurrent.futures
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar

from pydantic_core import to_jsonable_python

from doneness.agents.external.usage import UsageLog
from doneness.core.attempt import traceparent_of
from doneness.core.direct import BoundArguments
from doneness.core.errors import AgentError
from doneness.core.messages import Json, Message
from doneness.episode import Episode, EpisodeService, call_tool
from doneness.mcp import OVER, ToolReply

T = TypeVar("T")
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
        self.calls_under_way = 0
        """The one that is running, and those that wait for it."""

    async def call(self, name: str, arguments: Json) -> ToolReply:
        return await self._guarded(lambda: call_tool(self.episode, name, arguments)) or OVER

    async def make_call(self, name: str, arguments: BoundArguments) -> Message | None:
        return await self._guarded(lambda: self.episode.call(name, arguments))

    async def _guarded(self, call: Callable[[], Awaitable[T]]) -> T | None:
        # An agent that stops waiting must not cut a call off halfway.
        return None if self.closed else await asyncio.shield(self._call(call))

    async def _call(self, call: Callable[[], Awaitable[T]]) -> T | None:
        self.calls_under_way += 1
        try:
            return await call()
        except Exception as error:
            # Our fault, so it goes to the runner. The agent could only be blamed for it.
            self.error = error
            self.episode.end("error", str(error))
            return None
        finally:
            self.calls_under_way -= 1
            if self.episode.done and not self.interrupted.done():
                self.interrupted.set_result(None)

    def from_thread(
        self, call: Callable[[], Coroutine[Any, Any, T]]
    ) -> concurrent.futures.Future[T]:
        if self.closed or self.episode.done:
            raise EpisodeOver
        return asyncio.run_coroutine_threadsafe(call(), self._loop)

    def call_from_thread(self, name: str, arguments: Json) -> concurrent.futures.Future[ToolReply]:
        return self.from_thread(lambda: self.call(name, arguments))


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
    _usage: UsageLog = field(repr=False)
    services: dict[str, str]
    """By name, the base URL at which this attempt's requests to a service are recorded."""
    context: dict[str, Json]
    """The task's, such as who is signed in."""
    database: str | None = field(repr=False)
    """The path or URL of this attempt's database."""
    stores: dict[str, str] = field(repr=False)
    """This attempt's folder as `files` and its Redis URL as `redis`, if the world has them."""

    @property
    def traceparent(self) -> str:
        """A W3C trace context, whose trace id is the conversation's id."""
        return traceparent_of(self.conversation_id)

    def report_usage(self, usage: Mapping[str, Any] | None = None, /, **fields: Any) -> None:
        """Count `input_tokens` and `output_tokens`, at a `cost` in dollars or a `model`'s price.

        Reports add up. `usage` may be what the provider or the framework returned.
        """
        self._usage.reports.append(to_jsonable_python(usage or {}) | fields)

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
        names: tuple[str, ...] = ("conversation_id", "instructions", "messages", "mcp_url")
        names += ("services", "context", "traceparent")
        # A database's URL may hold a password, so it leaves this process only on request.
        direct = self._agent_tools.episode.direct
        told = direct and direct.is_declared
        addresses = {
            "database": self.database if told else None,
            "stores": self.stores if told else {},
        }
        return {name: getattr(self, name) for name in names} | addresses


Respond: TypeAlias = Callable[[Turn], Awaitable[str]]
"""Gets an agent's reply. Cancelling it stops the agent as far as that can be done."""


def crash(detail: str) -> AgentError:
    return AgentError("agent_crash", detail)
