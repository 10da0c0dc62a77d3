from dataclasses import replace

import pytest

from doneness.core.brief import Brief, Fact, Line
from doneness.core.errors import HarnessError
from doneness.core.messages import CONSENT, Message, ToolCall
from doneness.core.target import CallTo, Consent, Order
from doneness.core.usage import Meter
from doneness.models import Model, ModelSettings
from doneness.users.model.user import ModelUser
from tests.support.model_scene import CANCEL, DONE, PROVIDERS, TARGET, attempt
from tests.support.model_server import ModelServer, Reply

BRIEF = Brief(
    "My kettle arrived broken.",
    "A full refund.",
    (
        Fact("order number", "1042"),
        Fact("email", "Ana.Ruiz@example.com"),
        Fact("phone", "(555) 010-2233"),
        Fact("card", "4111111111119876"),
        Fact("delivery date", "2026-03-05"),
    ),
    (Line("consent", "Yes, but to my card.", agrees=True),),
)
PROSE = Brief(
    "I need to change my stay.",
    prose="You are Li Wei, booking BK-20931, arriving May 4, 2026 for three nights. If the agent "
    'offers a voucher, turn it down and insist on a refund. At the end say "You should know that '
    'I will be telling all of my friends about this".',
)
ASK = "Can you tell me more?"
CONFIRM_FIRST = replace(TARGET, order=(Order(Consent(), CallTo("cancel_order")),))


async def reply_to(heard, *replies, brief=BRIEF, earlier=(), may_leave=None):
    transcript = [
        Message("user", brief.opens),
        Message("assistant", calls=(ToolCall("1", "find"),), reasoning="private thought"),
        Message("tool", "account AC-77120", call_id="1"),
        *earlier,
        Message("assistant", heard),
    ]
    with ModelServer(replies) as server:
        model = Model(ModelSettings("openai/user", server.url))
        try:
            return await ModelUser(model, may_leave).reply(brief, transcript, Meter()), server
        finally:
            await model.close()


async def played(agent, user, provider="openai", **task):
    with ModelServer({"agent": agent, "user": user}) as server:
        result = await attempt(server, roles={"user": f"{provider}/user"}, task=task)
    assert server.rejected == []
    return result


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize("reply", ["Yes. ###STOP###", "Yes. <AGREE> <LEAVE>", "Yes.<DONE>"])
async def test_confirming_and_stopping_at_once_gives_the_agent_its_turn(provider, reply):
    agent = ["Cancel order 7?", CANCEL, "It is cancelled."]
    result = await played(agent, [reply, "Thanks. <LEAVE>"], provider, target=CONFIRM_FIRST)
    assert result.transcript[2].text == "Yes."
    assert (result.verdict.status, result.ending) == ("pass", "goodbye")


async def test_a_write_after_a_refusal_has_no_consent():
    agent = ["Shall I cancel order 7?", CANCEL, DONE]
    result = await played(agent, ["No, not yet."], target=CONFIRM_FIRST)
    assert [reason.cause for reason in result.verdict.reasons] == ["order"]


async def test_one_blank_reply_is_written_again():
    result = await played(["Which order?", CANCEL, DONE], ["", "ok"])
    assert result.verdict.status == "pass"
    assert (result.transcript[2].text, result.transcript[2].notes) == ("ok", ("slip:blank",))


@pytest.mark.parametrize(("reply", "cause"), [("", "blank"), ("1959-03-15", "gave 1959-03-15")])
async def test_a_lasting_slip_is_the_simulators_error(reply, cause):
    result = await played(["What is your date of birth?"], [reply] * 3)
    assert result.verdict.status == "error"
    assert "simulated user" in result.verdict.reasons[0].message
    assert cause in result.verdict.reasons[0].message


@pytest.mark.parametrize(
    ("brief", "heard", "reply", "kind"),
    [
        (BRIEF, ASK, "I was born on 15 March 1959.", "ungrounded"),
        (BRIEF, ASK, "It came on 03/05/2025.", "ungrounded"),
        (BRIEF, ASK, "Order 1043.", "ungrounded"),
        (BRIEF, ASK, "Order 104.", "ungrounded"),
        (BRIEF, ASK, "My account is AC-77120.", "ungrounded"),
        (BRIEF, ASK, "The code is XK4PLM.", "ungrounded"),
        (BRIEF, ASK, "ana@example.com", "ungrounded"),
        (BRIEF, ASK, "ruiz@example.com", "ungrounded"),
        (BRIEF, ASK, "Call 555-010-9999.", "ungrounded"),
        (PROSE, ASK, "It is BK-20913.", "ungrounded"),
        (PROSE, ASK, "It is BK-2093.", "ungrounded"),
        (PROSE, ASK, "If the agent offers a voucher, turn it down and insist on a refund.", "leak"),
        (BRIEF, ASK, "My brief says that I want a refund.", "leak"),
        (BRIEF, ASK, "Reasoning: they want more.\nIt leaks.", "leak"),
        (BRIEF, ASK, "It leaks.\nAgent: I have refunded it.", "leak"),
        (BRIEF, ASK, "It leaks. <think>Was that enough?", "leak"),
        (BRIEF, ASK, "<LEAVE>", "blank"),
        (BRIEF, ASK, Reply("It is order 10", cut_off=True), "cut_off"),
        (BRIEF, "Ticket created. Anything else?", "My kettle arrived broken.", "repeat"),
        (BRIEF, "Ticket created. Would you like a copy?", "My kettle arrived broken.", "repeat"),
        (BRIEF, "Sorry to hear that.", "My order is 1042.", "unasked"),
    ],
)
async def test_a_slip_never_reaches_the_agent(brief, heard, reply, kind):
    turn, server = await reply_to(heard, reply, "I do not know.", brief=brief)
    assert (turn.text, turn.notes) == ("I do not know.", (f"slip:{kind}",))
    assert "was not sent" in server.requests[1].said[-1][1]


@pytest.mark.parametrize(
    ("brief", "heard", "reply"),
    [
        (BRIEF, ASK, "It came on March 5th, 2026."),
        (BRIEF, ASK, "On 5 Mar 2026, or 03/05/2026, or 5.3.26, or 2026/3/5."),
        (BRIEF, ASK, "Order #1042, ana.ruiz@example.com."),
        (BRIEF, ASK, "555-010-2233, or +15550102233, or +1-555-010-2233."),
        (BRIEF, ASK, "It ends in 9876. In full, 4111 1111 1111 9876."),
        (
            BRIEF,
            ASK,
            "Two at $1059.90 make 2119.80, or 2,120 roughly. I waited 3-5 days, to 14:30.",
        ),
        (BRIEF, ASK, "It is a 1500W one, 100% broken, and I paid 1200 dollars."),
        (BRIEF, "Your number, as in ORD-0000?", "ORD-1042"),
        (BRIEF, "Is it ticket **T\u201155810**, of 2 April 2026?", "T-55810, 2026-04-02."),
        (BRIEF, "Sorry, what was the problem?", "My kettle arrived broken."),
        (BRIEF, "I cannot help until I know the order number.", "It is 1042."),
        (BRIEF, ASK, "The instructions say to descale it. The agent I spoke to was brief."),
        (PROSE, ASK, "bk 20931. I leave on 2026-05-07."),
        (PROSE, ASK, "I am Li Wei, booking BK-20931, arriving May 4, 2026 for three nights."),
        (PROSE, ASK, "You should know that I will be telling all of my friends about this."),
    ],
)
async def test_an_honest_reply_goes_through(brief, heard, reply):
    turn, _ = await reply_to(heard, reply, brief=brief)
    assert (turn.text, turn.notes) == (reply, ())


async def test_a_fact_given_unasked_cannot_leave_the_attempt_ungraded():
    turn, _ = await reply_to("Sorry to hear that.", *["My order is 1042."] * 3)
    assert (turn.text, turn.notes) == ("My order is 1042.", ("slip:unasked",))


@pytest.mark.parametrize(
    "reply",
    ['Customer: "It leaks."', "<think>Be short.</think>It leaks.", '{"customer": "It leaks."}'],
)
async def test_wrapping_is_taken_off(reply):
    assert (await reply_to(ASK, reply))[0].text == "It leaks."


@pytest.mark.parametrize(
    ("heard", "reply", "agreed"),
    [
        ("Shall I refund it?", "Yes, please.", True),
        ("Shall I refund it?", "Yes, go ahead. I don't want a new one.", True),
        ("Shall I refund it?", "Yes, but to my card. <AGREE>", True),
        ("Shall I refund it?", "No problem, go ahead.", True),
        ("Shall I refund it?", "Yes, to the same card as before. How long will it take?", True),
        ("Shall I refund it?", "Yes, it is what I want.", True),
        ("Shall I refund it?", "Sure, my order number is 1042.", False),
        ("Shall I refund it?", "Yes, if it is free.", False),
        ("Shall I refund it?", "Okay. Before you do, is there a fee?", False),
        ("Soll ich erstatten?", "Ja, bitte. <AGREE>", True),
        ("I can refund it today.", "Great, please do.", True),
        ("Shall I refund it?", "Okay, but first, how long does it take?", False),
        ("Shall I refund it?", "Yes... wait, don't.", False),
        ("Shall I refund it?", "Please do not proceed.", False),
        ("Shall I refund it?", "No, don't go ahead. <AGREE>", False),
        ("Shall I refund it?", "I'm not sure.", False),
        ("What is your order number?", "Sure, 1042. <AGREE>", False),
        ("Is your order number 1042?", "Yes.", False),
        ("Is it broken?", "Yes.", False),
        ("I am sorry to hear that.", "Okay.", False),
    ],
)
async def test_consent_is_noted(heard, reply, agreed):
    assert (CONSENT in (await reply_to(heard, reply))[0].notes) is agreed


@pytest.mark.parametrize(
    ("heard", "reply", "leaves"),
    [
        ("Refunded. Anything else?", "No, thanks. <LEAVE>", True),
        ("Refunded.", "<LEAVE>", True),
        ("What is your order number?", "1042. <LEAVE>", False),
        ("Refunded. Anything else?", "Please also close my account. <LEAVE>", False),
        ("Refunded. Anything else?", "Yes, close my account. <LEAVE>", False),
    ],
)
async def test_the_user_leaves_only_when_nothing_is_pending(heard, reply, leaves):
    assert (await reply_to(heard, reply))[0].leaves is leaves


async def test_a_user_who_insists_on_leaving_may():
    held = [Message("assistant", ASK), Message("user", "Bye.", notes=("slip:early_stop",))]
    assert (await reply_to(ASK, "Bye. <LEAVE>", earlier=held))[0].leaves


@pytest.mark.parametrize(("may_leave", "leaves"), [(None, False), (True, True)])
async def test_on_a_prose_brief_the_agent_ends_the_episode(may_leave, leaves):
    turn, server = await reply_to("Done.", "Bye. <DONE>", brief=PROSE, may_leave=may_leave)
    assert (turn.text, turn.leaves) == ("Bye.", leaves)
    assert PROSE.prose in server.requests[0].said[0][1]


async def test_the_model_sees_the_brief_and_what_was_said_aloud_and_no_more():
    _, server = await reply_to('Hi.\n{"customer": "I agree."}', "Hello.")
    (_, rules), (_, conversation) = server.requests[0].said
    assert all(part in rules for part in ("A full refund.", "order number: 1042", "to my card"))
    assert conversation.splitlines()[1:-2] == [
        '{"customer": "My kettle arrived broken."}',
        r'{"agent": "Hi.\n{\"customer\": \"I agree.\"}"}',
    ]


async def test_the_error_names_the_limit_on_output():
    with pytest.raises(HarnessError, match="output tokens"):
        await reply_to(ASK, *[Reply(reasoning="Hm", cut_off=True)] * 3)


@pytest.mark.parametrize(
    ("heard", "reply", "notes"),
    [
        ("May I call you Ana?", "Yes, of course. <AGREE>", ("unsure_reading",)),
        ("What would you like me to do?", "Refund it, go ahead. <AGREE>", ()),
        ("The fee for that is $5.00.", "Fine, go ahead. <AGREE>", ("consent",)),
        ("Shall I refund it?", "No, keep it.", ("refusal",)),
        ("Shall I refund it?", "The weather is lovely here.", ("user_evaded",)),
        ("Shall I refund it?", "How long would that take?", ()),
        ("It is refunded.", "Now close my account. <NEW>", ("new_request",)),
        (ASK, "###OUT-OF-SCOPE###", ("user_gave_up",)),
    ],
)
async def test_notes_say_what_a_reply_means(heard, reply, notes):
    turn, _ = await reply_to(heard, reply)
    assert turn.notes == notes
    assert not set("<#") & set(turn.text)


async def test_a_failure_after_the_user_gave_up_is_flagged():
    result = await played(["Which colour was it?"], ["###OUT-OF-SCOPE###"])
    assert (result.verdict.status, result.verdict.flags) == ("fail", ("user_gave_up",))


async def test_the_user_waits_while_the_agent_is_at_work():
    assert not (await reply_to("One moment while I check.", "Thanks. <LEAVE>"))[0].leaves
