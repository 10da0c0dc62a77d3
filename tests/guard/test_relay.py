"""What passes between the official client and a server behind the guard, and what does not."""

import asyncio
import json

import pytest
from mcp.types import ElicitResult

from tests.support.guard_process import HOLDS_PAYMENTS, TOKEN, GuardProcess
from tests.support.official_mcp import connected, wire

pytestmark = pytest.mark.mcp


@pytest.mark.parametrize("stateless", ["", "yes"])
async def test_questions_meta_and_new_tools_pass_and_secrets_do_not(tmp_path, stateless):
    policy = HOLDS_PAYMENTS.replace("rules: [", "rules: [refuse: {cancel: {fee: !at_least 1}}, ")
    guard = GuardProcess(
        tmp_path, f"{policy}late_tools: cancel\nreply_seconds: 0", stateless=stateless
    )
    asked, heard, seen = [], asyncio.Queue(), []

    async def accept(context, question):
        asked.append(question.message)
        return ElicitResult(action="accept", content={})

    async with guard.serving() as url:
        async with connected(url) as agent:
            assert await agent.call("confirm") == ("not asked", False)
            with pytest.raises(Exception, match="no method 'resources/read'"):
                await agent.client.read_resource("shop://policy")
        for handshake in (False, True):
            async with connected(url, handshake=handshake, elicitation_callback=accept) as agent:
                assert await agent.call("confirm") == ("accept", False)
        async with connected(url, handshake=True, message_handler=heard.put) as agent:
            result = wire(await agent.client.call_tool("meta", {}, meta={"traceparent": "00-ab"}))
            assert json.loads(result["content"][0]["text"])["traceparent"] == "00-ab"
            assert result["_meta"]["example.com/cost"] == 3
            seen.append(wire(await agent.client.call_tool("leak", {})))
            seen += [await agent.call("pay", {"amount": amount}) for amount in (5, 500)]
            await agent.call("sign_in")
            notice = await asyncio.wait_for(heard.get(), 30)
            assert wire(notice)["method"] == "notifications/tools/list_changed"
            assert "rule 1 says to refuse" in (await agent.call("cancel", {"fee": 5}))[0]
            assert await agent.call("cancel", {"fee": 0}) == ("ok", False)
    assert asked == ["Sure? ***"] * 2
    assert seen[0]["structuredContent"] == {"key": "***"}
    assert '"paid_with": "***"' in guard.output
    journal = (tmp_path / "guard-journal" / "journal.db").read_bytes()
    assert TOKEN not in f"{seen}{guard.output}{journal}"
    assert [guard.states(case) for case in (2, 3)] == [["sent", "done"]] * 2


async def test_resources_pass_if_offered_and_a_new_tool_that_a_rule_misses_does_not(tmp_path):
    policy = 'rules: [refuse: {cancel: {fee: lots}}, allow: "*"]\nlate_tools: cancel'
    guard = GuardProcess(tmp_path, f"{policy}\noffer: resources")
    async with guard.serving() as url, connected(url) as agent:
        assert (
            "30 days"
            in wire(await agent.client.read_resource("shop://policy"))["contents"][0]["text"]
        )
        await agent.call("sign_in")
        assert "no longer suit" in (await agent.call("cancel", {"fee": 5}))[0]
    assert "can never fit" in guard.output
