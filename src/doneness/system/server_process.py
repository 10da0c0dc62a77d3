"""Starts and stops a server process, and gives its pipes, exit status and stderr."""

import asyncio
import contextlib
import os
import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Protocol, Self

from doneness.core.errors import HarnessError
from doneness.system.reaper import GRACE_SECONDS, signal_group
from doneness.system.workspace import Workspace

LINE_LIMIT = 256 * 2**20
"""The most bytes in one message from a server."""

# The rest of the environment stays out: it may hold the address of a real database, and keys.
_INHERITED = (
    *("PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "TMPDIR", "TZ", "LANG", "LC_ALL"),
    *("LC_CTYPE", "LD_LIBRARY_PATH", "PYTHONPATH", "VIRTUAL_ENV", "NODE_PATH", "JAVA_HOME"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "APPDATA", "LOCALAPPDATA", "PATHEXT"),
    *("SYSTEMROOT", "SYSTEMDRIVE", "TEMP", "TMP", "USERNAME", "USERPROFILE", "COMSPEC"),
)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def server_environment(own: Mapping[str, str]) -> dict[str, str]:
    return {name: os.environ[name] for name in _INHERITED if name in os.environ} | dict(own)


def log_tail(log: IO[bytes], size: int = 4000) -> str:
    """The last `size` bytes of a process's log, as text."""
    if log.closed:
        return ""
    start = log.seek(max(0, log.seek(0, os.SEEK_END) - size))
    text = _COLOUR.sub("", log.read().decode(errors="replace"))
    # A cut word may be the end of a secret, which could no longer be recognised and hidden.
    return (text.split(maxsplit=1)[-1] if start and text.strip() else text).strip()


class ServerProcess(Protocol):
    @property
    def pipes(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        """Its standard output and input."""

    def exit_reason(self) -> str | None:
        """How it ended, or None while it runs."""

    def stderr_tail(self) -> str:
        """The end of its standard error."""

    async def stop(self) -> None:
        """End it and whatever it started."""


async def ended(process: ServerProcess, pause: float = 0.1) -> None:
    # Polled, because asyncio's own wait also waits for pipes that a grandchild may hold open.
    while process.exit_reason() is None:
        await asyncio.sleep(pause)


async def given_time_to_end(process: ServerProcess) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(GRACE_SECONDS):
            await ended(process, 0.005)


class SpawnedServer:
    """A program in a process group of its own, which the workspace stops if we die first."""

    def __init__(
        self, process: asyncio.subprocess.Process, log: IO[bytes], workspace: Workspace
    ) -> None:
        self._process = process
        self._log = log
        self._workspace = workspace
        workspace.watch(process.pid)

    @classmethod
    async def start(
        cls,
        command: Sequence[str],
        env: Mapping[str, str],
        folder: Path,
        workspace: Workspace,
        *,
        stdio: bool = True,
    ) -> Self:
        program = command[0]
        if not os.path.dirname(program):
            # Windows would not find `npx`, which is `npx.cmd` there.
            program = shutil.which(program, path=env.get("PATH")) or program
        # A file without a name: no crash leaves it behind, and no server blocks on it.
        log = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        try:
            process = await asyncio.create_subprocess_exec(
                program,
                *command[1:],
                env={**env, **workspace.marker},
                cwd=folder,
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE if stdio else log,
                stderr=log,
                limit=LINE_LIMIT,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            log.close()
            raise HarnessError(f"cannot run {command[0]}: {error}") from error
        return cls(process, log, workspace)

    @property
    def pipes(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        assert self._process.stdout is not None and self._process.stdin is not None
        return self._process.stdout, self._process.stdin

    def exit_reason(self) -> str | None:
        status = self._process.returncode
        if status is None:
            return None
        if status < 0:
            return f"it was killed by signal {-status}"
        return f"it exited with status {status}"

    def stderr_tail(self) -> str:
        return log_tail(self._log, 3000)

    async def stop(self) -> None:
        if self._log.closed:
            return
        self._log.close()
        assert self._process.stdin is not None
        self._process.stdin.close()
        try:
            signal_group(self._process.pid, force=False)
            await given_time_to_end(self)
        finally:
            signal_group(self._process.pid, force=True)
            self._workspace.forget(self._process.pid)
        await given_time_to_end(self)
        self._process._transport.close()  # type: ignore[attr-defined]
