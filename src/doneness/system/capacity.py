"""Chooses how many worker processes and open files a run gets."""

import os
import sys

from doneness.system.open_files import allow_open_files

_WAITING_PER_PROCESS = 128
"""Attempts that wait on a model at once, before another process is worth its memory."""
_SCRIPTED_PER_PROCESS = 200
"""Attempts that wait on nothing, before another process is worth its start."""


def cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def workers_worth_starting(attempts: int, concurrency: int | None, *, waits: bool) -> int:
    at_once = min(attempts, concurrency or attempts)
    if waits:
        return max(1, -(-at_once // _WAITING_PER_PROCESS))
    return max(1, min(at_once, attempts // _SCRIPTED_PER_PROCESS))


def make_room_for(concurrency: int) -> None:
    """Raise the limit on open files, since every attempt holds sockets or pipes."""
    allow_open_files(256 + 8 * concurrency)
