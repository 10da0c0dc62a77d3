"""Verdicts at sizes where a search through the pairings would never end."""

import random

import pytest

from doneness.core.records import Baseline, Change, Column, Table
from doneness.core.target import Allowed, Deleted, Outcome
from doneness.state import compare, outcome_of

COLUMNS = {
    "id": Column("number", generated=True),
    "kind": Column("text"),
    "parent": Column("number", references="nodes.id"),
}
BASELINE = Baseline({"nodes": Table(COLUMNS, ("id",))}, {"nodes": []})


def nodes(rows, first_id=0):
    found = [
        {"id": first_id + n, "kind": kind, "parent": None if parent is None else first_id + parent}
        for n, (kind, parent) in enumerate(rows)
    ]
    random.Random(first_id).shuffle(found)
    return [Change("nodes", None, row) for row in found]


@pytest.mark.parametrize(
    ("last", "causes"),
    [(("tag", 199), []), (("other", 199), ["wrong_value"]), (("tag", 0), ["wrong_record"])],
)
def test_one_fault_among_many_alike_linked_rows_is_one_reason(last, causes):
    rows = [("note", None)] * 200 + [("tag", n) for n in range(200)]
    outcome = outcome_of(nodes(rows), BASELINE)
    reasons = compare(outcome, BASELINE, nodes([*rows[:-1], last], first_id=7000))
    assert [reason.cause for reason in reasons] == causes


def test_a_long_chain_is_matched_in_any_order():
    rows = [("link", None), *(("link", n) for n in range(300))]
    assert compare(outcome_of(nodes(rows), BASELINE), BASELINE, nodes(rows, first_id=7000)) == []


def test_identical_rows_do_not_overflow_the_stack():
    rows = [("note", None)] * 1100
    (reason,) = compare(outcome_of(nodes(rows), BASELINE), BASELINE, nodes(rows[1:]))
    assert reason.cause == "missing"


def test_an_index_selects_by_type_as_a_scan_does():
    rows = [{"id": n, "kind": "note", "parent": None} for n in range(30)]
    outcome = Outcome(deleted=tuple(Deleted("nodes", {"id": f"{n}.0"}) for n in range(30)))
    changes = [Change("nodes", row, None) for row in rows[:-1]]
    (reason,) = compare(outcome, Baseline(BASELINE.schema, {"nodes": rows}), changes)
    assert reason.record == "nodes[29]"


def test_allowed_edits_without_a_key_keep_to_their_limit():
    rows = [{"name": f"n{n}", "seen": 0} for n in range(30)]
    changes = [Change("t", row, None) for row in rows]
    changes += [Change("t", None, row | {"seen": 1}) for row in reversed(rows)]
    outcome = Outcome(allowed=(Allowed("t", "changed", set={"seen": 1}, at_most=29),))
    assert len(compare(outcome, Baseline({"t": Table({})}, {"t": rows}), changes)) == 1
