"""What a world's server sends reaches the agent, in either revision."""

import json
from contextlib import AsyncExitStack
from pathlib import Path

import httpx2
import pytest

from doneness.agents.external.turn import AgentTools
from doneness.agents.model import ModelAgent
from doneness.core.task import Fault
from doneness.episode import Episode, Participants
from doneness.episode.attempt import play_out
from doneness.episode.limits import with_limits
from doneness.mcp import Endpoints, McpClient, full_text_of
from doneness.models import ModelSettings
from doneness.suites import yaml as yaml_suites
from tests.support.model_server import ModelServer, calls
from tests.support.official_mcp import connected, wire

pytestmark = pytest.mark.mcp

SERVER = Path(__file__).parents[1] / "support" / "rich_server.py"
META = "io.modelcontextprotocol/"
STATELESS = {f"{META}protocolVersion": "2026-07-28", f"{META}clientCapabilities": {}}
CANCELLED = "{changed: {orders: [{where: {id: 7}, set: {status: cancelled}}]}}"


@pytest.fixture
async def start(tmp_path):
    """Gives an episode on the server, and the address of its endpoint."""
    async with AsyncExitStack() as stack:

        async def started(*, stateless="", expect="{}", faults=(), names=("shop",), **limits):
            servers = {
                name: {
                    "command": ["{python}", str(SERVER)],
                    "env": {"DB": "{database}", "STATELESS": stateless, "NAME": name},
                    **({} if name == "shop" else {"prefix": f"{name}_"}),
                }
                for name in names
            }
            world = {"database": {"sqlite": "seed.sql"}, "servers": servers}
            (tmp_path / "seed.sql").write_text(
                "CREATE TABLE orders (id INTEGER PRIMARY KEY, status TEXT);"
                "INSERT INTO orders VALUES (7, 'open')"
            )
            (tmp_path / "suite.yaml").write_text(json.dumps({"world": world, "tasks": "t.yaml"}))
            (tmp_path / "t.yaml").write_text(f"id: t\nuser: {{opens: Hello.}}\nexpect: {expect}")
            suite = yaml_suites.load(tmp_path)
            stack.push_async_callback(suite.close)
            task = with_limits(await suite.task("t"), limits)
            episode = await Episode.start(task, Participants(faults=faults))
            stack.push_async_callback(episode.close)
            endpoints = await stack.enter_async_context(Endpoints.open())
            return episode, stack.enter_context(endpoints.serving(AgentTools(episode)))

        yield started


@pytest.mark.parametrize("stateless", ["", "yes"])
async def test_the_agent_gets_what_the_server_sent(start, stateless):
    episode, url = await start(stateless=stateless, expect=CANCELLED)
    async with connected(url) as agent:
        assert agent.instructions == episode.instructions[-1] == "Amounts are in cents."
        find = (await agent.tools())["find"]
        assert (find["title"], find["outputSchema"]["required"]) == ("Find orders", ["orders"])
        assert find["annotations"]["openWorldHint"] is False
        found = wire(await agent.client.call_tool("find", {"region": "Zürich"}))
        assert found["structuredContent"] == {"orders": [{"id": 4711}]}
        assert [block["type"] for block in found["content"]] == ["text", "image"]
        assert episode.transcript[-1].text.endswith('{"orders": [{"id": 4711}]}')
        (listed,) = wire(await agent.client.list_resources())["resources"]
        read = wire(await agent.client.read_resource(listed["uri"]))
        assert read["contents"][0]["text"] == "The shop refunds in 30 days."
        assert (await agent.call("cancel"))[1]
        await agent.call("sign_in")
        assert "cancel" in await agent.tools()
        assert await agent.call("cancel") == ("ok", False)
    attempt = await episode.finish()
    assert attempt.verdict.status == "pass"
    assert not any(message.raw for message in attempt.transcript)
    assert "cancel" not in [tool.name for tool in episode.initial_state.tools]


@pytest.mark.parametrize("kind", ["undiscoverable", "answers anything"])
async def test_a_server_that_names_its_revision_needs_no_discovery(start, kind):
    episode, _ = await start(stateless=kind, expect=CANCELLED)
    for name in ("sign_in", "cancel"):
        await episode.call(name, {})
    assert (await episode.finish()).verdict.status == "pass"


async def test_a_model_gets_the_instructions_and_each_new_list_of_tools(start):
    episode, _ = await start(expect=CANCELLED)
    with ModelServer([calls(("sign_in", {})), calls(("cancel", {})), "Done. <DONE>"]) as model:
        agent = ModelAgent(ModelSettings("openai/any", model.url))
        attempt = await play_out(episode, agent)
        await agent.close()
    first, second = (json.dumps(request.body["tools"]) for request in model.requests[:2])
    assert ('"cancel"' in first, '"cancel"' in second) == (False, True)
    assert "Amounts are in cents." in str(model.requests[0].said)
    assert attempt.verdict.status == "pass"


async def test_a_client_with_a_handshake_hears_that_the_tools_changed(start):
    heard = []

    async def hear(message):
        heard.append(wire(message)["method"])

    async with connected((await start())[1], handshake=True, message_handler=hear) as agent:
        await agent.call("find")
        await agent.call("sign_in")
        await agent.tools()
    assert heard == ["notifications/tools/list_changed"]


async def post(url, method, params, **headers):
    sent = {"mcp-protocol-version": "2026-07-28", "mcp-method": method}
    sent |= {name.replace("_", "-"): value for name, value in headers.items()}
    body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": {"_meta": STATELESS, **params}}
    async with httpx2.AsyncClient(verify=False) as client:
        reply = await client.post(url, json=body, headers={k: v for k, v in sent.items() if v})
    return reply.status_code, reply.json().get("error", {}).get("code")


async def read(url, uri):
    return await post(url, "resources/read", {"uri": uri}, mcp_name=uri)


async def test_reading_a_resource_is_a_call_for_faults_grading_and_limits(start):
    episode, url = await start(faults=(Fault("outage", "*", times=1),), calls=3)
    assert await read(url, "shop://cancel") == (200, -32603)
    assert await read(url, "shop://nothing") == (400, -32602)
    assert await read(url, "shop://cancel") == (200, None)
    assert await read(url, "shop://policy") == (200, -32603)
    attempt = await episode.finish()
    assert (attempt.ending, attempt.verdict.status) == ("call_limit", "fail")
    assert attempt.transcript[2].notes == ("fault:outage",)
    assert [change.calls for change in attempt.changes] == [("call_3",)]


async def test_a_resource_is_read_from_the_server_that_has_it(start):
    episode, _ = await start(names=("shop", "desk"))
    for uri, name in (
        ("desk://policy", "desk"),
        ("desk://policy/2", "desk"),
        ("shop://policy", "shop"),
    ):
        assert name in (await episode.call("resources/read", {"uri": uri})).text


async def test_a_stateless_request_is_validated(start):
    episode, url = await start()
    find = {"name": "find", "arguments": {"region": "eu"}}
    future = {**STATELESS, f"{META}protocolVersion": "2099-01-01"}
    for method, params, headers, outcome in [
        ("tools/list", {}, {}, (200, None)),
        ("tools/list", {}, {"mcp_method": ""}, (400, -32020)),
        ("tools/list", {}, {"mcp_protocol_version": "2025-11-25"}, (400, -32020)),
        ("tools/list", {"_meta": {}}, {}, (400, -32602)),
        ("tools/list", {"_meta": future}, {"mcp_protocol_version": "2099-01-01"}, (400, -32022)),
        ("ping", {}, {}, (404, -32601)),
        ("tools/lost", {}, {}, (404, -32601)),
        ("tools/call", find, {"mcp_name": "pay", "mcp_param_region": "eu"}, (400, -32020)),
        ("tools/call", find, {"mcp_name": "find"}, (400, -32020)),
        (
            "tools/call",
            find,
            {"mcp_name": "find", "mcp_param_region": "=?base64?ZXU=?="},
            (200, None),
        ),
    ]:
        assert await post(url, method, params, **headers) == outcome, (method, headers)
    assert sum(len(message.calls) for message in episode.transcript) == 1


async def test_our_client_speaks_the_stateless_revision_over_http(start, monkeypatch):
    episode, url = await start()
    monkeypatch.setattr("doneness.mcp.server.is_stateless", lambda message, headers: True)
    client = McpClient("endpoint", url=url)
    try:
        await client.connect()
        assert (client.stateless, client.instructions) == (True, "Amounts are in cents.")
        assert (await client.call("find", {"region": " Zürich\n"})).error is None
    finally:
        await client.close()
    assert episode.transcript[1].calls[0].arguments == {"region": " Zürich\n"}


async def test_deep_arguments_are_the_agents_mistake_and_stray_output_is_the_servers(start):
    episode, _ = await start()
    deep = []
    for _ in range(400):
        deep = [deep]
    reply = await episode.call("find", {"region": deep})
    assert (reply.error, "nested more than 50" in reply.text) == ("invalid_args", True)
    await episode.call("mutter", {})
    detail = (await episode.finish()).ending_detail
    assert "no newline" in detail and detail.endswith("working...")


@pytest.mark.parametrize(
    ("texts", "structured", "whole"),
    [
        (["Found 1."], {"id": 1}, 'Found 1.\n{"id": 1}'),
        (["sent"], {"result": "sent"}, "sent"),
        (["1", "2"], {"result": [1, 2]}, "1\n2"),
        (['{"id": 1}'], {"id": 1, "status": "open"}, '{"id": 1}'),
        ([], {"id": 1}, '{"id": 1}'),
    ],
)
def test_a_model_reads_structured_content_once(texts, structured, whole):
    content = [{"type": "text", "text": text} for text in texts]
    assert full_text_of({"content": content, "structuredContent": structured}) == whole
