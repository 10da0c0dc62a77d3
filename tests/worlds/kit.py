"""What the tests of worlds share."""

import asyncio
import time
from pathlib import Path

SERVERS = Path(__file__).with_name("servers")
ORDERS = """
CREATE TABLE orders (id INTEGER PRIMARY KEY, status TEXT NOT NULL DEFAULT ('new'), note TEXT);
INSERT INTO orders VALUES (1, 'paid', 'ring twice'), (2, 'paid', NULL);
"""
REFUND = "UPDATE orders SET status = 'refunded' WHERE id = 1"
SQL_TOOL = '''
def sql(db, statement: str):
    """Run SQL."""
    cursor = db.execute(statement)
    return cursor.fetchall() if cursor.description else None
'''


def plain(**env):
    return {
        "command": ["{python}", str(SERVERS / "plain.py")],
        "env": {"DB": "{database}", **env},
    }


async def run(sandbox, *statements):
    for statement in statements:
        result = await sandbox.call("sql", {"statement": statement})
        assert result.error is None, result.text
    return await sandbox.changes()


def sides(changes):
    return [(change.table, change.before, change.after) for change in changes]


async def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        await asyncio.sleep(0.05)
