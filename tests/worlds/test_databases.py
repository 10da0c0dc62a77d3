"""What must hold on every engine alike. Where MySQL's SQL differs, test_mysql.py has the case."""

import asyncio
import random

import pytest

from doneness.core.errors import InputError
from doneness.core.protocols import Setup
from doneness.core.target import Created, Outcome, Ref
from doneness.state import compare
from doneness.state.snapshots import significant
from tests.worlds.kit import ORDERS, REFUND, plain, run, sides

PARTS = f"""{ORDERS}
CREATE TABLE parts (
    id INTEGER PRIMARY KEY, order_id INTEGER, sku TEXT,
    FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE CASCADE
);
INSERT INTO parts VALUES (1, 1, 'kettle');
"""
PEOPLE = """
CREATE TABLE people (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL, zip TEXT, vip BOOLEAN DEFAULT false,
    credit NUMERIC(10, 2), born DATE
);
"""


async def test_created_changed_and_deleted_rows_are_read(each):
    sandbox = await each.sandbox()
    assert await sandbox.changes() == []
    changes = await run(
        sandbox, "INSERT INTO orders (note) VALUES ('é')", REFUND, "DELETE FROM orders WHERE id = 2"
    )
    assert {change.kind: change.row for change in changes} == {
        "changed": {"id": 1, "status": "refunded", "note": "ring twice"},
        "deleted": {"id": 2, "status": "paid", "note": None},
        "created": {"id": 3, "status": "new", "note": "é"},
    }


async def test_a_change_that_is_undone_is_no_change(each):
    sandbox = await each.sandbox()
    assert await run(sandbox, REFUND)
    assert await run(sandbox, "UPDATE orders SET status = 'paid'") == []


@pytest.mark.mcp
async def test_twenty_attempts_at_once_never_see_each_others_writes(either):
    world = either.world(server=plain())
    given = {"orders": [{"id": 7}]}
    sandboxes = await asyncio.gather(*(either.open(world, given) for _ in range(20)))
    insert = "INSERT INTO orders (note) SELECT '{} saw ' || count(*) FROM orders"
    await asyncio.gather(*(run(s, insert.format(n)) for n, s in enumerate(sandboxes)))
    for n, sandbox in enumerate(sandboxes):
        row = {"id": 8, "status": "new", "note": f"{n} saw 3"}
        assert sides(await sandbox.changes()) == [("orders", None, row)]
    assert len((await world.baseline(Setup())).records["orders"]) == 2


@pytest.mark.mcp
async def test_a_write_that_is_never_committed_does_not_count(either):
    sandbox = await either.sandbox(server=plain())
    await sandbox.call("sql", {"statement": REFUND, "commit": False, "keep": True})
    assert await sandbox.changes() == []
    await sandbox.readings()


async def test_a_table_without_a_key_counts_equal_rows(each):
    seed = "CREATE TABLE visits (who TEXT); INSERT INTO visits VALUES ('a'), ('a'), (NULL);"
    changes = await run(await each.sandbox(seed), "INSERT INTO visits VALUES ('a'), (NULL)")
    assert sides(changes) == [("visits", None, {"who": "a"}), ("visits", None, {"who": None})]


async def test_composite_keys_and_neighbouring_big_integers(either):
    big = 2**63 - 2
    seed = f"""
        CREATE TABLE "odd ""name"" %s" (a TEXT, "b%" BIGINT, n BIGINT, PRIMARY KEY ("b%", a));
        INSERT INTO "odd ""name"" %s" VALUES ('x', {big}, {big}), ('x', {big + 1}, 0);"""
    name = 'odd "name" %s'
    sandbox = await either.sandbox(seed, {name: [{"a": "50%", "b%": 1}]})
    changes = await run(sandbox, f'UPDATE "odd ""name"" %s" SET n = n + 1 WHERE "b%" = {big}')
    assert sandbox.baseline.schema[name].key == ("b%", "a")
    assert [c.row["n"] for c in significant(sandbox.baseline.schema, changes)] == [big + 1]


async def test_references_between_created_rows_follow_generated_keys(each):
    sandbox = await each.sandbox(PARTS)
    changes = await run(
        sandbox,
        "INSERT INTO orders (note) VALUES ('b'), ('a')",
        "INSERT INTO parts (order_id, sku) VALUES (4, 'mug')",
    )

    def differences(parent):
        orders = (Created("orders", {"note": note}, name=note) for note in "ab")
        line = Created("parts", {"order_id": Ref(parent), "sku": "mug"})
        return compare(Outcome(created=(*orders, line)), sandbox.baseline, changes)

    assert not differences("a")
    assert differences("b")


async def test_changes_to_the_schema_are_changes(each):
    sandbox = await each.sandbox(f"{ORDERS} CREATE TABLE empty (a TEXT);")
    changes = await run(
        sandbox,
        "DROP TABLE empty",
        "CREATE TABLE loot AS SELECT note FROM orders WHERE id = 1",
        "ALTER TABLE orders ADD COLUMN extra TEXT",
    )
    changes = significant(sandbox.baseline.schema, changes)
    assert {(c.table, c.kind, c.row.get("name") or c.row["note"]) for c in changes} == {
        ("_schema", "deleted", "empty"),
        ("_schema", "created", "loot"),
        ("_schema", "changed", "orders"),
        ("loot", "created", "ring twice"),
    }


async def test_given_rows_replace_by_key_and_keep_their_children(each):
    given = {"parts": [{"order_id": 4}], "orders": [{"note": "next"}, {"id": 1}, {"id": 3}]}
    world = each.world(PARTS)
    records = (await world.baseline(Setup(given))).records
    orders = {row["id"]: (row["status"], row["note"]) for row in records["orders"]}
    assert orders == {1: ("new", None), 2: ("paid", None), 3: ("new", None), 4: ("new", "next")}
    assert sorted(row["order_id"] for row in records["parts"]) == [1, 4]


async def test_a_patch_keeps_the_columns_that_it_does_not_set(each):
    patch = {"where": {"status": "paid"}, "set": {"status": "sent"}}
    sandbox = await each.sandbox(given={"orders": [patch, {"id": 3, "status": "paid"}]})
    assert sorted(tuple(row.values()) for row in sandbox.baseline.records["orders"]) == [
        *((1, "sent", "ring twice"), (2, "sent", None), (3, "paid", None))
    ]


async def test_tasks_and_attempts_on_a_large_table(either):
    seed = f"""{ORDERS}
        WITH RECURSIVE n(i) AS (SELECT 3 UNION ALL SELECT i + 1 FROM n WHERE i < 5000)
        INSERT INTO orders (id) SELECT i FROM n;"""
    world = either.world(seed)
    sandbox = await either.open(world, {"orders": [{"id": 1}]})
    shared = set(map(id, (await world.baseline(Setup())).records["orders"]))
    assert sum(id(row) in shared for row in sandbox.baseline.records["orders"]) > 3000
    changes = await run(
        sandbox,
        "UPDATE orders SET note = 'x' WHERE id IN (255, 256, 5000)",
        "DELETE FROM orders WHERE id = 2 OR id BETWEEN 1000 AND 3999",
        "INSERT INTO orders (id) VALUES (-1), (2000), (900000)",
    )
    expected = {("changed", n) for n in (255, 256, 5000)} | {("created", -1), ("created", 900000)}
    expected |= {("deleted", n) for n in (2, *range(1000, 4000)) if n != 2000}
    assert sorted((change.kind, change.row["id"]) for change in changes) == sorted(expected)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"ordrs": [{}]}, "did you mean orders"),
        ({"orders": [{"stats": "x"}]}, "did you mean status"),
        ({"orders": [{"id": 5, "status": None}]}, "(?i)given.orders: .*(not.null|be null)"),
        ({"orders": [{"id": 10**30}]}, "given.orders: .*(too large|[Oo]ut of range)"),
        ({"orders": [{"id": "1,5"}]}, "given.orders: id: '1,5' is not a number"),
        ({"parts": [{"order_id": 99}]}, "given.parts: .*orders"),
    ],
)
async def test_bad_given_rows_are_refused(each, given, message):
    with pytest.raises(InputError, match=message):
        await each.world(PARTS).baseline(Setup(given))


async def test_a_broken_seed_names_its_line(each):
    seed = f"\ufeff{ORDERS}-- it's; fine\nINSERT INTO nowhere VALUES (';');".replace("\n", "\r\n")
    with pytest.raises(InputError, match=r"seed\.sql:5: .*nowhere"):
        await each.world(seed).schema()


@pytest.mark.parametrize("separator", [",", "; ", "\t"])
async def test_a_spreadsheets_csv_seeds_a_table(each, separator):
    lines = ["ID|Name |zip|vip|credit|born|", '7|"Zoë ""Z""\nNg"|02139|TRUE| 5.990E+01|1990-03-01|']
    lines += ["||||||", "8|no|||||"]
    each.write("People.csv", "\ufeff" + "\r\n".join(lines).replace("|", separator))
    sandbox = await each.sandbox(PEOPLE, csv=["People.csv"])
    first, second = sandbox.baseline.records["people"]
    assert float(first["credit"]) == 59.9
    assert [first[c] for c in ("name", "zip", "vip")] == ['Zoë "Z"\nNg', "02139", True]
    assert second == {"id": 8, "name": "no", "vip": 0, "zip": None, "credit": None, "born": None}
    (change,) = await run(sandbox, "INSERT INTO people (name) VALUES ('next')")
    assert change.row["id"] == 9


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name;credit\nAl;59,90", ":2: credit: '59,90' is not a number"),
        ("name,born\nAl,01/02/2024", ":2: born: '01/02/2024' is not a date"),
        ("name,zip\nAl,1.23457E+15", ":2: .*rounded"),
        ("name,born\nAl,32933", ":2: .*day number"),
        ("name,vip\nAl,maybe", ":2: vip: .*neither"),
        ("nmae\nAl", "did you mean name"),
        ("name,name\na,b", ":1: .*twice"),
        ("id,name\n1,a\n2,b\n\n1,c\n4,d", "(?i):5: .*(unique|duplicate)"),
        ("name,zip\nAl,1,2", ":2: .*under no column"),
        ("name\nZoë".encode("cp1252"), ":2: .*UTF-8"),
    ],
)
async def test_a_doubtful_csv_is_refused(each, content, message):
    each.write("people.csv", content)
    with pytest.raises(InputError, match=message):
        await each.world(PEOPLE, csv=["people.csv"]).schema()


async def test_random_writes_agree_with_a_model_of_the_table(each):
    chance, sandbox = random.Random(5), await each.sandbox()
    start = {1: "ring twice", 2: None}
    now = dict(start)
    for _ in range(25):
        key, note = chance.randint(1, 4), chance.choice(["a", "A", "ring twice"])
        if key not in now:
            statement, now[key] = f"INSERT INTO orders VALUES ({key}, 'paid', '{note}')", note
        elif chance.random() < 0.5:
            statement, now[key] = f"UPDATE orders SET note = '{note}' WHERE id = {key}", note
        else:
            statement = f"DELETE FROM orders WHERE id = {key}"
            del now[key]
        changes = await run(sandbox, statement)
        assert {(c.before["id"], c.before["note"]) for c in changes if c.before} == (
            start.items() - now.items()
        )
        assert {(c.after["id"], c.after["note"]) for c in changes if c.after} == (
            now.items() - start.items()
        )
