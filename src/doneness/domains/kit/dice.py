"""Seeded random numbers that are the same on every machine and Python version."""

import hashlib
from collections.abc import Sequence
from decimal import Decimal
from random import Random
from typing import TypeVar

T = TypeVar("T")


class Dice:
    """A random generator using only `Random.random`, whose sequence Python keeps stable."""

    def __init__(self, seed: str) -> None:
        self._next = Random(int.from_bytes(hashlib.sha256(seed.encode()).digest())).random

    def between(self, low: int, high: int) -> int:
        """A random integer from `low` to `high`, inclusive."""
        return low + int(self._next() * (high - low + 1))

    def chance(self, probability: float = 0.5) -> bool:
        return self._next() < probability

    def pick(self, options: Sequence[T]) -> T:
        return options[self.between(0, len(options) - 1)]

    def sample(self, options: Sequence[T], count: int) -> list[T]:
        left = list(options)
        return [left.pop(self.between(0, len(left) - 1)) for _ in range(count)]

    def digits(self, count: int) -> str:
        return str(self.between(10 ** (count - 1), 10**count - 1))

    def money(self, low: int, high: int, step: str = "0.10") -> Decimal:
        """A multiple of `step` from `low` to `high`, with two decimals."""
        steps = self.between(0, int((high - low) / Decimal(step)))
        return (low + steps * Decimal(step)).quantize(Decimal("0.01"))
