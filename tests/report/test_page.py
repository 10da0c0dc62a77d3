"""The page of a run, in a real browser."""

import re
from dataclasses import replace
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from doneness.core.attempt import UNDONE, Attempt, InitialState, Reason, Verdict
from doneness.core.messages import Message, ToolCall
from doneness.core.records import Baseline, Change
from doneness.core.target import Created, Target
from doneness.core.task import Call, Fault, Limits, Say, TaskInfo
from doneness.core.usage import Usage
from doneness.models import CUT_OFF
from doneness.store import Party, RunWriter
from doneness.suites.yaml.matchers import TASK_TAGS
from tests.report.pages import HOSTILE, page_of, sticking_out, visit
from tests.report.runs import called, failed, played, provenance, scored, stored
from tests.support.corner_shop import CLOSE, MAIL, REFUND, REFUNDED, shop_task

LOOK, SAID = Call("list_refunds", {"order": 7}), Say("I have refunded 59.90.")
RIGHT = [LOOK, CLOSE, REFUND, MAIL, SAID]
WRONG = [LOOK, CLOSE, replace(REFUND, arguments={**REFUND.arguments, "customer": 2}), MAIL, SAID]
VIEWS = ["", "show=all", "task=flaky&attempt=1", "task=flaky&pass=0&fail=1"]
DARK, LIGHT = "rgb(18, 19, 22)", "rgb(246, 245, 242)"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    reworded = [Say("May I have the order number?"), LOOK, CLOSE, MAIL, SAID]
    plays = [
        (shop_task(id="steady"), [RIGHT] * 3),
        (shop_task(id="flaky"), [RIGHT, WRONG, reworded]),
        (shop_task(id="hopeless", domain="bank"), [[SAID]] * 3),
    ]
    agent = Party("careless", scripted=True)
    return page_of(played(tmp_path_factory.mktemp("shop"), plays, agent=agent))


def test_the_overview(page, shop):
    visit(page, shop)
    expect(page.locator(".big")).to_have_text(["44.4%", "2 of 3", "1 of 3"])
    expect(page.locator(".heading .chip")).to_have_text(["Scripted agent, not a model", "Complete"])
    expect(page.locator("#curves g text")).to_have_text(["66.7%", "33.3%"])
    expect(page.locator("#domains tbody th")).to_have_text(["bank", "shop"])
    expect(page.locator("#example")).to_contain_text("customer should be 1, but is 2")


def test_filter_open_an_attempt_follow_a_link_and_come_back(page, shop):
    visit(page, shop)
    page.get_by_role("link", name="Tasks", exact=True).click()
    rows = page.locator(".rows .about > a")
    expect(rows).to_have_text(["hopeless", "flaky", "steady"])
    for group, task in (("Always", "steady"), ("Never", "hopeless"), ("Flaky", "flaky")):
        page.get_by_role("link", name=group).click()
        expect(rows).to_have_text([task])
    page.get_by_role("link", name="Attempt 1: failed").click()
    expect(page.locator("#verdict blockquote")).to_have_text(SAID.text)
    expect(page.locator("#verdict .wrong")).to_have_text("2")
    page.locator("#verdict .reasons").get_by_role("link", name="Call 3: refund").click()
    call = page.locator(".step.aimed")
    expect(call).to_be_focused()
    expect(call).to_be_in_viewport()
    expect(call.locator("dd")).to_have_text(["7", "2", '"59.90"'])
    page.reload()
    call.locator("summary").click()
    expect(call.locator("pre")).to_have_text('{\n  "id": 1\n}')
    page.go_back()
    page.go_back()
    expect(rows).to_have_text(["flaky"])


def test_causes_domains_and_search_narrow_the_grid(page, shop):
    visit(page, shop)
    rows = page.locator(".rows .about > a")
    page.locator("#fields").get_by_role("link", name="refunds.customer").click()
    expect(rows).to_have_text(["flaky"])
    expect(page.locator(".rows .cell:not(.aside)")).to_have_attribute("title", "Attempt 1: failed")
    expect(page.locator(".key")).to_contain_text("dimmed: outside the filters")
    page.get_by_label("Cause").select_option(label="Missing change")
    expect(rows).to_have_text([])  # One attempt has the cause, and another the field.
    page.get_by_label("Table and field").select_option(label="refunds (whole rows)")
    expect(rows).to_have_text(["hopeless", "flaky"])
    page.get_by_label("Domain", exact=True).select_option("bank")
    page.reload()
    expect(rows).to_have_text(["hopeless"])
    page.get_by_label("Find a task").fill("FLA")
    expect(page.get_by_text("No task fits")).to_be_visible()


def test_a_pass_beside_a_failure_from_where_they_part(page, shop):
    visit(page, shop, "task=flaky")
    page.get_by_role("link", name="Pass beside fail").click()
    shared = page.locator(".shared > summary")
    expect(shared).to_have_text(["Both start with the same 3 steps", "2 steps the same in both"])
    expect(page.locator(".differing mark")).to_have_text(["1", "2"])
    page.get_by_label("Failing attempt").select_option("2")
    expect(shared.first).to_have_text("Both start with the same 2 calls, in other words")
    expect(page.locator(".differing header code")).to_have_text(["refund"])


def test_the_keyboard_alone_opens_an_attempt(page, shop):
    visit(page, shop, "show=all")
    page.get_by_role("link", name="hopeless").focus()
    for key in ("Tab", "ArrowRight", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#view h1")).to_have_text("flaky")
    expect(page.locator("#verdict h2")).to_have_text("Attempt 1 failed")
    for key in ("ArrowLeft", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#verdict h2")).to_have_text("Attempt 0 passed")


def test_no_view_is_wider_than_a_phone_and_dark_can_be_switched_off(page, shop):
    page.set_viewport_size({"width": 340, "height": 700})
    page.emulate_media(color_scheme="dark")
    for view in VIEWS:
        visit(page, shop, view)
        assert sticking_out(page) == []
    expect(page.locator("html")).to_have_css("background-color", DARK)
    page.get_by_label("Switch between light and dark").click()
    expect(page.locator("html")).to_have_css("background-color", LIGHT)


def test_markup_stays_text_wherever_it_stands(page, tmp_path):
    x = HOSTILE
    transcript = (
        Message("user", x, notes=(x,)),
        Message("assistant", x, (ToolCall(x, x, {x: x, "big": 2**63 - 1}),), reasoning=x),
        Message("tool", x + "\ud83d", call_id=x, notes=(f"fault:{x}",)),
    )
    verdict = Verdict("fail", (Reason("extra", x, x, x, x, calls=(x,)),), (x,), (x,))
    changes = (Change(x, {x: "old"}, {x: x}, (x,)),)
    bad = Attempt(x, 0, verdict, transcript, changes, x, x, usage={x: Usage(1, cost=None)})
    origin = provenance(2, suite_name=x, agent=Party(x, {x: x}), restriction=x)
    with RunWriter.start(tmp_path / "run", origin, [TaskInfo(x, x, x, x)]) as run:
        run.add(bad, InitialState((x,), (), Baseline({}, {})))
        run.add(Attempt(x, 1, Verdict("pass"), transcript[:1]))
    address = page_of(tmp_path / "run")
    pair, attempt = {"task": x, "pass": 1}, {"task": x}
    for query, least in (({}, 8), ({"show": "all"}, 2), (pair, 6), (attempt, 14)):
        visit(page, address, urlencode(query).replace("%2A", "*"))
        for summary in page.locator("summary:visible").all():
            summary.click()
        assert page.inner_text("main").count(x) >= least
        assert page.locator("img, main script").count() == 0
    expect(page.locator(".instructions pre")).to_have_text(x)
    expect(page.locator("#conversation")).to_contain_text("9223372036854775807")
    visit(page, address)
    expect(page.locator(".tiles dd").first).to_have_text("unknown")


def test_the_policy_stops_a_script_or_request_that_got_in(browser, shop):
    page = browser.new_page()
    page.goto(shop)
    assert page.evaluate("fetch('data:,x').then(() => 'sent', () => 'refused')") == "refused"
    with pytest.raises(Exception, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<b>'")
    page.close()


def test_an_incomplete_run_and_links_to_nowhere(page, tmp_path):
    address = page_of(scored(tmp_path / "run", ["pfe-", "----", *["pppp"] * 120]))
    visit(page, address)
    expect(page.locator(".heading .chip")).to_have_text("Incomplete")
    expect(page.locator(".big").first).to_have_text("unknown")
    visit(page, address, "show=all")
    expect(page.locator(".rows > li").nth(1).locator(".cell")).to_have_text(["✓", "✕", "!", ""])
    page.get_by_role("button", name="Show more (22 tasks left)").click()
    expect(page.locator(".rows > li")).to_have_count(122)
    visit(page, address, "task=t0&attempt=2")
    expect(page.locator("#verdict")).to_contain_text("The provider is down.")
    for view in (
        *("task=t1", "task=t0&attempt=3", "task=gone", "task=t0&call=1", "task=t0&pass=1&fail=0"),
        *("show=best", "show=all&domain=gone", "show=all&cause=order", "view=1"),
    ):
        visit(page, address, view)
        expect(page.locator("#view h1")).to_have_text("Not here")
    page.goto(f"{address}#show=all&tag=cause:missing")
    expect(page.locator(".rows .about > a")).to_have_text(["t0"])


def test_outside_trials_get_a_page_too(page, tmp_path):
    (tmp_path / "t.csv").write_text("task,reward\na,1\na,0\n")
    visit(page, page_of(tmp_path / "t.csv"), "task=a")
    expect(page.locator("#verdict")).to_contain_text("No conversation was recorded.")


def test_faults_stand_apart_from_mistakes(page, tmp_path):
    def struck(*tools):
        return tuple(Fault("outage", tool, times=1) for tool in tools)

    retried = [LOOK, CLOSE, CLOSE, *WRONG[2:]]
    plays = [
        (shop_task(id="clean"), [RIGHT, WRONG]),
        (shop_task(id="lost", faults=struck("list_refunds", "close_ticket", "mail")), [RIGHT]),
        (shop_task(id="looked", faults=struck("list_refunds")), [[LOOK, CLOSE, REFUND, SAID]]),
        (shop_task(id="retried", faults=struck("close_ticket")), [retried]),
    ]
    visit(page, page_of(played(tmp_path / "run", plays)))
    notice = page.locator(".notice", has_text="Injected faults")
    expect(notice).to_contain_text("In 2 of 4 failures, a call that a fault struck was never made")
    expect(notice).to_be_in_viewport()
    expect(page.locator("#example h2")).to_contain_text("2 of 4 failures came with no error")
    expect(page.get_by_text("1 failure lacks a change")).to_be_visible()
    notice.get_by_role("link").click()
    rows = page.locator(".rows .about > a")
    expect(rows).to_have_text(["lost", "looked"])
    for remark, task in (("Faults made good", "retried"), ("Change lost to a fault", "lost")):
        page.get_by_label("Remark").select_option(label=remark)
        expect(rows).to_have_text([task])
    rows.click()
    for missing, call in (("tickets[1]", "Call 2: close_ticket"), ("in mails", "Call 4: mail")):
        reason = page.locator("#verdict .reasons li", has_text=missing)
        expect(reason.get_by_role("link")).to_have_text([f"{call}, struck by a fault"])


def test_a_call_past_the_limit_is_marked_as_not_run(page, tmp_path):
    run = played(tmp_path / "run", [(shop_task(limits=Limits(calls=2)), [RIGHT])])
    visit(page, page_of(run), "task=refund")
    expect(page.locator(".step.call", has_text="not run").locator("header code")).to_have_text(
        ["refund"]
    )


def test_a_contains_is_shown_in_words(page, tmp_path):
    mail = Created("mails", {"customer": 1, "text": TASK_TAGS["!contains"]("59.90 back")})
    task = shop_task(target=Target((replace(REFUNDED, created=(REFUNDED.created[0], mail)),)))
    visit(page, page_of(played(tmp_path / "run", [(task, [RIGHT])])), "task=refund")
    expect(page.locator("#verdict .reasons")).to_contain_text('text containing "59.90 back"')


def test_each_call_is_compared_with_its_counterpart_and_none_blamed_is_folded(page, tmp_path):
    def calls(*made):
        return [one for n, call in enumerate(made) for one in called(str(n), *call)]

    def get(order, fault=None):
        return "get_order", {"order": order}, fault

    opening, closing = [get(0), ("mail", {"to": "a"}), get(9)], [("note", {}), get(8)]
    refunds = [("refund", {"order": n, "sum": amount}) for n, amount in ((1, 5), (2, 6), (2, 7))]
    good = calls(*opening, get(1, "outage"), get(2, "outage"), *refunds[:2], *closing)
    bad = calls(*opening, get(2), get(1), refunds[2], refunds[0], *closing)
    blame = (Reason("wrong_value", "Wrong address.", calls=("1", "7")),)
    attempts = [Attempt("", 0, Verdict("pass"), tuple(good)), failed(*bad, reasons=blame)]
    visit(page, page_of(stored(tmp_path / "run", {"t": attempts})), "task=t&pass=0&fail=1")
    assert sorted(page.locator("#pair mark").all_inner_texts()) == ["6", "7"]
    expect(page.locator("#pair .blamed:visible header code")).to_have_text(["mail", "note"])
    page.get_by_role("link", name="Call 8: note").click()
    expect(page.locator("#pair .aimed")).to_be_focused()


def test_the_place_survives_reload_back_and_a_shared_link(page, browser, tmp_path):
    records = {f"lost-parcel-{n:03}": "pf" for n in range(130)} | {"other": "pf"}
    visit(page, page_of(scored(tmp_path / "run", records)), "show=flaky")
    page.get_by_label("Switch between light and dark").click()
    page.get_by_label("Find a task").fill("Lost parcel")
    page.get_by_role("button", name="Show more (30 tasks left)").click()
    page.get_by_role("link", name="lost-parcel-112").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    page.evaluate("scrollTo(0, 6500)")
    expect(page).to_have_url(re.compile("at=lost.*focus=cell[+]1"))
    top = page.get_by_role("link", name=re.search("at=([^&]*)", page.url)[1])

    def is_as_it_was(tab):
        row = tab.get_by_label("Attempts at lost-parcel-112")
        expect(row.get_by_label("Attempt 1: failed")).to_be_focused()
        expect(tab.get_by_label("Find a task")).to_have_value("Lost parcel")
        expect(tab.locator("html")).to_have_css("background-color", DARK)
        assert tab is not page or page.evaluate("scrollY") == 6500

    elsewhere = browser.new_page(viewport={"width": 400, "height": 700})
    elsewhere.goto(page.url)
    is_as_it_was(elsewhere)
    expect(elsewhere.get_by_role("link", name=top.inner_text())).to_be_in_viewport()
    elsewhere.close()
    page.reload()
    is_as_it_was(page)
    for back in (page.go_back, page.get_by_role("link", name="← Tasks").click):
        page.keyboard.press("Enter")
        expect(page.locator("#verdict h2")).to_have_text("Attempt 1 failed")
        back()
        is_as_it_was(page)
    page.get_by_label("Switch between light and dark").click()
    page.go_back()
    expect(page.locator("#verdict")).to_be_visible()
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-theme", "light")


def test_one_attempt_a_task_says_only_what_applies(page, tmp_path):
    address = page_of(scored(tmp_path / "run", {"a/1": "p", "b/1": "f"}))
    for view in ("", "show=all", "task=b%2F1"):
        visit(page, address, view)
        text = page.inner_text("main").lower()
        assert not re.findall(
            "every time|at least once|flaky|always|never|no proof|1 of 1 att", text
        )


def test_reasoning_a_cut_off_reply_and_an_undone_change_are_shown(page, tmp_path):
    reply = Message("assistant", reasoning="First I should look.", notes=(CUT_OFF,))
    undone = (Change("orders", {"status": "open"}, {"status": "void"}),)
    run = stored(tmp_path / "run", {"t": [failed(reply, flags=(UNDONE,), undone=undone)]})
    visit(page, page_of(run), "task=t")
    expect(page.locator(".verdict .chip")).to_have_text(["Change undone", "Reply cut off"])
    expect(page.locator(".undone dd")).to_have_text('"open" → "void"')
    page.locator(".reasoning summary").click()
    expect(page).to_have_url(re.compile("focus=First"))
    page.wait_for_function("() => history.state.open.length")
    page.reload()
    expect(page.locator(".reasoning pre")).to_have_text("First I should look.")


def test_trials_numbered_from_one_leave_no_gap(page, tmp_path):
    (tmp_path / "t.csv").write_text("task,trial,reward\na,1,1\na,2,0\n")
    visit(page, page_of(tmp_path / "t.csv"), "task=a")
    expect(page.locator("#view")).to_contain_text("passed 1 of 2 attempts")
    expect(page.get_by_role("link", name="Attempt 2: failed")).to_be_visible()
    expect(page.locator(".cell.missing")).to_have_count(0)
