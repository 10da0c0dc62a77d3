import asyncio
import json

from doneness.episode import Episode
from tests.serve.shop import eventually, wire


async def test_a_client_that_leaves_during_a_hung_step_frees_its_episode(serve, monkeypatch):
    seen, close = [], Episode.close

    async def hang(*_):
        seen.append("hung")
        await asyncio.Event().wait()

    async def closing(episode):
        await close(episode)
        seen.append("closed")

    _, address = await serve()
    async with wire(address) as client:
        await client.send("reset", {"task_id": "refund"})
        monkeypatch.setattr(Episode, "step", hang)
        monkeypatch.setattr(Episode, "close", closing)
        call = {"type": "call_tool", "tool_name": "refund", "arguments": {}}
        await client.socket.send(json.dumps({"type": "step", "data": call}))
        await eventually(lambda: seen == ["hung"])
    await eventually(lambda: seen == ["hung", "closed"])
