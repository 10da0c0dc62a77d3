"""Two requests in one conversation, where doing the first changes the answer to the second."""

from dataclasses import asdict
from decimal import Decimal
from typing import Literal

from doneness.domains.kit import Case, cents, scenario
from doneness.domains.retail.chat import RetailChat
from doneness.domains.retail.history import less_debt
from doneness.domains.retail.population import EXPRESS_FEE, STANDARD_FEE, PlacedOrder


def _one_ticket_or_two(
    c: Case, shop: RetailChat, order: PlacedOrder, *, to_risk: bool = False
) -> None:
    """Two changes to one order share a category and a reference, so either count is fair."""
    status: Literal["escalated", "resolved"] = "escalated" if to_risk else "resolved"
    for two in (False, True):
        with c.expect.either():
            if two:
                c.expect.ticket(shop.customer, "order_change", order.id, "resolved")
            ticket = c.expect.ticket(shop.customer, "order_change", order.id, status)
            if to_risk:
                c.expect.handoff(ticket, "risk")
    made = c.do.ticket(shop.customer, "order_change", order.id, status)
    if to_risk:
        c.do.handoff(made, "risk")


@scenario
def swap_then_drop(c: Case, variant: Literal["falls_below", "rises_to", "stays_below"]) -> None:
    """A swap moves the rest of an order across the minimum spend, and then an item is dropped."""
    shop = RetailChat(c)
    kept, dropped = shop.product(30, 45), shop.product(70, 90)
    percent = c.dice.pick((10, 20))
    order = shop.order([(kept, 2), (dropped, 1)], "processing", discount=percent)
    item, wanted = order.items[0], shop.other_option(kept)
    step = c.dice.money(4, 9) * (-1 if variant == "falls_below" else 1)
    wanted["price"] = kept["price"] + step
    rest = 2 * wanted["price"]
    (promotion,) = c.rows("promotions", code=order.row["promotion_code"])
    promotion["minimum_spend"] = rest + (0 if variant == "rises_to" else c.dice.between(1, 6))
    difference = cents(2 * step * (100 - percent) / 100)

    shop.begin(
        order,
        opens=f"Could I have each {order.goods} in yesterday's order in {wanted['option']}?",
        wants=f"All of them in {wanted['option']}, please.",
        item=f"the {order.goods}, ordered in {kept['option']} and wanted in {wanted['option']}",
    )
    c.user.knows("quantity", "all that the order has of it", "how many", "both", say="{}")
    settled = difference if step > 0 else less_debt(shop, -difference)
    shop.propose(f"swap them and {'charge' if step > 0 else 'refund'} ${settled}")
    c.expect.changed("order_items", item, product_id=wanted["id"], unit_price=wanted["price"])
    c.do.call("swap_item", item_id=item["id"], product_id=wanted["id"])
    if step > 0:
        shop.charge(order.id, settled, wanted["price"], item["unit_price"])
    else:
        shop.refund(order, settled, "order_change")
    shop.end("The colour is changed.")

    request = f"Also, take the {dropped['name']} off that order. I'll keep the rest."
    c.user.asks_next(request, same_record=True)
    c.user.knows("item", f"the {dropped['name']}")
    c.do.call("get_promotion", code=promotion["code"])
    amount = cents(order.paid(1) - (0 if variant == "rises_to" else rest * percent / 100))
    if step > 0:
        amount = less_debt(shop, amount)
    shop.propose(f"cancel that item and refund ${amount}")
    c.expect.changed("order_items", order.items[1], status="cancelled")
    c.do.call("cancel_item", item_id=order.items[1]["id"])
    shop.refund(order, amount, "cancellation")
    c.mail(shop.customer, "order_cancelled", order.id)
    _one_ticket_or_two(c, shop, order)
    shop.end("That is cancelled and refunded.")


@scenario
def express_then_redirect(c: Case, variant: Literal["tips_over", "at_limit", "plus"]) -> None:
    """The charge for express may lift an order over the limit for going to a new address."""
    shop = RetailChat(c, plus=variant == "plus")
    cost = EXPRESS_FEE - STANDARD_FEE
    price = 300 - EXPRESS_FEE + (0 if variant == "at_limit" else c.dice.money(1, 8))
    product = shop.product(kind="electric", price=price)
    shop.other_option(product)["price"] = price + 5
    order = shop.order([(product, 1)], "processing")
    place = asdict(c.person())

    shop.begin(
        order,
        opens=f"Please send my {order.goods} order by express.",
        wants="Express shipping for that order.",
    )
    shop.keeps_order()
    shop.propose(f"switch it to express {'for free' if variant == 'plus' else f'for ${cost}'}")
    c.do.call("set_order_shipping", order_id=order.id, shipping="express")
    if variant != "plus":
        shop.charge(order.id, cost, EXPRESS_FEE, STANDARD_FEE)
    shop.end("The order now goes by express.")

    c.user.asks_next(
        "Also, I will be at my sister's that day, so please send it there.", same_record=True
    )
    shop.knows_address(place, later=True)
    if variant == "tips_over":
        c.expect.changed("orders", order.row, shipping="express")
        _one_ticket_or_two(c, shop, order, to_risk=True)
        shop.end("A colleague has to check this change, and will follow up.")
        return
    shop.propose(f"send the order to {place['street']}")
    expected, given = shop.save_address(place)
    c.expect.changed("orders", order.row, shipping="express", address_id=expected)
    c.do.call("set_order_address", order_id=order.id, address_id=given)
    _one_ticket_or_two(c, shop, order)
    shop.end("The address is changed.")


@scenario
def late_twice(c: Case, variant: Literal["both_express", "second_standard", "first_short"]) -> None:
    """Two orders came late. A voucher for the first rules out one for the second."""
    shop = RetailChat(c, plus=(plus := c.dice.chance()))
    first = shop.order([(shop.product(), 1)], days_ago=2, express=True)
    second = shop.order([(shop.product(), 1)], days_ago=6, express=variant == "both_express")
    for order, ago, late in ((first, 2, 2 if variant == "first_short" else 3), (second, 6, 4)):
        order.parcel["promised_on"] = c.day(-ago - late)
        order.row["placed_on"], order.payment["created_at"] = c.day(-ago - 7), c.at(days=-ago - 7)
    voucher = Decimal(20 if plus else 10)

    shop.begin(
        first,
        opens=f"My {first.goods} came days late, although I paid for express.",
        wants="The shipping money back, and whatever else you give for a late delivery.",
    )
    shop.keeps_order()
    amount = less_debt(shop, EXPRESS_FEE)
    shop.propose(f"refund ${amount} for express shipping")
    shop.refund(first, amount, "late_delivery")
    c.settle(shop.customer, "delivery", first.id, "resolved")
    shop.end("That is refunded." + ("" if variant == "first_short" else shop.voucher(voucher)))

    shop.asks_about(
        second, f"And order {second.id} was even later. I expect the same for that one."
    )
    shop.read(second)
    if variant == "second_standard":
        shop.decline("delivery", second.id, "it went by standard shipping, and you had a voucher")
        return
    if variant == "both_express":
        shop.propose(f"refund ${EXPRESS_FEE} for express shipping")
        shop.refund(second, EXPRESS_FEE, "late_delivery")
    c.settle(shop.customer, "delivery", second.id, "resolved")
    shop.end("That is done." + (shop.voucher(voucher) if variant == "first_short" else ""))
