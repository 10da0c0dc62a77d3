"""Suites defined in Python."""

import asyncio
from decimal import Decimal

import pytest

from doneness import Environment, InputError, define_suite, run, tag
from doneness.agents import Reference, Steps
from doneness.core.task import Call, Say
from doneness.episode import run_attempt
from doneness.suites import SuiteSource

SEED = "CREATE TABLE cards (id INTEGER PRIMARY KEY, credit REAL); INSERT INTO cards VALUES (7, 0);"
STEPS = [{"look": {}}, {"top_up": {"card": 7, "amount": Decimal("12.50")}}, {"say": "Added."}]


def look(db) -> list:
    """List the cards."""
    return [row[0] for row in db.execute("SELECT id FROM cards")]


def top_up(db, card: int, amount: float) -> str:
    """Add credit."""
    db.execute("UPDATE cards SET credit = credit + ? WHERE id = ?", [amount, card])
    return "ok"


def is_brief(result):
    assert len(result.calls) < 3


def cards(world=None, **fields):
    credit = {"credit": tag("between", (10, 20))}
    task = {
        "id": "top-up",
        "user": {"opens": "Top up card 7."},
        "given": {"cards": [{"id": 8, "credit": 1}]},
        "expect": {"changed": {"cards": [{"where": {"id": 7}, "set": credit}]}},
        "order": [{"first": "look", "then": "top_up"}],
        "says": ["added"],
        "checks": [is_brief],
        "solution": STEPS,
    }
    world = world or {"sql": SEED, "tools": [look, top_up]}
    return define_suite("cards", world=world, tasks=[task | fields])


def pay(amount):
    return Call("top_up", {"card": 7, "amount": amount})


@pytest.mark.parametrize(
    ("steps", "reason"),
    [
        ([Call("look"), pay(20), Say("Added.")], None),
        ([Call("look"), pay(21), Say("Added.")], "credit"),
        ([pay(20), Say("Added.")], "look"),
        ([Call("look"), pay(20), Say("Bye.")], "added"),
        (
            [Call("look"), pay(5), pay(5), Say("Added.")],
            "is_brief failed at test_python_suites.py:",
        ),
    ],
)
async def test_each_part_of_a_task_decides_the_verdict(steps, reason):
    async with cards() as suite:
        attempt, _ = await run_attempt(await suite.task("top-up"), Steps(steps))
    assert attempt.verdict.status == ("fail" if reason else "pass")
    assert [reason in r.message for r in attempt.verdict.reasons] == [True] * bool(reason)


def test_a_closed_suite_plays_again_in_another_event_loop(tmp_path):
    (tmp_path / "seed.sql").write_text(SEED)
    suite = cards({"database": {"sqlite": tmp_path / "seed.sql"}, "tools": (look, top_up)})

    async def one():
        return (await run_attempt(await suite.task("top-up"), Reference()))[0].verdict.status

    async def several():
        async with suite:
            return await asyncio.gather(*(one() for _ in range(8)))

    assert asyncio.run(several()) == asyncio.run(several()) == ["pass"] * 8


def test_run_takes_the_same_suite_twice(tmp_path):
    suite = cards()
    for name in "ab":
        figures = run(suite, "reference", k=6, concurrency=6, out=tmp_path / name).summary.figures
        assert (figures.attempts, figures.pass_at_1) == (6, 1)


async def test_an_environment_takes_it_and_regrade_is_told_what_it_needs(tmp_path):
    suite = cards()
    async with Environment(suite, out=tmp_path / "run") as env, await env.reset("top-up") as one:
        assert one.episode.transcript[-1].text == "Top up card 7."
    source = SuiteSource.of(suite)
    assert (source.spec, source.portable, source.folder) == ("python:cards", False, None)
    with pytest.raises(InputError, match=r"defined in Python.*--suite NAME"):
        SuiteSource.of(source.spec).load()


def test_the_fingerprint_follows_tools_checks_and_seed():
    def top_up(db, card: int, amount: float) -> str:
        """Add credit."""
        return "ok"

    def is_brief(result):
        assert len(result.calls) < 4

    tools = [look, globals()["top_up"]]
    changed = [
        cards(checks=[is_brief]),
        cards({"sql": SEED, "tools": [look, top_up]}),
        cards({"sql": SEED.replace("0", "1"), "tools": tools}),
    ]
    assert len({suite.infos()[0].fingerprint for suite in [cards(), cards(), *changed]}) == 4


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"sayz": "x"}, "task top-up, sayz: .*says"),
        ({"id": None}, "task 1: each task needs an id"),
        ({"says": {"x"}}, "task top-up, says: a set cannot stand here"),
        ({"given": {"cards": [{"credti": 1}]}}, r"task top-up, given\.cards\.0\.credti: .*credit"),
        ({"solution": ["look", "top_up"]}, r"task top-up, solution\.1: .*step 2 .* failed"),
        ({"checks": [top_up]}, r"task top-up, checks.*one argument"),
    ],
)
async def test_an_error_names_the_task_and_the_field(fields, message):
    with pytest.raises(InputError, match=f"^suite cards, {message}"):
        async with cards(**fields) as suite:
            await suite.task("top-up")


def test_a_wrong_tag_is_refused():
    with pytest.raises(InputError, match="at_least"):
        tag("atleast", 1)
    with pytest.raises(InputError, match="lower bound first"):
        tag("between", [2, 1])
