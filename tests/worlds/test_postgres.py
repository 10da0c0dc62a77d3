import os
import secrets
import shutil
import subprocess
import tempfile

import pytest

from doneness.core.errors import HarnessError, InputError
from doneness.core.protocols import Setup
from doneness.state.snapshots import changed_columns
from doneness.system import reserved_port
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


@pytest.fixture
async def modest(postgres, admin, postgres_url):
    """The name of a role with CREATEDB and no more, which the bench then uses."""
    role = f"modest_{secrets.token_hex(4)}"
    if admin.info.parameter_status("is_superuser") != "on":
        pytest.skip("making a role takes a superuser")
    admin.execute(f"CREATE ROLE {role} LOGIN CREATEDB PASSWORD 'modest-password'")
    postgres.database["postgres"] = psycopg.conninfo.make_conninfo(
        postgres_url, user=role, password="modest-password"
    )
    yield role
    await postgres.close()
    admin.execute(f"DROP ROLE {role}")


DUMP = """\
-- PostgreSQL database dump
\\restrict abc
SET transaction_timeout = 0;
SET client_encoding = 'LATIN1';
SET default_tablespace = fast;
ALTER TABLE ONLY public.orders DROP CONSTRAINT orders_pkey;
DROP TABLE public.orders;
ALTER DATABASE shop SET search_path TO 'shop', 'public';
CREATE SCHEMA public;
CREATE OR REPLACE PROCEDURAL LANGUAGE plpgsql;
COMMENT ON EXTENSION plpgsql IS 'PL/pgSQL';
SET SESSION AUTHORIZATION 'absent';
BEGIN;
CREATE TABLE public.orders (id int PRIMARY KEY, note text);
ALTER TABLE public.orders OWNER TO absent;
CREATE TABLE public.lines (order_id int REFERENCES public.orders);
ALTER TABLE public.lines OWNER TO pg_monitor;
COMMIT;
CREATE VIEW public."a,b" AS SELECT 1;
ALTER TABLE public."a,b" OWNER TO absent;
SELECT pg_catalog.lo_unlink('16627');
CREATE FUNCTION public.sum_of(a int, b int) RETURNS int LANGUAGE sql AS 'SELECT a + b';
ALTER FUNCTION public.sum_of(a int, b int) OWNER TO "Ab sent";
ALTER TABLE public.lines DISABLE TRIGGER ALL;
INSERT INTO public.lines VALUES (1);
ALTER TABLE public.lines ENABLE TRIGGER ALL;
INSERT INTO public.orders VALUES (1, 'Zoë');
CREATE POLICY mine ON public.orders TO absent USING (false);
ALTER TABLE public.orders ENABLE ROW LEVEL SECURITY;
CREATE PUBLICATION everything FOR ALL TABLES;
GRANT SELECT,MAINTAIN ON TABLE public.orders TO pg_monitor;
GRANT SELECT ON TABLE public.orders TO absent;
ALTER DEFAULT PRIVILEGES FOR ROLE pg_monitor GRANT SELECT ON TABLES TO PUBLIC;
\\unrestrict abc
"""


async def test_a_dump_from_another_server_loads_without_a_superuser(postgres, modest):
    sandbox = await postgres.sandbox(DUMP)
    assert sandbox.baseline.records["orders"] == [{"id": 1, "note": "Zoë"}]
    assert sandbox.baseline.records["lines"] == [{"order_id": 1}]
    refused = await sandbox.call("sql", {"statement": "INSERT INTO lines VALUES (2)"})
    assert "violates foreign key" in refused.text
    assert "shop, public" in (await sandbox.call("sql", {"statement": "SHOW search_path"})).text


@pytest.mark.parametrize(
    ("seed", "message"),
    [
        (f"{ORDERS}GRANT ALL ON ordrs TO PUBLIC;", 'seed.sql:4: relation "ordrs"'),
        (f"{ORDERS}DROP TABLE ordrs;", 'seed.sql:4: table "ordrs"'),
        (f"{ORDERS}CREATE EXTENSION file_fdw;", "name that database as `template`"),
        (
            f"{ORDERS}ALTER TABLE orders ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY",
            "BYPASS",
        ),
        ("PGDMP\x01\x00", "pg_restore -f seed.sql"),
    ],
)
async def test_what_cannot_be_passed_over_is_refused(postgres, modest, seed, message):
    with pytest.raises((InputError, HarnessError), match=message):
        await postgres.world(seed).schema()


async def test_each_missing_right_has_its_remedy(postgres, admin, theirs, modest):
    database = {"postgres": postgres.database["postgres"], "template": theirs[0]}
    with pytest.raises(InputError, match=r"may not copy .* IS_TEMPLATE true"):
        await postgres.world(database=database).schema()
    admin.execute(f"ALTER DATABASE {theirs[0]} IS_TEMPLATE true")
    try:
        with pytest.raises(HarnessError, match="Connect as the role that owns the tables"):
            await postgres.world(database=database).schema()
    finally:
        admin.execute(f"ALTER DATABASE {theirs[0]} IS_TEMPLATE false")
    admin.execute(f"ALTER ROLE {modest} NOCREATEDB")
    with pytest.raises(InputError, match=f'ALTER ROLE "{modest}" CREATEDB'):
        await postgres.world().schema()


async def test_a_pooler_is_named(postgres, postgres_url):
    program = shutil.which("pgbouncer") or pytest.skip("PgBouncer is not installed")
    parts = psycopg.conninfo.conninfo_to_dict(postgres_url)
    with reserved_port() as port, tempfile.NamedTemporaryFile("w") as settings:
        target = " ".join(f"{name}={value}" for name, value in parts.items())
        settings.write(f"[databases]\nshop = {target}\n[pgbouncer]\nauth_type = any\n")
        settings.write(f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n")
        settings.flush()
        user = "nobody" if os.getuid() == 0 else None
        shutil.chown(settings.name, user or os.getuid())
        with subprocess.Popen(
            [program, settings.name], user=user, stderr=subprocess.PIPE
        ) as pooler:
            try:
                assert any(b"process up" in line for line in pooler.stderr)
                postgres.database["postgres"] = (
                    f"postgresql://{parts['user']}@127.0.0.1:{port}/shop"
                )
                with pytest.raises(HarnessError, match="host and port of PostgreSQL itself"):
                    await postgres.world().schema()
                await postgres.close()
            finally:
                pooler.kill()


async def test_children_are_read_through_their_parent_unless_they_add_a_column(postgres):
    seed = """
        CREATE TABLE fees (id int PRIMARY KEY, amount int);
        CREATE TABLE fees_2026 () INHERITS (fees);
        CREATE TABLE fees_2026_01 () INHERITS (fees_2026);
        CREATE TABLE "Late fees" (days int) INHERITS (fees);
        INSERT INTO fees_2026 VALUES (1, 10); INSERT INTO "Late fees" VALUES (1, 20, 3);
    """
    sandbox = await postgres.sandbox(seed, {"fees": [{"id": 1, "amount": 11}]})
    assert set(sandbox.baseline.schema) == {"fees", "Late fees", "_schema"}
    assert sandbox.baseline.records["fees"] == [{"id": 1, "amount": 11}]
    changes = await run(
        sandbox, "INSERT INTO fees_2026_01 VALUES (2, 5)", 'UPDATE "Late fees" SET days = 4'
    )
    assert [(change.table, change.after) for change in changes if change.after] == [
        ("Late fees", {"id": 1, "amount": 20, "days": 4}),
        ("fees", {"id": 2, "amount": 5}),
    ]
