"""The tools that the hard tier adds: paged lists, other systems' logs, and the trade account."""

from decimal import Decimal
from typing import Literal, TypeAlias

from doneness.domains.kit import Money, Record, Refusal, ToolContext, cents, positive, reads, writes
from doneness.domains.kit.hard import PageNumber, page_of

Carrier: TypeAlias = Literal["Kestrel", "Bluebox", "Northway", "Swiftline"]
CreditReason: TypeAlias = Literal["price_adjustment", "late_delivery", "shipping", "rebate"]
_Kind: TypeAlias = Literal[
    "orders",
    "order_items",
    "parcels",
    "returns",
    "refunds",
    "invoices",
    "credit_notes",
    "account_notes",
    "carrier_exclusions",
]
_OF_THE_ACCOUNT = ("credit_notes", "account_notes", "carrier_exclusions")
_UNLISTED = (
    *("customer_id", "packed", "parcel_id", "batch", "loaned_with"),
    *("last_scan", "last_scan_on", "first_attempt_on"),
    *("maker", "reserved", "bulky", "final_sale", "warranty_days", "recall"),
)


@reads
def list_records(ctx: ToolContext, customer_id: str, kind: _Kind, page: PageNumber = 1) -> Record:
    """List a customer's records of one kind in brief, those of the newest order first."""
    ctx.get("customers", customer_id)
    if kind in _OF_THE_ACCOUNT:
        return _brief(ctx.find(kind, customer_id=customer_id), page)
    orders = ctx.find("orders", customer_id=customer_id)
    orders.sort(key=lambda order: order["placed_on"], reverse=True)
    if kind == "orders":
        return _brief([order | _sums(ctx, order) for order in orders], page)
    table = "order_items" if kind == "returns" else kind
    rows = [row for order in orders for row in ctx.find(table, order_id=order["id"])]
    if kind == "returns":
        rows = [row for item in rows for row in ctx.find("returns", item_id=item["id"])]
    return _brief(rows, page)


@reads
def list_standings(ctx: ToolContext, customer_id: str) -> list[Record]:
    """List a customer's tiers and buying schemes. Each row holds until the next one's first day."""
    rows = ctx.find("standings", customer_id=ctx.get("customers", customer_id)["id"])
    return sorted(rows, key=lambda row: row["first_day"])


@reads
def list_products(ctx: ToolContext, page: PageNumber = 1) -> Record:
    """List the catalogue in brief, by department and name."""
    rows = sorted(ctx.find("products"), key=lambda row: (row["department"], row["name"]))
    return _brief(rows, page)


@reads
def list_price_history(ctx: ToolContext, page: PageNumber = 1) -> Record:
    """List the list prices of products whose price has changed. Each holds until the next."""
    rows = sorted(ctx.find("list_prices"), key=lambda row: (row["product_id"], row["first_day"]))
    return _brief(rows, page)


@reads
def list_warehouse_receipts(ctx: ToolContext, customer_id: str, page: PageNumber = 1) -> Record:
    """Read the warehouse's log of the goods that a customer sent back, newest first."""
    return _log(ctx, "receipts", customer_id, page)


@reads
def list_card_events(ctx: ToolContext, customer_id: str, page: PageNumber = 1) -> Record:
    """Read the payment processor's log for the orders that have a `checkout`, newest first."""
    return _log(ctx, "card_events", customer_id, page)


@writes
def issue_credit_note(
    ctx: ToolContext, customer_id: str, amount: Money, reason: CreditReason
) -> Record:
    """Credit a customer's trade account. Cannot be undone."""
    ctx.get("customers", customer_id)
    values = {"amount": positive(amount), "reason": reason}
    return ctx.insert("credit_notes", "CRN", customer_id=customer_id, **values)


@writes
def release_order(ctx: ToolContext, order_id: str) -> Record:
    """Send an order that is on hold to be picked. Cannot be undone. Moves no money."""
    if ctx.get("orders", order_id)["status"] != "on_hold":
        raise Refusal(f"{order_id} is not on hold.")
    return {"id": order_id, "status": ctx.update("orders", order_id, status="processing")["status"]}


@writes
def exclude_carrier(ctx: ToolContext, customer_id: str, carrier: Carrier) -> Record:
    """Stop using a carrier for a customer's parcels. Cannot be undone."""
    ctx.get("customers", customer_id)
    if ctx.find("carrier_exclusions", customer_id=customer_id, carrier=carrier):
        raise Refusal(f"{carrier} is already excluded.")
    return ctx.insert("carrier_exclusions", "EXC", customer_id=customer_id, carrier=carrier)


def _sums(ctx: ToolContext, order: Record) -> Record:
    items = ctx.find("order_items", order_id=order["id"], status="active")
    goods = sum((Decimal(item["unit_price"]) * item["quantity"] for item in items), cents(0))
    total = cents(goods * (100 - order["discount_percent"]) / 100) + Decimal(order["shipping_fee"])
    return {"goods_value": str(goods), "total": str(total)}


def _log(ctx: ToolContext, table: str, customer_id: str, page: int) -> Record:
    rows = ctx.find(table, customer_id=ctx.get("customers", customer_id)["id"])
    return _brief(sorted(rows, key=lambda row: row["logged_on"], reverse=True), page)


def _brief(rows: list[Record], page: int) -> Record:
    return page_of(rows, page, _UNLISTED)
