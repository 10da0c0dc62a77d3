"""What the ranking's overview says and plots."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from math import ceil, floor, log10
from statistics import fmean
from string import ascii_uppercase

from doneness import stats
from doneness.report import comparison
from doneness.report.comparison import Comparison
from doneness.report.page.overview import origin, share
from doneness.report.ranking import Ranking, Standing
from doneness.report.remarks import notices
from doneness.report.words import count, some

_LONGEST_NAMES = 60


def letter(number: int) -> str:
    """A, B, ..., Z, AA, AB: as in `compare A B`."""
    more, last = divmod(number, len(ascii_uppercase))
    return (letter(more - 1) if more else "") + ascii_uppercase[last]


@dataclass(frozen=True, slots=True)
class CostPoint:
    standing: Standing
    cost: float
    """The agent's, per attempt."""
    reliability: float
    efficient: bool
    """No other run is both as cheap and as reliable, and better in one of the two."""


class RankingOverview:
    def __init__(self, ranking: Ranking) -> None:
        self._ranking = ranking
        given = sorted(ranking.standings, key=lambda standing: standing.number)
        self._entries = [standing.entry for standing in given]
        self._summaries = [entry.summary for entry in self._entries]
        self.origins = [summary.provenance for summary in self._summaries if summary.provenance]
        self.scripted = sum(one.agent.scripted for one in self.origins)
        self.incomparable = list(comparison.incomparable(self._entries))
        self.k = min(
            (score.graded for one in ranking.rated for score in one.entry.summary.scores), default=0
        )
        """The most attempts that every ranked run has graded at every task."""

    @property
    def suite(self) -> str:
        return some(list(dict.fromkeys(one.suite_name for one in self.origins)), 2)

    @property
    def extent(self) -> str:
        figures = [summary.figures for summary in self._summaries]
        least, most = min(one.k for one in figures), max(one.k for one in figures)
        tries = ("" if least == most else f"{least} to ") + count(most, "attempt")
        graded = count(sum(one.passed + one.failed for one in figures), "graded attempt")
        return f"{count(max(one.tasks for one in figures), 'task')}, {tries} each; {graded} in all"

    @property
    def caveats(self) -> list[str]:
        found = [one for one in comparison.caveats(self._entries) if one not in self.incomparable]
        return found + [f"{e.name}: {note}" for e in self._entries for note in notices(e.summary)]

    @property
    def finding(self) -> str:
        rated = self._ranking.rated
        if len(rated) < 2:
            return "Fewer than two runs have a pass rate, so there is no ranking."
        if self._ranking.comparisons[rated[0].number, rated[1].number].per_attempt.interval is None:
            needed = f"that needs {stats.FEWEST_SCENARIOS} scenarios"
            return f"The data cannot tell these runs apart: {needed}."
        tied = [one.entry.name for one in rated if one.ranks and one.ranks[0] == 1]
        if len(tied) == 1:
            if rated[0].ranks != (1, 1):
                return f"{tied[0]} leads, but the data cannot tell it from some of the others."
            rest = rated[1].entry.name if len(rated) == 2 else "every other run"
            return f"{tied[0]} is ahead of {rest}."
        names = f"{', '.join(tied[:-1])} and {tied[-1]}"
        names = names if len(names) <= _LONGEST_NAMES else f"{len(tied)} runs"
        return f"{names} tie for first place: the data cannot tell which is best."

    @property
    def facts(self) -> tuple[list[tuple[str, str]], list[list[tuple[str, str]]]]:
        """The provenance that all runs share, and the rest for each run."""
        listed = [list(origin(summary)) for summary in self._summaries]
        common = [fact for fact in listed[0] if all(fact in facts for facts in listed)]
        return common, [[fact for fact in facts if fact not in common] for facts in listed]

    def confounders(self, a: int, b: int) -> list[str]:
        return list(comparison.confounders(self._entries[a], self._entries[b]))

    @cached_property
    def matches(self) -> dict[tuple[int, int], Comparison]:
        """B against A for two runs, and otherwise each run against the first in the ranking."""
        first, *others = (standing.number for standing in self._ranking.standings)
        pairs = [(0, 1)] if len(others) == 1 else [(first, other) for other in others]
        known = self._ranking.comparisons
        return {pair: known[pair] for pair in pairs if pair in known}

    @property
    def domains(self) -> list[str]:
        """Hardest first."""
        rates: dict[str, list[float]] = {}
        for summary in self._summaries:
            for name, figures in summary.domains.items():
                if figures.pass_at_1 is not None:
                    rates.setdefault(name, []).append(figures.pass_at_1)
        return sorted(rates, key=lambda name: (fmean(rates[name]), name))

    @cached_property
    def costs(self) -> list[CostPoint]:
        """The ranked runs whose agent has a known cost above 0, cheapest first."""
        points = []
        for standing in self._ranking.rated:
            summary = standing.entry.summary
            used = summary.spending.usage.get("agent")
            if used and used.cost:
                reliability = summary.figures.pass_hat_k[self.k] or 0.0
                points.append((standing, used.cost / summary.figures.attempts, reliability))
        return [
            CostPoint(
                standing,
                cost,
                rate,
                not any(c <= cost and r >= rate and (c, r) != (cost, rate) for _, c, r in points),
            )
            for standing, cost, rate in sorted(points, key=lambda point: point[1])
        ]

    @cached_property
    def _cost_steps(self) -> list[float]:
        """Costs in steps of 1, 3, 10, from below the cheapest run to past the dearest."""
        least, most = self.costs[0].cost, self.costs[-1].cost
        powers = range(floor(log10(least)) - 1, ceil(log10(most)) + 2)
        steps = [factor * 10.0**power for power in powers for factor in (1, 3)]
        return steps[bisect_right(steps, least) - 1 : bisect_right(steps, most) + 1]

    @property
    def cost_ticks(self) -> dict[str, str]:
        steps = self._cost_steps[:: ceil(len(self._cost_steps) / 5)]
        return {
            f"${n:,.{max(2, -floor(log10(n))) if n < 1 else 0}f}": self.across(n) for n in steps
        }

    def across(self, cost: float) -> str:
        low, high = self._cost_steps[0], self._cost_steps[-1]
        return share(log10(cost / low) / log10(high / low))
