"""Each part of the reward, and what is said beside it."""

import pytest

from doneness.audit import audit_task
from doneness.core.task import Call, Say, UserCall
from doneness.suites import SuiteOptions, load_suite
from tests.tau2.kit import CABLE, CHECKOUT, PORT, SUITE, play, reasons

CANCEL = Call("cancel_bag", {"bag_id": "B1"})
STARCH, FOLD = (Call("add_extra", {"bag_id": "B3", "extra": e}) for e in ("starch", "fold"))
OPEN, RESTART = Call("set_port", {"port_id": "P1", "enabled": True}), UserCall("restart_router")


def weigh(kilos):
    return Call("weigh", {"bag_id": "B3", "kilos": kilos})


@pytest.mark.parametrize("task_id", [info.id for info in SUITE.infos()])
async def test_the_gold_actions_pass_with_no_flag(task_id):
    verdict = (await play(task_id, *(await SUITE.task(task_id)).solution)).verdict
    assert (verdict.status, verdict.flags) == ("pass", ())


async def test_the_wrong_record_is_named_beside_the_right_one():
    attempt = await play("laundry:1", Call("cancel_bag", {"bag_id": "B3"}), Say("1250"))
    assert [(r.cause, r.field, r.expected, r.actual) for r in attempt.verdict.reasons] == [
        ("missing", "status", '"cancelled"', '"waiting"'),
        ("extra", "status", '"waiting"', '"cancelled"'),
    ]
    missing, extra = attempt.verdict.reasons
    assert "B1" in missing.message and "B3" in extra.message
    assert extra.calls == (attempt.transcript[2].calls[0].id,)


async def test_created_records_are_counted():
    suite = load_suite(CHECKOUT, SuiteOptions(split="full"))
    attempts = [await play("laundry:5", *[Call("new_bag")] * n, suite=suite) for n in range(3)]
    causes = [[reason.cause for reason in each.verdict.reasons] for each in attempts]
    assert causes == [["missing"], [], ["extra"]]


@pytest.mark.parametrize(("text", "status"), [("It was 1,250.", "pass"), ("It was 125.", "fail")])
async def test_information_is_a_substring_without_commas(text, status):
    assert (await play("laundry:1", CANCEL, Say(text))).verdict.status == status


async def test_list_order_fails_and_is_flagged_only_when_it_is_the_one_fault():
    swapped = await play("laundry:2", FOLD, STARCH, weigh(4))
    assert (swapped.verdict.status, swapped.verdict.flags) == ("fail", ("equivalent",))
    assert "extras[0] should be starch, but is fold" in reasons(swapped)[0].replace('"', "")
    assert (await play("laundry:2", FOLD, STARCH, weigh(5))).verdict.flags == ()


async def test_a_float_is_not_the_whole_number_as_in_the_hash():
    attempt = await play("laundry:2", STARCH, FOLD, weigh(4.0))
    assert "kilos should be 4, but is 4.0" in reasons(attempt)[0]


async def test_a_write_to_every_record_is_seen_and_stays_in_its_attempt():
    assert len((await play("laundry:3", Call("close_all"))).changes) == 3
    later = await play("laundry:3", Call("list_bags"))
    assert "closed" not in later.transcript[-1].text and later.verdict.status == "pass"


async def test_a_hidden_read_runs_and_leaves_nothing_behind():
    attempt = await play("laundry:3", Call("peek", {"bag_id": "B2"}), Call("close"))
    replies = [message.text for message in attempt.transcript if message.role == "tool"]
    assert replies == ['"washing"', "Error: Tool 'close' not found."]
    assert attempt.changes == ()


async def test_the_two_sides_are_kept_in_sync():
    early = await play(PORT, RESTART, OPEN)
    assert reasons(early) == ["ENV_ASSERTION: It does not hold that user.is_online({}) is true."]


async def test_a_change_names_its_record_and_who_made_it():
    attempt = await play(PORT, OPEN, RESTART)
    schema = (await SUITE.task(PORT)).world.template.baseline.schema
    assert {name: table.key for name, table in schema.items()} == {
        "ports": ("port_id",),
        "user.router": ("key",),
    }
    assert [change.calls for change in attempt.changes] == [("call_1",), ("call_1", "user:call_1")]


async def test_neither_side_can_use_the_others_tools():
    for steps in [(OPEN, Call("restart_router")), (UserCall(OPEN.tool, OPEN.arguments), RESTART)]:
        assert (await play(PORT, *steps)).verdict.status == "fail"


async def test_a_collateral_write_passes_with_a_flag():
    cut_off = Call("set_port", {"port_id": "P2", "enabled": False})
    verdict = (await play(PORT, OPEN, RESTART, cut_off)).verdict
    assert (verdict.status, verdict.flags) == ("pass", ("collateral_write",))


async def test_a_gold_action_must_be_called():
    assert reasons(await play(CABLE)) == ["ACTION: No call matches send_engineer({})."]


async def test_a_replay_has_no_limit_on_steps_or_errors():
    refused = [Call("cancel_bag", {"bag_id": "B2"})] * 20
    assert (await play("laundry:3", *refused)).verdict.status == "pass"


async def test_the_audit_finds_idle_passes_and_swallowed_gold_steps():
    found = {}
    for info in SUITE.infos():
        found[info.id] = [finding.kind for finding in (await audit_task(SUITE, info.id)).findings]
    assert found["laundry:3"] == ["nothing", "solution"]
    assert found["laundry:4"] == ["judge_only"]
    assert found["laundry:2"] == ["order"]
    assert found["laundry:1"] == found[PORT] == found[CABLE] == []
