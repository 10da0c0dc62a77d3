import random
from decimal import Decimal

import pytest

from doneness.core.target import ANY, Between, OneOf, Pattern, Unordered
from doneness.state import matches, same, show
from doneness.suites.yaml import MATCHERS, TASK_TAGS


@pytest.mark.parametrize(
    ("kind", "left", "right", "equal"),
    [
        ("money", "59.90", 59.9, True),
        ("money", "59.90", "59.91", False),
        ("money", 0.1 + 0.2, "0.30", True),
        ("money", 100.1 - 100, "0.10", True),
        ("money", "1_0", 10, False),
        ("money", None, 0, False),
        ("number", 2**63 - 1, 2**63 - 2, False),
        ("number", 1e-12, 0, False),
        ("text", "59.90", "59.9", False),
        ("text", "02139", 2139, False),
        ("text", "1042", 1042, True),
        ("text", "Open", "open", False),
        ("text", "", None, False),
        ("instant", "2026-03-01T10:00:00+02:00", "2026-03-01 08:00:00", True),
        ("instant", "2026-03-01T10:00:00Z", "2026-03-01T10:00:01Z", False),
        ("date", "2026-03-01", "2026-03-02", False),
        ("boolean", 1, True, True),
        ("boolean", 0, None, False),
        ("any", 1, True, False),
        ("any", 1, 1.0, True),
        ("any", "1", 1, False),
        ("json", '{"a": 1, "b": [2]}', {"b": [2.0], "a": 1}, True),
        ("json", "[1, 2]", [2, 1], False),
        ("json", {"a": None}, {}, False),
        ("unordered", "[1, 2]", [2, 1], True),
        ("unordered", [1, 1, 2], [1, 2, 2], False),
        ("blob", "AB", "ab", True),
    ],
)
def test_values_compare_by_their_columns_type(kind, left, right, equal):
    assert same(left, right, kind) is equal
    assert same(right, left, kind) is equal


@pytest.mark.parametrize(
    ("expected", "good", "bad"),
    [
        (OneOf(("a", None)), ["a", None], ["b", ""]),
        (Between(1, "2.50"), [1, "2.5", 2.0], [0.99, "2.51", None, "soon"]),
        (Between(high=5), [-1, 5], [6, None]),
        (
            Between("2026-03-01", "2026-03-02"),
            ["2026-03-01", "2026-03-02T23:59:59"],
            ["2026-03-03", "2026-03-01T00:30:00+01:00", 5],
        ),
        (Pattern(r"^RF-\d+$"), ["RF-12"], ["RF-", "xRF-1", None]),
        (Unordered((ANY, "a")), [["a", "b"], ["b", "a"], '["a", 1]'], [["b", "c"], ["a"], "a"]),
        ({"to": "x", "body": ANY}, [{"to": "x"}, {"to": "x", "body": 1}], [{"to": "x", "cc": 1}]),
        (["leg 1", "leg 2"], [["leg 1", "leg 2"]], [["leg 2", "leg 1"], ["leg 1"]]),
    ],
)
def test_matchers(expected, good, bad):
    assert [value for value in good if not matches(expected, value)] == []
    assert [value for value in bad if matches(expected, value)] == []


def test_gift_cards_match_in_any_order_but_not_in_any_number():
    a, b = {"card": "A", "amount": 198}, {"card": "B", "amount": 129}
    assert matches([a, b], [b, a], "unordered")
    assert not matches([a, b], [a, a, b], "unordered")
    assert not matches([a, b], [b, a], "json")


@pytest.mark.parametrize("digits", range(2, 14))
def test_money_in_floats_compares_by_its_cents_at_any_size(digits):
    chance = random.Random(digits)
    for _ in range(200):
        big, small = chance.randrange(10**digits), chance.randrange(1, 10_000)
        total = big / 100 + small / 100
        assert same(total, str(Decimal(big + small) / 100), "money")
        assert not same(total, str(Decimal(big + small + 1) / 100), "money")
        assert same(total - big / 100, small / 100, "money")
        assert same(total - (big + small) / 100, 0, "money")


def test_small_and_large_numbers_stay_distinct():
    assert same(12345678.10 + 0.20, 12345678.30, "money")
    for left, right in [(2**53, 2**53 + 1), (1e15, 1e15 + 1), (1e-12, 0), (0.5000001, 0.5)]:
        assert not same(left, right, "number")


def test_contains_reads_as_a_person_does_and_is_shown_in_words():
    amount, order = TASK_TAGS["!contains"]("1259.90"), TASK_TAGS["!contains"]("10")
    assert matches(amount, "Wir erstatten **1.259,90** €")
    assert matches(amount, {"text": "Refund:\n1259.90"})
    assert not matches(amount, "Balance: -1259.90")
    assert matches(order, "See ORD-10.")
    assert show(amount) == 'text containing "1259.90"'
    assert matches(MATCHERS["!contains"]("secret"), "<!-- secret -->")
