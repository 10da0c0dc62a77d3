"""One writer at a time. The system holds the lock, so it ends with the process and is no file."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from doneness.core.errors import InputError


@contextmanager
def only_writer(folder: Path) -> Iterator[None]:
    with ExitStack() as held:
        try:
            _lock(folder, held)
        except (BlockingIOError, FileExistsError):
            raise InputError("another process is writing to this run", str(folder)) from None
        except OSError as error:
            raise InputError(f"cannot lock the folder ({error.strerror})", str(folder)) from error
        yield


def _lock(folder: Path, held: ExitStack) -> None:
    if sys.platform == "win32":
        descriptor = os.open(folder / "run.lock", os.O_CREAT | os.O_EXCL | os.O_TEMPORARY)
        held.callback(os.close, descriptor)
    else:
        import fcntl

        descriptor = os.open(folder, os.O_RDONLY)
        held.callback(os.close, descriptor)
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # Closing is not enough where a forked child still has the descriptor.
        held.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)
