"""Storing episodes as a run, when nobody knows ahead which tasks will be played."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from doneness.core.attempt import Attempt, InitialState
from doneness.core.errors import InputError
from doneness.core.suite import Suite
from doneness.core.task import Task, TaskInfo
from doneness.models import Roles
from doneness.store import Party, Provenance, RunReader, RunWriter, is_run, run_settings
from doneness.suites import SuiteOptions, is_builtin


def provenance_of(
    spec: str,
    options: SuiteOptions,
    suite: Suite,
    roles: Roles,
    agent: str,
    faults: Sequence[str] = (),
    limits: Mapping[str, float] | None = None,
) -> Provenance:
    parties = {role: Party(m.model, m.provenance()) for role, m in roles.models().items()}
    return Provenance(
        spec if is_builtin(spec) else os.path.abspath(spec),
        suite.name,
        Party(agent),
        parties.get("user", Party("scripted", scripted=True)),
        parties.get("judge"),
        suite_options=asdict(options),
        suite_facts=suite.provenance(),
        settings=run_settings(
            rubrics=roles.rubrics, user_may_leave=roles.user_may_leave, faults=faults, limits=limits
        ),
        restriction=suite.restriction,
    )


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
