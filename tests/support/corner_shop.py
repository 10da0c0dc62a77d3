"""A small world and task for tests of the engine."""

from dataclasses import replace

from doneness.core.brief import Brief, Fact
from doneness.core.errors import Refusal
from doneness.core.protocols import Setup
from doneness.core.target import ANY, Changed, Created, Outcome, Target
from doneness.core.task import Call, Say, Task
from doneness.worlds.memory import MemoryWorld
from doneness.worlds.tools.functions import FunctionTool

SEED = """
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer INTEGER, status TEXT, tags JSON);
CREATE TABLE refunds (
    id INTEGER PRIMARY KEY, order_id INTEGER REFERENCES orders, customer INTEGER, amount MONEY
);
CREATE TABLE tickets (id INTEGER PRIMARY KEY, topic TEXT, status TEXT DEFAULT 'open');
CREATE TABLE notes (id INTEGER PRIMARY KEY, ticket INTEGER REFERENCES tickets, text TEXT);
CREATE TABLE mails (id INTEGER PRIMARY KEY, customer INTEGER, text TEXT);
INSERT INTO orders VALUES (7, 1, 'paid', '[]'), (8, 2, 'paid', '[]');
INSERT INTO tickets VALUES (1, 'kettle', 'open'), (2, 'toaster', 'open');
"""


def list_refunds(db, order: int):
    """The refunds of an order."""
    return db.execute("SELECT id, amount FROM refunds WHERE order_id = ?", (order,)).fetchall()


def refund(db, order: int, customer: int, amount: str):
    """Pay money back."""
    if not db.execute("UPDATE orders SET status = 'refunded' WHERE id = ?", (order,)).rowcount:
        raise Refusal("no such order")
    query = "INSERT INTO refunds (order_id, customer, amount) VALUES (?, ?, ?)"
    return {"id": db.execute(query, (order, customer, amount)).lastrowid}


def tag(db, order: int, label: str):
    """Add a tag to an order."""
    query = "UPDATE orders SET tags = json_insert(tags, '$[#]', ?) WHERE id = ?"
    db.execute(query, (label, order))


def open_ticket(db, topic: str):
    """Open a ticket."""
    return {"id": db.execute("INSERT INTO tickets (topic) VALUES (?)", (topic,)).lastrowid}


def close_ticket(db, ticket: int):
    """Close a ticket."""
    db.execute("UPDATE tickets SET status = 'closed' WHERE id = ?", (ticket,))


def add_note(db, ticket: int, text: str):
    """Write on a ticket."""
    db.execute("INSERT INTO notes (ticket, text) VALUES (?, ?)", (ticket, text))


def mail(db, customer: int, text: str):
    """Send a mail."""
    db.execute("INSERT INTO mails (customer, text) VALUES (?, ?)", (customer, text))


def crash(db):
    """Has a bug."""
    raise KeyError("oops")


WORLD = MemoryWorld(
    SEED,
    [
        FunctionTool.of(function, supplied=["db"], read_only=function is list_refunds)
        for function in (
            list_refunds,
            refund,
            tag,
            open_ticket,
            close_ticket,
            add_note,
            mail,
            crash,
        )
    ],
    lambda connection, setup: connection,
    lambda schema: {**schema, "mails": replace(schema["mails"], effect=True)},
)
REFUND = Call("refund", {"order": 7, "customer": 1, "amount": "59.90"})
CLOSE = Call("close_ticket", {"ticket": 1})
MAIL = Call("mail", {"customer": 1, "text": "Your money is on its way."})
REFUNDED = Outcome(
    changed=(
        Changed("orders", {"id": 7}, {"status": "refunded"}),
        Changed("tickets", {"id": 1}, {"status": "closed"}),
    ),
    created=(
        Created("refunds", {"order_id": 7, "customer": 1, "amount": "59.90"}),
        Created("mails", {"customer": 1, "text": ANY}),
    ),
)


def shop_task(**changes):
    task = Task(
        id="refund",
        domain="shop",
        scenario="refund",
        fingerprint="0",
        instructions=("Refund broken goods.",),
        world=WORLD,
        setup=Setup(),
        user=Brief("My kettle is broken.", "A refund.", (Fact("order number", "7"),)),
        target=Target((REFUNDED,)),
        solution=(REFUND, CLOSE, MAIL, Say("I have refunded 59.90.")),
    )
    return replace(task, **changes)
