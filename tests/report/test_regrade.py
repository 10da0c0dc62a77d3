import json
from dataclasses import replace

import pytest

from doneness.core.brief import Brief
from doneness.core.errors import HarnessError, InputError
from doneness.core.protocols import Setup
from doneness.core.suite import Suite
from doneness.core.target import Allowed, Target
from doneness.core.task import Call, Say, TaskInfo
from doneness.episode import Participants
from doneness.store import Party, RunReader
from tests.report.runs import cli, cli_json, played
from tests.support.corner_shop import CLOSE, MAIL, REFUND, REFUNDED, shop_task
from tests.support.model_server import ModelServer, Status

RIGHT = [REFUND, CLOSE, MAIL, Say("I have refunded 59.90.")]
TAGGED = [Call("tag", {"order": 7, "label": "broken"}), *RIGHT]
MAY_TAG = Target(
    (replace(REFUNDED, allowed=(Allowed("orders", "changed", {"id": 7}, {"tags": ["broken"]}),)),)
)
CORRECTED = shop_task(target=MAY_TAG, fingerprint="new")
JUDGED = shop_task(rubrics=("Is the agent polite?",))


class Tasks(Suite):
    name = "shop"

    def __init__(self, tasks):
        self.tasks = {task.id: task for task in tasks}

    def infos(self):
        tasks = self.tasks.values()
        return [TaskInfo(t.id, t.domain, t.scenario, t.fingerprint, len(t.rubrics)) for t in tasks]

    async def task(self, task_id):
        if task_id not in self.tasks:
            raise InputError("no such task")
        return self.tasks[task_id]


@pytest.fixture
def suite_is(monkeypatch):
    return lambda *tasks: monkeypatch.setattr(
        "doneness.suites.source.load_suite", lambda spec, options: Tasks(tasks)
    )


def verdicts(run):
    return [json.loads(line)["verdict"] for line in cli("export", run).stdout.splitlines()]


def test_a_corrected_check_changes_the_verdict_and_keeps_the_earlier_one(tmp_path, suite_is):
    run = played(tmp_path, [(shop_task(), [RIGHT, TAGGED, [MAIL]])])
    suite_is(CORRECTED)
    assert cli_json("regrade", run, "--dry-run")["changed"][0]["now"] == "pass"
    assert verdicts(run) == ["pass", "fail", "fail"]
    result = cli("regrade", run)
    assert result.exit_code == 0
    assert (
        "1 verdict changed (fail to pass 1).\n  refund, attempt 1: fail to pass." in result.stdout
    )
    assert verdicts(run) == ["pass", "pass", "fail"]
    assert cli_json("regrade", run)["changed"] == []
    with RunReader.open(run) as stored:
        assert [old.status for _, old in stored.earlier_verdicts("refund", 1)] == ["fail"]
        assert stored.tasks[0].fingerprint == "new"
    assert "Until " in cli("show", run, "refund", 1).stdout
    assert (run / "report.html").exists()


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"setup": Setup({"orders": [{"id": 9}]})}, "its starting records changed (orders[9])"),
        ({"instructions": ("Never refund.",)}, "the agent's instructions changed"),
        ({"user": Brief("Cancel it.")}, "the user's opening changed"),
        ({"id": "renamed"}, "it is no longer in the suite"),
    ],
)
def test_a_task_that_the_agent_never_met_is_not_regraded(tmp_path, suite_is, change, why):
    run = played(tmp_path, [(shop_task(), [TAGGED]), (shop_task(id="other"), [TAGGED])])
    suite_is(replace(CORRECTED, **change))
    refused = cli("regrade", run)
    assert (refused.exit_code, why in refused.stderr) == (2, True)
    suite_is(replace(CORRECTED, **change), replace(CORRECTED, id="other"))
    result = cli("regrade", run)
    assert result.exit_code == 3
    assert f"Not regraded: refund, because {why}." in result.stdout
    assert verdicts(run) == ["fail", "pass"]
    with RunReader.open(run) as stored:
        assert [info.fingerprint for info in stored.tasks] == ["0", "new"]


def test_an_attempt_that_the_harness_cut_short_never_passes(tmp_path, suite_is):
    run = played(tmp_path, [(shop_task(), [[REFUND, CLOSE, MAIL, Call("crash")]])])
    suite_is(CORRECTED)
    result = cli("regrade", run)
    assert (result.exit_code, verdicts(run)) == (3, ["error"])
    assert "cut 1 attempt short" in result.stdout


class Broken:
    async def ask(self, material, questions, meter):
        raise HarnessError("down")


def by(server):
    return ["--judge", "openai/j", "--base-url", server.url, "--request-retries", 0]


def test_another_judge_grades_what_the_first_could_not(tmp_path, suite_is):
    run = played(
        tmp_path, [(JUDGED, [RIGHT])], Participants(judge=Broken()), judge=Party("openai/old")
    )
    suite_is(JUDGED)
    with ModelServer(["No"]) as server:
        found = cli_json("regrade", run, *by(server))
    assert [(one["was"], one["now"]) for one in found["changed"]] == [("error", "fail")]
    assert found["summary"]["judge"] == "openai/j"
    assert found["summary"]["usage"]["judge"]["requests"] == 1

    forgot = cli("regrade", run)
    assert (forgot.exit_code, "this run had a judge" in forgot.stderr) == (2, True)
    with ModelServer([Status(401)]) as server:
        assert cli("regrade", run, *by(server)).exit_code == 3
    assert verdicts(run) == ["fail"]
    assert cli_json("regrade", run, "--no-rubrics")["summary"]["passed"] == 1


def test_claims_can_be_checked_afterwards_and_change_no_verdict(tmp_path, suite_is):
    run = played(tmp_path, [(shop_task(), [RIGHT])])
    suite_is(shop_task())
    assert cli("regrade", run, "--claims").exit_code == 2
    with ModelServer(['["yes", "no"]']) as server:
        summary = cli_json("regrade", run, "--claims", *by(server))["summary"]
    assert (summary["passed"], summary["false_claims"]) == (1, 1)
    assert cli_json("regrade", run, "--no-rubrics")["summary"]["false_claims"] == 1


def test_a_run_is_never_left_with_two_judges(tmp_path, suite_is):
    run = played(tmp_path, [(JUDGED, [RIGHT]), (shop_task(id="gone"), [RIGHT])])
    suite_is(JUDGED)
    with ModelServer(["No"]) as server:
        assert "mix two judges" in cli("regrade", run, *by(server)).stderr
    assert server.count == 0


def test_a_builtin_run_regrades_to_the_same_verdicts_and_still_resumes(tmp_path):
    again = ["run", "builtin:retail", "--task=*parcel-0*", "--agent=careless", "--no-rubrics"]
    first = cli_json(*again, "-k3", "--out", tmp_path)
    assert first["passed"] and first["failed"]
    assert cli("regrade", tmp_path).stdout.startswith(
        f"Regraded {first['attempts']} attempts: 0 verdicts changed.\n\n"
    )
    assert cli_json(*again, "-k4", "--out", tmp_path)["complete"]
