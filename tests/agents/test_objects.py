"""Agents given as objects follow the same rules as any other."""

import asyncio
import time
from dataclasses import replace
from functools import partial

import pytest

import doneness
from doneness.agents import Reference, Steps, agent_spec
from doneness.core.task import Limits, Say
from doneness.episode import run_attempt
from doneness.models import Roles

TASK = "retail-stuck-parcel-01"
run = partial(doneness.run, "builtin:retail", tasks=TASK, rubrics=False)


class Solver:
    def __init__(self, solves=True):
        self.solves, self.played = solves, []

    async def play(self, episode):
        self.played.append(episode.index)
        if self.solves:
            await Reference().play(episode)


class FailsOnce(Solver):
    error = RuntimeError

    async def play(self, episode):
        if episode.index not in self.played:
            self.played.append(episode.index)
            raise self.error("no luck")
        await super().play(episode)


@pytest.mark.parametrize("error", [RuntimeError, SystemExit, asyncio.CancelledError])
def test_an_exception_is_graded_and_not_retried(tmp_path, error):
    agent = FailsOnce()
    agent.error = error
    attempts = list(run(agent, k=3, out=tmp_path).attempts())
    assert [(a.verdict.status, a.ending) for a in attempts] == [("fail", "agent_crash")] * 3
    assert "no luck (at test_objects.py:" in attempts[0].ending_detail
    assert sorted(agent.played) == [0, 1, 2]


def test_a_harness_error_is_retried(tmp_path):
    agent = FailsOnce()
    agent.error = doneness.HarnessError
    assert run(agent, k=2, out=tmp_path).summary.figures.pass_at_1 == 1


def saying(text):
    return lambda turn: text


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (Solver(), Solver(solves=False)),
        (Steps([Say("One.")]), Steps([Say("Two.")])),
        (saying("One. <DONE>"), saying("Two. <DONE>")),
        (lambda turn: "One. <DONE>", lambda turn: "Two. <DONE>"),
        (partial(str.format, "One. <DONE>"), partial(str.format, "Two. <DONE>")),
    ],
)
def test_another_object_cannot_resume_the_run(tmp_path, first, second):
    run(first, out=tmp_path)
    with pytest.raises(doneness.InputError, match="the agent's code and state"):
        run(second, out=tmp_path)


def test_the_same_or_an_equal_object_resumes_until_it_is_changed(tmp_path):
    agent, twin = Solver(), Solver()
    for k, player in enumerate([agent, agent, twin, agent], start=1):
        run(player, k=k, out=tmp_path)
    assert (agent.played, twin.played) == ([0, 1, 3], [2])
    agent.solves = False
    with pytest.raises(doneness.InputError, match="code and state"):
        run(agent, k=5, out=tmp_path)


class Waits:
    async def play(self, episode):
        await asyncio.sleep(3600)


class Blocks:
    async def play(self, episode):
        time.sleep(0.2)


@pytest.mark.parametrize("agent", [Waits(), Blocks()])
async def test_the_time_limit_holds(agent):
    task = await doneness.load_suite("builtin:retail").task(TASK)
    async with agent_spec(agent, Roles()).open() as live:
        attempt, _ = await run_attempt(replace(task, limits=Limits(seconds=0.1)), live)
    assert (attempt.verdict.status, attempt.ending) == ("fail", "time_limit")
