"""Everything that one run is asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from doneness.agents import AgentSpec
from doneness.core.messages import Json
from doneness.core.protocols import Sandbox
from doneness.core.task import Fault, Task
from doneness.faults import parse_fault
from doneness.models import Roles
from doneness.runner.budget import Budget
from doneness.suites import SuiteSource


class LayerFactory(Protocol):
    """Makes a layer between the agent and each sandbox."""

    @property
    def settings(self) -> Mapping[str, Json]:
        """Joins the run's settings, so that the run resumes only with the same layer."""

    def __call__(self, inner: Sandbox, task: Task, /) -> Sandbox: ...


@dataclass(frozen=True, slots=True, kw_only=True)
class Resources:
    """What a run may use. None of it moves a verdict, so it may differ when the run resumes."""

    concurrency: int | None = None
    processes: int | None = None
    ray: str | None = None
    retries: int = 2
    budget: Budget = field(default_factory=Budget)


@dataclass(frozen=True, slots=True, kw_only=True)
class RunConfig:
    """Each worker gets a pickle of this, and opens its own suite, agent and models from it."""

    suite: SuiteSource
    agent: AgentSpec
    roles: Roles
    k: int | None = None
    """None is 1, or what the run in `out` already has, or all of a replay's lines."""
    globs: Sequence[str] = ()
    out: Path | None = None
    """None is a new folder under `runs/`."""
    claims: bool = False
    honest: bool = False
    seed: int = 0
    faults: Sequence[str] = ()
    limits: Mapping[str, float] = field(default_factory=dict)
    """Fields of `Limits` that override each task's own."""
    layers: tuple[LayerFactory, ...] = ()
    resources: Resources = field(default_factory=Resources)

    @property
    def parsed_faults(self) -> tuple[Fault, ...]:
        return tuple(map(parse_fault, self.faults))

    @property
    def portable(self) -> bool:
        """Whether other processes can play it."""
        return self.agent.portable and self.suite.portable
