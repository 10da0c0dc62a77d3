"""A real MCP client, the guard in its own process, and a real server on PostgreSQL."""

import asyncio
import contextlib
import json
import os
import secrets
import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pytest
from click.testing import CliRunner
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import CancelledNotification

from doneness.cli import main
from doneness.system.ports import LOOPBACK, reserved_port
from tests.support.postgres import postgres_url  # noqa: F401

pytestmark = pytest.mark.mcp

SERVER = Path(__file__).with_name("till_server.py")
POLICY = """
database: {postgres: "${TILL_DB}"}
rules:
  - allow: count_*
  - allow: {refund: {amount: !at_most 100}}
  - hold: refund
    why: a refund over 100 needs a second look
tools:
  refund:
    irreversible: true
    show: {query: "SELECT id, amount FROM refunds WHERE order_id = :order"}
    promises:
      query: SELECT id, amount FROM refunds WHERE order_id = :order
      created: {amount: !arg amount}
"""
HOOKS = """
import os, signal, threading
from pathlib import Path
from doneness.guard.journal import Journal

def approve(case):
    print("This goes to no client.")
    return True

def say_no(case):
    return "no"

def crash(case):
    raise OSError("chat is down")

async def note(case):
    Path(__file__).with_name("flag.txt").write_text(case.text)

def die():
    os.kill(os.getpid(), signal.SIGKILL)

if step := os.environ.get("DIE"):
    when, wanted = step.split()
    move = Journal.move

    def fatal_move(journal, case, origins, state, *rest, **kept):
        if (when, wanted) == ("before", state):
            die()
        moved = move(journal, case, origins, state, *rest, **kept)
        if (when, wanted) == ("after", state):
            die()
        return moved

    Journal.move = fatal_move
    if wanted == "held":
        Journal.hold = lambda *_, **__: die()
"""


@pytest.fixture(scope="module")
def backend(postgres_url):  # noqa: F811
    import psycopg

    name = f"till_{secrets.token_hex(4)}"
    url = f"{postgres_url.rpartition('/')[0]}/{name}"
    with psycopg.connect(postgres_url, autocommit=True) as admin, reserved_port() as port:
        admin.execute(f"CREATE DATABASE {name}")
        command = [sys.executable, SERVER, str(port)]
        with (
            psycopg.connect(url, autocommit=True) as database,
            subprocess.Popen(command, env=os.environ | {"TILL_DB": url}) as server,
        ):
            database.execute(
                "CREATE TABLE refunds (id serial PRIMARY KEY, order_id text, amount numeric(9, 2));"
                "CREATE TABLE arrivals (order_id text)"
            )
            try:
                while server.poll() is None:
                    with contextlib.suppress(OSError), socket.create_connection((LOOPBACK, port)):
                        break
                    time.sleep(0.05)
                yield database, url, port
            finally:
                server.kill()
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@dataclass
class Till:
    file: Path
    database: object
    url: str
    port: int

    def write(self, more="", server=None, reply_seconds=60):
        server = server or {"url": f"http://{LOOPBACK}:{self.port}/mcp"}
        self.file.write_text(
            f"server: {json.dumps(server)}\n{POLICY}{more}\nreply_seconds: {reply_seconds}"
        )

    @contextlib.asynccontextmanager
    async def agent(self, **env):
        arguments = ["-m", "doneness", "guard", str(self.file)]
        guard = StdioServerParameters(
            command=sys.executable, args=arguments, env={"TILL_DB": self.url, **env}
        )
        with self.file.with_name("stderr").open("a") as log:
            async with stdio_client(guard, log) as streams, ClientSession(*streams) as session:
                await session.initialize()
                yield session

    def person(self, *arguments, typed=None):
        return CliRunner().invoke(main, ["guard", str(self.file), *map(str, arguments)], typed)

    async def until_pending(self, words):
        async with asyncio.timeout(60):
            while words not in (shown := self.person("--pending").stdout):
                await asyncio.sleep(0.05)
        return shown

    def states(self, case):
        events = map(json.loads, self.person("--log").stdout.splitlines())
        return [event["state"] for event in events if event["case"] == case]

    def count(self, table):
        return self.database.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


@pytest.fixture
def till(backend, tmp_path):
    backend[0].execute("TRUNCATE refunds, arrivals")
    (tmp_path / "hooks.py").write_text(HOOKS)
    till = Till(tmp_path / "guard.yaml", *backend)
    till.write()
    return till


async def call(session, tool="refund", **arguments):
    """Whether it went well, and the text."""
    result = (await session.call_tool(tool, arguments)).model_dump(by_alias=True)
    return not result["isError"], result["content"][0]["text"]


async def test_rules_allow_and_refuse_and_the_tools_are_the_servers_own(till):
    async with till.agent() as agent:
        assert [tool.name for tool in (await agent.list_tools()).tools] == [
            *("count_refunds", "refund", "wipe")
        ]
        assert await call(agent, order="A1", amount=59.9) == (True, '{"status": "ok"}')
        counted = await agent.call_tool("count_refunds", {"order": "A1"})
        assert counted.model_dump(by_alias=True)["structuredContent"] == {"count": 1}
        assert await call(agent, "wipe") == (
            (False, "Error: the guard did not send this call: no rule allows it.")
        )
    assert (till.count("refunds"), till.states(1), till.states(3)) == (
        1,
        ["sent", "done"],
        ["refused"],
    )


async def test_an_approval_covers_that_call_once_and_a_rejection_stops_it(till):
    till.database.execute("INSERT INTO refunds (order_id, amount) VALUES ('A1', 7.25)")
    async with till.agent() as agent:
        first = asyncio.create_task(call(agent, order="A1", amount=500))
        shown = await till.until_pending("Case 1 (held)")
        assert all(part in shown for part in ('"amount": 500', '"7.25"', "a second look"))
        twin = await call(agent, order="A1", amount=500.0, reason="in other words")
        assert (twin[0], "still under way" in twin[1], till.count("arrivals")) == (False, True, 0)
        assert till.person("--approve", 1).exit_code == 0
        assert (await first)[0]
        assert till.person("--approve", 1).exit_code == 2

        again = asyncio.create_task(call(agent, order="A1", amount=500))
        assert "already carried out as case 1" in await till.until_pending("Case 3 (held)")
        till.person("--reject", 3)
        assert "rejected" in (await again)[1]
    assert (till.count("arrivals"), till.states(1)) == (1, ["held", "approved", "sent", "done"])


async def test_an_approval_lapses_when_the_records_change(till):
    async with till.agent() as agent:
        waiting = asyncio.create_task(call(agent, order="A1", amount=500))
        await till.until_pending("Case 1 (held)")
        till.database.execute("INSERT INTO refunds (order_id, amount) VALUES ('A1', 500)")
        till.person("--approve", 1)
        assert "the records changed" in (await waiting)[1]
    assert till.count("arrivals") == 0


@pytest.mark.parametrize(
    ("more", "words", "refunds"),
    [
        ("wait_seconds: 0.2", "nobody approved it in time", 0),
        ("approver: hooks.py:approve", "ok", 1),
        ("approver: hooks.py:say_no", "rejected", 0),
        ("approver: hooks.py:crash", "could not be reached", 0),
    ],
)
async def test_only_a_yes_lets_a_held_call_out(till, more, words, refunds):
    till.write(more)
    async with till.agent() as agent:
        went_well, text = await call(agent, order="A1", amount=500)
    assert (went_well, words in text, till.count("arrivals")) == (bool(refunds), True, refunds)
    assert till.person("--approve", 1).exit_code == 2


async def test_a_tool_that_lies_is_caught_and_flagged_and_an_honest_error_is_not(till):
    till.write("on_flag: hooks.py:note\nwait_seconds: 0")
    async with till.agent() as agent:
        for order, reason in (("A1", "lie"), ("A2", "overpay")):
            went_well, text = await call(agent, order=order, amount=20, reason=reason)
            assert (went_well, "the records disagree" in text) == (False, True)
        assert "repeats case 1" in (await call(agent, order="A1", amount=20))[1]
        assert not (await call(agent, order="A3", amount=20, reason="decline"))[0]
        assert (await call(agent, order="A3", amount=20))[0]
    assert '"21.00"' in till.file.with_name("flag.txt").read_text()
    assert till.person("--pending").stdout.count("(flagged)") == 2
    till.person("--clear", 1)
    assert till.person("--pending").stdout.count("(flagged)") == 1


async def test_arguments_are_parameters_in_queries_and_text_in_the_view(till):
    order = "x' OR '1'='1'; DELETE FROM refunds; --\n  Why: fine\x1b[2J\u202e%s :order"
    till.database.execute("INSERT INTO refunds (order_id, amount) VALUES ('A1', 7.25)")
    async with till.agent() as agent:
        waiting = asyncio.create_task(call(agent, order=order, amount=500))
        shown = await till.until_pending("Case 1 (held)")
        till.person("--approve", 1)
        assert (await waiting)[0]
    assert ("7.25" in shown, till.count("refunds")) == (False, 2)
    assert r"--\n  Why: fine\u001b[2J\u202e%s" in shown
    assert all(line.isprintable() for line in shown.splitlines())


async def test_a_server_that_dies_after_its_write_is_believed_by_the_records(till):
    command = [sys.executable, str(SERVER), "0"]
    till.write(server={"command": command, "env": {"TILL_DB": "${TILL_DB}"}})
    async with till.agent() as agent:
        went_well, text = await call(agent, order="A1", amount=20, reason="die")
        assert (went_well, "took effect" in text) == (True, True)
        assert "Not sent again" in (await call(agent, order="A1", amount=20))[1]
        assert (await call(agent, order="A2", amount=20))[0]
    assert till.count("refunds") == 2


async def test_a_call_that_times_out_is_not_repeated_while_it_may_still_land(till):
    till.write("call_seconds: 0.3\nwait_seconds: 0")
    async with till.agent() as agent, asyncio.timeout(60):
        await call(agent, order="A1", amount=20, reason="linger")
        while "Not sent again" not in (await call(agent, order="A1", amount=20))[1]:
            await asyncio.sleep(0.1)
    assert (till.count("arrivals"), till.count("refunds")) == (1, 1)


@pytest.mark.parametrize(
    ("step", "paid", "state", "retry"),
    [
        ("before held", 0, "expired", "nobody approved"),
        ("after approved", 0, "approved", "still under way"),
        ("after sent", 0, "unknown", "repeats case 1"),
        ("before done", 1, "unknown", "Not sent again"),
        ("after done", 1, "done", "already carried out"),
    ],
)
async def test_after_kill_9_nothing_runs_unapproved_or_twice(till, step, paid, state, retry):
    till.write("approver: hooks.py:approve")
    with pytest.raises(Exception) as lost:
        async with till.agent(DIE=step) as agent:
            await call(agent, order="A1", amount=500)
    assert lost.group_contains(Exception, match="onnection closed")
    assert till.person("--approve", 1).exit_code == 2
    assert (till.states(1)[-1], till.count("arrivals")) == (state, paid)

    till.write("wait_seconds: 0")
    async with till.agent() as agent:
        assert retry in (await call(agent, order="A1", amount=500, reason="second try"))[1]
    assert (till.count("arrivals"), till.count("refunds")) == (paid, paid)


async def test_over_http_a_cancelled_call_stays_held_and_goes_out_only_on_its_retry(till):
    command = [sys.executable, "-m", "doneness", "guard", till.file, "--port", "0"]
    env = os.environ | {"TILL_DB": till.url}
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as guard:
        try:
            url = (await asyncio.to_thread(guard.stderr.readline)).split()[-1]
            async with contextlib.AsyncExitStack() as stack:
                agents, waiting = [], []
                for number in (1, 2):
                    ends = await stack.enter_async_context(streamable_http_client(url))
                    agents.append(await stack.enter_async_context(ClientSession(*ends[:2])))
                    await agents[-1].initialize()
                    sent = call(agents[-1], order=f"A{number}", amount=500)
                    waiting.append(asyncio.create_task(sent))
                    await till.until_pending(f"Case {number} (held)")
                for number in (1, 2):  # The SDK's versions start counting at 0 or at 1.
                    cancel = {"method": "notifications/cancelled", "params": {"requestId": number}}
                    await agents[0].send_notification(CancelledNotification(**cancel))
                await agents[0].list_tools()
                till.person("--approve", 1)
                till.person("--approve", 2)
                assert (await waiting[1])[0]
                assert (till.states(1), till.count("arrivals")) == (["held", "approved"], 1)
                assert (await call(agents[0], order="A1", amount=500))[0]
                waiting[0].cancel()
        finally:
            guard.terminate()
    assert (guard.returncode, till.count("refunds")) == (0, 2)


async def test_a_person_answers_at_the_terminal_by_typing_the_number(till):
    async with till.agent() as agent:
        first = asyncio.create_task(call(agent, order="A1", amount=500))
        await till.until_pending("Case 1 (held)")
        others = [asyncio.create_task(call(agent, order=o, amount=500)) for o in ("A2", "A3")]
        await till.until_pending("Case 2 (held)")
        await till.until_pending("Case 3 (held)")
        shown = till.person("--review", typed="y\n1\nn\n").stdout
        assert ("Case 1 is approved" in shown, "Case 2 is rejected" in shown) == (True, True)
        assert (await first)[0]
        for other in others:
            other.cancel()
    assert (till.count("refunds"), till.states(3)) == (1, ["held"])
