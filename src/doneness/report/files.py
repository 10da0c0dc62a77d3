"""Open an output file, with clear errors and never over a run."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from doneness.core.errors import InputError
from doneness.store import is_run


@contextmanager
def written(path: Path) -> Iterator[TextIO]:
    if is_run(path):
        raise InputError("this is a run, which is never written over", str(path))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", encoding="utf-8", newline="\n") as out:
            yield out
    except OSError as error:
        raise InputError(f"cannot write this file ({error.strerror})", str(path)) from error
