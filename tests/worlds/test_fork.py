import asyncio
import json
import os
import subprocess
import sys
import time

import psutil
import pytest

from doneness.core.errors import HarnessError
from doneness.system.fork import ForkHost

PROGRAM = """
import json, os, subprocess, sys, time

def preload(config):
    print("loading")
    if config == "broken":
        raise RuntimeError("the seed is missing")
    loaded_in, seen = os.getpid(), []

    def serve(payload):
        for line in sys.stdin:
            seen.append(json.loads(line))
            if seen[-1] == "die":
                sys.exit("out of stock")
            if seen[-1] == "hang":
                print("waiting for a lock", file=sys.stderr, flush=True)
                time.sleep(600)
            reply = {"seen": seen, "payload": payload, "loaded_in": loaded_in}
            if seen[-1] == "helper":
                sleep = [sys.executable, "-c", "import time; time.sleep(600)"]
                reply["helper"] = subprocess.Popen(sleep).pid
            print(json.dumps(reply), flush=True)

    return serve
"""


@pytest.fixture
def program(tmp_path):
    path = tmp_path / "program.py"
    path.write_text(PROGRAM)
    return str(path)


@pytest.fixture(params=[True, False], ids=["fork", "spawn"])
def fork(request):
    return request.param


@pytest.fixture
async def host(program, fork):
    host = ForkHost(program, fork=fork)
    yield host
    await host.close()


async def ask(child, value, seconds=60):
    child.send(value)
    return json.loads(await child.read_line(seconds))


def gone(pid):
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline:
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.02)
    return False


async def test_children_share_the_loading_and_nothing_after_it(host, fork):
    children = await asyncio.gather(*(host.start({"n": n}) for n in range(4)))
    replies = [await ask(child, n) for n, child in enumerate(children)]
    assert [(r["seen"], r["payload"]) for r in replies] == [([n], {"n": n}) for n in range(4)]
    assert len({r["loaded_in"] for r in replies}) == (1 if fork else 4)
    for child in children:
        await child.close()
        await child.close()
        assert gone(child.pid)


async def test_a_dead_child_is_reported_in_its_own_words_and_others_go_on(host):
    child, other = await host.start(), await host.start()
    await ask(child, "helper" if host._fork else "hello")
    with pytest.raises(HarnessError, match=r"the server stopped:\n(.*\n)?out of stock"):
        await ask(child, "die")
    assert (await ask(other, "x" * 300_000))["seen"] == ["x" * 300_000]
    await other.close()


async def test_a_hung_child_is_killed_with_what_it_started(host):
    child = await host.start()
    helper = (await ask(child, "helper"))["helper"]
    child.send("hang")
    while "lock" not in child.stderr():
        await asyncio.sleep(0.02)
    with pytest.raises(HarnessError, match=r"did not answer within 0.1 s:(.|\n)*for a lock"):
        await child.read_line(0.1)
    assert gone(child.pid)
    assert gone(helper)


async def test_a_program_that_cannot_load_says_why(program, fork):
    host = ForkHost(program, "broken", fork=fork)
    for _ in range(2):
        with pytest.raises(HarnessError, match="the seed is missing"):
            await host.start()
    await host.close()


async def test_a_missing_interpreter_is_a_harness_error(program, fork, tmp_path):
    host = ForkHost(program, python=str(tmp_path / "python"), fork=fork)
    with pytest.raises(HarnessError, match="could not be started"):
        await host.start()
    await host.close()


async def test_a_killed_host_is_replaced(program):
    host = ForkHost(program)
    first = await host.start()
    old = (await ask(first, 1))["loaded_in"]
    os.kill(old, 9)
    assert gone(old)
    second = await host.start()
    assert (await ask(second, 1))["loaded_in"] != old
    await first.close()
    await second.close()
    await host.close()


def test_nothing_outlives_a_parent_killed_with_signal_9(program, fork):
    script = f"""
import asyncio
from doneness.system.fork import ForkHost

async def main():
    host = ForkHost({program!r}, fork={fork})
    child = await host.start()
    child.send("helper")
    await child.read_line()
    child.send("hang")
    print("ready", flush=True)
    await asyncio.sleep(600)

asyncio.run(main())
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline() == b"ready\n"
        started = [process.pid for process in psutil.Process(parent.pid).children(recursive=True)]
        parent.kill()
    assert len(started) == (3 if fork else 2)
    assert all(gone(pid) for pid in started)
