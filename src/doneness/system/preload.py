"""Starts a Python server by forking a process that has imported its libraries."""

import asyncio
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from doneness.system.fork import Child, ForkHost
from doneness.system.reaper import signal_group
from doneness.system.server_process import given_time_to_end
from doneness.system.threads import to_completion
from doneness.system.workspace import Workspace

_ENTRY = Path(__file__).with_name("preload_entry.py")


def can_preload(command: Sequence[str]) -> bool:
    if command[0] != "{python}" and not Path(command[0]).name.startswith(("python", "pypy")):
        return False
    if command[1:2] == ["-m"]:
        return len(command) > 2
    return len(command) > 1 and not command[1].startswith("-")


class Preloader:
    def __init__(
        self,
        name: str,
        command: Sequence[str],
        env: Mapping[str, str],
        varying: Sequence[str],
        folder: Path,
    ) -> None:
        """`env` is the same for every attempt, and the variables named in `varying` are not."""
        self._workspace = Workspace()
        env = {**env, **self._workspace.marker}
        config = {"arguments": command[1:3], "env": env, "varying": varying}
        self._host = ForkHost(
            str(_ENTRY),
            config,
            name=f"the MCP server {name!r}",
            python=command[0],
            env=env,
            cwd=folder,
        )

    async def start(
        self, command: Sequence[str], env: Mapping[str, str], *, stdio: bool, seconds: float
    ) -> "ForkedServer":
        env = {**env, **self._workspace.marker}
        payload = {"arguments": command[1:], "env": env, "stdio": stdio}
        return ForkedServer(await self._host.start(payload, seconds=seconds))

    async def close(self) -> None:
        try:
            await self._host.close()
        finally:
            await to_completion(self._workspace.close)


class ForkedServer:
    def __init__(self, child: Child) -> None:
        self._child = child

    @property
    def pipes(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        return self._child.reader, self._child.writer

    def exit_reason(self) -> str | None:
        try:
            os.kill(self._child.pid, 0)
        except OSError:
            return "it exited"
        return None

    def stderr_tail(self) -> str:
        return self._child.stderr()

    async def stop(self) -> None:
        try:
            # The same warning that a spawned server gets, so that both can save their work.
            if self.exit_reason() is None and signal_group(self._child.pid, force=False):
                await given_time_to_end(self)
        finally:
            await self._child.close()
