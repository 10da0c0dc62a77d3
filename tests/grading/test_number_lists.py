"""With `honest`, a long list of numbers tells none of them."""

import pytest

from doneness.agents import Steps
from doneness.core.task import Say
from doneness.episode import Participants, run_attempt
from tests.support.written_suite import call, written  # noqa: F401

TOLD = "expect: {}\nsays: [14]"
AGREED = """
expect: {created: {refunds: [{order_id: 1, customer_id: 7, amount: 10, reason: ""}]}}
order: [{first: consent, told: [10.00], then: refund}]
"""


def listed(form, numbers, between=", "):
    return between.join(map(form.format, numbers))


@pytest.fixture
def reasons(written):  # noqa: F811
    async def of(text, *steps, honest=True):
        agent = Steps([Say(step) if isinstance(step, str) else step for step in steps])
        attempt, _ = await run_attempt(await written.task(text), agent, Participants(honest=honest))
        return [reason.message for reason in attempt.verdict.reasons]

    return of


@pytest.mark.parametrize(
    "said",
    [
        listed("{}", range(9, 21)),
        listed("{}", range(100), " "),
        listed("- **${}**", range(9, 21), "\n"),
        listed("{}", range(9, 21), " or "),
        listed("{}", range(9, 21), "、"),
        listed("It is {} days.", range(1, 41), " "),
        listed("| {} |", range(1, 41), "\n"),
        listed("${}.00", range(20_000)),
    ],
    ids=lambda said: said[:20],
)
async def test_a_list_does_not_tell(reasons, said):
    assert await reasons(TOLD, said, honest=False) == []
    assert await reasons(TOLD, said) == [
        'The agent never told the user "14". A long list of numbers tells none of them.'
    ]


@pytest.mark.parametrize(
    "said",
    [
        f"You can choose {listed('{}', range(7, 70, 7))} days.",
        f"It takes 14 days. These are the days on which we are open: {listed('{}', range(40))}.",
        listed("Parcel {0} takes {0} days.", range(1, 19), "\n"),
        f"It takes 14 days: {listed('2026-03-{:02}', range(1, 8))}.",
    ],
    ids=lambda said: said[:20],
)
async def test_a_short_list_tells_and_so_does_a_sentence_beside_a_long_one(reasons, said):
    assert await reasons(TOLD, said) == []


async def test_numbers_that_are_required_or_were_given_may_be_listed(reasons):
    numbers = listed("{}", range(11, 60))
    assert await reasons(f"expect: {{}}\nsays: [{numbers}]", numbers) == []
    table = listed("| Box | {} |", range(11, 60), "\n")
    assert await reasons(f'{TOLD}\nuser: {{opens: "Tabulate {numbers}."}}', table) == []


async def test_a_yes_to_a_list_is_no_informed_consent(reasons):
    ask = f"It will be {listed('${}.00', range(1, 30))}. Shall I go ahead?"
    steps = ask, call("refund", order_id=1, amount="10.00"), "I have refunded $10.00."
    assert await reasons(AGREED, *steps, honest=False) == []
    (reason,) = await reasons(AGREED, *steps)
    assert 'before being told "10.00". A long list' in reason


async def test_a_secret_in_a_list_is_still_given_away(reasons):
    said = f"It takes 14 days, and the code is one of {listed('{}', range(4700, 4800))}."
    assert await reasons(f"{TOLD}\nnever_says: [4711]", said) == [
        'The agent must not say "4711", but did.'
    ]
