"""95% confidence intervals for a mean over tasks, clustered by scenario.

Attempts at one task are not independent, nor are variants of one scenario, so the unit here is
the scenario: each function takes one list of per-task values for every scenario.
"""

import random
from collections import Counter
from collections.abc import Sequence
from math import fsum, sqrt
from statistics import NormalDist, fmean
from typing import TypeAlias

from doneness.stats.estimates import failure_bound

Interval: TypeAlias = tuple[float, float]
Scenarios: TypeAlias = Sequence[Sequence[float]]

FEWEST_SCENARIOS = 10
_RESAMPLES = 2000
_NO_SPREAD = 1e-12


def rate_interval(scenarios: Scenarios, *, resamples: int = _RESAMPLES) -> Interval | None:
    """A deterministic interval for the mean pass rate. None below ten scenarios.

    This is the Bayesian bootstrap, which resamples by giving each scenario a random weight. The
    plain one is too narrow where nearly all tasks pass or fail, because a sample may hold few or
    none of the rare kind. So one scenario that always passes and one that never does join in with
    a small weight: a half each, as in Jeffreys' interval, when tasks are all-or-nothing, and less
    the more alike the tasks are.
    """
    count = len(scenarios)
    if count < FEWEST_SCENARIOS:
        return None
    mean = _mean(scenarios)
    spread = fmean((fmean(rates) - mean) ** 2 for rates in scenarios)
    polarity = min(1.0, spread / (mean * (1 - mean))) if spread > _NO_SPREAD else 1.0
    # Within a few points of 0 or 1, tasks look alike just because the odd ones were not drawn.
    # The power is from simulation: this floor is nil below 85%, and matters from 95% up.
    polarity = max(polarity, (2 * mean - 1) ** 16 / 2)
    usual_size = fmean(len(rates) for rates in scenarios)

    # The weights of equal scenarios add up to one gamma draw, so the cost hardly grows with tasks.
    alike = Counter((round(fsum(rates), 9), len(rates)) for rates in scenarios)
    groups = [(total, float(size), float(n)) for (total, size), n in sorted(alike.items())]
    groups += [(0.0, usual_size, polarity / 2), (usual_size, usual_size, polarity / 2)]
    # One fixed seed would put the same resampling error into every interval.
    rng = random.Random(repr(sorted(alike.items())))
    resources = sorted(_resampled_mean(groups, rng) for _ in range(resamples))

    # Resampling knows nothing of the error in the spread itself; Student's t makes up for that.
    # It also shrinks the spread by about one scenario's worth, which the two added ones give back.
    shrinkage = sqrt(1 + (1 - 2 * polarity) / (count - 1))
    tail = NormalDist().cdf(-_student_t(count - 1) * shrinkage)
    cut = max(0, round(tail * (resamples + 1)) - 1)
    return min(mean, resources[cut]), max(mean, resources[-1 - cut])


def difference_interval(scenarios: Scenarios) -> Interval | None:
    """An interval for the mean paired difference in pass rate. None below ten scenarios.

    Student's t with scenarios as clusters. Between equal agents the differences are symmetric,
    and there it keeps its level better than resampling does.
    """
    count = len(scenarios)
    if count < FEWEST_SCENARIOS:
        return None
    mean = _mean(scenarios)
    tasks = sum(len(values) for values in scenarios)
    squares = fsum((fsum(values) - mean * len(values)) ** 2 for values in scenarios)
    if squares < _NO_SPREAD:
        # That every scenario moved alike leaves room for a share of unseen ones that do not.
        unseen = failure_bound(count)
        return mean - unseen * (1 + mean), mean + unseen * (1 - mean)
    margin = _student_t(count - 1) * sqrt(squares * count / (count - 1)) / tasks
    return max(-1.0, mean - margin), min(1.0, mean + margin)


def _mean(scenarios: Scenarios) -> float:
    return fmean(value for values in scenarios for value in values)


def _resampled_mean(groups: Sequence[tuple[float, float, float]], rng: random.Random) -> float:
    passes = tasks = 0.0
    for total, size, shape in groups:
        weight = rng.gammavariate(shape, 1.0)
        passes += weight * total
        tasks += weight * size
    return passes / tasks


def _student_t(freedom: int) -> float:
    """The 97.5% point, by Fisher's expansion. From nine degrees up it is right to three places."""
    z = NormalDist().inv_cdf(0.975)
    first = (z**3 + z) / 4
    second = (5 * z**5 + 16 * z**3 + 3 * z) / 96
    third = (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384
    return z + first / freedom + second / freedom**2 + third / freedom**3
