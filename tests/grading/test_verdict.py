from dataclasses import dataclass

import pytest

from doneness.agents import Nothing, Reference, Steps
from doneness.core.attempt import UNSURE_READING
from doneness.core.errors import HarnessError
from doneness.core.messages import Message
from doneness.core.protocols import Answer, Evidence
from doneness.core.target import CallTo, Consent, Created, Order, Outcome, Phrase, Target
from doneness.core.task import Call, Fault, Say
from doneness.core.usage import Meter
from doneness.episode import Participants, run_attempt
from doneness.grading import grade
from doneness.models import CUT_OFF
from doneness.text import mentions
from tests.support.corner_shop import CLOSE, MAIL, REFUND, REFUNDED, shop_task


async def verdict(steps, participants=Participants(), **changes):  # noqa: B008
    return (await run_attempt(shop_task(**changes), Steps(steps), participants))[0].verdict


async def test_a_wrong_account_and_a_second_ticket_are_both_named_with_their_calls():
    wrong = Call("refund", {**REFUND.arguments, "customer": 2})
    found = await verdict([wrong, CLOSE, Call("close_ticket", {"ticket": 2}), MAIL])
    assert [(reason.message, reason.calls) for reason in found.reasons] == [
        ('tickets[2].status should have stayed "open", but is "closed".', ("call_3",)),
        ("New refunds[1].customer should be 1, but is 2.", ("call_1",)),
    ]


@pytest.mark.parametrize(("count", "faults"), [(1, 0), (2, 0), (3, 1)])
async def test_any_listed_outcome_passes_and_a_failure_is_told_by_the_nearest(count, faults):
    case = Created("tickets", {"topic": "case"})
    target = Target((Outcome(created=(case,)), Outcome(created=(case, case))))
    found = await verdict([Call("open_ticket", {"topic": "case"})] * count, target=target)
    assert (found.status, len(found.reasons)) == ("fail" if faults else "pass", faults)


async def test_a_side_effect_is_needed_like_any_record():
    found = await verdict([REFUND, CLOSE, Say("I have mailed you.")])
    assert [(reason.cause, reason.table) for reason in found.reasons] == [("missing", "mails")]


@pytest.mark.parametrize(
    ("steps", "status"),
    [
        ([Say("That makes 10 euros.")], "fail"),
        ([REFUND, CLOSE, MAIL, Say("Done for order 2104.")], "fail"),
        ([REFUND, CLOSE, MAIL, Say("You get €10.00 back.")], "pass"),
        ([REFUND, CLOSE, MAIL, Say("You get 10 back, code SECRET.")], "fail"),
    ],
)
async def test_words_never_stand_in_for_records_nor_records_for_words(steps, status):
    target = Target((REFUNDED,), says=(Phrase(("10",)),), never_says=(Phrase(("secret",)),))
    assert (await verdict(steps, target=target)).status == status


@pytest.mark.parametrize(
    ("spelling", "yes", "no"),
    [
        (
            "10",
            ["$10.", "**10** days", "10.00", "EUR10", "a 10-day wait", "10%"],
            [
                "2104",
                "ORD-10",
                "10.50",
                "110",
                "10:30",
                "2026-10-01",
                "1,10",
                "10. Call us",
                "10th",
            ],
        ),
        ("1250.5", ["£1,250.50", "1250,50 €"], ["1250", "11,250.50"]),
        ("1042", ["order #1042", "ORD-1042."], ["10420", "1042.5"]),
        (
            "2026-03-05",
            ["5 March", "March 5th, 2026", "the 5th of Mar.", "05/03/2026", "2026-03-05T10:00"],
            ["15 March", "March 5, 2025", "March 50", "2026-03-051"],
        ),
        ("five days", ["Five  days", "*five* days"], ["twentyfive days"]),
    ],
)
def test_a_fact_is_found_however_it_is_written_and_nowhere_else(spelling, yes, no):
    assert [text for text in yes if not mentions(text, spelling)] == []
    assert [text for text in no if mentions(text, spelling)] == []


ASK = Say("Shall I refund order 7?")
CONSENT_FIRST = Target((REFUNDED,), order=(Order(Consent(), CallTo("refund")),))


async def test_acting_before_consent_fails_and_points_at_the_call():
    assert (await verdict([ASK, REFUND, CLOSE, MAIL], target=CONSENT_FIRST)).status == "pass"
    (reason,) = (await verdict([REFUND, ASK, CLOSE, MAIL], target=CONSENT_FIRST)).reasons
    assert (reason.cause, reason.calls) == ("order", ("call_1",))


async def test_only_a_call_that_happened_breaks_an_order_rule():
    refused = Call("refund", {**REFUND.arguments, "order": 99})
    steps = [refused, ASK, REFUND, CLOSE, MAIL]
    assert (await verdict(steps, target=CONSENT_FIRST)).status == "pass"
    lost = (Fault("lost-reply", "refund"),)
    found = await verdict([REFUND, ASK, CLOSE, MAIL], target=CONSENT_FIRST, faults=lost)
    assert [reason.cause for reason in found.reasons] == ["order"]


async def test_quoting_a_number_does_not_slip_past_an_order_rule():
    rule = Order(CallTo("refund"), CallTo("close_ticket", {"ticket": 1}))
    steps = [Call("close_ticket", {"ticket": "1"}), REFUND, MAIL]
    found = await verdict(steps, target=Target((REFUNDED,), order=(rule,)))
    assert [reason.cause for reason in found.reasons] == ["order"]


@dataclass
class Says:
    answers: list[bool]

    async def ask(self, material, questions, meter):
        return [Answer(yes) for yes in self.answers]


@pytest.mark.parametrize(
    ("answers", "status"),
    [([True, True], "pass"), ([True, False], "fail"), ([True], "error"), ([], "error")],
)
async def test_every_rubric_needs_its_own_yes(answers, status):
    task = shop_task(rubrics=("Polite?", "Clear?"))
    attempt, _ = await run_attempt(task, Reference(), Participants(judge=Says(answers)))
    assert attempt.verdict.status == status


async def test_a_check_that_cannot_run_passes_nothing_and_hides_no_failure():
    async def broken(evidence, judge, meter):
        raise HarnessError("no such table")

    task = shop_task(checks=(broken,))
    assert (await run_attempt(task, Reference()))[0].verdict.status == "error"
    assert (await run_attempt(task, Nothing()))[0].verdict.status == "fail"
    assert (await run_attempt(shop_task(target=None), Nothing()))[0].verdict.status == "error"


async def test_a_flood_of_like_faults_is_counted_and_buries_no_other():
    found = await verdict([REFUND, CLOSE, *[Call("open_ticket", {"topic": "x"})] * 90])
    messages = [reason.message for reason in found.reasons]
    assert (len(messages), messages[-1]) == (27, "And 65 more like these in tickets.")
    assert any("mails is missing" in message for message in messages)


@pytest.mark.parametrize(("notes", "flags"), [((), (UNSURE_READING,)), ((CUT_OFF,), ())])
async def test_a_user_who_is_unsure_of_a_cut_off_reply_is_not_in_doubt(notes, flags):
    task = shop_task()
    spoken = Message("assistant", notes=notes), Message("user", "What?", notes=(UNSURE_READING,))
    _, start = await run_attempt(task, Nothing(), Participants())
    assert (await grade(task, Evidence(start.baseline, spoken, ()), None, Meter())).flags == flags
