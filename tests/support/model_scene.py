"""One small task, and models for it on a `ModelServer`."""

from dataclasses import replace

from doneness.agents import open_participants
from doneness.agents.model import ModelAgent
from doneness.core.brief import Brief, Fact
from doneness.core.messages import Message
from doneness.core.protocols import Setup
from doneness.core.target import Changed, Outcome, Target
from doneness.core.task import Task
from doneness.core.usage import Meter
from doneness.episode import run_attempt
from doneness.models import Model, ModelSettings, Roles
from doneness.worlds.memory import MemoryWorld
from doneness.worlds.tools.functions import FunctionTool
from tests.support.model_server import calls

PROVIDERS = ("openai", "responses", "anthropic", "azure")


def list_orders(db):
    """Every order."""
    return db.execute("SELECT * FROM orders").fetchall()


def cancel_order(db, order_id: int):
    """Cancel one order."""
    db.execute("UPDATE orders SET status = 'cancelled' WHERE id = ?", (order_id,))
    return "cancelled"


def say_nothing(db):
    """Has an empty reply."""
    return ""


WORLD = MemoryWorld(
    "CREATE TABLE orders (id INTEGER PRIMARY KEY, status TEXT);"
    "INSERT INTO orders VALUES (7, 'open'), (8, 'open');",
    [FunctionTool.of(tool, supplied=["db"]) for tool in (list_orders, cancel_order, say_nothing)],
    lambda db, setup: db,
)
BRIEF = Brief("Please cancel my order.", "To cancel it.", (Fact("order number", "7"),))
TARGET = Target((Outcome(changed=(Changed("orders", {"id": 7}, {"status": "cancelled"}),)),))
TASK = Task("cancel", "shop", "cancel", "1", ("Serve the shop.",), WORLD, Setup(), BRIEF, TARGET)
CANCEL = calls(("cancel_order", {"order_id": 7}))
DONE = "It is cancelled. <DONE>"


async def ask(server, model="openai/m", *, instructions=(), messages=None, tools=(), **options):
    """One reply, and its usage."""
    settings = ModelSettings(model, server.url, backoff=0).with_options(options)
    client, meter = Model(settings), Meter()
    try:
        messages = messages or [Message("user", "Hello.")]
        reply = await client.complete(instructions, messages, tools, role="agent", meter=meter)
    finally:
        await client.close()
    return reply, meter.usage["agent"]


async def attempt(server, provider="openai", *, task=None, roles=None, name="agent", **options):
    """The agent is the server's model `name`. `task` and `roles` hold what differs."""
    roles = Roles.of(
        base_url=server.url, shared={"backoff": 0}, options={"agent": options}, **roles or {}
    )
    agent = ModelAgent(roles.agent(f"{provider}/{name}"))
    try:
        async with open_participants(roles) as participants:
            return (await run_attempt(replace(TASK, **task or {}), agent, participants))[0]
    finally:
        await agent.close()
