"""Commands from the coordinator to its workers, and events from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, TypeAlias

from doneness.core.errors import HarnessError, InputError
from doneness.core.task import Fault
from doneness.core.usage import Usage
from doneness.store import PackedAttempt, PackedInitialState


@dataclass(frozen=True, slots=True)
class Validate:
    task: str
    fingerprint: str


@dataclass(frozen=True, slots=True)
class Play:
    task: str
    fingerprint: str
    index: int
    with_initial_state: bool = False
    """The store has no initial state of this task yet."""


@dataclass(frozen=True, slots=True)
class Ready:
    """The worker has its suite and participants."""


@dataclass(frozen=True, slots=True)
class Validated:
    task: str
    unmatched: frozenset[Fault]
    """The run's faults that name no tool of the tasks which this worker has seen."""
    passes_idle: bool


@dataclass(frozen=True, slots=True)
class Halt:
    """The run cannot go on."""

    error: InputError | HarnessError


Command: TypeAlias = Validate | Play
Event: TypeAlias = Ready | Validated | Usage | PackedInitialState | PackedAttempt | Halt


class WorkerLost(Exception):
    """The process or machine behind a link is gone."""


class Link(Protocol):
    """The way to one worker. Events arrive in the order in which they were sent."""

    async def start(self) -> None: ...

    def send(self, commands: Sequence[Command]) -> None:
        """Never waits or fails. A loss shows in `receive`."""

    async def receive(self) -> Sequence[Event]:
        """All that is new, once there is something, or `WorkerLost`."""

    async def close(self) -> None:
        """Drop unfinished commands, and wait for the worker to tidy up."""
