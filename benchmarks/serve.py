"""`doneness serve builtin`: many episodes at once, growth over resets, and steps a second.

The client is a bare WebSocket in this process, and the same one drives a do-nothing environment on
OpenEnv's own server. Both get the same messages, uncompressed.
"""

import asyncio
import json
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from statistics import median
from typing import Any

import psutil
from websockets.asyncio.client import ClientConnection, connect

from benchmarks.kit.measure import DONENESS, MB
from benchmarks.kit.table import Targets, print_table
from doneness import domains
from doneness.agents import Reference
from doneness.episode import run_attempt
from doneness.system.open_files import allow_open_files

OPEN, RESETS, CLIENTS, STEPS, ROUNDS = 1000, 20_000, 50, 90, 3
NO_TOOL = [({"type": "call_tool", "tool_name": "absent", "arguments": {}}, "Error")]


@dataclass(frozen=True)
class Server:
    address: str
    process: psutil.Process

    @property
    def memory(self) -> float:
        return self.process.memory_info().rss / MB

    @property
    def cpu(self) -> float:
        return sum(self.process.cpu_times()[:2])

    @asynccontextmanager
    async def clients(self, count: int) -> AsyncIterator[list[ClientConnection]]:
        url = f"ws{self.address.removeprefix('http')}/ws"
        options: Any = {"compression": None, "proxy": None, "ping_interval": None}
        async with AsyncExitStack() as stack:
            yield [await stack.enter_async_context(connect(url, **options)) for _ in range(count)]


@contextmanager
def started(*argv: str) -> Iterator[Server]:
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            yield Server(
                process.stdout.readline().split()[-1].decode(), psutil.Process(process.pid)
            )
        finally:
            process.terminate()


async def ask(client: ClientConnection, kind: str, data: Any) -> Any:
    await client.send(json.dumps({"type": kind, "data": data}))
    reply = json.loads(await client.recv())
    if reply["type"] != "observation" or reply["data"]["observation"].get("system_error"):
        raise SystemExit(f"The server answered {reply}")
    return reply["data"]


async def solved_alone(seed: int) -> list[tuple[Any, str | None]]:
    """The solution's actions, each with the tool's reply in an episode that has no neighbours."""
    attempt, _ = await run_attempt(domains.load().draw(seed, "train"), Reference())
    replies = {m.call_id: m.text for m in attempt.transcript if m.role == "tool"}
    steps: list[tuple[Any, str | None]] = []
    for message in attempt.transcript:
        for call in message.calls:
            action = {"type": "call_tool", "tool_name": call.name, "arguments": call.arguments}
            steps.append((action, replies[call.id]))
        if message.role == "assistant" and not message.calls:
            steps.append(({"type": "submit_message", "content": message.text}, None))
    return steps


async def all_at_once(server: Server, solutions: Sequence[Any]) -> tuple[float, int]:
    """Peak memory, and how many episodes showed cross-talk. Each task is open twice.

    One twin does the job and must see what it would see alone. The other waits, and must fail.
    """
    async with server.clients(OPEN) as clients:
        await asyncio.gather(*(ask(c, "reset", {"seed": n // 2}) for n, c in enumerate(clients)))

        async def work(client: ClientConnection, steps: Any) -> bool:
            seen = [await ask(client, "step", action) for action, _ in steps[:-1]]
            replies = [one["observation"].get("tool_result") for one in seen]
            return replies == [reply for _, reply in steps[:-1]]

        workers, idlers = clients[::2], clients[1::2]
        alike = await asyncio.gather(*map(work, workers, solutions))
        memory = server.memory
        wrong = 0
        for worker, idler, steps, same in zip(workers, idlers, solutions, alike, strict=True):
            wrong += (await ask(idler, "step", steps[-1][0]))["reward"] != 0
            wrong += (await ask(worker, "step", steps[-1][0]))["reward"] != 1 or not same
    return memory, wrong


async def growth(server: Server) -> tuple[float, float, float]:
    """Memory once the caches are full and at the end, and resets a CPU second."""

    async def reset(client: ClientConnection, seeds: Iterator[int]) -> None:
        for seed in seeds:
            await ask(client, "reset", {"seed": seed // 4})

    async with server.clients(8) as clients:
        warm_up, measured = iter(range(-2000, 0)), iter(range(RESETS, 2 * RESETS))
        await asyncio.gather(*(reset(client, warm_up) for client in clients))
        before, cpu = server.memory, server.cpu
        await asyncio.gather(*(reset(client, measured) for client in clients))
        return before, server.memory, RESETS / (server.cpu - cpu)


async def timed(
    server: Server, jobs: Sequence[Callable[[], Awaitable[int]]]
) -> tuple[float, float]:
    """Steps a second, by the clock and by the server's CPU time."""
    began, cpu = time.perf_counter(), server.cpu
    steps = sum(await asyncio.gather(*(job() for job in jobs)))
    return steps / (time.perf_counter() - began), steps / (server.cpu - cpu)


async def lookups(server: Server, solutions: Sequence[Any]) -> tuple[float, float]:
    """Each client repeats its solution's first tool call, which reads the database."""

    async def repeat(client: ClientConnection, steps: Any) -> int:
        action = next(action for action, reply in steps if reply)
        return len([await ask(client, "step", action) for _ in range(STEPS)])

    async with server.clients(CLIENTS) as clients:
        await asyncio.gather(*(ask(c, "reset", {"seed": n}) for n, c in enumerate(clients)))
        jobs = [partial(repeat, client, solutions[n]) for n, client in enumerate(clients)]
        return await timed(server, jobs)


async def episodes(server: Server, solutions: Sequence[Any]) -> tuple[float, float]:
    """Whole episodes in groups of four, with resets, writes, the user and grading."""

    async def play(client: ClientConnection, seed: int) -> int:
        for _ in range(4):
            await ask(client, "reset", {"seed": seed})
            for action, _ in solutions[seed]:
                await ask(client, "step", action)
        return 4 * (1 + len(solutions[seed]))

    async with server.clients(CLIENTS) as clients:
        return await timed(server, [partial(play, c, n) for n, c in enumerate(clients)])


async def measured() -> int:
    allow_open_files(OPEN)
    solutions = [await solved_alone(seed) for seed in range(OPEN // 2)]
    ours_argv = (*DONENESS, "serve", "builtin", "--no-rubrics", "--port", "0")
    with started(*ours_argv) as ours:
        idle = ours.memory
        before, after, resets = await growth(ours)
        memory, wrong = await all_at_once(ours, solutions)
        print_table(
            ["Server memory (RSS)", "MB"],
            [
                ["Idle", f"{idle:.0f}"],
                ["After 2,000 resets, four to a task", f"{before:.0f}"],
                [f"After {RESETS:,} more ({resets:,.0f} a CPU second)", f"{after:.0f}"],
                [f"{OPEN:,} episodes open, {wrong} with cross-talk", f"{memory:.0f}"],
            ],
        )
        with started(sys.executable, "-m", "benchmarks.kit.empty_env") as empty:
            cases = {
                "OpenEnv's server, do-nothing step": partial(lookups, empty),
                "Doneness, tool call that reads": partial(lookups, ours),
                "Doneness, call that runs no tool": lambda _: lookups(ours, [NO_TOOL] * CLIENTS),
                "Doneness, whole graded episodes": partial(episodes, ours),
            }
            # In turns, so that a busy moment on the machine costs each case alike.
            rounds = [[await case(solutions) for case in cases.values()] for _ in range(ROUNDS)]
    rates = [[median(r[n][kind] for r in rounds) for kind in (0, 1)] for n in range(len(cases))]
    print_table(
        [f"{CLIENTS} clients, median of {ROUNDS}", "Steps/s", "Steps per server CPU second"],
        [[name, *(f"{rate:,.0f}" for rate in rates[n])] for n, name in enumerate(cases)],
    )
    targets = Targets()
    targets.at_most(f"MB with {OPEN:,} episodes open", memory, 1000)
    targets.at_most("the number of episodes with cross-talk", wrong, 0)
    targets.at_most(f"growth in MB over {RESETS:,} resets", after - before, 5)
    targets.at_least("tool calls a CPU second, over empty steps,", rates[1][1] / rates[0][1], 0.7)
    return targets.status


def main() -> int:
    if not find_spec("openenv"):
        print("Skipped: this benchmark needs the `openenv` package.")
        return 0
    return asyncio.run(measured())


if __name__ == "__main__":
    raise SystemExit(main())
