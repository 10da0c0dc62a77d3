import pytest
from click.testing import CliRunner
from hypothesis import given, strategies as st

import doneness
from doneness import authoring
from doneness.agents.scripted.steps import Reference
from doneness.authoring.yaml_text import block
from doneness.cli import main
from doneness.core.errors import InputError
from doneness.core.task import Call, Got
from doneness.episode import run_attempt
from doneness.suites.yaml.reader import read_yaml
from tests.support.written_suite import call, play, status


async def recorded(written, text, *steps):
    task = await written.task(text)
    path = written.folder / "tasks/new.yaml"
    notes = await authoring.record(path, task, await play(task, *steps))
    new = await written.load().task("new")
    assert (await run_attempt(new, Reference()))[0].verdict.status == "pass"
    return task, new, path.read_text(), notes


async def test_the_file_reads_like_a_written_one(written):
    refund = call("refund", order_id=3, amount="5.50", reason="It came in pieces.")
    _, new, text, notes = await recorded(
        written,
        """
        given: {orders: [{id: 3, total: 5.50, status: delivered}]}
        user: {opens: "Hello, it broke.", knows: {order number: 3}}
        expect: {}
        """,
        "What is your order number?",
        call("refnd"),
        call("refund", order_id=2, amount="1"),
        refund,
        call("open_case", topic="broken"),
        call("add_note", case_id=1, body="no"),
        call("cancel", order_id=1),
        call("erase", order_id=2),
        call("hand_off", team="billing"),
        "All done: bye.",
    )
    assert text == f"# {notes[0]}\n" + EXPECTED
    assert notes[0].startswith("refunds.reason is a sentence")
    assert await status(new, refund) == "fail"


EXPECTED = """\
id: new
given:
  orders: [{id: 3, total: "5.50", status: delivered}]
user:
  opens: Hello, it broke.
  knows: {order number: "3"}
expect:
  changed:
    orders: [{where: {id: 1}, set: {status: cancelled}}]
  created:
    cases: [{$name: cases_1, topic: broken}]
    notes: [{case_id: !ref cases_1, body: "no"}]
    refunds: [{order_id: 3, customer_id: 7, amount: "5.50", reason: !any , method: card}]
  effects:
    handoffs: [{team: billing}]
  deleted:
    orders: [{where: {id: 2}}]
solution:
  - say: What is your order number?
  - refund: {order_id: 3, amount: "5.50", reason: It came in pieces.}
  - open_case: {topic: broken}
    as: step_3
  - add_note: {case_id: !got step_3.case.id, body: "no"}
  - cancel: {order_id: 1}
  - erase: {order_id: 2}
  - hand_off: {team: billing}
  - say: "All done: bye."
"""


async def test_made_up_ids_are_read_from_replies(written):
    voucher = Call("voucher", {"kind": "random"}, "v")
    steps = voucher, call("open_case", topic=Got("v", ("code",)))
    _, _, text, notes = await recorded(written, "expect: {}", *steps)
    assert "open_case: {topic: !got step_1.code}" in text
    assert any(note.startswith("vouchers.code differs") for note in notes)


async def test_the_start_is_carried_over(written):
    old, new, _, notes = await recorded(
        written,
        """
        now: 2026-03-01
        limits: {calls: 5}
        faults: outage:refund
        history: [user: Hi., {get_order: {order_id: 1}, reply: {id: 1}}, agent: Hello.]
        user:
          opens: Refund it.
          wants: Money.
          knows: {zip: {value: 02139, aliases: postcode, say: It is 02139., identifies: true}}
          script:
            - {when: consent, mentions: fee, say: No., agrees: false}
            - {mentions: colour, say: Blue.}
            - {mentions: delay, say: Forget it., agrees: false}
            - {when: closing, say: And this., wants: A case., knows: {topic: late}}
          tools: {erase: null, cancel: {mentions: press, arguments: {order_id: 2}, say: Pressed.}}
        given: {orders: {where: {id: 2}, set: {total: 5.50}}}
        expect: {}
        """,
        call("refund", order_id=1, amount="1"),
        "It is down.",
    )
    for part in ("limits", "faults", "history", "user"):
        assert getattr(new, part) == getattr(old, part)
    assert (new.setup.now, new.setup.given) == (old.setup.now, old.setup.given)
    assert new.solution[0].fails
    assert notes[0].startswith("Nothing changed")


async def test_the_users_own_calls_are_part_of_the_target(written):
    task = "{user: {opens: Hi., tools: {open_case: {mentions: press, arguments: {topic: a}}}}, "
    steps = "Please press the button.", call("cancel", order_id=1), "Done."
    _, new, text, notes = await recorded(written, task + "expect: {}}", *steps)
    assert notes == [] and "- open_case: {topic: a}\n    by: user" in text
    assert (await status(new, *steps), await status(new, *steps[1:])) == ("pass", "fail")


async def test_nothing_is_overwritten_and_nothing_is_not_recorded(written):
    task = await written.task("expect: {}")
    with pytest.raises(InputError, match="exists already"):
        await authoring.record(written.folder / "seed.sql", task, await play(task, "Hi."))
    with pytest.raises(InputError, match="nothing to record"):
        await authoring.record(written.folder / "new.yaml", task, await play(task))


TEXT = st.text(st.characters(codec="utf-8"), max_size=12) | st.text("ae1 0.#:,-'\u201c\u201d!<")
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e30, 1e30) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=8,
)


@given(st.dictionaries(TEXT, VALUES, min_size=1, max_size=3))
def test_whatever_is_written_reads_back(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "round-trip.yaml"
    path.write_text("\n".join(block(content)), encoding="utf-8")
    assert read_yaml(path).data == content


def test_times_random_values_and_child_rows_are_recorded_together(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {
        "suite.yaml": "{world: {database: {sqlite: seed.sql}, tools: tools.py}, tasks: '?.yaml'}",
        "a.yaml": "{user: {opens: Book it.}, expect: {}}",
        "seed.sql": """
            CREATE TABLE trips (id INTEGER PRIMARY KEY, city TEXT, made TEXT, seen TEXT, code TEXT);
            CREATE TABLE legs (id INTEGER PRIMARY KEY, trip INTEGER REFERENCES trips, made TEXT);
        """,
        "tools.py": """import datetime, uuid
def book(db, city: str):
    now = datetime.datetime.now().isoformat()
    row = [city, now, now, str(uuid.uuid4())]
    trip = db.execute("INSERT INTO trips VALUES (NULL, ?, ?, ?, ?)", row).lastrowid
    db.execute("INSERT INTO legs VALUES (NULL, ?, ?)", [trip, now])
""",
        "wrong.jsonl": '{"task": "b", "calls": [{"name": "book", "arguments": {"city": "Rome"}}]}',
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    steps = "call book city=Oslo\nsay Booked. <DONE>\n"
    shown = CliRunner().invoke(main, ["play", ".", "--record", "b.yaml"], input=steps).output
    assert "trips.code differs between two replays" in shown and "FAIL" not in shown
    assert "legs: [{trip: !ref trips_1, made: !any }]" in (tmp_path / "b.yaml").read_text()
    for agent, passed in (("reference", 1), ("replay:wrong.jsonl", 0)):
        assert doneness.run(".", agent, tasks="b").summary.to_json()["passed"] == passed
