"""A run and a suite as the first release wrote them. Never edit them: every release opens both."""

import json
import shutil
from pathlib import Path

import pytest

from tests.report.runs import cli, cli_json


@pytest.fixture(autouse=True)
def a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("format_1"), tmp_path / "copy"))


def test_the_stored_run_opens():
    summary = cli_json("report", "run", "--html", "page.html")
    assert (summary["passed"], summary["failed"], summary["complete"]) == (1, 2, True)
    lines = [json.loads(line) for line in cli("export", "run").stdout.splitlines()]
    assert [line["verdict"] for line in lines] == ["pass", "fail", "fail"]
    assert {change["table"] for change in lines[0]["changes"]} == {"rides", "charges"}
    assert "Your ride has ended." in cli("show", "run", "end-ride", 1).stdout


def test_its_attempts_are_graded_as_they_were():
    found = cli_json("regrade", "run", "--suite", "suite")
    assert (found["regraded"], found["changed"]) == (3, [])


@pytest.mark.parametrize(("agent", "passed"), [("reference", 1), ("nothing", 0)])
def test_the_suite_runs(agent, passed):
    summary = cli_json("run", "suite", "--agent", agent, "--no-rubrics")
    assert (summary["passed"], summary["complete"]) == (passed, True)
