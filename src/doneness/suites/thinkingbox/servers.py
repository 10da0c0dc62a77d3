"""A dataset's `servers.yaml`, and the preloaded processes that its servers are forked from."""

import hashlib
import os
import re
import sys
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel

from doneness.core.errors import InputError
from doneness.core.messages import Json
from doneness.core.names import unknown
from doneness.suites import extras
from doneness.suites.thinkingbox.dataset import Dataset
from doneness.suites.thinkingbox.files import Yaml, cache_folder
from doneness.suites.thinkingbox.links import ChildProcess, DirectLink, Link, McpLink, ask
from doneness.system import Child, ForkHost, Secrets

_PROGRAM = "doneness.suites.thinkingbox.hosted.program"
_EXTRA = ("fastmcp", "time_machine", "odata_query", "sqlparse", "dateutil")
_VARIABLE = re.compile(r"\{env\[(\w+)\]\}")
_NOT_CODE = frozenset({"__pycache__", "node_modules", "tests", "build"})


def require_extra() -> None:
    extras.require_extra("thinkingbox", _EXTRA, needed_by="ThinkingBox datasets")


class _Server(BaseModel):
    type: str = "mcp-process"
    command: list[str] = []
    env: dict[str, str] = {}
    cwd: str | None = None
    endpoint: str | None = None
    headers: dict[str, str] = {}
    transport: str | None = None
    credential: Json = None

    def unsupported(self) -> str | None:
        if self.type not in ("mcp-process", "mcp-remote"):
            return f"the type {self.type!r} is not supported; use mcp-process or mcp-remote"
        if self.type == "mcp-process":
            return None if self.command else "a command is required"
        if self.credential:
            return "a server's credential is not supported; put a token in its headers"
        if self.transport not in (None, "streamable-http"):
            return f"the transport {self.transport!r} is not supported; use streamable-http"
        return None if self.endpoint else "an endpoint is required"


class _ServersFile(BaseModel):
    servers: dict[str, _Server] = {}


class Servers:
    def __init__(
        self, dataset: Dataset, file: str | None, used: Collection[str], direct: bool
    ) -> None:
        """`used` names the servers that are worth loading ahead."""
        self._checkout = dataset.checkout
        self._used = used
        self._direct = direct
        roots = (dataset.root, dataset.checkout)
        usual = [root / folder / "servers.yaml" for root in roots for folder in ("servers", "")]
        path = Path(file) if file else next(filter(Path.is_file, usual), None)
        if path is None:
            raise InputError("found no servers.yaml; name it with --tb-servers", str(roots[1]))
        self._source = Yaml.read(path.absolute())
        self._servers = self._source.parse(_ServersFile).servers
        self._folder = self._source.path.parent
        self._hosts: dict[Json, ForkHost] = {}
        self._modules: dict[str, str | None] = {}
        self._descriptions: dict[str, Json] = {}

    @cached_property
    def _paths(self) -> list[Path]:
        """Their packages are imported where they lie, so that nothing has to be installed."""
        return [self._folder, *sorted(p.parent for p in self._folder.glob("*/pyproject.toml"))]

    def check(self, name: str, place: str) -> None:
        if name == "cloud_drive" and name not in self._servers:
            raise InputError("the framework's own server cloud_drive is not supported", place)
        if name not in self._servers:
            cause = unknown("server", name, self._servers)
            raise InputError(f"{cause} (in {self._source.path})", place)
        if problem := self._servers[name].unsupported():
            raise InputError(f"{name}: {problem}", self._source.place("servers", name))
        self._command(name)

    def digest(self, name: str) -> str:
        """Of how the server starts, and of its code and data where they are in the checkout."""
        server = self._servers.get(name, _Server())
        digest = hashlib.sha256(repr((server.command, server.endpoint)).encode())
        for file in self._files(server):
            digest.update(file.read_bytes())
        return digest.hexdigest()

    def _files(self, server: _Server) -> Iterator[Path]:
        scripts = (self._cwd(server) / part for part in server.command if part.endswith(".py"))
        yield from filter(Path.is_file, scripts)
        if module := self._module_file(server):
            top = server.command[2].split(".")[0]
            package = next((p for p in reversed(module.parents) if self._is_top(p, top)), None)
            yield from _code_in(package) if package else [module]

    def _is_top(self, folder: Path, name: str) -> bool:
        return folder.name == name and folder.parent in self._paths

    def _module_file(self, server: _Server) -> Path | None:
        match server.command:
            case ["{python}", "-m", module]:
                files = (path / f"{module.replace('.', '/')}.py" for path in self._paths)
                return next(filter(Path.is_file, files), None)
        return None

    def _direct_module(self, name: str) -> str | None:
        """Only a server of the benchmark's kind may be imported once for many attempts."""
        if name not in self._modules:
            server = self._servers[name]
            file = self._module_file(server) if self._direct else None
            fits = file is not None and b"SandboxToolsSystem" in file.read_bytes()
            self._modules[name] = server.command[2] if fits else None
        return self._modules[name]

    def _cwd(self, server: _Server) -> Path:
        return self._checkout / (server.cwd or "")

    def _command(self, name: str) -> list[str]:
        try:
            parts = self._servers[name].command
            return [part.format(python=sys.executable, env=os.environ) for part in parts]
        except (LookupError, ValueError, AttributeError) as error:
            cause = f"{name}: the command needs {error}, which is not set"
            raise InputError(cause, self._source.place("servers", name, "command")) from None

    def _host_key(self, name: str) -> Json:
        server = self._servers[name]
        return tuple(server.env.items()), server.cwd, self._direct_module(name) is None

    def _host(self, name: str) -> ForkHost:
        key = self._host_key(name)
        if key not in self._hosts:
            server = self._servers[name]
            alike = [n for n in self._used if n in self._servers and self._host_key(n) == key]
            config = {
                "direct": [module for n in alike if (module := self._direct_module(n))],
                "paths": [str(path) for path in self._paths],
                "bytecode": str(cache_folder() / "bytecode"),
            }
            env = {
                "THINKINGBOX_DATA": os.environ.get("THINKINGBOX_DATA", str(self._checkout)),
                "FASTMCP_CHECK_FOR_UPDATES": "off",
                "FASTMCP_LOG_LEVEL": "WARNING",
                **server.env,
            }
            self._hosts[key] = ForkHost(
                _PROGRAM, config, name="the tool server", env=env, cwd=self._cwd(server)
            )
        return self._hosts[key]

    async def _start(self, name: str, payload: Json) -> Child:
        """What a server says as it dies goes into the results, so its keys are taken out."""
        server = self._servers[name]
        passed = {n: os.environ.get(n, "") for n in _VARIABLE.findall(" ".join(server.command))}
        secrets = Secrets.among(server.command, passed | server.env)
        child = await self._host(name).start(payload)
        as_written = child.stderr
        child.stderr = lambda: secrets.hide(as_written())
        return child

    async def connect(self, name: str, surroundings: Json, shortcut: bool) -> Link:
        """A fresh copy of the server. `surroundings` are its clock and its search.

        With `shortcut`, it will not be asked for its effects.
        """
        module = self._direct_module(name)
        if module is not None:
            payload = {**surroundings, "direct": module, "shortcut": shortcut}
            child = await self._start(name, payload)
            if name not in self._descriptions:
                self._descriptions[name] = await ask(child, "describe")
            if self._descriptions[name] is not None:
                return DirectLink(child, self._descriptions[name])
            await child.close()
            self._modules[name] = None
        return await self._by_mcp(name, surroundings)

    async def _by_mcp(self, name: str, surroundings: Json) -> McpLink:
        from doneness.mcp import McpClient

        server, child = self._servers[name], None
        if server.type == "mcp-remote":
            client = McpClient(name, url=server.endpoint, headers=server.headers)
        else:
            child = await self._start(name, {**surroundings, "command": self._command(name)})
            client = McpClient(name, process=ChildProcess(child))
        link = McpLink(client, child)
        try:
            await client.connect()
        except BaseException:
            await link.close()
            raise
        return link

    async def close(self) -> None:
        while self._hosts:
            await self._hosts.popitem()[1].close()


def _code_in(package: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(package):
        folders[:] = sorted(f for f in folders if f not in _NOT_CODE and not f.startswith("."))
        yield from (Path(parent, f) for f in sorted(files) if f.endswith((".py", ".json")))
