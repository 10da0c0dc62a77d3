"""Format a guarded call for a reviewer, with control characters escaped."""

import json
import unicodedata

from doneness.core.messages import Json
from doneness.guard.journal import GuardedCall

_MOST_ROWS = 20


def as_text(call: GuardedCall) -> str:
    """Format the call with its records, and every argument in full on its own line."""
    lines = [f"Case {call.id} ({call.state}): {call.tool}", f"  Why: {call.why}", "  Arguments:"]
    lines += [f"    {_json(name)}: {_json(value)}" for name, value in call.arguments.items()]
    for source, rows in call.records.items():
        lines.append(f"  Records from {' '.join(source.split())}:")
        lines += [f"    {_json(row)}" for row in rows[:_MOST_ROWS]] or ["    (none)"]
        if len(rows) > _MOST_ROWS:
            lines.append(f"    and {len(rows) - _MOST_ROWS} more")
    return "\n".join(map(_escaped, lines))


def _json(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)


def _escaped(line: str) -> str:
    """Spell out what could move a cursor, forge a line, turn text round or hide in it."""
    return "".join(
        ascii(char)[1:-1] if char != " " and unicodedata.category(char)[0] in "CZ" else char
        for char in line
    )
