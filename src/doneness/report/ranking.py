"""Rank runs by pass rate, with the range of ranks that the data leaves open to each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from doneness.report.comparison import Comparison, RankedRun, compare


@dataclass(frozen=True, slots=True)
class Standing:
    number: int
    """The run's place among those given, from 0."""
    entry: RankedRun
    ranks: tuple[int, int] | None
    """The best and the worst rank that the paired comparisons allow. None without a pass rate."""

    @property
    def rank(self) -> str:
        if self.ranks is None:
            return "-"
        return "\N{EN DASH}".join(map(str, dict.fromkeys(self.ranks)))


@dataclass(frozen=True, slots=True)
class Ranking:
    standings: tuple[Standing, ...]
    """Best first. Runs without a pass rate come last."""
    comparisons: Mapping[tuple[int, int], Comparison]
    """By the numbers of A and B, for all runs that have a graded task in common."""

    @property
    def rated(self) -> list[Standing]:
        return [standing for standing in self.standings if standing.ranks]

    def against_first(self, standing: Standing) -> Comparison | None:
        pair = self.standings[0].number, standing.number
        return self.comparisons.get(pair) if standing.ranks else None


def rank(entries: Sequence[RankedRun]) -> Ranking:
    """Raises `InputError` if two runs have pass rates, but on no common task."""
    figures = [entry.summary.figures for entry in entries]
    graded = [{s.info.id for s in entry.summary.scores if s.graded} for entry in entries]
    rates = {n: one.pass_at_1 for n, one in enumerate(figures) if one.pass_at_1 is not None}
    comparisons = {}
    for a, b in combinations(range(len(entries)), 2):
        if graded[a] & graded[b] or (a in rates and b in rates):
            comparisons[a, b] = compare(entries[a], entries[b])
            comparisons[b, a] = comparisons[a, b].swapped()

    def ranks(number: int) -> tuple[int, int]:
        others = [comparisons[number, n].per_attempt.verdict for n in rates if n != number]
        return 1 + others.count("better"), len(rates) - others.count("worse")

    order = sorted(
        range(len(entries)),
        key=lambda n: (rates.get(n, -1), figures[n].solved_always or 0),
        reverse=True,
    )
    standings = tuple(Standing(n, entries[n], ranks(n) if n in rates else None) for n in order)
    return Ranking(standings, comparisons)
