import asyncio
import json
from random import Random
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

import doneness
from doneness.cli import main
from doneness.core.task import TaskInfo
from doneness.report import EarlyStop, Gates
from doneness.runner import shuffled
from doneness.stats import MeanTest
from tests.support.model_server import ModelServer

RETAIL = ["builtin:retail", "--task", "retail-stuck-parcel-*", "--no-rubrics"]


def switch_on(db) -> str:
    db.execute("UPDATE lamps SET lit = 1")
    return "On."


def suite(tasks, opens="Light, please."):
    world = {
        "sql": "CREATE TABLE lamps (id INTEGER PRIMARY KEY, lit); INSERT INTO lamps VALUES (1, 0)"
    }
    expect = {"changed": {"lamps": [{"where": {"id": 1}, "set": {"lit": 1}}]}}
    listed = [{"id": f"t{n}", "user": {"opens": opens}, "expect": expect} for n in range(tasks)]
    return doneness.define_suite("lamps", world=world | {"tools": [switch_on]}, tasks=listed)


class Passes:
    """Passes the tasks below `upto`, and takes a while over those."""

    def __init__(self, upto, seconds=0, breaks=False):
        self.upto, self.seconds, self.breaks = upto, seconds, breaks

    async def play(self, episode):
        if int(episode.task.id[1:]) < self.upto:
            await asyncio.sleep(self.seconds)
            await episode.call("switch_on", {})
        elif self.breaks:
            raise doneness.HarnessError("down")


def states(run):
    return [gate.state for gate in run.gates]


def cli(*words):
    return CliRunner().invoke(main, ["run", *map(str, words)])


def test_a_gate_that_cannot_turn_stops_the_run_and_it_can_be_resumed(tmp_path):
    words = [*RETAIL, "--agent", "nothing", "-k", 20, "--min-always", 1, "--out", tmp_path]
    done = cli(*words, "--stop-early", "--junit", tmp_path / "junit.xml")
    assert done.exit_code == 1
    text = " ".join(done.stdout.split())
    assert "Stopped early" in text and "99 of 100 attempts were not played" in text
    assert "Every time" not in text and "Incomplete" not in text
    assert 'errors="0"' in (tmp_path / "junit.xml").read_text()
    again = json.loads(cli(*words, "--stop-early", "--json").stdout)
    assert (again["attempts"], again["complete"], again["solved_always"]) == (1, False, None)
    whole = json.loads(cli(*words, "--json").stdout)
    assert (whole["attempts"], whole["complete"], whole["stopped_early"]) == (100, True, None)


def test_a_rate_that_is_met_early_exits_with_0(tmp_path):
    words = [*RETAIL, "--agent", "reference", "-k", 100, "--min-rate", 0.5, "--out", tmp_path]
    done = cli(*words, "--stop-early", "--json", "--concurrency", 1)
    summary = json.loads(done.stdout)
    assert (done.exit_code, summary["complete"]) == (0, False)
    assert summary["attempts"] < 50 and "at 95% confidence" in summary["gates"][0]["message"]
    reports = [
        CliRunner().invoke(main, ["report", str(tmp_path), "--json", "--min-rate", rate])
        for rate in ("0.5", "0.99")
    ]
    assert [report.exit_code for report in reports] == [0, 3]
    assert json.loads(reports[0].stdout)["gates"] == summary["gates"]


def test_no_view_shows_every_time_for_a_k_that_was_not_played(tmp_path):
    whole = doneness.run(suite(6), Passes(6), k=2, out=tmp_path / "a")
    gate = {"min_rate": 0.2, "stop_early": True}
    run = doneness.run(suite(6), Passes(6), k=50, out=tmp_path / "b", **gate)
    page, markdown = tmp_path / "page.html", tmp_path / "summary.md"
    words = ["report", run.folder, "--html", page, "--markdown", markdown]
    printed = CliRunner().invoke(main, map(str, words)).stdout
    for text in (printed, markdown.read_text(), page.read_text()):
        assert "Stopped early: every gate was met, at 95% confidence." in text
        assert "every time in" not in text and "Incomplete: " not in text
    compared = CliRunner().invoke(main, ["compare", str(whole.folder), str(run.folder)]).stdout
    assert "Every time 6 of 6 unknown" in " ".join(compared.split())


def test_quick_failures_do_not_decide_before_slow_passes(tmp_path):
    options = {"k": 20, "min_rate": 0.5, "stop_early": True, "concurrency": 100}
    run = doneness.run(suite(20), Passes(15, seconds=0.2), out=tmp_path, **options)
    played = {(attempt.task, attempt.index) for attempt in run.attempts()}
    assert states(run) == ["met"] and len(played) < 400
    assert played == set(shuffled({f"t{n}": 20 for n in range(20)}, 0)[: len(played)])


def test_one_met_gate_does_not_end_a_run_that_another_needs(tmp_path):
    gates = {"min_rate": 0.1, "min_always": 1, "stop_early": True}
    run = doneness.run(suite(3), Passes(3), k=10, out=tmp_path, **gates)
    assert states(run) == ["met", "met"]
    assert run.summary.figures.complete and not run.summary.stopped_early


def test_ungraded_attempts_decide_nothing(tmp_path):
    agent = Passes(1, breaks=True)
    run = doneness.run(suite(2), agent, k=15, min_rate=0.7, stop_early=True, out=tmp_path)
    assert (states(run), run.summary.figures.attempts) == (["undecided"], 30)


@pytest.mark.parametrize(("upto", "state"), [(6, "met"), (1, "missed")])
@pytest.mark.parametrize("early", [True, False])
def test_a_baseline_gates_the_drop(tmp_path, upto, state, early):
    before = doneness.run(suite(10), Passes(6), out=tmp_path / "a")
    gate = {"baseline": before.folder, "max_drop": 0.2, "stop_early": early}
    run = doneness.run(suite(10), Passes(upto), k=12, out=tmp_path / "b", **gate)
    assert (states(run), run.summary.figures.complete) == ([state], not early)


@pytest.mark.parametrize(
    ("now", "cause"), [(suite(3), "lacks t2"), (suite(2, "Hello."), "another version of t0, t1")]
)
def test_a_baseline_of_other_tasks_is_refused_before_anything_is_played(tmp_path, now, cause):
    before = doneness.run(suite(2), Passes(2), out=tmp_path / "a")
    with pytest.raises(doneness.InputError, match=cause):
        doneness.run(now, Passes(2), baseline=before.folder, max_drop=0, out=tmp_path / "b")
    assert not (tmp_path / "b").exists()


def test_a_baseline_is_another_run_and_a_changed_setting_is_named(tmp_path):
    words = [*RETAIL, "--agent", "reference", "--out"]
    cli(*words, tmp_path / "a")
    gate = ["--baseline", tmp_path / "a", "--max-drop", 0]
    assert "its own baseline" in cli(*words, tmp_path / "a", *gate).stderr
    done = cli(*words, tmp_path / "b", *gate, "--honest")
    assert "From the baseline to this run, the setting honest was False" in done.stderr


@pytest.mark.parametrize(
    ("flags", "cause"), [(["--stop-early"], "needs a gate"), (["--max-drop", "5%"], "together")]
)
def test_flags_that_decide_nothing_are_refused(flags, cause):
    done = cli(*RETAIL, "--agent", "nothing", *flags)
    assert done.exit_code == 2 and cause in done.stderr


def test_an_estimate_scales_a_few_attempts_and_keeps_them(tmp_path):
    prices = 'prices={"input": 1000, "output": 1000}'
    with ModelServer(lambda request: "No. <DONE>") as server:
        words = [*RETAIL, "--agent", "openai/m", "--base-url", server.url, "-k", 4]
        words += ["--agent-option", prices, "--out", tmp_path, "--json"]
        estimate = json.loads(cli(*words, "--estimate", 5).stdout)
        assert (len(server.requests), estimate["attempts"]) == (5, 20)
        whole = json.loads(cli(*words).stdout)
    assert len(server.requests) == 20
    assert estimate["cost"]["total"] == pytest.approx(whole["cost"], rel=0.05) and whole["cost"]


@pytest.mark.parametrize("gate", [0.5, 0.5001])
def test_decisions_hold_with_uneven_tasks_errors_and_failures_that_finish_first(gate):
    """The mean over tasks is 0.5, though three attempts in four pass."""
    planned = {"t0": 60, "t1": 20}
    tasks = [TaskInfo(task, "", task, fingerprint="") for task in planned]
    wrong = 0
    for seed in range(100):
        rule, dice = EarlyStop(Gates(min_rate=gate), stop_early=True), Random(seed)
        for task, index in sorted(rule.plan(tasks, planned, seed), key=lambda s: s[0] == "t0"):
            status = "error" if dice.random() < 0.02 else "pass" if task == "t0" else "fail"
            rule.add(SimpleNamespace(task=task, index=index, status=status))
        wrong += any((one.state == "met") != (gate == 0.5) for one in rule.gates.sampled)
    assert wrong <= 2


def test_the_test_is_rarely_wrong_right_at_the_threshold():
    dice, values, wrong = Random(0), [0, 1] * 100, 0
    for _ in range(300):
        dice.shuffle(values)
        test = MeanTest(threshold=0.5, size=200)
        for value in values:
            test.add(value, value)
        wrong += test.above or test.below
    assert 0 < wrong < 15
