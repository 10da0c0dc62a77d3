"""Maximum bipartite matching of expectations to items, where greedy matching would fail.

Slots that share one list object of options are searched as one, so n alike slots cost O(n).
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence


def pair(options: Sequence[Sequence[int]]) -> dict[int, int]:
    """Match as many slots as possible to distinct items. Return the slot of each item.

    `options[slot]` lists the items that fit the slot.
    """
    matching = _Augmenter({slot: [items] for slot, items in enumerate(options)}, {}, ())
    for slot in range(len(options)):
        matching.claim(slot)
    return matching.holder_of


def place(
    items: Iterable[int],
    options: Sequence[Sequence[int]],
    slot_of: Mapping[int, int],
    spare: Collection[int],
) -> dict[int, int]:
    """Extend a matching to these items, keeping slots filled. `spare` items may drop out."""
    alike: dict[int, list[int]] = {}
    for slot, fitting in enumerate(options):
        alike.setdefault(id(fitting), []).append(slot)
    choices: dict[int, list[Sequence[int]]] = {}
    for slots in alike.values():
        for item in options[slots[0]]:
            choices.setdefault(item, []).append(slots)
    matching = _Augmenter(choices, {slot: item for item, slot in slot_of.items()}, spare)
    for item in items:
        if item not in slot_of:
            matching.claim(item)
    return {item: slot for slot, item in matching.holder_of.items()}


class _Augmenter:
    """Kuhn's algorithm without recursion. Free choices go first, which keeps paths short."""

    def __init__(
        self,
        choices: Mapping[int, Sequence[Sequence[int]]],
        holder_of: dict[int, int],
        spare: Collection[int],
    ) -> None:
        self._choices, self.holder_of, self._spare = choices, holder_of, spare
        # A choice that is held stays held, so the search for a free one never starts over.
        self._maybe_free: dict[int, Iterator[int]] = {}
        # What a failed search has seen leads nowhere until the matching changes.
        self._unseen: dict[int, Iterator[int]] = {}
        self._seen: set[int] = set()

    def claim(self, seeker: int) -> None:
        """Give the seeker a choice, if an augmenting path leads to one."""
        seekers: list[int] = [seeker]
        taken: list[int] = []
        while seekers:
            choice = self._next(seekers[-1], self._maybe_free, self.holder_of)
            if choice is None:
                choice = self._next(seekers[-1], self._unseen, self._seen)
            if choice is None:
                del seekers[-1], taken[-1:]
                continue
            self._seen.add(choice)
            taken.append(choice)
            holder = self.holder_of.get(choice)
            if holder is None or holder in self._spare:
                self.holder_of.update(zip(taken, seekers, strict=True))
                self._unseen, self._seen = {}, set()
                return
            seekers.append(holder)

    def _next(
        self, seeker: int, cursors: dict[int, Iterator[int]], skipped: Collection[int]
    ) -> int | None:
        for group in self._choices.get(seeker, ()):
            for choice in cursors.setdefault(id(group), iter(group)):
                if choice not in skipped:
                    return choice
        return None
