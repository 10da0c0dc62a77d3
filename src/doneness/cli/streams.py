"""Standard output and error: results kept apart, and any text made safe to print."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO


class EscapingStream:
    """Spells out control characters, so that no text can command the terminal."""

    encoding = "utf-8"
    """It takes any text. Click would write past a stream that says it takes only ASCII."""

    def __init__(self, stream: TextIO) -> None:
        # Rich writes its colours to the stream of this name. Our text reaches it already escaped.
        self.rich_proxied_file = stream

    def write(self, text: str) -> int:
        safe = text
        if not str.isprintable(text.replace("\n", "")):
            from doneness.report import printable

            safe = printable(text)
        self.rich_proxied_file.write(safe)
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.rich_proxied_file, name)


@contextmanager
def safe_streams() -> Iterator[None]:
    """Escape control characters, and characters that the streams' encoding lacks."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    with redirect_stdout(EscapingStream(sys.stdout)), redirect_stderr(EscapingStream(sys.stderr)):
        yield


def stop_escaping_output() -> None:
    if isinstance(sys.stdout, EscapingStream):
        sys.stdout = sys.stdout.rich_proxied_file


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
