"""The same actions earn the same verdict through the runner, OpenEnv and MCP."""

import asyncio
import json
import os
import random

import pytest

import doneness
from doneness import domains
from tests.serve.shop import call, say, wire
from tests.support.model_server import ModelServer
from tests.support.official_mcp import connected

DATA = "THINKINGBOX_DATA"


def actions_of(attempt, history):
    for message in attempt.transcript[history:]:
        if message.role == "assistant" and "direct" not in message.notes:
            yield from ((one.name, dict(one.arguments)) for one in message.calls)
            if not message.calls:
                yield message.text


async def over_openenv(address, task, actions):
    async with wire(address, max_size=None) as env:
        await env.send("reset", {"test_uid": task})
        for action in actions:
            await env.send("step", say(action) if isinstance(action, str) else call(*action))
        return (await env.send("step", {"type": "_finish"}))["observation"]["reward_type"]


async def over_mcp(address, task, actions):
    async with connected(f"{address}/mcp?task_id={task}") as session:
        for action in actions:
            spoken = "doneness_message_user", {"message": action}
            await session.call(*(spoken if isinstance(action, str) else action))
        return json.loads((await session.call("doneness_finish"))[0])["reward_type"]


async def compare(serve, folder, suite, sample, **settings):
    environment, address = await serve(suite, rubrics=False, out=folder / "served", **settings)
    ids = [info.id for info in environment.suite.infos()]
    tasks = random.Random(0).sample(ids, min(sample, len(ids)))
    expected = []
    for agent in ("reference", "careless", "nothing"):
        run = await asyncio.to_thread(
            doneness.run, suite, agent, tasks=tasks, rubrics=False, out=folder / agent, **settings
        )
        for attempt in run.attempts():
            history = len((await environment.suite.task(attempt.task)).history)
            actions = list(actions_of(attempt, history))
            for way in (over_openenv, over_mcp):
                assert await way(address, attempt.task, actions) == attempt.verdict.status
                expected.append((attempt.task, attempt.verdict.status, reasons(attempt)))
    served = doneness.open_run(folder / "served").attempts()
    assert sorted((a.task, a.verdict.status, reasons(a)) for a in served) == sorted(expected)
    assert {status for _, status, _ in expected} == {"pass", "fail"}


def reasons(attempt):
    return [(reason.cause, reason.table or "") for reason in attempt.verdict.reasons]


@pytest.mark.parametrize("domain", [*domains.NAMES, "faults"])
async def test_on_every_builtin_domain(serve, tmp_path, domain):
    await compare(serve, tmp_path, f"builtin:{domain}", 4)


@pytest.mark.skipif(DATA not in os.environ, reason=f"set {DATA} to a checkout of thinkingbox-data")
async def test_on_a_sample_of_the_public_benchmark(serve, tmp_path):
    with ModelServer(lambda request: "Yes, please go ahead.") as model:
        await compare(serve, tmp_path, os.environ[DATA], 15, user="openai/any", base_url=model.url)
