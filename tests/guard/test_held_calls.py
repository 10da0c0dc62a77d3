"""A held call outlives its client's timeout and the guard, and its approval is used once.

With DONENESS_MCP_NODE set (see docs/guard.md), the approval also comes after 70 seconds, to clients
with their default timeouts.
"""

import asyncio
import os
import subprocess
from pathlib import Path

import pytest

from tests.support.guard_process import HOLDS_PAYMENTS, GuardProcess
from tests.support.official_mcp import connected

NODE_FOLDER = os.environ.get("DONENESS_MCP_NODE")
slow = pytest.mark.skipif(not NODE_FOLDER, reason="DONENESS_MCP_NODE is not set")
PAY = ("pay", {"amount": 500})
ONCE = ["held", "approved", "sent", "done"]


@pytest.mark.mcp
async def test_an_approval_is_used_once_across_a_crash_and_by_that_call_alone(tmp_path):
    guard, progress = GuardProcess(tmp_path, f"{HOLDS_PAYMENTS}reply_seconds: 0.2"), []

    async def report(done, total, message):
        progress.append(message)

    async with guard.serving() as url:
        async with connected(url) as agent:
            for _ in range(2):
                text, failed = await agent.call(*PAY, progress_callback=report)
                assert failed and "held for a person as case 1" in text
        guard.process.kill()
    assert progress[0].startswith("Held for a person as case 1")
    assert guard.output.count("Case 1 (held)") == 1
    assert guard.person("--approve", 1).exit_code == 0
    async with guard.serving() as url, connected(url) as agent:
        assert "as case 2" in (await agent.call("pay", {"amount": 501}))[0]
        assert guard.payments == []
        replies = await asyncio.gather(*(agent.call(*PAY) for _ in range(4)))
        assert replies.count(("ok", False)) == 1
        guard.person("--reject", 2)
        assert "rejected" in (await agent.call("pay", {"amount": 501}))[0]
    assert (guard.payments, guard.states(1)) == ([500], ONCE)


@pytest.mark.mcp
async def test_a_client_that_times_out_in_silence_gets_the_approval_on_its_retry(tmp_path):
    guard = GuardProcess(tmp_path, f"{HOLDS_PAYMENTS}reply_seconds: 60")
    async with guard.serving() as url, connected(url, handshake=True) as agent:
        first = asyncio.create_task(agent.call(*PAY))
        await guard.until_held(1)
        first.cancel()
        waiting = asyncio.Event()

        async def report(*progress):
            waiting.set()

        retry = asyncio.create_task(agent.call(*PAY, progress_callback=report))
        await waiting.wait()
        guard.person("--approve", 1)
        assert await retry == ("ok", False)
    assert (guard.payments, guard.states(1)) == ([500], ONCE)


async def approve_after(guard, seconds):
    await guard.until_held(1)
    await asyncio.sleep(seconds)
    assert guard.payments == []
    assert guard.person("--approve", 1).exit_code == 0


@pytest.mark.parametrize(
    ("more", "seconds"),
    [
        pytest.param("reply_seconds: 0.1", 0.5, id="quick"),
        pytest.param("", 70, marks=slow, id="defaults"),
    ],
)
async def test_the_openai_agents_sdk_gets_a_held_call_through(tmp_path, more, seconds):
    sdk = pytest.importorskip("agents.mcp")
    guard, replies = GuardProcess(tmp_path, HOLDS_PAYMENTS + more), []
    async with guard.serving() as url, sdk.MCPServerStreamableHttp({"url": url}) as server:
        person = asyncio.create_task(approve_after(guard, seconds))
        while not replies or "is held" in replies[-1]:
            replies.append((await server.call_tool(*PAY)).content[0].text)
        await person
    assert len(replies) > 1
    assert (replies[-1], guard.payments, guard.states(1)) == ("ok", [500], ONCE)


@slow
@pytest.mark.parametrize("style", ["v1", "progress", "v2"])
async def test_the_typescript_client_gets_a_held_call_through(tmp_path, style):
    guard = GuardProcess(tmp_path)
    async with guard.serving() as url:
        command = ["node", Path(__file__).with_name("held_call.mjs"), url, style]
        agent = asyncio.to_thread(
            subprocess.check_output, command, cwd=NODE_FOLDER, text=True, timeout=180
        )
        printed, _ = await asyncio.gather(agent, approve_after(guard, 70))
    assert "is held" in printed and ("progress" in printed) == (style == "progress")
    assert (printed.split()[-1], guard.payments, guard.states(1)) == ("ok", [500], ONCE)
