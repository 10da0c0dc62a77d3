"""What holds for each domain of `builtin:hard`. `-k retail` runs one.

By default the release is checked. `DONENESS_SWEEP=1` adds nine other suite seeds, which takes
minutes. `NAME.toml` holds what an agent might search for, and what it might ask the user.
"""

import os
import tomllib
from pathlib import Path

import pytest

from doneness.agents.scripted.steps import Reference
from doneness.core.attempt import USER_STUCK
from doneness.core.messages import Message
from doneness.core.task import fingerprint
from doneness.core.usage import Meter
from doneness.domains import load
from doneness.domains.kit.hard.documents import PUBLISHED_BY
from doneness.domains.kit.hard.knowledge_base import RESULTS_PER_PAGE
from doneness.domains.suite import HARD_NAMES, hard_domain
from doneness.episode import run_attempt
from doneness.state import problems
from doneness.users.scripted import ScriptedUser

HERE = Path(__file__).parent
SEEDS = range(10 if os.environ.get("DONENESS_SWEEP") else 1)
pytestmark = pytest.mark.parametrize("name", HARD_NAMES)


def written(name):
    return tomllib.loads((HERE / f"{name}.toml").read_text())


async def faults_of_the_solution(task):
    found = list(problems(task.target, task.world.baseline(task.setup)))
    attempt, _ = await run_attempt(task, Reference())
    found += [reason.message for reason in attempt.verdict.reasons]
    found += [m.text for m in attempt.transcript if m.error or USER_STUCK in m.notes]
    return found + [f"it ends in {attempt.ending}"] * (attempt.ending != "done")


def uncited(target):
    for outcome in target.outcomes:
        parts = [(p.table, p.values) for p in outcome.created]
        parts += [(p.table, p.set) for p in outcome.changed]
        parts += [(p.table, p.where) for p in outcome.deleted]
        if not parts:
            yield "nothing is expected to change"
        for table, values in parts:
            cited = (c for c in target.citations if c.table == table and c.rules)
            if not any(set(c.values) & set(map(str, values.values())) for c in cited):
                yield f"no rule is cited for {table} {values}"


def natural_queries(document, knowledge, queries):
    """They hold only the request's words, what the records show, and the kinds in the prompt."""
    if document.kind == "article":
        [key] = [key for key, article in knowledge.articles.items() if article is document]
        return queries["articles"][key]
    if document.kind == "amendment":
        return [document.replaces, f"amendment to bulletin {document.replaces}"]
    known = [] if document.kind == "bulletin" else document.conditions.values()
    return [
        f"{' '.join(known) or document.kind} {words}" for words in queries["topics"][document.topic]
    ]


def hard_to_find(documents, knowledge, queries):
    """An article on the first page. A topic has more bulletins than fit one, so those on two."""
    for document in documents:
        most = RESULTS_PER_PAGE * (2 if document.kind == "bulletin" else 1)
        tried = set(natural_queries(document, knowledge, queries))
        hits = {query for query in tried if document in knowledge.search(query)[:most]}
        if len(hits) < 2:
            yield f"{document.title!r} is not found by {tried - hits}"


def unprompted(case, opening, mentions):
    """No record shows a circumstance, so a link or the user must lead the agent to ask."""
    for key, document in case.knowledge.articles.items():
        if case.knowledge.rules.articles[key].circumstance and document.id in case.needed:
            linked = any(document.id in other.text for other in case.needed.values())
            if not (linked or (key in mentions and mentions[key] in opening)):
                yield f"nothing leads to {document.title!r}"


def obscure(case, policy, definitions):
    """A definition that changes the outcome is found by one word of the task's other rules."""
    for key, words in definitions.items():
        document = case.knowledge.articles[key]
        if case.traps.get(key):
            rules = " ".join([policy, *(d.text for d in case.needed.values() if d is not document)])
            pages = (case.knowledge.search(w)[:RESULTS_PER_PAGE] for w in words if w in rules)
            if not any(document in page for page in pages):
                yield f"no word of the other rules finds {document.title!r}"


async def unanswered(task, questions):
    for question, answer in questions.items():
        transcript = [Message("user", task.user.opens), Message("assistant", question)]
        reply = (await ScriptedUser().reply(task.user, transcript, Meter())).text
        if answer not in reply or "can't tell you more" in reply:
            yield f"to {question!r} the user says {reply!r}"


async def test_a_user_denies_each_circumstance_that_is_not_theirs(name):
    domain = hard_domain(name, "0")
    task = await load("hard").task(f"{name}-{domain.scenarios[0].name}-01")
    told = {fact.name: fact.value for fact in task.user.knows}
    questions = {
        form.format(word): told[article.circumstance.words[0]]
        for article in domain.knowledge.rules.articles.values()
        if article.circumstance
        for word in article.circumstance.words
        for form in ("Does {} apply to you?", "Is this about {} or something else?")
    }
    assert questions and not [one async for one in unanswered(task, questions)]


@pytest.mark.parametrize("seed", SEEDS)
async def test_each_task_is_solvable_cited_and_searchable(name, seed):
    """One test, because building the tasks takes most of its time."""
    suite, domain, expected = load("hard", seed), hard_domain(name, str(seed)), written(name)
    scenarios = {scenario.name: scenario for scenario in domain.scenarios}
    absent = [one for kind in domain.knowledge.rules.notices.values() for one in kind.names]
    wrong, needed, traps, contents = [], {}, [], []
    for info in suite.select([f"{name}-*"]):
        case = suite.case(info.id)
        task = domain.task(info.id, scenarios[info.scenario], case)
        found = [*await faults_of_the_solution(task), *uncited(task.target)]
        found += unprompted(case, task.user.opens, expected["mentions"])
        found += obscure(case, domain.policy, expected["definitions"])
        found += [one async for one in unanswered(task, expected["answers"][info.scenario])]
        rows = [row for rows in case.records().values() for row in rows]
        if case.today <= PUBLISHED_BY or max(r.get("created_at", "") for r in rows) > case.at():
            found.append("something is dated after the task")
        held = repr((rows, task.user))
        found += [f"a notice about {one} applies" for one in absent if one in held]
        if not any(case.traps.values()):
            found.append("no oversight changes the outcome")
        wrong += [f"{info.id}: {problem}" for problem in found]
        needed |= case.needed
        traps += case.traps.values()
        contents.append(task.fingerprint)
    wrong += hard_to_find(needed.values(), domain.knowledge, expected)
    assert not wrong, "\n".join(wrong)
    assert len(contents) >= 50 and sum(traps) >= 0.85 * len(traps)
    digest = fingerprint(contents)
    assert seed or expected["pin"] == digest, (
        f"The tasks have changed. If that is meant, put {digest} into {name}.toml and, "
        "if the old ones were released, raise _HARD_RELEASE."
    )
