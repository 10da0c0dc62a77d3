"""What the script answers. The reader has tests of its own, so here the readings are given."""

from dataclasses import replace

import pytest

from doneness.core.brief import Brief, Fact, Line
from doneness.core.messages import Message
from doneness.core.reading import Proposal, Reading
from doneness.core.usage import Meter
from doneness.users import ScriptedUser

BRIEF = Brief(
    "My kettle is broken.",
    "I want my money back.",
    (
        Fact("order number", "A-1042"),
        Fact("email", "jo@example.com"),
        Fact("colour", "red", say="It is the red one."),
        Fact("postcode", "N1 9GU"),
        Fact("name", "Jo"),
    ),
)
NAMES = tuple(fact.name for fact in BRIEF.knows)
PROPOSES, CLOSES, HOLDS = Reading(proposal=Proposal()), Reading(closing=True), Reading(holding=True)
CHECKS, CHOICE = Reading(check=True), Reading(choice=True)


class Given:
    def __init__(self, reading):
        self.reading = reading

    async def read(self, transcript, facts, meter):
        return self.reading


async def talk(*messages, **changes):
    """Each message is a reading, or a text and its reading."""
    brief = replace(BRIEF, **changes)
    transcript, turns = [Message("user", brief.opens)], []
    for message in messages:
        text, reading = message if isinstance(message, tuple) else ("Well.", message)
        transcript.append(Message("assistant", text))
        turns.append(await ScriptedUser(Given(reading)).reply(brief, transcript, Meter()))
        transcript.append(Message("user", turns[-1].text, notes=turns[-1].notes))
    return turns


@pytest.mark.parametrize(
    ("message", "text", "notes"),
    [
        (Reading(facts=("colour", "email")), "It is the red one. My email is jo@example.com.", ""),
        (Reading(which=True), "My order number is A-1042.", ""),
        (("The red or the blue one?", Reading(which=True)), "It is the red one.", ""),
        (CHECKS, "Yes, that's fine, as far as I know.", ""),
        (("Is it A-1042?", CHECKS), "Yes, that's fine, as far as I know.", ""),
        (("Is it A-2000?", CHECKS), "No, that is not the one. My order number is A-1042.", ""),
        (CHOICE, "I want my money back.", ""),
        (replace(PROPOSES, choice=True), "I want my money back.", "consent"),
        (PROPOSES, "Yes, please go ahead.", "consent"),
        (replace(PROPOSES, language="de"), "Ja, bitte machen Sie das.", "consent"),
        (replace(PROPOSES, facts=("name",)), "My name is Jo. Yes, please go ahead.", "consent"),
        (Reading(proposal=Proposal(topic="note")), "Yes, please go ahead.", "consent only:note"),
        (Reading(proposal=Proposal(extra=True)), "Otherwise, no thanks.", "consent"),
        (Reading(unknown=1), "more than that. I want my money back.", "user_stuck"),
        (Reading(step=True), "from here. I want my money back.", "user_stuck"),
        (HOLDS, "All right, I'll wait.", "waiting"),
        (Reading(unsure=True), "Do you need anything from me?", "waiting unsure_reading"),
    ],
)
async def test_each_reading_has_its_answer(message, text, notes):
    (turn,) = await talk(message)
    assert turn.text.endswith(text)
    assert (" ".join(turn.notes), turn.leaves) == (notes, False)


@pytest.mark.parametrize(("unknown", "told"), [(0, 4), (20, 2)])
async def test_a_stuffed_question_gets_no_pile_of_facts(unknown, told):
    (turn,) = await talk(Reading(facts=NAMES, unknown=unknown))
    assert sum(fact.value in turn.text for fact in BRIEF.knows) == told


@pytest.mark.parametrize("reading", [HOLDS, Reading(unsure=True), Reading(unknown=1)])
async def test_patience_is_bounded(reading):
    assert [turn.leaves for turn in await talk(*[reading] * 4)] == [False, False, False, True]


async def test_an_unsure_check_is_questioned_once_before_it_is_confirmed():
    _, first, second = await talk(Reading(unsure=True), *[Reading(check=True, unsure=True)] * 2)
    assert "don't quite follow" in first.text and second.text.startswith("Yes")
    assert first.notes == second.notes == ("unsure_reading",)


async def test_an_answered_question_renews_patience():
    turns = await talk(HOLDS, HOLDS, HOLDS, CHECKS, HOLDS, CLOSES)
    assert [turn.leaves for turn in turns] == [False] * 5 + [True]


async def test_script_lines_come_once_and_on_their_cue():
    script = (
        Line("consent", "No, not at that price.", ("fee",)),
        Line("mention", "But I am a loyal customer!", ("cannot",)),
        Line("closing", "One more thing: my toaster."),
        Line("check", "No, the other one."),
    )
    fee = "I cannot waive the fee."
    turns = await talk(
        *[(fee, PROPOSES), (fee, CLOSES), (fee, PROPOSES), CHECKS, HOLDS, CLOSES, CLOSES],
        script=script,
    )
    assert [" ".join(turn.notes) for turn in turns] == [
        *("script:0 refusal", "script:1", "consent", "script:3", "waiting"),
        *("script:2 new_request", ""),
    ]
    assert turns[-1].leaves


@pytest.mark.parametrize("first", [CHECKS, Reading(proposal=Proposal(topic="message"))])
async def test_only_the_job_itself_uses_up_a_refusal(first):
    turns = await talk(first, PROPOSES, script=(Line("consent", "No, I will keep it."),))
    assert [turn.text.split(",")[0] for turn in turns] == ["Yes", "No"]


async def test_a_scripted_yes_waits_for_something_to_agree_to():
    line = Line("mention", "Yes, do.", ("cancel",), agrees=True)
    asked = [("Why cancel?", Reading(unknown=1)), ("Shall I cancel?", PROPOSES)]
    assert ["consent" in turn.notes for turn in await talk(*asked, script=(line,))] == [False, True]


async def test_a_second_request_brings_its_own_facts_and_wishes():
    later = Fact("order number", "B-2000"), Fact("colour", "")
    asks = Reading(facts=("order number", "colour"))
    line = Line("closing", "My toaster is broken too.", knows=later)
    turns = await talk(asks, CLOSES, asks, CHOICE, script=(line,))
    assert [turn.text for turn in turns] == [
        "My order number is A-1042. It is the red one.",
        "My toaster is broken too.",
        "My order number is B-2000.",
        "My toaster is broken too.",
    ]
