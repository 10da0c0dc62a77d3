"""The date that a scenario tells the agent it is."""

import re
from datetime import UTC, datetime, timedelta

_STATED = re.compile(
    r"\b(?:current (?:date|time)(?: (?:&|and) time)?|today(?:'s date)?)\**(?::| is\b)[^\n]{0,60}?"
    r"(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d)?) ?(Z|[+-]\d\d:\d\d|[ECMP][SD]T\b)?)?",
    re.IGNORECASE,
)
_HOURS_BEHIND = {"E": 5, "C": 6, "M": 7, "P": 8}


def stated_now(instructions: str) -> str | None:
    """From a line such as `Current time: 2025-03-01T09:00:00Z`. Without a zone it is UTC."""
    found = _STATED.search(instructions)
    if found is None:
        return None
    zone = (found[3] or "Z").upper()
    named = zone[0] in _HOURS_BEHIND
    try:
        now = datetime.fromisoformat(f"{found[1]}T{found[2] or '12:00'}{'Z' if named else zone}")
    except ValueError:
        return None
    if named:
        now += timedelta(hours=_HOURS_BEHIND[zone[0]] - (zone[1] == "D"))
    return now.astimezone(UTC).isoformat()
