"""Moves a server's clock, where the machine has libfaketime."""

import os
from collections.abc import Mapping
from pathlib import Path

_PLACES = ("usr/lib/*/faketime", "usr/lib*/faketime", "usr/local/lib/faketime")


def faketime_library() -> Path | None:
    found = (path for place in _PLACES for path in Path("/").glob(f"{place}/libfaketimeMT.so.1"))
    return next(found, None)


def clock_moved(days: int, env: Mapping[str, str]) -> dict[str, str]:
    """What to add to `env` so that a program lives this many days ahead. Empty if nothing can."""
    library = faketime_library() if days else None
    if library is None:
        return {}
    folders = [str(Path(__file__).with_name("moved_clock")), env.get("PYTHONPATH")]
    return {
        "LD_PRELOAD": " ".join(filter(None, [str(library), env.get("LD_PRELOAD")])),
        "FAKETIME": f"{days:+d}d",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",  # Or a wait with a timeout never ends.
        "FAKETIME_DISABLE_SHM": "1",
        "NO_FAKE_STAT": "1",
        "PYTHONPATH": os.pathsep.join(filter(None, folders)),
    }
