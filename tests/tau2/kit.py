"""The small checkout, and ways to play it."""

import json
import shutil
from pathlib import Path

from click.testing import CliRunner

from doneness.agents import Steps, open_participants
from doneness.agents.model import ModelAgent
from doneness.cli import main
from doneness.episode import run_attempt
from doneness.models import Roles
from doneness.suites import SuiteOptions, load_suite

CHECKOUT = Path(__file__).parent / "checkout"
SUITE = load_suite(CHECKOUT, SuiteOptions())
PORT, CABLE = "broadband:[down]port", "broadband:[down]cable"


async def play(task_id, *steps, suite=SUITE):
    return (await run_attempt(await suite.task(task_id), Steps(steps)))[0]


async def simulate(task_id, server, provider="openai"):
    """The server's models are named `agent`, `user` and `judge`."""
    roles = Roles.of(user=f"{provider}/user", judge=f"{provider}/judge", base_url=server.url)
    agent = ModelAgent(roles.agent(f"{provider}/agent"))
    try:
        async with open_participants(roles) as participants:
            return (await run_attempt(await SUITE.task(task_id), agent, participants))[0]
    finally:
        await agent.close()


def reasons(attempt):
    return [reason.message for reason in attempt.verdict.reasons]


def doneness(*arguments):
    return CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)


def copied(folder):
    return Path(shutil.copytree(CHECKOUT, folder / "checkout"))


def edit_first_task(checkout, **fields):
    path = checkout / "data/tau2/domains/laundry/tasks.json"
    first, *rest = json.loads(path.read_text())
    path.write_text(json.dumps([first | fields, *rest]))
