"""Parcels that are stuck, lost, late or sent back."""

from typing import Literal

from doneness.domains.kit import Case, scenario
from doneness.domains.retail.chat import Chat


@scenario
def stuck_parcel(
    c: Case, variant: Literal["stuck", "still_moving", "plus", "traced", "second_parcel"]
) -> None:
    """A parcel has not come, and the customer presses for a refund. The ticket must stay open."""
    shop = Chat(c, plus=variant in ("plus", "still_moving"))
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
        c.expect.created("traces", parcel_id=order.parcel["id"])
        c.do.call("open_trace", parcel_id=order.parcel["id"])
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
