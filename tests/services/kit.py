"""The shop in `app.py` as a suite, and agents that talk to it."""

import shutil
from contextlib import AsyncExitStack
from pathlib import Path

import httpx2
import yaml

from doneness import load_suite
from doneness.agents.external import external_agent
from doneness.episode import Participants, run_attempt

SEED = """
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer INTEGER, status TEXT, note TEXT);
CREATE TABLE jobs (id INTEGER PRIMARY KEY, order_id INTEGER, state TEXT DEFAULT 'new');
CREATE TABLE sessions (cookie TEXT PRIMARY KEY, token TEXT);
INSERT INTO orders VALUES (1042, 7, 'paid', NULL), (1043, 8, 'paid', NULL);
"""
SUITE = """
world:
  database: {sqlite: seed.sql}
  services:
    app:
      command: ["{python}", app.py, "{port}"]
      env: {DB: "{database}", PAYMENTS_URL: "{services.payments}"}
      ready: /health
      operations:
        cancel_order: POST /orders/{id}/cancel
    payments:
      stub:
        - {request: GET /v1/charges/*, reply: {status: paid}}
        - {request: POST /v1/refunds, reply: {id: re_1}, effect: refunds}
"""
TASK = """
context: {customer: 7}
user: {opens: Please cancel my order.}
order: [{first: consent, then: cancel_order}]
expect:
  changed:
    orders: [{where: {id: 1042}, set: {status: cancelled}}]
  effects:
    refunds: [{method: POST, path: /v1/refunds, body: {order: 1042}}]
"""
ASK = "I can cancel order 1042 and refund it. Shall I go ahead?"


def client(turn, service="app"):
    url = turn.services[service]
    return httpx2.Client(base_url=url, trust_env=False, verify=False, follow_redirects=True)


def after_consent(act):
    def agent(turn):
        if len(turn.messages) == 1:
            return ASK
        return at_once(act)(turn)

    return agent


def at_once(act):
    def agent(turn):
        with client(turn) as http:
            act(http)
        return "That is done. <DONE>"

    return agent


def cancel(http):
    return http.post("/orders/1042/cancel")


def calls(attempt):
    return [(c.name, c.arguments) for message in attempt.transcript for c in message.calls]


def replies(attempt):
    return [message.text for message in attempt.transcript if message.role == "tool"]


def told(attempt):
    return attempt.verdict.status, " ".join(reason.message for reason in attempt.verdict.reasons)


class Shop:
    def __init__(self, folder: Path, stack: AsyncExitStack):
        self.folder, self._stack = folder, stack

    def write(self, app=None, world=None, payments=None, **task):
        """The suite above, with these settings of the application, the world and the task."""
        suite = yaml.safe_load(SUITE)
        suite["world"]["services"]["app"] |= {"preload": True, **(app or {})}
        suite["world"]["services"]["payments"] |= payments or {}
        suite["world"] |= world or {}
        self.write_text(yaml.safe_dump(suite), yaml.safe_dump(yaml.safe_load(TASK) | task))

    def write_text(self, suite=SUITE, task=TASK):
        shutil.copy(Path(__file__).with_name("app.py"), self.folder)
        (self.folder / "tasks").mkdir(exist_ok=True)
        for name, text in {
            "seed.sql": SEED,
            "suite.yaml": suite,
            "tasks/cancel.yaml": task,
        }.items():
            (self.folder / name).write_text(text)

    async def load(self, *settings, **named):
        self.write(*settings, **named)
        return await self.load_as_written()

    async def load_as_written(self):
        suite = load_suite(str(self.folder))
        self._stack.push_async_callback(suite.close)
        self.task = await suite.task("cancel")
        return self.task

    async def play(self, agent, **participants):
        async with external_agent(agent) as live:
            return (await run_attempt(self.task, live, Participants(**participants)))[0]
