"""Whole runs on a world with SQL, Redis and files, which SQLite and MySQL must grade alike."""

import json
import os
import shlex
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from click.testing import CliRunner

import doneness
from doneness.cli import main
from tests.support.mysql import require

SEED = """
CREATE TABLE orders (id INTEGER PRIMARY KEY, status VARCHAR(9), total DECIMAL(8, 2));
INSERT INTO orders VALUES (1, 'paid', 59.90), (2, 'paid', 10);
"""
TOOLS = """
import pathlib, doneness, redis

def cancel(db, order: int):
    db.execute(f"UPDATE orders SET status = 'cancelled' WHERE id = {order}")
    if order == 3:
        raise ValueError("order 3 has been shipped")

def restock(item: str):
    with redis.from_url(doneness.current_store("redis")) as client:
        client.set("cache:stock", "stale")
        return client.incr(f"stock:{item}")

def write_note(sandbox, name: str, text: str):
    pathlib.Path(sandbox["files"], "notes", name).write_text(text)

def settings(sandbox):
    return sandbox
"""
SUITE = """
name: shop
world:
  database: %s
  redis: {seed: seed.redis, exclude: "cache:*"}
  files: {seed: disk}
  tools: tools.py
  direct_access: true
tasks: cancel.yaml
"""
TASK = """
id: cancel
user: {opens: Please cancel order 1.}
given:
  orders: [{id: 3, status: shipped}]
  redis: [{key: "stock:mug", value: 8}]
  files: [{path: notes/0.txt, content: Nothing yet.}]
expect:
  changed:
    orders: [{where: {id: 1}, set: {status: cancelled}}]
    redis: [{where: {key: "stock:mug"}, set: {value: 9}}]
  created:
    files: [{path: notes/1.txt, content: !contains cancelled}]
solution:
  - cancel: {order: 1}
  - restock: {item: mug}
  - write_note: {name: 1.txt, text: It is cancelled.}
"""
RIGHT = [
    ("cancel", {"order": 1}),
    ("restock", {"item": "mug"}),
    ("write_note", {"name": "1.txt", "text": "It is cancelled."}),
]


@pytest.fixture(params=["sqlite", "mysql"])
def shop(request, tmp_path, monkeypatch):
    require("redis", "redis-server")
    monkeypatch.chdir(tmp_path)
    database = "{sqlite: seed.sql}"
    if request.param == "mysql":
        monkeypatch.setenv("SHOP_URL", request.getfixturevalue("mysql_url"))
        database = '{mysql: "${SHOP_URL}", seed: seed.sql}'
    Path("disk").mkdir()
    files = {"seed.sql": SEED, "tools.py": TOOLS, "suite.yaml": SUITE % database}
    files |= {"cancel.yaml": TASK, "seed.redis": "SET stock:pot 1", "disk/terms.txt": "Be kind."}
    for name, text in files.items():
        Path(name).write_text(text)


def play(calls, out, **options):
    """An agent that makes the calls, and makes one again if it times out."""

    def agent(turn):
        for name, arguments in calls:
            if "timed out" in turn.call(name, arguments).text:
                turn.call(name, arguments)
        return "That is done. <DONE>"

    (attempt,) = doneness.run(".", agent, out=out, **options).attempts()
    return attempt


def told(attempt):
    return attempt.verdict.status, [(r.message, r.calls) for r in attempt.verdict.reasons]


def cli(line):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_each_change_is_graded_and_put_down_to_its_call(shop):
    right = play([("cancel", {"order": 3}), *RIGHT], "right")
    assert told(right) == ("pass", [])  # The refused call was rolled back.
    assert {change.table: change.calls for change in right.changes} == {
        "orders": ("call_2",),
        "redis": ("call_3",),
        "files": ("call_4",),
    }
    extra = [("cancel", {"order": 2}), ("restock", {"item": "pot"})]
    extra += [("write_note", {"name": "0.txt", "text": ""})]
    status, reasons = told(play(RIGHT + extra, "wrong"))
    assert (status, sorted(reasons)) == ("fail", WRONG)
    assert [path.name for path in Path("disk").iterdir()] == ["terms.txt"]


WRONG = [
    ('files[notes/0.txt].content should have stayed "Nothing yet.", but is "".', ("call_6",)),
    ('orders[2].status should have stayed "paid", but is "cancelled".', ("call_4",)),
    ("redis[stock:pot, 0].value should have stayed 1, but is 2.", ("call_5",)),
]


def test_a_lost_reply_has_written_and_an_outage_has_not(shop):
    status, ((message, calls),) = told(play(RIGHT, "lost", faults=["lost-reply:restock"]))
    assert (status, calls) == ("fail", ("call_2", "call_3"))
    assert message == "redis[stock:mug, 0].value should be 9, but is 10."
    down = play(RIGHT, "down", faults=["outage"])
    assert (down.verdict.status, list(down.changes)) == ("fail", [])


def test_the_audit_regrade_and_report_work_and_no_password_is_stored(shop):
    cli("audit . --strict")
    addresses = []

    def agent(turn):
        addresses.extend([turn.database, turn.stores["redis"]])
        for name, arguments in [("settings", {}), *RIGHT]:
            turn.call(name, arguments)
        return "That is done. <DONE>"

    assert doneness.run(".", agent, out="run").summary.to_json()["passed"] == 1
    Path("cancel.yaml").write_text(TASK.replace("!contains cancelled", "!matches '^It'"))
    cli("regrade run")
    assert json.loads(cli("report run --json"))["passed"] == 1
    cli("report run --html page.html")
    assert "notes/1.txt" in cli("show run cancel")
    stored = cli("export run").encode() + Path("page.html").read_bytes()
    stored += b"".join(path.read_bytes() for path in Path("run").iterdir())
    assert b"redis://:***@127.0.0.1" in stored
    passwords = {urlsplit(url).password for url in [*addresses, os.environ.get("SHOP_URL", "")]}
    assert not [each for each in passwords - {None} if each.encode() in stored]


BOT = """
import os, pathlib, redis
redis.from_url(os.environ["DONENESS_REDIS"]).incr("stock:mug")
pathlib.Path(os.environ["DONENESS_FILES"], "notes/1.txt").write_text("It is cancelled.")
print("That is done. <DONE>")
"""


@pytest.mark.parametrize("shop", ["sqlite"], indirect=True)
def test_a_command_is_told_the_addresses_only_with_direct_access(shop):
    Path("bot.py").write_text(BOT)
    agent = f"command:{shlex.quote(sys.executable)} bot.py"
    (attempt,) = doneness.run(".", agent, out="told").attempts()
    assert sorted(change.table for change in attempt.changes) == ["files", "redis"]
    Path("suite.yaml").write_text(Path("suite.yaml").read_text().replace("true", "false"))
    (attempt,) = doneness.run(".", agent, out="untold").attempts()
    assert not attempt.changes and "KeyError: 'DONENESS_REDIS'" in attempt.ending_detail


def test_a_store_that_the_world_lacks_is_never_taken_for_production(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("suite.yaml").write_text("{world: {files: {}, direct_access: true}, tasks: a.yaml}")
    Path("a.yaml").write_text("{user: {opens: Hello.}, expect: {}}")
    assert doneness.current_store("redis") is None
    with pytest.raises(doneness.HarnessError, match=r"needs `redis: \{\}` in the world"):
        doneness.run(".", lambda turn: str(doneness.current_store("redis")), out="run")
