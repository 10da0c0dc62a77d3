import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from doneness.core.errors import FatalError, HarnessError, InputError
from doneness.worlds.sqlite import engine as sqlite
from tests.worlds.kit import ORDERS, REFUND, plain, run, sides


async def test_a_file_in_use_is_copied_with_its_log_and_never_touched(bench):
    with closing(sqlite3.connect(bench.folder / "live.db")) as live:
        live.executescript(f"PRAGMA journal_mode = WAL; {ORDERS}")
        before = {path: path.read_bytes() for path in bench.folder.glob("live*")}
        sandbox = await bench.sandbox(database={"sqlite": "live.db"})
        assert len(sandbox.baseline.records["orders"]) == 2
        assert len(await run(sandbox, REFUND)) == 1
        assert {path: path.read_bytes() for path in bench.folder.glob("live*")} == before


@pytest.mark.mcp
async def test_commits_that_are_only_in_the_log_are_read(bench):
    sandbox = await bench.sandbox(server=plain(AT_START="PRAGMA journal_mode = WAL"))
    for note in "abc":
        statement = f"UPDATE orders SET note = '{note}' WHERE id = 1"
        await sandbox.call("sql", {"statement": statement, "keep": True})
        assert [change.row["note"] for change in await sandbox.changes()] == [note]
    assert os.path.getsize(sandbox.placeholders["database"] + "-wal") > 0


async def test_a_file_that_is_replaced_whole_is_read(bench):
    sandbox = await bench.sandbox()
    path = sandbox.placeholders["database"]
    await sandbox.changes()
    with closing(sqlite3.connect(shutil.copy2(path, f"{path}.new"))) as other, other:
        other.execute(REFUND)
    shutil.copystat(path, f"{path}.new")
    os.replace(f"{path}.new", path)
    assert len(await sandbox.changes()) == 1
    os.remove(path)
    with pytest.raises(HarnessError, match="cannot read"):
        await sandbox.changes()


@pytest.mark.parametrize("mode", ["DELETE", "WAL", "OFF"])
async def test_a_write_after_a_quiet_time_is_read(bench, monkeypatch, mode):
    monkeypatch.setattr("doneness.worlds.sqlite.engine._CLOCK_TICK_NS", -(10**12))
    sandbox = await bench.sandbox()
    with closing(sqlite3.connect(sandbox.placeholders["database"], isolation_level=None)) as db:
        db.execute(f"PRAGMA journal_mode = {mode}")
        for note in "abcdefgh":
            db.execute("UPDATE orders SET note = ? WHERE id = 1", note)
            for _ in range(2):
                assert [change.row["note"] for change in await sandbox.changes()] == [note]


@pytest.mark.mcp
async def test_a_lock_that_is_never_released_is_an_error(bench, monkeypatch):
    monkeypatch.setattr(sqlite, "BUSY_SECONDS", 0.05)
    sandbox = await bench.sandbox(server=plain())
    statements = [REFUND, "COMMIT", "BEGIN EXCLUSIVE"]
    await sandbox.call("sql", {"statement": statements, "commit": False, "keep": True})
    with pytest.raises(HarnessError, match="keeps a transaction or a lock open"):
        await sandbox.changes()


@pytest.mark.mcp
@pytest.mark.parametrize("origin", ["shop.db", "seed.sql"])
async def test_a_server_that_writes_to_its_usual_file_stops_the_run(bench, origin):
    with closing(sqlite3.connect(bench.folder / "shop.db")) as usual:
        usual.executescript(ORDERS)
    os.utime(bench.folder / "shop.db", (0, 0))
    server = plain(DB="shop.db", MISSPELT="{database}")
    sandbox = await bench.sandbox(database={"sqlite": origin}, server=server)
    with pytest.raises(FatalError, match=r"shop\.db was written during a call to sql"):
        await sandbox.call("sql", {"statement": REFUND})


@pytest.mark.mcp
async def test_a_servers_own_cache_is_not_taken_for_the_database(bench):
    sandbox = await bench.sandbox(server=plain(DB="cache.db", OTHER="{database}"))
    assert await run(sandbox, "CREATE TABLE hits (n)", "INSERT INTO hits VALUES (1)") == []


async def test_blobs_infinity_bad_text_and_collations(bench):
    seed = """CREATE TABLE t (id TEXT PRIMARY KEY, b BLOB, r REAL, s TEXT COLLATE NOCASE,
        twice AS (r * 2)) WITHOUT ROWID;"""
    sandbox = await bench.sandbox(seed, {"t": [{"id": "1", "b": "00FF", "r": 0.1, "s": "a"}]})
    (change,) = await run(sandbox, "UPDATE t SET s = 'A' WHERE b = x'00ff'")
    assert change.after == {"id": "1", "b": "00ff", "r": 0.1, "s": "A"}
    (change,) = await run(sandbox, "UPDATE t SET r = 1e999, s = CAST(x'41ff' AS TEXT)")
    assert (change.row["r"], change.row["s"]) == ("Infinity", "A\\xff")


async def test_rows_that_share_a_null_key_are_told_apart_by_their_values(bench):
    seed = "CREATE TABLE t (k TEXT PRIMARY KEY, v); INSERT INTO t VALUES (NULL, 1), (NULL, 2);"
    changes = await run(await bench.sandbox(seed), "UPDATE t SET v = 3 WHERE v = 2")
    assert sides(changes) == [("t", {"k": None, "v": 2}, None), ("t", None, {"k": None, "v": 3})]


async def test_triggers_count_while_views_counters_and_search_indexes_do_not(bench):
    seed = f"""{ORDERS}
    CREATE TABLE log (id INTEGER PRIMARY KEY AUTOINCREMENT, about INT REFERENCES ORDERS (ID));
    CREATE VIEW paid AS SELECT * FROM orders WHERE status = 'paid';
    CREATE VIRTUAL TABLE search USING fts5(status, content='orders');
    CREATE VIRTUAL TABLE notes USING fts5(body);
    CREATE TRIGGER noted AFTER UPDATE ON orders BEGIN
        INSERT INTO log (about) VALUES (new.id); INSERT INTO notes VALUES ('a; b');
        INSERT INTO search (rowid, status) VALUES (new.id, new.status);
    END;"""
    sandbox = await bench.sandbox(seed)
    assert [c.table for c in await run(sandbox, REFUND, "ANALYZE")] == ["log", "notes", "orders"]
    assert sandbox.baseline.schema["log"].columns["about"].references == "orders.id"


@pytest.mark.parametrize("statement", ["ATTACH '{}' AS other", "VACUUM INTO '{}'"])
async def test_a_seed_cannot_write_to_another_file(bench, statement):
    other = bench.folder / "other.db"
    with pytest.raises(InputError, match="may not open another"):
        await bench.world(f"{ORDERS} VACUUM; {statement.format(other)};").schema()
    assert not other.exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ORDERS, "not a SQLite database"),
        (b"SQLite format 3\0" * 99, "cannot read"),
        ("", "no table"),
    ],
)
async def test_a_file_that_is_no_database_is_refused(bench, content, message):
    bench.write("shop.db", content)
    with pytest.raises(InputError, match=message):
        await bench.world(database={"sqlite": "shop.db"}).schema()
