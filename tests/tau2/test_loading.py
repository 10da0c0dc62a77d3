"""Finding a checkout's tasks, splits, and what is refused."""

import json
import os
import sys

import pytest

from doneness.core.errors import InputError
from doneness.domains import load
from doneness.suites import SuiteOptions, load_suite
from tests.tau2.kit import CABLE, CHECKOUT, PORT, SUITE, copied, doneness, edit_first_task


def listed(*arguments):
    return [row["id"] for row in json.loads(doneness("list", *arguments, "--json").stdout)]


def test_splits():
    assert listed(CHECKOUT) == [PORT, CABLE, *(f"laundry:{n}" for n in range(1, 5))]
    assert listed(CHECKOUT, "--split", "test") == ["laundry:4"]
    assert listed(CHECKOUT, "--split", "full")[-1] == "laundry:5"


def test_the_builtin_splits_are_those_that_tasks_are_drawn_from():
    train, test = (load_suite("builtin:it", SuiteOptions(split=s)) for s in ("train", "test"))
    whole = load("it")
    assert sorted(i.id for i in (*train.infos(), *test.infos())) == sorted(listed("builtin:it"))
    for name, part in (("train", train), ("test", test)):
        assert {whole.draw(n, name).scenario for n in range(8)} <= {
            info.scenario for info in part.infos()
        }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((CHECKOUT, "--split", "dev"), "there is no split 'dev'; there are: base, train"),
        (("builtin:it", "--split", "full"), "there is no split 'full'"),
        ((CHECKOUT, "--retrieval", "alltools"), "the retrieval 'alltools' is not supported"),
        (("builtin", "--retrieval", "bm25"), "--retrieval applies only to tau2-bench"),
        ((CHECKOUT, "--task", "telecom-workflow:*"), "telecom-workflow is not supported"),
        ((CHECKOUT, "--tag", "x"), "apply only to a ThinkingBox dataset"),
    ],
)
def test_options_that_are_refused(arguments, message):
    result = doneness("list", *arguments)
    assert result.exit_code == 2 and message in result.stderr


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"initial_state": {"message_history": [1]}}, "message_history is not supported"),
        ({"evaluation_criteria": None}, "without criteria is not supported"),
        ({"user_scenario": 3}, "tasks.json: laundry:1: user_scenario"),
    ],
)
async def test_tasks_that_are_refused(tmp_path, fields, message):
    checkout = copied(tmp_path)
    edit_first_task(checkout, **fields)
    with pytest.raises(InputError, match=message):
        await load_suite(checkout).task("laundry:1")


def test_another_version_is_refused(tmp_path):
    checkout = copied(tmp_path)
    (checkout / "pyproject.toml").write_text('[project]\nversion = "0.2.0"')
    with pytest.raises(InputError, match=r"0\.2\.0 is not supported"):
        load_suite(checkout)


@pytest.mark.parametrize("name", ["db.json", "tasks.json"])
async def test_a_missing_file_stops_only_its_domain(tmp_path, name):
    checkout = copied(tmp_path)
    (checkout / "data/tau2/domains/laundry" / name).unlink()
    suite = load_suite(checkout)
    assert (await suite.task(PORT)).solution
    with pytest.raises(InputError, match=f"laundry/{name}: the checkout lacks this file"):
        await suite.task("laundry:1")


async def test_loading_leaves_the_process_as_it_was(tmp_path, capfd):
    checkout = copied(tmp_path)
    (checkout / ".env").write_text("FROM_THE_CHECKOUT=1\n")
    await load_suite(checkout).task(PORT)
    assert "FROM_THE_CHECKOUT" not in os.environ and "tau2" not in sys.modules
    assert capfd.readouterr() == ("", "")


async def test_an_edited_prompt_is_used_and_moves_the_fingerprint(tmp_path):
    checkout, ours = copied(tmp_path), await SUITE.task(PORT)
    assert (await load_suite(checkout).task(PORT)).fingerprint == ours.fingerprint
    path = checkout / "src/tau2/agent/llm_agent.py"
    path.write_text(path.read_text().replace("Serve", "Charm"))
    edited = await load_suite(checkout).task(PORT)
    assert edited.instructions[0].startswith("Charm") and edited.fingerprint != ours.fingerprint


def test_a_model_agent_needs_a_model_as_user(tmp_path):
    result = doneness("run", CHECKOUT, "--agent", "openai/x", "--out", tmp_path / "run")
    assert result.exit_code == 2 and "add --user MODEL" in result.stderr
