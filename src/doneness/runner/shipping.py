"""A suite's folder as one parcel, for workers on other machines.

Ray's own `working_dir` would leave out whatever git ignores, such as a seed database, and would
send along the files in which people keep their keys.
"""

import io
import os
import tarfile
from pathlib import Path

from doneness.core.errors import InputError
from doneness.store import FILE_NAME

_LARGEST = 1024**3
_LEFT_BEHIND = frozenset({"__pycache__", "node_modules"})


def pack_folder(folder: Path) -> bytes:
    """All but hidden files, virtual environments, caches and stored runs."""
    parcel = io.BytesIO()
    size = 0
    with tarfile.open(fileobj=parcel, mode="w:gz", compresslevel=1, dereference=True) as archive:
        archive.add(folder, folder.name, recursive=False)
        for parent, folders, files in os.walk(folder, followlinks=True):
            folders[:] = [name for name in folders if _travels(Path(parent, name))]
            for path in (Path(parent, name) for name in files):
                if path.is_file() and _travels(path):
                    size += path.stat().st_size
                    if size > _LARGEST:
                        raise InputError("over 1 GiB is too much to send to workers", str(folder))
                    archive.add(path, str(folder.name / path.relative_to(folder)))
    return parcel.getvalue()


def unpack_folder(parcel: bytes, into: Path) -> Path:
    """The folder keeps its name, which a suite may take for its own."""
    with tarfile.open(fileobj=io.BytesIO(parcel)) as archive:
        archive.extractall(into, filter="data")
        return into / archive.getnames()[0]


def _travels(path: Path) -> bool:
    if path.name.startswith(".") or path.name in _LEFT_BEHIND or path.name.startswith(FILE_NAME):
        return False
    return not (path / "pyvenv.cfg").exists() and not (path / FILE_NAME).exists()
