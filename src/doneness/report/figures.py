"""Compute the metrics of a set of tasks from each task's counts."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import fsum
from typing import Self

from doneness import stats
from doneness.core.task import TaskInfo
from doneness.report.words import count


@dataclass(frozen=True, slots=True)
class TaskScore:
    info: TaskInfo
    planned: int
    passed: int
    failed: int
    errors: int
    first_reason: str = ""
    """What was wrong with the first attempt that did not pass."""

    @property
    def graded(self) -> int:
        return self.passed + self.failed

    @property
    def missing(self) -> int:
        return max(0, self.planned - self.graded - self.errors)

    @property
    def always(self) -> bool:
        return 0 < self.passed == self.graded and not self.errors and not self.missing

    @property
    def group(self) -> str:
        """`always`, `flaky` or `never`; `incomplete` while ungraded attempts could change it."""
        if self.passed and self.failed:
            return "flaky"
        if self.errors or self.missing or not self.graded:
            return "incomplete"
        return "always" if self.passed else "never"

    def with_errors_failed(self) -> Self:
        return replace(self, failed=self.failed + self.errors, errors=0)


@dataclass(frozen=True, slots=True)
class Figures:
    """The metrics of a set of tasks. The field names are the keys of the JSON summary."""

    tasks: int
    k: int
    attempts: int
    passed: int
    failed: int
    errors: int
    complete: bool
    pass_at_1: float | None
    pass_at_1_ci: stats.Interval | None
    solved_once: int
    solved_always: int | None
    """None where the run stopped early, since its k was not played."""
    pass_at_k: Mapping[int, float | None]
    pass_hat_k: Mapping[int, float | None]
    pass_hat_k_plugin: Mapping[int, float | None]
    missing: int
    scenarios: int
    unknown: Mapping[str, str]
    """Why a figure is None, by its name."""
    stopped_early: str | None = None
    """Why the missing attempts were left unplayed, if that was on purpose."""


def figures_of(scores: Sequence[TaskScore], k: int, stopped_early: str | None = None) -> Figures:
    fewest = min((score.graded for score in scores), default=0)
    alike = Counter((score.graded, score.passed) for score in scores)

    def curve(estimate: Callable[[int, int, int], float]) -> dict[int, float | None]:
        return {
            j: fsum(tasks * estimate(n, c, j) for (n, c), tasks in alike.items()) / len(scores)
            if j <= fewest
            else None
            for j in range(1, k + 1)
        }

    scenarios: dict[tuple[str, str], list[float]] = {}
    for score in scores:
        rates = scenarios.setdefault((score.info.domain, score.info.scenario), [])
        if score.graded:
            rates.append(score.passed / score.graded)
    pass_hat_k = curve(stats.pass_hat_k)
    passed, failed = sum(s.passed for s in scores), sum(s.failed for s in scores)
    errors, missing = sum(s.errors for s in scores), sum(s.missing for s in scores)
    stopped_early = stopped_early if missing else None
    unknown = _why_unknown(scores, k, fewest, len(scenarios))
    if stopped_early:
        unknown["solved_always"] = "the run stopped early"
    return Figures(
        tasks=len(scores),
        k=k,
        attempts=passed + failed + errors,
        passed=passed,
        failed=failed,
        errors=errors,
        complete=bool(scores) and not errors and not missing,
        pass_at_1=pass_hat_k.get(1),
        pass_at_1_ci=stats.rate_interval(list(scenarios.values())) if fewest else None,
        solved_once=sum(score.passed > 0 for score in scores),
        solved_always=None if stopped_early else sum(score.always for score in scores),
        pass_at_k=curve(stats.pass_at_k),
        pass_hat_k=pass_hat_k,
        pass_hat_k_plugin=curve(stats.pass_hat_k_plugin),
        missing=missing,
        scenarios=len(scenarios),
        unknown=unknown,
        stopped_early=stopped_early,
    )


def _why_unknown(
    scores: Sequence[TaskScore], k: int, fewest: int, scenarios: int
) -> dict[str, str]:
    curves = ("pass_at_k", "pass_hat_k", "pass_hat_k_plugin")
    short = count(sum(score.graded == fewest for score in scores), "task has", "tasks have")
    if not fewest:
        reason = f"{short} no graded attempt" if scores else "there are no attempts"
        return dict.fromkeys(("pass_at_1", "pass_at_1_ci", *curves), reason)
    unknown = {}
    if scenarios < stats.FEWEST_SCENARIOS:
        unknown["pass_at_1_ci"] = f"an interval needs {stats.FEWEST_SCENARIOS} scenarios"
    if fewest < k:
        unknown |= dict.fromkeys(curves, f"{short} only {count(fewest, 'graded attempt')}")
    return unknown
