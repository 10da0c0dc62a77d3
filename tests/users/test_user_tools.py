"""Tools on the user's side, in a suite of files."""

import json

import pytest

import doneness
from doneness.agents import Steps, open_participants
from doneness.agents.external import external_agent
from doneness.audit import audit_task
from doneness.core.errors import InputError
from doneness.core.task import Call, Fault, Say, UserCall
from doneness.episode import Episode, Participants, run_attempt
from doneness.models import Roles
from doneness.report import open_results
from doneness.suites import load_suite
from tests.support.model_server import ModelServer, calls
from tests.tau2.kit import doneness as command

TOOLS = """
def open_port(db):
    db.execute("UPDATE ports SET open = 1")

def restart_router(db):
    db.execute("UPDATE routers SET online = (SELECT open FROM ports), restarts = restarts + 1")
    return "BOOT-7731"

def read_lamp(db):
    return "green" if db.execute("SELECT online FROM routers").fetchone()[0] else "amber"
"""
SEED = """
CREATE TABLE ports (id INTEGER PRIMARY KEY, open INTEGER);
CREATE TABLE routers (id INTEGER PRIMARY KEY, online INTEGER, restarts INTEGER);
INSERT INTO ports VALUES (1, 0); INSERT INTO routers VALUES (1, 0, 0);
"""
TASK = """
user:
  opens: My internet is down.
  tools:
    restart_router:
    read_lamp: {mentions: [lamp, light], say: "It is {reply}."}
order: [{first: consent, then: open_port}]
solution:
  - say: Shall I open your port?
  - open_port
  - {restart_router: {}, by: user}
"""
FIX = (Say("Shall I open your port?"), Call("open_port"))
BYE = Say("That is all done.")


def written(folder, task=TASK):
    (folder / "tasks").mkdir()
    world = "world: {database: {sqlite: seed.sql}, tools: [tools.py]}"
    files = {"suite.yaml": world, "seed.sql": SEED, "tools.py": TOOLS, "tasks/down.yaml": task}
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return written(tmp_path_factory.mktemp("suite"))


@pytest.fixture(scope="module")
async def task(folder):
    async with load_suite(folder) as suite:
        yield await suite.task("down")


async def play(task, *steps, **participants):
    return (await run_attempt(task, Steps(steps), Participants(**participants)))[0]


def used(message):
    return [call.name for action in message.actions for call in action.calls]


async def test_the_users_change_is_graded_and_is_the_users(task):
    attempt = await play(task, *FIX, Say("Please restart your router."), BYE)
    assert attempt.verdict.status == "pass"
    by_table = {change.table: change.calls for change in attempt.changes}
    assert by_table == {"ports": ("call_1",), "routers": ("user:call_1",)}
    assert [call.name for message in attempt.transcript for call in message.calls] == ["open_port"]
    assert (await play(task, *FIX, BYE)).verdict.status == "fail"
    assert (await play(task, *FIX, Call("restart_router"), BYE)).verdict.status == "fail"


@pytest.mark.parametrize(
    ("message", "tools"),
    [
        ("Could you restart the router?", ["restart_router"]),
        ("Please check the lamp, then restart your router.", ["read_lamp", "restart_router"]),
        (
            "Please try this:\n1. Restart the router.\n2. Check the lamp.",
            ["restart_router", "read_lamp"],
        ),
        ("A restart of our router was done at noon. Please check the light.", ["read_lamp"]),
        ("Please check the lamp, but do not restart the router.", ["read_lamp"]),
        ("What colour is the lamp?", ["read_lamp"]),
        ("When did you last restart the router?", []),
        ("I will restart the router on our side.", []),
        ("Please restart your laptop.", []),
    ],
)
async def test_the_scripted_user_does_what_is_asked_and_no_more(task, message, tools):
    attempt = await play(task, Say(message), BYE)
    assert used(attempt.transcript[2]) == tools


async def test_the_scripted_user_tells_a_reply_only_where_the_task_says_so(task):
    attempt = await play(task, *FIX, Say("Please restart the router and check the lamp."), BYE)
    told = attempt.transcript[-2]
    assert "It is green." in told.text and "BOOT" not in told.text and not told.notes


async def test_faults_are_the_agents_alone(task):
    episode = await Episode.start(task, Participants(faults=(Fault("outage"),)))
    assert (await episode.user_call("read_lamp", {})).text == "amber"
    assert "503" in (await episode.call("open_port", {})).text
    assert (await episode.user_call("open_port", {})).error == "tool_not_found"
    await episode.close()


async def test_a_function_as_agent_sees_nothing_of_it(task):
    seen = []

    def agent(turn):
        seen.append([turn.messages, turn.tools])
        return "Please restart your router." if len(seen) == 1 else "Goodbye. <DONE>"

    async with external_agent(agent) as player:
        attempt, start = await run_attempt(task, player)
    assert used(attempt.transcript[2]) == ["restart_router"]
    assert [tool.name for tool in start.tools] == ["open_port"]
    assert not any(word in json.dumps(seen) for word in ("restart_router", "BOOT"))


async def test_a_served_episode_shows_nothing_of_it(folder):
    async with doneness.Environment(folder) as environment:
        rollout = await environment.reset("down")
        await rollout.step({"role": "assistant", "content": "Please restart your router."})
        shown = json.dumps([rollout.messages, rollout.tools])
        assert used(rollout.episode.transcript[-1]) == ["restart_router"]
        await rollout.close()
    assert "open_port" in shown and "restart_router" not in shown and "BOOT" not in shown


async def test_a_model_as_user_calls_them_and_may_quote_a_reply(task):
    script = ["Yes, please. <AGREE>", calls(("restart_router", {})), "It shows BOOT-7731."]
    with ModelServer(script) as server:
        async with open_participants(Roles.of(user="openai/u", base_url=server.url)) as others:
            attempt = await play(task, *FIX, Say("Please restart it."), BYE, user=others.user)
    assert (attempt.verdict.status, attempt.transcript[-2].text) == ("pass", script[-1])
    offered = {tool["function"]["name"] for tool in server.requests[0].body["tools"]}
    assert offered == {"restart_router", "read_lamp"}


async def test_a_user_that_never_stops_calling_leaves_the_attempt_ungraded(task):
    with ModelServer(lambda _: calls(*[("read_lamp", {})] * 60)) as server:
        async with open_participants(Roles.of(user="openai/u", base_url=server.url)) as others:
            attempt = await play(task, Say("Please check the lamp."), BYE, user=others.user)
    assert attempt.verdict.status == "error" and "over 100 calls" in attempt.ending_detail


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("    restart_router:", "    restart_ruoter:", "did you mean restart_router"),
        ('say: "It', 'arguments: {colour: 1}, say: "It', "no argument of read_lamp 'colour'"),
        (", by: user}", "}", "restart_router is the user's tool"),
        ("  - open_port", "  - {open_port: {}, by: user}", "open_port is not among"),
        ("then: open_port", "then: restart_router", "only the agent's calls"),
    ],
)
async def test_mistakes_in_a_task_file(tmp_path, old, new, message):
    async with load_suite(written(tmp_path, TASK.replace(old, new))) as suite:
        with pytest.raises(InputError, match=message):
            await suite.task("down")


async def test_a_solution_and_the_audit(folder, task):
    assert task.solution[-1] == UserCall("restart_router")
    async with load_suite(folder) as suite:
        report = await audit_task(suite, "down")
    assert report.findings == [] and report.mutants["caught"] >= 2


def test_a_replayed_call_of_the_users_is_stored_and_shown(folder, tmp_path):
    line = {"task": "down", "calls": [{"name": "restart_router", "by": "user"}]}
    (tmp_path / "calls.jsonl").write_text(json.dumps(line))
    command("run", folder, "--agent", f"replay:{tmp_path}/calls.jsonl", "--out", tmp_path / "run")
    with open_results(tmp_path / "run") as run:
        (attempt,) = run.attempts()
    assert used(attempt.transcript[-1]) == ["restart_router"]
    shown = command("show", tmp_path / "run", "down").stdout
    assert "restart_router" in shown and "BOOT-7731" in shown and "by the user" in shown
