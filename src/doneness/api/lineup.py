"""A run's suite and players, as descriptions from which each worker builds its own."""

import os
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from doneness.agents import Agent
from doneness.agents.model import open_cast
from doneness.agents.spec import AgentSpec
from doneness.api.request import Wrapper
from doneness.core.suite import Suite
from doneness.episode import Cast
from doneness.models import ModelSettings, Roles
from doneness.suites import SuiteOptions, is_builtin, load_suite


@dataclass(frozen=True, slots=True)
class SuiteSource:
    spec: str
    options: SuiteOptions

    @classmethod
    def of(cls, spec: str, options: SuiteOptions) -> Self:
        return cls(spec if is_builtin(spec) else os.path.abspath(spec), options)

    @property
    def folder(self) -> Path | None:
        if is_builtin(self.spec):
            return None
        path = Path(self.spec)
        return path.parent if path.is_file() else path

    def moved_to(self, folder: Path) -> Self:
        path = Path(self.spec)
        # The original is on another machine, so only the name can tell a file from a folder.
        file = folder / path.name
        return replace(self, spec=str(file if path.suffix and file.is_file() else folder))

    def load(self) -> Suite:
        return load_suite(self.spec, self.options)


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
    async def open(self) -> AsyncIterator[tuple[Agent, Cast]]:
        async with self.agent.open() as agent, open_cast(self.roles) as cast:
            yield agent, replace(cast, claims=self.claims, layers=self.layers)
