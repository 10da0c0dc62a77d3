from pathlib import Path

import pytest

from benchmarks.reader import LIMITS, MESSAGES, measure
from doneness.core.brief import Fact
from doneness.core.reading import Reading
from doneness.core.task import Say
from doneness.domains import load
from doneness.users import ScriptedUser
from doneness.users.reader import facts_named, holds, read_message

FACTS = (
    Fact("name", "Jo Bloggs"),
    Fact("order number", "A-1042"),
    Fact("account email", "jo@example.com"),
    Fact("account postcode", "N1 9GU"),
    Fact("date of birth", "1980-02-03"),
    Fact("reason", "It leaks"),
)


def examples():
    expected = None
    for line in Path(__file__).with_name("readings.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            expected = line.strip("[]")
        elif line and expected:
            yield line.replace("\\n", "\n"), expected


def gist(reading: Reading) -> str:
    flags = ("unknown", "which", "check", "choice", "step", "holding", "closing", "unsure")
    parts = [*reading.facts, *(flag for flag in flags if getattr(reading, flag))]
    if proposal := reading.proposal:
        amounts = (f"{amount:.2f}" for amount in proposal.amounts)
        parts.append(" ".join([proposal.topic, *amounts, *["extra"] * proposal.extra]))
    return ", ".join(parts)


def read(text):
    *earlier, message = text.split(" >> ")
    return gist(read_message(message, FACTS, earlier))


@pytest.mark.parametrize("expected", sorted({expected for _, expected in examples()}))
def test_a_message_is_read_as_a_person_would(expected):
    readings = {text: read(text) for text, label in examples() if label == expected}
    assert {text: got for text, got in readings.items() if got != expected} == {}


@pytest.mark.skipif(not MESSAGES.is_file(), reason="needs the labelled messages")
async def test_real_messages_are_read_within_the_limits():
    counts = await measure(MESSAGES, ScriptedUser())
    assert {name: (n, of) for name, (n, of) in counts.items() if n / of > LIMITS[name]} == {}


async def test_the_built_in_reference_conversations_are_never_guessed_at():
    suite = load()
    for info in suite.infos()[::12]:
        task = await suite.task(info.id)
        facts = [*task.user.knows, *(fact for line in task.user.script for fact in line.knows)]
        for text in (step.text for step in task.solution if isinstance(step, Say)):
            reading = read_message(text, facts)
            assert not (reading.unsure or reading.unknown or reading.holding), text
            assert reading.closing == text.endswith("anything else?"), text
            assert reading.proposal or not text.endswith("go ahead?"), text


@pytest.mark.parametrize(
    ("text", "language"),
    [("Shall I?", "en"), ("Soll ich es stornieren?", "de"), ("¿Desea que lo cancele?", "es")],
)
def test_the_language_is_reported(text, language):
    assert read_message(text, FACTS).language == language


def test_a_name_in_any_language_is_found_in_a_question():
    facts = [Fact("订单号", "7"), Fact("Kundenkennwort", "x")]
    assert read_message("请问您的订单号是多少\uff1f", facts).facts == ("订单号",)
    assert read_message("Wie lautet Ihr Kundenkennwort?", facts).facts == ("Kundenkennwort",)


def test_the_strings_of_a_json_answer_are_read():
    assert read('{"reply": "Please send:\\n- your email"}') == "account email"


@pytest.mark.parametrize(
    "unit", ["a", "( ", "? ", "and ", "- your:\n", '{"a":', "please confirm, "]
)
def test_a_huge_message_is_unsure_and_no_closing(unit):
    reading = read_message(unit * (1_000_000 // len(unit)) + " Goodbye.", FACTS)
    assert (reading.unsure, reading.closing) == (True, False)


def test_a_longer_name_hides_the_shorter_one_in_it():
    facts = [Fact("address", "1 Elm Road"), Fact("email", "a@b.c"), Fact("new email", "d@e.f")]
    assert [fact.name for fact in facts_named("your **e-mail address**", facts)] == ["email"]
    assert [fact.name for fact in facts_named("the new email", facts)] == ["new email"]


@pytest.mark.parametrize(
    ("text", "phrase", "expected"),
    [
        ("Two **Late** Fees apply", "late fee", True),
        ("both policies", "policy", True),
        ("the addresses", "address", True),
        ("coffee", "fee", False),
        ("late with a fee", "late fee", False),
        ("anything", "", False),
    ],
)
def test_a_phrase_is_held_as_whole_words(text, phrase, expected):
    assert holds(text, phrase) is expected
