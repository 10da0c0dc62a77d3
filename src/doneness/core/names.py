"""The message for a name that does not exist."""

from collections.abc import Iterable
from difflib import get_close_matches

_LISTED = 12


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    by_lower = {candidate.lower(): candidate for candidate in known}
    problem = f"there is no {kind} {name!r}"
    if near := get_close_matches(name.lower(), by_lower, n=1):
        return f"{problem}; did you mean {by_lower[near[0]]}?"
    if 0 < len(by_lower) <= _LISTED:
        return f"{problem}; there are: {', '.join(by_lower.values())}"
    return problem
