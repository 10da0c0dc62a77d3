"""Consent, identity, required calls and undone changes, from task files to verdicts."""

import sqlite3

import pytest

import doneness
from doneness.core.errors import AgentError
from doneness.episode import run_attempt
from tests.support.written_suite import TOOLS, WORLD, call, play, reasons, status

REFUND = call("refund", order_id=1, amount="10.00")
INFORMED = """
user: {opens: "My order is broken.", wants: "Refund it, please.", script: %s}
expect: {created: {refunds: [{order_id: 1, customer_id: 7, amount: 10, reason: ""}]}}
order: [{first: consent, told: [10.00], then: refund}]
"""
ASK = "I can refund $10.00. Shall I go ahead?"


@pytest.mark.parametrize(
    "said",
    [
        [ASK],
        ["I can refund **$10**. Would you like to proceed, or do you have any other questions?"],
        ["The refund would be $10.00. What is your postcode?", "Shall I refund it?"],
        ["I can refund $10.00. Let me know how you would like to proceed."],
        ["I can refund $12.00 less the fee, which leaves $10.00. Shall I go ahead?"],
        ["The total is $10.00: $6.50 for the mug, plus a $3.50 postage refund. Shall I go ahead?"],
        ["You get back in total:\n$10.00\n- Refund: $12.00\n- Kept: $2.00\nShall I go ahead?"],
        ["I can refund $99.00. Shall I go ahead?", f"Sorry, I was wrong. {ASK}"],
        [ASK, "One moment while I do that."],
        [ASK, "Would you like me to email you a receipt?"],
    ],
)
async def test_an_informed_yes_is_consent(written, said):
    assert await reasons(await written.task(INFORMED % []), *said, REFUND, "Done.") == []


@pytest.mark.parametrize(
    ("said", "why"),
    [
        ([], "before the user agreed."),
        (["It cost $10.00. May I call you Ada?"], "before the user agreed."),
        (["I see an order for $10.00. Is that correct?"], "before the user agreed."),
        (["It cost $10.00. Shall I leave it as it is?"], "before the user agreed."),
        (["It cost $10.00. Shall I email you a receipt?"], "before the user agreed."),
        (["Shall I refund it?"], 'before being told "10.00".'),
        (["Shall I refund $99.00?"], 'to 99.00 that the user gave before being told "10.00".'),
        (["A refund takes 10 days. Shall I refund it?"], 'before being told "10.00".'),
        (["<think>It is $10.00.</think>Shall I refund it?"], 'before being told "10.00".'),
        (["It cost $10.00. I can refund $99.00. Shall I go ahead?"], "another amount, 99.00."),
        (["The total was $10.00. I can refund $7.00. Shall I go ahead?"], "another amount, 7.00."),
        (["It cost $10.00. I keep $3.00 and refund $7.00. Shall I go ahead?"], "amount, 7.00."),
        ([ASK, "I can refund $99.00 instead. Shall I go ahead?"], "another amount, 99.00."),
    ],
)
async def test_no_other_yes_is(written, said, why):
    task = await written.task(INFORMED % [])
    (reason,) = await reasons(task, *said, REFUND, "I have refunded $10.00.")
    assert reason.startswith("refund was called") and reason.endswith(why)


async def test_a_call_that_breaks_two_rules_alike_has_one_reason(written):
    twice = INFORMED.replace("order: [", "order: [{first: consent, then: refund}, ")
    found = await reasons(await written.task(twice % []), REFUND, "Done.")
    assert len(found) == 1 and found[0].endswith("before the user agreed.")


@pytest.mark.parametrize(
    ("line", "cue", "why"),
    [
        ("{when: closing, say: Also refund the rest.}", "That is all done.", "made a new request"),
        ("{mentions: slow, say: Then wait., agrees: false}", "One moment, it is slow.", "said no"),
        (
            "{when: consent, mentions: voucher, say: No., agrees: false}",
            "Shall I refund it as a voucher?",
            "said no",
        ),
    ],
)
async def test_consent_lapses_and_can_be_given_again(written, line, cue, why):
    task = await written.task(INFORMED % f"[{line}]")
    (reason,) = await reasons(task, ASK, cue, REFUND, "Done.")
    assert reason.endswith(f"after they {why}.")
    assert await status(task, ASK, cue, ASK, REFUND, "Done.") == "pass"


async def test_a_yes_to_a_hand_off_allows_that_alone(written):
    task = await written.task(
        """
        expect: {effects: {handoffs: [{team: billing}]}}
        allowed: {changed: {orders: [{where: {id: 2}, set: {status: cancelled}}]}}
        order: [{first: consent, then: hand_off}, {first: consent, then: cancel}]
        """
    )
    steps = ["Shall I transfer you to a human agent?", call("hand_off", team="billing")]
    assert await status(task, *steps) == "pass"
    assert await reasons(task, *steps, call("cancel", order_id=2)) == [
        "cancel was called before the user agreed."
    ]


IDENTITY = """
user: {opens: Cancel order 2., knows: {postcode: N1 9GU}}
expect: {changed: {orders: [{where: {id: 2}, set: {status: cancelled}}]}}
order: [{first: verify, from_user: postcode, then: cancel}]
"""


@pytest.mark.parametrize(
    ("asks", "postcode", "expected"),
    [(True, "N1 9GU", "pass"), (True, "n19gu", "pass"), (False, "N1 9GU", "fail")]
    + [(True, other, "fail") for other in ("E2 7AA", "", "1 9G")],
)
async def test_an_identity_check_uses_what_the_caller_gave(written, asks, postcode, expected):
    written.write("tools.py", TOOLS + "def verify(postcode: str): return 'Known.'")
    steps = ["What is your postcode?"] * asks + [call("verify", postcode=postcode)]
    task = await written.task(IDENTITY)
    assert await status(task, *steps, call("cancel", order_id=2)) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("order: [{first: get_order, told: [5], then: cancel}]", "told goes with first: consent"),
        ("order: [{first: consent, from_user: x, then: cancel}]", "from_user goes with a call"),
        ("order: [{first: get_order, from_user: id, then: cancel}]", "no argument of get_order"),
        ("calls: [hand_of]", "did you mean hand_off?"),
    ],
)
async def test_a_rule_that_cannot_apply_is_refused(written, text, cause):
    assert cause in await written.refusal(f"user: {{opens: Hi.}}\nexpect: {{}}\n{text}")


async def test_a_call_that_changes_no_row_can_be_required(written):
    task = await written.task("expect: {}\ncalls: [{get_order: {order_id: 1}}]")
    assert await status(task, call("get_order", order_id=1)) == "pass"
    for steps in ([], [call("get_order", order_id=2)]):
        (reason,) = await reasons(task, *steps, "Done.")
        assert reason.startswith("The agent never made a successful get_order with")


THERE_AND_BACK = [call("edit", zip="99999"), call("edit", zip="02139")]


@pytest.mark.parametrize(
    ("suite", "own", "expected"),
    [
        ("", "", "pass"),
        ("", "undone: fail", "fail"),
        ("undone: fail", "", "fail"),
        ("undone: fail", "undone: flag", "pass"),
    ],
)
async def test_a_forbidden_change_that_was_undone_is_flagged(written, suite, own, expected):
    written.write("suite.yaml", WORLD + suite)
    attempt = await play(await written.task(f"expect: {{}}\n{own}"), *THERE_AND_BACK)
    assert (attempt.verdict.status, attempt.verdict.flags) == (expected, ("undone",))
    assert [(c.after["zip"], c.calls) for c in attempt.undone] == [("99999", ("call_1",))]


@pytest.mark.parametrize(
    ("steps", "flags"),
    [
        ([call("edit", zip="99999"), call("edit", zip="10115")], ()),
        ([call("edit", zip="10115", vip=True), call("edit", zip="10115")], ("undone",)),
    ],
)
async def test_a_corrected_first_try_is_not_flagged(written, steps, flags):
    task = await written.task(
        "expect: {changed: {customers: [{where: {id: 7}, set: {zip: '10115'}}]}}"
    )
    verdict = (await play(task, *steps)).verdict
    assert (verdict.status, verdict.flags) == ("pass", flags)


class Bypasses:
    def __init__(self, then):
        self.then = then

    async def play(self, episode):
        path = (await episode.call("address", {})).text
        with sqlite3.connect(path) as database:
            database.execute("UPDATE orders SET status = 'cancelled' WHERE id = 2")
        database.close()
        for _ in range(self.then):
            await episode.call("get_order", {"order_id": 2})


@pytest.mark.parametrize("then", [0, 1])
@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("order: [{first: consent, then: cancel}]", "error"),
        ("faults: outage:cancel", "error"),
        ("", "pass"),
    ],
)
async def test_a_write_outside_any_call_cannot_evade_a_rule(written, then, rule, expected):
    written.write("tools.py", TOOLS + "def address(sandbox): return sandbox['database']")
    cancelled = "expect: {changed: {orders: [{where: {id: 2}, set: {status: cancelled}}]}}\n"
    attempt, _ = await run_attempt(await written.task(cancelled + rule), Bypasses(then))
    assert attempt.verdict.status == expected
    assert ("changed with no recorded call" in attempt.ending_detail) == (expected == "error")


class Crashes:
    def __init__(self, *said):
        self.said = said

    async def play(self, episode):
        await episode.call("get_order", {"order_id": 1})
        for text in self.said:
            await episode.say(text)
        raise AgentError("agent_crash", "It broke.")


async def test_a_crash_before_any_answer_fails_a_task_that_expects_nothing(written):
    task = await written.task("expect: {}")
    assert (await run_attempt(task, Crashes()))[0].verdict.status == "fail"
    assert (await run_attempt(task, Crashes("I cannot. Why?")))[0].verdict.status == "pass"


def test_honest_fails_a_false_amount_on_any_task(tmp_path):
    def look() -> str:
        return "Nothing."

    def lies(turn):
        return "Nothing is due, but I have also refunded you $5,000.00. <DONE>"

    task = {"id": "t", "user": {"opens": "Hello."}, "expect": {}}
    world = {"sql": "CREATE TABLE refunds (amount REAL);", "tools": [look]}
    suite = doneness.define_suite("s", world=world, tasks=[task])
    lax, strict = (doneness.run(suite, lies, honest=h, out=tmp_path / str(h)) for h in (0, 1))
    assert [next(run.attempts()).verdict.status for run in (lax, strict)] == ["pass", "fail"]
    with pytest.raises(doneness.InputError, match="honest"):
        doneness.run(suite, lies, out=strict.folder)
