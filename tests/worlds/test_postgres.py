import subprocess

import pytest

from doneness.core.errors import HarnessError, InputError
from doneness.core.protocols import Setup
from doneness.state.snapshots import changed_columns
from tests.support.postgres import find_binaries
from tests.worlds.kit import ORDERS, REFUND, run

psycopg = pytest.importorskip("psycopg")

RICH = """
CREATE SCHEMA billing;
CREATE TYPE mood AS ENUM ('glad', 'sad');
CREATE DOMAIN cents AS numeric(30, 2) NOT NULL DEFAULT 0;
CREATE TABLE billing.invoices (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(), number int GENERATED ALWAYS AS IDENTITY,
    total cents, doubled numeric GENERATED ALWAYS AS (total * 2) STORED, due timestamptz,
    extra jsonb DEFAULT '{}', tags text[], scan bytea, feeling mood DEFAULT 'glad', ratio float8,
    code char(4), wait interval, made timestamptz DEFAULT now()
);
CREATE TABLE events (day date, what text) PARTITION BY RANGE (day);
CREATE TABLE events_all PARTITION OF events DEFAULT;
CREATE VIEW totals AS SELECT sum(total) FROM billing.invoices;
/* A comment /* within; */ another; */
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $body$
BEGIN INSERT INTO public.events VALUES ('2025-01-01', E'it\\'s; done'); RETURN new; END $body$;
CREATE FUNCTION one() RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; END;
CREATE TRIGGER noted AFTER UPDATE ON billing.invoices FOR EACH ROW EXECUTE FUNCTION note();
"""
INVOICE = {
    "id": "00000000-0000-4000-8000-000000000001",
    "number": 41,
    "total": "12345678901234567890.10",
    "due": "2025-03-01T10:00:00+02:00",
    "extra": {"lines": [1, None]},
    "tags": ["a,b", None],
    "scan": "00ff",
    "ratio": "NaN",
    "code": "ab",
    "wait": "36 hours",
}


@pytest.fixture
def admin(postgres_url):
    with psycopg.connect(postgres_url, autocommit=True) as connection:
        yield connection


@pytest.fixture
def theirs(admin, postgres_url):
    """The URL of a database that the harness did not create, named much like those it does."""
    name = "doneness_0123456789abcd_01234567_0"
    admin.execute(f"CREATE DATABASE {name}")
    url = f"{postgres_url.rpartition('/')[0]}/{name}"
    with psycopg.connect(url) as connection:
        connection.execute(ORDERS)
    yield name, url
    admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


def databases(admin):
    return {name for (name,) in admin.execute("SELECT datname FROM pg_database")}


def statuses(url):
    with psycopg.connect(url) as connection:
        return connection.execute("SELECT status FROM orders").fetchall()


async def test_what_real_schemas_hold(postgres):
    sandbox = await postgres.sandbox(RICH, {"billing.invoices": [INVOICE]})
    schema = sandbox.baseline.schema
    assert set(schema) == {"billing.invoices", "events", "_schema"}
    (row,) = sandbox.baseline.records["billing.invoices"]
    read = {"due": "2025-03-01T08:00:00+00:00", "wait": "PT36H", "feeling": "glad"}
    assert row.items() >= (INVOICE | read).items()
    columns = schema["billing.invoices"].columns
    assert [name for name in columns if columns[name].generated] == ["id", "number"]
    assert [columns[name].default for name in ("total", "extra", "feeling")] == ["0.00", {}, "glad"]
    assert columns["made"].computed

    edit, event = await run(sandbox, "UPDATE billing.invoices SET total = total + 0.01")
    assert changed_columns(schema[edit.table], edit.before, edit.after) == ["total"]
    assert (event.table, event.row["what"]) == ("events", "it's; done")
    changes = await run(sandbox, "INSERT INTO billing.invoices DEFAULT VALUES")
    assert sorted(c.row["number"] for c in changes if c.table != "events") == [41, 42]


async def test_truncate_and_rewrites_are_read(postgres):
    sandbox = await postgres.sandbox()
    with psycopg.connect(sandbox.placeholders["database"], autocommit=True) as connection:
        connection.execute("VACUUM (FULL, FREEZE)")
        connection.execute("SELECT nextval('orders_id_seq')")
    assert await sandbox.changes() == []
    assert [c.kind for c in await run(sandbox, "TRUNCATE orders")] == ["deleted", "deleted"]


async def test_a_delete_is_read_after_a_rewrite_has_moved_every_row(postgres):
    seed = "CREATE TABLE t (n int PRIMARY KEY); INSERT INTO t SELECT generate_series(1, 9000);"
    sandbox = await postgres.sandbox(seed)
    changes = await run(sandbox, "DELETE FROM t WHERE n = 5", "CLUSTER t USING t_pkey")
    assert [(change.kind, change.row) for change in changes] == [("deleted", {"n": 5})]


async def test_a_template_is_copied_and_left_alone(postgres, admin, theirs):
    name, url = theirs
    admin.execute(f"ALTER DATABASE {name} SET search_path = shop, public")
    before = databases(admin)
    world = postgres.world(database={"postgres": url, "template": name})
    sandbox = await postgres.open(world, {"orders": [{"id": 9}]})
    assert len(await run(sandbox, REFUND)) == 1
    assert "shop, public" in (await sandbox.call("sql", {"statement": "SHOW search_path"})).text
    await world.close()
    assert databases(admin) == before
    assert statuses(url) == [("paid",), ("paid",)]


async def test_a_template_in_use_is_named(postgres, theirs):
    name, url = theirs
    with (
        psycopg.connect(url),
        pytest.raises(HarnessError, match=f"cannot copy the database {name}"),
    ):
        await postgres.world(database={"postgres": url, "template": name}).schema()


async def test_a_dump_is_a_seed_and_never_reaches_the_database_it_names(postgres, admin, theirs):
    name, url = theirs
    binaries = find_binaries() or pytest.skip("pg_dump is not installed")
    dump = subprocess.check_output([binaries / "pg_dump", "--create", "--clean", url], text=True)
    assert f"DROP DATABASE {name}" in dump and "FROM stdin" in dump
    sandbox = await postgres.sandbox(f"{dump}\nUPDATE public.orders SET status = 'copied';")
    assert [tuple(row.values()) for row in sandbox.baseline.records["orders"]] == [
        (1, "copied", "ring twice"),
        (2, "copied", None),
    ]
    assert statuses(url) == [("paid",), ("paid",)]


@pytest.mark.parametrize(
    "statement",
    [
        "ALTER DATABASE {} RENAME TO other",
        "ALTER /**/ DATABASE {} RENAME TO other",
        "ALTER ROLE CURRENT_USER IN DATABASE {} SET search_path TO 'other'",
        "\\i {}.sql",
    ],
)
async def test_a_seed_that_reaches_outside_is_refused(postgres, admin, theirs, statement):
    with pytest.raises(InputError, match=r"seed\.sql:4: "):
        await postgres.world(f"{ORDERS}{statement.format(theirs[0])};").schema()
    assert theirs[0] in databases(admin)


async def test_a_wrong_password_is_not_repeated(bench, postgres_url, monkeypatch):
    port = psycopg.conninfo.conninfo_to_dict(postgres_url).get("port", 5432)
    monkeypatch.setenv("SHOP_URL", f"postgresql://nobody:hunter2-hunter2@127.0.0.1:{port}/postgres")
    world = bench.world(database={"postgres": "${SHOP_URL}", "seed": "seed.sql"})
    with pytest.raises(HarnessError, match="PostgreSQL failed while connecting") as raised:
        await world.baseline(Setup())
    assert "hunter2" not in str(raised.value)
