"""The program that `system.fork` preloads: some of a dataset's servers, ready to be forked."""

import contextlib
import gc
import importlib
import logging
import os
import runpy
import subprocess
import sys
from collections.abc import Callable

from doneness.core.messages import Json
from doneness.suites.thinkingbox.hosted import typesense
from doneness.suites.thinkingbox.hosted.clock import Clock
from doneness.suites.thinkingbox.hosted.direct import DirectServer, answer_requests

_LIBRARIES = (
    "mcp.server.fastmcp",
    "mcp.server.stdio",
    "fastmcp.server",
    "anyio._backends._asyncio",
)
_FILLED_BYTES = 300_000
_FILLERS: list[object] = []


def preload(config: Json) -> Callable[[Json], None]:
    for library in _LIBRARIES:
        with contextlib.suppress(ImportError):
            importlib.import_module(library)
    # From here on it is the dataset's code, whose folders must stay as they are.
    sys.pycache_prefix = config["bytecode"]
    sys.dont_write_bytecode = False  # Or each child would compile every library that it imports.
    os.environ["PYTHONPYCACHEPREFIX"] = config["bytecode"]
    sys.path[:0] = config["paths"]
    typesense.install()
    clock = Clock()
    servers: dict[str, DirectServer | None] = {}
    for module in config["direct"]:
        # One that fails here is run as any other server is, and then says for itself what is wrong.
        with contextlib.suppress(Exception):
            servers[module] = DirectServer.load(module, clock)
    if servers:
        # The servers log a formatted traceback for each refused call, which nobody would read.
        logging.disable(logging.CRITICAL)
    _fill_gaps()

    def serve(payload: Json) -> None:
        typesense.settings.update(payload["search"])
        clock.set(payload["now"], payload["days_later"])
        if "direct" not in payload:
            _run(payload["command"])
            return
        server = servers.get(payload["direct"])
        if server and payload["shortcut"]:
            server.spare_first_state()
        answer_requests(server)

    return serve


def _fill_gaps() -> None:
    """Use up the heap's scattered free places: a child would copy a page for each one it took."""
    gc.collect()
    for size in (8000, 2000, 600, *range(512, 47, -16)):
        _FILLERS.append([bytes(size - sys.getsizeof(b"")) for _ in range(_FILLED_BYTES // size)])
    _FILLERS.append([float(number) for number in range(_FILLED_BYTES // 32)])


def _run(command: list[str]) -> None:
    """Run a server from its first line, since nothing tells what its import would share."""
    if command[:2] == [sys.executable, "-m"]:
        sys.argv = command[2:]
        sys.path.insert(0, os.getcwd())
        runpy.run_module(command[2], run_name="__main__", alter_sys=True)
    elif command[0] == sys.executable and command[1:] and command[1].endswith(".py"):
        sys.argv = command[1:]
        sys.path.insert(0, os.path.dirname(os.path.abspath(command[1])))
        runpy.run_path(command[1], run_name="__main__")
    else:
        sys.exit(subprocess.call(command))
