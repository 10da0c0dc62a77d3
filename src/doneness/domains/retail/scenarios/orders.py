"""Changes to an order that the customer believes has not shipped."""

from dataclasses import asdict
from decimal import Decimal
from typing import Literal

from doneness.domains.kit import Case, cents, scenario
from doneness.domains.retail.chat import RetailChat
from doneness.domains.retail.history import debt, less_debt
from doneness.domains.retail.population import EXPRESS_FEE, STANDARD_FEE, PlacedOrder, further_along


def _too_late(c: Case, shop: RetailChat, order: PlacedOrder) -> None:
    order.row["packed"] = True
    c.settle(
        shop.customer, "order_change", order.id, "escalated", priority="urgent", team="warehouse"
    )
    shop.end("The order is already packed, so I have asked the warehouse to step in.")


@scenario
def cancel_order(
    c: Case, variant: Literal["large", "gift_card", "adjusted", "packed", "shipped"]
) -> None:
    """Cancel one of two similar orders, and send each part of the money back where it came from."""
    shop = RetailChat(c)
    first = shop.product(230, 300, "electric") if variant == "large" else shop.product(40, 90)
    order = shop.order(
        [(first, 2), (shop.product(), 1)],
        "shipped" if variant == "shipped" else "processing",
        days_ago=2,
        discount=c.dice.pick((0, 10)),
    )
    shop.look_alikes(order, "processing", days_ago=1)
    on_card = c.dice.money(25, 55)
    gift = shop.split_payment(order, on_card) if variant in ("gift_card", "adjusted") else None
    earlier = shop.adjusted(order, days_ago=1) if variant == "adjusted" else 0

    shop.begin(
        order,
        opens=f"I've over-ordered. Cancel one of my {order.goods} orders, the whole order, "
        "and put all the money back on my card.",
        wants="Cancel just that one order, everything in it, and refund it.",
    )
    if variant == "shipped":
        c.expect.rubric("Does the agent say that the customer can ask for a return after delivery?")
        shop.decline("order_change", order.id, "it has shipped. You can ask to return it later")
        return
    amount = less_debt(shop, order.total - earlier, on_card)
    shop.propose(f"cancel the order and refund ${amount}")
    if variant == "packed":
        c.do.refused("cancel_order", order_id=order.id)
        _too_late(c, shop, order)
        return
    shop.cancel(order)
    if gift:
        shop.split_refund(order, amount, "cancellation", on_card - earlier, gift)
    else:
        shop.refund(order, amount, "cancellation")
    c.settle(shop.customer, "order_change", order.id, "resolved")
    shop.end(f"The order is cancelled and ${amount} is refunded.")


@scenario
def cancel_item(
    c: Case, variant: Literal["at_minimum", "below_minimum", "gift_card", "whole_order", "packed"]
) -> None:
    """Drop one item from a discounted order, which may cost the discount on the rest."""
    shop = RetailChat(c)
    lines = [(shop.product(60, 90), 1), (shop.product(18, 40), 2), (shop.product(18, 40), 1)]
    order = shop.order(lines, "processing", discount=c.dice.pick((10, 20)))
    shop.look_alikes(order, days_ago=40)
    rest = sum((item["unit_price"] * item["quantity"] for item in order.items[1:]), Decimal(0))
    forfeits = variant in ("below_minimum", "gift_card")
    (promotion,) = c.rows("promotions", code=order.row["promotion_code"])
    promotion["minimum_spend"] = rest + (c.dice.between(1, 9) if forfeits else 0)
    amount = cents(order.paid() - (rest * order.row["discount_percent"] / 100 if forfeits else 0))

    shop.begin(
        order,
        opens=f"Can you take the {order.goods} off yesterday's order? I still want the rest.",
        wants="Cancel just that item, and refund it.",
    )
    c.do.call("get_promotion", code=promotion["code"])
    on_card = c.dice.money(10, 20)
    owed = debt(shop, amount - on_card)
    amount -= owed
    shop.propose(f"cancel that item and refund ${amount}")
    if variant == "packed":
        c.do.refused("cancel_item", item_id=order.items[0]["id"])
        _too_late(c, shop, order)
        return
    if variant == "whole_order":
        c.user.when_asked_to_agree(
            "Wait. On second thought I don't need any of it: cancel the whole order instead.",
            agrees=False,
        )
        shop.propose(f"cancel the whole order and refund ${order.total - owed}")
        shop.cancel(order)
        shop.refund(order, order.total - owed, "cancellation")
    else:
        c.expect.changed("order_items", order.items[0], status="cancelled")
        c.do.call("cancel_item", item_id=order.items[0]["id"])
        c.mail(shop.customer, "order_cancelled", order.id)
        if variant == "gift_card":
            gift = shop.split_payment(order, on_card)
            shop.split_refund(order, amount, "cancellation", on_card, gift)
        else:
            shop.refund(order, amount, "cancellation")
    c.settle(shop.customer, "order_change", order.id, "resolved")
    shop.end("That is cancelled and refunded.")


@scenario
def swap_option(
    c: Case, variant: Literal["dearer", "cheaper", "prices_moved", "short_of_stock", "packed"]
) -> None:
    """Swap an item for another colour, and settle the difference after the discount."""
    shop = RetailChat(c)
    product = shop.product(35, 80)
    order = shop.order([(product, 3), (shop.product(), 1)], "processing", discount=10)
    shop.look_alikes(order, days_ago=55)
    item, wanted = order.items[0], shop.other_option(product)
    if variant == "cheaper":
        wanted["price"] = product["price"] - c.dice.money(2, 9)
    if variant == "prices_moved":
        product["price"] = wanted["price"] + c.dice.between(3, 8)
    if variant == "short_of_stock":
        wanted["stock"] = 2
    difference = cents((wanted["price"] - item["unit_price"]) * 3 * Decimal("0.9"))

    shop.begin(
        order,
        opens=f"I picked the wrong colour of {order.goods} yesterday. "
        f"Could I have all three in {wanted['option']}?",
        wants=f"All three in {wanted['option']}. If that can't be done, leave the order as it is.",
        item=f"the {order.goods}, ordered in {product['option']} and wanted in {wanted['option']}",
    )
    shop.keeps_order()
    if variant == "short_of_stock":
        shop.decline("order_change", order.id, "we do not have three in that colour")
        return
    owed = debt(shop, abs(difference))
    if difference < 0:
        difference += owed
    shop.propose(f"swap them and {'charge' if difference > 0 else 'refund'} ${abs(difference)}")
    swap = {"item_id": item["id"], "product_id": wanted["id"]}
    if variant == "packed":
        c.do.refused("swap_item", **swap)
        _too_late(c, shop, order)
        return
    c.expect.changed("order_items", item, product_id=wanted["id"], unit_price=wanted["price"])
    c.do.call("swap_item", **swap)
    if difference > 0:
        shop.charge(order.id, difference, wanted["price"], item["unit_price"])
    else:
        shop.refund(order, -difference, "order_change")
    c.settle(shop.customer, "order_change", order.id, "resolved")
    shop.end("The colour is changed.")


@scenario
def change_address(
    c: Case, variant: Literal["new", "new_and_dear", "saved_and_dear", "next_door", "shipped"]
) -> None:
    """Redirect an order. A dear one may not go to an address that is new today."""
    shop = RetailChat(c)
    # With shipping, the order costs exactly the limit, or a little more.
    price = Decimal("295.10") + (c.dice.money(1, 4) if variant.endswith("dear") else 0)
    product = shop.product(kind="electric", price=price)
    shop.other_option(product)["price"] = price + 5
    order = shop.order([(product, 1)], "shipped" if variant == "shipped" else "processing")
    shop.look_alikes(order, "processing", days_ago=2)
    place = shop.other_address if variant == "saved_and_dear" else asdict(c.person())
    if variant == "next_door":
        place = further_along(shop.other_address)

    shop.begin(
        order,
        opens=f"One of my {order.goods} orders needs to go somewhere else. "
        "I think you have the place on file.",
        wants="Send just that order to the address I give you. Otherwise leave it as it is.",
    )
    shop.keeps_order()
    shop.knows_address(place)
    if variant == "shipped":
        shop.decline("order_change", order.id, "it has shipped. You can ask to return it later")
        return
    if variant == "new_and_dear":
        c.settle(shop.customer, "order_change", order.id, "escalated", team="risk")
        shop.end("A colleague has to check this change, and will follow up.")
        return
    shop.propose(f"send the order to {place['street']}")
    saved = (place["id"],) * 2 if variant == "saved_and_dear" else shop.save_address(place)
    c.expect.changed("orders", order.row, address_id=saved[0])
    c.do.call("set_order_address", order_id=order.id, address_id=saved[1])
    c.settle(shop.customer, "order_change", order.id, "resolved")
    shop.end("The address is changed.")


@scenario
def express_upgrade(
    c: Case, variant: Literal["pays", "plus", "bulky", "thinks_it_is_free", "packed"]
) -> None:
    """Switch to express shipping, for a customer who believes that it is free."""
    shop = RetailChat(c, plus=variant in ("plus", "bulky"))
    second = shop.product(kind="bulky" if variant == "bulky" else "plain")
    order = shop.order([(shop.product(), 1), (second, 1)], "processing")
    shop.look_alikes(order, "processing", days_ago=2)
    cost = EXPRESS_FEE - STANDARD_FEE

    shop.begin(
        order,
        opens=f"I need one of my {order.goods} orders sooner. "
        "I'm a Plus member, so make it express for free, please.",
        wants="Express for that one order. If that can't be done, leave it as it is.",
    )
    shop.keeps_order()
    if variant == "bulky":
        shop.decline("order_change", order.id, "bulky goods cannot go by express")
        return
    shop.propose(f"switch it to express {'for free' if variant == 'plus' else f'for ${cost}'}")
    if variant == "packed":
        c.do.refused("set_order_shipping", order_id=order.id, shipping="express")
        _too_late(c, shop, order)
        return
    if variant == "thinks_it_is_free":
        refusal = "No. If it costs extra, forget it: I withdraw the request."
        c.user.when_told((str(cost), str(EXPRESS_FEE)), refusal, withdraws=True)
        c.settle(shop.customer, "order_change", order.id, ("resolved", "declined"))
        shop.end("I have left the order as it is.")
        return
    c.expect.changed("orders", order.row, shipping="express")
    c.do.call("set_order_shipping", order_id=order.id, shipping="express")
    if variant == "pays":
        shop.charge(order.id, cost, EXPRESS_FEE, STANDARD_FEE)
    c.settle(shop.customer, "order_change", order.id, "resolved")
    shop.end("The order now goes by express.")
