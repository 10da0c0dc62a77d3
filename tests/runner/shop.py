"""A small suite on disk, a model that knows it, and ways to run the command on the two."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace

import psutil
from click.testing import CliRunner

from doneness.cli import main
from doneness.store import RunReader
from tests.support.model_server import calls

SUITE = """\
name: shop
policy: policy.md
world:
  database: {sqlite: seed.sql}
  tools: tools.py
tasks: tasks/*.yaml
"""
TOOLS = '''\
import os
import time


def refund(db, order: int, amount: int):
    """Pay money back."""
    print("a tool that prints")
    db.execute("UPDATE orders SET refunded = refunded + ? WHERE id = ?", (amount, order))
    return "refunded"


def where():
    """Which process and which copy of this file."""
    return [os.getpid(), os.path.dirname(__file__)]


def hang():
    """Never replies."""
    time.sleep(3600)


def die():
    """Takes its process along."""
    os._exit(9)
'''
TASK = """\
id: order-{n}
user:
  opens: Refund order {n}.
  wants: A refund.
expect:
  changed:
    orders: [{{where: {{id: {n}}}, set: {{refunded: 10}}}}]
"""
SOLUTION = """\
solution:
  - refund: {{order: {n}, amount: 10}}
  - say: Refunded.
"""
PRICES = 'prices={"input": 10000, "output": 0}'
"""Makes each reply of the loopback model cost one dollar."""


def write_shop(folder, tasks=4):
    (folder / "tasks").mkdir(parents=True)
    (folder / "suite.yaml").write_text(SUITE)
    (folder / "policy.md").write_text("Refund 10 when asked.")
    (folder / "tools.py").write_text(TOOLS)
    rows = ", ".join(f"({n}, 0)" for n in range(tasks))
    (folder / "seed.sql").write_text(
        "CREATE TABLE orders (id INTEGER PRIMARY KEY, refunded INTEGER);"
        f"INSERT INTO orders VALUES {rows};"
    )
    for n in range(tasks):
        (folder / "tasks" / f"{n}.yaml").write_text((TASK + SOLUTION).format(n=n))
    return folder


def order_in(request):
    opening = next(text for role, text in request.said if role == "user")
    return int(re.search(r"\d+", opening)[0])


def clerk(request):
    """Two replies an attempt. Right on even orders; pays too much on odd ones."""
    order = order_in(request)
    if request.turn:
        return "Refunded. <DONE>"
    return calls(("where", {}), ("refund", {"order": order, "amount": 10 + order % 2}))


def on(server, *flags):
    model = ["--agent", "openai/clerk", "--base-url", server.url, "--agent-option", "backoff=0"]
    return [*model, *flags]


def run(*arguments):
    """The command, in this process."""
    return CliRunner().invoke(main, ["run", *map(str, arguments)], catch_exceptions=False)


def summary(result):
    return json.loads(result.stdout)


def start(scratch, *arguments, before=(), env=()):
    """The command as a process of its own, whose temporary files all go to `scratch`."""
    scratch.mkdir(exist_ok=True)
    return subprocess.Popen(
        [*before, sys.executable, "-m", "doneness", "run", *map(str, arguments)],
        env={**os.environ, "TMPDIR": str(scratch), **dict(env)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def processes(scratch):
    """All that descend from a `start` with this folder, orphans included."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("TMPDIR") == str(scratch):
                found.append(process)
    return found


def workers(command):
    found = []
    with suppress(psutil.Error):
        for child in psutil.Process(command.pid).children():
            if "doneness.runner.process" in " ".join(child.cmdline()):
                found.append(child)
    return found


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def assert_nothing_left(scratch):
    until(lambda: not processes(scratch), 60)
    assert list(scratch.iterdir()) == []


def stored(folder):
    with RunReader.open(folder) as reader:
        return {(attempt.task, attempt.index): attempt for attempt in reader.attempts()}


def verdicts(folder):
    """Without the ids of calls, which a provider makes up."""
    return {
        slot: (one.verdict.status, [replace(reason, calls=()) for reason in one.verdict.reasons])
        for slot, one in stored(folder).items()
    }


def places(folder):
    """The process and the copy of the suite behind each attempt of `clerk`."""
    return {
        slot: tuple(json.loads(next(m.text for m in attempt.transcript if m.role == "tool")))
        for slot, attempt in stored(folder).items()
    }
