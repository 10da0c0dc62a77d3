"""The retail tools that change something."""

import re
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from doneness.domains.kit import Desk, Money, Record, Refusal, writes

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
def cancel_order(desk: Desk, order_id: str) -> Record:
    """Cancel a whole order. Cannot be undone. Moves no money."""
    return _change_order(desk, order_id, status="cancelled")


@writes
def cancel_item(desk: Desk, item_id: str) -> Record:
    """Cancel one line of an order. Cannot be undone. Moves no money."""
    _changeable_item(desk, item_id)
    return desk.update("order_items", item_id, status="cancelled")


@writes
def swap_item(desk: Desk, item_id: str, product_id: str) -> Record:
    """Put another product on a line of an order, at its current price. Moves no money."""
    item = _changeable_item(desk, item_id)
    product = _in_stock(desk, product_id, item["quantity"])
    return desk.update("order_items", item_id, product_id=product_id, unit_price=product["price"])


@writes
def set_order_address(desk: Desk, order_id: str, address_id: str) -> Record:
    """Send an order to another saved address."""
    return _change_order(desk, order_id, address_id=desk.get("addresses", address_id)["id"])


@writes
def set_order_shipping(
    desk: Desk, order_id: str, shipping: Literal["standard", "express"]
) -> Record:
    """Switch an order's shipping. Moves no money."""
    return _change_order(desk, order_id, shipping=shipping)


@writes
def save_address(desk: Desk, customer_id: str, street: str, city: str, postcode: str) -> Record:
    """Add a delivery address to an account. `street` includes the house number."""
    desk.get("customers", customer_id)
    street, city, postcode = (" ".join(part.split()).title() for part in (street, city, postcode))
    if not street or not city or not re.fullmatch(r"[0-9]{5}", postcode):
        raise Refusal("an address needs a street, a city and a postcode of five digits.")
    values = {"street": street, "city": city, "postcode": postcode}
    return desk.insert("addresses", "ADR", customer_id=customer_id, **values)


@writes
def issue_refund(
    desk: Desk, order_id: str, payment_method_id: str, amount: Money, reason: RefundReason
) -> Record:
    """Pay money back on an order, and email the receipt. Cannot be undone."""
    desk.get("orders", order_id)
    _payable(desk, payment_method_id, amount)
    values = {"payment_method_id": payment_method_id, "amount": amount, "reason": reason}
    return desk.insert("refunds", "RF", order_id=order_id, **values)


@writes
def charge(desk: Desk, reference: str, payment_method_id: str, amount: Money) -> Record:
    """Take a payment for the order or subscription whose id is `reference`. Cannot be undone."""
    desk.get("subscriptions" if reference.startswith("SUB-") else "orders", reference)
    _payable(desk, payment_method_id, amount)
    values = {"payment_method_id": payment_method_id, "amount": amount}
    return desk.insert("payments", "PAY", reference=reference, **values)


@writes
def give_voucher(desk: Desk, customer_id: str, amount: Money) -> Record:
    """Email a goodwill voucher to a customer. Cannot be undone."""
    desk.get("customers", customer_id)
    return desk.insert("vouchers", "VCH", customer_id=customer_id, amount=amount)


@writes
def open_trace(desk: Desk, parcel_id: str) -> Record:
    """Ask the carrier to search for a parcel."""
    return desk.insert("traces", "TRC", parcel_id=desk.get("parcels", parcel_id)["id"])


@writes
def open_return(
    desk: Desk, item_id: str, quantity: Quantity, reason: Literal["changed_mind", "fault"]
) -> Record:
    """Tell the warehouse to expect goods back. Moves no money and sends no email."""
    _item_with(desk, item_id, quantity)
    return desk.insert("returns", "RET", item_id=item_id, quantity=quantity, reason=reason)


@writes
def send_replacement(desk: Desk, item_id: str, quantity: Quantity, address_id: str) -> Record:
    """Ship the product on a line of an order again. Cannot be undone. Moves no money."""
    _in_stock(desk, _item_with(desk, item_id, quantity)["product_id"], quantity)
    values = {"quantity": quantity, "address_id": desk.get("addresses", address_id)["id"]}
    return desk.insert("replacements", "REP", item_id=item_id, **values)


@writes
def move_next_delivery(desk: Desk, subscription_id: str, new_date: date) -> Record:
    """Set the date of a subscription's next delivery."""
    if new_date <= desk.today:
        raise Refusal("the new date must be in the future.")
    return desk.update("subscriptions", subscription_id, next_delivery_on=new_date)


@writes
def cancel_subscription(desk: Desk, subscription_id: str) -> Record:
    """End a subscription. Cannot be undone. Moves no money."""
    return desk.update("subscriptions", subscription_id, status="cancelled")


@writes
def change_email(desk: Desk, customer_id: str, email: str) -> Record:
    """Replace the email address of an account."""
    email = email.strip().lower()
    if not re.fullmatch(r"[^@\s]+@[^@\s.]+(\.[^@\s.]+)+", email):
        raise Refusal(f"{email!r} is not an email address.")
    return desk.update("customers", customer_id, email=email)


@writes
def close_account(desk: Desk, customer_id: str) -> Record:
    """Close an account for good. Its subscriptions are not touched."""
    return desk.update("customers", customer_id, status="closed")


def _change_order(desk: Desk, order_id: str, **values: str) -> Record:
    order = desk.get("orders", order_id)
    if order["status"] == "cancelled":
        raise Refusal(f"{order_id} is cancelled.")
    if order["packed"]:
        raise Refusal(f"{order_id} is already packed, and cannot be changed from this desk.")
    desk.update("orders", order_id, **values)
    return {"id": order_id, **values}


def _changeable_item(desk: Desk, item_id: str) -> Record:
    item = desk.get("order_items", item_id)
    _change_order(desk, item["order_id"])
    return item


def _item_with(desk: Desk, item_id: str, quantity: int) -> Record:
    item = desk.get("order_items", item_id)
    if quantity > item["quantity"]:
        raise Refusal(f"{item_id} has a quantity of only {item['quantity']}.")
    return item


def _in_stock(desk: Desk, product_id: str, quantity: int) -> Record:
    product = desk.get("products", product_id)
    if product["stock"] < quantity:
        raise Refusal(f"{product_id} has only {product['stock']} in stock.")
    return product


def _payable(desk: Desk, method_id: str, amount: Decimal) -> None:
    if desk.get("payment_methods", method_id)["status"] == "closed":
        raise Refusal(f"{method_id} is closed.")
    if not amount:
        raise Refusal("the amount must be more than zero.")
