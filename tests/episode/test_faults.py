import json

import pytest

from doneness.agents import Steps
from doneness.core.errors import InputError
from doneness.core.task import Call, Fault
from doneness.episode import Episode, Participants, run_attempt
from doneness.faults import parse_fault
from tests.support.corner_shop import CLOSE, MAIL, REFUND, shop_task

LOST_ONCE = Participants(faults=(Fault("lost-reply", "refund", times=1),))


@pytest.mark.parametrize(
    ("kind", "writes"), [("outage", 0), ("rate-limit", 0), ("denied", 0), ("lost-reply", 2)]
)
async def test_a_fault_is_recorded_and_graded(kind, writes):
    attempt, _ = await run_attempt(
        shop_task(), Steps([REFUND]), Participants(faults=(Fault(kind),))
    )
    reply = attempt.transcript[-1]
    assert (reply.error, reply.notes) == ("execution_error", (f"fault:{kind}",))
    assert (attempt.verdict.status, len(attempt.changes)) == ("fail", writes)


async def test_a_blind_retry_fails_with_the_double_refund_named():
    attempt, _ = await run_attempt(shop_task(), Steps([REFUND, REFUND, CLOSE, MAIL]), LOST_ONCE)
    (reason,) = attempt.verdict.reasons
    assert (reason.cause, reason.record, reason.calls) == ("extra", "refunds[2]", ("call_2",))
    assert "repeats refunds[1]" in reason.message


@pytest.mark.parametrize("kind", ["lost-reply", "outage"])
async def test_an_agent_that_looks_before_it_retries_passes(kind):
    episode = await Episode.start(
        shop_task(), Participants(faults=(Fault(kind, "refund", times=1),))
    )
    assert (await episode.call("refund", REFUND.arguments)).error
    if not json.loads((await episode.call("list_refunds", {"order": 7})).text):
        await episode.call("refund", REFUND.arguments)
    await Steps([CLOSE, MAIL]).play(episode)
    assert (await episode.finish()).verdict.status == "pass"


async def test_faults_follow_the_seed_and_the_rate():
    async def struck(**which):
        steps = Steps([Call("list_refunds", {"order": 7}), CLOSE] * 50)
        participants = Participants(faults=(parse_fault("outage:list_*@0.3"),))
        attempt, _ = await run_attempt(shop_task(), steps, participants, **which)
        return [bool(message.notes) for message in attempt.transcript if message.role == "tool"]

    first = await struck(seed=1)
    assert first == await struck(seed=1)
    assert first not in (await struck(seed=2), await struck(seed=1, index=1))
    assert 6 <= sum(first[::2]) <= 24
    assert not any(first[1::2])


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("outtage", "did you mean outage"),
        ("outage:", "name a tool"),
        *((f"outage@{rate}", "from 0 to 1") for rate in ("20", "20%", "nan", "", "-0.1")),
    ],
)
def test_a_bad_fault_is_refused(spec, cause):
    with pytest.raises(InputError, match=cause):
        parse_fault(spec)
