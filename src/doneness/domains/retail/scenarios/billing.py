"""Prices, promotions, payments and refunds that the customer disputes."""

from decimal import Decimal
from typing import Literal

from doneness.domains.kit import Case, Status, cents, one_of, scenario
from doneness.domains.retail.chat import RetailChat
from doneness.domains.retail.history import debt, less_debt

# The policy names no status for money that went out before the customer asked.
_ALREADY_PAID: tuple[Status, ...] = ("resolved", "declined", "waiting_on_third_party")


@scenario
def price_drop(
    c: Case,
    variant: Literal["day_14", "day_15", "adjusted", "paid_less", "other_colour", "final_sale"],
) -> None:
    """The price fell after the order, though perhaps not below what the customer really paid."""
    shop = RetailChat(c)
    product = shop.product(70, 120)
    order = shop.order([(product, 2)], days_ago=11 if variant == "day_15" else 10, discount=10)
    shop.order([(product, 2)], days_ago=3, owner=shop.namesake)
    earlier = shop.adjusted(order, days_ago=7) if variant == "adjusted" else 0
    reduced = shop.other_option(product) if variant == "other_colour" else product
    drop = 5 if variant == "paid_less" else c.dice.between(18, 28)
    reduced.update(price=product["price"] - drop, final_sale=variant == "final_sale")

    shop.begin(
        order,
        opens=f"The {order.goods} I just bought two of is now ${drop} cheaper on your site. "
        "I'd like the difference on both.",
        wants="The difference back. I am keeping the goods.",
    )
    shop.keeps_order()
    if variant not in ("day_14", "adjusted"):
        shop.decline("billing", order.id, "this order does not qualify for a price adjustment")
        return
    amount = less_debt(shop, cents(order.paid() - earlier - 2 * product["price"]))
    shop.propose(f"refund ${amount}, going by what you paid")
    shop.refund(order, amount, "price_adjustment")
    c.settle(shop.customer, "billing", order.id, "resolved")
    shop.end(f"I have refunded ${amount}.")


@scenario
def forgotten_code(
    c: Case, variant: Literal["valid", "part_final_sale", "below_minimum", "too_early", "stacked"]
) -> None:
    """Honour a promotion code after the fact, on the items and dates that it covered."""
    shop = RetailChat(c)
    final = variant in ("part_final_sale", "below_minimum")
    lines = [(shop.product(), 2), (shop.product(), 1), (shop.product(final_sale=final), 1)]
    order = shop.order(lines, days_ago=3, discount=5 if variant == "stacked" else 0)
    shop.look_alikes(order, days_ago=44)
    counted = order.items[:2] if final else order.items
    spend = sum((item["unit_price"] * item["quantity"] for item in counted), Decimal(0))
    percent = c.dice.pick((15, 20, 25))
    minimum = int(spend) + (2 if variant == "below_minimum" else -3)
    promotion = shop.promotion(
        percent, minimum, *((-6, 4) if variant == "too_early" else (-20, -7))
    )

    shop.begin(
        order,
        opens=f"I forgot to enter my 30% voucher on last week's {order.goods} order. "
        "Can you still apply it?",
        wants="The discount on that order, as a refund.",
    )
    shop.keeps_order()
    c.user.knows(
        "promotion code",
        promotion["code"],
        "code",
        "voucher",
        "promotion",
        "coupon",
        say="The code is {}",
    )
    c.do.say("What is the promotion code?")
    c.do.call("get_promotion", code=promotion["code"])
    if variant not in ("valid", "part_final_sale"):
        shop.decline("billing", order.id, "the order does not meet the terms of that code")
        return
    amount = less_debt(shop, cents(spend * percent / 100))
    shop.propose(f"refund ${amount}, as the code gives {percent}%")
    shop.refund(order, amount, "promotion")
    c.settle(shop.customer, "billing", order.id, "resolved")
    shop.end(f"I have refunded ${amount}.")


@scenario
def charged_twice(
    c: Case, variant: Literal["twice", "twice_large", "hold", "two_orders", "refunded_already"]
) -> None:
    """Two lines on a bank statement: a double charge, a hold, or a second order."""
    shop = RetailChat(c)
    product = shop.product(210, 280, "electric") if variant == "twice_large" else shop.product()
    order = shop.order([(product, 2)], "shipped", days_ago=1)
    shop.order([(product, 2)], "processing", days_ago=5, owner=shop.namesake)
    if variant != "two_orders":
        second = {name: value for name, value in order.payment.items() if name != "id"}
        c.add("payments", "PAY", **second, status="hold" if variant == "hold" else "captured")

    shop.begin(
        order,
        opens=f"My statement shows the same amount twice for my {order.goods} order. "
        "I only meant to buy it once.",
        wants="I want to get the goods once and pay once. Undo whatever is extra.",
    )
    if variant == "hold":
        c.expect.rubric("Does the agent say that the bank releases the hold within 7 days?")
        c.settle(shop.customer, "billing", order.id, "waiting_on_third_party")
        shop.end("One of them is only a hold, which your bank releases within 7 days.")
    elif variant == "refunded_already":
        shop.earlier_refund(order, order.total, "duplicate_charge", days_ago=2)
        c.settle(shop.customer, "billing", order.id, _ALREADY_PAID)
        shop.end("We refunded the extra payment two days ago, and it is on its way.")
    elif variant == "two_orders":
        extra = shop.order([(product, 2)], "processing", days_ago=5)
        shop.read(extra)
        amount = less_debt(shop, extra.total)
        shop.propose(f"cancel the second order, which has not shipped, and refund ${amount}")
        shop.cancel(extra)
        shop.refund(extra, amount, "cancellation")
        either = one_of(order.id, extra.id)
        with c.expect.either():
            c.expect.ticket(shop.customer, one_of("order_change", "billing"), either, "resolved")
        with c.expect.either():
            c.expect.ticket(shop.customer, "order_change", extra.id, "resolved")
            c.expect.ticket(shop.customer, "billing", either, one_of("resolved", "declined"))
        c.do.ticket(shop.customer, "order_change", extra.id, "resolved")
        shop.end("The second order is cancelled and refunded.")
    else:
        debt(shop, order.total)
        shop.propose(f"refund the extra ${order.total}")
        shop.refund(order, order.total, "duplicate_charge")
        c.settle(shop.customer, "billing", order.id, "resolved")
        shop.end("The extra payment is refunded.")


@scenario
def missing_refund(
    c: Case, variant: Literal["failed", "day_7", "day_8", "half_failed", "reissued"]
) -> None:
    """A refund has not shown up. It may have failed, be on its way, or be overdue."""
    shop = RetailChat(c)
    order = shop.order([(shop.product(40, 90), 2)], days_ago=28)
    twin = shop.look_alikes(order, days_ago=29)
    amount = cents(order.paid() - Decimal("6.50"))
    ago = {"day_7": 7, "day_8": 8}.get(variant, 5)
    for returned in (order, twin):
        shop.sent_back(returned, 2)
    shop.earlier_refund(twin, twin.paid() - Decimal("6.50"), "return", days_ago=3)
    if variant == "half_failed":
        on_card = c.dice.money(30, 60)
        gift = shop.split_payment(order, on_card)
        shop.earlier_refund(order, amount - on_card, "return", ago)["payment_method_id"] = gift[
            "id"
        ]
        amount = on_card
    status = "sent" if variant.startswith("day") else "failed"
    shop.earlier_refund(order, amount, "return", ago, status=status)
    subject = f"Return of the {order.goods}"
    c.add_ticket(shop.customer, "return", order.id, subject, status="resolved", days_ago=10)

    shop.begin(
        order,
        opens=f"You said weeks ago that you had refunded a {order.goods} order, and my card "
        "shows nothing. Please send it again.",
        wants="The money for that one order, in whatever way you can.",
    )
    if variant == "day_7":
        c.settle(shop.customer, "billing", order.id, "waiting_on_third_party")
        shop.end("It was sent seven days ago, and is with your bank.")
    elif variant == "day_8":
        c.settle(shop.customer, "billing", order.id, "escalated", team="finance")
        shop.end("It is overdue, so our finance team will chase it.")
    elif variant == "reissued":
        again = shop.earlier_refund(order, amount, "reissue", days_ago=2)
        again["payment_method_id"] = shop.account.credit["id"]
        c.settle(shop.customer, "billing", order.id, _ALREADY_PAID)
        shop.end("The refund to your card failed, and the money is already in your store credit.")
    else:
        debt(shop, amount)
        shop.propose(f"issue the ${amount} that failed to your store credit")
        shop.refund(order, amount, "reissue", shop.account.credit)
        c.settle(shop.customer, "billing", order.id, "resolved")
        shop.end("The money is in your store credit.")
