"""Backends that are no database, Python tools, and captured mail and webhooks."""

import asyncio
import subprocess
import sys

import pytest

from doneness.core.errors import FatalError, HarnessError, InputError
from doneness.core.protocols import Setup
from doneness.worlds import WorldConfig
from tests.worlds.kit import sides

STORE = """
import copy, datetime, decimal

SEED = {"orders": [{"id": 1, "status": "new", "tags": [], "total": decimal.Decimal("1.10")}]}
live = {}

def reset(given):
    return copy.deepcopy(SEED) | given

def reset_in_place():
    live.update(copy.deepcopy(SEED))
    return live

def reset_badly():
    live.setdefault("orders", []).append({"at": datetime.date.today()})
    return live

async def snapshot(store):
    return store

def shapeless(store):
    return [store]

def tag(db, tag: str):
    db["orders"][0]["tags"].append(tag)
"""
TOOLS = '''
import json, smtplib, time, urllib.request
from email.message import EmailMessage
from doneness.core.errors import Refusal

async def cancel(db, order: int, why: str = "asked"):
    """Cancel an order."""
    db.execute(f"UPDATE orders SET status = 'cancelled' WHERE id = {order}")
    if why == "whim":
        raise Refusal("not for a whim")
    return {"bug": {}, "asked": {"row": db.execute("SELECT id FROM orders").fetchone()}}[why]["row"]

def notify(sandbox):
    message = EmailMessage()
    message["From"], message["To"], message["Bcc"] = "a@x.test", "b@x.test", "spy@x.test"
    message["Subject"] = "Remboursé"
    message.set_content("59,90 €")
    with smtplib.SMTP("127.0.0.1", int(sandbox["smtp_port"]), "localhost") as smtp:
        smtp.login("any", "thing")
        smtp.send_message(message)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    direct.open(sandbox["webhook_url"] + "/paid?v=1", json.dumps({"id": 1}).encode()).close()

def _private():
    pass
'''


def store(bench, reset="reset", snapshot="snapshot", isolated=True):
    bench.write("store.py", STORE)
    backend = {"reset": f"store.py:{reset}", "snapshot": f"store.py:{snapshot}"}
    return bench.world(backend={**backend, "isolated": isolated}, tools="store.py:tag")


@pytest.mark.parametrize(("reset", "isolated"), [("reset", True), ("reset_in_place", False)])
async def test_twenty_attempts_each_see_only_their_own_edit_in_place(bench, reset, isolated):
    world, setup = store(bench, reset, isolated=isolated), Setup()

    async def attempt(number):
        sandbox = await world.open(setup)
        await sandbox.call("tag", {"tag": str(number)})
        changes = await sandbox.changes()
        await sandbox.close()
        return sides(changes)

    row = {"id": 1, "status": "new", "tags": [], "total": "1.10"}
    expected = [[("orders", row, row | {"tags": [str(n)]})] for n in range(20)]
    assert await asyncio.gather(*map(attempt, range(20))) == expected


async def test_given_rows_are_not_shared_between_attempts(bench):
    world, given = store(bench), {"orders": [{"id": 2, "tags": []}]}
    await (await bench.open(world, given)).call("tag", {"tag": "x"})
    assert given == {"orders": [{"id": 2, "tags": []}]}


async def test_a_shared_backend_waits_for_another_process(bench):
    world = store(bench, "reset_in_place", isolated=False)
    script = """if True:
        import asyncio, pathlib
        from doneness.core.protocols import Setup
        from doneness.worlds import WorldConfig, build_world
        backend = {"reset": "store.py:reset_in_place", "snapshot": "store.py:snapshot"}
        world = build_world(WorldConfig(backend=backend, tools="store.py:tag"), pathlib.Path())
        sandbox = asyncio.run(world.open(Setup()))
        input("open\\n")"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], cwd=bench.folder, **pipes) as other:
        assert other.stdout.readline() == b"open\n"
        opening = asyncio.create_task(bench.open(world))
        assert not (await asyncio.wait([opening], timeout=0.5))[0]
        other.kill()
    await asyncio.wait_for(opening, 60)


async def test_a_backend_that_breaks_its_promises_stops_the_run(bench):
    world, setup = store(bench, "reset_badly", isolated=False), Setup()
    await world.baseline(setup)
    with pytest.raises(FatalError, match="reset does not restore orders"):
        await world.open(setup)
    world = store(bench, "reset_in_place")
    await bench.open(world)
    with pytest.raises(FatalError, match="a new handle for each attempt"):
        await bench.open(world)
    with pytest.raises(FatalError, match="snapshot must return"):
        await store(bench, snapshot="shapeless").schema()
    with pytest.raises(InputError, match="cannot be given rows"):
        await bench.open(world, {"orders": [{"id": 3}]})


async def test_python_tools_refuse_crash_and_commit(either):
    either.write("tools.py", TOOLS)
    sandbox = await either.sandbox()
    assert [tool.name for tool in sandbox.tools] == ["cancel", "notify"]
    assert list(sandbox.tools[0].input_schema["properties"]) == ["order", "why"]
    assert (await sandbox.call("cancel", {"order": "first"})).error == "invalid_args"
    refused = await sandbox.call("cancel", {"order": 2, "why": "whim"})
    assert (refused.text, refused.error) == ("Error: not for a whim", "execution_error")
    with pytest.raises(HarnessError, match=r"cancel crashed at .*tools\.py:11: KeyError"):
        await sandbox.call("cancel", {"order": 2, "why": "bug"})
    assert await sandbox.changes() == []
    assert (await sandbox.call("cancel", {"order": 2})).text == '{"id": 1}'
    assert len(await sandbox.changes()) == 1


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("import sqlite3\ndef f(conn: sqlite3.Connection): ...", "the parameter named db"),
        ("def f(**options): ...", "cannot be passed by name"),
        ("x = 1", "must name a function"),
        ("\nimport missing", r"tools\.py:2: importing it raised"),
    ],
)
async def test_what_cannot_be_a_tool_is_refused(bench, code, message):
    bench.write("tools.py", code)
    with pytest.raises(InputError, match=message):
        await bench.sandbox()


@pytest.mark.parametrize("database", [None, {"sqlite": "seed.sql"}])
async def test_mail_and_webhooks_are_side_effects_of_one_attempt(bench, database):
    bench.write("tools.py", TOOLS)
    world = bench.world(database=database, capture=["mail", "webhooks"])
    sandbox, other = await bench.open(world), await bench.open(world)
    await sandbox.call("notify", {})
    mail, webhook = await sandbox.changes()
    assert mail.row == {
        "from": "a@x.test",
        "to": ["b@x.test", "spy@x.test"],
        "subject": "Remboursé",
        "body": "59,90 €",
        "attachments": [],
    }
    assert webhook.row == {"method": "POST", "path": "/paid?v=1", "body": {"id": 1}}
    assert sandbox.baseline.schema["mail"].effect
    assert await other.changes() == []


BOTH = """
def reset(given):
    return {"tickets": [{"id": 1, "order_id": 2}]} | given

def clashing():
    return {"orders": []}

def snapshot(store):
    return store

def escalate(db, backend, order: int):
    db.execute("UPDATE orders SET status = 'held' WHERE id = ?", [order])
    backend["tickets"].append({"id": 9, "order_id": order})
"""


def both(bench, reset="reset", **settings):
    bench.write("both.py", BOTH)
    backend = {"reset": f"both.py:{reset}", "snapshot": "both.py:snapshot", "isolated": True}
    settings.setdefault("tools", "both.py:escalate")
    return bench.world(database={"sqlite": "seed.sql"}, backend=backend, **settings)


async def test_a_database_a_backend_and_capture_are_one_set_of_tables(bench):
    world = both(
        bench, capture="mail", references={"tickets.order_id": "orders.id"}, ignore="*.note"
    )
    given = {"orders": [{"id": 3}], "tickets": [{"id": 4, "order_id": 3}]}
    sandbox, other = await bench.open(world, given), await bench.open(world, given)
    assert list(sandbox.tools[0].input_schema["properties"]) == ["order"]
    await sandbox.call("escalate", {"order": 3})
    order = {"id": 3, "status": "new", "note": None}
    assert sides(await sandbox.changes()) == [
        ("orders", order, order | {"status": "held"}),
        ("tickets", None, {"id": 9, "order_id": 3}),
    ]
    assert await other.changes() == []
    schema = sandbox.baseline.schema
    assert list(schema) == ["orders", "_schema", "tickets", "mail"]
    assert schema["tickets"].columns["order_id"].references == "orders.id"
    assert schema["orders"].columns["note"].ignored
    assert sandbox.baseline.records["tickets"] == given["tickets"]


async def test_stores_that_do_not_fit_together_are_refused(bench):
    with pytest.raises(
        InputError, match=r"world\.database and world\.backend both have .*'orders'"
    ):
        await both(bench, "clashing").schema()
    with pytest.raises(InputError, match=r"world\.database and world\.capture both have .*'mail'"):
        await bench.world("CREATE TABLE mail (id)", capture="mail").schema()
    with pytest.raises(InputError, match="did you mean tickets"):
        await both(bench, keys={"ticket": "id"}).schema()
    with pytest.raises(ValueError, match=r"put \{backend\} in its command"):
        both(bench, tools=[], server={"command": ["server", "{database}"]})


async def test_a_backends_path_has_its_own_placeholder_beside_a_database(bench):
    bench.write("files.py", "def reset():\n    return 'own'\ndef snapshot():\n    return {}")
    backend = {"reset": "files.py:reset", "snapshot": "files.py:snapshot", "isolated": True}
    alone = await bench.sandbox(backend=backend)
    beside = await bench.sandbox(backend=backend, database={"sqlite": "seed.sql"})
    assert alone.placeholders["database"] == beside.placeholders["backend"] == "own"
    assert beside.placeholders["database"].endswith("database.sqlite")


@pytest.mark.parametrize(
    "records",
    [
        {"database": {"sqlite": "seed.sql"}},
        {"backend": {"reset": "s.py:reset", "snapshot": "s.py:snapshot", "isolated": True}},
    ],
)
def test_a_running_server_is_refused_copies_that_it_could_not_use(records):
    with pytest.raises(ValueError, match="already running cannot use the attempt's own copy"):
        WorldConfig(server={"url": "http://127.0.0.1:1/mcp"}, **records)
