"""Result files of the original, in and out."""

import json

import pytest

from doneness.report import open_results
from tests.support.model_server import ModelServer, calls
from tests.tau2.kit import CHECKOUT, PORT, doneness, reasons

CALL = {"id": "u", "name": "restart_router", "arguments": {}, "requestor": "user"}
MESSAGES = [
    {"role": "assistant", "content": "Restart it."},
    {"role": "user", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "id": "u", "content": "Rebooted.", "requestor": "user"},
    {"role": "user", "content": "No luck.", "usage": {"prompt_tokens": 7}},
]
UNSAID = {
    "reward_breakdown": {"DB": 1, "COMMUNICATE": 0},
    "communicate_checks": [{"info": "12", "met": False}],
    "action_checks": [{"action": {"name": "outside_the_basis"}, "action_match": False}],
}


def simulation(task, trial, reward, ending="user_stop", **more):
    info = None if reward is None else {"reward": reward, **more}
    fields = {"task_id": task, "trial": trial, "termination_reason": ending}
    return fields | {"reward_info": info, "messages": MESSAGES}


def written(path, *simulations):
    info = {"environment_info": {"domain_name": "broadband"}}
    path.write_text(json.dumps({"info": info, "tasks": [], "simulations": simulations}, indent=2))
    return path


@pytest.fixture
def theirs(tmp_path):
    first = simulation("a", 1, 0.0, **UNSAID), simulation("a", 0, 1.0)
    return written(tmp_path / "results.json", *first, *(simulation("b", n, 1.0) for n in (0, 1)))


def test_report_show_and_compare_read_their_file(theirs):
    summary = json.loads(doneness("report", theirs, "--json").stdout)
    assert (summary["tasks"], summary["passed"], summary["failed"]) == (2, 3, 1)
    with open_results(theirs) as results:
        passed, failed = results.attempts("broadband:a")
    assert (passed.verdict.status, passed.usage["user"].input_tokens) == ("pass", 7)
    assert reasons(failed) == ['COMMUNICATE: The agent never said "12".']
    shown = doneness("show", theirs, "broadband:a").stdout
    assert "user's call  restart_router" in shown and "user's tool  Rebooted." in shown
    assert doneness("compare", theirs, theirs).exit_code == 0


def test_a_limit_fails_and_an_infrastructure_error_is_ungraded(tmp_path):
    ended = simulation("a", 0, 0.0, "max_steps"), simulation("a", 1, 0.0, "infrastructure_error")
    with open_results(written(tmp_path / "results.json", *ended)) as results:
        assert [attempt.verdict.status for attempt in results.attempts()] == ["fail", "error"]


@pytest.mark.parametrize(
    ("simulations", "message"),
    [
        ([], "it holds no simulation"),
        ([simulation("a", 0, 1.0) | {"mode": "full_duplex"}], "voice (full-duplex)"),
        ([{"trial": 0}], "results.json: simulations.0.task_id: Field required"),
        ([simulation("a", 0, 0.0, **UNSAID | {"communicate_checks": [{}]})], "is malformed"),
    ],
)
def test_files_that_are_refused(tmp_path, simulations, message):
    result = doneness("report", written(tmp_path / "results.json", *simulations))
    assert result.exit_code == 2 and message in result.stderr


def test_a_file_that_is_cut_off(theirs):
    theirs.write_text(theirs.read_text()[:-40])
    assert "not a whole result file of tau2-bench" in doneness("report", theirs).stderr


def test_a_run_comes_back_from_its_export_and_from_regrading(tmp_path):
    run, file = tmp_path / "run", tmp_path / "out.json"
    restart = calls(("restart_router", {}))
    user = ["Down.", restart, "Still down. [bye]", *[calls(("wrong", {}))] * 3]
    with ModelServer({"user": user, "agent": ["Restart it."]}) as server:
        models = ("--agent", "openai/agent", "--user", "openai/user", "--base-url", server.url)
        tasks = ("--task", PORT, "--task", "laundry:3", "--concurrency", 1, "--processes", 1)
        doneness("run", CHECKOUT, *models, *tasks, "--out", run)
    assert "choose one, as in --task" in doneness("export", run, "--format", "tau2").stderr
    doneness("regrade", run)
    for task, ending in ((PORT, "user_stop"), ("laundry:3", "too_many_errors")):
        file.write_text(doneness("export", run, "--format", "tau2", "--task", task).stdout)
        with open_results(run) as ours, open_results(file) as again:
            (played,), (read,) = ours.attempts(task), again.attempts()
        assert (played.verdict.status, read.verdict.status) == ("fail", "fail")
        assert next(m.actions[0].calls for m in read.transcript if m.actions) == next(
            m.actions[0].calls for m in played.transcript if m.actions
        )
        assert [m.text for m in read.transcript] == [m.text for m in played.transcript]
        assert json.loads(file.read_text())["simulations"][0]["termination_reason"] == ending
