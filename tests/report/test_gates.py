from xml.etree import ElementTree

import pytest
from hypothesis import given, strategies as st

from doneness.core.task import TaskInfo
from doneness.report.figures import TaskScore
from doneness.report.gates import Gates
from tests.report.runs import cli, cli_json, scored


def test_a_task_gate_names_the_task_that_the_overall_rate_hides(tmp_path):
    run = scored(tmp_path, {**{f"fine-{n}": "p" * 10 for n in range(9)}, "hidden": "f" * 10})
    assert cli("report", run, "--min-rate", "0.8").exit_code == 0
    result = cli("report", run, "--min-task-rate", "0.8")
    assert result.exit_code == 1
    assert "Short of it: hidden (0 of 10)." in result.stdout


@pytest.mark.parametrize(
    ("records", "gate", "state", "status"),
    [
        (["pppppppfff"], "--min-rate=70%", "met", 0),
        (["pppppppfff"], "--min-rate=0.71", "missed", 1),
        (["pp", "pf"], "--min-always=0.5", "met", 0),
        (["pp", "pf"], "--min-always=0.6", "missed", 1),
        (["pp", "pe"], "--min-always=1", "undecided", 3),
        (["pp", "p-"], "--min-task-rate=1", "undecided", 3),
        (["pp", "fe"], "--min-rate=0.9", "missed", 1),
        (["pp", "pe"], "--min-rate=0.5", "met", 3),
    ],
)
def test_state_and_exit_status(tmp_path, records, gate, state, status):
    run = scored(tmp_path, records)
    assert cli("report", run, gate).exit_code == status
    assert [one["state"] for one in cli_json("report", run, gate)["gates"]] == [state]


@given(st.lists(st.tuples(*[st.integers(0, 3)] * 4).filter(any), min_size=1), st.floats(0, 1))
def test_a_gate_is_met_only_if_it_would_be_with_every_ungraded_attempt_failed(counts, floor):
    info, gates = TaskInfo("t", "", "", ""), Gates(floor, floor, floor)
    given = [TaskScore(info, p + f + e + m, p, f, e) for p, f, e, m in counts]
    failed = [TaskScore(info, p + f + e + m, p, f + e + m, 0) for p, f, e, m in counts]
    for one, other in zip(gates.check(given), gates.check(failed), strict=True):
        assert (one.state == "met") == (other.state == "met")


@pytest.mark.parametrize("rate", ["90", "-1", "nan", "most"])
def test_a_rate_out_of_range_is_bad_input(tmp_path, rate):
    result = cli("report", scored(tmp_path, ["p"]), f"--min-rate={rate}")
    assert result.exit_code == 2
    assert "write it as 0.9 or 90%" in result.stderr


def test_junit_has_a_case_for_each_task_and_gate(tmp_path):
    run = scored(tmp_path / "run", {"good": "pp", "<bad>&\x1b": "pf", "open": "pe"})
    cli("report", run, "--min-task-rate", "0.9", "--junit", tmp_path / "out/junit.xml")
    root = ElementTree.parse(tmp_path / "out/junit.xml").getroot()
    cases = {case.get("name"): [part.tag for part in case] for case in root.iter("testcase")}
    assert cases == {
        "good": [],
        "<bad>&\\x1b": ["failure"],
        "open": ["error"],
        "worst task's pass rate": ["failure"],
    }
    assert [root.get(name) for name in ("tests", "failures", "errors")] == ["4", "2", "1"]
    assert root.find(".//failure").text == "No refund was made."


def test_junit_fails_no_task_that_the_given_gates_accept(tmp_path):
    run = scored(tmp_path / "run", ["pppp", "pppf"])
    for gate in ("--min-rate=0.8", "--min-task-rate=0.7", "--min-always=0.5"):
        assert cli("report", run, gate, "--junit", tmp_path / "junit.xml").exit_code == 0
        assert ElementTree.parse(tmp_path / "junit.xml").getroot().get("failures") == "0"


def test_markdown_keeps_names_as_text(tmp_path):
    run = scored(tmp_path / "run", {"a|b <img> [x](y)\n# z": "pf"})
    cli("report", run, "--min-always", "1", "--markdown", tmp_path / "summary.md")
    text = (tmp_path / "summary.md").read_text()
    assert r"| a\|b \<img\> \[x\](y) # z | 1 of 2 passed | No refund was made. |" in text
    assert "**Gate missed:**" in text


@pytest.mark.parametrize("flag", ["--html", "--junit", "--markdown"])
def test_no_output_overwrites_results(tmp_path, flag):
    run, trials = scored(tmp_path / "run", ["p"]), tmp_path / "trials.csv"
    trials.write_text("task,reward\na,1\n")
    assert cli("report", trials, flag, trials).exit_code == 2
    assert cli("report", run, flag, run / "run.sqlite").exit_code == 2
    assert cli_json("report", trials)["passed"] == cli_json("report", run)["passed"] == 1
