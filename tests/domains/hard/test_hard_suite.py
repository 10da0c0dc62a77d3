"""`builtin:hard` as a whole: citations, paging, seeds and splits."""

import json
import os
import re
import subprocess
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

import doneness
from doneness.agents.scripted.steps import Reference
from doneness.core.task import Call
from doneness.domains import load
from doneness.domains.suite import HARD_NAMES, hard_domain
from doneness.episode import run_attempt
from doneness.suites import SuiteOptions

ROOT = Path(__file__).parents[3]


@cache
def suite_of(seed):
    return load("hard", seed)


async def call(task, tool, **arguments):
    sandbox = await task.world.open(task.setup)
    result = await sandbox.call(tool, arguments)
    await sandbox.close()
    return result.text if result.error else json.loads(result.text)


async def test_a_failure_quotes_the_rules_of_the_wrong_value_only():
    task = await suite_of(0).task("bank-foreign-fee-review-01")
    articles = hard_domain("bank", "0").knowledge.articles

    def spoilt(step):
        if isinstance(step, Call) and step.arguments.get("reason") == "goodwill":
            return replace(step, arguments={**step.arguments, "amount": 0.01})
        return step

    task = replace(task, solution=tuple(map(spoilt, task.solution)))
    [reason] = (await run_attempt(task, Reference()))[0].verdict.reasons
    assert articles["compensation"].text in reason.message
    assert re.search(r"\nRule: KB-\d+ .*Compensation is \$\d", reason.message)
    assert articles["foreign"].text not in reason.message


async def test_pages_hold_each_entry_once():
    task = await suite_of(0).task("bank-foreign-fee-review-01")
    rows = task.setup.given["transactions"]
    asked = {"account_id": rows[0]["account_id"], "kind": "transactions"}
    pages = (await call(task, "list_entries", **asked))["pages"]
    seen = [
        row["id"]
        for page in range(1, pages + 1)
        for row in (await call(task, "list_entries", **asked, page=page))["rows"]
    ]
    assert pages > 3 and sorted(seen) == [row["id"] for row in rows]
    assert f"the last page is {pages}" in await call(task, "list_entries", **asked, page=pages + 1)
    day = rows[0]["created_at"][:10]
    found = (await call(task, "list_entries", **asked, first_day=day, last_day=day))["rows"]
    assert {r["id"] for r in found} == {r["id"] for r in rows if r["created_at"].startswith(day)}


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("read_documents", {"ids": ["KB-1"]}, "there is no document 'KB-1'"),
        ("read_documents", {"ids": []}, "at least 1 item"),
        ("search_documents", {"query": "fee", "page": 0}, "greater than or equal to 1"),
        ("search_documents", {"query": "?", "page": 10**30}, "the last page is 1"),
        ("list_entries", {"account_id": "x", "kind": "fees", "first_day": "May"}, "valid date"),
        ("change_plan", {"customer_id": "x", "plan": "Gold"}, "no plan named 'Gold'"),
        ("end_membership", {"membership_id": "x'; --"}, "there is no"),
    ],
)
async def test_the_added_tools_refuse_bad_input(tool, arguments, cause):
    assert cause in await call(await suite_of(0).task("bank-house-move-01"), tool, **arguments)


async def test_seeds_and_draws_have_rules_of_their_own():
    figures = [
        [d.figures for d in hard_domain("bank", seed).knowledge.documents.values()] for seed in "01"
    ]
    assert figures[0] != figures[1]
    drawn = suite_of(0).draw(7)
    assert (await suite_of(1).task(drawn.id)).fingerprint == drawn.fingerprint
    assert (await run_attempt(drawn, Reference()))[0].verdict.status == "pass"
    listed = await suite_of(0).task("bank-house-move-01")
    found = [await call(task, "search_documents", query="overdraft") for task in (drawn, listed)]
    assert found[0] != found[1]


async def test_a_task_that_the_seeds_figures_rule_out_gets_other_figures():
    task_id = "it-move-corrected-01"
    suite, shared = load("hard", 59), hard_domain("it", "59")
    case, task = suite.case(task_id), await suite.task(task_id)
    assert case.knowledge.documents != shared.knowledge.documents
    for document in case.needed.values():
        [read] = await call(task, "read_documents", ids=[document.id])
        assert read["text"] == document.text
    assert (await run_attempt(task, Reference()))[0].verdict.status == "pass"


def test_the_tier_stands_beside_the_release_and_has_its_own_splits():
    ids = {info.id for info in suite_of(0).infos()}
    assert ids.isdisjoint(info.id for name in HARD_NAMES for info in load(name).infos())
    train, test = (
        {info.id for info in doneness.load_suite("builtin:hard", SuiteOptions(split=one)).infos()}
        for one in ("train", "test")
    )
    assert test and train.isdisjoint(test) and train | test == ids


def test_tasks_do_not_depend_on_hash_order_or_time_zone():
    code = """
from doneness.core.task import fingerprint
from doneness.domains import load
suite = load("hard")
for case in (suite.case(info.id) for info in suite.select(["*-04"])):
    print(fingerprint(case.records(), case.expect.target(), case.do.steps, case.citations))
"""
    settings = {"PYTHONHASHSEED": "7", "TZ": "Pacific/Auckland"}, {"PYTHONHASHSEED": "8"}
    one, other = (
        subprocess.check_output([sys.executable, "-c", code], env=os.environ | more)
        for more in settings
    )
    assert one and one == other


@pytest.mark.parametrize("name", HARD_NAMES)
def test_the_docs_list_every_scenario(name):
    page = (ROOT / "docs" / "hard.md").read_text(encoding="utf-8")
    rows = "\n".join(f"| `{name}-{s.name}` | {s.about} |" for s in hard_domain(name, "0").scenarios)
    assert rows in page, f"The page must hold:\n{rows}"
