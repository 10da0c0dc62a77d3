"""A suite's folder as one archive, for workers on other machines.

Ray's own `working_dir` would leave out whatever git ignores, such as a seed database, and would
send along the files in which people keep their keys.
"""

import io
import os
import tarfile
from dataclasses import dataclass
from pathlib import Path

from doneness.core.errors import InputError
from doneness.store import FILE_NAME

_LARGEST = 1024**3
_EXCLUDED = frozenset({"__pycache__", "node_modules"})


@dataclass(frozen=True, slots=True, repr=False)
class SuiteArchive:
    archive: bytes
    relative: Path | None
    """From the sender's current folder down to the suite's, where it lies below."""

    def unpack(self, into: Path) -> tuple[Path, Path]:
        """The suite's folder, and the one to work in so that the user's relative paths hold.

        The folder keeps its name, which a suite may take for its own.
        """
        parent = into / self.relative.parent if self.relative else into
        with tarfile.open(fileobj=io.BytesIO(self.archive)) as archive:
            archive.extractall(parent, filter="data")
            folder = parent / archive.getnames()[0]
        return folder, into if self.relative else folder


def pack_folder(folder: Path) -> SuiteArchive:
    """All but hidden files, virtual environments, caches and stored runs."""
    data = io.BytesIO()
    size = 0
    with tarfile.open(fileobj=data, mode="w:gz", compresslevel=1, dereference=True) as archive:
        archive.add(folder, folder.name, recursive=False)
        for parent, folders, files in os.walk(folder, followlinks=True):
            folders[:] = [name for name in folders if _is_included(Path(parent, name))]
            for path in (Path(parent, name) for name in files):
                if path.is_file() and _is_included(path):
                    size += path.stat().st_size
                    if size > _LARGEST:
                        raise InputError("over 1 GiB is too much to send to workers", str(folder))
                    archive.add(path, str(folder.name / path.relative_to(folder)))
    below = Path.cwd() in folder.parents
    return SuiteArchive(data.getvalue(), folder.relative_to(Path.cwd()) if below else None)


def _is_included(path: Path) -> bool:
    if path.name.startswith(".") or path.name in _EXCLUDED or path.name.startswith(FILE_NAME):
        return False
    return not (path / "pyvenv.cfg").exists() and not (path / FILE_NAME).exists()
