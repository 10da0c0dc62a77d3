from pathlib import Path

import pytest

from doneness.core.errors import HarnessError
from doneness.worlds.queries import ReadOnlyDatabase
from tests.worlds.kit import REFUND


async def test_a_query_reads_with_parameters_and_cannot_write(either):
    sandbox = await either.sandbox()
    where = sandbox.placeholders["database"]
    database = ReadOnlyDatabase(where if "://" in where else Path(where), "here")
    query = "SELECT id, ':x' AS x FROM orders WHERE id = :id AND note LIKE '%twice'"
    assert await database.query(query, {"id": "1"}) == [{"id": 1, "x": ":x"}]
    for statement in (REFUND, f"COMMIT; {REFUND}", "SELECT :missing"):
        with pytest.raises(HarnessError):
            await database.query(statement, {})
    assert await sandbox.changes() == []
