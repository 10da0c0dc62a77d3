"""Use the links between new rows to narrow down which row each expected row can be.

Expected rows are sorted into classes by colour refinement. Each class keeps only the rows whose
links lead to candidates of its neighbours (arc consistency), so alike rows are examined once.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from doneness.core.target import Ref
from doneness.state.created import NewRows
from doneness.state.matching import UNBOUND
from doneness.state.pairing import pair
from doneness.state.snapshots import table_of

_ROUNDS = 3
_Neighbours: TypeAlias = Mapping[int, Sequence[int]]


@dataclass(frozen=True, slots=True)
class _Link:
    """A column that holds another table's column, followed in one direction."""

    table: str
    column: str
    target_table: str
    target_column: str
    backwards: bool = False


class LinkedRows:
    def __init__(self, new: NewRows) -> None:
        self._new = new
        self._across: dict[_Link, _Neighbours] = {}
        self._links: list[list[tuple[_Link, int]]] = [[] for _ in new.wanted]
        """For each slot, the links that lead to it, and the slots that they come from."""
        slots = {wanted.name: slot for slot, wanted in enumerate(new.wanted) if wanted.name}
        for slot, wanted in enumerate(new.wanted):
            for column, expected in wanted.values.items():
                if isinstance(expected, Ref) and expected.name in slots:
                    self._add(slot, column, slots[expected.name], expected.column)
        self._unlinked = new.fitting(UNBOUND)
        self.candidates = self._unlinked
        """For each slot, all rows that it can have in a pass, and perhaps others."""
        for _ in range(_ROUNDS):
            self.candidates = self._narrowed(self.candidates)

    def possible(self) -> bool:
        """False only if no choice of rows can pass."""
        return len(pair(self.candidates)) == len(self.candidates)

    def guess(self) -> dict[int, int]:
        """A row for as many slots as possible, following links from one to the next."""
        tables = {name: list(index.rows) for name, index in self._new.indexes.items()}
        any_row = [tables.get(wanted.table, []) for wanted in self._new.wanted]
        row_of: dict[int, int] = {}
        for options in (self.candidates, self._unlinked, any_row):
            self._extend(row_of, options)
        return row_of

    def _add(self, slot: int, column: str, target: int, target_column: str | None) -> None:
        table, target_table = self._new.wanted[slot].table, self._new.wanted[target].table
        key = table_of(self._new.schema, target_table).key
        if target_column is None and len(key) != 1:
            return
        ends = (table, column, target_table, target_column or key[0])
        forwards, backwards = _Link(*ends), _Link(*ends, backwards=True)
        self._links[target].append((forwards, slot))
        self._links[slot].append((backwards, target))
        if forwards in self._across:
            return
        targets: dict[int, list[int]] = defaultdict(list)
        sources: dict[int, Sequence[int]] = defaultdict(list)
        indexes = self._new.indexes
        if table in indexes and target_table in indexes:
            for number, row in indexes[target_table].rows.items():
                sources[number] = indexes[table].pointing_to(column, row.get(ends[3]))
                for source in sources[number]:
                    targets[source].append(number)
        self._across |= {forwards: targets, backwards: sources}

    def _narrowed(self, candidates: Sequence[Sequence[int]]) -> list[Sequence[int]]:
        """Slots of one class share one list, whose identity therefore names the class."""
        lists = {id(rows): rows for rows in candidates}
        sets = {name: set(rows) for name, rows in lists.items()}
        reached: dict[tuple[_Link, int, int], set[int]] = {}
        classes: dict[Hashable, list[int]] = {}
        narrowed: list[Sequence[int]] = []
        for rows, links in zip(candidates, self._links, strict=True):
            counts = Counter((link, id(candidates[other])) for link, other in links)
            needs = frozenset((link, other, count) for (link, other), count in counts.items())
            if (id(rows), needs) not in classes:
                for link, other, count in (need for need in needs if need not in reached):
                    ends = Counter(end for row in lists[other] for end in self._across[link][row])
                    reached[link, other, count] = {row for row, n in ends.items() if n >= count}
                limits = sorted([sets[id(rows)], *(reached[need] for need in needs)], key=len)
                classes[id(rows), needs] = sorted(set.intersection(*limits))
            narrowed.append(classes[id(rows), needs])
        return narrowed

    def _extend(self, row_of: dict[int, int], options: Sequence[Sequence[int]]) -> None:
        used = set(row_of.values())
        sets = {id(rows): set(rows) for rows in {id(rows): rows for rows in options}.values()}
        cursors: dict[Hashable, Iterator[int]] = {}

        def take(slot: int, source: Hashable, rows: Iterable[int]) -> bool:
            fitting = sets[id(options[slot])]
            for row in cursors.setdefault((source, id(fitting)), iter(rows)):
                if row in fitting and row not in used:
                    row_of[slot] = row
                    used.add(row)
                    return True
            return False

        def follow(pending: list[int]) -> None:
            while pending:
                row = row_of[slot := pending.pop()]
                for link, other in self._links[slot]:
                    back = replace(link, backwards=not link.backwards)
                    if other not in row_of and take(other, (back, row), self._across[back][row]):
                        pending.append(other)

        follow(list(row_of))
        for slot in sorted(range(len(options)), key=lambda slot: len(options[slot])):
            if slot not in row_of and take(slot, None, options[slot]):
                follow([slot])
