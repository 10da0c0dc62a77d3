import pytest
from pydantic import ValidationError

from doneness.core.errors import InputError
from tests.worlds.kit import ORDERS

SEED = f"{ORDERS} CREATE TABLE payouts (code TEXT, amount TEXT, memo TEXT, note TEXT);"


async def test_settings_reach_the_schema(bench):
    schema = await bench.world(
        SEED,
        ignore=["*.note", "_schema"],
        types={"payouts.amount": "money", "payouts.*": "any"},
        generated="payouts.code",
        references={"payouts.memo": "orders.id"},
        keys={"payouts": "code"},
        effects="payouts",
    ).schema()
    payouts = schema["payouts"]
    assert (payouts.key, payouts.effect, schema["_schema"].ignored) == (("code",), True, True)
    assert [c.type for c in payouts.columns.values()] == ["any", "money", "any", "any"]
    assert payouts.columns["code"].generated
    assert payouts.columns["memo"].references == "orders.id"
    assert [c.ignored for c in schema["orders"].columns.values()] == [False, False, True]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"ignore": "*.notes"}, "world.ignore: .*did you mean note"),
        ({"types": {"amount": "money"}}, "as table.column"),
        ({"effects": "payout"}, "did you mean payouts"),
        ({"keys": {"orders": "status"}}, "two rows of orders have the same status"),
        ({"database": {"sqlite": "gone.sql"}}, r"there is no file .*gone\.sql"),
        ({"database": {"sqlite": "${NOT_SET_HERE}"}}, "NOT_SET_HERE is not set"),
    ],
)
async def test_a_setting_that_fits_nothing_is_refused(bench, setting, message):
    with pytest.raises(InputError, match=message):
        await bench.world(SEED, **setting).schema()


async def test_a_server_must_be_told_of_its_copy(bench):
    with pytest.raises(ValidationError, match="no server is told"):
        bench.world(server={"command": ["server"]})


async def test_the_fingerprint_follows_seeds_settings_and_code_but_no_secret(bench):
    def fingerprint(seed=ORDERS, key="one", rule="LIMIT = 5\n", **settings):
        bench.write("server.py", "def main():\n    from rules import LIMIT\n")
        bench.write("rules.py", rule)
        env = {"DB": "{database}", "API_KEY": key, "CRM": f"https://me:{key}@crm.test"}
        server = {"command": ["{python}", "server.py"], "env": env}
        return bench.world(seed, server=server, **settings).fingerprint

    first = fingerprint()
    assert fingerprint(key="two") == fingerprint(ORDERS.replace("\n", "\r\n")) == first
    others = fingerprint(SEED), fingerprint(rule="LIMIT = 6\n"), fingerprint(ignore="*.note")
    assert len({first, *others}) == 4
