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
_MARK = "doneness-preloading"


def can_preload(command: Sequence[str]) -> bool:
    if command[0] != "{python}" and not Path(command[0]).name.startswith(("python", "pypy")):
        return False
    if command[1:2] == ["-m"]:
        return len(command) > 2
    return len(command) > 1 and not command[1].startswith("-")


def stand_ins(values: Mapping[str, str]) -> dict[str, str]:
    """Placeholder values of the same kinds, which lead nowhere and can be recognised."""

    def stand_in(value: str) -> str:
        scheme, is_url, _ = value.partition("://")
        if is_url:
            return f"{scheme}://{_MARK}:{_MARK}@127.0.0.1:0/{_MARK}"
        return "0" if value.isdigit() else f"{os.devnull}/{_MARK}"

    return {name: value if name == "now" else stand_in(value) for name, value in values.items()}


class Preloader:
    def __init__(
        self,
        title: str,
        command: Sequence[str],
        env: Mapping[str, str],
        varying: Mapping[str, str],
        folder: Path,
    ) -> None:
        """`env` is the same for every attempt, and `varying` has stand-ins for the rest."""
        self._workspace = Workspace()
        env = {**env, **self._workspace.marker}
        config = {"arguments": command[1:], "env": env, "varying": varying, "mark": _MARK}
        self._host = ForkHost(
            str(_ENTRY),
            config,
            name=title,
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
