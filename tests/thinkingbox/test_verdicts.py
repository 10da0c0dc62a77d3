"""A dataset of the benchmark's kind: hashes decide, and records explain."""

import asyncio
import json
from datetime import date, timedelta

import pytest

from doneness.core.protocols import Evidence
from doneness.core.task import Call, Say
from doneness.core.usage import Meter
from doneness.grading import grade
from doneness.suites import SuiteOptions, thinkingbox
from doneness.suites.thinkingbox.links import DirectLink, McpLink
from tests.thinkingbox.kit import LIBRARY, Answering, play, replies, said

FIRST = Call("lend", {"book_id": "B1", "fee": 1})
SECOND = Call("lend", {"book_id": "B3"})
SLIP = Call("print_slip", {"loan_ids": "L-1,L-2"})


@pytest.fixture
async def two_books(library):
    return await library.task("lending.py:two_books")


async def test_the_solution_passes_whatever_the_fields_outside_the_hash_hold(two_books):
    assert (await play(two_books, *two_books.solution)).verdict.status == "pass"
    assert (await play(two_books, FIRST, SECOND, SLIP)).verdict.status == "pass"


async def test_a_failure_names_each_record_and_field(two_books):
    attempt = await play(two_books, FIRST, Call("lend", {"book_id": "B2"}))
    assert (attempt.verdict.status, attempt.verdict.flags) == ("fail", ())
    assert said(attempt) == [
        'books[B3].status should be "lent", but is still "on shelf".',
        'books[B2].status should have stayed "on shelf", but is "lent".',
        'New loans[L-2].book_id should be "B3", but is "B2".',
        'A new row in slips is missing: loan_ids="L-1,L-2".',
    ]
    assert attempt.verdict.reasons[1].calls == ("call_2",)


async def test_a_difference_in_generated_ids_alone_fails_and_is_marked(two_books):
    verdict = (await play(two_books, SECOND, FIRST, SLIP)).verdict
    assert (verdict.status, verdict.flags) == ("fail", ("equivalent",))


@pytest.mark.parametrize(
    "steps",
    [
        [SECOND, FIRST, Call("print_slip", {"loan_ids": "L-1,L-1"})],
        [SECOND, FIRST, Call("print_slip", {"loan_ids": "L-1, L-2"})],
        [Call("lend", {"book_id": "B1", "fee": 1.0}), SECOND, SLIP],
    ],
)
async def test_any_other_difference_is_not_marked(two_books, steps):
    verdict = (await play(two_books, *steps)).verdict
    assert (verdict.status, verdict.flags) == ("fail", ())


async def test_a_row_edited_in_place_by_a_failing_tool_is_seen(library):
    attempt = await play(await library.task("lending.py:just_looking"), Call("scribble"))
    assert attempt.transcript[-1].error == "execution_error"
    assert said(attempt) == ['books[B2].status should have stayed "on shelf", but is "defaced".']


async def test_concurrent_attempts_share_nothing(two_books):
    attempts = await asyncio.gather(*(play(two_books, FIRST) for _ in range(20)))
    assert {tuple(replies(attempt)) for attempt in attempts} == {('{"id": "L-1"}',)}
    assert two_books.world.baseline.records["loans"] == []


async def test_direct_calls_give_the_replies_and_effects_that_mcp_gives(two_books):
    steps = [SECOND, Call("lend", {"book_id": "B9"}), Call("lend", {"x": 1}), Call("scribble")]
    seen = {}
    async with thinkingbox.load(LIBRARY, direct=False) as by_mcp:
        for task in (two_books, await by_mcp.task(two_books.id)):
            sandbox = await task.world.open(task.setup)
            kind = type(sandbox._session.links["lending"])
            await sandbox.close()
            attempt = await play(task, *steps)
            effects = json.dumps(task.checks[0].effects(attempt.readings))
            tools = [(tool.name, tool.description, tool.input_schema) for tool in sandbox.tools]
            seen[kind] = (attempt.transcript, effects, tools, attempt.verdict.status)
    assert seen[DirectLink] == seen[McpLink]


async def test_stored_evidence_is_enough_to_grade_again(two_books):
    attempt = await play(two_books, SECOND, FIRST, SLIP)
    stored = json.loads(json.dumps(attempt.readings))
    evidence = Evidence(two_books.world.baseline, attempt.transcript, attempt.changes, stored)
    assert await grade(two_books, evidence, None, Meter()) == attempt.verdict
    assert "golden_db_state" not in json.dumps(stored)
    lost = Evidence(evidence.baseline, attempt.transcript, attempt.changes)
    assert (await grade(two_books, lost, None, Meter())).status == "error"


async def test_the_schema_and_tools_carry_what_an_audit_needs(two_books):
    schema = two_books.world.baseline.schema
    assert schema["loans"].columns["id"].generated
    assert schema["loans"].columns["remark"].ignored
    assert schema["slips"].columns["loan_ids"].references == "loans.id"
    assert [(tool.name, tool.read_only) for tool in two_books.world.toolbox.specs] == [
        ("raise_alarm", True),
        ("search_policy", True),
        ("check_offer", True),
        ("lend", False),
        ("print_slip", False),
        ("scribble", False),
    ]


async def test_rubrics_go_to_the_judge_until_one_fails(library):
    task = await library.task("lending.py:due_date")
    steps = [*task.solution, Say("In three weeks.")]
    content, strict = Answering(True, True), Answering(False)
    assert (await play(task, *steps, judge=content)).verdict.status == "pass"
    assert content.asked == [
        ("In three weeks. <DONE>", "Is a due date given?"),
        ("In three weeks. <DONE>", "Is it polite?"),
    ]
    (reason,) = (await play(task, *steps, judge=strict)).verdict.reasons
    assert (reason.cause, reason.expected) == ("reply", "Is a due date given?")


async def test_wrong_records_fail_before_the_judge_is_asked(library):
    judge = Answering()
    attempt = await play(await library.task("lending.py:due_date"), Say("Soon."), judge=judge)
    assert (attempt.verdict.status, judge.asked) == ("fail", [])


async def test_tools_see_the_date_that_the_scenario_states(two_books):
    (reply,) = replies(await play(two_books, Call("check_offer")))
    assert json.loads(reply) == {"today": "2024-03-01", "valid": True}


async def test_days_later_moves_the_real_clock(two_books):
    (reply,) = replies(await play(two_books, Call("check_offer"), days_later=400))
    ahead = date.fromisoformat(json.loads(reply)["today"]) - date.today()
    assert timedelta(399) <= ahead <= timedelta(400)


async def test_the_real_clock_is_there_on_request():
    async with thinkingbox.load(LIBRARY, SuiteOptions(real_clock=True)) as suite:
        attempt = await play(await suite.task("lending.py:two_books"), Call("check_offer"))
    assert json.loads(replies(attempt)[0])["valid"] is False


def test_nothing_is_written_into_the_dataset(library):
    assert not list(LIBRARY.rglob("__pycache__"))
