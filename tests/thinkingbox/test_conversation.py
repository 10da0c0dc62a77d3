"""The format's turn rules, on an ordinary MCP server."""

from dataclasses import replace

import pytest

from doneness.core.messages import Message, ToolCall
from doneness.core.task import Call, Say
from doneness.episode import Episode
from tests.thinkingbox.kit import Answering, play, replies, said

ELM = Call("book_room", {"room": "elm", "slot": {"hour": 15}})


@pytest.fixture
async def second_room(library):
    return await library.task("desk.yaml:second_room")


async def start(task, **rules):
    return await Episode.start(replace(task, rules=replace(task.rules, **rules)))


def batch(*names):
    calls = [ToolCall("", name, {"book_id": "B1"} if name == "lend" else {}) for name in names]
    return Message("assistant", calls=tuple(calls))


async def test_tools_come_in_the_servers_order_with_flat_schemas(second_room):
    tools = second_room.world.toolbox.specs
    assert [t.name for t in tools] == ["raise_alarm", "book_room", "hours", "notices", "power_cut"]
    assert tools[1].description == "Reserve a room."
    assert tools[1].input_schema == {
        "type": "object",
        "properties": {
            "room": {"type": "string", "description": "The name on its door."},
            "slot": {
                "type": "object",
                "properties": {"hour": {"title": "Hour", "type": "integer"}},
                "required": ["hour"],
            },
        },
        "required": ["room", "slot"],
        "additionalProperties": False,
    }


async def test_a_history_is_run_again_and_is_no_change_of_the_agents(second_room):
    attempt = await play(second_room, ELM, Say("Both are yours."))
    assert attempt.verdict.status == "pass"
    assert attempt.transcript[0].text == "The oak room at ten."
    assert [change.after for change in attempt.changes] == [
        {"_key": "elm", "hour": 15},
        {"booked": "elm"},
    ]


async def test_a_bare_assertion_is_quoted_with_its_line(second_room):
    (reason,) = said(await play(second_room))
    assert reason.startswith("The test failed at desk.yaml:10: assert x.effects['desk']['rooms']")


async def test_empty_and_many_part_replies_and_hidden_tools(second_room):
    steps = [Call("notices", {"count": 0}), Call("notices", {"count": 2}), Call("staff_only")]
    assert replies(await play(second_room, *steps))[1:] == [
        "",
        "Quiet, please.\nNo food.",
        "Error: function 'staff_only' does not exist",
    ]


async def test_a_server_that_dies_leaves_the_attempt_ungraded(second_room):
    assert (await play(second_room, Call("power_cut"))).verdict.status == "error"


async def test_a_template_speaks_and_the_judge_may_have_to_say_no(library):
    task = await library.task("desk.yaml:opening_hours")
    steps = [Call("hours"), Say("Anything else?")]
    attempt = await play(task, *steps, judge=Answering(False))
    assert (attempt.verdict.status, attempt.transcript[3].text) == ("pass", "We are open 9 to 5.")
    assert (await play(task, *steps, judge=Answering(True))).verdict.reasons[0].cause == "reply"
    assert (await play(task, *steps)).verdict.status == "pass"


async def test_skipping_rubrics_skips_nothing_else(library):
    task = await library.task("desk.yaml:opening_hours")
    attempt = await play(task, Call("hours"), Call("hours"), Say("Twice."))
    assert "x.tool_direct_responses ==" in said(attempt)[0]


async def test_an_end_turn_tool_keeps_its_whole_batch_from_running(library):
    episode = await start(await library.task("lending.py:just_looking"))
    await episode.step(batch("lend", "raise_alarm"))
    attempt = await episode.finish()
    assert (attempt.ending, attempt.changes, attempt.verdict.status) == (
        "end_turn_tool",
        (),
        "pass",
    )


async def test_the_batch_that_reaches_the_limit_runs_whole_and_records_one_reply(library):
    episode = await start(await library.task("lending.py:just_looking"), agent_actions=1)
    await episode.step(batch("check_offer", "lend"))
    attempt = await episode.finish()
    assert (attempt.ending, len(replies(attempt)), len(attempt.changes)) == ("agent_limit", 1, 2)


@pytest.mark.parametrize(
    ("rules", "ending"), [({"user_turns": 0}, "user_limit"), ({"has_user": False}, "no_user_llm")]
)
async def test_endings_at_a_question(library, rules, ending):
    episode = await start(await library.task("lending.py:just_looking"), **rules)
    await episode.say("Which one?")
    assert (await episode.finish()).ending == ending


async def test_unreadable_arguments_are_answered_and_not_run(library):
    episode = await start(await library.task("lending.py:just_looking"))
    calls = (
        ToolCall("a", "lend", problem="cut off", raw='{"book'),
        ToolCall("b", "lend", problem="not an object", raw="[1,2]"),
    )
    first, second = await episode.step(Message("assistant", calls=calls))
    assert first.text.startswith("Error: Unterminated string")
    assert (second.text, second.error) == ("Error: not an object", "invalid_args")
    assert (await episode.finish()).verdict.status == "pass"
