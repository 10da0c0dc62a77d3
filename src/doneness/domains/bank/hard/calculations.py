"""What the articles that several scenarios share come to."""

from collections.abc import Iterable
from datetime import date
from decimal import Decimal

from doneness.domains.bank.hard.chat import HardBank
from doneness.domains.bank.hard.provisions import balance_of, kind_of, order_reason
from doneness.domains.bank.ledger import total
from doneness.domains.kit import Record, cents
from doneness.domains.kit.hard import day_of


def foreign_fee(
    bank: HardBank, amount: Decimal, day: date, *, minimum: bool = True, **facts: str
) -> Decimal:
    fee = cents(amount * bank.figure("foreign_rate", day, **facts) / 100)
    least = bank.figure("foreign_minimum", day, **facts) if minimum else fee
    return min(max(fee, least), bank.figure("foreign_maximum", day, **facts))


def compensation(bank: HardBank, corrected: Iterable[date]) -> Decimal:
    if not bank.c.heeds("compensation"):
        return cents(0)
    late = sum((bank.c.today - day).days > bank.figure("late_days") for day in corrected)
    return late * bank.figure("late_amount")


def caused_fees(bank: HardBank, payment_ids: Iterable[str]) -> Decimal:
    fees = [fee for one in payment_ids for fee in bank.c.rows("fees", caused_by=one)]
    return total(fees if bank.c.heeds("caused_fees") else [])


def card_fee(bank: HardBank, **facts: str | None) -> Decimal:
    orders = bank.c.rows("card_orders")
    used = sum(bank.age(order) <= 365 and order_reason(bank, order) != "fraud" for order in orders)
    due = used >= bank.figure("free_cards", None, **facts)
    return bank.figure("card_fee", None, **facts) if due else cents(0)


def withdrawable(bank: HardBank, pot: Record) -> Decimal:
    """At the start of the conversation."""
    product = kind_of(bank, pot)
    days = bank.figure("hold_days", product=product) if bank.c.heeds("holding") else -1
    held = [row for row in bank.c.rows("moves", to_account_id=pot["id"]) if bank.age(row) <= days]
    return balance_of(bank, pot) - bank.figure("exit_floor", product=product) - total(held)


def withdrawal_terms(bank: HardBank, pot: Record, made_today: int = 0) -> tuple[Decimal, Decimal]:
    """The next withdrawal's share of the amount, and its flat charge."""
    moves, product = bank.c.rows("moves", from_account_id=pot["id"]), kind_of(bank, pot)
    made = made_today + sum(day_of(row) >= bank.c.today.replace(day=1) for row in moves)
    due = made >= bank.figure("exit_free", product=product)
    flat = bank.figure("exit_flat", product=product) if due else cents(0)
    return bank.figure("exit_rate", product=product) / 100, flat
