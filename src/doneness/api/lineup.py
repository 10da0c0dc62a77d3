"""A run's suite and players, as descriptions from which each worker builds its own."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace

from doneness.agents import AgentSpec, open_participants
from doneness.api.request import Wrapper
from doneness.episode import Agent, Participants
from doneness.models import ModelSettings, Roles


@dataclass(frozen=True, slots=True)
class Lineup:
    agent: AgentSpec
    roles: Roles
    claims: bool
    layers: tuple[Wrapper, ...]

    @property
    def models(self) -> Mapping[str, ModelSettings]:
        """By role."""
        return self.roles.models(self._agents_model)

    @property
    def needs_solutions(self) -> bool:
        return self.agent.needs_solutions

    @property
    def key_variables(self) -> Sequence[str]:
        return self.roles.key_variables(self._agents_model)

    @property
    def _agents_model(self) -> str | None:
        return self.agent.name if self.agent.is_model else None

    @asynccontextmanager
    async def open(self) -> AsyncIterator[tuple[Agent, Participants]]:
        async with self.agent.open() as agent, open_participants(self.roles) as participants:
            yield agent, replace(participants, claims=self.claims, layers=self.layers)
