"""Compare an attempt's changes with one outcome of a target.

Only references make this a search: which new row is "the ticket" decides what a note must point
to. Following the links usually finds the rows, or shows that there are none. Otherwise each
referenced row is pinned in turn; a reference not yet pinned fits anything, so a choice that
already has a fault can never lead to a pass.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

from doneness.core.attempt import Reason
from doneness.core.errors import HarnessError
from doneness.core.records import Baseline, Change
from doneness.core.target import Outcome, Ref
from doneness.state.created import NewRows
from doneness.state.existing import ExistingRows
from doneness.state.links import LinkedRows
from doneness.state.matching import Bound, parts_of
from doneness.state.snapshots import table_of

_Pins: TypeAlias = Mapping[int, int | None]
_MOST_TRIES = 20_000
_MOST_EXPLANATIONS = 100


def compare(outcome: Outcome, baseline: Baseline, changes: Sequence[Change]) -> list[Reason]:
    """List every missing, wrong and unexpected change. Empty if the outcome was reached."""
    comparison = OutcomeComparison(outcome, baseline, changes)
    return comparison.reasons(comparison.best_pins())


def references_in(outcome: Outcome) -> set[Ref]:
    fields = [
        *(wanted.values for wanted in outcome.created),
        *(wanted.set for wanted in outcome.changed),
        *(part for rule in outcome.allowed for part in (rule.where, rule.set)),
    ]
    return {part for part in parts_of(fields) if isinstance(part, Ref)}


class OutcomeComparison:
    def __init__(
        self,
        outcome: Outcome,
        baseline: Baseline,
        changes: Sequence[Change],
        *,
        partial: bool = False,
    ) -> None:
        self._old = ExistingRows(outcome, baseline, changes)
        self._new = NewRows(
            baseline.schema, self._old.wanted_rows, outcome.allowed, self._old.new_rows, partial
        )
        self._references = references_in(outcome)
        names = {reference.name for reference in self._references}
        self._named = [slot for slot, wanted in enumerate(outcome.created) if wanted.name in names]
        if unknown := names - {wanted.name for wanted in outcome.created}:
            raise HarnessError(f"the target refers to {min(unknown)!r}, which names no new row")

    def reasons(self, pins: _Pins) -> list[Reason]:
        bound = self._bound(pins)
        return self._old.reasons(bound) + self._new.reasons(pins, bound)

    def rows(self, pins: _Pins) -> dict[int, Change]:
        """The new row that fits each of the outcome's created rows, by position."""
        slot_of = self._new.assign(pins, self._bound(pins))
        return {slot: self._new.rows[number] for number, slot in slot_of.items()}

    def best_pins(self) -> _Pins:
        """Backtrack for bindings of references to rows that pass, or else explain best."""
        if not self._named:
            return {}
        linked = LinkedRows(self._new)
        rows = linked.guess()
        guess = {slot: rows.get(slot) for slot in self._named}
        if not self.reasons(guess):
            return guess
        if linked.possible() and (exact := self._exact(linked.candidates)) is not None:
            return exact
        tables = (self._new.indexes.get(self._new.wanted[slot].table) for slot in self._named)
        if sum(len(index.rows) for index in tables if index) > _MOST_EXPLANATIONS:
            return guess
        pins: _Pins = {}
        for slot in self._named:
            choices = [*self._choices(slot, pins), {**pins, slot: None}]
            pins = min(choices, key=lambda choice: len(self.reasons(choice)))
        return pins

    def _exact(self, candidates: Sequence[Sequence[int]]) -> _Pins | None:
        stack: list[Iterator[_Pins]] = [iter([{}])]
        tries = 0
        while stack:
            if (pins := next(stack[-1], None)) is None:
                stack.pop()
            elif (tries := tries + 1) > _MOST_TRIES:
                raise HarnessError("too many new rows look alike to match them with the target")
            elif not self.reasons(pins):
                if len(pins) == len(self._named):
                    return pins
                stack.append(self._extensions(pins, candidates))
        return None

    def _extensions(self, pins: _Pins, candidates: Sequence[Sequence[int]]) -> Iterator[_Pins]:
        slot, bound, taken = self._named[len(pins)], self._bound(pins), set(pins.values())
        for number in candidates[slot]:
            if number not in taken and not self._new.off(self._new.wanted[slot], number, bound):
                yield {**pins, slot: number}

    def _choices(self, slot: int, pins: _Pins) -> Iterator[_Pins]:
        for number, change in enumerate(self._new.rows):
            if change.table == self._new.wanted[slot].table and number not in pins.values():
                yield {**pins, slot: number}

    def _bound(self, pins: _Pins) -> Bound:
        rows = {
            self._new.wanted[slot].name: self._new.rows[number]
            for slot, number in pins.items()
            if number is not None
        }
        bound = {}
        for reference in self._references:
            if (change := rows.get(reference.name)) is not None:
                key = table_of(self._new.schema, change.table).key
                if reference.column is None and len(key) != 1:
                    raise HarnessError(f"a reference to {reference.name!r} must name a column")
                bound[reference] = change.row.get(reference.column or key[0])
        return bound
