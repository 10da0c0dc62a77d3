"""The official conformance suite, against the guard and an episode's endpoint.

The suite calls tools of fixed names, so its own reference server stands behind both. Opt-in:
docs/guard.md says how to fill the folder that DONENESS_MCP_NODE names.
"""

import asyncio
import json
import os
import re
import socket
import subprocess
import time
from contextlib import AsyncExitStack, suppress
from pathlib import Path

import pytest

from doneness.agents.external.turn import AgentTools
from doneness.episode import Episode
from doneness.episode.limits import with_limits
from doneness.mcp import Endpoints
from doneness.suites import yaml as yaml_suites
from doneness.system.ports import LOOPBACK, reserved_port
from tests.support.guard_process import GuardProcess

FOLDER = Path(os.environ.get("DONENESS_MCP_NODE", ""))
pytestmark = pytest.mark.skipif(not FOLDER.name, reason="DONENESS_MCP_NODE is not set")

HANDSHAKE, STATELESS = "2025-11-25", "2026-07-28"
NO_HANDSHAKE = """
app.use((request, response, next) =>
  request.body?.method === 'initialize' && !request.body.params?._meta
    ? response.sendStatus(400) : next());
"""
TASKS, SUBSCRIPTIONS = "tasks-(?!status).*", "resources-(un)?subscribe"
ROOTS = "input-required-result-(basic-list-roots|multiple-input-requests)"
UNTESTABLE = "http-custom-header-server-validation"
QUESTIONS = (
    "tools-call-(sampling|elicitation)|elicitation-.*|server-stateless|input-required-result-"
    "(basic-.*|request-state|multi.*|non-tool-request|result-type|tampered-state|capability-check)"
)
PROMPTS, LOGS = (
    "prompts-get-.*|completion-complete",
    "logging-.*|tools-call-with-(logging|progress)",
)
FAILING = {
    ("guard", HANDSHAKE): [SUBSCRIPTIONS],
    ("guard", STATELESS): [ROOTS, TASKS, UNTESTABLE],
    ("endpoint", HANDSHAKE): [SUBSCRIPTIONS, QUESTIONS, PROMPTS, LOGS],
    ("endpoint", STATELESS): [QUESTIONS, PROMPTS, LOGS, TASKS, UNTESTABLE, "prompts-list|caching"],
}


@pytest.fixture(params=[HANDSHAKE, STATELESS])
def reference(request):
    """The revision, and the URL of the reference server, on loopback and held to that revision."""
    source = (FOLDER / "everything-server.ts").read_text()
    listen, app = "app.listen(PORT,", "const app = createMcpExpressApp();"
    assert listen in source and app in source
    source = source.replace(listen, f"app.listen(Number(PORT), '{LOOPBACK}',")
    if request.param == STATELESS:
        source = source.replace(app, app + NO_HANDSHAKE)
        # One tool puts two messages in one JSON body, which would end the episode.
        source = re.sub(r"res\.write(?=\([^;]*token-abc)", "void ", source)
    with reserved_port() as port:
        (script := FOLDER / f"reference-{port}.mts").write_text(source)
        command, env = ["node", "--import", "tsx", script], os.environ | {"PORT": str(port)}
        with subprocess.Popen(command, env=env, cwd=FOLDER, stdout=subprocess.DEVNULL) as server:
            try:
                while server.poll() is None:
                    with suppress(OSError), socket.create_connection((LOOPBACK, port)):
                        break
                    time.sleep(0.1)
                yield request.param, f"http://{LOOPBACK}:{port}/mcp"
            finally:
                server.kill()
                script.unlink()


async def endpoint(stack, folder, url):
    world = {"database": {"sqlite": "seed.sql"}, "server": {"url": url + "?db={database}"}}
    (folder / "seed.sql").write_text("CREATE TABLE notes (id INTEGER PRIMARY KEY)")
    (folder / "suite.yaml").write_text(json.dumps({"world": world, "tasks": "t.yaml"}))
    (folder / "t.yaml").write_text("id: t\nuser: {opens: Hello.}\nexpect: {}")
    suite = yaml_suites.load(folder)
    stack.push_async_callback(suite.close)
    episode = await Episode.start(with_limits(await suite.task("t"), {"calls": 1000}))
    stack.push_async_callback(episode.close)
    endpoints = await stack.enter_async_context(Endpoints.open())
    return stack.enter_context(endpoints.serving(AgentTools(episode)))


@pytest.mark.parametrize("subject", ["guard", "endpoint"])
async def test_only_the_documented_scenarios_fail(reference, subject, tmp_path):
    revision, behind = reference
    async with AsyncExitStack() as stack:
        if subject == "guard":
            policy = 'rules: [allow: "*"]\noffer: [resources, prompts, logging]'
            guard = GuardProcess(tmp_path, policy, server={"url": behind})
            url = await stack.enter_async_context(guard.serving())
        else:
            url = await endpoint(stack, tmp_path, behind)
        command = ["node", "node_modules/@modelcontextprotocol/conformance/dist/index.js", "server"]
        command += ["--url", url, "--requirements", revision, "-o", tmp_path / "results"]
        ran = await asyncio.to_thread(subprocess.run, command, cwd=FOLDER, capture_output=True)
    failures = {}
    for file in (tmp_path / "results").glob("*/checks.json"):
        name = re.sub(r"^server-|-\d{4}-\d\d-\d\dT.*", "", file.parent.name)
        checks = json.loads(file.read_text())
        failures[name] = [
            (c["id"], c.get("errorMessage")) for c in checks if c["status"] == "FAILURE"
        ]
    print(
        ran.stdout.decode().partition("SUMMARY")[2],
        *(f"{k}: {v}" for k, v in failures.items() if v),
        sep="\n",
    )
    assert len(failures) >= 30, ran.stderr
    documented = re.compile("|".join(FAILING[subject, revision]))
    assert set(filter(failures.get, failures)) == set(filter(documented.fullmatch, failures))
