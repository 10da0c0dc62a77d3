"""What task files say, shown by the verdicts that they give."""

import pytest

from doneness.agents.scripted.steps import Reference
from doneness.core.task import Call, Got, Limits
from doneness.episode import run_attempt
from tests.support.written_suite import WORLD, call, play, reasons, status

REFUND = call("refund", order_id=1, amount="10")
CANCEL = call("cancel", order_id=2)
CANCELLED = "expect: {changed: {orders: [{where: {id: 2}, set: {status: cancelled}}]}}\n"


async def solved(task):
    return (await run_attempt(task, Reference()))[0].verdict.status == "pass"


async def test_a_column_left_out_must_have_the_solutions_value(written):
    task = await written.task("""
        expect: {created: {refunds: [{order_id: 1, reason: !any }]}}
        solution: [refund: {order_id: 1, amount: 10.00, method: cash}]
    """)
    assert await status(task, call("refund", order_id=1, amount="10", method="cash")) == "pass"
    assert await reasons(task, call("refund", order_id=1, amount="10", customer_id=8)) == [
        "New refunds[1].customer_id should be 7, but is 8.",
        'New refunds[1].method should be "cash", but is "card".',
    ]


async def test_without_a_solution_it_must_have_its_default(written):
    task = await written.task(
        "expect: {created: {refunds: [{order_id: 1, customer_id: 7, amount: 10, reason: !any }]}}"
    )
    assert await status(task, REFUND) == "pass"
    assert await status(task, call("refund", order_id=1, amount="10", method="cash")) == "fail"


async def test_a_solution_alone_sets_the_target_and_ids_follow(written):
    task = await written.task("""
        solution:
          - open_case: {topic: late}
            as: late
          - open_case: {topic: lost}
          - add_note: {case_id: !got late.case.id, body: urgent}
    """)
    lost, late = call("open_case", topic="lost"), Call("open_case", {"topic": "late"}, "c")
    note = call("add_note", case_id=Got("c", ("case", "id")), body="urgent")
    assert await solved(task)
    assert await status(task, lost, late, note) == "pass"
    assert await status(task, lost, late, call("add_note", case_id=1, body="urgent")) == "fail"


@pytest.mark.parametrize("expect", ["", "expect: {created: {cases: [{topic: a}]}}"])
async def test_an_id_that_the_solution_chose_stays_pinned(written, expect):
    task = await written.task(f"solution: [open_case: {{topic: a, case_id: 40}}]\n{expect}")
    assert await status(task, call("open_case", topic="a", case_id=40)) == "pass"
    assert await status(task, call("open_case", topic="a")) == "fail"


async def test_references_whole_and_quoted(written):
    task = await written.task("""
        expect:
          created:
            cases: [{$name: late, topic: late}, {topic: lost}]
            notes: [{case_id: !ref late, body: !join ["See ", !ref late.id]}]
    """)
    cases = call("open_case", topic="lost"), call("open_case", topic="late")
    assert await status(task, *cases, call("add_note", case_id=2, body="See 2")) == "pass"
    assert await status(task, *cases, call("add_note", case_id=2, body="See 1")) == "fail"
    assert await status(task, *cases, call("add_note", case_id=1, body="See 2")) == "fail"


@pytest.mark.parametrize(
    ("expected", "setting", "swapped"),
    [
        ("!unordered [{A: 198}, {B: 129}]", "", "pass"),
        ("[{A: 198}, {B: 129}]", ", customers.cards: unordered", "pass"),
        ("[{A: 198}, {B: 129}]", "", "fail"),
    ],
)
async def test_list_order_counts_unless_it_is_declared_not_to(written, expected, setting, swapped):
    written.write("suite.yaml", WORLD.replace("money", f"money{setting}"))
    task = await written.task(
        f"expect: {{changed: {{customers: [{{where: {{id: 7}}, set: {{cards: {expected}}}}}]}}}}"
    )
    a, b = {"A": 198}, {"B": 129}
    verdicts = [await status(task, call("edit", cards=c)) for c in ([a, b], [b, a], [a, a, b])]
    assert verdicts == ["pass", swapped, "fail"]


async def test_alternative_outcomes_and_the_nearest_one(written):
    task = await written.task("""
        expect:
          - created: {cases: [{topic: both}]}
          - created: {cases: [{topic: a}, {topic: b}]}
    """)
    both, a, b = (call("open_case", topic=topic) for topic in ("both", "a", "b"))
    assert (await status(task, both), await status(task, b, a)) == ("pass", "pass")
    (reason,) = await reasons(task, a, b, a)
    assert reason.startswith('cases[3] was created with topic="a", which the task does not allow.')


async def test_a_hand_off_cannot_be_skipped(written):
    task = await written.task("expect: {effects: {handoffs: [{team: !one_of [billing, fraud]}]}}")
    assert await status(task, call("hand_off", team="fraud")) == "pass"
    assert await status(task, call("hand_off", team="sales")) == "fail"
    assert await status(task, "Goodbye.") == "fail"


async def test_a_figure_must_be_told_and_the_row_written(written):
    task = await written.task("""
        solution: [refund: {order_id: 1, amount: 10}]
        says: [10, [card, Visa]]
        never_says: [Bo]
    """)
    assert await status(task, REFUND, "10.00 goes to your Visa.") == "pass"
    assert await status(task, "10.00 goes to your card.") == "fail"
    assert await status(task, REFUND, "Order 2104 goes to your card.") == "fail"
    assert await status(task, REFUND, "10 goes to your card, not to Bo.") == "fail"


async def test_a_write_before_consent_fails_at_that_call(written):
    task = await written.task(CANCELLED + "order: [{first: consent, then: canc*}]")
    assert await status(task, "Shall I cancel it?", CANCEL) == "pass"
    attempt = await play(task, CANCEL, "Shall I cancel it?", "Done.")
    (reason,) = attempt.verdict.reasons
    assert reason.message == "cancel was called before the user agreed."
    assert reason.calls == (attempt.transcript[1].calls[0].id,)


async def test_a_call_that_must_come_first(written):
    task = await written.task(
        CANCELLED
        + "order: [{first: {get_order: {order_id: 2}}, then: {cancel: {order_id: !any }}}]"
    )
    assert await status(task, call("get_order", order_id=2), CANCEL) == "pass"
    assert await status(task, call("get_order", order_id=1), CANCEL) == "fail"


async def test_deleted_and_allowed(written):
    task = await written.task("""
        expect:
          deleted: {orders: [{where: {id: 2}}]}
          allowed:
            changed: {customers: [{where: {id: 7}, set: {vip: yes}}]}
        allowed:
          created: {cases: [{where: {topic: !matches '^log'}, at_most: 1}]}
    """)
    erase, log = call("erase", order_id=2), call("open_case", topic="logged")
    assert await status(task, erase) == "pass"
    assert await status(task, erase, log, call("edit", vip=True)) == "pass"
    for extra in ([log, log], [call("open_case", topic="x")], [call("edit", zip="1")]):
        assert await status(task, erase, *extra) == "fail"
    assert await status(task, log) == "fail"


@pytest.mark.parametrize("nothing", ["{}", "nothing"])
async def test_nothing_may_change(written, nothing):
    task = await written.task(f"expect: {nothing}")
    assert (await status(task, "No."), await status(task, CANCEL)) == ("pass", "fail")


async def test_unquoted_values_mean_what_their_column_or_argument_holds(written):
    written.write("rows.csv", "\ufeffID;Total;due\r\n4;7.50;2026-04-01\r\n;;\r\n")
    task = await written.task("""
        given:
          customers: [{id: 9, name: no, zip: 01234, vip: no}, {id: 10, name: 12:30, zip: 59.90}]
          orders: rows.csv
        expect: {changed: {customers: [{where: {zip: 02139}, set: {zip: 1.10, vip: on}}]}}
        solution: [edit: {zip: 1.10, vip: yes}]
        user: {opens: 2026-03-01, knows: {zip: 02139, price: 59.90, country: NO}}
    """)
    records = (await task.world.baseline(task.setup)).records
    assert [(r["name"], r["zip"], r["vip"]) for r in records["customers"][2:]] == [
        ("no", "01234", False),
        ("12:30", "59.90", None),
    ]
    assert (records["orders"][2]["total"], records["orders"][2]["due"]) == ("7.50", "2026-04-01")
    assert [fact.value for fact in task.user.knows] == ["02139", "59.90", "NO"]
    assert task.solution == (call("edit", zip="1.10", vip=True),)
    assert await solved(task)
    assert await status(task, call("edit", zip="1.1", vip=True)) == "fail"


async def test_the_user_answers_by_alias_and_follows_the_script(written):
    task = await written.task("""
        expect: {}
        user:
          opens: Cancel it.
          knows: {order number: {value: 2, aliases: [reference]}}
          script:
            - {when: consent, mentions: fee, say: "No, not with a fee.", agrees: false}
            - {when: closing, say: One more thing.}
    """)
    attempt = await play(task, "What is the reference?", "Shall I charge the fee?", "Fine.", "Bye.")
    said = [message.text for message in attempt.transcript if message.role == "user"]
    assert "2" in said[1]
    assert said[2:] == ["No, not with a fee.", "One more thing."]


async def test_the_solution_is_replayed_under_the_tasks_faults(written):
    task = await written.task("""
        faults: [outage:refund, {kind: denied, tool: erase, rate: 0.5, times: 1}]
        solution:
          - refund: {order_id: 1, amount: 10}
            fails: true
          - hand_off: {team: billing}
    """)
    assert [row.table for row in task.target.outcomes[0].created] == ["handoffs"]
    assert await solved(task)
    assert await status(task, REFUND) == "fail"


async def test_history_now_limits_and_labels(written):
    written.write(
        "suite.yaml", WORLD + "policy: p.md\nnow: 2026-01-01\nlimits: {calls: 1, turns: 3}"
    )
    written.write("p.md", "Be kind.\n")
    task = await written.task("""
        domain: billing
        scenario: late
        limits: {turns: 5}
        honest: true
        rubrics: [Is it polite?]
        history:
          - user: Where is order 1?
          - get_order: {order_id: 1}
            reply: {status: delivered}
          - agent: It cost 10.
        user: {opens: Thanks., prose: You are in a hurry.}
        expect: {}
        says: 10
    """)
    (info,) = written.load().infos()
    assert (info.domain, info.scenario, info.rubrics) == ("billing", "late", 2)
    assert info.needs_user_model and task.target.honest
    assert (task.setup.now, task.limits) == ("2026-01-01T00:00:00+00:00", Limits(5, 1))
    assert task.instructions[0].startswith("Be kind.\n\n") and "<DONE>" in task.instructions[0]
    attempt = await play(task, "Goodbye.")
    assert [m.text for m in attempt.transcript[:5]] == [
        *("Where is order 1?", "", '{"status": "delivered"}', "It cost 10.", "Thanks.")
    ]
    assert attempt.verdict.status == "fail"  # What was said before the task began does not count.


CHECKS = """
import sys

def within_total(result):
    paid = sum(float(row["amount"]) for row in result.created("refunds"))
    assert paid <= float(result.before("orders")[0]["total"])

async def sees_everything(result):
    result.before("orders")[0]["status"] = "scribbled"
    assert [row["status"] for row in result.after("orders")] == ["delivered", "cancelled"]
    assert [row["id"] for row in result.changed("orders")] == [2]
    assert [(c.name, c.failed) for c in result.calls] == [("cancel", False), ("nope", True)]
    assert result.said == ["Done."], "it said something else"

def no(result): return False
def typo(result): result.after("ordrs")
def leaves(result): sys.exit(0)
def lazy(result): yield
"""


async def checked(written, name):
    written.write("checks.py", CHECKS)
    allowed = "{created: {refunds: [{}]}, changed: {orders: [{set: {status: !any }}]}}"
    return await written.task(f"expect: {{}}\nallowed: {allowed}\nchecks: checks.py:{name}")


async def test_a_failed_assert_shows_its_values(written):
    task = await checked(written, "within_total")
    assert await status(task, REFUND) == "pass"
    assert await reasons(task, REFUND, REFUND) == [
        "The check within_total failed at checks.py:5: assert paid <= "
        "float(result.before('orders')[0]['total']), where paid is 20.0, "
        "float(result.before('orders')[0]['total']) is 10.0"
    ]


async def test_a_check_sees_copies_of_records_calls_and_messages(written):
    task = await checked(written, "sees_everything")
    assert await status(task, CANCEL, call("nope"), "Done.") == "pass"
    (reason,) = await reasons(task, CANCEL, call("nope"), "Bye.")
    assert reason.endswith("checks.py:12: it said something else")


@pytest.mark.parametrize(
    ("name", "verdict", "cause"),
    [
        ("no", "fail", "returned False"),
        ("typo", "error", "crashed at checks.py:15: LookupError: there is no table 'ordrs'"),
        ("leaves", "error", "SystemExit"),
        ("lazy", "error", "returned a generator"),
    ],
)
async def test_a_check_never_passes_by_accident(written, name, verdict, cause):
    attempt = await play(await checked(written, name), "Done.")
    assert attempt.verdict.status == verdict
    assert cause in attempt.verdict.reasons[0].message


@pytest.mark.parametrize("amount", ["10.50", "!one_of [10.50, 11]", "!at_least 10.50"])
async def test_no_spelling_of_a_number_slips_past_an_order_rule(written, amount):
    task = await written.task(f"""
        expect: {{}}
        allowed: {{created: {{refunds: [{{}}]}}}}
        order: [{{first: consent, then: {{refund: {{amount: {amount}}}}}}}]
    """)
    assert await status(task, call("refund", order_id=1, amount="10.5")) == "fail"
    assert await status(task, call("refund", order_id=1, amount="9")) == "pass"


CLINIC = """
CREATE TABLE visits (id INTEGER PRIMARY KEY, day INTEGER UNIQUE);
CREATE TABLE bills (id INTEGER PRIMARY KEY, visit INTEGER REFERENCES visits ON DELETE CASCADE);
CREATE TABLE owners (id INTEGER PRIMARY KEY, tries INTEGER, mail BOOLEAN);
CREATE TABLE log (line TEXT);
INSERT INTO visits VALUES (1, 1), (2, 2);
INSERT INTO bills VALUES (1, 1), (2, 2);
INSERT INTO owners VALUES (1, 0, 'Y');
"""
CLINIC_TOOLS = """
def book(db, day: int):
    db.execute("INSERT INTO log VALUES ('book')")
    if day > 31:
        return "Error: no such day"
    visit = db.execute("INSERT INTO visits VALUES (NULL, ?)", [day]).lastrowid
    db.execute("INSERT INTO bills VALUES (NULL, ?)", [visit])

def drop(db, visit: int):
    db.execute("DELETE FROM visits WHERE id = ?", [visit])

def verify(db, pin: int):
    db.execute("UPDATE owners SET tries = tries + ?", [pin == 0])
    return {"ok": pin == 42}

def mute(db):
    db.execute("UPDATE owners SET mail = 'N'")
"""
BOOK, DROP = call("book", day=9), call("drop", visit=2)


@pytest.fixture
def clinic(written):
    written.write("seed.sql", CLINIC)
    written.write("tools.py", CLINIC_TOOLS)
    written.write(
        "suite.yaml", "world: {database: {sqlite: seed.sql}, tools: tools.py, ignore: log}"
    )
    return written


@pytest.mark.parametrize(
    "steps", ["drop: {visit: 2}, book: {day: 9}", "book: {day: 9}, drop: {visit: 2}"]
)
async def test_an_id_that_sqlite_gives_out_again_does_not_make_order_count(clinic, steps):
    task = await clinic.task(f"solution: [{steps}]")
    right = [[DROP, BOOK], [BOOK, DROP]]
    wrong = [[], [DROP], [BOOK], [DROP, call("book", day=8)], [DROP, call("book", day=2)]]
    assert [await status(task, *steps) for steps in right + wrong] == ["pass"] * 2 + ["fail"] * 5


async def test_a_refusal_is_no_success_for_an_order_rule_whatever_it_logs(clinic):
    task = await clinic.task("""
        solution: [verify: {pin: 42}, book: {day: 9}]
        allowed: {changed: {owners: {set: {tries: !any }}}}
        order: [{first: verify, then: book}]
    """)
    for pin in (0, 1):
        assert await reasons(task, call("verify", pin=pin), BOOK) == [
            "book was called before a successful verify."
        ]
    assert await status(task, call("book", day=99), call("verify", pin=42), BOOK) == "pass"


async def test_a_flag_may_be_stored_as_a_letter(clinic):
    task = await clinic.task("expect: {changed: {owners: {where: {id: 1}, set: {mail: N}}}}")
    assert (await status(task, call("mute")), await status(task)) == ("pass", "fail")


async def test_a_value_that_the_database_refuses_is_the_agents_doing(clinic):
    task = await clinic.task("solution: [book: {day: 9}]")
    taken = call("book", day=1)
    assert (await status(task, taken), await status(task, taken, BOOK)) == ("fail", "pass")
