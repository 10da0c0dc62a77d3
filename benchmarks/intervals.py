"""How often the 95% intervals cover the truth, and how often `compare` cries wolf. Seeded."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from random import Random

from doneness import stats
from doneness.report.comparison import Difference


@dataclass(frozen=True)
class Population:
    """Each scenario draws a pass rate, from a U-shaped distribution as real benchmarks show."""

    tasks: int
    k: int
    rate: float
    variants: int = 1
    """Tasks to a scenario. Their rates scatter around the scenario's."""

    def draw(self, dice: Random) -> list[list[float]]:
        scenarios = [_around(self.rate, 1, dice) for _ in range(self.tasks // self.variants)]
        if self.variants == 1:
            return [[rate] for rate in scenarios]
        return [[_around(rate, 4, dice) for _ in range(self.variants)] for rate in scenarios]

    def observed(self, rate: float, dice: Random) -> float:
        return sum(dice.random() < rate for _ in range(self.k)) / self.k


def _around(mean: float, tightness: float, dice: Random) -> float:
    if not 1e-6 < mean < 1 - 1e-6:
        return mean
    return dice.betavariate(mean * tightness, (1 - mean) * tightness)


def coverage(population: Population, trials: int, **precision: int) -> float:
    @cache
    def interval(scenarios: Sequence[Sequence[float]]) -> tuple[float, float]:
        return stats.rate_interval(scenarios, **precision)

    dice, covered = Random(repr(population)), 0
    for _ in range(trials):
        seen = (
            tuple(population.observed(rate, dice) for rate in rates)
            for rates in population.draw(dice)
        )
        low, high = interval(tuple(sorted(seen)))
        covered += low <= population.rate <= high
    return covered / trials


def alarms(population: Population, trials: int, *, handicap: float = 0.0) -> float:
    """How often two agents are called different. The second loses a share of its passes."""
    dice, called = Random(repr(population)), 0
    for _ in range(trials):
        shifts = [
            [
                population.observed(rate * (1 - handicap), dice) - population.observed(rate, dice)
                for rate in rates
            ]
            for rates in population.draw(dice)
        ]
        called += Difference(0, stats.difference_interval(shifts)).verdict != "unclear"
    return called / trials
