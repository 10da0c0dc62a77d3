"""Read a run, finished or not."""

import json
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Self

from doneness.core.attempt import Attempt, InitialState, Verdict
from doneness.core.errors import InputError
from doneness.core.messages import Json
from doneness.core.task import TaskInfo
from doneness.store import codec
from doneness.store.database import FILE_NAME, RESULT_COLUMNS, connect, holds_a_run, locate
from doneness.store.packing import unpack_initial_state
from doneness.store.provenance import Provenance
from doneness.store.values import StoredResult

_WHOLE = f"SELECT {RESULT_COLUMNS}, data FROM attempts JOIN bodies ON body = bodies.id"


class RunReader:
    """A snapshot of a run, taken when it is opened. Long results are streamed."""

    provenance: Provenance
    tasks: Sequence[TaskInfo]
    planned: Mapping[str, int]
    """Attempts wanted at each task: k, or a replay's line count. Empty where k is None."""

    def __init__(self, db: sqlite3.Connection, file: Path) -> None:
        self._db = db
        self._file = file
        self.folder = file.parent

    @classmethod
    def open(cls, run: Path | str) -> Self:
        file = locate(run)
        if not file.is_file():
            cause = f"there is no {FILE_NAME} here" if Path(run).is_dir() else "no such run folder"
            raise InputError(cause, str(run))
        with ExitStack() as on_failure, readable(file):
            db = _snapshot(file)
            on_failure.callback(db.close)
            if not holds_a_run(db, file):
                raise InputError("the run has not stored anything yet", str(run))
            reader = cls(db, file)
            reader._read_header()
            on_failure.pop_all()
        return reader

    def results(self, task: str | None = None) -> Iterator[StoredResult]:
        """The latest try at each attempt, by task and then index."""
        for row in self._of_task(f"SELECT {RESULT_COLUMNS} FROM attempts", task):
            yield _result(row)

    def replaced(self) -> Iterator[StoredResult]:
        """Yield tries that ended in `error` and were retried. Their usage still counts."""
        for row in self._rows(f"SELECT {RESULT_COLUMNS} FROM replaced ORDER BY rowid"):
            yield _result(row)

    def attempts(self, task: str | None = None) -> Iterator[Attempt]:
        """Whole attempts, in the order of `results`."""
        for row in self._of_task(_WHOLE, task):
            yield self._attempt(row)

    def attempt(self, task: str, index: int) -> Attempt | None:
        if not 0 <= index < 2**63:
            return None
        for row in self._rows(f"{_WHOLE} WHERE task = ? AND attempt = ?", task, index):
            return self._attempt(row)
        return None

    def initial_state(self, task: str, *, records: bool = True) -> InitialState | None:
        """The task's initial state, or None before any attempt. `records=False` omits rows."""
        for (digest,) in self._rows("SELECT scene FROM tasks WHERE id = ?", task):
            if digest:
                with readable(self._file):
                    return unpack_initial_state(digest, self._piece, records=records)
        return None

    def earlier_verdicts(self, task: str, index: int) -> list[tuple[str, Verdict]]:
        """List the verdicts that regrading replaced, oldest first, with timestamps."""
        query = "SELECT replaced_at, verdict FROM earlier_verdicts WHERE task = ? AND attempt = ?"
        rows = self._rows(f"{query} ORDER BY rowid", task, index)
        return [(when, codec.load_verdict(verdict)) for when, verdict in rows]

    def is_graded(self, task: str, index: int) -> bool:
        query = "SELECT 1 FROM attempts WHERE task = ? AND attempt = ? AND status != 'error'"
        return bool(list(self._rows(query, task, index)))

    def close(self) -> None:
        self._db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _read_header(self) -> None:
        (text,) = self._db.execute("SELECT provenance FROM run").fetchone()
        self.provenance = codec.load_provenance(text)
        rows = self._db.execute("SELECT id, info, planned FROM tasks ORDER BY position").fetchall()
        self.tasks = tuple(TaskInfo(**json.loads(info)) for _, info, _ in rows)
        self.planned = {task: planned for task, _, planned in rows if planned is not None}

    def _attempt(self, row: Sequence[Any]) -> Attempt:
        with readable(self._file):
            return codec.load_attempt(_result(row[:-1]), row[-1])

    def _piece(self, digest: str) -> Json:
        (data,) = self._db.execute("SELECT data FROM pieces WHERE digest = ?", (digest,)).fetchone()
        return codec.load_compressed(data)

    def _of_task(self, select: str, task: str | None) -> Iterator[Sequence[Any]]:
        for one in [info.id for info in self.tasks] if task is None else [task]:
            yield from self._rows(f"{select} WHERE task = ? ORDER BY attempt", one)

    def _rows(self, query: str, *values: object) -> Iterator[Sequence[Any]]:
        with readable(self._file):
            # Through fetchone, since `yield from` would close the cursor of a closed database.
            yield from iter(self._db.execute(query, values).fetchone, None)


@contextmanager
def readable(file: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.DatabaseError, zlib.error) as error:
        raise InputError(f"cannot be read as a run ({error})", str(file)) from error


def _snapshot(file: Path) -> sqlite3.Connection:
    # Opened for writing only so that the last to leave can tidy away the write-ahead log.
    db = connect(file, "mode=rw")
    try:
        db.execute("PRAGMA query_only = ON")
        db.execute("BEGIN")
        db.execute("SELECT 1 FROM sqlite_master").fetchall()
    except sqlite3.DatabaseError:
        db.close()
        log = file.with_name(f"{file.name}-wal")
        if log.exists() and log.stat().st_size:
            raise
        # A read-only or full disk has no room for the log's index. With no log, none is needed.
        return connect(file, "immutable=1")
    return db


def _result(row: Sequence[Any]) -> StoredResult:
    task, index, verdict, ending, usage, seconds, saw_tool_error, calls = row
    return StoredResult(
        task,
        index,
        codec.load_verdict(verdict),
        ending,
        codec.load_usage(usage),
        seconds,
        bool(saw_tool_error),
        calls,
    )
