"""All that a process needs in order to play a run's attempts."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, Self

from doneness.core.suite import Suite
from doneness.core.task import Fault
from doneness.episode import Agent, Participants


class Source(Protocol):
    """Where a suite comes from."""

    @property
    def folder(self) -> Path | None:
        """What another machine must be sent in order to load it."""

    def moved_to(self, folder: Path) -> Self: ...

    def load(self) -> Suite: ...


class Players(Protocol):
    """Who takes part."""

    @property
    def needs_solutions(self) -> bool: ...

    @property
    def key_variables(self) -> Sequence[str]:
        """The environment variables that a worker on another machine needs from this one."""

    def open(self) -> AbstractAsyncContextManager[tuple[Agent, Participants]]: ...


@dataclass(frozen=True, slots=True)
class Plan:
    """Descriptions only, so that it can be pickled and every worker builds its own objects."""

    source: Source
    players: Players
    seed: int = 0
    faults: tuple[Fault, ...] = ()
    """Added to each task's own."""
    limits: Mapping[str, Any] = field(default_factory=dict)
    """Fields of `Limits` that override each task's own."""
