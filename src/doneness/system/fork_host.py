"""The process that loads a program once and forks a child for each request.

`fork.py` runs this file by path, perhaps under another project's interpreter, so it imports
nothing but the standard library.
"""

import contextlib
import gc
import importlib
import json
import os
import runpy
import select
import signal
import socket
import sys
import traceback
from collections.abc import Callable
from typing import Any, NoReturn

Serve = Callable[[Any], object]


def hold_lifeline(lifeline: int) -> None:
    """Have this process group killed when the pipe's other end closes, however that comes about.

    The kernel sends the signal, so it needs no thread, which would not survive a fork.
    """
    import fcntl

    def die(*_: object) -> None:
        os.killpg(0, signal.SIGKILL)

    signal.signal(signal.SIGIO, die)
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpgrp())
    if hasattr(fcntl, "F_SETSIG"):
        # Unlike a handler, this also ends a process that is stuck outside Python.
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    watch = select.poll()
    watch.register(lifeline, select.POLLIN)
    if watch.poll(0):
        die()


def read_exactly(count: int) -> bytes:
    data = b""
    while len(data) < count:
        part = os.read(0, count - len(data))
        if not part:
            os._exit(0)
        data += part
    return data


def read_value() -> Any:
    """One JSON value after its length. Unbuffered, since the rest belongs to the program."""
    return json.loads(read_exactly(int.from_bytes(read_exactly(4), "big")))


def preload(entry: str, config: Any) -> Serve:
    names = runpy.run_path(entry) if entry.endswith(".py") else vars(importlib.import_module(entry))
    serve: Serve = names["preload"](config)
    sys.stdout.flush()
    sys.stderr.flush()
    return serve


def run_child(serve: Serve) -> NoReturn:
    status = 0
    try:
        payload = read_value()
        os.write(1, b"%d\n" % os.getpid())
        # The host's own stream remembers that it led to a file, in which one can seek.
        sys.stdout = open(1, "w", encoding="utf-8", closefd=False)  # noqa: SIM115
        serve(payload)
    except SystemExit as stop:
        if isinstance(stop.code, str):
            print(stop.code, file=sys.stderr)
        status = stop.code if isinstance(stop.code, int) else int(stop.code is not None)
    except BaseException:
        traceback.print_exc()
        status = 1
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError, ValueError):
            stream.flush()
    # The exit handlers are the host's: they would remove what other children still use.
    os._exit(status)


def reap(children: dict[int, tuple[int, int]]) -> None:
    """Note how each dead child ended, and only then let its reader see the end of its output."""
    while children:
        pid, status = os.waitpid(-1, os.WNOHANG)
        if not pid:
            return
        if pid not in children:
            continue
        channel, log = children.pop(pid)
        code = os.waitstatus_to_exitcode(status)
        how = f"killed by signal {-code}" if code < 0 else f"exit status {code}"
        with contextlib.suppress(OSError):
            os.write(log, f"({how})\n".encode())
        os.close(log)
        with socket.socket(fileno=channel) as end, contextlib.suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)


def host(serve: Serve) -> None:
    control = socket.socket(fileno=os.dup(0))
    children: dict[int, tuple[int, int]] = {}
    # Without this, a child's first collection would touch, and so copy, every page of the host.
    gc.collect()
    gc.freeze()
    signal.signal(signal.SIGCHLD, lambda *_: reap(children))
    while True:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGCHLD})
        request, descriptors, _, _ = socket.recv_fds(control, 1, 3)
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGCHLD})
        if not request:
            break
        channel, log, lifeline = descriptors
        pid = os.fork()
        if pid:
            children[pid] = (channel, log)
            os.close(lifeline)
            continue
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGCHLD})
        os.setpgid(0, 0)
        hold_lifeline(lifeline)
        control.close()
        for source, target in ((channel, 0), (channel, 1), (log, 2)):
            os.dup2(source, target)
        for pair in (*children.values(), (channel, log)):
            os.close(pair[0])
            os.close(pair[1])
        run_child(serve)
    for pid in children:
        with contextlib.suppress(OSError):
            os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)


def main() -> None:
    mode, entry, lifeline = sys.argv[1:]
    if lifeline:
        hold_lifeline(int(lifeline))
    config = read_value()
    # What a program prints while it loads must not be taken for a reply.
    output = os.dup(1)
    os.dup2(2, 1)
    gc.disable()  # Imports make little garbage, and collecting takes a tenth of their time.
    serve = preload(entry, config)
    gc.enable()
    os.dup2(output, 1)
    os.close(output)
    if mode == "spawn":
        run_child(serve)
    host(serve)
    os._exit(0)


if __name__ == "__main__":
    main()
