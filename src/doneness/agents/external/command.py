"""An agent that is a program: the turn goes to its input, and its output is the reply."""

import asyncio
import contextlib
import json
import os
import shutil
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import ExitStack, asynccontextmanager, closing
from functools import partial
from pathlib import Path
from typing import IO

from doneness.agents.external.turn import REPLY_BYTES, SCRIPTS, Respond, Turn, crash
from doneness.core.errors import FatalError, HarnessError, InputError
from doneness.system import (
    GRACE_SECONDS,
    Workspace,
    check_disk,
    fatal_if_disk_full,
    log_tail,
    python_for,
    read_text,
    signal_group,
    split_command,
)

TRY_AGAIN = 75
"""`EX_TEMPFAIL`: the agent's provider is down, so the attempt is ungraded."""
_STDERR_BYTES = 2000


@asynccontextmanager
async def command_agent(spec: str) -> AsyncIterator[Respond]:
    command = _command(spec)
    with closing(Workspace()) as workspace:
        yield partial(_respond, command, workspace)


def _command(spec: str) -> list[str]:
    try:
        words = split_command(spec.removeprefix("command:"))
    except ValueError as error:
        raise InputError(f"cannot read the command ({str(error).lower()})", spec) from None
    if not words:
        raise InputError("write command:PROGRAM ARGUMENTS", spec)
    program = shutil.which(words[0].replace("{python}", python_for(Path.cwd())))
    if program is None:
        cause = "is not executable" if Path(words[0]).exists() else "is no program on the PATH"
        raise InputError(f"{words[0]} {cause}", spec)
    script = words[1] if len(words) > 1 and not words[1].startswith("-") else ""
    if script.endswith(SCRIPTS) and not Path(script).exists():
        raise InputError(f"there is no file {script}", spec)
    return [program, *words[1:]]


async def _respond(command: Sequence[str], workspace: Workspace, turn: Turn) -> str:
    with fatal_if_disk_full(), ExitStack() as stack:
        # Files, not pipes: a child that the agent leaves behind would hold a pipe open.
        given, out, log = (stack.enter_context(tempfile.TemporaryFile()) for _ in range(3))
        given.write(json.dumps(turn.to_json()).encode() + b"\n")
        given.seek(0)
        usage = workspace.folder / f"{turn.conversation_id}.usage"
        stack.callback(_take_usage, usage, turn)
        env = {"PYTHONUTF8": "1", **os.environ, **_variables(turn, usage), **workspace.marker}
        try:
            process = await asyncio.create_subprocess_exec(
                *command, stdin=given, stdout=out, stderr=log, env=env, start_new_session=True
            )
        except (BlockingIOError, MemoryError) as error:
            raise HarnessError(f"cannot start the agent: {error}") from error
        except OSError as error:
            raise InputError(f"cannot run it ({error.strerror})", command[0]) from None
        status = await _supervised(process, workspace, out)
        stderr = log_tail(log, _STDERR_BYTES)
        check_disk()  # The reply may have been cut short.
        if status == TRY_AGAIN:
            raise HarnessError(f"the agent asked to be tried again. {stderr}".strip())
        if status != 0:
            fate = f"exited with status {status}" if status > 0 else f"died of signal {-status}"
            raise crash(f"The agent {fate}. {stderr}".strip())
        out.seek(0)
        return out.read(REPLY_BYTES).decode("utf-8-sig", errors="replace").strip()


def _variables(turn: Turn, usage: Path) -> dict[str, str]:
    told = turn.to_json()
    each = {
        f"DONENESS_SERVICE_{name.upper().replace('-', '_')}": url
        for name, url in turn.services.items()
    }
    each |= {f"DONENESS_{name.upper()}": where for name, where in told["stores"].items()}
    return each | {
        "DONENESS_MCP_URL": turn.mcp_url,
        "DONENESS_SERVICES": json.dumps(turn.services),
        "DONENESS_CONTEXT": json.dumps(turn.context),
        "DONENESS_DATABASE": told["database"] or "",
        "DONENESS_USAGE_FILE": str(usage),
        "TRACEPARENT": turn.traceparent,
    }


def _take_usage(path: Path, turn: Turn) -> None:
    if not path.exists():
        return
    lines = read_text(path).splitlines()
    path.unlink()
    try:
        turn._usage.reports += [json.loads(line) for line in lines if line.strip()]
    except ValueError:
        raise FatalError("each line of DONENESS_USAGE_FILE must be one JSON object") from None


async def _supervised(
    process: asyncio.subprocess.Process, workspace: Workspace, out: IO[bytes]
) -> int:
    """Wait for the exit status, and then stop every process that the agent started."""
    workspace.watch(process.pid)
    try:
        while True:
            await _wait(process, 0.5)
            if os.fstat(out.fileno()).st_size > REPLY_BYTES:
                raise crash(f"The agent's reply is longer than {REPLY_BYTES:,} bytes.")
            if process.returncode is not None:
                return process.returncode
    finally:
        try:
            if signal_group(process.pid, force=False):
                await _wait(process, GRACE_SECONDS)
        finally:
            signal_group(process.pid, force=True)
            workspace.forget(process.pid)
        await _wait(process, GRACE_SECONDS)


async def _wait(process: asyncio.subprocess.Process, seconds: float) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await process.wait()
