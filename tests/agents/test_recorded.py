"""An agent whose own functions work on the database."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml
from langchain_core.tools import tool
from langgraph.graph import MessagesState, StateGraph
from langgraph.prebuilt import ToolNode

import doneness
from doneness.system import load
from tests.agents.test_external import command

SEED = """
CREATE TABLE orders (id INTEGER PRIMARY KEY, status TEXT, refunds INTEGER);
INSERT INTO orders VALUES (1, 'paid', 0), (2, 'paid', 0);
"""
TOOLS = '''
import sqlite3
from contextlib import closing

import doneness


def execute(statement):
    address = doneness.current_database()
    if "://" in address:
        from psycopg import connect
    else:
        connect = sqlite3.connect
    with closing(connect(address)) as db:
        count = db.execute(statement).rowcount
        db.commit()
    return count


@doneness.recorded
def cancel(order: int, password: str = ""):
    """Cancel an order."""
    change = "status = 'cancelled', refunds = refunds + 1"
    if not execute(f"UPDATE orders SET {change} WHERE id = {order}"):
        raise KeyError(order)
    return {"cancelled": order}


@doneness.recorded
async def cancel_soon(order: int):
    """Calls another recorded function."""
    return cancel(order)
'''
TASK = {
    "id": "cancel",
    "user": {"opens": "Please cancel order 1."},
    "order": [{"first": "consent", "then": "cancel*"}],
    "expect": {
        "changed": {"orders": [{"where": {"id": 1}, "set": {"status": "cancelled", "refunds": 1}}]}
    },
}
ASK = "Shall I cancel order 1?"


class Desk:
    def __init__(self, folder):
        self.folder, self._runs = folder, 0
        self.world = {"database": {"sqlite": "seed.sql"}, "tools": "desk_tools.py"}
        (folder / "seed.sql").write_text(SEED)
        (folder / "desk_tools.py").write_text(TOOLS)
        self.tools = load("desk_tools.py", folder)

    def run(self, agent, task=None, **options):
        suite = {"world": self.world, "tasks": "task.yaml"}
        (self.folder / "suite.yaml").write_text(yaml.safe_dump(suite))
        (self.folder / "task.yaml").write_text(yaml.safe_dump(TASK | (task or {})))
        self._runs += 1
        out = self.folder / f"run-{self._runs}"
        return list(doneness.run(str(self.folder), agent, out=out, **options).attempts())

    def verdict(self, act, task=None, **options):
        """Of an agent that asks, and then acts."""

        def agent(turn):
            return ASK if len(turn.messages) == 1 else (act(), "Done. <DONE>")[1]

        (self.attempt,) = self.run(agent, task, **options)
        return told(self.attempt)


def told(attempt):
    return attempt.verdict.status, [(r.message, r.calls) for r in attempt.verdict.reasons]


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


@pytest.mark.parametrize("engine", ["sqlite", "postgres"])
def test_rules_and_attribution_hold_and_the_solution_uses_the_same_functions(desk, engine, request):
    if engine == "postgres":
        url = request.getfixturevalue("postgres_url")
        desk.world["database"] = {"postgres": url, "seed": "seed.sql"}
    cancel = desk.tools.cancel
    assert desk.verdict(lambda: cancel(1, password="hunter2")) == ("pass", [])
    call, reply = desk.attempt.transcript[3].calls[0], desk.attempt.transcript[4]
    assert (call.arguments, reply.text) == ({"order": 1, "password": "***"}, '{"cancelled": 1}')
    status, reasons = desk.verdict(lambda: (cancel(1), cancel(2)))
    assert status == "fail" and {calls for _, calls in reasons} == {("call_2",)}
    (hasty,) = desk.run(lambda turn: f"{cancel(1)} <DONE>")
    assert told(hasty) == ("fail", [("cancel was called before the user agreed.", ("call_1",))])
    solution = {"solution": [{"say": ASK}, {"cancel": {"order": 1}}]}
    assert told(desk.run("reference", solution)[0]) == ("pass", [])


def test_the_agents_code_gets_exceptions_and_faults(desk):
    def act():
        with pytest.raises(KeyError):
            desk.tools.cancel(9)
        desk.tools.cancel(1)

    assert desk.verdict(act) == ("pass", [])
    assert desk.attempt.transcript[4].text == "Error: KeyError: 9"

    def retry():
        try:
            desk.tools.cancel(1)
        except OSError as error:
            raised.append(type(error))
            desk.tools.cancel(1)

    raised, verdicts = [], {}
    for kind in ("outage", "denied", "lost-reply"):
        faults = {"faults": [{"kind": kind, "tool": "cancel", "times": 1}]}
        verdicts[kind] = desk.verdict(retry, faults)[0]
    assert raised == [ConnectionError, PermissionError, TimeoutError]
    assert verdicts == {"outage": "pass", "denied": "pass", "lost-reply": "fail"}


def test_twenty_async_attempts_at_once_each_use_their_own_database(desk):
    barrier = asyncio.Barrier(20)

    async def agent(turn):
        if len(turn.messages) == 1:
            return ASK
        await barrier.wait()
        return f"{await desk.tools.cancel_soon(1)} <DONE>"

    attempts = desk.run(agent, k=20, concurrency=20)
    assert [told(attempt) for attempt in attempts] == [("pass", [])] * 20
    assert [call.name for m in attempts[0].transcript for call in m.calls] == ["cancel_soon"]


def test_calls_that_langgraph_runs_side_by_side_are_each_recorded(desk):
    graph = StateGraph(MessagesState).add_node("tools", ToolNode([tool(desk.tools.cancel)]))
    calls = [{"name": "cancel", "args": {"order": n}, "id": str(n)} for n in (1, 2)]
    message = {"role": "assistant", "content": "", "tool_calls": calls}
    desk.verdict(lambda: graph.set_entry_point("tools").compile().invoke({"messages": [message]}))
    orders = {c.id: c.arguments["order"] for m in desk.attempt.transcript for c in m.calls}
    made = {c.row["id"]: [orders[call] for call in c.calls] for c in desk.attempt.changes}
    assert made == {1: [1], 2: [2]}


def test_a_write_outside_the_functions_is_not_graded_under_a_rule(desk):
    def act():
        desk.tools.execute("UPDATE orders SET status = 'cancelled', refunds = 1 WHERE id = 1")

    status, ((why, _),) = desk.verdict(act)
    assert status == "error" and "changed with no recorded call" in why
    assert desk.verdict(act, {"order": []}) == ("pass", [])


def test_a_thread_without_its_attempt_never_falls_back_to_the_real_database(desk):
    assert doneness.current_database() is None
    assert doneness.recorded(lambda number: number + 1)(1) == 2

    def act():
        with ThreadPoolExecutor() as pool:
            pool.submit(desk.tools.cancel, 1).result()

    with pytest.raises(doneness.HarnessError, match="cancel was called from a thread that does"):
        desk.verdict(act)


def test_a_recorded_function_that_makes_a_call_is_named(desk):
    def agent(turn):
        @doneness.recorded
        def outer():
            return turn.call("cancel", {"order": 1}).text

        return outer()

    (attempt,) = desk.run(agent, {"limits": {"tool_seconds": 1}})
    assert attempt.verdict.status == "error"
    assert "take doneness.recorded off it" in attempt.ending_detail


def test_another_process_is_told_the_database_only_on_request(desk):
    source = """
import json, os, sqlite3, sys
turn = json.load(sys.stdin)
if address := os.environ["DONENESS_DATABASE"]:
    with sqlite3.connect(address) as db:
        db.execute("UPDATE orders SET status = 'cancelled', refunds = 1 WHERE id = 1")
print(turn["database"] == (address or None), os.environ["DONENESS_CONTEXT"], "<DONE>")
"""
    agent, task = command(desk.folder, source), {"order": [], "context": {"zip": "02139"}}
    assert desk.run(agent, task)[0].verdict.status == "fail"
    del desk.world["tools"]
    with pytest.raises(doneness.InputError, match="set direct_access: true"):
        desk.run(agent, task)
    desk.world["direct_access"] = True
    (attempt,) = desk.run(agent, task)
    assert told(attempt) == ("pass", [])
    assert attempt.transcript[1].text == f"True {json.dumps(task['context'])} <DONE>"


@pytest.mark.parametrize(
    "rules",
    [
        {"order": [{"first": "consent", "then": "cancel"}]},
        {"order": [{"first": "cancel", "then": "cancel_soon"}]},
        {"calls": ["cancel"]},
    ],
    ids=str,
)
def test_a_rule_on_a_function_that_ran_inside_another_is_not_passed_over(desk, rules):
    def nested():
        asyncio.run(desk.tools.cancel_soon(1))

    status, ((why, _),) = desk.verdict(nested, rules)
    assert status == "error" and "cancel ran inside cancel_soon" in why
