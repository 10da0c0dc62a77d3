"""Which attempt comes next."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence

from doneness.runner.stop_rule import Slot
from doneness.store import RunReader

_LOSSES = 3
"""An attempt that was on this many lost workers is probably what kills them."""


class Schedule:
    """Unless an order is given, every task gets its first attempt before any gets its second.

    So a run that is interrupted has spread its spending evenly. The store is asked as the schedule
    goes, which keeps memory the same for any k.
    """

    def __init__(self, run: RunReader, retries: int, order: Sequence[Slot] | None) -> None:
        self._retries = retries
        self._fresh = (slot for slot in order or _in_rounds(run) if not run.is_graded(*slot))
        self._waiting: deque[Slot] = deque()
        self._errors: Counter[Slot] = Counter()
        self._losses: Counter[Slot] = Counter()

    def peek(self) -> Slot | None:
        if not self._waiting and (slot := next(self._fresh, None)):
            self._waiting.append(slot)
        return self._waiting[0] if self._waiting else None

    def take(self) -> None:
        self._waiting.popleft()

    def again_after_error(self, slot: Slot) -> bool:
        self._errors[slot] += 1
        return self._again(slot, self._errors[slot] <= self._retries)

    def again_after_loss(self, slot: Slot) -> bool:
        self._losses[slot] += 1
        return self._again(slot, self._losses[slot] < _LOSSES)

    def is_suspect(self, slot: Slot) -> bool:
        """It is on its last chance, so it should not take others down with it."""
        return self._losses[slot] >= _LOSSES - 1

    def forget(self, slot: Slot) -> None:
        del self._errors[slot], self._losses[slot]

    def _again(self, slot: Slot, allowed: bool) -> bool:
        if allowed:
            self._waiting.appendleft(slot)
        else:
            self.forget(slot)
        return allowed


def _in_rounds(run: RunReader) -> Iterator[Slot]:
    for index in range(max(run.planned.values(), default=0)):
        for task, planned in run.planned.items():
            if index < planned:
                yield task, index
