"""The program that `worlds.fork` preloads: some of a dataset's servers, ready to be forked."""

import contextlib
import importlib
import os
import runpy
import subprocess
import sys
from collections.abc import Callable

from doneness.core.messages import Json
from doneness.thinkingbox.hosted import typesense
from doneness.thinkingbox.hosted.clock import Clock
from doneness.thinkingbox.hosted.direct import DirectServer, answer_requests

_LIBRARIES = (
    "mcp.server.fastmcp",
    "mcp.server.stdio",
    "fastmcp.server",
    "anyio._backends._asyncio",
)


def preload(config: Json) -> Callable[[Json], None]:
    for library in _LIBRARIES:
        with contextlib.suppress(ImportError):
            importlib.import_module(library)
    # From here on it is the dataset's code, whose folders must stay as they are.
    sys.pycache_prefix = config["bytecode"]
    os.environ["PYTHONPYCACHEPREFIX"] = config["bytecode"]
    sys.path[:0] = config["paths"]
    typesense.install()
    servers: dict[str, DirectServer | None] = {}
    for module in config["direct"]:
        # One that fails here is run as any other server is, and then says for itself what is wrong.
        with contextlib.suppress(Exception):
            servers[module] = DirectServer.load(module)

    def serve(payload: Json) -> None:
        typesense.settings.update(payload["search"])
        clock = Clock(payload["now"], payload["days_later"])
        if "direct" not in payload:
            _run(payload["command"])
        else:
            answer_requests(servers.get(payload["direct"]), clock)

    return serve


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
