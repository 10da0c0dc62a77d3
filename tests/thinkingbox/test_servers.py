"""Servers that are not forked: another program, and one behind a URL."""

import json
import socket
import sys

import pytest

from doneness.core.errors import InputError
from doneness.core.task import Call
from doneness.suites import SuiteOptions, thinkingbox
from tests.support.original import started
from tests.thinkingbox.kit import LIBRARY, play

ELM = Call("book_room", {"room": "elm", "slot": {"hour": 15}})
OVER_HTTP = """
import runpy, socket, sys, uvicorn
app = runpy.run_path(sys.argv[1])["mcp"].streamable_http_app()
uvicorn.Server(uvicorn.Config(app)).run([socket.socket(fileno=int(sys.argv[2]))])
"""


async def verdict_with(tmp_path, server):
    (tmp_path / "servers.yaml").write_text(json.dumps({"servers": {"desk": server}}))
    options = SuiteOptions(tb_servers=str(tmp_path / "servers.yaml"))
    async with thinkingbox.load(LIBRARY, options) as suite:
        return (await play(await suite.task("desk.yaml:second_room"), ELM)).verdict.status


async def test_any_command(tmp_path):
    server = {"command": ["{python}", "-u", "servers/desk.py"]}
    assert await verdict_with(tmp_path, server) == "pass"


@pytest.mark.skipif(sys.platform == "win32", reason="passes a socket to the server")
async def test_a_remote_server(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        script, number = str(LIBRARY / "servers/desk.py"), listener.fileno()
        with started([sys.executable, "-c", OVER_HTTP, script, str(number)], pass_fds=[number]):
            endpoint = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
            server = {"type": "mcp-remote", "endpoint": endpoint}
            assert await verdict_with(tmp_path, server) == "pass"


async def test_a_dying_server_does_not_give_its_keys_away(tmp_path, monkeypatch):
    monkeypatch.setenv("DESK_TOKEN", "from-the-shell")
    code = "import os, sys; sys.exit('refused ' + os.environ['API_KEY'] + ' ' + sys.argv[1])"
    command = ["{python}", "-c", code, "{env[DESK_TOKEN]}"]
    with pytest.raises(InputError, match=r"refused \*\*\* \*\*\*"):
        await verdict_with(tmp_path, {"command": command, "env": {"API_KEY": "from-the-file"}})
