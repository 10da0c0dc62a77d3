"""Repeats, cancellation and reports of writes, against a ledger in memory."""

import asyncio
import sqlite3
import time
from contextlib import closing

import pytest

from doneness.core.errors import HarnessError
from doneness.core.messages import ToolResult, ToolSpec
from doneness.guard.journal import Journal
from doneness.guard.locks import Rows
from doneness.guard.pipeline import Guard
from doneness.guard.policy import Policy, Read
from doneness.guard.state import Backend

PAY = ToolSpec("pay", "", {"properties": {"to": {}, "amount": {}}})
POLICY = """
rules: [hold: {pay: {amount: !at_least 100}}, allow: "*"]
tools:
  pay:
    irreversible: true
    show: {query: nothing}
    promises: {query: ":to", %s}
"""


class Ledger:
    def __init__(self, folder, promise):
        (folder / "guard.yaml").write_text(POLICY % promise)
        self.rows, self.asked, self.sent = [], 0, 0
        self.meanwhile, self.answer = (lambda: None), "rejected"
        self.journal = Journal(None)
        policy = Policy.load(folder / "guard.yaml")
        self.guard = Guard(policy, self.journal, Backend(self.query, None), self)

    async def query(self, text, arguments):
        return [dict(row) for row in self.rows if text == ":to" and row["to"] == arguments["to"]]

    async def ask(self, case, journal):
        self.asked += 1
        self.meanwhile()
        journal.move(case.id, ["held"], self.answer, "by the test")

    async def tell(self, case):
        pass

    async def pay(self, to, amount, *, writes=True, reply="ok", gate=None):
        async def send():
            self.sent += 1
            if gate is not None:
                await gate.wait()
            self.rows += [{"to": to, "amount": amount}] * writes
            if reply is None:
                raise HarnessError("no reply")
            return ToolResult(reply, None if reply == "ok" else "execution_error")

        result = await self.guard.call(PAY, {"to": to, "amount": amount}, send)
        return " ".join(result.notes).replace("guard:", "")


@pytest.fixture
def ledger(tmp_path, request):
    made = Ledger(tmp_path, getattr(request, "param", "created: {amount: !arg amount}"))
    with closing(made.journal):
        yield made


async def test_another_payees_old_record_is_not_taken_for_a_call_that_got_no_reply(ledger):
    ledger.rows.append({"to": "bob", "amount": 5})
    assert await ledger.pay("alice", 5, writes=False, reply=None) == "unknown"
    assert await ledger.pay("bob", 5) == "held rejected"
    assert ledger.journal.case(1).state == "unknown"


async def test_a_like_call_is_not_reported_done_by_the_one_before(ledger):
    assert await ledger.pay("alice", 5, reply=None) == "recovered"
    assert await ledger.pay("bob", 5) == "held rejected"
    assert await ledger.pay("alice", 5) == "skipped"


@pytest.mark.parametrize("reply", [None, "504"])
async def test_a_write_that_lands_while_its_repeat_is_held_stops_the_repeat(ledger, reply):
    ledger.answer = "approved"
    await ledger.pay("alice", 500, writes=False, reply=reply)
    ledger.meanwhile = lambda: ledger.rows.append({"to": "alice", "amount": 500})
    assert await ledger.pay("alice", 500) == "held approved refused"
    assert (await ledger.pay("alice", 500), ledger.sent) == ("skipped", 1)


@pytest.mark.parametrize("ledger", ["set: {amount: !arg amount}"], indirect=True)
async def test_a_promise_that_held_before_the_call_shows_nothing_about_it(ledger):
    ledger.rows.append({"to": "alice", "amount": 5})
    await ledger.pay("alice", 5, writes=False, reply="504")
    assert await ledger.pay("alice", 5) == "held rejected"
    ledger.rows.append({"to": "b2", "amount": 7})
    assert await ledger.pay("b2", 7, reply="declined") == "flagged"


async def test_a_cancelled_write_keeps_the_next_waiting_until_it_has_been_checked(ledger):
    gate = asyncio.Event()
    first = asyncio.create_task(ledger.pay("alice", 5, gate=gate))
    while not ledger.sent:
        await asyncio.sleep(0)
    second = asyncio.create_task(ledger.pay("alice", 6))
    for _ in range(20):
        first.cancel()
        await asyncio.sleep(0)
    assert ledger.sent == 1
    gate.set()
    assert (await second, first.cancelled()) == ("", True)
    assert ledger.journal.case(1).state == "recovered"


async def test_the_hours_for_repeats_run_from_when_a_case_is_settled(ledger, monkeypatch):
    await ledger.pay("alice", 5, writes=False, reply=None)
    ledger.rows.append({"to": "alice", "amount": 5})
    for days, notes in [(2, "skipped"), (2, "skipped"), (4, "")]:
        with monkeypatch.context() as patch:
            patch.setattr(time, "time", lambda now=time.time() + days * 86400: now)  # noqa: B008
            assert await ledger.pay("alice", 5) == notes


async def test_a_write_to_another_record_does_not_wait(ledger):
    gate = asyncio.Event()
    first = asyncio.create_task(ledger.pay("alice", 5, gate=gate))
    while not ledger.sent:
        await asyncio.sleep(0)
    assert await asyncio.wait_for(ledger.pay("bob", 6), 30) == ""
    gate.set()
    assert await first == ""


@pytest.mark.parametrize(
    ("query", "arguments", "apart"),
    [
        ("SELECT * FROM refunds WHERE order_id = :order", {"order": "A2"}, True),
        ("SELECT * FROM refunds WHERE order_id = :order", {"order": " a1"}, False),
        ("SELECT * FROM tickets WHERE email = :email", {"email": "a@example.com"}, True),
        ("SELECT * FROM public.refunds WHERE email = :email", {"email": "a@example.com"}, False),
        ("SELECT * FROM orders o, refunds r WHERE o.id = :id", {"id": 1}, False),
        ("SELECT * FROM refunds WHERE order_id > :order", {"order": "A0"}, False),
        ("SELECT * FROM refunds", {}, False),
    ],
)
def test_writes_wait_unless_their_reads_are_known_to_differ(query, arguments, apart):
    refunds = Rows.of(Read(query="SELECT * FROM refunds WHERE order_id = :order"), {"order": "A1"})
    other = Rows.of(Read(query=query), arguments)
    assert refunds.apart_from(other) is other.apart_from(refunds) is apart


@pytest.mark.parametrize("ledger", ["created: {title: !arg title}"], indirect=True)
@pytest.mark.parametrize(
    ("first", "title", "more", "sent"),
    [
        ("ok", "My invoice is wrong", {}, 2),
        ("504", "My invoice is wrong", {}, 2),
        ("ok", "Broken mouse", {}, 1),
        ("lost", "Pointer does not move", {}, 1),
        ("ok", "My invoice is wrong", {"customer_id": 7}, 2),
        ("ok", "My invoice is wrong", {"amount": 5}, 1),
    ],
)
async def test_a_second_ticket_about_another_matter_is_no_repeat(ledger, first, title, more, sent):
    tool = ToolSpec("pay", "", {"properties": {"to": {}, "title": {}}})
    for text, reply in (("My mouse is broken", first), (title, "ok")):
        ticket = {"to": "z@example.com", "title": text, **more}

        async def send(ticket=ticket, reply=reply):
            ledger.sent += 1
            if reply == "lost":
                raise HarnessError("no reply")
            ledger.rows.append(ticket)
            return ToolResult(reply, None if reply == "ok" else "execution_error")

        await ledger.guard.call(tool, ticket, send)
    assert ledger.sent == sent


def test_an_approval_that_nobody_uses_lapses(tmp_path, monkeypatch):
    with closing(Journal(tmp_path)) as journal:
        case, _ = journal.open_case("pay", {"amount": 1}, None, 24)
        journal.hold(case, "why", records={}, compared=[], seconds=300, grace=600)
        journal.move(case, ["held"], "approved", "yes")
        assert journal.awaited("pay", {"amount": True}) is None
        for seconds, state in ((500, "approved"), (700, "expired")):
            with monkeypatch.context() as patch:
                patch.setattr(time, "time", lambda now=time.time() + seconds: now)  # noqa: B008
                assert journal.awaited("pay", {"amount": 1})[0].state == state


def test_a_journal_without_waits_opens_and_its_orphans_expire(tmp_path):
    with closing(Journal(tmp_path)) as journal:
        case, _ = journal.open_case("pay", {}, None, 24)
        journal.move(case, ["checking"], "held", "why")
    with closing(sqlite3.connect(tmp_path / "journal.db")) as database:
        database.execute("DROP TABLE waits")
    with closing(Journal(tmp_path)) as journal:
        assert journal.case(case).state == "expired"
