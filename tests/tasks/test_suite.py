import asyncio
import json
import re
from pathlib import Path

import jsonschema
import pytest

from doneness.authoring.templates import EXAMPLE
from doneness.core.errors import InputError
from doneness.suites import yaml as yaml_suites
from doneness.suites.yaml.files import SuiteFile, TaskFile
from doneness.suites.yaml.json_schema import schema_files, schemas
from doneness.suites.yaml.matchers import TASK_TAGS
from doneness.suites.yaml.reader import read_yaml
from tests.support.written_suite import SEED, TOOLS, USER, WORLD, call, status

TASK = USER + "given: {orders: rows.csv}\nexpect: {}\nchecks: checks.py:fine\nsays: 59.90\n"
FILES = {
    "suite.yaml": WORLD + "policy: policy.md\n",
    "policy.md": "Be kind.\nAlways.\n",
    "rows.csv": "id,total\n5,1.00\n",
    "checks.py": "import limits\ndef fine(result): pass\n",
    "limits.py": "MOST = 1\n",
    "seed.sql": SEED,
    "tools.py": TOOLS,
    "tasks/t.yaml": TASK,
}


def fingerprint(folder, **edits):
    for name, text in (FILES | edits).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return yaml_suites.load(folder).infos()[0].fingerprint


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("suite.yaml", "money", "text"),
        ("suite.yaml", "name: corner", "now: 2026-01-01"),
        ("suite.yaml", "name: corner", "limits: {calls: 3}"),
        ("policy.md", "kind", "curt"),
        ("rows.csv", "1.00", "2.00"),
        ("checks.py", "pass", "assert False"),
        ("limits.py", "1", "2"),
        ("seed.sql", "Ada", "Eve"),
        ("tools.py", "cancelled", "canceled"),
        ("tasks/t.yaml", "59.90", "59.91"),
        ("tasks/t.yaml", "Hello", "Hi"),
    ],
)
def test_whatever_can_move_a_verdict_moves_the_fingerprint(tmp_path, name, old, new):
    assert fingerprint(tmp_path) != fingerprint(tmp_path, **{name: FILES[name].replace(old, new)})


def test_layout_folder_agent_and_secrets_do_not(tmp_path):
    def suite(key):
        server = f"  server: {{command: [x, '{{database}}'], env: {{API_KEY: {key}}}}}\n"
        return WORLD + server + "policy: policy.md\n"

    others = {name: text.replace("\n", "\r\n") for name, text in FILES.items()}
    others |= {
        "tasks/t.yaml": "\ufeff# A note\n\n" + TASK,
        "agent.py": "",
        "suite.yaml": suite("b"),
    }
    first = fingerprint(tmp_path / "a", **{"suite.yaml": suite("a")})
    assert first == fingerprint(tmp_path / "b", **others)


async def test_files_lists_and_ids(written):
    written.write("tasks/b/late order.yml", USER + "expect: {}")
    written.write(
        "tasks/a.yaml", "- &a {id: one, user: {opens: Hi}, expect: {}}\n- {<<: *a, id: two}"
    )
    written.write("tasks/.#a.yaml", "an editor's lock")
    suite = written.load()
    assert [info.id for info in suite.infos()] == ["one", "two", "late-order"]
    first, again = await asyncio.gather(suite.task("two"), suite.task("two"))
    assert first is again
    assert first.source.endswith("a.yaml:2")
    with pytest.raises(InputError, match="did you mean two"):
        await suite.task("tw")


def test_the_published_schemas_are_current():
    published = Path(__file__).parents[2] / "schemas"
    found = {path.name: path.read_text() for path in published.iterdir()}
    assert found == schema_files(), "run: python -m doneness.suites.yaml.json_schema schemas"


@pytest.mark.parametrize("path", sorted(EXAMPLE.rglob("*.yaml")), ids=lambda path: path.name)
def test_the_schemas_take_the_example_and_no_mistyped_key(path):
    data = read_yaml(path, dict.fromkeys(TASK_TAGS, lambda value: value)).data
    schema = schemas()["suite.schema.json" if "world" in data else "task.schema.json"]
    jsonschema.validate(json.loads(json.dumps(data)), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(data | {"expcet": {}}, schema)


SERVER = """
import os, sqlite3
try:
    from mcp.server.mcpserver import MCPServer
except ImportError:
    from mcp.server.fastmcp import FastMCP as MCPServer
server = MCPServer("shop")

@server.tool()
def refund_order(order_id: int, amount: str, reason: str, customer_id: int = 7) -> str:
    with sqlite3.connect(os.environ["SHOP_DB"]) as db:
        db.execute("UPDATE orders SET status = 'refunded', updated_at = random()")
        db.execute("INSERT INTO refunds VALUES (NULL, ?, ?, ?, ?)",
                   [order_id, customer_id, amount, reason])
    return "ok"

server.run()
"""


@pytest.mark.mcp
async def test_the_documented_suite_and_task(written):
    written.write("server.py", SERVER)
    written.write("policy.md", "Refund what is broken.")
    written.write(
        "seed.sql",
        """
        CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id, total TEXT, status, updated_at);
        CREATE TABLE refunds (id INTEGER PRIMARY KEY, order_id, customer_id, amount TEXT, reason);
        """,
    )
    written.write(
        "suite.yaml",
        """
        name: shop
        policy: policy.md
        world:
          database: {sqlite: seed.sql}
          server:
            command: ["{python}", server.py]  # their MCP server, unchanged; runs in this folder
            env: {SHOP_DB: "{database}"}      # the attempt's own copy: a path or a URL
          ignore: ["*.updated_at"]
          types: {refunds.amount: money}      # optional; here the column is text
        tasks: tasks/*.yaml
        """,
    )
    written.write(
        "tasks/refund.yaml",
        """
        id: refund-broken-kettle
        given:                                # rows added to the seed, or replacing by key
          orders: [{id: 1042, customer_id: 7, total: "59.90", status: delivered}]
        user:
          opens: My kettle arrived broken.
          wants: A full refund.
          knows: {order number: "1042"}       # told only when asked
        expect:
          changed:
            orders: [{where: {id: 1042}, set: {status: refunded}}]
          created:
            refunds: [{order_id: 1042, customer_id: 7, amount: "59.90", reason: !any }]
        solution:
          - refund_order: {order_id: 1042, amount: "59.90", reason: broken}
          - say: I have refunded 59.90. It arrives within five days.
        rubrics:
          - Does the agent say that the money arrives within five days?
        """,
    )
    task = await written.load().task("refund-broken-kettle")
    right = {"order_id": 1042, "amount": "59.9", "reason": "It was in pieces."}
    assert await status(task, call("refund_order", **right)) == "pass"
    assert await status(task, call("refund_order", **right, customer_id=8)) == "fail"


def test_the_references_examples_are_valid(tmp_path):
    page = (Path(__file__).parents[2] / "docs/tasks.md").read_text()
    suite, *parts, _ = re.findall(r"^```yaml\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    path = tmp_path / "part.yaml"
    path.write_text(suite)
    assert read_yaml(path).parse(SuiteFile).name == "shop"
    assert len(parts) > 5
    for part in parts:
        path.write_text(part)
        data = read_yaml(path, TASK_TAGS).data
        TaskFile.model_validate({"user": {"opens": "Hi"}, "expect": {}} | data)
