import json
import os
import subprocess
import sys

import psutil
import pytest

from tests.worlds.kit import ORDERS, eventually, plain

pytestmark = pytest.mark.mcp

OWNER = """
import asyncio, json, pathlib, sys
from doneness.core.protocols import Setup
from doneness.worlds import WorldConfig, build_world

async def main():
    world = build_world(WorldConfig(**json.loads(input())), pathlib.Path())
    sandbox = await world.open(Setup({"orders": [{"id": 5}]}))
    await sandbox.call("sql", {"statement": "SELECT 1", "keep": True})
    await sandbox.call("start_child", {})
    print(sandbox.placeholders.get("database_name", ""), flush=True)
    input()
    await sandbox.close()
    await world.close()

asyncio.run(main())
"""


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def siblings(bench, name):
    """The databases that were made by the same world as this one."""
    if not name:
        return []
    import psycopg

    with psycopg.connect(bench.database["postgres"]) as admin:
        query = "SELECT datname FROM pg_database WHERE starts_with(datname, %s)"
        return admin.execute(query, [name.rpartition("_")[0]]).fetchall()


@pytest.mark.parametrize(
    ("ending", "preload"),
    [("close", False), ("kill", False), ("kill", True), ("power cut", False)],
)
async def test_no_process_file_or_database_is_left(either, monkeypatch, ending, preload):
    either.write("seed.sql", ORDERS)
    temporary = either.folder / "tmp"
    temporary.mkdir()
    config = {"database": either.database, "server": {**plain(), "preload": preload}}
    with subprocess.Popen(
        [sys.executable, "-c", OWNER],
        cwd=either.folder,
        env={**os.environ, "TMPDIR": str(temporary)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as owner:
        print(json.dumps(config), file=owner.stdin, flush=True)
        name = owner.stdout.readline().strip()
        started = psutil.Process(owner.pid).children(recursive=True)
        assert len(started) >= 3 and os.listdir(temporary)
        assert len(siblings(either, name)) == (3 if name else 0)
        if ending == "close":
            owner.communicate("\n")
        for process in started if ending == "power cut" else ():
            process.kill()
        owner.kill()
    await eventually(lambda: all(map(gone, started)))
    if ending == "power cut":
        monkeypatch.setattr("tempfile.tempdir", str(temporary))
        world = either.world()
        await world.schema()
        await world.close()
    assert os.listdir(temporary) == []
    assert siblings(either, name) == []


async def test_one_world_leaves_anothers_databases_alone(either):
    sandbox = await either.sandbox()
    other = either.world()
    await other.schema()
    await other.close()
    await sandbox.call("sql", {"statement": "DELETE FROM orders"})
    assert len(await sandbox.changes()) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows who started a process")
@pytest.mark.parametrize("preload", [False, True])
async def test_a_child_in_a_session_of_its_own_ends_with_the_world(bench, preload):
    server = plain() | {"command": ["{python}", "daemon.py"], "preload": preload}
    bench.write(
        "daemon.py",
        "import pathlib, runpy, subprocess\n"
        "child = subprocess.Popen(['sleep', '60'], start_new_session=True, stdout=-3, stdin=-3)\n"
        "pathlib.Path('pid').write_text(str(child.pid))\n"
        f"runpy.run_path({plain()['command'][1]!r}, run_name='__main__')\n",
    )
    await bench.sandbox(server=server)
    child = psutil.Process(int((bench.folder / "pid").read_text()))
    await bench.close()
    await eventually(lambda: gone(child), seconds=20)
