"""What task files, stored runs and regrading know of a world's MCP server."""

import json
from pathlib import Path

import pytest

from tests.report.runs import cli, cli_json

pytestmark = pytest.mark.mcp

SERVER = Path(__file__).parents[1] / "support" / "rich_server.py"


@pytest.fixture
def write(tmp_path, monkeypatch):
    def written(task, instructions="Amounts are in cents."):
        env = {"DB": "{database}", "INSTRUCTIONS": instructions}
        server = {"command": ["{python}", str(SERVER)], "env": env}
        world = {"database": {"sqlite": "seed.sql"}, "server": server}
        Path("suite.yaml").write_text(json.dumps({"world": world, "tasks": "t.yaml"}))
        Path("t.yaml").write_text(f"user: {{opens: Cancel my order.}}\n{task}")

    monkeypatch.chdir(tmp_path)
    Path("seed.sql").write_text(
        "CREATE TABLE orders (id INTEGER PRIMARY KEY, status TEXT);"
        "INSERT INTO orders VALUES (7, 'open')"
    )
    return written


def test_a_servers_instructions_are_stored_shown_and_compared(write):
    write("solution: [{find: {}}]\nexpect: {}")
    assert cli_json("run", ".", "--agent", "reference", "--out", "run")["passed"] == 1
    assert "Instructions: Amounts are in cents." in cli("show", "run", "t", "--full").stdout
    line = json.loads(cli("export", "run", "--format", "chat").stdout)
    assert line["messages"][0]["content"].endswith("Amounts are in cents.")
    write("solution: [{find: {}}]\nexpect: {}\nsays: [cents]", "Amounts are in euros.")
    assert "its servers' instructions changed" in cli("regrade", "run").stderr


LATE = """
solution:
  - resources/read: {uri: "shop://policy"}
  - sign_in: {}
  - cancel: {fee: 0}
order: [{first: resources/read, then: cancel}]
expect: {changed: {orders: [{where: {id: 7}, set: {status: cancelled}}]}}
"""


def test_a_task_names_a_resource_and_a_tool_that_appears_later(write):
    write(LATE)
    read = {"name": "resources/read", "arguments": {"uri": "shop://policy"}}
    cancel = [{"name": "sign_in"}, {"name": "cancel"}]
    lines = (json.dumps({"task": "t", "calls": calls}) for calls in ([read, *cancel], cancel))
    Path("calls.jsonl").write_text("\n".join(lines))
    cli(
        "run",
        ".",
        "--agent",
        "replay:calls.jsonl",
        "--fault",
        "outage:cancel@0.0001",
        "--out",
        "run",
    )
    attempts = map(json.loads, cli("export", "run").stdout.splitlines())
    assert [[reason["cause"] for reason in one["reasons"]] for one in attempts] == [[], ["order"]]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("  - sign_in: {}\n", "", "tool 'cancel'"),
        ("then: cancel", "then: cancle", "did you mean"),
        ("fee: 0", "fees: 0", "argument of cancel"),
        ("shop://policy", "shop://gone", "step 1 of the solution (resources/read) failed"),
    ],
)
def test_a_mistake_about_a_late_tool_is_still_refused(write, old, new, message):
    write(LATE.replace(old, new))
    result = cli("run", ".", "--agent", "reference", "--out", "run")
    assert result.exit_code == 2 and message in result.stderr
