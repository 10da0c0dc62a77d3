from itertools import combinations
from math import comb
from statistics import fmean

import pytest
from hypothesis import given, settings, strategies as st

from benchmarks.intervals import Population, alarms, coverage
from doneness import stats


@pytest.mark.parametrize(("n", "k"), [(1, 1), (5, 2), (6, 6)])
def test_the_estimates_are_shares_of_the_ways_to_pick_k_attempts(n, k):
    for c in range(n + 1):
        picks = list(combinations([True] * c + [False] * (n - c), k))
        assert stats.pass_at_k(n, c, k) == pytest.approx(fmean(map(any, picks)))
        assert stats.pass_hat_k(n, c, k) == pytest.approx(fmean(map(all, picks)))


def test_only_the_plug_in_estimate_is_biased():
    def expected(estimate):
        return sum(comb(8, c) * 0.6**c * 0.4 ** (8 - c) * estimate(8, c, 4) for c in range(9))

    assert expected(stats.pass_hat_k) == pytest.approx(0.6**4)
    assert expected(stats.pass_at_k) == pytest.approx(1 - 0.4**4)
    assert expected(stats.pass_hat_k_plugin) > 0.6**4 + 0.05


def test_there_is_no_interval_below_ten_scenarios():
    assert stats.rate_interval([[0.5] * 20] * 9) is None
    assert stats.difference_interval([[0.5] * 20] * 9) is None


def test_a_perfect_score_still_has_a_wide_interval():
    low, high = stats.rate_interval([[1.0]] * 50)
    assert (0.93 < low < 0.96, high) == (True, 1)


@settings(max_examples=30)
@given(st.lists(st.lists(st.sampled_from([0, 0.25, 1]), min_size=1, max_size=3), min_size=10))
def test_an_interval_holds_the_mean_whatever_the_order_of_tasks(scenarios):
    low, high = stats.rate_interval(scenarios, resamples=100)
    assert 0 <= low <= fmean(rate for rates in scenarios for rate in rates) <= high <= 1
    assert stats.rate_interval(scenarios[::-1], resamples=100) == pytest.approx((low, high))


POPULATIONS = [
    Population(50, 1, 0.5),
    Population(50, 4, 0.42),
    Population(100, 2, 0.65, variants=2),
]


@pytest.mark.parametrize("population", POPULATIONS, ids=repr)
def test_the_interval_covers_the_truth(population):
    assert 0.93 <= coverage(population, 8000 if population.k == 1 else 1500) <= 0.97


@pytest.mark.parametrize("population", [*POPULATIONS, Population(100, 4, 0.5, 5)], ids=repr)
def test_equal_agents_are_called_different_once_in_twenty(population):
    assert 0.035 <= alarms(population, 1500) <= 0.065


def test_a_real_difference_is_found():
    assert alarms(Population(100, 4, 0.65), 200, handicap=0.15) > 0.9
