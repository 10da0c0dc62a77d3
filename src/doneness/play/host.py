"""A session's background process. It exits on game end, idling or loss of its folder."""

import asyncio
import hmac
import json
import os
import pickle
import secrets
import signal
import sys
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import TextIO

from doneness.core.errors import HarnessError, InputError
from doneness.play.choices import Choices, Shown
from doneness.play.game import HELP, Game, open_game
from doneness.play.session import ADDRESS, ENDING, write_privately

IDLE_SECONDS = 3600
_LONGEST_STEP = 2**22


class _Host:
    def __init__(self, game: Game, folder: Path) -> None:
        self._game, self._folder = game, folder
        self._key, self._greeting = secrets.token_hex(16), secrets.token_hex(16)
        self._one_at_a_time = asyncio.Lock()
        self._over = asyncio.Event()
        self._last_step = time.monotonic()

    async def serve(self, starter: TextIO) -> None:
        file = self._folder / ADDRESS
        with closing(
            await asyncio.start_server(self._handle, "127.0.0.1", 0, limit=_LONGEST_STEP)
        ) as server:
            port = server.sockets[0].getsockname()[1]
            secret = {"key": self._key, "greeting": self._greeting}
            address = json.dumps({"port": port, "process": os.getpid(), **secret})
            write_privately(file, address)
            how = f"Put `doneness play -s {self._folder}` before each.\n{HELP}"
            _tell(starter, self._game.opening(how))
            with suppress(OSError):
                while not self._over.is_set() and file.read_text() == address:
                    if time.monotonic() - self._last_step > IDLE_SECONDS:
                        self._leave("The game was left idle for an hour, and given up.")
                        break
                    with suppress(TimeoutError):
                        await asyncio.wait_for(self._over.wait(), 1)

    async def _handle(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, ValueError, LookupError, TypeError):
            writer.write(f"{self._greeting}\n".encode())
            request = json.loads(await reader.readline())
            if not hmac.compare_digest(request["key"], self._key):
                return
            async with self._one_at_a_time:
                if self._over.is_set():
                    return
                shown = await self._play(request["steps"])
                try:
                    if shown.over:
                        self._leave(shown.text)
                finally:
                    writer.write(json.dumps(asdict(shown)).encode() + b"\n")
                    try:
                        writer.transport.set_write_buffer_limits(0)
                        await writer.drain()
                    finally:
                        if shown.over:
                            self._over.set()

    async def _play(self, steps: Sequence[Sequence[str]]) -> Shown:
        """Stops at the first step that is refused or ends the game."""
        texts, shown = [], Shown()
        for words in steps:
            self._last_step = time.monotonic()
            try:
                shown = await self._game.act(words)
            except Exception as error:
                shown = _broken(error)
            texts.append(shown.text)
            if shown.over or shown.status:
                break
        return replace(shown, text="\n".join(filter(None, texts)))

    def _leave(self, ending: str) -> None:
        write_privately(self._folder / ENDING, ending)
        (self._folder / ADDRESS).unlink(missing_ok=True)


def _broken(error: Exception) -> Shown:
    known = isinstance(error, InputError | HarnessError)
    cause = str(error) if known else f"{type(error).__name__}: {error}"
    return Shown(error=cause, status=2 if isinstance(error, InputError) else 3, over=True)


def _tell(starter: TextIO, shown: Shown) -> None:
    with starter:
        starter.write(json.dumps(asdict(shown)) + "\n")


async def _host(folder: Path, choices: Choices, starter: TextIO) -> None:
    if (this := asyncio.current_task()) and sys.platform != "win32":
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, this.cancel)
    try:
        async with open_game(choices) as game:
            await _Host(game, folder).serve(starter)
    except Exception as error:
        if not starter.closed:
            _tell(starter, _broken(error))


def main() -> None:
    # Whatever a suite's own code prints must not be taken for our answer.
    starter = open(os.dup(1), "w", encoding="utf-8")  # noqa: SIM115
    os.dup2(2, 1)
    folder, choices = pickle.load(sys.stdin.buffer)
    asyncio.run(_host(folder, choices, starter))


if __name__ == "__main__":
    main()
