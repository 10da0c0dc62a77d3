"""The official MCP client as the agent."""

import json

import pytest

from tests.serve.shop import JOB, eventually, http, wire
from tests.support.official_mcp import connected

pytestmark = pytest.mark.mcp


@pytest.mark.parametrize("way", ["session", "reset"])
@pytest.mark.parametrize(
    ("calls", "reward", "kind"),
    [(JOB, 1.0, "pass"), (JOB[:1], 0.0, "fail"), ([("crash", {})], None, "system_error")],
)
async def test_it_plays_a_pass_a_fail_and_an_error(serve, way, calls, reward, kind):
    _, address = await serve()
    url = f"{address}/mcp?task_id=refund"
    if way == "reset":
        url = (await http(f"{address}/reset", {"task_id": "refund"}))[1]["metadata"]["mcp_url"]
    async with connected(url) as session:
        assert "Refund broken goods." in session.instructions
        assert "My kettle is broken." in (await session.call("doneness_briefing"))[0]
        heard, _ = await session.call("doneness_message_user", {"message": "Your order number?"})
        assert "7" in json.loads(heard)["user_message"]
        for one in calls:
            await session.call(*one)
        result = json.loads((await session.call("doneness_finish"))[0])
        assert await session.call(*JOB[0]) == ("Error: the episode is over.", True)
        assert {"refund", "doneness_finish"} <= set(await session.tools())
    assert (result["done"], result["reward"], result["reward_type"]) == (True, reward, kind)


async def test_a_trainer_can_reset_and_score_while_its_agent_speaks_mcp(serve):
    _, address = await serve()
    async with wire(address) as trainer:
        url = (await trainer.send("reset", {"task_id": "refund"}))["metadata"]["mcp_url"]
        async with connected(url) as session:
            for one in JOB:
                await session.call(*one)
        assert (await trainer.send("step", {"type": "finish"}))["reward"] == 1.0


async def test_closing_a_session_frees_its_sandbox(serve):
    environment, address = await serve()
    async with connected(f"{address}/mcp?task_id=refund"):
        assert environment.open_episodes == 1
    await eventually(lambda: environment.open_episodes == 0)


@pytest.mark.parametrize(
    ("query", "cause"), [("task_id=refnud", "did you mean refund"), ("seed=x", "integer")]
)
async def test_a_wrong_address_says_why(serve, query, cause):
    _, address = await serve()
    _, reply = await http(f"{address}/mcp?{query}", {"id": 1, "method": "initialize"})
    assert cause in reply["error"]["message"]
