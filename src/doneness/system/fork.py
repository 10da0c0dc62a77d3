"""Load a Python program once, and give each attempt its own copy of the loaded process.

A program is a module, or a `.py` file, with `preload(config) -> serve`. `preload` runs once and
must leave no thread behind. `serve(payload)` runs in each child, whose standard input and output
lead to a `Child`. Where fork is missing, each child is a new process that does both.
"""

import asyncio
import contextlib
import json
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO

from doneness.core.errors import HarnessError
from doneness.core.messages import Json
from doneness.system.server_process import log_tail
from doneness.system.threads import in_thread

_HOST = Path(__file__).with_name("fork_host.py")
# Run by path, the host would have our `system` folder first on its import path.
_RUN_HOST = "import runpy, sys; sys.path.pop(0); runpy.run_path(sys.argv.pop(1), None, '__main__')"
_LONGEST_LINE = 2**30


def _framed(value: Json) -> bytes:
    data = json.dumps(value).encode()
    return len(data).to_bytes(4, "big") + data


def _new_log() -> IO[bytes]:
    """Make a file for standard error. Unlike a pipe, it needs no draining."""
    if hasattr(os, "memfd_create"):
        return open(os.memfd_create("stderr"), "a+b", buffering=0)
    return tempfile.TemporaryFile("a+b", buffering=0)


class Child:
    """One private copy of the program. It dies when closed, and when our own process does."""

    pid = 0

    def __init__(
        self,
        name: str,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        stderr: Callable[[], str],
        resources: contextlib.AsyncExitStack,
    ) -> None:
        self.name = name
        self.reader = reader
        self.writer = writer
        self.stderr = stderr
        """Gives the end of what the child wrote to standard error."""
        self._resources = resources

    def send(self, value: Json) -> None:
        """Write one line of JSON. If the child is dead, the next read says so."""
        if not self.writer.is_closing():
            self.writer.write(json.dumps(value).encode() + b"\n")

    async def read_line(self, seconds: float | None = None) -> bytes:
        """The next line. A child that is dead, or silent for too long, raises `HarnessError`."""
        try:
            async with asyncio.timeout(seconds):
                line = await self.reader.readline()
        except TimeoutError:
            raise await self._close_with_error(f"did not answer within {seconds:g} s") from None
        except OSError:
            line = b""
        if not line.endswith(b"\n"):
            raise await self._close_with_error("stopped")
        return line

    async def _close_with_error(self, what: str) -> HarnessError:
        said = self.stderr()
        await self.close()
        return HarnessError(f"{self.name} {what}" + (f":\n{said}" if said else ""))

    async def close(self) -> None:
        """Kill the child and whatever it started. Safe to call twice."""
        await self._resources.aclose()


class ForkHost:
    """Starts on first use, and again if it has died. `config` and payloads are JSON."""

    def __init__(
        self,
        entry: str,
        config: Json = None,
        *,
        name: str = "the server",
        python: str = sys.executable,
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
        fork: bool = hasattr(os, "fork"),
    ) -> None:
        """`env` is laid over our own environment. `name` is what messages call the program."""
        self._entry = entry
        self._config = config
        self._name = name
        self._python = python
        self._env = env or {}
        self._cwd = cwd
        self._fork = fork
        self._host: tuple[subprocess.Popen[bytes], socket.socket, IO[bytes]] | None = None
        self._resources = contextlib.ExitStack()

    async def start(self, payload: Json = None, *, seconds: float = 120.0) -> Child:
        """A new child, running `serve(payload)`. `seconds` bounds the wait, loading included."""
        resources = contextlib.AsyncExitStack()
        try:
            child = await (self._forked(resources) if self._fork else self._spawned(resources))
            child.writer.write(_framed(payload))
            child.pid = int(await child.read_line(seconds))
        except BaseException as error:
            await resources.aclose()
            if isinstance(error, OSError):
                raise HarnessError(f"{self._name} could not be started: {error}") from error
            raise
        return child

    def _command(self, mode: str, lifeline: int | str) -> list[str]:
        return [self._python, "-c", _RUN_HOST, str(_HOST), mode, self._entry, str(lifeline)]

    def _running_host(self) -> tuple[socket.socket, IO[bytes]]:
        # Nothing here waits for the program to load: requests queue in the socket until it has.
        if self._host is None or self._host[0].poll() is not None:
            self._resources.close()
            log = self._resources.enter_context(_new_log())
            control, theirs = socket.socketpair()
            self._resources.enter_context(control)
            lifeline, held = os.pipe()
            self._resources.callback(os.close, held)
            with theirs, open(lifeline, "rb"):
                process = subprocess.Popen(
                    self._command("fork", lifeline),
                    stdin=theirs.fileno(),
                    stdout=log,
                    stderr=log,
                    env={**os.environ, **self._env},
                    cwd=self._cwd,
                    pass_fds=[lifeline],
                    start_new_session=True,
                )
            self._host = (process, control, log)
            control.sendall(_framed(self._config))
        return self._host[1:]

    async def _forked(self, resources: contextlib.AsyncExitStack) -> Child:
        control, host_log = self._running_host()
        log = resources.enter_context(_new_log())
        ours, theirs = socket.socketpair()
        resources.enter_context(ours)
        lifeline, held = os.pipe()
        resources.callback(os.close, held)
        # If the host has just died, the child's first read reports it, with the host's stderr.
        with theirs, open(lifeline, "rb"), contextlib.suppress(ConnectionError):
            socket.send_fds(control, [b"f"], [theirs.fileno(), log.fileno(), lifeline])
        reader, writer = await asyncio.open_connection(sock=ours, limit=_LONGEST_LINE)
        resources.callback(writer.transport.abort)

        def stderr() -> str:
            return log_tail(log) if child.pid else log_tail(log) or log_tail(host_log)

        child = Child(self._name, reader, writer, stderr, resources)
        return child

    async def _spawned(self, resources: contextlib.AsyncExitStack) -> Child:
        log = resources.enter_context(_new_log())
        lifeline, held = os.pipe()
        # Windows cannot pass the pipe on. There, a child ends at the end of its input.
        posix = os.name == "posix"
        resources.callback(os.close, held)
        with open(lifeline, "rb"):
            process = await asyncio.create_subprocess_exec(
                *self._command("spawn", lifeline if posix else ""),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env={**os.environ, **self._env},
                cwd=self._cwd,
                pass_fds=[lifeline] if posix else [],
                start_new_session=posix,
                limit=_LONGEST_LINE,
            )
        resources.push_async_callback(_kill, process)
        assert process.stdin and process.stdout
        process.stdin.write(_framed(self._config))
        return Child(self._name, process.stdout, process.stdin, lambda: log_tail(log), resources)

    async def close(self) -> None:
        """Stop the host and the children that it forked."""
        if self._host is None:
            self._resources.close()
            return
        process, control, _ = self._host
        self._host = None
        resources = self._resources.pop_all()
        # Asked to leave, the host first reaps its children, so none lingers as a zombie.
        control.close()
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                await in_thread(lambda: process.wait(1))
        finally:
            resources.close()
            process.kill()
            process.wait()


async def _kill(process: asyncio.subprocess.Process) -> None:
    with contextlib.suppress(ProcessLookupError):
        if os.name == "posix":
            os.killpg(process.pid, 9)
        else:
            process.kill()
    await process.wait()
