"""How often the 95% intervals cover the truth, and how often `compare` cries wolf. Seeded."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from random import Random

from benchmarks.kit.table import Targets, print_table
from doneness import stats
from doneness.report.comparison import Difference

RESAMPLES = 400
"""A fifth of what a report uses, to save time. That adds noise to each interval, not bias."""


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


def coverage(population: Population, trials: int) -> float:
    @cache
    def interval(scenarios: Sequence[Sequence[float]]) -> tuple[float, float]:
        return stats.rate_interval(scenarios, resamples=RESAMPLES)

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


USUAL = (
    Population(50, 1, 0.5),
    Population(50, 4, 0.42),
    Population(50, 20, 0.65),
    Population(50, 4, 0.85),
    Population(507, 4, 0.65),
    Population(50, 4, 0.5, variants=5),
    Population(100, 4, 0.65, variants=5),
)
EXTREME = (
    Population(50, 1, 0.95),
    Population(50, 4, 0.95),
    Population(50, 20, 0.98),
    Population(50, 4, 0.05, variants=5),
    Population(507, 4, 0.98),
)
TRIALS = 2000


def main() -> int:
    found = {one: (coverage(one, TRIALS), alarms(one, TRIALS)) for one in (*USUAL, *EXTREME)}
    print_table(
        ("Tasks", "Scenarios", "k", "True rate", "Interval covers", "False alarms"),
        (
            (p.tasks, p.tasks // p.variants, p.k, f"{p.rate:.0%}", *(f"{x:.1%}" for x in shares))
            for p, shares in found.items()
        ),
    )
    targets = Targets()
    covered = [found[one][0] for one in USUAL]
    targets.at_least("the lowest coverage at usual rates, in %,", 100 * min(covered), 93)
    targets.at_most("the highest coverage at usual rates, in %,", 100 * max(covered), 97)
    targets.at_most("the most false alarms, in %,", 100 * max(x for _, x in found.values()), 6.5)
    return targets.status


if __name__ == "__main__":
    raise SystemExit(main())
