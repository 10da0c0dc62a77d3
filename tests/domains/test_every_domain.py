"""What holds for each built-in domain. `-k retail` runs one."""

import json
import re
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

from doneness.agents.scripted.steps import Nothing, Reference
from doneness.core.attempt import USER_STUCK
from doneness.core.task import Call, Got, fingerprint
from doneness.domains import NAMES, load
from doneness.domains.kit.tool_context import FREE_TEXT
from doneness.domains.suite import domain_named
from doneness.episode import run_attempt
from doneness.state import problems
from doneness.text import mentions

HERE = Path(__file__).parent
pytestmark = pytest.mark.parametrize("name", NAMES)


@cache
def suite_of(name, seed=0):
    return load(name, seed)


async def listed(name, seed=0):
    suite = suite_of(name, seed)
    return [await suite.task(info.id) for info in suite.infos()]


async def with_faults(name, seed=0):
    """Each task of the domain, fault tasks included, with the suite that it comes from."""
    faults = suite_of("faults", seed)
    ids = [
        f"{name}-{s.name}-{number:02}"
        for s in domain_named(name).scenarios
        if s.faulty
        for number in range(1, s.tasks + 1)
    ]
    pairs = [(suite_of(name, seed), task) for task in await listed(name, seed)]
    return pairs + [(faults, await faults.task(task_id)) for task_id in ids]


def calls_of(task):
    return [step for step in task.solution if isinstance(step, Call)]


def writes_of(task):
    return [
        c for c in calls_of(task) if not task.world.tools[c.tool].spec.read_only and not c.fails
    ]


def leaves(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    elif not isinstance(value, Got | bool | None):
        yield value


def stands_in(text, value):
    if isinstance(value, str) and not re.fullmatch(r"\d+\.\d\d|\d{4}-\d\d-\d\d", value):
        return value.casefold() in text.casefold()
    return mentions(text, str(value).lstrip("-"))


def stands_in_one(texts, value):
    return any(stands_in(text, value) for text in texts)


def same_value(one, other):
    try:
        return float(one) == float(other)
    except (ValueError, TypeError):
        return one == other


def unlearnt(task, case, transcript):
    """The values in the solution's calls that an agent could not have known by then."""
    known = list(task.instructions)
    calls = iter(calls_of(task))
    for message in transcript:
        if message.role != "assistant":
            known.append(message.text)
        for _ in message.calls:
            call = next(calls)
            tool = task.world.tools[call.tool]
            seen = [*known, tool.spec.description, json.dumps(tool.spec.input_schema)]
            for argument, given in call.arguments.items():
                if FREE_TEXT in tool.model.model_fields[argument].metadata:
                    continue
                for value in leaves(given):
                    ways = [[value], *(i for v, i in case.workings if i and same_value(v, value))]
                    if not any(all(stands_in_one(seen, v) for v in leaves(way)) for way in ways):
                        yield f"{call.tool}({argument}={value!r})"


@pytest.mark.parametrize("seed", [0, 1, 2])
async def test_the_solution_passes_and_is_fair(name, seed):
    wrong = []
    for suite, task in await with_faults(name, seed):
        found = problems(task.target, task.world.baseline(task.setup))
        attempt, _ = await run_attempt(task, Reference())
        found += [reason.message for reason in attempt.verdict.reasons]
        replies = [message for message in attempt.transcript if message.role == "tool"]
        if len(replies) != len(calls_of(task)) or attempt.ending != "done":
            found.append(f"it ended early ({attempt.ending}): does every Say but the last ask?")
        for call, reply in zip(calls_of(task), replies, strict=False):
            if bool(reply.error) != call.fails:
                found.append(f"{call.tool} answered {reply.text}")
        notes = {note for message in attempt.transcript for note in message.notes}
        if USER_STUCK in notes:
            found.append("the user could not answer a question of the solution")
        for number, line in enumerate(task.user.script):
            # A line with `mentions` may be there for a turn that the solution does not take.
            if not line.mentions and f"script:{number}" not in notes:
                found.append(f"the user never came to say {line.say!r}")
        unknown = unlearnt(task, suite.case(task.id), attempt.transcript)
        found += [f"nothing has revealed {value}" for value in unknown]
        wrong += [f"{task.id}: {problem}" for problem in found]
    assert not wrong, "\n".join(wrong)


async def test_doing_nothing_passes_no_task(name):
    for _, task in await with_faults(name):
        attempt, _ = await run_attempt(task, Nothing())
        assert attempt.verdict.status == "fail", task.id
        assert any(reason.table for reason in attempt.verdict.reasons), task.id


async def test_the_user_gives_nothing_away_unasked(name):
    for suite, task in await with_faults(name):
        free = f"{task.user.opens} {task.user.wants}"
        assert task.user.opens and task.user.wants, task.id
        for fact in task.user.knows:
            assert len(fact.value) < 5 or not mentions(free, fact.value), (task.id, fact.name)
        public = {str(value) for value, _ in suite.case(task.id).workings}
        for phrase in task.target.says:
            answers = public.intersection(phrase.spellings)
            assert not any(mentions(free, answer) for answer in answers), (task.id, phrase)


async def test_size(name):
    tasks, world = await listed(name), domain_named(name).world
    assert len(tasks) >= 104
    assert len({task.scenario for task in tasks}) >= 21
    assert len(world.specs) >= 15
    assert len(world.schema) >= 6
    assert sum(bool(task.rubrics) for task in tasks) >= 7
    assert not any(task.faults for task in tasks)


async def test_a_third_of_the_tasks_need_three_writes_across_two_tables(name):
    tasks = await listed(name)
    long = 0
    for task in tasks:
        outcome = task.target.outcomes[0]
        tables = {part.table for part in (*outcome.changed, *outcome.created, *outcome.deleted)}
        long += len(writes_of(task)) >= 3 and len(tables) >= 2
    assert 3 * long >= len(tasks)


def test_variants_change_the_right_outcome(name):
    domain = domain_named(name)
    for scenario in domain.scenarios:
        cases = [domain.case(scenario, variant, "same") for variant in scenario.variants]
        outcomes = {re.sub(r"[A-Z]+-\d{5}", "", repr(c.expect.target().outcomes)) for c in cases}
        assert scenario.faulty or len(outcomes) >= 2, scenario.name


async def test_fault_tasks_cover_lasting_faults_and_a_lost_reply(name):
    kinds = Counter(f.kind for _, task in await with_faults(name) for f in task.faults)
    assert kinds["outage"] + kinds["denied"] >= 2
    assert kinds["lost-reply"] >= 1


async def test_tools_refuse_bad_input_without_crashing(name):
    """Each argument of each call in turn gets junk. A crash would leave an attempt ungraded."""
    tried = set()
    for task in await listed(name):
        for call in calls_of(task):
            if call.tool in tried or "Got(" in repr(call.arguments):
                continue
            tried.add(call.tool)
            for argument, value in call.arguments.items():
                for junk in ("", "x'; --", "TKT-1", str(value).lower(), -1, 0, 10**30, [], None):
                    sandbox = await task.world.open(task.setup)
                    result = await sandbox.call(call.tool, {**call.arguments, argument: junk})
                    if result.error or task.world.tools[call.tool].spec.read_only:
                        assert not await sandbox.changes(), (call.tool, argument, junk)
                    await sandbox.close()
    assert len(tried) >= 12


def test_the_release_is_pinned(name):
    digest = fingerprint([(info.id, info.fingerprint) for info in suite_of(name).infos()])
    pin = HERE / "pins" / f"{name}.txt"
    assert pin.exists() and pin.read_text().strip() == digest, (
        f"The release has changed. If that is meant: echo {digest} > tests/domains/pins/{name}.txt"
    )


def test_another_seed_gives_unseen_tasks(name):
    seen = {info.fingerprint for info in suite_of(name).infos()}
    assert len(seen) == len(suite_of(name).infos())
    assert seen.isdisjoint(info.fingerprint for info in suite_of(name, 1).infos())


def test_the_docs_list_every_scenario(name):
    page = (HERE.parents[1] / "docs" / "domains" / f"{name}.md").read_text(encoding="utf-8")
    rows = "\n".join(f"| `{s.name}` | {s.about} |" for s in domain_named(name).scenarios)
    table = f"| Scenario | Situation |\n|---|---|\n{rows}\n"
    assert table in page, f"The page must hold:\n{table}"
