"""Everything that one `doneness run` is asked for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from doneness.agents import Turn
from doneness.core.messages import Json
from doneness.core.protocols import Sandbox
from doneness.core.task import Task
from doneness.episode import Agent
from doneness.models import Roles
from doneness.runner import Resources
from doneness.suites import SuiteOptions


class Wrapper(Protocol):
    """Makes a layer between the agent and each sandbox. Workers get it as a pickle."""

    @property
    def settings(self) -> Mapping[str, Json]:
        """Joins the run's settings, so that the run resumes only with the same layer."""

    def __call__(self, inner: Sandbox, task: Task, /) -> Sandbox: ...


@dataclass(frozen=True, slots=True)
class Request:
    suite: str
    agent: str | Agent | Callable[[Turn], object]
    k: int | None = None
    """None is 1, or what the run in `out` already has, or all of a replay's lines."""
    globs: Sequence[str] = ()
    out: Path | None = None
    """None is a new folder under `runs/`."""
    options: SuiteOptions = field(default_factory=SuiteOptions)
    roles: Roles = field(default_factory=Roles)
    claims: bool = False
    seed: int = 0
    faults: Sequence[str] = ()
    limits: Mapping[str, float] = field(default_factory=dict)
    """Fields of `Limits` that override each task's own."""
    layers: tuple[Wrapper, ...] = ()
    resources: Resources = field(default_factory=Resources)
