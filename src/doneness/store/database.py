"""The SQLite file's tables and format version, and how to connect to it."""

import sqlite3
from pathlib import Path

from doneness.core.errors import InputError

FILE_NAME = "run.sqlite"
FORMAT = 1
_APPLICATION_ID = int.from_bytes(b"DONE")

RESULT_COLUMNS = "task, attempt, verdict, ending, usage, seconds, saw_tool_error, calls"

# Bodies lie in a table of their own, so that a summary never pages through them.
_TABLES = {
    "run": "(provenance TEXT NOT NULL)",
    "tasks": """(
        id TEXT PRIMARY KEY, position INTEGER NOT NULL, info TEXT NOT NULL,
        planned INTEGER, scene TEXT
    )""",
    "pieces": "(digest TEXT PRIMARY KEY, data BLOB NOT NULL)",
    "bodies": "(id INTEGER PRIMARY KEY, data BLOB NOT NULL)",
    "attempts": """(
        task TEXT NOT NULL REFERENCES tasks, attempt INTEGER NOT NULL, verdict TEXT NOT NULL,
        ending TEXT NOT NULL, usage TEXT NOT NULL, seconds REAL NOT NULL,
        saw_tool_error INTEGER NOT NULL, calls INTEGER NOT NULL, status TEXT NOT NULL,
        body INTEGER NOT NULL, PRIMARY KEY (task, attempt)
    )""",
    "replaced": f"({RESULT_COLUMNS})",
    "earlier_verdicts": "(task TEXT, attempt INTEGER, verdict TEXT, replaced_at TEXT)",
}


def locate(run: Path | str) -> Path:
    """The store's file, given the run's folder or the file itself."""
    path = Path(run)
    return path if path.is_file() else path / FILE_NAME


def is_run(path: Path | str) -> bool:
    """Whether this is a run folder or its SQLite file, as opposed to some other input."""
    file = locate(path)
    return file.is_file() and file.suffix == Path(FILE_NAME).suffix


def connect(file: Path, query: str) -> sqlite3.Connection:
    return sqlite3.connect(
        f"{file.resolve().as_uri()}?{query}",
        uri=True,
        timeout=30,
        isolation_level=None,
        check_same_thread=False,
    )


def holds_a_run(db: sqlite3.Connection, file: Path) -> bool:
    """Check the file's format. False for the blank file of a run killed at its start."""
    (application,) = db.execute("PRAGMA application_id").fetchone()
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if not application and not db.execute("SELECT 1 FROM sqlite_master").fetchone():
        return False
    if application != _APPLICATION_ID:
        raise InputError("this SQLite file is not a Doneness run", str(file))
    if version != FORMAT:
        advice = "upgrade Doneness to open it" if version > FORMAT else "no release wrote that"
        cause = f"the run has format {version} and this release reads format {FORMAT}; {advice}"
        raise InputError(cause, str(file))
    return True


def create_tables(db: sqlite3.Connection) -> None:
    """Make every table anew, inside the caller's transaction."""
    for name, columns in reversed(_TABLES.items()):
        db.execute(f"DROP TABLE IF EXISTS {name}")
        db.execute(f"CREATE TABLE {name} {columns}")
    db.execute("CREATE INDEX earlier_by_attempt ON earlier_verdicts (task, attempt)")
    db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {FORMAT}")
