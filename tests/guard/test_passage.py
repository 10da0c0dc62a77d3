"""Repeats, cancellation and reports of writes, against a ledger in memory."""

import asyncio
import time
from contextlib import closing

import pytest

from doneness.core.errors import HarnessError
from doneness.core.messages import ToolResult, ToolSpec
from doneness.guard.journal import Journal
from doneness.guard.pipeline import Guard
from doneness.guard.policy import Policy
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
