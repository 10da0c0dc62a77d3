"""What a tool's failure means: a refusal, a bug in the tool, or a full disk."""

import os

import pytest

from doneness.core.errors import FatalError, HarnessError
from tests.worlds.kit import REFUND, plain

TOOL = """
import json, pydantic
class SoldOut(ValueError): ...
class BadReply(json.JSONDecodeError): ...
def fail(error): raise error
def act(text: str = ""):
    return {}
"""


async def outcome(bench, expression, **arguments):
    bench.write("tools.py", TOOL.format(expression))
    return await (await bench.sandbox()).call("act", arguments)


@pytest.mark.parametrize("expression", ["fail(ValueError('no'))", "fail(SoldOut('no'))"])
async def test_a_value_error_and_a_teams_own_subclass_are_refusals(bench, expression):
    result = await outcome(bench, expression)
    assert (result.text, result.error) == ("Error: no", "execution_error")


@pytest.mark.parametrize(
    "expression",
    [
        "json.loads('')",
        "fail(BadReply('no', '', 0))",
        "b'\\xff'.decode()",
        "'\\xe9'.encode('ascii')",
        "pydantic.TypeAdapter(int).validate_python('x')",
    ],
)
async def test_a_parsers_error_is_a_bug_in_the_tool(bench, expression):
    with pytest.raises(HarnessError, match=r"the tool act crashed at .*tools\.py"):
        await outcome(bench, expression)


async def test_the_agents_own_broken_text_is_refused(bench):
    assert (await outcome(bench, "text.encode()", text="a\ud83d")).error is not None


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no full device")
async def test_a_python_tool_that_finds_the_disk_full_stops_the_run(bench):
    with pytest.raises(FatalError, match="a disk is full"):
        await outcome(bench, "open('/dev/full', 'wb', 0).write(b'x')")


@pytest.mark.mcp
async def test_a_server_that_reports_a_full_disk_stops_the_run(bench):
    seed = """CREATE TABLE t (n); CREATE TRIGGER no_room BEFORE INSERT ON t
        BEGIN SELECT raise(ABORT, 'database or disk is full'); END;"""
    sandbox = await bench.sandbox(seed, server=plain())
    echo = await sandbox.call("sql", {"statement": 'DROP TABLE "no space left on device"'})
    assert echo.error and "no space left" in echo.text
    with pytest.raises(FatalError, match="a disk is full"):
        await sandbox.call("sql", {"statement": "INSERT INTO t VALUES (1)"})


async def test_postgresql_out_of_room_stops_the_run(postgres):
    sandbox = await postgres.sandbox()
    with pytest.raises(FatalError, match="a disk is full"):
        await sandbox.call("sql", {"statement": "DO $$BEGIN RAISE SQLSTATE '53100'; END$$"})


async def test_a_seed_is_not_blamed_for_a_full_disk(bench):
    seed = "PRAGMA max_page_count = 2; CREATE TABLE t AS SELECT zeroblob(99999);"
    with pytest.raises(FatalError, match="set TMPDIR"):
        await bench.world(seed).schema()


async def test_a_full_disk_stops_the_run_even_if_no_tool_says_so(bench, monkeypatch):
    sandbox = await bench.sandbox()
    monkeypatch.setattr("doneness.system.full_disk.LEAST_FREE_BYTES", 2**70)
    with pytest.raises(FatalError, match=r"the disk of .* is full"):
        await sandbox.call("sql", {"statement": REFUND})
