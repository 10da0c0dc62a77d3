"""OpenEnv's `MCPToolClient`, and verifiers, as they come."""

import asyncio
import json
import os
import subprocess
from pathlib import Path

import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import InvalidStatus

from doneness import open_run
from doneness.serve import ServerLimits
from tests.serve.shop import JOB, call, eventually, http, say, wire
from tests.support.model_server import ModelServer, Raw

VF_EVAL = os.environ.get("DONENESS_VF_EVAL")


@pytest.fixture(scope="module")
def openenv():
    return pytest.importorskip("openenv.core.mcp_client")


@pytest.fixture
def one_task(shop):
    listed = shop.infos()[:1]
    shop.infos = lambda: listed


async def test_the_tool_client_calls_its_way_to_a_pass_and_a_fail(serve, openenv, one_task):
    environment, address = await serve()
    async with openenv.MCPToolClient(base_url=address) as env:
        assert {"refund", "doneness_finish"} <= {tool.name for tool in await env.list_tools()}
        start = await env.reset(task_id="refund")
        assert start.observation.task == "My kettle is broken."
        heard = await env.call_tool("doneness_message_user", message="What is your order number?")
        assert "7" in json.loads(heard)["user_message"]
        for name, arguments in JOB:
            await env.call_tool(name, **arguments)
        passed = json.loads(await env.call_tool("doneness_finish"))
        assert (await env.state()).step_count == 4
        await env.reset(task_id="refund")
        failed = json.loads(await env.call_tool("doneness_finish"))
        await env.reset(task_id="refund")
        assert environment.open_episodes == 1
    assert (passed["reward"], failed["reward"]) == (1, 0)
    await eventually(lambda: environment.open_episodes == 0)


async def test_the_tool_client_steps_and_is_paid_once(serve, openenv):
    _, address = await serve()

    async def rewards(*calls):
        await env.reset(task_id="refund")
        steps = [await env.step(openenv.CallToolAction(tool_name=n, arguments=a)) for n, a in calls]
        assert all(step.observation.result and not step.observation.error for step in steps)
        return [step.reward for step in steps], steps[-1].metadata["reward_type"]

    finish = ("doneness_finish", {})
    async with openenv.MCPToolClient(base_url=address) as env:
        assert await rewards(*JOB, finish, finish) == ([None, None, None, 1, None], "pass")
        assert await rewards(("nothing", {}), finish) == ([None, 0], "fail")
        assert await rewards(("crash", {})) == ([0], "system_error")


async def test_sessions_are_private_and_limited(serve):
    _, address = await serve(server={"bounds": ServerLimits(episodes=1)})

    async def rpc(method, **params):
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return (await http(f"{address}/mcp", body))[1]

    key = (await rpc("openenv/session/create"))["result"]["session_id"]
    assert "full" in (await rpc("openenv/session/create"))["error"]["message"]
    for wrong in ("guess", ["guess"]):
        assert "No session" in (await rpc("tools/list", session_id=wrong))["error"]["message"]
    await rpc("openenv/session/close", session_id=key)
    with pytest.raises(InvalidStatus):
        await connect(f"ws{address.removeprefix('http')}/ws?session_id={key}", proxy=None)
    assert "result" in await rpc("openenv/session/create")


async def test_tools_can_be_listed_before_a_reset_and_the_schema_lists_the_actions(serve, one_task):
    _, address = await serve()
    async with wire(address) as env:
        listed = await env.send("step", {"type": "list_tools"})
        start = await env.send("reset", {"seed": 1})
    assert listed["observation"]["tools"] == start["observation"]["tools"]
    action = (await http(f"{address}/schema"))[1]["action"]
    assert {"list_tools", "call_tool"} < set(action["properties"]["type"]["enum"])


def streamed(text):
    """verifiers always asks for a stream."""
    choice = {"index": 0, "delta": {"role": "assistant", "content": text}, "finish_reason": "stop"}
    chunk = {"id": "1", "object": "chat.completion.chunk", "created": 0, "model": "my-model"}
    return Raw(f"data: {json.dumps(chunk | {'choices': [choice]})}\n\ndata: [DONE]\n\n".encode())


@pytest.mark.skipif(not VF_EVAL, reason="DONENESS_VF_EVAL does not name verifiers' vf-eval")
async def test_verifiers_plays_a_pass_and_a_fail(serve, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    _, address = await serve(out=tmp_path / "run")
    actions = [say("Your order number?"), *(call(*one) for one in JOB), *[say("Bye. <DONE>")] * 2]
    with ModelServer([streamed(json.dumps(action)) for action in actions]) as model:
        config = (Path(__file__).parents[2] / "examples/training/verifiers.toml").read_text()
        config = config.replace("http://127.0.0.1:8001/v1", model.url)
        config = config.replace("http://127.0.0.1:8000", address)
        config = config.replace("{seed = 1}, {seed = 2}", '{task_id = "refund"}')
        (tmp_path / "eval.toml").write_text(config)
        argv = [VF_EVAL, "@", tmp_path / "eval.toml", "--no-rich", "--max-concurrent", "1"]
        argv += ["--output-dir", tmp_path]
        done = await asyncio.to_thread(subprocess.run, argv, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    (traces,) = tmp_path.rglob("traces.jsonl")
    episodes = [json.loads(line) for line in traces.read_text().splitlines()]
    rewards = [episode["traces"][0]["rewards"]["openenv_reward"] for episode in episodes]
    assert [reward["score"] for reward in rewards] == [1, 0], done.stderr
    # verifiers also gives 0 to an episode that broke off, so the server must have graded both.
    assert [each.verdict.status for each in open_run(tmp_path / "run").attempts()] == [
        "pass",
        "fail",
    ]
