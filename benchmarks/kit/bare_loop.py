"""The least that holds the same conversations through the SDK. Tools and user are canned."""

import asyncio
import json
import sys
from pathlib import Path

import httpx2
import openai


async def post(client, request):
    response = await client.post(
        "/chat/completions",
        cast_to=httpx2.Response,
        content=json.dumps(request, separators=(",", ":")).encode(),
    )
    return json.loads(response.content)["choices"][0]["message"]


async def create(client, request):
    completion = await client.chat.completions.create(**request)
    return completion.choices[0].message.to_dict()


async def main(work, k, send):
    waiting = iter(work["conversations"] * k)

    async def converse(client):
        for conversation in waiting:
            messages = []
            request = {"model": work["model"], "messages": messages, "tools": conversation["tools"]}
            for message in conversation["messages"]:
                ours = message["role"] == "assistant"
                messages.append(await send(client, request) if ours else message)

    # A client for every eight connections, as in Doneness: a larger pool costs more per request.
    clients = [
        openai.AsyncOpenAI(
            api_key="unused",
            base_url=work["url"],
            max_retries=0,
            http_client=httpx2.AsyncClient(trust_env=False),
        )
        for _ in range(0, work["concurrency"], 8)
    ]
    await asyncio.gather(*(converse(clients[n // 8]) for n in range(work["concurrency"])))
    for client in clients:
        await client.close()


if __name__ == "__main__":
    file, k, way = sys.argv[1:]
    asyncio.run(
        main(json.loads(Path(file).read_text()), int(k), {"post": post, "create": create}[way])
    )
