"""Lets one process at a time write to a run."""

from contextlib import ExitStack
from pathlib import Path

from doneness.core.errors import InputError
from doneness.system import try_lock


def only_writer(folder: Path) -> ExitStack:
    try:
        lock: ExitStack | None = try_lock(folder)
    except OSError as error:
        raise InputError(f"cannot lock the folder ({error.strerror})", str(folder)) from error
    if lock is None:
        raise InputError("another process is writing to this run", str(folder))
    return lock
