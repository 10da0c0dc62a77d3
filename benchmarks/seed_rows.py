"""What an attempt costs as the seed grows, on SQLite and on PostgreSQL.

An attempt copies the database, makes one call that reads and one that writes to the large table,
is graded, and drops its copy. The tools are Python functions, so no server's start-up is counted.
Times are by the wall clock, because PostgreSQL works in other processes.
"""

import asyncio
import contextlib
import importlib.util
import itertools
import os
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.kit.table import Targets, print_table
from doneness.agents.spec import agent_spec
from doneness.episode import run_attempt
from doneness.models import Roles
from doneness.suites.registry import load_suite

SIZES = (10_000, 100_000)
ATTEMPTS = 7

SEED = """
CREATE TABLE orders (
    id INTEGER PRIMARY KEY, customer TEXT, total NUMERIC(10, 2), status TEXT, placed DATE
);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {rows})
INSERT INTO orders SELECT i, 'customer ' || i, i % 500 + 0.25, 'paid', '2025-01-01' FROM n;
"""
TOOLS = """
def look_up(db, order: int):
    return db.execute(f"SELECT * FROM orders WHERE id = {order}").fetchone()

def cancel(db, order: int):
    db.execute(f"UPDATE orders SET status = 'cancelled' WHERE id = {order}")
"""
SUITE = "name: rows\nworld: {{database: {database}, tools: tools.py}}\ntasks: task.yaml\n"
TASK = """
id: cancel
user: {opens: Cancel order 4242., wants: The order cancelled.}
expect:
  changed:
    orders: [{where: {id: 4242}, set: {status: cancelled}}]
solution:
  - look_up: {order: 4242}
  - cancel: {order: 4242}
"""


async def measure(database: str, rows: int) -> tuple[float, float]:
    """Seconds to prepare the task, and the median for one attempt."""
    with tempfile.TemporaryDirectory() as folder:
        files = {"seed.sql": SEED.format(rows=rows), "tools.py": TOOLS, "task.yaml": TASK}
        for name, text in {**files, "suite.yaml": SUITE.format(database=database)}.items():
            Path(folder, name).write_text(text)
        async with load_suite(folder) as suite, agent_spec("reference", Roles.of()).open() as agent:
            moments = [time.perf_counter()]
            task = await suite.task("cancel")
            moments.append(time.perf_counter())
            for index in range(ATTEMPTS):
                attempt, _ = await run_attempt(task, agent, index=index)
                assert attempt.verdict.status == "pass", attempt.verdict
                moments.append(time.perf_counter())
    first, *attempts = (end - start for start, end in itertools.pairwise(moments))
    return first, statistics.median(attempts)


def postgres_url(stack: contextlib.ExitStack) -> str | None:
    if not importlib.util.find_spec("psycopg"):
        return None
    if url := os.environ.get("TEST_DATABASE_URL"):
        return url
    from tests.support.postgres import find_binaries, throwaway_cluster

    binaries = find_binaries()
    return stack.enter_context(throwaway_cluster(binaries)) if binaries else None


def main() -> int:
    databases = {"SQLite": "{sqlite: seed.sql}"}
    with contextlib.ExitStack() as stack:
        if url := postgres_url(stack):
            os.environ["TEST_DATABASE_URL"] = url
            databases["PostgreSQL"] = '{postgres: "${TEST_DATABASE_URL}", seed: seed.sql}'
        else:
            print("PostgreSQL is left out: it or psycopg is not installed.\n")
        costs = {
            (name, rows): asyncio.run(measure(database, rows))
            for name, database in databases.items()
            for rows in SIZES
        }
    print_table(
        ["Database", "Seed rows", "Preparing, once (s)", "Per attempt (ms)"],
        [
            (name, f"{rows:,}", f"{once:.2f}", f"{each * 1000:,.0f}")
            for (name, rows), (once, each) in costs.items()
        ],
    )
    targets, (small, large) = Targets(), SIZES
    for name in databases:
        growth = costs[name, large][1] / costs[name, small][1]
        targets.at_most(f"{name}'s cost at {large:,} rows over {small:,}", growth, large / small)
    return targets.status


if __name__ == "__main__":
    raise SystemExit(main())
