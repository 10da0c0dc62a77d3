"""A small suite to serve, and plain clients for it."""

import asyncio
import json
from contextlib import asynccontextmanager
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from websockets.asyncio.client import connect

from doneness.core.brief import Brief, Fact
from doneness.core.errors import InputError
from doneness.core.suite import Suite
from doneness.core.task import TaskInfo
from tests.support.corner_shop import CLOSE, MAIL, REFUND, shop_task

JOB = [(step.tool, dict(step.arguments)) for step in (REFUND, CLOSE, MAIL)]
SECRETS = ("59.90", "ZX-PRIVATE", "refunded")
"""From the target, the solution and a fact that nobody asks for."""


async def _broken_check(evidence, judge, meter):
    raise ZeroDivisionError("while expecting 59.90")


class Shop(Suite):
    name = "shop"

    def __init__(self):
        user = Brief(
            "My kettle is broken.",
            "A refund.",
            (Fact("order number", "7"), Fact("loyalty code", "ZX-PRIVATE")),
        )
        self.tasks = {
            "refund": shop_task(user=user),
            "bad-check": shop_task(id="bad-check", scenario="check", checks=(_broken_check,)),
        }

    def infos(self):
        listed = [TaskInfo(t.id, t.domain, t.scenario, t.fingerprint) for t in self.tasks.values()]
        return [*listed, TaskInfo("invalid", "shop", "check", "0")]

    async def task(self, task_id):
        if task_id == "invalid":
            raise InputError("step 1, refund 59.90, was refused", "tasks/invalid.yaml:9")
        return self.tasks[task_id]


def call(name, arguments):
    return {"type": "call_tool", "tool_name": name, "arguments": arguments}


def say(text):
    return {"type": "submit_message", "content": text}


async def http(url, body=None, method=None, **headers):
    """The status, and the body as JSON."""

    def send():
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        try:
            response = urlopen(Request(url, data, headers, method=method))
        except HTTPError as error:
            response = error
        with response:
            return response.status, json.loads(response.read() or "null")

    return await asyncio.to_thread(send)


class Wire:
    def __init__(self, socket):
        self.socket, self.heard = socket, []

    async def raw(self, text):
        await self.socket.send(text)
        self.heard.append(await self.socket.recv())
        return json.loads(self.heard[-1])["data"]

    async def send(self, kind, data=None):
        return await self.raw(json.dumps({"type": kind, "data": data}))


@asynccontextmanager
async def wire(address, **options):
    async with connect(f"ws{address.removeprefix('http')}/ws", proxy=None, **options) as socket:
        yield Wire(socket)


async def eventually(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.01)
