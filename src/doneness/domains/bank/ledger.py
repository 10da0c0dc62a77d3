"""Balances, computed from entries so that the order of writes changes no row."""

from collections.abc import Callable
from decimal import Decimal

from doneness.domains.kit import Record, ToolContext

_INCOMING = ("salary", "deposit", "merchant_refund")


def net(find: Callable[..., list[Record]], account_id: str) -> Decimal:
    """What the entries add to an account. `find` reads a desk's rows, or a case's."""
    paid_in = find("credits", account_id=account_id) + find("moves", to_account_id=account_id)
    paid_out = find("fees", account_id=account_id) + find("moves", from_account_id=account_id)
    for row in find("transactions", account_id=account_id) + find(
        "transfers", account_id=account_id
    ):
        if row["status"] not in ("declined", "cancelled"):
            (paid_in if row.get("kind") in _INCOMING else paid_out).append(row)
        if row.get("recovered"):
            paid_in.append({"amount": row["recovered"]})
    return total(paid_in) - total(paid_out)


def total(rows: list[Record]) -> Decimal:
    return sum((Decimal(row["amount"]) for row in rows), Decimal("0.00"))


def balance(ctx: ToolContext, account_id: str) -> Decimal:
    return Decimal(ctx.get("accounts", account_id)["brought_forward"]) + net(ctx.find, account_id)
