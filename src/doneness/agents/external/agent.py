"""A team's own agent: a Python callable, a command or an HTTP endpoint."""

import copy
import hashlib
import os
import re
import uuid
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl

from doneness.agents.external.supervision import within_time_limit
from doneness.agents.external.turn import SCRIPTS, AgentTools, Respond, Turn
from doneness.agents.external.usage import UsageLog
from doneness.core.errors import AgentError, HarnessError
from doneness.core.task import fingerprint
from doneness.episode import Episode, plain_tools
from doneness.system import HIDDEN, Secrets, is_secret, source_of, without_passwords

if TYPE_CHECKING:
    from doneness.mcp import Endpoints

MCP_HOST = "DONENESS_MCP_HOST"
_KEY_AFTER_FLAG = re.compile(r"(?i)(--(?:[\w-]*[-_]|api)?(?:key|token|secret|password) +)[^\s-]\S*")


def is_external(text: str) -> bool:
    return text.startswith(("python:", "command:", "http://", "https://"))


def described(text: str) -> tuple[str, dict[str, str]]:
    """The name to store, and digests of its scripts or query, so no run resumes on an edit."""
    kind, _, rest = text.partition(":")
    if kind.startswith("http"):
        address, _, query = text.partition("?")
        chosen = sorted(pair for pair in parse_qsl(query, True) if not is_secret(pair[0]))
        return without_passwords(address), {"query": fingerprint(chosen)} if chosen else {}
    named = [source_of(rest, Path())] if kind == "python" else map(Path, rest.split())
    scripts = [path for path in named if path.suffix in SCRIPTS and os.path.isfile(path)]
    digests = {path.name: hashlib.sha256(path.read_bytes()).hexdigest()[:16] for path in scripts}
    return _without_keys(text), digests


def _without_keys(text: str) -> str:
    text = _KEY_AFTER_FLAG.sub(rf"\1{HIDDEN}", text)
    return without_passwords(Secrets.among([], os.environ).hide_in_reply(text))


@dataclass(frozen=True, slots=True)
class ExternalAgent:
    respond: Respond
    endpoints: "Endpoints"
    host: str

    async def play(self, episode: Episode) -> None:
        agent_tools, usage, direct = AgentTools(episode), UsageLog(episode.meter), episode.direct
        episode.conversation_id = uuid.uuid4().hex
        state: dict[str, Any] = {}
        try:
            async with AsyncExitStack() as stack:
                url = stack.enter_context(self.endpoints.serving(agent_tools))
                proxies = direct and direct.proxies(agent_tools.make_call, self.host)
                services = await stack.enter_async_context(proxies) if proxies else {}
                while not episode.done:
                    turn = Turn(
                        conversation_id=episode.conversation_id,
                        instructions="\n\n".join(episode.task.instructions),
                        messages=_said(episode),
                        mcp_url=url,
                        tools=plain_tools(episode.tools),
                        state=state,
                        _agent_tools=agent_tools,
                        _usage=usage,
                        services=dict(services),
                        context=copy.deepcopy(dict(episode.task.context)),
                        database=direct.database if direct else None,
                        stores=dict(direct.stores) if direct else {},
                    )
                    try:
                        reply = await within_time_limit(
                            self.respond(turn), episode, agent_tools.interrupted
                        )
                    finally:
                        usage.end_turn()
                    if reply is not None:
                        await episode.say(reply)
        except (AgentError, HarnessError) as error:
            text = _without_keys(str(error))
            error.args = (direct.without_credentials(text) if direct else text,)
            raise
        finally:
            agent_tools.closed = True
        if agent_tools.error:
            raise agent_tools.error


def _said(episode: Episode) -> list[dict[str, str]]:
    return [
        {"role": str(message.role), "content": message.text}
        for message in episode.transcript
        if message.role != "tool" and (message.text or not message.calls)
    ]


@asynccontextmanager
async def external_agent(agent: str | Callable[..., Any]) -> AsyncIterator[ExternalAgent]:
    """Raises `InputError` where the agent cannot be found or reached."""
    from doneness.mcp import Endpoints
    from doneness.system import LOOPBACK

    host = os.environ.get(MCP_HOST) or LOOPBACK
    async with _responder(agent, host) as respond, Endpoints.open(host) as endpoints:
        yield ExternalAgent(respond, endpoints, host)


def _responder(
    agent: str | Callable[..., Any], mcp_host: str
) -> AbstractAsyncContextManager[Respond]:
    if not isinstance(agent, str) or agent.startswith("python:"):
        from doneness.agents.external.python import python_agent

        return python_agent(agent)
    if agent.startswith("command:"):
        from doneness.agents.external.command import command_agent

        return command_agent(agent)
    from doneness.agents.external.http import http_agent

    return http_agent(agent, mcp_host)
