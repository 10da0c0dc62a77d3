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
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from doneness.core.errors import InputError
from doneness.core.protocols import Setup
from doneness.core.records import Baseline, Schema
from doneness.core.task import fingerprint
from doneness.system import (
    HIDDEN,
    Workspace,
    expand,
    fatal_if_disk_full,
    function_source,
    is_secret,
    module_files,
    source_of,
    to_completion,
    with_local_imports,
    without_passwords,
)
from doneness.worlds.config import DatabaseConfig, WorldConfig, engine_class, require_extra
from doneness.worlds.direct import SuiteAccess
from doneness.worlds.disk_checks import DiskCheckedSandbox
from doneness.worlds.sandbox import SuiteSandbox
from doneness.worlds.services import TaskServices
from doneness.worlds.stores import (
    BackendStore,
    DatabaseStore,
    EngineSettings,
    FileStore,
    Store,
    StoreGroup,
    listing_of,
)
from doneness.worlds.tools import AttemptResources, PythonTools, Server, ToolSource

if TYPE_CHECKING:
    from doneness.worlds.services import Services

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
    stores = (config.database, config.files, config.redis, config.backend, config.capture)
    if not (any(stores) or config.stub_effects):
        cause = "a world needs a database, files, redis, a backend or capture to read from"
        raise InputError(cause, place)
    has_tools = config.all_servers or config.services or config.tools or functions
    if not has_tools and not config.direct_access:
        raise InputError(
            "a world needs a server, servers or tools for the agent to call, or services. For an "
            "agent that works on the database itself, set direct_access: true",
            place,
        )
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
        self._functions = functions
        self._python = PythonTools(config, functions, folder, place)
        servers = [Server(name, one, folder, place) for name, one in config.all_servers.items()]
        self._sources: list[ToolSource] = [*servers, self._python]
        self._stores: StoreGroup | None = None
        self._cleanup = AsyncExitStack()
        for setting, path in self._files():
            if not path.is_file():
                raise InputError(f"world.{setting}: there is no file {path}", place)
        self._seed_folder = None
        if config.files and config.files.seed is not None:
            self._seed_folder = seed = self._path(config.files.seed)
            if not seed.is_dir():
                raise InputError(f"world.files.seed: there is no folder {seed}", place)
            if folder.resolve().is_relative_to(seed.resolve()):
                raise InputError("world.files.seed: the folder must not hold the suite", place)
        self.services: Services | None = None
        if config.services:
            from doneness.worlds import services

            self.services = services.Services(config.services, folder, place)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the settings and of the code and files that they name, without secrets."""
        settings = self._config.model_dump(exclude_defaults=True)
        if (database := self._config.database) and database.has_server:
            settings["database"][database.engine] = HIDDEN
        named = [*settings.get("servers", {}).values(), *settings.get("services", {}).values()]
        for server in [settings.get("server", {}), *named]:
            for values in (server.get("env", {}), server.get("headers", {})):
                values.update({name: HIDDEN for name in values if is_secret(name)})
        paths = [path for _, path in self._files()]
        commands = [server.command for server in self._config.all_servers.values()]
        commands += [one for service in self._config.services.values() for one in service.commands]
        for command in commands:
            words = (word.removeprefix("{folder}/") for word in command)
            paths += [self._folder / word for word in words if word.endswith(_CODE)]
            if command[1:2] == ["-m"]:
                paths += module_files("".join(command[2:3]) + ".__main__", self._folder)
        paths = with_local_imports(paths, self._folder)
        paths += [Path(f"{path}-wal") for path in paths]
        digests = [_digest(path) for path in paths if os.path.isfile(path) and path.stat().st_size]
        digests += [function_source(function) for function in self._functions]
        if self._seed_folder is not None:
            listing = listing_of(self._seed_folder).items()
            digests += [name + (_digest(path) if path.is_file() else "") for name, path in listing]
        digests += [] if self._sql is None else [self._sql]
        return fingerprint(without_passwords(repr(settings)), digests)

    async def schema(self) -> Schema:
        return (await self.baseline(Setup())).schema

    async def baseline(self, setup: Setup) -> Baseline:
        """Starts no server. Bad seeds, settings and given rows raise `InputError`."""
        with fatal_if_disk_full():
            return await (await self._prepare()).baseline(setup.given)

    async def open(self, setup: Setup, *, days_later: int = 0) -> SuiteSandbox:
        with fatal_if_disk_full():
            return await self._open(setup, days_later)

    async def _open(self, setup: Setup, days_later: int) -> SuiteSandbox:
        stores = await self._prepare()
        _ = self._python.tools  # Imported first, so that import-time code runs before any reset.
        async with AsyncExitStack() as stack:
            records = await stores.copy(setup.given, stack)
            scratch = self._workspace.new_folder()
            stack.callback(shutil.rmtree, scratch, ignore_errors=True)
            now = (datetime.now(UTC) + timedelta(days_later)).isoformat(timespec="seconds")
            values = {"scratch": str(scratch), "now": setup.now or now, "folder": str(self._folder)}
            own = setup.config if isinstance(setup.config, TaskServices) else TaskServices()
            services = self.services.session(own, stack) if self.services else None
            values |= services.placeholders if services else {}
            resources = AttemptResources(
                records=records,
                placeholders={**values, **records.placeholders},
                workspace=self._workspace,
                days_later=days_later,
                starting=self._starting,
            )
            direct = SuiteAccess(
                services,
                records.placeholders,
                own.compared,
                is_declared=self._config.direct_access,
            )
            settle = self._config.settle_seconds
            sandbox = DiskCheckedSandbox(resources, stack.pop_all(), settle, direct)
            stack.push_async_callback(sandbox.close)
            sources = [services, *self._sources] if services else self._sources
            await sandbox.start(sources, self._place)
            stack.pop_all()
        return sandbox

    async def close(self) -> None:
        """Stop every process, and remove every file and database, that this world made."""
        self._stores = None
        await self._cleanup.pop_all().aclose()

    async def _prepare(self) -> StoreGroup:
        if self._stores is None:
            async with AsyncExitStack() as stack:
                config, stores = self._config, dict[str, Store]()
                self._workspace = workspace = Workspace()
                stack.push_async_callback(to_completion, workspace.close)
                if config.database:
                    stores["database"] = self._database(config.database, stack)
                if config.files:
                    stores["files"] = FileStore(config.files, self._seed_folder, workspace)
                if config.redis:
                    require_extra("redis", "redis", "Redis", self._place)
                    from doneness.worlds.redis import RedisStore

                    seeds = [self._path(seed) for seed in config.redis.seed]
                    stores["redis"] = RedisStore(config.redis, seeds, workspace, self._place)
                if config.backend:
                    stores["backend"] = BackendStore(config, self._folder, self._place)
                if config.capture:
                    from doneness.worlds.stores import CaptureStore

                    stores["capture"] = CaptureStore(config.capture)
                if self.services:
                    from doneness.worlds.services import StubStore

                    stores["services"] = StubStore(config.stub_effects)
                    stack.push_async_callback(self.services.close)
                for source in self._sources:
                    stack.push_async_callback(source.close)
                # Twenty interpreters starting at once on two cores would all miss their time limit.
                self._starting = asyncio.Semaphore(2 * (os.cpu_count() or 1))
                self._stores = StoreGroup(stores, config, self._place)
                self._cleanup = stack.pop_all()
        return self._stores

    def _database(self, database: DatabaseConfig, stack: AsyncExitStack) -> Store:
        make, text = engine_class(database.engine, self._place), getattr(database, database.engine)
        location = expand(text, {}, self._place) if database.has_server else self._path(text)
        settings = EngineSettings(
            location=location if self._sql is None else self._sql,
            template=database.template and expand(database.template, {}, self._place),
            seeds=[self._path(seed) for seed in database.seed],
            folder=self._folder,
            workspace=self._workspace,
            place=self._place,
        )
        engine = make(settings)
        stack.push_async_callback(to_completion, engine.close)
        return DatabaseStore(engine, self._config, self._place)

    def _path(self, text: str) -> Path:
        return self._folder / os.path.expanduser(expand(text, {}, self._place))

    def _files(self) -> Iterator[tuple[str, Path]]:
        if database := self._config.database:
            if not database.has_server and self._sql is None:
                yield f"database.{database.engine}", self._path(getattr(database, database.engine))
            yield from (("database.seed", self._path(seed)) for seed in database.seed)
        if redis := self._config.redis:
            yield from (("redis.seed", self._path(seed)) for seed in redis.seed)
        if backend := self._config.backend:
            for spec in filter(None, (backend.reset, backend.snapshot, backend.close)):
                yield "backend", source_of(spec, self._folder)
        for name, service in self._config.services.items():
            if service.openapi is not None:
                yield f"services.{name}.openapi", self._folder / service.openapi
        yield from (("tools", source_of(spec, self._folder)) for spec in self._config.tools)


def _digest(path: Path) -> str:
    try:
        if path.suffix.lower() in (*_CODE, ".sql", ".csv", ".tsv", ".redis"):
            # A checkout with Windows line ends is the same suite.
            return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}", str(path)) from None
