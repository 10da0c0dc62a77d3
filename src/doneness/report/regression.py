"""Regression gates on a comparison. Missing attempts or tasks never help to meet one."""

from collections.abc import Iterator
from statistics import fmean

from doneness import stats
from doneness.report.comparison import Comparison
from doneness.report.gates import GateResult, best_rate, falls_short, worst_rate
from doneness.report.words import count, points


def regression_gates(
    comparison: Comparison, *, max_drop: float | None, not_worse: bool
) -> Iterator[GateResult]:
    a, b = comparison.a.summary, comparison.b.summary
    lacking = comparison.a.left_out
    gap = f"B lacks {count(len(lacking), 'task')} of A." if lacking else ""
    if not_worse:
        difference = comparison.per_attempt
        if difference.verdict == "worse":
            yield GateResult("not worse", "missed", "B is worse than A, at 95%.")
        elif difference.interval is None:
            why = f"it takes {stats.FEWEST_SCENARIOS} scenarios to tell; use --max-drop."
            yield GateResult("not worse", "undecided", why)
        elif gap or not (a.figures.complete and b.figures.complete):
            yield GateResult("not worse", "undecided", gap or "attempts are ungraded or missing.")
        else:
            yield GateResult("not worse", "met", "B is not shown to be worse than A, at 95%.")
    if max_drop is not None:
        low = fmean(map(worst_rate, b.scores)) - fmean(map(best_rate, a.scores))
        high = fmean(map(best_rate, b.scores)) - fmean(map(worst_rate, a.scores))
        moved = f"{points(low)} to {points(high)}" if falls_short(low, high) else points(low)
        message = f"the pass rate moved by {moved} points; the limit is {points(-max_drop)}."
        if falls_short(high, -max_drop):
            yield GateResult("drop", "missed", message)
        elif gap or falls_short(low, -max_drop):
            yield GateResult("drop", "undecided", f"{message} {gap}".rstrip())
        else:
            yield GateResult("drop", "met", message)
