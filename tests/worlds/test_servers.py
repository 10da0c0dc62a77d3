import asyncio
import json
import os
import signal
import time

import psutil
import pytest

from doneness.core.errors import FatalError, HarnessError, InputError
from doneness.system.clock import faketime_library
from tests.worlds.kit import REFUND, SERVERS, eventually, plain, run

pytestmark = pytest.mark.mcp

INSERT = "INSERT INTO orders DEFAULT VALUES"


def with_sdk(http, preload):
    config = {"command": ["{python}", str(SERVERS / "with_sdk.py")], "env": {"DB": "{database}"}}
    if http:
        config["command"].append("{port}")
        config["url"] = "http://127.0.0.1:{port}/mcp"
    return {**config, "preload": preload}


async def environment(sandbox):
    return json.loads((await sandbox.call("environment", {})).text)


@pytest.mark.parametrize("preload", [False, True], ids=["spawned", "preloaded"])
@pytest.mark.parametrize("http", [False, True], ids=["stdio", "http"])
async def test_a_server_on_the_sdk_works_and_dies_alone(bench, http, preload):
    world = bench.world(server=with_sdk(http, preload))
    doomed, other = await asyncio.gather(bench.open(world), bench.open(world))
    assert doomed.tools[0].description == "Change an order's status."
    assert (await doomed.call("set_status", {"order": "x"})).error
    assert (await doomed.call("nothing", {})).error is None
    assert (await doomed.call("set_status", {"order": 1, "status": "lost"})).text == "call 1"
    with pytest.raises(HarnessError, match=r"(?s)during a call to set_status.*disk is on fire"):
        async with asyncio.timeout(60):
            await doomed.call("set_status", {"order": 1, "status": "fatal"})
    assert (await other.call("set_status", {"order": 2, "status": "sent"})).text == "call 1"
    assert [(c.row["id"], c.row["status"]) for c in await other.changes()] == [(2, "sent")]
    await other.readings()


async def test_a_server_that_dies_after_a_write_is_an_error_without_secrets(either, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "sk-very-secret")
    sandbox = await either.sandbox(server=plain(API_KEY="${SHOP_KEY}"))
    with pytest.raises(HarnessError, match=r"(?s)status 9.*out of memory") as raised:
        await sandbox.call("write_and_die", {"statement": INSERT})
    assert "very-secret" not in str(raised.value)
    assert "cluster-pass" not in str(raised.value)
    with pytest.raises(HarnessError):
        await sandbox.call("sql", {"statement": INSERT})
    assert len(await sandbox.changes()) == 1


async def test_a_call_that_runs_out_of_time_is_not_sent_again(bench):
    sandbox = await bench.sandbox(server=plain())
    pid = (await environment(sandbox))["pid"]
    call = asyncio.create_task(sandbox.call("write_and_hang", {"statement": INSERT}))
    while not await sandbox.changes():
        await asyncio.sleep(0.02)
    call.cancel()
    await asyncio.wait([call])
    assert len(await sandbox.changes()) == 1
    await sandbox.close()
    assert not psutil.pid_exists(pid)


async def test_a_server_that_dies_between_calls_is_an_error(bench):
    sandbox = await bench.sandbox(server=plain())
    pid = (await environment(sandbox))["pid"]
    os.kill(pid, signal.SIGKILL)
    await eventually(lambda: not psutil.pid_exists(pid))
    with pytest.raises(HarnessError, match="stopped by itself: it was killed by signal 9"):
        await sandbox.readings()


@pytest.mark.parametrize(
    ("server", "message"),
    [
        ({"command": ["{python}", "-c", "import missing"]}, "(?s)did not start.*named 'missing'"),
        ({"command": ["{python}", "gone.py"], "preload": True}, r"(?s)did not start.*gone\.py"),
        ({"command": ["no-such-program"]}, "cannot run no-such-program"),
        ({"command": ["sleep", "600"], "start_seconds": 0.2}, "did not start within 0.2 seconds"),
        (
            {"command": ["{python}", "-c", "exit('port taken')"], "url": "http://127.0.0.1:{port}"},
            "(?s)did not start.*port taken",
        ),
    ],
)
async def test_a_server_that_will_not_start_says_why(bench, server, message):
    with pytest.raises(HarnessError, match=message):
        await bench.sandbox(server={**server, "env": {"DB": "{database}"}})


async def test_every_kind_of_reply_reaches_the_agent(bench):
    sandbox = await bench.sandbox(server=plain())
    one, two = ({"type": "text", "text": text} for text in ("one", "two"))
    image = {"type": "image", "data": "", "mimeType": "image/png"}
    long = "x" * 3_000_000
    for result, text, error in [
        ({"content": []}, "", None),
        ({}, "", None),
        ({"content": [one, image, two]}, "one\n[image: image/png]\ntwo", None),
        ({"content": [], "structuredContent": {"result": []}}, '{"result": []}', None),
        ({"content": [one], "isError": True}, "one", "execution_error"),
        (long, long, None),
    ]:
        reply = await sandbox.call("reply", {"result": result})
        assert (reply.text, reply.error) == (text, error)
    assert (await sandbox.call("reply", {"wrong": 1})).error == "invalid_args"
    assert (await sandbox.call("reply", {"result": "\ud800"})).error == "invalid_args"
    assert (await sandbox.call("sql", {"statement": "nonsense"})).error == "execution_error"


async def test_several_servers_share_one_copy(bench):
    servers = {"shop": plain(), "desk": {**plain(), "prefix": "desk_"}}
    sandbox = await bench.sandbox(servers=servers)
    await sandbox.call("desk_sql", {"statement": INSERT})
    assert [change.row["id"] for change in await run(sandbox, INSERT)] == [3, 4]
    with pytest.raises(InputError, match="two tools are named 'sql'; give a server a prefix"):
        await bench.sandbox(servers={"shop": plain(), "desk": plain()})


@pytest.mark.parametrize("preload", [False, True])
async def test_a_write_after_the_last_reply_is_never_graded_as_absent(bench, preload):
    sandbox = await bench.sandbox(server={**plain(), "preload": preload})
    await sandbox.call("write_at_exit", {"statement": REFUND})
    assert await sandbox.changes() == []
    with pytest.raises(HarnessError, match=r"wrote to orders after its last reply.*settle_seconds"):
        await sandbox.readings()


async def test_settling_waits_for_background_work(bench):
    sandbox = await bench.sandbox(server=plain(), settle_seconds=1.5)
    await sandbox.call("write_later", {"statement": REFUND, "seconds": 0.1})
    assert len(await sandbox.changes()) == 1
    await sandbox.readings()


async def test_what_a_server_sets_up_for_itself_is_not_the_agents_doing(bench):
    setup = "CREATE TABLE boots (n);INSERT INTO boots VALUES (1);CREATE INDEX i ON orders (note)"
    sandbox = await bench.sandbox(server=plain(AT_START=setup))
    assert await sandbox.changes() == []
    assert [c.table for c in await run(sandbox, "INSERT INTO boots VALUES (1)")] == ["boots"]


@pytest.mark.parametrize(
    ("setup", "named"),
    [
        ("DELETE FROM orders WHERE id = 1", r"orders\[1\]"),
        ("ALTER TABLE orders ADD COLUMN x", "the table orders"),
    ],
)
async def test_a_server_that_alters_the_starting_records_stops_the_run(bench, setup, named):
    with pytest.raises(FatalError, match=f"changed .*{named}.* as it started"):
        await bench.sandbox(server=plain(AT_START=setup))


@pytest.mark.parametrize("preload", [False, True])
async def test_a_server_gets_its_own_variables_and_not_ours(bench, monkeypatch, preload):
    monkeypatch.setenv("DATABASE_URL", "the real one")
    server = plain(LEVEL="${UNSET_LEVEL:-info}", PORT=80, SHAPE='{"a": {b}}')
    seen = await environment(await bench.sandbox(server={**server, "preload": preload}))
    assert (seen["LEVEL"], seen["PORT"], seen["SHAPE"]) == ("info", "80", '{"a": {b}}')
    assert "DATABASE_URL" not in seen


async def test_days_later_moves_the_clock(bench):
    world = bench.world(server={**plain(NOW="{now}"), "preload": True})
    today, later = [await environment(await bench.open(world, days_later=n)) for n in (0, 400)]
    assert later["NOW"][:4] > today["NOW"][:4]
    if faketime_library() is None:
        pytest.skip("libfaketime is not installed")
    assert round((later["time"] - time.time()) / 86400) == 400
