"""The options and output that pass between the command line and a game."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from doneness.core.attempt import Attempt
    from doneness.core.task import Task
    from doneness.models import Roles
    from doneness.suites import SuiteOptions


@dataclass(frozen=True, slots=True)
class Choices:
    suite: str
    options: "SuiteOptions"
    roles: "Roles"
    globs: tuple[str, ...] = ()
    seed: int | None = None
    position: int | None = None
    out: Path | None = None
    name: str = "person"
    record: Path | None = None
    recorder: "Callable[[Path, Task, Attempt], Awaitable[list[str]]] | None" = None
    """Writes the task file at `record`, and returns notes for its author."""
    brief: bool = False
    """Leave the instructions and tools out of the opening."""
    blind: bool = False
    """Store the verdict in `out`, and show nothing that depends on it."""
    columns: int | None = None
    """The terminal's width. None where output goes to no terminal."""


@dataclass(frozen=True, slots=True)
class Shown:
    text: str = ""
    error: str = ""
    status: int = 0
    over: bool = False
