"""A worker in a process of its own, reached through its standard input and output."""

import asyncio
import os
import pickle
import struct
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import IO

from doneness.runner.commands import Command, Event, WorkerLost
from doneness.runner.config import RunConfig
from doneness.runner.local import LocalLink
from doneness.system import start_thread

_LENGTH = struct.Struct("!Q")
_SECONDS_TO_TIDY_UP = 20

# The arguments are the parent's import path, which says where Doneness and the agent's code are.
_START = "import sys; sys.path[:] = sys.argv[1:]; from doneness.runner.process import main; main()"


class ProcessLink:
    def __init__(self, config: RunConfig) -> None:
        self._config = config
        self._process: asyncio.subprocess.Process | None = None

    async def start(self) -> None:
        # In a session of its own, Ctrl-C passes it by, and we decide when it stops.
        self._process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-c", _START, *sys.path),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            start_new_session=True,
        )
        self._write(self._config)

    def send(self, commands: Sequence[Command]) -> None:
        self._write(commands)

    async def receive(self) -> Sequence[Event]:
        assert self._process and self._process.stdout
        pipe = self._process.stdout
        try:
            (length,) = _LENGTH.unpack(await pipe.readexactly(_LENGTH.size))
            events: Sequence[Event] = pickle.loads(await pipe.readexactly(length))
        except asyncio.IncompleteReadError:
            raise WorkerLost(
                f"its process ended with status {await self._process.wait()}"
            ) from None
        return events

    async def close(self) -> None:
        process = self._process
        if process is None or process.stdin is None:
            return
        process.stdin.close()
        try:
            async with asyncio.timeout(_SECONDS_TO_TIDY_UP + 5):
                while process.stdout and await process.stdout.read(1 << 16):
                    continue  # A worker that is still writing must not block on a full pipe.
                await process.wait()
        except TimeoutError:
            with suppress(ProcessLookupError):
                process.kill()

    def _write(self, value: object) -> None:
        assert self._process and self._process.stdin
        if not self._process.stdin.is_closing():
            self._process.stdin.write(pickle.dumps(value))


def main() -> None:
    """The worker's side. It ends when its input does, as when the parent is killed."""
    commands, events = _take_over_pipes()
    asyncio.run(_relay(LocalLink(pickle.load(commands)), commands, events))


def _take_over_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """Keep a `print` or an `input` in a user's tool out of our conversation."""
    commands, events = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return commands, events


async def _relay(link: LocalLink, commands: IO[bytes], events: IO[bytes]) -> None:
    await link.start()
    loop = asyncio.get_running_loop()
    sending = asyncio.create_task(_send_events(link, events))

    def listen() -> None:
        with suppress(EOFError, pickle.UnpicklingError, RuntimeError):
            while True:
                loop.call_soon_threadsafe(link.send, pickle.load(commands))
        with suppress(RuntimeError):
            loop.call_soon_threadsafe(sending.cancel)
        # A tool that never returns can block the loop or the exit, but not this thread.
        time.sleep(_SECONDS_TO_TIDY_UP)
        os._exit(1)

    start_thread(listen)
    await asyncio.wait([sending])
    await link.close()


async def _send_events(link: LocalLink, pipe: IO[bytes]) -> None:
    with suppress(BrokenPipeError), pipe:
        while True:
            data = pickle.dumps(await link.receive())
            pipe.write(_LENGTH.pack(len(data)) + data)
            pipe.flush()
