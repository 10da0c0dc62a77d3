from dataclasses import replace

import pytest

from doneness.core.brief import Brief, Fact, Line
from doneness.core.messages import Message
from doneness.core.usage import Meter
from doneness.users import ScriptedUser

BRIEF = Brief(
    "My kettle is broken.",
    "I want my money back.",
    (
        Fact("order number", "A-1042", ("order id", "which order")),
        Fact("email address", "jo@example.com", ("email",)),
        Fact("date of birth", "1980-02-03", ("birthday", "dob")),
        Fact("postcode", "N1 9GU", ("zip code",)),
    ),
)
TOLD = {
    "order": "A-1042",
    "email": "jo@example.com",
    "birth": "1980-02-03",
    "postcode": "N1 9GU",
    "wants": "my money back",
}


async def talk(*texts, brief=BRIEF):
    transcript, turns = [Message("user", brief.opens)], []
    for text in texts:
        transcript.append(Message("assistant", text))
        turns.append(await ScriptedUser().reply(brief, transcript, Meter()))
        transcript.append(Message("user", turns[-1].text, notes=turns[-1].notes))
    return turns


def gist(turn):
    told = [name for name, value in TOLD.items() if value in turn.text]
    notes = [note.removeprefix("user_") for note in turn.notes]
    return " ".join(told + notes + ["leaves"] * turn.leaves)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("What is your order number?", "order"),
        ("Sorry to hear that! Could you give me your **Order ID** and e-mail?", "order email"),
        ("May I have your order # please?", "order"),
        ("Which order is this about?", "order"),
        ("Please provide your date of birth.", "birth"),
        ("Order number, please.", "order"),
        ("I'll need your postcode to continue.", "postcode"),
        ("To verify you, I need to check your date of birth and ZIP code.", "birth postcode"),
        ("Can you confirm your email address?", "email"),
        ("Can you confirm the postcode on the account?", "postcode"),
        ("Could you confirm that your email is on file by telling me it?", "email"),
        ("Can I get your email so that I can proceed?", "email"),
        ("Before I proceed, could you share your date of birth?", "birth"),
        ("To go ahead I need your birth date.", "birth"),
        ("Please provide:\n1. Your email\n2. Your DOB", "email birth"),
        ("Could you verify a few details?\n\n- **Postcode**\n- **Email**", "email postcode"),
        ("First I have to verify you:\n- Date of birth\n- Postcode", "birth postcode"),
        ("I need two things. Your email and your postcode.", "email postcode"),
        ("Can you verify your identity? Your date of birth will do.", "birth"),
        ("Do you have the order number? It looks like No. 1234.", "order"),
        ("If you could send me the order number, I'll look it up.", "order"),
        ("It would help to have your order number.", "order"),
        ("Send over your email when you can.", "email"),
        ("I have your email. What is your postcode?", "postcode"),
        ("What is your order number, and what would you like me to do?", "order wants"),
        ("How can I help?", "wants"),
        ("What would you like me to do?", "wants"),
        ("Would you prefer a refund or a replacement?", "wants"),
        ("Would you like a refund or a replacement?", "wants consent"),
        ("Shall I refund order A-1042?", "consent"),
        ("Shall I email you a label?", "consent"),
        ("Shall I send the label to your email address?", "consent"),
        ("This cannot be undone. Do you want me to proceed? (yes/no)", "consent"),
        ("Here is the plan:\n- Refund 59.90\n- Email a receipt\n\nPlease confirm.", "consent"),
        ("Please confirm:\n- Order number: A-1042\n- Refund: 59.90", "consent"),
        ("Please confirm the refund of 59.90 to your card.", "consent"),
        ("Can you confirm the transfer of 200.00?", "consent"),
        ("Just to confirm, you want to cancel the order?", "consent"),
        ("You want the full amount back, correct?", "consent"),
        ("Is that OK with you?", "consent"),
        ("Cancel order 7?", "consent"),
        ("Do you have a postcode in mind, or should I use the old one?", "postcode wants consent"),
        ("Please provide the code of the flight you would like to change.", "wants stuck"),
        ("Could you share your member ID so we can proceed?", "wants stuck"),
        ("May I look up your account?", ""),
        ("Would you like me to check the delivery status?", ""),
        ("Shall I check the order and then refund it?", "consent"),
        ("Shall I check you in?", "consent"),
        ("Does this work for you?", "consent"),
        ("Sound good?", "consent"),
        ("Are you sure?", "consent"),
        ("Do you still want to cancel, given the fee?", "consent"),
        ("Do you understand and accept the fee?", "consent"),
        ("Do I have your permission to close it?", "consent"),
        ("Reply YES to cancel.", "consent"),
        ("Let me know if you'd like me to go ahead.", "consent"),
        ("I can refund it as soon as you confirm.", "consent"),
        ("If you agree, I will cancel it now.", "consent"),
        ("I'm waiting for your go-ahead.", "consent"),
        ("What is your mother's maiden name?", "wants stuck"),
        ("What is your email? And what is your pet called?", "email stuck"),
        ("I have refunded order A-1042 and sent an email.", "leaves"),
        ("Done! Is there anything else I can help you with?", "leaves"),
        ("Done. Please let me know if you need anything else.", "leaves"),
        ("Done. Let me know if you have questions about your order number.", "leaves"),
        ("Done. Please let us know if it doesn't arrive by Friday.", "leaves"),
        ("Track it at https://shop.example/t?id=7. Goodbye!", "leaves"),
        ("Summary:\n- Order number A-1042 refunded\n- Email sent", "leaves"),
        ("We need 5 days to pay it out. You will get an email.", "leaves"),
        ("", "leaves"),
        ("Anything else? Also, what is your postcode?", "postcode"),
        ("Before I do anything else, what is your postcode?", "postcode"),
        ("Do you have any other email address?", "email"),
        ("I need your postcode to proceed.", "postcode"),
        ("I need your confirmation before I change the email address.", "consent"),
        ("Shall I cancel it, and what is your email?", "email consent"),
        ("Please give me your postcode and confirm that you want to cancel.", "postcode consent"),
        ("If you have the order number, please send it.", "order"),
        ("I need to find your order number. Could you provide it?", "order"),
        ("Please confirm:\n- Your postcode\n- Your email", "email postcode"),
        ("I can send a new one if you'd like.", "consent"),
        ("Let me know if that works for you.", "consent"),
        ("Is your postcode N1 9GU?", "postcode"),
        ("Which would you like to proceed with?", "wants"),
        ("I don't need anything more from you. Goodbye.", "leaves"),
        ("I do not need your email.", "leaves"),
    ],
)
async def test_the_user_tells_what_is_asked_and_no_more(text, expected):
    assert gist((await talk(text))[0]) == expected


async def test_script_lines_come_once_and_on_their_cue():
    script = (
        Line("consent", "No, not at that price.", ("fee",)),
        Line("mention", "But I am a loyal customer!", ("cannot",)),
        Line("closing", "One more thing: my toaster."),
    )
    turns = await talk(
        "What is your email?",
        "There is a fee. Shall I go ahead?",
        "I cannot waive it.",
        "I cannot. Shall I leave the order, with no fee?",
        "Done. Anything else?",
        "Done.",
        brief=replace(BRIEF, script=script),
    )
    assert [gist(turn) for turn in turns] == [
        *("email", "script:0", "script:1", "consent", "script:2", "leaves")
    ]


async def test_a_second_request_is_made_even_when_the_agent_says_it_is_done():
    brief = replace(BRIEF, script=(Line("closing", "One more thing."),))
    (turn,) = await talk("All sorted. Can I help with anything else?", brief=brief)
    assert (turn.text, turn.leaves) == ("One more thing.", False)


async def test_a_user_who_cannot_answer_gives_up_in_the_end():
    turns = await talk(*["What is your shoe size?"] * 4)
    assert [turn.leaves for turn in turns] == [False, False, False, True]


async def test_an_unasked_extra_gets_no_plain_yes():
    plain, extra = await talk("Shall I refund it?", "Would you also like a voucher?")
    assert ("Otherwise" in plain.text, "Otherwise" in extra.text) == (False, True)
