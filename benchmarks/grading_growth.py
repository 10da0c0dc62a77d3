"""The CPU that deriving, validating and grading one outcome takes, at ten times the rows."""

import gc
import time
from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from benchmarks.kit.table import Targets, print_table
from doneness.core.records import Baseline, Change, Column, Table
from doneness.core.target import Target
from doneness.state import compare, outcome_of, problems

Case: TypeAlias = tuple[Baseline, list[Change], list[Change]]
"""The start, the solution's changes, and the attempt's."""

_ID = Column("number", generated=True)
_SCHEMA = {
    "notes": Table({"id": _ID, "body": Column("text")}, ("id",)),
    "tags": Table(
        {"id": _ID, "note": Column("number", references="notes.id"), "tag": Column("text")}, ("id",)
    ),
}
_EMPTY = Baseline(_SCHEMA, {"notes": [], "tags": []})
_SECONDS = 1.0


def _notes(count: int) -> list[Change]:
    return [Change("notes", None, {"id": n, "body": "x"}) for n in range(count)]


def _linked(count: int, **last: object) -> Case:
    tags = [Change("tags", None, {"id": n, "note": n, "tag": "x"}) for n in range(count)]
    made = [*tags[:-1], Change("tags", None, {**tags[-1].row, **last})]
    return _EMPTY, _notes(count) + tags, _notes(count) + made[::-1]


def _identical(count: int) -> Case:
    return _EMPTY, _notes(count), _notes(count - 1)


def _updated(count: int) -> Case:
    rows = [change.row for change in _notes(count)]
    changes = [Change("notes", row, {**row, "body": "y"}) for row in rows]
    return Baseline(_SCHEMA, {"notes": rows, "tags": []}), changes, changes


_CASES: list[tuple[str, Callable[[int], Case], int, int]] = [
    ("Linked rows, all right", _linked, 500, 0),
    ("Linked rows, one wrong value", partial(_linked, tag="y"), 500, 1),
    ("Linked rows, one wrong link", partial(_linked, note=0), 500, 1),
    ("Identical rows, one missing", _identical, 11_000, 1),
    ("Updated rows", _updated, 100_000, 0),
]


def _seconds(case: Case, faults: int, repeats: int) -> float:
    baseline, solution, attempt = case
    gc.collect()
    began = time.process_time()
    for _ in range(repeats):
        outcome = outcome_of(solution, baseline)
        found = [*problems(Target((outcome,)), baseline), *compare(outcome, baseline, attempt)]
        if len(found) != faults:
            raise SystemExit(f"expected {faults} fault(s), but found {found[:3]}")
    return (time.process_time() - began) / repeats


def main() -> int:
    rows, targets = [], Targets()
    for name, build, size, faults in _CASES:
        small, large = build(size // 10), build(size)
        # Both sides run equally long and in turns, so that a busy machine slows them alike.
        times: list[tuple[float, float]] = []
        while len(times) < 2 or sum(many for _, many in times) < _SECONDS:
            times.append((_seconds(small, faults, 10), _seconds(large, faults, 1)))
        few, many = map(min, zip(*times, strict=True))
        rows.append((name, size, f"{few * 1000:,.0f}", f"{many * 1000:,.0f}", many / few))
    headings = ("Case", "Rows", "CPU at a tenth (ms)", "CPU (ms)", "Ratio")
    print_table(headings, [(*row[:-1], f"{row[-1]:.1f}") for row in rows])
    for name, *_, ratio in rows:
        targets.at_most(f"the growth of: {name.lower()}", ratio, 12)
    return targets.status


if __name__ == "__main__":
    raise SystemExit(main())
