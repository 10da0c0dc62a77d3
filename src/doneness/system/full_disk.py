"""Stops the run when a disk is full, so that no attempt is graded on writes that were lost."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from doneness.core.errors import FatalError

LEAST_FREE_BYTES = 2**20
"""A failed write gives back what it took, so a full disk seldom shows as having nothing free."""
_WORDINGS = re.compile(
    r"(?i:no space left on device|database or disk is full|disk quota exceeded"
    r"|not enough space on the disk)|\b(?:ENOSPC|SQLITE_FULL|DiskFull|disk_full)\b"
)
_ADVICE = "Make room, or set TMPDIR to a folder that has some, and run the same command again"


def check_disk(failure: str = "", *, echoed: str = "") -> None:
    """Raise `FatalError` if the temporary disk is full, or the failure's text says that one is.

    Words that are also in `echoed`, such as a call's arguments, do not count.
    """
    if any(words.lower() not in echoed.lower() for words in _WORDINGS.findall(failure)):
        raise FatalError(f"a disk is full ({failure.strip()[-300:]}). {_ADVICE}")
    folder = tempfile.gettempdir()
    usage = shutil.disk_usage(folder)
    if usage.total and usage.free < LEAST_FREE_BYTES:
        raise FatalError(f"the disk of {folder} is full. {_ADVICE}")


@contextmanager
def fatal_if_disk_full(*, echoed: str = "") -> Iterator[None]:
    try:
        yield
    except FatalError:
        raise
    except Exception as error:
        check_disk(str(error), echoed=echoed)
        raise
