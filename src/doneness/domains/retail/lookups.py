"""The retail tools that only read."""

from decimal import Decimal

from doneness.domains.kit import Record, Refusal, ToolContext, reads


@reads
def get_customer(ctx: ToolContext, customer_id: str) -> Record:
    """Read an account: tier, status, addresses, payment methods, vouchers and subscriptions."""
    customer = ctx.get("customers", customer_id)
    for table in ("addresses", "payment_methods", "vouchers", "subscriptions"):
        customer[table] = ctx.find(table, customer_id=customer_id)
    for method in customer["payment_methods"]:
        if (opening := method.pop("opening_balance")) is not None:
            refunds = ctx.find("refunds", payment_method_id=method["id"], status="sent")
            method["balance"] = sum((Decimal(r["amount"]) for r in refunds), Decimal(opening))
    return customer


@reads
def list_orders(ctx: ToolContext, customer_id: str) -> list[Record]:
    """List a customer's orders, newest first, with the names of the goods."""
    ctx.get("customers", customer_id)
    orders = ctx.find("orders", customer_id=customer_id)
    return [
        {name: order[name] for name in ("id", "status", "placed_on")}
        | {"goods": [item["product"] for item in _items(ctx, order["id"])]}
        for order in sorted(orders, key=lambda order: order["placed_on"], reverse=True)
    ]


@reads
def get_order(ctx: ToolContext, order_id: str) -> Record:
    """Read an order with its address, payments and items, and their returns and replacements."""
    order = ctx.get("orders", order_id)
    # Only the warehouse knows this, and says so when a change comes too late.
    del order["packed"]
    items = _items(ctx, order_id)
    for item in items:
        for table in ("returns", "replacements"):
            item[table] = ctx.find(table, item_id=item["id"])
    return order | {
        "address": ctx.get("addresses", order["address_id"]),
        "items": items,
        "payments": ctx.find("payments", reference=order_id),
    }


@reads
def track_parcel(ctx: ToolContext, parcel_id: str) -> Record:
    """Read the carrier's record of a parcel, and any traces opened for it."""
    return ctx.get("parcels", parcel_id) | {"traces": ctx.find("traces", parcel_id=parcel_id)}


@reads
def list_refunds(ctx: ToolContext, customer_id: str) -> list[Record]:
    """List every refund on any of a customer's orders."""
    ctx.get("customers", customer_id)
    orders = ctx.find("orders", customer_id=customer_id)
    return [refund for order in orders for refund in ctx.find("refunds", order_id=order["id"])]


@reads
def get_product(ctx: ToolContext, product_id: str) -> Record:
    """Read a product's current price, stock, terms and any recall, and its other options."""
    product = ctx.get("products", product_id)
    others = [row for row in ctx.find("products", name=product["name"]) if row != product]
    return product | {"other_options": others}


@reads
def get_promotion(ctx: ToolContext, code: str) -> Record:
    """Read the terms of a promotion code."""
    if found := ctx.find("promotions", code=code.strip()):
        return found[0]
    raise Refusal(f"there is no promotion with the code {code!r}.")


def _items(ctx: ToolContext, order_id: str) -> list[Record]:
    items = ctx.find("order_items", order_id=order_id)
    for item in items:
        item["product"] = "{name} ({option})".format(**ctx.get("products", item["product_id"]))
    return items
