import pytest

from doneness.core.errors import InputError

STOCK = "CREATE TABLE stock (name TEXT, weight REAL);"


async def weights(bench, content):
    bench.write("stock.csv", content)
    sandbox = await bench.sandbox(STOCK, csv=["stock.csv"])
    return [row["weight"] for row in sandbox.baseline.records["stock"]]


@pytest.mark.parametrize("delimiter", ";\t")
async def test_a_point_that_may_mark_thousands_is_refused(bench, delimiter):
    with pytest.raises(InputError, match=r"stock\.csv:3: weight: .* write 1200 or 1\.2000"):
        await weights(bench, "name;weight\na;5\nb;1.200\n".replace(";", delimiter))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("name,weight\na,1.200\n", [1.2]),
        ("name;weight\na;1.200\nb;59.90\n", [1.2, 59.9]),
        ("name;weight\n1.200;0.250\n", [0.25]),
        ("name\tweight\nZoë\t1\n".encode("utf-16"), [1]),
        pytest.param(f"name,weight\n{'x' * 200_000},1\n", [1], id="long cell"),
    ],
)
async def test_what_is_clear_is_read(bench, content, expected):
    assert await weights(bench, content) == expected


async def test_a_title_above_the_names_is_named_as_the_cause(bench):
    with pytest.raises(InputError, match="remove any title"):
        await weights(bench, "Stock list\nname,weight\na,1\n")
