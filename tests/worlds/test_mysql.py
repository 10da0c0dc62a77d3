import asyncio
import random

import pytest

from doneness.core.errors import HarnessError, InputError
from doneness.core.protocols import Setup
from doneness.state import significant
from doneness.system import reserved_port
from tests.worlds.kit import REFUND, run, sides

SHOP = """
CREATE TABLE orders (id INT AUTO_INCREMENT PRIMARY KEY, status VARCHAR(9) NOT NULL DEFAULT 'new',
    note TEXT, CHECK (status <> 'bad'));
CREATE TABLE items (id INT AUTO_INCREMENT PRIMARY KEY, order_id INT,
    FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE CASCADE);
INSERT INTO orders VALUES (1, 'paid', 'ring twice'), (2, 'paid', NULL);
INSERT INTO items VALUES (1, 1);
"""
# Written as mysqldump words things. The database and one of its tables share a name.
DUMP = b"""/*M!999999\\- enable the sandbox mode */
-- MySQL dump 10.13
/*!40101 SET NAMES utf8mb4 */;
SET @@SESSION.SQL_LOG_BIN= 0;
SET @@GLOBAL.GTID_PURGED=/*!80000 '+'*/ 'x:1-5';
/*!40000 DROP DATABASE IF EXISTS `shop`*/;
CREATE DATABASE /*!32312 IF NOT EXISTS*/ `shop` /*!40100 DEFAULT CHARACTER SET latin1 */;
USE `shop`;
CREATE TABLE `shop` (`id` int PRIMARY KEY, `name` varchar(30) COLLATE utf8mb4_bin, `logo` blob);
CREATE TABLE `log` (`what` text) ENGINE=InnoDB; # it's; a comment
LOCK TABLES `shop` WRITE;
INSERT INTO `shop` VALUES (0,'shop.log; it\\'s -- Zo\xc3\xab',_binary '\xff\\0;');
UNLOCK TABLES;
DELIMITER ;;
/*!50003 CREATE*/ /*!50017 DEFINER=`gone`@`%`*/ /*!50003 TRIGGER `noted` AFTER UPDATE ON `shop`
FOR EACH ROW BEGIN INSERT INTO shop.log VALUES (shop.loud(NEW.name)); END */;;
CREATE DEFINER=`gone`@`%` FUNCTION `loud`(t text) RETURNS text DETERMINISTIC RETURN UPPER(t) ;;
/*!50106 CREATE*/ /*!50106 EVENT `e` ON SCHEDULE EVERY 1 SECOND DO DELETE FROM log */ ;;
DELIMITER ;
/*!50001 CREATE ALGORITHM=UNDEFINED */ /*!50013 DEFINER=`gone`@`%` SQL SECURITY DEFINER */
/*!50001 VIEW `z` AS select `shop`.`name` from `shop`.`shop` */;
CREATE VIEW a AS SELECT * FROM z;
GRANT ALL ON shop.* TO gone;
"""


@pytest.fixture
def admin(mysql_url):
    """With a database `shop`, which stands for a team's own."""
    from doneness.worlds.mysql.server import MysqlUrl

    with MysqlUrl(mysql_url, "").connect(several=True) as connection:
        connection.batch(["CREATE DATABASE shop", "USE shop", SHOP.strip().rstrip(";")])
        try:
            yield connection
            assert connection.rows("SELECT status FROM orders") == [("paid",), ("paid",)]
            assert len(connection.rows("SHOW TABLES")) == 2
            assert connection.rows("SHOW TRIGGERS") == []
        finally:
            connection.execute("DROP DATABASE shop")


async def test_rows_cascades_and_definitions_are_read(mysql):
    sandbox = await mysql.sandbox(SHOP)
    assert sandbox.baseline.schema["items"].columns["order_id"].references == "orders.id"
    assert await run(sandbox, REFUND, "UPDATE orders SET status = 'paid'") == []
    changes = await run(
        sandbox,
        "INSERT INTO orders (note) VALUES ('é😀')",
        "DELETE FROM orders WHERE id = 1",
        "UPDATE orders SET status = 'PAID' WHERE id = 2",
        "CREATE TABLE loot (a INT)",
        "CREATE EVENT later ON SCHEDULE EVERY 1 DAY DISABLE DO DELETE FROM orders",
    )
    assert {(c.table, c.kind, c.row.get("id") or c.row["name"]) for c in changes} == {
        *(("orders", "created", 3), ("orders", "deleted", 1), ("orders", "changed", 2)),
        *(("items", "deleted", 1), ("_schema", "created", "loot")),
        ("_schema", "created", "later"),
    }
    assert {"id": 3, "status": "new", "note": "é😀"} in [change.row for change in changes]


async def test_a_dump_is_a_seed_and_leaves_the_database_that_it_names_alone(mysql, admin):
    world = mysql.world()
    mysql.write("seed.sql", DUMP)
    sandbox = await mysql.open(world, {"log": [{"what": "given"}]})
    row = {"id": 0, "name": "shop.log; it's -- Zoë", "logo": "ff003b"}
    assert sandbox.baseline.records["shop"] == [row]
    changes = await run(sandbox, "UPDATE shop SET name = 'b'")
    assert [change.row for change in changes] == [{"what": "B"}, row | {"name": "b"}]
    assert (await sandbox.call("sql", {"statement": "SELECT * FROM a"})).text == '[{"name": "b"}]'
    assert await (await mysql.open(world)).changes() == []


@pytest.mark.parametrize(
    ("seed", "message"),
    [
        ("\n\nDELETE FROM shop.orders;", "seed.sql:3: a seed may touch only its own database"),
        ("CREATE TRIGGER shop.t AFTER DELETE ON shop.orders FOR EACH ROW DO 1;", "only its own"),
        ("CREATE TRIGGER t AFTER DELETE ON shop.orders FOR EACH ROW DO 1;", "wrong schema"),
        ("USE a;\nUSE b;", "seed.sql:2: the seeds name two databases"),
        ("\ufeff-- it's\r\nINSERT INTO nowhere VALUES (';');", "seed.sql:2: .*nowhere"),
    ],
)
async def test_a_bad_seed_names_its_line(mysql, admin, seed, message):
    with pytest.raises(InputError, match=message):
        await mysql.world(seed).schema()


async def test_twenty_attempts_at_once_reach_neither_each_other_nor_the_template(mysql, admin):
    mysql.database = {"mysql": mysql.database["mysql"], "template": "shop"}
    world = mysql.world()
    sandboxes = await asyncio.gather(*(mysql.open(world) for _ in range(20)))
    insert = "INSERT INTO orders (note) SELECT CONCAT('{} saw ', count(*)) FROM orders"
    await asyncio.gather(*(run(s, insert.format(n)) for n, s in enumerate(sandboxes)))
    for other in ("shop", sandboxes[1].placeholders["database_name"]):
        with pytest.raises(HarnessError, match="denied"):
            await sandboxes[0].call("sql", {"statement": f"DELETE FROM {other}.orders"})
    for n, sandbox in enumerate(sandboxes):
        row = {"id": 3, "status": "new", "note": f"{n} saw 2"}
        assert sides(await sandbox.changes()) == [("orders", None, row)]


async def test_every_type_is_read_exactly_and_defaults_are_known(mysql):
    seed = r"""CREATE TABLE `o``d %s` (
        k BINARY(2) PRIMARY KEY, a CHAR(5) DEFAULT 'it''s', b VARCHAR(5) DEFAULT 'NULL',
        d DECIMAL(5, 2) DEFAULT 1.5, f FLOAT DEFAULT 59.9, y BOOLEAN DEFAULT 1, t BIT(3) DEFAULT 5,
        j JSON, e ENUM('x', 'y') DEFAULT 'y', x TEXT DEFAULT ('a\\b'), u BIGINT UNSIGNED,
        w DATETIME(3) DEFAULT '2026-01-02', s TIMESTAMP DEFAULT CURRENT_TIMESTAMP,
        g INT AS (d * 2));"""
    name = "o`d %s"
    given = {"k": "00ff", "f": 123456.7, "j": {"a": 1}, "t": "2", "s": "2026-01-01T02:00:00+02:00"}
    sandbox = await mysql.sandbox(seed, {name: [given | {"a": "ab", "b": "c", "u": 2**64 - 2}]})
    (row,), schema = sandbox.baseline.records[name], sandbox.baseline.schema
    assert [row[c] for c in given] == ["00ff", 123456.7, '{"a": 1}', 2, "2026-01-01 00:00:00"]
    columns = schema[name].columns
    assert (columns["j"].type, columns["y"].type, columns["s"].computed) == (
        "json",
        "boolean",
        True,
    )
    (made,) = await run(sandbox, "INSERT INTO `o``d %s` (k) VALUES ('zz')")
    for column in "abdfytjexuw":
        assert made.row[column] == columns[column].default, column
    assert [made.row[c] for c in "abdfx"] == ["it's", "NULL", "1.50", 59.9, "a\\b"]
    edits = {"f": "123456.8", "u": "u + 1", "a": "'a', b = 'bc'", "x": "'a\\\\b '", "y": "2"}
    for column, value in edits.items():
        changes = await run(sandbox, f"UPDATE `o``d %s` SET {column} = {value} WHERE t = 2")
        (change,) = (c for c in significant(schema, changes) if c.before)
        assert change.after[column] != row[column]


async def test_given_rows_patches_and_csv(mysql):
    mysql.write("Orders.csv", "id;note\r\n5;02139\r\n")
    patch = {"where": {"id": 5}, "set": {"status": "sent"}}
    given = {"items": [{"order_id": 6}], "orders": [{"note": "next"}, {"id": 1}, patch]}
    world = mysql.world(SHOP, csv=["Orders.csv"])
    records = (await world.baseline(Setup(given))).records
    assert [tuple(row.values()) for row in records["orders"]] == [
        *((1, "new", None), (2, "paid", None), (5, "sent", "02139"), (6, "new", "next"))
    ]
    assert [row["order_id"] for row in records["items"]] == [1, 6]
    for bad in ({"items": [{"order_id": 99}]}, {"orders": [{"status": "far too long"}]}):
        with pytest.raises(InputError, match=f"given.{next(iter(bad))}: .*(foreign key|too long)"):
            await world.baseline(Setup(bad))


async def test_a_refused_value_is_the_agents_and_an_open_transaction_is_no_change(mysql):
    from doneness.worlds.mysql.server import MysqlUrl

    sandbox = await mysql.sandbox(SHOP)
    for statement in ("UPDATE orders SET status = 'bad'", "UPDATE items SET order_id = 9"):
        assert (await sandbox.call("sql", {"statement": statement})).error == "execution_error"
    name = sandbox.placeholders["database_name"]
    with MysqlUrl(sandbox.placeholders["database"], "").connect(name) as server:
        server.begin()
        server.execute(REFUND)
        assert await sandbox.changes() == []
        await sandbox.close()


async def test_random_writes_agree_with_a_model_of_the_table(mysql):
    chance, model = random.Random(0), {}
    sandbox = await mysql.sandbox("CREATE TABLE t (id INT PRIMARY KEY, v TEXT)")
    for _ in range(30):
        ids, value = chance.sample(range(-600, 20000, 97), 40), chance.choice(["", "a", None])
        if chance.random() < 0.3:
            statement = f"DELETE FROM t WHERE id IN {tuple(ids)}"
            model = {key: kept for key, kept in model.items() if key not in ids}
        else:
            text = "NULL" if value is None else repr(value)
            statement = "REPLACE INTO t VALUES " + ", ".join(f"({n}, {text})" for n in ids)
            model |= dict.fromkeys(ids, value)
        assert {c.row["id"]: c.row["v"] for c in await run(sandbox, statement)} == model


async def test_a_wrong_url_never_shows_its_password(mysql):
    right = mysql.database["mysql"]
    for url in (f"mysql://nobody:hunter22@{right.rpartition('@')[2]}", "mysql://a:hunter22/x@b"):
        mysql.database = {"mysql": url, "template": "shop"}
        with pytest.raises((InputError, HarnessError), match=r"denied|must look like") as caught:
            await mysql.world().schema()
        assert "hunter22" not in str(caught.value)


async def test_a_server_that_cannot_be_reached_or_has_no_such_template(mysql):
    mysql.database = {"mysql": mysql.database["mysql"], "template": "missing"}
    with pytest.raises(InputError, match="there is no database missing"):
        await mysql.world().schema()
    with reserved_port() as port:
        mysql.database["mysql"] = f"mysql://root:hunter22@127.0.0.1:{port}"
        with pytest.raises(HarnessError, match="MySQL failed while connecting: Can't connect"):
            await mysql.world().schema()


async def test_an_account_without_the_rights_is_told_which_it_needs(mysql):
    sandbox = await mysql.sandbox(SHOP)
    mysql.database = {"mysql": sandbox.placeholders["database"], "seed": ["seed.sql"]}
    with pytest.raises(HarnessError, match="connect as an administrator"):
        await mysql.world(SHOP).schema()


async def test_a_table_whose_rows_are_held_elsewhere_is_refused(mysql):
    seed = "CREATE TABLE a (n INT) ENGINE=MyISAM; CREATE TABLE b (n INT) ENGINE=MERGE UNION=(a)"
    with pytest.raises(InputError, match="the table b has the engine MRG_M"):
        await mysql.sandbox(seed)


async def test_zero_dates_and_sets_survive_a_copy(mysql):
    seed = """SET sql_mode = '';
        CREATE TABLE t (id INT PRIMARY KEY, d DATE DEFAULT '0000-00-00', s SET('x', 'y'));
        INSERT INTO t (id, s) VALUES (1, 'y,x');"""
    sandbox = await mysql.sandbox(seed)
    assert await sandbox.changes() == []
    changes = await run(sandbox, "UPDATE t SET d = '2026-01-02'")
    before = {"id": 1, "d": "0000-00-00", "s": "x,y"}
    assert sides(significant(sandbox.baseline.schema, changes)) == [
        ("t", before, before | {"d": "2026-01-02"})
    ]


async def test_a_client_needs_neither_tls_nor_the_servers_key(mysql, admin, monkeypatch):
    import pymysql

    if "MariaDB" in admin.get_server_info():
        pytest.skip("only MySQL asks for them; set TEST_MYSQL_URL")
    told = (await mysql.sandbox(SHOP)).placeholders
    monkeypatch.delattr("pymysql._auth.sha2_rsa_encrypt")
    login = {part: told[f"database_{part}"] for part in ("host", "user", "password")}
    with pymysql.connect(**login, port=int(told["database_port"]), ssl_disabled=True) as client:
        assert client.open


async def test_sqlite_names_the_engine_that_a_dump_needs(bench):
    world = bench.world()
    bench.write("seed.sql", DUMP)
    with pytest.raises(InputError, match=r"this is a MySQL dump.*\{mysql: "):
        await world.schema()
