"""Estimators for one task that passed c of n graded attempts. All need 1 <= k <= n."""

from math import comb


def pass_at_k(n: int, c: int, k: int) -> float:
    """Unbiased pass@k: the chance that at least one of k attempts passes."""
    return 1 - comb(n - c, k) / comb(n, k)


def pass_hat_k(n: int, c: int, k: int) -> float:
    """Unbiased pass^k, as in tau-bench: the chance that all of k attempts pass."""
    return comb(c, k) / comb(n, k)


def pass_hat_k_plugin(n: int, c: int, k: int) -> float:
    """Plug-in pass^k, as in ThinkingBox. Biased upwards for k above 1."""
    return (c / n) ** k


def failure_bound(n: int) -> float:
    """One-sided 95% upper confidence bound on the failure rate after n passes in a row."""
    return float(1 - 0.05 ** (1 / n))
