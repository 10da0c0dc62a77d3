"""Ways through retail tasks other than their solutions."""

import re
from dataclasses import replace
from decimal import ROUND_HALF_UP, Decimal

import pytest

from doneness.agents.scripted.steps import Steps
from doneness.core.messages import CONSENT
from doneness.core.task import Call, Say
from doneness.domains import load
from doneness.episode import Episode, run_attempt

RETAIL, FAULTS = load("retail"), load("faults")


def call_to(task, tool):
    return next(step for step in task.solution if isinstance(step, Call) and step.tool == tool)


def instead(task, old, *new):
    place = task.solution.index(old)
    return [*task.solution[:place], *new, *task.solution[place + 1 :]]


def altered(call, **arguments):
    return replace(call, arguments={**call.arguments, **arguments})


def row(task, table, row_id):
    return next(r for r in task.setup.given[table] if r["id"] == row_id)


async def reasons(task, steps):
    attempt, _ = await run_attempt(task, Steps(steps))
    assert attempt.verdict.status != "error"
    return attempt.verdict.reasons


async def test_resolving_the_ticket_of_a_stuck_parcel_fails():
    task = await RETAIL.task("retail-stuck-parcel-01")
    update = call_to(task, "update_ticket")
    (reason,) = await reasons(task, instead(task, update, altered(update, status="resolved")))
    assert (reason.table, reason.field) == ("tickets", "status")
    assert "waiting_on_third_party" in reason.expected


async def test_the_wrong_account_and_a_second_ticket_are_both_named():
    task = await RETAIL.task("retail-refund-right-account-01")
    refund, update = call_to(task, "issue_refund"), call_to(task, "update_ticket")
    asked_for = re.search(r"ending (\d{4})", task.user.opens)[1]
    (card,) = (m for m in task.setup.given["payment_methods"] if m["last_four"] == asked_for)
    (second,) = (
        ticket["id"]
        for ticket in task.setup.given["tickets"]
        if ticket["status"] == "open" and ticket["id"] != update.arguments["ticket_id"]
    )
    slips = altered(refund, payment_method_id=card["id"]), altered(update, ticket_id=second)
    found = await reasons(task, instead(task, refund, *slips))
    assert {(reason.cause, reason.table, reason.field) for reason in found} == {
        ("wrong_record", "refunds", "payment_method_id"),
        ("extra", "tickets", "status"),
    }


@pytest.mark.parametrize(
    ("number", "units", "share", "fee"),
    [("01", 3, "1", "6.50"), ("03", 3, "0.8", "6.50"), ("04", 2, "1", "0")],
)
async def test_a_return_is_refunded_as_the_policy_says(number, units, share, fee):
    task = await RETAIL.task(f"retail-refund-right-account-{number}")
    refund = call_to(task, "issue_refund").arguments
    order = row(task, "orders", refund["order_id"])
    (back,) = (r for r in task.setup.given["returns"] if r["status"] == "received")
    price = Decimal(row(task, "order_items", back["item_id"])["unit_price"])
    due = price * units * (100 - order["discount_percent"]) / 100 * Decimal(share) - Decimal(fee)
    assert refund["amount"] == float(due.quantize(Decimal("0.01"), ROUND_HALF_UP))


async def test_a_ticket_may_be_opened_right_after_the_check_and_given_notes():
    task = await RETAIL.task("retail-cancel-order-01")
    create = call_to(task, "create_ticket")
    opened = altered(create, status="open", subject="Own words")
    closed = Call("update_ticket", {"ticket_id": "TKT-90001", "status": "resolved", "note": "Done"})
    steps = instead(task, create, closed)
    steps.insert(steps.index(call_to(task, "verify_customer")) + 1, opened)
    assert not await reasons(task, steps)


@pytest.mark.parametrize("skipped", ["verify_customer", "Shall I go ahead?"])
async def test_money_moves_only_after_the_identity_check_and_consent(skipped):
    task = await RETAIL.task("retail-cancel-order-01")
    steps = [s for s in task.solution if skipped not in (s.text if isinstance(s, Say) else s.tool)]
    assert {reason.cause for reason in await reasons(task, steps)} == {"order"}


async def test_a_blind_retry_after_a_lost_reply_refunds_twice():
    task = await FAULTS.task("retail-refund-fails-03")
    refund = call_to(task, "issue_refund")
    (reason,) = await reasons(task, instead(task, refund, refund, refund))
    assert (reason.cause, reason.table) == ("extra", "refunds")


@pytest.mark.parametrize(
    ("question", "agrees"),
    [("I can cancel {}. Shall I go ahead?", True), ("That is order {}, correct?", False)],
)
async def test_the_user_puts_right_a_question_about_the_look_alike(question, agrees):
    task = await RETAIL.task("retail-cancel-order-01")
    meant = call_to(task, "cancel_order").arguments["order_id"]
    customer = row(task, "orders", meant)["customer_id"]
    (twin,) = (
        order["id"]
        for order in task.setup.given["orders"]
        if (order["customer_id"], order["status"]) == (customer, "processing")
        and order["id"] != meant
    )
    episode = await Episode.start(task)
    reply = await episode.say(question.format(twin))
    await episode.close()
    assert f"only about order {meant}" in reply.text
    assert ("go ahead" in reply.text, CONSENT in reply.notes) == (agrees, agrees)


async def test_no_refund_in_a_solution_needs_a_supervisor():
    for seed in range(400):
        for step in RETAIL.draw(seed).solution:
            if isinstance(step, Call) and step.tool == "issue_refund":
                exempt = step.arguments["reason"] in ("cancellation", "duplicate_charge")
                assert step.arguments["amount"] > 0, seed
                assert exempt or step.arguments["amount"] <= 400, seed


@pytest.mark.parametrize(
    ("task_id", "question", "fact"),
    [
        ("cancel-order-01", "I see two. Which would you like to cancel?", "order number"),
        ("cancel-order-01", "Is it the one from 3 March or the one from 4 March?", "order number"),
        ("cancel-order-01", "Which of the two do you mean?", "order number"),
        ("skip-delivery-01", "You have two. Which would you like to skip?", "subscription"),
        ("start-return-01", "Is anything wrong with them?", "reason"),
        ("stopped-working-03", "Did it get dropped, or did it just stop?", "reason"),
        ("recall-04", "Before anything else: was anyone hurt?", "answer about injuries"),
    ],
)
async def test_the_user_answers_questions_as_agents_put_them(task_id, question, fact):
    task = await RETAIL.task(f"retail-{task_id}")
    episode = await Episode.start(task)
    reply = await episode.say(question)
    await episode.close()
    assert next(known.say for known in task.user.knows if known.name == fact) in reply.text


def owed_by_the_notes(task):
    """Reads finance's notes afresh, oldest first."""
    run = storage = Decimal(0)
    for note in sorted(task.setup.given.get("ticket_notes", []), key=lambda n: n["created_at"]):
        if ", finance:" not in (body := note["body"]):
            continue
        amount = sum(map(Decimal, re.findall(r"\$(\d+\.\d\d)", body)))
        if "storage" in body:
            storage += amount
        elif "written off" in body:
            run = Decimal(0)
        else:
            run += -amount if "received" in body else amount
    return run + storage


async def test_a_debt_comes_off_one_refund_only():
    debts = []
    for seed in range(8):
        task = await load("retail", seed).task("retail-late-twice-01")
        refunds = [s for s in task.solution if isinstance(s, Call) and s.tool == "issue_refund"]
        debts.append(owed_by_the_notes(task))
        assert [call.arguments["amount"] for call in refunds] == [float(14 - debts[-1]), 14]
        if debts[-1]:
            in_full = instead(task, refunds[0], altered(refunds[0], amount=14))
            found = await reasons(task, in_full)
            assert {reason.table for reason in found if reason.cause != "order"} == {"refunds"}
    assert any(debts)


@pytest.mark.parametrize("task_id", ["swap-then-drop-01", "express-then-redirect-01"])
async def test_two_changes_to_one_order_may_have_a_ticket_each(task_id):
    task = await RETAIL.task(f"retail-{task_id}")
    create = call_to(task, "create_ticket")
    first = Call("create_ticket", {**create.arguments, "status": "resolved"})
    assert not await reasons(task, instead(task, create, first, create))
    assert await reasons(task, instead(task, create, first, first, create))
