"""One interface for reading results, from a stored run or another tool's file."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Protocol

from doneness.core.attempt import Attempt, InitialState, Verdict
from doneness.core.errors import InputError
from doneness.core.records import Schema
from doneness.core.task import TaskInfo
from doneness.report.trials import read_trials
from doneness.store import Provenance, RunReader, StoredResult, is_run
from doneness.system import read_text

UNKNOWN_ENDING = "unknown"
"""The ending of an outside trial, of which we have nothing but the verdict."""


class Results(Protocol):
    """The part of `RunReader` that reports need."""

    @property
    def provenance(self) -> Provenance | None: ...

    @property
    def tasks(self) -> Sequence[TaskInfo]: ...

    @property
    def planned(self) -> Mapping[str, int]: ...

    def attempts(self, task: str | None = None) -> Iterator[Attempt]: ...

    def replaced(self) -> Iterator[StoredResult]: ...

    def initial_state(self, task: str, *, records: bool = True) -> InitialState | None: ...

    def earlier_verdicts(self, task: str, index: int) -> list[tuple[str, Verdict]]: ...


class OutsideResults:
    """Results imported from another tool."""

    provenance = None

    def __init__(self, tasks: Sequence[TaskInfo], attempts: Iterable[Attempt]) -> None:
        self.tasks = tasks
        self.planned: Mapping[str, int] = {}
        self._attempts: dict[str, list[Attempt]] = {info.id: [] for info in tasks}
        for attempt in attempts:
            self._attempts[attempt.task].append(attempt)

    def attempts(self, task: str | None = None) -> Iterator[Attempt]:
        for one in self._attempts if task is None else [task]:
            yield from self._attempts[one]

    def replaced(self) -> Iterator[StoredResult]:
        return iter(())

    def initial_state(self, task: str, *, records: bool = True) -> InitialState | None:
        return None

    def earlier_verdicts(self, task: str, index: int) -> list[tuple[str, Verdict]]:
        return []


@contextmanager
def open_results(path: Path | str) -> Iterator[Results]:
    """Open a run folder, or a file of trials."""
    path = Path(path)
    if path.is_dir() or is_run(path):
        with RunReader.open(path) as run:
            yield run
    elif path.exists():
        yield _outside(path)
    else:
        raise InputError("no such run folder or file", str(path))


def attempts_at(results: Results, wanted: str) -> list[Attempt]:
    """The attempts at the task with this id, or at the only one whose id holds this text."""
    ids = [info.id for info in results.tasks]
    found = [wanted] if wanted in ids else [task for task in ids if wanted in task]
    if len(found) != 1:
        near = found[:5] or get_close_matches(wanted, ids) or ids[:5]
        raise InputError(f"no task is named {wanted!r}; did you mean {', '.join(near)}?")
    attempts = list(results.attempts(found[0]))
    if not attempts:
        raise InputError(f"no attempt at {found[0]} has finished")
    return attempts


def schema_of(results: Results, task: str) -> Schema:
    initial_state = results.initial_state(task, records=False)
    return initial_state.baseline.schema if initial_state else {}


def _outside(path: Path) -> OutsideResults:
    from doneness.suites.tau2 import are_results as are_tau2, read_results as read_tau2
    from doneness.suites.thinkingbox import are_results, read_results

    text = read_text(path)
    if are_tau2(text):
        return OutsideResults(*read_tau2(text, str(path)))
    if are_results(text):
        return OutsideResults(*read_results(text, str(path)))
    trials = read_trials(text, str(path))
    tasks = {t.task: TaskInfo(t.task, t.domain, t.scenario, fingerprint="") for t in trials}
    attempts = (Attempt(t.task, t.index, Verdict(t.status), ending=UNKNOWN_ENDING) for t in trials)
    return OutsideResults(list(tasks.values()), attempts)
