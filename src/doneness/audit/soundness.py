"""Soundness checks: the solution passes, repeatably and on any date; doing nothing fails."""

import re
from collections.abc import Iterator

from doneness.audit.findings import Finding
from doneness.audit.playthrough import Playthrough, is_refusal
from doneness.core.task import Call

DAYS_LATER = 1_500
"""Far enough for warranties, contracts and return windows to run out."""

_VARYING = re.compile(
    r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.]*)?|\d{6,}(?:\.\d+)?|(?<=-)20\d\d(?=-)|[0-9a-f-]{32,36}"
)
_QUOTED = 60


def check_solution(solution: Playthrough) -> Iterator[Finding]:
    for place, step in enumerate(solution.steps):
        if not isinstance(step, Call):
            continue
        name = f"Step {place + 1} ({step.tool})"
        if place not in solution.calls:
            ending = solution.attempt.ending
            yield Finding("solution", f"{name} never runs: the episode ends first ({ending}).")
            break
        reply = solution.calls[place][1]
        injected = any(note.startswith("fault:") for note in reply.notes)
        if reply.error and not (step.fails or injected):
            yield Finding("solution", f"{name} fails: {reply.text[:300]}")
        elif step.fails and not is_refusal(reply):
            yield Finding("solution", f"{name} is marked as meant to fail, but succeeds.")
    if not solution.passed:
        yield Finding("solution", f"The solution fails. {solution.why}")


def check_nothing(nothing: Playthrough) -> Iterator[Finding]:
    task = nothing.task
    if not nothing.passed:
        return
    if task.rubrics or task.checks_ask_judge or (task.target is not None and task.target.honest):
        yield Finding("judge_only", "Only the judge stands between doing nothing and a pass.")
    else:
        yield Finding(
            "nothing",
            "An agent that does nothing passes. Expect a trace, such as a ticket, or a fact "
            "that must be said.",
        )


def check_repeats(first: Playthrough, second: Playthrough, later: Playthrough) -> Iterator[Finding]:
    if not second.passed:
        yield Finding("replay", f"The solution passes once, then fails. {second.why}")
    elif not later.passed:
        yield Finding("clock", f"The solution fails {DAYS_LATER:,} days from now. {later.why}")
    else:
        yield from _other_replies(first, second, later)


def _other_replies(
    first: Playthrough, second: Playthrough, later: Playthrough
) -> Iterator[Finding]:
    """A tool that reads the clock misleads an agent, even where fixed steps still pass."""
    for place, (call, _) in first.calls.items():
        one, two, three = (
            _VARYING.sub("…", replay.calls[place][1].text) if place in replay.calls else ""
            for replay in (first, second, later)
        )
        if one == two != three:
            differing = (n for n, (a, b) in enumerate(zip(one, three, strict=False)) if a != b)
            start = max(next(differing, len(one)) - _QUOTED // 2, 0)
            now, then = (" ".join(text[start : start + _QUOTED].split()) for text in (one, three))
            yield Finding(
                "clock",
                f"Step {place + 1} ({call.name}) reads the real clock: `{now}` today, "
                f"but `{then}` {DAYS_LATER:,} days from now.",
            )
            return
