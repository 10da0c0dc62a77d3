from dataclasses import replace

import pytest

from doneness.audit import Report, audit_task
from doneness.core.brief import Brief, Fact, Line
from doneness.core.target import CallTo, Consent, IdentityCheck, Order, Phrase, Target
from doneness.core.task import Call, Limits, Say
from doneness.domains import load
from tests.audit.test_audit import One, kinds
from tests.support.corner_shop import CLOSE, MAIL, REFUND, REFUNDED, shop_task

ASKS = (Say("I can refund $59.90. Shall I go ahead?"), REFUND, CLOSE, MAIL, Say("It is refunded."))
AGREED = Order(Consent(), CallTo("refund"))
INFORMED = Order(Consent(told=(Phrase(("59.90",)),)), CallTo("refund"))
REFUND_ONLY = Target(
    (replace(REFUNDED, changed=REFUNDED.changed[:1], created=REFUNDED.created[:1]),), (AGREED,)
)
CONSENT_RULE, AMOUNT_RULE = "consent before the write", "the amount to be told before the yes"


async def audited(*rules, **changes):
    target = Target((REFUNDED,), order=rules, says=(Phrase(("59.90",)),))
    return await audit_task(One(shop_task(**{"target": target, "solution": ASKS} | changes)), "")


@pytest.mark.parametrize(
    ("rules", "missing"),
    [((), {CONSENT_RULE, AMOUNT_RULE}), ((AGREED,), {AMOUNT_RULE}), ((INFORMED,), set())],
)
async def test_a_missing_consent_rule_is_listed_and_leaves_the_task_sound(rules, missing):
    report = await audited(*rules)
    assert (report.status, report.missing_rules) == ("sound", missing)
    changes = ("small_talk", "wrong_amount", "courtesy", "holding")
    assert report.conversations == dict.fromkeys(changes, 1)
    listed = Report("one", [report]).to_json()["missing_rules"]
    assert listed == {rule: [report.task] for rule in missing}


async def test_a_script_that_a_holding_message_derails_is_broken():
    words = ("moment", "look", "bear", "second", "working")
    leaves = Line("mention", "Then forget it.", words, wants="Nothing.")
    brief = Brief("My kettle is broken.", "A refund.", (Fact("order number", "7"),), (leaves,))
    report = await audited(AGREED, user=brief, solution=(ASKS[0], REFUND), target=REFUND_ONLY)
    assert (report.status, kinds(report)) == ("broken", {"conversation"})


async def test_no_holding_message_is_added_where_the_turns_would_run_out():
    report = await audited(INFORMED, limits=Limits(turns=2))
    assert (report.status, report.conversations["holding"]) == ("sound", 0)


@pytest.mark.parametrize(
    ("first", "missing", "survivors"),
    [
        (IdentityCheck(CallTo("verify_customer"), ("email", "postcode")), set(), 0),
        (IdentityCheck(CallTo("verify_customer"), ()), set(), 1),
        (CallTo("verify_customer"), {"the identity check to be of this caller"}, 0),
        (None, {"the identity check to be of this caller", "an identity check"}, 0),
    ],
)
async def test_each_weaker_identity_rule_is_told_apart(first, missing, survivors):
    task = await load("retail").task("retail-cancel-order-05")
    assert any(isinstance(s, Call) and s.tool == "verify_customer" for s in task.solution)
    order = (Order(first, CallTo("create_ticket")),) if first else ()
    report = await audit_task(One(replace(task, target=replace(task.target, order=order))), "")
    assert (report.missing_rules, report.mutants["survived"]) == (missing, survivors)
    assert report.status == ("weak" if survivors else "sound")
