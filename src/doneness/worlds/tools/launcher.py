"""Starts one of a world's programs for each attempt, afresh or by forking a preloaded copy."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from doneness.core.errors import InputError
from doneness.system import (
    Preloader,
    ServerProcess,
    SpawnedServer,
    Workspace,
    can_preload,
    clock_moved,
    expand,
    python_for,
    server_environment,
    stand_ins,
)


class Launcher:
    def __init__(
        self,
        title: str,
        command: Sequence[str],
        env: Mapping[str, str],
        folder: Path,
        place: str,
        *,
        preload: bool,
    ) -> None:
        """`title` is what messages call the program. `command` and `env` hold placeholders."""
        if preload and not can_preload(command):
            raise InputError(
                'preload needs a command such as ["{python}", server.py] or '
                '["{python}", -m, module]',
                place,
            )
        self.title = title
        self._command, self._env, self._preload = command, env, preload
        self._folder, self._place = folder, place
        self._fixed = {"python": python_for(folder), "folder": str(folder)}
        self._preloader: Preloader | None = None

    def expand(self, text: str, values: Mapping[str, str]) -> str:
        return expand(text, {**values, **self._fixed}, self._place)

    def filled(self, values: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
        """The command and the environment."""
        command = [self.expand(word, values) for word in self._command]
        return command, {name: self.expand(text, values) for name, text in self._env.items()}

    async def start(
        self,
        values: Mapping[str, str],
        workspace: Workspace,
        *,
        stdio: bool,
        seconds: float,
        days_later: int,
    ) -> ServerProcess:
        command, env = self.filled(values)
        whole = server_environment(env)
        clock = clock_moved(days_later, whole)
        if clock or not self._preload or not hasattr(os, "fork"):
            env = whole | clock
            return await SpawnedServer.start(command, env, self._folder, workspace, stdio=stdio)
        if self._preloader is None:
            unreal = self.filled(stand_ins(values))[1]
            varying = {name: unreal[name] for name, text in self._env.items() if self._varies(text)}
            shared = server_environment({k: v for k, v in env.items() if k not in varying})
            self._preloader = Preloader(self.title, command, shared, varying, self._folder)
        return await self._preloader.start(command, env, stdio=stdio, seconds=seconds)

    def _varies(self, text: str) -> bool:
        try:
            self.expand(text, {})
        except InputError:
            return True
        return False

    async def close(self) -> None:
        preloader, self._preloader = self._preloader, None
        if preloader is not None:
            await preloader.close()
