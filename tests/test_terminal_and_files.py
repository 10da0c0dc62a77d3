import json
import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from click.testing import CliRunner

from doneness.agents.scripted.replay import Replay
from doneness.cli import main
from doneness.core.errors import InputError
from doneness.system import quote_word, split_command

HOSTILE = "Łódź\x1b]0;title\x07\r\x9b"


@pytest.fixture
def suite(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "seed.sql").write_text("CREATE TABLE t (n);")
    (tmp_path / "tools.py").write_text("def look(): pass")
    world = {"database": {"sqlite": "seed.sql"}, "tools": "tools.py"}
    (tmp_path / "suite.yaml").write_text(
        json.dumps({"name": HOSTILE, "world": world, "tasks": "t.yaml"})
    )
    (tmp_path / "t.yaml").write_text("{user: {opens: Hi.}, expect: {}}")


@pytest.mark.parametrize("charset", ["utf-8", "latin-1", "ascii"])
@pytest.mark.parametrize(
    ("words", "status"),
    [
        (["list", "."], 0),
        (["run", ".", "--agent", "nothing", "--out", "out"], 0),
        (["report", HOSTILE], 2),
        (["list", ".", HOSTILE], 2),
    ],
)
def test_any_text_is_printed_harmlessly_in_any_encoding(suite, charset, words, status):
    result = CliRunner(charset=charset).invoke(main, words, catch_exceptions=False)
    assert result.exit_code == status
    assert rb"\x1b]0;title\x07\r\x9b" in result.output_bytes
    assert not set(result.output_bytes) & set(b"\x1b\x07\r")


def test_our_own_colours_pass_and_an_exported_file_is_utf_8(tmp_path):
    file = tmp_path / "trials.jsonl"
    file.write_text(json.dumps({"task": "Łódź", "reward": 1}))
    runner = CliRunner("latin-1", env={"FORCE_COLOR": "1", "TERM": "xterm", "NO_COLOR": None})
    assert "\x1b[1m" in runner.invoke(main, ["report", str(file)]).stdout
    exported = runner.invoke(main, ["export", str(file), "--format", "csv"])
    assert "Łódź".encode() in exported.stdout_bytes


def test_windows_paths_keep_their_backslashes_and_lose_their_quotes(monkeypatch):
    words = [r"C:\Program Files\node.exe", r"C:\Users\O'Neil\a.js", r"--db=C:\my data\#1.db"]
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        typed = split_command(rf'"{words[0]}" {words[1]} --db="C:\my data\#1.db"')
        again = split_command(" ".join(map(quote_word, words)))
    assert typed == again == words


@pytest.mark.parametrize("key", ["args", "parameters", "input", "Arguments", "argumnets"])
def test_a_replayed_call_never_loses_its_arguments(tmp_path, key):
    file = tmp_path / "calls.jsonl"
    file.write_text(json.dumps({"task": "t", "calls": [{"name": "act", key: {"n": 1}}]}))
    with pytest.raises(InputError, match=f'calls.jsonl:1: "{key}" would be ignored'):
        Replay.load(file)


def test_a_replay_file_may_be_utf_16_and_hold_other_keys(tmp_path):
    line = {"task": "t", "calls": [{"name": "act", "result": {"n": 1}, "id": "c1"}], "day": 3}
    (tmp_path / "calls.jsonl").write_text(json.dumps(line), encoding="utf-16")
    ((call,),) = Replay.load(tmp_path / "calls.jsonl").attempts["t"]
    assert (call.tool, call.arguments) == ("act", {})


def test_a_replay_file_that_is_an_array_is_called_that(tmp_path):
    (tmp_path / "calls.json").write_text(json.dumps([{"task": "t", "calls": []}], indent=2))
    with pytest.raises(InputError, match="this is a JSON array"):
        Replay.load(tmp_path / "calls.json")


def test_a_progress_bar_is_drawn_and_not_spelled_out(suite):
    runner = CliRunner(env={"FORCE_COLOR": "1", "TERM": "xterm", "NO_COLOR": None})
    drawn = runner.invoke(main, ["audit", "."]).stderr
    assert "Auditing" in drawn and "\x1b[" in drawn and r"\x1b[" not in drawn


def test_what_an_agent_prints_under_a_progress_bar_is_escaped(suite):
    Path("noisy.py").write_text("def respond(turn):\n    print('a\\x1bcb')\n    return '<DONE>'")
    controller, terminal = pty.openpty()
    command = [sys.executable, "-m", "doneness", "run", ".", "--agent", "python:noisy.py:respond"]
    with subprocess.Popen(
        [*command, "--processes", "1"],
        stdout=terminal,
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
    ):
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # Linux ends a closed terminal with an error.
            while chunk := os.read(controller, 4096):
                shown += chunk
    os.close(controller)
    assert b"\x1b[?25l" in shown and rb"a\x1bcb" in shown and b"\x1bc" not in shown
