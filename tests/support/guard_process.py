"""The guard in a process of its own, in front of `rich_server.py` unless told otherwise."""

import asyncio
import json
import os
import sqlite3
import subprocess
import sys
from contextlib import asynccontextmanager, closing
from pathlib import Path

from click.testing import CliRunner

from doneness.cli import main

TOKEN = "tok-0123456789abcdef"
HOLDS_PAYMENTS = """
database: {sqlite: live.db}
rules: [hold: {pay: {amount: !at_least 100}}, allow: "*"]
tools:
  pay: {promises: {query: SELECT * FROM payments, created: {amount: !arg amount}}}
"""


class GuardProcess:
    def __init__(self, folder, policy=HOLDS_PAYMENTS, *, stateless="", server=None):
        self.folder, self.file = folder, folder / "guard.yaml"
        server = server or {
            "command": ["{python}", str(Path(__file__).with_name("rich_server.py"))],
            "env": {"DB": "live.db", "API_TOKEN": "${SHOP_TOKEN}", "STATELESS": stateless},
        }
        self.file.write_text(f"server: {json.dumps(server)}\n{policy}")
        self._sql("CREATE TABLE orders (status)")
        self._sql("CREATE TABLE payments (amount, paid_with)")

    def _sql(self, statement):
        with closing(sqlite3.connect(self.folder / "live.db")) as database:
            return database.execute(statement).fetchall()

    @property
    def payments(self):
        return [amount for (amount,) in self._sql("SELECT amount FROM payments")]

    @asynccontextmanager
    async def serving(self):
        """Gives the guard's URL. What else it prints ends up in `output`."""
        command = [sys.executable, "-m", "doneness", "guard", self.file, "--port", "0"]
        env = os.environ | {"SHOP_TOKEN": TOKEN}
        with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as self.process:
            try:
                line = await asyncio.to_thread(self.process.stderr.readline)
                assert line.startswith("Guarding at"), line
                yield line.split()[-1]
            finally:
                self.process.terminate()
                self.output = await asyncio.to_thread(self.process.stderr.read)

    def person(self, *arguments):
        return CliRunner().invoke(main, ["guard", str(self.file), *map(str, arguments)])

    async def until_held(self, case):
        async with asyncio.timeout(60):
            while f"Case {case} (held)" not in self.person("--pending").stdout:
                await asyncio.sleep(0.05)

    def states(self, case):
        events = map(json.loads, self.person("--log").stdout.splitlines())
        return [event["state"] for event in events if event["case"] == case]
