import pytest

from doneness.core.protocols import Setup
from doneness.worlds.memory import MemoryWorld
from doneness.worlds.tools.functions import FunctionTool

TABLES = """
CREATE TABLE parents (id INTEGER PRIMARY KEY);
CREATE TABLE kids (id INTEGER PRIMARY KEY, parent INTEGER REFERENCES parents {});
INSERT INTO parents VALUES (1), (2);
INSERT INTO kids VALUES (1, 1);
"""
TRIGGER = "CREATE TRIGGER t AFTER DELETE ON parents BEGIN DELETE FROM kids; END;"


def run(db, statement: str):
    db.execute(statement)


async def opened(script):
    tools = [FunctionTool.of(run, supplied=["db"])]
    return await MemoryWorld(script, tools, lambda connection, setup: connection).open(Setup())


@pytest.mark.parametrize(
    "script", [TABLES.format("ON DELETE CASCADE"), TABLES.format("") + TRIGGER]
)
async def test_a_table_that_no_statement_names_is_read_too(script):
    sandbox = await opened(script)
    await sandbox.call("run", {"statement": "DELETE FROM parents WHERE id = 1"})
    assert {change.table for change in await sandbox.changes()} == {"parents", "kids"}


async def test_changes_add_up_over_calls_and_go_when_undone():
    sandbox = await opened(TABLES.format(""))
    for statement, tables in (
        ("update KIDS set parent = 2", ["kids"]),
        ("INSERT INTO parents VALUES (3)", ["kids", "parents"]),
        ("UPDATE kids SET parent = 1", ["parents"]),
    ):
        await sandbox.call("run", {"statement": statement})
        assert [change.table for change in await sandbox.changes()] == tables
