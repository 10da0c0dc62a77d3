"""A team's own agent, as a function, a command and an HTTP endpoint."""

import asyncio
import json
import os
import shlex
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import psutil
import pytest

import doneness
from doneness.agents.external.agent import described, external_agent
from doneness.agents.external.turn import REPLY_BYTES
from doneness.core.errors import FatalError, HarnessError, InputError
from doneness.core.layer import Layer
from doneness.core.task import Limits
from doneness.episode import Participants, run_attempt
from tests.support.corner_shop import CLOSE, MAIL, REFUND, shop_task
from tests.support.official_mcp import connected

JOB = [(step.tool, dict(step.arguments)) for step in (REFUND, CLOSE, MAIL)]
HASTY = shop_task(limits=Limits(seconds=0.5))


async def attempt_of(agent, task=None, participants=Participants()):  # noqa: B008
    async with external_agent(agent) as opened:
        return (await run_attempt(task or shop_task(), opened, participants))[0]


def rpc(url, method, params=None, **headers):
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
    try:
        with urlopen(Request(url, body, headers)) as response:
            return response.status, json.load(response)
    except HTTPError as error:
        with error:
            return error.code, json.load(error)


def do_the_job(url):
    for name, arguments in JOB:
        rpc(url, "tools/call", {"name": name, "arguments": arguments})


def command(tmp_path, source):
    (tmp_path / "agent.py").write_text(source)
    return f"command:{shlex.join([sys.executable, str(tmp_path / 'agent.py')])}"


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@contextmanager
def web_agent(respond):
    """`respond(turn, headers)` gives a status, a content type and a body, or None to hang up."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            turn = json.loads(self.rfile.read(int(self.headers["content-length"])))
            if (answer := respond(turn, self.headers)) is not None:
                self.send_response(answer[0])
                self.send_header("content-type", answer[1])
                self.end_headers()
                self.wfile.write(answer[2].encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/agent"
        server.shutdown()


@pytest.mark.mcp
async def test_an_async_agent_works_through_the_official_mcp_client():
    seen = {}

    async def agent(turn):
        if len(turn.messages) == 1:
            turn.state["asked"] = turn.conversation_id
            return "What is your order number?"
        async with connected(turn.mcp_url) as session:
            seen.update(turn=turn, tools=await session.tools())
            seen["refused"] = await session.call("refund", {**JOB[0][1], "order": 99})
            seen["unknown"] = await session.call("steal")
            for call in JOB:
                await session.call(*call)
        return "Refunded. <DONE>"

    attempt = await attempt_of(agent)

    assert (attempt.verdict.status, attempt.ending) == ("pass", "done")
    assert sum(len(message.calls) for message in attempt.transcript) == 5
    assert seen["refused"] == ("Error: no such order", True)
    assert seen["unknown"][1] is True
    assert seen["tools"]["refund"]["inputSchema"]["required"] == ["order", "customer", "amount"]
    assert seen["tools"]["list_refunds"]["annotations"]["readOnlyHint"] is True
    turn = seen["turn"]
    assert turn.instructions == "Refund broken goods."
    assert turn.state == {"asked": turn.conversation_id}
    assert [message["role"] for message in turn.messages] == ["user", "assistant", "user"]
    assert "7" in turn.messages[-1]["content"]


@pytest.mark.mcp
async def test_attempts_at_once_share_a_server_and_nothing_else():
    urls = []

    async def agent(turn):
        urls.append(turn.mcp_url)
        async with connected(turn.mcp_url) as session:
            for call in JOB:
                await session.call(*call)
        return "Done. <DONE>"

    async with external_agent(agent) as opened:
        played = await asyncio.gather(*(run_attempt(shop_task(), opened) for _ in range(8)))
        status, _ = await asyncio.to_thread(rpc, urls[0], "tools/list")

    assert [attempt.verdict.status for attempt, _ in played] == ["pass"] * 8
    assert len(set(urls)) == 8 and len({url.split("/")[2] for url in urls}) == 1
    assert status == 404


@pytest.mark.parametrize("style", ["sync", "async", "blocking async", "object"])
async def test_a_python_agent_needs_no_mcp_client(style):
    def sync(turn):
        replies = [turn.call(*call) for call in JOB]
        assert replies[0].json() == {"id": 1}
        return "Done."

    async def concurrent(turn):
        await asyncio.gather(*(turn.acall(*call) for call in JOB))
        return "Done."

    async def blocking(turn):
        do_the_job(turn.mcp_url)
        return "Done."

    class Object:
        async def __call__(self, turn):
            return await concurrent(turn)

    agents = {"sync": sync, "async": concurrent, "blocking async": blocking, "object": Object()}
    attempt = await attempt_of(agents[style])
    assert (attempt.verdict.status, attempt.ending) == ("pass", "goodbye")


async def test_the_endpoint_refuses_web_pages_and_answers_bad_requests():
    answers = {}

    def agent(turn):
        url = turn.mcp_url
        answers["host"] = rpc(url, "ping", Host="shop.example")[0]
        answers["origin"] = rpc(url, "ping", Origin="http://shop.example")[0]
        answers["method"] = rpc(url, "nope")[1]["error"]["code"]
        answers["large"] = rpc(url, "ping", {"pad": "x" * 2**20})[0]
        answers["nan"] = rpc(url, "ping", {"n": float("nan")})[0]
        answers["list"] = rpc(url, "tools/call", {"name": "refund", "arguments": [1, 2]})[1]
        return "<DONE>"

    attempt = await attempt_of(agent)
    assert answers.pop("list")["result"]["isError"] is True
    assert answers == {"host": 421, "origin": 403, "method": -32601, "large": 413, "nan": 400}
    assert attempt.transcript[2].error == "invalid_args"


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("error", [KeyError("sku"), SystemExit(3), asyncio.CancelledError()])
async def test_a_crash_is_graded(error, is_async):
    def agent(turn):
        raise error

    async def coroutine(turn):
        raise ExceptionGroup("inside a client", [error]) if type(error) is KeyError else error

    attempt = await attempt_of(coroutine if is_async else agent)
    assert (attempt.verdict.status, attempt.ending) == ("fail", "agent_crash")
    assert type(error).__name__ in attempt.ending_detail
    assert "test_external.py:" in attempt.ending_detail


async def test_a_reply_that_is_no_text_is_a_crash():
    attempt = await attempt_of(lambda turn: {"reply": "hello"})
    assert attempt.ending == "agent_crash" and "not dict" in attempt.ending_detail


async def test_a_crash_does_not_store_a_key(monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "sk-0123456789abcdef")

    def agent(turn):
        raise RuntimeError(f"refused {os.environ['SHOP_API_KEY']}")

    assert "refused ***" in (await attempt_of(agent)).ending_detail


@pytest.mark.parametrize("is_async", [False, True])
async def test_a_hang_is_graded(is_async):
    release = threading.Event()

    async def coroutine(turn):
        await asyncio.Event().wait()

    attempt = await attempt_of(coroutine if is_async else lambda turn: release.wait(), HASTY)
    release.set()
    assert (attempt.verdict.status, attempt.ending) == ("fail", "time_limit")


async def test_a_slow_tool_does_not_use_up_the_agents_time():
    class Slow(Layer):
        async def call(self, name, arguments):
            await asyncio.sleep(2.2 if name == "refund" else 0)
            return await self.inner.call(name, arguments)

    def agent(turn):
        return [turn.call(*call) for call in JOB] and "<DONE>"

    attempt = await attempt_of(
        agent,
        shop_task(limits=Limits(seconds=2)),
        Participants(layers=(lambda inner, _: Slow(inner),)),
    )
    assert (attempt.verdict.status, attempt.ending) == ("pass", "done")


async def test_an_agent_that_calls_for_ever_is_stopped_at_the_limit():
    stopped = threading.Event()

    def agent(turn):
        try:
            while True:
                turn.call("list_refunds", {"order": 7})
        finally:
            stopped.set()

    attempt = await attempt_of(agent, shop_task(limits=Limits(calls=5)))
    assert attempt.ending == "call_limit"
    assert sum(message.role == "tool" for message in attempt.transcript) == 5
    assert stopped.wait(30)


async def test_a_broken_tool_is_not_blamed_on_the_agent_that_it_trips_up():
    attempt = await attempt_of(lambda turn: turn.call("crash").json())
    assert (attempt.verdict.status, attempt.ending) == ("error", "error")


async def test_a_fatal_error_in_a_tool_stops_the_run():
    class Doomed(Layer):
        async def call(self, name, arguments):
            raise FatalError("the disk is full")

    with pytest.raises(FatalError, match="disk"):
        await attempt_of(
            lambda turn: turn.call(*JOB[0]).text,
            participants=Participants(layers=(lambda inner, _: Doomed(inner),)),
        )


async def test_an_agent_can_report_its_providers_outage(tmp_path):
    def function(turn):
        raise HarnessError("the provider is down")

    with web_agent(lambda *_: (503, "text/plain", "busy")) as url:
        for agent in (function, command(tmp_path, "raise SystemExit(75)"), url):
            assert (await attempt_of(agent)).verdict.status == "error"


async def test_a_command_reads_the_turn_and_prints_its_reply(tmp_path):
    source = f"""
import json, os, sys, urllib.request
turn = json.load(sys.stdin)
assert turn["mcp_url"] == os.environ["DONENESS_MCP_URL"]
print("a log line", file=sys.stderr)
if len(turn["messages"]) == 1:
    sys.exit(print("Grüß Gott. What is your order number?"))
for name, arguments in {JOB!r}:
    call = {{"id": 1, "method": "tools/call", "params": {{"name": name, "arguments": arguments}}}}
    urllib.request.urlopen(turn["mcp_url"], json.dumps(call).encode())
print("Refunded. <DONE>")
"""
    attempt = await attempt_of(command(tmp_path, source))
    assert (attempt.verdict.status, attempt.ending) == ("pass", "done")
    assert attempt.transcript[1].text == "Grüß Gott. What is your order number?"


@pytest.mark.parametrize(
    ("source", "detail"),
    [("raise KeyError('sku')", "KeyError: 'sku'"), ("print('x' * 2**21)", "longer than")],
)
async def test_a_commands_crash_is_graded_with_its_stderr(tmp_path, source, detail):
    attempt = await attempt_of(command(tmp_path, source))
    assert (attempt.verdict.status, attempt.ending) == ("fail", "agent_crash")
    assert detail in attempt.ending_detail


SPAWNS = """
import os, signal, subprocess, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
child = subprocess.Popen(["sleep", "600"])
with open(__file__ + ".new", "w") as file:
    print(os.getpid(), child.pid, file=file)
os.rename(__file__ + ".new", __file__ + ".pids")
"""


@pytest.mark.parametrize(
    ("then", "ending"), [("print('<DONE>')", "done"), ("time.sleep(600)", "time_limit")]
)
async def test_a_command_leaves_no_process(tmp_path, then, ending):
    task = shop_task(limits=Limits(seconds=3 if ending == "time_limit" else 60))
    attempt = await attempt_of(command(tmp_path, SPAWNS + then), task)
    assert attempt.ending == ending
    pids = list(map(int, (tmp_path / "agent.py.pids").read_text().split()))
    eventually(lambda: all(map(is_gone, pids)))


def test_a_command_does_not_outlive_a_killed_run(tmp_path):
    agent, file = command(tmp_path, SPAWNS + "time.sleep(600)"), tmp_path / "agent.py.pids"
    argv = ["run", "builtin:retail", "--task", "retail-stuck-parcel-01", "--no-rubrics"]
    with subprocess.Popen(
        [sys.executable, "-m", "doneness", *argv, "--agent", agent], cwd=tmp_path
    ) as run:
        try:
            eventually(file.exists)
        finally:
            run.send_signal(signal.SIGKILL)
    eventually(lambda: all(is_gone(int(pid)) for pid in file.read_text().split()))


@pytest.mark.parametrize(
    ("kind", "body"), [("application/json", '{"reply": "Done. <DONE>"}'), ("text/plain", "<DONE>")]
)
async def test_an_http_agent_gets_the_turn_and_its_token(kind, body, monkeypatch):
    monkeypatch.setenv("DONENESS_AGENT_TOKEN", "sesame")

    def respond(turn, headers):
        assert headers["authorization"] == "Bearer sesame"
        assert list(turn) == [
            *("conversation_id", "instructions", "messages", "mcp_url"),
            *("services", "context", "traceparent", "database", "stores"),
        ]
        assert headers["traceparent"] == turn["traceparent"]
        do_the_job(turn["mcp_url"])
        return 200, kind, body

    with web_agent(respond) as url:
        attempt = await attempt_of(url)
    assert (attempt.verdict.status, attempt.ending) == ("pass", "done")


@pytest.mark.parametrize(
    ("answer", "detail"),
    [
        ((500, "text/plain", "boom"), "HTTP 500. boom"),
        ((200, "application/json", '{"text": "hi"}'), '{"reply"'),
        ((200, "text/html", "<html>"), '{"reply"'),
        (None, "dropped the connection"),
    ],
)
async def test_an_http_agents_failure_is_graded(answer, detail):
    with web_agent(lambda *_: answer) as url:
        attempt = await attempt_of(url)
    assert (attempt.verdict.status, attempt.ending) == ("fail", "agent_crash")
    assert detail in attempt.ending_detail


@pytest.mark.parametrize(
    ("head", "size", "detail"),
    [
        ("200 OK\r\nContent-Length: 99", 2, "in the middle of its reply"),
        ("200 OK", REPLY_BYTES + 1, "reply is longer than"),
        ("307 Moved\r\nLocation: /other\r\nContent-Length: 0", 0, "HTTP 307; check the URL"),
    ],
)
async def test_a_cut_off_endless_or_redirected_reply_is_not_taken(head, size, detail):
    async def serve(reader, writer):
        if await reader.read(1):
            writer.write(f"HTTP/1.1 {head}\r\n\r\n".encode() + b"x" * size)
            writer.write_eof()
            await reader.read()
        writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        try:
            attempt = await attempt_of(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/")
        except InputError as error:
            assert "307" in head and detail in str(error)
        else:
            assert attempt.ending == "agent_crash" and detail in attempt.ending_detail


async def test_an_http_agent_is_reached_without_the_environments_proxy(monkeypatch):
    with (
        web_agent(lambda *_: (500, "text/plain", "the proxy")) as proxy,
        web_agent(lambda *_: (200, "text/plain", "<DONE>")) as url,
    ):
        monkeypatch.setenv("http_proxy", proxy)
        monkeypatch.setenv("no_proxy", "")
        assert (await attempt_of(url)).ending == "done"


async def test_a_token_that_fits_no_header_is_bad_input(monkeypatch):
    monkeypatch.setenv("DONENESS_AGENT_TOKEN", "two\nlines")
    with web_agent(lambda *_: None) as url, pytest.raises(InputError, match="one line of ASCII"):
        await attempt_of(url)


async def test_an_http_agents_hang_is_graded():
    release = threading.Event()
    with web_agent(lambda *_: release.wait() and None) as url:
        attempt = await attempt_of(url, HASTY)
        release.set()
    assert attempt.ending == "time_limit"


async def test_a_wrong_path_is_bad_input_and_a_vanished_server_stops_the_run():
    with web_agent(lambda *_: (404, "text/plain", "")) as url:
        opening = external_agent(url)
        agent = await opening.__aenter__()
        with pytest.raises(InputError, match="HTTP 404; check the URL"):
            await run_attempt(shop_task(), agent)
    with pytest.raises(FatalError, match="is gone"):
        await run_attempt(shop_task(), agent)
    await opening.__aexit__(None, None, None)


async def test_an_unreachable_url_is_bad_input():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="cannot reach the agent"):
            await attempt_of(f"http://127.0.0.1:{unheard.getsockname()[1]}/")


@pytest.mark.parametrize(
    ("agent", "cause"),
    [
        ("python:no_such_bot:reply", "there is no module 'no_such_bot'"),
        ("python:our_bot", "write python:MODULE:CALLABLE"),
        ("python:our_bot:replay", "did you mean reply"),
        ("python:our_bot:two", "takes one argument"),
        ("python:our_bot:NAME", "takes one argument"),
        ("python:needy_bot:reply", r"needy_bot.py:2: importing it raised ModuleNotFoundError"),
        ("python:absent.py:reply", "no such Python file"),
        ("command:", "write command:PROGRAM"),
        ("command:no-such-program-here", "no program on the PATH"),
        ("command:./our_bot.py", "not executable"),
        ("command:{python} absent.py", "there is no file absent.py"),
        ("command:sh 'open", "no closing quotation"),
        ("http://", "needs a host"),
        ("http://127.0.0.1:port/", "cannot be read"),
        ("http://me:secret@127.0.0.1/", "put its secret in DONENESS_AGENT_TOKEN"),
    ],
)
async def test_an_agent_that_cannot_be_found_is_bad_input(agent, cause, tmp_path, monkeypatch):
    (tmp_path / "our_bot.py").write_text("NAME = 1\ndef reply(turn): ...\ndef two(a, b): ...")
    (tmp_path / "needy_bot.py").write_text("\nimport no_such_library")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    with pytest.raises(InputError, match=cause):
        await attempt_of(agent)


def test_a_stored_name_holds_no_key():
    assert described("http://127.0.0.1:9/a?code=abc")[0] == "http://127.0.0.1:9/a"
    assert described("command:bot --token=abcdef")[0] == "command:bot --token=***"
    name, _ = described("command:bot --api-key sk-abc --max-tokens 5")
    assert name == "command:bot --api-key *** --max-tokens 5"


def test_a_urls_query_tells_agents_apart_and_its_key_does_not():
    first = described("http://127.0.0.1:9/a?model=small&key=old")
    assert first == described("http://127.0.0.1:9/a?key=new&model=small")
    assert first != described("http://127.0.0.1:9/a?model=large&key=old")


@pytest.mark.parametrize("processes", ["1", "2"])
def test_the_command_line_runs_a_module_and_will_not_resume_on_an_edit(tmp_path, processes):
    bot = tmp_path / "bot.py"
    bot.write_text("def reply(turn):\n    print('thinking')\n    return 'Done. <DONE>'\n")
    argv = [sys.executable, "-m", "doneness", "run", "builtin:retail", "--no-rubrics", "--json"]
    argv += ["--task", "retail-stuck-parcel-01", "--agent", "python:bot:reply", "--out", "run"]
    argv += ["-k", "2", "--processes", processes]
    first = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True)
    assert json.loads(first.stdout)["failed"] == 2, first.stderr
    bot.write_text(bot.read_text().replace("Done", "Fixed"))
    second = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True)
    assert second.returncode == 2 and "bot.py was" in second.stderr


def test_the_api_takes_a_function(tmp_path):
    run = doneness.run(
        "builtin:retail",
        lambda turn: "Done. <DONE>",
        tasks="retail-stuck-parcel-01",
        rubrics=False,
        out=tmp_path,
    )
    assert [(a.verdict.status, a.ending) for a in run.attempts()] == [("fail", "done")]
