"""Storing episodes as a run, when nobody knows ahead which tasks will be played."""

from dataclasses import replace
from pathlib import Path

from doneness.core.attempt import Attempt, InitialState
from doneness.core.errors import InputError
from doneness.core.suite import Suite
from doneness.core.task import Task, TaskInfo
from doneness.store import Provenance, RunReader, RunWriter, is_run


class OpenEndedRun:
    """Adds to the run in the folder, or begins one. `InputError` if they are not comparable."""

    def __init__(self, folder: Path, provenance: Provenance, suite: Suite) -> None:
        stored: list[TaskInfo] = []
        if is_run(folder):
            with RunReader.open(folder) as run:
                if run.provenance.k is not None:
                    raise InputError("this run has a fixed plan; give another --out", str(folder))
                stored = list(run.tasks)
        listed = {info.id: info for info in suite.infos()}
        tasks = [listed.get(info.id, info) for info in stored]
        self._writer = RunWriter.start(folder, provenance, tasks)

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
