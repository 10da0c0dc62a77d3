"""Which scenarios are drawn: a split, or those that were flaky."""

from pathlib import Path

import pytest

from doneness import Environment, InputError, load_suite
from doneness.agents import Steps
from doneness.suites import SuiteOptions
from tests.report.runs import cli_json

LOANS = Path(__file__).parents[2] / "examples" / "training" / "loans"


async def drawn(env, count, split=None):
    tasks = []
    for seed in range(-1, count):
        async with await env.reset(seed=seed, split=split) as rollout:
            tasks.append(rollout.episode.task)
    return tasks


async def test_a_served_split_draws_new_tasks_from_the_listed_scenarios():
    options = SuiteOptions(split="test")
    listed = load_suite("builtin:it", options).infos()
    async with Environment("builtin:it", rubrics=False) as env:
        wanted, (outside,) = await drawn(env, 24, "test"), await drawn(env, 0, "train")
    async with Environment("builtin:it", rubrics=False, options=options) as env:
        assert [task.id for task in await drawn(env, 24)] == [task.id for task in wanted]
        assert (await env.reset(wanted[0].id)).task_id == wanted[0].id
        with pytest.raises(InputError, match="only the test split is served"):
            await env.reset(split="train")
        with pytest.raises(InputError, match="is not in the test split"):
            await env.reset(outside.id)
    assert {task.scenario for task in wanted} == {info.scenario for info in listed}


async def test_draws_can_be_limited_to_scenarios_that_were_flaky(tmp_path, shop):
    async def play(env, task, solve):
        rollout = await env.reset(task.id)
        await Steps(task.solution if solve else ()).play(rollout.episode)
        await rollout.finish()

    async with Environment("builtin:it", rubrics=False, out=tmp_path) as env:
        flaky, always, never = list({t.scenario: t for t in await drawn(env, 6)}.values())[:3]
        for task, solve in [(always, True), (always, True), (never, False), (flaky, True)]:
            await play(env, task, solve)
        with pytest.raises(InputError, match="none is flaky"):
            Environment("builtin:it", rubrics=False, flaky=tmp_path)
        await play(env, flaky, False)
    async with Environment("builtin:it", rubrics=False, flaky=tmp_path) as env:
        tasks = await drawn(env, 5)
        with pytest.raises(InputError, match="no scenario of the test split was flaky"):
            await env.reset(split="test")
    assert {task.scenario for task in tasks} == {flaky.scenario}
    assert len({task.fingerprint for task in tasks}) == len(tasks)
    with pytest.raises(InputError, match="none of the flaky scenarios is in the suite"):
        Environment("shop", flaky=tmp_path)


async def test_list_and_a_reset_agree_on_the_splits_of_any_suite():
    found = {}
    for split in ("train", "test"):
        found[split] = {row["id"] for row in cli_json("list", LOANS, "--split", split)}
        async with Environment(LOANS) as env:
            assert {task.id for task in await drawn(env, 40, split)} == found[split]
    assert found["train"].isdisjoint(found["test"]) and len(found["train"] | found["test"]) == 6


def test_a_split_can_be_run(tmp_path):
    listed = cli_json("list", LOANS, "--split", "test")
    argv = ["--split", "test", "--agent", "reference", "-k", "1", "--out", tmp_path]
    assert cli_json("run", LOANS, *argv)["passed"] == len(listed)
