from contextlib import AsyncExitStack

import pytest

from doneness.core.protocols import Setup
from doneness.worlds import WorldConfig, build_world
from tests.support.mysql import mysql_url  # noqa: F401
from tests.support.postgres import postgres_url  # noqa: F401
from tests.worlds.kit import ORDERS, SQL_TOOL


class Bench:
    """Builds worlds in a temporary folder, and closes them."""

    def __init__(self, folder, stack):
        self.folder, self._stack = folder, stack
        self.database = {"sqlite": "seed.sql"}
        self.serial = "INTEGER PRIMARY KEY"
        self.write("tools.py", SQL_TOOL)

    def write(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def world(self, seed=ORDERS, csv=(), **config):
        self.write("seed.sql", seed.replace("INTEGER PRIMARY KEY", self.serial))
        database = {**self.database, "seed": [*self.database.get("seed", ()), *csv]}
        config.setdefault("database", None if "backend" in config else database)
        if not config.keys() & {"server", "servers"}:
            config.setdefault("tools", "tools.py")
        world = build_world(WorldConfig(**config), self.folder)
        self._stack.push_async_callback(world.close)
        return world

    async def open(self, world, given=None, **options):
        sandbox = await world.open(Setup(given or {}), **options)
        self._stack.push_async_callback(sandbox.close)
        return sandbox

    async def close(self):
        await self._stack.aclose()

    async def sandbox(self, seed=ORDERS, given=None, **config):
        return await self.open(self.world(seed, **config), given)


@pytest.fixture
async def bench(tmp_path):
    async with AsyncExitStack() as stack:
        yield Bench(tmp_path, stack)


@pytest.fixture
def postgres(bench, postgres_url):  # noqa: F811
    bench.database = {"postgres": postgres_url, "seed": ["seed.sql"]}
    bench.serial = "serial PRIMARY KEY"
    return bench


@pytest.fixture
def mysql(bench, mysql_url):  # noqa: F811
    bench.database = {"mysql": mysql_url, "seed": ["seed.sql"]}
    bench.serial = "INTEGER AUTO_INCREMENT PRIMARY KEY"
    return bench


@pytest.fixture(params=["sqlite", "postgres", "mysql"])
def each(request, bench):
    return bench if request.param == "sqlite" else request.getfixturevalue(request.param)


@pytest.fixture(params=["sqlite", "postgres"])
def either(request, bench):
    return request.getfixturevalue("postgres") if request.param == "postgres" else bench
