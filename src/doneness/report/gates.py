"""CI gates on a run's rates. An ungraded or missing attempt never helps to meet one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from doneness.report.baseline import BaselineRun
from doneness.report.figures import TaskScore
from doneness.report.words import percent, points, some

_ROUNDING = 1e-9
_MOST_NAMED = 20
PASS_RATE = "pass rate"
DROP = "drop"


@dataclass(frozen=True, slots=True)
class GateResult:
    name: str
    state: Literal["met", "missed", "undecided"]
    """`undecided`: it would be met if enough of the ungraded and missing attempts passed."""
    message: str

    def __str__(self) -> str:
        return f"Gate {self.state}: {self.message}"


_NO_ATTEMPTS = GateResult("attempts", "undecided", "there are no attempts.")


@dataclass(frozen=True, slots=True)
class Gates:
    """Minimum rates as fractions. None turns a gate off."""

    min_rate: float | None = None
    """Of attempts that pass, as a mean over tasks."""
    min_task_rate: float | None = None
    """Of attempts that pass, at each task."""
    min_always: float | None = None
    """Of tasks that pass every time."""
    baseline: BaselineRun | None = None
    sampled: tuple[GateResult, ...] = ()
    """What a sample has decided. It stands where the counts alone leave a gate undecided."""

    def check(self, scores: Sequence[TaskScore]) -> list[GateResult]:
        if not scores:
            return [] if self == Gates() else [_NO_ATTEMPTS]
        sampled = {result.name: result for result in self.sampled}
        return [
            sampled.get(result.name, result) if result.state == "undecided" else result
            for result in self._results(scores)
        ]

    def _results(self, scores: Sequence[TaskScore]) -> Iterator[GateResult]:
        if self.min_rate is not None:
            low, high = fmean(map(worst_rate, scores)), fmean(map(best_rate, scores))
            yield _result(PASS_RATE, low, high, self.min_rate)
        if baseline := self.baseline:
            before = fmean(baseline.rate(score.info.id) for score in scores)
            low, high = fmean(map(worst_rate, scores)), fmean(map(best_rate, scores))
            yield drop_result(low - before, high - before, baseline.max_drop)
        if (floor := self.min_task_rate) is not None:
            low, high = min(map(worst_rate, scores)), min(map(best_rate, scores))
            below = [score for score in scores if falls_short(worst_rate(score), floor)]
            if falls_short(high, floor):
                below = [score for score in below if falls_short(best_rate(score), floor)]
            yield _result("worst task's pass rate", low, high, floor, _named(below))
        if self.min_always is not None:
            low = fmean(score.always for score in scores)
            high = fmean(not score.failed for score in scores)
            missed = falls_short(high, self.min_always)
            below = [score for score in scores if (score.failed if missed else not score.always)]
            yield _result(
                "share of tasks passed every time", low, high, self.min_always, _named(below)
            )


def worst_rate(score: TaskScore) -> float:
    """The task's rate if all its ungraded and missing attempts failed."""
    return score.passed / score.planned


def best_rate(score: TaskScore) -> float:
    return 1 - score.failed / score.planned


def falls_short(rate: float, floor: float) -> bool:
    return rate < floor - _ROUNDING


def _result(name: str, low: float, high: float, floor: float, tasks: str = "") -> GateResult:
    value = percent(low)
    if falls_short(low, high):
        value = f"between {value} and {percent(high)}, as attempts are ungraded or missing"
    message = f"the {name} is {value}; the minimum is {percent(floor)}."
    if not falls_short(low, floor):
        return GateResult(name, "met", message)
    return GateResult(name, "missed" if falls_short(high, floor) else "undecided", message + tasks)


def drop_result(low: float, high: float, max_drop: float, gap: str = "") -> GateResult:
    """For a change of the pass rate within these bounds. With a `gap`, it cannot be met."""
    moved = f"{points(low)} to {points(high)}" if falls_short(low, high) else points(low)
    message = f"the pass rate moved by {moved} points; the limit is {points(-max_drop)}."
    if falls_short(high, -max_drop):
        return GateResult(DROP, "missed", message)
    if gap or falls_short(low, -max_drop):
        return GateResult(DROP, "undecided", f"{message} {gap}".rstrip())
    return GateResult(DROP, "met", message)


def _named(below: Sequence[TaskScore]) -> str:
    names = [
        f"{s.info.id} ({s.passed} of {s.planned - s.missing}{' played' if s.missing else ''})"
        for s in sorted(below, key=best_rate)
    ]
    return f" Short of it: {some(names, _MOST_NAMED)}."
