"""Maximum bipartite matching of expectations to items, where greedy matching would fail."""

from collections.abc import Collection, Iterable, Mapping, Sequence


def pair(options: Sequence[Sequence[int]]) -> dict[int, int]:
    """Match as many slots as possible to distinct items. Return the slot of each item.

    `options[slot]` lists the items that fit the slot.
    """
    slot_of: dict[int, int] = {}
    choices = dict(enumerate(options))
    for slot in choices:
        _claim(slot, choices, slot_of, set(), ())
    return slot_of


def place(
    items: Iterable[int],
    options: Sequence[Sequence[int]],
    slot_of: Mapping[int, int],
    spare: Collection[int],
) -> dict[int, int]:
    """Extend a matching to these items, keeping slots filled. `spare` items may drop out."""
    choices: dict[int, list[int]] = {}
    for slot, fitting in enumerate(options):
        for item in fitting:
            choices.setdefault(item, []).append(slot)
    item_of = {slot: item for item, slot in slot_of.items()}
    for item in items:
        if item not in slot_of:
            _claim(item, choices, item_of, set(), spare)
    return {item: slot for slot, item in item_of.items()}


def _claim(
    seeker: int,
    choices: Mapping[int, Sequence[int]],
    holder_of: dict[int, int],
    seen: set[int],
    spare: Collection[int],
) -> bool:
    """One augmenting path of Kuhn's algorithm. Free choices go first, which keeps paths short."""
    for choice in sorted(choices.get(seeker, ()), key=holder_of.__contains__):
        if choice in seen:
            continue
        seen.add(choice)
        holder = holder_of.get(choice)
        if holder is None or holder in spare or _claim(holder, choices, holder_of, seen, spare):
            holder_of[choice] = seeker
            return True
    return False
