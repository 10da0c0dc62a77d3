"""The guard's write-ahead journal: each call and decision is stored before it is acted on.

Any number of guards and terminals may share one journal. Each guard holds a lock while it lives,
so whoever opens the journal next can tell which of its cases a crash has orphaned. A held
case belongs to no guard: it has a row in `waits` until it is sent, or the agent has its answer.
"""

import json
import secrets
import sqlite3
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

from doneness.core.errors import HarnessError, InputError
from doneness.core.messages import Json
from doneness.guard.state import Snapshot
from doneness.system import try_lock

State: TypeAlias = Literal[
    "checking",
    "held",
    "approved",
    "sent",
    "refused",
    "rejected",
    "expired",
    "skipped",
    "done",
    "recovered",
    "failed",
    "unknown",
    "flagged",
    "cleared",
]
UNSENT: tuple[State, ...] = ("checking", "held", "approved")
UNDER_WAY: tuple[State, ...] = (*UNSENT, "sent")
IN_DOUBT: tuple[State, ...] = ("unknown", "flagged")
SETTLED: tuple[State, ...] = ("done", "recovered", "failed", "cleared")
_WENT_OUT = ("sent", *IN_DOUBT, *SETTLED)

FORMAT = 1
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS cases (
    id INTEGER PRIMARY KEY, opened REAL NOT NULL, owner TEXT NOT NULL, tool TEXT NOT NULL,
    arguments TEXT NOT NULL, state TEXT NOT NULL, why TEXT NOT NULL DEFAULT '',
    records TEXT NOT NULL DEFAULT '{{}}', before TEXT NOT NULL DEFAULT '[]'
);
CREATE INDEX IF NOT EXISTS cases_by_state ON cases (state, tool, opened);
CREATE TABLE IF NOT EXISTS events (
    id INTEGER PRIMARY KEY, at REAL NOT NULL, "case" INTEGER NOT NULL REFERENCES cases,
    state TEXT NOT NULL, why TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS events_by_time ON events (at);
CREATE TABLE IF NOT EXISTS waits (
    "case" INTEGER PRIMARY KEY REFERENCES cases, until REAL NOT NULL, grace REAL NOT NULL,
    compared TEXT NOT NULL
);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


@dataclass(frozen=True, slots=True)
class GuardedCall:
    """A call's entry in the journal. The command line calls it a case."""

    id: int
    opened: float
    tool: str
    arguments: Mapping[str, Json]
    state: State
    why: str
    records: Mapping[str, Json]
    """The rows that the call concerns, by the query or tool that read them."""
    before: Snapshot


class Journal:
    """The SQLite journal, in memory without a folder. Write failures raise `HarnessError`."""

    def __init__(self, folder: Path | None) -> None:
        self._folder, self._owner = folder, secrets.token_hex(8)
        self._lock: ExitStack | None = None
        try:
            if folder is not None:
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            place = folder / "journal.db" if folder else ":memory:"
            self._db = sqlite3.connect(place, timeout=10, isolation_level=None)
            if self._db.execute("PRAGMA user_version").fetchone()[0] > FORMAT:
                raise InputError("a later version of Doneness wrote this journal", str(folder))
            self._db.executescript(f"PRAGMA synchronous = EXTRA; {_SCHEMA}")
        except (OSError, sqlite3.Error) as error:
            raise InputError(f"cannot open the journal: {error}", str(folder)) from None

    def close(self) -> None:
        self._db.close()
        if self._lock is not None and self._folder is not None:
            self._lock.close()
            (self._folder / f"{self._owner}.lock").unlink(missing_ok=True)

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        try:
            self._db.execute("BEGIN IMMEDIATE")
            with self._db:
                self._close_orphans()
                yield
        except (sqlite3.Error, OSError) as error:
            raise HarnessError(f"cannot write the journal: {error}") from None

    def _close_orphans(self) -> None:
        if self._folder is None:
            return
        self._close_overdue()
        query = (
            f"SELECT id, owner, state FROM cases WHERE state IN {UNDER_WAY} AND owner != ? "
            """AND (state = 'sent' OR id NOT IN (SELECT "case" FROM waits))"""
        )
        for case, owner, state in self._db.execute(query, (self._owner,)).fetchall():
            lock = self._folder / f"{owner}.lock"
            if lock.exists():
                if (free := try_lock(lock)) is None:
                    continue
                free.close()
                lock.unlink()
            if state == "sent":
                self._set(case, "unknown", "the guard stopped after it had sent the call")
            else:
                self._set(case, "expired", "the guard stopped before it sent the call")

    def _close_overdue(self) -> None:
        query = 'SELECT id, state, why FROM waits JOIN cases ON id = "case" WHERE until <= ?'
        for case, state, why in self._db.execute(query, (time.time(),)).fetchall():
            if state == "held":
                self._set(case, "expired", f"{why}, and nobody approved it in time")
            elif state == "approved":
                self._set(case, "expired", "its approval lapsed before the call was sent again")
            else:
                self._forget(case)

    def _forget(self, case: int) -> None:
        self._db.execute('DELETE FROM waits WHERE "case" = ?', (case,))

    def _own(self) -> None:
        if self._lock is None and self._folder is not None:
            (lock := self._folder / f"{self._owner}.lock").touch()
            self._lock = try_lock(lock)

    def _set(self, case: int, state: State, why: str) -> None:
        why = why.encode(errors="backslashreplace").decode()
        self._db.execute("UPDATE cases SET state = ?, why = ? WHERE id = ?", (state, why, case))
        self._db.execute(
            "INSERT INTO events VALUES (NULL, ?, ?, ?, ?)", (time.time(), case, state, why)
        )
        self._db.execute('UPDATE waits SET until = ? + grace WHERE "case" = ?', (time.time(), case))

    def _cases(self, where: str, *values: Json) -> list[GuardedCall]:
        columns = "id, opened, tool, arguments, state, why, records, before"
        rows = self._db.execute(f"SELECT {columns} FROM cases WHERE {where} ORDER BY id", values)
        return [
            GuardedCall(
                id_, at, json.loads(tool), json.loads(sent), state, why, *map(json.loads, rest)
            )
            for id_, at, tool, sent, state, why, *rest in rows
        ]

    def open_case(
        self,
        tool: str,
        arguments: Mapping[str, Json],
        is_same: Callable[[Mapping[str, Json]], bool] | None,
        hours: float,
    ) -> tuple[int, list[GuardedCall]]:
        """Atomically add a call. Return its id, and the earlier calls that it may repeat."""
        with self._transaction():
            self._own()
            earlier = []
            if is_same is not None:
                recent = f'state IN {SETTLED} AND id IN (SELECT "case" FROM events WHERE at > ?)'
                where = f"tool = ? AND (state IN {UNDER_WAY + IN_DOUBT} OR {recent})"
                found = self._cases(where, json.dumps(tool), time.time() - hours * 3600)
                earlier = [case for case in found if is_same(case.arguments)]
            cursor = self._db.execute(
                "INSERT INTO cases (opened, owner, tool, arguments, state) VALUES (?, ?, ?, ?, ?)",
                (time.time(), self._owner, json.dumps(tool), json.dumps(arguments), "checking"),
            )
            return cursor.lastrowid or 0, earlier

    def move(
        self, case: int, origins: Collection[State], state: State, why: str, **kept: Json
    ) -> bool:
        """Set the state if it is in `origins`, else return False. `kept` sets JSON columns."""
        with self._transaction():
            found = self._db.execute("SELECT state FROM cases WHERE id = ?", (case,)).fetchone()
            if found is None or found[0] not in origins:
                return False
            for column, value in kept.items():
                statement = f"UPDATE cases SET {column} = ? WHERE id = ?"
                self._db.execute(statement, (json.dumps(value), case))
            if state == "sent":  # Perhaps by another guard than the one that held it.
                self._own()
                self._db.execute("UPDATE cases SET owner = ? WHERE id = ?", (self._owner, case))
                self._forget(case)
            self._set(case, state, why)
            return True

    def hold(
        self, case: int, why: str, *, records: Json, compared: Json, seconds: float, grace: float
    ) -> None:
        """Wait `seconds` for an answer, which is then kept for the agent for `grace` seconds."""
        with self._transaction():
            self._set(case, "held", why)
            statement = "UPDATE cases SET records = ? WHERE id = ?"
            self._db.execute(statement, (json.dumps(records), case))
            row = (case, time.time() + seconds, grace, json.dumps(compared))
            self._db.execute("INSERT INTO waits VALUES (?, ?, ?, ?)", row)

    def awaited(self, tool: str, arguments: Mapping[str, Json]) -> tuple[GuardedCall, Json] | None:
        """The held case of exactly this call that the agent has no answer to, and `compared`."""
        exact = json.dumps(arguments, sort_keys=True)
        with self._transaction():
            waiting = f'id IN (SELECT "case" FROM waits) AND state NOT IN {_WENT_OUT}'
            found = self._cases(f"tool = ? AND {waiting}", json.dumps(tool))
            for case in sorted(found, key=lambda case: case.state != "approved"):
                if json.dumps(case.arguments, sort_keys=True) == exact:
                    query = 'SELECT compared FROM waits WHERE "case" = ?'
                    return case, json.loads(self._db.execute(query, (case.id,)).fetchone()[0])
        return None

    def answered(self, case: int) -> None:
        """The agent is told that the call will not go out, so sending it again opens a new case."""
        with self._transaction():
            self._forget(case)

    def case(self, number: int) -> GuardedCall | None:
        with self._transaction():
            return next(iter(self._cases("id = ?", number)), None)

    def needing_a_person(self) -> list[GuardedCall]:
        with self._transaction():
            return self._cases(f"state IN {('held', *IN_DOUBT)}")

    def events(self) -> Iterator[dict[str, Json]]:
        query = (
            'SELECT events.id, at, "case", events.state, events.why, tool, arguments FROM events '
            'JOIN cases ON cases.id = "case" WHERE events.id > ? ORDER BY events.id LIMIT 1000'
        )
        last = 0
        while True:
            # In batches, so that a reader who pages slowly never keeps a guard waiting.
            with self._transaction(), closing(self._db.execute(query, (last,))) as cursor:
                rows = cursor.fetchall()
            if not rows:
                return
            last = rows[-1][0]
            for _, at, case, state, why, tool, arguments in rows:
                call = {"tool": json.loads(tool), "arguments": json.loads(arguments)}
                yield {"at": at, "case": case, "state": state, "why": why, **call}
