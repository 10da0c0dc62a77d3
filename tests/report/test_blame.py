"""A wrong field links only to the calls that changed it, in new runs and in older ones."""

import json
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from doneness.core.attempt import InitialState, Reason
from doneness.core.messages import Message, ToolCall
from doneness.core.records import Baseline, Change, Column, Table
from doneness.core.target import Changed, Created, Outcome, Target
from doneness.core.task import Call, TaskInfo
from doneness.report.blame import narrowed_reasons
from doneness.store import RunWriter
from tests.report.pages import page_of, visit
from tests.report.runs import cli, failed, played, provenance
from tests.support.corner_shop import REFUND, shop_task

TAG = Call("tag", {"order": 7, "label": "broken"})


def links(page, words):
    return page.locator("#verdict .reasons li", has_text=words).get_by_role("link")


def test_each_wrong_field_links_to_its_own_calls(page, tmp_path):
    outcome = Outcome(
        changed=(Changed("orders", {"id": 7}, {"tags": ["late"]}),),
        created=(Created("tickets", {"topic": "kettle", "status": "open"}),),
    )
    ticket = [Call("open_ticket", {"topic": "lamp"}), Call("close_ticket", {"ticket": 3})]
    steps = [TAG, REFUND, TAG, *ticket]
    run = played(tmp_path / "run", [(shop_task(target=Target((outcome,))), [steps])])
    visit(page, page_of(run), "task=refund")
    expect(links(page, "orders[7].tags")).to_have_text(["Call 1: tag", "Call 3: tag"])
    expect(links(page, "orders[7].status")).to_have_text(["Call 2: refund"])
    expect(links(page, "tickets[3].topic")).to_have_text(["Call 4: open_ticket"])
    expect(page.locator(".change", has_text="orders[7]").get_by_role("link")).to_have_count(3)


SCHEMA = {"items": Table({"id": Column("number"), "status": Column("text")}, key=("id",))}
OPEN, VOID = {"id": 1, "status": "open"}, {"id": 1, "status": "void"}


def older_attempt(*made):
    """As the first release stored it, with every call on the row. Each is arguments and a reply."""
    calls = tuple(str(number) for number in range(len(made)))
    transcript = [
        message
        for call, (arguments, reply) in zip(calls, made, strict=True)
        for message in (
            Message("assistant", calls=(ToolCall(call, f"tool_{call}", arguments),)),
            Message("tool", reply if isinstance(reply, str) else json.dumps(reply), call_id=call),
        )
    ]
    reason = Reason("extra", "Wrong status.", "items", "items[1]", "status", calls=calls)
    return failed(*transcript, reasons=(reason,), changes=(Change("items", OPEN, VOID, calls),))


def test_an_older_run_is_narrowed_in_the_page_and_in_show(page, tmp_path):
    folder = tmp_path / "run"
    with RunWriter.start(folder, provenance(1), [TaskInfo("t", "shop", "t", "1")]) as run:
        attempt = replace(older_attempt(({}, OPEN), ({}, VOID), ({}, VOID)), task="t")
        run.add(attempt, InitialState((), (), Baseline(SCHEMA, {"items": [OPEN]})))
    visit(page, page_of(folder), "task=t")
    expect(links(page, "Wrong status.")).to_have_text(["Call 2: tool_1"])
    expect(page.locator(".blamed header code")).to_have_text(["tool_1"])
    (line,) = [one for one in cli("show", folder, "t").stdout.splitlines() if "named in" in one]
    assert "tool_1" in line


@pytest.mark.parametrize(
    ("made", "blamed"),
    [
        ([({}, {"items": [{"id": 2, "status": "void"}, OPEN]}), ({}, VOID)], "1"),
        ([({}, {"id": 2, "status": "open"}), ({}, VOID)], "01"),
        ([({}, "ok"), ({}, VOID)], "01"),
        ([({}, "ok"), ({}, "ok")], "01"),
        ([({"status": "void"}, "ok"), ({"note": "void"}, "ok")], "0"),
        ([({}, VOID), ({"status": "void"}, VOID)], "0"),
    ],
)
def test_in_an_older_run_a_call_stays_unless_the_transcript_clears_it(made, blamed):
    (reason,) = narrowed_reasons(older_attempt(*made), SCHEMA)
    assert reason.calls == tuple(blamed)
