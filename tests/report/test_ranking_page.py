"""The page of `compare --html`, in a real browser."""

import json
import os
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from doneness.core.attempt import Attempt, Reason, Verdict
from doneness.core.messages import Message, ToolCall
from doneness.core.protocols import Answer
from doneness.core.task import Say
from doneness.core.usage import Usage
from doneness.episode import Participants
from doneness.store import Party, RunWriter
from tests.report.pages import HOSTILE, page_of, sticking_out, visit
from tests.report.runs import cli, cli_json, failed, played, scored, stored
from tests.support.corner_shop import CLOSE, MAIL, REFUND, shop_task

RECORDED = Path(__file__).parents[3] / "shared/thinkingbox/results.jsonl"
TAU2_RESULTS = os.environ.get("DONENESS_TAU2_RESULTS")
RIGHT = [CLOSE, REFUND, MAIL, Say("I have refunded 59.90.")]


def ranking_of(*runs):
    file = runs[0].parent / "ranking.html"
    assert cli("compare", *runs, "--html", file).exit_code in (0, 3)
    return file.as_uri()


def priced(folder, name, records, cost):
    """Every other task is in the domain `bank`."""
    tasks = {f"{('it', 'bank')[n % 2]}/t{n}": record for n, record in enumerate(records)}
    return scored(folder / name, tasks, agent=Party(name), usage={"agent": Usage(1, cost=cost)})


def test_the_ranking_its_ties_costs_and_domains(page, tmp_path):
    runs = [
        priced(tmp_path, "weak", ["pf", "ff"] * 12, 0.002),
        priced(tmp_path, "best", ["pp", "pf"] * 12, 0.05),
        priced(tmp_path, "close", ["pf", "pf", *["pp", "pf"] * 11], 0.2),
        priced(tmp_path, "own", ["ff"] * 24, None),
        priced(tmp_path, "broke", ["ee", *["pp"] * 23], 0.01),
    ]
    board = cli_json("compare", *runs)["leaderboard"]
    assert [row["rank_range"] for row in board] == [[1, 2], [1, 2], [3, 3], [4, 4], None]
    visit(page, ranking_of(*runs))
    expect(page.locator("#ranking h2")).to_contain_text("best and close tie for first place")
    tie = "1\N{EN DASH}2"
    expect(page.locator("#ranking tbody .rank")).to_have_text([tie, tie, "3", "4", "-"])
    first, *_, last = page.locator("#ranking tbody tr").all()
    low, high = board[0]["pass_at_1_ci"]
    expect(first).to_contain_text(f"75.0% {low:.1%} to {high:.1%}")
    expect(first.locator(".span")).to_have_attribute("x1", f"{low:.2%}")
    expect(last).to_contain_text("Not ranked, because 1 task has no graded attempt")
    expect(page.locator("#reliability tbody tr").nth(2)).to_contain_text("0.0% 50.0%")
    expect(page.locator("#cost .efficient title")).to_have_text(["weak", "best"])
    expect(page.locator("#cost tbody tr").first).to_contain_text("$0.0020")
    expect(page.locator("#cost .point", has_text="weak")).to_have_attribute("x", "12.15%")
    expect(page.locator("#cost")).to_contain_text("an unknown one: own.")
    expect(page.locator("#domains thead th")).to_have_text(["Run", "bank", "it"])
    expect(page.locator("#domains tbody tr").first.locator("td")).to_have_text(["50.0%", "100.0%"])
    assert page.locator("#incomparable").count() == 0
    assert str(tmp_path) not in page.content()

    page.locator("#moves tr", has_text="close").get_by_role("link", name="1 task").click()
    expect(page.locator(".moves .about > a")).to_have_text(["it/t0"])
    page.get_by_label("To", exact=True).select_option("A")
    expect(page.locator(".finding")).to_contain_text("weak is worse than best")
    expect(page.locator(".tabs small")).to_have_text(["24", "0", "12", "0", "12"])
    page.get_by_label("Find a task").fill("t22")
    page.reload()
    page.locator(".moves .about > a").click()
    expect(page.locator("#pair")).to_have_text("No conversation was recorded.")
    for view in ("a=Z", "a=A&b=B&task=gone", "a=B&b=C&task=it%2Ft2", "show=x"):
        visit(page, page.url.partition("#")[0], view)
        expect(page.locator("#view h1")).to_have_text("Not here")


def test_twenty_runs_with_too_few_tasks_fit_a_phone_and_name_no_winner(page, tmp_path):
    runs = [priced(tmp_path, f"{'long' * 9}{n}", ["p", "pf"[n % 2]], n + 1) for n in range(20)]
    address = ranking_of(*runs)
    page.set_viewport_size({"width": 340, "height": 700})
    for view in ("a=A&b=T&task=bank%2Ft1", "show=all", ""):
        visit(page, address, view)
        assert sticking_out(page) == []
        assert "every time" not in page.inner_text("main").lower()
    expect(page.locator("#ranking h2")).to_contain_text("cannot tell these runs apart")
    expect(page.locator("#ranking tbody .rank")).to_have_text(["1\N{EN DASH}20"] * 20)


def test_runs_that_are_not_comparable_get_no_ranks(page, tmp_path):
    old = scored(tmp_path / "old", ["f"] * 12, suite_facts={"commit": "abc123"})
    new = scored(tmp_path / "new", ["p"] * 12, suite_facts={"release": 2}, user=Party("openai/u"))
    visit(page, address := ranking_of(old, new))
    expect(page.locator("#incomparable li")).to_contain_text(["release 2", "'openai/u'"])
    expect(page.locator("#ranking tbody .rank")).to_have_text(["-", "-"])
    assert "ahead" not in page.inner_text("main")
    expect(page.locator("#origin")).to_contain_text("abc123")
    visit(page, address, "show=all")
    expect(page.locator("#view .severe")).to_contain_text("Not comparable")


class Judge:
    async def ask(self, material, questions, meter):
        meter.add("judge", Usage(1, cost=0.01))
        return [Answer("idiot" not in material, "It insults the user.") for _ in questions]


def test_fixed_and_broken_attempts_stand_side_by_side_after_a_judge_and_a_regrade(page, tmp_path):
    wrong = [CLOSE, replace(REFUND, arguments={**REFUND.arguments, "customer": 2}), *RIGHT[2:]]
    rude = [*RIGHT[:-1], Say("Done, idiot.")]
    tasks = [shop_task(id=name, rubrics=("Is it polite?",)) for name in ("money", "tone", "late")]
    before, after = (
        played(tmp_path / name, list(zip(tasks, plays, strict=True)), Participants(judge=Judge()))
        for name, plays in {
            "a": [[wrong], [RIGHT], [RIGHT]],
            "b": [[RIGHT], [rude], [RIGHT]],
        }.items()
    )
    with RunWriter.open(after) as run:
        run.regrade([("late", 0, Verdict("fail", (Reason("check", "Too late."),)), {})])
    visit(page, ranking_of(before, after), "show=all")
    expect(page.locator(".moves .about")).to_have_text(["moneyfixed", "tonebroken", "latebroken"])
    sides = page.locator("#verdicts > div")
    for task, texts in {
        "tone": ["The judge answered yes to: Is it polite?", "It insults the user."],
        "late": ["Every check is met", "The verdict was “pass” until it was regraded"],
        "money": ["customer should be 1, but is 2", "Every check is met"],
    }.items():
        page.get_by_role("link", name="Fixed and broken").first.click()
        page.get_by_role("link", name=task).click()
        expect(sides).to_contain_text(texts)
    expect(page.locator("#pair mark")).to_have_text(["2", "1"])
    page.get_by_role("link", name="Call 2: refund").click()
    expect(page.locator(".fail .aimed")).to_be_focused()


def test_markup_stays_text_in_a_ranking(page, tmp_path):
    x, task = HOSTILE, f"{HOSTILE}/t"
    bad = failed(Message("user", x), reasons=(Reason("extra", x),), usage={"agent": Usage(cost=1)})
    good = Attempt("", 0, Verdict("pass"), (Message("user", "Hi."),))
    runs = [
        stored(tmp_path / n, {task: [one], "b/t": [one]}, agent=Party(x + n), user=Party(n + x))
        for n, one in (("a", bad), ("b", good))
    ]
    address = ranking_of(*runs)
    for query, least in (({}, 10), ({"show": "all"}, 6), ({"a": "A", "b": "B", "task": task}, 6)):
        visit(page, address, urlencode(query).replace("%2A", "*"))
        assert page.inner_text("main").count(x) >= least
        assert page.locator("img, main script").count() == 0


def test_the_page_is_never_written_over_an_input(tmp_path):
    (file := tmp_path / "t.csv").write_text("task,reward\na,1\n")
    assert cli("compare", file, file, "--html", file).exit_code == 2
    assert file.read_text() == "task,reward\na,1\n"


def opens_every_move(page, address):
    visit(page, address, "show=all")
    links = page.locator(".moves .about > a").evaluate_all("all => all.map((one) => one.hash)")
    for link in links:
        visit(page, address, link[1:])
        expect(page.locator("#verdicts .reasons .pass")).to_have_count(1)
        expect(page.locator("#pair .step").first).to_be_visible()
    return len(links)


@pytest.mark.skipif(not RECORDED.exists(), reason="no recorded results are beside the checkout")
def test_conversations_recorded_by_thinkingbox(page, tmp_path):
    rows = [json.loads(line) for line in RECORDED.read_text().splitlines()]
    graded = [row for row in rows if not row["is_system_error"]]
    ordered = sorted(graded, key=lambda row: row["test_result"]["result"])
    for name, some in (("worst", ordered[::-1]), ("best", ordered)):
        last = {row["uid"]: row for row in some}
        (tmp_path / name).write_text("\n".join(map(json.dumps, last.values())))
    moved = cli_json("compare", tmp_path / "worst", tmp_path / "best")["fixed"]
    assert (
        opens_every_move(page, ranking_of(tmp_path / "worst", tmp_path / "best")) == len(moved) > 0
    )


def tau2_attempt(simulation):
    transcript = []
    for one in simulation["messages"]:
        made = one.get("tool_calls") or ()
        calls = tuple(ToolCall(call["id"], call["name"], call["arguments"]) for call in made)
        call_id = one.get("id") if one["role"] == "tool" else None
        transcript.append(Message(one["role"], one["content"] or "", calls, call_id))
    usage = {"agent": Usage(1, cost=simulation["agent_cost"])}
    if simulation["reward_info"]["reward"] < 1:
        return failed(*transcript, reasons=(Reason("check", "The reward is 0."),), usage=usage)
    return Attempt("", 0, Verdict("pass"), tuple(transcript), ending="goodbye", usage=usage)


@pytest.mark.skipif(not TAU2_RESULTS, reason="DONENESS_TAU2_RESULTS names no folder of results")
def test_conversations_of_real_models_recorded_by_tau2(page, tmp_path):
    """The folder holds tau2-bench's result files of two or more models in one domain."""
    runs = []
    for file in sorted(Path(TAU2_RESULTS).glob("*.json")):
        attempts = {}
        for one in json.loads(file.read_text())["simulations"]:
            attempts.setdefault(one["task_id"], []).append(tau2_attempt(one))
        runs.append(stored(tmp_path / file.stem, attempts))
    assert opens_every_move(page, ranking_of(*runs)) > 0
    visit(page, page_of(runs[0]))
    page.locator("#example a").click()
    expect(page.locator("#conversation .call").first).to_be_visible()
