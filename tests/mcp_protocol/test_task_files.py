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
    write("solution: [{find: {}}]\nexpect: {}\nsays: [cents]", "Amounts are in euros.")
    assert "its servers' instructions changed" in cli("regrade", "run").stderr
