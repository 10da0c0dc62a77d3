"""Worlds whose tools are callables and whose seed is SQL text."""

import asyncio
import os

import pytest

from doneness.core.errors import InputError
from doneness.core.protocols import Setup
from doneness.worlds import WorldConfig, build_world
from tests.worlds.kit import ORDERS, REFUND, plain, run


def sql(db, statement: str):
    db.execute(statement)


def test_a_closed_world_works_again_in_another_event_loop(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 1)  # Three servers must queue to start.
    config = WorldConfig(server=plain() | {"prefix": "their_"})
    world = build_world(config, tmp_path, functions=[sql], sql=ORDERS)

    async def use():
        sandboxes = await asyncio.gather(*(world.open(Setup()) for _ in range(3)))
        changes = await run(sandboxes[0], REFUND)
        for closable in [*sandboxes, world]:
            await closable.close()
        return [change.row["status"] for change in changes]

    assert asyncio.run(use()) == asyncio.run(use()) == ["refunded"]


def test_the_fingerprint_follows_the_sql_and_what_the_functions_use(tmp_path):
    def fingerprint(limit=5, rule="n < LIMIT", seed=ORDERS):
        names = {}
        exec(f"LIMIT = {limit}\ndef ok(n): return {rule}\ndef tool(n: int): return ok(n)", names)
        tools = [sql, names["tool"]]
        return build_world(WorldConfig(), tmp_path, functions=tools, sql=seed).fingerprint

    others = fingerprint(limit=6), fingerprint(rule="n > LIMIT"), fingerprint(seed=ORDERS + ";")
    assert len({fingerprint(), fingerprint(), *others}) == 4


@pytest.mark.parametrize(
    ("config", "options", "message"),
    [
        ({}, {"sql": ORDERS}, "needs a server, servers or tools"),
        ({}, {"functions": [sql]}, "needs a database"),
        ({}, {"sql": ORDERS, "functions": [lambda: 1]}, "a function with a name"),
        ({}, {"sql": "\nCREATE TABEL t (a);", "functions": [sql]}, "<sql>:2: .*syntax error"),
        ({"server": {"command": ["server"]}}, {"sql": ORDERS}, "no server is told"),
        ({"database": {"sqlite": "a.sql"}}, {"sql": ORDERS}, "not both"),
    ],
)
async def test_an_incomplete_or_broken_world_is_refused(tmp_path, config, options, message):
    with pytest.raises(InputError, match=message):
        world = build_world(WorldConfig(**config), tmp_path, **options)
        try:
            await world.schema()
        finally:
            await world.close()
