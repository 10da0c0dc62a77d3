"""A folder as a store: each attempt gets a copy, and each file is a row."""

import hashlib
import os
import shutil
import stat
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath, PureWindowsPath

from doneness.core.errors import FatalError, HarnessError, InputError
from doneness.core.records import Baseline, Change, Column, Records, Row, Table
from doneness.state import diff
from doneness.system import Workspace, to_completion
from doneness.worlds.seeds import as_json
from doneness.worlds.stores.config import FilesConfig
from doneness.worlds.stores.protocol import StoreCopy
from doneness.worlds.stores.single_table import SingleTableStore

_LONGEST_TEXT = 2**20
_FILES = Table({name: Column("text") for name in ("path", "content", "sha256")}, ("path",))


def listing_of(seed: Path) -> dict[str, Path]:
    """A seed folder's files and folders, parents first, by their path in it.

    Links are followed, so that no write through one reaches the original.
    """

    def walk(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
        if (real := folder.resolve()) in above:
            raise InputError("this link leads to a folder that holds it", str(folder))
        for path in sorted(folder.iterdir()):
            yield path
            if path.is_dir():
                yield from walk(path, (*above, real))

    try:
        return {path.relative_to(seed).as_posix(): path for path in walk(seed, ())}
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}", error.filename) from None


class FileStore(SingleTableStore):
    def __init__(self, config: FilesConfig, seed: Path | None, workspace: Workspace) -> None:
        super().__init__(config.table)
        self._config, self._seed, self._workspace = config, seed, workspace

    async def copy(self, given: Records, stack: AsyncExitStack) -> StoreCopy:
        root = self._workspace.new_folder().resolve()
        stack.push_async_callback(to_completion, lambda: shutil.rmtree(root, ignore_errors=True))
        await to_completion(lambda: self._fill(root, given.get(self._config.table, ())))
        copy = await to_completion(lambda: _FolderCopy(root, self._config, self._seed))
        if not self._starts_as_before(given, copy):
            raise FatalError(f"the seed folder {self._seed} has changed during the run")
        return copy

    def _fill(self, root: Path, rows: Sequence[Row]) -> None:
        for name, path in (listing_of(self._seed) if self._seed else {}).items():
            try:
                if path.is_dir():
                    (root / name).mkdir()
                else:
                    shutil.copy2(path, root / name)
                    (root / name).chmod(path.stat().st_mode | stat.S_IWUSR)
            except OSError as error:
                raise InputError(f"cannot copy it: {error.strerror or error}", str(path)) from None
        for row in rows:
            try:
                _write(root, row)
            except (OSError, ValueError) as error:
                cause = getattr(error, "strerror", str(error))
                raise InputError(cause, f"given.{self._config.table}") from None


def _write(root: Path, row: Row) -> None:
    for name in row.keys() - {"path", "content"}:
        raise ValueError(f"a file is given whole, as its path and content, without {name!r}")
    name, content = str(row.get("path") or ""), row.get("content")
    if not name or PureWindowsPath(name).anchor or ".." in PureWindowsPath(name).parts:
        raise ValueError("a file needs a path inside the folder, such as invoices/1042.txt")
    path = root.joinpath(*PurePosixPath(name).parts)
    (path if name.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
    if not name.endswith("/"):
        text = content if isinstance(content, str | None) else as_json(content)
        path.write_bytes((text or "").encode())


class _FolderCopy(StoreCopy):
    def __init__(self, root: Path, config: FilesConfig, seed: Path | None) -> None:
        self._root, self._exclude, self._table, self._seed = (
            root,
            config.exclude,
            config.table,
            seed,
        )
        self.placeholders = {"files": str(root)}
        self._seeded_folders = {
            f"{name}/": not os.listdir(path)
            for name, path in listing_of(root).items()
            if path.is_dir()
        }
        """Whether each was empty. A folder is a row only where no file stands for it."""
        self.baseline = Baseline({self._table: _FILES}, {self._table: list(self._rows(root, ""))})

    def watched_files(self) -> Mapping[str, Hashable]:
        if self._seed is None:
            return {}
        # A deletion shows in the time of its folder.
        paths = [*reversed(listing_of(self._seed).values()), self._seed]
        return {str(path): path.stat().st_mtime_ns for path in paths if path.exists()}

    async def changes(self) -> Sequence[Change]:
        try:
            rows = await to_completion(lambda: list(self._rows(self._root, "")))
        except OSError as error:
            raise HarnessError(f"cannot read the attempt's files: {error}") from None
        return diff(self.baseline.schema, self.baseline.records, {self._table: rows})

    def _rows(self, folder: Path, prefix: str) -> Iterator[Row]:
        try:
            entries = sorted(folder.iterdir())
        except FileNotFoundError:
            return
        if prefix and self._seeded_folders.get(prefix, not entries):
            yield {"path": prefix, "content": None, "sha256": None}
        for path in entries:
            name = prefix + os.fsencode(path.name).decode(errors="backslashreplace")
            if any(fnmatchcase(name, glob.rstrip("/")) for glob in self._exclude):
                continue
            if path.is_dir() and not path.is_symlink():
                yield from self._rows(path, f"{name}/")
            elif row := _row(path, name):
                yield row


def _row(path: Path, name: str) -> Row | None:
    """Text is kept whole, and anything else by its digest. A link or a pipe is never opened."""
    row = {"path": name, "content": None, "sha256": None}
    try:
        status = path.lstat()
        if stat.S_ISLNK(status.st_mode):
            return row | {"content": f"-> {os.readlink(path)}"}
        if not stat.S_ISREG(status.st_mode):
            return row
        with path.open("rb") as file:
            if status.st_size <= _LONGEST_TEXT and (text := _text(file.read())) is not None:
                return row | {"content": text}
            file.seek(0)
            return row | {"sha256": hashlib.file_digest(file, "sha256").hexdigest()}
    except FileNotFoundError:  # A server's temporary file.
        return None


def _text(data: bytes) -> str | None:
    try:
        return None if b"\0" in data else data.decode()
    except UnicodeDecodeError:
        return None
