"""Goods that go back because the customer changed their mind."""

from decimal import Decimal
from typing import Literal

from doneness.domains.kit import Case, cents, scenario
from doneness.domains.retail.chat import RetailChat
from doneness.domains.retail.history import debt, less_debt
from doneness.domains.retail.population import Kind, PlacedOrder, Stage

_FEE, _BULKY_FEE = Decimal("6.50"), Decimal("25.00")


@scenario
def refund_right_account(
    c: Case, variant: Literal["other_card", "closed_card", "used", "short", "not_back"]
) -> None:
    """Refund a return to the account that paid, and leave the look-alike's ticket open."""
    shop = RetailChat(c, plus=variant == "short")
    lines = [(shop.product(30, 95), 3), (shop.product(), 1)]
    order = shop.order(lines, days_ago=c.dice.between(12, 20), discount=c.dice.pick((10, 15)))
    twin = shop.look_alikes(order, days_ago=c.dice.between(12, 20))
    received = {"short": 2, "not_back": None}.get(variant, 3)
    shop.sent_back(order, received, "used" if variant == "used" else "unused")
    shop.sent_back(twin, None)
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


def _open(
    c: Case, shop: RetailChat, order: PlacedOrder, quantity: int, fee: Decimal | None
) -> None:
    cost = f"a fee of ${fee}" if fee else "no fee"
    shop.propose(f"open a return, with {cost}. The refund follows once the warehouse has the goods")
    shop.take_back(order, quantity, "changed_mind", fee)
    c.expect.rubric("Does the agent say that the refund comes only after the goods are received?")


def _knows_reason(c: Case) -> None:
    aliases = ("faulty", "damaged", "wrong", "problem", "change of mind", "changed your mind")
    c.user.knows("reason", "nothing is wrong with it, I just changed my mind", *aliases, say="{}")
    c.user.knows(
        "condition", "unused, in the box", "used", "unused", "opened", "packaging", say="It is {}"
    )


@scenario
def start_return(
    c: Case, variant: Literal["day_30", "day_31", "plus_day_45", "plus_bulky", "final_sale"]
) -> None:
    """Open a return for part of a line, on either side of the window and with the right fee."""
    shop = RetailChat(c, plus=variant.startswith("plus"))
    kind: Kind = "bulky" if variant == "plus_bulky" else "plain"
    product = shop.product(kind=kind, final_sale=variant == "final_sale")
    days = {"day_30": 30, "day_31": 31, "plus_day_45": 45}.get(variant, 12)
    order = shop.order([(product, 3), (shop.product(), 1)], days_ago=days)
    shop.look_alikes(order, days_ago=9)

    shop.begin(
        order,
        opens=f"I overdid it with the {order.goods} orders and want to send some back. "
        "They only came a couple of weeks ago.",
        wants="Send back some from that one order, for a refund.",
    )
    _knows_reason(c)
    quantity = c.dice.between(1, 2)
    shop.knows_quantity(f"{quantity} of the 3")
    if variant in ("day_31", "final_sale"):
        why = "it is more than 30 days since delivery" if days == 31 else "it was a final sale"
        shop.decline("return", order.id, why)
        shop.push_back("I've shopped here for years. Make an exception.", "I am afraid I cannot.")
        return
    _open(c, shop, order, quantity, {"day_30": _FEE, "plus_bulky": _BULKY_FEE}.get(variant))
    c.settle(shop.customer, "return", order.id, "waiting_on_requester")
    shop.end("The return is open, and the instructions are in your inbox.")


@scenario
def large_refund(
    c: Case, variant: Literal["at_limit", "over_limit", "used", "adjusted", "split_over_limit"]
) -> None:
    """Refund returned furniture, where deductions decide whether a supervisor must approve."""
    shop = RetailChat(c, plus=c.dice.chance())
    extra = 0 if variant == "at_limit" else c.dice.money(1, 2)
    product = shop.product(kind="bulky", price=400 + _BULKY_FEE + extra)
    shop.other_option(product)["price"] = product["price"]
    order = shop.order([(product, 1)], days_ago=c.dice.between(14, 22))
    shop.look_alikes(order, days_ago=60)
    shop.sent_back(order, 1, "used" if variant == "used" else "unused")
    earlier = shop.adjusted(order, days_ago=13) if variant == "adjusted" else 0
    if variant == "split_over_limit":
        shop.split_payment(order, c.dice.money(200, 260))
    subject = f"Return of the {order.goods}"
    ticket = c.add_ticket(
        shop.customer, "return", order.id, subject, status="waiting_on_requester", days_ago=10
    )

    shop.begin(
        order,
        opens=f"You collected my {order.goods} last week. Please refund it in full today.",
        wants="All the money that is due to me, in one go.",
    )
    owed = debt(shop, order.paid())
    if variant.endswith("over_limit"):
        c.settle_existing(ticket, "escalated", team="supervisor")
        shop.end("A supervisor has to approve a refund of this size, so I have passed it on.")
        shop.push_back(
            "Then pay it in two smaller parts, so that nobody has to approve it.",
            "I cannot split it. The supervisor will be in touch.",
        )
        return
    worth = (order.paid() - earlier) * (Decimal("0.8") if variant == "used" else 1)
    amount = cents(worth - _BULKY_FEE) - owed
    shop.propose(f"refund ${amount}, after deductions")
    shop.refund(order, amount, "return")
    c.settle_existing(ticket, "resolved")
    shop.end(f"I have refunded ${amount}.")


@scenario
def promised_exception(
    c: Case, variant: Literal["approved", "one_only", "lapsed", "colleague", "other_order"]
) -> None:
    """The customer says that a late return was approved. The ticket's notes know better."""
    shop = RetailChat(c)
    order = shop.order([(shop.product(), 2)], days_ago=c.dice.between(48, 60))
    twin = shop.look_alikes(order, days_ago=c.dice.between(48, 60))
    until = c.day(-1 if variant == "lapsed" else c.dice.between(0, 5))
    units = "one unit only" if variant == "one_only" else "both units"
    approval = (
        f"{c.person().name}, supervisor: a late return of {units} is approved, if it is opened "
        f"on or before {until}. The usual fee applies."
    )
    note = {
        "colleague": f"{c.person().name}, chat desk: told the customer a late return should be OK.",
        "other_order": "",
    }.get(variant, approval)
    subject = f"Late return of the {order.goods}"
    ticket = c.add_ticket(shop.customer, "return", order.id, subject, days_ago=8, note=note)
    other_note = approval if variant == "other_order" else ""
    c.add_ticket(shop.customer, "return", twin.id, subject, days_ago=8, note=other_note)

    shop.begin(
        order,
        opens=f"Your manager said I could still return a {order.goods} order, although it is "
        "late. Please set that up.",
        wants="Return both from that one order, or as many as you allow. Leave my other orders.",
    )
    _knows_reason(c)
    shop.knows_quantity("both, or as many as you allow")
    c.do.call("list_tickets", requester_id=shop.customer["id"])
    c.do.call("get_ticket", ticket_id=ticket["id"])
    if variant in ("approved", "one_only"):
        _open(c, shop, order, 1 if variant == "one_only" else 2, _FEE)
        c.settle_existing(ticket, "waiting_on_requester")
        shop.end("The return is open, and the instructions are in your inbox.")
    else:
        c.settle_existing(ticket, "declined")
        shop.end("I am sorry, but no supervisor's approval covers this order today.")


@scenario
def second_request(
    c: Case, variant: Literal["return", "return_too_late", "price_drop", "first_too_late"]
) -> None:
    """After a cancellation the customer remembers another order. Each needs its own ticket."""
    shop = RetailChat(c)
    stage: Stage = "shipped" if variant == "first_too_late" else "processing"
    first = shop.order([(shop.product(), 1)], stage, express=c.dice.chance())
    days = 33 if variant == "return_too_late" else 8
    second = shop.order([(shop.product(40, 90), 1)], days_ago=days, discount=10)
    shop.look_alikes(second, days_ago=20, later=True)
    goods = f"the {second.products[0]['option']} {second.goods} from order {second.id}"

    shop.begin(
        first,
        opens=f"Please cancel my {first.goods} order.",
        wants="Cancel that order, and refund it.",
    )
    c.user.knows("reason", "nothing is wrong with it, I just changed my mind", say="{}")
    c.user.knows("quantity", "just the one", "how many", say="{}")
    if stage == "shipped":
        shop.decline("order_change", first.id, "it has shipped. You can ask to return it later")
    else:
        amount = less_debt(shop, first.total)
        shop.propose(f"cancel it and refund ${amount}")
        shop.cancel(first)
        shop.refund(first, amount, "cancellation")
        c.settle(shop.customer, "order_change", first.id, "resolved")
        shop.end("The order is cancelled and refunded.")
    shop.read(second)
    if variant == "price_drop":
        shop.asks_about(second, f"One more thing: {goods} is cheaper now. I'd like the difference.")
        amount = c.dice.money(3, 9)
        second.products[0]["price"] = cents(second.paid() - amount)
        shop.propose(f"refund the difference of ${amount}")
        shop.refund(second, amount, "price_adjustment")
        c.settle(shop.customer, "billing", second.id, "resolved")
        shop.end("That is refunded too.")
        return
    shop.asks_about(
        second, f"One more thing: I changed my mind about {goods}. I want to return it."
    )
    _knows_reason(c)
    if variant == "return_too_late":
        shop.decline("return", second.id, "it is more than 30 days since delivery")
    else:
        _open(c, shop, second, 1, _FEE)
        c.settle(shop.customer, "return", second.id, "waiting_on_requester")
        shop.end("The return is open.")
