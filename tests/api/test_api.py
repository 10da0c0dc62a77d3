import inspect
import subprocess
import sys
from pathlib import Path

import pytest

import doneness
from tests.runner.shop import write_shop

TASK = "retail-stuck-parcel-01"


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_public_names_are_these():
    assert sorted(doneness.__all__) == [
        "Agent",
        "Attempt",
        "Environment",
        "Episode",
        "HarnessError",
        "InputError",
        "Refusal",
        "Run",
        "Suite",
        "Summary",
        "Turn",
        "Verdict",
        "current_database",
        "current_store",
        "define_suite",
        "load_suite",
        "open_run",
        "recorded",
        "run",
        "tag",
    ]
    for name in doneness.__all__:
        assert getattr(doneness, name).__name__ == name
        assert f"{name} as {name}" in Path(doneness.__file__ + "i").read_text(), "for type checkers"
    assert not hasattr(doneness, "launch")


def test_the_parameters_of_run_are_these():
    assert " ".join(inspect.signature(doneness.run).parameters) == (
        "suite agent k tasks user judge rubrics base_url options claims seed faults "
        "concurrency max_cost max_tokens out reader honest "
        "min_rate min_task_rate min_always baseline max_drop stop_early"
    )


def test_importing_the_package_imports_nothing_else():
    code = "import doneness, sys; print([m for m in sys.modules if m.startswith('doneness.')])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


@pytest.mark.parametrize(("agent", "rate"), [("reference", 1), ("nothing", 0)])
def test_the_built_in_tasks_through_a_run(agent, rate, capsys):
    run = doneness.run("builtin:retail", agent, k=2, rubrics=False)
    figures = doneness.open_run(run.folder).summary.figures
    assert (figures.pass_at_1, figures.complete) == (rate, True)
    assert [attempt.index for attempt in run.attempts(TASK)] == [0, 1]
    assert capsys.readouterr() == ("", "")


def test_an_object_plays_in_this_process():
    class Counting:
        played = 0

        async def play(self, episode):
            self.played += 1

    agent = Counting()
    run = doneness.run("builtin:retail", agent, k=3, tasks=TASK, rubrics=False, concurrency=500)
    assert (agent.played, run.summary.figures.failed) == (3, 3)


def test_a_function_is_an_agent():
    run = doneness.run("builtin:retail", lambda turn: "No. <DONE>", tasks=TASK, rubrics=False)
    (attempt,) = run.attempts()
    assert (attempt.verdict.status, attempt.transcript[-1].text) == ("fail", "No. <DONE>")


async def test_it_works_where_a_loop_is_running_as_in_a_notebook():
    run = doneness.run("builtin:retail", "reference", tasks=[TASK], rubrics=False)
    assert run.summary.figures.passed == 1


@pytest.mark.parametrize(
    "given",
    [
        {"k": 0},
        {"k": 1.5},
        {"concurrency": -1},
        {"max_cost": -1},
        {"max_cost": "5"},
        {"agent": 7},
        {"options": {"temperature": 0}},
    ],
)
def test_bad_input_raises(given):
    with pytest.raises(doneness.InputError):
        doneness.run(**{"suite": "builtin:retail", "agent": "nothing", "rubrics": False} | given)


def test_a_folder_without_a_run_is_bad_input(tmp_path):
    with pytest.raises(doneness.InputError, match=r"no run\.sqlite"):
        doneness.open_run(tmp_path)


def test_a_mistyped_task_is_not_a_task_without_attempts():
    run = doneness.run("builtin:retail", "nothing", tasks=TASK, rubrics=False)
    with pytest.raises(doneness.InputError, match=f"did you mean {TASK}"):
        list(run.attempts(TASK[:-1]))


def test_a_suite_may_be_given_as_a_path(tmp_path):
    assert len(doneness.load_suite(write_shop(tmp_path / "shop")).infos()) == 4
