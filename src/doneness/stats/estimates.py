"""Estimates for one task that passed c of n graded attempts. All need 1 <= k <= n."""

from math import comb


def pass_at_k(n: int, c: int, k: int) -> float:
    """The chance that at least one of k attempts passes. Unbiased."""
    return 1 - comb(n - c, k) / comb(n, k)


def pass_hat_k(n: int, c: int, k: int) -> float:
    """The chance that all of k attempts pass, as tau-bench estimates it. Unbiased."""
    return comb(c, k) / comb(n, k)


def pass_hat_k_plugin(n: int, c: int, k: int) -> float:
    """The same chance as ThinkingBox estimates it. Too high on average, for k above 1."""
    return (c / n) ** k


def failure_bound(n: int) -> float:
    """The highest failure rate that n passes in a row still allow (one-sided, 95%)."""
    return float(1 - 0.05 ** (1 / n))
