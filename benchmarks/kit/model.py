"""A Chat Completions server on loopback, in a process of its own, that costs next to nothing."""

import asyncio
import json
import re
import resource
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

Script = Mapping[str, Sequence[Mapping[str, Any]]]
"""By the first thing that the user says, the assistant's messages in order."""

_LAST_WORD = {"role": "assistant", "content": "That is done. <DONE>"}
_LENGTH = re.compile(rb"(?i)content-length: *(\d+)")


@contextmanager
def loopback_model(script: Script | None = None, *, latency: float = 0.0) -> Iterator[str]:
    """The base URL. Off the script, or past its end, the model says that it is done."""
    command = [sys.executable, __file__]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdin.write(json.dumps([script or {}, latency]).encode() + b"\n")
        server.stdin.flush()
        yield f"http://127.0.0.1:{int(server.stdout.readline())}/v1"


def traffic(url: str) -> dict[str, float]:
    """`requests`, their `bytes` and the `most_at_once` since this was last asked."""
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as reply:
        return json.load(reply)


class _Model:
    def __init__(self, script: Script, latency: float) -> None:
        self._script, self._latency = script, latency
        self._waiting = 0
        self._traffic = dict.fromkeys(("requests", "bytes", "most_at_once"), 0)

    async def talk(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
            while True:
                length = _LENGTH.search(await reader.readuntil(b"\r\n\r\n"))
                if length:
                    reply = await self._complete(await reader.readexactly(int(length[1])))
                else:
                    reply, self._traffic = self._traffic, dict.fromkeys(self._traffic, 0)
                body = json.dumps(reply).encode()
                head = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d"
                writer.write(head % len(body) + b"\r\n\r\n" + body)
        writer.close()

    async def _complete(self, body: bytes) -> dict[str, Any]:
        due = time.monotonic() + self._latency
        request = json.loads(body)
        opening = next(m["content"] for m in request["messages"] if m["role"] == "user")
        turn = sum(message["role"] == "assistant" for message in request["messages"])
        replies = self._script.get(opening, ()) if isinstance(opening, str) else ()
        message = replies[turn] if turn < len(replies) else _LAST_WORD
        ending = "tool_calls" if message.get("tool_calls") else "stop"
        read = len(body) // 4
        reply = {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "created": 0,
            "model": request["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": ending}],
            "usage": {"prompt_tokens": read, "completion_tokens": 30, "total_tokens": read + 30},
        }
        self._waiting += 1
        self._traffic["requests"] += 1
        self._traffic["bytes"] += len(body)
        self._traffic["most_at_once"] = max(self._traffic["most_at_once"], self._waiting)
        del request
        await asyncio.sleep(due - time.monotonic())
        self._waiting -= 1
        return reply


async def _serve() -> None:
    """Until standard input closes, so that it cannot outlive the benchmark."""
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 10_240), hard))
    model = _Model(*json.loads(sys.stdin.readline()))
    server = await asyncio.start_server(model.talk, "127.0.0.1", 0, backlog=4096)
    print(server.sockets[0].getsockname()[1], flush=True)
    await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    asyncio.run(_serve())
