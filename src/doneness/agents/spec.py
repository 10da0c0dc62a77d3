"""From the AGENT on a command line to an agent."""

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from doneness.agents import external
from doneness.agents.model import ModelAgent
from doneness.agents.scripted import Careless, Nothing, Reference, Replay
from doneness.core.errors import InputError
from doneness.core.messages import Json
from doneness.core.task import fingerprint
from doneness.episode import Agent
from doneness.models import ModelSettings, Roles, is_model
from doneness.store import IDENTITY

FORMS = (
    "openai/NAME, responses/NAME, anthropic/NAME, azure/NAME, reference, nothing, careless, "
    "replay:FILE, python:MODULE:CALLABLE, command:COMMAND or a URL"
)
_SCRIPTED: Mapping[str, Agent] = {
    "reference": Reference(),
    "nothing": Nothing(),
    "careless": Careless(),
}


@dataclass(frozen=True, slots=True)
class AgentSpec:
    """All that is known of an agent before it starts. Each worker opens its own from a pickle."""

    name: str
    """As results show it. Never holds a key."""
    open: Callable[[], AbstractAsyncContextManager[Agent]] = field(repr=False)
    settings: Mapping[str, Json] = field(default_factory=dict)
    """Whatever can move its score. A run stores them and resumes only on them."""
    scripted: bool = False
    needs_solutions: bool = False
    model: str | None = None
    """The name again, where the agent is a model."""
    replay: Replay | None = field(default=None, repr=False)
    portable: bool = True
    """False for a live object, which plays in this process only."""


def agent_spec(agent: str | Agent | Callable[["external.Turn"], object], roles: Roles) -> AgentSpec:
    """Raises `InputError` for whatever can be found wrong without calling the agent."""
    if not isinstance(agent, str):
        return _of_object(agent)
    if agent in _SCRIPTED:
        opener = partial(_ready, _SCRIPTED[agent])
        return AgentSpec(agent, opener, scripted=True, needs_solutions=agent != "nothing")
    if is_model(agent):
        model = roles.agent(agent)
        return AgentSpec(agent, partial(_model_agent, model), model.provenance(), model=agent)
    if external.is_external(agent):
        name, scripts = external.described(agent)
        return AgentSpec(name, partial(external.external_agent, agent), scripts)
    kind, _, rest = agent.partition(":")
    if kind == "replay" and rest:
        replay = Replay.load(Path(rest).expanduser())
        settings = {"calls": fingerprint(replay.attempts)}
        return AgentSpec(agent, partial(_ready, replay), settings, True, replay=replay)
    raise InputError(f"there is no agent {agent!r}. An agent is {FORMS}", "--agent")


def _of_object(agent: Agent | Callable[["external.Turn"], object]) -> AgentSpec:
    if not callable(agent) and not callable(getattr(agent, "play", None)):
        raise InputError(f"an agent is text, a function, or has a method `play`, unlike {agent!r}")
    named: Any = agent if hasattr(agent, "__qualname__") else type(agent)
    digest = external.identity(agent)

    @asynccontextmanager
    async def opened() -> AsyncIterator[Agent]:
        opener: AbstractAsyncContextManager[Agent]
        if callable(agent):
            opener = external.external_agent(agent)
        else:
            opener = _ready(external.SupervisedAgent(agent))
        try:
            async with opener as live:
                yield live
        finally:
            external.remember_identity(agent, digest)

    name = f"python:{named.__module__}:{named.__qualname__}"
    return AgentSpec(name, opened, {IDENTITY: digest}, portable=False)


@asynccontextmanager
async def _model_agent(settings: ModelSettings) -> AsyncIterator[Agent]:
    agent = ModelAgent(settings)
    try:
        yield agent
    finally:
        await agent.close()


def _ready(agent: Agent) -> AbstractAsyncContextManager[Agent]:
    return nullcontext(agent)
