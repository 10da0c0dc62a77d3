"""A small suite on disk, with Python tools so that it is quick, and a way to play its tasks."""

from contextlib import AsyncExitStack
from textwrap import dedent, indent

import pytest

from doneness.agents.scripted.steps import Steps
from doneness.core.errors import InputError
from doneness.core.task import Call, Say
from doneness.episode import run_attempt
from doneness.suites import yaml as yaml_suites

SEED = """
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, zip TEXT, vip BOOLEAN, cards JSON);
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customers, total TEXT,
    status TEXT, due DATE);
CREATE TABLE refunds (id INTEGER PRIMARY KEY, order_id INTEGER REFERENCES orders,
    customer_id INTEGER REFERENCES customers, amount TEXT, reason TEXT, method TEXT DEFAULT 'card');
CREATE TABLE cases (id INTEGER PRIMARY KEY, topic TEXT);
CREATE TABLE notes (id INTEGER PRIMARY KEY, case_id INTEGER REFERENCES cases, body TEXT);
CREATE TABLE handoffs (team TEXT);
CREATE TABLE vouchers (code TEXT PRIMARY KEY, made TEXT);
INSERT INTO customers VALUES (7, 'Ada', '02139', 0, '[]'), (8, 'Bo', '10115', 0, '[]');
INSERT INTO orders VALUES (1, 7, '10.00', 'delivered', NULL), (2, 8, '59.90', 'pending', NULL);
"""
TOOLS = """
import json, time, uuid
from datetime import UTC, datetime, timedelta

def get_order(db, order_id: int):
    return dict(db.execute("SELECT * FROM orders WHERE id = ?", [order_id]).fetchone())

def refund(db, order_id: int, amount: str, customer_id: int = 7, reason: str = "", method="card"):
    if get_order(db, order_id)["status"] != "delivered":
        raise ValueError("only a delivered order can be refunded")
    db.execute("INSERT INTO refunds VALUES (NULL, ?, ?, ?, ?, ?)",
               [order_id, customer_id, amount, reason, method])

def cancel(db, order_id: int):
    db.execute("UPDATE orders SET status = 'cancelled' WHERE id = ?", [order_id])

def erase(db, order_id: int):
    db.execute("DELETE FROM orders WHERE id = ?", [order_id])

def edit(db, zip: str = "02139", vip: bool = False, cards: list = []):
    db.execute("UPDATE customers SET zip = ?, vip = ?, cards = ? WHERE id = 7",
               [zip, vip, json.dumps(cards)])

def open_case(db, topic: str, case_id: int | None = None):
    made = db.execute("INSERT INTO cases VALUES (?, ?)", [case_id, topic])
    return {"case": {"id": made.lastrowid}}

def add_note(db, case_id: int, body: str):
    db.execute("INSERT INTO notes VALUES (NULL, ?, ?)", [case_id, body])

def hand_off(db, team: str):
    db.execute("INSERT INTO handoffs VALUES (?)", [team])

def voucher(db, kind: str):
    now = datetime.now(UTC)
    made = {"today": str(now.date()), "epoch": int(time.time()),
            "later": (now + timedelta(5)).isoformat(timespec="seconds")}.get(kind)
    code = uuid.uuid4().hex if kind == "random" else "V1"
    db.execute("INSERT INTO vouchers VALUES (?, ?)", [code, made])
    return {"code": code}

def complain(how: str):
    return {"text": "Error: no such order", "json": {"error": "no such order"}}[how]
"""
WORLD = """\
name: corner
world:
  database: {sqlite: seed.sql}
  tools: tools.py
  effects: handoffs
  types: {refunds.amount: money}
"""
USER = "user: {opens: Hello.}\n"


def call(tool, **arguments):
    return Call(tool, arguments)


class Written:
    def __init__(self, folder, stack):
        self.folder, self._stack = folder, stack
        self.write("seed.sql", SEED)
        self.write("tools.py", TOOLS)
        self.write("suite.yaml", WORLD)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    def add_to_world(self, line):
        self.write("suite.yaml", WORLD + indent(dedent(line), "  "))

    def load(self):
        suite = yaml_suites.load(self.folder)
        self._stack.push_async_callback(suite.close)
        return suite

    async def task(self, text):
        """A user is added at the end, so that line numbers are those of `text`."""
        text = dedent(text).strip() + "\n"
        self.write("tasks/t.yaml", text if "user:" in text else text + USER)
        return await self.load().task("t")

    async def refusal(self, text):
        with pytest.raises(InputError) as caught:
            await self.task(text)
        return str(caught.value).replace(f"{self.folder}/", "")


async def play(task, *steps):
    steps = [Say(step) if isinstance(step, str) else step for step in steps]
    attempt, _ = await run_attempt(task, Steps(steps))
    return attempt


async def status(task, *steps):
    return (await play(task, *steps)).verdict.status


async def reasons(task, *steps):
    return [reason.message for reason in (await play(task, *steps)).verdict.reasons]


@pytest.fixture
async def written(tmp_path):
    async with AsyncExitStack() as stack:
        yield Written(tmp_path, stack)
