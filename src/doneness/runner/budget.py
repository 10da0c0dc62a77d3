"""Keeping a run within a sum of money or tokens."""

from collections.abc import Mapping
from dataclasses import dataclass

from doneness.core.usage import UNREPORTED, Usage

_GROWTH = 3
"""Under a budget, each attempt whose cost is known lets this many more run at once."""


@dataclass(frozen=True, slots=True)
class Budget:
    """For the whole run: every role, every try, and every time that it was resumed."""

    dollars: float | None = None
    tokens: int | None = None


class BudgetTracker:
    """Decides whether one more attempt can be paid for.

    An attempt is never cut short for money, which would waste what it had cost and would drop
    the long attempts from the score. So room is set aside for those under way instead.
    """

    def __init__(self, budget: Budget, *, agent_alone: bool = False) -> None:
        """With `agent_alone`, a budget means nothing unless the agent's usage is known."""
        self._expects_reports, self._lacks_report, self._has_gap = agent_alone, False, False
        self._budget = budget
        self._limited = budget != Budget()
        self.spent = Usage()
        """Up to this moment, attempts under way included."""
        self._settled = Usage()
        self._graded = 0

    def spend(self, usage: Usage) -> None:
        self.spent += usage
        self._has_gap |= usage == UNREPORTED

    def settle(self, usage: Mapping[str, Usage], *, graded: bool) -> None:
        """Note what a finished try used. `spend` has already been told."""
        self._settled = sum(usage.values(), self._settled)
        self._graded += graded
        self._expects_reports |= "agent" in usage
        self._lacks_report |= graded and "agent" not in usage

    def allows(self, running: int) -> bool:
        if not self._limited:
            return True
        if running > self._graded * _GROWTH or self._blind_spot():
            return False
        spent, settled = self.spent, self._settled
        sums = (
            (self._budget.dollars, spent.cost or 0.0, settled.cost or 0.0),
            (self._budget.tokens, _tokens(spent), _tokens(settled)),
        )
        return all(limit is None or self._fits(limit, a, b, running) for limit, a, b in sums)

    def why_stopped(self) -> str:
        if blind_spot := self._blind_spot():
            return f"{blind_spot}, so the budget cannot be kept"
        cost = self.spent.cost
        money = "" if cost is None else f"${cost:,.{4 if 0 < cost < 0.01 else 2}f} and "
        used = f"{money}{_tokens(self.spent):,} tokens"
        return f"the budget has no room for another attempt, after {used}"

    def _blind_spot(self) -> str | None:
        if self._has_gap or (self._expects_reports and self._lacks_report):
            return "the agent did not report its usage"
        if self._budget.dollars is not None and self.spent.cost is None:
            return "a reply had no known price"
        if self._budget.tokens is not None and self.spent.requests and not _tokens(self.spent):
            return "the provider or the agent does not count tokens"
        return None

    def _fits(self, limit: float, spent: float, settled: float, running: int) -> bool:
        each = settled / max(self._graded, 1)
        return spent < limit and max(spent, settled + running * each) + each <= limit


def _tokens(usage: Usage) -> int:
    return usage.input_tokens + usage.output_tokens
