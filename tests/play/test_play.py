"""`doneness play`, at a prompt and one command a step."""

import asyncio
import json
import re
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from click.testing import CliRunner

import doneness
from doneness.agents import Reference
from doneness.cli import main
from doneness.episode import run_attempt
from doneness.play.game import play_order
from doneness.store import writer

TASK = "retail-stuck-parcel-01"
START = ("builtin:retail", "--no-rubrics", "--task", TASK)


def play(*words, typed=None, cwd=None):
    argv = [sys.executable, "-m", "doneness", "play", *map(str, words)]
    return subprocess.run(argv, input=typed, cwd=cwd, capture_output=True, text=True, timeout=120)


def lines_that_solve(suite, task_id):
    async def solved():
        async with doneness.load_suite(str(suite)) as opened:
            return (await run_attempt(await opened.task(task_id), Reference()))[0]

    lines = []
    for message in asyncio.run(solved()).transcript:
        lines += [f"call {call.name} {json.dumps(call.arguments)}" for call in message.calls]
        if message.role == "assistant" and not message.calls:
            lines.append(f"say {message.text}")
    return lines


def host_of(folder):
    return psutil.Process(json.loads((folder / "address.json").read_text())["process"])


def wait_until_gone(process):
    deadline = time.monotonic() + 30
    try:
        while process.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.05)
    except psutil.NoSuchProcess:
        return


@pytest.fixture
def folder(tmp_path):
    yield tmp_path / "game"
    shutil.rmtree(tmp_path / "game", ignore_errors=True)


def test_at_a_prompt_a_slip_costs_nothing_and_the_attempt_is_stored(tmp_path):
    lines = [
        "\ufeffshow",
        "cal x",
        "call get_ordr",
        'call get_order {"order',
        "",
        "tools get_order",
    ]
    typed = "\r\n".join([*lines, *lines_that_solve("builtin:retail", TASK)])
    done = play(*START, "--out", tmp_path, typed=typed)

    assert done.returncode == 0 and f"{TASK}, attempt 0: PASS" in done.stdout
    for said in ("did you mean call?", "did you mean get_order?", "this is not JSON"):
        assert said in done.stderr
    assert '"required": ["order_id"]' in done.stdout
    assert done.stdout.count("== Conversation ==") == 2
    shown = CliRunner().invoke(main, ["show", str(tmp_path), TASK])
    assert "Agent: person" in shown.stdout and "get_ordr" not in shown.stdout


def test_a_brief_opening_still_gives_the_tasks_date():
    shown = CliRunner().invoke(main, ["play", *START, "--brief"], "quit\n").stdout
    assert "It is now 2026-" in shown and "Rules of the desk" not in shown


def test_ctrl_c_at_the_prompt_gives_up():
    argv = [sys.executable, "-m", "doneness", "play", *START, "--brief"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(argv, text=True, **pipes) as game:
        next(line for line in game.stdout if line.startswith("user:"))
        while psutil.Process(game.pid).status() != psutil.STATUS_SLEEPING:
            time.sleep(0.01)
        game.send_signal(signal.SIGINT)
        assert game.wait(60) == 0 and "Given up" in game.stdout.read()


def test_a_session_shows_only_what_an_agent_sees_until_it_ends(folder):
    task = asyncio.run(doneness.load_suite("builtin:retail").task(TASK))
    opening = play(*START, "-s", folder).stdout
    host = host_of(folder)
    seen = opening + play("-s", folder, "show").stdout + " ".join(host.cmdline())
    private = [fact.value for fact in task.user.knows if fact.value not in task.user.opens]

    # A port, a process id or a random key can spell a postcode, so the file's form is checked.
    assert [file.name for file in folder.iterdir()] == ["address.json"]
    assert re.fullmatch(
        rf'{{"port": \d+, "process": {host.pid}, "key": "[0-9a-f]{{32}}", '
        r'"greeting": "[0-9a-f]{32}"}',
        (folder / "address.json").read_text(),
    )
    assert task.instructions[0].strip() in opening and task.user.opens in opening
    assert "get_order(order_id: string)" in opening
    assert private and [text for text in [task.scenario, *private] if text in seen] == []
    assert "a game is going on" in play(*START, "-s", folder).stderr

    fact = next(fact for fact in task.user.knows if fact.value in private)
    assert fact.value in play("-s", folder, "say", "-", typed=f"What is your {fact.name}?").stdout
    ending = play("-s", folder, "finish")
    assert f"{TASK}, attempt 0: FAIL" in ending.stdout and "Missing change" in ending.stdout
    wait_until_gone(host)
    assert play("-s", folder, "show").stdout == ending.stdout
    assert play("-s", folder, "say", "--hello").returncode == 2


def test_a_game_stored_while_another_opens_the_run_is_kept(tmp_path, monkeypatch):
    words, lock = [*map(str, START), "--out", str(tmp_path)], writer.only_writer

    def after_another_game(folder):
        monkeypatch.undo()
        assert play(*words, typed="finish").returncode == 0
        return lock(folder)

    monkeypatch.setattr(writer, "only_writer", after_another_game)
    assert CliRunner().invoke(main, ["play", *words], input="finish\n").exit_code == 0
    assert [attempt.index for attempt in doneness.open_run(tmp_path).attempts()] == [0, 1]


def test_players_at_once_share_a_run(tmp_path):
    steps = "\n".join(lines_that_solve("builtin:retail", TASK))

    def player(number):
        folder = tmp_path / str(number)
        started = play(*START, "-s", folder, "--brief", "--out", tmp_path / "run")
        assert "== Tools" not in started.stdout and not started.stderr
        return play(f"--session={folder}", "-", typed=steps if number else "finish").returncode

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(player, range(3))) == [0, 0, 0]
    stored = doneness.open_run(tmp_path / "run").attempts()
    assert sorted(attempt.verdict.status for attempt in stored) == ["fail", "pass", "pass"]


def test_blind_games_end_alike_whatever_the_verdict(tmp_path):
    (tmp_path / "seed.sql").write_text("CREATE TABLE stamps (id INTEGER PRIMARY KEY, zip TEXT);")
    (tmp_path / "tools.py").write_text(
        "def stamp(db, zip: str):\n"
        '    "Stamp a postcode."\n'
        '    if zip == "3": raise SystemExit\n'
        '    db.execute("INSERT INTO stamps (zip) VALUES (?)", (zip,))\n'
    )
    (tmp_path / "suite.yaml").write_text(
        "name: post\ntasks: one.yaml\nworld: {database: {sqlite: seed.sql}, tools: tools.py}\n"
    )
    (tmp_path / "one.yaml").write_text(
        "id: one\nuser: {opens: Stamp it.}\nexpect: {created: {stamps: [{zip: '1'}]}}\n"
    )
    for code in "123":
        folder = tmp_path / f"player-{code}"
        started = play(tmp_path, "-s", folder, "--blind", "--out", tmp_path / "run")
        assert started.returncode == 0, started.stderr
        host = host_of(folder)
        ending = play("-s", folder, "-", typed=f"call stamp zip={code}\nfinish")
        wait_until_gone(host)
        [kept] = folder.iterdir()
        assert (ending.returncode, ending.stderr) == (0, "")
        for text in (ending.stdout, kept.read_text(), play("-s", folder, "show").stdout):
            lines = [line for line in text.splitlines() if line and "stamp ->" not in line]
            assert lines == ["The game is over, and the attempt is stored."]
    stored = doneness.open_run(tmp_path / "run").attempts()
    assert [attempt.verdict.status for attempt in stored] == ["pass", "fail", "error"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "give --out DIR too"),
        (["--out", "run", "--record", "new.yaml"], "leave one of them out"),
        (["--out", "me/run", "-s", "me"], "outside the player's session folder"),
    ],
)
def test_a_blind_game_neither_loses_nor_leaks_its_verdict(tmp_path, words, cause):
    done = play(*START, "--blind", *words, typed="", cwd=tmp_path)
    assert done.returncode == 2 and cause in done.stderr and not list(tmp_path.iterdir())


def test_each_call_reaches_the_backend_once_and_the_game_becomes_a_task(tmp_path, folder):
    (tmp_path / "seed.sql").write_text("CREATE TABLE stamps (id INTEGER PRIMARY KEY, zip TEXT);")
    (tmp_path / "policy.md").write_text("Stamp what you are asked to.")
    (tmp_path / "tools.py").write_text(
        "def stamp(db, zip: str):\n"
        '    "Stamp a postcode."\n'
        '    print(zip, file=open(__file__ + ".log", "a"), flush=True)\n'
        '    db.execute("INSERT INTO stamps (zip) VALUES (?)", (zip,))\n'
    )
    (tmp_path / "suite.yaml").write_text(
        "name: post\npolicy: policy.md\ntasks: tasks/*.yaml\n"
        "world: {database: {sqlite: seed.sql}, tools: tools.py}\n"
    )
    (tmp_path / "tasks").mkdir()
    (tmp_path / "tasks/one.yaml").write_text(
        "id: one\nuser: {opens: Stamp it.}\nexpect: {created: {stamps: [{zip: '1'}]}}\n"
    )
    started = play(".", "-s", folder, "--record", "tasks/three.yaml", cwd=tmp_path)
    assert started.returncode == 0, started.stderr
    play("-s", folder, "call", "stamp", "zip=02139", "stamp", '{"zip": "2"}')
    assert play("-s", folder, "call", "stamp", "zip=9", "stmp").returncode == 2
    play("-s", folder, "call", "stamp", "zip=3")
    assert (tmp_path / "tools.py.log").read_text().split() == ["02139", "2", "3"]
    ending = play("-s", folder, "say", "Stamped. <DONE>")

    assert "Recorded as a task: tasks/three.yaml" in ending.stdout, ending.stderr
    for agent, status in (("reference", "pass"), ("nothing", "fail")):
        run = doneness.run(tmp_path, agent, tasks="three", out=tmp_path / agent)
        assert [attempt.verdict.status for attempt in run.attempts()] == [status]
    assert play(".", "--record", "tasks/three.yaml", cwd=tmp_path, typed="").returncode == 2


@pytest.mark.parametrize("how", ["quit", "delete", "kill"])
def test_a_session_that_is_given_up_leaves_no_process(folder, how):
    assert play(*START, "-s", folder).stderr == ""
    host = host_of(folder)
    if how == "quit":
        assert "Nothing was graded" in play("-s", folder, "quit").stdout
    elif how == "delete":
        shutil.rmtree(folder)
    else:
        host.send_signal(signal.SIGKILL)
    wait_until_gone(host)
    assert play("-s", folder, "say", "Hello?").returncode == 2


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["builtin:retail", "--no-rubrics", "--position", "9999"], "there are only"),
        (["builtin:retail", "--task", "nope"], "no task matches"),
        (["no-such-suite"], "no such file or folder"),
        (["say", "hello"], "doneness play -s DIR STEP"),
    ],
)
def test_a_game_that_cannot_start_says_why(folder, words, cause):
    done = play(*words, "-s", folder)
    assert done.returncode == 2 and cause in done.stderr


def test_positions_cover_every_scenario_before_any_twice():
    infos = doneness.load_suite("builtin:retail").infos()
    scenarios = {info.scenario for info in infos}
    order = play_order(infos, 1)
    assert {info.scenario for info in order[: len(scenarios)]} == scenarios
    assert sorted(info.id for info in order) == sorted(info.id for info in infos)
    assert order == play_order(infos, 1) != play_order(infos, 2)
