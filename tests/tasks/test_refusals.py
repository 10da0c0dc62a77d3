"""Bad tasks are refused before any agent runs, with the file, the line and the cause."""

import pytest
from click.testing import CliRunner

from doneness.cli import main
from doneness.core.errors import InputError
from doneness.core.messages import is_error
from doneness.suites import yaml as yaml_suites
from tests.support.written_suite import USER, WORLD, Written, call, status

OK = "expect: {}\n"


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("id: t\nexpcet: {}", 2, "there is no key 'expcet'; did you mean expect?"),
        (OK + "user:\n  opnes: Hi", 3, "user: there is no key 'opnes'; did you mean opens?"),
        ("expect:\n  changd: {}", 2, "did you mean changed?"),
        ("expect:\n  changed:\n    orders:\n    - {were: {}, set: {}}", 4, "did you mean where?"),
        ("id: t", 1, "checks nothing"),
        ("rubrics: [Is it kind?]", 1, "checks nothing"),
        ("expect:\nsolution: [cancel: {order_id: 2}]", 1, "write it out: expect: {}"),
        ("expect: []", 1, "lists no outcome"),
        ("id: t\nsolution: [get_order: {order_id: 1}]", 2, "add the line:  expect: {}"),
        ("expect:\n  created:\n    ordrs: [{id: 1}]", 3, "no table 'ordrs'; did you mean orders?"),
        ("expect:\n  created:\n    cases:\n    - topik: a", 4, "did you mean topic?"),
        ("expect:\n  deleted:\n    orders:\n    - where: {id: 9}", 4, "no starting row of orders"),
        ("expect:\n  created:\n    notes: [{case_id: !ref x}]", 3, "there is no new row 'x'"),
        ("expect:\n  effects:\n    cases: [{}]", 3, "there is no side effect 'cases'"),
        ("expect:\n  created:\n    refunds: [{amount: $5}]", 3, "'$5' is not a number"),
        ("expect:\n  created:\n    cases: [{topic: true}]", 3, "put true or false in quotes"),
        ("expect:\n  created:\n    cases: [{topic: !got a}]", 3, "!got belongs in a solution"),
        (OK + "allowed:\n  created: {case: [{}]}", 3, "did you mean cases?"),
        (OK + "given:\n  order: [{id: 1}]", 3, "did you mean orders?"),
        (OK + "given:\n  orders:\n  - {id: 5}\n  - {due: 01/02/2026}", 5, "is not a date"),
        (OK + "given:\n  orders: [{id: !any }]", 3, "a tag cannot stand here"),
        (OK + "given:\n  orders: [{id: 5, customer_id: 99}]", 3, "points to no row of customers"),
        (OK + "given:\n  orders: sed.sql", 3, "did you mean seed.sql?"),
        (OK + "order: [{first: consent, then: cancle}]", 2, "did you mean cancel?"),
        (OK + "order: [{first: concent, then: cancel}]", 2, "did you mean consent?"),
        (OK + "order: [{first: consent, then: {cancel: {order: 1}}}]", 2, "mean order_id?"),
        (OK + "order: [{first: consent, then: [a, b]}]", 2, "name one tool"),
        (OK + "faults: [outtage]", 2, "did you mean outage?"),
        (OK + "faults: [outage:refnd]", 2, "did you mean refund?"),
        (OK + "now: tomorrow", 2, "ISO date"),
        (OK + "limits: {calls: many}", 2, "limits.calls: this must be a whole number"),
        (OK + "says: ['']", 2, "must not be empty"),
        (OK + "rubrics:\n- Does it say: sorry?", 3, "text that holds ': ' needs quotes"),
        (OK + "checks: check.py:a", 2, "there is no file 'check.py'"),
        (OK + "checks: tools.py", 2, "file.py:function"),
        (OK + "checks: tools.py:cancle", 2, "did you mean cancel?"),
        (OK + "checks: tools.py:cancel", 2, "a function of one argument"),
        (OK + "user:\n  opens: a\n  script: [{when: consent, say: b}]", 4, "agrees: true or"),
        (OK + "user:\n  opens: a\n  script: [{when: consnt, say: b}]", 4, "did you mean consent?"),
        (OK + "history: [get_order: {order_id: 1}]", 2, "a call with its reply"),
        ("solution:\n- say: a\n- refnd: {}", 3, "did you mean refund?"),
        ("solution:\n- cancel:\n    order: 2", 3, "did you mean order_id?"),
        ("solution:\n- cancel: {order_id: 2}\n  say: Done.", 2, "one call or one message"),
        ("solution:\n- cancel: {order_id: !any }", 2, "matchers belong under expect"),
        ("solution:\n- cancel: {order_id: !got x.id}", 2, "there is no earlier step 'x'"),
        (
            "solution:\n- {open_case: {topic: a}, as: x}\n- cancel: {order_id: !got x.id}",
            3,
            'finds no id in the reply to x: {"case": {"id": 1}}',
        ),
        (
            "solution:\n- cancel: {order_id: 1}\n- refund: {order_id: 2, amount: 1}",
            3,
            "task t is invalid: step 2 of the solution (refund) failed: Error: only a delivered",
        ),
        (OK + "solution:\n- get_order: {order_id: 99}", 3, "step 1 of the solution (get_order)"),
        (OK + "solution:\n- complain: {how: text}", 3, "failed: Error: no such order"),
        (OK + "solution:\n- complain: {how: json}", 3, "add to the step:  fails: true"),
        ("solution:\n- {cancel: {order_id: 2}, fails: true}", 2, "meant to fail, but succeeded"),
    ],
)
async def test_a_bad_task(written, text, line, cause):
    refusal = await written.refusal(text)
    assert refusal.startswith(f"tasks/t.yaml:{line}: ")
    assert cause in refusal.partition("\n\n")[0]


async def test_a_bad_cell_is_named_by_its_line_in_the_sheet(written):
    written.write("rows.csv", 'id,customer_id\n4,7\n5,"7,5"\n')
    assert (await written.refusal(OK + "given: {orders: rows.csv}")).startswith("rows.csv:3: ")


def printed(refusal, key):
    return next(line for line in refusal.splitlines() if line.startswith(f"  {key}: "))


PROSE = "solution: [refund: {order_id: 1, amount: 10, reason: It arrived in pieces}]\n"


@pytest.mark.parametrize("expect", ["", "expect: {created: {refunds: [{order_id: 1}]}}"])
async def test_a_sentence_is_refused_until_the_printed_line_is_added(written, expect):
    written.add_to_world("ignore: notes.body")
    refusal = await written.refusal(PROSE + expect)
    assert 'refunds.reason is a sentence, which an agent may word otherwise ("It arr' in refusal
    assert printed(refusal, "ignore") == '  ignore: ["notes.body", "refunds.reason"]'
    reworded = call("refund", order_id=1, amount="10", reason="It was broken.")

    written.add_to_world(printed(refusal, "ignore"))
    assert await status(await written.task(PROSE + expect), reworded) == "pass"
    written.write("suite.yaml", WORLD.partition("  types")[0] + printed(refusal, "types"))
    assert await status(await written.task(PROSE + expect), reworded) == "fail"


async def test_words_that_the_user_dictates_are_no_prose(written):
    task = await written.task("""
        user: {opens: Hello., knows: {address: 12 Upper High Street}}
        solution: [edit: {zip: 12 Upper High Street}]
    """)
    assert await status(task, call("edit", zip="12 Upper High Street")) == "pass"
    assert await status(task, call("edit", zip="13 Upper High Street")) == "fail"


@pytest.mark.parametrize(
    ("kind", "cause", "line"),
    [
        ("today", "vouchers.made holds the present time", "ignore"),
        ("epoch", "vouchers.made ", "ignore"),
        ("later", "vouchers.made differs between two replays", "ignore"),
        ("random", "vouchers.code differs between two replays", "generated"),
    ],
)
async def test_the_clock_and_chance_are_refused_likewise(written, kind, cause, line):
    text = f"solution: [voucher: {{kind: {kind}}}]"
    refusal = await written.refusal(text)
    assert cause in refusal
    written.add_to_world(printed(refusal, line))
    task = await written.task(text)
    assert (await status(task, call("voucher", kind=kind)), await status(task)) == ("pass", "fail")


async def test_a_made_up_id_in_another_row_is_followed_and_not_ignored(written):
    text = "solution: [{voucher: {kind: random}, as: v}, open_case: {topic: !got v.code}]"
    refusal = await written.refusal(text)
    assert printed(refusal, "references") == '  references: {"cases.topic": "vouchers.code"}'
    written.add_to_world(printed(refusal, "references") + "\n" + printed(refusal, "generated"))
    task = await written.task(text)
    assert await status(task, *task.solution) == "pass"
    assert await status(task, task.solution[0], call("open_case", topic="x")) == "fail"


@pytest.mark.parametrize(
    ("suite", "cause"),
    [
        (
            WORLD + "  ignor: a",
            "suite.yaml:7: world: there is no key 'ignor'; did you mean ignore?",
        ),
        (WORLD + "  server: {comand: [a]}", "suite.yaml:7: .* did you mean command?"),
        (WORLD.replace("money", "mony"), "suite.yaml:6: .* did you mean money?"),
        (WORLD + "policy: polcy.md", "suite.yaml:7: there is no file 'polcy.md'"),
        (WORLD + "tasks: task/*.yaml", "suite.yaml:7: no task file fits"),
        (WORLD + "tasks: []", "lists no task file"),
        ("name: x", "suite.yaml:1: the key 'world' is missing"),
        (OK + USER, "this is a task file"),
        ("just words", "must be keys with values"),
    ],
)
async def test_a_bad_suite(written, suite, cause):
    written.write("tasks/t.yaml", OK + USER)
    written.write("suite.yaml", suite)
    with pytest.raises(InputError, match=cause):
        yaml_suites.load(written.folder)


async def test_two_tasks_with_one_id(written):
    written.write("tasks/a.yaml", "id: t\n" + OK + USER)
    assert "is taken by the task at tasks/a.yaml:1" in await written.refusal(OK)


def test_errors_without_a_flag_are_told_from_data():
    errors = ["ERROR 404", "[error] no", "ValueError: x", "Error fetching it", '{"ok": false}']
    data = ["Error rate is low", "No error.", '{"error": null}', '{"id": 1, "error": "disk full"}']
    assert [text for text in errors + data if is_error(text)] == errors


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("expect: {}\nsolution: [cancel: {order_id: 2}]", []),
        ("expect: {}\nsolution: [say: I have handed you over.]", ["--strict"]),
    ],
    ids=["expect and solution disagree", "an idle agent passes"],
)
def test_what_only_the_audit_can_find(tmp_path, text, options):
    Written(tmp_path, None).write("tasks/t.yaml", USER + text)
    result = CliRunner().invoke(main, ["audit", str(tmp_path), *options], catch_exceptions=False)
    assert result.exit_code == 1, result.output
