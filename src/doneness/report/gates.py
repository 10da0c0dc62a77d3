"""CI gates on a run's rates. An ungraded or missing attempt never helps to meet one."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from doneness.report.figures import TaskScore
from doneness.report.words import percent, some

_ROUNDING = 1e-9
_MOST_NAMED = 20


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

    def check(self, scores: Sequence[TaskScore]) -> list[GateResult]:
        if not scores:
            return [] if self == Gates() else [_NO_ATTEMPTS]
        return list(self._results(scores))

    def _results(self, scores: Sequence[TaskScore]) -> Iterator[GateResult]:
        if self.min_rate is not None:
            low, high = fmean(map(worst_rate, scores)), fmean(map(best_rate, scores))
            yield _result("pass rate", low, high, self.min_rate)
        if (floor := self.min_task_rate) is not None:
            low, high = min(map(worst_rate, scores)), min(map(best_rate, scores))
            below = _named(scores, lambda score: falls_short(worst_rate(score), floor))
            yield _result("worst task's pass rate", low, high, floor, below)
        if self.min_always is not None:
            low = fmean(score.always for score in scores)
            high = fmean(not score.failed for score in scores)
            below = _named(scores, lambda score: not score.always)
            yield _result("share of tasks passed every time", low, high, self.min_always, below)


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


def _named(scores: Sequence[TaskScore], is_below: Callable[[TaskScore], bool]) -> str:
    below = sorted(filter(is_below, scores), key=best_rate)
    names = [f"{s.info.id} ({s.passed} of {s.planned})" for s in below]
    return f" Short of it: {some(names, _MOST_NAMED)}."
