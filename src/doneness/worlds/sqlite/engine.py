"""SQLite databases, each a file in a folder of its own."""

import contextlib
import hashlib
import os
import shutil
import sqlite3
import time
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from doneness.core.errors import HarnessError, InputError
from doneness.core.records import Records, Schema
from doneness.worlds.sqlite import seed as sqlite_seed
from doneness.worlds.sqlite.rows import read_contents, read_structure
from doneness.worlds.sqlite.schema import read_schema
from doneness.worlds.stores import Contents, EngineSettings

BUSY_SECONDS = 10.0
_CLOCK_TICK_NS = 20_000_000
_HEADER = b"SQLite format 3\0"
_PARTS = ("", "-wal", "-journal")
_SUFFIXES = (".db", ".sqlite", ".sqlite3")


class SqliteEngine:
    def __init__(self, settings: EngineSettings) -> None:
        origin, seeds = settings.location, settings.seeds
        is_database = isinstance(origin, Path) and origin.suffix.lower() != ".sql"
        self._origin = Path(origin) if is_database else None
        self._seeds = list(seeds) if is_database else [origin, *seeds]
        self._place = str(origin) if isinstance(origin, Path) else "<sql>"
        self._folder, self._workspace = settings.folder, settings.workspace
        self._tables: set[str] = set()
        self._alike = {self._origin: True} if self._origin else {}

    def seed(self) -> str:
        path = self._workspace.new_folder() / "database.sqlite"
        path.touch()
        if self._origin:
            _copy_in(self._origin, path)
        try:
            for seed in self._seeds:
                with _connect(path) as connection:
                    connection.execute("PRAGMA synchronous = OFF")
                    sqlite_seed.apply_seed(connection, seed)
            # Closing it folds the write-ahead log into the file, which alone is copied from now on.
            with _connect(path) as connection:
                self._tables = set(read_schema(connection))
        except sqlite3.Error as error:
            raise InputError(f"cannot read this database: {error}", self._place) from None
        return str(path)

    def clone(self, name: str) -> str:
        with _blamed("copy"):
            return str(shutil.copyfile(name, self._workspace.new_folder() / Path(name).name))

    def give(self, name: str, schema: Schema, given: Records) -> None:
        with _blamed("prepare"), _connect(Path(name)) as connection:
            connection.execute("PRAGMA synchronous = OFF")
            sqlite_seed.give(connection, schema, given)

    def read(self, name: str, start: Contents | None, last: Contents | None = None) -> Contents:
        with _blamed("read"):
            # Taken first: a write during the reading then makes the next one start afresh.
            digest = _digest(name)
            if last is not None and last.details == digest:
                return last
            # A new connection each time, since some servers save by replacing the whole file.
            with _connect(Path(name)) as connection:
                return replace(read_contents(connection, name, start), details=digest)

    def version(self, name: str) -> Hashable | None:
        """The files' headers, in which SQLite counts commits, and their times."""
        parts, settled = [], time.time_ns() - _CLOCK_TICK_NS
        for part in (part for part in (*_PARTS, "-shm") if os.access(name + part, os.F_OK)):
            with (
                _blamed("read"),
                contextlib.suppress(FileNotFoundError),
                open(name + part, "rb", buffering=0) as file,
            ):
                status = os.fstat(file.fileno())
                if max(status.st_ctime_ns, status.st_mtime_ns) > settled:
                    return None  # A further write could still get the same times.
                times = status.st_ctime_ns, status.st_mtime_ns
                parts.append((part, status.st_ino, status.st_size, times, file.read(96)))
        return tuple(parts)

    def placeholders(self, name: str) -> Mapping[str, str]:
        return {"database": name}

    def watched_files(self) -> Mapping[str, Hashable]:
        """Watch the original file, and databases in the suite's folder that have its tables."""
        near = (self._folder / n for n in os.listdir(self._folder) if n.endswith(_SUFFIXES))
        return {
            str(path): _file_version(path) for path in {*self._alike, *near} if self._is_alike(path)
        }

    def _is_alike(self, path: Path) -> bool:
        if path not in self._alike:
            uri = f"{path.as_uri()}?immutable=1"  # Takes no lock and makes no file.
            with (
                contextlib.suppress(sqlite3.Error),
                contextlib.closing(sqlite3.connect(uri, uri=True)) as connection,
            ):
                if names := {row["name"] for row in read_structure(connection)}:
                    self._alike[path] = self._tables <= names
        return self._alike.get(path, False)

    @contextlib.contextmanager
    def transaction(self, name: str) -> Iterator[sqlite3.Connection]:
        with _connect(Path(name)) as connection, connection:
            connection.isolation_level = "DEFERRED"
            connection.row_factory = sqlite3.Row
            connection.execute("PRAGMA foreign_keys = ON")
            connection.execute("PRAGMA synchronous = OFF")
            yield connection

    def drop(self, name: str) -> None:
        shutil.rmtree(Path(name).parent, ignore_errors=True)

    def close(self) -> None:
        """The files go with the workspace."""


def _connect(path: Path) -> contextlib.closing[sqlite3.Connection]:
    uri = f"{path.as_uri()}?mode=rw"
    return contextlib.closing(sqlite3.connect(uri, BUSY_SECONDS, uri=True, isolation_level=None))


@contextlib.contextmanager
def _blamed(verb: str) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        hint = "; the server keeps a transaction or a lock open" if "locked" in str(error) else ""
        raise HarnessError(f"cannot {verb} the attempt's database: {error}{hint}") from None


def _digest(name: str) -> bytes:
    """Hash the files' bytes: their times are too coarse to tell two quick writes apart."""
    digest = hashlib.sha1(usedforsecurity=False)
    # A commit in the log counts only once the header of the log's index says so.
    with contextlib.suppress(FileNotFoundError), open(f"{name}-shm", "rb", buffering=0) as file:
        digest.update(file.read(96))
    for part in _PARTS:
        with contextlib.suppress(FileNotFoundError), open(name + part, "rb") as file:
            digest.update(hashlib.file_digest(file, "sha1").digest())
    return digest.digest()


def _file_version(path: Path) -> Hashable:
    parts = []
    for part in (part for part in _PARTS if os.access(f"{path}{part}", os.F_OK)):
        with contextlib.suppress(OSError):
            if (status := os.stat(f"{path}{part}")).st_size:
                parts.append((part, status.st_size, status.st_mtime_ns))
    return tuple(parts)


def _copy_in(origin: Path, target: Path) -> None:
    """Copy the files: even a read-only connection leaves files beside a WAL database."""
    origin = origin.resolve()
    try:
        with origin.open("rb") as file:
            if file.read(len(_HEADER)) not in (_HEADER, b""):
                cause = "this is not a SQLite database, and a script's name must end in .sql"
                raise InputError(cause, str(origin))
        for _ in range(5):
            before = _file_version(origin)
            for part in _PARTS:
                Path(f"{target}{part}").unlink(missing_ok=True)
                with contextlib.suppress(FileNotFoundError):
                    shutil.copyfile(f"{origin}{part}", f"{target}{part}")
            if _file_version(origin) == before:
                return
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}", str(origin)) from None
    raise InputError("it keeps changing while it is copied; stop what writes to it", str(origin))
