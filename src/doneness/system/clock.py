"""Moves a server's clock, where the machine has libfaketime."""

from pathlib import Path

_PLACES = ("usr/lib/*/faketime", "usr/lib*/faketime", "usr/local/lib/faketime")


def faketime_library() -> Path | None:
    found = (path for place in _PLACES for path in Path("/").glob(f"{place}/libfaketimeMT.so.1"))
    return next(found, None)


def clock_moved(days: int) -> dict[str, str]:
    """The environment of a program that lives this many days ahead. Empty if there is none."""
    library = faketime_library() if days else None
    if library is None:
        return {}
    return {
        "LD_PRELOAD": str(library),
        "FAKETIME": f"{days:+d}d",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        "FAKETIME_DISABLE_SHM": "1",
        "NO_FAKE_STAT": "1",
    }
