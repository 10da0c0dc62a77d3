"""Locks between processes, which the system frees however their holder ends."""

import sys
from pathlib import Path
from typing import BinaryIO


def try_lock(path: Path) -> BinaryIO | None:
    """Lock an existing file without writing to it. Closing the result unlocks it."""
    file = path.open("rb")
    try:
        if sys.platform == "win32":
            import msvcrt

            # Windows locks keep readers out, so take a byte far beyond the content.
            file.seek(2**30)
            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        file.close()
        return None
    return file
