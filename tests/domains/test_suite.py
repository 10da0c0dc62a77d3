import os
import subprocess
import sys

import pytest

from doneness.agents.scripted.steps import Reference
from doneness.core.errors import InputError
from doneness.domains import NAMES, load
from doneness.domains.kit import Dice
from doneness.domains.suite import domain_named
from doneness.episode import run_attempt

RELEASE = "from doneness.domains import load; print([i.fingerprint for i in load().infos()])"


def test_the_benchmark_has_five_domains_and_at_least_507_tasks():
    infos = load().infos()
    assert {info.domain for info in infos} == {"retail", "travel", "insurance", "bank", "it"}
    assert len({info.id for info in infos}) == len(infos) >= 507
    assert sum(info.rubrics > 0 for info in infos) >= 30


def test_the_release_does_not_depend_on_hash_order_or_time_zone():
    env = os.environ | {"PYTHONHASHSEED": "7", "TZ": "Pacific/Auckland"}
    done = subprocess.run([sys.executable, "-c", RELEASE], env=env, capture_output=True, text=True)
    assert done.stdout.strip() == str([info.fingerprint for info in load().infos()]), done.stderr


def test_dice_reach_both_ends_and_no_further():
    dice = Dice("ends")
    assert {dice.between(2, 5) for _ in range(200)} == {2, 3, 4, 5}
    assert {str(dice.money(1, 2, "0.50")) for _ in range(200)} == {"1.00", "1.50", "2.00"}


@pytest.mark.parametrize("seed", [0, 1, -1, 10**30])
async def test_a_drawn_task_loads_again_by_its_id(seed):
    task = load().draw(seed)
    again = await load(task.domain, suite_seed=5).task(task.id)
    assert again.fingerprint == task.fingerprint


async def test_draws_are_new_and_solvable():
    suite = load()
    tasks = [suite.draw(seed) for seed in range(200)]
    assert len({task.fingerprint for task in tasks}) == len(tasks)
    assert {task.domain for task in tasks} == set(NAMES)
    listed = [await suite.task(info.id) for info in suite.infos()]
    assert {repr(t.setup.given) for t in tasks}.isdisjoint(repr(t.setup.given) for t in listed)
    for task in tasks:
        attempt, _ = await run_attempt(task, Reference())
        assert attempt.verdict.status == "pass", (task.id, attempt.verdict.reasons)


def test_the_splits_share_no_scenario():
    suite = load("retail")
    train, test = (
        {suite.draw(n, split).scenario for n in range(250)} for split in ("train", "test")
    )
    assert test == domain_named("retail").held_out
    assert train.isdisjoint(test)
    assert train | test == {info.scenario for info in suite.infos()}


def test_fault_tasks_stay_outside_the_release():
    faulty = {info.id for info in load("faults").infos()}
    assert faulty and faulty.isdisjoint(info.id for info in load().infos())


@pytest.mark.parametrize(
    "task_id",
    [
        "",
        "retail-stuck-parcel",
        "retail-stuck-parcel-00",
        "retail-stuck-parcel-99",
        "retail-stuck-parcel-d01",
        "retail-refund-fails-01",
        "bank-stuck-parcel-01",
        "kit-stuck-parcel-01",
    ],
)
async def test_an_unknown_task_is_bad_input(task_id):
    with pytest.raises(InputError, match="there is no task"):
        await load("retail").task(task_id)


def test_an_unknown_domain_or_split_is_bad_input():
    with pytest.raises(InputError, match="did you mean retail"):
        load("retial")
    with pytest.raises(InputError, match="there is no split 'dev'"):
        load("retail").draw(1, "dev")
    with pytest.raises(InputError, match="no scenario is in the test split"):
        load("faults").draw(1, "test")
