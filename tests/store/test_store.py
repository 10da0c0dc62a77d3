import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import pytest
from hypothesis import given, settings, strategies as st

from doneness.core.attempt import Attempt, InitialState, Reason, Verdict
from doneness.core.errors import InputError
from doneness.core.messages import Message, ToolCall, ToolSpec
from doneness.core.records import Baseline, Change, Column, Table
from doneness.core.task import TaskInfo
from doneness.core.usage import Usage
from doneness.store import FILE_NAME, Party, Provenance, RunReader, RunWriter, is_run

TASKS = [TaskInfo("b", "shop", "s", "f1", rubrics=1), TaskInfo("a", "shop", "s", "f2")]
RUN = Provenance("builtin", "builtin", Party("openai/m", {"stop": ("x",), "temperature": 0}), k=2)
SCHEMA = {"orders": Table({"id": Column("number", generated=True), "note": Column()}, ("id",))}


def attempt(task="a", index=0, status="pass", **more):
    reasons = () if status == "pass" else (Reason("extra", "One too many.", calls=("c1",)),)
    return Attempt(task, index, Verdict(status, reasons, ("user_stuck",)), **more)


def initial_state(rows):
    tools = (ToolSpec("look", "Look.", {"type": "object"}, read_only=True),)
    return InitialState(("Be kind.",), tools, Baseline(SCHEMA, {"orders": rows, "empty": []}))


any_text = st.text(st.characters(exclude_categories=["Cs"])) | st.just("half \ud83d")
any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | any_text,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(any_text, inner, max_size=3),
    max_leaves=5,
)


@settings(max_examples=25)
@given(text=any_text, value=any_json)
def test_an_attempt_comes_back_as_it_went_in(tmp_path_factory, text, value):
    folder = tmp_path_factory.mktemp("a run?#%")
    stored = Attempt(
        "a",
        0,
        Verdict("fail", (Reason("wrong_value", text, actual=text),), false_claims=(text,)),
        (
            Message("assistant", text, (ToolCall("c1", "look", {"x": value}),), native=object()),
            Message("tool", text, call_id="c1", error="invalid_args", notes=("fault:outage",)),
        ),
        (Change("orders", None, {"id": 1, "note": value}, ("c1",)),),
        "done",
        text,
        value,
        {"agent": Usage(1, input_tokens=1000, output_tokens=200, cost=None)},
        1.5,
    )
    with RunWriter.start(folder, RUN, TASKS) as writer:
        writer.add(stored, initial_state([{"id": 1, "note": value}]))
    with RunReader.open(folder) as run:
        assert list(run.attempts()) == [stored] == [run.attempt("a", 0)]
        assert run.initial_state("a") == initial_state([{"id": 1, "note": value}])
        assert [(r.saw_tool_error, r.calls) for r in run.results()] == [(True, 1)]
        assert (run.tasks, run.planned) == (tuple(TASKS), {"a": 2, "b": 2})
        assert run.initial_state("b") is run.attempt("b", 0) is None
    assert os.listdir(folder) == [FILE_NAME]


def test_a_replaced_error_stays_counted_and_a_graded_attempt_is_never_replaced(tmp_path):
    with RunWriter.start(tmp_path, RUN, TASKS) as run:
        for status in ("error", "error", "fail"):
            run.add(attempt(status=status, usage={"agent": Usage(cost=0.5)}))
        with pytest.raises(ValueError, match="already graded"):
            run.add(attempt())
        assert [result.status for result in run.results()] == ["fail"]
        assert [result.usage["agent"].cost for result in run.replaced()] == [0.5, 0.5]
        assert (run.next_index("a"), run.next_index("b")) == (1, 0)


def test_a_reader_sees_one_moment_of_a_run_that_goes_on(tmp_path):
    with RunWriter.start(tmp_path, RUN, TASKS) as writer:
        writer.add(attempt("a", 1))
        with RunReader.open(tmp_path) as early:
            writer.add(attempt("a", 0))
            writer.add(attempt("b", 0))
            assert len(list(early.results())) == 1
        with RunReader.open(tmp_path / FILE_NAME) as late:
            assert [(r.task, r.index) for r in late.results()] == [("b", 0), ("a", 0), ("a", 1)]


def test_there_is_one_writer_at_a_time(tmp_path):
    code = f"from doneness.store import RunWriter; RunWriter.open({str(tmp_path)!r})"
    with RunWriter.start(tmp_path, RUN, TASKS):
        with pytest.raises(InputError, match="another process"):
            RunWriter.open(tmp_path)
        other = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
        assert "another process" in other.stderr
    RunWriter.open(tmp_path).close()


def test_tasks_share_the_rows_that_they_have_in_common(tmp_path):
    seed = [{"id": n, "note": os.urandom(16).hex()} for n in range(0, 40_000, 2)]
    tasks = [TaskInfo(f"t{n}", "d", "s", "f") for n in range(8)]
    sizes = []
    for n, task in enumerate(tasks):
        rows = [*seed[: n * 100], {"id": n * 200 - 1, "note": "given"}, *seed[n * 100 :]]
        with RunWriter.start(tmp_path, RUN, tasks) as run:
            run.add(attempt(task.id), initial_state(rows))
            assert run.initial_state(task.id) == initial_state(rows)
        sizes.append((tmp_path / FILE_NAME).stat().st_size)
    assert sizes[-1] < 1.5 * sizes[0]


@pytest.mark.parametrize(
    ("changes", "tasks", "said"),
    [
        ({"agent": Party("openai/n")}, TASKS, "the agent was 'openai/m' and is now 'openai/n'"),
        ({"agent": Party("openai/m", {"stop": ["x"]})}, TASKS, "agent's temperature was 0 and"),
        ({"judge": Party("openai/j")}, TASKS, "the judge was unset"),
        ({"seed": 1}, TASKS, "the seed was 0 and is now 1"),
        ({"settings": {"rubrics": False}}, TASKS, "rubrics was unset and is now False"),
        ({"suite_facts": {"search": "x"}}, TASKS, "suite's search"),
        ({"k": 1}, TASKS, "k was 2 and is now 1"),
        ({}, TASKS[:1], "tasks left out: a"),
        ({}, [TASKS[0], replace(TASKS[1], fingerprint="new")], "tasks changed: a"),
    ],
)
def test_resume_names_what_differs_and_loses_nothing(tmp_path, changes, tasks, said):
    with RunWriter.start(tmp_path, RUN, TASKS) as run:
        run.add(attempt())
    with pytest.raises(InputError, match=said):
        RunWriter.start(tmp_path, replace(RUN, **changes), tasks)
    grown = replace(RUN, k=5, suite="/moved", versions={"doneness": "99"})
    with RunWriter.start(tmp_path, grown, TASKS) as run:
        assert list(run.attempts()) == [attempt()]
        assert run.planned == {"a": 5, "b": 5}
        assert run.provenance.versions["doneness"].endswith(", 99")


def test_a_run_that_never_got_going_can_be_started_over(tmp_path):
    with RunWriter.start(tmp_path, RUN, TASKS) as run:
        run.add(attempt(status="error"))
    with RunWriter.start(tmp_path, replace(RUN, agent=Party("openai/right")), TASKS) as run:
        assert (list(run.results()), run.provenance.agent.name) == ([], "openai/right")


def test_regrading_keeps_the_old_verdicts(tmp_path):
    with RunWriter.start(tmp_path, RUN, TASKS) as run:
        run.add(attempt(status="error", usage={"judge": Usage(1)}))
    with RunWriter.open(tmp_path) as run:
        run.regrade([("a", 0, Verdict("pass"), {"judge": Usage(2)})])
        assert run.is_graded("a", 0)
        assert run.attempt("a", 0).usage == {"judge": Usage(3)}
        assert [verdict.status for _, verdict in run.earlier_verdicts("a", 0)] == ["error"]


@pytest.mark.parametrize(
    ("pragma", "said"),
    [("user_version = 2", "format 2 .* upgrade"), ("application_id = 7", "not a Doneness run")],
)
def test_an_unknown_format_is_refused_and_left_alone(tmp_path, pragma, said):
    RunWriter.start(tmp_path, RUN, TASKS).close()
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as db:
        db.execute(f"PRAGMA {pragma}")
    before = (tmp_path / FILE_NAME).read_bytes()
    for opener in (RunReader.open, lambda folder: RunWriter.start(folder, RUN, TASKS)):
        with pytest.raises(InputError, match=said):
            opener(tmp_path)
    assert (tmp_path / FILE_NAME).read_bytes() == before


def test_what_is_no_run_is_bad_input(tmp_path):
    assert not is_run(tmp_path)
    with pytest.raises(InputError, match="no such run folder"):
        RunReader.open(tmp_path / "missing")
    (tmp_path / FILE_NAME).write_text("not a database, but long enough to be looked at" * 9)
    for opener in (RunReader.open, lambda folder: RunWriter.start(folder, RUN, TASKS)):
        with pytest.raises(InputError, match="cannot be read as a run"):
            opener(tmp_path)
    (tmp_path / FILE_NAME).write_text("")
    with pytest.raises(InputError, match="not stored anything yet"):
        RunReader.open(tmp_path)
    RunWriter.start(tmp_path, RUN, TASKS).close()
    assert is_run(tmp_path)
