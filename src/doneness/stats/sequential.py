"""A test of a mean against a threshold that stays valid however often one looks.

It is the betting confidence sequence for sampling without replacement, evaluated at the threshold
alone: Waudby-Smith and Ramdas, "Estimating means of bounded random variables by betting"
(arXiv:2010.09686). Each side holds the average of several capital processes with constant bets.
"""

from math import fsum

CONFIDENCE = 0.95
_ENOUGH = 2 / (1 - CONFIDENCE)
"""By Ville's inequality, capital on the wrong side ever gets here with at most half the risk."""
_BETS = (0.03, 0.06, 0.12, 0.25, 0.5, 0.9)
"""Shares of the capital. Small ones win on a narrow margin, and large ones on a wide one."""


class MeanTest:
    """Whether the mean of `size` values from 0 to `highest` is above or below `threshold`.

    The values must arrive in a uniformly random order. Nothing else is assumed of them.
    """

    def __init__(self, *, threshold: float, size: int, highest: float = 1.0) -> None:
        self._highest = highest
        self._above = _Capital(threshold, size)
        self._below = _Capital(highest - threshold, size)

    def add(self, low: float, high: float) -> None:
        """The next value, by its bounds. Each side takes the bound that is worse for it."""
        self._above.add(low)
        self._below.add(self._highest - high)

    @property
    def above(self) -> bool:
        return self._above.won

    @property
    def below(self) -> bool:
        return self._below.won


class _Capital:
    """Bets that the mean of values from 0 up exceeds the threshold."""

    def __init__(self, threshold: float, size: int) -> None:
        self._owed, self._left = threshold * size, size
        self._capitals = [1.0] * len(_BETS)
        self.won = False

    def add(self, value: float) -> None:
        fair = self._owed / self._left  # The mean of the rest, if the whole is at the threshold.
        self._owed, self._left = self._owed - value, self._left - 1
        if self.won or fair <= 1e-9:
            return
        gain = value / fair - 1
        self._capitals = [
            c * (1 + bet * gain) for c, bet in zip(self._capitals, _BETS, strict=True)
        ]
        self.won = fsum(self._capitals) / len(_BETS) >= _ENOUGH
