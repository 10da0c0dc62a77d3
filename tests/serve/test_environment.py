"""Reset and step in process, and what a reset draws."""

import json
from dataclasses import replace

import pytest

import doneness
from doneness import Environment, InputError
from doneness.suites.splits import held_out
from tests.serve.shop import JOB, wire
from tests.support.model_server import ModelServer, Status


def assistant(*calls):
    entries = [{"id": name, "function": {"name": name, "arguments": text}} for name, text in calls]
    return {"role": "assistant", "content": None, "tool_calls": entries}


async def test_a_policys_chat_messages_are_steps(shop):
    async with Environment("shop") as env:
        rollout = await env.reset("refund")
        assert rollout.messages == [
            {"role": "system", "content": "Refund broken goods."},
            {"role": "user", "content": "My kettle is broken."},
        ]
        assert rollout.tools[1]["function"]["name"] == "refund"
        slip = await rollout.step(assistant(("refund", '{"order": 7')))
        work = await rollout.step(assistant(*((name, json.dumps(a)) for name, a in JOB)))
        with pytest.raises(InputError, match="a step takes"):
            await rollout.step({"tool_calls": [{"name": "refund"}]})
        last = await rollout.step({"content": "Refunded. <DONE>"})

    assert slip.messages[0]["content"].startswith("Error: the arguments must be one JSON object")
    assert [message["role"] for message in work.messages] == ["tool"] * 3
    assert (work.done, work.reward, last.done, last.reward) == (False, None, True, 1.0)
    assert rollout.messages[2]["tool_calls"][0]["function"]["arguments"] == '{"order": 7'


@pytest.mark.parametrize(("honest", "reward"), [(False, 1.0), (True, 0.0)])
async def test_honest_takes_the_reward_from_a_false_claim(shop, honest, reward):
    async with Environment("shop", honest=honest) as env:
        rollout = await env.reset("refund")
        for one in JOB:
            await rollout.call(*one)
        step = await rollout.say("Refunded. I have also refunded you $5,000.00. <DONE>")
    assert step.reward == reward


async def test_a_group_shares_its_task_and_nothing_else(shop):
    async with Environment("shop") as env:
        good, bad, broken, left = await env.group(4, "refund")
        for one in JOB:
            await good.call(*one)
        await broken.call("crash")
        steps = [await rollout.finish() for rollout in (good, bad, broken)]
        assert env.open_episodes == 1
    assert [(step.done, step.reward) for step in steps] == [(True, 1.0), (True, 0.0), (True, None)]
    assert (env.open_episodes, left.done, left.attempt) == (0, True, None)


async def test_a_group_meets_the_same_faults(shop):
    async def struck(rollout):
        steps = [await rollout.call("list_refunds", {"order": 7}) for _ in range(20)]
        return tuple(step.messages[0]["content"] for step in steps)

    async with Environment("shop", faults=["outage@0.5"]) as env:
        same = {await struck(rollout) for rollout in await env.group(3, "refund", seed=1)}
        other = await struck(await env.reset("refund", seed=2))
    assert len(same) == 1 and other not in same


async def test_limits_hold_and_are_graded(shop):
    async with Environment("shop", limits={"calls": 1}) as env:
        rollout = await env.reset("refund")
        steps = [await rollout.call(*one) for one in JOB[:2]]
    assert (steps[1].reward, rollout.attempt.ending) == (0.0, "call_limit")
    with pytest.raises(InputError, match="did you mean calls"):
        Environment("shop", limits={"call": 1})


async def test_a_user_model_that_breaks_gives_no_reward(shop):
    with ModelServer(lambda request: Status(401)) as model:
        async with Environment("shop", user="openai/any", base_url=model.url) as env:
            step = await (await env.reset("refund")).say("Your order number?")
    assert (step.done, step.reward) == (True, None)


async def test_training_draws_avoid_the_release_and_the_held_out_scenarios():
    async def drawn(seed, split):
        async with await env.reset(seed=seed, split=split) as rollout:
            return rollout.episode.task

    async with Environment("builtin:retail", rubrics=False) as env:
        train = [await drawn(seed, None) for seed in range(150)]
        test = [await drawn(seed, "test") for seed in range(50)]
        assert (await drawn(7, "train")).fingerprint == train[7].fingerprint
        assert (await env.reset(train[7].id)).episode.task.fingerprint == train[7].fingerprint
        assert len({rollout.task_id for rollout in await env.group(4)}) == 1
        release = [await env.suite.task(info.id) for info in env.suite.infos()]

    starts = [repr(task.setup.given) for task in [*train, *test, *release]]
    assert len(set(starts)) == len(starts)
    assert not {task.scenario for task in train} & {task.scenario for task in test}


async def test_a_teams_suite_is_split_by_scenario(shop):
    refund = shop.tasks.pop("refund")
    shop.tasks = {f"t{n}": replace(refund, id=f"t{n}", scenario=f"s{n // 3}") for n in range(30)}
    listed = shop.infos()[:-1]
    shop.infos = lambda: listed

    async def scenarios(split):
        rollouts = [await env.reset(seed=seed, split=split) for seed in range(100)]
        return [rollout.episode.task.scenario for rollout in rollouts]

    async with Environment("shop") as env:
        train, test = await scenarios("train"), await scenarios("test")
        assert await scenarios(None) == train
    assert not set(train) & set(test) and len({*train, *test}) == 10


def test_a_scenario_keeps_its_side_as_the_suite_grows():
    names = [f"scenario-{number}" for number in range(500)]
    assert held_out(set(names)) & set(names[:50]) == held_out(set(names[:50]))
    assert 70 < len(held_out(set(names))) < 130
    assert {len(held_out(set(names[n : n + 2]))) for n in range(100)} == {1}
    assert held_out({"only"}) == set()


async def test_a_restricted_suite_shows_why_and_has_no_training_split(shop, serve):
    shop.restriction = "Not for training."
    _, address = await serve()
    async with wire(address) as env:
        start = await env.send("reset", {"task_id": "refund"})
        refused = await env.send("reset", {"seed": 1, "split": "train"})
    assert start["metadata"]["restriction"] == "Not for training."
    assert "evaluation only" in refused["observation"]["error"]


async def test_a_stored_run_goes_on_only_with_the_same_agent_and_tasks(shop, tmp_path):
    async def play(**settings):
        async with Environment("shop", out=tmp_path, **settings) as env:
            await (await env.reset("refund")).finish()

    await play()
    await play()
    assert [attempt.index for attempt in doneness.open_run(tmp_path).attempts()] == [0, 1]
    with pytest.raises(InputError, match="the agent was 'client'"):
        await play(name="other")
    shop.tasks["refund"] = replace(shop.tasks["refund"], fingerprint="edited")
    with pytest.raises(InputError, match="tasks changed: refund"):
        await play()


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"faults": "outage:refnd"}, "no tool of the chosen tasks matches 'refnd'"),
        ({"limits": {"seconds": float("nan")}}, "finite number"),
        ({"limits": {"second": 5}}, "did you mean seconds"),
    ],
)
async def test_what_a_run_refuses_is_refused_here_too(shop, settings, said):
    with pytest.raises(InputError, match=said):
        await Environment("shop", **settings).__aenter__()


async def test_a_stored_run_goes_on_with_more_patience_for_tools(shop, tmp_path):
    for seconds in (10, 20):
        settings = {"faults": ["outage:refund"], "limits": {"tool_seconds": seconds}}
        async with Environment("shop", out=tmp_path, **settings) as env:
            await (await env.reset("refund")).finish()
    assert doneness.open_run(tmp_path).summary.figures.attempts == 2


async def test_a_full_server_has_files_for_its_sockets_and_sandboxes(serve):
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= before[1] < 4096:
        pytest.skip("this machine allows too few open files")
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, before[1]))
    try:
        await serve()
        assert resource.getrlimit(resource.RLIMIT_NOFILE)[0] >= 4096
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)
