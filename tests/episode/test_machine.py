import asyncio
import json
from dataclasses import dataclass

import pytest

from doneness.agents import Reference, Steps
from doneness.core.errors import AgentError, FatalError, HarnessError
from doneness.core.layer import Layer
from doneness.core.messages import Message, ToolCall
from doneness.core.task import Call, Limits, Say
from doneness.episode import Episode, Participants, run_attempt
from tests.support.corner_shop import CLOSE, MAIL, REFUND, shop_task


async def played(steps, participants=Participants(), **changes):  # noqa: B008
    return (await run_attempt(shop_task(**changes), Steps(steps), participants))[0]


async def test_attempts_at_once_never_see_each_other():
    task = shop_task()
    episodes = [await Episode.start(task, index=number) for number in range(20)]
    await asyncio.gather(*(e.call("tag", {"order": 7, "label": str(e.index)}) for e in episodes))
    for episode in episodes:
        (change,) = (await episode.finish()).changes
        assert json.loads(change.after["tags"]) == [str(episode.index)]
    assert episodes[0].baseline.records["orders"][0]["tags"] == "[]"


async def test_the_agents_mistakes_come_back_as_tool_errors_and_write_nothing():
    episode = await Episode.start(shop_task())
    calls = (
        ToolCall("a", "refnud"),
        ToolCall("a", "refund", problem="not JSON"),
        ToolCall("", "refund", {"order": "seven"}),
        ToolCall("b", "close_ticket", {"ticket": 10**30}),
        ToolCall("c", "refund", {**REFUND.arguments, "order": 99}),
    )
    replies = await episode.step(Message("assistant", calls=calls))
    assert [reply.error for reply in replies] == [
        *("tool_not_found", "invalid_args", "invalid_args", "invalid_args", "execution_error")
    ]
    assert len({reply.call_id for reply in replies}) == len(calls)
    attempt = await episode.finish()
    assert (attempt.verdict.status, attempt.changes) == ("fail", ())


@pytest.mark.parametrize(
    ("more", "limits", "ending"),
    [
        ([Say("All done. <DONE>"), REFUND], Limits(), "done"),
        ([Say("All done."), REFUND], Limits(), "goodbye"),
        ([REFUND], Limits(calls=3), "call_limit"),
        ([Say("Order number?")] * 3 + [REFUND], Limits(turns=2), "turn_limit"),
        ([], Limits(), "stopped"),
    ],
)
async def test_however_it_ends_the_checks_alone_decide(more, limits, ending):
    attempt = await played([REFUND, CLOSE, MAIL, *more], limits=limits)
    assert (attempt.ending, attempt.verdict.status) == (ending, "pass")


async def test_nothing_runs_once_the_agents_time_is_up():
    attempt = await played([REFUND], limits=Limits(seconds=0))
    assert (attempt.ending, attempt.verdict.status, attempt.changes) == ("time_limit", "fail", ())


@pytest.mark.parametrize(
    ("before", "status"),
    [
        ([], "error"),
        ([REFUND, CLOSE, MAIL], "error"),
        ([Call("close_ticket", {"ticket": 2})], "error"),
        ([Call("mail", {"customer": 2, "text": "Hi"})], "fail"),
    ],
)
async def test_a_harness_fault_is_ungraded_unless_a_forbidden_effect_came_first(before, status):
    assert (await played([*before, Call("crash")])).verdict.status == status


async def test_a_tool_that_hangs_is_sent_once_and_leaves_the_attempt_ungraded():
    sent = []

    class Hangs(Layer):
        async def call(self, name, arguments):
            sent.append(name)
            await asyncio.Event().wait()

    participants = Participants(layers=(lambda sandbox, task: Hangs(sandbox),))
    attempt = await played([REFUND, CLOSE], participants, limits=Limits(tool_seconds=0.05))
    assert (attempt.verdict.status, sent) == ("error", ["refund"])
    assert "refund did not reply" in attempt.verdict.reasons[0].message


@dataclass
class Breaks:
    error: Exception

    async def play(self, episode):
        await Steps([REFUND, CLOSE, MAIL]).play(episode)
        raise self.error


async def test_blame_follows_the_kind_of_error():
    own, _ = await run_attempt(shop_task(), Breaks(AgentError("agent_crash", "boom")))
    assert (own.ending, own.verdict.status) == ("agent_crash", "pass")
    other, _ = await run_attempt(shop_task(), Breaks(HarnessError("503")))
    assert other.verdict.status == "error"
    with pytest.raises(FatalError):
        await run_attempt(shop_task(), Breaks(FatalError("wrong key")))


async def test_a_failure_after_a_question_that_the_user_could_not_answer_is_flagged():
    question = Say("What is your mother's maiden name?")
    assert (await played([question, Say("Sorry.")])).verdict.flags == ("user_stuck",)
    assert (await played([question, REFUND, CLOSE, MAIL])).verdict.flags == ()


async def test_an_attempt_is_graded_once():
    episode = await Episode.start(shop_task())
    await Reference().play(episode)
    assert await episode.finish() is await episode.finish()
    assert await episode.call("refund", REFUND.arguments) is None
