"""The world that a suite file describes."""

import asyncio
import hashlib
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import AsyncExitStack
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from doneness.core.errors import HarnessError, InputError
from doneness.core.protocols import Setup
from doneness.core.records import Baseline, Schema
from doneness.core.task import fingerprint
from doneness.system import (
    HIDDEN,
    Workspace,
    expand,
    function_source,
    is_secret,
    module_files,
    source_of,
    with_local_imports,
    without_passwords,
)
from doneness.worlds.config import WorldConfig
from doneness.worlds.queries import require_postgres
from doneness.worlds.sandbox import SuiteSandbox
from doneness.worlds.sqlite import SqliteEngine
from doneness.worlds.stores import (
    CAPTURE_TABLES,
    BackendStore,
    Capture,
    DatabaseStore,
    Engine,
    Store,
)
from doneness.worlds.tools import FunctionTool, Server, as_tool, load_tools

__all__ = ["SuiteWorld", "WorldConfig", "build_world"]

_NO_ROWS = Setup()
_CODE = (".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".php", ".go", ".sh", ".jar")


def build_world(
    config: WorldConfig,
    folder: Path,
    place: str | None = None,
    *,
    functions: Sequence[Callable[..., Any]] = (),
    sql: str | None = None,
) -> "SuiteWorld":
    """Make a world without starting anything. Error messages name `place` as the config's source.

    `functions` are further tools. `sql` is a script that makes a SQLite database, and stands in
    for `config.database`.
    """
    place = place or str(folder / "suite.yaml")
    if sql is not None:
        if config.database is not None:
            raise InputError("give the database as SQL text or as a setting, not both", place)
        try:
            config = WorldConfig.model_validate(vars(config) | {"database": {"sqlite": "<sql>"}})
        except ValidationError as error:
            raise InputError(str(error.errors()[0]["ctx"]["error"]), place) from None
    if config.database is None and config.backend is None and not config.capture:
        raise InputError("a world needs a database, a backend or capture to read from", place)
    if not config.all_servers and not config.tools and not functions:
        raise InputError("a world needs a server, servers or tools for the agent to call", place)
    return SuiteWorld(config, folder.absolute(), place, functions=functions, sql=sql)


class SuiteWorld:
    """A world's stores and tool sources. After `close` it can be used again, in any event loop."""

    def __init__(
        self,
        config: WorldConfig,
        folder: Path,
        place: str,
        *,
        functions: Sequence[Callable[..., Any]],
        sql: str | None,
    ) -> None:
        self._config, self._folder, self._place, self._sql = config, folder, place, sql
        self._given_tools = [as_tool(function, place) for function in functions]
        self._servers = [Server(n, c, folder, place) for n, c in config.all_servers.items()]
        self._prepared: tuple[Workspace, Store] | None = None
        for setting, path in self._files():
            if not path.is_file():
                raise InputError(f"world.{setting}: there is no file {path}", place)

    @cached_property
    def fingerprint(self) -> str:
        """Of the settings and of the files that they name. No secret goes into it."""
        settings = self._config.model_dump(exclude_defaults=True)
        if "postgres" in settings.get("database", {}):
            settings["database"]["postgres"] = HIDDEN
        for server in [settings.get("server", {}), *settings.get("servers", {}).values()]:
            for values in (server.get("env", {}), server.get("headers", {})):
                values.update({name: HIDDEN for name in values if is_secret(name)})
        paths = [path for _, path in self._files()]
        for server in self._config.all_servers.values():
            words = (word.removeprefix("{folder}/") for word in server.command)
            paths += [self._folder / word for word in words if word.endswith(_CODE)]
            if server.command[1:2] == ["-m"]:
                paths += module_files("".join(server.command[2:3]) + ".__main__", self._folder)
        paths = with_local_imports(paths, self._folder)
        paths += [Path(f"{path}-wal") for path in paths]
        digests = [_digest(path) for path in paths if os.path.isfile(path) and path.stat().st_size]
        digests += [function_source(tool.function) for tool in self._given_tools]
        digests += [] if self._sql is None else [self._sql]
        return fingerprint(without_passwords(repr(settings)), digests)

    async def schema(self) -> Schema:
        return (await self.baseline(_NO_ROWS)).schema

    async def baseline(self, setup: Setup) -> Baseline:
        """Starts no server. Bad seeds, settings and given rows raise `InputError`."""
        return await self._prepare()[1].baseline(setup)

    async def open(self, setup: Setup, *, days_later: int = 0) -> SuiteSandbox:
        workspace, source = self._prepare()
        functions = self._functions
        async with AsyncExitStack() as stack:
            copy = await source.copy(setup)
            stack.push_async_callback(copy.close)
            capture = Capture()
            await capture.start(self._config.capture, stack)
            scratch = workspace.new_folder()
            stack.callback(shutil.rmtree, scratch, ignore_errors=True)
            now = (datetime.now(UTC) + timedelta(days_later)).isoformat(timespec="seconds")
            values = {"scratch": str(scratch), "now": setup.now or now, "folder": str(self._folder)}
            values |= {**copy.placeholders, **capture.placeholders}
            sandbox = SuiteSandbox(copy, capture, values, self._config.settle_seconds)
            sandbox.resources = stack.pop_all()
        try:
            for server in self._servers:
                async with self._starting:
                    client = await server.connect(values, workspace, sandbox.servers, days_later)
                sandbox.add_server(client, server.prefix, self._place)
            for tool in functions:
                sandbox.add_function(tool, self._place)
            if not sandbox.tools:
                raise HarnessError("the world's MCP servers list no tools")
            await sandbox.begin()
        except BaseException:
            await sandbox.close()
            raise
        return sandbox

    async def close(self) -> None:
        """Stop every process, and remove every file and database, that this world made."""
        prepared, self._prepared = self._prepared, None
        async with AsyncExitStack() as stack:
            if prepared is not None:
                stack.push_async_callback(asyncio.to_thread, prepared[0].close)
                stack.push_async_callback(prepared[1].close)
            for server in self._servers:
                stack.push_async_callback(server.close)

    @cached_property
    def _functions(self) -> list[FunctionTool]:
        loaded = [tool for spec in self._config.tools for tool in load_tools(spec, self._folder)]
        return loaded + self._given_tools

    def _prepare(self) -> tuple[Workspace, Store]:
        if self._prepared is None:
            config, workspace = self._config, Workspace()
            captured: Schema = {name: CAPTURE_TABLES[name] for name in config.capture}
            source: Store
            try:
                if config.database is None:
                    source = BackendStore(config, captured, self._folder, self._place)
                else:
                    source = DatabaseStore(self._engine(workspace), config, captured, self._place)
            except BaseException:
                workspace.close()
                raise
            self._prepared = workspace, source
            # Twenty interpreters that start at once on two cores would all miss their time limit.
            self._starting = asyncio.Semaphore(2 * (os.cpu_count() or 1))
        return self._prepared

    def _engine(self, workspace: Workspace) -> Engine:
        database = self._config.database
        assert database is not None
        seeds = [self._path(seed) for seed in database.seed]
        if database.sqlite is not None:
            origin = self._path(database.sqlite) if self._sql is None else self._sql
            return SqliteEngine(origin, seeds, self._folder, workspace)
        require_postgres(self._place)
        from doneness.worlds.postgres import PostgresEngine

        url = expand(database.postgres or "", {}, self._place)
        template = database.template and expand(database.template, {}, self._place)
        return PostgresEngine(url, template, seeds, workspace, self._place)

    def _path(self, text: str) -> Path:
        return self._folder / os.path.expanduser(expand(text, {}, self._place))

    def _files(self) -> Iterator[tuple[str, Path]]:
        if database := self._config.database:
            if database.sqlite is not None and self._sql is None:
                yield "database.sqlite", self._path(database.sqlite)
            yield from (("database.seed", self._path(seed)) for seed in database.seed)
        if backend := self._config.backend:
            for spec in filter(None, (backend.reset, backend.snapshot, backend.close)):
                yield "backend", source_of(spec, self._folder)
        yield from (("tools", source_of(spec, self._folder)) for spec in self._config.tools)


def _digest(path: Path) -> str:
    try:
        if path.suffix.lower() in (*_CODE, ".sql", ".csv", ".tsv"):
            # A checkout with Windows line ends is the same suite.
            return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}", str(path)) from None
