"""Keeping standard output for results."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout


@contextmanager
def output_aside() -> Iterator[None]:
    """Send to standard error what a user's code prints, or a program that it starts."""
    results = sys.stdout
    results.flush()
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        results.flush()
        os.dup2(kept, 1)
        os.close(kept)
