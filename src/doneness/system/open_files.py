"""Raising the allowance of open files, which is usually 1,024, and 256 on macOS."""

import sys
from contextlib import suppress


def allow_open_files(wanted: int) -> None:
    """As many as the system permits, up to `wanted`. Never lowers the allowance."""
    if sys.platform == "win32":
        return
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if hard != resource.RLIM_INFINITY:
        wanted = min(wanted, hard)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
