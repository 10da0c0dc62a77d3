"""Write a run. Every method commits before it returns."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Self

from doneness.core.attempt import Attempt, InitialState, Verdict
from doneness.core.errors import FatalError, InputError
from doneness.core.task import TaskInfo
from doneness.core.usage import Usage
from doneness.store import codec
from doneness.store.database import (
    FILE_NAME,
    RESULT_COLUMNS,
    connect,
    create_tables,
    holds_a_run,
    locate,
)
from doneness.store.lock import only_writer
from doneness.store.packing import (
    InitialStatePacker,
    PackedAttempt,
    PackedInitialState,
    pack_attempt,
)
from doneness.store.provenance import Provenance, differences, now, task_differences
from doneness.store.reader import RunReader, readable


class RunWriter(RunReader):
    """The exclusive writer of a run. It reads its own writes."""

    def __init__(self, file: Path) -> None:
        self._packer = InitialStatePacker()
        with ExitStack() as held:
            held.enter_context(only_writer(file.parent))
            with _writable(file):
                db = connect(file, "mode=rwc")
                held.callback(db.close)
                self._found = holds_a_run(db, file)
                db.execute("PRAGMA journal_mode = WAL")
                db.execute("PRAGMA synchronous = NORMAL")
                db.execute("PRAGMA foreign_keys = ON")
            super().__init__(db, file)
            if self._found:
                with readable(file):
                    self._read_header()
            self._held = held.pop_all()

    @classmethod
    def open(cls, run: Path | str) -> Self:
        """Open an existing run for writing."""
        RunReader.open(run).close()
        return cls(locate(run))

    @classmethod
    def start(
        cls,
        folder: Path | str,
        provenance: Provenance,
        tasks: Sequence[TaskInfo],
        planned: Mapping[str, int] | None = None,
        *,
        open_ended: bool = False,
    ) -> Self:
        """Start a run, or resume the one in the folder if it is comparable.

        `planned` gives the attempts wanted at each task, where that is not `provenance.k`. An
        `open_ended` run has only the tasks that were added, which must match those in `tasks`.
        """
        try:
            Path(folder).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            cause = f"cannot make the run folder ({error.strerror})"
            raise InputError(cause, str(folder)) from error
        with ExitStack() as on_failure:
            writer = cls(Path(folder) / FILE_NAME)
            on_failure.callback(writer.close)
            if open_ended:
                tasks = writer._added_tasks(tasks)
            # Through JSON and back, so that a tuple equals the list that it was stored as.
            writer._begin(codec.load_provenance(codec.dump(provenance)), tasks, planned or {})
            on_failure.pop_all()
        return writer

    def add(self, attempt: Attempt, initial_state: InitialState | None = None) -> None:
        """Store an attempt, and its task's initial state unless that is already stored."""
        initial_states = []
        if initial_state and attempt.task not in self.tasks_with_initial_states(attempt.task):
            initial_states.append(self._packer.pack(attempt.task, initial_state))
        try:
            self.add_packed([pack_attempt(attempt)], initial_states)
        except BaseException:
            self._packer = InitialStatePacker()  # The pieces that it handed out were not stored.
            raise

    def note_early_stop(self, reason: str) -> None:
        provenance = replace(self.provenance, stopped_early=reason)
        with self._transaction() as db:
            db.execute("UPDATE run SET provenance = ?", (codec.dump(provenance),))

    def add_task(self, info: TaskInfo) -> None:
        """Add a task that was not known at the start. This writer's `tasks` do not change."""
        position = "SELECT coalesce(max(rowid), 0) FROM tasks"
        with self._transaction() as db:
            db.execute(
                f"INSERT OR IGNORE INTO tasks (id, position, info) VALUES (?, ({position}), ?)",
                (info.id, codec.dump(info)),
            )

    def add_packed(
        self, attempts: Iterable[PackedAttempt], initial_states: Iterable[PackedInitialState] = ()
    ) -> None:
        """Store atomically. An attempt may replace an error, but never a graded attempt."""
        with self._transaction() as db:
            for initial_state in initial_states:
                db.executemany(
                    "INSERT OR IGNORE INTO pieces VALUES (?, ?)", initial_state.pieces.items()
                )
                db.execute(
                    "UPDATE tasks SET scene = ? WHERE id = ? AND scene IS NULL",
                    (initial_state.digest, initial_state.task),
                )
            for attempt in attempts:
                self._insert(attempt)

    def tasks_with_initial_states(self, among: str | None = None) -> set[str]:
        query = "SELECT id FROM tasks WHERE scene IS NOT NULL"
        rows = self._rows(f"{query} AND id = ?", among) if among else self._rows(query)
        return {task for (task,) in rows}

    def next_index(self, task: str) -> int:
        query = "SELECT coalesce(max(attempt) + 1, 0) FROM attempts WHERE task = ?"
        return int(next(self._rows(query, task))[0])

    def regrade(
        self,
        verdicts: Iterable[tuple[str, int, Verdict, Mapping[str, Usage]]],
        provenance: Provenance | None = None,
        tasks: Sequence[TaskInfo] = (),
    ) -> None:
        """Replace verdicts atomically, and keep the old ones.

        Each entry is a task, an index, the verdict, and what grading used. `provenance` and
        `tasks` record the judge and the tasks that the new verdicts came from.
        """
        which = "WHERE task = ? AND attempt = ?"
        with self._transaction() as db:
            for task, index, verdict, used in verdicts:
                query = f"SELECT verdict, usage FROM attempts {which}"
                old, spent = db.execute(query, (task, index)).fetchone()
                new = codec.dump(verdict)
                if new != old:
                    values = (task, index, old, now())
                    db.execute("INSERT INTO earlier_verdicts VALUES (?, ?, ?, ?)", values)
                usage = codec.load_usage(spent)
                for role, more in used.items():
                    usage[role] = usage.get(role, Usage()) + more
                db.execute(
                    f"UPDATE attempts SET verdict = ?, status = ?, usage = ? {which}",
                    (new, verdict.status, codec.dump(usage), task, index),
                )
            if provenance:
                db.execute("UPDATE run SET provenance = ?", (codec.dump(provenance),))
            for info in tasks:
                db.execute("UPDATE tasks SET info = ? WHERE id = ?", (codec.dump(info), info.id))
        self._read_header()

    def close(self) -> None:
        self._held.close()

    def _added_tasks(self, known: Sequence[TaskInfo]) -> list[TaskInfo]:
        """Read under the lock, since another player may add one at any time before."""
        if not self._found:
            return []
        if self.provenance.k is not None:
            raise InputError("this run has a fixed plan; give another --out", str(self.folder))
        listed = {info.id: info for info in known}
        return [listed.get(info.id, info) for info in self.tasks]

    def _begin(
        self, provenance: Provenance, tasks: Sequence[TaskInfo], planned: Mapping[str, int]
    ) -> None:
        resumes = self._found and self._resumes(provenance, tasks)
        with self._transaction() as db:
            if resumes:
                provenance = replace(
                    provenance,
                    started=self.provenance.started,
                    versions=_merged(self.provenance.versions, provenance.versions),
                )
                db.execute("DELETE FROM run")
            else:
                create_tables(db)
                db.executemany(
                    "INSERT INTO tasks (id, position, info) VALUES (?, ?, ?)",
                    [(info.id, place, codec.dump(info)) for place, info in enumerate(tasks)],
                )
            db.execute("INSERT INTO run VALUES (?)", (codec.dump(provenance),))
            db.executemany(
                "UPDATE tasks SET planned = ? WHERE id = ?",
                [(planned.get(info.id, provenance.k), info.id) for info in tasks],
            )
        self._read_header()

    def _resumes(self, provenance: Provenance, tasks: Sequence[TaskInfo]) -> bool:
        found = [*differences(self.provenance, provenance), *task_differences(self.tasks, tasks)]
        if not found:
            return True
        if not any(result.status != "error" or _paid(result.usage) for result in self.results()):
            return False  # Nothing is lost by starting over, as after a mistyped model name.
        listed = "".join(f"\n  - {difference}" for difference in found)
        cause = f"the run in this folder cannot go on, because{listed}\nGive another --out."
        raise InputError(cause, str(self.folder))

    def _insert(self, attempt: PackedAttempt) -> None:
        result, db = attempt.result, self._db
        key = (result.task, result.index)
        errored = "FROM attempts WHERE task = ? AND attempt = ? AND status = 'error'"
        if db.execute(f"INSERT INTO replaced SELECT {RESULT_COLUMNS} {errored}", key).rowcount:
            db.execute(f"DELETE FROM bodies WHERE id = (SELECT body {errored})", key)
            db.execute(f"DELETE {errored}", key)
        body = db.execute("INSERT INTO bodies (data) VALUES (?)", (attempt.body,)).lastrowid
        values = (
            codec.dump(result.verdict),
            result.ending,
            codec.dump(result.usage),
            result.seconds,
            result.saw_tool_error,
            result.calls,
            result.status,
        )
        try:
            db.execute("INSERT INTO attempts VALUES (?,?,?,?,?,?,?,?,?,?)", (*key, *values, body))
        except sqlite3.IntegrityError as error:
            which = f"attempt {result.index} at {result.task}"
            raise ValueError(f"{which} is already graded, or no part of this run") from error

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with _writable(self._file):
            self._db.execute("BEGIN IMMEDIATE")
            try:
                yield self._db
                self._db.execute("COMMIT")
            except BaseException:
                if self._db.in_transaction:
                    self._db.execute("ROLLBACK")
                raise


def _paid(usage: Mapping[str, Usage]) -> bool:
    return any(part.input_tokens or part.output_tokens for part in usage.values())


def _merged(old: Mapping[str, str], new: Mapping[str, str]) -> dict[str, str]:
    """Every version that had a hand in the run, in order: `1.2, 1.3`."""
    merged = dict(old)
    for name, version in new.items():
        known = old[name].split(", ") if name in old else []
        merged[name] = ", ".join(dict.fromkeys([*known, version]))
    return merged


@contextmanager
def _writable(file: Path) -> Iterator[None]:
    with readable(file):
        try:
            yield
        except sqlite3.OperationalError as error:
            advice = "What was stored is safe. Make room, then run the same command to go on."
            raise FatalError(f"cannot write to {file}: {error}. {advice}") from error
