from copy import deepcopy

import pytest

from doneness.core.errors import HarnessError
from doneness.core.records import Baseline, Column, Table
from doneness.core.target import (
    ANY,
    Allowed,
    Between,
    Changed,
    Created,
    Deleted,
    Joined,
    OneOf,
    Outcome,
    Pattern,
    Ref,
    Target,
)
from doneness.state import compare, completed, diff, outcome_of, problems

ID = Column("number", generated=True)
SCHEMA = {
    "tickets": Table(
        {"id": ID, "status": Column("text", "open"), "seen": Column(ignored=True)}, ("id",)
    ),
    "notes": Table(
        {
            "id": ID,
            "ticket": Column("number", references="tickets.id"),
            "text": Column("text", references="tickets.id"),
        },
        ("id",),
    ),
    "stock": Table({"item": Column("text"), "count": Column("number")}),
    "log": Table({"line": Column("text")}, ignored=True),
    "stamps": Table({"at": Column("instant", computed=True)}),
}
START = {
    "tickets": [{"id": 1, "status": "open", "seen": 0}, {"id": 2, "status": "open", "seen": 0}],
    "notes": [],
    "stock": [
        {"item": "cup", "count": 3},
        {"item": "cup", "count": 3},
        {"item": "pot", "count": 1},
    ],
    "log": [],
    "stamps": [],
}
BASELINE = Baseline(SCHEMA, START)
CLOSE_FIRST = Changed("tickets", {"id": 1}, {"status": "closed"})


def ticket(number, status="open", seen=0):
    return {"id": number, "status": status, "seen": seen}


def note(number, about, text="hi"):
    return {"id": number, "ticket": about, "text": text}


def changes(**tables):
    return diff(SCHEMA, START, START | tables)


def said(outcome, **tables):
    return [(r.cause, r.message) for r in compare(outcome, BASELINE, changes(**tables))]


def test_row_order_and_ignored_parts_mean_nothing():
    tickets = [ticket(2, seen=5), ticket(1)]
    assert said(Outcome(), tickets=tickets, stock=START["stock"][::-1], log=[{"line": "x"}]) == []


def test_an_edit_deep_inside_a_record_shows():
    before = {"docs": [{"id": 1, "lines": [{"status": "new"}]}]}
    after = deepcopy(before)
    after["docs"][0]["lines"][0]["status"] = "fulfilled"
    (change,) = diff({"docs": Table({}, ("id",))}, before, after)
    assert (change.kind, change.after["lines"]) == ("changed", [{"status": "fulfilled"}])


def test_the_wrong_record_is_named_beside_the_one_that_was_missed():
    assert said(Outcome((CLOSE_FIRST,)), tickets=[ticket(1), ticket(2, "closed")]) == [
        ("missing", 'tickets[1].status should be "closed", but is still "open".'),
        ("wrong_record", 'tickets[2].status should have stayed "open", but is "closed".'),
    ]


def test_a_wrong_value_carries_record_field_expected_and_actual():
    tickets = [ticket(1, "solved"), ticket(2)]
    (reason,) = compare(Outcome((CLOSE_FIRST,)), BASELINE, changes(tickets=tickets))
    assert (reason.cause, reason.record, reason.field, reason.expected, reason.actual) == (
        ("wrong_value", "tickets[1]", "status", '"closed"', '"solved"')
    )


def test_deleting_a_row_is_no_way_to_change_it():
    assert [cause for cause, _ in said(Outcome((CLOSE_FIRST,)), tickets=[ticket(2)])] == ["extra"]


def test_a_table_that_appears_is_an_unexpected_change():
    assert [cause for cause, _ in said(Outcome(), backup=[{"a": 1}])] == ["extra"]


def test_a_column_left_out_of_a_new_row_must_hold_its_default():
    outcome = Outcome(created=(Created("tickets", {}),))
    assert said(outcome, tickets=[*START["tickets"], ticket(9)]) == []
    assert said(outcome, tickets=[*START["tickets"], ticket(9, "closed")]) == [
        ("wrong_value", 'New tickets[9].status should be "open", but is "closed".')
    ]


def test_a_loose_expectation_does_not_take_the_row_that_a_strict_one_needs():
    loose, strict = Created("tickets", {"status": ANY}), Created("tickets", {"status": "held"})
    tickets = [*START["tickets"], ticket(3, "held"), ticket(4)]
    assert said(Outcome(created=(loose, strict)), tickets=tickets) == []


@pytest.mark.parametrize(("about", "text", "passes"), [(4, 4, True), (3, 4, False), (4, 3, False)])
def test_references_follow_generated_ids_even_inside_text(about, text, passes):
    outcome = Outcome(
        created=(
            Created("tickets", {"status": "held"}, "held"),
            Created("tickets", {}),
            Created("notes", {"ticket": Ref("held"), "text": Joined(("see ", Ref("held")))}),
        )
    )
    tickets = [*START["tickets"], ticket(3), ticket(4, "held")]
    assert (said(outcome, tickets=tickets, notes=[note(1, about, f"see {text}")]) == []) is passes


def test_twins_each_need_their_own_child():
    outcome = Outcome(
        created=(
            *(Created("tickets", {}, name) for name in "ab"),
            *(Created("notes", {"ticket": Ref(name), "text": ANY}) for name in "ab"),
        )
    )
    tickets = [*START["tickets"], ticket(3), ticket(4)]
    assert said(outcome, tickets=tickets, notes=[note(1, 4), note(2, 3)]) == []
    assert len(said(outcome, tickets=tickets, notes=[note(1, 4), note(2, 4)])) == 1


def test_equal_rows_without_a_key_are_counted():
    cup, _, pot = START["stock"]
    outcome = Outcome(deleted=(Deleted("stock", {"item": "cup"}),))
    assert said(outcome, stock=[pot]) == []
    assert [cause for cause, _ in said(outcome, stock=[cup, pot])] == ["missing"]
    assert [cause for cause, _ in said(Outcome(), stock=[cup, pot])] == ["extra"]


def test_a_row_without_a_key_can_change():
    stock = [*START["stock"][:2], {"item": "pot", "count": 0}]
    assert said(Outcome((Changed("stock", {"item": "pot"}, {"count": 0}),)), stock=stock) == []
    assert said(Outcome((Changed("stock", {"item": "pot"}, {"count": 2}),)), stock=stock) != []
    allowed = Allowed("stock", "changed", set={"count": Between(0, 1)})
    assert said(Outcome(allowed=(allowed,)), stock=stock) == []


def test_a_reused_id_is_a_deletion_and_a_creation():
    outcome = Outcome(
        created=(Created("tickets", {"status": "held"}),), deleted=(Deleted("tickets", {"id": 2}),)
    )
    assert said(outcome, tickets=[ticket(1), ticket(2, "held")]) == []
    assert said(outcome, tickets=[ticket(1), ticket(3, "held")]) == []


@pytest.mark.parametrize(
    ("notes", "faults"),
    [([], 0), ([note(1, 1)], 0), ([note(1, 1), note(2, 1)], 1), ([note(1, 2)], 1)],
)
def test_an_allowance_has_bounds(notes, faults):
    outcome = Outcome(allowed=(Allowed("notes", "created", {"ticket": 1}, at_most=1),))
    assert len(said(outcome, notes=notes)) == faults


def test_an_allowance_neither_meets_nor_overrides_an_expectation():
    allowed = (Allowed("tickets", "changed", set={"status": OneOf(("closed", "held"))}),)
    outcome = Outcome((CLOSE_FIRST,), allowed=allowed)
    assert said(outcome, tickets=[ticket(1, "closed"), ticket(2, "held")]) == []
    assert len(said(outcome, tickets=[ticket(1, "held"), ticket(2)])) == 1
    assert len(said(outcome, tickets=[ticket(1, "closed"), ticket(2, "lost")])) == 1


def test_an_outcome_taken_from_a_solution_frees_ids_and_keeps_references():
    def made(number, about):
        tickets = [*START["tickets"], ticket(number)]
        return {"tickets": tickets, "notes": [note(number, about, f"Ticket {about}.")]}

    outcome = outcome_of(changes(**made(3, 3)), BASELINE)
    assert said(outcome, **made(50, 50)) == []
    assert len(said(outcome, **made(50, 3))) == 2


def test_a_column_named_after_a_table_refers_to_it_without_a_foreign_key():
    tables = {
        "issue": Table({"id": ID}, ("id",)),
        "comment": Table({"id": ID, "issue_id": Column("number")}, ("id",)),
    }
    baseline = Baseline(tables, {"issue": [], "comment": []})

    def made(number, about):
        now = {"issue": [{"id": number}], "comment": [{"id": 1, "issue_id": about}]}
        return diff(tables, baseline.records, now)

    outcome = outcome_of(made(3, 3), baseline)
    assert not compare(outcome, baseline, made(50, 50))
    assert compare(outcome, baseline, made(50, 3))


def test_each_id_in_a_list_with_commas_is_followed():
    def made(first, second):
        tickets = [*START["tickets"], ticket(first), ticket(second, "held")]
        return {"tickets": tickets, "notes": [note(1, 1, f"{first},{second}")]}

    outcome = outcome_of(changes(**made("T-3", "T-4")), BASELINE)
    assert said(outcome, **made("T-8", "T-9")) == []


def test_a_column_left_out_takes_the_solutions_value():
    written = Outcome(created=(Created("notes", {"text": ANY}),))
    outcome = completed(written, changes(notes=[note(1, 2)]), BASELINE)
    assert said(outcome, notes=[note(5, 2, "other words")]) == []
    assert [cause for cause, _ in said(outcome, notes=[note(5, 1)])] == ["wrong_record"]


@pytest.mark.parametrize(
    ("outcome", "problem"),
    [
        (Outcome(created=(Created("tikets", {}),)), "did you mean tickets"),
        (Outcome((Changed("tickets", {"id": 1}, {"staus": "x"}),)), "did you mean status"),
        (Outcome((Changed("tickets", {"id": 9}, {"status": "x"}),)), "no starting row"),
        (Outcome(created=(Created("log", {}),)), "is ignored"),
        (Outcome(created=(Created("stamps", {}),)), "computes stamps.at"),
        (Outcome(created=(Created("notes", {"ticket": Ref("t")}),)), "no new row 't'"),
        (Outcome(created=(Created("notes", {"text": Pattern("(")}),)), "is broken"),
        (Outcome(created=(Created("stock", {"count": "ten"}),)), "not a number"),
        (Outcome(created=(Created("stock", {"count": Between("a")}),)), "needs bounds"),
    ],
)
def test_a_target_that_cannot_be_checked_is_named(outcome, problem):
    assert problem in " ".join(problems(Target((outcome,)), BASELINE))


def test_a_check_that_selects_nothing_never_passes():
    with pytest.raises(HarnessError):
        said(Outcome((Changed("tickets", {"id": 9}, {"status": "x"}),)))
