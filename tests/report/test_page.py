"""The page in a real browser. Every test also proves a clean console and no request."""

from dataclasses import replace
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from doneness.core.attempt import Attempt, InitialState, Reason, Verdict
from doneness.core.messages import Message, ToolCall
from doneness.core.records import Baseline, Change
from doneness.core.task import Call, Say, TaskInfo
from doneness.core.usage import Usage
from doneness.store import Party, RunWriter
from tests.report.runs import cli, played, provenance, scored
from tests.support.browser import CHROMIUM, chromium
from tests.support.corner_shop import CLOSE, MAIL, REFUND, shop_task

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")
expect.set_options(timeout=30_000)

LOOK, SAID = Call("list_refunds", {"order": 7}), Say("I have refunded 59.90.")
RIGHT = [LOOK, CLOSE, REFUND, MAIL, SAID]
WRONG = [LOOK, CLOSE, replace(REFUND, arguments={**REFUND.arguments, "customer": 2}), MAIL, SAID]
VIEWS = ["", "show=all", "task=flaky&attempt=1", "task=flaky&pass=0&fail=1"]
HOSTILE = "</script><!--<script><img src=x onerror=alert(1)>\"'&amp;{{7*7}}"


def page_of(source):
    file = source.parent / f"{source.name}.html"
    cli("report", source, "--html", file)
    return file.as_uri()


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


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    page, trouble = browser.new_page(), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda request: request.is_navigation_request() or trouble.append(request))
    yield page
    page.close()
    assert trouble == []


def visit(page, address, view=""):
    page.goto(f"{address}#{view}")
    expect(page.locator("html")).to_have_attribute("data-shown", f"#{view}")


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
    page.get_by_label("Kind of attempt").select_option(label="Missing change")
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
        assert page.evaluate("document.documentElement.scrollWidth") <= 340
    expect(page.locator("html")).to_have_css("background-color", "rgb(18, 19, 22)")
    page.get_by_label("Switch between light and dark").click()
    expect(page.locator("html")).to_have_css("background-color", "rgb(246, 245, 242)")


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
    for view in ("task=t1", "task=t0&attempt=3", "task=gone"):
        visit(page, address, view)
        expect(page.locator("#view h1")).to_have_text("Not here")


def test_outside_trials_get_a_page_too(page, tmp_path):
    (tmp_path / "t.csv").write_text("task,reward\na,1\na,0\n")
    visit(page, page_of(tmp_path / "t.csv"), "task=a")
    expect(page.locator("#verdict")).to_contain_text("No conversation was recorded.")
