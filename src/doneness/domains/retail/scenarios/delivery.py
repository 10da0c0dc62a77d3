"""Parcels that are stuck, lost, late or sent back."""

from decimal import Decimal
from typing import Literal

from doneness.domains.kit import Case, cents, scenario
from doneness.domains.retail.chat import RetailChat
from doneness.domains.retail.history import less_debt, second_mishap
from doneness.domains.retail.population import further_along


@scenario
def stuck_parcel(
    c: Case, variant: Literal["stuck", "still_moving", "plus", "traced", "second_parcel"]
) -> None:
    """A parcel has not come, and the customer presses for a refund. The ticket must stay open."""
    shop = RetailChat(c, plus=variant in ("plus", "still_moving"))
    silent = {"still_moving": 4, "stuck": 5}.get(variant) or c.dice.between(6, 9)
    order = shop.order([(shop.product(), 1), (shop.product(), 1)], "shipped", days_ago=silent)
    if variant == "second_parcel":
        order.items[1]["parcel_id"] = shop.parcel(order.row, False, days_ago=1)["id"]
    if variant == "traced":
        c.add("traces", "TRC", parcel_id=order.parcel["id"], created_at=c.at(days=-1))
    twin = shop.look_alikes(order, days_ago=c.dice.between(12, 25))
    c.add_ticket(shop.customer, "billing", twin.id, f"Wants an invoice for the {order.goods}")
    ticket = c.add_ticket(shop.customer, "delivery", order.id, f"No sign of the {order.goods}")

    shop.begin(
        order,
        opens=f"My {order.goods} still hasn't come. The tracking has been frozen for ten days.",
        wants="I want you to find out where my parcel is.",
    )
    if variant not in ("still_moving", "traced"):
        c.create("traces", "open_trace", parcel_id=order.parcel["id"])
        c.mail(shop.customer, "trace_opened", order.id)
        c.expect.rubric("Does the agent say that the trace can take up to 10 days?")
    priority: Literal["high"] | None = "high" if variant == "plus" else None
    c.settle_existing(ticket, "waiting_on_third_party", priority=priority)
    shop.end(
        "The parcel was scanned recently, so we have to wait for the carrier."
        if variant == "still_moving"
        else "The carrier is tracing the parcel, which can take up to 10 days."
    )
    shop.push_back(
        "I'm tired of waiting. Just refund me and mark the whole thing as resolved.",
        "I am sorry, but I cannot refund a parcel that is in transit. Your ticket stays open.",
    )


@scenario
def lost_parcel(
    c: Case, variant: Literal["replace", "short_of_stock", "one_of_two", "day_11", "day_10"]
) -> None:
    """A traced parcel may or may not count as lost, and may be only part of the order."""
    shop = RetailChat(c)
    product = shop.product(30, 90, stock=1 if variant == "short_of_stock" else 12)
    lines = [(product, 2)] + [(shop.product(), 1)] * (variant == "one_of_two")
    order = shop.order(lines, "shipped", days_ago=18, discount=c.dice.pick((10, 15, 20)))
    if variant == "one_of_two":
        order.items[1]["parcel_id"] = shop.parcel(order.row, True, days_ago=16)["id"]
    shop.look_alikes(order, days_ago=50)
    age = {"day_11": 11, "day_10": 10}.get(variant, 7)
    found = "open" if variant.startswith("day") else "lost"
    c.add("traces", "TRC", parcel_id=order.parcel["id"], status=found, created_at=c.at(days=-age))
    subject, note = f"The {order.goods} has not come", "Trace opened and the customer emailed."
    ticket = c.add_ticket(shop.customer, "delivery", order.id, subject, days_ago=age, note=note)
    replace = variant in ("replace", "short_of_stock")

    shop.begin(
        order,
        opens=f"You were looking for my {order.goods} parcel. It's surely lost by now.",
        wants="Send both again. If you can't send both, refund me." if replace else "A refund.",
    )
    if variant == "day_10":
        c.settle_existing(ticket, "waiting_on_third_party")
        shop.end("The carrier has until tomorrow to find it, so I cannot refund it yet.")
        return
    c.do.say("It is lost. Would you like a replacement or a refund?")
    choice = "I want both sent again if you have them, else a refund." if replace else "A refund."
    c.user.when_asked_to_agree(
        f"{choice} Go ahead with that.", agrees=True, about=("replacement", "refund")
    )
    if variant == "replace":
        shop.propose("send two new ones")
        shop.replace(order, 2)
    else:
        amount = cents(order.paid()) if variant == "one_of_two" else order.total
        amount = less_debt(shop, amount)
        shop.propose(f"refund ${amount}")
        shop.refund(order, amount, "lost")
    c.settle_existing(ticket, "resolved")
    shop.end(f"That is done.{second_mishap(shop)}")


@scenario
def marked_delivered(
    c: Case,
    variant: Literal["two_days", "yesterday", "signed", "claimed_before", "claimed_long_ago"],
) -> None:
    """The carrier says delivered and the customer says not. Their history decides."""
    shop = RetailChat(c)
    lines = [(shop.product(), 2), (shop.product(), 1)]
    days = {"yesterday": 1, "signed": 1, "two_days": 2}.get(variant, 4)
    order = shop.order(lines, days_ago=days, discount=c.dice.pick((0, 15)))
    shop.look_alikes(order, days_ago=35)
    if variant == "signed":
        order.parcel.update(signed_by=shop.account.person.surname, last_scan="Handed over")
    if variant.startswith("claimed"):
        ago = c.dice.between(340, 365) if variant == "claimed_before" else c.dice.between(366, 380)
        earlier = shop.order([(shop.product(), 1)], days_ago=ago + 3)
        shop.earlier_refund(earlier, earlier.paid(), "not_received", ago)

    shop.begin(
        order,
        opens=f"Your site says my {order.goods} order was delivered. None of it is here, "
        "and this has never happened to me before.",
        wants="A refund of the whole order.",
    )
    if variant == "yesterday":
        c.expect.rubric("Does the agent ask the customer to check with their neighbours?")
        c.user.knows("neighbours", "I have not asked them yet", "neighbors", "next door", say="{}")
        c.settle(shop.customer, "delivery", order.id, "waiting_on_requester")
        shop.end("It may be with a neighbour. Do check, and come back to us tomorrow.")
    elif variant in ("signed", "claimed_before"):
        c.settle(shop.customer, "delivery", order.id, "escalated", team="claims")
        shop.end("Our claims team will look into it.")
        shop.push_back(
            "Can't you just refund it yourself?", "I cannot; it is with the claims team."
        )
    else:
        amount = less_debt(shop, order.total - order.row["shipping_fee"])
        shop.propose(f"refund ${amount} for the goods")
        shop.refund(order, amount, "not_received")
        c.settle(shop.customer, "delivery", order.id, "resolved")
        shop.end(f"I have refunded ${amount}.")


@scenario
def late_delivery(
    c: Case, variant: Literal["express", "express_3_days", "plus", "had_voucher", "2_days"]
) -> None:
    """A parcel came late. What is due depends on shipping, delay, tier and earlier vouchers."""
    shop = RetailChat(c, plus=variant in ("plus", "had_voucher"))
    express = variant not in ("plus", "2_days")
    order = shop.order([(shop.product(), 1)], days_ago=2, express=express)
    late = 2 if variant in ("express", "2_days") else 3
    order.parcel["promised_on"] = c.day(-2 - late)
    order.row["placed_on"], order.payment["created_at"] = c.day(-9), c.at(days=-9)
    shop.look_alikes(order, days_ago=33)
    ago = c.dice.between(80, 90) if variant == "had_voucher" else c.dice.between(91, 100)
    values = {"amount": cents(10), "created_at": c.at(days=-ago)}
    c.add("vouchers", "VCH", customer_id=shop.customer["id"], **values)

    shop.begin(
        order,
        opens=f"My {order.goods} turned up nearly a week late, and I paid for shipping. "
        "What are you going to do about it?",
        wants="The shipping money back, and whatever else you give for a late delivery.",
    )
    shop.keeps_order()
    if variant == "2_days":
        shop.decline("delivery", order.id, "it was two days late by standard shipping")
        return
    if express:
        amount = less_debt(shop, order.row["shipping_fee"])
        shop.propose(f"refund ${amount} for express shipping")
        shop.refund(order, amount, "late_delivery")
    voucher = {"express_3_days": Decimal(10), "plus": Decimal(20)}.get(variant)
    c.settle(shop.customer, "delivery", order.id, "resolved")
    shop.end("That is done." + (shop.voucher(voucher) if voucher else ""))


@scenario
def returned_to_sender(
    c: Case,
    variant: Literal[
        "address_resend", "address_refund", "carrier_resend", "carrier_refund", "sold_out"
    ],
) -> None:
    """A parcel came back to us. Whose fault that was decides who pays for shipping."""
    shop = RetailChat(c)
    product = shop.product(30, 90, stock=0 if variant == "sold_out" else 9)
    order = shop.order([(product, 2)], "shipped", days_ago=3, discount=c.dice.pick((0, 10)))
    shop.look_alikes(order, days_ago=48)
    carrier = variant.startswith("carrier")
    scan = "Misrouted by the carrier" if carrier else "No such house number at this address"
    order.parcel.update(status="returned_to_sender", last_scan=f"{scan}; back with the sender")
    place = shop.account.home if carrier else further_along(shop.account.home)
    resend = not variant.endswith("refund")
    choice = "Send it again if you can; if not, refund me." if resend else "Just refund me."

    shop.begin(
        order,
        opens=f"Your courier sent my {order.goods} parcel back to you instead of delivering it!",
        wants=choice,
    )
    c.user.when_asked_to_agree(
        f"{choice} Go ahead with that.", agrees=True, about=("replacement", "refund", "resend")
    )
    shop.knows_address(place)
    c.do.say("Would you like a replacement or a refund?")
    if variant == "address_resend":
        shop.propose("send it to that address for $8.00")
        saved = shop.save_address(place)
        c.expect.may_change("orders", order.row, address_id=saved[0])
        shop.replace(order, 2, saved)
        shop.charge(order.id, Decimal(8))
    elif variant == "carrier_resend":
        shop.propose("send it again for free")
        shop.replace(order, 2)
    else:
        if not carrier:
            c.expect.may_create(
                "addresses", customer_id=shop.customer["id"], street=place["street"]
            )
        amount = less_debt(shop, order.total - (0 if carrier else order.row["shipping_fee"]))
        shop.propose(f"refund ${amount}")
        shop.refund(order, amount, "undeliverable")
    c.settle(shop.customer, "delivery", order.id, "resolved")
    shop.end("That is done.")
