"""What a whole run would use, from a random sample of its attempts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import fmean, stdev

from doneness.core.task import TaskInfo
from doneness.core.usage import Usage
from doneness.report.words import count, dollars, duration
from doneness.runner import Slot, shuffled
from doneness.store import StoredResult


@dataclass(frozen=True, slots=True)
class Projection:
    """A total, and two standard errors to either side. Those are None for a sample of one."""

    total: float
    low: float | None
    high: float | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Estimate:
    """Of the whole run, for all roles. A figure is None where the sample does not show it."""

    sampled: int
    attempts: int
    concurrency: int
    tokens: Projection | None
    cost: Projection | None
    seconds: Projection | None
    agent_counted: bool
    """False for an agent that calls its model out of our sight."""

    def __str__(self) -> str:
        if self.seconds is None:
            return "No attempt of the sample was graded, so there is no estimate."
        lines = [f"Estimate for {count(self.attempts, 'attempt')}, from {self.sampled:,}:"]
        for label, figure, shown in (
            ("Tokens", self.tokens, lambda n: f"{n:,.0f}"),
            ("Cost", self.cost, dollars),
            ("Time", self.seconds, duration),
        ):
            text = shown(figure.total) if figure else "unknown"
            if figure and figure.low and figure.high and figure.low < figure.high:
                text += f" (likely {shown(figure.low)} to {shown(figure.high)})"
            lines.append(f"  {label:<7} {text}")
        lines[-1] += f", with {self.concurrency} at once and no rate limit"
        unseen = ["The agent's own model is out of sight, and is left out."]
        return "\n".join(lines + unseen * (not self.agent_counted))


class Sample:
    """The stop rule that plays a few attempts, drawn at random from the whole run."""

    def __init__(self, size: int) -> None:
        self._size, self._attempts = size, 0
        self._results: list[StoredResult] = []
        self._taken = 0

    @property
    def reason(self) -> str | None:
        return "an estimate needs only a sample" if self._taken >= self._size else None

    def plan(self, tasks: Sequence[TaskInfo], planned: Mapping[str, int], seed: int) -> list[Slot]:
        self._attempts = sum(planned.values())
        return shuffled(planned, seed)[: self._size]

    def add(self, result: StoredResult) -> None:
        self._taken += 1
        if result.status != "error":
            self._results.append(result)

    def estimate(self, concurrency: int, *, agent_counted: bool) -> Estimate:
        used = [sum(result.usage.values(), Usage()) for result in self._results]
        tokens = [usage.input_tokens + usage.output_tokens for usage in used]
        costs = [usage.cost for usage in used if usage.cost is not None]
        counted = any(tokens) or (agent_counted and not any(usage.requests for usage in used))
        concurrency = min(concurrency, self._attempts)
        return Estimate(
            sampled=len(used),
            attempts=self._attempts,
            concurrency=concurrency,
            tokens=self._projected(tokens) if counted else None,
            cost=self._projected(costs) if counted and len(costs) == len(used) else None,
            seconds=self._projected([result.seconds / concurrency for result in self._results]),
            agent_counted=agent_counted,
        )

    def _projected(self, values: Sequence[float]) -> Projection | None:
        if not values:
            return None
        n, whole = len(values), self._attempts
        total = fmean(values) * whole
        if n == 1:
            return Projection(total, None, None)
        margin = 2 * whole * stdev(values) * sqrt(1 / n - 1 / whole)
        return Projection(total, max(total - margin, sum(values)), total + margin)
