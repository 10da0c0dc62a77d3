"""A lock between processes, which the system frees however its holder ends."""

import os
import sys
from contextlib import ExitStack
from pathlib import Path


def try_lock(path: Path) -> ExitStack | None:
    """Lock an existing file or folder without changing it. None if another holder has it.

    The result is an `ExitStack`: closing it unlocks.
    """
    with ExitStack() as held:
        flags = os.O_RDONLY
        if sys.platform == "win32" and path.is_dir():  # Windows cannot open a folder.
            path, flags = path / "run.lock", os.O_CREAT | os.O_TEMPORARY
        descriptor = os.open(path, flags)
        held.callback(os.close, descriptor)
        try:
            if sys.platform == "win32":
                import msvcrt

                # Windows locks keep readers out, so take a byte far beyond the content.
                os.lseek(descriptor, 2**30, os.SEEK_SET)
                msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
            else:
                import fcntl

                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                # Closing is not enough where a forked child still has the descriptor.
                held.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)
        except (BlockingIOError, PermissionError):
            return None
        return held.pop_all()
