"""Statistics on pass counts: pass@k, pass^k and confidence intervals."""

from doneness.stats.estimates import failure_bound, pass_at_k, pass_hat_k, pass_hat_k_plugin
from doneness.stats.intervals import FEWEST_SCENARIOS, Interval, difference_interval, rate_interval
from doneness.stats.sequential import CONFIDENCE, MeanTest

__all__ = [
    "CONFIDENCE",
    "FEWEST_SCENARIOS",
    "Interval",
    "MeanTest",
    "difference_interval",
    "failure_bound",
    "pass_at_k",
    "pass_hat_k",
    "pass_hat_k_plugin",
    "rate_interval",
]
