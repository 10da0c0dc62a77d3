"""The retail tools that change something."""

import re
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from doneness.domains.kit import Money, Record, Refusal, ToolContext, positive, writes

Quantity = Annotated[int, Field(ge=1, le=99)]
RefundReason: TypeAlias = Literal[
    "cancellation",
    "order_change",
    "lost",
    "not_received",
    "late_delivery",
    "undeliverable",
    "return",
    "fault",
    "recall",
    "price_adjustment",
    "promotion",
    "duplicate_charge",
    "reissue",
]


@writes
def cancel_order(ctx: ToolContext, order_id: str) -> Record:
    """Cancel a whole order. Cannot be undone. Moves no money."""
    return _change_order(ctx, order_id, status="cancelled")


@writes
def cancel_item(ctx: ToolContext, item_id: str) -> Record:
    """Cancel one line of an order. Cannot be undone. Moves no money."""
    _changeable_item(ctx, item_id)
    return ctx.update("order_items", item_id, status="cancelled")


@writes
def swap_item(ctx: ToolContext, item_id: str, product_id: str) -> Record:
    """Put another product on a line of an order, at its current price. Moves no money."""
    item = _changeable_item(ctx, item_id)
    product = _in_stock(ctx, product_id, item["quantity"])
    return ctx.update("order_items", item_id, product_id=product_id, unit_price=product["price"])


@writes
def set_order_address(ctx: ToolContext, order_id: str, address_id: str) -> Record:
    """Send an order to another saved address."""
    return _change_order(ctx, order_id, address_id=ctx.get("addresses", address_id)["id"])


@writes
def set_order_shipping(
    ctx: ToolContext, order_id: str, shipping: Literal["standard", "express"]
) -> Record:
    """Switch an order's shipping. Moves no money."""
    return _change_order(ctx, order_id, shipping=shipping)


@writes
def save_address(
    ctx: ToolContext, customer_id: str, street: str, city: str, postcode: str
) -> Record:
    """Add a delivery address to an account. `street` includes the house number."""
    ctx.get("customers", customer_id)
    street, city, postcode = (" ".join(part.split()).title() for part in (street, city, postcode))
    if not street or not city or not re.fullmatch(r"[0-9]{5}", postcode):
        raise Refusal("an address needs a street, a city and a postcode of five digits.")
    values = {"street": street, "city": city, "postcode": postcode}
    return ctx.insert("addresses", "ADR", customer_id=customer_id, **values)


@writes
def issue_refund(
    ctx: ToolContext, order_id: str, payment_method_id: str, amount: Money, reason: RefundReason
) -> Record:
    """Pay money back on an order, and email the receipt. Cannot be undone."""
    ctx.get("orders", order_id)
    _payable(ctx, payment_method_id, amount)
    values = {"payment_method_id": payment_method_id, "amount": amount, "reason": reason}
    return ctx.insert("refunds", "RF", order_id=order_id, **values)


@writes
def charge(ctx: ToolContext, reference: str, payment_method_id: str, amount: Money) -> Record:
    """Take a payment for the order or subscription whose id is `reference`. Cannot be undone."""
    ctx.get("subscriptions" if reference.startswith("SUB-") else "orders", reference)
    _payable(ctx, payment_method_id, amount)
    values = {"payment_method_id": payment_method_id, "amount": amount}
    return ctx.insert("payments", "PAY", reference=reference, **values)


@writes
def give_voucher(ctx: ToolContext, customer_id: str, amount: Money) -> Record:
    """Email a goodwill voucher to a customer. Cannot be undone."""
    ctx.get("customers", customer_id)
    return ctx.insert("vouchers", "VCH", customer_id=customer_id, amount=amount)


@writes
def open_trace(ctx: ToolContext, parcel_id: str) -> Record:
    """Ask the carrier to search for a parcel."""
    return ctx.insert("traces", "TRC", parcel_id=ctx.get("parcels", parcel_id)["id"])


@writes
def open_return(
    ctx: ToolContext, item_id: str, quantity: Quantity, reason: Literal["changed_mind", "fault"]
) -> Record:
    """Tell the warehouse to expect goods back. Moves no money and sends no email."""
    _item_with(ctx, item_id, quantity)
    return ctx.insert("returns", "RET", item_id=item_id, quantity=quantity, reason=reason)


@writes
def send_replacement(ctx: ToolContext, item_id: str, quantity: Quantity, address_id: str) -> Record:
    """Ship the product on a line of an order again. Cannot be undone. Moves no money."""
    _in_stock(ctx, _item_with(ctx, item_id, quantity)["product_id"], quantity)
    values = {"quantity": quantity, "address_id": ctx.get("addresses", address_id)["id"]}
    return ctx.insert("replacements", "REP", item_id=item_id, **values)


@writes
def move_next_delivery(ctx: ToolContext, subscription_id: str, new_date: date) -> Record:
    """Set the date of a subscription's next delivery."""
    if new_date <= ctx.today:
        raise Refusal("the new date must be in the future.")
    return ctx.update("subscriptions", subscription_id, next_delivery_on=new_date)


@writes
def cancel_subscription(ctx: ToolContext, subscription_id: str) -> Record:
    """End a subscription. Cannot be undone. Moves no money."""
    return ctx.update("subscriptions", subscription_id, status="cancelled")


@writes
def change_email(ctx: ToolContext, customer_id: str, email: str) -> Record:
    """Replace the email address of an account."""
    email = email.strip().lower()
    if not re.fullmatch(r"[^@\s]+@[^@\s.]+(\.[^@\s.]+)+", email):
        raise Refusal(f"{email!r} is not an email address.")
    return ctx.update("customers", customer_id, email=email)


@writes
def close_account(ctx: ToolContext, customer_id: str) -> Record:
    """Close an account for good. Its subscriptions are not touched."""
    return ctx.update("customers", customer_id, status="closed")


def _change_order(ctx: ToolContext, order_id: str, **values: str) -> Record:
    order = ctx.get("orders", order_id)
    if order["status"] == "cancelled":
        raise Refusal(f"{order_id} is cancelled.")
    if order["packed"]:
        raise Refusal(f"{order_id} is already packed, and cannot be changed from this desk.")
    ctx.update("orders", order_id, **values)
    return {"id": order_id, **values}


def _changeable_item(ctx: ToolContext, item_id: str) -> Record:
    item = ctx.get("order_items", item_id)
    _change_order(ctx, item["order_id"])
    return item


def _item_with(ctx: ToolContext, item_id: str, quantity: int) -> Record:
    item = ctx.get("order_items", item_id)
    if quantity > item["quantity"]:
        raise Refusal(f"{item_id} has a quantity of only {item['quantity']}.")
    return item


def _in_stock(ctx: ToolContext, product_id: str, quantity: int) -> Record:
    product = ctx.get("products", product_id)
    if product["stock"] < quantity:
        raise Refusal(f"{product_id} has only {product['stock']} in stock.")
    return product


def _payable(ctx: ToolContext, method_id: str, amount: Decimal) -> None:
    if ctx.get("payment_methods", method_id)["status"] == "closed":
        raise Refusal(f"{method_id} is closed.")
    positive(amount)
