"""Formatting of numbers and labels that all reports share."""

import re
from collections.abc import Mapping, Sequence

from doneness.core.attempt import UNDONE, Cause
from doneness.core.brief import ONLY, REFUSAL
from doneness.models import CUT_OFF

CAUSES: Mapping[Cause, str] = {
    "missing": "missing change",
    "wrong_value": "wrong value",
    "wrong_record": "wrong record",
    "extra": "extra change",
    "order": "wrong order",
    "reply": "reply",
    "check": "task's own check",
    "error": "error",
}
GROUPS = {
    "always": "Always passed",
    "flaky": "Flaky",
    "never": "Never passed",
    "incomplete": "Too early to say",
}
ENDINGS = {
    "done": "The agent said it was done",
    "goodbye": "The user said goodbye",
    "stopped": "The agent stopped",
    "turn_limit": "Stopped at the turn limit",
    "call_limit": "Stopped at the call limit",
    "time_limit": "Stopped at the time limit",
    "context_overflow": "The context overflowed",
    "malformed_call": "The model wrote a call that its server could not read",
    "agent_crash": "The agent crashed",
    "error": "Cut short by an error",
}
SILENT = "silent failure"
FALSE_CLAIM = "false claim"
DUPLICATED = "duplicated effect"
SIMULATOR = "simulator in doubt"
UNRECOVERED = "fault never made good"
RECOVERED = "faults made good"
LOST_CHANGE = "change lost to a fault"
_FLAGS = {UNDONE: "change undone", CUT_OFF: "reply cut off"}
_NOTES = {
    REFUSAL: "says no",
    CUT_OFF: "cut off by max_tokens",
    "waiting": "waits",
    # Only these two faults of a simulated user can be in the message that the agent gets.
    "slip:early_stop": "simulator error: early stop",
    "slip:unasked": "this or an earlier draft gave a fact unasked",
}
_NOTE_KINDS = {"fault": "injected fault", "slip": "earlier draft discarded"}
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def flag(name: str) -> str:
    return _FLAGS.get(name) or name.replace("_", " ")


def note(name: str) -> str:
    """A note on a message, in words."""
    if name.startswith(ONLY):
        return f"agrees only to the {name.removeprefix(ONLY).replace('handoff', 'hand-off')}"
    kind, _, detail = name.partition(":")
    text = f"{_NOTE_KINDS.get(kind, kind)}: {detail}" if detail else name
    return _NOTES.get(name) or text.replace("_", " ")


def count(number: int, one: str, many: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def percent(rate: float | None) -> str:
    if rate is None:
        return "unknown"
    # Rounding must not make a clean record of one with a failure in it, nor the reverse.
    return f"{min(0.999, max(0.001, rate)) if 1e-9 < rate < 1 - 1e-9 else rate:.1%}"


def span(interval: tuple[float, float]) -> str:
    return f"{percent(interval[0])} to {percent(interval[1])}"


def dollars(cost: float | None) -> str:
    if cost is None:
        return "unknown"
    if 0 < cost < 0.0001:
        return "under $0.0001"
    return f"${cost:,.4f}" if 0 < cost < 1 else f"${cost:,.2f}"


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def listing(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {number:,}" for name, number in counts.items())


def some(names: Sequence[str], most: int = 5) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def points(difference: float) -> str:
    """A difference of two rates, in percentage points."""
    return f"{100 * difference:+z.1f}"


def printable(text: str) -> str:
    """Escape characters that would control a terminal, break XML or fail to encode."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))
