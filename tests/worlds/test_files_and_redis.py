import asyncio
import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from pydantic import ValidationError

from doneness.core.errors import FatalError, InputError
from doneness.core.protocols import Setup
from tests.support.mysql import require
from tests.worlds.kit import eventually, plain, sides

TOOLS = """
import pathlib, shlex, redis

def redis_do(sandbox, line: str):
    with redis.from_url(sandbox["redis"]) as client:
        return str(client.execute_command(*shlex.split(line)))

def write(sandbox, path: str, text: str):
    pathlib.Path(sandbox["files"], path).write_text(text)
"""
SEED = """# Stock and carts
SET stock:mug 5
HSET cart:7 item "blue mug" qty 2
SET session:1 abc EX 3600
"""


@pytest.fixture
def both(bench):
    require("redis", "redis-server")
    bench.write("tools.py", TOOLS)
    bench.write("seed.redis", SEED)
    (bench.folder / "docs/empty").mkdir(parents=True)
    (bench.folder / "docs/old").mkdir()
    bench.write("docs/old/a.txt", "Zoë\r\n")
    return bench


async def do(sandbox, *lines):
    for line in lines:
        assert (await sandbox.call("redis_do", {"line": line})).error is None
    return {change.row["key"]: change.after for change in await sandbox.changes()}


async def test_every_type_of_key_is_given_and_read(both):
    values = {"string": {"a": [1]}, "hash": {"n": 2, "zip": "02139"}, "list": ["b", "a", 1.5]}
    values |= {"set": ["a", "b"], "zset": {"a": 1.5}, "stream": [{"n": 1}, {"n": 2}]}
    rows = [{"key": t, "type": t, "value": v, "expires": False, "db": 3} for t, v in values.items()]
    sandbox = await both.sandbox(given={"redis": rows}, database=None, redis={})
    assert sandbox.baseline.records["redis"] == [
        row | {"expiry_moved": None} for row in sorted(rows, key=lambda row: row["key"])
    ]
    assert await sandbox.changes() == []
    assert (await do(sandbox, "SET n 1 EX 60"))["n"]["expires"] is True


async def test_a_key_that_runs_out_is_not_the_agents_deletion(both):
    both.write("brief.redis", "SET brief 1 PX 300")
    sandbox = await both.sandbox(redis={"seed": ["seed.redis", "brief.redis"]})
    await asyncio.sleep(0.35)
    assert await do(sandbox, "DEL session:1") == {"session:1": None}


async def test_an_expiry_that_is_moved_is_a_change(both):
    sandbox = await both.sandbox(redis={"seed": "seed.redis"})
    for seconds, moved in ((600, "sooner"), (7200, "later")):
        changed = await do(sandbox, f"EXPIRE session:1 {seconds}", "CLIENT KILL TYPE normal")
        assert changed["session:1"]["expiry_moved"] == moved


async def test_seeds_are_read_as_redis_cli_and_the_server_read_them(both, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(both.folder))
    both.write("a.redis", '\ufeffSET a "Zo\\xc3\\xab\\n"\r\nSELECT 2\r\nSET b \'x "y"\'\r\n')
    first = await both.sandbox(database=None, redis={"seed": "a.redis"})
    rows = first.baseline.records["redis"]
    assert [(row["db"], row["value"]) for row in rows] == [(0, "Zoë\n"), (2, 'x "y"')]
    await do(first, "SAVE")
    (saved,) = both.folder.glob("doneness-world-*/*/dump.rdb")
    both.write("dump.rdb", snapshot := saved.read_bytes())
    second = await both.sandbox(database=None, redis={"seed": "dump.rdb"})
    assert second.baseline.records["redis"] == rows
    assert await do(second, "FLUSHALL", "SAVE") == {"a": None, "b": None}
    assert (both.folder / "dump.rdb").read_bytes() == snapshot
    both.write("dump.rdb", snapshot[:-20])
    with pytest.raises(FatalError, match=r"did not start from .*dump\.rdb"):
        await both.sandbox(redis={"seed": "dump.rdb"})


async def test_a_table_of_the_same_name_is_refused_until_the_store_is_renamed(both):
    seed = "CREATE TABLE files (a TEXT)"
    with pytest.raises(InputError, match="both have a table 'files'"):
        await both.world(seed, files={}).schema()
    given = {"disk": [{"path": "a"}], "files": [{"a": "b"}]}
    records = (await both.sandbox(seed, given, files={"table": "disk"})).baseline.records
    assert (records["disk"][0]["path"], records["files"]) == ("a", [{"a": "b"}])


async def test_what_is_missing_is_named(both, monkeypatch):
    (both.folder / "docs/old/up").symlink_to(both.folder / "docs")
    monkeypatch.setitem(sys.modules, "pymysql", None)
    for config, message in (
        ({"files": {"seed": "gone"}}, "there is no folder"),
        ({"files": {"seed": "."}}, "must not hold the suite"),
        ({"files": {"seed": "docs"}}, "old/up: this link leads to a folder that holds it"),
        ({"redis": {"seed": "gone.redis"}}, "there is no file"),
        ({"redis": {"program": "no-such-server"}}, "there is no program no-such-server"),
        ({"database": {"mysql": "mysql://a", "template": "b"}}, r"install 'doneness\[mysql\]'"),
    ):
        with pytest.raises(InputError, match=message):
            await both.world(**config).schema()
    monkeypatch.setitem(sys.modules, "redis", None)
    with pytest.raises(InputError, match=r"install 'doneness\[redis\]'"):
        await both.world(redis={}).schema()


@pytest.mark.mcp
async def test_a_server_is_told_each_address_and_its_replies_hide_the_password(both):
    told = {"CACHE": "{redis_port} {redis_password}", "DISK": "{files}"}
    sandbox = await both.sandbox(server=plain(**told), files={}, redis={})
    seen, own = json.loads((await sandbox.call("environment", {})).text), sandbox.placeholders
    assert (seen["CACHE"], seen["DISK"]) == (f"{own['redis_port']} ***", own["files"])


async def test_files_folders_and_links(both):
    both.write("real.txt", "real")
    (both.folder / "docs/link.txt").symlink_to(both.folder / "real.txt")
    given = {"files": [{"path": "in/b.json", "content": {"a": 1}}]}
    sandbox = await both.sandbox(given=given, files={"seed": "docs", "exclude": "*.tmp"})
    assert {row["path"]: row["content"] for row in sandbox.baseline.records["files"]} == {
        "empty/": None,
        "in/b.json": '{"a": 1}',
        "link.txt": "real",
        "old/a.txt": "Zoë\r\n",
    }
    root = Path(sandbox.placeholders["files"])
    (root / "old/a.txt").rename(root / "empty/a.txt")
    (root / "link.txt").write_bytes(b"\xff")
    (root / "in/x.tmp").touch()
    (root / "new").mkdir()
    (root / "out").symlink_to(both.folder)
    changes = {change.row["path"]: change for change in await sandbox.changes()}
    assert {path: change.kind for path, change in changes.items()} == {
        **dict.fromkeys(["empty/a.txt", "new/", "out"], "created"),
        "old/a.txt": "deleted",
        "link.txt": "changed",
    }
    assert changes["link.txt"].after["sha256"] == hashlib.sha256(b"\xff").hexdigest()
    assert (both.folder / "real.txt").read_text() == "real"


async def test_a_write_to_the_original_folder_stops_the_run(both):
    sandbox = await both.sandbox(files={"seed": "docs"})
    before = both.world(files={"seed": "docs"}).fingerprint
    with pytest.raises(FatalError, match=r"x\.txt was written"):
        await sandbox.call("write", {"path": str(both.folder / "docs/x.txt"), "text": ""})
    assert both.world(files={"seed": "docs"}).fingerprint != before


@pytest.mark.parametrize(
    ("given", "seed", "message"),
    [
        ({"files": [{"path": "../x"}]}, "", "given.files: a file needs a path inside"),
        ({"files": [{"path": "x", "text": "y"}]}, "", "given.files: .*'text'"),
        ({"redis": [{"key": "a", "type": "hash", "value": 1}]}, "", "hash is a mapping"),
        ({}, "SET a 1\n\nSTE b 2", "seed.redis:3: unknown command"),
        ({}, "SET a 'b", "seed.redis:1: .*unbalanced quotes"),
    ],
)
async def test_bad_rows_and_seeds_are_refused(both, given, seed, message):
    both.write("seed.redis", seed)
    with pytest.raises(InputError, match=message):
        await both.world(files={}, redis={"seed": "seed.redis"}).baseline(Setup(given))


async def test_a_server_that_is_not_told_of_a_store_is_refused(bench):
    for store in ("files", "redis"):
        with pytest.raises(ValidationError, match=f"put {{{store}}} in its command"):
            bench.world(server=plain(), **{store: {}})


async def test_twenty_attempts_at_once_never_see_each_others_writes(both):
    world = both.world(database=None, files={"seed": "docs"}, redis={"seed": "seed.redis"})
    sandboxes = await asyncio.gather(*(both.open(world) for _ in range(20)))

    async def act(n, sandbox):
        await sandbox.call("write", {"path": f"{n}.txt", "text": ""})
        await sandbox.call("redis_do", {"line": f"INCRBY stock:mug {n + 1}"})

    await asyncio.gather(*(act(n, sandbox) for n, sandbox in enumerate(sandboxes)))
    for n, sandbox in enumerate(sandboxes):
        (_, _, file), (_, _, key) = sides(await sandbox.changes())
        assert (file["path"], key["value"]) == (f"{n}.txt", n + 6)


OWNER = """
import asyncio, json, pathlib
from doneness.core.protocols import Setup
from doneness.worlds import WorldConfig, build_world

async def main():
    world = build_world(WorldConfig(**json.loads(input())), pathlib.Path())
    sandboxes = await asyncio.gather(*(world.open(Setup()) for _ in range(3)))
    print(sandboxes[0].placeholders["database_name"], flush=True)
    input()

asyncio.run(main())
"""


@pytest.mark.parametrize("power_cut", [False, True])
async def test_kill_9_leaves_no_process_file_database_or_account(
    both,
    mysql_url,
    monkeypatch,
    power_cut,
):
    from doneness.worlds.mysql.server import MysqlUrl

    def left():
        with MysqlUrl(mysql_url, "").connect() as admin:
            names = admin.rows("SHOW DATABASES") + admin.rows("SELECT user FROM mysql.user")
        return [each for (each,) in names if each.startswith(name.rpartition("_")[0])]

    both.write("seed.sql", "CREATE TABLE t (a INT)")
    both.database = {"mysql": mysql_url, "seed": ["seed.sql"]}
    (temporary := both.folder / "tmp").mkdir()
    config = {
        "database": both.database,
        "files": {"seed": "docs"},
        "redis": {},
        "tools": "tools.py",
    }
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    env = {**os.environ, "TMPDIR": str(temporary)}
    with subprocess.Popen(
        [sys.executable, "-c", OWNER], cwd=both.folder, env=env, **pipes
    ) as owner:
        print(json.dumps(config), file=owner.stdin, flush=True)
        name = owner.stdout.readline().strip()
        started = psutil.Process(owner.pid).children(recursive=True)
        assert (len(started), len(left())) == (4, 8)
        for process in started if power_cut else ():
            process.kill()
        owner.kill()
    _, alive = psutil.wait_procs(started, timeout=0)
    await eventually(lambda: not any(map(_runs, alive)))
    if power_cut:
        monkeypatch.setattr("tempfile.tempdir", str(temporary))
        await both.world("CREATE TABLE t (a INT)").schema()
        await both.close()
    assert (os.listdir(temporary), left()) == ([], [])


def _runs(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
