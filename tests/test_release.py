"""Programs written against release 320beed keep working.

Its fixture folder is never edited. It holds the options of every command, the shop that `init`
wrote, the training example, and the docs' examples that hold Python or steps of `play`.
"""

import inspect
import json
import shutil
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import click
import pytest
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

import doneness
from doneness.cli import main
from tests.support.doc_examples import run_examples

RELEASE = Path(__file__).parent / "fixtures" / "release-320beed"
COMMANDS = json.loads((RELEASE / "commands.json").read_text())
NAMES = (
    "run open_run Run Summary Attempt Verdict Turn Agent Episode Environment load_suite "
    "InputError HarnessError Refusal"
)
CANCEL = ("cancel_order", {"order_id": 1051})


@pytest.fixture(autouse=True)
def beside_the_shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(RELEASE / "shop", "released")


def lacking(value, names):
    return [name for name in names.split() if not hasattr(value, name)]


def append(file, text):
    with open(file, "a") as opened:
        opened.write(text)


def options_of(command):
    """Each spelling of each option, with what it takes: its choices, or how many values."""
    context = main.make_context("doneness", [], resilient_parsing=True)
    for name in command.split()[1:]:
        found = context.command.get_command(context, name)
        context = found.make_context(name, [], context, resilient_parsing=True)
    options = {}
    for option in context.command.get_params(context):
        if isinstance(option, click.Option) and not option.hidden:
            takes = "nothing" if option.is_flag else "many" if option.multiple else "one"
            takes = sorted(getattr(option.type, "choices", ())) or takes
            options |= dict.fromkeys([*option.opts, *option.secondary_opts], takes)
    return options


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_keeps_its_options(command):
    options = options_of(command)
    for name, takes in COMMANDS[command].items():
        if isinstance(takes, list):
            assert set(takes) <= set(options[name]), name
        else:
            assert options[name] in (takes, "many" if takes == "one" else takes), name


@pytest.mark.parametrize("page", sorted(RELEASE.glob("docs/*.md")), ids=lambda page: page.name)
def test_the_examples_in_the_docs_run(page, tmp_path):
    run_examples(page, tmp_path)


def test_the_training_example_runs():
    command = [sys.executable, RELEASE / "grouped_rollouts.py", "builtin:retail"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    groups = [json.loads(line) for line in done.stdout.splitlines()]
    assert [len(group["rewards"]) for group in groups] == [8] * 4
    assert {reward for group in groups for reward in group["rewards"]} == {0.0, 1.0}


def test_the_package_keeps_its_names_and_ships_its_types():
    assert lacking(doneness, NAMES) == []
    assert set(NAMES.split()) <= set(doneness.__all__)
    assert (files("doneness") / "py.typed").is_file()
    with pytest.raises(doneness.InputError):
        doneness.open_run("no-such-run")


@pytest.mark.parametrize(
    ("name", "first", "keywords"),
    [
        ("run", "suite agent", "k tasks out seed faults user judge rubrics claims base_url"),
        ("run", "suite agent", "options concurrency max_cost max_tokens"),
        ("open_run", "folder", ""),
        ("load_suite", "spec", ""),
        ("Environment", "suite", "user judge rubrics base_url faults limits out name"),
    ],
)
def test_a_call_keeps_its_parameters(name, first, keywords):
    signature = inspect.signature(getattr(doneness, name))
    signature.bind(*first.split(), **dict.fromkeys(keywords.split()))
    signature.bind(**dict.fromkeys(first.split()))


def test_the_example_agent_passes_four_tasks_and_fails_one():
    run = doneness.run("released", "python:released/agent.py:respond", out="out")
    assert {attempt.task: attempt.verdict.status for attempt in run.attempts()} == {
        "cancel-order": "pass",
        "cancel-second-thoughts": "pass",
        "refund-broken-kettle": "pass",
        "refund-namesake": "fail",
        "refund-too-late": "pass",
    }
    stored = doneness.open_run(run.folder)
    assert isinstance(stored, doneness.Run) and not run.stopped
    summary = stored.summary
    assert isinstance(summary, doneness.Summary)
    assert lacking(summary, "domains findings spending") == []
    assert summary.figures.complete and summary.to_json()["passed"] == 4
    (failed,) = stored.attempts(task="refund-namesake")
    assert isinstance(failed, doneness.Attempt) and isinstance(failed.verdict, doneness.Verdict)
    assert lacking(failed, "index transcript changes ending usage seconds") == []
    assert lacking(failed.verdict, "flags false_claims") == []
    assert sorted(reason.message for reason in failed.verdict.reasons) == [
        "New refunds[1].customer_id should be 12, but is 3.",
        'tickets[501].status should have stayed "open", but is "closed".',
    ]


def only_attempt(agent, **options):
    (attempt,) = doneness.run("released", agent, k=1, tasks="cancel-order", **options).attempts()
    return attempt


def test_a_function_gets_a_turn():
    seen = []

    async def agent(turn):
        seen.append((turn, await turn.acall("get_order", {"order_id": 1051})))
        return "I cannot help with that. <DONE>"

    assert only_attempt(agent).ending == "done"
    ((turn, reply),) = seen
    assert isinstance(turn, doneness.Turn)
    assert lacking(turn, "conversation_id instructions mcp_url state call") == []
    assert turn.messages == [{"role": "user", "content": "Please cancel my order."}]
    assert turn.tools[0].keys() >= {"name", "description", "input_schema"}
    assert not reply.is_error and reply.json() == json.loads(reply.text)


def test_a_harness_error_from_an_agent_leaves_the_attempt_ungraded():
    def agent(turn):
        raise doneness.HarnessError("the provider failed")

    assert only_attempt(agent).verdict.status == "error"


def test_an_object_plays_the_episode_itself():
    class Clerk:
        async def play(self, episode):
            await episode.say("That order comes to 24.50. Shall I cancel it?")
            await episode.call(*CANCEL)
            await episode.say("It is cancelled. <DONE>")

    assert only_attempt(Clerk()).verdict.status == "pass"


def test_a_check_gets_the_result():
    Path("released/checks.py").write_text(
        "def look(result):\n"
        "    assert len(result.before('orders')) == len(result.after('orders'))\n"
        "    assert [row['id'] for row in result.changed('orders')] == [1051]\n"
        "    assert not result.created('orders') and not result.deleted('orders')\n"
        "    (call,) = result.calls\n"
        "    assert (call.name, call.arguments) == ('cancel_order', {'order_id': 1051})\n"
        "    assert call.reply and not call.failed\n"
        "    assert False, result.said[0]\n"
    )
    append("released/tasks/cancel-order.yaml", "checks: [checks.py:look]\n")
    (reason,) = only_attempt("reference").verdict.reasons
    assert "What is your order number?" in reason.message


async def test_a_python_tool_refuses_a_call():
    Path("tools.py").write_text(
        "import doneness\n"
        "def cancel_order(db, sandbox, order_id: int) -> str:\n"
        "    '''Cancel an order.'''\n"
        "    raise doneness.Refusal('closed on ' + sandbox['now'])\n"
    )
    Path("task.yaml").write_text("id: cancel\nuser: {opens: Hello.}\nexpect: {}\n")
    Path("suite.yaml").write_text(
        "name: closed\nnow: 2026-03-10T09:00:00Z\ntasks: task.yaml\n"
        "world: {database: {sqlite: released/schema.sql}, tools: tools.py}\n"
    )
    async with doneness.load_suite("suite.yaml") as suite:
        (info,) = suite.infos()
        episode = await doneness.Episode.start(await suite.task(info.id))
        assert "closed on 2026-03-10" in (await episode.call(*CANCEL)).text
        assert (await episode.finish()).verdict.status == "pass"
        assert await episode.call(*CANCEL) is None


async def test_a_rollout_takes_single_steps():
    environment = doneness.Environment("released", limits={"seconds": 600}, out="out", name="mine")
    async with environment as env:
        abandoned = await env.reset(seed=7, split="all")
        await abandoned.close()
        rollout = await env.reset("cancel-order")
        step = await rollout.say("That order comes to 24.50. Shall I cancel it?")
        assert (step.done, step.reward, step.messages[-1]["role"]) == (False, None, "user")
        await rollout.call(*CANCEL)
        await rollout.finish()
    assert (rollout.task_id, rollout.done, rollout.reward) == ("cancel-order", True, 1.0)
    assert rollout.attempt.verdict.status == "pass"
    assert [attempt.task for attempt in doneness.open_run("out").attempts()] == ["cancel-order"]


def test_the_pytest_plugin_gives_the_id_and_the_attempts():
    Path("test_shop.py").write_text(
        "import pytest\n"
        "@pytest.mark.doneness('released', tasks='cancel-order')\n"
        "def test_agent(doneness_task):\n"
        "    (attempt,) = doneness_task.check('reference', k=1, min_rate=1, seed=1)\n"
        "    assert attempt.task == doneness_task.id == 'cancel-order'\n"
    )
    done = subprocess.run([sys.executable, "-m", "pytest", "test_shop.py"], capture_output=True)
    assert b"1 passed" in done.stdout, done.stdout.decode()


async def test_a_guard_hook_gets_the_case():
    Path("released/hooks.py").write_text(
        "import json, pathlib\n"
        "def approver(case):\n"
        "    seen = [case.tool, case.arguments, case.why, case.id, case.records, case.text]\n"
        "    pathlib.Path(__file__).with_name('case.json').write_text(json.dumps(seen))\n"
        "    return False\n"
    )
    Path("released/guard.yaml").write_text(
        "server: {command: ['{python}', server.py], env: {SHOP_DB: shop.db}}\n"
        "rules: [{hold: cancel_order, why: it is final}]\n"
        "approver: hooks.py:approver\n"
    )
    arguments = ["-m", "doneness", "guard", "released/guard.yaml"]
    guard = StdioServerParameters(command=sys.executable, args=arguments)
    async with stdio_client(guard, sys.__stderr__) as streams, ClientSession(*streams) as session:
        await session.initialize()
        await session.call_tool(*CANCEL)
    assert json.loads(Path("released/case.json").read_text())[:3] == [*CANCEL, "it is final"]
