"""`builtin:hard`: that it can be solved from what an agent finds, and that its traps matter."""

import json
import os
import re
import subprocess
import sys
import tomllib
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal
from functools import cache
from pathlib import Path

import pytest

import doneness
from doneness.agents.scripted.steps import Reference
from doneness.core.attempt import USER_STUCK
from doneness.core.messages import Message
from doneness.core.task import Call
from doneness.core.usage import Meter
from doneness.domains import load
from doneness.domains.kit import Dice
from doneness.domains.kit.hard.documents import PUBLISHED_BY
from doneness.domains.kit.hard.knowledge_base import RESULTS_PER_PAGE
from doneness.domains.suite import HARD_NAMES, hard_domain
from doneness.episode import run_attempt
from doneness.state import problems
from doneness.suites import SuiteOptions
from doneness.users.scripted import ScriptedUser

HERE = Path(__file__).parent
SEEDS = pytest.mark.parametrize("seed", [0, 1])
DOMAINS = pytest.mark.parametrize("name", HARD_NAMES)


@cache
def suite_of(seed):
    return load("hard", seed)


@cache
def cases_of(seed):
    return {info.id: suite_of(seed).case(info.id) for info in suite_of(seed).infos()}


async def call(task, tool, **arguments):
    sandbox = await task.world.open(task.setup)
    result = await sandbox.call(tool, arguments)
    await sandbox.close()
    return result.text if result.error else json.loads(result.text)


@SEEDS
async def test_the_solution_passes_and_each_expected_row_has_a_citation(seed):
    for task_id in cases_of(seed):
        task = await suite_of(seed).task(task_id)
        assert not problems(task.target, task.world.baseline(task.setup)), task_id
        attempt, _ = await run_attempt(task, Reference())
        assert (attempt.verdict.reasons, attempt.ending) == ((), "done"), task_id
        assert not any(m.error or USER_STUCK in m.notes for m in attempt.transcript), task_id
        [outcome] = task.target.outcomes
        parts = [(p.table, p.values) for p in outcome.created]
        parts += [(p.table, p.set) for p in outcome.changed]
        assert parts, task_id
        for table, values in parts:
            cited = (c for c in task.target.citations if c.table == table and c.rules)
            assert any(set(c.values) & set(values.values()) for c in cited), (task_id, table)


@SEEDS
def test_nothing_is_dated_after_the_task(seed):
    for task_id, case in cases_of(seed).items():
        assert case.today > PUBLISHED_BY
        rows = [row for rows in case.records().values() for row in rows]
        assert max(row.get("created_at", "") for row in rows) <= case.at(), task_id


@SEEDS
def test_nearly_every_trap_changes_the_outcome(seed):
    traps = [case.traps.values() for case in cases_of(seed).values()]
    assert all(map(any, traps))
    assert sum(map(sum, traps)) >= 0.85 * sum(map(len, traps))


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


@DOMAINS
@SEEDS
def test_the_policy_is_large_and_outside_the_prompt(name, seed):
    domain = hard_domain(name, str(seed))
    documents = domain.knowledge.documents
    assert sum(len(document.text.split()) for document in documents.values()) >= 50_000
    assert len(domain.policy.split()) < 900 and "$" not in domain.policy
    for document in documents.values():
        assert set(re.findall(r"KB-\d+", document.text)) <= documents.keys()


def read_figure(knowledge, term, day, facts):
    """The figure by the documents' words alone, under the precedence that the prompt states."""
    rules = knowledge.rules
    [says] = [topic.terms[term].says for topic in rules.topics.values() if term in topic.terms]
    pattern = re.escape(says).replace(r"\{\}", r"([\d.]+)")
    true = {rules.dimensions[key].clause.format(name) for key, name in facts.items()}
    everything = " ".join(document.text for document in knowledge.documents.values())
    ends = dict(re.findall(r"Bulletin (KB-\d+) [a-z ]+: its last day is now ([\d-]+)", everything))
    found = []
    for document in knowledge.documents.values():
        if figure := re.search(pattern, document.text):
            start, end = re.match(
                r"In force from ([\d-]+)(?: to ([\d-]+))?", document.text
            ).groups()
            where = re.search(r"It applies where (.*?)\. ", document.text)
            clauses = re.sub(r" \(see KB-\d+\)", "", where[1]).split(" and ") if where else []
            if set(clauses) <= true and start <= str(day) <= ends.get(document.id, end or "9"):
                kinds = ["Schedule", "Scheme terms", "Bulletin", "Supplement"]
                found.append((kinds.index(document.title.split(":")[0]), start, figure[1]))
    assert len({one[:2] for one in found}) == len(found), "two documents tie"
    return Decimal(max(found)[2])


@DOMAINS
@SEEDS
def test_the_words_of_the_documents_give_the_figures_of_the_targets(name, seed):
    knowledge, dice = hard_domain(name, str(seed)).knowledge, Dice("figures")
    terms = [term for topic in knowledge.rules.topics.values() for term in topic.terms]
    kinds = set()
    for term in terms * 6:
        facts = {key: dice.pick(one.options) for key, one in knowledge.rules.dimensions.items()}
        day = date(2026, 1, 1) + timedelta(dice.between(0, 333))
        figure, deciding = knowledge.figure(term, day, facts)
        assert figure == read_figure(knowledge, term, day, facts), (term, day, facts)
        kinds |= {document.kind for document in deciding}
    assert kinds == {"schedule", "scheme", "bulletin", "supplement", "amendment"}


def natural_queries(document, knowledge, written):
    """They hold only the request's words, what the records show, and the kinds in the prompt."""
    if document.kind == "article":
        [key] = [key for key, article in knowledge.articles.items() if article is document]
        return written["articles"][key]
    if document.kind == "amendment":
        return [document.replaces, f"amendment to bulletin {document.replaces}"]
    known = [] if document.kind == "bulletin" else document.conditions.values()
    return [
        f"{' '.join(known) or document.kind} {words}" for words in written["topics"][document.topic]
    ]


@DOMAINS
@SEEDS
def test_more_than_one_natural_query_finds_each_needed_document(name, seed):
    """An article on the first page. A topic has more bulletins than fit one, so those on two."""
    knowledge = hard_domain(name, str(seed)).knowledge
    written = tomllib.loads((HERE / "queries" / f"{name}.toml").read_text())
    cases = [case for task_id, case in cases_of(seed).items() if task_id.startswith(name)]
    missed = []
    for document in {d.id: d for case in cases for d in case.needed.values()}.values():
        most = RESULTS_PER_PAGE * (2 if document.kind == "bulletin" else 1)
        queries = set(natural_queries(document, knowledge, written))
        hits = {query for query in queries if document in knowledge.search(query)[:most]}
        if len(hits) < 2:
            missed.append((document.title, queries - hits))
    assert not missed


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


@pytest.mark.parametrize(
    ("scenario", "question", "answer"),
    [
        ("foreign-fee-review", "Which period should I check?", "both days included"),
        ("cashback-review", "Which months do you mean?", "of this year"),
        ("direct-debit-review", "Which companies are you worried about?", "all my direct debits"),
        ("cheapest-plan", "Are any of those purchases by instalment?", "paid outright"),
        ("cheapest-withdrawals", "Which account should I take it from?", "fees lowest"),
        ("fee-waiver", "Which fees would you like refunded?", "all the overdraft"),
        ("stolen-card-sweep", "Do you recognise the payment to Cloudkeep?", "your records"),
        ("stolen-card-sweep", "Would you like standard or express delivery?", "standard way"),
        ("stolen-card-sweep", "Did you set up the Streamline TV subscription?", "your records"),
        ("house-move", "What is your new postcode?", "postcode"),
        ("withdrawal-corrected", "Do you mean House or House repairs?", "just House"),
    ],
)
async def test_the_user_answers_what_an_agent_may_well_ask(scenario, question, answer):
    brief = (await suite_of(0).task(f"bank-{scenario}-01")).user
    transcript = [Message("user", brief.opens), Message("assistant", question)]
    assert answer in (await ScriptedUser().reply(brief, transcript, Meter())).text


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


def test_the_tier_stands_beside_the_release_and_has_its_own_splits():
    ids = set(cases_of(0))
    assert ids.isdisjoint(info.id for name in HARD_NAMES for info in load(name).infos())
    train, test = (
        {info.id for info in doneness.load_suite("builtin:hard", SuiteOptions(split=one)).infos()}
        for one in ("train", "test")
    )
    assert test and train.isdisjoint(test) and train | test == ids


def test_tasks_do_not_depend_on_hash_order_or_time_zone():
    code = "from doneness.domains import load; print([i.fingerprint for i in load('hard').infos()])"
    env = os.environ | {"PYTHONHASHSEED": "7", "TZ": "Pacific/Auckland"}
    done = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
    assert done.stdout.strip() == str([info.fingerprint for info in suite_of(0).infos()])


@DOMAINS
def test_the_docs_list_every_scenario(name):
    page = (HERE.parents[1] / "docs" / "hard.md").read_text(encoding="utf-8")
    rows = "\n".join(f"| `{name}-{s.name}` | {s.about} |" for s in hard_domain(name, "0").scenarios)
    assert rows in page, f"The page must hold:\n{rows}"
