"""Safe to leave running: who gets in, what gets out, and what is freed."""

import asyncio
import json
import signal
import socket
import subprocess
import sys

import pytest
from click.testing import CliRunner
from websockets.exceptions import ConnectionClosed, InvalidStatus

import doneness
from doneness.cli import main
from doneness.core.errors import InputError
from doneness.serve.server import check_exposure
from doneness.serve.sessions import ServerLimits
from tests.serve.shop import JOB, SECRETS, call, eventually, http, say, wire

TOKEN = "a-token-of-some-length"
REFUND = {"task_id": "refund"}


def test_only_loopback_goes_without_a_token():
    for host in ("127.0.0.1", "::1", "localhost"):
        check_exposure(host, None)
    for host in ("0.0.0.0", "::", "", "shop.example"):
        with pytest.raises(InputError, match="needs a token"):
            check_exposure(host, None)
    with pytest.raises(InputError, match="at least 16"):
        check_exposure("0.0.0.0", "short")


async def test_a_token_guards_all_but_health_and_an_episodes_own_url(serve):
    _, address = await serve(server={"token": TOKEN})
    bearer = {"Authorization": f"Bearer {TOKEN}"}
    for path in ("/tasks", "/metadata", "/state", "/mcp", "/reset"):
        assert (await http(address + path))[0] == 401
        assert (await http(address + path, Authorization="Bearer wröng"))[0] == 401
    with pytest.raises(InvalidStatus):
        async with wire(address):
            pass
    async with wire(address, additional_headers=bearer) as env:
        url = (await env.send("reset", REFUND))["metadata"]["mcp_url"]
        assert (await http(url, {"id": 1, "method": "ping"}))[0] == 200
    assert (await http(url, {"id": 1, "method": "ping"}))[0] == 404
    assert (await http(f"{address}/health"))[0] == 200


async def test_host_and_origin_are_checked(serve):
    _, address = await serve(server={"names": ["Envs.Example"]})
    url = f"{address}/ready"
    assert (await http(url, Host="other.example"))[0] == 421
    assert (await http(url, Host="127.0.0.1.other.example"))[0] == 421
    assert (await http(url, Host="envs.example:8000"))[0] == 200
    assert (await http(url, Origin=address))[0] == 200
    for origin in ("http://other.example", "http://127.0.0.1:1", "null"):
        assert (await http(url, Origin=origin))[0] == 403
        with pytest.raises(InvalidStatus):
            async with wire(address, origin=origin):
                pass


async def test_no_reply_or_error_holds_the_target_the_solution_or_an_unspoken_fact(serve, caplog):
    _, address = await serve()
    async with wire(address) as env:
        ends = []
        for task in ("refund", "bad-check", "invalid"):
            await env.send("reset", {"test_uid": task})
            await env.send("step", {"type": "list_tools"})
            await env.send("mcp", {"id": 1, "method": "initialize"})
            await env.send("step", say("What is your order number?"))
            ends.append(await env.send("step", say("<DONE>")))
            finish = {"name": "doneness_finish"}
            await env.send("mcp", {"id": 1, "method": "tools/call", "params": finish})
            await env.send("state")
    status, refused = await http(f"{address}/reset", {"task_id": "invalid"})
    _, over_mcp = await http(f"{address}/mcp?task_id=invalid", {"id": 1, "method": "initialize"})

    everything = json.dumps([env.heard, refused, over_mcp])
    assert [secret for secret in SECRETS if secret in everything] == []
    assert [end["observation"]["reward_type"] for end in ends[:2]] == ["fail", "system_error"]
    assert (status, refused["observation"]["finish_reason"]) == (500, "reset_error")
    assert "while expecting 59.90" in caplog.text and "tasks/invalid.yaml:9" in caplog.text


async def test_a_drawn_tasks_scenario_is_named_only_at_the_end(serve):
    environment, address = await serve("builtin:retail", rubrics=False)
    task = environment.suite.draw(5, "train")
    async with wire(address) as env:
        await env.send("reset", {"seed": 5})
        await env.send("state")
        assert task.id not in str(env.heard)
        assert (await env.send("step", say("<DONE>")))["observation"]["task_uid"] == task.id


async def test_a_reset_loads_no_path(serve, tmp_path):
    (tmp_path / "code.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    _, address = await serve()
    file = str(tmp_path / "code.py")
    async with wire(address) as env:
        named = await env.send("reset", {"test_uid": f"{file}:test"})
        beside = await env.send("reset", {**REFUND, "dataset": str(tmp_path), "config": file})
    assert "there is no task" in named["observation"]["error"] and named["done"]
    assert beside["metadata"]["ignored"] == ["dataset", "config"]
    assert not (tmp_path / "ran").exists()


async def test_the_number_of_episodes_is_limited_and_a_vanished_client_frees_its_own(serve):
    environment, address = await serve(server={"bounds": ServerLimits(episodes=1)})
    async with wire(address) as first, wire(address) as second:
        await first.send("reset", REFUND)
        assert (await first.send("reset", REFUND))["done"] is False
        assert (await second.send("reset", REFUND))["code"] == "CAPACITY_REACHED"
        assert (await http(f"{address}/reset", REFUND))[0] == 503
        assert (await http(f"{address}/ready"))[0] == 503
        await first.socket.send(json.dumps({"type": "step", "data": call(*JOB[0])}))
        first.socket.transport.abort()
        await eventually(lambda: environment.open_episodes == 0)
        assert (await second.send("reset", REFUND))["done"] is False


async def test_finished_episodes_do_not_pile_up(serve):
    _, address = await serve(server={"bounds": ServerLimits(episodes=1)})
    keys = []
    for _ in range(6):
        keys.append((await http(f"{address}/reset", REFUND))[1]["metadata"]["session_id"])
        await http(f"{address}/step", {"session_id": keys[-1], "action": say("<DONE>")})
    kept = [(await http(f"{address}/state?session_id={key}"))[0] for key in keys]
    assert kept == [404, 404, 404, 200, 200, 200]


async def test_a_silent_client_loses_its_episode(serve):
    environment, address = await serve(server={"bounds": ServerLimits(idle_seconds=1)})
    await http(f"{address}/reset", REFUND)
    async with wire(address) as env:
        await env.send("reset", REFUND)
        await eventually(lambda: environment.open_episodes == 0)
        await asyncio.wait_for(env.socket.wait_closed(), 30)


async def test_the_size_of_a_message_is_limited(serve):
    environment, address = await serve(server={"bounds": ServerLimits(message_bytes=2000)})
    assert (await http(f"{address}/reset", {"episode_id": "x" * 3000}))[0] == 413
    async with wire(address) as env:
        await env.send("reset", REFUND)
        with pytest.raises(ConnectionClosed, match="1009"):
            await env.send("step", say("x" * 3000))
    await eventually(lambda: environment.open_episodes == 0)


async def test_episodes_at_once_never_see_each_others_writes(serve):
    _, address = await serve()

    async def play(number):
        async with wire(address) as env:
            await env.send("reset", REFUND)
            await env.send("step", call("refund", {**JOB[0][1], "amount": str(number)}))
            await everyone.wait()
            listed = await env.send("step", call("list_refunds", {"order": 7}))
            return json.loads(listed["observation"]["tool_result"])

    everyone = asyncio.Barrier(50)
    assert await asyncio.gather(*map(play, range(50))) == [[[1, n]] for n in range(50)]


async def test_the_command_serves_stores_a_run_and_stops_cleanly(tmp_path):
    argv = ["serve", "builtin:retail", "--no-rubrics", "--port", "0", "--out", tmp_path]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-m", "doneness", *argv], **pipes) as server:
        try:
            async with wire(server.stdout.readline().split()[-1]) as env:
                for seed in (1, 1, 2):
                    await env.send("reset", {"seed": seed})
                    await env.send("step", say("All done. <DONE>"))
                await env.send("reset", {"seed": 3})
                server.send_signal(signal.SIGTERM)
                _, log = await asyncio.to_thread(server.communicate, timeout=60)
        finally:
            server.kill()
    assert server.returncode == 0 and "Traceback" not in log
    summary = json.loads(CliRunner().invoke(main, ["report", str(tmp_path), "--json"]).stdout)
    assert (summary["tasks"], summary["attempts"], summary["failed"]) == (2, 3, 3)
    assert [attempt.index for attempt in doneness.open_run(tmp_path).attempts()] == [0, 1, 0]


def test_a_port_in_use_is_bad_input():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        argv = ["serve", "builtin:retail", "--no-rubrics", "--port", str(taken.getsockname()[1])]
        done = subprocess.run([sys.executable, "-m", "doneness", *argv], capture_output=True)
    assert done.returncode == 2 and b"cannot listen on 127.0.0.1" in done.stderr
