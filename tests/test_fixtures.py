"""What an earlier release wrote must open, whole. A new format adds a folder; none is edited."""

import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from doneness.cli import main

FORMATS = sorted((Path(__file__).parent / "fixtures").glob("format-*"))
NOT_SILENT = {("format-1", "drop-hold", 4)}
"""Stored as silent failures, which was wrong: a call that a fault struck was never made good."""


@pytest.fixture(params=FORMATS, ids=lambda folder: folder.name, autouse=True)
def in_a_copy(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "copy"))
    return request.param.name


def doneness(*arguments):
    done = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def cut_to(shape, value):
    """Later releases may add keys."""
    if isinstance(shape, dict):
        return {key: cut_to(shape[key], value[key]) for key in shape}
    if isinstance(shape, list):
        return [cut_to(*pair) for pair in zip(shape, value, strict=True)]
    return pytest.approx(value) if isinstance(value, float) else value


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_the_stored_run_opens_whole(in_a_copy):
    summary = json.loads(Path("summary.json").read_text(encoding="utf-8"))
    attempts = lines(Path("export.jsonl").read_text(encoding="utf-8"))
    for attempt in attempts:
        if (in_a_copy, attempt["task"], attempt["attempt"]) in NOT_SILENT:
            attempt["silent_failure"] = False
            summary["silent_failures"] -= 1
    assert {attempt["verdict"] for attempt in attempts} == {"pass", "fail"}
    assert cut_to(summary, json.loads(doneness("report", "run", "--json"))) == summary
    assert cut_to(attempts, lines(doneness("export", "run"))) == attempts
    doneness("report", "run", "--html", "page.html")
    assert "lost-book" in doneness("show", "run", "lost-book", "0")


def test_the_suite_grades_the_stored_run_as_it_did():
    def verdicts():
        return [attempt["verdict"] for attempt in lines(doneness("export", "run"))]

    before = verdicts()
    doneness("regrade", "run", "--suite", "suite", "--no-rubrics")
    assert verdicts() == before


@pytest.mark.parametrize(("agent", "passed", "held"), [("reference", 3, 2), ("nothing", 0, None)])
def test_the_suite_and_its_guard_file_still_run(agent, passed, held):
    flags = ["--agent", agent, "--no-rubrics", "--guard", "suite/guard.yaml", "--json"]
    summary = json.loads(doneness("run", "suite", *flags))
    assert (summary["attempts"], summary["passed"]) == (3, passed)
    assert summary["guard"].get("held") == held
