"""Regression gates on a comparison. Missing attempts or tasks never help to meet one."""

from collections.abc import Iterator
from statistics import fmean

from doneness import stats
from doneness.report.comparison import Comparison
from doneness.report.gates import GateResult, best_rate, drop_result, worst_rate
from doneness.report.words import count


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
        yield drop_result(low, high, max_drop, gap)
