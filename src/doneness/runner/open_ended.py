"""Storing episodes as a run, when nobody knows ahead which tasks will be played."""

from dataclasses import replace
from pathlib import Path

from doneness.core.attempt import Attempt, InitialState
from doneness.core.suite import Suite
from doneness.core.task import Task, TaskInfo
from doneness.store import Provenance, RunWriter


class OpenEndedRun:
    """Adds to the run in the folder, or begins one. `InputError` if they are not comparable."""

    def __init__(self, folder: Path, provenance: Provenance, suite: Suite) -> None:
        self._writer = RunWriter.start(folder, provenance, suite.infos(), open_ended=True)

    def add(self, task: Task, attempt: Attempt, initial_state: InitialState | None) -> Attempt:
        """The attempt as stored, with the next free index at its task."""
        self._writer.add_task(
            TaskInfo(task.id, task.domain, task.scenario, task.fingerprint, len(task.rubrics))
        )
        attempt = replace(attempt, index=self._writer.next_index(task.id))
        self._writer.add(attempt, initial_state)
        return attempt

    def close(self) -> None:
        self._writer.close()
