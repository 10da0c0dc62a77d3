"""What a script sees when output or a signal gets in the way. Status 1 is for gates alone."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.report.runs import cli, scored
from tests.runner.shop import run, stored


def doneness(*arguments, stdout=subprocess.PIPE):
    command = [sys.executable, "-m", "doneness", *map(str, arguments)]
    return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, text=True)


@pytest.mark.parametrize("command", ["run", "report", "regrade"])
def test_ctrl_c_while_the_summary_is_made(shop, out, monkeypatch, command):
    flags = [shop, "--agent", "reference", "--out", out]
    run(*flags)
    monkeypatch.setattr("doneness.report.summarise", lambda _: signal.raise_signal(signal.SIGINT))
    result = cli(command, *(flags if command == "run" else [out]))
    assert (result.exit_code, len(stored(out))) == (3, 4)
    assert "Interrupted." in result.stderr


@pytest.mark.parametrize("command", ["report", "export"])
def test_a_reader_that_leaves_early(out, command):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        result = doneness(command, scored(out, ["pf"]), stdout=pipe)
    assert (result.returncode, result.stderr) == (3, "")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no device that is always full")
def test_output_to_a_full_disk(out):
    with open("/dev/full", "wb") as full:
        result = doneness("export", scored(out, ["pf"]), stdout=full)
    assert (result.returncode, result.stderr.count("\n")) == (3, 1)
    assert "No space left" in result.stderr


def test_a_program_that_the_users_code_starts_cannot_break_the_json(shop, out):
    with (shop / "tools.py").open("a") as tools:
        tools.write('\n\nprint("loading")\nos.system("echo a child")\n')
    for command in (["run", shop, "--agent", "reference", "--out", out], ["regrade", out]):
        result = doneness(*command, "--json")
        assert (result.returncode, type(json.loads(result.stdout))) == (0, dict)
        assert "a child" in result.stderr
