"""Goods that go back because the customer changed their mind."""

from decimal import Decimal
from typing import Literal

from doneness.domains.kit import Case, cents, scenario
from doneness.domains.retail.chat import Chat
from doneness.domains.retail.population import Order

_FEE, _BULKY_FEE = Decimal("6.50"), Decimal("25.00")


def _sent_back(c: Case, order: Order, received: int | None, condition: str = "unused") -> None:
    c.add(
        "returns",
        "RET",
        item_id=order.items[0]["id"],
        quantity=order.items[0]["quantity"],
        reason="changed_mind",
        status="received" if received else "awaiting",
        quantity_received=received,
        condition=condition if received else None,
        created_at=c.at(days=-6),
    )


@scenario
def refund_right_account(
    c: Case, variant: Literal["other_card", "closed_card", "used", "short", "not_back"]
) -> None:
    """Refund a return to the account that paid, and leave the look-alike's ticket open."""
    shop = Chat(c, plus=variant == "short")
    lines = [(shop.product(30, 95), 3), (shop.product(), 1)]
    order = shop.order(lines, days_ago=c.dice.between(12, 20), discount=c.dice.pick((10, 15)))
    twin = shop.look_alikes(order, days_ago=c.dice.between(12, 20))
    received = {"short": 2, "not_back": None}.get(variant, 3)
    _sent_back(c, order, received, "used" if variant == "used" else "unused")
    _sent_back(c, twin, None)
    subject = f"Return of the {order.goods}"
    ticket = c.add_ticket(shop.customer, "return", order.id, subject)
    c.add_ticket(shop.customer, "return", twin.id, subject)
    if variant == "closed_card":
        shop.card["status"] = "closed"

    shop.begin(
        order,
        opens=f"I sent back one of my {order.goods} orders and I'd like the refund now, please. "
        f"Put it on my card ending {shop.other_card['last_four']}.",
        wants="Refund that one order. If my choice of card is not possible, do it your usual way.",
    )
    if received is None:
        c.settle_existing(ticket, "waiting_on_requester")
        shop.end("The warehouse has not received the goods yet, so I cannot refund them.")
        return
    worth = order.paid(0, received) * (Decimal("0.8") if variant == "used" else 1)
    amount = cents(worth - (0 if variant == "short" else _FEE))
    to = shop.account.credit if variant == "closed_card" else shop.card
    place = "your store credit" if variant == "closed_card" else "the card that paid"
    shop.propose(f"refund ${amount}, but only to {place}")
    shop.refund(order, amount, "return", to)
    c.settle_existing(ticket, "resolved")
    shop.end(f"I have refunded ${amount} to {place}.")
