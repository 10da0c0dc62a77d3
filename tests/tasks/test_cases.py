import pytest

import doneness
from doneness.core.errors import InputError
from tests.support.written_suite import SEED, call, status

TASK = """
id: refund
given:
  orders: [{where: {id: $order}, set: {status: delivered}}]
user:
  opens: Refund $$amount for order ${order}, please. I live in $zip and paid $5.
  knows: {zip: $zip}
expect:
  created:
    refunds: [{order_id: $order, amount: !between [$amount, $amount], reason: !contains $why}]
solution:
  - refund: {order_id: $order, amount: $amount, reason: $why}
"""
INLINE = """cases:
  - {id: late one, order: 1, amount: 10.00, zip: 02139, why: late}
  - {id: broken, order: 2, amount: 59.90, zip: 10115, why: broken}
"""
HEADER = "id,order,amount,zip,why\n"
CSV = HEADER + "late one,1,10.00,02139,late\nbroken,2,59.90,10115,broken\n"


def fingerprints(written, cases, sheet=CSV):
    written.write("cases.csv", sheet)
    written.write("tasks/t.yaml", TASK + cases)
    return {info.id: info.fingerprint for info in written.load().infos()}


async def test_each_case_is_a_task_with_its_own_target(written):
    fingerprints(written, INLINE)
    suite = written.load()
    assert {info.scenario for info in suite.infos()} == {"refund"}
    late, broken = await suite.task("refund-late-one"), await suite.task("refund-broken")
    assert late.user.opens == "Refund $10.00 for order 1, please. I live in 02139 and paid $5."
    right = call("refund", order_id=2, amount="59.9", reason="it is broken")
    assert [await status(task, right) for task in (late, broken)] == ["fail", "pass"]
    assert await status(broken, call("refund", order_id=2, amount="59.9", reason="late")) == "fail"


async def test_a_sheet_gives_the_same_tasks_and_an_edit_changes_only_its_own(written):
    inline = fingerprints(written, INLINE)
    excel = "\ufeff" + CSV.replace(",", ";").replace("\n", "\r\n") + ";;;;\r\n"
    assert inline == fingerprints(written, "cases: cases.csv", excel)
    edited = fingerprints(written, "cases: cases.csv", CSV.replace("59.90", "59.00"))
    assert [edited[name] == inline[name] for name in inline] == [True, False]


async def test_ids_and_cells_of_any_type(written):
    text = "{id: 'ask-$n', user: {opens: Hi.}, says: $told, expect: {}, cases: [%s]}"
    written.write("tasks/t.yaml", text % "{n: 7, told: [a, b]}, {n: x y, told: $c}")
    written.write("tasks/u.yaml", "{user: {opens: $a}, expect: {}, cases: [{a: Hi}, {a: Ho}]}")
    suite = written.load()
    assert [(info.id, info.scenario) for info in suite.infos()] == [
        *(("ask-7", "ask"), ("ask-x-y", "ask"), ("u-1", "u"), ("u-2", "u"))
    ]
    assert len((await suite.task("ask-7")).target.says) == 2


async def test_without_cases_a_dollar_sign_is_text(written):
    task = await written.task("expect: {created: {cases: [{topic: !contains $HOME}]}}")
    assert await status(task, call("open_case", topic="my $HOME")) == "pass"


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        (HEADER + "a,1,,1,late", r"t.yaml:5 \(for the case at .*cases.csv:2\).*'amount'.*is empty"),
        (HEADER + "a,1,ten,1,late", r"t.yaml:9 .*!between takes numbers"),
        (HEADER + "a,1,1,1,x\nb,1,1,1,x", r"cases.csv:3: this gives the same task as .*csv:2"),
        (HEADER + "a,1,1,1,x\na,2,1,1,x", r"the id 'refund-a' is taken"),
        (HEADER + "a,1,1,1.2E+15,x", r"cases.csv:2: .* a spreadsheet has rounded"),
        ((HEADER + "a,1,1.200,1,x").replace(",", ";"), r"cases.csv:2: .* thousands or decimals"),
        (HEADER, "cases has no row"),
    ],
)
async def test_a_bad_case_is_named(written, sheet, message):
    with pytest.raises(InputError, match=message):
        fingerprints(written, "cases: cases.csv", sheet)


async def test_cases_in_python():
    def cancel(db, order: int):
        db.execute("UPDATE orders SET status = 'gone' WHERE id = ?", [order])

    changed = {"where": {"id": "$n"}, "set": {"status": doneness.tag("contains", "$word")}}
    task = {"id": "c", "user": {"opens": "Hi."}, "expect": {"changed": {"orders": changed}}}
    task["cases"] = [{"n": 1, "word": "gone"}, {"n": 2, "word": "gone"}]
    world = {"sql": SEED, "tools": [cancel]}
    async with doneness.define_suite("s", world=world, tasks=[task]) as suite:
        assert await status(await suite.task("c-2"), call("cancel", order=2)) == "pass"


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("orders: {where: {id: 9}, set: {status: x}}", "given.orders: no seeded row has id=9"),
        ("orders: {where: {id: 1}, set: {id: 3}}", "cannot change the key id"),
        ("orders: {where: {id: 1}, set: {state: x}}", "no column of orders 'state'"),
        ("orders: {where: {id: 1}}", "the key 'set' is missing"),
        ("orders: {where: {id: 1}, set: {}}", "set names no column"),
        ("orders: {where: {id: 1}, set: {customer_id: 99}}", "points to no row of customers"),
        ("handoffs: {where: {}, set: {team: x}}", "world.keys"),
    ],
)
async def test_a_bad_patch_is_refused(written, entry, message):
    refusal = await written.refusal(f"expect: {{}}\ngiven:\n  {entry}")
    assert refusal.startswith("tasks/t.yaml:3: ") and message in refusal
