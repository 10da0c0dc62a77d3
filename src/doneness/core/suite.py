"""A named set of tasks."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Self

from doneness.core.errors import InputError
from doneness.core.messages import Json
from doneness.core.task import Task, TaskInfo


class Suite(ABC):
    """Listing is cheap; a task and its world are prepared only when asked for."""

    name: str
    restriction: str | None = None
    """A limit that the makers put on the use of the tasks. Such a suite is never trained on."""
    loaded_from: tuple[str, Mapping[str, Json]] | None = None
    """The spec and options with which `load_suite` gives this suite again, if it can."""

    @abstractmethod
    def infos(self) -> Sequence[TaskInfo]:
        """Every task, in a fixed order."""

    @abstractmethod
    async def task(self, task_id: str) -> Task:
        """The task, validated and ready to play, or `InputError`. Repeated calls are cheap."""

    def provenance(self) -> Mapping[str, Json]:
        """Whatever can move a score besides the tasks. A run stores it and resumes only on it."""
        return {}

    async def close(self) -> None:  # noqa: B027
        """Stop whatever its worlds started. The suite stays usable, in any event loop."""

    def select(self, globs: Sequence[str] = ()) -> Sequence[TaskInfo]:
        """The tasks whose id is or fits any of the globs; all of them when there is none."""
        infos = self.infos()
        chosen = set(self._matching([info.id for info in infos], globs))
        return [info for info in infos if info.id in chosen]

    def _matching(self, ids: Sequence[str], globs: Sequence[str]) -> Sequence[str]:
        chosen: set[str] = set()
        for glob in globs:
            found = {i for i in ids if i == glob or fnmatchcase(i, glob)}
            if not found:
                near = [i for i in ids if glob in i][:3] or get_close_matches(glob, ids)
                hint = f"; did you mean {', '.join(near)}?" if near else ""
                raise InputError(f"no task matches {glob!r}{hint}", self.name)
            chosen |= found
        return [i for i in ids if i in chosen] if globs else ids

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
